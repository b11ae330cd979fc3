"""Classifiers that are the same on every item of the test set may yet differ on others."""

import numpy as np
import pytest

from ireval import classification


@pytest.mark.parametrize("as_label", [int, lambda label: {label, 2}])
@pytest.mark.parametrize(("items", "passes"), [(40, False), (1000, True)])
def test_the_unproven_gate_needs_enough_of_the_same_labels(as_label, items, passes):
    truth, old = (list(map(as_label, own * (items // 4))) for own in ([0, 1, 0, 1], [0, 1, 1, 1]))
    options = {"baseline": "old", "fail_if_worse": 0.01, "gate": "unproven"}
    failures = classification.compare(truth, {"old": old, "new": old}, **options).failures
    assert bool(failures) != passes


@pytest.mark.parametrize("measure", ["AUC", "average_precision", "Brier", "log_loss"])
@pytest.mark.parametrize(("items", "passes"), [(40, False), (4000, True)])
def test_the_unproven_gate_needs_enough_of_the_same_scores(measure, items, passes):
    old = [(item * 7 % 40 + 1) / 42 for item in range(items)]
    scores = {"old": old, "new": old}
    options = {"baseline": "old", "fail_if_worse": {measure: 0.01}, "gate": "unproven"}
    failures = classification.compare([0, 1] * (items // 2), scores=scores, **options).failures
    assert bool(failures) != passes


def test_the_unproven_gate_holds_its_level_against_rare_failures():
    """With a true loss of the margin, 100 items show no failure in over a third of the samples."""
    rng, truth = np.random.default_rng(0), np.arange(100) % 2
    options = {"baseline": "old", "fail_if_worse": 0.01, "gate": "unproven"}
    samples = ({"old": truth, "new": truth ^ (rng.random(100) < 0.01)} for _ in range(40))
    assert all(classification.compare(truth, own, **options).failures for own in samples)


@pytest.mark.parametrize("measure", ["accuracy", "MCC", "AUC", "log_loss"])
def test_the_same_predictions_are_called_so_and_get_no_interval(measure):
    truth, scores = [0, 1, 0, 1, 1, 0], [0.1, 0.4, 0.6, 0.8, 0.9, 0.2]
    given = dict.fromkeys(["old", "new"], scores)
    result = classification.compare(truth, scores=given, threshold=0.5, measures=measure)
    (test,) = result.tests.itertuples()
    assert (test.difference, test.p) == (0, 1)
    assert result.tests[["low", "high"]].isna().all(axis=None)
    assert any("on every item" in note for note in result.notes)


def test_a_gated_measure_shows_the_values_behind_its_difference():
    predicted = {"old": [1, 0, 0, 1], "new": [1, 1, 0, 0]}
    options = {"baseline": "old", "fail_if_worse": {"FNR": 0}}
    summary = classification.compare([1, 1, 0, 0], predicted, **options).summary
    assert summary.query("measure == 'FNR(class=1)'")["value"].tolist() == [0.5, 0]
