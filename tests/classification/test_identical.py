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
