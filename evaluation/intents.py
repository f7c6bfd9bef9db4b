"""Scores for intent/slot trees: TOP's official ones, intent accuracy, and F1 for each slot."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from graphparse.forms.brackets import Brackets, squeeze
from graphparse.forms.tree import LEAF, OUT_OF_SCOPE, Node


class Item(NamedTuple):
    kind: str
    label: str
    span: tuple[int, int] | None
    text: str
    subtree: Hashable


def _text(tree: Node) -> str:
    return squeeze("".join(leaf.label for leaf in tree.leaves()))


def _items(tree: Node | None, size: Callable[[str], int]) -> list[Item]:
    items: list[Item] = []
    notation = Brackets()

    def visit(node: Node, start: int) -> int:
        if node.kind == LEAF:
            return start + size(node.label)
        end = start
        for child in node.children:
            end = visit(child, end)
        items.append(
            Item(node.kind, node.label, (start, end) if end > start else None, _text(node), notation.strict_key(node))
        )
        return end

    if tree and tree.kind != OUT_OF_SCOPE:
        visit(tree, 0)
    return items


def _prf(right: int, predicted: int, gold: int) -> dict[str, float]:
    return {
        "precision": right / max(1, predicted),
        "recall": right / max(1, gold),
        "f1": 2 * right / max(1, predicted + gold),
    }


def intent_scores(pairs: Sequence[tuple[Node, Node | None]]) -> dict[str, Any]:
    """For (gold, predicted) trees. A malformed prediction (None) lowers recall but not precision, as in TOP's script.

    Spans count words, as there. Where both trees hold the same characters they count those, which gives the same
    figures and also forgives another tokenisation. A slot is right where its label and text are.
    """
    totals = {name: Counter[str]() for name in ("bracket", "tree")}
    slots: dict[str, Counter[str]] = {}
    for gold, predicted in pairs:
        same_text = predicted is not None and _text(gold) == _text(predicted)
        size = (lambda label: len(squeeze(label))) if same_text else (lambda label: len(label.split()))
        sides = _items(gold, size), _items(predicted, size)
        for name, depth in (("bracket", 0), ("tree", 1)):
            wanted, given = (Counter((i.label, i.span, depth and i.subtree) for i in side) for side in sides)
            totals[name].update(right=(wanted & given).total(), predicted=given.total(), gold=wanted.total())
        in_gold, in_predicted = (Counter((i.label[3:], i.text) for i in side if i.kind == "slot") for side in sides)
        for part, counts in (("right", in_gold & in_predicted), ("predicted", in_predicted), ("gold", in_gold)):
            for (label, _), count in counts.items():
                slots.setdefault(label, Counter())[part] += count

    def prf(counts: Counter[str]) -> dict[str, float]:
        return _prf(counts["right"], counts["predicted"], counts["gold"])

    same_intent = sum(p is not None and (g.label == p.label or g.kind == p.kind == OUT_OF_SCOPE) for g, p in pairs)
    return {
        **{f"{name}_{figure}": value for name, counts in totals.items() for figure, value in prf(counts).items()},
        "intent_accuracy": same_intent / max(1, len(pairs)),
        "slot_f1": prf(sum(slots.values(), Counter()))["f1"],
        "slots": {label: {**prf(counts), "count": counts["gold"]} for label, counts in sorted(slots.items())},
    }
