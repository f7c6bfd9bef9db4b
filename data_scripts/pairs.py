"""Examples as they come out of any file."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from graphparse.syntax.graph import Graph


class Pair(NamedTuple):
    """`place` is where the row stands, such as `train.tsv, line 7`. `graph` is set where it came ready-made."""

    text: str
    form: str
    place: str = ""
    graph: Graph | None = None

    @property
    def input(self) -> str | Graph:
        return self.graph or self.text

    @property
    def key(self) -> str:
        """Equal for rows that ask the same thing."""
        return repr(self.graph) if self.graph else "".join(self.text.casefold().split()).rstrip("?.!")


@dataclass
class Table:
    """A file's pairs, the rows that could not be read, and notes on whatever else was left unused.

    Assistant files also give, by slot label, `synonyms` (from lower-cased text to value) and `lookups` (more values).
    """

    name: str
    pairs: list[Pair] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    synonyms: dict[str, dict[str, str]] = field(default_factory=dict)
    lookups: dict[str, list[str]] = field(default_factory=dict)
