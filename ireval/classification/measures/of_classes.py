"""Measures that follow from each class's TP, FP, FN and TN."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ireval.classification.measures.of_labels import OfLabels, Share
from ireval.classification.predictions.decisions import Decisions, Outcomes, without_rounding
from ireval.counts import FullCounts
from ireval.errors import InputError, count, examples
from ireval.util.arrays import Array, Floats, Ints, ratio

CELLS = ("tp", "fp", "fn", "tn")


class OfCounts(OfLabels):
    """A function of a few sums over the classes."""

    @abstractmethod
    def terms(self, counts: FullCounts) -> list[Array]:
        """What each class, on the last axis, adds to each sum."""

    @abstractmethod
    def from_sums(self, *sums: Array) -> Floats: ...

    def at(self, outcomes: Outcomes) -> Floats:
        return self.from_sums(*(term.sum(axis=-1) for term in self.terms(outcomes.totals)))

    def after(self, outcomes: Outcomes, kinds: Outcomes, step: float) -> Floats:
        """An item moves one of each class's four counts, and that is TN for all but its own.

        So the work grows with the number of kinds plus that of classes, not with their product.
        """
        counts = outcomes.totals
        moved = (replace(counts, **{cell: getattr(counts, cell) + step}) for cell in CELLS)
        tp, fp, fn, tn = (np.column_stack(self.terms(without_rounding(each))) for each in moved)
        sums = tn.sum(axis=0) + kinds.truth @ (fn - tn) + kinds.predicted @ (fp - tn)
        sums += kinds.hits @ (tp - fn - fp + tn)
        return self.from_sums(*sums.T)


class Margins(NamedTuple):
    """Sums over the classes. `chance` is that of the true items times the predicted ones."""

    right: Array
    items: Array
    chance: Array
    true_squares: Array
    predicted_squares: Array


class OfMargins(OfCounts):
    """`function(margins)` is the value."""

    def on(self, data: Decisions) -> Self:
        return self._of_the_whole(data.is_multilabel)

    def terms(self, counts: FullCounts) -> list[Array]:
        true, predicted = 1.0 * (counts.tp + counts.fn), 1.0 * (counts.tp + counts.fp)
        return [counts.tp, true, true * predicted, true**2, predicted**2]

    def from_sums(self, *sums: Array) -> Floats:
        return np.asarray(self.function(Margins(*sums)))


@dataclass(frozen=True, kw_only=True)
class Rate(OfCounts):
    """`function(counts)` is each class's value. In an average, an undefined one counts as 0.

    A rate that is one count's `share` of itself and another gets Wilson's interval.
    """

    share: tuple[str, str] | None = None
    true_classes_only: bool = False

    def on(self, data: Decisions) -> Self:
        return replace(self._scoped(data.classes, data.positive), true_classes_only=data.is_slice)

    def per_class(self, counts: FullCounts) -> Array:
        return np.asarray(self.function(counts, *self.arguments))

    def terms(self, counts: FullCounts) -> list[Array]:
        weights = self._class_weights(counts)
        if self._is_mean:
            values = self.per_class(counts)
            return [np.nan_to_num(values) * weights, weights, ~np.isnan(values) * weights]
        return [getattr(counts, cell) * weights for cell in CELLS]

    def from_sums(self, *sums: Array) -> Floats:
        if self._is_mean:
            total, weight, defined = sums  # a slice of one class has no specificity at all
            return ratio(
                total, weight * (defined > 0) if self.true_classes_only else weight, np.nan
            )
        tp, fp, fn, tn = sums
        return self.per_class(FullCounts(tp, fp, fn, tn=tn)).astype(np.float64)

    def used_classes(self, *outcomes: Outcomes) -> Ints:
        if self.index is None:
            return np.flatnonzero(sum(self._class_weights(own.totals) for own in outcomes))
        occurring = super().used_classes(*outcomes)  # one other class stands for them all
        return np.append(occurring[occurring != self.index][:1], self.index)

    def as_share(self, outcomes: Outcomes) -> Share | None:
        if (sides := self._sides()) is None:
            return None
        has_tp, has_fp, has_fn, has_tn = map(any, sides.T)
        if self.index is not None:
            is_class = np.arange(len(outcomes.classes)) == self.index
            true, said = outcomes.truth @ is_class > 0, outcomes.predicted @ is_class > 0
            cells = np.array([true & said, ~true & said, true & ~said, ~true & ~said])
            usual = np.tile([each[self.index] for each in outcomes.class_weights], 2)
            return Share(cells, sides, usual, has_tp == has_fn and has_fp == has_tn)
        # With single labels, some averages are the share of the right items, or of the wrong ones.
        is_overall = self.scope == "micro" or (self.scope == "weighted" and not has_fp)
        if outcomes.is_multilabel or has_tn or not is_overall:
            return None
        return Share.of_items(outcomes.is_right == bool(sides[0, 0]), outcomes)

    def notes(self, data: Decisions) -> list[str]:
        counts = data.outcomes.totals
        zeroed = np.isnan(self.per_class(counts)) & (self._class_weights(counts) > 0)
        if not (self._is_mean and zeroed.any()):
            return []
        classes = examples(data.classes[index] for index in zeroed.nonzero()[0])
        return [
            f"{self.base} is undefined (0/0) for {count(int(zeroed.sum()), 'class')} "
            f"({classes}), and counts as 0 in averages"
        ]

    @property
    def _is_mean(self) -> bool:
        return self.index is None and self.scope != "micro"

    def _class_weights(self, counts: FullCounts) -> Array:
        true: Array = counts.tp + counts.fn
        if self.index is not None:
            return np.asarray(np.arange(true.shape[-1]) == self.index)
        if self.scope == "weighted":
            return true
        return true > 0 if self.true_classes_only and self._is_mean else true + counts.fp > 0

    def _sides(self) -> Floats | None:
        """What TP, FP, FN and TN each add to the share, and to the rest of its denominator."""
        if not self.share:
            return None
        return np.array([[cell == side for cell in CELLS] for side in self.share], np.float64)


class FScore(Rate):
    """TP / (TP + cost), where an FP costs 1 / (1 + β²) and an FN the rest of 1."""

    def _sides(self) -> Floats:
        cost = 1 / (1 + self.arguments[0] ** 2)
        return np.array([[1, 0, 0, 0], [0, cost, 1 - cost, 0]])


class ClassMean(Rate):
    """The mean of a rate over the classes in the truth."""

    def on(self, data: Decisions) -> Self:
        return replace(self._of_the_whole(data.is_multilabel), true_classes_only=True)


class Count(Rate):
    """It has no interval and no test."""

    is_tested = False

    def on(self, data: Decisions) -> Self:
        if (measure := super().on(data))._is_mean:
            raise InputError(
                f"{self.base} is counted for one class: give a positive class, "
                f"or write {self.base}(class=LABEL) or {self.base}(micro)"
            )
        return measure
