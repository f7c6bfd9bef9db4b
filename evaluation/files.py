"""Files of gold and of predicted forms."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from graphparse.data_scripts.checking import require_sound
from graphparse.data_scripts.pairs import Pair, Table
from graphparse.data_scripts.reader import read_text
from graphparse.data_scripts.sources import DataSource
from graphparse.errors import DataError
from graphparse.evaluation.metrics import Prediction
from graphparse.forms.notation import Notation


def _lines(path: str) -> list[str]:
    return re.split(r"\r\n?|\n", re.sub(r"(\r\n?|\n)\Z", "", read_text(path)))


def read_gold(name: str, split: str | None = None, **reading: Any) -> tuple[list[str], Notation]:
    """From any data that `train` reads, or from a .txt file without tabs, which holds one form a line."""
    if Path(name).is_file() and Path(name).suffix.lower() in ("", ".txt") and "\t" not in read_text(name):
        table = Table(name, [Pair("", form, f"{name}, line {number}") for number, form in enumerate(_lines(name), 1)])
    else:
        table = DataSource.of(name, **reading).split(split)
    return [pair.form for pair in table.pairs], require_sound(table)


def read_predictions(path: str, count: int) -> list[Prediction]:
    """A form a line, empty where there is none; or, a line, a JSON object with `text` and `candidates`."""

    def prediction(line: str) -> Prediction:
        try:
            record = json.loads(line) if '"candidates"' in line else None
            return [candidate["form"] for candidate in record["candidates"]] if record and "text" in record else line
        except (ValueError, TypeError, KeyError):
            return line

    lines = _lines(path)
    while len(lines) > count and not lines[-1].strip():
        lines.pop()
    if len(lines) != count:
        raise DataError(f"{path} has {len(lines):,} lines, but there are {count:,} gold forms")
    return list(map(prediction, lines))
