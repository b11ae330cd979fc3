"""The intervals and tests of linear and quadratic kappa, on five ordered classes."""

import numpy as np

from ireval import classification

from . import Cell, covers
from .classifiers import draw

DISTANCES = abs(np.arange(5)[:, np.newaxis] - np.arange(5))
COSTS = {"linear_kappa": DISTANCES, "quadratic_kappa": DISTANCES**2}
EVEN, SKEWED = np.full(5, 0.2), np.array([0.6, 0.2, 0.1, 0.05, 0.05])


def confusion(decay):
    """Each true class's chance of each prediction, which falls by `decay` with each step off."""
    rates = decay**DISTANCES
    return rates / rates.sum(axis=1, keepdims=True)


def true_kappa(measure, chances):
    by_chance = np.outer(chances.sum(axis=1), chances.sum(axis=0))
    return 1 - (COSTS[measure] * chances).sum() / (COSTS[measure] * by_chance).sum()


def interval(measure, case, shares, decay, items, **kind):
    chances = shares[:, np.newaxis] * confusion(decay)

    def trial(rng):
        labels = draw(rng, chances, items)
        report = classification.evaluate(*labels, measures=measure, exact_labels=True)
        return covers(*report.interval(measure), true_kappa(measure, chances))

    return Cell(f"Interval of {measure}", f"{items} items, {case}", trial, **kind)


def paired(measure, old, new, items, **kind):
    first, second = (EVEN[:, np.newaxis] * confusion(decay) for decay in (old, new))
    chances = first[:, :, np.newaxis] * confusion(new)[:, np.newaxis]
    gap = true_kappa(measure, second) - true_kappa(measure, first)

    def trial(rng):
        truth, *predicted = draw(rng, chances, items)
        labels = dict(zip("ab", predicted, strict=True))
        result = classification.compare(truth, labels, measures=measure)
        (test,) = result.tests.itertuples()
        return (test.p > 0.05, np.nan) if old == new else covers(test.low, test.high, gap)

    what = f"Test of {measure}" if old == new else f"Interval of a difference in {measure}"
    return Cell(what, f"{items} items, even classes", trial, **kind)


CELLS = [
    interval("linear_kappa", "even classes", EVEN, 0.3, 300, ordinary=True),
    interval("quadratic_kappa", "even classes", EVEN, 0.3, 300, ordinary=True),
    interval("quadratic_kappa", "skewed classes", SKEWED, 0.3, 60),
    interval("quadratic_kappa", "two errors expected", EVEN, 0.012, 100),
    paired("quadratic_kappa", 0.3, 0.3, 300, ordinary=True),
    paired("quadratic_kappa", 0.4, 0.3, 300, ordinary=True),
]
