"""Everything that training data fixes about a parser's output."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from graphparse.forms.detect import notation_from_dict, notation_to_dict
from graphparse.forms.notation import Notation
from graphparse.forms.schema import Rule, Schema
from graphparse.forms.values import Source, Template
from graphparse.words import Word

COPY = "copy"
PAD, START, CLOSE = 0, 1, 2


class Symbol(NamedTuple):
    """A step that opens a node, writes a leaf or, with kind COPY, ends a copied span with the template in `label`."""

    kind: str
    label: str

    @classmethod
    def ending(cls, template: Template) -> Symbol:
        return cls(COPY, json.dumps(template))


SPECIAL = [Symbol("special", name) for name in ("pad", "start", "close")]


@dataclass
class Grammar:
    """A step is the index of a symbol or, counting on from there, of a word to copy.

    Attributes:
        whole_sentence: For trees that hold all the words, the case conversion that they are in.
        childless: The symbols whose nodes may be empty.
        arities: By symbol (as text), the number of arguments that the data always gives it. Its node closes by itself.
        templates: By position, the symbols that may end a copied span there.
        written: By position that copies, the leaves that are not copied even where they could be.
        cues: By position and symbol, the words one of which the input must hold: a known value that stands for
            other words (`nyc` for `new_york`) is then never given for a new one.
        cuts: Words that the data splits further than `split_words` does.
        lower_case: See `Source`.
        variable_names: Where the data's variable names are arbitrary, the names to use, in order of appearance.
        names_last: Whether the data writes a call's tool after its arguments; it is always decoded first.
    """

    notation: Notation
    symbols: list[Symbol] = field(default_factory=lambda: list(SPECIAL))
    whole_sentence: str | None = None
    childless: list[int] = field(default_factory=list)
    arities: dict[str, int] = field(default_factory=dict)
    templates: dict[str, list[int]] = field(default_factory=dict)
    written: dict[str, list[int]] = field(default_factory=dict)
    cues: dict[str, list[str]] = field(default_factory=dict)
    cuts: dict[str, list[int]] = field(default_factory=dict)
    lower_case: list[str] = field(default_factory=list)
    variable_names: list[str] = field(default_factory=list)
    names_last: bool = False
    json_schema: Rule | None = None

    @cached_property
    def ids(self) -> dict[Symbol, int]:
        return {symbol: index for index, symbol in enumerate(self.symbols)}

    @cached_property
    def schema(self) -> Schema | None:
        return Schema(self.json_schema) if self.json_schema is not None else None

    @cached_property
    def endings(self) -> dict[int, Template]:
        return {i: Template(*json.loads(label)) for i, (kind, label) in enumerate(self.symbols) if kind == COPY}

    @cached_property
    def _lower_case(self) -> frozenset[str]:
        return frozenset(self.lower_case)

    def limits(self, symbol: int, kind: str) -> tuple[int, int | None]:
        """The fewest and the most children of a node."""
        if (arity := self.arities.get(str(symbol))) is not None:
            return arity, arity
        shape = self.notation.shapes[kind]
        return max(shape.least, symbol not in self.childless), shape.most

    def endings_at(self, position: str) -> dict[int, Template]:
        """Where the data shows no copying, any template may serve; in JSON, only those listed under '*'."""
        listed = self.templates.get(position, self.templates.get("*", []) if self.notation.name == "json" else None)
        return self.endings if listed is None else {index: self.endings[index] for index in listed}

    def source(self, text: str, words: list[Word]) -> Source:
        return Source(text, words, self.notation, self._lower_case)

    def to_dict(self) -> dict[str, Any]:
        data = {item.name: getattr(self, item.name) for item in fields(self)}
        return data | {"notation": notation_to_dict(self.notation), "symbols": [list(s) for s in self.symbols]}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Grammar:
        rest = {name: value for name, value in data.items() if name not in ("notation", "symbols")}
        return cls(notation_from_dict(data["notation"]), [Symbol(*symbol) for symbol in data["symbols"]], **rest)
