"""What every notation provides, and the reading and writing that they share."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, ClassVar, NamedTuple

from graphparse.errors import FormError
from graphparse.forms.spacing import fit_spacing, is_spaced
from graphparse.forms.tree import LEAF, OUT_OF_SCOPE, Node

MAX_TOKENS = 1024
MAX_DEPTH = 100
GAP_CACHE = 20_000
CLOSERS = {"(": ")", "[": "]", "{": "}"}
OUT_OF_SCOPE_FORMS = ("null", "out_of_scope")
_VARIABLE = re.compile(r"([$?][^\s:]+|_\d+|[A-Z]\d*)(:.*)?")
_CONNECTIVE = re.compile(r"(?i)_?(and|or)(:.*)?|[,;∧∨]|&&?|\|\|?")


class Shape(NamedTuple):
    """The children that a kind of node takes. `nests` says whether it counts as a level of depth."""

    admits: frozenset[str]
    least: int = 0
    most: int | None = None
    nests: bool = True


class Tokens:
    """A form's tokens, consumed from the left."""

    def __init__(self, tokens: list[str]) -> None:
        self._rest = tokens[::-1]
        self._depth = 0

    def peek(self, ahead: int = 0) -> str:
        return self._rest[-1 - ahead] if ahead < len(self._rest) else ""

    def take(self, wanted: str = "") -> str:
        if not self._rest or wanted not in ("", self._rest[-1]):
            raise self.unexpected(repr(wanted) if wanted else "more")
        return self._rest.pop()

    def skip(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def unexpected(self, wanted: str) -> FormError:
        return FormError(f"expected {wanted} but found {repr(self.peek()) if self._rest else 'the end of the form'}")

    def __enter__(self) -> None:
        """Go one level down."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise FormError(f"the form nests deeper than the limit of {MAX_DEPTH} levels")

    def __exit__(self, *_: object) -> None:
        self._depth -= 1


@dataclass
class Notation(ABC):
    """A syntax for forms. Its fields hold one data set's spelling, and `fit` learns them."""

    name: ClassVar[str]
    shapes: ClassVar[dict[str, Shape]]
    bare: ClassVar[str]  # the pattern of a value that needs no quotes

    spacing: dict[str, bool] = field(default_factory=dict)
    doubles_quotes: bool = False  # 'O''Brien' rather than 'O\'Brien'

    @abstractmethod
    def pattern(self) -> str:
        """A regular expression for one token."""

    @abstractmethod
    def parse(self, tokens: Tokens) -> Node: ...

    @abstractmethod
    def tokens(self, node: Node) -> Iterator[str]: ...

    def fit(self, forms: Iterable[str]) -> None:
        """Learn the spelling of forms that this notation reads."""
        self.spacing = fit_spacing(
            (left[0], right[0], left.end() < right.start())
            for form in forms
            for left, right in pairwise(re.finditer(self.pattern(), form))
        )

    def read(self, form: str) -> Node:
        if form.strip().lower() in OUT_OF_SCOPE_FORMS:
            return Node(OUT_OF_SCOPE, form.strip())
        found = self._lexer.findall(form)
        if not found:
            raise FormError("the form is empty")
        if len(found) > MAX_TOKENS:
            raise FormError(f"the form has {len(found):,} tokens; the limit is {MAX_TOKENS:,}")
        if self.name != "json" and len(form.splitlines()) > 1 and len(" ".join(found).splitlines()) > 1:
            raise FormError("a quoted value has a line break in it, or a quote is not closed")
        tokens = Tokens(found)
        tree = self.parse(tokens)
        if tokens.peek():
            raise tokens.unexpected("the end of the form")
        return tree

    def write(self, tree: Node) -> str:
        if tree.kind == OUT_OF_SCOPE:
            return tree.label
        tokens = list(self.tokens(tree))
        gaps = (" " * self.is_apart(left, right) for left, right in pairwise(tokens))
        form = "".join(chain.from_iterable(zip(chain([""], gaps), tokens, strict=True)))
        return form if self._lexer.findall(form) == tokens else " ".join(tokens)

    def is_apart(self, left: str, right: str) -> bool:
        """Whether a space stands between two tokens: as the data has it, or because they would merge."""
        if (known := self._gaps.get((left, right))) is None:
            known = is_spaced(self.spacing, left, right) or self._lexer.findall(left + right) != [left, right]
            if len(self._gaps) < GAP_CACHE:
                self._gaps[left, right] = known
        return known

    @cached_property
    def _gaps(self) -> dict[tuple[str, str], bool]:
        return {}

    @cached_property
    def _lexer(self) -> re.Pattern[str]:
        return re.compile(self.pattern())

    def quoted(self) -> str:
        """The pattern of a quoted literal."""
        if self.doubles_quotes:
            return r"""'(?:[^']|'')*+'|"(?:[^"]|"")*+\""""
        return r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""

    def literal(self, quote: str, content: str) -> str | None:
        """The one token that holds `content`, or None where there is no such token."""
        if not quote:
            reads_back = re.fullmatch(self.bare, content) and content.lower() not in OUT_OF_SCOPE_FORMS
            return content if reads_back and not self.variable(content) else None
        content = " ".join(content.splitlines())  # a form is one line
        if self.doubles_quotes:
            return quote + content.replace(quote, 2 * quote) + quote
        return quote + content.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote

    def unquote(self, label: str) -> tuple[str, str]:
        """A token's quote ('' for none) and content."""
        if not re.fullmatch(self.quoted(), label):
            return "", label
        quote, inner = label[0], label[1:-1]
        return quote, inner.replace(2 * quote, quote) if self.doubles_quotes else re.sub(r"\\([\\'\"])", r"\1", inner)

    def position(self, above: str, kind: str, label: str, children: Sequence[Node]) -> str:
        """A name for the place of a node's next child, given the name of the node's own place."""
        return f"{label}/{len(children)}"

    def variable(self, label: str) -> str | None:
        """The variable's name, where the token is one whatever form it stands in."""
        return None

    def variables(self, tree: Node) -> dict[str, str]:
        """The labels that hold variables, each with the variable's name, in order of appearance."""
        return {node.label: name for node in tree.walk() if (name := self.variable(node.label))}

    def commutes(self, node: Node) -> bool:
        return False

    def strict_key(self, tree: Node) -> Hashable:
        """Equal for two trees exactly where they match token for token."""
        return None if tree.kind == OUT_OF_SCOPE else tuple(self.tokens(tree))

    def describe(self, node: Node, text: str) -> dict[str, Any]:
        """The tree as plain data; what was copied from `text` says from where."""
        label = self.unquote(node.label)[1] if node.kind == LEAF else node.label
        result: dict[str, Any] = {"label": label, "children": [self.describe(child, text) for child in node.children]}
        if node.span:
            result |= {"text": text[node.span[0] : node.span[1]], "start": node.span[0], "end": node.span[1]}
        return result


class LogicNotation(Notation):
    """A notation with variables and commutative connectives."""

    def variable(self, label: str) -> str | None:
        match = _VARIABLE.fullmatch(label)
        return match[1] if match else None

    def commutes(self, node: Node) -> bool:
        return _CONNECTIVE.fullmatch(node.label) is not None


def separated(parts: Iterable[Iterable[str]], separator: str) -> Iterator[str]:
    for index, part in enumerate(parts):
        if index:
            yield separator
        yield from part
