"""Lines of input as they arrive, in flat memory."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterator
from io import IncrementalNewlineDecoder
from typing import TYPE_CHECKING, Any

from graphparse.errors import GraphparseError, InputError
from graphparse.result import ParseResult
from graphparse.words import MAX_CHARACTERS

if TYPE_CHECKING:
    from graphparse.parser import SemanticParser

READ_BYTES = 1 << 16
LONGEST_KEPT = 1 << 20  # of one line, which may be a graph's JSON

Line = str | InputError


def line_batches(stream: Any, encoding: str) -> Iterator[list[Line]]:
    """Each batch is the whole lines that one read gives, so a pipe's line is answered without waiting for more."""
    try:
        decoder = IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("surrogateescape"), translate=True)
    except LookupError:
        raise GraphparseError(f"unknown encoding {encoding!r}") from None

    def line(text: str, skipped: int) -> Line:
        if skipped:
            return InputError(f"the input has {len(text) + skipped:,} characters; the limit is {MAX_CHARACTERS:,}")
        if re.search("[\0\udc80-\udcff]", text):
            return InputError(f"this is not {encoding.removesuffix('-sig')} text; name its encoding with --encoding")
        return text

    rest, skipped = "", 0
    while True:
        data = stream.read1(READ_BYTES)
        try:
            *lines, rest = (rest + decoder.decode(data, final=not data)).split("\n")
        except UnicodeError as error:
            raise GraphparseError(f"the input is not {encoding} text ({error})") from None
        if not data and (rest or skipped):
            lines.append(rest)
        if lines:
            yield [line(lines[0], skipped), *(line(text, 0) for text in lines[1:])]
            skipped = 0
        if not data:
            return
        if len(rest) > LONGEST_KEPT:
            rest, skipped = "", skipped + len(rest)


def parse_lines(parser: SemanticParser, lines: list[Any], **options: Any) -> Iterator[ParseResult]:
    """A result for each line. A model of ready-made graphs reads one graph's JSON a line."""

    def graph(line: Line) -> Any:
        try:
            return json.loads(line) if isinstance(line, str) and line.strip() else line
        except ValueError as error:
            return InputError(f"this model reads graphs, and the line is not JSON ({error})")

    inputs = list(map(graph, lines)) if parser.processor.reads_graphs else lines
    results = iter(
        parser.predict([item for item in inputs if not isinstance(item, InputError)], errors="record", **options)
    )
    return (
        ParseResult("", "error", error=str(item)) if isinstance(item, InputError) else next(results) for item in inputs
    )
