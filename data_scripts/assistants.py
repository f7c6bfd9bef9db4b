"""Rasa's NLU YAML and Snips' JSON, as intent/slot trees."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import yaml

from graphparse.data_scripts.pairs import Pair, Table
from graphparse.errors import DataError
from graphparse.forms.brackets import Brackets
from graphparse.forms.tree import LEAF, Node

_ANNOTATION = re.compile(r"\[([^\[\]]+)\](?:\(([^:()]+)(?::([^()]+))?\)|(\{[^{}]*\})|(\[\{.*?\}\]))")
_SPELLING = Brackets(spacing={"\t": True})

Chunk = tuple[str, str | None]  # text, and its slot's label if it has one


def _label(prefix: str, name: str) -> str:
    return f"{prefix}:" + re.sub(r"[\s\[\]]+", "_", name.strip())


def _add(table: Table, intent: str, chunks: list[Chunk], place: str) -> None:
    children = []
    for text, slot in chunks:
        if words := " ".join(text.split()):
            children.append(Node("slot", slot, (Node(LEAF, words),)) if slot else Node(LEAF, words))
    if not children:
        table.problems.append(f"{place}: the example is empty")
        return
    form = (
        "out_of_scope"
        if intent == "out_of_scope"
        else _SPELLING.write(Node("intent", _label("IN", intent), tuple(children)))
    )
    table.pairs.append(Pair("".join(text for text, _ in chunks).strip(), form, place))


def _note_unused(table: Table, unused: Counter[str]) -> None:
    if unused := +unused:
        table.notes.append(
            f"{table.name}: left unused: " + ", ".join(f"{count} {what}" for what, count in unused.items())
        )


def _fields(node: Any) -> dict[str, Any]:
    return {key.value: value for key, value in node.value} if isinstance(node, yaml.MappingNode) else {}


def _examples(node: Any, unused: Counter[str]) -> Iterator[tuple[int, str | None]]:
    """(line, example), with None for a line that is not one."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            fields = _fields(item)
            unused["metadata entries"] += "metadata" in fields
            text = fields.get("text", item).value
            yield item.start_mark.line + 1, text.strip() if isinstance(text, str) else None
    elif isinstance(node, yaml.ScalarNode):
        for number, line in enumerate(node.value.split("\n"), node.start_mark.line + 1 + (node.style == "|")):
            if line.strip():
                yield number, line.strip()[1:].strip() if line.strip()[0] == "-" else None


def add_rasa(table: Table, text: str) -> None:
    """An entity with a role becomes the slot `entity.role`, and the intent `out_of_scope` is out of scope."""
    try:  # as nodes, which keep their lines, and `yes` and `007` as typed
        document = _fields(yaml.compose(text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise DataError(
            f"{table.name}, line {mark.line + 1 if mark else 1}: not YAML: {getattr(error, 'problem', error)}"
        ) from None
    if not isinstance(document.get("nlu"), yaml.SequenceNode):
        raise DataError(f"{table.name}, line 1: a YAML file must be Rasa's NLU data, with a list under `nlu`")
    unused = Counter({f"`{key}` section": 1 for key in document.keys() - {"nlu", "version"}})
    slots: defaultdict[str, set[str]] = defaultdict(set)  # entity -> its slots' labels
    synonyms: dict[str, str] = {}
    lookups: defaultdict[str, list[str]] = defaultdict(list)
    for item in document["nlu"].value:
        fields = _fields(item)
        kind = next((kind for kind in ("intent", "synonym", "lookup", "regex") if kind in fields), None)
        if kind is None or not isinstance(name := fields[kind].value, str) or "examples" not in fields:
            table.problems.append(
                f"{table.name}, line {item.start_mark.line + 1}: expected an intent or the like, with examples"
            )
            continue
        unused["metadata entries"] += "metadata" in fields
        for line, example in _examples(fields["examples"], unused):
            place = f"{table.name}, line {line}"
            if example is None:
                table.problems.append(f"{place}: an example starts with '- '")
            elif kind == "intent":
                try:
                    _add(table, name, list(_chunks(example, table, slots, unused)), place)
                except (ValueError, KeyError, TypeError, IndexError):
                    table.problems.append(f'{place}: an annotation is not of the form [text]{{"entity": "name"}}')
            elif kind == "synonym":
                synonyms[example.lower()] = name
            elif kind == "lookup":
                lookups[name].append(example)
            else:
                unused["regular expressions"] += 1
    for label in set().union(*slots.values()) if synonyms else ():
        table.synonyms[label] = synonyms | table.synonyms.get(label, {})
    unused["synonyms"] += 0 if slots else len(synonyms)
    for entity, values in lookups.items():
        table.lookups |= dict.fromkeys(sorted(slots[entity]), values)
        unused["lookup values of entities that no example has"] += 0 if slots[entity] else len(values)
    _note_unused(table, unused)


def _chunks(example: str, table: Table, slots: defaultdict[str, set[str]], unused: Counter[str]) -> Iterator[Chunk]:
    end = 0
    for match in _ANNOTATION.finditer(example):
        text, entity, value, single, several = match.groups()
        first, *others = (
            json.loads(several or f"[{single}]") if entity is None else [{"entity": entity, "value": value}]
        )
        unused["second entities on one span"] += len(others)
        unused["entity groups"] += "group" in first
        label = _label("SL", ".".join(filter(None, (first["entity"], first.get("role")))))
        slots[first["entity"]].add(label)
        if first.get("value") not in (None, text):
            table.synonyms.setdefault(label, {})[text.lower()] = first["value"]
        yield from ((example[end : match.start()], None), (text, label))
        end = match.end()
    yield example[end:], None


def add_snips(table: Table, document: dict[str, Any]) -> None:
    """Slots are named by `slot_name`. An entity's values and synonyms serve each slot that has it."""
    slots: defaultdict[str, set[str]] = defaultdict(set)
    unused: Counter[str] = Counter()
    place = table.name
    try:
        for intent, content in document["intents"].items():
            for number, utterance in enumerate(content["utterances"], 1):
                place, chunks = f"{table.name}, {intent} utterance {number}", []
                for chunk in utterance["data"]:
                    label = _label("SL", chunk["slot_name"]) if "slot_name" in chunk else None
                    chunks.append((chunk["text"], label))
                    if label:
                        slots[chunk["entity"]].add(label)
                _add(table, intent, chunks, place)
        for name, entity in document.get("entities", {}).items():
            place, entries = f"{table.name}, entity {name}", entity.get("data", [])
            values = {
                text: entry["value"] for entry in entries for text in (entry["value"], *entry.get("synonyms", ()))
            }
            unused["values of entities that no utterance has"] += 0 if slots[name] else len(values)
            unused["built-in entities (their slots stay text)"] += name.startswith("snips/")
            unused["closed value lists (their slots take new values too)"] += (
                entity.get("automatically_extensible") is False
            )
            for label in sorted(slots[name]) if values else ():
                table.lookups.setdefault(label, []).extend(values)
                if entity.get("use_synonyms", True):
                    table.synonyms.setdefault(label, {}).update({text.lower(): value for text, value in values.items()})
    except (KeyError, TypeError, AttributeError) as error:
        raise DataError(f"{place}: not in Snips' dataset format ({error!r})") from None
    _note_unused(table, unused)
