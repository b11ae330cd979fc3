"""Linear and quadratic kappa."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from ireval import classification
from ireval.errors import InputError

pytestmark = pytest.mark.parametrize("kind", ["linear", "quadratic"])


def graded(items):
    rng = np.random.default_rng(0)
    truth = np.arange(items) % 4
    return truth, *np.clip(truth + rng.integers(-2, 3, (2, items)), 0, 3)


def test_kappa_and_its_jackknife_equal_scikit_learns(kind):
    truth, predicted, _ = graded(60)
    report = classification.evaluate(truth, predicted)
    value = cohen_kappa_score(truth, predicted, weights=kind)
    assert report[f"{kind}_kappa"] == pytest.approx(value)
    outcomes = report._outcomes
    changes = report._measure(f"{kind}_kappa").changes(outcomes)
    left_out = [
        cohen_kappa_score(np.delete(truth, row), np.delete(predicted, row), weights=kind)
        for row in range(60)
    ]
    assert np.sort(value + changes.repeat(outcomes.frequencies)) == pytest.approx(sorted(left_out))


def test_the_difference_is_that_of_scikit_learns(kind):
    truth, old, new = graded(40)
    ours, theirs = (cohen_kappa_score(truth, each, weights=kind) for each in (new, old))
    tests = classification.compare(truth, {"old": old, "new": new}, measures=f"{kind}_kappa").tests
    assert tests["difference"][0] == pytest.approx(ours - theirs)


def test_uneven_classes_get_a_note_and_words_are_refused(kind):
    truth, predicted = [1, 2, 10, 10, 1], [1, 10, 10, 2, 2]
    with pytest.warns(match="not evenly spaced"):
        report = classification.evaluate(truth, predicted, measures=f"{kind}_kappa")
    assert report[f"{kind}_kappa"] == pytest.approx(
        cohen_kappa_score(truth, predicted, weights=kind)
    )
    with pytest.raises(InputError, match="no known order"):
        classification.evaluate(["low", "high"], ["low", "low"], measures=f"{kind}_kappa")


def test_weights_equal_scikit_learns(kind):
    truth, old, new = graded(60)
    weights = np.random.default_rng(1).random(60)
    result = classification.compare(
        truth, {"old": old, "new": new}, measures=f"{kind}_kappa", weights=weights
    )
    values = [cohen_kappa_score(truth, x, weights=kind, sample_weight=weights) for x in (old, new)]
    assert result.summary["value"].tolist() == pytest.approx(values)
    assert result.tests["difference"][0] == pytest.approx(values[1] - values[0])
