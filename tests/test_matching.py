import random
from itertools import permutations, product

import pytest

from graphparse.forms.detect import NOTATIONS
from graphparse.forms.matching import exact_match, outline, strict_match


@pytest.mark.parametrize(
    ("name", "first", "second", "exact", "strict"),
    [
        ("sexpr", "(_and (f $0) (g $1))", "( _and ( g $y ) ( f $x ) )", True, False),
        ("sexpr", "(lambda $0:e (and:<t*,t> a (f $0)))", "(lambda $1:e (and:<t*,t> (f $1) a))", True, False),
        ("sexpr", "(lambda $0:e (f $0))", "(lambda $0:i (f $0))", False, False),
        ("sexpr", "(f $0 $1)", "(f $0 $0)", False, False),
        ("sexpr", "(minus a b)", "(minus b a)", False, False),
        ("terms", "a(X), (b(Y); c(X))", "(c(_1); b(_2)), a(_1)", True, False),
        ("terms", "f(a,b)", "f(b,a)", False, False),
        ("terms", "job(J), const(J,BSCS)", "job(J), const(J,MBA)", False, False),
        ("terms", "job(Ans), loc(Ans,x)", "job(J), loc(J,x)", True, False),
        ("terms", "f(a=True, b=True)", "f(a=False, b=False)", False, False),
        ("terms", "f( 'a b' )", "f('a b')", True, True),
        ("terms", "f('a  b')", "f('a b')", False, False),
        ("json", '{"a": 1, "b": "\\u00eb"}', '{"b":"ë","a":1}', True, False),
        ("json", "[1, 2]", "[2, 1]", False, False),
        ("brackets", "[IN:A x [SL:B Lily 's ] ]", "[IN:A x [SL:B Lily's]]", True, True),
        ("brackets", "[IN:A x [SL:B y ] ]", "[IN:A [SL:B x y ] ]", False, False),
        ("tokens", "a AND b", "b AND a", False, False),
    ],
)
def test_what_matches(name, first, second, exact, strict):
    notation = NOTATIONS[name]()
    trees = notation.read(first), notation.read(second)
    assert (exact_match(notation, *trees), strict_match(notation, *trees)) == (exact, strict)
    assert not exact or outline(notation, trees[0]) == outline(notation, trees[1])


def test_exact_match_agrees_with_trying_every_renaming_and_order():
    notation, rng, outcomes = NOTATIONS["sexpr"](), random.Random(0), []
    edges = list(product(range(3), repeat=2))

    def tree(arcs):
        return notation.read("(and " + " ".join(f"(p ${a} ${b})" for a, b in arcs) + ")")

    for _ in range(600):
        first, second = (rng.choices(edges, k=3) for _ in range(2))
        oracle = any(sorted((new[a], new[b]) for a, b in first) == sorted(second) for new in permutations(range(3)))
        assert exact_match(notation, tree(first), tree(second)) == oracle
        assert not oracle or outline(notation, tree(first)) == outline(notation, tree(second))
        outcomes.append(oracle)
    assert 10 < sum(outcomes) < 590


def test_variables_that_only_a_search_tells_apart():
    notation = NOTATIONS["sexpr"]()

    def rings(*cycles):
        return notation.read(
            "(and " + " ".join(f"(p ${a} ${b})" for c in cycles for a, b in zip(c, c[1:] + c[0], strict=True)) + ")"
        )

    assert not exact_match(notation, rings("abcdef"), rings("abc", "def"))
    assert exact_match(notation, rings("abcdef", "ghi"), rings("xyz", "badcfe"))
