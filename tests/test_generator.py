import pytest
import torch
from support import toy_pairs

from graphparse import Graph2SeqConfig, Graph2SeqForConditionalGeneration, Graph2SeqProcessor
from graphparse.errors import DataError, GraphparseError
from graphparse.generator.evidence import ABSENT
from graphparse.generator.graph_encoders import Edges, Graph2SeqEncoder, TreeLSTM
from graphparse.generator.model import EVIDENCE_IN_SCORE
from graphparse.generator.search import beam_search
from graphparse.tensors import Dropout
from graphparse.training.settings import PRESETS
from graphparse.training.vectors import copy_word_vectors

PAIRS = toy_pairs(6)
TEXTS, FORMS = map(list, zip(*PAIRS, strict=True))


def untrained(preset, encoder, texts=TEXTS, forms=FORMS):
    torch.manual_seed(0)
    processor = Graph2SeqProcessor.fit(texts, forms, encoder if PRESETS[preset].get("encoder") else None)
    settings = PRESETS[preset]["generator"] | {"hidden_size": 16, "uniform_init": 0.0}
    return Graph2SeqForConditionalGeneration.from_processor(processor, **settings).eval(), processor


def derivations(state, limit, steps=(), parents=()):
    if state.tree:
        yield steps, parents
    elif len(steps) < limit:
        for step in range(len(state.grammar.symbols) + len(state.source.words)):
            if following := state.advance(step):
                yield from derivations(following, limit, (*steps, step), (*parents, state.frame.symbol))


