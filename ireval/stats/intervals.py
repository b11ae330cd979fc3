"""Student's, Wilson's, score and jackknife intervals."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ireval.util.arrays import Array, Floats, ratio

BISECTIONS = 36  # gives about ten decimals
MELDED = 100  # quantiles that stand for a distribution


class Estimate(NamedTuple):
    """Means, each with its squared standard error and its degrees of freedom.

    References
    ----------
    Student (1908). The probable error of a mean. Biometrika 6(1).
    """

    mean: Floats
    variance: Floats
    degrees_of_freedom: Floats

    @classmethod
    def of(cls, values: Floats) -> Estimate:
        """Estimate the mean of independent values along the last axis."""
        size = values.shape[-1]
        mean = values.mean(axis=-1)
        squares = np.square(values - mean[..., np.newaxis]).sum(axis=-1)
        squares = np.where(squares < size * 1e-26, 0.0, squares)  # only floating-point error
        return cls(mean, ratio(squares, size * (size - 1), np.nan), np.full_like(mean, size - 1))

    @classmethod
    def stratified(cls, strata: Sequence[Estimate]) -> Estimate:
        """The unweighted mean of independent strata, with Satterthwaite's degrees of freedom.

        References
        ----------
        Satterthwaite (1946). An approximate distribution of estimates of variance components.
        Biometrics Bulletin 2(6).
        """
        means, variances, degrees = map(np.array, zip(*strata, strict=True))
        total = variances.sum(axis=0)
        denominator = ratio(variances**2, degrees, np.nan).sum(axis=0)
        degrees_of_freedom = np.where(
            total == 0, degrees.sum(axis=0), ratio(total**2, denominator, np.nan)
        )
        return cls(means.mean(axis=0), total / len(strata) ** 2, degrees_of_freedom)

    def with_error(self, other: Estimate) -> Estimate:
        """The same means, with the variance of an independent source of error added.

        The degrees of freedom never rise, so that more error never narrows an interval.
        """
        both = Estimate.stratified([self, other])
        degrees = np.minimum(self.degrees_of_freedom, both.degrees_of_freedom)
        return Estimate(self.mean, self.variance + other.variance, degrees)

    @property
    def t(self) -> Floats:
        """Mean over standard error: 0 where the mean is 0, infinite where only the error is."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.mean == 0, 0.0, self.mean / np.sqrt(self.variance))

    @property
    def p(self) -> Floats:
        """The two-sided p-value against a mean of 0.

        Values that do not vary have no t statistic. They get the sign test's p-value instead.
        """
        from scipy.special import stdtr

        p = np.where(
            self.variance == 0,
            0.5**self.degrees_of_freedom,
            2 * stdtr(self.degrees_of_freedom, -np.abs(self.t)),
        )
        return np.where(self.mean == 0, 1.0, np.maximum(p, np.finfo(float).tiny))  # p may underflow

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """The ends of the interval with confidence `1 - level`."""
        from scipy.special import stdtrit

        margin = stdtrit(self.degrees_of_freedom, 1 - level / 2) * np.sqrt(self.variance)
        return self.mean - margin, self.mean + margin


def wilson(share: Floats, trials: Array, level: float) -> tuple[Floats, Floats]:
    """The ends of the score interval, with confidence `1 - level`. NaN without trials.

    References
    ----------
    Wilson (1927). Probable inference, the law of succession, and statistical inference. Journal
    of the American Statistical Association 22(158).
    """
    z = NormalDist().inv_cdf(1 - level / 2)
    shrinkage = ratio(z**2, trials, np.nan)
    centre = share + shrinkage / 2
    margin = np.sqrt(shrinkage * share * (1 - share) + shrinkage**2 / 4)
    low, high = (centre - margin) / (1 + shrinkage), (centre + margin) / (1 + shrinkage)
    return np.clip(low, 0, share), np.clip(high, share, 1)


def matched_pairs(wins: int, losses: int, items: int, level: float) -> tuple[float, float]:
    """The interval of (wins - losses) / items that holds 0 just when the sign test says so.

    That is the share of the items that differ, times the lead of the wins among those. The exact
    confidence distributions of the two are melded.

    References
    ----------
    Fay and Lumbard (2021). Confidence intervals for difference in proportions for matched pairs
    compatible with exact McNemar's or sign tests. Statistics in Medicine 40(5).
    """
    from scipy.special import betainc, betaincinv

    differ, quantiles = wins + losses, (np.arange(MELDED) + 0.5) / MELDED
    most = betaincinv(differ + 1, items - differ, quantiles) if differ < items else np.ones(1)
    fewest = betaincinv(differ, items - differ + 1, quantiles) if differ else most

    def low_end(wins: int, losses: int) -> float:
        if not wins:
            return (
                -float(betaincinv(differ + 1, items - differ, 1 - level / 2))
                if differ < items
                else -1.0
            )
        low, high = -1.0, 1.0
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            shares = np.clip((1 + middle / (fewest if middle > 0 else most)) / 2, 0, 1)
            if betainc(wins, losses + 1, shares).mean() <= level / 2:
                low = middle
            else:
                high = middle
        return (low + high) / 2

    return low_end(wins, losses), -low_end(losses, wins)


def score_interval(
    value: float,
    variance_at: Callable[[float], float],
    critical: float,
    limits: tuple[float, float],
) -> tuple[float, float]:
    """The true values, within `limits`, from which `value` is at most `critical` errors away.

    `variance_at` gives the estimate's variance for a true value.

    Unlike an estimate plus or minus its error, such an interval leans away from the ends of the
    range, and has width even if the sample does not vary.
    """
    if math.isnan(value) or math.isnan(critical):
        return math.nan, math.nan

    def end(outside: float) -> float:
        inside = value
        for _ in range(BISECTIONS):
            middle = (inside + outside) / 2
            if (middle - value) ** 2 <= critical**2 * variance_at(middle):
                inside = middle
            else:
                outside = middle
        return outside

    return end(min(limits[0], value)), end(max(limits[1], value))


def jackknife(value: float, changes: Floats, frequencies: Array) -> Estimate:
    """Correct a statistic's bias, and estimate its variance.

    Each kind of item has a frequency, and changes the statistic if one such item is left out.

    References
    ----------
    Efron and Tibshirani (1993). An Introduction to the Bootstrap, chapter 11. Chapman and Hall.
    """
    items = frequencies.sum()
    mean_change = frequencies @ changes / items
    variance = (items - 1) / items * (frequencies @ np.square(changes - mean_change))
    return Estimate(np.array(value - (items - 1) * mean_change), variance, np.array(np.inf))


def with_pseudo_items(estimate: Estimate, changes: Floats, level: float) -> Estimate:
    """Add z² items, which is about 4, in equal parts of kinds that each make a given change.

    The jackknife alone sees no doubt where no error happened to occur.

    References
    ----------
    Agresti and Coull (1998). Approximate is better than "exact" for interval estimation of binomial
    proportions. The American Statistician 52(2).
    """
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
