"""S-expressions: ( lambda $0 e ( and ( flight $0 ) ( to $0 ci0 ) ) )."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from graphparse.errors import FormError
from graphparse.forms.notation import LogicNotation, Shape, Tokens
from graphparse.forms.tree import LEAF, ROOT, Node

_ANY = frozenset({LEAF, "list"})


class SExpressions(LogicNotation):
    """A list's label is its first atom, or '' where it starts with none."""

    name = "sexpr"
    shapes: ClassVar = {ROOT: Shape(_ANY, 1, 1), "list": Shape(_ANY)}
    bare = r"""[^\s()"'][^\s()"]*"""

    def pattern(self) -> str:
        return rf"""(?:{self.quoted()})(?![^\s()])|[^\s()"]+|\S"""

    def parse(self, tokens: Tokens) -> Node:
        if tokens.peek() == '"':
            raise FormError('a quote (") is not closed')
        if tokens.peek() == ")":
            raise tokens.unexpected("an atom or '('")
        if not tokens.skip("("):
            return Node(LEAF, tokens.take())
        children = []
        with tokens:
            while tokens.peek() not in (")", ""):
                children.append(self.parse(tokens))
        tokens.take(")")
        label = children.pop(0).label if children and children[0].kind == LEAF else ""
        return Node("list", label, tuple(children))

    def tokens(self, node: Node) -> Iterator[str]:
        if node.kind == LEAF:
            yield node.label
            return
        yield from filter(None, ("(", node.label))
        for child in node.children:
            yield from self.tokens(child)
        yield ")"
