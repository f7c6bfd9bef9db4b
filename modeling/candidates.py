"""The generator's scored, distinct forms for a batch of sentences."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from graphparse.forms.matching import exact_match, outline
from graphparse.forms.normalise import for_output
from graphparse.forms.tree import Node

if TYPE_CHECKING:
    from graphparse.generator.model import Graph2SeqForConditionalGeneration
    from graphparse.generator.processing import Graph2SeqProcessor, Text
    from graphparse.generator.search import Hypothesis

BATCH_WORDS = 2048


@dataclass(frozen=True)
class Candidate:
    """`score` is a log-probability. `steps` counts the decoder's steps for it."""

    form: str
    score: float
    tree: Node
    steps: int = 0

    def __repr__(self) -> str:
        return f"Candidate(form={self.form!r}, score={self.score:.3f})"


def like_length_batches(lengths: Sequence[int], size: int, budget: int) -> Iterator[list[int]]:
    """Indices in order of length, at most `size` a batch and at most `budget` in all once padded."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) == size or (len(batch) + 1) * lengths[index] > budget):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _merge(processor: Graph2SeqProcessor, hypotheses: list[Hypothesis]) -> list[Candidate]:
    """Hypotheses that are exact matches of each other pool their probability, under the likeliest spelling."""
    grammar = processor.grammar
    groups: list[tuple[Hashable, Node, list[Hypothesis]]] = []
    for hypothesis in hypotheses:
        assert hypothesis.state.tree is not None
        tree = for_output(grammar, hypothesis.state.tree)
        shape = outline(grammar.notation, tree) if len(hypotheses) > 1 else None
        group = next((g for g in groups if g[0] == shape and exact_match(grammar.notation, g[1], tree)), None)
        if group is None:
            groups.append(group := (shape, tree, []))
        group[2].append(hypothesis)
    candidates = [
        Candidate(
            grammar.notation.write(tree), float(np.logaddexp.reduce([h.score for h in same])), tree, len(same[0].steps)
        )
        for _, tree, same in groups
    ]
    return sorted(candidates, key=lambda candidate: -candidate.score)


def generate_candidates(
    model: Graph2SeqForConditionalGeneration,
    processor: Graph2SeqProcessor,
    texts: Sequence[Text],
    num_beams: int | None = None,
    batch_size: int = 128,
) -> list[list[Candidate]]:
    """Best first, for each text. A list is empty where the search found no form."""
    rows = processor.encode(texts)
    lengths = [sum(map(len, row["input_ids"])) if "input_ids" in row else len(row["node_ids"]) for row in rows]
    found: list[list[Candidate]] = [[] for _ in rows]
    for batch in like_length_batches(lengths, batch_size, BATCH_WORDS):
        inputs = processor.pad([rows[index] for index in batch])
        searched = model.search(
            **(inputs if model.device.type == "cpu" else inputs.to(model.device)), num_beams=num_beams
        )
        for index, hypotheses in zip(batch, searched, strict=True):
            found[index] = _merge(processor, hypotheses)
    return found
