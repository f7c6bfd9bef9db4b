import gzip
import random
import sys
from itertools import combinations, product

import numpy as np
import pytest
from support import ROOT, run

from graphparse.errors import GraphparseError
from graphparse.syntax.backends import GraphBuilder
from graphparse.syntax.builtin import BuiltinParser
from graphparse.syntax.decoding import best_heads
from graphparse.syntax.english import WEIGHTS, looks_english
from graphparse.syntax.graph import Analysis, Phrase, build_graph
from graphparse.training.syntax.treebanks import read_treebank

QUESTION = ["which", "rivers", "run", "through", "new", "mexico"]


def is_tree(heads):
    def reaches_root(word):
        return any((word := heads[word]) < 0 for _ in heads)

    return heads.count(-1) == 1 and all(map(reaches_root, range(len(heads))))


def check_trees(analysis, size):
    assert len(analysis.tags) == size
    assert is_tree(analysis.heads)
    assert [relation == "root" for relation in analysis.relations] == [head < 0 for head in analysis.heads]
    assert all(b.end <= a.end or b.start >= a.end for a, b in combinations(analysis.phrases, 2))


def test_the_three_features_give_the_papers_edges():
    analysis = Analysis(["NNS", "VBP"], [1, -1], ["nsubj", "root"], [Phrase("S", 0, 2), Phrase("NP", 0, 1)])
    expected = {
        "order": {"dogs bark", "bark dogs"},
        "dependency": {"bark nsubj", "nsubj dogs"},
        "constituency": {"ROOT S", "S NP", "NP NNS", "NNS dogs", "S VBP", "VBP bark"},
    }
    for features in [*combinations(expected, 1), *combinations(expected, 2), expected]:
        graph = build_graph(["dogs", "bark"], analysis, features)
        assert {f"{graph.nodes[a]} {graph.nodes[b]}" for a, b in graph.edges} == set().union(
            *map(expected.get, features)
        )


def test_best_heads_agrees_with_trying_every_tree():
    rng = np.random.default_rng(0)
    for size in [1, 2, 3, 4, 5] * 12:
        scores = rng.normal(size=(size, size + 1)).astype(np.float32)
        trees = (heads for heads in product(range(size + 1), repeat=size) if is_tree([h - 1 for h in heads]))
        assert tuple(best_heads(scores)) == max(trees, key=lambda heads: scores[range(size), heads].sum())


def test_builtin_trees_are_valid_for_any_words_and_length():
    rng = random.Random(0)
    sentences = [
        rng.choices([*QUESTION, "?", "(", "灯", "xqz", "42"], k=size) for size in (1, 2, 3, 7, 7, 40, 129, 300)
    ]
    for words, analysis in zip(sentences, BuiltinParser().analyse(sentences), strict=True):
        check_trees(analysis, len(words))


def test_builtin_reads_a_lower_case_question():
    (analysis,) = BuiltinParser().analyse([QUESTION])
    assert analysis.heads == [1, 2, -1, 5, 5, 2]
    assert analysis.relations[:4] == ["det", "nsubj", "root", "case"]
    assert Phrase("PP", 3, 6) in analysis.phrases


def test_builtin_meets_its_accuracy_and_size(shared):
    from importlib.util import module_from_spec, spec_from_file_location

    spec = spec_from_file_location("syntax_benchmark", ROOT / "benchmarks" / "syntax.py")
    spec.loader.exec_module(benchmark := module_from_spec(spec))
    ewt, gum = (read_treebank(shared / "treebanks", name, "test") for name in ("ewt", "gum"))
    assert benchmark.labelled_attachment(BuiltinParser(), ewt) >= 0.82
    assert benchmark.bracket_f1(BuiltinParser(), gum) >= 0.78
    assert sum(file.stat().st_size for file in WEIGHTS.iterdir()) <= 12e6


def test_the_training_script_writes_weights_that_load(shared, tmp_path):
    for file in (shared / "treebanks").glob("*-dev.*.gz"):
        lines = gzip.decompress(file.read_bytes()).split(separator := b"\n\n" if "conllu" in file.name else b"\n")
        (tmp_path / file.name.replace("dev", "train")).write_bytes(gzip.compress(separator.join(lines[:20])))
    run(sys.executable, "-m", "graphparse.training.syntax", tmp_path, tmp_path / "out", "--epochs", 1)
    check_trees(BuiltinParser(tmp_path / "out").analyse([QUESTION])[0], len(QUESTION))


def test_stanza_gives_the_same_kind_of_graph(shared):
    builder = GraphBuilder("stanza", stanza_dir=str(shared / "stanza-small"))
    sentences = [QUESTION, ["hi"], ["a", "(", "b", ")", "."]]
    for words, analysis, graph in zip(sentences, builder.parser.analyse(sentences), builder(sentences), strict=True):
        check_trees(analysis, len(words))
        assert graph.nodes[: graph.word_count] == words
        assert graph.kinds.count("dependency") == len(words) - 1
        assert graph.kinds.count("constituent") == 1 + len(words) + len(analysis.phrases)
    assert builder.identity() != GraphBuilder().identity()


def test_a_missing_stanza_model_names_the_cure(tmp_path):
    with pytest.raises(GraphparseError, match=r"stanza\.download\('en'\)"):
        GraphBuilder("stanza", stanza_dir=str(tmp_path))([QUESTION])


@pytest.mark.parametrize(
    ("text", "is_english"),
    [
        ("play Björk and Sigur Rós in the kitchen", True),
        ("what is the largest citi in a state that border s0", True),
        ("allume la lumière dans la cuisine demain matin", False),
        ("schalte das Licht in der Küche morgen aus", False),
        ("включи свет на кухне", False),
        ("打开厨房的灯", False),
    ],
)
def test_english_is_told_from_other_languages(text, is_english):
    assert looks_english([text]) == is_english
