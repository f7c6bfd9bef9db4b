"""Metrics, noise and reports."""

from pathlib import Path

METRIC = str(Path(__file__).with_name("semantic_parsing.py"))  # for evaluate.load
