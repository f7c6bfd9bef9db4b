"""Finding a checkpoint, and the files in it that need no torch."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graphparse.errors import CheckpointError, GraphparseError

FORMAT_VERSION = 2
PARSER_FILE = "parser.json"
RERANKER_FOLDER = "reranker"
HUB_OPTIONS = ("revision", "token", "cache_dir", "local_files_only", "force_download")

StrPath = str | os.PathLike[str]


def locate(name: StrPath, **options: Any) -> Path:
    """The folder itself, or the downloaded copy of a Hub repository."""
    subfolder = options.get("subfolder") or ""
    if Path(name).is_dir():
        return Path(name, subfolder)
    if isinstance(name, os.PathLike) or Path(name).exists() or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        raise CheckpointError(f"{name} is not a model's folder, nor a Hub id of the form owner/name")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, **{key: options[key] for key in HUB_OPTIONS if key in options}), subfolder)
    except Exception as error:  # the client raises its own errors and those of its HTTP library
        cause = str(error).strip().partition("\n")[0]
        raise CheckpointError(
            f"{name} is not a folder here, and the Hub did not serve it ({cause}). Check the name and the network; "
            "for a private model, run `hf auth login`."
        ) from error


@contextmanager
def reading(path: StrPath) -> Iterator[None]:
    """Whatever goes wrong in reading a checkpoint's files becomes one error that names them."""
    try:
        yield
    except GraphparseError:
        raise
    except Exception as error:  # safetensors and tokenizers raise plain Exceptions
        cause = f"{type(error).__name__}: {str(error).strip()}".partition("\n")[0]
        raise CheckpointError(
            f"{path} is damaged or incomplete ({cause}). Copy or download it again, or train it anew."
        ) from error


def check_version(version: int, where: StrPath) -> None:
    if version > FORMAT_VERSION:
        raise CheckpointError(
            f"{where} has format version {version}, and this reads up to {FORMAT_VERSION}. Upgrade graphparse."
        )


def read_json(path: Path) -> dict[str, Any]:
    with reading(path):
        data = dict(json.loads(path.read_bytes()))
        check_version(data.get("format_version", FORMAT_VERSION), path)
    return data


def write_json(path: Path, data: dict[str, Any]) -> None:
    path.write_text(json.dumps({"format_version": FORMAT_VERSION, **data}, indent=1) + "\n", encoding="utf-8")
