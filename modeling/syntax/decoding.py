"""From scores to valid trees."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from graphparse.syntax.graph import Phrase


def _cycle(heads: list[int]) -> list[int]:
    """The nodes of one cycle among 1.., where node 0 is the root; empty if there is none."""
    visitor = [0] * len(heads)
    for first in range(1, len(heads)):
        node = first
        while node and not visitor[node]:
            visitor[node], node = first, heads[node]
        if node and visitor[node] == first:
            cycle = [node]
            while heads[cycle[-1]] != node:
                cycle.append(heads[cycle[-1]])
            return cycle
    return []


def _arborescence(scores: NDArray[np.float64]) -> NDArray[np.intp]:
    """Chu-Liu-Edmonds over scores[dependent, head]."""
    heads = scores.argmax(1)
    if not (cycle := _cycle(heads.tolist())):
        return heads
    rest = np.setdiff1d(np.arange(len(scores)), cycle)
    entering = scores[cycle][:, rest] - scores[cycle, heads[cycle]][:, None]  # (in the cycle, head outside)
    leaving = scores[rest][:, cycle]  # (dependent outside, in the cycle)
    smaller = np.block([[scores[rest][:, rest], leaving.max(1, keepdims=True)], [entering.max(0), np.array([-np.inf])]])
    *outer, entry = _arborescence(smaller)
    heads[rest] = [rest[h] if h < len(rest) else cycle[leaving[i].argmax()] for i, h in enumerate(outer)]
    heads[cycle[entering[:, entry].argmax()]] = rest[entry]
    return heads


def best_heads(scores: NDArray[np.float32]) -> list[int]:
    """The best tree with one root, for scores (word, head) in which head 0 is the root and head i is word i - 1."""
    heads: list[int] = scores.argmax(1).tolist()
    if heads.count(0) == 1 and not _cycle([0, *heads]):
        return heads
    square = np.vstack([np.zeros(scores.shape[1]), scores])
    square[:, 0] -= 1 + len(scores) * np.ptp(square)  # no second arc from the root can pay for itself
    np.fill_diagonal(square, -np.inf)
    return list(map(int, _arborescence(square)[1:]))


def nested_phrases(candidates: Iterable[tuple[float, int, int, str]]) -> list[Phrase]:
    """From (score, start, end, chain of labels), the best first, each unless it crosses one already taken."""
    taken: list[tuple[int, int, str]] = []
    for _, start, end, chain in sorted(candidates, reverse=True):
        if not any(i < start < j < end or start < i < end < j for i, j, _ in taken):
            taken.append((start, end, chain))
    taken.sort(key=lambda span: (span[0], -span[1]))
    return [Phrase(label, start, end) for start, end, chain in taken for label in chain.split("+")]
