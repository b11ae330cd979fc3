"""The curves of items that have sampling weights."""

from __future__ import annotations

import numpy as np

from ireval.classification.predictions.sampling import effective_size
from ireval.classification.scoring.curves import Curve
from ireval.counts import FullCounts
from ireval.typing import AucInterval, Label
from ireval.util import cached_property
from ireval.util.arrays import Bools, Floats, Ints


def curve_of(
    is_positive: Bools,
    scores: Floats,
    positive: Label,
    level: float,
    auc_interval: AucInterval,
    weights: Floats | None,
) -> Curve:
    """The curve of these items, with weights or without."""
    if weights is None:
        return Curve(is_positive, scores, positive, level, auc_interval)
    return WeightedCurve(is_positive, scores, positive, level, auc_interval, weights)


class WeightedCurve(Curve):
    """A curve whose counts are sums of weights. Its class sizes are Kish's effective ones."""

    _weights: Floats

    def __init__(
        self,
        is_positive: Bools,
        scores: Floats,
        positive: Label,
        level: float,
        auc_interval: AucInterval,
        weights: Floats,
    ) -> None:
        self._weights = weights.copy()
        super().__init__(is_positive, scores, positive, level, auc_interval)
        self.settings["weighted"] = True

    def _take(self, rows: Ints, scores: Floats | None = None) -> Curve:
        scores = self._scores[rows] if scores is None else scores
        level, auc_interval = self.settings["level"], self.settings["auc_interval"]
        return WeightedCurve(
            self._is_positive[rows], scores, self.positive, level, auc_interval, self._weights[rows]
        )

    def _sort(self) -> tuple[Floats, Floats]:
        counted = self._weights > 0
        sides = (
            np.flatnonzero(counted & self._is_positive),
            np.flatnonzero(counted & ~self._is_positive),
        )
        positives, negatives = (rows[self._scores[rows].argsort()] for rows in sides)
        self._sorted_weights = self._weights[positives], self._weights[negatives]
        self._weight_below = [np.append(0.0, side.cumsum()) for side in self._sorted_weights]
        self._sorted_rows = positives, negatives
        return self._scores[positives], self._scores[negatives]

    def _area(self) -> float:
        return float(np.average(self._share_beaten(0), weights=self._sorted_weights[0]))

    def _counts_at(self, threshold: float | Floats) -> FullCounts:
        fn, tn = (
            np.asarray(below[scores.searchsorted(threshold)])
            for scores, below in zip(self._sorted_scores, self._weight_below, strict=True)
        )
        positives, negatives = (below[-1] for below in self._weight_below)
        return FullCounts(positives - fn, negatives - tn, fn, tn=tn)

    @cached_property
    def average_precision(self) -> float:  # type: ignore[override]
        """The weighted mean precision at the positive items' scores, without interpolation."""
        if not len(self._sorted_scores[0]):
            return np.nan
        precision = self.at(self._sorted_scores[0]).precision
        return float(np.average(precision, weights=self._sorted_weights[0]))

    @property
    def _influence(self) -> Floats:
        influence = np.zeros(len(self._scores))
        for side, rows in enumerate(self._sorted_rows):
            influence[rows] = self._sorted_influence(side)
        return influence

    @property
    def _class_sizes(self) -> list[tuple[float, float]]:
        positives, negatives = map(effective_size, self._sorted_weights)
        return [(positives, negatives)]

    def _share_beaten(self, side: int) -> Floats:
        """For each score of one side, the share of the other's weight below it. Ties count half."""
        own, other = self._sorted_scores[side], self._sorted_scores[1 - side]
        below = self._weight_below[1 - side]
        places = other.searchsorted(own)
        beaten = below[places]
        tied = (other.take(places, mode="clip") == own).nonzero()[0]
        beaten[tied] = (beaten[tied] + below[other.searchsorted(own[tied], side="right")]) / 2
        return np.asarray(beaten / below[-1])

    def _sorted_influence(self, side: int) -> Floats:
        weights = self._sorted_weights[side]
        if len(weights) < 2 or np.isnan(self.auc):
            return np.full(len(weights), np.nan)
        share, total = self._share_beaten(side), weights.sum()
        errors = (1 - share if side else share) - self.auc
        return np.asarray(weights * errors / np.sqrt(total * (total - weights)))
