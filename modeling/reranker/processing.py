"""The reranker's processor: a question and its candidate forms in, tensors out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from transformers import BatchFeature

from graphparse.errors import InputError
from graphparse.forms.detect import detect_notation, notation_from_dict, notation_to_dict
from graphparse.forms.notation import Notation
from graphparse.forms.tree import LEAF, Node
from graphparse.pieces import DEFAULT_ENCODER, Pieces
from graphparse.pretrained import BaseProcessor
from graphparse.reranker.matchers import NO_PARENT, PADDING, QUESTION, SEPARATOR
from graphparse.tensors import IGNORED, pad
from graphparse.words import split_words

CLOSER = ")"


def tree_tokens(tree: Node) -> list[tuple[str, bool, int]]:
    """(text, whether it is a label, index of its parent's token). A node's closer is its last child."""
    tokens: list[tuple[str, bool, int]] = []

    def visit(node: Node, parent: int) -> None:
        if node.kind == LEAF:
            tokens.extend((word, False, parent) for word in node.label.split())
            return
        here = len(tokens)
        tokens.append((node.label or "(", True, parent))
        for child in node.children:
            visit(child, here)
        tokens.append((CLOSER, False, here))

    visit(tree, NO_PARENT)
    return tokens


class GTCVProcessor(BaseProcessor):
    """Make one with `fit` or `from_pretrained`. Each of `symbols` is a single piece, which keeps pairs short."""

    pieces: Pieces

    def __init__(self, notation: Notation | dict[str, Any], symbols: list[str], pieces: Pieces, encoder: str) -> None:
        self.notation = notation if isinstance(notation, Notation) else notation_from_dict(notation)
        self.pieces, self.encoder = pieces, encoder
        first = pieces.tokenizer.get_vocab_size()
        self.symbol_ids = {symbol: first + index for index, symbol in enumerate(symbols)}
        self.vocab_size = first + len(symbols)

    @classmethod
    def fit(cls, forms: Sequence[str], encoder: str = DEFAULT_ENCODER, notation: str | None = None) -> Self:
        """Labels and variables that occur twice or more in the forms become symbols."""
        spelling = detect_notation(forms, notation)
        counts: Counter[str] = Counter()
        for tree in map(spelling.read, forms):
            counts.update([*(text for text, is_label, _ in tree_tokens(tree) if is_label), *spelling.variables(tree)])
        return cls(spelling, sorted(s for s, count in counts.items() if count > 1), Pieces.of_encoder(encoder), encoder)

    @property
    def model_input_names(self) -> list[str]:
        return ["input_ids", "owners", "parents"]

    def name_pieces(self, symbol: str) -> list[int]:
        return [piece for word in re.findall(r"[^\W_]+", symbol) or [symbol] for piece in self.pieces(word.lower())]

    def _text_pieces(self, text: str) -> Iterator[int]:
        return (piece for word in split_words(text) for piece in self.pieces(word.text))

    def encode(self, text: str, candidates: Sequence[str | Node]) -> dict[str, Any]:
        """One question's unpadded features. Raises InputError where a pair is longer than the encoder's window."""
        question = [
            (piece, QUESTION, NO_PARENT) for piece in (self.pieces.first, *self._text_pieces(text), self.pieces.last)
        ]
        pairs = []
        for candidate in candidates:
            tree = self.notation.read(candidate) if isinstance(candidate, str) else candidate
            pair = list(question)
            for index, (token, is_label, parent) in enumerate(tree_tokens(tree)):
                is_symbol = token in self.symbol_ids and (is_label or self.notation.variable(token))
                pieces = [self.symbol_ids[token]] if is_symbol else self._text_pieces(token)
                pair += [(piece, index, parent) for piece in pieces]
            pair.append((self.pieces.last, SEPARATOR, NO_PARENT))
            if len(pair) > self.pieces.window:
                raise InputError(
                    f"the question and a form make {len(pair)} pieces; the reranker reads {self.pieces.window}"
                )
            pairs.append(np.array(pair, np.int32).T)
        return {name: [pair[i] for pair in pairs] for i, name in enumerate(self.model_input_names)}

    def __call__(
        self, text: str | Sequence[str], candidates: Sequence[Any], return_tensors: str | None = None
    ) -> BatchFeature:
        """A question with a list of forms, or a list of each. With `return_tensors="pt"`, a padded batch."""
        pairs = [(text, candidates)] if isinstance(text, str) else zip(text, candidates, strict=True)
        return self._batch([self.encode(*pair) for pair in pairs], isinstance(text, str), return_tensors)

    def pad(self, rows: Sequence[Mapping[str, Any]], **_: Any) -> BatchFeature:
        """The data collator. Rows may also have `labels`, with 1 or 0 for each candidate."""
        padding = {"input_ids": 0, "owners": PADDING, "parents": NO_PARENT}
        batch = {key: pad([row[key] for row in rows], value, 2) for key, value in padding.items()}
        if "labels" in rows[0]:
            batch["labels"] = pad([row["labels"] for row in rows], IGNORED)
        return BatchFeature(batch)

    def settings(self) -> dict[str, Any]:
        return {"encoder": self.encoder, "notation": notation_to_dict(self.notation), "symbols": list(self.symbol_ids)}
