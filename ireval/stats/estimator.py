"""The one estimator of a mean over queries, and of a difference between two such means.

An estimate is a sum of weighted means: one for each query set, or two with a model's labels. The
influence of each query is summed within its independent unit, and the squares of those sums add up
to the variance. With equal weights and no clusters, this is Student's estimate.

References
----------
Bell and McCaffrey (2002). Bias reduction in standard errors for linear regression with multi-stage
samples. Survey Methodology 28(2).

Kish (1965). Survey Sampling.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ireval.stats.intervals import Estimate, wilson
from ireval.util import cached_property
from ireval.util.arrays import Bools, Floats, Ints, changes, ratio

Bounds = tuple[float, float]

TOLERANCE = 1e-12
FEW_CHANGES = 10
MOSTLY_ALIKE = 0.3  # the median deviation over the standard one, which is 0.67 for normal values


def difference(values: Floats, others: Floats) -> Floats:
    """Subtract, and set differences below 1e-12 to zero: they are floating-point error."""
    differences = values - others
    differences[np.abs(differences) < TOLERANCE] = 0
    return differences


class Sample:
    """The queries behind a mean. Those with one number in `units` are not independent."""

    def __init__(self, units: Ints, weights: Floats | None = None) -> None:
        self.units, self.weights = units, weights
        scaled = np.ones(len(units)) if weights is None else weights / weights.max()
        self.shares = scaled / scaled.sum()
        counted = np.flatnonzero(self.shares)
        self._order = counted[np.argsort(units[counted], kind="stable")]
        self._starts = np.flatnonzero(changes(units[self._order]))
        self.size = len(self._starts)  # the number of units that have any weight
        self.is_plain = self.size == len(units) and np.ptp(self.shares) == 0
        self.unit_numbers = units if self.is_plain else units[self._order[self._starts]]
        self.unit_shares = self.totals(self.shares)

    def take(self, places: Ints) -> Sample:
        return Sample(self.units[places], None if self.weights is None else self.weights[places])

    @property
    def effective_queries(self) -> float:
        """How many equally weighted queries would give a mean as precise."""
        return float(1 / (self.shares @ self.shares))

    def mean(self, values: Floats) -> Floats:
        return np.asarray(values.mean(axis=-1) if self.is_plain else values @ self.shares)

    def totals(self, values: Floats) -> Floats:
        """The sums within each unit."""
        if self.is_plain:
            return values
        return np.add.reduceat(values[..., self._order], self._starts, axis=-1)

    def unit_means(self, values: Floats) -> Floats:
        return values if self.is_plain else self.totals(values * self.shares) / self.unit_shares

    def influence(self, values: Floats) -> Floats:
        """How far each unit moves the mean, raised by the bias-reducing factor."""
        shares = self.unit_shares
        deviations = difference(self.unit_means(values), self.mean(values)[:, np.newaxis])
        if self.size == 1:
            return np.full_like(deviations, np.nan)
        kept = np.maximum(1 - 2 * shares + shares @ shares, TOLERANCE)
        return np.asarray(deviations * (shares / np.sqrt(kept)))

    def least_variance(self, values: Floats) -> Floats:
        """A floor under the variance of each row in which most values are alike, or else 0.

        The few heavy units probably show none of the rare other values. So the floor is the
        variance that the mean would have if every query varied as the queries do on the whole.
        """
        if self.is_plain or np.ptp(self.unit_shares) == 0:
            return np.zeros(len(values))
        sizes = self.totals(np.ones(len(self.units)))
        centre = (self.totals(values) / sizes).mean(axis=1, keepdims=True)
        deviations = difference(values, centre)
        squares = self.totals(np.square(deviations))
        spread = (squares / sizes).sum(axis=1) / (self.size - 1)
        counted = values[:, self._order]
        is_alike = _median(np.abs(counted - _median(counted)))[:, 0] < MOSTLY_ALIKE * np.sqrt(
            spread
        )
        if not is_alike.any():
            return np.zeros(len(values))
        products = (np.square(self.totals(deviations)) - squares).sum(axis=1)
        correlation = np.clip(ratio(products, squares @ (sizes - 1)), 0, 1)  # within a unit
        apart, together = self.shares @ self.shares, self.unit_shares @ self.unit_shares
        return np.where(is_alike, spread * (apart + correlation * (together - apart)), 0.0)


class Slope(NamedTuple):
    """How far people's values follow a model's."""

    value: float
    variance: float

    @classmethod
    def fit(cls, people: Floats, model: Floats) -> Slope:
        """One slope of 0 or more for all the rows, by least squares. Each has its own intercept."""
        x, y = (difference(own, own.mean(axis=1, keepdims=True)) for own in (model, people))
        squares = np.square(x).sum()
        slope = max(float(ratio((x * y).sum(), squares)), 0.0)
        # The systems share their queries, so further rows are not counted as further evidence.
        residual = np.square(y - slope * x).sum() / (people.shape[1] - 2)
        return cls(slope, float(ratio(residual, squares)))


@dataclass(frozen=True)
class Predictions:
    """A model's values on all the queries, among which people judged those at `judged`.

    Adding the `correction` to people's mean gives the prediction-powered estimate, which is
    slope × mean(model) + mean(people − slope × model). The judged must be a random part.

    References
    ----------
    Angelopoulos, Bates, Fannjiang, Jordan and Zrnic (2023). Prediction-powered inference. Science
    382(6671).

    Cochran (1977). Sampling Techniques, 3rd edition. Chapter 12, on double sampling for regression.
    """

    values: Floats
    sample: Sample
    judged: Ints
    slope: Slope
    correction: Floats


@dataclass(frozen=True)
class Observations:
    """`values` has a column for each query, and a row for each system or pair of systems.

    Each matrix in `seeds` is an independent source of variation between runs: for each row, the
    mean of each seed, padded with NaN. A system has one such source, and a difference has two.
    """

    values: Floats
    sample: Sample
    seeds: tuple[Floats, ...] = ()
    model: Predictions | None = None

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None) -> Observations:
        """Values whose columns are independent."""
        return cls(values, Sample(np.arange(values.shape[1]), weights))

    def with_model(
        self, values: Floats, sample: Sample, judged: Ints, slope: Slope
    ) -> Observations:
        """These values of people's, with a model's. No mean is corrected beyond all its values."""
        people = self.sample.mean(self.values)
        corrected = people + slope.value * (
            sample.mean(values) - self.sample.mean(values[:, judged])
        )
        seen = np.hstack([self.values, values])
        correction = np.clip(corrected, seen.min(axis=1), seen.max(axis=1)) - people
        return replace(self, model=Predictions(values, sample, judged, slope, correction))

    def differences(self, first: Ints, second: Ints) -> Observations:
        model = self.model and replace(
            self.model,
            values=difference(self.model.values[first], self.model.values[second]),
            correction=self.model.correction[first] - self.model.correction[second],
        )
        seeds = tuple(each[rows] for each in self.seeds for rows in (first, second))
        values = difference(self.values[first], self.values[second])
        return Observations(values, self.sample, seeds, model)

    def padded(self, span: float) -> Observations:
        """With two more queries of typical weight, at +span and -span. No model foresees them."""

        def extended(values: Floats, sample: Sample, added: Floats) -> tuple[Floats, Sample]:
            typical = sample.unit_shares @ sample.unit_shares
            weights = None if sample.is_plain else np.append(sample.shares, [typical] * 2)
            added = np.broadcast_to(added, (len(values), 2))
            return np.hstack([values, added]), Sample(np.append(sample.units, [-1, -2]), weights)

        own = Observations(*extended(self.values, self.sample, np.array([span, -span])), self.seeds)
        if not (model := self.model):
            return own
        usual = self.sample.mean(model.values[:, model.judged])[:, np.newaxis]
        judged = np.append(model.judged, model.values.shape[1] + np.arange(2))
        return own.with_model(*extended(model.values, model.sample, usual), judged, model.slope)

    @cached_property
    def mean(self) -> Floats:
        mean = self.sample.mean(self.values)
        return mean + self.model.correction if self.model else mean

    def terms(self) -> list[tuple[Floats, Sample]]:
        """The values whose weighted means add up to the estimate."""
        if not self.model:
            return [(self.values, self.sample)]
        predicted = self.model.slope.value * self.model.values
        residuals = self.values - predicted[:, self.model.judged]
        return [(residuals, self.sample), (predicted, self.model.sample)]

    def slope_error(self) -> Floats:
        """The variance that comes from fitting a model's slope."""
        if not (model := self.model):
            return np.zeros(len(self.values))
        shift = model.sample.mean(model.values) - self.sample.mean(model.values[:, model.judged])
        return model.slope.variance * np.square(shift)

    def deviation(self) -> Floats:
        """The standard deviation between queries."""
        size, mean = self.values.shape[1], self.sample.mean(self.values)
        squares = self.sample.mean(np.square(difference(self.values, mean[:, np.newaxis])))
        return np.sqrt(ratio(squares * size, size - 1, np.nan))


