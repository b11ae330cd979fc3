"""Scores: the items in their order, for one class against the rest."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ireval.classification.predictions.sampling import Sampling, effective_size
from ireval.counts import FullCounts
from ireval.stats.curves import PrecisionError
from ireval.typing import AucInterval, Label
from ireval.util import cached_property
from ireval.util.arrays import Array, Bools, Floats, Ints, changes


@dataclass(frozen=True, eq=False)
class Scores:
    """A curve for the positive class, or for each class, by its index."""

    classes: list[Label]
    curves: dict[int, Ranked]
    positive: int | None
    sampling: Sampling
    auc_interval: AucInterval = "newcombe"
    is_multilabel: bool = False
    is_slice: bool = False

    def of_class(self, index: int) -> Scores:
        return replace(self, curves={index: self.curves[index]}, positive=index)

    def is_like(self, other: Scores) -> bool:
        shared = self.curves.keys() & other.curves.keys()
        return all((self.curves[own].scores == other.curves[own].scores).all() for own in shared)

    def take(self, rows: Ints) -> Scores:
        curves = {index: curve.take(rows) for index, curve in self.curves.items()}
        return replace(self, curves=curves, sampling=self.sampling.take(rows), is_slice=True)


class Ranked:
    """The sorted scores of the positive items, which are side 0, and of the others, side 1."""

    def __init__(self, is_positive: Bools, scores: Floats, weights: Floats | None = None) -> None:
        self.is_positive, self.scores, self.weights = is_positive, scores.copy(), weights
        self._sides = [scores.compress(is_positive), scores.compress(~is_positive)]
        for side in self._sides:
            side.sort()
        self._weights: list[Floats | None] = [None, None]
        if weights is not None:
            self._weights = [weights[rows] for rows in self._rows]

    def take(self, rows: Ints) -> Ranked:
        weights = None if self.weights is None else self.weights[rows]
        return Ranked(self.is_positive[rows], self.scores[rows], weights)

    @cached_property
    def sizes(self) -> tuple[float, float]:
        """The number of items on each side, or with weights Kish's effective number."""
        positives, negatives = (
            len(side) if weights is None else effective_size(weights)
            for side, weights in zip(self._sides, self._weights, strict=True)
        )
        return positives, negatives

    @cached_property
    def thresholds(self) -> Floats:
        """The distinct scores, falling."""
        merged = np.sort(np.concatenate(self._sides), kind="stable")
        return merged[changes(merged)][::-1]

    @cached_property
    def counts(self) -> FullCounts:
        return self.at(self.thresholds)

    def at(self, threshold: float | Floats) -> FullCounts:
        fn, tn = (self._lowest(side, self._sides[side].searchsorted(threshold)) for side in (0, 1))
        return FullCounts(self._total(0) - fn, self._total(1) - tn, fn, tn=tn)

    @cached_property
    def area(self) -> float:
        if not all(self.sizes):
            return np.nan
        doubled = np.average(self._doubled_wins(0), weights=self._weights[0])
        return float(doubled / (2 * self._total(1)))

    @cached_property
    def average_precision(self) -> float:
        if not self.sizes[0]:
            return np.nan
        return float(np.average(self.at(self._sides[0]).precision, weights=self._weights[0]))

    @cached_property
    def precision_error(self) -> PrecisionError:
        return PrecisionError.of(self.is_positive, self.scores, self.weights)

    def area_influence(self) -> Floats:
        """Each item's part in the area's error. The squares add up to DeLong's variance."""
        influence = np.empty(len(self.scores))
        for side, rows in enumerate(self._rows):
            influence[rows] = self._sorted_influence(side)
        return influence

    def area_variance(self) -> float:
        """The same, without putting the items back in their order."""
        return float(sum(np.square(self._sorted_influence(side)).sum() for side in (0, 1)))

    @cached_property
    def _rows(self) -> list[Ints]:
        sides = np.flatnonzero(self.is_positive), np.flatnonzero(~self.is_positive)
        return [rows[self.scores[rows].argsort()] for rows in sides]

    @cached_property
    def _cumulative(self) -> list[Floats | None]:
        return [None if own is None else np.append(0.0, own.cumsum()) for own in self._weights]

    def _lowest(self, side: int, items: Array | int) -> Array:
        """The weight of so many of a side's lowest items."""
        cumulative = self._cumulative[side]
        return np.asarray(items if cumulative is None else cumulative[items])

    def _total(self, side: int) -> Array:
        return self._lowest(side, len(self._sides[side]))

    def _doubled_wins(self, side: int) -> Array:
        """For each score of one side, twice the other side's weight below it, plus that at it."""
        own, other = self._sides[side], self._sides[1 - side]
        places = other.searchsorted(own)
        tied = (other.take(places, mode="clip") == own).nonzero()[0]
        wins = self._lowest(1 - side, places)
        at = self._lowest(1 - side, other.searchsorted(own[tied], side="right")) - wins[tied]
        wins *= 2
        wins[tied] += at
        return wins

    def _sorted_influence(self, side: int) -> Floats:
        size, total = len(self._sides[side]), self._total(side).astype(np.float64)
        if size < 2 or np.isnan(self.area):
            return np.full(size, np.nan)
        weights = 1 if (own := self._weights[side]) is None else own
        share = self._doubled_wins(side) / (2 * self._total(1 - side))
        errors = (1 - share if side else share) - self.area
        return np.asarray(errors * (weights / np.sqrt(total * (total - weights))))


def place_of_target(counts: FullCounts, rate: str, wanted: float) -> Ints:
    """Among falling thresholds on the last axis, the one for a target, or -1 if none reaches it.

    For a recall it is the first that reaches it, and otherwise the one with the most recall.
    """
    meets = getattr(counts, rate) >= wanted - 1e-12
    best = meets if rate == "recall" else np.where(meets, counts.tp, -1)
    return np.where(meets.any(axis=-1), best.argmax(axis=-1), -1)
