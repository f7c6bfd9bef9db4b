"""Calibration, selective answering, intervals and the paired test."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

BINS = 10
PRECISIONS = (0.9, 0.95, 0.99)


def calibration_error(confidences: Sequence[float], rights: Sequence[bool]) -> float:
    """Expected calibration error over ten bins of equal width."""
    surplus: defaultdict[int, float] = defaultdict(float)
    for confidence, is_right in zip(confidences, rights, strict=True):
        surplus[min(BINS - 1, int(confidence * BINS))] += confidence - is_right
    return sum(map(abs, surplus.values())) / max(1, len(rights))


def coverage_curve(confidences: Sequence[float], rights: Sequence[bool]) -> list[tuple[float, int, int]]:
    """(threshold, answered, right) for each threshold, from the highest down."""
    curve, answered, right = [], 0, 0
    for threshold, group in groupby(
        sorted(zip(confidences, rights, strict=True), reverse=True), key=lambda pair: pair[0]
    ):
        for _, is_right in group:
            answered, right = answered + 1, right + is_right
        curve.append((threshold, answered, right))
    return curve


def coverage_at_precision(confidences: Sequence[float], rights: Sequence[bool]) -> dict[str, dict[str, Any]]:
    """The most inputs that one threshold answers at each precision.

    Fewer than 3 / (1 - precision) answers cannot show it even if all are right; `coverage` is then None.
    """
    curve, results = coverage_curve(confidences, rights), {}
    for precision in PRECISIONS:
        needed = round(3 / (1 - precision))
        reached = [point for point in curve if point[2] >= precision * point[1] - 1e-9]
        threshold, answered, right = reached[-1] if reached else (None, 0, 0)
        is_shown = answered >= needed or (not answered and len(rights) >= needed)
        results[str(precision)] = {
            "coverage": answered / len(rights) if is_shown else None,
            "answered": answered,
            "right": right,
            "min_confidence": threshold if is_shown else None,
            "answers_needed": needed,
        }
    return results


def wilson_interval(right: int, count: int) -> tuple[float, float]:
    """The 95% interval of a proportion."""
    z = 1.96
    spread = z * math.sqrt(right * (count - right) / max(1, count) + z * z / 4)
    return (right + z * z / 2 - spread) / (count + z * z), min(1.0, (right + z * z / 2 + spread) / (count + z * z))


def sign_test(fixed: int, broken: int) -> float:
    """The exact, two-sided p-value of McNemar's test."""
    count, ways, total = fixed + broken, 1, 0
    for k in range(min(fixed, broken) + 1):
        total, ways = total + ways, ways * (count - k) // (k + 1)
    return float(min(1.0, 2 * total / 2**count))
