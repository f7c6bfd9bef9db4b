"""One function for each command, which returns the exit status. Each imports only what it needs."""

from __future__ import annotations

import gc
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphparse.cli import printing
from graphparse.errors import GraphparseError

if TYPE_CHECKING:
    from graphparse.data_scripts.pairs import Table
    from graphparse.evaluation.held_out import Evaluation
    from graphparse.parser import SemanticParser


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _load(model: str, device: str | None, dtype: str) -> SemanticParser:
    from graphparse.checkpoint import locate

    folder = locate(model)  # a wrong name fails before torch has loaded
    # Loading makes a million objects that last. Sweeping them, now and at exit, would take a third of a short run.
    gc.disable()
    try:
        from graphparse.parser import SemanticParser

        return SemanticParser.from_pretrained(folder, device=device, dtype=dtype)
    finally:
        gc.freeze()
        gc.enable()


def _evaluator(
    device: str | None, dtype: str, rerank: bool, num_beams: int | None, noise: str | None = None, **reading: Any
) -> tuple[Callable[[str, Table], Evaluation], dict[str, Any]]:
    """A way to run a model on a table, and the options that are left for reading that table."""
    from graphparse.evaluation.held_out import Evaluation

    def run(model: str, table: Table) -> Evaluation:
        return Evaluation.run(_load(model, device, dtype), table, noise=noise, rerank=rerank, num_beams=num_beams)

    return run, reading


def _table(data: str, split: str | None, reading: dict[str, Any]) -> Table:
    from graphparse.data_scripts.sources import DataSource

    return DataSource.of(data, **reading).split(split)


def _check_writable(path: str, start: str) -> None:
    """An earlier file of the same kind may be replaced, and nothing else."""
    if not Path(path).parent.is_dir():
        raise GraphparseError(f"{path}: its folder does not exist")
    if Path(path).is_file() and (content := Path(path).read_bytes()) and not content.startswith(start.encode()):
        raise GraphparseError(f"{path} exists and was not written by this command; name another file")


def train(**options: Any) -> int:
    from graphparse.training.run import train

    train(**options)
    return 0


def parse(
    model: str,
    texts: list[str],
    file: str | None,
    encoding: str,
    as_json: bool,
    device: str | None,
    dtype: str,
    **options: Any,
) -> int:
    from graphparse.cli.streaming import line_batches, parse_lines

    if texts and file:
        raise GraphparseError("give sentences or --input, not both")
    if not texts and not file and sys.stdin.isatty():
        raise GraphparseError("give sentences to parse, or --input FILE")
    with open(file, "rb") if file not in (None, "-") else sys.stdin.buffer as stream:
        batches = [list(texts)] if texts else line_batches(stream, encoding)
        parser, number, failures = _load(model, device, dtype), 0, 0
        for batch in batches:
            for result in parse_lines(parser, batch, **options):
                number += 1
                if result.error:
                    failures += 1
                    print(
                        f"graphparse parse: {f'{file}, line' if file else 'input'} {number}: {result.error}",
                        file=sys.stderr,
                    )
                print(json.dumps(result.to_dict()) if as_json else result.form or "")
            sys.stdout.flush()
    return int(failures > 0)


def evaluate(model: str, data: str, split: str | None, report: str | None, as_json: bool, **options: Any) -> int:
    from graphparse.evaluation.report import START, write_report

    run, reading = _evaluator(**options)
    table = _table(data, split, reading)
    if report:
        _check_writable(report, START)
    evaluation = run(model, table)
    scores = evaluation.scores()
    print(json.dumps(scores) if as_json else printing.scores(scores))
    if report:
        write_report(evaluation, Path(report), f"{model} on {data}")
    return 0


def score(gold: str, predicted: str, split: str | None, as_json: bool, **reading: Any) -> int:
    from graphparse.evaluation.files import read_gold, read_predictions
    from graphparse.evaluation.metrics import score

    forms, notation = read_gold(gold, split, **reading)
    scores = score(forms, read_predictions(predicted, len(forms)), notation)
    print(json.dumps(scores) if as_json else printing.scores(scores))
    return 0


def check(
    data: str, test: str | None, strict: bool, notation: str | None, schema: str | None, as_json: bool, **reading: Any
) -> int:
    from graphparse.data_scripts.checking import check
    from graphparse.data_scripts.reader import read_schema

    tested = _table(test, None, reading) if test else None
    found = check(_table(data, "train", reading), tested, notation, read_schema(schema) if schema else None)
    print(json.dumps(found) if as_json else printing.findings(found))
    return int(bool(found["errors"] or (strict and found["warnings"])))


def compare(
    old: str, new: str, data: str, split: str | None, max_broken: int | None, as_json: bool, **options: Any
) -> int:
    from graphparse.evaluation.comparison import compare
    from graphparse.evaluation.files import read_predictions

    run, reading = _evaluator(**options)
    table = _table(data, split, reading)

    def predictions(name: str) -> Any:
        return read_predictions(name, len(table.pairs)) if Path(name).is_file() else run(name, table).predictions

    found = compare(table, predictions(old), predictions(new))
    print(json.dumps(found) if as_json else printing.comparison(found))
    return int(found["verdict"] == "worse" or (max_broken is not None and len(found["broken"]) > max_broken))


def graph(text: str, svg: str | None, as_json: bool, syntax: str | None, **options: Any) -> int:
    from graphparse.drawing import SVG_START, draw_graph
    from graphparse.syntax.backends import GraphBuilder
    from graphparse.syntax.english import looks_english
    from graphparse.words import check_size, split_words

    check_size(text)
    if not (words := split_words(text)):
        raise GraphparseError("the text is blank")
    if svg:
        _check_writable(svg, SVG_START)
    builder = GraphBuilder(syntax or "builtin", **_given(options))
    if builder.is_builtin and not options["language"] and not text.isascii() and not looks_english([text]):
        raise GraphparseError(
            "the built-in parser reads only English; pass --syntax stanza --language CODE, or --language en"
        )
    (found,) = builder([[word.text for word in words]])
    offsets = [{"text": word.text, "start": word.start, "end": word.end} for word in words]
    print(json.dumps({"words": offsets, **found.to_dict()}) if as_json else printing.graph(found))
    if svg:
        Path(svg).write_text(draw_graph(found), encoding="utf-8")
    return 0


def export(data: str, output: str, **options: Any) -> int:
    from graphparse.data_scripts.loading import export_parquet, load_dataset

    export_parquet(load_dataset(data, **_given(options)), output)
    return 0


def publish(model: str, repo: str, **options: Any) -> int:
    print(_load(model, "cpu", "float32").push_to_hub(repo, **options))
    return 0
