"""Where in its sentence a training form's values come from."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from graphparse.forms.brackets import Brackets, squeeze
from graphparse.forms.tree import LEAF, Node
from graphparse.forms.values import TEXT_CONVERSIONS, Source, Template, convert_text

Span = tuple[int, int]


@lru_cache(maxsize=1 << 16)
def _skeleton(text: str) -> str:
    """What no text conversion changes."""
    return re.sub(r"[\s_-]+", "", text.casefold())


@lru_cache(maxsize=1 << 16)
def _affixes(content: str) -> list[tuple[str, str, str]]:
    """The ways to see a value as prefix, core and suffix: en.person.|bob, boston|:_ci, %|ohio|%, 24|h."""
    starts = {0, *(m.end() for p in (r"\W+", r".*[.:/#]") if (m := re.match(p, content)))}
    ends = {
        len(content),
        *(m.start() for p in (r"\W+$", r":\D[^:]*$", r"(?<=\d)[^\W\d]+$") if (m := re.search(p, content))),
    }
    pairs = sorted(((i, j) for i in starts for j in ends if i < j), key=lambda pair: pair[0] - pair[1])
    return [(content[:i], content[i:j], content[j:]) for i, j in pairs]


class Aligner:
    """Finds the spans and templates by which one sentence yields a token."""

    def __init__(self, source: Source) -> None:
        self.source = source
        parts = [_skeleton(source.text[word.start : word.end]) for word in source.words]
        self._skeleton = "".join(parts)
        self._boundaries = defaultdict(list)  # offset in the skeleton -> the gaps between words that lie there
        for index, offset in enumerate(accumulate(map(len, parts), initial=0)):
            self._boundaries[offset].append(index)
        self._entities = [(i, *entity) for i, word in enumerate(source.words) for entity in word.entities]

    def _spans(self, core: str) -> Iterator[Span]:
        wanted = _skeleton(core)
        offset = self._skeleton.find(wanted) if wanted else -1
        while offset >= 0:
            for start in self._boundaries.get(offset, ()):
                yield from ((start, end) for end in self._boundaries.get(offset + len(wanted), ()))
            offset = self._skeleton.find(wanted, offset + 1)

    def _candidates(self, core: str) -> Iterator[tuple[str, str, Span]]:
        """(entity, conversion, span) for each way to get `core`."""
        is_brackets = isinstance(self.source.notation, Brackets)
        texts = [(kind, value, (i, i + 1)) for i, kind, value in self._entities if _skeleton(value) == _skeleton(core)]
        texts += [("", self.source.raw(*span), span) for span in self._spans(core)]
        for entity, text, span in texts:
            for conversion in TEXT_CONVERSIONS:
                converted = convert_text(conversion, text)
                if converted == core or (is_brackets and "+" not in conversion and squeeze(converted) == squeeze(core)):
                    yield entity, conversion, span
        if re.fullmatch(r"[-\d][-\d.:/]*", core):
            for span, readings in self.source.quantities.items():
                yield from (("", conversion, span) for conversion, value in readings.items() if value == core)

    def matches(self, label: str) -> dict[Template, list[Span]]:
        quote, content = self.source.notation.unquote(label)
        found: dict[Template, list[Span]] = {}
        if self.source.notation.literal(quote, content) == label:
            for prefix, core, suffix in _affixes(content):
                for entity, conversion, span in self._candidates(core):
                    found.setdefault(Template(conversion, quote, prefix, suffix, entity), []).append(span)
        return found


def holds_sentence(text: str, tree: Node, case: str) -> bool:
    """Whether an intent/slot tree's words are the whole sentence, under a case conversion."""
    return convert_text(case, squeeze(text)) == squeeze("".join(leaf.label for leaf in tree.leaves()))


def sentence_case(pairs: Sequence[tuple[str, Node]]) -> str | None:
    """The case conversion under which most trees hold their whole sentence; None for trees with only slot values."""
    if not any(child.kind == LEAF for _, tree in pairs for child in tree.children):
        return None
    counts = {case: sum(holds_sentence(text, tree, case) for text, tree in pairs) for case in ("same", "lower")}
    best = max(counts, key=counts.__getitem__)
    return best if 2 * counts[best] >= len(pairs) else None


def leaf_offsets(text: str, tree: Node) -> list[list[int]]:
    """For each leaf found in the text, spaces and case aside: where its tokens start, then where it ends."""
    places = [index for index, character in enumerate(text) if not character.isspace()]
    letters = "".join(text[index].lower()[0] for index in places)
    result, cursor = [], 0
    for leaf in tree.leaves():
        tokens = ["".join(character.lower()[0] for character in token) for token in leaf.label.split()]
        if (start := letters.find("".join(tokens), cursor)) >= 0:
            *starts, cursor = accumulate(map(len, tokens), initial=start)
            result.append([*(places[index] for index in starts), places[cursor - 1] + 1])
    return result