def plain_evidence(heads, words, steps, parents):
    size, tags = heads.symbols, [0] * len(words)
    for before, step, parent in zip((0, *steps), steps, parents, strict=False):
        if step >= size:
            tags[step - size] = max(tags[step - size], 2 * parent + (size <= before == step - 1))
    tagged = sum(heads.tags(word).log_softmax(0)[tag] for word, tag in zip(words, tags, strict=True))
    chances = (heads.counts(words).logsumexp(0) - ABSENT).sigmoid()
    held = sum((p if steps.count(i // 2) > i % 2 else 1 - p).log() for i, p in enumerate(chances))
    return EVIDENCE_IN_SCORE[0] * tagged + EVIDENCE_IN_SCORE[1] * held


@pytest.fixture(params=["default", "accurate", "graph2seq", "tree_lstm", "gtcv"])
def preset(request):
    return request.param


@torch.no_grad()
def test_beam_search_agrees_with_scoring_every_form(preset, encoder):
    model, processor = untrained(preset, encoder, ["see al", "see bo"], ["f('al', x)", "g('bo')"])
    (row,) = processor.encode(["see cy"])
    inputs = processor.pad([row])
    every = list(derivations(inputs["sentences"][0].start(), limit=5))
    assert len(every) > 20
    batch = processor.pad([row | {"labels": steps, "decoder_parents": parents} for steps, parents in every])
    scores = (
        model(**batch).logits.gather(2, batch["labels"].clamp(min=0)[..., None])[..., 0] * (batch["labels"] >= 0)
    ).sum(1)
    if model.evidence:
        encoded = model.encode(**{name: value for name, value in inputs.items() if name != "sentences"})
        logits = scores + torch.tensor(
            [
                [plain_evidence(m.evidence, e.states[0], *form) for form in every]
                for m, e in zip(model.members, encoded, strict=True)
            ]
        ).mean(0)
        scores = logits.log_softmax(0) + scores.logsumexp(0)
    (found,) = model.search(**inputs, num_beams=2000, max_steps=5)
    assert {h.steps: h.score for h in found} == pytest.approx(
        {d[0]: s for d, s in zip(every, scores.tolist(), strict=True)}, abs=1e-4
    )
    assert [h.score for h in found] == sorted((h.score for h in found), reverse=True)


@torch.no_grad()
def test_a_sentence_scores_the_same_alone_and_padded(preset, encoder):
    model, processor = untrained(preset, encoder)
    together = model(**processor(TEXTS, FORMS, return_tensors="pt")).logits
    for row, (text, form) in enumerate(PAIRS):
        (alone,) = model(**processor(text, form, return_tensors="pt")).logits
        torch.testing.assert_close(together[row, : alone.shape[0], : alone.shape[1]], alone, atol=1e-4, rtol=1e-4)


def test_every_parameter_learns_in_bf16_and_reloads_exactly(preset, encoder, tmp_path):
    model, processor = untrained(preset, encoder)
    batch = processor(TEXTS, FORMS, return_tensors="pt")
    with torch.autocast("cpu", torch.bfloat16):
        model.train()(**batch).loss.backward()
    assert [name for name, p in model.named_parameters() if p.grad is None or not p.grad.isfinite().all()] == []
    model.eval().save_pretrained(tmp_path)
    torch.use_deterministic_algorithms(True)  # which makes uninitialised memory NaN
    try:
        loaded = Graph2SeqForConditionalGeneration.from_pretrained(tmp_path)
    finally:
        torch.use_deterministic_algorithms(False)
    torch.testing.assert_close(loaded(**batch).logits, model(**batch).logits)
    assert loaded.bfloat16()(**batch).loss.isfinite()


def test_growing_an_ensemble_keeps_every_members_rows(encoder):
    model, processor = untrained("accurate", encoder)
    larger = Graph2SeqProcessor.fit([*TEXTS, "hush"], [*FORMS, "mute(all)"], start_from=processor)
    grown, size = model.grown_to(larger), model.config.vocab_size
    assert (len(grown.members), grown.config.vocab_size > size) == (3, True)
    for old, new in zip(model.members, grown.members, strict=True):
        assert torch.equal(new.decoder.output.weight[[*range(size), -1]], old.decoder.output.weight)
        assert torch.equal(new.evidence.tags.weight[: 2 * size], old.evidence.tags.weight)


def test_a_search_that_runs_out_of_steps_gives_no_form(parser):
    inputs = parser.processor(TEXTS[0], return_tensors="pt")
    generator = parser.generator
    memory, state = generator.decoder.prepare(
        generator.encode(**{k: v for k, v in inputs.items() if k != "sentences"})[0]
    )
    (found,) = beam_search(generator.decoder, memory, state, [inputs["sentences"][0].start()], 1, 0.1, max_steps=2)
    assert found == []


@torch.no_grad()
def test_graph2seq_hops_agree_with_a_loop_over_nodes():
    torch.manual_seed(0)
    encoder, nodes = Graph2SeqEncoder(Graph2SeqConfig(hidden_size=8, hops=3)), torch.randn(5, 8)
    arcs = [(0, 1), (2, 1), (1, 3), (0, 3), (3, 0)]  # node 4 has no neighbours
    expected = []
    for hops, pairs in zip(encoder.directions, (arcs, [(b, a) for a, b in arcs]), strict=True):
        states = nodes
        for hop in hops:
            heard = [[hop.message(states[b]) for a, b in pairs if a == node] or [torch.zeros(8)] for node in range(5)]
            weight = torch.eye(8, 16) + hop.STEP * hop.update.weight
            both = torch.cat([states, torch.stack([torch.stack(m).amax(0) for m in heard])], -1)
            states = (both @ weight.T + hop.STEP * hop.update.bias).relu()
        expected.append(states)
    torch.testing.assert_close(encoder(nodes, Edges(*torch.tensor(arcs).T, torch.ones(5))), torch.cat(expected, -1))


@torch.no_grad()
def test_tree_lstm_agrees_with_recursion():
    torch.manual_seed(0)
    lstm, nodes, arcs = TreeLSTM(4), torch.randn(5, 4), [(2, 0), (2, 3), (3, 1), (3, 4)]

    def state(node):
        below = [state(child) for parent, child in arcs if parent == node]
        inputs, forget = lstm.from_input(nodes[node]).split(12)
        entry, output, update = (inputs + lstm.from_children(sum((h for h, _ in below), torch.zeros(4)))).chunk(3)
        cell = entry.sigmoid() * update.tanh() + sum((forget + lstm.forget(h)).sigmoid() * c for h, c in below)
        return output.sigmoid() * cell.tanh(), cell

    torch.testing.assert_close(lstm(nodes, *torch.tensor(arcs).T), torch.stack([state(node)[0] for node in range(5)]))


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(333, 301))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


def test_word_vectors(tmp_path):
    file, table = tmp_path / "glove.txt", torch.zeros(3, 2)
    file.write_text("the 1 2\n. . . 9 9\nThe 7 7\nOhio 3 4\n")
    copy_word_vectors(str(file), ["the", "ohio", "."], table)
    assert table.tolist() == [[1, 2], [3, 4], [0, 0]]
    with pytest.raises(DataError, match="2 numbers, and the model's have 300"):
        copy_word_vectors(str(file), ["the"], torch.zeros(1, 300))


def test_bad_settings_are_refused(parser):
    with pytest.raises(GraphparseError, match="no setting 'hop'"):
        Graph2SeqForConditionalGeneration.from_processor(parser.processor, hop=3)
    with pytest.raises(GraphparseError, match="choose from"):
        Graph2SeqConfig(graph_encoder="gcn")