def estimate(strata: Sequence[Observations]) -> Estimate:
    """The mean over sets of queries, each of the same weight, and over the seeds.

    The sets may share units. The variance between seeds is added to that between queries. Their
    interaction is in both, so the sum errs on the safe side. A seed is the same run in every set.
    """
    terms = [term for each in strata for term in each.terms()]
    samples = [sample for _, sample in terms]
    influences = [sample.influence(values) for values, sample in terms]
    variance = np.square(by_unit(influences, samples)).sum(axis=1)
    variance += sum(each.slope_error() for each in strata)
    parts = []
    for (values, sample), influence in zip(terms, influences, strict=True):
        sandwich = np.square(influence).sum(axis=1)
        own = np.maximum(sandwich, sample.least_variance(values))
        variance += own - sandwich
        parts.append(Estimate(own, own, np.full_like(own, _degrees(sample.unit_shares))))
    degrees = Estimate.stratified(parts).degrees_of_freedom
    if share_units(samples):
        shares = by_unit([each.unit_shares for each in samples], samples)
        degrees = np.minimum(degrees, _degrees(shares / shares.sum()))
    mean = np.mean([each.mean for each in strata], axis=0)
    found = Estimate(
        np.where(np.abs(mean) < 1e-15, 0.0, mean), variance / len(strata) ** 2, degrees
    )
    for seeds in zip(*(each.seeds for each in strata), strict=True):
        found = found.with_error(_over_seeds(np.mean(seeds, axis=0)))
    return found


