import math
import random
from collections import Counter

import pytest
import torch

from graphparse import GTCVForReranking, GTCVProcessor
from graphparse.candidates import Candidate
from graphparse.forms.tree import Node
from graphparse.reranker.matchers import tree_mask
from graphparse.reranker.mixing import Mixing
from graphparse.reranker.model import Verification
from graphparse.training.candidate_files import Question
from graphparse.training.reranking import drawn_lists, fit_mixing, rerank

FORMS = ["on(light(hall))", "off(light(hall))", "on(fan(attic, xy))", "off(fan(attic))"]
VARIANTS = {
    "gtcv": {},
    "listwise": {"loss": "listwise"},
    "no verification": {"verification": False},
    "no graph": {"graph_layers": 0},
    "bert": {"graph_layers": 0, "verification": False},
    "match_lstm": {"matcher": "match_lstm", "verification": False, "hidden_size": 16},
}


@pytest.fixture(scope="module")
def processor(encoder):
    return GTCVProcessor.fit(FORMS, encoder)


@pytest.fixture(params=VARIANTS)
def reranker(request, processor):
    torch.manual_seed(0)
    return GTCVForReranking.from_processor(processor, **VARIANTS[request.param]).eval()


def test_the_mask_lets_through_exactly_what_it_should(processor):
    batch = processor("the hall", ["on(fan(attic, xy))", "on(fan(attic, xy, xy))"], return_tensors="pt")
    names = ["[CLS]", "the", "hall", "[SEP]", "on", "fan", "attic", "x", "##y", ")fan", ")on", "end"]
    free = {"[CLS]", "the", "hall", "[SEP]", "end"}
    within = {"on": "", "fan": "on", "attic": "fan", "x": "##y fan", "##y": "x fan", ")fan": "fan", ")on": "on"}
    mask = tree_mask(batch["owners"][0], batch["parents"][0])[0]
    assert mask.shape[0] > len(names)
    assert not mask[:, len(names) :].any()
    for name, row in zip(names, mask.tolist(), strict=False):
        seen = {other for other, is_seen in zip(names, row, strict=False) if is_seen}
        assert seen == (set(names) if name in free else free | {name, *within[name].split()}), name


@torch.no_grad()
def test_a_score_depends_neither_on_order_nor_on_padding(reranker, processor):
    (alone,) = reranker(**processor("turn on", FORMS[:3], return_tensors="pt")).logits
    batch = processor(["turn on", "switch the fan in the attic off"], [FORMS[2::-1], FORMS * 2], return_tensors="pt")
    padded = reranker(**batch).logits[0]
    torch.testing.assert_close(padded[:3].flip(0), alone, atol=1e-5, rtol=1e-4)
    assert (padded[3:] == -math.inf).all()
    assert len(set(alone.tolist())) == 3


def test_each_variant_trains_and_scores_in_bf16_on_any_cpu(reranker, processor):
    batch = processor.pad([processor.encode("turn on", FORMS[:2]) | {"labels": [1, 0]}])
    with torch.autocast("cpu", torch.bfloat16):
        (output := reranker(**batch)).loss.backward()
    assert all(parameter.grad.isfinite().all() for parameter in reranker.parameters())
    reranker.bfloat16()
    with torch.inference_mode():
        torch.testing.assert_close(reranker(**batch).logits, output.logits, atol=0.05, rtol=0)


def test_each_variant_learns_and_reloads(reranker, processor, tmp_path):
    lists = [("turn on", [1, 0]), ("turn off", [0, 1])]
    batch = processor.pad([processor.encode(text, FORMS[:2]) | {"labels": labels} for text, labels in lists])
    optimizer = torch.optim.Adam(reranker.parameters(), 2e-3)
    for _ in range(200):
        optimizer.zero_grad()
        (output := reranker(**batch)).loss.backward()
        if output.loss < 0.3:
            break
        optimizer.step()
    assert output.logits.argmax(1).tolist() == [0, 1]
    assert all(parameter.grad is not None for parameter in reranker.parameters())
    reranker.save_pretrained(tmp_path)
    torch.testing.assert_close(GTCVForReranking.from_pretrained(tmp_path)(**batch).logits, reranker(**batch).logits)


@torch.no_grad()
def test_verification_is_the_papers_formula():
    torch.manual_seed(0)
    verify, g = Verification(4), torch.randn(3, 4)
    r = torch.tensor([[verify.support(verify.pair(torch.cat([a, b, a * b])).tanh()) for b in g] for a in g])
    torch.testing.assert_close(verify(g[None], torch.ones(1, 3, dtype=torch.bool))[0], r.softmax(1).sum(0).sigmoid())


def candidates(*scores):
    return [Candidate(str(index), score, Node("leaf", str(index))) for index, score in enumerate(scores)]


def test_only_close_candidates_trade_probability():
    mixing, before = Mixing(margin=2.0, generator_weight=1.0), candidates(-0.5, -1.5, -4.0)
    assert len(mixing.close(before)) == 2
    after = mixing.apply(before, [0.0, 2.0])
    assert [(c.form, c.score) for c in after] == [("1", pytest.approx(-0.5)), ("0", pytest.approx(-1.5)), ("2", -4.0)]


def test_a_useful_reranker_gets_weight_and_a_contrary_one_none():
    questions = [Question("", "", candidates(-0.6, -0.9), [i % 3 > 0, i % 3 == 0]) for i in range(60)]
    useful = [[float(right) for right in question.rights] for question in questions]
    mixing = fit_mixing(Mixing(), questions, useful)
    assert all(question.is_right for question in rerank(mixing, questions, useful))
    assert fit_mixing(Mixing(), questions, [row[::-1] for row in useful]).reranker_weight == 0


def test_drawn_lists_hold_one_right_candidate_and_favour_the_likelier_wrong_ones():
    rights, rng = [False, False, True, *[False] * 7, True], random.Random(0)
    lists = [drawn for _ in range(50) for drawn in drawn_lists(rights, 3, rng)]
    assert all(drawn[0] == 2 and len(set(drawn)) == 4 and sum(rights[i] for i in drawn) == 1 for drawn in lists)
    counts = Counter(index for drawn in lists for index in drawn[1:])
    assert counts[0] > counts[1] > counts[4] > counts[9] > 0
    assert drawn_lists([False, True], 3, rng)[0] == [1, 0]
