"""Averages, thresholds, rounds and probabilities that once led to a wrong conclusion."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB

from ireval import InputError, Note, classification


def test_a_stray_class_does_not_widen_balanced_accuracy():
    truth = np.repeat(["a", "b"], 1000)
    predicted = truth.copy()
    predicted[:50], predicted[1000:1050], predicted[-1] = "b", "a", "z"
    report = classification.evaluate(truth, predicted, measures="balanced_accuracy")
    assert report["balanced_accuracy"] == pytest.approx(0.9495)
    assert report.interval("balanced_accuracy") == pytest.approx((0.939, 0.958), abs=0.001)


def test_a_slice_averages_over_its_own_true_classes():
    truth = [*"a" * 50, *"b" * 50, *"abcd" * 10]
    predicted = ["c", *"a" * 49, "d", *"b" * 49, *"abcd" * 8, *"badc" * 2]
    by = ["s"] * 100 + ["t"] * 40
    slices = classification.compare(truth, {"p": predicted}, measures="F1", by=by).slices
    assert slices["slice"].tolist() == ["t", "s", "(all)"]
    assert slices["value"].tolist() == pytest.approx(
        [0.8, 98 / 99, metrics.f1_score(truth, predicted, average="macro")]
    )
    scores = {"s": {label: [float(each == label) for each in predicted] for label in "abcd"}}
    areas = classification.compare(truth, scores=scores, by=by).slices.set_index("slice")["value"]
    assert areas["s"] == pytest.approx(0.99)


@pytest.mark.parametrize("errors", [0, 1])
def test_a_difference_over_rounds_has_width_and_stays_in_range(errors):
    y = np.arange(20) % 2
    answers = {"wrong": 1 - y, "right": np.where(np.arange(20) < errors, 1 - y, y)}
    results = {
        name: classification.cross_validate(lambda X, y, test: test, X, y, measures="accuracy")
        for name, X in answers.items()
    }
    (test,) = classification.compare_rounds(results).tests.itertuples()
    assert 0 < test.low < test.difference <= test.high == 1
    assert test.p < 0.05


@pytest.mark.filterwarnings("ignore::ireval.Note")
def test_cross_validation_with_weights_and_padding():
    X, y = load_breast_cancer(return_X_y=True)
    weights, kept = np.arange(len(y)) % 4, np.flatnonzero(np.arange(len(y)) % 7)
    padded = np.full(len(y), -100)
    padded[kept] = y[kept]
    folds, names = StratifiedKFold(3), ["F1", "AUC", "Brier"]
    result = classification.cross_validate(
        GaussianNB(), X, padded, folds, measures=names, weights=weights, ignore=-100
    )
    for number, (train, test) in enumerate(folds.split(kept, y[kept]), 1):
        train, test = kept[train], kept[test]
        stated = GaussianNB().fit(X[train], y[train]).predict_proba(X[test])[:, 1]
        peers = (metrics.f1_score, stated > 0.5), (metrics.roc_auc_score, stated)
        expected = [
            peer(y[test], said, sample_weight=weights[test])
            for peer, said in (*peers, (metrics.brier_score_loss, stated))
        ]
        assert result.rounds.loc[number].tolist() == pytest.approx(expected)
    assert result.predictions.index.tolist() == kept[weights[kept] > 0].tolist()


def test_a_confidence_is_not_the_probability_of_one_class(write, command):
    path = write("c.csv", "truth,guess,sure\n0,0,0.75\n1,1,0.75\n2,2,0.75\n1,2,0.75\n")
    line = "classify", path, "--truth", "truth", "--predicted", "guess", "-m", "ECE"
    assert "--confidence" in command(*line, "--score", "sure", status=2).stderr
    result = classification.classify(path, "truth", "guess", confidence="sure", measures="ECE")
    assert result.summary["value"].tolist() == [0]
    with pytest.raises(InputError, match="log_loss needs the probability of a class"):
        classification.classify(path, "truth", "guess", confidence="sure", measures="log_loss")
    with pytest.warns(Note, match="use --confidence"):
        classification.compare([0, 1, 1], {"a": [0, 1, 0]}, {"a": [0.9, 0.8, 0.6]})


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_probability_on_an_edge_stays_in_its_bin(dtype):
    stated = np.array([0.3, 0.35, 0.7, 0.75], dtype)
    assert classification.probabilities([1, 0, 0, 1], stated)["ECE"] == pytest.approx(0.5)
    assert classification.probabilities([1, 0, 0, 1], stated, bins=2)["ECE"] == pytest.approx(0.2)


def test_rows_may_miss_1_by_their_rounding():
    scored = classification.probabilities([0, 1, 2], np.full((3, 3), 0.33))
    assert scored["log_loss"] == pytest.approx(-np.log(0.33))
    with pytest.raises(InputError, match="divide each row"):
        classification.probabilities([0, 1, 2], np.full((3, 3), 0.32))


@pytest.mark.parametrize("score", [classification.probabilities, classification.one_against_rest])
def test_a_masked_number_is_missing(score):
    stated = np.ma.array(np.full((2, 2), 0.5), mask=[[0, 0], [1, 0]])
    with pytest.raises(InputError, match="position 1"):
        score([0, 1], stated)


@pytest.mark.filterwarnings("ignore::ireval.Note")
def test_an_error_names_the_position_that_was_given():
    with pytest.raises(InputError, match="position 3"):
        classification.probabilities([9, 0, 1, 1], [0, 0, 1, 2], weights=[1, 0, 1, 1], ignore=9)


def test_a_margin_compares_decisions_that_one_rule_made():
    truth, options = np.arange(200) % 2, {"threshold": 0.5, "target": {"recall": 0.9}}
    scores = dict(zip("ab", truth + np.random.default_rng(0).normal(size=(2, 200)), strict=True))
    tests = classification.compare(
        truth, scores=scores, measures="F1", baseline="a", **options
    ).tests
    assert [name[1:] for name in tests["classifier"]] == [name[1:] for name in tests["baseline"]]
    assert tests["test"].tolist() == ["paired jackknife", "paired bootstrap"]


def test_a_margin_needs_what_the_baseline_gave():
    with pytest.raises(InputError, match="of the baseline 'old'"):
        classification.compare(
            [0, 1],
            {"old": [0, 1]},
            {"a": [0, 1], "b": [1, 0]},
            baseline="old",
            fail_if_worse={"AUC": 0},
        )


@pytest.mark.filterwarnings("ignore::ireval.Note")
def test_test_sets_and_slices_of_one_class():
    scores = {"s": [0.9, 0.8, 0.7], "t": [0.6, 0.7, 0.9]}
    assert classification.compare([1] * 3, scores=scores, measures="AP").tests["p"][0] == 1
    y = list("aabbcc")
    slices = classification.compare(y, {"p": y}, by=y, measures="specificity").slices
    assert slices["value"].tolist() == pytest.approx([np.nan] * 3 + [1], nan_ok=True)


def test_clusters_never_make_a_loss_surer():
    scores = {"s": [0.2, 0.8] * 4, "t": [0.1, 0.55, 0.15, 0.6, 0.1, 0.6, 0.2, 0.55]}
    plain, clustered = (
        classification.compare([0, 1] * 4, scores=scores, measures="Brier", clusters=each)
        for each in (None, np.arange(8) // 2)
    )
    assert clustered.tests["p"][0] >= plain.tests["p"][0]
    assert (clustered.summary["high"] >= plain.summary["high"]).all()


def test_a_loss_of_0_leaves_doubt():
    low, high = classification.probabilities([0, 1] * 50, [0, 1] * 50).interval("log_loss")
    assert low == 0 < high


def test_splits_given_as_masks_are_those_of_their_positions():
    X, y = load_breast_cancer(return_X_y=True)
    folds = np.arange(len(y)) % 5
    masks = [(folds != fold, folds == fold) for fold in range(5)]
    positions = [tuple(map(np.flatnonzero, parts)) for parts in masks]
    masked, listed = (
        classification.cross_validate(GaussianNB(), X, y.tolist(), cv) for cv in (masks, positions)
    )
    assert masked.summary.equals(listed.summary)
    assert masked.predictions.equals(listed.predictions)


def test_zero_folds_are_not_taken_for_five():
    with pytest.raises(InputError):
        classification.cross_validate(GaussianNB(), [[0], [1]] * 5, [0, 1] * 5, 0)


def test_a_classifier_that_gives_no_chosen_measure_is_named():
    given = [0, 1, 0, 1], {"a": [0, 1, 1, 1]}, {"b": [0.1, 0.4, 0.5, 0.8]}
    notes = classification.compare(*given, measures="F1").notes
    assert notes == ["left out, as no chosen measure applies: 'b'"]
    assert not classification.compare(*given, measures="F1", threshold=0.5).notes
    assert not classification.compare(*given).notes


def test_three_clusters_are_called_three_folds():
    items = np.arange(12)
    result = classification.compare(
        items % 2, scores={"a": items % 2 + items / 8}, target={"recall": 0.5}, clusters=items % 3
    )
    assert "each of 3 folds" in " ".join(str(result).split())


@pytest.mark.parametrize("stated", [[0.2, 0.9], {0: [0.8, 0.1], 1: [0.2, 0.9]}])
def test_classes_that_name_no_columns_are_not_ignored_in_silence(stated):
    with pytest.warns(Note, match="classes has no effect"):
        classification.probabilities([0, 1], stated, classes=[1, 0])
