"""Words in, graphs out, through the back end that a model names."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from graphparse.errors import GraphparseError
from graphparse.syntax.graph import FEATURES, Analysis, Graph, build_graph, parse_features

if TYPE_CHECKING:
    from graphparse.syntax.builtin import BuiltinParser
    from graphparse.syntax.stanza_backend import StanzaParser

BACKENDS = ("builtin", "stanza")


@cache
def _packaged_parser() -> BuiltinParser:
    from graphparse.syntax.builtin import BuiltinParser

    return BuiltinParser()


class GraphBuilder:
    """Loads its parser on first use; word order alone needs none. With `remember`, it parses no sentence twice."""

    def __init__(
        self,
        backend: str = "builtin",
        features: str | Iterable[str] = FEATURES,
        language: str = "en",
        stanza_dir: str | None = None,
        remember: bool = False,
    ) -> None:
        if backend not in BACKENDS:
            raise GraphparseError(f"unknown syntax {backend!r}; choose from {', '.join(BACKENDS)}")
        self.backend, self.features, self.language = backend, parse_features(features), language
        self.stanza_dir = stanza_dir
        self._memory: dict[tuple[str, ...], Analysis] | None = {} if remember else None
        if self.is_builtin and language != "en":
            raise GraphparseError("the built-in parser reads only English; use --syntax stanza or --features order")

    @property
    def needs_parser(self) -> bool:
        return self.features != ["order"]

    @property
    def is_builtin(self) -> bool:
        return self.needs_parser and self.backend == "builtin"

    @cached_property
    def parser(self) -> BuiltinParser | StanzaParser:
        if self.backend == "builtin":
            return _packaged_parser()
        from graphparse.syntax.stanza_backend import StanzaParser

        return StanzaParser(self.language, self.stanza_dir, self.features)

    def identity(self) -> str:
        """Changes whenever the graphs might: a hash of the settings, this package's code and the parser's weights."""
        here = Path(__file__).parent
        files = [here.parent / "words.py", *sorted(here.glob("*.py"))]
        digest = hashlib.sha256(repr((self.features, self.language)).encode())
        for content in [*(file.read_bytes() for file in files), *(self.parser.identity() if self.needs_parser else ())]:
            digest.update(content)
        return digest.hexdigest()

    def __call__(self, sentences: Sequence[list[str]]) -> list[Graph]:
        """Each sentence has at least one word."""
        known = {} if self._memory is None else self._memory
        if self.needs_parser and (new := list(dict.fromkeys(key for key in map(tuple, sentences) if key not in known))):
            known.update(zip(new, self.parser.analyse(new), strict=True))
        return [build_graph(words, known.get(tuple(words)), self.features) for words in sentences]

    def __getstate__(self) -> dict[str, object]:
        """Stanza's pipeline cannot be pickled; another process loads its own."""
        return {key: value for key, value in vars(self).items() if key != "parser" or self.backend == "builtin"}
