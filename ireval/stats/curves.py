"""The uncertainty of the area under a ROC curve, and of average precision."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ireval.stats.intervals import score_interval, wilson
from ireval.util.arrays import Bools, Floats, changes, ratio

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
    inflation: float = 1,
) -> tuple[float, float]:
    """Newcombe's score interval for one area, or for the mean of each class's against the rest.

    `sizes` has each curve's numbers of positive and of negative items. Newcombe's variance assumes
    a shape of curve, and is too small if the rarer class's scores are the more spread. So it is
    scaled up to DeLong's `variance` where that is larger, and then by `inflation`.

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

    critical = NormalDist().inv_cdf(1 - level / 2) * math.sqrt(inflation)
    if variance > variance_at(area) > 0:
        critical *= math.sqrt(variance / variance_at(area))
    return score_interval(area, variance_at, critical, (0, 1))


def paired_variance(influence: Floats, sizes: Sequence[tuple[float, float]]) -> float:
    """DeLong's variance of the difference of two areas, from each item's influence on it.

    It is 0 if no item tells against the difference, though further items could. It is then taken
    as if two items of the smallest class had moved all the way, one up and one down.
    """
    variance = float(np.square(influence).sum())
    if variance < 1e-26:  # only floating-point error
        return 2 / max(min(map(min, sizes)), 1) ** 2
    return variance


class PrecisionError(NamedTuple):
    """How an average precision errs.

    The squares of the items' `influence` add up to its variance. A proportion of `trials` items
    would be about as uncertain.

    References
    ----------
    Boyd, Eng and Page (2013). Area under the precision-recall curve: point estimates and confidence
    intervals. ECML PKDD.
    """

    bias: float
    influence: Floats
    trials: float

    @classmethod
    def of(cls, is_positive: Bools, scores: Floats, weights: Floats | None) -> PrecisionError:
        if weights is None:
            weights = np.ones(len(scores))
        order = np.argsort(-scores)
        positive, weight = is_positive[order], weights[order]
        rows = np.flatnonzero(positive)
        if not len(rows):
            return cls(np.nan, np.full(len(scores), np.nan), np.nan)
        is_new = changes(scores[order])
        step = is_new.cumsum() - 1  # equal scores share a threshold
        hits = np.bincount(step, weight * positive).cumsum()[step[rows]]
        passed = np.bincount(step, weight).cumsum()[step[rows]]
        own = weight[rows]
        precision, shares = hits / passed, own / own.sum()
        value = shares @ precision
        # A positive item counts towards its own precision, which the other items give without
        # bias. Where it is alone at the top, the next threshold's items stand in for them.
        runners_up = float(ratio((weight * positive)[step == 1].sum(), weight[step == 1].sum()))
        bias = value - shares @ ratio(hits - own, passed - own, runners_up)

        def at_or_below(terms: Floats) -> Floats:
            at_steps = np.bincount(step[rows], terms, step[-1] + 1)
            return np.asarray(at_steps[::-1].cumsum()[::-1][step])

        # An item moves the precision of every positive item that does not score above it.
        pull = ratio(shares, passed - own, 0.0)
        moves = weight * (positive * at_or_below(pull) - at_or_below(pull * precision))
        moves[rows] += shares * (precision - value)
        influence = np.empty(len(scores))
        influence[order] = moves
        trials = 1 / np.square(shares).sum()
        if (negatives := weight[~positive]).any():
            # Heavier negative items are seen more rarely among the top scores, so the errors of
            # the proportion are counted in their typical weight.
            heavier = np.average(negatives, weights=negatives) / (shares @ own)
            trials /= 1 + value * max(heavier - 1, 0)
        return cls(float(bias), influence, float(trials))

    @classmethod
    def of_mean(cls, errors: Sequence[PrecisionError]) -> PrecisionError:
        """The error of the mean of several curves on the same items."""
        if (curves := len(errors)) == 1:
            return errors[0]
        return cls(
            sum(each.bias for each in errors) / curves,
            np.asarray(sum(each.influence for each in errors)) / curves,
            curves**2 / sum(1 / each.trials for each in errors),
        )

    def interval(self, value: float, level: float, inflation: float = 1) -> tuple[float, float]:
        """Wilson's interval, widened to the items' variance and then by `inflation`.

        The bias is only an estimate, so the interval spans those of the value with and without it.
        """
        centre = np.clip(value - self.bias, 0, 1)
        trials, variance = self.trials, np.square(self.influence).sum()
        if variance * trials > centre * (1 - centre) > 0:
            trials = centre * (1 - centre) / variance
        low, high = wilson(np.array([centre, value]), np.array(trials / inflation), level)
        return float(low.min()), float(high.max())
