"""Schemas for tool calls: read from a user's definitions, or learnt from the training forms."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from graphparse.errors import GraphparseError
from graphparse.forms.schema import SCALAR_KEYWORDS, Rule, Schema, choices
from graphparse.forms.tree import LEAF, Node

_TOOL_KEYS = ("tool", "tool_name", "function", "intent", "action", "command", "method", "op", "name")
_ARGUMENT_KEYS = ("arguments", "args", "parameters", "params", "input", "slots")
_UNIONS = ("anyOf", "oneOf", "allOf", "$ref")
_NOTES = {"$schema", "$id", "$comment", "$defs", "definitions", "title", "description", "default", "examples"}
_NOTES |= {"deprecated", "readOnly", "writeOnly", "discriminator"}
_ENFORCED = {"type", "enum", "const", "properties", "required", "additionalProperties", "items", "minItems", "maxItems"}


def tool_key(node: Node, at_top: bool) -> Node | None:
    """The key that names a call's tool. A bare `name` may be anybody's, so it counts only beside arguments."""
    keys = {child.label: child for child in node.children} if node.kind == "object" else {}
    has_arguments = any(name in keys and keys[name].children[0].kind == "object" for name in _ARGUMENT_KEYS)
    for name in _TOOL_KEYS:
        if (
            name in keys
            and keys[name].children[0].label.startswith('"')
            and (has_arguments or (at_top and name != "name"))
        ):
            return keys[name]
    return None


def calls(node: Node, at_top: bool = True) -> Iterator[tuple[Node, Node]]:
    """Each call in the tree, with the key that names its tool."""
    if key := tool_key(node, at_top):
        yield node, key
    for child in node.children:
        yield from calls(child, at_top and node.kind == "array")


def learn_schema(trees: Sequence[Node]) -> Rule | None:
    """A tool takes only the keys seen with it, each with the types seen there. None where the forms are not calls."""
    found = [call for tree in trees for call in calls(tree)]
    if not found:
        return None
    named = {id(node): key for node, key in found}
    places: dict[tuple[str, ...], dict[str, Rule]] = {}  # where a value stands -> its alternatives, by type or tool

    def reference(place: tuple[str, ...]) -> Rule:
        places.setdefault(place, {})
        return {"$ref": f"#/$defs/{numbers.setdefault(place, len(numbers))}"}

    def add(node: Node, place: tuple[str, ...]) -> Rule:
        result, alternatives = reference(place), places[place]
        if node.kind == LEAF:
            kind = {'"': "string", "t": "boolean", "f": "boolean", "n": "null"}.get(node.label[0], "number")
            alternatives[kind] = {"type": kind}
        elif node.kind == "array":
            rule = alternatives.setdefault(
                "array", {"type": "array", "items": reference((*place, "[]")), "minItems": 1}
            )
            rule["minItems"] = min(rule["minItems"], len(node.children))
            for child in node.children:
                add(child, (*place, "[]"))
        else:
            key = named.get(id(node))
            if key:  # a call may nest wherever any call was seen
                alternatives["call"] = reference(("calls",))
                alternatives, place = places["calls",], (key.children[0].label,)
            labels = [child.label for child in node.children]
            rule = alternatives.setdefault(place[0] if key else "object", {"type": "object", "properties": {}})
            if key:
                rule["required"] = [
                    label
                    for label in rule.get("required", labels)
                    if label == key.label or (label in labels and label in _ARGUMENT_KEYS)
                ]
            for child in node.children:
                value = child.children[0]
                is_name = child is key
                rule["properties"][child.label] = (
                    {"const": json.loads(value.label)}
                    if is_name
                    else add(value, (place[0], "in" if key else "under", child.label))
                )
        return result

    numbers: dict[tuple[str, ...], int] = {}
    for tree in trees:
        add(tree, ("root",))
    root = reference(("root",))
    definitions = {
        str(numbers[place]): {"anyOf": list(options.values())} if options else False
        for place, options in places.items()
    }
    return {**root, "$defs": definitions}


def _moved(schema: Rule, name: str) -> Rule:
    """The schema with its references rewritten for a place under another's $defs."""
    return dict(json.loads(json.dumps(schema).replace('"$ref": "#', f'"$ref": "#/$defs/{name}')))


def either_schema(*schemas: Rule) -> Rule:
    definitions = {str(number): _moved(schema, str(number)) for number, schema in enumerate(schemas)}
    return {"anyOf": [{"$ref": f"#/$defs/{name}"} for name in definitions], "$defs": definitions}


def user_schema(document: Any, trees: Sequence[Node]) -> Rule:
    """A JSON Schema or a list of tool definitions, as a schema that the search can enforce."""
    from jsonschema import Draft202012Validator, SchemaError

    if isinstance(document, dict) and isinstance(document.get("tools"), list):
        document = document["tools"]
    schema = _from_definitions(document, trees) if isinstance(document, list) else document
    try:
        Draft202012Validator.check_schema(schema)
        _check_enforceable(Schema(schema))
    except SchemaError as error:
        raise GraphparseError(f"the schema is not valid JSON Schema at {error.json_path}: {error.message}") from None
    except (KeyError, TypeError, RecursionError):
        raise GraphparseError("the schema has a $ref that leads nowhere in its own file, or only to itself") from None
    return dict(schema)


