"""An evaluation as one self-contained HTML page."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from jinja2 import Environment

from graphparse.drawing import draw_tree
from graphparse.evaluation.differences import differences, marked_trees
from graphparse.evaluation.held_out import Evaluation
from graphparse.evaluation.statistics import coverage_curve, wilson_interval
from graphparse.forms.tree import LEAF

START = "<!doctype html><!-- graphparse report -->"
CONFUSIONS = 20
CURVE_POINTS = 400


def _accuracies(groups: dict[Any, list[bool]]) -> list[tuple[Any, int, float, float, float]]:
    """(name, rows, accuracy, and its interval)."""
    return [(name, len(r), sum(r) / len(r), *wilson_interval(sum(r), len(r))) for name, r in groups.items()]


def write_report(evaluation: Evaluation, path: Path, title: str) -> None:
    by_label, by_depth = defaultdict(list), defaultdict(list)
    confusions: Counter[tuple[str, str]] = Counter()
    errors = []
    for pair, result, (gold, predicted, rank) in zip(
        evaluation.pairs, evaluation.results, evaluation.outcomes, strict=True
    ):
        by_depth[gold.depth()].append(rank == 1)
        for label in {node.label for node in gold.walk() if node.kind != LEAF and any(map(str.isalnum, node.label))}:
            by_label[label].append(rank == 1)
        if rank == 1:
            continue
        found = list(differences(evaluation.notation, gold, predicted)) if predicted else []
        is_words = evaluation.notation.name == "brackets"
        labelled = [pair for pair in found if not (is_words and any(node and node.kind == LEAF for node in pair))]
        confusions.update({(one.label if one else "", other.label if other else "") for one, other in labelled})
        pictures = [draw_tree(tree) for tree in marked_trees(found, *filter(None, (gold, predicted)))]
        errors.append({"pair": pair, "result": result, "rank": rank, "pictures": pictures})
    curve = coverage_curve(evaluation.confidences, evaluation.rights)
    scores, count = evaluation.scores(), len(evaluation.pairs)
    shares = [
        name for name in ("exact_match", "strict_match", "valid", "recall_at_k", "intent_accuracy") if name in scores
    ]
    template = Environment(autoescape=True).from_string(
        Path(__file__).with_name("report.jinja").read_text(encoding="utf-8")
    )
    page = template.render(
        title=title,
        scores=scores,
        shares=[(name, count, scores[name], *wilson_interval(round(scores[name] * count), count)) for name in shares],
        labels=sorted(_accuracies(by_label), key=lambda row: (-row[1], row[0])),
        depths=sorted(_accuracies(by_depth)),
        confusions=confusions.most_common(CONFUSIONS),
        curve=[(n / count, right / n) for _, n, right in [*curve[:: max(1, len(curve) // CURVE_POINTS)], curve[-1]]],
        errors=sorted(errors, key=lambda error: -(error["result"].confidence or 0)),
    )
    path.write_text(START + page, encoding="utf-8", errors="backslashreplace")
