"""The stages of a whole training run: folds, generator, reranker, mixing weight, calibration."""

from __future__ import annotations

import json
import logging
import math
import time
from dataclasses import replace
from pathlib import Path

from graphparse.candidates import generate_candidates
from graphparse.confidence import Calibration, Vocabulary
from graphparse.data_scripts.pairs import Pair
from graphparse.parser import SemanticParser
from graphparse.reranker.mixing import Reranker
from graphparse.training.calibration import HeldOut, calibrate, stray_inputs, vocabulary_of
from graphparse.training.candidate_files import Question
from graphparse.training.card import summarise_run, write_card
from graphparse.training.folds import assign_folds, out_of_fold, predict_questions
from graphparse.training.generation import GeneratorRecipe
from graphparse.training.job import Job
from graphparse.training.reranking import (
    NothingToLearnError,
    fit_mixing,
    informative,
    rerank,
    score_questions,
    train_reranker,
)
from graphparse.training.suspects import suspects
from graphparse.training.workspace import finished

logger = logging.getLogger(__name__)

LARGE = 10_000  # from here on, rows held out for good cost less than a fold
ENOUGH_DEV = 400  # to tune on without the folds' help
FEWEST_ROWS = 12  # distinct sentences that folds need
FEWEST_CLOSE_CALLS = 200  # that a reranker could learn from and show a gain on
SUSPECTS_FILE = "suspects.jsonl"


