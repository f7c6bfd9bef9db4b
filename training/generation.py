"""Training of one generator."""

from __future__ import annotations

import copy
import logging
import math
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import IntervalStrategy, Seq2SeqTrainingArguments, set_seed

from graphparse.data_scripts.pairs import Pair
from graphparse.errors import DataError, FormError, InputError
from graphparse.evaluation.metrics import score
from graphparse.forms.steps import from_steps
from graphparse.generator.model import Graph2SeqForConditionalGeneration
from graphparse.generator.processing import CHUNK, Graph2SeqProcessor, Sentence
from graphparse.parser import SemanticParser
from graphparse.pieces import Pieces
from graphparse.tensors import IGNORED
from graphparse.training.augmentation import Recombiner
from graphparse.training.job import Job
from graphparse.training.languages import check_readable
from graphparse.training.trainer import ParserTrainer, Rows, run_trainer
from graphparse.training.vectors import copy_word_vectors
from graphparse.training.workspace import finished

logger = logging.getLogger(__name__)

MAX_VARIANTS = 12_000
FEWEST_STEPS = 150  # that less effort may leave: a generator that has learnt nothing would misguide calibration


class GeneratorRecipe:
    """How to get a generator from any share of a job's pairs."""

    def __init__(self, job: Job, arguments: Seq2SeqTrainingArguments | None = None) -> None:
        """A script brings its own `arguments`, which then serve for every fold."""
        self.job, self.settings, self.arguments = job, job.settings, arguments
        self.graphs = job.settings.graph_builder()
        self.earlier = Graph2SeqProcessor.from_pretrained(job.earlier.folder) if job.earlier else None
        if self.earlier and self.graphs.is_builtin and not self.earlier.reads_graphs:
            self.graphs.parser = self.earlier.graphs.parser

    def processor(self, pairs: Sequence[Pair]) -> Graph2SeqProcessor:
        return Graph2SeqProcessor.fit(
            [pair.input for pair in pairs],
            [pair.form for pair in pairs],
            self.settings.encoder,
            notation=self.job.notation.name,
            copy_text=self.settings.copy_text,
            schema=self.job.schema,
            start_from=self.earlier,
            syntax=self.graphs,
            lexicon=self.job.lexicon,
        )

    def check(self, pairs: Sequence[Pair]) -> None:
        """Refuse now what would otherwise stop a later stage."""
        settings, texts = self.settings, [pair.text for pair in pairs if not pair.graph]
        known = {self.earlier.encoder: self.earlier.pieces} if self.earlier else {}
        names = {name for name in (settings.encoder, settings.reranks and settings.reranker_encoder) if name}
        encoders = {name: known.get(name) or Pieces.of_encoder(name) for name in names}
        check_readable(texts, settings.language, self.graphs.is_builtin, encoders)
        if self.earlier:
            used = {node.label for pair in pairs for node in self.job.notation.read(pair.form).walk()}
            labels = {label for kind, label in self.earlier.grammar.symbols if kind in self.job.notation.shapes}
            if absent := sorted(labels - used):
                logger.warning(
                    "%d of the model's labels, such as %s, are in none of these rows. It will forget them unless the "
                    "data also holds the rows that it was trained on.",
                    len(absent),
                    absent[0],
                )
        if self.job.schema is not None:
            self.rows(self.processor(pairs), pairs, epochs=0)

    def model(self, processor: Graph2SeqProcessor) -> Graph2SeqForConditionalGeneration:
        set_seed(self.settings.seed)
        if self.job.earlier:
            model = Graph2SeqForConditionalGeneration.from_pretrained(self.job.earlier.folder, dtype=torch.float32)
            return model.grown_to(processor)
        model = Graph2SeqForConditionalGeneration.from_processor(processor, **self.settings.generator)
        if self.settings.word_vectors:
            copy_word_vectors(self.settings.word_vectors, processor.node_vocabulary, model.encoder.embedding.weight)
        return model

    def rows(self, processor: Graph2SeqProcessor, pairs: Sequence[Pair], epochs: float) -> Rows:
        """Every pair, with its variants. A pair that the grammar cannot build is an error."""
        groups = [[row] for row in _encode(processor, [p.input for p in pairs], [p.form for p in pairs])]
        problems = []
        for pair, (row,) in zip(pairs, groups, strict=True):
            if row["labels"][0] == IGNORED:
                try:
                    processor.encode([pair.input], [pair.form])
                except FormError as error:
                    problems.append(f"{pair.place}: {error}")
        if problems:
            raise DataError.listing(problems)
        if self.settings.augment and not processor.reads_graphs:
            for index, row in self._variants(processor, [group[0] for group in groups], epochs):
                groups[index].append(row)
        return Rows(groups, [[_cost(row) for row in group] for group in groups])

    def _variants(
        self, processor: Graph2SeqProcessor, rows: list[dict[str, Any]], epochs: float
    ) -> list[tuple[int, dict[str, Any]]]:
        grammar, rng = processor.grammar, random.Random(self.settings.seed)
        # Large sets need none, and in the sizes between only some rows get one.
        each = min(epochs * self.settings.augment / 2, MAX_VARIANTS / len(rows))
        if each < 0.5:
            return []
        sources = [Sentence(grammar, row["sentences"]).start().source for row in rows]
        trees = [from_steps(grammar, source, row["labels"].tolist()) for source, row in zip(sources, rows, strict=True)]
        recombiner = Recombiner(
            grammar, [(s.text, t) for s, t in zip(sources, trees, strict=True) if t], self.job.table.lookups
        )
        made = []
        for index in range(len(rows)):
            for _ in range(math.floor(each + rng.random())):
                if variant := recombiner.variant(index, rng):
                    text, form = variant[0], grammar.notation.write(variant[1])
                    try:
                        processor.source(text, grammar.notation.read(form))
                    except (FormError, InputError):  # the swap took it past a limit
                        continue
                    made.append((index, text, form))
        encoded = _encode(processor, [text for _, text, _ in made], [form for *_, form in made])
        return [(index, row) for (index, *_), row in zip(made, encoded, strict=True) if row["labels"][0] != IGNORED]

    def train(
        self, pairs: Sequence[Pair], folder: Path, title: str, effort: float = 1.0, dev: Sequence[Pair] = ()
    ) -> ParserTrainer:
        """The finished trainer, which holds the model and its processor. `effort` multiplies the epochs."""
        settings, processor = self.settings, self.processor(pairs)
        epochs, batch_size = settings.schedule.for_rows(len(pairs))
        fewest = min(epochs, FEWEST_STEPS / math.ceil(len(pairs) / batch_size))
        schedule = replace(settings.schedule, epochs=math.ceil(max(epochs * effort, fewest)))
        rows, model = self.rows(processor, pairs, schedule.epochs or 0), self.model(processor)
        arguments, options = copy.copy(self.arguments), dict[str, Any]()
        if arguments and not dev:
            arguments.eval_strategy, arguments.load_best_model_at_end = IntervalStrategy.NO, False
        elif arguments and arguments.eval_strategy != IntervalStrategy.NO:
            texts, forms = [pair.input for pair in dev], [pair.form for pair in dev]

            def metrics(output: Any) -> dict[str, Any]:
                scores = score(forms, processor.batch_decode(output.predictions, texts), self.job.notation)
                return {name: value for name, value in scores.items() if not isinstance(value, dict)}

            arguments.predict_with_generate = True
            options = {"eval_dataset": _encode(processor, texts, forms), "compute_metrics": metrics}
        return run_trainer(
            model,
            processor,
            rows,
            folder,
            schedule,
            settings,
            arguments,
            title=title,
            variant_share=settings.augment,
            **options,
        )

    def parser(self, pairs: Sequence[Pair], folder: Path) -> SemanticParser:
        """A generator alone, trained into `folder` unless an earlier run did that."""
        made = finished(folder, lambda into: self.train(pairs, into, "Generator").save_parts(into))
        return SemanticParser.from_pretrained(made, self.settings.device)


def _encode(processor: Graph2SeqProcessor, texts: list[Any], forms: list[str]) -> list[dict[str, Any]]:
    """As arrays, which take a third of the memory of lists and pad faster."""
    return [
        {key: value if key in ("sentences", "input_ids") else np.array(value, np.int32) for key, value in row.items()}
        for first in range(0, len(texts), CHUNK)
        for row in processor.encode(texts[first : first + CHUNK], forms[first : first + CHUNK], strict=False)
    ]


def _cost(row: dict[str, Any]) -> int:
    """A pretrained encoder's pieces cost far more than decoder steps; without one, steps cost most."""
    return sum(map(len, row["input_ids"])) if "input_ids" in row else len(row["labels"])
