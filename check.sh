#!/usr/bin/env bash
# Installs graphparse and its tools into .venv, then runs the linters and the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")"
[ -d .venv ] || python3 -m venv .venv
source .venv/bin/activate
pip install --quiet torch==2.13.0 -e ".[dev]"

ruff check .
ruff format --check .

# The checkers cannot follow package-dir, so they get the folders laid out as they are installed.
rm -rf build/typed && mkdir -p build/typed
cp -r modeling build/typed/graphparse
cp -r cli data_scripts evaluation training build/typed/graphparse
cp run_*.py benchmarks/*.py examples/*.py pyproject.toml build/typed
(cd build/typed && mypy --cache-dir ../../.mypy_cache . && lint-imports --no-cache)

OMP_NUM_THREADS=1 pytest -n 2 --dist loadfile "$@"
