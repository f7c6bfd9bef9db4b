"""Questions with their candidates, and the JSON Lines files that hold them (docs/formats.md)."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphparse.candidates import Candidate
from graphparse.checkpoint import FORMAT_VERSION, check_version
from graphparse.data_scripts.reader import numbered_lines, read_json, read_text
from graphparse.errors import DataError, FormError
from graphparse.forms.matching import exact_match
from graphparse.forms.notation import Notation


@dataclass
class Question:
    """`rights` says which candidates match `gold`. `gold_score` is the generator's score for it, where it has one."""

    text: str
    gold: str | None
    candidates: list[Candidate]
    rights: list[bool]
    gold_score: float | None = None

    @classmethod
    def of(
        cls,
        notation: Notation,
        text: str,
        gold: str | None,
        candidates: list[Candidate],
        gold_score: float | None = None,
    ) -> Question:
        tree = None if gold is None else notation.read(gold)
        rights = [tree is not None and exact_match(notation, tree, candidate.tree) for candidate in candidates]
        return cls(text, gold, candidates, rights, gold_score)

    def reordered(self, candidates: list[Candidate]) -> Question:
        right = {c.form: is_right for c, is_right in zip(self.candidates, self.rights, strict=True)}
        return Question(self.text, self.gold, candidates, [right[c.form] for c in candidates], self.gold_score)

    @property
    def is_right(self) -> bool:
        return self.rights[:1] == [True]


def write_questions(path: Path, questions: Iterable[Question]) -> None:
    """The file appears whole or not at all."""
    partial = path.with_name(path.name + ".part")
    with partial.open("w", encoding="utf-8") as file:
        for question in questions:
            record = {"format_version": FORMAT_VERSION, "text": question.text, "gold": question.gold}
            candidates = [{"form": c.form, "score": c.score, "steps": c.steps} for c in question.candidates]
            print(json.dumps(record | {"gold_score": question.gold_score, "candidates": candidates}), file=file)
    partial.replace(path)


def read_records(path: str | Path, needs_gold: bool = True) -> list[dict[str, Any]]:
    """Checked records, each with its `place`, and with every candidate as an object and every form as text."""

    def as_form(form: Any) -> str:
        return form if isinstance(form, str) else json.dumps(form, ensure_ascii=False)

    records = []
    for number, line in numbered_lines(read_text(path)):
        record, place = read_json(line, str(path), number), f"{path}, line {number}"
        if not (
            isinstance(record, dict)
            and isinstance(record.get("text"), str)
            and isinstance(record.get("candidates"), list)
        ):
            raise DataError(f"{place}: expected an object with a 'text' and a list of 'candidates'")
        check_version(record.get("format_version", FORMAT_VERSION), place)
        candidates = [c if isinstance(c, dict) and "form" in c else {"form": c} for c in record["candidates"]]
        if not all(isinstance(score := c.get("score", 0), int | float) and math.isfinite(score) for c in candidates):
            raise DataError(f"{place}: a candidate's score is not a finite number")
        gold = None if record.get("gold") is None else as_form(record["gold"])
        if needs_gold and gold is None:
            raise DataError(f"{place}: there is no 'gold' form")
        records.append(
            record
            | {"place": place, "gold": gold, "candidates": [c | {"form": as_form(c["form"])} for c in candidates]}
        )
    if not records:
        raise DataError(f"{path}, line 1: it is empty")
    return records


def to_questions(records: Sequence[dict[str, Any]], notation: Notation) -> tuple[list[Question], int]:
    """The questions, best candidate first, and the number of candidates left out as malformed or repeated."""
    questions, left_out = [], 0
    for record in records:
        distinct: dict[Any, Candidate] = {}
        for given in sorted(record["candidates"], key=lambda candidate: -candidate.get("score", 0)):
            try:
                tree = notation.read(given["form"])
            except FormError:
                continue
            distinct.setdefault(
                notation.strict_key(tree),
                Candidate(given["form"], given.get("score", 0.0), tree, given.get("steps", 0)),
            )
        left_out += len(record["candidates"]) - len(distinct)
        try:
            questions.append(
                Question.of(notation, record["text"], record["gold"], list(distinct.values()), record.get("gold_score"))
            )
        except FormError as error:
            raise DataError(f"{record['place']}: the gold form is malformed: {error}") from None
    return questions, left_out
