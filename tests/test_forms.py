import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SHARED, grammar_of, random_tree, rebuild

from graphparse.data_scripts.reader import read_table
from graphparse.errors import FormError
from graphparse.forms.detect import NOTATIONS, detect_notation
from graphparse.forms.grammar import Grammar
from graphparse.forms.matching import exact_match, strict_match

SAMPLES = {
    "brackets": [
        ("rain in Lima?", "[IN:WEATHER rain in [SL:PLACE Lima ] ? ]"),
        ("go to Lily's house", "[IN:GO go to [SL:PLACE [IN:HOME [SL:WHO Lily ] 's house ] ] ]"),
    ],
    "sexpr": [
        ("flights to new york", "( lambda $0 e ( and ( flight $0 ) ( to $0 new_york:ci ) ) )"),
        ("say hi there in boston", '( say "hi there" boston:ci ( ) )'),
    ],
    "terms": [
        ("jobs in c++ or new york", r"job(A), (lang(A,c++); loc(A,'new york')), \+ exp(A)"),
        ("set den to 21", "set(room='den',values=[21,x;y],n>=3)"),
    ],
    "json": [
        ("den to 21", '{"name": "set", "arguments": {"room": "den", "value": 21, "tags": [true, null]}}'),
        ("lock then arm", '[{"name": "lock", "arguments": {}}, {"name": "arm", "arguments": {}}]'),
    ],
    "tokens": [
        ("cities of ohio", "SELECT MAX( c.name ) FROM city WHERE state = 'ohio' ;"),
        ("tickets for O'Brien under 24h", "status:open AND customer = 'O''Brien' AND age<24h"),
    ],
}
FILES = [
    path
    for pattern in ("data/*/*.tsv", "data/*_anonymised/*.txt", "data/graph2seq*/*.jsonl", "assistants/*.jsonl")
    for path in sorted(SHARED.glob(pattern))
]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_notation_is_detected_and_written_as_the_data_spells_it(name):
    grammar = Grammar.from_dict(json.loads(json.dumps(grammar_of(SAMPLES[name]).to_dict(), sort_keys=True)))
    assert grammar.notation.name == name
    for text, form in SAMPLES[name]:
        assert rebuild(grammar, text, form).replace(" ", "") == form.replace(" ", "")
    assert rebuild(grammar, *SAMPLES[name][1]) == SAMPLES[name][1][1]


@pytest.mark.parametrize("path", FILES or [None], ids=lambda path: path and f"{path.parent.name}/{path.name}")
def test_every_benchmark_form_survives_the_round_trip(shared, path, monkeypatch):
    monkeypatch.setattr("graphparse.forms.induction.fit_variable_names", lambda *_: [])  # keep the data's own names
    pairs = [pair[:2] for pair in read_table(path).pairs]
    grammar = grammar_of(pairs)
    notation = grammar.notation
    for text, form in pairs:
        tree, rebuilt = notation.read(form), rebuild(grammar, text, form)
        assert "".join(rebuilt.split()) == "".join(notation.write(tree).split()) == "".join(form.split())
        assert strict_match(notation, tree, notation.read(rebuilt))


@pytest.mark.parametrize("name", SAMPLES)
def test_any_allowed_steps_give_a_form_that_reads_back(name):
    grammar, rng = grammar_of(SAMPLES[name]), random.Random(0)
    text = "say \"O'Brien\\\" [IN:x ] (now) -3,\n'' \\"
    trees = list(filter(None, (random_tree(grammar, text, rng) for _ in range(300))))
    assert len(set(trees)) > 20
    for tree in trees:
        form = grammar.notation.write(tree)
        assert len(form.splitlines()) == 1
        assert strict_match(grammar.notation, grammar.notation.read(form), tree), form
        if name == "json":
            json.loads(form)


@given(
    st.sampled_from(list(NOTATIONS)),
    st.lists(st.sampled_from([*"()[]{},;:'\"\\=. ", "\\+", "[IN:A", "[SL:B", "a", "1", "é", '"k"']) | st.characters()),
)
def test_readers_refuse_or_round_trip_and_never_crash(name, parts):
    notation = NOTATIONS[name]()
    try:
        tree = notation.read("".join(parts))
    except FormError:
        return
    assert strict_match(notation, notation.read(notation.write(tree)), tree)


@pytest.mark.parametrize(
    ("name", "form", "cause"),
    [
        ("terms", "f(a, g(b)", r"expected '\)' but found the end"),
        ("terms", "f('a)", "quote"),
        ("sexpr", "( f a ) )", "expected the end"),
        ("json", '{"a": 1, "a": 2}', "'a' is repeated"),
        ("json", "{'a': 1}", "double quotes"),
        ("brackets", "[SL:A b ]", "expected an intent"),
        ("tokens", "SELECT ( a ]", r"expected '\)'"),
        ("terms", "f(" * 101 + "a" + ")" * 101, "100 levels"),
        ("tokens", "a " * 1025, "1,025 tokens; the limit is 1,024"),
    ],
)
def test_malformed_forms_name_their_cause(name, form, cause):
    with pytest.raises(FormError, match=cause):
        NOTATIONS[name]().read(form)


@pytest.mark.parametrize(
    "form", ["f(" * 100 + "a" + ")" * 100, '{"a":' * 100 + "1" + "}" * 100, "(a,b;" * 100 + "c" + ")" * 100]
)
def test_forms_at_the_depth_limit_work(form):
    assert rebuild(grammar_of([("deep", form)]), "deep", form) == form


def test_a_few_bad_rows_do_not_change_the_notation():
    assert detect_notation(["f(a)", "g(b, c)", "f(a b)"]).name == "terms"


def test_slot_only_trees_and_brackets_in_the_text():
    grammar = grammar_of([(f"rain in {city}", f"[IN:RAIN [SL:CITY {city}]]") for city in ("Lima", "San Jose")])
    assert rebuild(grammar, "wet in New York?", "[IN:RAIN [SL:CITY New York]]") == "[IN:RAIN [SL:CITY New York]]"
    grammar = grammar_of([("play it [live]", "[IN:PLAY play [SL:SONG it [live] ] ]"), ("go", "[IN:PLAY go ]")])
    assert rebuild(grammar, "play a]", r"[IN:PLAY play [SL:SONG a\] ] ]") == r"[IN:PLAY play [SL:SONG a\] ] ]"


def test_a_function_keeps_the_one_number_of_arguments_that_it_always_has():
    grammar = grammar_of([("go", "and(f(a, b), g(k=a))")] * 5)
    assert rebuild(grammar, "go", "and(f(b, a), g(k=a), f(a, a))") == "and(f(b, a), g(k=a), f(a, a))"
    with pytest.raises(FormError, match="always 2"):
        rebuild(grammar, "go", "f(a)")


def test_a_slot_may_end_inside_a_word():
    grammar = grammar_of([("todays rain", "[IN:RAIN [SL:DAY today ] s rain ]")])
    assert grammar.cuts == {"todays": [5]}


def test_arbitrary_variable_names_are_unified():
    pairs = [(f"jobs {i}", f"answer({a},(job({a}),loc({a},{b})))") for i, (a, b) in enumerate(["AB", "AB", "JC", "XY"])]
    grammar = grammar_of(pairs)
    assert rebuild(grammar, *pairs[3]) == pairs[0][1]
    assert exact_match(grammar.notation, *(grammar.notation.read(pairs[i][1]) for i in (0, 3)))
