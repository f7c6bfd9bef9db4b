"""The graph-to-sequence generator: its config, processor, network and search."""
