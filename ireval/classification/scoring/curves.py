"""Scores against the truth: ROC and precision-recall curves, and thresholds."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from ireval.classification.predictions.sampling import CAPTION, conditions_of
from ireval.classification.scoring.reports import MEASURES
from ireval.counts import FullCounts
from ireval.errors import InputError, quote
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.output.style import Style
from ireval.stats.curves import INTERVAL_NAMES, PrecisionError, delong_interval, newcombe_interval
from ireval.typing import AucInterval, Label
from ireval.util import cached_property
from ireval.util.arrays import Array, Bools, Floats, Ints, changes
from ireval.util.tables import (
    Frame,
    frame,
    from_records,
    stacked,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd

TARGETS = ("recall", "precision", "specificity")


class CurveSummary(Printable):
    """The AUC, its interval and the average precision, of one curve or a mean of curves."""

    _scope: str
    _is_multilabel = False
    _weights: Floats | None = None
    auc: float
    average_precision: float

    @property
    @abstractmethod
    def _influence(self) -> Floats:
        """Each item's part in the AUC's error. The squares add up to DeLong's variance."""

    @property
    def _variance(self) -> float:
        return float(np.square(self._influence).sum())

    @property
    @abstractmethod
    def _class_sizes(self) -> list[tuple[float, float]]:
        """Each curve's numbers of positive and of negative items."""

    @property
    @abstractmethod
    def _precision_error(self) -> PrecisionError:
        """The bias of the average precision, and each item's part in its error."""

    @property
    def _caption(self) -> str:
        return f"The AUC's interval is {INTERVAL_NAMES[self.settings['auc_interval']]}."

    @property
    def interval(self) -> tuple[float, float]:
        """The AUC's interval, by the method that `auc_interval` named."""
        level = self.settings["level"]
        if self.settings["auc_interval"] == "delong":
            return delong_interval(self.auc, self._variance, level)
        return newcombe_interval(
            self.auc, self._variance, self._class_sizes, level, self._is_multilabel
        )

    @property
    def average_precision_interval(self) -> tuple[float, float]:
        """Wilson's interval on the positive items, widened for the value's variance and bias."""
        return self._precision_error.interval(self.average_precision, self.settings["level"])

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        rows = [
            (f"AUC({self._scope})", self.auc, *self.interval),
            (
                f"average_precision({self._scope})",
                self.average_precision,
                *self.average_precision_interval,
            ),
        ]
        return {"measures": from_records(rows, MEASURES)}

    def _conditions(self) -> str:
        return conditions_of(self.settings)

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        caption = self._caption if self._weights is None else f"{self._caption} {CAPTION}"
        return [style.grid(self._tables()["measures"], caption=caption)]


