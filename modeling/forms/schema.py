"""The part of JSON Schema that the search enforces, one step at a time."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from graphparse.forms.tree import LEAF, Node

Rule = dict[str, Any]
# The rules that a node may still satisfy, each with the index of the parent's rule that asks for it.
Alive = tuple[tuple[Rule, int], ...]

SCALAR_KEYWORDS = frozenset(
    [
        "minimum",
        "maximum",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "multipleOf",
        "minLength",
        "maxLength",
        "pattern",
        "format",
    ]
)
_TYPES = {str: ("string",), bool: ("boolean",), int: ("integer", "number"), float: ("number",), type(None): ("null",)}


def _has_type(rule: Rule, *types: str) -> bool:
    allowed = rule.get("type", types)
    return any(name in types for name in ([allowed] if isinstance(allowed, str) else allowed))


def choices(rule: Rule) -> list[Any] | None:
    return [rule["const"]] if "const" in rule else rule.get("enum")


def _accepts(rule: Rule, value: Any) -> bool:
    if not _has_type(rule, *_TYPES[type(value)]):
        return False
    if (listed := choices(rule)) is not None and not any(
        value == choice and isinstance(value, bool) == isinstance(choice, bool) for choice in listed
    ):
        return False
    if SCALAR_KEYWORDS.isdisjoint(rule):
        return True
    from jsonschema import Draft202012Validator as Validator  # slow to import, and few schemas need it

    limits = {keyword: rule[keyword] for keyword in SCALAR_KEYWORDS & rule.keys()}
    return bool(Validator(limits, format_checker=Validator.FORMAT_CHECKER).is_valid(value))


class Schema:
    """Follows every alternative of a schema at once, so keys may come in any order."""

    def __init__(self, document: Rule) -> None:
        self.document = document
        self.start: Alive = tuple((rule, 0) for rule in self.alternatives(document))

    def alternatives(self, rule: Rule | bool) -> Iterator[Rule]:
        """The rule with its references followed and its unions spread out."""
        if isinstance(rule, bool):
            yield from [{}] * rule
        elif "$ref" in rule:
            target: Any = self.document
            for part in rule["$ref"].split("/")[1:]:
                target = target[part.replace("~1", "/").replace("~0", "~")]
            yield from self.alternatives(target)
        elif union := rule.get("anyOf", rule.get("oneOf", rule.get("allOf"))):
            for member in union:
                yield from self.alternatives(member)
        else:
            yield rule

    def enter(self, alive: Alive, parent: str, count: int, kind: str, label: str) -> Alive:
        """The rules for a new child, under a node of kind `parent` that has `count` children. Empty if none fits."""
        options = []
        for index, (rule, _) in enumerate(alive):
            if parent == "object":
                others = rule.get("additionalProperties", "properties" not in rule)
                inner = rule.get("properties", {}).get(label, others)
            elif parent == "array":
                inner = count < rule.get("maxItems", count + 1) and rule.get("items", True)
            else:
                inner = rule
            options += [(option, index) for option in self.alternatives(inner)]
        if kind == LEAF:
            value = json.loads(label)
            return tuple(option for option in options if _accepts(option[0], value))
        return tuple(o for o in options if kind == "key" or (_has_type(o[0], kind) and choices(o[0]) is None))

    @staticmethod
    def leave(alive: Alive, inner: Alive, kind: str, children: Sequence[Node]) -> Alive:
        """The parent's rules that survive a finished child. Empty if the child is not complete."""
        keys = {child.label for child in children}
        kept = {
            index
            for rule, index in inner
            if (kind != "object" or keys.issuperset(rule.get("required", ())))
            and (kind != "array" or len(children) >= rule.get("minItems", 0))
        }
        return tuple(entry for index, entry in enumerate(alive) if index in kept)
