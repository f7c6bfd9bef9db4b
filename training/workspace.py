"""The folder in which a training run keeps its finished stages, so that it can resume."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from graphparse.checkpoint import read_json, write_json
from graphparse.errors import CheckpointError
from graphparse.storage import WORK_FOLDER, check_target


def digest(value: Any) -> str:
    return hashlib.sha256(value if isinstance(value, bytes) else ascii(value).encode()).hexdigest()[:16]


def claim(folder: Path, identity: Mapping[str, Any], overwrite: bool, flag: str) -> None:
    """Mark `folder` as one run's, or refuse it where another run, with other data or settings, left it unfinished."""
    marker, mine = folder / "run.json", {name: digest(value) for name, value in identity.items()}
    theirs = read_json(marker)["identity"] if marker.exists() else None
    if theirs == mine:
        return
    if theirs and not overwrite:
        changed = ", ".join(name for name in mine if mine[name] != theirs.get(name))
        raise CheckpointError(
            f"{folder.parent.parent} holds an unfinished run that differs in: {changed}. Run that command again to "
            f"resume it, or pass {flag} to discard it."
        )
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    write_json(partial := folder / "run.part", {"identity": mine})
    partial.replace(marker)


@contextmanager
def workspace(output: Path, identity: Mapping[str, Any], overwrite: bool) -> Iterator[Path]:
    """Gives the run's folder, and removes it when the run ends well, or fails before it has done any work."""
    check_target(output, overwrite, "--overwrite", must_be_empty=True)
    is_new, work = not output.exists(), output / WORK_FOLDER
    work.mkdir(parents=True, exist_ok=True)
    folder, is_done = work / "run", False
    try:
        with FileLock(work / "lock", blocking=False):
            claim(folder, identity, overwrite, "--overwrite")
            try:
                yield folder
                is_done = True
            finally:
                if is_done or not any(path.is_file() and path.name != "run.json" for path in folder.rglob("*")):
                    shutil.rmtree(work)
                    with suppress(OSError):
                        output.rmdir() if is_new else None
    except Timeout:
        raise CheckpointError(f"another run is training into {output}") from None


def finished(folder: Path, make: Callable[[Path], None]) -> Path:
    """`folder`, which `make` fills unless an earlier run did. It appears whole or not at all."""
    if not folder.exists():
        partial = folder.with_name(folder.name + ".part")
        partial.mkdir(exist_ok=True)
        make(partial)
        for checkpoint in partial.glob("checkpoint-*"):
            shutil.rmtree(checkpoint)
        partial.rename(folder)
    return folder
