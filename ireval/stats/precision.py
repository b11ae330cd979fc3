"""The uncertainty of average precision.

References
----------
Boyd, Eng and Page (2013). Area under the precision-recall curve: point estimates and confidence
intervals. ECML PKDD.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ireval.stats.proportions import wilson
from ireval.util.arrays import Bools, Floats, changes, ratio


class PrecisionError(NamedTuple):
    """How an average precision errs.

    The squares of the items' `influence` add up to its variance. A proportion of `trials` items
    would be about as uncertain.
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
        rows = np.flatnonzero(positive & (weight > 0))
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
        curves = len(errors)
        return cls(
            sum(each.bias for each in errors) / curves,
            np.asarray(sum(each.influence for each in errors)) / curves,
            curves**2 / sum(1 / each.trials for each in errors),
        )

    def interval(self, value: float, level: float) -> tuple[float, float]:
        """Wilson's interval, widened to the items' variance.

        The bias is only an estimate, so the interval spans those of the value with and without it.
        """
        if np.isnan(value):
            return np.nan, np.nan
        centre = np.clip(value - self.bias, 0, 1)
        trials, variance = self.trials, np.square(self.influence).sum()
        if variance * trials > centre * (1 - centre) > 0:
            trials = centre * (1 - centre) / variance
        low, high = wilson(np.array([centre, value]), np.array(trials), level)
        return float(low.min()), float(high.max())
