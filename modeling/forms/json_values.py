"""JSON: {"name": "set_temp", "arguments": {"room": "den", "value": 21}}."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from graphparse.errors import FormError
from graphparse.forms.notation import Notation, Shape, Tokens, separated
from graphparse.forms.tree import LEAF, ROOT, Node

_VALUE = frozenset({LEAF, "object", "array"})


@dataclass
class JsonValues(Notation):
    """An object's children are keys, each over its value. Strings are held with the fewest escapes."""

    name = "json"
    shapes: ClassVar = {
        ROOT: Shape(_VALUE, 1, 1),
        "object": Shape(frozenset({"key"})),
        "key": Shape(_VALUE, 1, 1, nests=False),
        "array": Shape(_VALUE),
    }
    bare = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"

    ascii_only: bool = False

    def quoted(self) -> str:
        return r'"(?:[^"\\]|\\.)*+"'

    def pattern(self) -> str:
        return rf'{self.quoted()}|[^\s{{}}\[\],:"]+|\S'

    def fit(self, forms: Iterable[str]) -> None:
        forms = list(forms)
        super().fit(forms)
        escaped = sum(re.search(r"\\u(?!00[01])", form) is not None for form in forms)
        self.ascii_only = escaped > sum(not form.isascii() for form in forms)

    def _string(self, tokens: Tokens, wanted: str) -> str:
        if not re.fullmatch(self.quoted(), tokens.peek()):
            raise FormError('a quote (") is not closed') if tokens.peek() == '"' else tokens.unexpected(wanted)
        try:
            return str(json.loads(token := tokens.take()))
        except json.JSONDecodeError as error:
            raise FormError(f"{token} is not a JSON string: {error.msg}") from None

    def parse(self, tokens: Tokens) -> Node:
        if tokens.peek() not in ("{", "["):
            if re.fullmatch(f"{self.bare}|true|false|null", tokens.peek()):
                return Node(LEAF, tokens.take())
            return Node(LEAF, self.literal('"', self._string(tokens, "a JSON value")) or "")
        kind, label = ("object", "{}") if tokens.take() == "{" else ("array", "[]")
        children: list[Node] = []
        with tokens:
            while tokens.peek() != label[1] and (not children or tokens.skip(",")):
                if kind == "array":
                    children.append(self.parse(tokens))
                    continue
                key = self._string(tokens, "a key in double quotes")
                if any(child.label == key for child in children):
                    raise FormError(f"the key {key!r} is repeated")
                tokens.take(":")
                children.append(Node("key", key, (self.parse(tokens),)))
        tokens.take(label[1])
        return Node(kind, label, tuple(children))

    def tokens(self, node: Node) -> Iterator[str]:
        if node.kind == LEAF:
            is_plain = node.label.isascii() or not self.ascii_only
            yield node.label if is_plain else json.dumps(json.loads(node.label))
        elif node.kind == "key":
            yield from (json.dumps(node.label, ensure_ascii=self.ascii_only), ":", *self.tokens(node.children[0]))
        else:
            yield from (node.label[0], *separated(map(self.tokens, node.children), ","), node.label[1])

    def literal(self, quote: str, content: str) -> str | None:
        if not quote:
            return super().literal(quote, content)
        # Lone surrogates cannot be printed, and the other three would split a line of output.
        return re.sub(
            "[\x85\u2028\u2029\ud800-\udfff]",
            lambda match: f"\\u{ord(match[0]):04x}",
            json.dumps(content, ensure_ascii=False),
        )

    def unquote(self, label: str) -> tuple[str, str]:
        return ('"', json.loads(label)) if label.startswith('"') else ("", label)

    def position(self, above: str, kind: str, label: str, children: Sequence[Node]) -> str:
        """The two nearest keys."""
        return f"{above.rpartition('/')[2]}/{label}" if kind == "key" else above

    def commutes(self, node: Node) -> bool:
        return node.kind == "object"
