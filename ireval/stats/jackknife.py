"""An interval for any statistic, from how far single items move it.

The jackknife gives the bias and the variance. It sees no doubt where no error happened to occur,
so a few pseudo-items are added, as Agresti and Coull add two successes and two failures.

References
----------
Efron and Tibshirani (1993). An Introduction to the Bootstrap, chapter 11. Chapman and Hall.

Agresti and Coull (1998). Approximate is better than "exact" for interval estimation of binomial
proportions. The American Statistician 52(2).
"""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from ireval.stats.student import Estimate
from ireval.util.arrays import Array, Floats


def jackknife(value: float, changes: Floats, frequencies: Array) -> Estimate:
    """Correct a statistic's bias, and estimate its variance.

    Each kind of item has a frequency, and changes the statistic if one such item is left out.
    """
    items = frequencies.sum()
    mean_change = frequencies @ changes / items
    variance = (items - 1) / items * (frequencies @ np.square(changes - mean_change))
    return Estimate(np.array(value - (items - 1) * mean_change), variance, np.array(np.inf))


def with_pseudo_items(estimate: Estimate, changes: Floats, level: float) -> Estimate:
    """Add z² items, which is about 4, in equal parts of kinds that each make a given change."""
    items = NormalDist().inv_cdf(1 - level / 2) ** 2
    return estimate._replace(
        mean=estimate.mean + items * changes.mean(),
        variance=estimate.variance + items * np.square(changes).mean(),
    )


def interval_around(
    value: float, estimate: Estimate, level: float, limits: tuple[float, float]
) -> tuple[float, float]:
    """The estimate's interval, stretched to hold the uncorrected value and cut to its limits."""
    low, high = estimate.interval(level)
    return float(np.clip(low, limits[0], value)), float(np.clip(high, value, limits[1]))
