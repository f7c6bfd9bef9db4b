import json
import os
import sys

import pytest
from support import ROOT, free_port, run, toy_pairs, write_pairs

from graphparse import SemanticParser
from graphparse.errors import DataError
from graphparse.training.candidate_files import read_records


def launch(processes, script, *arguments, **options):
    port = free_port()
    launcher = [
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes",
        processes,
        "--main_process_port",
        port,
    ]
    env = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else None
    return run(sys.executable, *launcher * (processes > 1), ROOT / script, *arguments, "--use_cpu", env=env, **options)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """The same run on one process and on two."""
    folder = tmp_path_factory.mktemp("scripts")
    pairs = toy_pairs(52)
    train, dev = write_pairs(folder / "train.tsv", pairs[:45]), write_pairs(folder / "dev.tsv", pairs[45:])
    (folder / "run.yaml").write_text(
        f"data: {train}\nvalidation_file: {dev}\ntest_file: {dev}\npreset: gtcv\nfolds: 2\nnum_train_epochs: 6\n"
        "config_overrides: hidden_size=32,dropout=0,encoder_dropout=0,word_dropout=0,uniform_init=0.2\n"
        "learning_rate: 1e-1\nbf16: false\nlogging_steps: 1\neval_strategy: epoch\nper_device_train_batch_size: 99\n"
    )
    for processes in (1, 2):
        flags = "--output_dir", folder / str(processes), "--per_device_train_batch_size", 8 // processes
        launch(processes, "run_generation.py", folder / "run.yaml", *flags, "--do_train", "--do_eval", "--do_predict")
    return folder, pairs


def test_two_processes_give_one_processs_loss_and_score_each_example_once(generated):
    folder, pairs = generated
    logs = [json.loads((folder / name / "train_results.json").read_text())["log_history"] for name in "12"]
    one, two = ([entry["loss"] for entry in log if "loss" in entry] for log in logs)
    assert len(one) == 36
    assert two[:12] == pytest.approx(one[:12], rel=1e-3)
    assert {entry["eval_count"] for entry in logs[1] if "eval_count" in entry} == {7}
    assert json.loads((folder / "2" / "validation_results.json").read_text())["count"] == 7
    for split, rows in (("train", pairs[:45]), ("test", pairs[45:])):
        assert [(row["text"], row["gold"]) for row in lines(folder / "2" / f"{split}_candidates.jsonl")] == rows
    assert [file.name for file in (folder / "2").rglob("model.safetensors")] == ["model.safetensors"]


def test_a_reranker_trains_on_two_processes_joins_its_parser_and_reads_any_systems_file(generated, encoder):
    folder, _ = generated
    files = [
        part
        for split in ("train", "validation")
        for part in (f"--{split}_file", folder / "2" / f"{split}_candidates.jsonl")
    ]
    flags = "--preset", "gtcv", "--encoder", encoder, "--output_dir", folder / "reranker", "--parser", folder / "2"
    launch(2, "run_rerank.py", *files, *flags, "--do_train", "--do_eval", "--num_train_epochs", 1)
    scores = json.loads((folder / "reranker" / "validation_results.json").read_text())
    assert {name: found["count"] for name, found in scores.items()} == {"generator": 7, "reranker": 7, "mixed": 7}
    assert SemanticParser.from_pretrained(folder / "2").reranker.model.config.graph_layers == 3

    (foreign := folder / "foreign.jsonl").write_text(
        '{"text": "on", "candidates": ["on(x)", "on(", "off(x)", "on( x )"]}\n'
    )
    done = launch(1, "run_rerank.py", "--test_file", foreign, "--output_dir", folder / "reranker", "--do_predict")
    (row,) = lines(folder / "reranker" / "test_reranked.jsonl")
    assert sorted(candidate["form"] for candidate in row["candidates"]) == ["off(x)", "on(x)"]
    assert "left out 2 malformed or repeated" in done.stderr


def test_a_script_replaces_no_model_unasked(generated):
    folder, _ = generated
    done = launch(1, "run_generation.py", folder / "run.yaml", "--output_dir", folder / "1", "--do_train", check=False)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].endswith("pass --overwrite to replace it")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "a"}', "line 1: expected an object"),
        ('{"text": "a", "candidates": []}', "no 'gold'"),
        ('{"text": "a", "gold": "b", "candidates": [{"form": "b", "score": "high"}]}', "not a finite number"),
    ],
)
def test_bad_candidate_files(tmp_path, line, message):
    (file := tmp_path / "candidates.jsonl").write_text(line)
    with pytest.raises(DataError, match=message):
        read_records(file)