class Stages:
    """Each stage leaves its result in `folder`, and is skipped where that is already there."""

    def __init__(self, job: Job, folder: Path) -> None:
        self.job, self.settings, self.folder = job, job.settings, folder
        self.recipe = GeneratorRecipe(job)
        self.train, self.dev = job.table.pairs, job.dev
        if not self.dev and len(self.train) >= LARGE and self.settings.folds:
            parts = list(
                zip(self.train, assign_folds(self.train, len(self.train) // 1000, self.settings.seed), strict=True)
            )
            self.train, self.dev = [pair for pair, part in parts if part], [pair for pair, part in parts if not part]
        saved = job.earlier and job.earlier.parser.get("calibration")
        self.inherited = Calibration.from_dict(saved) if saved else None
        self.verdict: str | None = None  # on the reranker

    def run(self, output: Path) -> None:
        started = time.monotonic()
        self.recipe.check(self.train)
        pairs, folded = self._folds()
        parser = self.recipe.parser(self.train, self.folder / "generator")
        vocabulary = self._vocabulary(self.train)
        dev = [HeldOut(question, vocabulary) for question in predict_questions(parser, self.dev)]
        parser.reranker, reranked = self._reranker(parser, folded, dev)
        held_out = dev if len(dev) >= 2 * ENOUGH_DEV else dev + folded
        if any(row.question.candidates for row in held_out):
            texts = [] if parser.processor.reads_graphs else stray_inputs()
            lists = generate_candidates(parser.generator, parser.processor, texts)
            strays = [Question(text, None, candidates, []) for text, candidates in zip(texts, lists, strict=True)]
            parser.calibration = calibrate(vocabulary, held_out, reranked, strays)
        elif self.inherited:
            parser.calibration = replace(self.inherited, vocabulary=vocabulary, reranked=None)
            logger.info("Too few of the rows are new to calibrate on, so the earlier model's calibration stands.")
        scored = [row.question for row in ((reranked or dev)[: len(dev)] or folded)]
        parser.training = summarise_run(self.job, self.train, scored, "dev" if dev else "out of fold")
        parser.training["reranker"] = self.verdict
        parser.synonyms, parser.card = self.job.table.synonyms, write_card(parser)
        parser.save_pretrained(output, overwrite=True)
        if scores := parser.training["scores"]:
            caveat = "" if dev else ", from generators trained for less time on fewer rows"
            logger.info(
                "Exact match, %s: %.1f%% of %d rows%s.",
                scores["split"],
                100 * scores["exact_match"],
                len(scored),
                caveat,
            )
        elif not parser.calibration:
            logger.info("No rows were held out, so confidence is not calibrated.")
        self._write_suspects(output / SUSPECTS_FILE, pairs, folded)
        logger.info("Saved the parser in %s after %.0f s.", output, time.monotonic() - started)

    def _folds(self) -> tuple[list[Pair], list[HeldOut]]:
        """All folds where there is a reranker to train; without one, a single fold stands in for a missing dev set."""
        settings = self.settings
        count = settings.folds if settings.reranks else min(settings.folds, int(not self.dev))
        new = {pair.key for pair in self.train if not (self.job.earlier and self.job.earlier.has_seen(pair))}
        if not count or len(new) < max(FEWEST_ROWS, settings.folds):
            return [], []
        found = out_of_fold(self.recipe, self.train, self.folder, count)
        fold_of = {id(pair): fold for pair, _, fold in found}
        known = [
            self._vocabulary([pair for pair in self.train if fold_of.get(id(pair)) != fold]) for fold in range(count)
        ]
        found = [row for row in found if row[0].key in new]
        return [pair for pair, *_ in found], [HeldOut(question, known[fold]) for _, question, fold in found]

    def _vocabulary(self, pairs: list[Pair]) -> Vocabulary:
        return vocabulary_of([pair.text for pair in pairs], self.inherited.vocabulary.seen if self.inherited else ())

    def _reranker(
        self, parser: SemanticParser, folded: list[HeldOut], dev: list[HeldOut]
    ) -> tuple[Reranker | None, list[HeldOut] | None]:
        """The reranker, if it gains, and reranked rows that it was not trained on, dev first."""
        settings = self.settings
        if not settings.reranks:
            return None, None
        is_spared = [False] * len(folded)
        if len(dev) < ENOUGH_DEV:
            is_spared = [
                not part for part in assign_folds([Pair(row.question.text, "") for row in folded], 3, settings.seed)
            ]
        spared, rest = ([row for row, s in zip(folded, is_spared, strict=True) if s == side] for side in (True, False))
        questions = informative([row.question for row in rest], settings)
        if len(questions) < (1 if settings.keep_reranker else FEWEST_CLOSE_CALLS):
            return self._without_reranker(
                f"only {len(questions)} held-out rows were close calls, too few to train one on"
            )

        def make(folder: Path) -> None:
            train_reranker(questions, settings, self.job.notation.name, folder).save_pretrained(folder)

        try:
            reranker = Reranker.from_pretrained(
                finished(self.folder / "reranker", make), parser.generator.device, parser.generator.dtype
            )
        except NothingToLearnError as error:
            return self._without_reranker(str(error))
        tuning = dev + spared
        before = [row.question for row in tuning]
        logits = score_questions(reranker, before)
        reranker.mixing = fit_mixing(reranker.mixing, before, logits)
        after = rerank(reranker.mixing, before, logits)
        changes = [new.is_right - old.is_right for old, new in zip(before, after, strict=True)]
        fixed, broken = changes.count(1), changes.count(-1)
        effect = f"on {len(changes):,} held-out rows it fixed {fixed} and broke {broken}"
        if fixed - broken - 1 <= math.sqrt(fixed + broken) and not settings.keep_reranker:  # within noise
            return self._without_reranker(f"{effect}, which is no clear gain")
        self.verdict = f"Kept: {effect}."
        logger.info("The reranker is kept: %s.", effect)
        # Rows that it trained on serve too where it has no say; the spared close calls stand for the others.
        untouched = [row for row in rest if spared and len(reranker.mixing.close(row.question.candidates)) < 2]
        weights = [1.0] * len(dev) + [3.0 if row else 1.0 for row in logits[len(dev) :]]
        return reranker, [
            HeldOut(q, row.vocabulary, w) for q, row, w in zip(after, tuning, weights, strict=True)
        ] + untouched

    def _without_reranker(self, reason: str) -> tuple[None, None]:
        self.verdict = f"None: {reason}."
        logger.warning("Saving without a reranker: %s.", reason)
        return None, None

    def _write_suspects(self, path: Path, pairs: list[Pair], folded: list[HeldOut]) -> None:
        path.unlink(missing_ok=True)
        if rows := suspects(self.job.notation, pairs, [row.question for row in folded]):
            path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
            logger.info("%s ranks the rows that are most likely mislabelled. It is not published with the model.", path)
