"""A row that `graphparse.train` makes."""

import resource
import time
from pathlib import Path

from matrix import Result, Row

from graphparse import SemanticParser, evaluate, train
from graphparse.storage import WORK_FOLDER, holds_model


def run(row: Row, seed: int, models: Path) -> Result:
    folder, seconds = models / f"{row.name}.{seed}", None
    if not holds_model(folder):
        is_resumed, start = (folder / WORK_FOLDER).exists(), time.monotonic()
        train(row.training_data(), folder, seed=seed, **row.training_settings())
        seconds = None if is_resumed else round(time.monotonic() - start)
    parser, test = SemanticParser.from_pretrained(folder), [pair[:2] for pair in row.test_pairs()]
    scores = evaluate(parser, test)
    result = {
        "settings": parser.training["settings"],
        "training_seconds": seconds,
        "process_peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        "reranker": parser.training["reranker"],
        "scores": scores,
        "noise": {noise: evaluate(parser, test, noise=noise)["exact_match"] for noise in row.noise},
    }
    if parser.reranker:
        result["generator_exact_match"] = evaluate(parser, test, rerank=False)["exact_match"]
    return result


def card(row: Row, models: Path, result: Result) -> str:
    """The card of seed 0, with its test score and the way to make and publish its weights."""
    own = (models / f"{row.name}.0" / "README.md").read_text(encoding="utf-8")
    return f"""{own}

## Rebuilding

This run scored {result["scores"]["exact_match"]:.1%} exact match on the {result["scores"]["count"]:,} test rows.
Its weights are not published.

```sh
rm benchmarks/results/{row.name}.0.json && python benchmarks/run.py {row.name}
graphparse publish runs/{row.name}.0 OWNER/NAME
```
"""