def _from_definitions(tools: list[Any], trees: Sequence[Node]) -> Rule:
    """Definitions in the layouts of OpenAI, Anthropic and MCP, inside the envelope that the training forms use."""
    found = [call for tree in trees for call in calls(tree)]
    name_key = Counter(key.label for _, key in found).most_common(1)[0][0] if found else "name"
    used = Counter(child.label for node, _ in found for child in node.children if child.label in _ARGUMENT_KEYS)
    arguments_key = used.most_common(1)[0][0] if used else None if found else "arguments"
    definitions: Rule = {}
    alternatives = []
    for number, tool in enumerate(tools):
        tool = tool.get("function", tool) if isinstance(tool, dict) else None
        if not isinstance(tool, dict) or not isinstance(tool.get("name"), str):
            raise GraphparseError(f"tool definition {number + 1} in the schema has no name")
        given: Rule = next((tool[key] for key in ("parameters", "input_schema", "inputSchema") if tool.get(key)), {})
        arguments = definitions[str(number)] = _moved({"type": "object", "properties": {}, **given}, str(number))
        if arguments_key:
            required = [arguments_key] if arguments.get("required") or used[arguments_key] == len(found) else []
            arguments = {"properties": {arguments_key: {"$ref": f"#/$defs/{number}"}}, "required": required}
        properties = {name_key: {"const": tool["name"]}, **arguments["properties"]}
        alternatives.append(
            {"type": "object", "properties": properties, "required": [name_key, *arguments.get("required", [])]}
        )
    call = {"$ref": "#/$defs/call"}
    lists = [{"type": "array", "items": call, "minItems": 1}] if any(tree.kind == "array" for tree in trees) else []
    return {"anyOf": [call, *lists], "$defs": {**definitions, "call": {"anyOf": alternatives}}}


def _are_disjoint(schema: Schema, first: Rule, second: Rule) -> bool:
    """Whether two alternatives differ in type, in their listed values, or in those of a required key."""
    types = [
        {"number" if t == "integer" else t for t in ([r["type"]] if isinstance(r["type"], str) else r["type"])}
        for r in (first, second)
        if "type" in r
    ]
    if len(types) == 2 and types[0].isdisjoint(types[1]):
        return True
    if (mine := choices(first)) and (theirs := choices(second)):
        return not any(choice in theirs for choice in mine)
    shared = set(first.get("required", ())) & set(second.get("required", ()))
    return any(
        all(
            _are_disjoint(schema, a, b)
            for a in schema.alternatives(first.get("properties", {}).get(key, True))
            for b in schema.alternatives(second.get("properties", {}).get(key, True))
        )
        for key in shared
    )


def subschemas(rule: Rule | bool, path: str = "#") -> Iterator[tuple[str, Rule]]:
    if isinstance(rule, dict):
        yield path, rule
        for keyword in ("properties", "$defs", "definitions"):
            for name, inner in rule.get(keyword, {}).items():
                yield from subschemas(inner, f"{path}/{keyword}/{name}")
        for keyword in ("anyOf", "oneOf", "allOf"):
            for index, inner in enumerate(rule.get(keyword, ())):
                yield from subschemas(inner, f"{path}/{keyword}/{index}")
        for keyword in ("items", "additionalProperties"):
            yield from subschemas(rule.get(keyword, True), f"{path}/{keyword}")


def _check_enforceable(schema: Schema) -> None:
    from jsonschema import Draft202012Validator

    for path, rule in subschemas(schema.document):
        keywords = {keyword for keyword in rule.keys() - _NOTES if not keyword.startswith("x-")}
        refused = sorted(keywords - _ENFORCED - SCALAR_KEYWORDS - set(_UNIONS))
        if len(keywords) > 1:
            refused += [f"{keyword} beside other keywords" for keyword in _UNIONS if keyword in keywords]
        if not rule.get("$ref", "#").startswith("#"):
            refused.append("$ref to another file")
        if len(rule.get("allOf", ())) > 1:
            refused.append("allOf with several members")
        if "format" in rule and rule["format"] not in Draft202012Validator.FORMAT_CHECKER.checkers:
            refused.append(f"format {rule['format']!r}")
        if any(isinstance(choice, dict | list) for choice in choices(rule) or ()):
            refused.append("enum or const with objects or arrays")
        options = [] if refused else list(schema.alternatives(rule))
        if "oneOf" in rule and not all(_are_disjoint(schema, *pair) for pair in combinations(options, 2)):
            refused.append("oneOf with alternatives that may overlap (use anyOf)")
        if refused:
            raise GraphparseError(f"the search cannot enforce {refused[0]}, at {path} in the schema; remove it there")
