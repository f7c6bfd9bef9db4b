"""A parser's speed from raw text to result, beside T5-small under CTranslate2 (int8, greedy) in the same run.

The rival's speed does not depend on its weights, so it runs untuned with its output forced to the gold form's length,
counting each label and bracket as one token.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import ctranslate2
import torch
from transformers import AutoTokenizer, pipeline

import graphparse.auto  # noqa: F401
from graphparse import SemanticParser
from graphparse.data_scripts.sources import DataSource
from graphparse.forms.tree import LEAF

RIVAL = "google-t5/t5-small"
SINGLE, BATCHED = 200, 2000


def seconds(action: Callable[[], Any]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure(name: str, parse: Callable[[list[str]], Any], texts: list[str]) -> None:
    """The sentences that warm it up are not among those timed."""
    warm, texts = texts[:SINGLE], texts[SINGLE:]
    for text in warm[:50]:
        parse([text])
    parse(warm)
    singly = [1000 * seconds(partial(parse, [text])) for text in texts[:SINGLE]]
    figures = {
        "median_ms": statistics.median(singly),
        "p95_ms": statistics.quantiles(singly, n=20)[-1],
        "batched_per_second": len(texts) / seconds(partial(parse, texts)),
    }
    print(name, json.dumps({key: round(value, 1) for key, value in figures.items()}), flush=True)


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
    arguments.add_argument("model")
    arguments.add_argument("data", help="a file or benchmark of at least 400 pairs")
    arguments.add_argument("--threads", type=int, default=1)
    options = arguments.parse_args()
    torch.set_num_threads(options.threads)
    pairs = DataSource.of(options.data).split().pairs
    pairs = pairs[:: max(1, len(pairs) // (SINGLE + BATCHED))]
    random.Random(0).shuffle(pairs)
    texts = [pair.text for pair in pairs]
    for dtype in ("auto", "float32"):
        parser = SemanticParser.from_pretrained(options.model, device="cpu", dtype=dtype)
        measure(f"predict, {parser.generator.dtype}", parser.predict, texts)
    task: Any = "semantic-parsing"
    measure("pipeline", pipeline(task, model=options.model, device="cpu"), texts)
    notation = parser.processor.grammar.notation
    forms = {pair.text: (tree := notation.read(pair.form), list(notation.tokens(tree))) for pair in pairs}
    with tempfile.TemporaryDirectory() as folder:
        measure("T5-small, CTranslate2", rival(folder, forms, options.threads), texts)
    command = [sys.executable, "-m", "graphparse.cli"]
    for name, more in (("--help", ["--help"]), ("parse, one sentence", ["parse", options.model, texts[0]])):
        whole = seconds(partial(subprocess.run, [*command, *more], check=True, capture_output=True))
        print(name, json.dumps({"process_seconds": round(whole, 2)}))


if __name__ == "__main__":
    main()
