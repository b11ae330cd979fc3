"""Scores against the truth: ROC and precision-recall curves, and thresholds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.classification.predictions.scores import Ranked, Scores, place_of_target
from ireval.classification.reading.items import Items
from ireval.classification.reading.numbers import Columns, read_scores
from ireval.classification.scoring.scored import Scored
from ireval.counts import FullCounts
from ireval.errors import InputError, check_choice
from ireval.options import checks_keywords
from ireval.options.analysis import LEVEL
from ireval.stats.curves import INTERVAL_NAMES
from ireval.typing import AucInterval, Label, Labels, Numbers, choices
from ireval.util import cached_property
from ireval.util.arrays import Array, Floats
from ireval.util.tables import frame, to_pandas

if TYPE_CHECKING:
    import pandas as pd

TARGETS = ("recall", "precision", "specificity")


class Ends(tuple[float, float]):
    """The AUC's interval, which can also be called for that of any measure."""

    of: Callable[[str], tuple[float, float]]

    def __call__(self, measure: str = "AUC") -> tuple[float, float]:
        return self.of(measure)


class CurveSummary(Scored[Scores]):
    """The AUC and the average precision, of one curve or a mean of curves."""

    _needs = "scores"

    @property
    def auc(self) -> float:
        """The area under the ROC curve. It is NaN unless both classes occur."""
        return self._value(self._measure("AUC"))

    @property
    def average_precision(self) -> float:
        """The mean precision at the positive items' scores, without interpolation."""
        return self._value(self._measure("average_precision"))

    @property
    def interval(self) -> Ends:  # type: ignore[override]
        """`interval(measure)` is a measure's interval. Without the call, it is the AUC's."""
        ends = Ends(super().interval("AUC"))
        ends.of = super().interval
        return ends

    @property
    def average_precision_interval(self) -> tuple[float, float]:
        """Wilson's interval on the positive items, widened for the value's variance and bias."""
        return super().interval("average_precision")

    def _usual(self) -> list[str]:
        scopes = [f"class={self._data.classes[index]}" for index in self._data.curves]
        if self._data.positive is None:
            scopes.insert(0, "macro")
        return [f"{base}({scope})" for scope in scopes for base in ("AUC", "average_precision")]

    @property
    def _caption(self) -> str:
        return f"The AUC's interval is {INTERVAL_NAMES[self._data.auc_interval]}."


class Curve(CurveSummary):
    """The ROC and precision-recall curves of one column of scores, from `roc`.

    An item is predicted positive if its score is at or above the threshold.

    Attributes
    ----------
    auc, average_precision : float
        The areas under the two curves.
    notes : list of str
        What a reader of the result should know. Each was also issued as a `Note`.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> from ireval import classification
    >>> curve = classification.roc([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
    >>> curve.auc, curve.thresholds.tolist()
    (0.75, [0.8, 0.5, 0.4, 0.1])
    """

    @property
    def positive(self) -> Label:
        """The class that high scores stand for."""
        return self._data.classes[self._data.positive or 0]

    @property
    def _ranked(self) -> Ranked:
        return self._data.curves[self._data.positive or 0]

    @property
    def thresholds(self) -> Floats:
        """The distinct scores, falling."""
        return self._ranked.thresholds

    @property
    def counts(self) -> FullCounts:
        """The counts at each of the thresholds."""
        return self._ranked.counts

    @property
    def points(self) -> pd.DataFrame:
        """Both curves, with a row for each threshold.

        The columns are `threshold`, `TP`, `FP`, `FN`, `TN`, `recall`, `precision`, `specificity`
        and `FPR`.
        """
        return to_pandas(frame({"threshold": self.thresholds} | rates_of(self.counts)))

    def at(self, threshold: float | Floats) -> FullCounts:
        """Count the right and wrong decisions at a threshold.

        Parameters
        ----------
        threshold : float or numpy.ndarray
            The lowest score that is predicted positive, or an array of such scores.

        Returns
        -------
        FullCounts
            The counts and their rates, in the shape of `threshold`.

        Examples
        --------
        >>> from ireval import classification
        >>> curve = classification.roc([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
        >>> float(curve.at(0.4).recall)
        1.0
        """
        if np.asarray(threshold).dtype.kind not in "iuf" or np.isnan(threshold).any():
            raise InputError("the threshold must be a number")
        return self._ranked.at(threshold)

    def threshold_for(
        self,
        *,
        recall: float | None = None,
        precision: float | None = None,
        specificity: float | None = None,
    ) -> float:
        """Find the threshold that reaches one target rate.

        Parameters
        ----------
        recall, precision, specificity : float, optional
            The target, from 0 to 1. Give exactly one.

        Returns
        -------
        float
            For a recall, the highest threshold that reaches it. Otherwise, of the thresholds that
            reach the target, the one with the most recall.

        Examples
        --------
        >>> from ireval import classification
        >>> curve = classification.roc([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
        >>> curve.threshold_for(recall=0.9)
        0.4
        """
        given = {
            n: v
            for n, v in zip(TARGETS, (recall, precision, specificity), strict=True)
            if v is not None
        }
        if len(given) != 1 or not all(0 <= value <= 1 for value in given.values()):
            raise InputError("give one of recall, precision and specificity, from 0 to 1")
        ((name, wanted),) = given.items()
        if (place := place_of_target(self.counts, name, wanted)) < 0:
            raise InputError(
                f"no threshold reaches a {name} of {wanted:g}; "
                f"the most is {np.fmax.reduce(getattr(self.counts, name)):.4f}"
            )
        return float(self.thresholds[place])


