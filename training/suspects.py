"""The training rows that are probably mislabelled."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from graphparse.data_scripts.pairs import Pair
from graphparse.forms.notation import Notation
from graphparse.training.candidate_files import Question


def suspects(notation: Notation, pairs: Sequence[Pair], questions: Sequence[Question]) -> list[dict[str, object]]:
    """The rows that a model which had not seen them got wrong, first those where it most prefers its own form.

    A slip is small and seldom repeated. A form far from the model's, or given again for the same sentence, is more
    often a rare construction.
    """
    rows, repeats = [], Counter((pair.key, pair.form) for pair in pairs)
    for pair, question in zip(pairs, questions, strict=True):
        if question.candidates and not question.is_right:
            best = question.candidates[0]
            # A form out of the model's reach is as often rare as wrong. Past a point, a lower score says no more.
            doubt = 6.0 if question.gold_score is None else min(best.score - question.gold_score, 9.0)
            unease = max(0.0, -best.score - 0.06 * best.steps)
            given, found = (Counter(notation.tokens(tree)) for tree in (notation.read(pair.form), best.tree))
            distance = max((given - found).total(), (found - given).total(), 1)
            doubt -= 8 * unease + min(distance - 1, 4) + 3 * (repeats[pair.key, pair.form] > 1)
            rows.append((doubt, {"place": pair.place, "text": pair.text, "form": pair.form, "predicted": best.form}))
    return [record | {"doubt": round(doubt, 2)} for doubt, record in sorted(rows, key=lambda row: -row[0])]
