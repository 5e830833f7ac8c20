"""95% intervals for an accuracy, and for the difference of two on the same problems."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)


class Difference(NamedTuple):
    mean: float
    low: float
    high: float
    p_value: float  # of McNemar's exact test


def accuracy_interval(correct: int, problems: int) -> tuple[float, float]:
    """Wilson's interval."""
    centre, size = correct + _Z**2 / 2, problems + _Z**2
    margin = _Z * (correct * (problems - correct) / problems + _Z**2 / 4) ** 0.5
    return max((centre - margin) / size, 0.0), min((centre + margin) / size, 1.0)


def paired_difference(ours: Sequence[bool], baseline: Sequence[bool]) -> Difference:
    """Agresti and Min's interval, which adds half a problem to each kind of pair and so never has a width of 0."""
    gains = [mine - theirs for mine, theirs in zip(ours, baseline, strict=True)]
    won, lost, size = gains.count(1), gains.count(-1), len(gains) + 2
    centre, margin = (won - lost) / size, _Z * (won + lost + 1 - (won - lost) ** 2 / size) ** 0.5 / size
    return Difference(
        (won - lost) / len(gains), max(centre - margin, -1.0), min(centre + margin, 1.0), _sign_test(won, lost)
    )


def _sign_test(won: int, lost: int) -> float:
    from scipy.special import bdtr  # type: ignore[import-untyped]  # scipy.stats takes five times as long to load

    return min(2 * float(bdtr(min(won, lost), won + lost, 0.5)), 1.0) if won != lost else 1.0
