"""The one reader of examples: TSV, CSV, JSON, JSON Lines, Parquet, xlsx, Rasa, Snips, or rows in memory."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from graphparse.data_scripts.assistants import add_rasa, add_snips
from graphparse.data_scripts.columns import Columns, add_record
from graphparse.data_scripts.grids import add_grid, delimited_rows, sheet_rows
from graphparse.data_scripts.pairs import Table
from graphparse.errors import DataError


def read_text(path: str | os.PathLike[str], encoding: str | None = None, notes: list[str] | None = None) -> str:
    """UTF-8, any encoding that a byte-order mark names, or else Windows-1252."""
    try:
        data = Path(path).read_bytes()
        if encoding or not data.strip(b"\xef\xbb\xbf\xff\xfe"):
            return data.decode(encoding or "utf-8", "strict" if encoding else "ignore").removeprefix("\ufeff")
    except (OSError, LookupError, UnicodeError) as error:
        raise DataError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    if "\0" in (text := decoded.unicode_markup or "\0"):
        raise DataError(
            f"{path}: this is not a text file; save it as CSV or xlsx, or name its encoding with --encoding"
        )
    if notes is not None and not str(decoded.original_encoding).startswith("utf"):
        notes.append(f"{path}: read as {decoded.original_encoding}; if letters look wrong, pass --encoding")
    return text


def _no_repeats(items: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(items)) < len(items):
        keys = [key for key, _ in items]
        raise ValueError(f"the key {next(key for key in keys if keys.count(key) > 1)!r} is repeated")
    return result


def read_json(text: str, name: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_no_repeats)
    except json.JSONDecodeError as error:
        raise DataError(
            f"{name}, line {first_line + error.lineno - 1}: not JSON: {error.msg} at column {error.colno}"
        ) from None
    except (ValueError, RecursionError) as error:
        cause = "the JSON nests too deeply" if isinstance(error, RecursionError) else error
        raise DataError(f"{name}{f', line {first_line}' * (chr(10) not in text)}: {cause}") from None


def read_schema(path: str) -> Any:
    return read_json(read_text(path), path)


def numbered_lines(text: str) -> Iterable[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip())


def _add_lines(table: Table, text: str, columns: Columns) -> None:
    for number, line in numbered_lines(text):
        try:
            add_record(table, read_json(line, table.name, number), columns, f"{table.name}, line {number}")
        except DataError as error:
            table.problems.append(str(error))


def _add_records(table: Table, records: Any, columns: Columns) -> None:
    """A list of records, a mapping of columns, or a mapping around one such list."""
    if isinstance(records, Mapping):
        lists = {name: value for name, value in records.items() if isinstance(value, list)}
        if columns.find(list(lists)) and len(set(map(len, lists.values()))) == 1:
            records = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        elif columns.find(list(records)) or not lists:
            records = [records]
        elif len(lists) == 1:
            (records,) = lists.values()
        else:
            raise DataError(f"{table.name}: holds several lists ({', '.join(lists)}); keep only the one with the pairs")
    if isinstance(records, str | bytes) or not isinstance(records, Iterable):
        raise DataError(f"{table.name}: expected a list of pairs")
    for number, record in enumerate(records, 1):
        add_record(table, record, columns, f"{table.name}, row {number}")


def _add_columnar(table: Table, records: list[dict[str, Any]], columns: Columns) -> None:
    """Arrow has no absent values: an empty cell is null, and so is each key of a struct that only other rows have."""
    dropped = 0

    def present(value: Any) -> Any:
        nonlocal dropped
        if isinstance(value, dict):
            dropped += sum(inner is None for inner in value.values())
            return {key: present(inner) for key, inner in value.items() if inner is not None}
        return [present(inner) for inner in value] if isinstance(value, list) else value

    for number, record in enumerate(records, 1):
        if any(value not in (None, "") for value in record.values()):
            cells = {name: "" if value is None else present(value) for name, value in record.items()}
            add_record(table, cells, columns, f"{table.name}, row {number}")
    if dropped:
        table.notes.append(f"{table.name}: took {dropped:,} null keys as absent; store forms as text to keep nulls")


def _add_binary(table: Table, path: Path, columns: Columns) -> None:
    try:
        if path.suffix.lower() == ".parquet":
            from pyarrow import parquet

            _add_columnar(table, parquet.read_table(path).to_pylist(), columns)
        else:
            add_grid(table, sheet_rows(path, columns, table), columns, "row")
    except DataError as error:
        raise DataError(f"{table.name}, {error}") from None
    except Exception as error:  # both libraries raise many kinds for a damaged file
        raise DataError(f"{table.name}: cannot be read as {path.suffix[1:]} ({error})") from None


def read_file(path: Path, columns: Columns, encoding: str | None = None) -> Table:
    table, suffix = Table(str(path)), path.suffix.lower()
    if suffix in (".parquet", ".xlsx", ".xlsm") and path.is_file():
        _add_binary(table, path, columns)
        return table
    text = read_text(path, encoding, table.notes)
    if not text.strip():
        return table
    is_lines = suffix in (".jsonl", ".ndjson")
    if suffix in (".yml", ".yaml"):
        add_rasa(table, text)
    elif (is_lines and not re.match(r"\s*\[\s*[{\[]", text)) or re.match(r'\s*\{"[^\t\r\n]*\}\s*[\r\n]\s*\{', text):
        _add_lines(table, text, columns)
    elif suffix == ".json" or is_lines:
        document = read_json(text, table.name)
        if isinstance(document, dict) and isinstance(document.get("intents"), dict):
            add_snips(table, document)
        else:
            _add_records(table, document, columns)
    else:
        try:
            add_grid(table, delimited_rows(text, columns), columns, "line")
        except DataError as error:
            raise DataError(f"{table.name}, {error}") from None
    return table


def read_table(data: Any, columns: Columns | None = None, encoding: str | None = None) -> Table:
    """From a file, a `Dataset`, a DataFrame or a list. Rows that cannot be read are in `problems`, never dropped."""
    columns = columns or Columns()
    if isinstance(data, str | os.PathLike):
        table = read_file(Path(data), columns, encoding)
    elif hasattr(data, "column_names") or hasattr(data, "iloc"):
        table = Table("the dataset")
        records = data.to_list() if hasattr(data, "column_names") else data.where(data.notna(), "").to_dict("records")
        _add_columnar(table, records, columns)
    else:
        _add_records(table := Table("the pairs"), data, columns)
    if not table.pairs and not table.problems:
        raise DataError(f"{table.name}, line 1: it is empty; expected rows of a sentence and a form")
    return table
