"""The benchmarks that can be loaded by name."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from graphparse.data_scripts.downloads import fetch
from graphparse.data_scripts.pairs import Table
from graphparse.data_scripts.reader import read_table
from graphparse.errors import DataError

Loader = Callable[[], Table]
NO_LICENCE = "no licence stated by its authors"
ANONYMISED = ", as anonymised by Dong and Lapata (2016)"


@dataclass(frozen=True)
class Benchmark:
    """`configs` maps a config to its splits; the first is the default."""

    credit: str
    licence: str
    configs: dict[str, dict[str, Loader]]
    lexicon: str | None = None


def _file(name: str) -> Loader:
    return lambda: read_table(fetch(name))


def _files(pattern: str, validation: str | None = None, train: str = "train") -> dict[str, Loader]:
    parts = {"train": train, "validation": validation, "test": "test"}
    return {split: _file(pattern.format(part)) for split, part in parts.items() if part}


def _in_domain(load: Loader) -> Loader:
    def filtered() -> Table:
        table = load()
        return replace(table, pairs=[pair for pair in table.pairs if "UNSUPPORTED" not in pair.form])

    return filtered


def _geo_split(name: str, split: str) -> Loader:
    """Shaw et al. (2021) list ids, and their standard split gives the id of each FunQL row."""

    def load() -> Table:
        standard, wanted = (json.loads(fetch(f"geo/splits/{file}.json").read_bytes()) for file in ("standard", name))
        rows = {
            number: pair
            for part in ("train", "test")
            for number, pair in zip(standard[part], _file(f"geo/funql_{part}.tsv")().pairs, strict=True)
        }
        return Table(f"geo {name} {split}", [rows[number] for number in wanted[split]])

    return load


_TOP = _files("top/{}.tsv", "eval")
_JOBS, _ATIS = "Jobs640 (Tang and Mooney 2001)", "ATIS (Hemphill et al. 1990; forms by Zettlemoyer and Collins 2007)"
_GEO = "Geo880 (Zelle and Mooney 1996)"
BENCHMARKS = {
    "top": Benchmark(
        "TOP (Gupta et al. 2018)",
        "CC BY-SA",
        {"full": _TOP, "in_domain": {split: _in_domain(load) for split, load in _TOP.items()}},
    ),
    "topv2_weather": Benchmark(
        "TOPv2, weather (Chen et al. 2020)",
        "CC BY-SA 4.0",
        {
            "full": _files("topv2_weather/{}.tsv", "eval"),
            "25spis": _files("topv2_weather/{}.tsv", "valid_25spis", "train_25spis"),
        },
    ),
    "jobs": Benchmark(_JOBS, NO_LICENCE, {"prolog": _files("jobs/prolog_{}.tsv")}),
    "jobs_anonymised": Benchmark(_JOBS + ANONYMISED, NO_LICENCE, {"prolog": _files("jobs_anonymised/{}.txt")}),
    "geo": Benchmark(
        _GEO,
        NO_LICENCE,
        {name: _files(f"geo/{name}_{{}}.tsv") for name in ("funql", "prolog", "prolog_tokenised", "lambda", "sql")}
        | {
            f"funql_{name}": {split: _geo_split(f"{name}_1", split) for split in ("train", "test")}
            for name in ("template", "length", "tmcd")
        },
        "geo/entities.json",
    ),
    "geo_anonymised": Benchmark(_GEO + ANONYMISED, NO_LICENCE, {"lambda": _files("geo_anonymised/{}.txt")}),
    "atis": Benchmark(_ATIS, NO_LICENCE, {"lambda": _files("atis/lambda_{}.tsv", "dev")}, "atis/lexicon.txt"),
    "atis_anonymised": Benchmark(_ATIS + ANONYMISED, NO_LICENCE, {"lambda": _files("atis_anonymised/{}.txt", "dev")}),
    "overnight_calendar": Benchmark(
        "Overnight, calendar (Wang, Berant and Liang 2015)",
        NO_LICENCE,
        {"lambda_dcs": _files("overnight_calendar/{}.tsv")},
        "overnight_calendar/lexicon.txt",
    ),
}


def benchmark_splits(name: str, config: str | None) -> dict[str, Loader]:
    configs = BENCHMARKS[name].configs
    if config and config not in configs:
        raise DataError(f"{name} has no config {config!r}; choose from {', '.join(configs)}")
    return configs[config or next(iter(configs))]
