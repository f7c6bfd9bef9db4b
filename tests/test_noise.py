import shutil

import pytest

from graphparse.data_scripts.pairs import Pair
from graphparse.evaluation.noise import add_noise
from graphparse.forms.detect import detect_notation


def noisy(text, form, noise):
    return add_noise([Pair(text, form)] * 20, detect_notation([form]), noise)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_swap_misspells_so_many_words_that_the_form_does_not_use(count):
    text = "please show the flights leaving Boston"
    for pair in noisy(text, "flights(from(boston))", f"swap:{count}"):
        changed = [(old, new) for old, new in zip(text.split(), pair.text.split(), strict=True) if old != new]
        assert len(changed) == min(count, 3)
        assert all(old in ("please", "show", "leaving") for old, _ in changed)
        assert all(sorted(old) == sorted(new) and (old[0], old[-1]) == (new[0], new[-1]) for old, new in changed)


def test_swap_respells_a_tree_that_holds_the_words():
    pairs = noisy("show Lima's rain", "[IN:RAIN show [SL:CITY Lima ] 's rain ]", "swap:5")
    assert {pair[:2] for pair in pairs} == {("sohw Lima's rain", "[IN:RAIN sohw [SL:CITY Lima ] 's rain ]")}


@pytest.mark.skipif(not shutil.which("apertium"), reason="Apertium is not installed")
def test_paraphrases_keep_their_rows():
    pairs = [Pair("show me the cheapest flights from denver", "f(a)"), Pair("how long is the river [x] ^$", "g(b)")]
    first, second = add_noise(pairs, detect_notation(["f(a)"]), "paraphrase")
    assert "denver" in first.text.lower()
    assert "river" in second.text
    assert first.text != pairs[0].text
