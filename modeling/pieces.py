"""Words as the pieces of a pretrained encoder."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from graphparse.errors import GraphparseError

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FILE = "tokenizer.json"
CACHE_SIZE = 100_000


@contextmanager
def loading_encoder(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise GraphparseError(f"cannot load the encoder {name!r} ({cause}). Check its name and the network.") from None


class Pieces:
    """`window` is the most pieces that the encoder reads at once, `first` and `last` included."""

    def __init__(self, tokenizer: Tokenizer, first: int, last: int, unknown: int, window: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # a user's "[SEP]" is text
        self.tokenizer, self.first, self.last, self.unknown, self.window = tokenizer, first, last, unknown, window
        self._cache: dict[str, list[int]] = {}

    @classmethod
    def of_encoder(cls, name: str) -> Pieces:
        from transformers import AutoConfig, AutoTokenizer

        with loading_encoder(name):
            tokenizer, config = AutoTokenizer.from_pretrained(name), AutoConfig.from_pretrained(name)
        special = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id
        if None in special:
            raise GraphparseError(f"{name} is not a BERT-like encoder: its tokenizer lacks [CLS], [SEP] or [UNK]")
        # RoBERTa's 514 positions hold 512 pieces.
        return cls(tokenizer.backend_tokenizer, *special, window=min(config.max_position_embeddings, 4096) // 8 * 8)

    def __call__(self, word: str) -> list[int]:
        """At least one piece."""
        if (pieces := self._cache.get(word)) is None:
            text = " " + word.encode(errors="replace").decode()
            pieces = self.tokenizer.encode(text, add_special_tokens=False).ids or [self.unknown]
            if len(self._cache) < CACHE_SIZE:
                self._cache[word] = pieces
        return pieces

    def settings(self) -> dict[str, Any]:
        return {"first": self.first, "last": self.last, "unknown": self.unknown, "window": self.window}

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(self.tokenizer.to_str(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, **settings: int) -> Pieces:
        return cls(Tokenizer.from_file(str(folder / FILE)), **settings)
