"""A classifier that predicts what the baseline does is no worse than it."""

import pytest

from ireval import classification


@pytest.mark.parametrize("as_label", [int, lambda label: {label, 2}])
def test_the_unproven_gate_passes_only_the_same_predictions(as_label):
    truth, old, new = (
        list(map(as_label, own * 10)) for own in ([0, 1, 0, 1], [0, 1, 1, 1], [1, 1, 0, 1])
    )
    options = {"baseline": "old", "fail_if_worse": 0.01, "gate": "unproven"}
    assert not classification.compare(truth, {"old": old, "new": old}, **options).failures
    assert classification.compare(truth, {"old": old, "new": new}, **options).failures


@pytest.mark.parametrize("measure", ["AUC", "average_precision", "Brier"])
def test_the_unproven_gate_passes_the_same_scores(measure):
    scores = [item * 7 % 40 / 40 for item in range(40)]
    options = {"baseline": "old", "fail_if_worse": {measure: 0.01}, "gate": "unproven"}
    compared = classification.compare([0, 1] * 20, scores={"old": scores, "new": scores}, **options)
    assert not compared.failures
