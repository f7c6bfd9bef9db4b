"""The rows of experiments.yaml, and their stored runs."""

import json
import os
import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from graphparse.data_scripts.downloads import fetch
from graphparse.data_scripts.pairs import Pair
from graphparse.data_scripts.sources import DataSource
from graphparse.errors import GraphparseError

HERE = Path(__file__).parent
NO_BF16 = "no bf16"
Result = dict[str, Any]


def _expanded(path: str) -> str:
    if "$" in (path := os.path.expandvars(path)):
        raise GraphparseError(f"{path}: that variable is not set; see the top of benchmarks/experiments.yaml")
    return path


@dataclass
class Row:
    """One model on one set. The top of experiments.yaml describes the fields."""

    name: str
    model: str
    set: str
    data: str
    kind: str = "parser"
    test: str | None = None
    split: str | None = None
    sample: dict[str, int] = field(default_factory=dict)
    noise: list[str] = field(default_factory=list)
    card: bool = False
    reference: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)

    def training_data(self) -> Any:
        """As `graphparse.train` takes it."""
        data = _expanded(self.data)
        if not self.sample:
            return data
        source = DataSource.of(data)
        splits = [split for split in ("train", "validation") if split in source.splits]
        return {split: [pair[:2] for pair in self._sampled(source.split(split).pairs, split)] for split in splits}

    def test_pairs(self) -> list[Pair]:
        return self._sampled(DataSource.of(_expanded(self.test or self.data)).split(self.split).pairs, "test")

    def _sampled(self, pairs: list[Pair], split: str) -> list[Pair]:
        return random.Random(0).sample(pairs, self.sample[split]) if split in self.sample else pairs

    def training_settings(self) -> dict[str, Any]:
        paths = {"entities": fetch, "word_vectors": _expanded}
        return {name: paths[name](value) if value and name in paths else value for name, value in self.settings.items()}

    def runs(self, results: Path) -> list[Result]:
        return [json.loads(file.read_bytes()) for file in sorted(results.glob(f"{self.name}.*.json"))]


def _rows(group: dict[str, Any]) -> list[Row]:
    rows = []
    for model, own in group["models"].items():
        for index, (name, given) in enumerate(group["sets"].items()):
            values = {**group.get("all", {}), **given, **own}
            references = values.pop("references", [])
            fields = {key: values.pop(key) for key in list(values) if key in Row.__dataclass_fields__}
            reference = references[index] if index < len(references) else None
            rows.append(Row(f"{model}_{name}", model, name, reference=reference, settings=values, **fields))
    return rows


_SPECIFICATION = yaml.safe_load((HERE / "experiments.yaml").read_bytes())
GROUPS = {title: _rows(group) for title, group in _SPECIFICATION["groups"].items()}
ROWS = {row.name: row for rows in GROUPS.values() for row in rows}
