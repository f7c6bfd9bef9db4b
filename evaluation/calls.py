"""Scores for tool calls: the tools' names, and the values of their arguments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from graphparse.forms.tools import calls
from graphparse.forms.tree import LEAF, Node


def _values(node: Node, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    if node.kind == LEAF:
        yield (*path, node.label)
    for child in node.children:
        yield from _values(child, (*path, node.label) if node.kind == "key" else path)


def _parts(tree: Node | None) -> tuple[list[str], Counter[tuple[str, ...]]]:
    """The tools in order, and each argument's value under its tool and keys."""
    found = list(calls(tree)) if tree else []
    arguments = (
        _values(child, (key.children[0].label,)) for call, key in found for child in call.children if child is not key
    )
    return [key.children[0].label for _, key in found], Counter(value for values in arguments for value in values)


def call_scores(pairs: Sequence[tuple[Node, Node | None]]) -> dict[str, float]:
    """For (gold, predicted) trees; empty where the gold ones are not calls."""
    sides = [(_parts(gold), _parts(predicted), predicted) for gold, predicted in pairs]
    if not any(gold[0] for gold, *_ in sides):
        return {}
    right = sum((gold[1] & found[1]).total() for gold, found, _ in sides)
    return {
        "tool_accuracy": sum(tree is not None and gold[0] == found[0] for gold, found, tree in sides) / len(sides),
        "argument_recall": right / max(1, sum(gold[1].total() for gold, *_ in sides)),
        "argument_precision": right / max(1, sum(found[1].total() for _, found, _ in sides)),
    }
