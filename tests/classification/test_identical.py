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
