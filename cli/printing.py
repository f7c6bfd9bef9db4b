"""Results as text for a terminal."""

from __future__ import annotations

from typing import Any

from graphparse.syntax.graph import Graph


def scores(found: dict[str, Any]) -> str:
    lines = [f"{'rows':20}{found['count']:,}"]
    for name, value in found.items():
        if isinstance(value, float):
            label = f"recall at {found['k']}" if name == "recall_at_k" else name.replace("_", " ")
            interval = found.get(f"{name}_interval")
            figure = f"{value:.3f}" if name == "calibration_error" else f"{value:.1%}"
            lines.append(
                f"{label:20}{figure}" + (f"  (95%: {interval[0]:.1%} to {interval[1]:.1%})" if interval else "")
            )
    for precision, point in found.get("coverage_at_precision", {}).items():
        if point["coverage"] is None:
            answer = f"too little data to tell (it takes {point['answers_needed']} answers)"
        elif point["answered"]:
            answer = (
                f"{point['coverage']:.1%} answered ({point['right']:,} right of {point['answered']:,}), "
                f"from confidence {point['min_confidence']:.3f}"
            )
        else:
            answer = "not reached at any confidence"
        lines.append(f"{f'at {float(precision):.0%} precision':20}{answer}")
    if slots := found.get("slots"):
        width = max(map(len, slots)) + 2
        lines += ["", f"{'slot':{width}}{'F1':>7}{'count':>8}"]
        lines += [f"{name:{width}}{slot['f1']:7.1%}{slot['count']:8,}" for name, slot in slots.items()]
    return "\n".join(lines)


def findings(found: dict[str, Any]) -> str:
    counts = ", ".join(f"{value:,} {name.replace('_', ' ')}" for name, value in found.items() if isinstance(value, int))
    lines = [f"{found['notation']} notation: {counts}"]
    lines += [f"{kind[:-1]}: {line}" for kind in ("errors", "warnings", "notes") for line in found[kind]]
    return "\n".join([*lines, f"{len(found['errors'])} error(s), {len(found['warnings'])} warning(s)"])


def comparison(found: dict[str, Any]) -> str:
    lines = []
    for kind in ("fixed", "broken"):
        for row in found[kind]:
            lines += [f"{kind}: {row['place']}: {row['text']}", f"  old  {row['old']}", f"  new  {row['new']}"]
    lines.append(
        f"Exact match went from {found['old_exact_match']:.1%} to {found['new_exact_match']:.1%} "
        f"on {found['count']:,} rows: {len(found['fixed'])} fixed, {len(found['broken'])} broken, "
        f"p = {found['p_value']:.3g} ({found['verdict']})."
    )
    return "\n".join(lines)


def graph(found: Graph) -> str:
    """A line for each node, with the nodes that it points to."""
    targets: list[list[str]] = [[] for _ in found.nodes]
    for source, target in found.edges:
        targets[source].append(f"{target}:{found.nodes[target]}")
    width = max(map(len, found.nodes))
    return "\n".join(
        f"{index:3} {found.kinds[index]:12}{node:{width}}  -> {', '.join(targets[index])}".removesuffix(
            "  -> "
        ).rstrip()
        for index, node in enumerate(found.nodes)
    )
