"""Whether text is in the one language that the built-in parser reads."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

import regex

from graphparse.words import split_words

WEIGHTS = Path(__file__).parent / "weights"


def letter_words(texts: Iterable[str]) -> list[str]:
    return [word.text for text in texts for word in split_words(text) if regex.fullmatch(r"[\p{L}\p{M}]+", word.text)]


def looks_english(texts: Iterable[str]) -> bool:
    """Names, stems and jargon are allowed for: other languages in Latin script share under half their words."""
    known = set(json.loads((WEIGHTS / "inventory.json").read_bytes())["words"])
    words = [word for word in letter_words(texts) if len(word) > 3 or not word.isascii()]
    telling = [word for word in words if not word.istitle()] or words
    return sum(word.lower() in known for word in telling) >= 0.5 * len(telling)
