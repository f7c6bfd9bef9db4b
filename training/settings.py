"""What a training run is asked to do. No torch here, so that bad settings fail at once."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import yaml

from graphparse.errors import GraphparseError
from graphparse.syntax.backends import GraphBuilder
from graphparse.syntax.graph import FEATURES
from graphparse.training.continuation import Earlier

PRESETS: dict[str, dict[str, Any]] = yaml.safe_load(Path(__file__).with_name("presets.yaml").read_bytes())


@dataclass(frozen=True)
class Schedule:
    """Warm-up, then linear decay. Epochs and batch size left at None follow from the number of rows."""

    learning_rate: float
    encoder_learning_rate: float = 0.0
    optimizer: str = "adamw"
    batch_size: int | None = None
    epochs: float | None = None
    effort: float = 1.0  # multiplies the automatic epochs

    def for_rows(self, rows: int) -> tuple[float, int]:
        """Epochs and batch size. 100 pairs get 90 epochs, 200 to 1,000 about 42, and 100,000 get 8."""
        batch_size = self.batch_size or next(size for limit, size in BATCH_SIZES if rows <= limit)
        epochs = min(max(3, 50 * (rows / 600) ** -0.36), max(42, 9000 / rows), 120)
        return self.epochs or round(self.effort * epochs), batch_size


BATCH_SIZES = ((100, 8), (1500, 16), (6000, 32), (float("inf"), 64))


@dataclass(frozen=True)
class Settings:
    """A preset with the caller's changes; docs/training.md describes each field."""

    schedule: Schedule
    preset: str = "default"
    encoder: str | None = None
    generator: dict[str, Any] = field(default_factory=dict)
    syntax: str = "builtin"
    features: str = ",".join(FEATURES)
    language: str | None = None
    notation: str | None = None
    copy_text: bool = True
    augment: float = 0.0
    word_vectors: str | None = None
    entities: str | None = None
    schema: str | None = None
    start_from: str | None = None
    seed: int = 0
    folds: int = 3
    rerank: bool = True
    keep_reranker: bool = False
    reranker_encoder: str | None = None
    reranker: dict[str, Any] | None = None
    reranker_schedule: Schedule | None = None
    rerank_margin: float | None = None
    rerank_top: int = 4
    rerank_negatives: int | None = None
    device: str | None = None

    @classmethod
    def of(cls, **changes: Any) -> Settings:
        """None leaves a setting as the preset has it. A dict changes only the keys that it names."""
        if changes.get("start_from"):
            changes = Earlier.read(changes["start_from"]).inherit(changes)
        if (preset := changes.pop("preset", None) or "default") not in PRESETS:
            raise GraphparseError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
        changes = {name: value for name, value in changes.items() if value is not None}
        shortcuts = {name: changes.pop(name) for name in ("epochs", "batch_size", "learning_rate") if name in changes}
        if unknown := changes.keys() - {item.name for item in fields(cls)}:
            raise GraphparseError(f"there is no training setting {min(unknown)!r}")
        if wrong := [name for name, value in shortcuts.items() if not value > 0]:
            raise GraphparseError(f"{wrong[0]} must be more than 0")
        values = dict(PRESETS[preset])
        if "encoder" in changes and "reranker_encoder" in values:  # it replaces each encoder that the preset has
            values["reranker_encoder"] = changes["encoder"] if "encoder" in values else changes.pop("encoder")
        for name, value in changes.items():
            values[name] = {**values.get(name, {}), **value} if isinstance(value, dict) else value
        if not isinstance(values.get("features", ""), str):
            values["features"] = ",".join(values["features"])
        values |= {name: str(value) for name, value in values.items() if isinstance(value, Path)}
        values |= {name: Schedule(**values[name]) for name in ("schedule", "reranker_schedule") if name in values}
        return cls(preset=preset, **values | {"schedule": replace(values["schedule"], **shortcuts)})

    def __post_init__(self) -> None:
        self.graph_builder()
        if self.folds == 1 or self.folds < 0:
            raise GraphparseError("folds must be 2 or more, or 0 to hold no rows out")
        if self.rerank_negatives is not None and self.rerank_negatives < 1:
            raise GraphparseError("rerank_negatives must be 1 or more")
        if not 0 <= self.seed < 2**32:
            raise GraphparseError("seed must lie between 0 and 2^32 - 1")
        if self.word_vectors and self.encoder:
            raise GraphparseError(
                f"word vectors serve presets without a pretrained encoder, and this uses {self.encoder}"
            )
        for path in (self.word_vectors, self.entities, self.schema):
            if path and not Path(path).is_file():
                raise GraphparseError(f"{path}: no such file")

    @property
    def reranks(self) -> bool:
        return self.rerank and self.reranker is not None and self.folds > 0

    def graph_builder(self) -> GraphBuilder:
        return GraphBuilder(self.syntax, self.features, self.language or "en", remember=True)
