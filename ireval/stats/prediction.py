"""Prediction-powered inference: a model's values on all queries, corrected by people's on a few.

`values` has people's values on n queries, and `model` the model's on all N, each with a row for
each system or pair of systems. `shared` says where the n stand among the N. They must be a random
part of them.

References
----------
Angelopoulos, Bates, Fannjiang, Jordan and Zrnic (2023). Prediction-powered inference. Science
382(6671).

Cochran (1977). Sampling Techniques, 3rd edition. Chapter 12, on double sampling for regression.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ireval.errors import InputError
from ireval.stats.student import Estimate
from ireval.util.arrays import Floats, Ints, ratio

FEWEST_SHARED = 3  # a line through two points leaves no residual


class _Line(NamedTuple):
    """People's values regressed on the model's, and evaluated at the model's overall mean."""

    mean: Floats
    residual_variance: Floats
    slope_error: Floats  # the variance that comes from not knowing the slope
    model_error: Floats  # and that from not knowing the model's true mean

    def variance(self, size: int, judged: int | Ints) -> Floats:
        """The variance of a line through `size` queries, once `judged` queries are judged."""
        # More queries both steady the slope and bring their mean nearer to the overall mean.
        slope_error = self.slope_error * (size / judged) ** 2
        return self.residual_variance / judged + slope_error + self.model_error


def corrected(values: Floats, model: Floats, shared: Ints) -> Estimate:
    """The mean that people would have given, on n - 2 degrees of freedom.

    It never lies beyond all the values of its row, and so stays within the measure's range.
    """
    line, size = _fit(values, model, shared), len(shared)
    lowest = np.minimum(values.min(axis=1), model.min(axis=1))
    highest = np.maximum(values.max(axis=1), model.max(axis=1))
    mean = np.clip(line.mean, lowest, highest)
    return Estimate(mean, line.variance(size, size), np.full_like(mean, size - 2))


def worth(values: Floats, model: Floats, shared: Ints) -> Floats:
    """How many judged queries would give a mean as precise without the model. At most N."""
    size = len(shared)
    gain = ratio(Estimate.of(values).variance, corrected(values, model, shared).variance, 1.0)
    return np.minimum(size * gain, model.shape[1])


def more_needed(
    values: Floats, model: Floats, shared: Ints, half_width: float, level: float
) -> Floats:
    """How many more of the N queries people must judge for Student's interval to be that narrow.

    It is infinite where judging all of them would not do.
    """
    from scipy.special import stdtrit

    line, size, total = _fit(values, model, shared), len(shared), model.shape[1]
    too_few, enough = np.full(len(values), size - 1), np.full(len(values), total + 1)
    while (enough - too_few > 1).any():
        judged = (too_few + enough + 1) // 2
        margin = stdtrit(judged - 2, 1 - level / 2) * np.sqrt(line.variance(size, judged))
        is_enough = margin <= half_width
        too_few, enough = np.where(is_enough, [too_few, judged], [judged, enough])
    return np.where(enough > total, np.inf, enough - size)


def _fit(values: Floats, model: Floats, shared: Ints) -> _Line:
    """Least squares, with the slope kept at 0 or above."""
    size = len(shared)
    if size < FEWEST_SHARED:
        raise InputError(
            f"correcting a model's labels takes at least {FEWEST_SHARED} queries that people "
            f"judged too, not {size}"
        )
    overall, predicted = Estimate.of(model), model[:, shared]
    x, y = _centred(predicted), _centred(values)
    squares = np.square(x).sum(axis=1)
    slope = np.maximum(ratio((x * y).sum(axis=1), squares), 0)
    residuals = _centred(y - slope[:, np.newaxis] * x)
    residual_variance = np.square(residuals).sum(axis=1) / (size - 2)
    shift = overall.mean - predicted.mean(axis=1)
    return _Line(
        mean=values.mean(axis=1) + slope * shift,
        residual_variance=residual_variance,
        slope_error=residual_variance * ratio(shift**2, squares),
        model_error=slope**2 * overall.variance,
    )


def _centred(values: Floats) -> Floats:
    """Each row less its mean. What is left below 1e-12 is floating-point error."""
    centred = values - values.mean(axis=1, keepdims=True)
    return np.where(np.abs(centred) < 1e-12, 0.0, centred)
