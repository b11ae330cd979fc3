"""Intervals for a mean over queries and for a mean difference.

Student's interval holds its level unless most values are alike. Each function here says what it
gives in that case.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ireval.stats.observations import Observations, average, difference, effective_size
from ireval.stats.proportions import wilson
from ireval.stats.student import Estimate
from ireval.util.arrays import Floats, Ints, ratio

Bounds = tuple[float, float]
FEW_CHANGES = 10


def bounds_of(strata: Sequence[Observations], declared: Bounds) -> Bounds:
    """The declared range of the values, but open on a side where one of them lies beyond it."""
    seen = [own for each in strata for own in (each.values, each.model) if own is not None]
    lowest, highest = min(own.min() for own in seen), max(own.max() for own in seen)
    return (
        declared[0] if lowest >= declared[0] - 1e-9 else -np.inf,
        declared[1] if highest <= declared[1] + 1e-9 else np.inf,
    )


def mean_interval(
    strata: Sequence[Observations], level: float, bounds: Bounds
) -> tuple[Floats, Floats]:
    """Student's interval, within the bounds.

    Where half of the values of a measure from 0 to 1 lie at those ends, or all are equal, it is
    Wilson's, on the number of trials that would give the same variance.

    References
    ----------
    Korn and Graubard (1998). Confidence intervals for proportions with small expected number of
    positive counts estimated from survey data. Survey Methodology 24(2).
    """
    from scipy.special import stdtrit

    estimate = average(strata)
    low, high = estimate.interval(level)
    if bounds == (0, 1) and min(each.size for each in strata) > 1:
        at_ends = np.mean([np.isin(each.values, bounds).mean(axis=1) for each in strata], axis=0)
        size = effective_size(np.concatenate([each.units[1] for each in strata]))
        mean = np.clip(estimate.mean, 0, 1)
        # How much the values vary, against values of 0 and 1. The added 1 is for those not seen.
        dispersion = (estimate.variance * size * (size - 1) + 1) / (size * mean * (1 - mean) + 1)
        plain = sum(each.size - 1 for each in strata)
        penalty = ratio(
            stdtrit(estimate.degrees_of_freedom, 1 - level / 2), stdtrit(plain, 1 - level / 2)
        )
        ends = wilson(mean, size / dispersion / penalty**2, level)
        low, high = np.where((at_ends >= 0.5) | (estimate.variance == 0), ends, [low, high])
    return _within(low, high, estimate.mean, bounds)


def difference_interval(
    strata: Sequence[Observations], level: float, bounds: Bounds
) -> tuple[Floats, Floats]:
    """Student's interval for differences between values that lie within the bounds.

    Where few queries differ, or all differ alike, it is widened to hold the interval with one more
    gain and one more loss. These are as large as the largest seen, or else as the range. The same
    holds where people and a model disagree on few queries.

    References
    ----------
    Bonett and Price (2012). Adjusted Wald confidence interval for a difference of binomial
    proportions based on paired data. Journal of Educational and Behavioral Statistics 37(4).
    """
    estimate, span = average(strata), bounds[1] - bounds[0]
    low, high = estimate.interval(level)
    other_low, other_high = cautious(strata, estimate, bounds).interval(level)
    low, high = np.minimum(low, other_low), np.maximum(high, other_high)
    return _within(low, high, estimate.mean, (-span, span))


def cautious(strata: Sequence[Observations], estimate: Estimate, bounds: Bounds) -> Estimate:
    """The `estimate` of mean differences, with one more gain and loss in each sparse row."""
    span = bounds[1] - bounds[0]
    means = np.hstack([each.units[0] for each in strata])
    surprises = np.sum([_surprises(each) for each in strata], axis=0)
    is_sparse = (surprises < min(FEW_CHANGES, means.shape[1] / 2)) | (estimate.variance == 0)
    if not is_sparse.any():
        return estimate
    largest = np.where(
        means.any(axis=1), np.abs(means).max(axis=1), span if span < np.inf else np.nan
    )
    padded = average([each.padded(largest) for each in strata])
    return Estimate(*np.where(is_sparse, padded, estimate))


def _surprises(differences: Observations) -> Ints:
    """On how many units the systems differ or, if that is fewer, people differ from the model."""
    changes: Ints = np.count_nonzero(differences.units[0], axis=1)
    if differences.model is None:
        return changes
    errors = difference(differences.values, differences.model[:, differences.shared])
    disagreements: Ints = np.count_nonzero(errors, axis=1)
    return np.minimum(changes, disagreements)


def _within(low: Floats, high: Floats, mean: Floats, bounds: Bounds) -> tuple[Floats, Floats]:
    """The ends inside the bounds. Equal values of an unknown range give no interval."""
    low, high = np.where(low == high, np.nan, np.clip([low, high], *bounds))
    return np.minimum(low, mean), np.maximum(high, mean)
