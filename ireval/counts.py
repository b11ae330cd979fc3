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

    @property
    def false_negative_rate(self) -> Floats:
        """FN / (TP + FN)."""
        return ratio(self.fn, self.tp + self.fn, self.undefined)

    def f_beta(self, beta: float = 1) -> Floats:
        """The F measure, a weighted harmonic mean of precision and recall.

        Parameters
        ----------
        beta : float, default 1
            How many times as much recall counts as precision.

        Returns
        -------
        numpy.ndarray :: (1 + β²) TP / ((1 + β²) TP + β² FN + FP), in the shape of the counts.

        References
        ----------
        van Rijsbergen (1979). Information Retrieval, 2nd edition. Butterworths.

        Examples
        --------
        >>> import ireval
        >>> curve = ireval.classification.roc([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
        >>> float(curve.at(0.4).f_beta(1))
        0.8
        """
        weighted = (1 + beta**2) * self.tp
        return ratio(weighted, weighted + beta**2 * self.fn + self.fp, self.undefined)


@dataclass(frozen=True, kw_only=True)
class FullCounts(Counts):
    """The counts of a classifier's yes-or-no decisions, and the rates that follow from them.

    Attributes
    ----------
    tp, fp, fn, tn : numpy.ndarray
        True and false positives, and false and true negatives, for each class or threshold.
    undefined : float
        The value of a rate that is 0/0, which is NaN for classifiers.

    Examples
    --------
    >>> import ireval
    >>> curve = ireval.classification.roc([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
    >>> counts = curve.at(0.5)
    >>> int(counts.tp), float(counts.precision)
    (1, 0.5)
    """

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
