"""Entity lexicons: read from a file, then trimmed to what the training forms bear out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from graphparse.data_scripts.columns import Columns
from graphparse.data_scripts.grids import delimited_rows
from graphparse.data_scripts.pairs import Pair
from graphparse.data_scripts.reader import numbered_lines, read_json, read_text
from graphparse.entities import Lexicon, phrase_key
from graphparse.errors import DataError
from graphparse.words import split_words

Entries = dict[str, list[tuple[str, str]]]


def _rows(path: str) -> Iterator[tuple[str, str, str]]:
    """(phrase, type, value)."""
    text = read_text(path)
    if text.lstrip().startswith("["):
        for number, entry in enumerate(read_json(text, path), 1):
            if not isinstance(entry, dict) or not {"value", "type"} <= entry.keys():
                raise DataError(f"{path}, entry {number}: expected an object with 'value' and 'type'")
            for phrase in filter(None, (entry["value"], entry.get("abbreviation"), *entry.get("synonyms", ()))):
                yield str(phrase), str(entry["type"]), str(entry["value"])
    elif ":- NP :" in text:
        for number, line in numbered_lines(text):
            if not (match := re.fullmatch(r"(.+?)\s*:- NP :\s*(\S.*?)\s*", line)):
                raise DataError(f"{path}, line {number}: expected `phrase :- NP : value:type`")
            value, _, kind = match[2].partition(":")
            yield match[1], kind or ("entity", *value.split(".")[1:-1])[-1], value
    else:
        for number, cells in delimited_rows(text, Columns("phrase", "type")):
            if not (cells := list(filter(None, cells))) or [cell.lower() for cell in cells[:2]] == ["phrase", "type"]:
                continue
            if len(cells) not in (2, 3):
                raise DataError(f"{path}, line {number}: expected a phrase, a type and, if it differs, a value")
            yield cells[0], cells[1], cells[2] if len(cells) == 3 else cells[0]


def read_lexicon(path: str) -> Entries:
    """Where a phrase has several values of one type, the first stands."""
    entries: dict[str, dict[str, str]] = {}
    for phrase, kind, value in _rows(path):
        entries.setdefault(phrase_key(phrase), {}).setdefault(kind, value)
    if not entries:
        raise DataError(f"{path}, line 1: the lexicon is empty")
    return {phrase: list(values.items()) for phrase, values in entries.items()}


def without_false_friends(entries: Entries, pairs: Sequence[Pair]) -> Entries:
    """Drop phrases that mostly occur without their value in the form, such as `in` for Indiana."""
    lexicon = Lexicon(entries)
    seen, meant = Counter[str](), Counter[str]()
    for pair in pairs:
        form = " {} ".format(re.sub(r"[\W_]+", " ", pair.form.casefold()))
        for word in lexicon.anonymise(pair.text, split_words(pair.text)):
            if word.entities:
                phrase = phrase_key(pair.text[word.start : word.end])
                seen[phrase] += 1
                meant[phrase] += any(
                    " {} ".format(re.sub(r"[\W_]+", " ", v.casefold())) in form for _, v in word.entities
                )
    return {
        phrase: values for phrase, values in entries.items() if seen[phrase] < 2 or meant[phrase] >= seen[phrase] / 3
    }
