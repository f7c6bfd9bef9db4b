"""What a parse returns."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphparse.candidates import Candidate


@dataclass
class ParseResult:
    """`form` and `tree` are None unless `status` is 'ok'.

    Attributes:
        status: ok, blank, out_of_scope, abstained or error.
        confidence: The probability that the best candidate is exactly right; None where there is no candidate.
        candidates: Distinct forms, best first, each with its log-probability as `score`.
        tree: Nested {"label", "children"}; what comes from the input also has "text", "start" and "end".
        intent: With `slots`, for intent/slot forms.
        error: The cause, where the status is 'error'.
        note: Set where the reranker could not be used.
    """

    text: str
    status: str
    form: str | None = None
    confidence: float | None = None
    candidates: list[Candidate] = field(default_factory=list)
    tree: dict[str, Any] | None = None
    intent: str | None = None
    slots: list[dict[str, Any]] | None = None
    error: str | None = None
    note: str | None = None
    notation: str | None = field(default=None, repr=False)

    @property
    def value(self) -> Any:
        """A JSON form as Python data; None for other notations."""
        return json.loads(self.form) if self.form is not None and self.notation == "json" else None

    def to_dict(self) -> dict[str, Any]:
        optional = {"intent": self.intent, "slots": self.slots, "error": self.error, "note": self.note}
        return {
            "text": self.text,
            "status": self.status,
            "form": self.form,
            "confidence": self.confidence,
            "candidates": [{"form": candidate.form, "score": candidate.score} for candidate in self.candidates],
            "tree": self.tree,
            **{key: value for key, value in optional.items() if value is not None},
        }

    def _repr_svg_(self) -> str | None:
        from graphparse.drawing import draw_tree

        return draw_tree(self.tree) if self.tree else None


def top_slots(intent: dict[str, Any], synonyms: Mapping[str, Mapping[str, str]]) -> Iterator[dict[str, Any]]:
    """The slots right under an intent's node. A nested slot's value is its text; the tree has the rest."""
    for slot in intent["children"]:
        if slot["children"] and slot["label"][:3].upper() == "SL:":
            first = slot["children"][0]
            is_converted = "text" not in slot or "".join(first["label"].split()) != "".join(slot["text"].split())
            is_plain = len(slot["children"]) == 1 and not first["children"]
            value = first["label"] if is_plain and is_converted else slot.get("text")
            yield {
                "name": slot["label"][3:],
                "value": synonyms.get(slot["label"], {}).get(str(value).lower(), value),
                **{key: slot.get(key) for key in ("text", "start", "end")},
            }
