import json
import random

import jsonschema
import pytest
from support import grammar_of, random_tree, rebuild

from graphparse.errors import FormError, GraphparseError

PAIRS = [
    ("den to 21", '{"name": "heat", "arguments": {"room": "den", "value": 21}}'),
    ("play jazz", '{"name": "play", "arguments": {"title": "jazz"}}'),
]
HEAT = {
    "type": "object",
    "properties": {"room": {"$ref": "#/$defs/Room"}, "value": {"type": "integer", "minimum": 5, "maximum": 30}},
    "required": ["room", "value"],
    "$defs": {"Room": {"enum": ["den", "hall"]}},
}
PLAY = {
    "type": "object",
    "properties": {"title": {"type": "string"}, "on": {"type": "array", "items": {"type": "boolean"}, "maxItems": 2}},
}
DIAL = {"type": "object", "properties": {"who": {"type": "string"}}, "required": ["who"]}
TOOLS = [
    {"type": "function", "function": {"name": "heat", "parameters": HEAT}},
    {"name": "play", "input_schema": PLAY},
    {"name": "dial", "inputSchema": DIAL},
]


def random_calls(grammar):
    rng = random.Random(0)
    trees = filter(None, (random_tree(grammar, "hall or attic to 7, 7.5 or 99", rng) for _ in range(500)))
    return [json.loads(grammar.notation.write(tree)) for tree in trees]


def test_every_reachable_call_obeys_the_tool_definitions():
    calls = random_calls(grammar_of(PAIRS, schema=TOOLS))
    assert {call["name"] for call in calls} == {"heat", "play", "dial"}
    for call in calls:
        schema = {"heat": HEAT, "play": PLAY, "dial": DIAL}[call["name"]]
        jsonschema.validate(call["arguments"], schema | {"additionalProperties": False})


def test_without_a_schema_a_tool_takes_only_its_own_keys():
    keys = {"heat": set(), "play": set()}
    for call in random_calls(grammar_of(PAIRS)):
        keys[call["name"]] |= call["arguments"].keys()
    assert keys == {"heat": {"room", "value"}, "play": {"title"}}


def test_a_plain_json_schema_with_a_union():
    variants = [
        {"type": "object", "properties": {"k": {"const": k}, "n": {"type": t}}, "required": ["k", "n"]}
        for k, t in (("a", "number"), ("b", "null"))
    ]
    grammar = grammar_of([("a 3", '{"k": "a", "n": 3}')], schema={"oneOf": variants})
    assert rebuild(grammar, "b", '{"n": null, "k": "b"}')
    with pytest.raises(FormError):
        rebuild(grammar, "b 3", '{"n": 3, "k": "b"}')


@pytest.mark.parametrize(
    ("schema", "named"),
    [
        ({"type": "array", "uniqueItems": True}, "uniqueItems"),
        ({"properties": {"a": {"not": {"type": "string"}}}}, "not, at #/properties/a"),
        ({"oneOf": [{"type": "number"}, {"type": "integer"}]}, "oneOf"),
        ({"$ref": "other.json"}, "its own file"),
        ({"type": "string", "format": "colour"}, "colour"),
        ({"type": "strng"}, "not valid JSON Schema"),
        ({"$ref": "#/$defs/gone"}, "leads nowhere"),
    ],
)
def test_what_cannot_be_enforced_is_refused(schema, named):
    with pytest.raises(GraphparseError, match=named):
        grammar_of(PAIRS, schema=schema)


def test_the_tool_is_decoded_first_and_written_where_the_data_has_it():
    form = '{"arguments": {"on": true}, "name": "power"}'
    grammar = grammar_of([("on", form)])
    assert grammar.symbols[4].label == "name"
    assert rebuild(grammar, "on", form) == form
