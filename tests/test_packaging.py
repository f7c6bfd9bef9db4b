"""The package as users install it: outside the checkout, from a wheel and from a git URL."""

import json
import os
import shutil
import sys

import pytest
from support import ROOT, run

FOLDERS = ("cli", "data_scripts", "evaluation", "modeling", "training")


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_trains_parses_and_evaluates(origin, tmp_path, toy_file, encoder):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
        (requirement,) = source.glob("dist/*.whl")
    else:
        for command in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "All"],
        ):
            run("git", *command, cwd=source)
        requirement = f"git+{source.as_uri()}"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--target",
        site,
        requirement,
    )

    # -S keeps the checkout's editable install out of reach.
    env = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(site), *(path for path in sys.path if path.endswith("-packages"))])
    }

    def graphparse(*arguments):
        return run(sys.executable, "-S", site / "bin" / "graphparse", *arguments, env=env, cwd=tmp_path).stdout

    graphparse("train", toy_file, "--output", "model", "--encoder", encoder, "--epochs", 3, "--no-rerank")
    assert '"' in graphparse("parse", "model", "turn on the hall light")
    assert json.loads(graphparse("evaluate", "model", toy_file, "--json", "--report", "report.html"))["valid"] == 1
    assert (site / "graphparse" / "data_scripts" / "downloads.json").exists()
