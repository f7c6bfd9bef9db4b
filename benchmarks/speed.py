"""A parser's speed from raw text to result, beside T5-small under CTranslate2 (int8, greedy) in the same run.

The rival's speed does not depend on its weights, so it runs untuned with its output forced to the gold form's length,
counting each label and bracket as one token.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import ctranslate2
import torch
from scaling import peak_megabytes
from t5_runs import RIVAL
from transformers import AutoTokenizer, pipeline

import graphparse.auto  # noqa: F401
from graphparse import SemanticParser, evaluate
from graphparse.cli.main import quieten_libraries
from graphparse.data_scripts.sources import DataSource
from graphparse.forms.tree import LEAF

COMMAND = [sys.executable, "-m", "graphparse.cli"]
WARM, SINGLE, BATCHED = 200, 200, 1000
Parse = Callable[[list[str]], Any]


def seconds(action: Callable[[], Any]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure(systems: dict[str, Parse], warm: list[str], texts: list[str], rounds: int) -> None:
    """The systems take turns, so that a slow spell of the machine falls on all of them."""
    singly, batched = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
    for parse in systems.values():
        for batch in [*([text] for text in warm[:30]), warm]:
            parse(batch)
    for first in range(0, SINGLE, 25):
        for name, parse in systems.items():
            singly[name] += [1000 * seconds(partial(parse, [text])) for text in texts[first : first + 25]]
    for _ in range(rounds):
        batch = random.sample(texts, min(BATCHED, len(texts)))
        for name, parse in systems.items():
            batched[name].append(len(batch) / seconds(partial(parse, batch)))
    for name, times in singly.items():
        figures = {
            "median_ms": statistics.median(times),
            "p95_ms": statistics.quantiles(times, n=20)[-1],
            "batched_per_second": statistics.median(batched[name]),
        }
        print(name, json.dumps({key: round(value, 1) for key, value in figures.items()}), flush=True)


def through_pipe(process: Any, texts: list[str]) -> None:
    with ThreadPoolExecutor(1) as writer:  # a pipe holds only so much
        writer.submit(print, *texts, sep="\n", file=process.stdin, flush=True)
        for _ in texts:
            process.stdout.readline()


def rival(folder: str, forms: dict[str, Any], threads: int) -> Callable[[list[str]], Any]:
    ctranslate2.converters.TransformersConverter(RIVAL).convert(folder, quantization="int8", force=True)
    translator = ctranslate2.Translator(folder, compute_type="int8", intra_threads=threads)
    tokenizer = AutoTokenizer.from_pretrained(RIVAL)

    def length(text: str) -> int:
        """Words of the sentence cost their pieces; any other token of the form costs one."""
        leaves = {word for node in forms[text][0].walk() if node.kind == LEAF for word in node.label.split()}
        return sum(
            len(tokenizer.tokenize(token)) if token in leaves and token in text else 1 for token in forms[text][1]
        )

    lengths = {text: length(text) for text in forms}

    def parse(texts: list[str]) -> None:
        groups = defaultdict(list)
        for text in texts:
            groups[lengths[text]].append(tokenizer.convert_ids_to_tokens(tokenizer.encode(text)))
        for size, batch in groups.items():
            limits = {"min_decoding_length": size, "max_decoding_length": size}
            for result in translator.translate_batch(batch, beam_size=1, max_batch_size=64, **limits):
                tokenizer.convert_tokens_to_string(result.hypotheses[0])

    return parse


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("model", type=Path)
    arguments.add_argument("data", help="a benchmark: its training split warms up, and its test split is timed")
    arguments.add_argument("--threads", type=int, default=1)
    arguments.add_argument("--rounds", type=int, default=3, help="batches, of which the median is given")
    options = arguments.parse_args()
    quieten_libraries()
    torch.set_num_threads(options.threads)
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    random.seed(0)
    train, test = (DataSource.of(options.data).split(split).pairs for split in ("train", "test"))
    warm, test = random.sample(train, min(WARM, len(train))), random.sample(test, len(test))
    parser, exact = (SemanticParser.from_pretrained(options.model, "cpu", dtype) for dtype in ("auto", "float32"))
    notation = parser.processor.grammar.notation
    forms = {pair.text: (tree := notation.read(pair.form), list(notation.tokens(tree))) for pair in warm + test}
    task: Any = "semantic-parsing"
    parse = [*COMMAND, "parse", str(options.model), "--device", "cpu"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([*parse, "--input", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process,
    ):
        systems: dict[str, Parse] = {
            f"predict, {parser.generator.dtype}": parser.predict,
            "T5-small, CTranslate2": rival(folder, forms, options.threads),
            "pipeline": pipeline(task, model=str(options.model), device="cpu"),
            "parse --input": partial(through_pipe, process),
            "predict, float32": exact.predict,
        }
        measure(systems, [pair.text for pair in warm], [pair.text for pair in test], options.rounds)
        figures = {"parse_peak_mb": peak_megabytes(process.pid)}
    figures["checkpoint_mb"] = sum(file.stat().st_size for file in options.model.rglob("*")) / 1e6
    for name, command in (("help", [*COMMAND, "--help"]), ("parse", [*parse, test[0].text])):
        figures[f"{name}_seconds"] = seconds(partial(subprocess.run, command, check=True, capture_output=True))
    sample = [pair[:2] for pair in test[: 2 * BATCHED]]
    for name, model in (("auto", parser), ("float32", exact)):
        figures[f"exact_match_{name}"] = 100 * evaluate(model, sample)["exact_match"]
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
