"""Scores against the truth: ROC and precision-recall curves, and thresholds."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from ireval.classification.reports import MEASURES, measures_grid
from ireval.counts import FullCounts
from ireval.errors import InputError, note, quote
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.stats.student import Estimate
from ireval.typing import Label
from ireval.util.arrays import Array, Bools, Floats, changes
from ireval.util.lazy import cached_property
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


class Scored(Printable):
    """What one curve and an average of curves share."""

    scope: str
    auc: float
    average_precision: float

    @property
    @abstractmethod
    def influence(self) -> Floats:
        """Each item's part in the AUC's error. The squares add up to DeLong's variance."""

    @property
    def variance(self) -> float:
        return float(np.square(self.influence).sum())

    @property
    def interval(self) -> tuple[float, float]:
        """DeLong's interval for the AUC."""
        ends = Estimate(*np.array([self.auc, self.variance, np.inf])).interval(
            self.settings["level"]
        )
        low, high = np.clip(ends, 0, 1).tolist()
        return low, high

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        rows = [
            (f"AUC({self.scope})", self.auc, *self.interval),
            (f"average_precision({self.scope})", self.average_precision, np.nan, np.nan),
        ]
        return {"measures": from_records(rows, MEASURES)}

    def _grids(self, details: bool = False) -> list[Grid]:
        return [
            measures_grid(
                self._tables()["measures"], self.settings["level"], "The interval is DeLong's."
            )
        ]


class Curve(Scored):
    """An item is called positive if its score is at or above the threshold."""

    def __init__(self, is_positive: Bools, scores: Floats, positive: Label, level: float) -> None:
        self.is_positive, self.scores, self.positive = is_positive, scores.copy(), positive
        self.scope, self.settings = f"class={positive}", {"positive": positive, "level": level}
        self._sides = scores.compress(is_positive), scores.compress(~is_positive)
        for side in self._sides:
            side.sort()
        positives, negatives = map(len, self._sides)
        if positives and negatives:
            self.auc = int(self._doubled_wins(0).sum()) / (2 * positives * negatives)
        else:
            self.auc = np.nan
            note(
                f"AUC is undefined: {'every' if positives else 'no'} item is of class "
                f"{quote(positive)}"
            )

    @cached_property
    def thresholds(self) -> Floats:
        """The distinct scores, falling."""
        merged = np.sort(np.concatenate(self._sides), kind="stable")
        return merged[changes(merged)][::-1]

    @cached_property
    def counts(self) -> FullCounts:
        """The counts at each of the thresholds."""
        return self.at(self.thresholds)

    @cached_property
    def average_precision(self) -> float:  # type: ignore[override]
        """The mean precision at the positive items' scores, without interpolation."""
        return float(self.at(self._sides[0]).precision.mean()) if len(self._sides[0]) else np.nan

    @property
    def points(self) -> pd.DataFrame:
        """Both curves: a row for each threshold, with its counts and rates."""
        return to_pandas(self.rates(self.thresholds))

    @property
    def influence(self) -> Floats:
        influence = np.empty(len(self.scores))
        for side, rows in enumerate(
            [self.is_positive.nonzero()[0], (~self.is_positive).nonzero()[0]]
        ):
            influence[rows[self.scores[rows].argsort()]] = self._sorted_influence(side)
        return influence if not np.isnan(self.auc) else influence * np.nan

    @property
    def variance(self) -> float:
        return (
            np.nan
            if np.isnan(self.auc)
            else float(sum(np.square(self._sorted_influence(s)).sum() for s in (0, 1)))
        )

    def at(self, threshold: float | Floats) -> FullCounts:
        """TP, FP, FN and TN, and their rates, at one threshold or an array of them."""
        if np.asarray(threshold).dtype.kind not in "iuf" or np.isnan(threshold).any():
            raise InputError("the threshold must be a number")
        positives, negatives = self._sides
        fn, tn = (np.asarray(side.searchsorted(threshold)) for side in self._sides)
        return FullCounts(len(positives) - fn, len(negatives) - tn, fn, tn=tn)

    def threshold_for(
        self,
        *,
        recall: float | None = None,
        precision: float | None = None,
        specificity: float | None = None,
    ) -> float:
        """The highest threshold that reaches a recall, or the one with the most recall at a
        precision or specificity."""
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
        return float(
            self.thresholds[meets[0 if name == "recall" else self.counts.tp[meets].argmax()]]
        )

    def rates(self, thresholds: Floats) -> Frame:
        counts = self.at(thresholds)
        tallies = {name: getattr(counts, name.lower()) for name in ("TP", "FP", "FN", "TN")}
        rates = {name: getattr(counts, name) for name in TARGETS}
        return frame(
            {"threshold": thresholds} | tallies | rates | {"FPR": counts.false_positive_rate}
        )

    def _doubled_wins(self, side: int) -> Array:
        """For each score of one side, twice the other side's lower scores, plus its equal ones."""
        own, other = self._sides[side], self._sides[1 - side]
        wins = other.searchsorted(own)
        tied = (other.take(wins, mode="clip") == own).nonzero()[0]
        above = other.searchsorted(own[tied], side="right") - wins[tied]
        wins *= 2
        wins[tied] += above
        return wins

    def _sorted_influence(self, side: int) -> Floats:
        size, others = len(self._sides[side]), len(self._sides[1 - side])
        if size < 2 or not others:
            return np.full(size, np.nan)
        share = self._doubled_wins(side) / (2 * others)
        return np.asarray(
            ((1 - share if side else share) - self.auc) / np.sqrt(size * (size - 1.0))
        )


class OneAgainstRest(Scored):
    """A curve for each class, in `curves`, and their macro average."""

    scope = "macro"

    def __init__(self, curves: dict[Label, Curve], level: float) -> None:
        self.curves, self.settings = curves, {"level": level}
        self.auc = float(np.mean([curve.auc for curve in curves.values()]))
        self.average_precision = float(
            np.mean([curve.average_precision for curve in curves.values()])
        )

    @cached_property
    def influence(self) -> Floats:
        return np.asarray(sum(curve.influence for curve in self.curves.values()) / len(self.curves))

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        each = [curve._tables()["measures"] for curve in self.curves.values()]
        return {"measures": stacked([super()._tables()["measures"], *each])}
