"""Intent/slot brackets: [IN:GET_WEATHER rain [SL:LOCATION Lima ] ]."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, ClassVar

from graphparse.errors import FormError
from graphparse.forms.notation import Notation, Shape, Tokens
from graphparse.forms.spacing import fit_spacing, is_spaced
from graphparse.forms.tree import LEAF, OUT_OF_SCOPE, ROOT, Node
from graphparse.words import Word

_OPENER = r"\[(?i:IN|SL):[^\s\[\]]+"
_TO_ESCAPE = re.compile(r"[\[\]]|\\(?![^\[\]\\\s])")


def squeeze(text: str) -> str:
    return "".join(text.split())


def _kind(token: str) -> str:
    return "]" if token == "]" else "[" if token[:1] == "[" and re.fullmatch(_OPENER, token) else "word"


@dataclass
class Brackets(Notation):
    """A leaf is a whole run of words. Brackets in the text are written with a backslash.

    `word_spacing` says where the data puts a space between two words that touch in the sentence.
    """

    name = "brackets"
    shapes: ClassVar = {
        ROOT: Shape(frozenset({"intent"}), 1, 1),
        "intent": Shape(frozenset({LEAF, "slot"})),
        "slot": Shape(frozenset({LEAF, "intent"})),
    }

    word_spacing: dict[str, bool] = field(default_factory=dict)

    def pattern(self) -> str:
        return rf"{_OPENER}|\]|(?:\\[\[\]\\]|(?!{_OPENER})[^\s\]])+"

    def fit(self, forms: Iterable[str]) -> None:
        plain = (form for form in forms if "[" not in re.sub(rf"{_OPENER}|\\.", "", form))  # every ']' is a node's
        pairs = (pair for form in plain for pair in pairwise(re.finditer(self.pattern(), form)))
        self.spacing = fit_spacing((_kind(a[0]), _kind(b[0]), a.end() < b.start()) for a, b in pairs)

    def parse(self, tokens: Tokens, kind: str = "intent") -> Node:
        if not tokens.peek().upper().startswith("[IN:" if kind == "intent" else "[SL:") or _kind(tokens.peek()) != "[":
            raise tokens.unexpected("an intent ([IN:NAME)" if kind == "intent" else "a slot ([SL:NAME)")
        label = tokens.take()[1:]
        children = []
        with tokens:
            while tokens.peek() not in ("]", ""):
                if _kind(tokens.peek()) == "[":
                    children.append(self.parse(tokens, "slot" if kind == "intent" else "intent"))
                else:
                    children.append(self._words(tokens))
        tokens.take("]")
        return Node(kind, label, tuple(children))

    @staticmethod
    def _words(tokens: Tokens) -> Node:
        """A run of words, in which a ']' that closes a '[' of the text is text too."""
        text, unclosed = "", 0
        while tokens.peek() and (_kind(tokens.peek()) == "word" or (unclosed and tokens.peek() == "]")):
            token = tokens.take()
            unclosed += re.sub(r"\\.", "", token).count("[") - (token == "]")
            text += token if token == "]" else " " + re.sub(r"\\([\[\]\\])", r"\1", token)
        if unclosed:
            raise FormError(f"{text.strip()!r} has a '[' that starts neither [IN: nor [SL:; write \\[ if it is text")
        return Node(LEAF, text.strip())

    def tokens(self, node: Node) -> Iterator[str]:
        if node.kind == LEAF:
            yield from _TO_ESCAPE.sub(lambda match: "\\" + match[0], node.label).split()
            return
        yield "[" + node.label
        for child in node.children:
            yield from self.tokens(child)
        yield "]"

    def is_apart(self, left: str, right: str) -> bool:
        kinds = _kind(left), _kind(right)
        return kinds in (("[", "word"), ("word", "word")) or is_spaced(self.spacing, *kinds)

    def spaced(self, text: str, words: Sequence[Word]) -> list[str]:
        """The words of `text`, each after a space where the data's trees have one."""
        parts = [text[word.start : word.end] for word in words]
        return parts[:1] + [
            " " * (left.end < right.start or is_spaced(self.word_spacing, before.lower(), after.lower())) + after
            for (left, before), (right, after) in pairwise(zip(words, parts, strict=True))
        ]

    def literal(self, quote: str, content: str) -> str | None:
        return " ".join(content.split()) or None

    def unquote(self, label: str) -> tuple[str, str]:
        return "", label

    def position(self, above: str, kind: str, label: str, children: Sequence[Node]) -> str:
        return label

    def strict_key(self, tree: Node) -> Hashable:
        if tree.kind == LEAF:
            return squeeze(tree.label)
        return None if tree.kind == OUT_OF_SCOPE else (tree.label, *map(self.strict_key, tree.children))

    def describe(self, node: Node, text: str) -> dict[str, Any]:
        """An intent or slot covers the input from its first word to its last."""
        spans = [leaf.span for leaf in node.leaves() if leaf.span]
        span = (min(spans)[0], max(end for _, end in spans)) if spans else None
        return super().describe(Node(node.kind, node.label, node.children, span), text)
