"""Probabilities: of the positive class, of each class, or of a prediction being right."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ireval.classification.predictions.sampling import Sampling
from ireval.errors import InputError
from ireval.stats.calibration import Calibration
from ireval.typing import Label
from ireval.util import cached_property
from ireval.util.arrays import Array, Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Forecasts:
    """`stated` is the probability of an event, and `truth` says whether it happened.

    Or `stated` has a column for each class, and `truth` is each item's column.
    """

    truth: Array
    stated: Floats
    of_truth: Floats  # the probability of what happened
    sampling: Sampling
    bins: int
    positive: Label | None = None
    is_confidence: bool = False

    @property
    def width(self) -> int:
        """The number of classes."""
        return 2 if self.stated.ndim == 1 else int(self.stated.shape[1])

    @cached_property
    def calibration(self) -> Calibration:
        if self.stated.ndim == 1:
            return Calibration(self.stated, self.truth, self.sampling.weights, self.bins)
        likeliest = self.stated.max(axis=1)
        return Calibration(likeliest, self.is_among_top(1), self.sampling.weights, self.bins)

    def is_like(self, other: Forecasts) -> bool:
        return np.array_equal(self.stated, other.stated) and np.array_equal(self.truth, other.truth)

    def take(self, rows: Ints) -> Forecasts:
        return replace(
            self,
            truth=self.truth[rows],
            stated=self.stated[rows],
            of_truth=self.of_truth[rows],
            sampling=self.sampling.take(rows),
        )

    def is_among_top(self, k: int) -> Bools:
        """As in scikit-learn, a tie goes to the later class, but to the first of only two."""
        if self.stated.ndim == 1 and k > 1:
            raise InputError(
                f"accuracy@{k} needs a column of probabilities for each of three or more classes, "
                "and no positive class"
            )
        if self.stated.ndim == 1:
            ahead = (self.stated > 0.5) != self.truth
        elif self.width == 2:
            ahead = (self.stated[:, 1] > self.stated[:, 0]) != self.truth
        else:
            own = self.of_truth[:, np.newaxis]
            is_later = np.arange(self.width) > self.truth[:, np.newaxis]
            ahead = np.where(is_later, self.stated >= own, self.stated > own).sum(axis=1)
        return np.asarray(ahead < k)
