"""Average precision, and the means over several labels on each item, on normal scores."""

from functools import cache, partial

import numpy as np
from scipy.stats import norm

from ireval import classification

from . import Cell, covers
from .auc import shift


@cache
def true_precision(auc, share):
    """The population's mean precision at the scores of its positive items."""
    recall = (np.arange(100_000) + 0.5) / 100_000
    false_positive_rate = norm.sf(shift(auc) + norm.isf(recall))
    return np.mean(share * recall / (share * recall + (1 - share) * false_positive_rate))


def one_curve(auc, share, items, rng):
    truth = rng.random(items) < share
    curve = classification.roc(truth, shift(auc) * truth + rng.normal(size=items))
    return covers(*curve.average_precision_interval, true_precision(auc, share))


def tagged(measure, auc, shares, items, rng):
    """Labels that tend to come together, with scores whose errors are correlated."""

    def correlated():
        return (rng.normal(size=(items, 1)) + rng.normal(size=(items, len(shares)))) / 2**0.5

    truth = norm.cdf(correlated()) < shares
    result = classification.one_against_rest(truth, shift(auc) * truth + correlated())
    if measure == "AUC":
        return covers(*result.interval, auc)
    mean = np.mean([true_precision(auc, share) for share in shares])
    return covers(*result.average_precision_interval, mean)


def paired(old, new, share, items, rng):
    truth = rng.random(items) < share
    shared, *own = rng.normal(scale=0.5**0.5, size=(3, items))
    scores = {
        "old": shift(old) * truth + shared + own[0],
        "new": shift(new) * truth + shared + own[1],
    }
    (test,) = classification.compare(truth, scores=scores, measures="AP").tests.itertuples()
    return covers(test.low, test.high, true_precision(new, share) - true_precision(old, share))


def curve_cell(auc, share, items, **kind):
    case = f"AUC {auc}, {items:,} items, {share:.0%} positive"
    return Cell("Average precision", case, partial(one_curve, auc, share, items), **kind)


def tagged_cell(measure, auc, shares, items, **kind):
    case = f"AUC {auc}, {items:,} items, {len(shares)} labels, the rarest on {min(shares):.0%}"
    trial = partial(tagged, measure, auc, shares, items)
    return Cell(f"Multi-label {measure}", case, trial, **kind)


def paired_cell(old, new, share, items, **kind):
    case = f"AUC {old} and {new}, {items:,} items, {share:.0%} positive"
    return Cell(
        "Difference in average precision", case, partial(paired, old, new, share, items), **kind
    )


CELLS = [
    curve_cell(0.8, 0.3, 300, ordinary=True),
    curve_cell(0.9, 0.1, 1000, ordinary=True),
    curve_cell(0.99, 0.5, 60),
    curve_cell(0.95, 0.02, 500, quick=True),
    curve_cell(0.6, 0.05, 300),
    tagged_cell("AUC", 0.8, [0.4, 0.3, 0.2], 300, ordinary=True),
    tagged_cell("AUC", 0.97, [0.05] * 10, 300),
    tagged_cell("average precision", 0.8, [0.4, 0.3, 0.2], 300, ordinary=True),
    tagged_cell("average precision", 0.8, [0.05] * 10, 300),
    paired_cell(0.8, 0.8, 0.3, 300, ordinary=True),
    paired_cell(0.8, 0.9, 0.3, 300, ordinary=True),
    paired_cell(0.95, 0.95, 0.03, 400),
]
