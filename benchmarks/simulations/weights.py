"""Intervals and tests for classifiers, on test sets that are sampled unevenly and then weighted."""

import numpy as np

from ireval import classification

from . import Cell, covers
from .auc import shift
from .average_precision import true_precision
from .classifiers import RARE, USUAL, binary, draw, jointly, true_value, zipf


def uneven(rng, chances, items, factors, spread):
    """Labels whose cells are drawn `factors` times too often, and their weights.

    The weights also vary at random, with this standard deviation of their logarithm.
    """
    factors = np.broadcast_to(factors, chances.shape)
    labels = draw(rng, chances * factors / (chances * factors).sum(), items)
    return *labels, rng.lognormal(0, spread, items) / factors[labels]


def interval(measure, case, chances, items, factors=1, spread=0, **kind):
    def trial(rng):
        *labels, weights = uneven(rng, chances, items, factors, spread)
        report = classification.evaluate(
            *labels, weights=weights, measures=measure, exact_labels=True
        )
        return covers(*report.interval(measure), true_value(measure, chances))

    return Cell(f"Weighted {measure}", f"{items} items, {case}", trial, **kind)


def auc(area, positives, negatives, **kind):
    def trial(rng):
        truth = np.repeat([1, 0], [positives, negatives])
        scores = rng.normal(shift(area) * truth)
        curve = classification.roc(truth, scores, weights=rng.lognormal(size=len(truth)))
        return covers(*curve.interval, area)

    case = f"{area}, {positives} + {negatives} items, log-normal weights"
    return Cell("Weighted AUC", case, trial, **kind)


def average_precision(rng):
    """A tenth of the population is positive, and half of the test set."""
    truth = rng.random(400) < 0.5
    scores = rng.normal(shift(0.85) * truth)
    curve = classification.roc(truth, scores, weights=np.where(truth, 1, 9))
    return covers(*curve.average_precision_interval, true_precision(0.85, 0.1))


def paired_auc(rng):
    truth = np.repeat([1, 0], 150)
    scores = dict(zip("ab", rng.normal(shift(0.8) * truth, size=(2, 300)), strict=True))
    tests = classification.compare(truth, scores=scores, weights=rng.lognormal(size=300)).tests
    return tests["p"][0] > 0.05, np.nan


def paired_accuracy(rng):
    """Both are right on 89% of the population, but one is far better on the oversampled class."""
    old, new = binary(0.2, 0.65, 0.95), binary(0.2, 0.93, 0.88)
    chances = jointly(old, new)
    truth, first, second, weights = uneven(rng, chances, 300, [[[1]], [[4]]], 0)
    result = classification.compare(
        truth, {"old": first, "new": second}, weights=weights, measures="accuracy"
    )
    return result.tests["p"][0] > 0.05, np.nan


POSITIVES, FLAGGED = [[1], [19]], [[1, 10]]

CELLS = [
    interval("accuracy", "log-normal weights", USUAL, 300, spread=1, ordinary=True),
    interval("accuracy", "positives 19 times oversampled", RARE, 300, POSITIVES),
    interval("F1", "log-normal weights", USUAL, 300, spread=1, ordinary=True),
    interval("F1", "positives 19 times oversampled", RARE, 300, POSITIVES, quick=True),
    interval("F1", "predicted positives 10 times oversampled", RARE, 300, FLAGGED),
    interval("MCC", "positives 19 times oversampled", RARE, 300, POSITIVES),
    interval("F1(macro)", "20 Zipf classes, log-normal weights", zipf(20, 0.7), 500, spread=1),
    auc(0.8, 150, 150, ordinary=True),
    auc(0.97, 30, 300),
    Cell("Weighted average precision", "400 items, positives oversampled", average_precision),
    Cell("Weighted paired DeLong", "both 0.8, log-normal weights", paired_auc, ordinary=True),
    Cell("Weighted test of accuracy", "equal, positives 4 times oversampled", paired_accuracy),
]
