"""Benchmark files, from pinned addresses or a local mirror, always checked by SHA-256."""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from graphparse.errors import DataError

FILES: dict[str, dict[str, str]] = json.loads(Path(__file__).with_name("downloads.json").read_bytes())
MIRROR = "GRAPHPARSE_DATA_DIR"


def cache_folder() -> Path:
    from huggingface_hub.constants import HF_HOME

    return Path(os.environ.get("GRAPHPARSE_CACHE") or Path(HF_HOME, "graphparse"))


def fetch(name: str) -> Path:
    """The file called `name`, such as top/train.tsv."""
    url, wanted = FILES[name]["url"], FILES[name]["sha256"]

    def is_right(content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == wanted

    if mirror := os.environ.get(MIRROR):
        path = Path(mirror, name)
        if not path.is_file() or not is_right(path.read_bytes()):
            cause = "has the wrong SHA-256 checksum" if path.is_file() else "is missing"
            raise DataError(f"{path} {cause}. Put {url} there, or unset {MIRROR} to download it.")
        return path
    path = cache_folder() / "downloads" / name
    if path.is_file() and is_right(path.read_bytes()):
        return path
    cure = f"or put the file at {name} under a folder and name that folder in {MIRROR}"
    try:
        with urlopen(url, timeout=60) as response:
            content = response.read()
    except (OSError, HTTPException) as error:
        raise DataError(f"could not download {url} ({error}). Check the network, {cure}.") from None
    if not is_right(content):
        raise DataError(f"{url} came with the wrong SHA-256 checksum, and was not kept. Try again, {cure}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        Path(scratch, "part").write_bytes(content)
        Path(scratch, "part").replace(path)
    return path
