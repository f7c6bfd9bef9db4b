"""New pairs from old: values and slots trade places with others of their kind (after Jia and Liang 2016)."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphparse.forms.copying import positions
from graphparse.forms.grammar import Grammar
from graphparse.forms.tree import LEAF, Node

SWAP_SHARE = 0.6


class Part(NamedTuple):
    """A node that comes from text[start:end]. Parts of one kind can replace each other."""

    kind: str
    start: int
    end: int
    node: Node


def _type(grammar: Grammar, position: str, value: Node) -> str:
    """The letters that copying adds to a value, as in en.person.bob or boston:_ci, which say what it is."""
    content = grammar.notation.unquote(value.label)[1]
    templates = grammar.endings_at(position).values()
    added = [t.prefix + t.suffix for t in templates if content.startswith(t.prefix) and content.endswith(t.suffix)]
    return "".join(letter for letter in max(added, key=len, default="") if letter.isalpha())


def _parts(grammar: Grammar, tree: Node) -> Iterator[Part]:
    if grammar.whole_sentence:
        for node in tree.walk():
            if node.kind == "slot" and (spans := [leaf.span for leaf in node.leaves() if leaf.span]):
                yield Part(node.label, spans[0][0], spans[-1][1], node)
        return
    variables, labels, follows_variable = grammar.notation.variables(tree), ["", ""], False
    for position, node in positions(grammar.notation, tree):
        if node.span:  # in `language(A, L), const(L, java)`, the goal before says what kind of value this is
            is_typed_before = follows_variable and grammar.notation.name == "terms"
            yield Part(f"{labels[-2] * is_typed_before} {position}{_type(grammar, position, node)}", *node.span, node)
        elif node.kind != LEAF:
            labels.append(node.label)
        follows_variable = node.label in variables


def _with(node: Node, replacements: Mapping[int, Node]) -> Node:
    return replacements.get(id(node)) or replace(node, children=tuple(_with(c, replacements) for c in node.children))


class Recombiner:
    """Takes pairs whose trees carry the spans of their copied values. `lookups` adds values for slots, by label."""

    def __init__(self, grammar: Grammar, pairs: Sequence[tuple[str, Node]], lookups: Mapping[str, list[str]]) -> None:
        self.pairs = pairs
        self.parts = [list(_parts(grammar, tree)) for _, tree in pairs]
        self.donors: defaultdict[str, list[tuple[str, Node]]] = defaultdict(list)
        for (text, _), parts in zip(pairs, self.parts, strict=True):
            for part in parts:
                self.donors[part.kind].append((text[part.start : part.end], part.node))
        for label, values in lookups.items():
            self.donors[label] += [(value, Node("slot", label, (Node(LEAF, value),))) for value in values]

    def variant(self, row: int, rng: random.Random) -> tuple[str, Node] | None:
        """The row with some of its parts replaced; None where it has none to replace."""
        text, tree = self.pairs[row]
        parts = self.parts[row]
        unsaid = {leaf.label for leaf in tree.leaves() if not leaf.span}
        replacements: dict[int, Node] = {}
        edits: list[tuple[int, int, str]] = []
        for part in rng.sample(parts, len(parts)):
            if (edits and rng.random() > SWAP_SHARE) or any(part.start < j and i < part.end for i, j, _ in edits):
                continue
            # A value that the form uses twice changes in both places.
            shared = [p for p in parts if p.node.kind == LEAF and p.start < part.end and part.start < p.end] or [part]
            twins = [p for p in parts if p.node == part.node and p.node.kind == LEAF] or [part]
            if len(shared) != len(twins) or any(p[1:] != part[1:] for p in shared):
                continue
            words, node = rng.choice(self.donors[part.kind])
            if node.label != part.node.label and node.label in unsaid:  # 'from 2' as (2, 3) must not become (3, 3)
                continue
            edits.append((part.start, part.end, words))
            replacements |= {id(twin.node): node for twin in twins}
        for start, end, words in sorted(edits, reverse=True):
            before, after = (" " * side.isalnum() for side in (text[start - 1 : start], text[end : end + 1]))
            text = text[:start] + before + words + after + text[end:]
        return (text, _with(tree, replacements)) if edits else None
