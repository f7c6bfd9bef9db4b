"""The metrics as a module of the evaluate library: evaluate.load(graphparse.evaluation.METRIC)."""

from typing import Any

import datasets
import evaluate

from graphparse.evaluation.metrics import score


class SemanticParsing(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        form = datasets.Value("string")
        return evaluate.MetricInfo(
            description="Exact and strict match of logical forms, recall at k, and TOP's bracket scores.",
            citation="",
            inputs_description="predictions: a form, or a list of forms with the best first. references: a form.",
            features=[datasets.Features(predictions=given, references=form) for given in (form, datasets.List(form))],
        )

    def _compute(self, predictions: list[Any], references: list[str], notation: str | None = None) -> dict[str, Any]:
        return score(references, predictions, notation)
