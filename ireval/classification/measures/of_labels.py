"""The intervals and tests of measures of labels: Wilson's, McNemar's and the jackknife's."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ireval.classification.measures.registry import Difference, Measure
from ireval.classification.predictions.decisions import Decisions, Outcomes
from ireval.errors import InputError, quote
from ireval.stats.intervals import Estimate, interval_around, jackknife, wilson, with_pseudo_items
from ireval.util.arrays import Array, Bools, Floats, Ints, ratio


class Share(NamedTuple):
    """A measure as `inside / (inside + outside)`.

    `cells` sorts the kinds of item, with a row for each cell. `sides` has what an item of each cell
    adds to the inside and to the outside, and `usual` its usual weight.
    """

    cells: Bools
    sides: Floats
    usual: Floats
    is_fixed: bool  # whether the truth alone says which items count

    @classmethod
    def of_items(cls, counts_for: Bools, outcomes: Outcomes) -> Share:
        usual = np.full(2, outcomes.squares.sum() / outcomes.total)
        return cls(np.array([counts_for, ~counts_for]), np.eye(2), usual, True)

    def interval(self, outcomes: Outcomes, level: float, inflation: float) -> tuple[Floats, Floats]:
        """Wilson's interval. For F1 it is that of J = TP / (TP + errors), mapped by 2J / (1 + J).

        The two sides may differ in weight, as when one class is undersampled or errors count half.
        So each side is counted in items of its own typical weight, and the interval is mapped back.
        """
        sums, squares = self.cells @ outcomes.frequencies, self.cells @ outcomes.squares
        # One more item of the usual weight in each cell gives an empty side a typical one too.
        typical = self.sides**2 @ (squares + self.usual**2) / (self.sides @ (sums + self.usual))
        inside, outside = self.sides @ sums / typical
        low, high = (
            end * typical[0] / (end * typical[0] + (1 - end) * typical[1])
            for end in wilson(inside / (inside + outside), (inside + outside) / inflation, level)
        )
        return low, high


@dataclass(frozen=True, kw_only=True)
class OfLabels(Measure):
    """A measure of predicted labels. Unless it is a `share`, the jackknife finds its error."""

    needs = "labels"

    @abstractmethod
    def at(self, outcomes: Outcomes) -> Floats:
        """The value, or one for each draw."""

    @abstractmethod
    def after(self, outcomes: Outcomes, kinds: Outcomes, step: float) -> Floats:
        """For each kind of item, the value if its frequency changes by `step`."""

    def as_share(self, outcomes: Outcomes) -> Share | None:
        return None

    def used_classes(self, *outcomes: Outcomes) -> Ints:
        """The classes that pseudo-items may have."""
        return np.flatnonzero(
            sum(own.totals.tp + own.totals.fp + own.totals.fn for own in outcomes)
        )

    def value(self, data: Decisions) -> float:
        return float(self.at(data.outcomes))

    def interval(self, data: Decisions, level: float) -> tuple[float, float]:
        value, outcomes = self.value(data), data.outcomes
        if np.isnan(value) or not self.is_tested:
            return np.nan, np.nan
        if not (share := self.as_share(outcomes)):
            estimate = self._estimate(data, outcomes, value, self.changes(outcomes), level)
            return interval_around(value, self._redrawn(estimate, data), level, self.bounds)
        effect = data.sampling.design_effect(lambda: outcomes.influence(self.changes(outcomes)))
        inflation = effect.inflation(level)
        if data.found:
            fixed = jackknife(value, self.changes(outcomes), outcomes.sizes)
            inflation = max(inflation, float(ratio(self._redrawn(fixed, data)[1], fixed.variance)))
        low, high = share.interval(outcomes, level, inflation)
        return min(float(low), value), max(float(high), value)

    def difference(self, first: Decisions, second: Decisions, level: float) -> Difference:
        own, other = first.beside(second)
        gap, is_found = float(self.at(own) - self.at(other)), first.found or second.found
        test = "paired bootstrap" if is_found else "paired jackknife"
        if np.isnan(gap):
            return Difference(test)
        ours, theirs = self.as_share(own), self.as_share(other)
        if ours and theirs and ours.is_fixed and first.sampling.is_plain and not is_found:
            inside, outside = ours.sides @ ours.cells
            gains = inside - theirs.sides[0] @ theirs.cells
            wins, losses, items = np.array([gains > 0, gains < 0, inside + outside > 0]) @ own.sizes
            return Difference.of_pairs(round(wins), round(losses), round(items), level)
        # On half of the pseudo-items only one of the two is right, and the rest change nothing.
        classes = self.used_classes(own, other)
        added, taken = (self._pseudo_changes(each, classes) for each in (own, other))
        pseudo = np.append(added - taken[::-1], np.zeros_like(added))
        changes = self.changes(own) - self.changes(other)
        estimate = self._estimate(first, own, gap, changes, level, pseudo)
        return Difference.of(test, gap, self._redrawn(estimate, first, second), level, self.bounds)

    def pseudo_changes(self, data: Decisions) -> Floats:
        return self._pseudo_changes(data.outcomes, self.used_classes(data.outcomes))

    def changes(self, outcomes: Outcomes, added: Outcomes | None = None) -> Floats:
        """The change if an item of each kind is left out, or if one of each of these is added."""
        kinds, step = (outcomes, -1) if added is None else (added, 1)
        value = self.at(outcomes)
        if kinds.weights is None:
            return np.nan_to_num(self.after(outcomes, kinds, step)) - value
        # An item has its kind's typical weight. Kinds within a fifth of each other share one pass.
        weights = kinds.squares / kinds.frequencies
        bands, changes = np.floor(4 * np.log2(weights)), np.empty(len(weights))
        for band in np.unique(bands):
            rows = bands == band
            least = weights[rows].min()
            changed = np.nan_to_num(self.after(outcomes, kinds.where(rows), step * least))
            changes[rows] = (changed - value) * weights[rows] / least
        return changes

    def _pseudo_changes(self, outcomes: Outcomes, classes: Ints) -> Floats:
        classes = classes if len(classes) else np.arange(len(outcomes.classes))
        return self.changes(outcomes, outcomes.right_and_wrong(classes)).reshape(2, -1)

    def _estimate(
        self,
        data: Decisions,
        outcomes: Outcomes,
        value: float,
        changes: Floats,
        level: float,
        pseudo: Floats | None = None,
    ) -> Estimate:
        effect = data.sampling.design_effect(lambda: outcomes.influence(changes))
        estimate = effect.applied_to(jackknife(value, changes, outcomes.sizes))
        pseudo = self.pseudo_changes(data) if pseudo is None else pseudo
        return with_pseudo_items(estimate, pseudo * effect.factor, level)

    def _redrawn(self, estimate: Estimate, *classifiers: Decisions) -> Estimate:
        """With at least the variance of a bootstrap that finds their thresholds again."""
        if not any(each.found for each in classifiers):
            return estimate
        values, *others = (self.at(each.draws) for each in classifiers if each.draws)
        drawn: Array = values - others[0] if others else values
        return estimate._replace(variance=np.maximum(estimate.variance, np.nan_to_num(drawn).var()))

    def _of_the_whole(self, is_refused: bool) -> Self:
        if self.scope or is_refused:
            raise InputError(
                f"{quote(self.name)}: {self.base} comes from the whole confusion matrix of single "
                "labels"
            )
        return self


class ShareOfItems(OfLabels):
    """`function(outcomes)` says which kinds of item count for it."""

    def on(self, data: Decisions) -> Self:
        return self._of_the_whole(False)

    def at(self, outcomes: Outcomes) -> Floats:
        frequencies = outcomes.frequencies
        return ratio(frequencies @ self.function(outcomes), frequencies.sum(axis=-1), np.nan)

    def after(self, outcomes: Outcomes, kinds: Outcomes, step: float) -> Floats:
        value = self.at(outcomes)
        return value + ratio(step * (self.function(kinds) - value), outcomes.total + step)

    def as_share(self, outcomes: Outcomes) -> Share:
        return Share.of_items(self.function(outcomes), outcomes)
