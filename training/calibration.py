"""Fitting the confidence to held-out predictions."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphparse.confidence import Calibration, Logistic, Vocabulary, right_features, topic_features, word_hashes
from graphparse.forms.tree import OUT_OF_SCOPE
from graphparse.training.candidate_files import Question

OFF_TOPIC = Path(__file__).with_name("off_topic.txt").read_text(encoding="utf-8").splitlines()
OFF_TOPIC_SHARE = 0.04  # of inputs, assumed; more would pull down the confidence of on-topic ones


class HeldOut(NamedTuple):
    """A prediction, with the vocabulary of the rows that its generator was trained on."""

    question: Question
    vocabulary: Vocabulary
    weight: float = 1.0


def vocabulary_of(texts: Sequence[str], earlier: Sequence[int] = ()) -> Vocabulary:
    counts = Counter(word for sentence in OFF_TOPIC for word in word_hashes([sentence]))
    return Vocabulary(
        sorted(word_hashes(texts).union(earlier)), sorted(word for word, count in counts.items() if count > 1)
    )


def stray_inputs() -> list[str]:
    """Sentences on many topics, and keyboard noise."""
    rng = random.Random(0)

    def word() -> str:
        return "".join(
            rng.choices(
                rng.choice(["asdfghjkl", "qwertyuiop", "zxcvbnm", "qwasdzxjk;/", "aeiorstn"]), k=rng.randint(2, 8)
            )
        )

    return [*OFF_TOPIC, *(" ".join(word() for _ in range(rng.randint(1, 5))) for _ in range(50)), "???", "...", "!@#$%"]


def fit_logistic(
    features: Sequence[Sequence[float]], labels: Sequence[bool], weights: Sequence[float], ridge: float
) -> Logistic:
    """Newton's method on standardised features, with Platt's softened targets, so that few rows give no certainty."""
    rows, is_true, weight = np.array(features), np.array(labels), np.array(weights)
    mean, scale = rows.mean(0), rows.std(0) + 0.1
    rows = np.column_stack([(rows - mean) / scale, np.ones(len(rows))])
    targets = np.where(is_true, 1 - 1 / (is_true.sum() + 2), 1 / ((~is_true).sum() + 2))
    penalty, solution = np.diag([ridge] * len(mean) + [1e-6]), np.zeros(rows.shape[1])
    for _ in range(30):
        chances = 0.5 + 0.5 * np.tanh(rows @ solution / 2)
        gradient = rows.T @ (weight * (chances - targets)) + penalty @ solution
        step = np.linalg.solve((rows.T * weight * chances * (1 - chances)) @ rows + penalty, gradient)
        solution -= step / max(1, np.abs(step).max())
    slopes = solution[:-1] / scale
    return Logistic(slopes.tolist(), float(solution[-1] - slopes @ mean))


def fit_right(rows: Sequence[HeldOut]) -> Logistic:
    rows = [row for row in rows if row.question.candidates]
    features = [right_features(q.candidates, vocabulary.novelty(q.text, q.candidates[0])) for q, vocabulary, _ in rows]
    return fit_logistic(features, [row.question.is_right for row in rows], [row.weight for row in rows], ridge=2.0)


def calibrate(
    vocabulary: Vocabulary, held_out: Sequence[HeldOut], reranked: Sequence[HeldOut] | None, strays: Sequence[Question]
) -> Calibration:
    """`strays` are the final generator's predictions for `stray_inputs`."""
    on = [row for row in held_out if row.question.candidates and row.question.candidates[0].tree.kind != OUT_OF_SCOPE]
    off = [HeldOut(question, vocabulary) for question in strays if question.candidates]
    features = [topic_features(q.candidates, known.novelty(q.text, q.candidates[0])) for q, known, _ in [*on, *off]]
    weights = [2000 / max(1, len(on))] * len(on) + [2000 * OFF_TOPIC_SHARE / max(1, len(off))] * len(off)
    on_topic = fit_logistic(features, [True] * len(on) + [False] * len(off), weights, ridge=0.5) if on and off else None
    return Calibration(vocabulary, on_topic, fit_right(held_out), fit_right(reranked) if reranked else None)
