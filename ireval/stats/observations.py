"""The one estimator of a mean over queries, with weights, clusters, seeds or a model's labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ireval.errors import InputError
from ireval.stats.prediction import corrected
from ireval.stats.student import Estimate
from ireval.util.arrays import Floats, Ints, ratio
from ireval.util.lazy import cached_property

TOLERANCE = 1e-12


def difference(values: Floats, others: Floats) -> Floats:
    """Subtract, and set differences below 1e-12 to zero: they are floating-point error."""
    differences = values - others
    differences[np.abs(differences) < TOLERANCE] = 0
    return differences


def effective_size(weights: Floats) -> float:
    """How many equally weighted values would give a mean as precise (Kish, 1965)."""
    return float(1 / np.square(weights / weights.sum()).sum())


@dataclass(frozen=True)
class Observations:
    """`values` has a column for each query, and a row for each system or pair of systems.

    Queries with the same number in `clusters` are not independent. Each matrix in `seeds` is an
    independent source of variation between runs: for each row, the mean of each seed, padded with
    NaN. A system has one such source, and a difference has two.

    `model` has the same rows by a model's labels, on these queries and more. `shared` says which
    of its columns are the queries of `values`.
    """

    values: Floats
    weights: Floats | None = None
    clusters: Ints | None = None
    seeds: tuple[Floats, ...] = ()
    model: Floats | None = None
    shared: Ints | None = None

    def __post_init__(self) -> None:
        if (self.model is None) != (self.shared is None):
            raise ValueError("model and shared go together")
        if self.model is not None and (self.weights is not None or self.clusters is not None):
            raise InputError("a model's labels cannot be corrected with weights or clusters")

    def differences(self, first: Ints, second: Ints) -> Observations:
        return replace(
            self,
            values=difference(self.values[first], self.values[second]),
            seeds=tuple(each[rows] for each in self.seeds for rows in (first, second)),
            model=None if self.model is None else difference(self.model[first], self.model[second]),
        )

    @cached_property
    def units(self) -> tuple[Floats, Floats]:
        """The independent units, clusters or else queries: their means and shares of the weight."""
        size = self.values.shape[1]
        if self.weights is None and self.clusters is None:
            return self.values, np.full(size, 1 / size)
        weights = np.ones(size) if self.weights is None else self.weights
        clusters = np.arange(size) if self.clusters is None else self.clusters
        totals = np.bincount(clusters, weights)
        sums = np.array([np.bincount(clusters, weights * row) for row in self.values])
        used = totals > 0
        return sums[:, used] / totals[used], totals[used] / totals.sum()

    @property
    def size(self) -> int:
        """The number of independent units."""
        return len(self.units[1])

    def terms(self) -> Floats:
        """A value for each unit, adjusted so that their plain mean is the estimate."""
        means, shares = self.units
        if self.model is not None:
            correction: Floats = _over_queries(self).mean - means.mean(axis=1)
            return means + correction[:, np.newaxis]
        return means if np.ptp(shares) == 0 else means * shares * len(shares)

    def deviation(self) -> Floats:
        """The standard deviation between queries."""
        size = self.values.shape[1]
        mean = np.average(self.values, axis=1, weights=self.weights, keepdims=True)
        squares = np.average(np.square(self.values - mean), axis=1, weights=self.weights)
        return np.sqrt(np.where(squares < 1e-26, 0, ratio(squares * size, size - 1, np.nan)))

    def padded(self, span: float | Floats) -> Observations:
        """With two more units of typical weight, one at +span and one at -span.

        A model foresees neither: it gives both its mean on the shared queries.
        """
        means, shares = self.units
        pads = np.multiply.outer(np.broadcast_to(span, len(means)), [1.0, -1.0])
        if self.model is not None and self.shared is not None:
            usual = self.model[:, self.shared].mean(axis=1, keepdims=True)
            return replace(
                self,
                values=np.hstack([means, pads]),
                model=np.hstack([self.model, usual, usual]),
                shared=np.append(self.shared, self.model.shape[1] + np.arange(2)),
            )
        weights = np.append(shares, [1 / effective_size(shares)] * 2)
        is_even = np.ptp(shares) == 0
        return Observations(
            np.hstack([means, pads]), None if is_even else weights, None, self.seeds
        )

    def estimate(self) -> Estimate:
        return average([self])


def average(strata: Sequence[Observations]) -> Estimate:
    """The mean over independent sets of queries, each of the same weight, and over the seeds.

    The variance between seeds is added to that between queries. Their interaction is in both, so
    the sum errs on the safe side. A seed is the same run in every set.
    """
    estimate = Estimate.stratified([_over_queries(each) for each in strata])
    for seeds in zip(*(each.seeds for each in strata), strict=True):
        estimate = estimate.with_error(_over_seeds(np.mean(seeds, axis=0)))
    return estimate


def _over_queries(observations: Observations) -> Estimate:
    """A weighted mean, on the effective number of units. Equal shares give Student's estimate.

    The variance is the bias-reduced sandwich estimate. That rests on the few heaviest units, so it
    is raised to what it would be if these varied as much as the rest. With a model's labels, it is
    their corrected mean.

    References
    ----------
    Bell and McCaffrey (2002). Bias reduction in standard errors for linear regression with
    multi-stage samples. Survey Methodology 28(2).
    """
    values, shares = observations.units
    if observations.model is not None and observations.shared is not None:
        return corrected(values, observations.model, observations.shared)
    if np.ptp(shares) == 0:
        return Estimate.of(values)
    mean, concentration = values @ shares, np.square(shares).sum()
    factors = np.square(shares) / np.maximum(1 - 2 * shares + concentration, TOLERANCE)
    sandwich = np.square(difference(values, mean[:, np.newaxis])) @ factors
    pooled = Estimate.of(values).variance * len(shares) * concentration
    degrees_of_freedom = np.full_like(mean, max(1 / concentration - 1, 1))
    return Estimate(mean, np.maximum(sandwich, pooled), degrees_of_freedom)


def _over_seeds(means: Floats) -> Estimate:
    seeds = np.count_nonzero(~np.isnan(means), axis=1)
    mean = np.nanmean(means, axis=1)
    squares = np.nansum(np.square(difference(means, mean[:, np.newaxis])), axis=1)
    return Estimate(mean, ratio(squares, seeds * (seeds - 1)), np.maximum(seeds - 1.0, 1))
