"""Batched beam search under the grammar.

Nothing is masked. Steps are tried from the likeliest down, and `State.advance` refuses those that are not allowed,
so a confident model costs one or two checks a step however many symbols there are.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from graphparse.forms.grammar import START
from graphparse.forms.notation import MAX_TOKENS
from graphparse.forms.state import State
from graphparse.generator.decoders import Context
from graphparse.tensors import coarse

Decoder = Callable[[Context, list[Tensor], list[Tensor]], tuple[Tensor, list[Tensor]]]


class Hypothesis(NamedTuple):
    """`score` is the summed log-probability of `steps`. `parents` has the symbol of the node open before each."""

    score: float
    steps: tuple[int, ...]
    parents: tuple[int, ...]
    state: State


def shared_anew(scores: Sequence[float], logits: Sequence[float]) -> list[float]:
    """Log-probabilities with the total probability of `scores`, in the proportions of `logits`."""
    shift = float(np.logaddexp.reduce(scores) - np.logaddexp.reduce(logits))
    return [logit + shift for logit in logits]


class Beam:
    """One sentence's search."""

    def __init__(self, state: State, size: int, margin: float, max_steps: int | None) -> None:
        self.live = [Hypothesis(0.0, (), (), state)]
        self.finished: list[Hypothesis] = []
        self.size, self.margin = size, margin
        self.max_steps = max_steps or MAX_TOKENS + 2 * len(state.source.words) + 8

    def extend(self, ranked: Sequence[Iterator[tuple[float, int]]]) -> list[int]:
        """Take each live hypothesis's (log-probability, step), best first. Gives the parent of each new live one."""
        parents, before, self.live = [], self.live, []
        floor = self._floor()
        heap: list[tuple[float, int, int]] = []

        def offer(parent: int) -> None:
            for log_probability, step in ranked[parent]:
                return heapq.heappush(heap, (-before[parent].score - log_probability, parent, step))

        for parent in range(len(before)):
            offer(parent)
        while heap and -heap[0][0] > floor and len(self.live) < self.size:
            cost, parent, step = heapq.heappop(heap)
            _, steps, opened, last = before[parent]
            if state := last.advance(step):
                hypothesis = Hypothesis(-cost, (*steps, step), (*opened, last.frame.symbol), state)
                if state.tree:
                    self.finished = sorted([*self.finished, hypothesis], key=lambda h: -h.score)[: self.size]
                elif len(hypothesis.steps) < self.max_steps:
                    self.live.append(hypothesis)
                    parents.append(parent)
                floor = max(floor, -cost - self.margin, self._floor())
            offer(parent)
        return parents

    def _floor(self) -> float:
        """Scores only fall, so nothing at or below this can reach the results."""
        if not self.finished:
            return -math.inf
        last = self.finished[-1].score if len(self.finished) == self.size else -math.inf
        return max(last, self.finished[0].score - self.margin)


def _ranked(scores: Tensor, row: int, values: list[float], steps: list[int]) -> Iterator[tuple[float, int]]:
    yield from zip(values, steps, strict=True)
    rest = zip(*(part.tolist() for part in scores[row].sort(descending=True)), strict=True)
    yield from (entry for entry in rest if entry[1] not in steps)


def beam_search(
    decoder: Decoder,
    memory: list[Tensor],
    state: list[Tensor],
    starts: Sequence[State],
    size: int,
    margin: float | None = None,
    max_steps: int | None = None,
) -> list[list[Hypothesis]]:
    """Up to `size` finished hypotheses for each sentence, best first. The decoder sees only the live ones."""
    beams = [Beam(start, size, math.inf if margin is None else margin, max_steps) for start in starts]
    device = memory[0].device
    active, owners, held = list(enumerate(beams)), list(range(len(beams))), memory
    while active:
        live = [hypothesis for _, beam in active for hypothesis in beam.live]
        known = [(h.steps[-1] if h.steps else START, h.state.frame.symbol, h.state.cursor) for h in live]
        known += known[:1] * (len(owners) - len(known))
        scores, state = decoder(Context(*torch.tensor(known, device=device).split(1, 1)), held, state)
        scores = scores[:, 0]
        values, steps = (part.tolist() for part in scores.topk(min(size + 1, scores.shape[1])))
        first, rows = 0, []
        for _, beam in active:
            mine = range(first, first + len(beam.live))
            rows += [first + parent for parent in beam.extend([_ranked(scores, r, values[r], steps[r]) for r in mine])]
            first = mine.stop
        active = [(index, beam) for index, beam in active if beam.live]
        rows += rows[:1] * (coarse(len(rows)) - len(rows))  # spare rows, for fewer shapes
        if active and rows != list(range(len(owners))):
            chosen = torch.tensor(rows, device=device)
            state = [part.index_select(0, chosen) for part in state]
            if owners != (owners := [owners[row] for row in rows]):
                chosen = torch.tensor(owners, device=device)
                held = [part.index_select(0, chosen) for part in memory]
    return [[h for h in beam.finished if h.score >= beam.finished[0].score - beam.margin] for beam in beams]
