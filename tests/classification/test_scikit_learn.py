"""Every measure against scikit-learn's, on real data, with weights and without."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from ireval import classification
from ireval.classification.measures import MEASURES, parse

pytestmark = pytest.mark.filterwarnings("ignore::ireval.Note", "ignore:The y_p")


def of_counts(rate):
    def peer(truth, said, sample_weight):
        cells = metrics.multilabel_confusion_matrix(truth, said, sample_weight=sample_weight)
        return rate(*cells[1].ravel())

    return peer


def of_curves(peer):
    return lambda truth, stated, **weights: peer(np.eye(stated.shape[1])[truth], stated, **weights)


def brier(truth, stated, sample_weight):
    errors = np.eye(stated.shape[1])[truth], stated
    mean = metrics.mean_squared_error(*errors, sample_weight=sample_weight)
    return mean * (stated.shape[1] if stated.shape[1] > 2 else 1)


def top_1(truth, stated, **weights):
    scores = stated[:, 1] if stated.shape[1] == 2 else stated
    return metrics.top_k_accuracy_score(truth, scores, k=1, **weights)


PEERS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "MCC": metrics.matthews_corrcoef,
    "kappa": metrics.cohen_kappa_score,
    "linear_kappa": partial(metrics.cohen_kappa_score, weights="linear"),
    "quadratic_kappa": partial(metrics.cohen_kappa_score, weights="quadratic"),
    "precision(macro)": partial(metrics.precision_score, average="macro"),
    "recall(weighted)": partial(metrics.recall_score, average="weighted"),
    "F1(micro)": partial(metrics.f1_score, average="micro"),
    "F2(macro)": partial(metrics.fbeta_score, beta=2, average="macro"),
    "specificity(class=1)": of_counts(lambda tn, fp, fn, tp: tn / (tn + fp)),
    "FPR(class=1)": of_counts(lambda tn, fp, fn, tp: fp / (tn + fp)),
    "FNR(class=1)": of_counts(lambda tn, fp, fn, tp: fn / (fn + tp)),
    "NPV(class=1)": of_counts(lambda tn, fp, fn, tp: tn / (tn + fn)),
    "TP(class=1)": of_counts(lambda tn, fp, fn, tp: tp),
    "FP(class=1)": of_counts(lambda tn, fp, fn, tp: fp),
    "FN(class=1)": of_counts(lambda tn, fp, fn, tp: fn),
    "TN(class=1)": of_counts(lambda tn, fp, fn, tp: tn),
    "AUC(macro)": of_curves(metrics.roc_auc_score),
    "average_precision(macro)": of_curves(metrics.average_precision_score),
    "log_loss": metrics.log_loss,
    "Brier": brier,
    "accuracy@1": top_1,
}


def check(truth, stated):
    said = stated.argmax(axis=1)
    for weights in None, np.random.default_rng(0).integers(4, size=len(truth)) / 3:
        result = classification.compare(
            truth, {"a": said}, {"a": stated}, measures=PEERS, weights=weights
        )
        expected = {
            name: peer(
                truth, said if parse(name).needs == "labels" else stated, sample_weight=weights
            )
            for name, peer in PEERS.items()
        }
        assert result.summary.set_index("measure")["value"].to_dict() == pytest.approx(expected)


def fitted(X, y):
    return y, LogisticRegression(C=0.02).fit(scale(X), y).predict_proba(scale(X))


def test_every_measure_but_ece_has_a_peer():
    assert {name.format(1) for name in MEASURES} - {parse(name).base for name in PEERS} == {"ECE"}


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_bundled_sets(name):
    check(*fitted(*getattr(datasets, f"load_{name}")(return_X_y=True)))


def test_asah(data):
    table = pd.read_csv(data / "classification/asah.csv")
    check(*fitted(table[["wfns", "s100b", "age"]], 1 * (table["outcome"] == "Poor").to_numpy()))


def test_cifar10(data):
    table = pd.read_csv(data / "classification/cifar10.csv.gz")
    stated = table.select_dtypes(float) + 1e-9  # scikit-learn would clip a probability of 0
    truth = stated.columns.get_indexer(table["truth"])
    check(truth, stated.div(stated.sum(axis=1), axis=0).to_numpy())
