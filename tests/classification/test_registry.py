"""Every registered measure works with weights, clusters, slices, gates and rounds."""

from unittest.mock import patch

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ireval import InputError, classification
from ireval.classification.measures import MEASURES, parse
from ireval.classification.measures.of_classes import Rate
from ireval.classification.measures.registry import classifier_measure

pytestmark = pytest.mark.filterwarnings("ignore::ireval.Note")

rng = np.random.default_rng(0)
TRUTH = rng.integers(2, size=600)
# `poor` is worse on every measure, and slice x is its worst.
ODDS = {"good": (4 * TRUTH - 2) + rng.normal(size=600) * 2}
BY = np.repeat(["y", "x"], 300)
ODDS["poor"] = np.where(BY == "x", -ODDS["good"], ODDS["good"])
LABELS = {name: 1 * (odds > 0) for name, odds in ODDS.items()}
SCORES = {name: expit(odds) for name, odds in ODDS.items()}
DESIGNS = [{}, {"weights": rng.uniform(0.5, 2, 600)}, {"clusters": np.arange(600) % 40}]
NAMES = [name.format(1) for name in MEASURES]


def compared(name, **options):
    return classification.compare(TRUTH, LABELS, SCORES, measures=name, baseline="good", **options)


def check_everything(name, design):
    measure, result = parse(name), compared(name, by=BY, **design)
    good, poor = result.summary.itertuples()
    assert measure.sign * (good.value - poor.value) > 0
    assert result.slices["measure"].unique().tolist() == [good.measure]
    reordered = [dict(reversed(each.items())) for each in (LABELS, SCORES)]
    slices = classification.compare(TRUTH, *reordered, measures=name, by=BY, **design).slices
    assert slices["slice"].unique().tolist() == ["x", "y", "(all)"]

    limit = (good.value + poor.value) / 2
    assert len(compared(name, fail_below={name: limit}, **design).failures) == 1
    assert not compared(name, fail_below={name: poor.value}, **design).failures
    if not measure.is_tested:
        with pytest.raises(InputError, match=f"not {name}"):
            compared(name, fail_if_worse=0, **design)
        return
    assert measure.bounds[0] <= poor.low <= poor.value <= poor.high <= measure.bounds[1]
    (test,) = result.tests.itertuples()
    assert (test.measure, test.difference) == (good.measure, pytest.approx(poor.value - good.value))
    assert test.low < test.difference < test.high
    assert (test.p <= 0.05) == (test.low > 0 or test.high < 0)
    loss = abs(test.difference)
    assert compared(name, fail_if_worse=loss - 0.01, **design).failures
    assert not compared(name, fail_if_worse=loss + 0.001, **design).failures
    assert compared(name, fail_if_worse=loss + 0.001, gate="unproven", **design).failures


@pytest.mark.parametrize("design", DESIGNS, ids=["plain", "weights", "clusters"])
@pytest.mark.parametrize("name", NAMES)
def test_on_one_test_set(name, design):
    check_everything(name, design)


@pytest.mark.parametrize("name", NAMES)
def test_in_rounds(name):
    noisy = ODDS["good"] + np.random.default_rng(1).normal(size=600) * 3
    results = {
        model: classification.cross_validate(
            LogisticRegression(), odds[:, np.newaxis], TRUTH, 3, measures=name, **DESIGNS[1]
        )
        for model, odds in [("good", ODDS["good"]), ("poor", noisy)]
    }
    (test,) = classification.compare_rounds(results).tests.itertuples()
    assert test.measure == results["good"].summary.index[0] == compared(name).summary["measure"][0]
    assert test.difference == pytest.approx(results["poor"][name] - results["good"][name])
    span = np.ptp(parse(name).bounds)
    assert -span <= test.low < test.difference < test.high <= span


def test_one_entry_is_enough_for_a_new_measure():
    with patch.dict(MEASURES):

        @classifier_measure("FDR", Rate, lower_is_better=True)
        def false_discovery_rate(counts):
            return 1 - counts.precision

        for design in DESIGNS:
            check_everything("FDR", design)


@pytest.mark.parametrize("name", [name for name in NAMES if parse(name).is_tested])
def test_repeating_each_item_in_a_cluster_adds_no_certainty(name):
    def repeated(columns):
        return {key: np.repeat(own, 9) for key, own in columns.items()}

    once = compared(name)
    nine_times = classification.compare(
        np.repeat(TRUTH, 9),
        repeated(LABELS),
        repeated(SCORES),
        measures=name,
        clusters=np.arange(600).repeat(9),
    )
    for table in "summary", "tests":
        plain, clustered = (getattr(each, table).eval("high - low") for each in (once, nine_times))
        assert clustered.tolist() == pytest.approx(plain.tolist(), rel=0.2)


def test_results_have_one_shape():
    X = ODDS["good"][:, np.newaxis]
    for result in (
        classification.evaluate(TRUTH, LABELS["good"], measures="F1"),
        classification.roc(TRUTH, SCORES["good"]),
        classification.one_against_rest(TRUTH, np.hstack([-X, X])),
        classification.probabilities(TRUTH, SCORES["good"]),
        classification.cross_validate(LogisticRegression(), X, TRUTH),
    ):
        assert result.summary.columns.tolist() == ["value", "low", "high"]
        for name, value, *ends in result.summary.itertuples():
            assert (result[name], result.interval(name)) == (value, tuple(ends))
