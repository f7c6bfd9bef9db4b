"""The papers' three plots, from the rows that have run."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matrix import ROWS, Result

Points = dict[int, float]


def _points(name: str, run: Result) -> Points:
    if name != "swap":
        return {int(size): value for size, value in run.get(f"by_{name}", {}).items()}
    swaps = {int(noise[5:]): value for noise, value in run.get("noise", {}).items() if noise.startswith("swap:")}
    return {0: run["scores"]["exact_match"], **swaps} if len(swaps) > 1 else {}


PLOTS = {
    "swap": ("Exact match under SWAP noise", "Misspelt words"),
    "beam_size": ("Recall of the beam", "Beam size"),
    "list_size": ("Exact match of the reranker alone", "Candidates"),
}


def draw_plots(results: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    """Each plot has a panel for each set and a line for each model, averaged over seeds."""
    for name, (title, axis) in PLOTS.items():
        panels: defaultdict[str, dict[str, Points]] = defaultdict(dict)
        for row in ROWS.values():
            if (runs := [_points(name, run) for run in row.runs(results)]) and runs[0]:
                panels[row.set][row.model] = {x: 100 * statistics.mean(run[x] for run in runs) for x in runs[0]}
        if not panels:
            continue
        figure = Figure((3.6 * len(panels) + 0.6, 3.4), layout="constrained")
        figure.suptitle(f"{title} (%)")
        for axes, (data, lines) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
            for model, points in lines.items():
                axes.plot(list(points), list(points.values()), marker="o", label=model)
            axes.set(title=data, xlabel=axis, xticks=list(points))
            axes.legend(fontsize="small")
        folder.mkdir(exist_ok=True)
        with matplotlib.rc_context({"svg.hashsalt": name, "svg.fonttype": "none"}):  # the same bytes every time
            figure.savefig(file := folder / f"{name}.svg", metadata={"Date": None})
        yield title, file
