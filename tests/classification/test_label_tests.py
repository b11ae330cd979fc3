"""Paired tests of the measures of predicted labels."""

import io
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ireval import Note
from ireval.classification import compare
from ireval.classification.measures import Difference

# With 5% positives, the new classifier gains accuracy by hardly ever predicting one.
TRUTH = np.repeat([1, 0], [50, 950])
IMBALANCED = {
    "old": np.repeat([1, 0, 1, 0], [40, 10, 66, 884]),
    "new": np.repeat([1, 0], [3, 997]),
}


def test_the_measure_that_was_asked_for_is_tested():
    (test,) = compare(TRUTH, IMBALANCED, baseline="old", measures="F1").tests.itertuples()
    assert test.measure == "F1(class=1)"
    assert test.difference == pytest.approx(6 / 53 - 80 / 156)
    assert test.low < test.difference < test.high < 0 < test.p < 0.01


def test_other_measures_are_not_tested():
    assert compare(TRUTH, IMBALANCED, IMBALANCED, measures="TP").tests.empty


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "json", "csv", "tsv"])
def test_the_tests_are_in_every_format(format):
    assert "paired jackknife" in compare(TRUTH, IMBALANCED, measures="F1").render(format)


def test_a_difference_is_not_taken_for_a_value_in_csv():
    result = compare(TRUTH, IMBALANCED, measures="MCC")
    rows = pd.read_csv(io.StringIO(result.render("csv"))).set_index(["classifier", "measure"])
    assert rows.index.is_unique
    assert rows.loc[("new", "MCC difference"), ["value", "p"]].tolist() == pytest.approx(
        result.tests.loc[0, ["difference", "p"]].tolist()
    )


@pytest.mark.parametrize("are_sets", [False, True])
def test_the_jackknife_against_leaving_out_each_item(are_sets):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=400)
    old, new = (
        np.where(rng.random(400) < skill, truth, rng.integers(3, size=400)) for skill in (0.5, 0.7)
    )

    def gap(kept):
        ours, theirs = (confusion_f1(truth[kept], each[kept]) for each in (new, old))
        return ours - theirs

    def confusion_f1(true, said):
        matrix = np.bincount(3 * true + said).reshape(3, 3)
        return np.mean(2 * matrix.diagonal() / (matrix.sum(0) + matrix.sum(1)))

    error = np.sqrt(399 * np.var([gap(np.arange(400) != row) for row in range(400)]))
    expected = gap(slice(None)) / error
    if are_sets:
        truth, old, new = (np.eye(3, dtype=int)[each] for each in (truth, old, new))
    tests = compare(truth, {"old": old, "new": new}, measures="F1").tests
    assert tests["statistic"][0] == pytest.approx(expected, rel=0.02)  # pseudo-items add a little


def test_mcnemars_interval_has_its_coverage_and_agrees_with_the_test():
    pairs = [(wins, losses) for wins in range(26) for losses in range(26 - wins)]
    found = [Difference.of_pairs(*pair, 25, 0.05) for pair in pairs]
    assert all((each.low > 0 or each.high < 0) == (each.p <= 0.05) for each in found)
    assert all(-1 <= each.low <= each.difference <= each.high <= 1 for each in found)
    for gain, loss in product([0, 0.02, 0.1, 0.3, 0.5], repeat=2):
        chances = stats.multinomial(25, [gain, loss, 1 - gain - loss]).pmf(
            [(*pair, 25 - sum(pair)) for pair in pairs]
        )
        assert chances @ [each.low <= gain - loss <= each.high for each in found] >= 0.95


@pytest.mark.parametrize(
    ("measure", "wins", "losses"),
    [("recall", 0, 37), ("specificity", 66, 0), ("FPR", 0, 66), ("F1(micro)", 66, 37)],
)
def test_shares_of_fixed_items_are_tested_exactly(measure, wins, losses):
    (test,) = compare(TRUTH, IMBALANCED, measures=measure).tests.itertuples()
    assert (test.test, test.statistic) == ("exact McNemar", wins - losses)
    assert test.p == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, abs=0)


def test_nearly_equal_predictions_leave_doubt():
    old = np.array(IMBALANCED["old"])
    new = np.append(1 - old[0], old[1:])
    tests = compare(TRUTH, {"a": old, "b": new}, measures=["accuracy", "F1", "MCC"]).tests
    assert (tests["p"] > 0.05).all()
    assert ((tests["low"] < 0) & (tests["high"] > 0)).all()


def test_p_is_never_zero():
    truth = np.arange(5000) % 2
    tests = compare(truth, {"a": truth, "b": 1 - truth}, measures=["accuracy", "F1"]).tests
    assert (tests["p"] > 0).all()


def test_an_undefined_measure_has_no_p():
    with pytest.warns(Note, match="undefined"):
        tests = compare(TRUTH, {"a": TRUTH, "never": 0 * TRUTH}, measures="precision").tests
    assert tests[["difference", "low", "high", "p"]].isna().all(axis=None)
