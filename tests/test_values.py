import json

import pytest
from support import grammar_of, rebuild

from graphparse.errors import FormError
from graphparse.forms.grammar import Symbol
from graphparse.forms.quantities import readings


def call(**arguments):
    return json.dumps({"name": "tool", "arguments": arguments})


@pytest.mark.parametrize(
    ("seen", "unseen"),
    [
        (("set twenty one degrees", 21), ("make it a hundred and five", 105)),
        (("refund $1,250.50", 1250.5), ("refund 3 thousand", 3000)),
        (("freezer to -18.5°C", -18.5), ("to minus four", -4)),
        (("wake me at half past six", "06:30"), ("at quarter to 9 in the evening", "20:45")),
        (("dinner at seven", "19:00"), ("lunch at 11:15am", "11:15")),
        (("vacuum on March 3rd", "--03-03"), ("on the twenty ninth of February", "--02-29")),
        (("due 3/4/2026", "2026-04-03"), ("due 1/2/2027", "2027-02-01")),
        (("Turn off the Living Room lamp", "living_room"), ("the Music Room", "music_room")),
        (("order #00731", "00731"), ("order #00012", "00012")),
        (('tell Zoë "back at 5"', '"back at 5"'), ('say "a \\ b"', '"a \\ b"')),
        (("tell Zoë", "Zoë"), ("tell Åsa María", "Åsa María")),
    ],
)
def test_a_conversion_seen_once_serves_new_values(seen, unseen):
    grammar = grammar_of([(seen[0], call(value=seen[1]))])
    assert rebuild(grammar, unseen[0], call(value=unseen[1])) == call(value=unseen[1])


@pytest.mark.parametrize(
    ("seen", "unseen"),
    [
        (
            [("for Bob", "who='Bob' AND age<3h"), ("for Al", "who='Al' AND age<3h")],
            ("for O'Brien", "who='O''Brien' AND age<3h"),
        ),
        ([("under 24h", "age<24h"), ("under two hours", "age<2h")], ("under nine hours", "age<9h")),
        ([("to new york", "(to new_york:ci)"), ("to reno", "(to reno:ci)")], ("to san jose", "(to san_jose:ci)")),
        ([("call bob", "call('Bob')"), ("call al", "call('Al')")], ("call o'neil jr", "call('O\\'neil Jr')")),
        (
            [("in 5 days", "[IN:A [SL:N 5 ] ]"), ("in two days", "[IN:A [SL:N 2 ] ]")],
            ("in ten days", "[IN:A [SL:N 10 ] ]"),
        ),
    ],
)
def test_conversions_and_escapes_serve_every_notation(seen, unseen):
    assert rebuild(grammar_of(seen), *unseen) == unseen[1]


@pytest.mark.parametrize(
    ("text", "conversion", "value"),
    [
        ("noon", "time HH:MM", "12:00"),
        ("12 am", "time HH:MM", "00:00"),
        ("seven oh five p.m.", "time HH:MM", "19:05"),
        ("quarter to one", "time HH:MM", "12:45"),
        ("ten to midnight", "time HH:MM", "23:50"),
        ("25:00", "time HH:MM", None),
        ("February 30", "date --%m-%d", None),
        ("March 3rd", "date %Y-%m-%d", None),
        ("tomorrow", "date --%m-%d", None),
        ("13/2/2026", "date %Y-%m-%d", "2026-02-13"),
        ("two and a half", "number", "2.5"),
        ("1.5 million", "number", "1500000"),
        ("5 1000", "number", None),
        ("12345678901234567890123", "number", "12345678901234567890123"),
    ],
)
def test_readings(text, conversion, value):
    assert readings(text).get(conversion) == value


def test_part_of_a_number_is_not_on_offer():
    grammar = grammar_of([("set five", call(value=5))])
    with pytest.raises(FormError):
        rebuild(grammar, "set twenty one", call(value=20))


def test_a_seen_value_is_never_given_for_another():
    rooms = [("kitchen", "kitchen"), ("hall", "hall"), ("Guest Room", "guest_room"), ("lounge", "living_room")]
    grammar = grammar_of([(f"heat the {said}", call(room=room)) for said, room in rooms])
    assert rebuild(grammar, "warm the lounge", call(room="living_room"))
    for seen in ("kitchen", "living_room"):
        with pytest.raises(FormError):
            rebuild(grammar, "heat the garage", call(room=seen))


def test_without_copying_a_value_still_needs_its_word():
    pairs = [(f"length of {name}", f"len({name})") for name in ("r0", "m0", "s0")]
    grammar = grammar_of([*pairs, ("how long is m0", "len(m0)")], copy_text=False)
    assert not grammar.endings
    assert rebuild(grammar, "how long is r0", "len(r0)") == "len(r0)"
    with pytest.raises(FormError):
        rebuild(grammar, "how long is r0", "len(m0)")


def test_a_keyword_that_happens_to_be_said_stays_a_symbol():
    grammar = grammar_of(
        [("all rivers", "river(all)"), ("the rivers", "river(all)"), ("name all rivers", "river(all)")]
    )
    assert Symbol("leaf", "all") in grammar.symbols
    assert not grammar.endings


def test_capitals_are_kept_but_for_values_only_ever_seen_without():
    grammar = grammar_of([("about ohio", "state('ohio')"), ("about utah", "state('utah')")])
    assert rebuild(grammar, "about Ohio", "state('ohio')") == "state('ohio')"
    assert rebuild(grammar, "about Narnia", "state('Narnia')") == "state('Narnia')"
