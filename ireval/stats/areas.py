"""The uncertainty of the area under a ROC curve."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from ireval.stats.score import score_interval
from ireval.util.arrays import Floats

INTERVAL_NAMES = {"newcombe": "Newcombe's", "delong": "DeLong's"}


def delong_interval(area: float, variance: float, level: float) -> tuple[float, float]:
    """The normal interval from DeLong's `variance`, cut off at 0 and 1."""
    margin = NormalDist().inv_cdf(1 - level / 2) * math.sqrt(variance)
    low, high = np.clip([area - margin, area + margin], 0, 1).tolist()
    return low, high


def newcombe_interval(
    area: float,
    variance: float,
    sizes: Sequence[tuple[float, float]],
    level: float,
    is_multilabel: bool = False,
) -> tuple[float, float]:
    """Newcombe's score interval for one area, or for the mean of each class's against the rest.

    `sizes` has each curve's numbers of positive and of negative items. Newcombe's variance assumes
    a shape of curve, and is too small if the rarer class's scores are the more spread. So it is
    scaled up to DeLong's `variance` where that is larger.

    References
    ----------
    Newcombe (2006). Confidence intervals for an effect size measure based on the Mann-Whitney
    statistic. Part 2: asymptotic methods and evaluation. Statistics in Medicine 25(4).
    """
    if math.isnan(area):
        return math.nan, math.nan
    # With one label on each item, the last curve follows from the rest: two count as one.
    divisor = len(sizes) * (len(sizes) if is_multilabel else max(len(sizes) - 1, 1))
    per_pair = sum(1 / (m * n) for m, n in sizes) / divisor
    per_item = sum(((m + n) / 2 - 1) / (m * n) for m, n in sizes) / divisor

    def variance_at(true: float) -> float:
        shape = (1 - true) / (2 - true) + true / (1 + true)
        return true * (1 - true) * (per_pair + per_item * shape)

    critical = NormalDist().inv_cdf(1 - level / 2)
    if variance > variance_at(area) > 0:
        critical *= math.sqrt(variance / variance_at(area))
    return score_interval(area, variance_at, critical, (0, 1))


def paired_variance(first: Floats, second: Floats, sizes: Sequence[tuple[float, float]]) -> float:
    """DeLong's variance of the difference of two areas, from each item's influence on them.

    It is 0 if no item tells against the difference, though further items could. It is then taken
    as if two items of the smallest class had moved all the way, one up and one down.
    """
    variance = float(np.square(first - second).sum())
    if variance < 1e-26:  # only floating-point error
        return 2 / min(map(min, sizes)) ** 2
    return variance
