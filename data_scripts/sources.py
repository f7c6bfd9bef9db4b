"""Whatever a user may name as data, as splits."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from graphparse.data_scripts.benchmarks import BENCHMARKS, Benchmark, Loader, benchmark_splits
from graphparse.data_scripts.columns import Columns
from graphparse.data_scripts.pairs import Table
from graphparse.data_scripts.reader import read_table
from graphparse.errors import DataError

SPLITS = {"train": "train", "validation": "validation", "dev": "validation", "eval": "validation", "test": "test"}


@dataclass(frozen=True)
class DataSource:
    """A single file or list is its own only split, `train`."""

    name: str
    splits: dict[str, Loader]
    benchmark: Benchmark | None = None

    @classmethod
    def of(
        cls,
        data: Any,
        config: str | None = None,
        text_column: str | None = None,
        form_column: str | None = None,
        encoding: str | None = None,
    ) -> DataSource:
        """A file, a benchmark as `name` or `name:config`, rows in memory, or a mapping from splits to any of these."""
        read = partial(read_table, columns=Columns(text_column, form_column), encoding=encoding)
        if isinstance(data, str) and not Path(data).is_file() and data.partition(":")[0] in BENCHMARKS:
            name, _, named = data.partition(":")
            config = config or named
            return cls(f"{name}:{config}" if config else name, benchmark_splits(name, config), BENCHMARKS[name])
        if config:
            raise DataError(f"a config ({config!r}) goes with a benchmark's name: {', '.join(BENCHMARKS)}")
        if isinstance(data, str | os.PathLike):
            if not Path(data).exists():
                raise DataError(f"{data}: no such file, nor a benchmark ({', '.join(BENCHMARKS)})")
            return cls(Path(data).name, {"train": partial(read, data)})
        if isinstance(data, Mapping) and data and data.keys() <= SPLITS.keys():
            return cls("pairs", {SPLITS[split]: partial(read, part) for split, part in data.items()})
        return cls("pairs", {"train": partial(read, data)})

    def split(self, name: str | None = None) -> Table:
        """By default the test split, or the only one."""
        chosen = SPLITS.get(name, name) if name else next(iter(self.splits)) if len(self.splits) == 1 else "test"
        if chosen not in self.splits:
            raise DataError(f"{self.name} has no {chosen} split, only {', '.join(self.splits)}")
        return self.splits[chosen]()
