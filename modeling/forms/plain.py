"""Plain tokens with balanced brackets and quotes: SQL, and anything else."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from graphparse.errors import FormError
from graphparse.forms.notation import CLOSERS, Notation, Shape, Tokens
from graphparse.forms.tree import LEAF, ROOT, Node

_INNER = frozenset({LEAF, "group"})


@dataclass
class PlainTokens(Notation):
    name = "tokens"
    shapes: ClassVar = {
        ROOT: Shape(frozenset({"sequence"}), 1, 1),
        "sequence": Shape(_INNER, 1, nests=False),
        "group": Shape(_INNER),
    }
    bare = r"(?:(?<![\w)])-(?=\d))?\w+(?:\.\w+|(?<=\w\w)'(?:s|t|m|d|re|ve|ll)\b|(?<=\b[ODodl])'\w+)*"

    doubles_quotes: bool = True

    def pattern(self) -> str:
        return rf"{self.quoted()}|{self.bare}|[<>=!]=|<>|->|=>|&&|\|\||::|\S"

    def parse(self, tokens: Tokens) -> Node:
        return Node("sequence", "", self._sequence(tokens))

    def _sequence(self, tokens: Tokens) -> tuple[Node, ...]:
        nodes = []
        while tokens.peek() not in ("", *CLOSERS.values()):
            token = tokens.take()
            if token in ("'", '"'):
                raise FormError(f"a quote ({token}) is not closed")
            if token in CLOSERS:
                with tokens:
                    children = self._sequence(tokens)
                nodes.append(Node("group", token + tokens.take(CLOSERS[token]), children))
            else:
                nodes.append(Node(LEAF, token))
        return tuple(nodes)

    def tokens(self, node: Node) -> Iterator[str]:
        if node.kind == LEAF:
            yield node.label
            return
        yield from node.label[:1]
        for child in node.children:
            yield from self.tokens(child)
        yield from node.label[1:]

    def position(self, above: str, kind: str, label: str, children: Sequence[Node]) -> str:
        """After an operator, the operator and the name before it; after anything else, no place in particular."""
        if not children or re.search(r"\w", children[-1].label):
            return ""
        name = children[-2].label if len(children) > 1 and re.fullmatch(self.bare, children[-2].label) else ""
        return name + children[-1].label
