"""How time grows with ten times the rows, the sentence length or the labels, and memory with the lines streamed."""

import argparse
import io
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from graphparse.cli.main import main as command_line

USUAL = {"rows": 200, "words": 8, "labels": 50}
WORDS = ["the", "old", "red", "house", "by", "river", "near", "a", "small", "town", "with", "green", "hills", "and"]


def peak_megabytes(process: int) -> float:
    """On Linux."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024


def write_data(folder: Path, rows: int, words: int, labels: int) -> None:
    """Intent/slot trees that hold all their words, so that a longer sentence has a longer form too."""
    rng, lines = random.Random(0), []
    for _ in range(rows):
        parts = [(" ".join(rng.choices(WORDS, k=3)), rng.randrange(labels)) for _ in range(words // 4)]
        text = " ".join(f"{before} x{label}" for before, label in parts)
        form = " ".join(f"{before} [SL:L{label} x{label} ]" for before, label in parts)
        lines.append((text, f"[IN:FIND {form} ]"))
    for name, line in (("pairs.tsv", "{}\t{}\n"), ("texts.txt", "{}\n"), ("forms.txt", "{1}\n")):
        (folder / name).write_text("".join(line.format(*pair) for pair in lines), encoding="utf-8")


def time_commands(presets: list[str], **size: int) -> dict[str, float]:
    """In this process, so that importing torch hides nothing."""
    with tempfile.TemporaryDirectory() as name:
        write_data(folder := Path(name), **size)
        data, forms = folder / "pairs.tsv", folder / "forms.txt"
        commands: dict[str, list[Any]] = {
            "check": [data],
            "score": [data, forms],
            "compare": [forms, forms, data],
            "export": [data, "--output", folder / "export"],
        }
        for preset in presets:
            model = folder / preset
            commands[f"train, {preset}"] = [data, "--output", model, "--preset", preset, "--epochs", 1, "--folds", 0]
            commands[f"parse, {preset}"] = [model, "--input", folder / "texts.txt"]
        commands["evaluate"] = [folder / presets[0], data, "--report", folder / "report.html"]
        times = {}
        for title, arguments in commands.items():
            start = time.perf_counter()
            try:
                with redirect_stdout(io.StringIO()):
                    command_line([title.partition(",")[0], *map(str, arguments)])
            except SystemExit as done:
                if done.code == 2:
                    raise
            times[title] = time.perf_counter() - start
    return times


def stream(model: str, lines: int) -> None:
    """Every line has a new word, so that no cache is spared."""
    command = [sys.executable, "-m", "graphparse.cli", "parse", model, "--input", "-"]
    process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def feed() -> None:
        process.stdin.writelines(f"turn on the room{line} light\n" for line in range(lines))
        process.stdin.flush()

    with ThreadPoolExecutor(1) as writer, process:
        writer.submit(feed)
        for line in range(1, lines + 1):
            if not process.stdout.readline():
                sys.exit(f"the parser stopped at line {line:,}")
            if line % (lines // 10) == 0:
                print(f"{line:,} lines: {peak_megabytes(process.pid):.0f} MB", flush=True)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--presets", nargs="+", default=["default", "accurate", "graph2seq", "tree_lstm", "gtcv"])
    arguments.add_argument("--stream", metavar="MODEL", help="instead, watch this parser's memory over many lines")
    arguments.add_argument("--lines", type=int, default=1_000_000)
    options = arguments.parse_args()
    if options.stream:
        return stream(options.stream, options.lines)
    time_commands(options.presets, **USUAL | {"rows": 20})  # imports
    usual = time_commands(options.presets, **USUAL)
    larger = [time_commands(options.presets, **USUAL | {name: 10 * value}) for name, value in USUAL.items()]
    print("| Command | Seconds |", " | ".join(f"10 × {name}" for name in USUAL), "|")
    for title, taken in usual.items():
        print(f"| {title} | {taken:.2f} |", " | ".join(f"{times[title] / taken:.1f} ×" for times in larger), "|")
    return None


if __name__ == "__main__":
    main()
