"""The GTCV paper's rows. All those of one set and seed share one generator and its candidates."""

import time
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

from matrix import Result, Row

from graphparse import SemanticParser
from graphparse.data_scripts.pairs import Pair
from graphparse.evaluation.metrics import score
from graphparse.hardware import pick_device, pick_dtype
from graphparse.reranker.mixing import Reranker
from graphparse.training.candidate_files import Question, read_records, to_questions, write_questions
from graphparse.training.folds import assign_folds, out_of_fold, predict_questions
from graphparse.training.generation import GeneratorRecipe
from graphparse.training.job import Job
from graphparse.training.reranking import fit_mixing, informative, rerank, score_questions, train_reranker
from graphparse.training.settings import Settings
from graphparse.training.workspace import finished

LIST_SIZES = (3, 5, 10)
BEAM_SIZES = (1, 2, 3, 5, 10)
SPARED = 5  # without a dev set, one training question in so many chooses the mixing weights


class Candidates:
    """The shared stages, each kept in `folder`."""

    def __init__(self, job: Job, folder: Path) -> None:
        self.job, self.folder, self.recipe = job, folder, GeneratorRecipe(job)
        folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def parser(self) -> SemanticParser:
        return self.recipe.parser(self.job.table.pairs, self.folder / "generator")

    def held_out(self, name: str, pairs: list[Pair], beams: int | None = None) -> list[Question]:
        if not (file := self.folder / f"{name}.jsonl").exists():
            write_questions(file, predict_questions(self.parser, pairs, beams))
        return to_questions(read_records(file), self.job.notation)[0]

    def training_and_tuning(self) -> tuple[list[Question], list[Question]]:
        job = self.job
        questions = [q for _, q, _ in out_of_fold(self.recipe, job.table.pairs, self.folder, job.settings.folds)]
        if job.dev:
            return questions, self.held_out("validation", job.dev)
        parts = list(zip(questions, assign_folds(job.table.pairs, SPARED, job.settings.seed), strict=True))
        return [q for q, part in parts if part], [q for q, part in parts if not part]


def _accuracy(questions: list[Question]) -> float:
    return sum(question.is_right for question in questions) / len(questions)


def _rerank(job: Job, candidates: Candidates, test: list[Question], folder: Path) -> tuple[list[Question], Result]:
    training, tuning = candidates.training_and_tuning()
    is_resumed, start = any(folder.parent.glob(f"{folder.name}*")), time.monotonic()

    def make(into: Path) -> None:
        train_reranker(informative(training, job.settings), job.settings, job.notation.name, into).save_pretrained(into)

    reranker = Reranker.from_pretrained(finished(folder, make), device := pick_device(), pick_dtype("auto", device))
    seconds = None if is_resumed else round(time.monotonic() - start)
    mixing = fit_mixing(reranker.mixing, tuning, score_questions(reranker, tuning))
    alone, by_size = replace(mixing, generator_weight=0.0, reranker_weight=1.0), {}
    for size in (size for size in LIST_SIZES if size < mixing.top):
        shorter = replace(reranker, mixing=replace(mixing, top=size))
        by_size[str(size)] = _accuracy(rerank(alone, test, score_questions(shorter, test)))
    logits = score_questions(reranker, test)
    by_size[str(mixing.top)] = _accuracy(rerank(alone, test, logits))
    return rerank(mixing, test, logits), {
        "training_seconds": seconds,
        "generator_exact_match": _accuracy(test),
        "reranker_exact_match": by_size[str(mixing.top)],
        "by_list_size": by_size,
    }


def run(row: Row, seed: int, models: Path) -> Result:
    job = Job.read(row.training_data(), None, Settings.of(seed=seed, **row.training_settings()))
    candidates, pairs = Candidates(job, models / f"candidates_{row.set}.{seed}"), row.test_pairs()
    test = candidates.held_out("test", pairs)
    if job.settings.rerank:
        test, result = _rerank(job, candidates, test, models / f"{row.name}.{seed}")
    else:
        beams = {size: candidates.held_out(f"test-{size}", pairs, size) for size in BEAM_SIZES}
        result = {
            "by_beam_size": {str(n): sum(any(q.rights) for q in found) / len(pairs) for n, found in beams.items()}
        }
    scores = score([pair.form for pair in pairs], [[c.form for c in q.candidates] for q in test], job.notation)
    return result | {
        "settings": asdict(job.settings) | {"word_vectors": bool(job.settings.word_vectors)},
        "scores": scores,
    }
