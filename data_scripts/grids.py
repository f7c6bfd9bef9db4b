"""Rows of cells from delimited text and spreadsheets, and the pairs in them."""

from __future__ import annotations

import csv
import datetime
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from graphparse.data_scripts.columns import Columns, add_pair
from graphparse.data_scripts.pairs import Table
from graphparse.errors import DataError

HEADER_REACH = 20
_QUOTED = r'"(?:[^"]|"")*+"'


class Row(NamedTuple):
    line: int
    cells: list[Any]


def _rows(text: str, separator: str, is_quoted: bool) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield Row(line, [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        cause = (
            "a cell is far past the limits, or a quote is not closed"
            if "limit" in str(error)
            else f"a quote is out of place ({error})"
        )
        raise DataError(f"line {line}: {cause}") from None


def _spreadsheet_quoted(text: str) -> bool:
    """Whether a tab-separated file's quotes are a spreadsheet's, which it puts around every cell that holds one."""
    cells = re.findall(rf"{_QUOTED}(?![^\t\r\n])|[^\t\r\n]+", text)
    quoted = [cell for cell in cells if '"' in cell]
    is_needed = len(quoted) == len(cells) or any(re.search(r'[",;\t\n]', cell[1:-1]) for cell in quoted)
    return is_needed and all(re.fullmatch(_QUOTED, cell) for cell in quoted)


def delimited_rows(text: str, columns: Columns) -> list[Row]:
    """Split on tabs where most lines have one; otherwise on the separator that gives a header, or the soundest rows."""
    lines = [line for line in text.splitlines()[:200] if line.strip()]
    if 2 * sum("\t" in line.strip() for line in lines) >= len(lines):
        return list(_rows(text, "\t", _spreadsheet_quoted(text)))
    text = re.sub(r'(?m)" +(?=[,;|]|\r?$)', '"', text) if re.search(r'(?m)[^",;| ]" +\r?$', text) else text

    def merit(separator: str) -> tuple[bool, float]:
        rows = [
            row
            for line in lines
            if len(row := next(csv.reader([line[:9999]], delimiter=separator, skipinitialspace=True))) > 1
        ]
        is_whole = [sum(map(cell.count, "([{")) == sum(map(cell.count, ")]}")) for row in rows for cell in row[-2:]]
        even = max(Counter(map(len, rows)).values(), default=0)
        return any(columns.find(row) for row in rows[:HEADER_REACH]), even + sum(is_whole) / 2 if 2 * len(rows) >= len(
            lines
        ) else 0

    separator = max(",;|", key=merit)
    return list(_rows(text, separator, True) if any(merit(separator)) else _rows(text, "\t", False))


def sheet_rows(path: Path, columns: Columns, table: Table) -> list[Row]:
    """The one sheet with rows in it or, among several, the one with a header."""
    import openpyxl

    book = openpyxl.load_workbook(path, data_only=True)
    sheets = {
        sheet.title: rows
        for sheet in book.worksheets
        if (
            rows := [
                Row(row[0].row, [_cell(c) for c in row])
                for row in sheet.iter_rows()
                if any(c.value is not None for c in row)
            ]
        )
    }
    if len(sheets) > 1:
        headed = [name for name, rows in sheets.items() if any(columns.find(row.cells) for row in rows[:HEADER_REACH])]
        if len(headed) != 1:
            raise DataError(
                f"several sheets may hold the pairs ({', '.join(headed or sheets)}); save the right one as its own file"
            )
        table.notes.append(
            f"{table.name}: read the sheet {headed[0]!r}, and left {len(sheets) - 1} without a header unused"
        )
        return sheets[headed[0]]
    return next(iter(sheets.values()), [])


def _cell(cell: Any) -> Any:
    """The text as typed, or a DataError where the spreadsheet has replaced it."""
    value = cell.value
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return DataError(
            f"the spreadsheet turned cell {cell.coordinate} into a date or time ({value}); retype it as text"
        )
    if cell.data_type == "e":
        return DataError(f"cell {cell.coordinate} holds the spreadsheet error {value}; format it as text and retype it")
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value).strip()


def add_grid(table: Table, rows: list[Row], columns: Columns, unit: str) -> None:
    """Without a header, the last two columns are the text and the form."""
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        return
    header = next((i for i, row in enumerate(rows[:HEADER_REACH]) if columns.find(row.cells)), None)
    widths = [max(i for i, cell in enumerate(row.cells) if cell) + 1 for row in rows]
    if header is None:
        _refuse_unknown_header(rows, columns, unit)
        width = max(2, max(Counter(widths).items(), key=lambda item: (item[1], -abs(item[0] - 2)))[0])
        text, form = width - 2, width - 1
    else:
        text, form = columns.find(rows[header].cells) or (0, 1)
        width = len(rows[header].cells)
        if header:
            table.notes.append(f"{table.name}: left {header} row(s) above the header unused")
    for index in range(0 if header is None else header + 1, len(rows)):
        cells, place = rows[index].cells, f"{table.name}, {unit} {rows[index].line}"
        if header is not None and cells == rows[header].cells:
            table.notes.append(f"{place}: the header again")
        elif widths[index] > width:
            table.problems.append(
                f"{place}: {widths[index]} columns, where others have {width}; quote a cell that holds the separator"
            )
        elif len(cells) <= max(text, form):
            table.problems.append(
                f"{place}: a column is missing; expected a sentence and a form, separated by a tab, comma or semicolon"
            )
        else:
            add_pair(table, cells[text], cells[form], place)


def _refuse_unknown_header(rows: list[Row], columns: Columns, unit: str) -> None:
    def is_plain(row: Row) -> bool:
        return all(re.fullmatch(r"[^\W\d]*([ _-][^\W\d]+){0,2}", str(cell)) for cell in row.cells)

    first = next((row for row in rows[:HEADER_REACH] if sum(map(bool, row.cells)) > 1), rows[0])
    others = [row for row in rows if row is not first]
    stands_out = (
        len(others) > 1 and not any(map(is_plain, others)) and "null" not in map(str.lower, map(str, first.cells))
    )
    if columns.is_given or (is_plain(first) and (stands_out or columns.knows_any(first.cells))):
        raise DataError(f"{unit} {first.line}: {columns.missing(first.cells)}")
