"""The size and the power of the tests between classifiers, beside the standard method.

Each trial draws a pair that is equally good, and a pair in which the second is better.
"""

from functools import partial

import numpy as np
from scipy import stats
from scipy.special import expit

from ireval import classification

from . import Cell
from .auc import shift
from .classifiers import USUAL, binary, draw, jointly, true_value, zipf

LEAST, SWAPS = 0.93, 199


def sized(what, case, p_values, **kind):
    """`p_values(rng, differ)` gives our p-value and the standard method's."""

    def trial(rng):
        (ours, usual), (ours_found, usual_found) = (
            np.array(p_values(rng, differ)) <= 0.05 for differ in (False, True)
        )
        return not ours, np.nan, ours_found, not usual, usual_found

    return Cell(what, case, trial, least=LEAST, **kind)


def p_of(truth, labels=(), scores=(), **options):
    named = [dict(zip("ab", each, strict=False)) for each in (labels, scores)]
    return classification.compare(truth, *named, exact_labels=True, **options).tests["p"][0]


def by_swapping(rng, statistic, first, second):
    """The approximate randomisation test. `statistic` has a value for each row of predictions."""
    swaps = rng.random((SWAPS + 1, len(first))) < 0.5
    swaps[0] = False
    values = (statistic(np.where(swaps, *pair)) for pair in [(first, second), (second, first)])
    gaps = np.abs(np.subtract(*map(np.nan_to_num, values)))
    return np.mean(gaps >= gaps[0] - 1e-12)


def of_labels(rng, differ, measure, old, equal, better, items):
    truth, *predicted = draw(rng, jointly(old, better if differ else equal), items)

    def statistic(rows):
        cells = (np.arange(len(rows))[:, np.newaxis] * len(old) + truth) * len(old) + rows
        matrices = np.bincount(cells.ravel(), minlength=len(rows) * old.size)
        return true_value(measure, matrices.reshape(-1, *old.shape))

    return p_of(truth, predicted, measures=measure), by_swapping(rng, statistic, *predicted)


def labels_cell(measure, case, old, equal, better, items, **kind):
    assert np.isclose(true_value(measure, old), true_value(measure, equal))
    test = partial(of_labels, measure=measure, old=old, equal=equal, better=better, items=items)
    return sized(measure, f"{items:,} items, {case}", test, **kind)


def scored(rng, differ, positives, negatives, area=0.8, gain=0.07):
    truth = np.repeat([1, 0], [positives, negatives])
    shared, *own = rng.normal(scale=0.5**0.5, size=(3, len(truth)))
    areas = area, area + gain * differ
    return truth, [shift(a) * truth + shared + noise for a, noise in zip(areas, own, strict=True)]


def of_scores(rng, differ, measure, sizes):
    truth, scores = scored(rng, differ, *sizes)

    def statistic(rows):
        hits, ranks = truth[np.argsort(-rows)], np.arange(1, len(truth) + 1)
        return (hits * (-ranks if measure == "AUC" else hits.cumsum(axis=1) / ranks)).sum(axis=1)

    return p_of(truth, scores=scores, measures=measure), by_swapping(rng, statistic, *scores)


def of_probabilities(rng, differ, measure, items):
    odds = rng.normal(scale=2, size=items)
    truth = rng.random(items) < expit(odds)
    stated = [expit(odds + rng.normal(size=items)) for _ in "ab"]
    if differ:
        stated[0] = expit(odds + 1.5 + rng.normal(size=items))

    def statistic(rows):
        if measure == "ECE":
            bins = (rows * 10).astype(int)
            return sum(np.abs(((truth - rows) * (bins == each)).sum(axis=1)) for each in range(10))
        errors = np.abs(truth - rows)
        losses = {"log_loss": -np.log1p(-errors), "Brier": errors**2, "accuracy@1": errors > 0.5}
        return losses[measure].sum(axis=1)

    return p_of(truth, scores=stated, measures=measure), by_swapping(rng, statistic, *stated)


def at_target(rng, differ, measure, target, sizes, area=0.9):
    """The standard method takes the thresholds as given."""
    truth, scores = scored(rng, differ, *sizes, area, 0.06)
    ours = p_of(truth, scores=scores, measures=measure, target=target, samples=400)
    labels = [1 * (own >= classification.roc(truth, own).threshold_for(**target)) for own in scores]
    return ours, p_of(truth, labels, measures=measure)


def speakers(rng, sizes, skills, spread):
    """Each item's speaker and true label, and for each skill a classifier's log-odds.

    A classifier has its own luck with each speaker, whose deviation is `spread`.
    """
    speaker = np.repeat(np.arange(len(sizes)), sizes)
    truth = 1 * (rng.random(len(speaker)) < 0.4)
    margins = [
        skill + rng.normal(0, spread, len(sizes))[speaker] + rng.normal(size=len(truth))
        for skill in skills
    ]
    return speaker, truth, [(2 * truth - 1) * own for own in margins]


