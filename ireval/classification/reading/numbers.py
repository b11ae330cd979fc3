"""Reading scores and their true labels into curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ireval.classification.predictions.decisions import Decisions, read_decisions
from ireval.classification.predictions.sampling import aligned_with_weights
from ireval.classification.predictions.scores import curve_of
from ireval.classification.reading.items import without_ignored
from ireval.classification.scoring.curves import Curve, OneAgainstRest
from ireval.classification.scoring.reports import with_positive
from ireval.errors import InputError, check_choice, count, examples, note, quote
from ireval.labels.classes import find_class
from ireval.labels.columns import as_cells
from ireval.options import checks_keywords
from ireval.options.analysis import LEVEL
from ireval.typing import AucInterval, Label, Labels, Numbers, choices
from ireval.util.arrays import Bools


@checks_keywords()
def roc(
    truth: Labels,
    scores: Numbers,
    positive: Label | None = None,
    *,
    weights: Numbers | None = None,
    level: float = 0.05,
    auc_interval: AucInterval = "newcombe",
    ignore: Label | None = None,
    exact_labels: bool = False,
) -> Curve:
    """Compute the ROC and precision-recall curves of a classifier's scores.

    Parameters
    ----------
    truth : array-like
        For each item a true label, a set of labels, or a row of 0 and 1.
    scores : array-like
        Each item's score. A higher score must mean the positive class.
    positive : label, optional
        The positive class. For 0/1 and boolean labels it defaults to 1 or True. It is never
        guessed otherwise.
    weights : array-like, optional
        Each item's sampling weight. Counts are sums of weights, but multiplying all the weights
        by one number changes no rate, interval or test.
    level : float, default 0.05
        The significance level. Intervals cover `1 - level`.
    auc_interval : {"newcombe", "delong"}, default "newcombe"
        Newcombe's score interval, widened where DeLong's variance is larger, or DeLong's
        interval, which is too narrow for a high AUC or a small class.
    ignore : label, optional
        Leave out the items with this true label, such as the padding -100.
    exact_labels : bool, default False
        Take labels as written, even if two look alike, such as `cat` and `Cat`.

    Returns
    -------
    Curve
        The AUC and the average precision with their intervals, and the counts at each threshold.

    References
    ----------
    Fawcett (2006). An introduction to ROC analysis. Pattern Recognition Letters 27(8).

    DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated
    receiver operating characteristic curves: a nonparametric approach. Biometrics 44(3).

    Newcombe (2006). Confidence intervals for an effect size measure based on the Mann-Whitney
    statistic. Part 2: asymptotic methods and evaluation. Statistics in Medicine 25(4).

    Examples
    --------
    >>> from ireval import classification
    >>> curve = classification.roc([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
    >>> curve.auc, round(curve.average_precision, 4)
    (0.75, 0.8333)
    """
    LEVEL.require("level", level)
    check_choice("auc_interval", auc_interval, choices(AucInterval))
    notes: list[str] = []
    truth, scores, weights = without_ignored(
        {"truth": truth, "scores": scores, "weights": weights}, ignore, notes, exact_labels
    )
    given, weights = aligned_with_weights({"truth": truth, "scores": scores}, weights, notes)
    truth, scores = given.values()
    labels, index = with_positive(_truth(truth, exact_labels, notes), positive, notes)
    classes = labels.classes
    if index is None:
        raise InputError(
            "say which class the scores are for, with --positive (positive=): "
            f"{examples(classes, 20)}"
        )
    curve = curve_of(
        _has_class(labels, index),
        as_cells(scores, "scores").numbers("score"),
        classes[index],
        level,
        auc_interval,
        weights,
    )
    curve.settings["ignore"] = ignore
    _add_notes(curve, notes)
    return curve


@checks_keywords()
def one_against_rest(
    truth: Labels,
    scores: Numbers | Mapping[Any, Numbers],
    classes: Sequence[Label] | None = None,
    *,
    weights: Numbers | None = None,
    level: float = 0.05,
    auc_interval: AucInterval = "newcombe",
    ignore: Label | None = None,
    exact_labels: bool = False,
) -> OneAgainstRest:
    """Compute a curve for each class against all the others.

    Parameters
    ----------
    truth : array-like
        For each item a true label, a set of labels, or a row of 0 and 1.
    scores : frame, mapping or 2-D array
        A column of scores for each class.
    classes : sequence of labels, optional
        The class of each column. By default a frame's column names, or 0, 1, 2 and so on.
    weights : array-like, optional
        Each item's sampling weight. Counts are sums of weights, but multiplying all the weights
        by one number changes no rate, interval or test.
    level : float, default 0.05
        The significance level. Intervals cover `1 - level`.
    auc_interval : {"newcombe", "delong"}, default "newcombe"
        Newcombe's score interval, widened where DeLong's variance is larger, or DeLong's
        interval, which is too narrow for a high AUC or a small class.
    ignore : label, optional
        Leave out the items with this true label, such as the padding -100.
    exact_labels : bool, default False
        Take labels as written, even if two look alike, such as `cat` and `Cat`.

    Returns
    -------
    OneAgainstRest
        The curves, and their macro-averaged AUC and average precision.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated
    receiver operating characteristic curves: a nonparametric approach. Biometrics 44(3).

    Newcombe (2006). Confidence intervals for an effect size measure based on the Mann-Whitney
    statistic. Part 2: asymptotic methods and evaluation. Statistics in Medicine 25(4).

    Examples
    --------
    >>> from ireval import classification
    >>> scores = {"cat": [0.9, 0.4, 0.3], "dog": [0.1, 0.6, 0.7]}
    >>> result = classification.one_against_rest(["cat", "dog", "cat"], scores)
    >>> result.auc, result.curves["dog"].auc
    (0.5, 0.5)
    """
    LEVEL.require("level", level)
    check_choice("auc_interval", auc_interval, choices(AucInterval))
    notes: list[str] = []
    truth, scores, weights = without_ignored(
        {"truth": truth, "scores": scores, "weights": weights}, ignore, notes, exact_labels
    )
    if isinstance(scores, Mapping):
        given = {f"scores of {quote(k)}": v for k, v in scores.items()}
        given, weights = aligned_with_weights({"truth": truth} | given, weights, notes)
        truth, *columns = given.values()
        names = list(scores)
    else:
        given, weights = aligned_with_weights({"truth": truth, "scores": scores}, weights, notes)
        truth, scores = given.values()
        if np.asarray(scores, dtype=None if hasattr(scores, "shape") else object).ndim != 2:
            raise InputError("the scores must have a column for each class")
        columns = list(np.asarray(scores).T)
        names = list(
            getattr(scores, "columns", range(len(columns))) if classes is None else classes
        )
    labels = _truth(truth, exact_labels, notes)
    known = labels.classes
    indexes = [find_class(name, known) for name in names]
    matched = sorted(index for index in indexes if index is not None)
    if len(names) != len(columns) or matched != list(range(len(known))):
        raise InputError(
            f"each class needs one column of scores. The classes are {examples(known, 20)}, "
            "and the "
            f"columns {examples(names, 20)}. Name an array's columns with classes=, "
            "or give a frame."
        )
    if unused := [name for name, index in zip(names, indexes, strict=True) if index is None]:
        notes.append(
            f"{count(len(unused), 'column')} of scores left out, for classes not in the truth: "
            f"{examples(unused)}"
        )
    curves = {
        known[index]: curve_of(
            _has_class(labels, index),
            as_cells(column, "scores").numbers("score"),
            known[index],
            level,
            auc_interval,
            weights,
        )
        for index, column in zip(indexes, columns, strict=True)
        if index is not None
    }
    result = OneAgainstRest(curves, level, auc_interval, labels.is_multilabel)
    result.settings["ignore"] = ignore
    _add_notes(result, notes)
    return result


def _add_notes(result: Curve | OneAgainstRest, notes: list[str]) -> None:
    """Put the notes about the input before the result's own, and issue them all."""
    result.notes = notes + result.notes
    for message in result.notes:
        note(message)


def _truth(truth: Any, exact: bool, notes: list[str]) -> Decisions:
    decisions = read_decisions({"truth": truth}, exact, notes)
    if decisions.is_multilabel:
        return replace(decisions, columns=[decisions.columns[0].tocsc()])
    return decisions


def _has_class(truth: Decisions, index: int) -> Bools:
    if truth.is_multilabel:
        return np.asarray(truth.columns[0][:, [index]].toarray().ravel() > 0)
    return np.asarray(truth.columns[0] == index)
