"""The two kinds of noise of Xu et al. (2018): misspelt words, and paraphrase by back-translation."""

from __future__ import annotations

import random
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import replace

from graphparse.data_scripts.pairs import Pair
from graphparse.errors import GraphparseError
from graphparse.forms.alignment import holds_sentence
from graphparse.forms.brackets import squeeze
from graphparse.forms.notation import Notation
from graphparse.forms.tree import LEAF, Node
from graphparse.words import split_words


def add_noise(pairs: Sequence[Pair], notation: Notation, noise: str, seed: int = 0) -> list[Pair]:
    """`noise` is 'paraphrase', or 'swap:M' for M words."""
    if any(pair.graph for pair in pairs):
        raise GraphparseError("noise changes sentences, and these rows are ready-made graphs")
    if match := re.fullmatch(r"swap:(\d+)", noise):
        rng = random.Random(seed)
        return [swap_letters(pair, notation, int(match[1]), rng) for pair in pairs]
    if noise != "paraphrase":
        raise GraphparseError(f"unknown noise {noise!r}; choose paraphrase, or swap:M for M misspelt words")
    if notation.name == "brackets":
        raise GraphparseError("intent/slot trees hold their sentences' words, so a paraphrase has no gold tree")
    texts = _translate(_translate([pair.text for pair in pairs], "eng-spa"), "spa-eng")
    return [pair._replace(text=text) for pair, text in zip(pairs, texts, strict=True)]


def swap_letters(pair: Pair, notation: Notation, count: int, rng: random.Random) -> Pair:
    """Exchange two neighbouring inner letters in up to `count` words that are no label or value of the form."""
    tree = notation.read(pair.form)
    is_whole = notation.name == "brackets" and holds_sentence(pair.text, tree, "same")
    labels = [
        child.label for node in tree.walk() for child in node.children if (node.kind, child.kind) != ("intent", LEAF)
    ]
    protected = set(re.findall(r"[^\W_]+", " ".join([tree.label, *labels]).casefold()))
    choices = [
        places
        for word in split_words(pair.text)
        if word.text.isalpha() and word.text.casefold() not in protected
        if (places := [i for i in range(word.start + 1, word.end - 2) if pair.text[i] != pair.text[i + 1]])
    ]
    letters = list(pair.text)
    for place in map(rng.choice, rng.sample(choices, min(count, len(choices)))):
        letters[place], letters[place + 1] = letters[place + 1], letters[place]
    text = "".join(letters)
    if not is_whole:
        return pair._replace(text=text)
    noisy = iter(squeeze(text))

    def respelt(node: Node) -> Node:
        if node.kind == LEAF:
            return replace(node, label="".join(c if c.isspace() else next(noisy) for c in node.label))
        return replace(node, children=tuple(map(respelt, node.children)))

    return pair._replace(text=text, form=notation.write(respelt(tree)))


def _translate(texts: Sequence[str], direction: str) -> list[str]:
    cure = "paraphrase needs Apertium's English-Spanish pair (on Debian: apt install apertium-eng-spa)"
    if not shutil.which("apertium"):
        raise GraphparseError(cure)
    # An empty line ends a sentence, so no word moves from one to the next.
    source = "".join(" ".join(text.split()) + "\n\n" for text in texts)
    done = subprocess.run(["apertium", "-u", direction], input=source, capture_output=True, encoding="utf-8")
    translated = [" ".join(line.split()) for line in done.stdout.split("\n\n")[:-1]]
    if done.returncode or len(translated) != len(texts):
        raise GraphparseError(f"{cure}; apertium {direction} failed: {(done.stderr or done.stdout).strip()[:200]}")
    return translated
