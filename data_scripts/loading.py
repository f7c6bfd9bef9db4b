"""The loading script: any benchmark or user's file as a `DatasetDict` with syntactic graphs."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets

from graphparse.data_scripts.checking import require_sound
from graphparse.data_scripts.downloads import cache_folder
from graphparse.data_scripts.pairs import Pair
from graphparse.data_scripts.sources import DataSource
from graphparse.errors import GraphparseError
from graphparse.syntax.backends import GraphBuilder
from graphparse.syntax.graph import FEATURES
from graphparse.words import split_words

SHARD = 2000
_TEXT, _INDICES = datasets.Value("string"), datasets.List(datasets.List(datasets.Value("int32")))
COLUMNS = datasets.Features(
    text=_TEXT,
    form=_TEXT,
    offsets=_INDICES,
    graph={"nodes": datasets.List(_TEXT), "kinds": datasets.List(_TEXT), "edges": _INDICES},
)


@dataclass
class GraphsConfig(datasets.BuilderConfig):
    """`content` hashes the rows and all that shapes their graphs. As the cache's key, it keeps it fresh."""

    content: str = ""


class SyntacticGraphs(datasets.GeneratorBasedBuilder):
    BUILDER_CONFIG_CLASS = GraphsConfig

    def __init__(self, splits: dict[str, list[Pair]], graphs: GraphBuilder, cache_dir: Path) -> None:
        self.splits, self.graphs = splits, graphs
        self.is_ready_made = all(pair.graph for pairs in splits.values() for pair in pairs)
        content = hashlib.sha256(
            Path(__file__).read_bytes() + (b"" if self.is_ready_made else graphs.identity().encode())
        )
        content.update(
            ascii({split: [(pair.input, pair.form) for pair in pairs] for split, pairs in splits.items()}).encode()
        )
        super().__init__(cache_dir=str(cache_dir), content=content.hexdigest())

    def _info(self) -> datasets.DatasetInfo:
        # Without a text, the reader takes the graph as the input.
        columns = {name: COLUMNS[name] for name in ("form", "graph")} if self.is_ready_made else COLUMNS
        return datasets.DatasetInfo(features=datasets.Features(columns))

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [
            datasets.SplitGenerator(split, {"split": split, "shards": list(range(0, len(pairs), SHARD))})
            for split, pairs in self.splits.items()
        ]

    def _generate_examples(self, split: str, shards: list[int]) -> Iterator[tuple[int, dict[str, Any]]]:
        for first in shards:
            pairs = self.splits[split][first : first + SHARD]
            rows: list[dict[str, Any]]
            if self.is_ready_made:
                rows = [{"form": pair.form, "graph": pair.graph and pair.graph.to_dict()} for pair in pairs]
            else:
                sentences = [split_words(pair.text) for pair in pairs]
                graphs = self.graphs([[word.text for word in words] for words in sentences])
                rows = [
                    {"text": pair.text, "form": pair.form, "offsets": [w[1:3] for w in words], "graph": graph.to_dict()}
                    for pair, words, graph in zip(pairs, sentences, graphs, strict=True)
                ]
            yield from enumerate(rows, first)


def load_dataset(
    name_or_file: Any,
    config: str | None = None,
    *,
    syntax: str = "builtin",
    features: str | Iterable[str] = FEATURES,
    language: str = "en",
    num_proc: int | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> datasets.DatasetDict:
    """Splits with the columns text, form, offsets (of each word) and graph.

    `name_or_file` is a benchmark's name, a file, or a mapping from splits to files. `reading` takes `text_column`,
    `form_column` and `encoding`.
    """
    source = DataSource.of(name_or_file, config, **reading)
    graphs = GraphBuilder(syntax, features, language)
    tables = {split: load() for split, load in source.splits.items()}
    if not source.benchmark:  # a benchmark's checksum vouches for it
        require_sound(*tables.values())
    pairs = {split: table.pairs for split, table in tables.items()}
    builder = SyntacticGraphs(pairs, graphs, Path(cache_dir) if cache_dir else cache_folder() / "datasets")
    builder.download_and_prepare(num_proc=num_proc)
    return builder.as_dataset()


def export_parquet(dataset: datasets.DatasetDict, folder: str | os.PathLike[str]) -> None:
    """In the Hub's layout, which `datasets.load_dataset(folder)` reads."""
    if any(Path(folder, "data").glob("*")):
        raise GraphparseError(f"{Path(folder, 'data')} already holds files; name another folder")
    for split, rows in dataset.items():
        rows.to_parquet(Path(folder, "data", f"{split}-00000-of-00001.parquet"))
