"""The tables of docs/results.md, from the stored runs."""

import math
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from matrix import GROUPS, NO_BF16, ROWS, Result, Row
from plots import draw_plots

MARKS = "<!-- benchmarks/run.py writes from here -->", "<!-- to here -->"
Column = Callable[[Row, list[Result]], str]


def percent(*keys: str, spread: bool = False) -> Column:
    def cell(_: Row, runs: list[Result]) -> str:
        found = ((run.get(keys[0], {}) if keys[1:] else run).get(keys[-1]) for run in runs)
        values = [100 * value for value in found if value is not None]
        deviation = f" ± {statistics.stdev(values):.1f}" if spread and len(values) > 1 else ""
        return f"{statistics.mean(values):.1f}{deviation}" if values else ""

    return cell


def with_folds(runs: list[Result]) -> list[Result]:
    return [run for run in runs if run["settings"].get("folds")]


def calibration_error(row: Row, runs: list[Result]) -> str:
    errors = [run["scores"]["calibration_error"] for run in with_folds(runs) if row.kind == "parser"]
    return f"{statistics.mean(errors):.3f}" if errors else ""


def minutes(_: Row, runs: list[Result]) -> str:
    """Of like runs: those with folds, and on a machine with bf16, where there are any."""
    timed = [run for run in with_folds(runs) or runs if run.get("training_seconds")]
    fast = [run for run in timed if NO_BF16 not in run["hardware"]]
    seconds = [run["training_seconds"] for run in fast or timed]
    return f"{statistics.mean(seconds) / 60:.1f}{'' if fast else ' †'}" if timed else ""


COLUMNS: dict[str, Column] = {
    "Exact": percent("scores", "exact_match", spread=True),
    "Strict": percent("scores", "strict_match"),
    "Reference": lambda row, _: str(row.reference or ""),
    "Generator alone": percent("generator_exact_match"),
    "Reranker alone": percent("reranker_exact_match"),
    "Two words misspelt": percent("noise", "swap:2"),
    "Paraphrased": percent("noise", "paraphrase"),
    "Calibration error": calibration_error,
    "Seeds": lambda _, runs: str(len(runs)),
    "Minutes": minutes,
}
TOP_COLUMNS: dict[str, Column] = {
    "Exact": COLUMNS["Exact"],
    **{
        prefix + title: percent("scores", f"{kind}_{name}")
        for prefix, kind in (("", "bracket"), ("TL-", "tree"))
        for title, name in (("F1", "f1"), ("P", "precision"), ("R", "recall"))
    },
    "Valid": percent("scores", "valid"),
}


def table(rows: list[Row], results: Path, columns: dict[str, Column]) -> Iterator[str]:
    """Of the rows that have run, without the columns that none of them fills."""
    runs = {row.name: found for row in rows if (found := row.runs(results))}
    cells = {title: [column(ROWS[name], found) for name, found in runs.items()] for title, column in columns.items()}
    cells = {"Row": [f"`{name}`" for name in runs]} | {title: found for title, found in cells.items() if any(found)}
    if runs:
        lines = [cells, ["---"] * len(cells), *zip(*cells.values(), strict=True)]
        yield "\n".join(f"| {' | '.join(line)} |" for line in lines)


def leads(results: Path) -> Iterator[str]:
    """The default beside T5-small as run here or, failing that, its reference figure."""
    lines, differences = ["| Set | Default | T5-small | Lead | Standard error |", "|---" * 5 + "|"], []
    for rival in (row for row in ROWS.values() if row.kind == "t5"):
        ours, theirs = ROWS[f"default_{rival.set}"].runs(results), rival.runs(results)
        if ours and (theirs or rival.reference):
            mine = statistics.mean(run["scores"]["exact_match"] for run in ours)
            other = statistics.mean([run["scores"]["exact_match"] for run in theirs] or [(rival.reference or 0) / 100])
            error = math.sqrt(mine * (1 - mine) / ours[0]["scores"]["count"])
            differences.append(100 * (mine - other))
            cells = f"{100 * mine:.1f} | {100 * other:.1f}{'' if theirs else ' (reference)'} | {differences[-1]:+.1f}"
            lines.append(f"| `{rival.set}` | {cells} | {100 * error:.1f} |")
    if differences:
        yield from (
            "### The default's lead",
            "\n".join([*lines, f"| Mean | | | {statistics.mean(differences):+.1f} | |"]),
        )


def paragraphs(results: Path, pictures: Path) -> Iterator[str]:
    yield from leads(results)
    for title, rows in GROUPS.items():
        yield f"### {title}"
        yield from table(rows, results, COLUMNS)
        yield from table([row for row in rows if row.kind == "reranker" and row.data == "top"], results, TOP_COLUMNS)
        if waiting := [f"`{row.name}`" for row in rows if not row.runs(results)]:
            yield f"Not run: {', '.join(waiting)}."
    for title, file in draw_plots(results, pictures):
        yield f"![{title}]({pictures.name}/{file.name})"


def rewrite_page(root: Path) -> None:
    page = root / "docs" / "results.md"
    before, rest = page.read_text(encoding="utf-8").split(MARKS[0])
    body = paragraphs(root / "benchmarks" / "results", root / "docs" / "plots")
    page.write_text(before + "\n\n".join([MARKS[0], *body, MARKS[1]]) + rest.split(MARKS[1])[1], encoding="utf-8")
