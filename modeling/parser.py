"""The whole parser: generator, reranker and calibration behind one `predict`."""

from __future__ import annotations

import logging
import math
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self, overload

from graphparse.candidates import Candidate, generate_candidates
from graphparse.checkpoint import PARSER_FILE, RERANKER_FOLDER, StrPath, locate, read_json, reading, write_json
from graphparse.confidence import Calibration
from graphparse.errors import CheckpointError, GraphparseError, InputError
from graphparse.forms.tree import OUT_OF_SCOPE
from graphparse.generator.model import Graph2SeqForConditionalGeneration
from graphparse.generator.processing import Graph2SeqProcessor, Text, as_text
from graphparse.hardware import pick_device, pick_dtype
from graphparse.reranker.mixing import Reranker
from graphparse.result import ParseResult, top_slots
from graphparse.storage import WORK_FOLDER, check_target, holds_model, replacing
from graphparse.syntax.graph import Graph

logger = logging.getLogger(__name__)

CHUNK = 2048
NO_FORM = "the search found no well-formed form within its steps"
TOO_LONG_TO_RERANK = "the sentence and its forms are too long for the reranker, so the generator's order stands"


@dataclass(repr=False, eq=False)
class SemanticParser:
    """Parses sentences. Without a calibration, confidence is the generator's own probability.

    `fitted_to` is the fingerprint of the generator's weights that the reranker, the calibration, `training` (the run's
    settings and scores) and the card were made for.
    """

    generator: Graph2SeqForConditionalGeneration
    processor: Graph2SeqProcessor
    reranker: Reranker | None = None
    calibration: Calibration | None = None
    synonyms: dict[str, dict[str, str]] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    card: str | None = None
    fitted_to: str | None = None

    def __post_init__(self) -> None:
        self.generator.eval()
        self._folder: Path | None = None

    @classmethod
    def from_pretrained(
        cls,
        name: StrPath,
        device: Any = None,
        dtype: Any = "auto",
        generator_class: type[Graph2SeqForConditionalGeneration] = Graph2SeqForConditionalGeneration,
        **hub_options: Any,
    ) -> Self:
        """From a folder or a Hub id. By default on CUDA where there is one, and in bf16 where that is fast."""
        folder, device = locate(name, **hub_options), pick_device(device)
        if not holds_model(folder) and not (folder / "model.safetensors").exists():
            is_unfinished = (folder / WORK_FOLDER).exists()
            cure = "its training has not finished; run the same command again" if is_unfinished else "check the name"
            raise CheckpointError(f"{name} holds no graphparse model: {cure}")
        generator = generator_class.from_pretrained(folder, dtype=pick_dtype(dtype, device)).to(device)
        return cls.around(generator, Graph2SeqProcessor.from_pretrained(folder), folder)

    @classmethod
    def around(cls, generator: Graph2SeqForConditionalGeneration, processor: Graph2SeqProcessor, folder: Path) -> Self:
        """A loaded generator with the rest of the parser in its folder."""
        parser = cls(generator, processor)
        parser._folder = folder.resolve()
        if not (folder / PARSER_FILE).exists():
            return parser
        data = read_json(folder / PARSER_FILE)
        with reading(folder):
            parser.synonyms = data["synonyms"]
            if data["generator"] != generator.config.fingerprint:
                logger.warning("The reranker and calibration in %s are for other weights, and are not used.", folder)
                return parser
            parser.fitted_to, parser.training = data["generator"], data["training"]
            parser.calibration = data["calibration"] and Calibration.from_dict(data["calibration"])
            if (folder / "README.md").exists():
                parser.card = (folder / "README.md").read_text(encoding="utf-8")
            if data["has_reranker"]:
                parser.reranker = Reranker.from_pretrained(folder / RERANKER_FOLDER, generator.device, generator.dtype)
        return parser

    def save_pretrained(self, folder: StrPath, overwrite: bool = False) -> None:
        """Replaces a model in `folder` only with `overwrite`, or where this parser came from there."""
        folder = Path(folder)
        check_target(folder, overwrite or folder.resolve() == self._folder)
        fingerprint = self.generator.weights_fingerprint()
        if self.fitted_to not in (None, fingerprint):
            logger.warning("The generator was trained further, so its reranker, calibration and card are dropped.")
            self.reranker, self.calibration, self.card, self.training = None, None, None, {}
        self.fitted_to = fingerprint
        with replacing(folder) as new:
            self.generator.save_pretrained(new)
            self.processor.save_pretrained(new)
            if self.reranker:
                self.reranker.save_pretrained(new / RERANKER_FOLDER)
            if self.card:
                (new / "README.md").write_text(self.card, encoding="utf-8")
            data = {"generator": fingerprint, "has_reranker": bool(self.reranker), "training": self.training}
            data |= {"synonyms": self.synonyms, "calibration": self.calibration and asdict(self.calibration)}
            write_json(new / PARSER_FILE, data)
        self._folder = folder.resolve()

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        """Upload the whole parser with its card. `options` are those of `graphparse.hub.upload`. Gives the address."""
        from graphparse.hub import upload

        with tempfile.TemporaryDirectory() as folder:
            before = self._folder
            self.save_pretrained(folder)
            self._folder = before
            return upload(Path(folder), repo_id, **options)

    @overload
    def predict(self, text: str | Graph | Mapping[str, Any], **options: Any) -> ParseResult: ...

    @overload
    def predict(self, text: Iterable[Text], **options: Any) -> list[ParseResult]: ...

    def predict(  # type: ignore[misc]
        self,
        text: Text | Iterable[Text],
        *,
        rerank: bool = True,
        min_confidence: float = 0.0,
        errors: str = "raise",
        num_beams: int | None = None,
        batch_size: int = 128,
    ) -> ParseResult | list[ParseResult]:
        """Parse a sentence, or a list of them in order. Safe to call from several threads.

        Args:
            text: Sentences, or ready-made graphs.
            rerank: Whether to use the reranker, where there is one.
            min_confidence: Below this, the status is 'abstained'.
            errors: For an input past the limits: 'raise' an InputError, or 'record' it as that input's result.
            num_beams: Search this many hypotheses without pruning, for a longer list of candidates.
            batch_size: The most sentences decoded together.
        """
        if errors not in ("raise", "record"):
            raise GraphparseError(f"errors is {errors!r}; choose 'raise' or 'record'")
        if not 0 <= min_confidence <= 1:
            raise GraphparseError(f"min_confidence is {min_confidence}; it must lie between 0 and 1")
        if batch_size < 1 or (num_beams is not None and num_beams < 1):
            raise GraphparseError("batch_size and num_beams must be at least 1")
        if self.generator.training:  # as a Trainer leaves it
            self.generator.eval()
        is_single = isinstance(text, str | Graph | Mapping) or not isinstance(text, Iterable)
        texts: list[Any] = [text] if is_single else list(text)  # type: ignore[arg-type]

        def failure(index: int, message: str) -> ParseResult:
            if errors == "raise":
                raise InputError(message if is_single else f"input {index + 1}: {message}")
            return ParseResult(texts[index] if isinstance(texts[index], str) else "", "error", error=message)

        results: dict[int, ParseResult] = {}
        for index, item in enumerate(texts):
            try:
                if self.processor.is_blank(item):
                    results[index] = ParseResult(item, "blank")
            except GraphparseError as error:
                results[index] = failure(index, str(error))
        waiting = [index for index in range(len(texts)) if index not in results]
        for first in range(0, len(waiting), CHUNK):
            indices = waiting[first : first + CHUNK]
            lists = generate_candidates(
                self.generator, self.processor, [texts[i] for i in indices], num_beams, batch_size
            )
            plain = [as_text(texts[index]) for index in indices]
            logits = self.reranker.logits(plain, lists) if self.reranker and rerank else [[] for _ in lists]
            for index, sentence, found, scores in zip(indices, plain, lists, logits, strict=True):
                made = self._result(sentence, found, scores, rerank, min_confidence) if found else None
                results[index] = made or failure(index, NO_FORM)
        return results[0] if is_single else [results[index] for index in range(len(texts))]

    def _result(
        self, text: str, generated: list[Candidate], logits: Sequence[float] | None, rerank: bool, min_confidence: float
    ) -> ParseResult:
        reranked = (
            self.reranker.mixing.apply(generated, logits) if self.reranker and rerank and logits is not None else None
        )
        candidates, notation = reranked or generated, self.processor.grammar.notation
        best = candidates[0]
        confidence = (
            self.calibration.confidence(text, generated, reranked) if self.calibration else math.exp(min(0, best.score))
        )
        status = (
            "abstained" if confidence < min_confidence else OUT_OF_SCOPE if best.tree.kind == OUT_OF_SCOPE else "ok"
        )
        result = ParseResult(text, status, None, confidence, candidates, notation=notation.name)
        if logits is None:
            result.note = TOO_LONG_TO_RERANK
        if status == "ok":
            result.form, result.tree = best.form, notation.describe(best.tree, text)
            if best.tree.kind == "intent":
                result.intent, result.slots = best.tree.label[3:], list(top_slots(result.tree, self.synonyms))
        return result
