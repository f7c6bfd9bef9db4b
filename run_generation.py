"""Train and evaluate a generator, and write its candidates for a reranker.

    python run_generation.py --data geo --output_dir geo-generator --do_train --do_predict
    accelerate launch run_generation.py settings.yaml --seed 1

Epochs, batch size, learning rate and precision follow from the preset, the data and the hardware unless given.
"""

from __future__ import annotations

import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from graphparse.cli.main import quieten_libraries
from graphparse.data_scripts.checking import require_sound
from graphparse.data_scripts.sources import DataSource
from graphparse.errors import GraphparseError
from graphparse.evaluation.metrics import score
from graphparse.hardware import pick_dtype
from graphparse.parser import SemanticParser
from graphparse.training.candidate_files import write_questions
from graphparse.training.card import summarise_run, write_card
from graphparse.training.folds import out_of_fold, predict_questions
from graphparse.training.generation import GeneratorRecipe
from graphparse.training.job import Job
from graphparse.training.scripts import CommandLine, claim_output, on_main, overrides, report, script
from graphparse.training.settings import Settings
from graphparse.training.trainer import automatic_arguments


@dataclass
class GeneratorArguments:
    data: str = field(metadata={"help": "The training file, or a benchmark such as top or geo:sql."})
    validation_file: str | None = None
    test_file: str | None = None
    model_name_or_path: str | None = field(default=None, metadata={"help": "A parser to go on from, or to evaluate."})
    preset: str | None = None
    config_overrides: str = field(default="", metadata={"help": "Fields of Graph2SeqConfig, as hops=4,dropout=0."})
    encoder: str | None = None
    syntax: str | None = None
    features: str | None = None
    language: str | None = None
    notation: str | None = None
    word_vectors: str | None = None
    entities: str | None = None
    schema: str | None = None
    folds: int = field(default=0, metadata={"help": "Write out-of-fold candidates for the training set, from so many."})
    num_beams: int | None = field(default=None, metadata={"help": "Search so many hypotheses, without pruning."})
    overwrite: bool = False


def main() -> None:
    command_line = CommandLine(GeneratorArguments)
    own, given = command_line.peek()
    names = "encoder", "syntax", "features", "language", "notation", "word_vectors", "entities", "schema", "folds"
    settings = Settings.of(
        preset=own.preset,
        generator=overrides(own.config_overrides),
        seed=given.seed,
        rerank=False,
        start_from=own.model_name_or_path if given.do_train else None,
        **{name: getattr(own, name) for name in names},
    )
    job = Job.read(own.data, own.validation_file, settings)
    splits = {"validation": job.dev} if given.do_eval else {}
    if given.do_predict:
        table = DataSource.of(own.test_file).split() if own.test_file else job.source.split("test")
        require_sound(table, notation=job.notation)
        splits["test"] = table.pairs
    if not job.dev and (given.do_eval or given.eval_strategy != "no"):
        raise GraphparseError("evaluation needs a validation split: pass --validation_file")
    arguments = command_line.training_arguments(automatic_arguments(settings.schedule, len(job.table.pairs), None))
    job.settings = replace(settings, schedule=replace(settings.schedule, epochs=arguments.num_train_epochs))
    output = Path(given.output_dir)

    if arguments.do_train:
        folder, recipe = claim_output(arguments, job.identity(), own.overwrite), GeneratorRecipe(job, arguments)
        recipe.check(job.table.pairs)
        if own.folds:
            questions = out_of_fold(recipe, job.table.pairs, folder, own.folds, own.num_beams)
            on_main(arguments, lambda: write_questions(output / "train_candidates.jsonl", [q for _, q, _ in questions]))
        trainer = recipe.train(job.table.pairs, folder / "generator", "Generator", dev=job.dev)
        parser = SemanticParser(trainer.model, trainer.processing_class, synonyms=job.table.synonyms)
        parser.training = summarise_run(job, job.table.pairs, predict_questions(parser, job.dev), "dev")
        parser.card = write_card(parser)
        on_main(arguments, lambda: parser.save_pretrained(output, overwrite=True))
        report(arguments, "train", {"log_history": trainer.state.log_history})
        on_main(arguments, lambda: shutil.rmtree(folder.parent))
    else:
        parser = SemanticParser.from_pretrained(
            own.model_name_or_path or output, device=arguments.device, dtype="float32"
        )

    parser.generator.to(pick_dtype("bfloat16" if arguments.bf16 else "float32", arguments.device))
    for split, pairs in splits.items():
        found = predict_questions(parser, pairs, own.num_beams)
        report(
            arguments,
            split,
            score([p.form for p in pairs], [[c.form for c in q.candidates] for q in found], job.notation),
        )
        if arguments.process_index == 0:
            write_questions(output / f"{split}_candidates.jsonl", found)


if __name__ == "__main__":
    quieten_libraries()
    with script():
        main()
