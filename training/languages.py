"""A guard against applying models to text that they cannot read."""

from __future__ import annotations

from collections.abc import Sequence

from graphparse.errors import GraphparseError
from graphparse.pieces import DEFAULT_ENCODER, Pieces
from graphparse.syntax.english import letter_words, looks_english

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SAMPLE = 2000


def check_readable(texts: Sequence[str], language: str | None, uses_builtin: bool, encoders: dict[str, Pieces]) -> None:
    sample = texts[:: max(1, len(texts) // SAMPLE)]
    english_only = ["the built-in syntactic parser"] * uses_builtin + [DEFAULT_ENCODER] * (DEFAULT_ENCODER in encoders)
    if english_only and (language != "en" if language else not looks_english(sample)):
        raise GraphparseError(
            f"the sentences do not look English, which is all that {' and '.join(english_only)} can read. Pass "
            f"--encoder {MULTILINGUAL} with either --features order or --syntax stanza --language CODE. If they are "
            "English after all, pass --language en."
        )
    words = letter_words(sample)
    for name, pieces in encoders.items():
        if (share := sum(pieces.unknown in pieces(word) for word in words) / max(1, len(words))) > 0.1:
            raise GraphparseError(f"the encoder {name} has no pieces for {share:.0%} of the words; try {MULTILINGUAL}")
