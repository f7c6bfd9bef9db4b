"""Going on from a trained parser, with new rows and new labels."""

from __future__ import annotations

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphparse.checkpoint import PARSER_FILE, locate, read_json
from graphparse.data_scripts.pairs import Pair
from graphparse.errors import GraphparseError


def _mark(pair: Pair) -> bytes:
    return zlib.crc32(pair.key.encode(errors="replace")).to_bytes(4)[:3]


@dataclass
class Earlier:
    """A saved parser's records. `marks` are short hashes of its training sentences, which are no use for scoring it."""

    folder: Path
    processor: dict[str, Any]
    parser: dict[str, Any]
    marks: set[bytes]

    @classmethod
    def read(cls, name: Any) -> Earlier:
        folder = locate(name)
        parser = read_json(folder / PARSER_FILE) if (folder / PARSER_FILE).exists() else {}
        packed = b64decode(parser.get("training", {}).get("sentence_hashes", ""))
        marks = {packed[i : i + 3] for i in range(0, len(packed), 3)}
        return cls(folder, read_json(folder / "processor_config.json"), parser, marks)

    def has_seen(self, pair: Pair) -> bool:
        return _mark(pair) in self.marks

    def inherit(self, given: dict[str, Any]) -> dict[str, Any]:
        """The caller's settings, with those that the weights depend on taken from this parser."""
        trained = self.parser.get("training", {}).get("settings", {})
        fixed = {name: self.processor[name] for name in ("encoder", "syntax")}
        fixed |= {
            "features": ",".join(self.processor["features"]),
            "notation": self.processor["grammar"]["notation"]["name"],
        }
        fixed |= {name: trained[name] for name in ("preset", "copy_text", "language") if trained.get(name) is not None}
        for name, value in fixed.items():
            if given.get(name) not in (None, value):
                raise GraphparseError(
                    f"the model to go on from has {name} {value}, which cannot change to {given[name]}"
                )
        return given | fixed | {"reranker_encoder": given.get("reranker_encoder") or trained.get("reranker_encoder")}


def sentence_hashes(pairs: Iterable[Pair], earlier: Earlier | None) -> str:
    return b64encode(b"".join(sorted({*map(_mark, pairs), *(earlier.marks if earlier else ())}))).decode()
