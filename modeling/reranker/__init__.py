"""GTCV (Shao et al. 2020) and its baselines: the config, processor and network, and their use on candidates."""
