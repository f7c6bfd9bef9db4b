#!/usr/bin/env bash
# Installs graphparse into .venv, trains a parser on examples/ and parses a few sentences.
set -euo pipefail
cd "$(dirname "$0")"
[ -d .venv ] || python3 -m venv .venv
.venv/bin/pip install --quiet torch==2.13.0 -e .
[ -f my-parser/config.json ] || .venv/bin/graphparse train examples/home_train.tsv --output my-parser
.venv/bin/graphparse parse my-parser \
    "switch off the fan in the sun room" \
    "at half past seven, heat the studio to twenty two degrees" \
    "when Ada gets home, play Moon Safari in the kitchen and open the hallway blinds"
