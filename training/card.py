"""A parser's model card, from its run's own data, settings and scores."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from graphparse.data_scripts.pairs import Pair
from graphparse.forms.notation import MAX_DEPTH, MAX_TOKENS
from graphparse.hub import NAME_IN_CARD
from graphparse.parser import SemanticParser
from graphparse.training.candidate_files import Question
from graphparse.training.continuation import sentence_hashes
from graphparse.training.job import Job
from graphparse.words import MAX_CHARACTERS, MAX_WORDS


def _inert(name: str) -> str:
    """A user's name for something, with nothing left that Markdown, HTML or YAML would act on."""
    return re.sub(r"[^\w .:/+-]", "_", name)


def summarise_run(job: Job, pairs: Sequence[Pair], held_out: Sequence[Question], split: str) -> dict[str, Any]:
    """What a checkpoint records of its training. Of the user's files, that is only the data's base name."""
    benchmark, private = job.source.benchmark, ("word_vectors", "entities", "schema", "start_from", "device")
    exact = sum(question.is_right for question in held_out) / max(1, len(held_out))
    return {
        "data": job.source.name,
        "credit": benchmark and benchmark.credit,
        "licence": benchmark and benchmark.licence,
        "pairs": len(pairs),
        "sentence_hashes": sentence_hashes(pairs, job.earlier),
        "settings": {name: bool(value) if name in private else value for name, value in asdict(job.settings).items()},
        "scores": {"split": split, "count": len(held_out), "exact_match": exact} if held_out else None,
    }


def write_card(parser: SemanticParser) -> str:
    """It holds none of the training sentences."""
    run, processor = parser.training, parser.processor
    data, scores = _inert(run.get("data", "unnamed pairs")), run.get("scores")
    encoders = dict.fromkeys(
        filter(None, (processor.encoder, parser.reranker.processor.encoder if parser.reranker else None))
    )
    on_hub = [name for name in encoders if re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) and not Path(name).exists()]
    result = scores and EvalResult(
        task_type="semantic-parsing",
        dataset_type=re.sub(r"[^\w.-]", "_", data),
        dataset_name=data,
        dataset_split=scores["split"],
        metric_type="exact_match",
        metric_value=round(scores["exact_match"], 4),
    )
    metadata = ModelCardData(
        model_name=f"graphparse parser for {data}",
        library_name="transformers",
        tags=["graphparse", "semantic-parsing"],
        language=processor.graphs.language
        if processor.graphs.needs_parser
        else run.get("settings", {}).get("language"),
        base_model=on_hub[:1] or None,
        license="cc-by-sa-4.0" if "CC BY-SA" in (run.get("licence") or "") else None,
        eval_results=[result] if result else None,
    )
    card = ModelCard.from_template(
        metadata,
        template_path=str(Path(__file__).with_name("card.jinja")),
        name=NAME_IN_CARD,
        run=run,
        data=data,
        parser=parser,
        encoders=[name if name in on_hub else _inert(Path(name).name) for name in encoders],
        limits=f"{MAX_WORDS} words or {MAX_CHARACTERS:,} characters, and forms of {MAX_TOKENS:,} tokens or "
        f"{MAX_DEPTH} levels",
    )
    return str(card)
