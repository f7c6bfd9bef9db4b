import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import PLACES, cli, run, toy_pairs, write_pairs

import graphparse
from graphparse import SemanticParser
from graphparse.candidates import Candidate
from graphparse.data_scripts.pairs import Pair
from graphparse.data_scripts.sources import DataSource
from graphparse.errors import CheckpointError, DataError, GraphparseError
from graphparse.forms.detect import detect_notation
from graphparse.storage import holds_model, replacing
from graphparse.training.calibration import fit_logistic
from graphparse.training.candidate_files import Question
from graphparse.training.folds import assign_folds
from graphparse.training.languages import MULTILINGUAL
from graphparse.training.settings import Settings
from graphparse.training.suspects import suspects


def contents(folder):
    return {
        file.relative_to(folder): file.read_bytes()
        for file in folder.rglob("*")
        if file.is_file() and ".graphparse" not in file.parts
    }


def test_the_schedule_follows_the_data():
    schedule = Settings.of().schedule
    assert [schedule.for_rows(rows) for rows in (100, 1000, 100_000)] == [(90, 8), (42, 16), (8, 64)]


def test_an_encoder_replaces_those_that_the_preset_has():
    chosen = [Settings.of(preset=preset, encoder="mine") for preset in ("default", "gtcv")]
    assert [(settings.encoder, settings.reranker_encoder) for settings in chosen] == [("mine", "mine"), (None, "mine")]


def test_duplicates_share_a_fold():
    pairs = [Pair(text, "") for number in range(30) for text in (f"Call {number}?", f"call  {number}")]
    folds = assign_folds(pairs, 3, seed=0)
    assert folds[::2] == folds[1::2]
    assert [folds.count(fold) for fold in range(3)] == [20, 20, 20]


def test_calibration_recovers_a_known_probability():
    rng = random.Random(0)
    xs = [rng.uniform(-3, 3) for _ in range(4000)]
    fitted = fit_logistic(
        [[x] for x in xs], [rng.random() < 1 / (1 + 2.718 ** -(2 * x + 1)) for x in xs], [1] * 4000, 1.0
    )
    assert (fitted.weights[0], fitted.bias) == pytest.approx((2, 1), abs=0.2)


def test_bad_rows_stop_training_before_anything_is_written(tmp_path):
    file = write_pairs(tmp_path / "bad.tsv", [*toy_pairs(3), ("oops", "on(light("), ("", "f(x)")])
    with pytest.raises(DataError) as caught:
        graphparse.train(file, tmp_path / "out")
    assert f"{file}, line 4: malformed form" in str(caught.value)
    assert f"{file}, line 5: the sentence is empty" in str(caught.value)
    assert not (tmp_path / "out").exists()


