"""The docs' own code and commands, with fewer epochs. These use the real pretrained encoder."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from urllib.error import URLError
from urllib.request import Request, urlopen

import pytest
from support import ROOT, code_blocks, free_port, run


@pytest.fixture
def checkout(tmp_path, model, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "my-parser").symlink_to(model)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def python_of(page, index, epochs=0):
    code = code_blocks(page, "python")[index].replace("num_train_epochs=30", f"num_train_epochs={epochs}")
    return run(sys.executable, "-c", code).stdout.splitlines()


def test_the_python_of_the_readme_and_the_loading_example(checkout):
    assert "light(" in python_of("docs/hugging-face.md", 0)[0]
    assert python_of("README.md", 0)


def test_fine_tuning_with_the_stock_trainer(checkout):
    assert 0 < float(python_of("docs/hugging-face.md", 1, epochs=4)[-1]) <= 1
    assert (checkout / "fine-tuned" / "parser.json").exists()


def test_a_graph_encoder_of_ones_own(checkout):
    assert "door(" in python_of("docs/hugging-face.md", 2, epochs=4)[-1]


def test_the_tutorial(checkout):
    commands = re.sub(r"graphparse train .*", r"\g<0> --epochs 3", "".join(code_blocks("docs/tutorial.md", "sh")))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = run("bash", "-ec", commands, env=os.environ | {"PATH": path}).stdout
    assert "0 error(s)" in printed
    assert "Exact match went from" in printed
    assert (checkout / "report.html").exists()


def test_serving_over_http(model):
    port = free_port()
    request = Request(
        f"http://127.0.0.1:{port}/parse", b'{"text": "turn on the hall light"}', {"Content-Type": "application/json"}
    )
    with subprocess.Popen([sys.executable, ROOT / "examples" / "serve.py", model, str(port)]) as server:
        try:
            for _ in range(300):
                try:
                    answer = json.load(urlopen(request))
                    break
                except URLError:
                    assert server.poll() is None
                    time.sleep(0.2)
        finally:
            server.terminate()
    assert answer["form"] == 'on(light("hall"))'


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([\w./-]+)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page, target)
            headings = (
                re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text(encoding="utf-8")) if anchor else [""]
            )
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], (
                page,
                anchor,
            )
