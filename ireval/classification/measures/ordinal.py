"""Cohen's weighted kappa, for ordered classes: a miss costs more the further off it is.

References
----------
Cohen (1968). Weighted kappa: nominal scale agreement with provision for scaled disagreement or
partial credit. Psychological Bulletin 70(4).
"""

from __future__ import annotations

from typing import Self

import numpy as np

from ireval.classification.measures.of_labels import OfLabels
from ireval.classification.predictions.decisions import Decisions, Outcomes
from ireval.errors import InputError, examples
from ireval.util.arrays import Floats, ratio

MAX_CLASSES = 2000


class WeightedKappa(OfLabels):
    """`function(steps)` is the cost of a miss by so many classes."""

    def on(self, data: Decisions) -> Self:
        self._of_the_whole(data.is_multilabel)
        if words := [label for label in data.classes if isinstance(label, str)]:
            raise InputError(
                f"{self.base} needs ordered classes, and {examples(words)} have no known order. "
                "Write each class as a number."
            )
        if len(data.classes) > MAX_CLASSES:
            raise InputError(f"{self.base} takes {MAX_CLASSES:,} classes at most")
        return self

    def at(self, outcomes: Outcomes) -> Floats:
        costs, frequencies = self._costs(outcomes), outcomes.frequencies
        true, predicted = frequencies @ outcomes.truth, frequencies @ outcomes.predicted
        observed = frequencies @ _cost_of_each(costs, outcomes)
        by_chance = (true @ costs * predicted).sum(axis=-1)
        return 1 - ratio(true.sum(axis=-1) * observed, by_chance, np.nan)

    def after(self, outcomes: Outcomes, kinds: Outcomes, step: float) -> Floats:
        costs, frequencies = self._costs(outcomes), outcomes.frequencies
        true, predicted = frequencies @ outcomes.truth, frequencies @ outcomes.predicted
        own = _cost_of_each(costs, kinds)
        observed = frequencies @ _cost_of_each(costs, outcomes) + step * own
        by_chance = true @ costs @ predicted + step**2 * own
        by_chance += step * (kinds.truth @ (costs @ predicted) + kinds.predicted @ (costs @ true))
        return 1 - ratio((frequencies.sum() + step) * observed, by_chance, np.nan)

    def notes(self, data: Decisions) -> list[str]:
        """Say so if the classes' ranks, which kappa uses, are not spaced as their values are."""
        steps = np.diff(sorted(map(float, data.classes)))
        if np.allclose(steps, steps[:1]):
            return []
        return [
            f"the classes {examples(sorted(data.classes), 20)} are not evenly spaced, but linear "
            "and quadratic kappa count each as one step from the next"
        ]

    def _costs(self, outcomes: Outcomes) -> Floats:
        ranks = np.argsort(np.argsort(outcomes.classes)).astype(np.float64)
        return np.asarray(self.function(ranks[:, np.newaxis] - ranks))


def _cost_of_each(costs: Floats, outcomes: Outcomes) -> Floats:
    indexes = np.arange(len(costs))
    return np.asarray(costs[outcomes.truth @ indexes, outcomes.predicted @ indexes])
