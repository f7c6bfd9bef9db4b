"""Train and score the rows of experiments.yaml that match the patterns, then rewrite the tables of docs/results.md.

Finished runs are skipped and stopped ones resume. Rows with $ASSISTANTS need that variable to name the folder of the
SNIPS calls.
"""

import argparse
import json
import os
import platform
import re
import statistics
import time
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import torch
import yaml

from graphparse import SemanticParser, evaluate, train
from graphparse.cli.main import quieten_libraries
from graphparse.data_scripts.downloads import fetch
from graphparse.storage import WORK_FOLDER, holds_model

HERE = Path(__file__).parent
GROUPS: dict[str, dict[str, dict[str, Any]]] = yaml.safe_load((HERE / "experiments.yaml").read_bytes())
MARKS = "<!-- benchmarks/run.py writes from here -->", "<!-- to here -->"


def hardware() -> str:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    described = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = re.search(r"model name\s*: (.*)", described)
    return f"{name[1] if name else platform.processor()}, {torch.get_num_threads()} thread(s)"


def write_card(name: str, parser: SemanticParser, scores: dict[str, Any]) -> None:
    """The run's own card, with its test score and the way to make and publish its weights."""
    text = f"""{parser.card}

## Rebuilding

This run scored {scores["exact_match"]:.1%} exact match on the {scores["count"]:,} test rows.
Its weights are not published.

```sh
rm benchmarks/results/{name}.0.json && python benchmarks/run.py {name}
graphparse publish runs/{name}.0 OWNER/NAME
```
"""
    (HERE.parent / "model_cards" / f"{name}.md").write_text(text, encoding="utf-8")


def run(row: dict[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    settings = {name: value for name, value in row.items() if name not in ("data", "test", "reference", "card")}
    data, test = (os.path.expandvars(row.get(name, row["data"])) for name in ("data", "test"))
    seconds = None
    if not holds_model(folder):
        is_resumed, start = (folder / WORK_FOLDER).exists(), time.monotonic()
        if "entities" in settings:
            settings["entities"] = fetch(settings["entities"])
        train(data, folder, seed=seed, **settings)
        seconds = None if is_resumed else round(time.monotonic() - start)
    parser = SemanticParser.from_pretrained(folder)
    scores = evaluate(parser, test)
    if row.get("card") and seed == 0:
        write_card(folder.stem, parser, scores)
    return {
        "settings": parser.training["settings"],
        "hardware": hardware(),
        "training_seconds": seconds,
        "reranker": parser.training["reranker"],
        "generator_exact_match": (evaluate(parser, test, rerank=False) if parser.reranker else scores)["exact_match"],
        "scores": {name: value for name, value in scores.items() if name != "slots"},
    }


def table(rows: dict[str, dict[str, Any]]) -> list[str]:
    lines = [
        "| Row | Exact | Strict | Generator alone | Papers | Valid | Calibration error | Seeds | Training |",
        "|---" * 9 + "|",
    ]
    for name, row in rows.items():
        runs = [json.loads(file.read_bytes()) for file in sorted(HERE.glob(f"results/{name}.*.json"))]
        if not runs:
            lines.append(f"| `{name}` | not run | | | {row.get('reference', '')} | | | 0 | |")
            continue

        def mean(values: list[float]) -> str:
            spread = f" ± {100 * statistics.stdev(values):.1f}" if len(values) > 1 else ""
            return f"{100 * statistics.mean(values):.1f}{spread}"

        exact, strict, valid, error = (
            [r["scores"][key] for r in runs] for key in ("exact_match", "strict_match", "valid", "calibration_error")
        )
        timed = next((r for r in runs if r["training_seconds"]), None)
        cells = [
            f"`{name}`",
            mean(exact),
            mean(strict),
            mean([r["generator_exact_match"] for r in runs])
            if any((r["reranker"] or "").startswith("Kept") for r in runs)
            else "same",
            str(row.get("reference", "")),
            f"{100 * statistics.mean(valid):.1f}",
            f"{statistics.mean(error):.3f}" if row.get("folds") != 0 else "",
            str(len(runs)),
            f"{timed['training_seconds'] / 60:.1f} min, {timed['hardware'].rpartition(', ')[2]}" if timed else "",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return lines


def rewrite_page() -> None:
    page = HERE.parent / "docs" / "results.md"
    before, after = page.read_text(encoding="utf-8").split(MARKS[0])
    body = "\n".join(line for title, rows in GROUPS.items() for line in ("", f"### {title}", "", *table(rows)))
    page.write_text(f"{before}{MARKS[0]}\n{body}\n\n{MARKS[1]}{after.split(MARKS[1])[1]}", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="names of rows, with * as in a shell")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--models", type=Path, default=Path("runs"), help="where the trained parsers go")
    options = parser.parse_args()
    quieten_libraries()
    rows = {name: row for group in GROUPS.values() for name, row in group.items()}
    for pattern in options.patterns:
        if not (names := [name for name in rows if fnmatch(name, pattern)]):
            parser.error(f"no row matches {pattern}")
        for name, seed in ((name, seed) for name in names for seed in options.seeds):
            if not (file := HERE / "results" / f"{name}.{seed}.json").exists():
                result = run(rows[name], seed, options.models / f"{name}.{seed}")
                file.write_text(json.dumps(result, indent=1) + "\n", encoding="utf-8")
                print(f"{name}, seed {seed}: {result['scores']['exact_match']:.1%}", flush=True)
    rewrite_page()


if __name__ == "__main__":
    main()
