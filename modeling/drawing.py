"""Trees and syntactic graphs as self-contained SVG."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from html import escape
from typing import Any

from graphparse.syntax.graph import Graph

SVG_START = '<svg class="graphparse" xmlns="http://www.w3.org/2000/svg"'
ROW, GAP, BOX = 46, 10, 22
FILLS = {"word": "#ffffff", "label": "#e3ecfa", "dependency": "#fdeccb", "marked": "#ffc9c4"}
Point = tuple[float, float]


def _width(label: str) -> float:
    return 14 + 7.3 * sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in label)


def _box(label: str, at: Point, fill: str) -> str:
    text, width = escape(re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", label)), _width(label)
    return (
        f'<rect x="{at[0] - width / 2:.0f}" y="{at[1] - BOX / 2:.0f}" width="{width:.0f}" height="{BOX}" rx="5" '
        f'fill="{FILLS[fill]}" stroke="{"#b3261e" if fill == "marked" else "#8894a6"}"/>'
        f'<text x="{at[0]:.0f}" y="{at[1] + 4:.0f}">{text}</text>'
    )


def _line(points: Sequence[Point], is_arrow: bool = False) -> str:
    path = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    x, y = points[-1]
    head = f'<path d="M{x:.0f},{y:.0f}l-3.5,7h7z" fill="#8894a6"/>' if is_arrow else ""
    return f'<polyline points="{path}" fill="none" stroke="#8894a6"/>{head}'


def _svg(width: float, height: float, parts: list[str]) -> str:
    return (
        f'{SVG_START} width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="monospace" font-size="12" text-anchor="middle" '
        f'fill="#1a2230"><rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>'
    )


def draw_tree(tree: dict[str, Any]) -> str:
    """A result's tree. A node with a true "marked" is drawn in red."""
    lines: list[str] = []
    boxes: list[str] = []
    widths: dict[int, float] = {}

    def measure(node: dict[str, Any]) -> int:
        depth = 1 + max(map(measure, node["children"]), default=0)
        widths[id(node)] = max(_width(node["label"]) + GAP, sum(widths[id(child)] for child in node["children"]))
        return depth

    def place(node: dict[str, Any], left: float, y: float) -> Point:
        at = (left + widths[id(node)] / 2, y)
        left = at[0] - sum(widths[id(child)] for child in node["children"]) / 2
        for child in node["children"]:
            x, below = place(child, left, y + ROW)
            lines.append(_line([(at[0], y + BOX / 2), (x, below - BOX / 2)]))
            left += widths[id(child)]
        boxes.append(
            _box(node["label"], at, "marked" if node.get("marked") else "label" if node["children"] else "word")
        )
        return at

    depth = measure(tree)
    place(tree, 0, BOX / 2 + 4)
    return _svg(widths[id(tree)], (depth - 1) * ROW + BOX + 8, lines + boxes)


def draw_graph(graph: Graph) -> str:
    """Words in a row, constituents above them and dependencies below."""
    count, children, parent = graph.word_count, defaultdict(list), {}
    for source, target in graph.edges:
        if max(source, target) >= count:
            children[source].append(target)
            parent[target] = source
    x, right = {}, 0.0
    for word in range(count):
        width = max(_width(graph.nodes[word]), 78 if "dependency" in graph.kinds else 50) + 2 * GAP
        x[word], right = right + width / 2, right + width
    level = dict.fromkeys(range(count), 0)
    phrases = [node for node, kind in enumerate(graph.kinds) if kind == "constituent"]
    for node in reversed(phrases):  # a parent is listed before its children
        level[node] = 1 + max(level[child] for child in children[node])
        x[node] = (x[children[node][0]] + x[children[node][-1]]) / 2
    base = max(level.values()) * ROW + BOX / 2 + 4
    at = {node: (x[node], base - level[node] * ROW) for node in level}
    lines = [_line([at[a], at[b]]) for a, b in graph.edges if a < b < count]
    lines += [_line([(x[a], at[a][1] + BOX / 2), (x[b], at[b][1] - BOX / 2)]) for a in phrases for b in children[a]]
    boxes = [_box(graph.nodes[node], point, "word" if node < count else "label") for node, point in at.items()]
    arcs = [(parent[node], node, children[node][0]) for node, kind in enumerate(graph.kinds) if kind == "dependency"]
    depths = [0] * count  # below each gap between words
    for head, node, word in sorted(arcs, key=lambda arc: abs(arc[0] - arc[2])):
        gaps = slice(min(head, word), max(head, word))
        depth = 1 + max(depths[gaps])
        depths[gaps] = [depth] * abs(head - word)
        start, y, top = x[head] + (8 if word > head else -8), base + 6 + depth * 30, base + BOX / 2
        lines.append(_line([(start, top), (start, y), (x[word], y), (x[word], top)], is_arrow=True))
        boxes.append(_box(graph.nodes[node], ((start + x[word]) / 2, y), "dependency"))
    return _svg(right, base + max(depths) * 30 + BOX, lines + boxes)