def test_models_are_replaced_only_when_asked_and_other_files_never(model, toy_file, small, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model")
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(CheckpointError, match="--overwrite"):
        graphparse.train(toy_file, folder)
    with pytest.raises(CheckpointError, match="other files"):
        graphparse.train(toy_file, tmp_path, overwrite=True)
    assert graphparse.train(toy_file, folder, overwrite=True, epochs=1, folds=0, **small).reranker is None
    assert (folder / "notes.txt").read_text() == "mine"
    assert not {"reranker", ".graphparse", "suspects.jsonl"} & set(os.listdir(folder))


@pytest.mark.parametrize(
    ("stage", "stop"), [("fold-2/checkpoint-*", signal.SIGINT), ("generator.part/checkpoint-*", signal.SIGKILL)]
)
def test_a_stopped_run_keeps_the_old_model_and_resumes_to_the_same_weights(
    model, toy_file, small, tmp_path, stage, stop
):
    folder, settings = shutil.copytree(model, tmp_path / "model"), {"epochs": 25, "keep_reranker": True, **small}
    (folder / "README.md").write_text("the old model")
    before = contents(folder)
    code = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits it ignored
import graphparse.training.trainer
graphparse.training.trainer.SAVE_SECONDS = 0.1
graphparse.train({str(toy_file)!r}, {str(folder)!r}, overwrite=True, **{settings})"""
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as process:
        while not any(folder.glob(f".graphparse/run/{stage}/trainer_state.json")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(stop)
    assert contents(folder) == before
    shutil.copytree(folder / ".graphparse", tmp_path / "fresh" / ".graphparse")
    for change, name in (({"seed": 1}, "seed"), ({"data": toy_pairs(50)}, "data")):
        with pytest.raises(CheckpointError, match=f"unfinished run that differs in: {name}"):
            graphparse.train(**{"data": toy_file, "output": tmp_path / "fresh", **settings, **change})
    first_fold = tmp_path / "fresh/.graphparse/run/fold-1.jsonl"
    first_fold.write_text(first_fold.read_text().replace('"text": "', '"text": "resumed '))
    graphparse.train(toy_file, tmp_path / "fresh", **settings)
    assert (tmp_path / "fresh/model.safetensors").read_bytes() == (model / "model.safetensors").read_bytes()
    assert (tmp_path / "fresh/parser.json").read_bytes() != (model / "parser.json").read_bytes()  # fold 1 was reused


def test_a_full_disk_while_saving_leaves_the_old_model(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model")
    code = "import graphparse; graphparse.SemanticParser.from_pretrained('model').save_pretrained('model')"
    done = run(
        sys.executable,
        "-c",
        code,
        cwd=tmp_path,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert "File too large" in done.stderr
    assert contents(folder) == contents(model)


@pytest.mark.parametrize("renames", range(1, 7))
def test_a_kill_between_any_two_renames_leaves_one_whole_model(tmp_path, renames):
    def fill(folder, version):
        for name in ("config.json", "parser.json", "model.safetensors"):
            (folder / name).write_text(f"graphparse_installed {version}")

    fill(tmp_path, "old")
    if not (child := os.fork()):
        left, rename = iter(range(renames - 1)), Path.rename
        Path.rename = lambda *paths: (rename(*paths), next(left, None) is not None or os._exit(0))
        with replacing(tmp_path) as new:
            fill(new, "new")
        os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert holds_model(tmp_path)
    assert list(contents(tmp_path).values()) == [b"graphparse_installed " + (b"new" if renames == 6 else b"old")] * 3


def test_without_a_gain_there_is_no_reranker_and_wrong_labels_are_suspected(small, tmp_path):
    pairs = toy_pairs(200)
    flipped = [row for row, (_, form) in enumerate(pairs) if "fan" in form][:3]
    for row in flipped:
        pairs[row] = (pairs[row][0], pairs[row][1].replace("fan", "light"))
    parser = graphparse.train(pairs, tmp_path, epochs=40, **small)
    assert parser.reranker is None
    assert "Reranker: None" in parser.card
    places = [json.loads(line)["place"] for line in (tmp_path / "suspects.jsonl").read_text().splitlines()]
    assert len({f"the pairs, row {row + 1}" for row in flipped} & set(places[:5])) >= 2


def test_going_on_from_a_model_adds_labels_and_calibrates_on_new_rows_alone(model, parser, small, tmp_path):
    new = [(f"{verb} the {place} speaker", f'mute("{place}")') for place in PLACES for verb in ("mute", "hush")]
    grown = graphparse.train(toy_pairs(144) + new, tmp_path, start_from=model, epochs=8, schedule=small["schedule"])
    assert [r.form for r in grown.predict(["mute the shed speaker", "turn off the hall light"])] == [
        'mute("shed")',
        'off(light("hall"))',
    ]
    assert grown.training["scores"]["count"] == len(new)
    assert grown.calibration.generated != parser.calibration.generated
    with pytest.raises(GraphparseError, match="cannot change"):
        graphparse.train(new, tmp_path / "other", start_from=model, preset="gtcv")


def test_growing_keeps_the_old_symbols_scores(parser):
    texts, forms = zip(*toy_pairs(20), ("hush", "mute(all)"), strict=True)
    processor = graphparse.Graph2SeqProcessor.fit(texts, forms, start_from=parser.processor)
    grown = SemanticParser(parser.generator.grown_to(processor), processor)
    assert [r.form for r in grown.predict(texts[:20])] == [r.form for r in parser.predict(texts[:20], rerank=False)]


def test_entities_go_in_as_placeholders_and_come_out_restored(small, tmp_path):
    cities = {"boston": "bos", "new york": "nyc", "reno": "rno", "salt lake city": "slc", "dallas": "dfw"}
    lexicon = tmp_path / "lexicon.txt"
    lexicon.write_text(
        "".join(f"{name} :- NP : {code}:ap\n" for name, code in [*cities.items(), ("la paz", "lpb"), ("to", "tor")])
    )
    pairs = [
        (f"from {a} to {b} at {len(a + b)}", f"(fly {x}:_ap {y}:_ap {len(a + b)})")
        for a, x in cities.items()
        for b, y in cities.items()
        if a != b
    ]
    graphparse.train(pairs, tmp_path / "model", entities=lexicon, folds=0, epochs=30, **small)
    lexicon.unlink()
    result = SemanticParser.from_pretrained(tmp_path / "model").predict("from La Paz to reno at 7")
    assert result.form == "(fly lpb:_ap rno:_ap 7)"
    assert result.tree["children"][0]["text"] == "La Paz"


@pytest.mark.parametrize("preset", ["graph2seq", "tree_lstm", "gtcv"])
def test_the_papers_presets_train(preset, encoder, tmp_path):
    (vectors := tmp_path / "glove.txt").write_text("turn" + " 0.5" * 32 + "\n")
    pairs = [
        (f"{wish}turn {state} the {thing}", f"{state}({thing})")
        for state in ("on", "off")
        for thing in ("fan", "tv", "lamp")
        for wish in ("", "please ", "now ")
    ]
    settings = {
        "generator": {
            "hidden_size": 32,
            "hops": 2,
            "uniform_init": 0.2,
            "dropout": 0.0,
            "encoder_dropout": 0.0,
            "word_dropout": 0.0,
        },
        "batch_size": 6,
        "epochs": 60,
    }
    settings |= (
        {"reranker_encoder": encoder, "keep_reranker": True, "learning_rate": 0.1}
        if preset == "gtcv"
        else {"folds": 0, "learning_rate": 0.01}
    )
    parser = graphparse.train(pairs, tmp_path / "model", preset=preset, word_vectors=vectors, **settings)
    assert graphparse.evaluate(parser, pairs)["exact_match"] == 1
    assert bool(parser.reranker) == (preset == "gtcv")


@pytest.mark.parametrize(
    "name",
    [
        "geo:prolog",
        "geo:prolog_tokenised",
        "geo:lambda",
        "geo:sql",
        "jobs",
        "overnight_calendar",
        "topv2_weather:25spis",
        "snips",
    ],
)
def test_benchmarks_train_as_they_are_and_every_parse_is_well_formed(shared, small, tmp_path, name):
    files = {split: shared / "assistants" / f"snips_calls_{split}.jsonl" for split in ("train", "test")}
    data = DataSource.of(files if name == "snips" else name)
    parser = graphparse.train(
        [pair[:2] for pair in data.split("train").pairs[:600]], tmp_path, epochs=3, folds=0, augment=0, **small
    )
    assert graphparse.evaluate(parser, [pair[:2] for pair in data.split("test").pairs[:50]])["valid"] == 1


def test_ready_made_graphs_train_and_decode(shared, tmp_path):
    rows = [
        json.loads(line)
        for line in (shared / "data/graph2seq_no_cycle/dev_first200.jsonl").read_text().splitlines()[:4]
    ]
    settings = {
        "preset": "graph2seq",
        "generator": {"hidden_size": 48, "hops": 2, "dropout": 0.0},
        "learning_rate": 0.01,
        "folds": 0,
    }
    parser = graphparse.train(rows, tmp_path, epochs=200, **settings)
    assert sum(result.form == row["seq"] for result, row in zip(parser.predict(rows), rows, strict=True)) == 4
    assert "ready-made graphs" in parser.predict("a sentence", errors="record").error


def test_stanza_models_stay_with_stanza(shared, toy_file, encoder, tmp_path):
    with_models = os.environ | {"STANZA_RESOURCES_DIR": str(shared / "stanza-small")}
    cli(
        "train",
        toy_file,
        "--output",
        tmp_path,
        "--syntax",
        "stanza",
        "--encoder",
        encoder,
        "--folds",
        0,
        "--epochs",
        8,
        env=with_models,
    )
    assert cli("parse", tmp_path, "turn on the hall light", env=with_models).stdout.strip()
    without = cli("parse", tmp_path, "hi", env=os.environ | {"STANZA_RESOURCES_DIR": str(tmp_path)}, check=False)
    assert without.returncode == 2
    assert "stanza.download" in without.stderr


@pytest.mark.parametrize(
    ("pattern", "verbs", "places"),
    [
        ("{}{}的灯", ("打开", "关闭"), ("厨房", "卧室", "客厅")),
        ("{} свет на {}", ("включи", "выключи"), ("кухне", "балконе", "этаже")),
    ],
)
def test_other_languages_need_another_encoder_and_then_work(pattern, verbs, places, small, tmp_path):
    pairs = [
        (pattern.format(verb, place), f'{label}("{place}")')
        for verb, label in zip(verbs, ("on", "off"), strict=True)
        for place in places
    ]
    with pytest.raises(GraphparseError, match="do not look English"):
        graphparse.train(pairs, tmp_path / "model", **small)
    assert not (tmp_path / "model").exists()
    parser = graphparse.train(pairs, tmp_path / "model", features="order", epochs=80, **small)
    assert [result.form for result in parser.predict([text for text, _ in pairs])] == [form for _, form in pairs]


def test_the_multilingual_encoder_that_the_refusal_names_copies_new_values(tmp_path):
    languages = [
        ("{} la lumière de la {}", ("allume", "éteins"), ("cuisine", "véranda", "pièce", "cave", "bibliothèque")),
        ("{} свет на {}", ("включи", "выключи"), ("кухне", "балконе", "этаже", "даче", "чердаке")),
        ("{}{}的灯", ("打开", "关闭"), ("厨房", "卧室", "客厅", "阳台", "书房")),
    ]
    seen, new = (
        [
            (pattern.format(verb, place), f'{label}("{place}")')
            for pattern, verbs, places in languages
            for verb, label in zip(verbs, ("on", "off"), strict=True)
            for place in places[part]
        ]
        for part in (slice(4), slice(4, None))
    )
    parser = graphparse.train(seen, tmp_path, encoder=MULTILINGUAL, features="order", epochs=25, folds=0)
    assert [result.form for result in parser.predict([text for text, _ in new])] == [form for _, form in new]


def test_a_small_slip_is_suspected_before_a_rare_or_repeated_form():
    rows = [("a", "f(g(x), h(y), k(z))"), ("b", "f(y)"), ("b", "f(y)"), ("c", "f(y)"), ("d", "f(x)")]
    pairs, notation = [Pair(*row) for row in rows], detect_notation([form for _, form in rows])
    best = Candidate("f(x)", -0.1, notation.read("f(x)"), 2)
    questions = [Question.of(notation, *row, [best], gold_score=-8.0) for row in rows]
    assert [row["text"] for row in suspects(notation, pairs, questions)] == ["c", "b", "b", "a"]


def test_tool_calls_with_a_schema_and_out_of_scope_rows(small, tmp_path):
    tools = [
        {
            "name": "heat",
            "parameters": {"properties": {"value": {"type": "number"}, "eco": {"const": True}}, "required": ["value"]},
        }
    ]
    (schema := tmp_path / "tools.json").write_text(json.dumps(tools))
    pairs = [(f"heat to {n} degrees", {"name": "heat", "arguments": {"value": n}}) for n in range(10, 30)]
    with pytest.raises(DataError, match=r"row 21: breaks the schema at \$.arguments: 'value' is a required"):
        graphparse.train([*pairs, ("heat", {"name": "heat", "arguments": {}})], tmp_path / "model", schema=schema)
    pairs += [(f"what is a {place}", None) for place in PLACES]
    parser = graphparse.train(pairs, tmp_path / "model", schema=schema, folds=0, epochs=30, **small)
    call, stray = parser.predict(["heat to 45 degrees", "what is a hall"])
    assert call.value == json.loads(call.form) == {"name": "heat", "arguments": {"value": 45}}
    assert (stray.status, stray.form, stray.value) == ("out_of_scope", None, None)
    assert graphparse.evaluate(parser, pairs)["exact_match"] == 1


def test_snips_data_gives_intents_and_slots_with_synonyms(small, tmp_path):
    def utterance(verb, room):
        return {
            "data": [
                {"text": f"{verb} the "},
                {"text": room, "entity": "room", "slot_name": "where"},
                {"text": "'s light"},
            ]
        }

    intents = {
        verb: {"utterances": [utterance(verb, room) for room in ("hall", "attic", "porch")]}
        for verb in ("heat", "switch")
    }
    entities = {"room": {"data": [{"value": "garage", "synonyms": ["cellar"]}]}}
    (file := tmp_path / "snips.json").write_text(json.dumps({"intents": intents, "entities": entities}))
    result = graphparse.train(file, tmp_path / "model", epochs=60, **small).predict("heat the cellar's light")
    assert (result.intent, result.slots) == (
        "heat",
        [{"name": "where", "value": "garage", "text": "cellar", "start": 9, "end": 15}],
    )
