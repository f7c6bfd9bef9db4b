"""Where a predicted tree differs from the gold one."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from graphparse.forms.brackets import squeeze
from graphparse.forms.notation import Notation
from graphparse.forms.tree import LEAF, Node

Difference = tuple[Node | None, Node | None]


def differences(notation: Notation, gold: Node, predicted: Node) -> Iterator[Difference]:
    """Nodes that stand in each other's place under other labels, and subtrees that only one side has."""
    variables = {**notation.variables(gold), **notation.variables(predicted)}

    def name(node: Node) -> str:
        return "" if node.label in variables else squeeze(node.label) if notation.name == "brackets" else node.label

    def whole(node: Node) -> str:
        return repr([name(inner) for inner in node.walk()])

    def compare(left: Node, right: Node) -> Iterator[Difference]:
        if name(left) != name(right):
            yield left, right
        mine, theirs = list(left.children), list(right.children)
        if notation.commutes(left):
            mine, theirs = (sorted(side, key=whole) for side in (mine, theirs))
        for tag, i, j, k, m in SequenceMatcher(
            None, list(map(name, mine)), list(map(name, theirs)), False
        ).get_opcodes():
            # Among the children that differ, leaves stand in for leaves and nodes for nodes.
            for is_leaf in (False, True):
                sides = (
                    [n for n in side if (n.kind == LEAF and tag != "equal") == is_leaf]
                    for side in (mine[i:j], theirs[k:m])
                )
                for one, other in zip_longest(*sides):
                    yield from compare(one, other) if one and other else [(one, other)]

    return compare(gold, predicted)


def marked_trees(found: list[Difference], *trees: Node) -> list[dict[str, Any]]:
    """The trees as `draw_tree` takes them, with the differing nodes marked."""
    marked = {id(node) for pair in found for node in pair if node}
    marked |= {
        id(inner)
        for one, other in found
        if not (one and other)
        for node in (one, other)
        if node
        for inner in node.walk()
    }

    def describe(node: Node) -> dict[str, Any]:
        return {
            "label": node.label,
            "marked": id(node) in marked,
            "children": [describe(child) for child in node.children],
        }

    return [describe(tree) for tree in trees]
