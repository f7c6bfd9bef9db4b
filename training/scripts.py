"""What run_generation.py and run_rerank.py share: arguments from flags and YAML, and a clean start and end."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import yaml
from accelerate.utils import broadcast_object_list
from transformers import HfArgumentParser, Seq2SeqTrainingArguments

from graphparse.data_scripts.reader import read_text
from graphparse.errors import GraphparseError
from graphparse.storage import WORK_FOLDER, check_target
from graphparse.training.workspace import claim

# Arguments that may change between a stopped run and its resumption.
_INCIDENTAL = (
    "do_",
    "log",
    "save_",
    "eval_",
    "report_",
    "output_dir",
    "run_name",
    "local_rank",
    "resume_",
    "disable_tqdm",
    "hub_",
)


class CommandLine:
    """Flags override a YAML file given first, which overrides the defaults that the data implies."""

    def __init__(self, own: Any) -> None:
        self.own, self.flags, self.file = own, sys.argv[1:], dict[str, Any]()
        if self.flags and self.flags[0].endswith((".yaml", ".yml")):
            name = self.flags.pop(0)
            try:  # as strings, which argparse converts: YAML would take `no` for False and leave `1e-3` a string
                self.file = dict(yaml.load(read_text(name), yaml.BaseLoader) or {})
            except (yaml.YAMLError, TypeError, ValueError) as error:
                raise GraphparseError(f"{name}: expected `name: value` lines ({error})") from None

    def _flags(self) -> list[str]:
        def values(value: Any) -> list[str]:
            return value if isinstance(value, list) else [json.dumps(value) if isinstance(value, dict) else value]

        return [part for name, value in self.file.items() for part in (f"--{name}", *values(value))] + self.flags

    def _parser(self) -> ArgumentParser:
        return HfArgumentParser([self.own, Seq2SeqTrainingArguments], allow_abbrev=False)  # type: ignore[list-item]

    def peek(self) -> tuple[Any, Any]:
        """The script's own arguments, and the namespace of all."""
        given = self._parser().parse_args(self._flags())
        if not given.output_dir:
            raise GraphparseError("--output_dir is required")
        if not (given.do_train or given.do_eval or given.do_predict):
            raise GraphparseError("there is nothing to do: pass --do_train, --do_eval or --do_predict")
        return self.own(**{name: getattr(given, name) for name in self.own.__dataclass_fields__}), given

    def training_arguments(self, defaults: Mapping[str, Any]) -> Seq2SeqTrainingArguments:
        parser: Any = self._parser()
        parser.set_defaults(**defaults)
        return parser.parse_args_into_dataclasses(self._flags(), look_for_args_file=False)[1]


def overrides(text: str) -> dict[str, Any]:
    """`hops=4,dropout=0` as a dict."""
    try:
        return {
            name.strip(): yaml.safe_load(value) for name, value in (item.split("=") for item in text.split(",") if item)
        }
    except ValueError:
        raise GraphparseError(f"expected name=value,name=value, not {text!r}") from None


def on_main(arguments: Seq2SeqTrainingArguments, action: Callable[[], Any]) -> None:
    """Run once, and have every process wait for it and share its failure."""
    failure: list[str | None] = [None]
    if arguments.process_index == 0:
        try:
            action()
        except GraphparseError as error:
            failure = [str(error)]
    if message := broadcast_object_list(failure)[0]:
        raise GraphparseError(message)


def claim_output(arguments: Seq2SeqTrainingArguments, identity: Mapping[str, Any], overwrite: bool) -> Path:
    """The folder for this run's checkpoints, as `graphparse train` keeps one."""
    output = Path(arguments.output_dir or "")
    folder = output / WORK_FOLDER / "run"
    settings = {name: value for name, value in arguments.to_dict().items() if not name.startswith(_INCIDENTAL)}

    def take() -> None:
        check_target(output, overwrite, "--overwrite")
        claim(folder, {**settings, **identity}, overwrite, "--overwrite")

    on_main(arguments, take)
    return folder


def report(arguments: Seq2SeqTrainingArguments, name: str, scores: Mapping[str, Any]) -> None:
    """Print the scores, and keep them in NAME_results.json."""
    if arguments.process_index == 0:
        Path(arguments.output_dir or "").mkdir(parents=True, exist_ok=True)
        Path(arguments.output_dir or "", f"{name}_results.json").write_text(
            json.dumps(scores, indent=1), encoding="utf-8"
        )
        print(json.dumps({name: scores}))


@contextmanager
def script() -> Iterator[None]:
    try:
        yield
    except (GraphparseError, OSError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")
    if torch.distributed.is_initialized():  # without this, a process may abort as the others leave
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()
