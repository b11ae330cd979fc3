"""The intervals and the default test of `compare`, on synthetic per-query values."""

from functools import partial

import numpy as np

from ireval.stats.means import mean_interval
from ireval.stats.observations import Observations
from ireval.stats.paired import Procedure

from . import Cell, covers

PAIR = np.array([1]), np.array([0])


def graded(rng, size):
    """Two systems whose values are like nDCG's, with the true mean 0.6."""
    shared = rng.beta(2.4, 1.6, size)
    return rng.beta(12 * shared + 0.06, 12 * (1 - shared) + 0.04, (2, size)), 0.6


def binary(mean, rng, size):
    """Two systems that succeed equally often, and share half of their outcomes."""
    shared, own = rng.random(size) < mean, rng.random((2, size)) < mean
    return np.where(rng.random(size) < 0.5, shared, own).astype(float), mean


def reciprocal_ranks(rng, size):
    values, shares = np.array([1, 1 / 2, 1 / 3, 0]), [0.92, 0.04, 0.02, 0.02]
    return rng.choice(values, (2, size), p=shares), values @ shares


def plain(draw, size, rng):
    values, truth = draw(rng, size)
    return Observations(values), truth


def zipf(draw, size, rng):
    values, truth = draw(rng, size)
    return Observations(values, weights=1 / np.arange(1.0, size + 1)), truth


def lively_head(rng):
    """Zipf weights, where the ten heaviest queries vary twice as much as the rest."""
    observations, truth = zipf(graded, 200, rng)
    observations.values[:, 10:] = (observations.values[:, 10:] + truth) / 2
    return observations, truth


def in_clusters(sizes, rng):
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    (shared, truth), (own, _) = graded(rng, len(sizes)), graded(rng, len(clusters))
    return Observations(0.7 * shared[:, clusters] + 0.3 * own, clusters=clusters), truth


def with_seeds(seeds, deviation, rng):
    values, truth = graded(rng, 50)
    runs = 0.5 * values[:, np.newaxis] + 0.3 + rng.normal(0, deviation, (2, seeds, 1))
    runs += rng.normal(0, 0.03, (2, seeds, 50))
    return Observations(runs.mean(axis=1), seeds=(runs.mean(axis=2),)), truth


def mean(design, rng):
    observations, truth = design(rng)
    low, high = mean_interval([observations], 0.05, (0, 1))
    return covers(low[0], high[0], truth)


def difference(design, rng):
    figures = Procedure().compare([design(rng)[0]], *PAIR)
    return covers(figures["low"][0], figures["high"][0], 0)


def t_test(design, rng):
    return Procedure().compare([design(rng)[0]], *PAIR)["p"][0] > 0.05, np.nan


ORDINARY = {
    "graded, 50 queries": partial(plain, graded, 50),
    "0/1 with mean 0.5, 50 queries": partial(plain, partial(binary, 0.5), 50),
    "20 clusters of 10": partial(in_clusters, [10] * 20),
    "5 seeds": partial(with_seeds, 5, 0.02),
}
HARD = {
    "graded, 10 queries": partial(plain, graded, 10),
    "0/1 with mean 0.9, 50 queries": partial(plain, partial(binary, 0.9), 50),
    "0/1 with mean 0.98, 50 queries": partial(plain, partial(binary, 0.98), 50),
    "RR near 1, 50 queries": partial(plain, reciprocal_ranks, 50),
    "graded, Zipf weights, 200 queries": partial(zipf, graded, 200),
    "0/1 with mean 0.9, Zipf weights, 200 queries": partial(zipf, partial(binary, 0.9), 200),
    "graded, Zipf weights, a head that varies more": lively_head,
    "20 clusters of Zipf sizes": partial(in_clusters, 60 // np.arange(1, 21)),
    "2 seeds that differ much": partial(with_seeds, 2, 0.04),
    "3 seeds that differ much": partial(with_seeds, 3, 0.04),
}
TRIALS = {"Mean": mean, "Difference": difference, "t test": t_test}
CELLS = [
    Cell(
        what, case, partial(trial, design), case in ORDINARY, quick="0.98" in case or "Zipf" in case
    )
    for what, trial in TRIALS.items()
    for case, design in (ORDINARY | HARD).items()
]
