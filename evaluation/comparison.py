"""What one system's predictions fixed and broke, beside another's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from graphparse.data_scripts.checking import require_sound
from graphparse.data_scripts.pairs import Table
from graphparse.evaluation.metrics import Prediction, judge
from graphparse.evaluation.statistics import sign_test

SIGNIFICANCE = 0.05


def compare(table: Table, old: Sequence[Prediction], new: Sequence[Prediction]) -> dict[str, Any]:
    """The verdict is 'better' or 'worse' only where McNemar's exact test finds the difference significant."""
    notation, gold = require_sound(table), [pair.form for pair in table.pairs]
    before, after = ([outcome.is_right for outcome in judge(notation, gold, side)] for side in (old, new))
    changes: dict[str, list[dict[str, str]]] = {"fixed": [], "broken": []}
    for row, pair in enumerate(table.pairs):
        if before[row] != after[row]:
            first = {
                name: forms if isinstance(forms, str) else "".join(forms[:1])
                for name, forms in (("old", old[row]), ("new", new[row]))
            }
            changes["fixed" if after[row] else "broken"].append(
                {"place": pair.place, "text": pair.text, "gold": pair.form, **first}
            )
    fixed, broken = map(len, changes.values())
    p_value = sign_test(fixed, broken)
    return {
        "count": len(gold),
        "old_exact_match": sum(before) / len(gold),
        "new_exact_match": sum(after) / len(gold),
        "p_value": p_value,
        "verdict": "no clear difference" if p_value >= SIGNIFICANCE else "better" if fixed > broken else "worse",
        **changes,
    }
