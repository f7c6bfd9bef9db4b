"""The spacing between tokens, learnt from how the data spells it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache


def _kind(token: str) -> str:
    if len(token) > 2 and token[0] == token[-1] and token[0] in "'\"":
        return "<quoted>"
    if token[0].isdigit():
        return "<number>"
    return "<word>" if any(map(str.isalnum, token)) and token[0] not in "'’" else token


@lru_cache(maxsize=1 << 14)
def _contexts(left: str, right: str) -> tuple[str, ...]:
    """Descriptions of the place between two tokens, from the vaguest to the most exact."""
    before, after = _kind(left), _kind(right)
    pairs = [("", ""), (before, ""), ("", after), (before, after), (before, right), (left, after), (left, right)]
    return tuple(f"{first}\t{second}" for first, second in pairs)


def is_spaced(rules: Mapping[str, bool], left: str, right: str) -> bool:
    for context in reversed(_contexts(left, right)):
        if context in rules:
            return rules[context]
    return False


def fit_spacing(observations: Iterable[tuple[str, str, bool]]) -> dict[str, bool]:
    """From (left, right, spaced), a rule for each context in which the vaguer rules are more often wrong than right."""
    counts = Counter(observations)
    rules: dict[str, bool] = {}
    for level in range(len(_contexts("a", "a"))):
        gains: defaultdict[tuple[str, bool], int] = defaultdict(int)
        for (left, right, spaced), count in counts.items():
            now = is_spaced(rules, left, right)
            gains[_contexts(left, right)[level], not now] += count if now != spaced else -count
        rules |= {context: spaced for (context, spaced), gain in sorted(gains.items(), key=lambda x: x[1]) if gain > 0}
    return rules
