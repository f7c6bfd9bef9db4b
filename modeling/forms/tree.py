"""The one tree type behind every notation."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

LEAF = "leaf"
ROOT = "root"
OUT_OF_SCOPE = "out_of_scope"


@dataclass(frozen=True, slots=True)
class Node:
    """A leaf's label is its token as written, quotes included. Each notation names its own other kinds.

    `span` is the part of the input that a value was copied from; it takes no part in comparisons.
    """

    kind: str
    label: str
    children: tuple[Node, ...] = ()
    span: tuple[int, int] | None = field(default=None, compare=False)

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in the order of writing."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += reversed(node.children)

    def leaves(self) -> list[Node]:
        return [node for node in self.walk() if node.kind == LEAF]

    def depth(self) -> int:
        """Levels of nodes, leaves not counted."""
        return 0 if self.kind == LEAF else 1 + max((child.depth() for child in self.children), default=0)
