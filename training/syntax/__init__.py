"""Training of the built-in syntactic parser."""
