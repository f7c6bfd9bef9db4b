"""Reranking of close calls, with the generator's and the reranker's scores mixed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from graphparse.candidates import Candidate, like_length_batches
from graphparse.checkpoint import StrPath, locate, read_json, reading, write_json
from graphparse.errors import InputError
from graphparse.generator.search import shared_anew
from graphparse.reranker.model import GTCVForReranking
from graphparse.reranker.processing import GTCVProcessor

MIXING_FILE = "mixing.json"
BATCH_PIECES = 1536


@dataclass(frozen=True)
class Mixing:
    """The first `top` candidates within `margin` nats of the best are close. The weights multiply the two scores."""

    margin: float | None = None
    top: int = 10
    generator_weight: float = 0.0
    reranker_weight: float = 1.0

    def close(self, candidates: Sequence[Candidate]) -> Sequence[Candidate]:
        floor = -torch.inf if self.margin is None or not candidates else candidates[0].score - self.margin
        return [candidate for candidate in candidates[: self.top] if candidate.score >= floor]

    def apply(self, candidates: Sequence[Candidate], logits: Sequence[float]) -> list[Candidate]:
        """The close candidates, one for each logit, share their probability anew; the others keep theirs."""
        if not len(logits):
            return list(candidates)
        scores = [candidate.score for candidate in candidates[: len(logits)]]
        mixed = shared_anew(
            scores, [self.generator_weight * s + self.reranker_weight * r for s, r in zip(scores, logits, strict=True)]
        )
        close = [replace(candidate, score=score) for candidate, score in zip(candidates, mixed, strict=False)]
        best = max(mixed)
        rest = [replace(candidate, score=min(candidate.score, best)) for candidate in candidates[len(logits) :]]
        return sorted([*close, *rest], key=lambda candidate: -candidate.score)


@dataclass
class Reranker:
    model: GTCVForReranking
    processor: GTCVProcessor
    mixing: Mixing

    @classmethod
    def from_pretrained(cls, name: StrPath, device: Any = "cpu", dtype: Any = torch.float32) -> Reranker:
        folder = locate(name)
        with reading(folder):
            mixing = Mixing(**read_json(folder / MIXING_FILE)["mixing"])
        return cls(
            GTCVForReranking.from_pretrained(folder, dtype=dtype).to(device),
            GTCVProcessor.from_pretrained(folder),
            mixing,
        )

    def save_pretrained(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.processor.save_pretrained(folder)
        write_json(folder / MIXING_FILE, {"mixing": asdict(self.mixing)})

    @torch.inference_mode()
    def logits(self, texts: Sequence[str], lists: Sequence[Sequence[Candidate]]) -> list[list[float] | None]:
        """For each question's close candidates: empty where there is no choice, and None where a pair is too long."""
        results: list[list[float] | None] = [[] for _ in texts]
        rows = []
        for index, (text, candidates) in enumerate(zip(texts, lists, strict=True)):
            if len(close := self.mixing.close(candidates)) > 1:
                try:
                    rows.append((index, self.processor.encode(text, [candidate.tree for candidate in close])))
                except InputError:
                    results[index] = None
        lengths = [max(map(len, row["input_ids"])) for _, row in rows]
        for batch in like_length_batches(lengths, 64, BATCH_PIECES * 4 // self.mixing.top):
            inputs = self.processor.pad([rows[i][1] for i in batch]).to(self.model.device)
            for i, logits in zip(batch, self.model(**inputs).logits.tolist(), strict=True):
                results[rows[i][0]] = logits[: len(rows[i][1]["input_ids"])]
        return results
