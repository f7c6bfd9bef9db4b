"""Syntactic graphs, and the two parsers that they come from."""
