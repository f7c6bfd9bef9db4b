"""Which columns or keys hold the sentence and the form."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from graphparse.data_scripts.pairs import Pair, Table
from graphparse.errors import GraphparseError
from graphparse.syntax.graph import Graph

# In order of preference. `query` is the sentence unless a better name is there too.
TEXT_NAMES = "text sentence utterance question input source src nl naturallanguage prompt request message command query"
FORM_NAMES = (
    "form logicalform lf semanticparse seqlogical parse meaningrepresentation mr target tgt output program sql funql "
    "toolcall functioncall call json tree completion query label"
)


def _plain(name: Any) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


@dataclass(frozen=True)
class Columns:
    """Names that the user gave, if any. Letter case, spaces and underscores do not count."""

    text: str | None = None
    form: str | None = None

    @property
    def is_given(self) -> bool:
        return bool(self.text or self.form)

    def _locate(self, names: Sequence[Any]) -> tuple[int | None, int | None]:
        plain = [
            _plain(name) if not re.search(r"[\[{(]", str(name)) or name in (self.text, self.form) else None
            for name in names
        ]

        def first(given: str | None, usual: str, taken: int | None) -> int | None:
            wanted = [_plain(given)] if given else usual.split()
            return next((i for name in wanted for i, found in enumerate(plain) if found == name and i != taken), None)

        text = first(self.text, TEXT_NAMES, first(self.form, "", None))
        return text, first(self.form, FORM_NAMES, text)

    def find(self, names: Sequence[Any]) -> tuple[int, int] | None:
        text, form = self._locate(names)
        return None if text is None or form is None else (text, form)

    def knows_any(self, names: Sequence[Any]) -> bool:
        return self._locate(names) != (None, None)

    def missing(self, names: Sequence[Any]) -> str:
        text, _ = self._locate(names)
        what, given = ("text", self.text) if text is None else ("form", self.form)
        listed = ", ".join(repr(str(name)[:40]) for name in names if name)
        if given:
            return f"there is no column {given!r}, only {listed}"
        return f"the {what} column is missing: none of {listed} names it. Call it {what!r}, or pass --{what}-column"


def add_pair(table: Table, text: Any, form: Any, place: str, graph: Graph | None = None) -> None:
    """A form that is not a string is JSON."""
    problem = next((str(cell) for cell in (text, form) if isinstance(cell, Exception)), None)
    if not problem and not isinstance(text, str):
        problem = f"the sentence is {text!r}, not text"
    if not problem:
        try:
            form = form if isinstance(form, str) else json.dumps(form, ensure_ascii=False)
        except TypeError:
            problem = f"the form is a {type(form).__name__}, neither text nor JSON"
    if not problem and not (text.strip() and form.strip()):
        problem = f"the {'form' if text.strip() else 'sentence'} is empty"
    if problem:
        table.problems.append(f"{place}: {problem}")
    else:
        table.pairs.append(Pair(text.strip(), form.strip(), place, graph))


def add_record(table: Table, record: Any, columns: Columns, place: str) -> None:
    """A record is a mapping, or a sentence and a form in that order. A graph may stand in for the sentence."""
    if isinstance(record, list | tuple) and len(record) == 2:
        record, columns = {"text" if isinstance(record[0], str) else "graph": record[0], "form": record[1]}, Columns()
    if not isinstance(record, Mapping):
        table.problems.append(f"{place}: expected an object with 'text' and 'form', or a pair of them")
    elif found := columns.find(names := list(record)):
        add_pair(table, record[names[found[0]]], record[names[found[1]]], place)
    elif ("graph" in record and "form" in record) or ("g_adj" in record and "seq" in record):
        try:
            graph = Graph.of(record.get("graph", record))
        except GraphparseError as error:
            table.problems.append(f"{place}: {error}")
        else:
            add_pair(table, graph.text, record.get("form", record.get("seq")), place, graph)
    else:
        table.problems.append(f"{place}: {columns.missing(names)}")
