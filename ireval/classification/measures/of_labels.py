"""The confidence intervals of measures of predicted labels. None of them draws at random."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ireval.classification.measures.ordinal import KAPPAS, kappa, kappa_after
from ireval.classification.measures.registry import COUNTS, PROPORTIONS, Measure, trials
from ireval.classification.predictions.decisions import Outcomes
from ireval.classification.predictions.sampling import without_rounding
from ireval.stats.intervals import interval_around, jackknife, wilson, with_pseudo_items
from ireval.util.arrays import Floats, Ints, ratio

# What TP, FP, FN and TN each add to the share, and to the rest of its denominator.
SIDES = {
    "precision": ([1, 0, 0, 0], [0, 1, 0, 0]),
    "recall": ([1, 0, 0, 0], [0, 0, 1, 0]),
    "specificity": ([0, 0, 0, 1], [0, 1, 0, 0]),
    "FPR": ([0, 1, 0, 0], [0, 0, 0, 1]),
    "NPV": ([0, 0, 0, 1], [0, 0, 1, 0]),
}


def weighted_share_interval(
    measure: Measure, outcomes: Outcomes, level: float
) -> tuple[Floats, Floats]:
    """The ends of the interval. With equal weights they are those without weights.

    It is Wilson's, for accuracy or for one class's proportion or F measure. The items for and
    against the share may differ in weight, as when one class is undersampled. So each side is
    counted in items of its own typical weight, Σw² / Σw, and the interval is mapped back.
    """
    if isinstance(measure.scope, int):
        sums, squares = (
            np.array([each.tp, each.fp, each.fn, each.tn])[:, measure.scope]
            for each in (outcomes.totals, outcomes.counts(outcomes.squares))
        )
        own, others = (each[measure.scope] for each in outcomes.class_weights)
        usual, sides = np.array([own, others, own, others]), _sides(measure.base)
    else:
        cells = np.array([outcomes.is_right, ~outcomes.is_right])
        sums, squares = cells @ outcomes.frequencies, cells @ outcomes.squares
        usual, sides = np.full(2, squares.sum() / sums.sum()), np.eye(2)
    # One more item of the usual weight in each cell gives a typical weight to an empty side too.
    typical = sides**2 @ (squares + usual**2) / (sides @ (sums + usual))
    inside, outside = sides @ sums / typical
    low, high = (
        end * typical[0] / (end * typical[0] + (1 - end) * typical[1])
        for end in wilson(inside / (inside + outside), inside + outside, level)
    )
    return low, high


def _sides(base: str) -> Floats:
    if base in SIDES:
        return np.array(SIDES[base], dtype=np.float64)
    cost = 1 / (1 + float(base[1:]) ** 2)  # of an FP, in an F measure
    return np.array([[1, 0, 0, 0], [0, cost, 1 - cost, 0]])


def interval(measure: Measure, outcomes: Outcomes, level: float) -> tuple[float, float]:
    """Wilson's interval where the measure is a function of a proportion, else the jackknife's."""
    value, counts = value_of(measure, outcomes), outcomes.totals
    if measure.base in COUNTS or np.isnan(value):
        return np.nan, np.nan
    is_accuracy = measure.is_accuracy(outcomes.is_multilabel)
    if outcomes.weights is not None and (is_accuracy or isinstance(measure.scope, int)):
        low, high = weighted_share_interval(measure, outcomes, level)
    elif is_accuracy:
        low, high = wilson(np.array(value), np.array(outcomes.items), level)
    elif not isinstance(measure.scope, int):
        changes = changes_of(measure, outcomes, outcomes, -1)
        estimate = jackknife(value, changes, outcomes.sizes)
        estimate = with_pseudo_items(estimate, pseudo_changes(measure, outcomes), level)
        return interval_around(value, estimate, level, measure.limits)
    elif measure.base in PROPORTIONS:
        low, high = wilson(np.array(value), trials(measure.base, counts)[measure.scope], level)
    else:
        tp, fp, fn = (each[measure.scope] for each in (counts.tp, counts.fp, counts.fn))
        low, high = _f_interval(tp, fp, fn, float(measure.base[1:]), level)
    return min(float(low), value), max(float(high), value)


def value_of(measure: Measure, outcomes: Outcomes) -> float:
    """A measure's value. Class counts cannot tell whether an item's whole set is right."""
    if measure.base == "accuracy":
        return float(outcomes.frequencies[outcomes.is_right].sum()) / outcomes.total
    if measure.base in KAPPAS:
        return kappa(measure.base, outcomes)
    return float(measure.of(outcomes.totals))


def changes_of(measure: Measure, outcomes: Outcomes, kinds: Outcomes, step: int) -> Floats:
    """How a measure changes if one item of each kind is added (step 1) or left out (step -1)."""
    if kinds.weights is None:
        return _changes_by(measure, outcomes, kinds, step)
    # An item has its kind's typical weight. Kinds within a fifth of each other share one pass.
    weights = kinds.squares / kinds.frequencies
    bands, changes = np.floor(4 * np.log2(weights)), np.empty(len(weights))
    for band in np.unique(bands):
        rows = bands == band
        least = weights[rows].min()
        changes[rows] = _changes_by(measure, outcomes, kinds.where(rows), step * least)
        changes[rows] *= weights[rows] / least
    return changes


def _changes_by(measure: Measure, outcomes: Outcomes, kinds: Outcomes, step: float) -> Floats:
    """How a measure changes if the frequency of each kind changes by `step`.

    An item moves one of the four counts of each class, and that is TN for all but its own classes.
    So the work grows with the number of kinds plus the number of classes, not with their product.
    """
    value, counts = value_of(measure, outcomes), outcomes.totals
    if measure.base == "accuracy":
        return ratio(step * (kinds.is_right - value), outcomes.total + step)
    if measure.base in KAPPAS:
        return np.nan_to_num(kappa_after(measure.base, outcomes, kinds, step)) - value
    tp, fp, fn, tn = (
        np.column_stack(
            measure.terms(without_rounding(replace(counts, **{name: getattr(counts, name) + step})))
        )
        for name in ("tp", "fp", "fn", "tn")
    )
    sums = tn.sum(axis=0) + kinds.truth @ (fn - tn) + kinds.predicted @ (fp - tn)
    sums += kinds.hits @ (tp - fn - fp + tn)
    return np.asarray(np.nan_to_num(measure.from_sums(*sums.T)) - value)


def pseudo_changes(measure: Measure, outcomes: Outcomes, classes: Ints | None = None) -> Floats:
    """The changes from one more item of each class: a row if it is right, and a row if wrong."""
    if classes is None:
        classes = pseudo_classes(measure, outcomes)
    return changes_of(measure, outcomes, outcomes.right_and_wrong(classes), 1).reshape(2, -1)


def pseudo_classes(measure: Measure, *outcomes: Outcomes) -> Ints:
    """The classes that occur. For a measure of one class, it and one other stand for them all."""
    occurring = np.flatnonzero(
        sum(each.totals.tp + each.totals.fp + each.totals.fn for each in outcomes)
    )
    if isinstance(measure.scope, int):
        return np.append(occurring[occurring != measure.scope][:1], measure.scope)
    return occurring if len(occurring) else np.arange(len(outcomes[0].classes))


def _f_interval(tp: int, fp: int, fn: int, beta: float, level: float) -> tuple[Floats, Floats]:
    """Wilson's interval for J = TP / (TP + errors), mapped to F. For F1 that is 2J / (1 + J).

    F is TP / (TP + cost), where an FP costs 1 / (1 + β²) and an FN the rest of 1. The cost is
    counted in errors of a typical size, so that it varies as much as a count does.
    """
    costs, errors = np.array([1, beta**2]) / (1 + beta**2), np.array([fp, fn])
    typical = np.average(costs, weights=costs * (errors + 1))
    size = tp + costs @ errors / typical
    low, high = wilson(tp / size, size, level)
    return low / (low + typical * (1 - low)), high / (high + typical * (1 - high))
