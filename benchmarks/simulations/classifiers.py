"""The intervals and tests of measures of predicted labels."""

from statistics import NormalDist

import numpy as np

from ireval import classification

from . import Cell, covers


def binary(share, recall, specificity):
    """The chance of each true class (row) and predicted class (column). Class 1 is positive."""
    rates = np.array([[specificity, 1 - specificity], [1 - recall, recall]])
    return rates * [[1 - share], [share]]


def zipf(classes, right, exponent=1):
    """Classes of Zipf-distributed sizes. A label that is not `right` is drawn by the same law."""
    shares = 1 / np.arange(1, classes + 1) ** exponent
    shares /= shares.sum()
    return right * np.diag(shares) + (1 - right) * np.outer(shares, shares)


def true_value(measure, chances):
    """A measure from its definition, of a confusion matrix on the last two axes."""
    chances = chances / chances.sum(axis=(-1, -2), keepdims=True)
    hits, true, predicted = chances.diagonal(0, -1, -2), chances.sum(-1), chances.sum(-2)
    right, chance = hits.sum(-1), (true * predicted).sum(-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        f1 = 2 * hits / (true + predicted)
        spread = np.sqrt((1 - (true**2).sum(-1)) * (1 - (predicted**2).sum(-1)))
        return {
            "accuracy": right,
            "precision": (hits / predicted)[..., 1],
            "recall": (hits / true)[..., 1],
            "F1": f1[..., 1],
            "F2": (5 * hits / (4 * true + predicted))[..., 1],
            "F1(macro)": np.nanmean(f1, -1),
            "F1(weighted)": np.nansum(f1 * true, -1),
            "balanced_accuracy": np.nanmean(hits / true, -1),
            "MCC": (right - chance) / spread,
            "kappa": (right - chance) / (1 - chance),
        }[measure]


def draw(rng, chances, items):
    """A column of labels for each axis of `chances`."""
    return np.unravel_index(rng.choice(chances.size, items, p=chances.ravel()), chances.shape)


def jointly(old, new):
    """The chance of each true class and two predictions, whose errors are independent."""
    return old[:, :, np.newaxis] * (new / new.sum(axis=1, keepdims=True))[:, np.newaxis]


def interval(measure, case, chances, items, **kind):
    truth = true_value(measure, chances)

    def trial(rng):
        labels = draw(rng, chances, items)
        report = classification.evaluate(*labels, measures=measure, exact_labels=True)
        return covers(*report.interval(measure), truth)

    return Cell(f"Interval of {measure}", f"{items:,} items, {case}", trial, **kind)


def cross_validated(accuracy, items, **kind):
    """The model ignores its training part, so its true accuracy is known."""

    def trial(rng):
        truth, predicted = draw(rng, binary(0.5, accuracy, accuracy), items)
        result = classification.cross_validate(
            lambda X, y, test: test, predicted, truth, measures="accuracy"
        )
        return covers(*result.interval("accuracy"), accuracy)

    return Cell("Interval of cross-validated accuracy", f"{items} items, {accuracy}", trial, **kind)


class Untrained:
    """A model whose score is its one feature, whatever it was trained on."""

    classes_ = (0, 1)

    def fit(self, X, y):
        return self

    def predict(self, X):
        return (X > 0).astype(int)

    def decision_function(self, X):
        return X


def cross_validated_auc(auc, share, items, **kind):
    """Both classes' scores are normal, and as far apart as gives this AUC."""
    distance = np.sqrt(2) * NormalDist().inv_cdf(auc)
    truth = (np.arange(items) < share * items).astype(int)

    def trial(rng):
        scores = rng.normal(distance * truth)
        result = classification.cross_validate(Untrained(), scores, truth, measures="AUC")
        return covers(*result.interval("AUC"), auc)

    case = f"{items} items, {share:.0%} positive, {auc}"
    return Cell("Interval of cross-validated AUC", case, trial, **kind)


def paired(measure, case, old, new, items, **kind):
    """The interval of the difference of two classifiers whose errors are independent."""
    truth = true_value(measure, new) - true_value(measure, old)

    def trial(rng):
        labels, first, second = draw(rng, jointly(old, new), items)
        tests = classification.compare(
            labels, {"old": first, "new": second}, measures=measure, exact_labels=True
        ).tests
        return covers(tests["low"][0], tests["high"][0], truth)

    return Cell(f"Interval of a difference in {measure}", f"{items:,} items, {case}", trial, **kind)


USUAL, RARE = binary(0.3, 0.8, 0.9), binary(0.05, 0.9, 0.97)
ONE_ERROR, TWO_ERRORS = binary(0.5, 0.99, 0.99), binary(0.5, 0.98, 0.98)

CELLS = [
    interval("F1", "30% positive", USUAL, 300, ordinary=True),
    interval("F1", "one error expected", ONE_ERROR, 100, quick=True),
    interval("F1", "two errors expected", TWO_ERRORS, 100),
    interval("F2", "5% positive", RARE, 200),
    interval("F1(macro)", "5 equal classes", zipf(5, 0.75, 0), 300, ordinary=True),
    interval("F1(macro)", "20 Zipf classes", zipf(20, 0.7), 200),
    interval("F1(macro)", "50 Zipf classes", zipf(50, 0.7), 500),
    interval("F1(macro)", "100 Zipf classes", zipf(100, 0.7), 1000, quick=True),
    interval("F1(weighted)", "50 Zipf classes", zipf(50, 0.7), 500),
    interval("MCC", "30% positive", USUAL, 300, ordinary=True),
    interval("MCC", "5% positive", RARE, 200),
    interval("kappa", "one error expected", ONE_ERROR, 100),
    interval("balanced_accuracy", "5% positive", RARE, 200, quick=True),
    cross_validated(0.99, 100),
    cross_validated_auc(0.95, 0.2, 100),
    paired("accuracy", "30% positive", USUAL, binary(0.3, 0.9, 0.9), 300, ordinary=True),
    paired("accuracy", "one and two errors expected", ONE_ERROR, TWO_ERRORS, 100),
    paired("F1(macro)", "50 Zipf classes", zipf(50, 0.6), zipf(50, 0.8), 500),
    paired("F1", "30% positive", USUAL, binary(0.3, 0.9, 0.9), 300, ordinary=True),
]
