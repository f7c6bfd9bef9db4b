"""Which notation a data set is in."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any, NamedTuple

from graphparse.errors import FormError, GraphparseError
from graphparse.forms.brackets import Brackets
from graphparse.forms.json_values import JsonValues
from graphparse.forms.notation import Notation
from graphparse.forms.plain import PlainTokens
from graphparse.forms.sexpr import SExpressions
from graphparse.forms.terms import Terms
from graphparse.forms.tree import LEAF, OUT_OF_SCOPE

NOTATIONS: dict[str, type[Notation]] = {n.name: n for n in (Brackets, JsonValues, SExpressions, Terms, PlainTokens)}
SAMPLE = 2000


class Votes(NamedTuple):
    """Of some forms: how many a notation reads, how many of those are more than an atom, and how many it refuses."""

    read: int
    nested: int
    refused: int


def _votes(notation: Notation, forms: Sequence[str]) -> Votes:
    """Out-of-scope rows fit any notation, and have no vote."""
    kinds = []
    for form in forms:
        with suppress(FormError):
            kinds.append(notation.read(form).kind)
    read = len(kinds) - kinds.count(OUT_OF_SCOPE)
    return Votes(read, read - kinds.count(LEAF), len(forms) - len(kinds))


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
        votes, notation = max(((_votes(n, sample), n) for n in structured), key=lambda pair: pair[0][:2])
        if votes.read < votes.refused or not votes.nested:
            notation = plain
    notation.fit(distinct[:: max(1, len(distinct) // (5 * SAMPLE))])
    return notation


def notation_to_dict(notation: Notation) -> dict[str, Any]:
    return {"name": notation.name, **asdict(notation)}


def notation_from_dict(data: dict[str, Any]) -> Notation:
    return NOTATIONS[data["name"]](**{key: value for key, value in data.items() if key != "name"})
