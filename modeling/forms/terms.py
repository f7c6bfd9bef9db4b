r"""Terms: Prolog, FunQL and function calls, such as job(A), \+ req_exp(A) or set(room="den")."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar

from graphparse.errors import FormError
from graphparse.forms.notation import CLOSERS, LogicNotation, Shape, Tokens, separated
from graphparse.forms.tree import LEAF, ROOT, Node

NEGATION = "\\+"
_INFIX = r"\\?[=<>]+|!=|:-"
_NAME = r"(?!(True|False|None)$)[A-Z]\w*"
_ATOM = r"""(?:[^\s()\[\]{},;'"=<>\\!:.]|!(?!=)|:(?!-)|\.(?!\s*$))++"""

_OPERAND = frozenset({LEAF, "call", "group", "list", "not"})
_ITEM = _OPERAND | {"infix"}
_GOALS = _ITEM | {"and", "or"}
_ARGUMENT = _ITEM | {"either", "keyword"}


class Terms(LogicNotation):
    """`either` is a disjunction among arguments, where a comma would start the next argument."""

    name = "terms"
    shapes: ClassVar = {
        ROOT: Shape(_GOALS | {"clause"}, 1, 1),
        "clause": Shape(_GOALS, 1, 1, nests=False),
        "group": Shape(_GOALS, 1, 1),
        "or": Shape(_ITEM | {"and"}, 2, nests=False),
        "and": Shape(_ITEM, 2, nests=False),
        "either": Shape(_ITEM, 2, nests=False),
        "infix": Shape(_OPERAND, 2, 2, nests=False),
        "keyword": Shape(_OPERAND, 1, 1, nests=False),
        "not": Shape(_OPERAND, 1, 1),
        "call": Shape(_ARGUMENT),
        "list": Shape(_ARGUMENT),
    }
    bare = _ATOM

    def pattern(self) -> str:
        return rf"{self.quoted()}|\\\+|{_INFIX}|{_ATOM}|\S"

    def parse(self, tokens: Tokens) -> Node:
        goals = self._goals(tokens)
        return Node("clause", ".", (goals,)) if tokens.skip(".") else goals

    @staticmethod
    def _chain(tokens: Tokens, kind: str, operator: str, part: Callable[[Tokens], Node]) -> Node:
        parts = [part(tokens)]
        while tokens.skip(operator):
            parts.append(part(tokens))
        return Node(kind, operator, tuple(parts)) if len(parts) > 1 else parts[0]

    def _goals(self, tokens: Tokens) -> Node:
        return self._chain(tokens, "or", ";", lambda rest: self._chain(rest, "and", ",", self._item))

    def _item(self, tokens: Tokens) -> Node:
        left = self._operand(tokens)
        if re.fullmatch(_INFIX, tokens.peek()):
            return Node("infix", tokens.take(), (left, self._operand(tokens)))
        return left

    def _arguments(self, tokens: Tokens) -> tuple[Node, ...]:
        closer = CLOSERS[tokens.take()]
        arguments: list[Node] = []
        with tokens:
            while tokens.peek() != closer and (not arguments or tokens.skip(",")):
                argument = self._chain(tokens, "either", ";", self._item)
                if argument.kind == "infix" and argument.label == "=":
                    name, value = argument.children
                    if name.kind == LEAF and name.label.isidentifier() and name.label[0].islower():
                        argument = Node("keyword", name.label, (value,))
                arguments.append(argument)
        tokens.take(closer)
        return tuple(arguments)

    def _operand(self, tokens: Tokens) -> Node:
        token = tokens.peek()
        if tokens.skip(NEGATION):
            with tokens:
                return Node("not", token, (self._operand(tokens),))
        if tokens.skip("("):
            with tokens:
                goals = self._goals(tokens)
            tokens.take(")")
            return Node("group", "()", (goals,))
        if token in CLOSERS:
            return Node("list", token + CLOSERS[token], self._arguments(tokens))
        if token in ("'", '"'):
            raise FormError(f"a quote ({token}) is not closed")
        is_operator_call = tokens.peek(1) == "(" and re.fullmatch(_INFIX, token)
        if not (is_operator_call or re.fullmatch(f"{self.quoted()}|{_ATOM}", token)):
            raise tokens.unexpected("a term")
        tokens.take()
        return Node("call", token, self._arguments(tokens)) if tokens.peek() == "(" else Node(LEAF, token)

    def tokens(self, node: Node) -> Iterator[str]:
        label = node.label
        before, separator, after = {
            LEAF: ([label], "", []),
            "call": ([label, "("], ",", [")"]),
            "group": (["("], "", [")"]),
            "list": ([label[0]], ",", [label[-1]]),
            "not": ([label], "", []),
            "keyword": ([label, "="], "", []),
            "clause": ([], "", [label]),
        }.get(node.kind, ([], label, []))
        yield from before
        yield from separated(map(self.tokens, node.children), separator)
        yield from after

    def position(self, above: str, kind: str, label: str, children: Sequence[Node]) -> str:
        return above if kind == "list" else super().position(above, kind, label, children)

    def variables(self, tree: Node) -> dict[str, str]:
        """A capitalised name that repeats is a variable too, except in calls with keywords, which are not Prolog."""
        counts = Counter(leaf.label for leaf in tree.leaves())
        is_prolog = all(node.kind != "keyword" for node in tree.walk())
        repeated = {label for label, count in counts.items() if is_prolog and count > 1 and re.fullmatch(_NAME, label)}
        return {label: name for label in counts if (name := self.variable(label) or label * (label in repeated))}
