"""The AUC's interval and the paired test of two AUCs, on normally distributed scores."""

from functools import partial
from statistics import NormalDist

import numpy as np

from ireval import classification

from . import Cell, covers


def shift(auc, spread=1):
    """How far the positive items' scores must lie above the others' to give this AUC."""
    return NormalDist().inv_cdf(auc) * np.hypot(1, spread)


def one_curve(auc, positives, negatives, spread, rng):
    truth = np.repeat([1, 0], [positives, negatives])
    scores = np.r_[rng.normal(shift(auc, spread), spread, positives), rng.normal(size=negatives)]
    return covers(*classification.roc(truth, scores).interval, auc)


def macro(auc, sizes, rng):
    truth = np.repeat(range(len(sizes)), sizes)
    scores = rng.normal(size=(len(truth), len(sizes))) + shift(auc) * np.eye(len(sizes))[truth]
    scores -= scores.mean(axis=1, keepdims=True)  # the classes compete, as probabilities do
    centred_auc = NormalDist().cdf(shift(auc) / np.sqrt(2 - 2 / len(sizes)))
    return covers(*classification.one_against_rest(truth, scores).interval, centred_auc)


def paired(auc, positives, negatives, rng):
    truth = np.repeat([1, 0], [positives, negatives])
    shared, *own = rng.normal(scale=0.5**0.5, size=(3, len(truth)))
    scores = {
        name: shift(auc) * truth + shared + noise for name, noise in zip("ab", own, strict=True)
    }
    (test,) = classification.compare(truth, scores=scores).tests.itertuples()
    return test.p > 0.05, test.high - test.low


def curve_cell(auc, positives, negatives, spread=1, **kind):
    case = f"{auc}, {positives} + {negatives} items"
    if spread != 1:
        case += f", positives {spread} times as spread"
    return Cell("AUC", case, partial(one_curve, auc, positives, negatives, spread), **kind)


CELLS = [
    curve_cell(0.75, 100, 100, ordinary=True),
    curve_cell(0.85, 100, 900, ordinary=True),
    curve_cell(0.99, 50, 50),
    curve_cell(0.99, 20, 200, quick=True),
    curve_cell(0.95, 10, 500),
    curve_cell(0.85, 30, 500, spread=3),
    curve_cell(0.9, 50, 1000, spread=0.5),
    Cell("Macro AUC", "3 classes of 100 items", partial(macro, 0.75, [100] * 3), ordinary=True),
    Cell("Macro AUC", "near 1, classes of 50, 20 and 10 items", partial(macro, 0.97, [50, 20, 10])),
    Cell("Paired DeLong", "both 0.8, 100 + 100 items", partial(paired, 0.8, 100, 100), True),
    Cell("Paired DeLong", "both 0.95, 10 + 200 items", partial(paired, 0.95, 10, 200)),
]
