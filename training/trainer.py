"""The Trainer that both models use: batches of like length, two learning rates, and each example scored once."""

from __future__ import annotations

import copy
import json
import math
import random
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import Sampler, SequentialSampler
from tqdm import tqdm
from transformers import PrinterCallback, ProgressCallback, Seq2SeqTrainer, Seq2SeqTrainingArguments, TrainerCallback

from graphparse.hardware import has_fast_bf16, pick_device
from graphparse.training import heap
from graphparse.training.settings import Schedule, Settings

SAVE_SECONDS = 45


class Rows(torch.utils.data.Dataset[dict[str, Any]]):
    """Training rows, each with any number of variants. An index past the end names a variant."""

    def __init__(self, rows: Sequence[Sequence[dict[str, Any]]], lengths: Sequence[Sequence[int]]) -> None:
        self.rows, self.lengths = rows, lengths

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        variant, row = divmod(index, len(self.rows))
        return self.rows[row][variant]


class LikeLengthSampler(Sampler[int]):
    """Shuffled batches of roughly equal length. They depend on the seed, the epoch and the effective batch alone."""

    def __init__(self, rows: Rows, batch_size: int, seed: int, variant_share: float) -> None:
        self.rows, self.batch_size, self.seed, self.variant_share, self.epoch = rows, batch_size, seed, variant_share, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        """Whole batches: the last is filled with rows drawn again, alike for any number of processes."""
        return math.ceil(len(self.rows) / self.batch_size) * self.batch_size

    def __iter__(self) -> Iterator[int]:
        rng, size = random.Random(f"{self.seed} {self.epoch}"), self.batch_size
        count, keyed = len(self.rows), []
        for row in [*range(count), *rng.choices(range(count), k=len(self) - count)]:
            lengths = self.rows.lengths[row]
            variant = rng.randrange(1, len(lengths)) if len(lengths) > 1 and rng.random() < self.variant_share else 0
            keyed.append((lengths[variant] * rng.uniform(0.85, 1.15), variant * count + row))
        keyed.sort()
        return (
            index for i in rng.sample(range(0, len(self), size), len(self) // size) for _, index in keyed[i : i + size]
        )


class Progress(TrainerCallback):
    """One bar on stderr, with the time left."""

    def __init__(self, title: str) -> None:
        self.title = title

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar = tqdm(
            desc=self.title,
            total=state.max_steps,
            initial=state.global_step,
            smoothing=0.02,
            mininterval=0.2 if sys.stderr.isatty() else 10,
            disable=args.disable_tqdm or not state.is_world_process_zero,
        )

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.update()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        if "loss" in logs:
            self.bar.set_postfix(loss=logs["loss"], refresh=False)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.close()


class SaveByClock(TrainerCallback):
    """For one process: several would disagree about the time."""

    def __init__(self) -> None:
        self.last = time.monotonic()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if time.monotonic() - self.last > SAVE_SECONDS:
            control.should_save, self.last = True, time.monotonic()


class ParserTrainer(Seq2SeqTrainer):
    """`args.learning_rate` is for new weights. A pretrained encoder's word embeddings stay as they are."""

    model: Any
    processing_class: Any

    def __init__(self, *args: Any, schedule: Schedule, title: str, variant_share: float = 0.0, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.schedule, self.variant_share = schedule, variant_share
        self.remove_callback(ProgressCallback)
        self.remove_callback(PrinterCallback)
        self.add_callback(Progress(title))
        if backbone := self.model.backbone:
            backbone.get_input_embeddings().requires_grad_(False)

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            pretrained = set(self.model.backbone.parameters()) if self.model.backbone else set()
            trained = [parameter for parameter in self.model.parameters() if parameter.requires_grad]
            groups = [
                {"params": [p for p in trained if p not in pretrained], "lr": self.args.learning_rate},
                {"params": [p for p in trained if p in pretrained], "lr": self.schedule.encoder_learning_rate or 1e-4},
            ]
            groups = [group for group in groups if group["params"]]
            if self.schedule.optimizer == "adagrad":
                self.optimizer = torch.optim.Adagrad(groups)
            else:
                decay, betas = (0.01, (0.9, 0.98)) if self.schedule.optimizer == "adamw" else (0.0, (0.9, 0.999))
                self.optimizer = torch.optim.AdamW(groups, betas=betas, weight_decay=decay, fused=True)
        return self.optimizer

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        args, rows = self.args, self.train_dataset
        if not isinstance(rows, Rows):
            return super()._get_train_sampler(train_dataset)
        effective = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
        return LikeLengthSampler(rows, effective, args.seed, self.variant_share)

    def _get_eval_sampler(self, eval_dataset: Any) -> Any:
        return SequentialSampler(eval_dataset)

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> Any:
        self.gather_function = self.accelerator.gather_for_metrics  # drops the rows that pad the last batch
        return super().evaluation_loop(*args, **kwargs)

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        heap.release()
        try:
            super()._save_checkpoint(*args, **kwargs)
        except RuntimeError as error:  # how torch.save reports a failed write
            raise OSError(f"could not write a checkpoint into {self.args.output_dir}; is the disk full?") from error

    def save_parts(self, folder: Path) -> None:
        """`save_model` without the pickled arguments."""
        self.model.save_pretrained(folder)
        self.processing_class.save_pretrained(folder)

    def floating_point_ops(self, inputs: Any) -> int:
        """Not counted: the stock estimate walks all parameters on every step."""
        return 0


def last_checkpoint(folder: Path) -> str | None:
    """Trainer writes its state last, so a checkpoint whose state reads is whole."""
    steps = {}
    for state in folder.glob("checkpoint-*/trainer_state.json"):
        try:
            steps[json.loads(state.read_bytes())["global_step"]] = str(state.parent)
        except ValueError:
            continue
    return steps[max(steps)] if steps else None


def automatic_arguments(schedule: Schedule, rows: int, device: str | None) -> dict[str, Any]:
    """The training arguments that a schedule and the hardware imply."""
    epochs, batch_size = schedule.for_rows(rows)
    chosen = pick_device(device)
    return {
        "num_train_epochs": epochs,
        "per_device_train_batch_size": batch_size,
        "learning_rate": schedule.learning_rate,
        "warmup_steps": math.ceil(0.06 * epochs * math.ceil(rows / batch_size)),
        "use_cpu": chosen.type == "cpu",
        "bf16": has_fast_bf16(chosen),
        "dataloader_pin_memory": False,
        "logging_steps": 25,
        "save_total_limit": 1,
        "disable_tqdm": False,
        "remove_unused_columns": False,
        "ddp_find_unused_parameters": False,
    }


def run_trainer(
    model: Any,
    processor: Any,
    rows: Rows,
    folder: Path,
    schedule: Schedule,
    settings: Settings,
    arguments: Seq2SeqTrainingArguments | None = None,
    **options: Any,
) -> ParserTrainer:
    """Train, keeping a checkpoint in `folder` from which a stopped run goes on. A script brings its own `arguments`."""
    if arguments:
        arguments = copy.copy(arguments)
        arguments.output_dir = str(folder)
    else:
        automatic = automatic_arguments(schedule, len(rows), settings.device)
        arguments = Seq2SeqTrainingArguments(
            str(folder), seed=settings.seed, save_strategy="no", report_to=[], **automatic
        )
        options["callbacks"] = [SaveByClock()]
    arguments._n_gpu = min(1, arguments.n_gpu)  # DataParallel would split a batch's sentences from its tensors
    trainer = ParserTrainer(
        model, arguments, processor.pad, rows, processing_class=processor, schedule=schedule, **options
    )
    heap.keep_between_steps()
    trainer.train(resume_from_checkpoint=arguments.resume_from_checkpoint or last_checkpoint(folder))
    heap.release()
    trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False).eval().round_to_bf16()
    return trainer
