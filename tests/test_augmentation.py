import random

from support import decoded_tree, grammar_of

from graphparse.training.augmentation import Recombiner


def variants(pairs, row=0):
    """Every pair that swapping makes of one row."""
    grammar = grammar_of(pairs)
    trees = [(text, decoded_tree(grammar, text, form)) for text, form in pairs]
    recombiner, rng = Recombiner(grammar, trees, {}), random.Random(0)
    made = filter(None, (recombiner.variant(row, rng) for _ in range(300)))
    return {(text, grammar.notation.write(tree)) for text, tree in made}


def test_values_trade_places_within_a_position():
    pairs = [("from rome", "fly(from(rome))"), ("from lima", "fly(from(lima))"), ("on monday", "fly(on(monday))")]
    assert variants(pairs) == set(pairs[:2])


def test_slots_trade_places_within_a_label():
    pairs = [
        ("rain in Rome", "[IN:RAIN rain in [SL:CITY Rome ] ]"),
        ("New York today", "[IN:SUN [SL:CITY New York ] [SL:DAY today ] ]"),
    ]
    assert variants(pairs) == {pairs[0], ("rain in New York", "[IN:RAIN rain in [SL:CITY New York ] ]")}


def test_a_prefix_or_suffix_keeps_types_apart():
    for person, room in (("en.person.{}", "en.room.{}"), ("{}:p", "{}:r")):
        people = [(f"find {name}", f"( find {person.format(name)} )") for name in ("alice", "bob")]
        rooms = [(f"find {name}", f"( find {room.format(name)} )") for name in ("attic", "den")]
        assert variants(people + rooms) == set(people)
        assert variants(people + rooms, row=2) == set(rooms)


def test_a_value_that_the_form_uses_twice_changes_in_both_places():
    pairs = [("in and around ohio", "or(in(ohio), by(ohio))"), ("in utah", "in(utah)"), ("around utah", "by(utah)")]
    assert variants(pairs) == {pairs[0], ("in and around utah", "or(in(utah), by(utah))")}


def test_a_value_never_becomes_one_that_the_sentence_leaves_unsaid():
    pairs = [("from day 2", "( or ( day 2 ) ( day 3 ) )"), *((f"on day {n}", f"( day {n} )") for n in (2, 3, 3, 4))]
    assert variants(pairs) == {pairs[0], ("from day 4", "( or ( day 4 ) ( day 3 ) )")}