class OneAgainstRest(CurveSummary):
    """A curve for each class and their macro average, from `one_against_rest`.

    Attributes
    ----------
    curves : dict of label to Curve
        Each class against all the others.
    auc, average_precision : float
        The means over the classes.
    notes : list of str
        What a reader of the result should know. Each was also issued as a `Note`.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> from ireval import classification
    >>> scores = {"cat": [0.9, 0.4, 0.3], "dog": [0.1, 0.6, 0.7]}
    >>> result = classification.one_against_rest(["cat", "dog", "cat"], scores)
    >>> result.auc, result.curves["dog"].auc
    (0.5, 0.5)
    """

    @cached_property
    def curves(self) -> dict[Label, Curve]:
        """Each class against all the others."""
        return {
            label: Curve(self._data.of_class(index), self.settings | {"positive": label})
            for index, label in ((each, self._data.classes[each]) for each in self._data.curves)
        }


def rates_of(counts: FullCounts) -> dict[str, Array]:
    """The columns of a table of thresholds."""
    tallies = {name: getattr(counts, name.lower()) for name in ("TP", "FP", "FN", "TN")}
    rates = {name: getattr(counts, name) for name in TARGETS}
    return tallies | rates | {"FPR": counts.false_positive_rate}


@checks_keywords()
def roc(
    truth: Labels,
    scores: Numbers,
    positive: Label | None = None,
    *,
    weights: Numbers | None = None,
    clusters: Labels | None = None,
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
    clusters : array-like, optional
        Each item's cluster, such as its speaker. Items of one cluster need not be independent.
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
    items = Items(truth, weights, clusters, ignore, exact_labels)
    columns = Columns([items.cells(items.read({"scores": scores})["scores"], "scores")], None)
    data = read_scores(items, columns, positive, auc_interval)
    settings = {"positive": data.classes[data.positive or 0]} | _checked(level, auc_interval)
    return Curve(data, settings)._told(items)


@checks_keywords()
def one_against_rest(
    truth: Labels,
    scores: Numbers | Mapping[Any, Numbers],
    classes: Sequence[Label] | None = None,
    *,
    weights: Numbers | None = None,
    clusters: Labels | None = None,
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
    clusters : array-like, optional
        Each item's cluster, such as its speaker. Items of one cluster need not be independent.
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
    items = Items(truth, weights, clusters, ignore, exact_labels)
    columns = Columns.read(items, scores, "scores", classes)
    if columns.names is None:
        raise InputError("the scores must have a column for each class")
    data = read_scores(items, columns, None, auc_interval)
    return OneAgainstRest(data, _checked(level, auc_interval))._told(items)


def _checked(level: float, auc_interval: AucInterval) -> dict[str, Any]:
    LEVEL.require("level", level)
    check_choice("auc_interval", auc_interval, choices(AucInterval))
    return {"level": level, "auc_interval": auc_interval}
