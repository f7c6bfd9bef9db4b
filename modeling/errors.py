"""The errors that graphparse raises for something the caller can put right."""

from __future__ import annotations

from collections.abc import Sequence

SHOWN_PROBLEMS = 20


class GraphparseError(ValueError):
    """Its message names the cause, and the command line prints it without a traceback."""


class FormError(GraphparseError):
    """A logical form that is malformed, or that its sentence cannot produce."""


class InputError(GraphparseError):
    """A sentence that is past the limits, or for which the search found no form."""


class DataError(GraphparseError):
    """Problems in a file of examples, each with its place."""

    @classmethod
    def listing(cls, problems: Sequence[str]) -> DataError:
        lines = list(problems[:SHOWN_PROBLEMS])
        if len(problems) > SHOWN_PROBLEMS:
            lines.append(f"... and {len(problems) - SHOWN_PROBLEMS} more; `graphparse check` lists them all.")
        return cls("\n".join(lines))


class CheckpointError(GraphparseError):
    """A saved parser that is missing, damaged or too new."""
