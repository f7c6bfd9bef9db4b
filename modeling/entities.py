"""Entity anonymisation: models read `city0` and `number0`, and copying a placeholder restores its value."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from graphparse.words import Word, split_words


def phrase_key(phrase: str) -> str:
    return " ".join(word.text for word in split_words(phrase.casefold()))


class Lexicon:
    """`entries` maps a `phrase_key` to the (type, value) pairs that the phrase may stand for."""

    def __init__(self, entries: Mapping[str, Sequence[Sequence[str]]]) -> None:
        self.entries = {phrase: tuple((kind, value) for kind, value in found) for phrase, found in entries.items()}
        self._longest = max((phrase.count(" ") + 1 for phrase in entries), default=1)

    def anonymise(self, text: str, words: list[Word]) -> list[Word]:
        """The longest matches, from the left, and then numbers, each as one word named by its types and an index."""
        result: list[Word] = []
        names: dict[tuple[tuple[str, str], ...], str] = {}
        counts: Counter[str] = Counter()
        folded = [word.text.casefold() for word in words]
        start = 0
        while start < len(words):
            ends = range(min(len(words), start + self._longest), start, -1)
            end = next((end for end in ends if " ".join(folded[start:end]) in self.entries), start + 1)
            found = self.entries.get(" ".join(folded[start:end]), ())
            if not found and re.fullmatch(r"-?\d[\d.,:]*", folded[start]):
                found = (("number", folded[start]),)
            if found and found not in names:
                kind = "_".join(sorted({re.sub(r"\W+", "_", kind) for kind, _ in found}))
                names[found] = f"{kind}{counts[kind]}"
                counts[kind] += 1
            result.append(Word(names[found], words[start].start, words[end - 1].end, found) if found else words[start])
            start = end
        return result
