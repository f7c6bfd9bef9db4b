import io
import json
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from support import COMMAND, cli, run, toy_pairs, write_pairs

from graphparse.cli import streaming
from graphparse.cli.arguments import parse_arguments
from graphparse.evaluation.differences import differences
from graphparse.forms.terms import Terms

TEXT, FORM = "turn on the hall light", 'on(light("hall"))'


def test_import_help_and_check_load_no_torch(toy_file):
    code = f"""
import sys, graphparse
from graphparse.cli.main import main
for arguments in (["--help"], ["check", {str(toy_file)!r}, "--json"]):
    try:
        main(arguments)
    except SystemExit as exit:
        assert exit.code == 0
assert "torch" not in sys.modules"""
    assert json.loads(run(sys.executable, "-c", code).stdout.splitlines()[-1])["pairs"] == 144


def test_parse_prints_one_line_for_each_input_and_goes_on_after_errors(model):
    done = cli("parse", model, "--input", "-", input=f"\ufeff{TEXT}\r\n\n{'a ' * 300}\n{TEXT}", check=False)
    assert (done.returncode, done.stdout) == (1, f"{FORM}\n\n\n{FORM}\n")
    assert "line 3: the input has 300 words" in done.stderr


def test_sentences_may_stand_on_either_side_of_flags():
    assert parse_arguments(["parse", "m", "--json", "a b", "--no-rerank", "-5 degrees"])["texts"] == [
        "a b",
        "-5 degrees",
    ]
    with pytest.raises(SystemExit):
        parse_arguments(["parse", "m", "a", "--jsno"])


def test_a_pipe_is_answered_line_by_line_and_may_close(model):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "parse", model, "--input", "-", "--json"], text=True, **pipes) as process:
        for _ in range(2):
            print(TEXT, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["form"] == FORM
        process.stdout.close()
        print(TEXT, file=process.stdin, flush=True)
        assert (process.wait(60), process.stderr.read()) == (0, "")


def test_lines_survive_any_chunking_and_giant_ones_are_not_kept(monkeypatch):
    monkeypatch.setattr(streaming, "READ_BYTES", 3)
    monkeypatch.setattr(streaming, "LONGEST_KEPT", 10)
    data = "Zoë 灯\r\n\r".encode() + b"x" * 50 + b"\ncaf\xe9\nend"
    lines = [str(line) for batch in streaming.line_batches(io.BytesIO(data), "utf-8") for line in batch]
    assert [line[:28] for line in lines] == [
        "Zoë 灯",
        "",
        "the input has 50 characters;",
        "this is not utf-8 text; name",
        "end",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["parse", "nowhere", "hi"], "not a model's folder"),
        (["train", "nothing.tsv", "--output", "out"], "no such file"),
        (["train", "geo:klingon", "--output", "out"], "choose from funql"),
        (["train", "geo", "--output", "out", "--features", "colour"], "features must be"),
        (["train", "geo", "--output", "out", "--epochs", "0"], "more than 0"),
        (["graph", " "], "blank"),
    ],
)
def test_bad_usage_gets_one_clear_message(arguments, message, tmp_path):
    done = cli(*arguments, check=False, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert not any(tmp_path.iterdir())


def test_the_report_keeps_text_as_text_and_replaces_no_other_file(model, tmp_path):
    hostile = "</script><img src=x onerror=alert(1)>"
    data = write_pairs(tmp_path / "test.tsv", [*toy_pairs(9), (f"turn on the {hostile}", f'off(light("{hostile}"))')])
    done = cli("evaluate", model, data, "--json", "--report", tmp_path / "report.html")
    assert json.loads(done.stdout)["exact_match"] == 0.9
    page, tags, texts = HTMLParser(), [], []
    page.handle_starttag, page.handle_data = lambda tag, attributes: tags.append((tag, dict(attributes))), texts.append
    page.feed((tmp_path / "report.html").read_text())
    assert f"turn on the {hostile}" in texts
    assert [tag for tag, _ in tags if tag in ("script", "img", "article")] == ["article", "script"]
    assert not any("src" in attributes or "href" in attributes for _, attributes in tags)
    assert "was not written by this command" in cli("evaluate", model, data, "--report", data, check=False).stderr


def test_differences_are_the_smallest_parts_that_differ():
    notation = Terms()
    trees = notation.read("f(A, (p(A), q(A, x), r(A)))"), notation.read("g(B, (q(B, y), p(B)))")
    found = [tuple(node and node.label for node in pair) for pair in differences(notation, *trees)]
    assert found == [("f", "g"), ("x", "y"), ("r", None)]


def test_compare_fails_only_on_a_clear_loss(model, tmp_path):
    pairs = toy_pairs(30)
    data, predictions = write_pairs(tmp_path / "test.tsv", pairs), tmp_path / "predictions.txt"
    (perfect := tmp_path / "perfect.txt").write_text("".join(f"{form}\n" for _, form in pairs))
    predictions.write_text("\n" * 10 + "".join(f"{form}\n" for _, form in pairs[10:]))
    done = cli("compare", model, predictions, data, "--json", check=False)
    found = json.loads(done.stdout)
    assert (done.returncode, found["verdict"], len(found["broken"])) == (1, "worse", 10)
    assert "10 fixed, 0 broken, p = 0.00195 (better)" in cli("compare", predictions, perfect, data).stdout
    predictions.write_text("x\n" + "".join(f"{form}\n" for _, form in pairs[1:]))
    assert [
        cli("compare", perfect, predictions, data, *more, check=False).returncode for more in ([], ["--max-broken", 0])
    ] == [0, 1]


def test_graph_as_json_and_svg(tmp_path):
    graph = json.loads(cli("graph", "dogs <b> bark", "--json", "--svg", tmp_path / "graph.svg").stdout)
    assert graph["words"][1] == {"text": "<", "start": 5, "end": 6}
    drawn = [element.text for element in ElementTree.parse(tmp_path / "graph.svg").getroot() if element.text]
    assert sorted(drawn) == sorted(graph["nodes"])
