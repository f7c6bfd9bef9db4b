import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import torch
from support import run, toy_pairs

import graphparse
from graphparse import SemanticParser
from graphparse.errors import CheckpointError, InputError
from graphparse.generator import search
from graphparse.parser import NO_FORM
from graphparse.reranker.mixing import Mixing

TEXTS = [text for text, _ in toy_pairs(40, seed=1)]


def nodes(tree):
    return [tree, *(node for child in tree["children"] for node in nodes(child))]


def summary(result):
    return result.form, pytest.approx(result.confidence, abs=1e-3), [candidate.form for candidate in result.candidates]


def test_it_has_learnt_and_copies_unseen_values_with_their_offsets(parser):
    assert graphparse.evaluate(parser, toy_pairs(60, seed=1))["exact_match"] >= 0.9
    text = "  heat the Zoë  to 77 degrees"
    result = parser.predict(text)
    assert result.form == 'heat("Zoë", 77)'
    assert [text[node["start"] : node["end"]] for node in nodes(result.tree) if "text" in node] == ["Zoë", "77"]
    assert list(result.to_dict()) == ["text", "status", "form", "confidence", "candidates", "tree"]


def test_candidates_are_distinct_and_in_order(parser):
    found = parser.predict(TEXTS[0], num_beams=8).candidates
    assert len({candidate.form for candidate in found}) == len(found) > 4
    assert [c.score for c in found] == sorted((c.score for c in found), reverse=True)


def test_alone_in_a_batch_and_from_threads_give_the_same(parser):
    together = parser.predict(TEXTS)
    with ThreadPoolExecutor(4) as pool:
        assert list(map(summary, pool.map(parser.predict, TEXTS))) == list(map(summary, together))


def test_blank_and_oversized_inputs_keep_their_places(parser):
    inputs = ["", TEXTS[0], " \t", "a " * 300, None]
    assert [r.status for r in parser.predict(inputs, errors="record")] == ["blank", "ok", "blank", "error", "error"]
    with pytest.raises(InputError, match="input 4: the input has 300 words; the limit is 256"):
        parser.predict(inputs)
    assert parser.predict([]) == []


@pytest.mark.parametrize("text", ["turn on the " + "hall, " * 252 + "light", "x" * 4000, "\ud800 [SEP] \u200b"])
def test_everything_within_the_limits_parses_whatever_the_encoders_window(parser, text):
    parser.processor.grammar.notation.read(parser.predict(text).form)


def test_a_search_that_never_ends_is_an_error_not_a_form_closed_by_force(parser, monkeypatch):
    monkeypatch.setattr(search, "MAX_TOKENS", -18)  # which leaves five words no steps to speak of
    result = parser.predict("turn on the hall light", errors="record")
    assert (result.status, result.form, result.error) == ("error", None, NO_FORM)


def test_a_pair_too_long_to_rerank_keeps_the_generators_order_and_says_so(parser):
    eager = replace(parser, reranker=replace(parser.reranker, mixing=Mixing()))
    text = "turn on the " + "xyz" * 30 + " light"
    result = eager.predict(text, num_beams=8)
    assert "too long for the reranker" in result.to_dict()["note"]
    assert result.candidates == eager.predict(text, num_beams=8, rerank=False).candidates


def test_noise_and_off_topic_text_are_abstained_on(parser):
    strays = parser.predict(["sdkfj wpoei", "my aunt breeds rare orchids", "how deep is the ocean"], min_confidence=0.3)
    assert [(result.status, result.form, result.tree) for result in strays] == [("abstained", None, None)] * 3
    assert sum(result.status == "ok" for result in parser.predict(TEXTS, min_confidence=0.3)) >= 36


def test_load_save_move_and_load_offline(model, parser, tmp_path, encoder):
    SemanticParser.from_pretrained(model).save_pretrained(tmp_path / "saved")
    moved = shutil.move(tmp_path / "saved", tmp_path / "moved")
    assert {file.suffix for file in moved.rglob("*.*")} == {".json", ".safetensors", ".md", ".py"}
    code = f"""
import json, socket, graphparse
socket.socket.connect = None
parser = graphparse.SemanticParser.from_pretrained("moved", dtype="float32")
print(json.dumps([result.to_dict() for result in parser.predict({TEXTS})]))"""
    shutil.move(encoder, hidden := tmp_path / "encoder")
    try:
        printed = run(sys.executable, "-c", code, cwd=tmp_path).stdout
    finally:
        shutil.move(hidden, encoder)
    assert json.loads(printed) == [result.to_dict() for result in parser.predict(TEXTS)]


@pytest.mark.parametrize("saver", ["parser", "generator"])
def test_saving_a_generator_trained_further_drops_what_is_stale(model, tmp_path, saver):
    folder = shutil.copytree(model, tmp_path / "copy")
    parser = SemanticParser.from_pretrained(folder, dtype="float32")
    save = (parser if saver == "parser" else parser.generator).save_pretrained
    save(folder)
    assert SemanticParser.from_pretrained(folder).reranker
    with torch.no_grad():
        parser.generator.decoder.mix.weight += 0.01
    save(folder)
    again = SemanticParser.from_pretrained(folder)
    assert (again.reranker, again.calibration, (folder / "reranker").exists()) == (None, None, False)


def test_saving_replaces_neither_another_model_nor_other_files(model, parser, tmp_path):
    with pytest.raises(CheckpointError, match="already holds a model"):
        replace(parser).save_pretrained(shutil.copytree(model, tmp_path / "other"))
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(CheckpointError, match=r"other files \(README.md\)"):
        replace(parser).save_pretrained(tmp_path, overwrite=True)


@pytest.mark.parametrize(
    "name",
    [
        "config.json",
        "model.safetensors",
        "parser.json",
        "processor_config.json",
        "tokenizer.json",
        "syntax/syntax.safetensors",
        "reranker/model.safetensors",
    ],
)
def test_a_damaged_checkpoint_names_the_cure(model, tmp_path, name):
    folder = shutil.copytree(model, tmp_path / "copy")
    (folder / name).write_bytes((folder / name).read_bytes()[:90])
    with pytest.raises(CheckpointError, match=r"damaged or incomplete.*again"):
        SemanticParser.from_pretrained(folder)


@pytest.mark.parametrize("name", ["config.json", "parser.json"])
def test_a_newer_format_is_refused(model, tmp_path, name):
    file = shutil.copytree(model, tmp_path / "copy") / name
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))
    with pytest.raises(CheckpointError, match=r"version 99.*Upgrade"):
        SemanticParser.from_pretrained(file.parent)


def test_a_notebook_picture_keeps_text_as_text(parser):
    result = parser.predict(TEXTS[0])
    result.tree["label"] = "<b>&\x01"
    assert "<b>&\ufffd" in [element.text for element in ElementTree.fromstring(result._repr_svg_())]
