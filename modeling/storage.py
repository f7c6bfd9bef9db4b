"""Putting a saved parser in place without harm to what is there."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphparse.errors import CheckpointError

WORK_FOLDER = ".graphparse"  # inside the model's folder, so that a move from it never crosses file systems
MARKER = "config.json"
MODEL_FILES = (
    MARKER,
    "parser.json",
    "README.md",
    "generation_config.json",
    "graphparse_installed.py",
    "mixing.json",
    "model.safetensors",
    "processor_config.json",
    "reranker",
    "syntax",
    "tokenizer.json",
)


def holds_model(folder: Path) -> bool:
    _recover(folder)
    marker = folder / MARKER
    return marker.is_file() and b"graphparse_installed" in marker.read_bytes()


def check_target(folder: Path, overwrite: bool, flag: str = "overwrite=True", must_be_empty: bool = False) -> None:
    """Refuse a folder where saving would destroy something."""
    if folder.exists() and not folder.is_dir():
        raise CheckpointError(f"{folder} is a file; name a folder")
    if holds_model(folder):
        if not overwrite:
            raise CheckpointError(f"{folder} already holds a model; name another folder, or pass {flag} to replace it")
        return
    names = sorted(path.name for path in folder.glob("*") if path.name != WORK_FOLDER)
    if in_the_way := [name for name in names if name in MODEL_FILES or (must_be_empty and name[0] != ".")]:
        raise CheckpointError(f"{folder} holds other files ({in_the_way[0]}) and no model; name a new or empty folder")


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Gives an empty folder to write a model into, then swaps its files for those of the model in `folder`.

    The swap is a few renames. The marker leaves first and arrives last, so a mixture never looks like a model, and
    `_recover` undoes a swap that was cut short.
    """
    _recover(folder)
    work = folder / WORK_FOLDER
    new, old = work / "new", work / "old"
    shutil.rmtree(new, ignore_errors=True)
    new.mkdir(parents=True)
    try:
        yield new
        for file in new.rglob("*.safetensors"):  # safetensors makes its files unreadable to other users
            shutil.copymode(new / MARKER, file)
        old.mkdir()
        for name in MODEL_FILES:
            if (folder / name).exists():
                (folder / name).rename(old / name)
        (old / "emptied").touch()
        for name in reversed(MODEL_FILES):
            if (new / name).exists():
                (new / name).rename(folder / name)
    finally:
        _recover(folder)
        shutil.rmtree(new, ignore_errors=True)
        if not any(work.iterdir()):
            work.rmdir()


def _recover(folder: Path) -> None:
    old = folder / WORK_FOLDER / "old"
    if not old.is_dir():
        return
    if not (folder / MARKER).exists():
        if (old / "emptied").exists():
            for name in MODEL_FILES:
                if (folder / name).exists():
                    (folder / name).rename(folder / WORK_FOLDER / "new" / name)
            (old / "emptied").unlink()
        for name in reversed(MODEL_FILES):
            if (old / name).exists():
                (old / name).rename(folder / name)
    shutil.rmtree(old)
