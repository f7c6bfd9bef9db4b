"""Trees from Stanza: the reference for English, and the way to other languages."""

from __future__ import annotations

import threading
from collections.abc import Collection, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from graphparse.errors import GraphparseError
from graphparse.syntax.graph import Analysis, Phrase


class StanzaParser:
    """Uses the models in `directory`, or in Stanza's own (STANZA_RESOURCES_DIR). It downloads nothing."""

    def __init__(self, language: str, directory: str | None, features: Collection[str]) -> None:
        import stanza
        from stanza.resources.common import DEFAULT_MODEL_DIR

        processors = ["tokenize", "pos"]
        processors += ["lemma", "depparse"] * ("dependency" in features) + ["constituency"] * (
            "constituency" in features
        )
        directory = directory or DEFAULT_MODEL_DIR
        cure = f"""Download them with: python -c "import stanza; stanza.download('{language}')\""""
        try:
            self.pipeline = stanza.Pipeline(
                language,
                dir=directory,
                processors=",".join(processors),
                tokenize_pretokenized=True,
                download_method=None,
                logging_level="ERROR",
            )
        except (OSError, ValueError, KeyError) as error:
            raise GraphparseError(
                f"Stanza cannot load {', '.join(processors)} for {language!r} from {directory} ({error}). "
                f"{cure}, or set STANZA_RESOURCES_DIR to their folder. A language without a constituency model "
                "needs --features order,dependency."
            ) from None
        if missing := set(processors) - set(self.pipeline.processors):
            raise GraphparseError(f"Stanza has no {' or '.join(missing)} model for {language!r}; change --features.")
        self._lock = threading.Lock()

    def identity(self) -> list[bytes]:
        """Stanza's version, and the size and date of each model file."""
        files = [Path(path) for key, path in sorted(self.pipeline.config.items()) if key.endswith("_path") and path]
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]
        return [repr((version("stanza"), stamps)).encode()]

    def analyse(self, sentences: Sequence[Sequence[str]]) -> list[Analysis]:
        with self._lock:
            parsed = self.pipeline([list(words) for words in sentences]).sentences if sentences else []
        return [
            Analysis(
                [word.xpos or word.upos for word in sentence.words],
                [(word.head or 0) - 1 for word in sentence.words],
                [word.deprel for word in sentence.words],
                _phrases(sentence.constituency) if sentence.constituency else [],
            )
            for sentence in parsed
        ]


def _phrases(tree: Any) -> list[Phrase]:
    phrases: list[Phrase] = []

    def visit(node: Any, start: int) -> int:
        if node.is_preterminal():
            return start + 1
        index, end = len(phrases), start
        for child in node.children:
            end = visit(child, end)
        phrases.insert(index, Phrase(node.label, start, end))
        return end

    visit(tree, 0)
    return phrases[1:]  # without ROOT