def estimate_difference(strata: Sequence[Observations]) -> tuple[Estimate, Bools]:
    """The estimate for rows of differences, and whether each row's variance was raised.

    Where all but a few differences are equal, a sample understates their variance. It then gains
    that of one more gain and one more loss, as large as the largest seen. The same holds where
    people and a model disagree on only a few.

    References
    ----------
    Bonett and Price (2012). Adjusted Wald confidence interval for a difference of binomial
    proportions based on paired data. Journal of Educational and Behavioral Statistics 37(4).
    """
    found = estimate(strata)
    seen = np.hstack([each.sample.unit_means(each.values) for each in strata])
    size = seen.shape[1]
    others = np.count_nonzero(difference(seen, _median(seen)), axis=1)
    if models := [(each.values, each.model) for each in strata if each.model]:
        errors = np.hstack(
            [difference(own, model.values[:, model.judged]) for own, model in models]
        )
        others = np.minimum(others, np.count_nonzero(errors, axis=1))
        seen = np.hstack([seen, *(model.values for _, model in models)])
    is_sparse = (others < min(FEW_CHANGES, size / 2)) & seen.any(axis=1) & (size > 1)
    if not is_sparse.any():
        return found, is_sparse
    largest = np.abs(seen).max(axis=1)
    added = 2 * (largest**2 + found.mean**2) / (size - 1) / _effective_units(strata)
    # Satterthwaite's degrees of freedom for a sum of rare squares are twice their number.
    degrees = np.minimum(found.degrees_of_freedom, 2 * np.count_nonzero(seen, axis=1))
    raised = Estimate(found.mean, found.variance + added, degrees)
    return Estimate(*np.where(is_sparse, raised, found)), is_sparse


