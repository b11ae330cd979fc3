"""Measures of a curve, for one class or as the mean over the classes."""

from __future__ import annotations

from abc import abstractmethod
from typing import ClassVar, Self

import numpy as np

from ireval.classification.measures.registry import Difference, Measure
from ireval.classification.predictions.scores import Ranked, Scores
from ireval.errors import InputError, quote
from ireval.stats.curves import PrecisionError, delong_interval, newcombe_interval, paired_variance
from ireval.stats.intervals import Estimate
from ireval.util.arrays import Floats


class OfCurves(Measure):
    """`function(curve)` is one class's value."""

    needs = "scores"
    test: ClassVar[str]
    sides: ClassVar[int]  # whether it is a mean over the positive items, or over the others too

    @abstractmethod
    def influence(self, data: Scores) -> Floats:
        """Each item's part in the error. The squares add up to the variance."""

    def degrees_of_freedom(self, data: Scores) -> float:
        return np.inf

    def on(self, data: Scores) -> Self:
        measure = self._scoped(data.classes, data.positive)
        if measure.scope in ("micro", "weighted"):
            raise InputError(
                f"{quote(self.name)}: write {self.base}(macro) or {self.base}(class=LABEL)"
            )
        is_mean = measure.scope == "macro" and len(data.curves) == len(data.classes)
        if not is_mean and measure.index not in data.curves:
            raise InputError(f"these scores give no {measure.name}")
        return measure

    def curves(self, data: Scores) -> list[Ranked]:
        if self.index is not None:
            return [data.curves[self.index]]
        return [curve for curve in data.curves.values() if curve.sizes[0] or not data.is_slice]

    def value(self, data: Scores) -> float:
        return float(np.mean([self.function(curve) for curve in self.curves(data)] or [np.nan]))

    def difference(self, first: Scores, second: Scores, level: float) -> Difference:
        gap, moves = self.value(first) - self.value(second), self.influence(first)
        moves = moves - self.influence(second)
        variance = paired_variance(moves, [curve.sizes for curve in self.curves(first)])
        estimate = Estimate(*np.array([gap, variance, self.degrees_of_freedom(first)]))
        estimate = first.sampling.design_effect(lambda: moves).applied_to(estimate)
        return Difference.of(self.test, gap, estimate, level, self.bounds)

    def pseudo_changes(self, data: Scores) -> Floats:
        curves = self.curves(data)
        sizes = np.array(curves[0].sizes[: self.sides])
        if len(curves) > 2:  # an item is positive in one of the curves that are averaged
            sizes = np.array([curve.sizes[0] * len(curves) for curve in curves])
        return np.outer(np.array([1, 0]) - self.value(data), 1 / (sizes + 1))

    def notes(self, data: Scores) -> list[str]:
        return [
            f"{self.base} is undefined: {'every' if curve.sizes[0] else 'no'} item is of class "
            f"{quote(data.classes[index])}"
            for index, curve in data.curves.items()
            if not all(curve.sizes[: self.sides]) and self.index in (None, index)
        ]

    def _inflation(self, data: Scores, level: float) -> float:
        return data.sampling.design_effect(lambda: self.influence(data)).inflation(level)


class Area(OfCurves):
    """Newcombe's interval or DeLong's, and DeLong's test."""

    test, sides = "paired DeLong", 2

    def influence(self, data: Scores) -> Floats:
        curves = self.curves(data)
        return np.asarray(sum(curve.area_influence() for curve in curves) / len(curves))

    def interval(self, data: Scores, level: float) -> tuple[float, float]:
        area, curves = self.value(data), self.curves(data)
        if np.isnan(area) or np.isnan(inflation := self._inflation(data, level)):
            return np.nan, np.nan
        if len(curves) == 1:
            variance = curves[0].area_variance()
        else:
            variance = float(np.square(self.influence(data)).sum())
        if data.auc_interval == "delong":
            return delong_interval(area, variance * inflation, level)
        sizes = [curve.sizes for curve in curves]
        return newcombe_interval(area, variance, sizes, level, data.is_multilabel, inflation)


class PrecisionMean(OfCurves):
    """Wilson's interval on the positive items, and a t test on the delta method's variance."""

    test, sides = "paired delta-method t", 1

    def influence(self, data: Scores) -> Floats:
        return self._error(data).influence

    def degrees_of_freedom(self, data: Scores) -> float:
        return self._error(data).trials - 1

    def interval(self, data: Scores, level: float) -> tuple[float, float]:
        if np.isnan(value := self.value(data)):
            return np.nan, np.nan
        return self._error(data).interval(value, level, self._inflation(data, level))

    def _error(self, data: Scores) -> PrecisionError:
        return PrecisionError.of_mean([curve.precision_error for curve in self.curves(data)])
