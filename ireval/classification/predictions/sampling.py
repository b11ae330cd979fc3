"""How the items of a test set were drawn: with weights, or in clusters.

References
----------
Kish (1965). Survey Sampling. Wiley.

Korn and Graubard (1998). Confidence intervals for proportions with small expected number of
positive counts estimated from survey data. Survey Methodology 24(2).
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from ireval.errors import count, quote
from ireval.stats.estimator import TOLERANCE, Observations, Sample
from ireval.stats.intervals import Estimate
from ireval.util.arrays import Floats, Ints

FEWEST_DEGREES = 4  # a single error would otherwise leave none


class DesignEffect(NamedTuple):
    """By what `factor` clusters raise a variance, and the degrees of freedom that they leave."""

    factor: float = 1
    degrees_of_freedom: float = np.inf

    def inflation(self, level: float) -> float:
        """One factor that allows for both, for an interval that takes the items as independent."""
        if np.isinf(self.degrees_of_freedom):
            return self.factor
        from scipy.special import stdtrit

        t, z = stdtrit(self.degrees_of_freedom, 1 - level / 2), NormalDist().inv_cdf(1 - level / 2)
        return float(self.factor * (t / z) ** 2)

    def applied_to(self, estimate: Estimate) -> Estimate:
        degrees = np.minimum(estimate.degrees_of_freedom, self.degrees_of_freedom)
        return Estimate(estimate.mean, estimate.variance * self.factor, degrees)


@dataclass(frozen=True, eq=False)
class Sampling:
    """Each item's weight, which is above 0, and the number of its cluster."""

    weights: Floats | None = None
    clusters: Ints | None = None

    @property
    def is_plain(self) -> bool:
        """Whether the items are independent and count alike."""
        return self.clusters is None and (self.weights is None or np.ptp(self.weights) == 0)

    @property
    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {} if self.weights is None else {"weighted": True}
        if self.clusters is not None:
            settings["clusters"] = int(np.count_nonzero(np.bincount(self.clusters)))
        return settings

    def take(self, rows: Ints) -> Sampling:
        return Sampling(
            None if self.weights is None else self.weights[rows],
            None if self.clusters is None else self.clusters[rows],
        )

    def observations(self, values: Floats) -> list[Observations]:
        """For the estimator of means: the values as independent, and then in any clusters."""
        units = [np.arange(len(values))] + ([] if self.clusters is None else [self.clusters])
        return [Observations(values[np.newaxis], Sample(each, self.weights)) for each in units]

    def design_effect(self, influence: Callable[[], Floats]) -> DesignEffect:
        """The effect on a statistic, from each item's part in its error. It is at least 1.

        Rare errors cannot show whether they come in clusters. So the variances with and without
        clusters each gain one more error: the first as if it stood for a whole cluster's.
        """
        if self.clusters is None:
            return DesignEffect()
        weights = np.ones(len(self.clusters)) if self.weights is None else self.weights
        sizes = np.bincount(self.clusters, weights)
        if np.count_nonzero(sizes) < 2:
            return DesignEffect(np.nan, np.nan)
        own = influence()
        own = np.where(np.abs(own) > TOLERANCE, own, 0)
        # A rare class may lie in a few clusters, and only those then count.
        involved = np.bincount(self.clusters, np.abs(own)) if own.any() else sizes
        concentration = np.square(involved / involved.sum()).sum()
        together = np.square(np.bincount(self.clusters, own)).sum() / max(1 - concentration, 0.5)
        one_more, at_most = np.square(own).max() or 1, (sizes @ sizes) / (weights @ weights)
        factor = (together + at_most * one_more) / (own @ own + one_more)
        degrees = min(max(1 / concentration - 1, FEWEST_DEGREES), np.count_nonzero(sizes) - 1)
        return DesignEffect(max(float(factor), 1), float(degrees))


def caption_of(settings: Mapping[str, Any]) -> str:
    """What a reader must know of the items."""
    sentences = []
    if settings.get("ignore") is not None:
        sentences.append(f"Items with the true label {quote(settings['ignore'])} are left out.")
    if settings.get("weighted"):
        sentences.append("Items have sampling weights, and counts are sums of weights.")
    if clusters := settings.get("clusters"):
        sentences.append(f"Intervals and tests allow for {count(clusters, 'cluster')} of items.")
    return " ".join(sentences)


def conditions_of(settings: Mapping[str, Any]) -> str:
    """The same for CSV and TSV, which have no caption."""
    words = {"weighted": "weighted items", "clusters": "clustered items"}
    return ", ".join(text for name, text in words.items() if settings.get(name))


def effective_size(weights: Floats) -> float:
    """Kish's number of unweighted items that would give a mean as precise."""
    return float(weights.sum() ** 2 / (weights @ weights)) if len(weights) else 0.0
