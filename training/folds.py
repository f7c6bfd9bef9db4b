"""Predictions for rows that the generator has not seen."""

from __future__ import annotations

import random
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch
from accelerate.utils import gather_object

from graphparse.candidates import BATCH_WORDS, generate_candidates, like_length_batches
from graphparse.data_scripts.pairs import Pair
from graphparse.evaluation.held_out import CHUNK, progress
from graphparse.generator.model import Graph2SeqForConditionalGeneration
from graphparse.generator.processing import Graph2SeqProcessor
from graphparse.parser import SemanticParser
from graphparse.tensors import IGNORED
from graphparse.training.candidate_files import Question, read_records, to_questions, write_questions
from graphparse.training.generation import GeneratorRecipe

FOLD_EFFORT = 0.4  # the share of a full run's epochs that a fold's generator gets


def assign_folds(pairs: Sequence[Pair], count: int, seed: int) -> list[int]:
    """Each row's fold. Rows with the same sentence share one, or a model would be scored on what it has seen."""
    groups = defaultdict(list)
    for row, pair in enumerate(pairs):
        groups[pair.key].append(row)
    folds, sizes = [0] * len(pairs), [0] * count
    for rows in random.Random(seed).sample(list(groups.values()), len(groups)):
        fold = sizes.index(min(sizes))
        sizes[fold] += len(rows)
        for row in rows:
            folds[row] = fold
    return folds


@torch.inference_mode()
def _gold_scores(
    model: Graph2SeqForConditionalGeneration, processor: Graph2SeqProcessor, pairs: Sequence[Pair]
) -> list[float | None]:
    rows = processor.encode([pair.input for pair in pairs], [pair.form for pair in pairs], strict=False)
    scores: list[float | None] = [None] * len(rows)
    for batch in like_length_batches([len(row["sentences"]) // 16 for row in rows], 128, BATCH_WORDS):
        inputs = processor.pad([rows[index] for index in batch]).to(model.device)
        labels = inputs["labels"]
        steps = model(**inputs).logits.gather(2, labels.clamp(min=0)[..., None])[..., 0]
        for index, score in zip(batch, (steps * (labels != IGNORED)).sum(1).tolist(), strict=True):
            scores[index] = None if rows[index]["labels"][0] == IGNORED else score
    return scores


def predict_questions(parser: SemanticParser, pairs: Sequence[Pair], num_beams: int | None = None) -> list[Question]:
    """The generator's candidates for each pair, once and in order, with the work shared among a run's processes."""
    model, processor, (rank, size) = parser.generator, parser.processor, processes()
    mine = pairs[len(pairs) * rank // size : len(pairs) * (rank + 1) // size]
    questions: list[Question] = []
    with progress(len(mine), "Parsing") as bar:
        for first in range(0, len(mine), CHUNK):
            chunk = mine[first : first + CHUNK]
            lists = generate_candidates(model, processor, [pair.input for pair in chunk], num_beams)
            for pair, candidates, score in zip(chunk, lists, _gold_scores(model, processor, chunk), strict=True):
                questions.append(Question.of(processor.grammar.notation, pair.text, pair.form, candidates, score))
            bar.update(len(chunk))
    return gather_object(questions) if size > 1 else questions


def out_of_fold(
    recipe: GeneratorRecipe, pairs: Sequence[Pair], folder: Path, count: int, num_beams: int | None = None
) -> list[tuple[Pair, Question, int]]:
    """For the rows of the first `count` folds, in their own order: the row, its prediction and its fold.

    A fold's candidates are kept in `folder`, and not made again.
    """
    folds, found = assign_folds(pairs, recipe.settings.folds, recipe.settings.seed), {}
    for fold in range(count):
        inside, outside = (
            [p for p, f in zip(pairs, folds, strict=True) if (f == fold) == side] for side in (False, True)
        )
        file, checkpoints = folder / f"fold-{fold + 1}.jsonl", folder / f"fold-{fold + 1}"
        if file.exists():
            questions = to_questions(read_records(file), recipe.job.notation)[0]
        else:
            trainer = recipe.train(inside, checkpoints, f"Fold {fold + 1} of {count}", FOLD_EFFORT)
            model = trainer.model.to(torch.bfloat16 if trainer.args.bf16 else torch.float32)
            questions = predict_questions(SemanticParser(model, trainer.processing_class), outside, num_beams)
            del trainer, model
            if processes()[0] == 0:
                write_questions(file, questions)
                shutil.rmtree(checkpoints, ignore_errors=True)
        found[fold] = iter(questions)
    return [(pair, next(found[fold]), fold) for pair, fold in zip(pairs, folds, strict=True) if fold < count]


def processes() -> tuple[int, int]:
    """This process's rank, and how many there are."""
    distributed = torch.distributed
    return (distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else (0, 1)
