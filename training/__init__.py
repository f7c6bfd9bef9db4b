"""Trainers, presets, folds, calibration and model cards."""
