"""Differences between training forms that mean nothing, removed so that the model need not learn them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from graphparse.forms.grammar import Grammar
from graphparse.forms.notation import Notation
from graphparse.forms.tools import calls
from graphparse.forms.tree import Node


def _rebuild(node: Node, change: Callable[[Node], tuple[str, Sequence[Node]]]) -> Node:
    label, children = change(node)
    return Node(node.kind, label, tuple(_rebuild(child, change) for child in children), node.span)


def _names(notation: Notation, tree: Node) -> list[str]:
    return list(dict.fromkeys(notation.variables(tree).values()))


def _rename(notation: Notation, tree: Node, names: Sequence[str]) -> Node:
    renamed = dict(zip(_names(notation, tree), names, strict=False))
    labels = {label: renamed[name] + label[len(name) :] for label, name in notation.variables(tree).items()}
    return _rebuild(tree, lambda node: (labels.get(node.label, node.label), node.children))


def fit_variable_names(notation: Notation, trees: Sequence[Node]) -> list[str]:
    """The commonest name for each rank, where one rank often has different names and the sentence cannot say which."""
    ranks: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for tree in trees:
        for rank, name in enumerate(_names(notation, tree)):
            ranks[rank][name] += 1
    if not ranks or sum(max(names.values()) for names in ranks.values()) > 0.8 * sum(n.total() for n in ranks.values()):
        return []
    everywhere = sum(ranks.values(), Counter[str]())
    if all(name[0] in "$?" and len(name) > 3 for name, _ in everywhere.most_common(3)):
        return []  # names such as ?city say something
    chosen: list[str] = []
    for rank in range(len(ranks)):
        names = (name for name, _ in [*ranks[rank].most_common(), *everywhere.most_common()] if notation.variable(name))
        chosen.append(next((name for name in names if name not in chosen), f"_{rank}"))
    return chosen


def _move_tool_names(tree: Node, last: bool) -> Node:
    named = {id(call): key for call, key in calls(tree)}

    def reorder(node: Node) -> tuple[str, Sequence[Node]]:
        key = named.get(id(node))
        return node.label, sorted(node.children, key=lambda child: (child is key) == last) if key else node.children

    return _rebuild(tree, reorder) if named else tree


def for_training(grammar: Grammar, tree: Node) -> Node:
    """An exact match of `tree`, with variables named in order and each tool named before its arguments."""
    if grammar.variable_names and len(_names(grammar.notation, tree)) <= len(grammar.variable_names):
        return _rename(grammar.notation, tree, grammar.variable_names)
    return _move_tool_names(tree, last=False) if grammar.json_schema else tree


def for_output(grammar: Grammar, tree: Node) -> Node:
    return _move_tool_names(tree, last=True) if grammar.names_last else tree
