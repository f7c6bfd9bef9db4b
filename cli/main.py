"""The entry point: logging, and errors as one message each."""

from __future__ import annotations

import io
import logging
import os
import sys
from typing import NoReturn

from graphparse.cli.arguments import parse_arguments
from graphparse.errors import GraphparseError


def quieten_libraries() -> None:
    """graphparse's own progress goes to stderr; its libraries' bars and chatter go nowhere."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    if transformers := sys.modules.get("transformers"):  # it has read the environment already
        transformers.logging.set_verbosity(logging.getLevelName(os.environ["TRANSFORMERS_VERBOSITY"].upper()))
        transformers.logging.disable_progress_bar()
    logger = logging.getLogger("graphparse")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    logger.propagate = False


def main(argv: list[str] | None = None) -> NoReturn:
    options = parse_arguments(argv)
    name = options.pop("command")
    quieten_libraries()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        from graphparse.cli import commands

        status = getattr(commands, name)(**options)
        sys.stdout.flush()
        sys.exit(status)
    except BrokenPipeError:  # the reader has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    except (GraphparseError, OSError) as error:
        print(f"graphparse {name}: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("\nInterrupted." + " Run the same command to resume." * (name == "train"), file=sys.stderr)
        sys.exit(130)
