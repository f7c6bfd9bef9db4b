"""The values that a sentence offers for copying, and the conversions they may pass through."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from graphparse.forms import quantities
from graphparse.forms.brackets import Brackets
from graphparse.forms.notation import Notation
from graphparse.words import Word

_CASES: dict[str, Callable[[str], str]] = {
    "same": str,
    "lower": str.lower,
    "upper": str.upper,
    "title": lambda text: re.sub(r"[^\s_-]+", lambda word: word[0].capitalize(), text),
    "sentence": str.capitalize,
}
# A case, then what the words are joined with; the simplest come first and win ties.
TEXT_CONVERSIONS = [case + joint for joint in ("", "+_", "+-", "+") for case in _CASES]


def convert_text(conversion: str, text: str) -> str:
    case, joins, joint = conversion.partition("+")
    text = _CASES[case](text)
    return joint.join(re.split(r"[\s_-]+", text)) if joins else text


class Template(NamedTuple):
    """How a span becomes a token. With `entity`, the source is the lexicon's value of that type, not the text."""

    conversion: str = "same"
    quote: str = ""
    prefix: str = ""
    suffix: str = ""
    entity: str = ""


class Source:
    """A sentence to copy from. Spans count words, and exclude their end.

    `lower_case` holds values that the data only ever showed in lower-case sentences: with no evidence that capitals
    are kept, `Ohio` is the known `ohio`.
    """

    def __init__(
        self, text: str, words: list[Word], notation: Notation, lower_case: frozenset[str] = frozenset()
    ) -> None:
        self.text, self.words, self.notation, self.lower_case = text, words, notation, lower_case

    def offsets(self, start: int, end: int) -> tuple[int, int]:
        return self.words[start].start, self.words[end - 1].end

    def raw(self, start: int, end: int) -> str:
        if self._spaced:
            return " ".join("".join(self._spaced[start:end]).split())
        raw = self.text[slice(*self.offsets(start, end))]
        return raw.lower() if raw.lower() in self.lower_case else raw

    @cached_property
    def _spaced(self) -> list[str] | None:
        return self.notation.spaced(self.text, self.words) if isinstance(self.notation, Brackets) else None

    @cached_property
    def lower_words(self) -> frozenset[str]:
        return frozenset(word.text.lower() for word in self.words)

    @cached_property
    def quantities(self) -> dict[tuple[int, int], dict[str, str]]:
        """Readings by span. A part of a longer number or date is none: 'twenty one' offers neither 20 nor 1."""
        size, reach = len(self.words), quantities.MAX_WORDS
        anchors = [i for i in range(size) if quantities.is_quantity_word(self.text[slice(*self.offsets(i, i + 1))])]
        spans = {
            (start, end)
            for anchor in anchors
            for start in range(max(0, anchor - 3), anchor + 1)
            for end in range(anchor + 1, min(size, start + reach) + 1)
        }
        found = {
            span: read
            for span in sorted(spans)
            if (read := quantities.readings(self.text[slice(*self.offsets(*span))]))
        }
        result = {}
        for (start, end), read in found.items():
            around = [(i, j) for i in range(end - reach, start + 1) for j in range(end, start + reach + 1)]
            longer = {name for span in around if span != (start, end) for name in found.get(span, ())}
            # 'five to six' may be one time or two, so a time's parts stay on offer.
            result[start, end] = {name: v for name, v in read.items() if name not in longer or name.startswith("time")}
        return result

    def token(self, start: int, end: int, template: Template) -> str | None:
        """The token that the span becomes, or None where the template does not apply to it."""
        content: str | None
        if template.entity:
            content = dict(self.words[start].entities).get(template.entity) if end == start + 1 else None
            content = content and convert_text(template.conversion, content)
        elif quantities.is_quantity(template.conversion):
            content = self.quantities.get((start, end), {}).get(template.conversion)
        else:
            content = convert_text(template.conversion, self.raw(start, end))
        return self.notation.literal(template.quote, template.prefix + content + template.suffix) if content else None

    def tokens(self, start: int, least_end: int, templates: tuple[Template, ...]) -> Iterator[str]:
        """The tokens of spans from `start` that end at `least_end` or a few words later."""
        ends = range(least_end, min(len(self.words), least_end + quantities.MAX_WORDS) + 1)
        return filter(None, (self.token(start, end, template) for end in ends for template in templates))
