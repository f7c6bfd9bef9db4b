"""Which notation a data set is in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from graphparse.errors import FormError, GraphparseError
from graphparse.forms.brackets import Brackets
from graphparse.forms.json_values import JsonValues
from graphparse.forms.notation import Notation
from graphparse.forms.plain import PlainTokens
from graphparse.forms.sexpr import SExpressions
from graphparse.forms.terms import Terms
from graphparse.forms.tree import OUT_OF_SCOPE

NOTATIONS: dict[str, type[Notation]] = {n.name: n for n in (Brackets, JsonValues, SExpressions, Terms, PlainTokens)}
SAMPLE = 2000


def _votes(notation: Notation, forms: Sequence[str]) -> tuple[int, int]:
    """How many of the forms it reads, and how many it refuses. Out-of-scope rows fit any notation and have no vote."""
    read = refused = 0
    for form in forms:
        try:
            read += notation.read(form).kind != OUT_OF_SCOPE
        except FormError:
            refused += 1
    return read, refused


def detect_notation(forms: Sequence[str], name: str | None = None) -> Notation:
    """The notation that most forms fit, with their spelling. Plain tokens serve only where no other reads half."""
    if name is not None and name not in NOTATIONS:
        raise GraphparseError(f"unknown notation {name!r}; choose from {', '.join(NOTATIONS)}")
    distinct = list(dict.fromkeys(forms))
    sample = forms[:: max(1, len(forms) // SAMPLE)]
    doubled = [form for form in distinct if "''" in form or '""' in form or "\\'" in form or '\\"' in form]

    def spelt(kind: type[Notation]) -> Notation:
        """With the way of escaping quotes that reads more of the forms that show one."""
        usual = kind()
        return max(usual, kind(doubles_quotes=not usual.doubles_quotes), key=lambda n: _votes(n, doubled[:SAMPLE])[0])

    if name:
        notation = spelt(NOTATIONS[name])
    else:
        *structured, plain = map(spelt, NOTATIONS.values())
        (read, refused), notation = max(((_votes(n, sample), n) for n in structured), key=lambda pair: pair[0][0])
        if read < refused:
            notation = plain
    notation.fit(distinct[:: max(1, len(distinct) // (5 * SAMPLE))])
    return notation


def notation_to_dict(notation: Notation) -> dict[str, Any]:
    return {"name": notation.name, **asdict(notation)}


def notation_from_dict(data: dict[str, Any]) -> Notation:
    return NOTATIONS[data["name"]](**{key: value for key, value in data.items() if key != "name"})