def in_clusters(rng, differ, measure, sizes, spread):
    """The standard method takes the items as independent."""
    speaker, truth, odds = speakers(rng, sizes, [1, 1 + 0.7 * differ], spread)
    given = {"labels": [1 * (own > 0) for own in odds], "scores": list(map(expit, odds))}
    return [p_of(truth, **given, measures=measure, clusters=each) for each in (speaker, None)]


def nearest_mean(X, y, test):
    distances = [np.square(test - X[y == label].mean(axis=0)).sum(axis=1) for label in (0, 1)]
    return np.argmin(distances, axis=0)


def nearest_neighbour(X, y, test):
    return y[np.square(test[:, np.newaxis] - X).sum(axis=2).argmin(axis=1)]


def best_stump(X, y, test):
    """The one feature that looks best, cut at 0. A few items can change which that is."""
    feature = ((X > 0) == y[:, np.newaxis]).sum(axis=0).argmax()
    return 1 * (test[:, feature] > 0)


def in_rounds(rng, differ, learner, strengths, items):
    """One learner on two sets of features. The standard method is that of Bayle and others (2020):
    a test on each item's out-of-fold error.
    """
    y, results = np.arange(items) % 2, {}
    for name, scale in ("a", 1), ("b", 1 + 0.6 * differ):
        X = np.outer(y - 0.5, strengths) * scale + rng.normal(size=(items, len(strengths)))
        results[name] = classification.cross_validate(learner, X, y, measures="accuracy")
    right = [1.0 * (own.predictions["predicted"] == y) for own in results.values()]
    return classification.compare_rounds(results).tests["p"][0], stats.ttest_rel(*right).pvalue


ZIPF_SIZES = [200 // rank for rank in range(1, 41)]
RECALL = {"recall": 0.9}
CELLS = [
    labels_cell("accuracy", "alike", USUAL, USUAL, binary(0.3, 0.9, 0.95), 300),
    labels_cell(
        "precision",
        "recalls of 0.1 and 0.8",
        binary(0.2, 0.1, 0.99),
        binary(0.2, 0.8, 0.92),
        binary(0.2, 0.8, 0.99),
        2000,
        quick=True,
    ),
    labels_cell(
        "F1",
        "recalls of 0.6 and 0.9",
        binary(0.2, 0.6, 0.95),
        binary(0.2, 0.9, 0.8),
        binary(0.2, 0.9, 0.93),
        300,
    ),
    labels_cell("F1", "alike", USUAL, USUAL, binary(0.3, 0.95, 0.97), 60),
    labels_cell("MCC", "alike", USUAL, USUAL, binary(0.3, 0.9, 0.95), 300),
    labels_cell("kappa", "alike", USUAL, USUAL, binary(0.3, 0.9, 0.95), 300),
    labels_cell("balanced_accuracy", "alike", USUAL, USUAL, binary(0.3, 0.9, 0.95), 300),
    labels_cell("F1(macro)", "20 Zipf classes", zipf(20, 0.7), zipf(20, 0.7), zipf(20, 0.8), 400),
    *(
        sized(
            measure,
            f"{sizes[0]} + {sizes[1]} items",
            partial(of_scores, measure=measure, sizes=sizes),
        )
        for measure in ("AUC", "average_precision")
        for sizes in [(100, 200), (15, 300)]
    ),
    *(
        sized(measure, "300 items", partial(of_probabilities, measure=measure, items=300))
        for measure in ("log_loss", "Brier", "ECE", "accuracy@1")
    ),
    *(
        sized(
            measure,
            f"{sizes[0]} + {sizes[1]:,} items, at a {' of '.join(map(str, *target.items()))}",
            partial(at_target, measure=measure, target=target, sizes=sizes),
            quick=(measure, sizes) == ("specificity", (100, 1900)),
        )
        for measure, target, sizes in [
            ("specificity", RECALL, (100, 1900)),
            ("precision", RECALL, (30, 500)),
            ("recall", {"specificity": 0.95}, (300, 300)),
            ("recall", {"precision": 0.8}, (200, 800)),
        ]
    ),
    *(
        sized(measure, case, partial(in_clusters, measure=measure, sizes=sizes, spread=spread))
        for measure, case, sizes, spread in [
            ("accuracy", "40 clusters of 25", [25] * 40, 0.8),
            ("accuracy", "40 clusters of 25 that do not matter", [25] * 40, 0),
            ("accuracy", "8 clusters of 100", [100] * 8, 0.5),
            ("F1", "40 Zipf clusters", ZIPF_SIZES, 0.8),
            ("AUC", "40 Zipf clusters", ZIPF_SIZES, 0.8),
            ("average_precision", "40 clusters of 25", [25] * 40, 0.8),
            ("log_loss", "40 Zipf clusters", ZIPF_SIZES, 0.8),
        ]
    ),
    *(
        sized("Rounds", case, partial(in_rounds, learner=learner, strengths=strengths, items=200))
        for case, learner, strengths in [
            ("200 items, nearest mean", nearest_mean, [0.6] * 3),
            ("200 items, nearest neighbour", nearest_neighbour, [0.6] * 3),
            ("200 items, the best of 20 stumps", best_stump, np.linspace(0, 0.6, 20)),
        ]
    ),
]
