"""Every measure of a classifier."""

from __future__ import annotations

import numpy as np

from ireval.classification.measures.of_classes import (
    ClassMean,
    Count,
    FScore,
    Margins,
    OfMargins,
    Rate,
)
from ireval.classification.measures.of_labels import ShareOfItems
from ireval.classification.measures.of_probabilities import CalibrationError, Hits, Loss
from ireval.classification.measures.of_scores import Area, PrecisionMean
from ireval.classification.measures.ordinal import WeightedKappa
from ireval.classification.measures.registry import classifier_measure
from ireval.classification.predictions.decisions import Outcomes
from ireval.classification.predictions.forecasts import Forecasts
from ireval.classification.predictions.scores import Ranked
from ireval.counts import FullCounts
from ireval.util.arrays import Array, Bools, Floats, ratio

CORRELATION, UNBOUNDED = (-1, 1), (0, np.inf)


@classifier_measure("accuracy", ShareOfItems)
def accuracy(outcomes: Outcomes) -> Bools:
    """The items whose label, or whole set of labels, is right."""
    return outcomes.is_right


@classifier_measure("balanced_accuracy", ClassMean)
@classifier_measure(
    "recall", Rate, share=("tp", "fn"), spellings="tpr|truepositiverate|sensitivity"
)
def recall(counts: FullCounts) -> Floats:
    return counts.recall


@classifier_measure("precision", Rate, share=("tp", "fp"), spellings="ppv")
def precision(counts: FullCounts) -> Floats:
    return counts.precision


@classifier_measure("specificity", Rate, share=("tn", "fp"), spellings="tnr")
def specificity(counts: FullCounts) -> Floats:
    return counts.specificity


@classifier_measure(
    "FPR", Rate, share=("fp", "tn"), lower_is_better=True, spellings="falsepositiverate"
)
def false_positive_rate(counts: FullCounts) -> Floats:
    return counts.false_positive_rate


@classifier_measure(
    "FNR", Rate, share=("fn", "tp"), lower_is_better=True, spellings="falsenegativerate|missrate"
)
def false_negative_rate(counts: FullCounts) -> Floats:
    return counts.false_negative_rate


@classifier_measure("NPV", Rate, share=("tn", "fn"), spellings="negativepredictivevalue")
def negative_predictive_value(counts: FullCounts) -> Floats:
    return counts.negative_predictive_value


@classifier_measure("F{}", FScore, spellings=r"f(?=[\d.]*[1-9])(\d{0,6}\.?\d+)(?:score)?")
def f_measure(counts: FullCounts, beta: float) -> Floats:
    return counts.f_beta(beta)


@classifier_measure("TP", Count, bounds=UNBOUNDED)
def true_positives(counts: FullCounts) -> Array:
    return counts.tp


@classifier_measure("FP", Count, bounds=UNBOUNDED, lower_is_better=True)
def false_positives(counts: FullCounts) -> Array:
    return counts.fp


@classifier_measure("FN", Count, bounds=UNBOUNDED, lower_is_better=True)
def false_negatives(counts: FullCounts) -> Array:
    return counts.fn


@classifier_measure("TN", Count, bounds=UNBOUNDED)
def true_negatives(counts: FullCounts) -> Array:
    return counts.tn


@classifier_measure("MCC", OfMargins, bounds=CORRELATION)
def matthews_correlation(sums: Margins) -> Floats:
    """Matthews' (1975) correlation, as Gorodkin (2004) extends it to several classes."""
    spread = (sums.items**2 - sums.true_squares) * (sums.items**2 - sums.predicted_squares)
    return ratio(sums.right * sums.items - sums.chance, np.sqrt(spread), np.nan)


@classifier_measure("kappa", OfMargins, bounds=CORRELATION, spellings="cohens?kappa")
def kappa(sums: Margins) -> Floats:
    """Cohen (1960)."""
    return ratio(sums.right * sums.items - sums.chance, sums.items**2 - sums.chance, np.nan)


@classifier_measure("linear_kappa", WeightedKappa, bounds=CORRELATION)
def linear_cost(steps: Floats) -> Floats:
    return np.abs(steps)


@classifier_measure("quadratic_kappa", WeightedKappa, bounds=CORRELATION, spellings="qwk")
def quadratic_cost(steps: Floats) -> Floats:
    return np.square(steps)


@classifier_measure("AUC", Area, spellings="rocauc")
def area_under_curve(curve: Ranked) -> float:
    return curve.area


@classifier_measure("average_precision", PrecisionMean, spellings="ap")
def average_precision(curve: Ranked) -> float:
    return curve.average_precision


@classifier_measure("log_loss", Loss, bounds=UNBOUNDED, lower_is_better=True)
def log_loss(forecasts: Forecasts) -> Floats:
    with np.errstate(divide="ignore"):
        return 0 - np.log(forecasts.of_truth)


@classifier_measure(
    "Brier", Loss, many_classes=(0, 2), lower_is_better=True, spellings="brierscore"
)
def brier_score(forecasts: Forecasts) -> Floats:
    """The squared error: summed over the classes or, of only two, that of one."""
    if forecasts.stated.ndim == 1:
        return np.square(forecasts.stated - forecasts.truth, dtype=np.float64)
    errors = forecasts.stated.copy()
    errors[np.arange(len(errors)), forecasts.truth] -= 1
    squares: Floats = np.einsum("ij,ij->i", errors, errors)
    return squares / 2 if forecasts.width == 2 else squares


@classifier_measure("ECE", CalibrationError, lower_is_better=True, spellings="calibrationerror")
def calibration_error(forecasts: Forecasts) -> Floats:
    return forecasts.calibration.terms()


@classifier_measure(
    "accuracy@{}", Hits, spellings=r"accuracy@([1-9]\d*)|top([1-9]\d*)(?:accuracy)?"
)
def top_k_accuracy(forecasts: Forecasts, k: float) -> Bools:
    return forecasts.is_among_top(int(k))