def mean_interval(
    strata: Sequence[Observations], level: float, bounds: Bounds
) -> tuple[Floats, Floats]:
    """Student's interval, within the bounds.

    Where half of the values of a measure from 0 to 1 lie at those ends, or all are equal, it is
    Wilson's, on the number of trials that would give the same variance.

    References
    ----------
    Korn and Graubard (1998). Confidence intervals for proportions with small expected number of
    positive counts estimated from survey data. Survey Methodology 24(2).
    """
    from scipy.special import stdtrit

    found = estimate(strata)
    low, high = found.interval(level)
    if bounds == (0, 1) and min(each.sample.size for each in strata) > 1:
        at_ends = np.mean([np.isin(each.values, bounds).mean(axis=1) for each in strata], axis=0)
        size, mean = _effective_units(strata), np.clip(found.mean, 0, 1)
        # How much the values vary, against values of 0 and 1. The added 1 is for those not seen.
        dispersion = (found.variance * size * (size - 1) + 1) / (size * mean * (1 - mean) + 1)
        plain = sum(each.sample.size - 1 for each in strata)
        penalty = stdtrit(found.degrees_of_freedom, 1 - level / 2) / stdtrit(plain, 1 - level / 2)
        ends = wilson(mean, size / dispersion / penalty**2, level)
        low, high = np.where((at_ends >= 0.5) | (found.variance == 0), ends, [low, high])
    return within(low, high, found.mean, bounds)


def within(low: Floats, high: Floats, mean: Floats, bounds: Bounds) -> tuple[Floats, Floats]:
    """The ends of an interval, inside the bounds. An interval without width is none."""
    low, high = np.where(low == high, np.nan, np.clip([low, high], *bounds))
    return np.minimum(low, mean), np.maximum(high, mean)


def bounds_of(strata: Sequence[Observations], declared: Bounds) -> Bounds:
    """The declared range of the values, but open on a side where one of them lies beyond it."""
    seen = [own.values for each in strata for own in (each, each.model) if own]
    lowest, highest = min(own.min() for own in seen), max(own.max() for own in seen)
    return (
        declared[0] if lowest >= declared[0] - 1e-9 else -np.inf,
        declared[1] if highest <= declared[1] + 1e-9 else np.inf,
    )


def by_unit(parts: Sequence[Floats], samples: Sequence[Sample]) -> Floats:
    """The samples' columns side by side, with those of a unit that several have summed."""
    joined = np.hstack(parts)
    if not share_units(samples):
        return joined
    return Sample(np.concatenate([each.unit_numbers for each in samples])).totals(joined)


def share_units(samples: Sequence[Sample]) -> bool:
    """Whether a query or a cluster is in two of the samples."""
    if len(samples) == 1:
        return False
    return not changes(np.sort(np.concatenate([each.unit_numbers for each in samples]))).all()


def _effective_units(strata: Sequence[Observations]) -> float:
    samples = [each.sample for each in strata]
    shares = by_unit([each.unit_shares for each in samples], samples) / len(strata)
    return float(1 / (shares @ shares))


def _median(values: Floats) -> Floats:
    """Each row's, as a column. `np.median` has ten times the fixed cost."""
    ordered, size = np.sort(values, axis=1), values.shape[1]
    return np.asarray((ordered[:, [(size - 1) // 2]] + ordered[:, [size // 2]]) / 2)


def _degrees(shares: Floats) -> float:
    """Kish's degrees of freedom: the effective number of units, less one."""
    return max(round(float(1 / (shares @ shares)), 6) - 1, 1)


def _over_seeds(means: Floats) -> Estimate:
    seeds = np.count_nonzero(~np.isnan(means), axis=1)
    mean = np.nanmean(means, axis=1)
    squares = np.nansum(np.square(difference(means, mean[:, np.newaxis])), axis=1)
    return Estimate(mean, ratio(squares, seeds * (seeds - 1)), np.maximum(seeds - 1.0, 1))
