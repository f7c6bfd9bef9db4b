"""Scores of predicted forms against gold ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from graphparse.errors import DataError, FormError
from graphparse.evaluation.calls import call_scores
from graphparse.evaluation.intents import intent_scores
from graphparse.forms.detect import detect_notation
from graphparse.forms.matching import exact_match, strict_match
from graphparse.forms.notation import Notation
from graphparse.forms.tree import OUT_OF_SCOPE, Node

Prediction = str | Sequence[str]


class Outcome(NamedTuple):
    """`predicted` is None where the first prediction is malformed. `rank` is that of the first exact match, from 1."""

    gold: Node
    predicted: Node | None
    rank: int | None

    @property
    def is_right(self) -> bool:
        return self.rank == 1


def judge(notation: Notation, gold: Sequence[str], predictions: Sequence[Prediction]) -> list[Outcome]:
    """An empty prediction is what `graphparse parse` prints for an out-of-scope input, and matches such a row."""
    if len(gold) != len(predictions):
        raise DataError(f"there are {len(gold):,} gold forms but {len(predictions):,} predictions")
    outcomes = []
    for number, (form, predicted) in enumerate(zip(gold, predictions, strict=True), 1):
        try:
            wanted = notation.read(form)
        except FormError as error:
            raise DataError(f"gold form {number} is malformed: {error}") from None
        trees: list[Node | None] = []
        for candidate in [predicted] if isinstance(predicted, str) else predicted:
            try:
                trees.append(
                    wanted if wanted.kind == OUT_OF_SCOPE and not candidate.strip() else notation.read(candidate)
                )
            except FormError:
                trees.append(None)
        rank = next((rank for rank, tree in enumerate(trees, 1) if tree and exact_match(notation, wanted, tree)), None)
        outcomes.append(Outcome(wanted, trees[0] if trees else None, rank))
    return outcomes


def summarise(notation: Notation, outcomes: Sequence[Outcome], k: int) -> dict[str, Any]:
    """Fractions; `k` is the length of the longest list of predictions."""
    count = max(1, len(outcomes))
    scores: dict[str, Any] = {
        "count": len(outcomes),
        "exact_match": sum(outcome.is_right for outcome in outcomes) / count,
        "strict_match": sum(bool(found and strict_match(notation, gold, found)) for gold, found, _ in outcomes) / count,
        "valid": sum(outcome.predicted is not None for outcome in outcomes) / count,
        "recall_at_k": sum(outcome.rank is not None for outcome in outcomes) / count,
        "k": k,
    }
    if k > 1:
        ranks = [outcome.rank for outcome in outcomes if outcome.rank]
        scores["recall_at"] = {
            str(n): sum(rank <= n for rank in ranks) / count for n in sorted({1, 2, 3, 5, 10, k}) if n <= k
        }
    if notation.name == "brackets":
        scores |= intent_scores([(gold, found) for gold, found, _ in outcomes])
    if notation.name == "json":
        scores |= call_scores([(gold, found) for gold, found, _ in outcomes])
    return scores


def score(
    gold: Sequence[str], predictions: Sequence[Prediction], notation: Notation | str | None = None
) -> dict[str, Any]:
    """Each prediction is a form, or a list of forms with the best first. By default the gold forms set the notation."""
    if not isinstance(notation, Notation):
        notation = detect_notation(gold, notation)
    k = max((len(forms) for forms in predictions if not isinstance(forms, str)), default=1)
    return summarise(notation, judge(notation, gold, predictions), k)
