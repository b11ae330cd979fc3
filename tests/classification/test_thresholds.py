"""Scores cut into labels, against scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics

from ireval import InputError, classification
from ireval.classification.comparing.thresholds import FOLDS, folds_of

rng = np.random.default_rng(0)
TRUTH = rng.integers(2, size=300)
SCORES = {"a": (TRUTH + rng.normal(size=300)).round(1), "b": 2 * TRUTH + rng.normal(size=300)}
PEERS = {
    "F1": metrics.f1_score,
    "MCC": metrics.matthews_corrcoef,
    "kappa": metrics.cohen_kappa_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
}


def test_a_threshold_gives_every_measure_and_test_of_labels():
    result = classification.compare(TRUTH, scores=SCORES, threshold=0.5, measures=PEERS)
    labels = {f"{name} ≥ 0.5": (each >= 0.5).astype(int) for name, each in SCORES.items()}
    for name, predicted in labels.items():
        for measure, peer in PEERS.items():
            assert result.reports[name][measure] == pytest.approx(peer(TRUTH, predicted))
    assert result.tests.equals(classification.compare(TRUTH, labels, measures=PEERS).tests)


@pytest.mark.parametrize("weights", [None, rng.uniform(0.1, 3, 300) ** 3])
def test_a_target_leads_with_cross_validated_rates(weights):
    scores, folds = SCORES["b"], folds_of(TRUTH == 1, 3)
    predicted = np.zeros(300, dtype=int)
    for fold in range(FOLDS):
        _, recall, thresholds = metrics.roc_curve(
            TRUTH[folds != fold],
            scores[folds != fold],
            drop_intermediate=False,
            sample_weight=None if weights is None else weights[folds != fold],
        )
        predicted[folds == fold] = scores[folds == fold] >= thresholds[recall >= 0.9][0]
    result = classification.compare(
        TRUTH, scores={"b": scores}, target={"recall": 0.9}, seed=3, weights=weights
    )
    report = result.reports["b at recall ≥ 0.9 (cross-validated)"]
    assert report["F1"] == pytest.approx(metrics.f1_score(TRUTH, predicted, sample_weight=weights))
    held_out, in_sample = result._frames["thresholds"].to_pylist()
    assert held_out["recall"] == pytest.approx(
        metrics.recall_score(TRUTH, predicted, sample_weight=weights)
    )
    assert in_sample["threshold"] == result.curves["b"].threshold_for(recall=0.9)


def test_a_limit_holds_at_a_threshold_but_not_for_the_baseline():
    options = {"scores": SCORES, "threshold": 0.5, "measures": "AUC", "fail_below": {"F1": 0.99}}
    assert len(classification.compare(TRUTH, **options).failures) == 2
    assert len(classification.compare(TRUTH, baseline="a", **options).failures) == 1


@pytest.mark.filterwarnings("ignore:a threshold tells")
def test_other_classes_count_as_one():
    truth, options = list("abcabc"), {"positive": "a", "threshold": 1, "measures": "accuracy"}
    scores = {"s": [1, 0, 0, 0, 0, 0]}
    result = classification.compare(truth, scores=scores, **options)
    assert result.reports["s ≥ 1"]["accuracy"] == pytest.approx(5 / 6)
    with pytest.raises(InputError, match="separate calls"):
        classification.compare(truth, {"p": truth}, scores, **options)