class Curve(CurveSummary):
    """The ROC and precision-recall curves of one column of scores, from `roc`.

    An item is predicted positive if its score is at or above the threshold.

    Attributes
    ----------
    auc : float
        The area under the ROC curve. It is NaN unless both classes occur.
    positive : label
        The class that high scores stand for.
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

    def __init__(
        self,
        is_positive: Bools,
        scores: Floats,
        positive: Label,
        level: float,
        auc_interval: AucInterval,
    ) -> None:
        self._is_positive, self._scores, self.positive = is_positive, scores.copy(), positive
        self._scope = f"class={positive}"
        self.settings = {"positive": positive, "level": level, "auc_interval": auc_interval}
        self.notes = []
        # Side 0 holds the positive items, and side 1 the negative ones.
        self._sorted_scores = self._sort()
        positives, negatives = map(len, self._sorted_scores)
        if positives and negatives:
            self.auc = self._area()
        else:
            self.auc = np.nan
            which = "every" if positives else "no"
            self.notes.append(f"AUC is undefined: {which} item is of class {quote(positive)}")

    @cached_property
    def thresholds(self) -> Floats:
        """The distinct scores, falling."""
        merged = np.sort(np.concatenate(self._sorted_scores), kind="stable")
        return merged[changes(merged)][::-1]

    @cached_property
    def counts(self) -> FullCounts:
        """The counts at each of the thresholds."""
        return self.at(self.thresholds)

    @cached_property
    def average_precision(self) -> float:  # type: ignore[override]
        """The mean precision at the positive items' scores, without interpolation."""
        return (
            float(self.at(self._sorted_scores[0]).precision.mean())
            if len(self._sorted_scores[0])
            else np.nan
        )

    @property
    def points(self) -> pd.DataFrame:
        """Both curves, with a row for each threshold.

        The columns are `threshold`, `TP`, `FP`, `FN`, `TN`, `recall`, `precision`, `specificity`
        and `FPR`.
        """
        return to_pandas(self._rates(self.thresholds))

    @property
    def _influence(self) -> Floats:
        if np.isnan(self.auc):
            return np.full(len(self._scores), np.nan)
        influence = np.empty(len(self._scores))
        sides = np.flatnonzero(self._is_positive), np.flatnonzero(~self._is_positive)
        for side, rows in enumerate(sides):
            influence[rows[self._scores[rows].argsort()]] = self._sorted_influence(side)
        return influence

    @property
    def _variance(self) -> float:
        if np.isnan(self.auc):
            return np.nan
        return float(sum(np.square(self._sorted_influence(side)).sum() for side in (0, 1)))

    @property
    def _class_sizes(self) -> list[tuple[float, float]]:
        positives, negatives = self._sorted_scores
        return [(len(positives), len(negatives))]

    @cached_property
    def _precision_error(self) -> PrecisionError:
        return PrecisionError.of(self._is_positive, self._scores, self._weights)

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
        return self._counts_at(threshold)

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
        rates = getattr(self.counts, name)
        meets = (rates >= wanted - 1e-12).nonzero()[0]
        if not len(meets):
            raise InputError(
                f"no threshold reaches a {name} of {wanted:g}; "
                f"the most is {np.fmax.reduce(rates):.4f}"
            )
        best = 0 if name == "recall" else self.counts.tp[meets].argmax()
        return float(self.thresholds[meets[best]])

    def _take(self, rows: Ints, scores: Floats | None = None) -> Curve:
        """The curve of some of the items, with their own scores or with others."""
        scores = self._scores[rows] if scores is None else scores
        level, auc_interval = self.settings["level"], self.settings["auc_interval"]
        return Curve(self._is_positive[rows], scores, self.positive, level, auc_interval)

    def _sort(self) -> tuple[Floats, Floats]:
        sides = self._scores.compress(self._is_positive), self._scores.compress(~self._is_positive)
        for side in sides:
            side.sort()
        return sides

    def _area(self) -> float:
        positives, negatives = map(len, self._sorted_scores)
        return int(self._doubled_wins(0).sum()) / (2 * positives * negatives)

    def _counts_at(self, threshold: float | Floats) -> FullCounts:
        positives, negatives = self._sorted_scores
        fn, tn = (np.asarray(side.searchsorted(threshold)) for side in self._sorted_scores)
        return FullCounts(len(positives) - fn, len(negatives) - tn, fn, tn=tn)

    def _rates(self, thresholds: Floats) -> Frame:
        counts = self.at(thresholds)
        tallies = {name: getattr(counts, name.lower()) for name in ("TP", "FP", "FN", "TN")}
        rates = {name: getattr(counts, name) for name in TARGETS}
        return frame(
            {"threshold": thresholds} | tallies | rates | {"FPR": counts.false_positive_rate}
        )

    def _doubled_wins(self, side: int) -> Array:
        """For each score of one side, twice the other side's lower scores, plus its equal ones."""
        own, other = self._sorted_scores[side], self._sorted_scores[1 - side]
        wins = other.searchsorted(own)
        tied = (other.take(wins, mode="clip") == own).nonzero()[0]
        above = other.searchsorted(own[tied], side="right") - wins[tied]
        wins *= 2
        wins[tied] += above
        return wins

    def _sorted_influence(self, side: int) -> Floats:
        size, others = len(self._sorted_scores[side]), len(self._sorted_scores[1 - side])
        if size < 2 or not others:
            return np.full(size, np.nan)
        share = self._doubled_wins(side) / (2 * others)
        return np.asarray(
            ((1 - share if side else share) - self.auc) / np.sqrt(size * (size - 1.0))
        )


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

    _scope = "macro"

    def __init__(
        self,
        curves: dict[Label, Curve],
        level: float,
        auc_interval: AucInterval,
        is_multilabel: bool = False,
    ) -> None:
        self._is_multilabel = is_multilabel
        self.curves, self.settings = curves, {"level": level, "auc_interval": auc_interval}
        self._weights = next(iter(curves.values()))._weights
        if self._weights is not None:
            self.settings["weighted"] = True
        self.notes = [message for curve in curves.values() for message in curve.notes]
        self.auc = float(np.mean([curve.auc for curve in curves.values()]))
        self.average_precision = float(
            np.mean([curve.average_precision for curve in curves.values()])
        )

    @cached_property
    def _precision_error(self) -> PrecisionError:
        return PrecisionError.of_mean([curve._precision_error for curve in self.curves.values()])

    @cached_property
    def _influence(self) -> Floats:
        return np.asarray(
            sum(curve._influence for curve in self.curves.values()) / len(self.curves)
        )

    @property
    def _class_sizes(self) -> list[tuple[float, float]]:
        return [sizes for curve in self.curves.values() for sizes in curve._class_sizes]

    def _take(self, rows: Ints) -> OneAgainstRest:
        """The curves of some of the items."""
        curves = {label: curve._take(rows) for label, curve in self.curves.items()}
        level, auc_interval = self.settings["level"], self.settings["auc_interval"]
        return OneAgainstRest(curves, level, auc_interval, self._is_multilabel)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        each = [curve._tables()["measures"] for curve in self.curves.values()]
        return {"measures": stacked([super()._tables()["measures"], *each])}
