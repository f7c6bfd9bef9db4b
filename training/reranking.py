"""Training of a reranker, and the choice of its weight."""

from __future__ import annotations

import logging
import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize
from transformers import set_seed

from graphparse.errors import DataError, InputError
from graphparse.reranker.mixing import Mixing, Reranker
from graphparse.reranker.model import GTCVForReranking
from graphparse.reranker.processing import GTCVProcessor
from graphparse.training.candidate_files import Question
from graphparse.training.settings import Settings
from graphparse.training.trainer import Rows, run_trainer

logger = logging.getLogger(__name__)

MAX_QUESTIONS = 8000
TRAINING_MARGIN = 5.0
DRAWS = 12  # lists drawn for a question, of which each epoch takes one

Row = dict[str, Any]


class NothingToLearnError(DataError):
    """Candidates on which no reranker can be trained."""


def informative(questions: Sequence[Question], settings: Settings) -> list[Question]:
    """The questions that teach, each cut to its close candidates; on a large set, the closest calls.

    The choice looks at scores alone, but for lists that a listwise loss could learn nothing from.
    """
    closeness = Mixing(
        None if settings.rerank_margin is None else max(settings.rerank_margin, TRAINING_MARGIN), settings.rerank_top
    )
    is_listwise = (settings.reranker or {}).get("loss") == "listwise"
    chosen = [question.reordered(list(closeness.close(question.candidates))) for question in questions]
    chosen = [q for q in chosen if len(q.rights) > 1 and (not is_listwise or len(set(q.rights)) > 1)]
    return sorted(chosen, key=lambda q: q.candidates[1].score - q.candidates[0].score)[:MAX_QUESTIONS]


def train_reranker(
    questions: Sequence[Question], settings: Settings, notation: str, folder: Path, arguments: Any = None
) -> Reranker:
    """On `informative` questions. Until `fit_mixing`, its score and the generator's count alike."""
    assert settings.reranker_schedule and settings.reranker_encoder
    forms = [candidate.form for question in questions for candidate in question.candidates]
    processor = GTCVProcessor.fit(forms, settings.reranker_encoder, notation)
    if not len(rows := _rows(processor, questions, settings)):
        raise NothingToLearnError("no question has a right and a wrong candidate that fit the reranker's window")
    set_seed(settings.seed)
    model = GTCVForReranking.from_processor(processor, **settings.reranker or {})
    schedule = settings.reranker_schedule
    run_trainer(model, processor, rows, folder, schedule, settings, arguments, title="Reranker", variant_share=1.0)
    return Reranker(model, processor, Mixing(settings.rerank_margin, settings.rerank_top, generator_weight=1.0))


def drawn_lists(rights: Sequence[bool], negatives: int, rng: random.Random) -> list[list[int]]:
    """Indices of the first right candidate and of some wrong ones, whose chances are as 1 / rank."""
    wrong = [index for index, is_right in enumerate(rights) if not is_right]
    draws = (sorted(wrong, key=lambda index: rng.expovariate(1 / (index + 1)))[:negatives] for _ in range(DRAWS))
    return [[rights.index(True), *draw] for draw in draws]


def _lists(processor: GTCVProcessor, question: Question, negatives: int | None, rng: random.Random) -> list[Row]:
    trees, rights = [candidate.tree for candidate in question.candidates], question.rights
    if not negatives:
        return [processor.encode(question.text, trees) | {"labels": rights}]
    assert question.gold is not None
    whole = processor.encode(question.text, [*trees, question.gold]) | {"labels": [*rights, True]}
    draws = drawn_lists(whole["labels"], negatives, rng)
    return [{name: [values[index] for index in draw] for name, values in whole.items()} for draw in draws]


def _rows(processor: GTCVProcessor, questions: Sequence[Question], settings: Settings) -> Rows:
    rows, rng = list[list[Row]](), random.Random(settings.seed)
    for question in questions:
        with suppress(InputError):
            rows.append(_lists(processor, question, settings.rerank_negatives, rng))
    if len(rows) < len(questions):
        logger.warning("%d questions are too long for the reranker, and do not train it.", len(questions) - len(rows))
    return Rows(rows, [[max(map(len, row["input_ids"])) for row in lists] for lists in rows])


def score_questions(reranker: Reranker, questions: Sequence[Question]) -> list[list[float]]:
    found = reranker.logits([question.text for question in questions], [question.candidates for question in questions])
    return [logits or [] for logits in found]


def rerank(mixing: Mixing, questions: Sequence[Question], logits: Sequence[Sequence[float]]) -> list[Question]:
    return [q.reordered(mixing.apply(q.candidates, row)) for q, row in zip(questions, logits, strict=True)]


def fit_mixing(mixing: Mixing, questions: Sequence[Question], logits: Sequence[Sequence[float]]) -> Mixing:
    """The two weights under which the right candidates are likeliest: a smoother choice than by accuracy."""
    lists = [(q, row) for q, row in zip(questions, logits, strict=True) if any(q.rights[: len(row)])]
    features = np.zeros((len(lists), mixing.top, 2))
    is_real, is_right = np.zeros((2, len(lists), mixing.top), bool)
    for index, (question, row) in enumerate(lists):
        features[index, : len(row)] = [(c.score, logit) for c, logit in zip(question.candidates, row, strict=False)]
        is_real[index, : len(row)], is_right[index, : len(row)] = True, question.rights[: len(row)]

    def loss(weights: Any) -> float:
        every, right = (
            np.logaddexp.reduce(np.where(mask, features @ weights, -np.inf), 1) for mask in (is_real, is_right)
        )
        return float((every - right).sum() + 0.5 * np.square(weights - (1, 0)).sum())

    generator_weight, reranker_weight = minimize(loss, (1.0, 0.5), bounds=[(0.01, None), (0, None)]).x.tolist()
    return replace(mixing, generator_weight=generator_weight, reranker_weight=reranker_weight)
