"""Measures of probabilities, each of which is the mean of a value for each item."""

from __future__ import annotations

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from ireval.classification.measures.registry import Difference, Measure
from ireval.classification.predictions.forecasts import Forecasts
from ireval.errors import InputError, quote
from ireval.stats.estimator import Bounds, difference, estimate_difference, mean_interval
from ireval.stats.estimator import estimate as estimate_mean
from ireval.stats.intervals import Estimate
from ireval.util.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class MeanOfItems(Measure):
    """`function(forecasts)` has each item's value. `many_classes` is its range past two classes."""

    needs = "probabilities"
    takes_confidence = False

    many_classes: Bounds | None = None

    def on(self, data: Forecasts) -> Self:
        if self.scope:
            raise InputError(f"{quote(self.name)}: {self.base} takes no average and no class")
        if data.is_confidence and not self.takes_confidence:
            raise InputError(
                f"{self.base} needs the probability of a class (--score), and not a confidence"
            )
        return (
            replace(self, bounds=self.many_classes)
            if self.many_classes and data.width > 2
            else self
        )

    def values(self, data: Forecasts) -> Floats:
        return np.asarray(self.function(data, *self.arguments), dtype=np.float64)

    def value(self, data: Forecasts) -> float:
        return float(np.average(self.values(data), weights=data.sampling.weights))

    def interval(self, data: Forecasts, level: float) -> tuple[float, float]:
        values = self.values(data)
        if np.isinf(values).any():
            return np.nan, np.nan
        observed = data.sampling.observations(values)
        if observed[-1].sample.size < 2:
            return np.nan, np.nan
        ends = [mean_interval([each], level, self.bounds) for each in observed]
        ends_and_value = np.append(ends, self.value(data))  # equal values give no ends
        return float(np.nanmin(ends_and_value)), float(np.nanmax(ends_and_value))

    def difference(self, first: Forecasts, second: Forecasts, level: float) -> Difference:
        if np.isinf([self.value(first), self.value(second)]).any():
            return Difference("paired t")
        estimate = self._paired(first, second)
        if estimate.mean == estimate.variance == 0:  # allow for one more total gain and loss
            items = len(first.truth)
            span = float(np.ptp(self.pseudo_changes(first))) * (items + 1)
            padded = first.sampling.observations(np.zeros(items))[-1].padded(span)
            estimate = Estimate(*np.hstack(estimate_mean([padded])))
        return Difference.of("paired t", float(estimate.mean), estimate, level, self.bounds)

    def pseudo_changes(self, data: Forecasts) -> Floats:
        items, (low, high) = len(data.truth) + 1, self.bounds
        if np.isinf(high):  # log loss has no worst value, so take a chance of one in `items`
            high = np.log(items)
        ends = np.array([[low], [high]] if self.lower_is_better else [[high], [low]])
        return np.asarray((ends - self.value(data)) / items)

    def _paired(self, first: Forecasts, second: Forecasts) -> Estimate:
        """Clusters never make it surer, as they could by chance."""
        gaps = first.sampling.observations(difference(self.values(first), self.values(second)))
        means, variances, degrees = np.hstack([estimate_difference([each])[0] for each in gaps])
        return Estimate(means[0], variances.max(), degrees.min())


class Hits(MeanOfItems):
    """A share of the items, with McNemar's test."""

    def difference(self, first: Forecasts, second: Forecasts, level: float) -> Difference:
        if not first.sampling.is_plain:
            return super().difference(first, second, level)
        gains = self.values(first) - self.values(second)
        return Difference.of_pairs(
            int((gains > 0).sum()), int((gains < 0).sum()), len(gains), level
        )


class Loss(MeanOfItems):
    """Losses are skewed: a sample without the rare large ones has a small variance too."""

    def interval(self, data: Forecasts, level: float) -> tuple[float, float]:
        """The high end is on a log scale, as far as that is of use, with one more large loss."""
        value, (low, high) = self.value(data), super().interval(data, level)
        if np.isnan(high):
            return low, high
        z = NormalDist().inv_cdf(1 - level / 2)
        on_log_scale = value * np.exp(min(high / value - 1, 1)) if value else high
        margin = np.hypot(max(high, on_log_scale) - value, z * self.pseudo_changes(data)[1, 0])
        return min(low, value), min(value + float(margin), self.bounds[1])


class CalibrationError(MeanOfItems):
    """Chance alone raises it, so its interval and its test allow for the largest such bias."""

    is_biased = takes_confidence = True

    def value(self, data: Forecasts) -> float:
        return data.calibration.error

    def interval(self, data: Forecasts, level: float) -> tuple[float, float]:
        value, items = self.value(data), len(data.truth)
        inflation = data.sampling.design_effect(data.calibration.influence).inflation(level)
        if items < 2 or np.isnan(inflation):
            return np.nan, np.nan
        # One more item that is wholly wrong leaves doubt where every item was certain.
        variance = (data.calibration.variances().sum() + 1 / items**2) * inflation
        margin = NormalDist().inv_cdf(1 - level / 2) * float(np.sqrt(variance))
        return max(value - _bias(data) - margin, 0.0), min(value + margin, 1.0)

    def difference(self, first: Forecasts, second: Forecasts, level: float) -> Difference:
        """A t test of the part of the difference that the two biases cannot explain."""
        estimate, own, other = self._paired(first, second), _bias(first), _bias(second)
        unexplained = estimate._replace(mean=np.clip(0, estimate.mean - own, estimate.mean + other))
        low, high = estimate.interval(level)
        ends = max(float(low) - own, -1), min(float(high) + other, 1)
        statistics = float(unexplained.t), float(unexplained.p)
        return Difference("bias-bounded t", float(estimate.mean), *ends, *statistics)


def _bias(data: Forecasts) -> float:
    effect = data.sampling.design_effect(data.calibration.influence)
    return data.calibration.bias() * float(np.sqrt(effect.factor))
