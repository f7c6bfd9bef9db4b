"""A parser's scores on a set of examples."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from graphparse.data_scripts.checking import require_sound
from graphparse.data_scripts.pairs import Pair, Table
from graphparse.data_scripts.sources import DataSource
from graphparse.evaluation.metrics import Outcome, judge, summarise
from graphparse.evaluation.noise import add_noise
from graphparse.evaluation.statistics import calibration_error, coverage_at_precision, wilson_interval
from graphparse.forms.notation import Notation
from graphparse.result import ParseResult

if TYPE_CHECKING:
    from graphparse.parser import SemanticParser

CHUNK = 1024


def progress(total: int, title: str) -> tqdm[Any]:
    """A bar on stderr that appears only once the work has taken a while."""
    return tqdm(total=total, desc=title, delay=3, leave=False, mininterval=0.2 if sys.stderr.isatty() else 10)


@dataclass
class Evaluation:
    notation: Notation
    pairs: Sequence[Pair]
    results: list[ParseResult]

    @classmethod
    def run(cls, parser: SemanticParser, table: Table, noise: str | None = None, **options: Any) -> Evaluation:
        """`options` are `predict`'s. An input that gives an error counts as wrong."""
        notation, pairs = require_sound(table, notation=parser.processor.grammar.notation), table.pairs
        pairs = add_noise(pairs, notation, noise) if noise else pairs
        results: list[ParseResult] = []
        with progress(len(pairs), "Parsing") as bar:
            for first in range(0, len(pairs), CHUNK):
                results += parser.predict(
                    [pair.input for pair in pairs[first : first + CHUNK]], errors="record", **options
                )
                bar.update(len(results) - first)
        return cls(notation, pairs, results)

    @property
    def predictions(self) -> list[list[str]]:
        return [[candidate.form for candidate in result.candidates] for result in self.results]

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return judge(self.notation, [pair.form for pair in self.pairs], self.predictions)

    @property
    def confidences(self) -> list[float]:
        return [result.confidence or 0.0 for result in self.results]

    @property
    def rights(self) -> list[bool]:
        return [outcome.is_right for outcome in self.outcomes]

    def scores(self) -> dict[str, Any]:
        k = max(len(result.candidates) for result in self.results)
        return summarise(self.notation, self.outcomes, k) | {
            "exact_match_interval": list(wilson_interval(sum(self.rights), len(self.rights))),
            "calibration_error": calibration_error(self.confidences, self.rights),
            "coverage_at_precision": coverage_at_precision(self.confidences, self.rights),
        }


def evaluate(
    model: SemanticParser | str | os.PathLike[str], data: Any, split: str | None = None, **options: Any
) -> dict[str, Any]:
    """Scores on any data that `train` takes (a benchmark's test split). Takes `noise` and `predict`'s options."""
    from graphparse.parser import SemanticParser

    table = DataSource.of(data).split(split)
    parser = model if isinstance(model, SemanticParser) else SemanticParser.from_pretrained(model)
    return Evaluation.run(parser, table, **options).scores()
