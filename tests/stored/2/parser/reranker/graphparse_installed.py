"""Loads this model with the graphparse package, which must be installed."""

from graphparse.auto import *  # noqa: F403
