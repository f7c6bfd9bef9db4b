"""The rival: all of T5-small, fine-tuned with each symbol of the forms as one token, and searched with a beam of 3."""

import re
import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from matrix import Result, Row
from transformers import (
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    PrinterCallback,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    T5ForConditionalGeneration,
    set_seed,
)

from graphparse.candidates import like_length_batches
from graphparse.data_scripts.pairs import Pair
from graphparse.evaluation.metrics import score
from graphparse.forms.notation import Notation
from graphparse.tensors import use_fast_dropout
from graphparse.training import heap
from graphparse.training.job import Job
from graphparse.training.settings import Schedule, Settings
from graphparse.training.trainer import LikeLengthSampler, Rows, automatic_arguments, last_checkpoint

RIVAL = "google-t5/t5-small"
BEAMS = 3


class Spelling:
    """Forms as ids. Values that the sentence holds are text, between their quotes; all other tokens are symbols."""

    def __init__(self, tokenizer: Any, notation: Notation, pairs: Sequence[Pair]) -> None:
        self.tokenizer, self.notation = tokenizer, notation
        symbols = sorted({token for pair in pairs for token, is_symbol in self._parts(pair) if is_symbol})
        self.ids = {symbol: len(tokenizer) + index for index, symbol in enumerate(symbols)}
        self.symbols = {index: symbol for symbol, index in self.ids.items()}

    def _parts(self, pair: Pair) -> Iterator[tuple[str, bool]]:
        tree = self.notation.read(pair.form)
        labels = {node.label for node in tree.walk() if node.children}
        for token in self.notation.tokens(tree):
            quote, content = self.notation.unquote(token)
            is_found = re.search(rf"(?i)(?<!\w){re.escape(content)}(?!\w)", pair.text) and re.search(r"\w", content)
            is_word = self.notation.name == "brackets" and token[0] not in "[]"
            if not is_word and (not is_found or content in labels or (not quote and token.isupper())):
                yield token, True
            else:
                yield from ((quote, True), (content, False), (quote, True)) if quote else ((content, False),)

    def pieces(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False)

    def encode(self, pair: Pair) -> list[int]:
        parts = ([self.ids[text]] if is_symbol else self.pieces(text) for text, is_symbol in self._parts(pair))
        return [*(index for part in parts for index in part), self.tokenizer.eos_token_id]

    def decode(self, ids: Sequence[int]) -> str:
        tokens: list[str] = []
        for is_symbol, run in groupby(ids, self.symbols.__contains__):
            text = None if is_symbol else self.tokenizer.decode(list(run), skip_special_tokens=True).strip()
            for token in map(self.symbols.__getitem__, run) if text is None else [text] * bool(text):
                if is_symbol and token in "'\"" and tokens[-2:-1] == [token]:
                    tokens[-2:] = [self.notation.literal(token, tokens[-1]) or ""]
                else:
                    tokens.append(token)
        return " ".join(tokens)


class LikeLengthTrainer(Seq2SeqTrainer):
    """Batches as graphparse does, so that padding costs the rival no more."""

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        assert isinstance(self.train_dataset, Rows)
        return LikeLengthSampler(self.train_dataset, self.args.train_batch_size, self.args.seed, 0.0)


def _new_model(name: str, spelling: Spelling) -> Any:
    """Each symbol starts as the mean of its name's pieces."""
    model = T5ForConditionalGeneration.from_pretrained(name)
    use_fast_dropout(model)
    table = model.resize_token_embeddings(len(spelling.tokenizer) + len(spelling.ids), mean_resizing=False).weight.data
    for symbol, index in spelling.ids.items():
        table[index] = table[spelling.pieces(" ".join(re.findall(r"[^\W_]+", symbol.lower())) or symbol)].mean(0)
    return model


def _predict(model: Any, spelling: Spelling, pairs: Sequence[Pair], longest: int) -> list[str]:
    inputs, forms = spelling.tokenizer([pair.text for pair in pairs])["input_ids"], dict[int, str]()
    for batch in like_length_batches(list(map(len, inputs)), 32, 1024):
        padded = spelling.tokenizer.pad({"input_ids": [inputs[i] for i in batch]}, return_tensors="pt")
        found = model.generate(**padded.to(model.device), num_beams=BEAMS, max_new_tokens=longest)
        forms |= dict(zip(batch, map(spelling.decode, found.tolist()), strict=True))
    return [forms[index] for index in range(len(pairs))]


def run(row: Row, seed: int, models: Path) -> Result:
    job, folder = Job.read(row.training_data(), None, Settings.of()), models / f"{row.name}.{seed}"
    name, schedule = row.settings.get("model_name", RIVAL), Schedule(1e-3, epochs=row.settings.get("epochs"))
    checkpoint, start = last_checkpoint(folder), time.monotonic()
    set_seed(seed)
    spelling = Spelling(AutoTokenizer.from_pretrained(name), job.notation, job.table.pairs)
    rows = [{"input_ids": spelling.tokenizer.encode(p.text), "labels": spelling.encode(p)} for p in job.table.pairs]
    model, automatic = _new_model(name, spelling), automatic_arguments(schedule, len(rows), None)
    automatic["disable_tqdm"] = True
    trainer = LikeLengthTrainer(
        model,
        Seq2SeqTrainingArguments(str(folder), seed=seed, report_to=[], **automatic),
        DataCollatorForSeq2Seq(spelling.tokenizer, pad_to_multiple_of=2),
        Rows([[row] for row in rows], [[len(row["labels"])] for row in rows]),
    )
    trainer.remove_callback(PrinterCallback)
    heap.keep_between_steps()
    trainer.train(resume_from_checkpoint=checkpoint)
    seconds = None if checkpoint else round(time.monotonic() - start)
    test = row.test_pairs()
    with torch.inference_mode():
        forms = _predict(model.eval(), spelling, test, 2 * max(len(row["labels"]) for row in rows))
    scores = score([pair.form for pair in test], forms, job.notation)
    return {
        "settings": {"model": name, "beams": BEAMS, **automatic},
        "training_seconds": seconds,
        "scores": scores,
    }
