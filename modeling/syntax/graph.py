"""The syntactic graph of Xu et al. (2018): word order, dependencies and constituents."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphparse.errors import GraphparseError

FEATURES = ("order", "dependency", "constituency")


class Phrase(NamedTuple):
    label: str
    start: int
    end: int


class Analysis(NamedTuple):
    """A sentence's two trees. The root's head is -1. Phrases nest, and each comes before those inside it."""

    tags: list[str]
    heads: list[int]
    relations: list[str]
    phrases: list[Phrase]


@dataclass(frozen=True)
class Graph:
    """A directed graph with a text on each node. Words come first, in order.

    A node's kind is 'word', 'dependency' or 'constituent'.
    """

    nodes: list[str]
    kinds: list[str]
    edges: list[tuple[int, int]]

    @property
    def word_count(self) -> int:
        return self.kinds.count("word")

    @property
    def text(self) -> str:
        return " ".join(self.nodes[: self.word_count])

    def to_dict(self) -> dict[str, Any]:
        return {"nodes": self.nodes, "kinds": self.kinds, "edges": [list(edge) for edge in self.edges]}

    @classmethod
    def of(cls, data: Any) -> Graph:
        """Reads `to_dict`'s layout, or that of IBM's Graph2Seq files, whose nodes all count as words."""
        if isinstance(data, Graph):
            return data
        try:
            if "g_adj" in data:
                names = sorted(data["g_ids"], key=data["g_ids"].get)
                place = {data["g_ids"][name]: index for index, name in enumerate(names)}
                features = data.get("g_ids_features") or data["g_id_features"]
                edges = [(place[data["g_ids"][a]], place[int(b)]) for a, ends in data["g_adj"].items() for b in ends]
                data = {"nodes": [features[name] for name in names], "edges": edges}
            nodes = [str(node) for node in data["nodes"]]
            graph = cls(nodes, list(data.get("kinds") or ["word"] * len(nodes)), [(a, b) for a, b in data["edges"]])
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise GraphparseError(f"the graph lacks a field or names an unknown node ({error!r})") from None
        if not all(end in range(len(nodes)) for edge in graph.edges for end in edge):
            raise GraphparseError(f"an edge names a node outside the graph's {len(nodes)}")
        if len(graph.kinds) != len(nodes) or set(graph.kinds[: graph.word_count]) != {"word"}:
            raise GraphparseError("a graph needs a kind for each node, and its words first")
        return graph


def parse_features(features: str | Iterable[str]) -> list[str]:
    names = {name.strip().lower() for name in (features.split(",") if isinstance(features, str) else features)}
    if not names or not names <= set(FEATURES):
        raise GraphparseError(f"features must be one or more of {', '.join(FEATURES)}, not {features!r}")
    return [name for name in FEATURES if name in names]


def build_graph(words: list[str], analysis: Analysis | None, features: Collection[str] = FEATURES) -> Graph:
    """Neighbours link both ways; head -> relation -> dependent; phrase -> phrase -> tag -> word."""
    nodes, kinds = list(words), ["word"] * len(words)
    edges: list[tuple[int, int]] = []

    def add(label: str, kind: str, parent: int | None) -> int:
        if parent is not None:
            edges.append((parent, len(nodes)))
        nodes.append(label)
        kinds.append(kind)
        return len(nodes) - 1

    if "order" in features:
        edges += [edge for i in range(len(words) - 1) for edge in ((i, i + 1), (i + 1, i))]
    if analysis and "dependency" in features:
        for word, (head, relation) in enumerate(zip(analysis.heads, analysis.relations, strict=True)):
            if head >= 0:
                edges.append((add(relation, "dependency", head), word))
    if analysis and "constituency" in features:
        waiting = analysis.phrases[::-1]
        above = [(add("ROOT", "constituent", None), len(words))]  # (node, its end)
        for word, tag in enumerate(analysis.tags):
            while above[-1][1] <= word:
                above.pop()
            while waiting and waiting[-1].start == word:
                phrase = waiting.pop()
                above.append((add(phrase.label, "constituent", above[-1][0]), phrase.end))
            edges.append((add(tag, "constituent", above[-1][0]), word))
    return Graph(nodes, kinds, edges)
