"""Words, with their offsets in the untouched input."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from graphparse.errors import InputError

MAX_WORDS = 256
MAX_CHARACTERS = 4000

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_CLITIC = r"(?:n['’]t|['’](?:s|m|d|re|ve|ll))\b"
_WORD = regex.compile(
    rf"""(?:(?<!\w)[-−])? (?:\d{{1,3}}(?:,\d{{3}})+(?!\d) | \d+ | (?<![\w.])(?=\.\d)) (?:[.:]\d+)*   # -1,250.50  6:30
    | (?<=\w) {_CLITIC}
    | (?!{UNSPACED}) [\p{{L}}_] (?: (?!{_CLITIC}|{UNSPACED}) (?:[\p{{L}}\p{{M}}\d_] | ['’](?=\p{{L}})) )*  # O'Brien
    | \S \p{{M}}*""",
    regex.VERBOSE | regex.IGNORECASE,
)


class Word(NamedTuple):
    """`text` is what models read: `input[start:end]`, or a placeholder for the (type, value) pairs in `entities`."""

    text: str
    start: int
    end: int
    entities: tuple[tuple[str, str], ...] = ()


def check_size(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the input has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    if (count := len(text.split())) > MAX_WORDS:
        raise InputError(f"the input has {count:,} words; the limit is {MAX_WORDS}")


def split_words(text: str, cuts: Mapping[str, Sequence[int]] | None = None) -> list[Word]:
    """Every non-space character lands in one word. `cuts` gives, for a lower-cased word, where to split it further."""
    words = [Word(match[0], *match.span()) for match in _WORD.finditer(text) if not match[0].isspace()]
    if cuts:
        return cut_words(words, {word.start + cut for word in words for cut in cuts.get(word.text.lower(), ())})
    return words


def cut_words(words: Iterable[Word], offsets: set[int]) -> list[Word]:
    """Split the words that hold one of the offsets."""

    def pieces(word: Word) -> Iterator[Word]:
        inner = [offset for offset in range(word.start + 1, word.end) if offset in offsets]
        for start, end in pairwise([word.start, *inner, word.end]):
            yield Word(word.text[start - word.start : end - word.start], start, end)

    return [piece for word in words for piece in pieces(word)] if offsets else list(words)
