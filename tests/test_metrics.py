import json

import pytest
from scipy import stats
from support import cli

from graphparse.evaluation import METRIC
from graphparse.evaluation.metrics import score
from graphparse.evaluation.statistics import calibration_error, coverage_at_precision, sign_test, wilson_interval


def official(figures):
    names = {"bracket": "labeled_bracketing_scores", "tree": "tree_labeled_bracketing_scores"}
    scores = {f"{mine}_{part}": value for mine, theirs in names.items() for part, value in figures[theirs].items()}
    return pytest.approx(scores | {"exact_match": figures["exact_match"], "valid": figures["tree_validity"]})


def test_top_figures_equal_the_official_scripts(shared):
    cases = shared / "data" / "top_metric_cases"
    expected = json.loads((cases / "expected.json").read_text())
    gold = [line.split("\t")[2] for line in (cases / "gold.txt").read_text().splitlines()]
    predicted = (cases / "predicted.txt").read_text().splitlines()
    found = [(json.loads(cli("score", cases / "gold.txt", cases / "predicted.txt", "--json").stdout), expected)]
    for block in expected["by_kind"].values():
        lines = slice(block["first_line"] - 1, block["last_line"])
        found.append((score(gold[lines], predicted[lines]), block))
    for scores, figures in found:
        wanted = official(figures)
        assert {name: scores[name] for name in wanted.expected} == wanted


def test_the_evaluate_module_scores_forms_and_lists():
    import evaluate

    gold = ["and(a, b)", "f(x)", "g(y)", "h(z)"]
    single = evaluate.load(METRIC).compute(predictions=["and(b, a)", "f(x)", "g(", "h(w)"], references=gold)
    assert (single["exact_match"], single["strict_match"], single["valid"]) == (0.5, 0.25, 0.75)
    lists = evaluate.load(METRIC).compute(predictions=[["q", "and(a,b)"], ["f(x)"], ["q"], []], references=gold)
    assert (lists["recall_at_k"], lists["recall_at"]) == (0.5, {"1": 0.25, "2": 0.5})


def test_intent_accuracy_and_f1_for_each_slot():
    gold = ["[IN:A [SL:X a ] [SL:Y b ] ]", "[IN:B [SL:X c ] ]", "out_of_scope"]
    scores = score(gold, ["[IN:A [SL:X a ] b ]", "[IN:A [SL:Y c ] ]", ""])
    assert scores["intent_accuracy"] == pytest.approx(2 / 3)
    assert {name: slot["f1"] for name, slot in scores["slots"].items()} == pytest.approx({"X": 2 / 3, "Y": 0})


def test_tool_and_argument_scores():
    def call(name, **arguments):
        return json.dumps({"name": name, "arguments": arguments})

    scores = score([call("a", x=1, y=[2, 3]), call("b", x=1), "null"], [call("a", y=[2, 4], x=1), call("a", x=1), ""])
    assert (scores["tool_accuracy"], scores["argument_recall"]) == pytest.approx((2 / 3, 2 / 4))


def test_calibration_error():
    assert calibration_error([0.95] * 10 + [0.25] * 10, [True] * 9 + [False] * 11) == pytest.approx((0.05 + 0.25) / 2)


def test_coverage_says_when_the_data_is_too_little():
    found = coverage_at_precision([1 - i / 100 for i in range(100)], [True] * 57 + [False] * 43)
    assert [(point["coverage"], point["answered"]) for point in found.values()] == [(0.63, 63), (0.6, 60), (None, 57)]


@pytest.mark.parametrize(("right", "wrong"), [(0, 7), (3, 9), (5, 5), (700, 640)])
def test_statistics_agree_with_scipy(right, wrong):
    test = stats.binomtest(right, right + wrong)
    assert sign_test(right, wrong) == pytest.approx(test.pvalue)
    assert wilson_interval(right, right + wrong) == pytest.approx(tuple(test.proportion_ci(method="wilson")), abs=1e-4)
