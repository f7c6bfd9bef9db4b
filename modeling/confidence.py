"""The calibrated probability that a parse is exactly right."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from graphparse.candidates import Candidate
from graphparse.forms.tree import LEAF, OUT_OF_SCOPE
from graphparse.words import split_words

MAX_GAP = 6.0
STEM = 5


def word_hash(word: str) -> int:
    """Of a word's first letters, so that its inflections count as seen. A checkpoint holds these, not the words."""
    return zlib.crc32(word.casefold()[:STEM].encode(errors="replace")) & 0xFFFFFF


def word_hashes(texts: Iterable[str]) -> set[int]:
    return {word_hash(word.text) for text in texts for word in split_words(text)}


@dataclass
class Vocabulary:
    """The `word_hash` of each word that training saw, and of those that any topic uses."""

    seen: list[int]
    common: list[int]

    @cached_property
    def _sets(self) -> tuple[set[int], set[int]]:
        return set(self.seen), set(self.common)

    def novelty(self, text: str, best: Candidate) -> list[float]:
        """How new the words are: all of them, those outside values, and the telling ones outside values."""
        seen, common = self._sets
        values = [
            child.span
            for node in best.tree.walk()
            for child in node.children
            if child.kind == LEAF and child.span and node.kind != "intent"
        ]
        words = [word for word in split_words(text) if any(map(str.isalpha, word.text))]
        everything = [word_hash(word.text) for word in words]
        outside = [
            h for h, word in zip(everything, words, strict=True) if not any(i <= word.start < j for i, j in values)
        ]
        telling = [h for h in outside if h not in common]
        shares = [sum(h not in seen for h in group) / max(1, len(group)) for group in (everything, outside, telling)]
        anchors = sum(h in seen and h not in common for h in everything)
        return [*shares, float(anchors == 0), 1 / (1 + anchors), float(not any(h in seen for h in outside))]


def _search_evidence(candidates: Sequence[Candidate]) -> list[float]:
    """The best score, its lead over the next, and its length, on which label smoothing levies a toll."""
    best = candidates[0]
    gap = min(MAX_GAP, best.score - candidates[1].score) if len(candidates) > 1 else MAX_GAP
    return [
        max(best.score, -30.0),
        math.log(0.01 - min(best.score, 0.0) / max(1, best.steps)),
        gap,
        min(gap, 1.5),
        min(best.steps, 150),
    ]


def right_features(candidates: Sequence[Candidate], novelty: list[float]) -> list[float]:
    return [*_search_evidence(candidates), novelty[1]]


def topic_features(candidates: Sequence[Candidate], novelty: list[float]) -> list[float]:
    return [*_search_evidence(candidates)[1:3], *novelty]


@dataclass(frozen=True)
class Logistic:
    weights: list[float]
    bias: float

    def __call__(self, features: Sequence[float]) -> float:
        logit = self.bias + sum(weight * feature for weight, feature in zip(self.weights, features, strict=True))
        return 0.5 + 0.5 * math.tanh(logit / 2)


@dataclass
class Calibration:
    """P(the input is on topic) times P(the best candidate is right, given that). Reranking changes the latter."""

    vocabulary: Vocabulary
    on_topic: Logistic | None
    generated: Logistic
    reranked: Logistic | None = None

    def confidence(self, text: str, generated: Sequence[Candidate], reranked: Sequence[Candidate] | None) -> float:
        novelty = self.vocabulary.novelty(text, generated[0])
        right, final = (self.reranked, reranked) if self.reranked and reranked else (self.generated, generated)
        chance = right(right_features(final, novelty))
        if final[0].tree.kind == OUT_OF_SCOPE or not self.on_topic:
            return chance
        return chance * self.on_topic(topic_features(generated, novelty))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Calibration:
        models = {name: data[name] and Logistic(**data[name]) for name in ("on_topic", "generated", "reranked")}
        return cls(Vocabulary(**data["vocabulary"]), **models)
