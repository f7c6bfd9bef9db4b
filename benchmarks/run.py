"""Train and score the rows of experiments.yaml that match the patterns, then rewrite docs/results.md and its plots.

Finished runs are skipped and stopped ones resume.
"""

import argparse
import json
import platform
import re
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

import parser_runs
import reranker_runs
import t5_runs
import torch
from matrix import HERE, NO_BF16, ROWS, Row
from page import rewrite_page

from graphparse.cli.main import quieten_libraries
from graphparse.errors import GraphparseError
from graphparse.hardware import has_fast_bf16

RUNNERS = {"parser": parser_runs.run, "reranker": reranker_runs.run, "t5": t5_runs.run}


def hardware() -> str:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    described = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = re.search(r"model name\s*: (.*)", described)
    machine = f"{name[1] if name else platform.processor()}, {torch.get_num_threads()} thread(s)"
    return machine if has_fast_bf16(torch.device("cpu")) else f"{machine}, {NO_BF16}"


def run(row: Row, seed: int, models: Path, root: Path = HERE.parent) -> None:
    if (file := root / "benchmarks" / "results" / f"{row.name}.{seed}.json").exists():
        return
    result = {"seed": seed, "hardware": hardware(), **RUNNERS[row.kind](row, seed, models)}
    result["scores"].pop("slots", None)
    if row.card and seed == 0:
        (root / "model_cards" / f"{row.name}.md").write_text(parser_runs.card(row, models, result), encoding="utf-8")
    file.write_text(json.dumps(result, indent=1) + "\n", encoding="utf-8")
    print(f"{row.name}, seed {seed}: {result['scores']['exact_match']:.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="names of rows, with * as in a shell")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--models", type=Path, default=Path("runs"), help="where the trained models go")
    parser.add_argument("--no-folds", action="store_true", help="for a parser: the same generator, in half the time")
    options = parser.parse_args()
    quieten_libraries()
    if unknown := [pattern for pattern in options.patterns if not any(fnmatch(name, pattern) for name in ROWS)]:
        parser.error(f"no row matches {unknown[0]}")
    try:
        for row in (row for pattern in options.patterns for row in ROWS.values() if fnmatch(row.name, pattern)):
            changes = {"folds": 0} if options.no_folds and row.kind == "parser" else {}
            for seed in options.seeds:
                run(replace(row, settings=row.settings | changes), seed, options.models)
    except GraphparseError as error:
        parser.exit(2, f"{error}\n")
    finally:
        rewrite_page(HERE.parent)


if __name__ == "__main__":
    main()
