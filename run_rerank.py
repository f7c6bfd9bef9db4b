"""Train, evaluate and apply a reranker, on files of candidates from any system (docs/formats.md).

    python run_rerank.py --train_file train_candidates.jsonl --validation_file validation_candidates.jsonl \
        --test_file test_candidates.jsonl --output_dir reranker --do_train --do_eval --do_predict

The weights that mix its score with the generator's are chosen on the validation file.
"""

from __future__ import annotations

import logging
import shutil
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from graphparse.cli.main import quieten_libraries
from graphparse.errors import GraphparseError
from graphparse.evaluation.metrics import score
from graphparse.forms.detect import detect_notation
from graphparse.parser import SemanticParser
from graphparse.reranker.mixing import Reranker
from graphparse.storage import WORK_FOLDER, replacing
from graphparse.training.candidate_files import Question, read_records, to_questions, write_questions
from graphparse.training.reranking import fit_mixing, informative, rerank, score_questions, train_reranker
from graphparse.training.scripts import CommandLine, claim_output, on_main, overrides, report, script
from graphparse.training.settings import Settings
from graphparse.training.trainer import automatic_arguments

logger = logging.getLogger("graphparse")


@dataclass
class RerankerArguments:
    train_file: str | None = None
    validation_file: str | None = None
    test_file: str | None = None
    model_name_or_path: str | None = field(default=None, metadata={"help": "A trained reranker to evaluate."})
    preset: str = field(default="default", metadata={"help": "default, or gtcv for the paper's."})
    config_overrides: str = field(default="", metadata={"help": "Fields of GTCVConfig, as verification=false."})
    encoder: str | None = None
    notation: str | None = None
    top: int | None = field(default=None, metadata={"help": "The most candidates of a question to rerank."})
    parser: str | None = field(default=None, metadata={"help": "A parser's folder, to which the reranker is added."})
    overwrite: bool = False


def main() -> None:
    command_line = CommandLine(RerankerArguments)
    own, given = command_line.peek()
    settings = Settings.of(
        preset=own.preset,
        reranker=overrides(own.config_overrides),
        reranker_encoder=own.encoder,
        rerank_top=own.top,
        seed=given.seed,
    )
    if not settings.reranker_schedule:
        raise GraphparseError(f"the preset {own.preset} has no reranker")
    files = {
        "train": own.train_file if given.do_train else None,
        "validation": own.validation_file,
        "test": own.test_file,
    }
    for split, flag in (("train", "do_train"), ("validation", "do_eval"), ("test", "do_predict")):
        if getattr(given, flag) and not files[split]:
            raise GraphparseError(f"--{flag} needs --{split}_file")
    records = {split: read_records(file, needs_gold=split != "test") for split, file in files.items() if file}
    reranker = None if given.do_train else Reranker.from_pretrained(own.model_name_or_path or given.output_dir)
    notation = (
        reranker.processor.notation
        if reranker
        else detect_notation([r["gold"] for r in records["train"]], own.notation)
    )
    questions: dict[str, list[Question]] = {}
    for split, rows in records.items():
        questions[split], left_out = to_questions(rows, notation)
        if left_out:
            logger.warning("%s: left out %d malformed or repeated candidates.", files[split], left_out)
    training = informative(questions.get("train", []), settings)
    arguments = command_line.training_arguments(
        automatic_arguments(settings.reranker_schedule, len(training) or 1, None)
    )
    output = Path(given.output_dir)

    if reranker is None:
        folder = claim_output(arguments, {"settings": asdict(settings), "data": records["train"]}, own.overwrite)
        reranker = train_reranker(training, settings, notation.name, folder, arguments)
        if dev := questions.get("validation"):
            reranker.mixing = fit_mixing(reranker.mixing, dev, score_questions(reranker, dev))
        on_main(arguments, lambda: save(reranker, output, own.parser))
    if arguments.process_index:
        return

    reranker.model.to(arguments.device)
    reranker.mixing = replace(reranker.mixing, top=own.top or reranker.mixing.top)
    alone = replace(reranker.mixing, generator_weight=0.0, reranker_weight=1.0)
    for split in ["validation"] * given.do_eval + ["test"] * given.do_predict:
        logits = score_questions(reranker, before := questions[split])
        orders = {
            "generator": before,
            "reranker": rerank(alone, before, logits),
            "mixed": rerank(reranker.mixing, before, logits),
        }
        output.mkdir(parents=True, exist_ok=True)
        write_questions(output / f"{split}_reranked.jsonl", orders["mixed"])
        if len(gold := [question.gold for question in before if question.gold]) == len(before):
            lists = {
                name: [[c.form for c in question.candidates] for question in order] for name, order in orders.items()
            }
            report(arguments, split, {name: score(gold, forms, notation) for name, forms in lists.items()})


def save(reranker: Reranker, output: Path, parser_folder: str | None) -> None:
    with replacing(output) as new:
        reranker.save_pretrained(new)
    shutil.rmtree(output / WORK_FOLDER)
    if parser_folder:
        parser = SemanticParser.from_pretrained(parser_folder, dtype="float32")
        parser.reranker = reranker
        parser.calibration = parser.calibration and replace(parser.calibration, reranked=None)
        parser.save_pretrained(parser_folder)


if __name__ == "__main__":
    quieten_libraries()
    with script():
        main()
