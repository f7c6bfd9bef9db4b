"""Every experiment of benchmarks/experiments.yaml, end to end, on toy data with tiny networks."""

import json
import shutil
from dataclasses import replace
from importlib import import_module

import pytest
from support import ROOT, toy_pairs, write_pairs

from graphparse.data_scripts.benchmarks import BENCHMARKS
from graphparse.data_scripts.pairs import Pair
from graphparse.forms.detect import detect_notation
from graphparse.forms.matching import exact_match
from graphparse.training.settings import Settings

SIZE = 8


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return import_module


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    """T5-small's own tokenizer on an untrained network."""
    from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

    folder = tmp_path_factory.mktemp("t5")
    AutoTokenizer.from_pretrained("google-t5/t5-small").save_pretrained(folder)
    sizes = {"d_model": SIZE, "d_kv": 4, "d_ff": SIZE, "num_layers": 1, "num_heads": 2}
    T5ForConditionalGeneration(T5Config(decoder_start_token_id=0, **sizes)).save_pretrained(folder)
    return str(folder)


def shrunk(row, folder, encoder, t5):
    settings = row.settings | {"epochs": 1, "entities": None}
    if row.kind == "t5":
        settings["model_name"] = t5
    else:
        has_vectors = "word_vectors" in settings
        generator = settings.get("generator", {}) | {"hidden_size": SIZE, "hops": 2}
        settings |= {"generator": generator, "reranker_encoder": encoder}
        settings |= {"word_vectors": str(folder / "vectors.txt")} if has_vectors else {"encoder": encoder, "folds": 0}
    if row.kind == "reranker":
        settings |= {"epochs": 12, "batch_size": 8, "learning_rate": 0.3, "folds": 2}
    noise = [noise for noise in row.noise if noise != "paraphrase" or shutil.which("apertium")][::2]
    files = {"data": str(folder / "train.tsv"), "test": str(folder / "test.tsv")}
    return replace(row, **files, split=None, sample={"train": 24}, noise=noise, settings=settings)


def test_every_model_runs_and_reaches_the_page(script, tmp_path, encoder, t5):
    for folder in ("benchmarks/results", "model_cards", "docs"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(ROOT / "docs" / "results.md", page := tmp_path / "docs" / "results.md")
    write_pairs(tmp_path / "train.tsv", toy_pairs(30))
    write_pairs(tmp_path / "test.tsv", toy_pairs(4, seed=1))
    (tmp_path / "vectors.txt").write_text("light" + " 0.5" * SIZE)
    rows = {row.model: row for row in reversed(script("matrix").ROWS.values())}.values()
    for row in rows:
        script("run").run(shrunk(row, tmp_path, encoder, t5), 0, tmp_path / "runs", tmp_path)
    script("page").rewrite_page(tmp_path)

    for row in rows:
        (result,) = row.runs(tmp_path / "benchmarks" / "results")
        assert (result["seed"], result["scores"]["count"]) == (0, 4)
        assert f"| `{row.name}` | {100 * result['scores']['exact_match']:.1f} |" in page.read_text()
        assert (tmp_path / "model_cards" / f"{row.name}.md").exists() == row.card
    assert {file.stem for file in tmp_path.glob("docs/plots/*.svg")} == {"swap", "beam_size", "list_size"}
    assert len(list(tmp_path.glob("runs/candidates_*"))) == 1
    assert "Not run: " in page.read_text()
    # A finished row is skipped: this one's data is gone.
    script("run").run(replace(row, data="missing.tsv"), 0, tmp_path / "other", tmp_path)


def test_every_row_names_real_data_and_settings_and_every_result_a_row(script):
    matrix = script("matrix")
    assert len(matrix.ROWS) == sum(map(len, matrix.GROUPS.values()))
    for row in matrix.ROWS.values():
        name, _, config = row.data.partition(":")
        assert name[0] == "$" or (ROOT / name).is_file() or config in ("", *BENCHMARKS[name].configs)
        Settings.of(**row.settings | {"entities": None, "word_vectors": None})
    for file in ROOT.glob("benchmarks/results/*.json"):
        name, seed = file.stem.split(".")
        assert name in matrix.ROWS
        assert json.loads(file.read_bytes())["seed"] == int(seed)


@pytest.mark.parametrize(
    "pair",
    [
        Pair("rivers in new york", "answer(river(loc_2(stateid('new york'))))"),
        Pair("rain in Lima's port?", "[IN:GET_WEATHER rain in [SL:LOCATION Lima ] 's port ? ]"),
        Pair("flights to ci0", "( lambda $0 e ( and ( flight $0 ) ( to $0 ci0 ) ) )"),
        Pair("play Hey Jude", '{"name": "PlayMusic", "arguments": {"track": "Hey Jude", "times": 2}}'),
        Pair("cities in ohio", 'SELECT C0.NAME FROM CITY AS C0 WHERE C0.STATE = "ohio" AND C0.SIZE < 5 ;'),
    ],
)
def test_the_rival_can_spell_each_notation(script, t5, pair):
    from transformers import AutoTokenizer

    notation = detect_notation([pair.form])
    spelling = script("t5_runs").Spelling(AutoTokenizer.from_pretrained(t5), notation, [pair])
    assert exact_match(notation, notation.read(spelling.decode([0, *spelling.encode(pair)])), notation.read(pair.form))


def test_minutes_never_average_unlike_runs(script):
    def run(seconds, folds, hardware):
        return {"training_seconds": seconds, "settings": {"folds": folds}, "hardware": hardware}

    minutes, slow = script("page").minutes, run(600, 3, "CPU, no bf16")
    assert minutes(None, [run(120, 3, "CPU"), run(240, 3, "CPU"), run(60, 0, "CPU"), slow]) == "3.0"
    assert minutes(None, [slow, run(None, 3, "CPU")]) == "10.0 †"
