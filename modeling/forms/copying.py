"""Which values of the training forms are copied from their sentences, and through which conversions."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graphparse.forms.alignment import Aligner
from graphparse.forms.notation import Notation
from graphparse.forms.tools import calls
from graphparse.forms.tree import LEAF, ROOT, Node
from graphparse.forms.values import Source, Template


@dataclass
class Value:
    """One leaf of one training row. `template` is set where it is copied; `is_open` where its position copies."""

    row: int
    position: str
    label: str
    options: list[Template]
    may_copy: bool
    template: Template | None = None
    is_open: bool = False
    is_usually_found: bool = False


def positions(notation: Notation, node: Node, place: str | None = None) -> Iterator[tuple[str, Node]]:
    """Each node with the name of its position."""
    place = notation.position("", ROOT, "", ()) if place is None else place
    yield place, node
    for index, child in enumerate(node.children):
        yield from positions(notation, child, notation.position(place, node.kind, node.label, node.children[:index]))


def find_values(notation: Notation, sources: Sequence[Source], trees: Sequence[Node], copy_text: bool) -> list[Value]:
    """Every leaf but variables and tools' names. Without `copy_text`, only placeholders are copied."""
    values = []
    for row, (source, tree) in enumerate(zip(sources, trees, strict=True)):
        aligner, variables = Aligner(source), notation.variables(tree)
        tools = {id(key.children[0]) for _, key in calls(tree)}
        for position, node in positions(notation, tree):
            if node.kind == LEAF and node.label not in variables and id(node) not in tools:
                matches = aligner.matches(node.label)
                is_placeholder = any(source.words[start].entities for spans in matches.values() for start, _ in spans)
                values.append(Value(row, position, node.label, list(matches), copy_text or is_placeholder))
    _drop_accidental_affixes(values)
    groups = defaultdict(list)
    for value in values:
        is_number = re.fullmatch(r"[-\d.]+", value.label) is not None
        groups[value.position, bool(notation.unquote(value.label)[0]), is_number].append(value)
    overall = Counter(template for value in values for template in value.options)
    for group in groups.values():
        _choose_templates(group, overall)
    return values


def _drop_accidental_affixes(values: list[Value]) -> None:
    """A prefix or suffix with letters in it counts only where it serves two different values."""
    served = defaultdict(set)
    for value in values:
        for template in value.options:
            served[template.prefix, template.suffix].add(value.label)
    for value in values:
        value.options = [
            t
            for t in value.options
            if t.entity or len(served[t.prefix, t.suffix]) > 1 or not re.search(r"\w", t.prefix + t.suffix)
        ]


def _choose_templates(values: list[Value], overall: Counter[Template]) -> None:
    """A position copies where a fair share of its distinct values are nearly always found in the sentence.

    Elsewhere a value that happens to be in the sentence, such as `all` or `1`, stays in the vocabulary.
    """
    seen = Counter(value.label for value in values)
    found = Counter(value.label for value in values if value.options)
    reliable = sum(found[label] >= 0.8 * count for label, count in seen.items())
    if not ((reliable >= 2 and reliable >= len(seen) / 4) or found.total() >= 0.95 * seen.total()):
        return
    for value in values:
        value.is_open, value.is_usually_found = True, value.may_copy and found[value.label] >= seen[value.label] / 2
    rest = [value for value in values if value.options and value.is_usually_found]
    while rest:  # the fewest templates that cover the values; among equals, one that reads more kinds of text
        counts = Counter(template for value in rest for template in value.options)
        best = max(
            counts, key=lambda t: (counts[t], bool(t.entity), t.conversion == "number" and not t.quote, overall[t])
        )
        for value in rest:
            value.template = best if best in value.options else None
        rest = [value for value in rest if value.template is None]


def find_cues(values: Sequence[Value], sources: Sequence[Source]) -> dict[tuple[str, str], list[str]]:
    """For vocabulary values in positions that copy: the words that mostly come with that value, if each row has one."""
    rows_of, written = defaultdict(set), set()
    for value in values:
        rows_of[value.label].add(value.row)
        if value.is_open and value.template is None:
            written.add((value.position, value.label))
    frequency = Counter(word for source in sources for word in source.lower_words)
    cues = {}
    for position, label in sorted(written):
        together = Counter(word for row in rows_of[label] for word in sources[row].lower_words)
        words = {word for word, count in together.items() if count >= frequency[word] / 2}
        if together[label.lower()] == len(rows_of[label]):  # a placeholder such as s0: nothing else stands for it
            words = {label.lower()}
        if not any(words.isdisjoint(sources[row].lower_words) for row in rows_of[label]):
            cues[position, label] = sorted(words)
    return cues
