"""Logical forms in plain Python: reading, writing, comparing, and the steps that build them."""
