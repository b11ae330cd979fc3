"""The counting core: TP, FP, FN and TN as arrays, and each rate written once.

A query at a cutoff and a class in a classifier are both one element of the arrays.
"""

from __future__ import annotations

from dataclasses import dataclass

from ireval.util.arrays import Array, Floats, ratio


@dataclass(frozen=True)
class Counts:
    """Outcomes of yes-or-no decisions. `undefined` is the value of a rate that is 0/0."""

    tp: Array
    fp: Array
    fn: Array
    undefined: float = float("nan")

    @property
    def precision(self) -> Floats:
        """TP / (TP + FP)."""
        return ratio(self.tp, self.tp + self.fp, self.undefined)

    @property
    def recall(self) -> Floats:
        """TP / (TP + FN), the true positive rate."""
        return ratio(self.tp, self.tp + self.fn, self.undefined)

    def f_beta(self, beta: float = 1) -> Floats:
        """The F measure, in which recall counts `beta` times as much as precision."""
        weighted = (1 + beta**2) * self.tp
        return ratio(weighted, weighted + beta**2 * self.fn + self.fp, self.undefined)


@dataclass(frozen=True, kw_only=True)
class FullCounts(Counts):
    """Counts with true negatives, which classification has and retrieval lacks."""

    tn: Array

    @property
    def specificity(self) -> Floats:
        """TN / (TN + FP)."""
        return ratio(self.tn, self.tn + self.fp, self.undefined)

    @property
    def false_positive_rate(self) -> Floats:
        """FP / (FP + TN)."""
        return ratio(self.fp, self.fp + self.tn, self.undefined)

    @property
    def negative_predictive_value(self) -> Floats:
        """TN / (TN + FN)."""
        return ratio(self.tn, self.tn + self.fn, self.undefined)
