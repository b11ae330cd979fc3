"""Probabilities against the truth: log loss, Brier score, calibration and top-k accuracy."""

from __future__ import annotations

import re
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from ireval.classification.predictions.sampling import conditions_of
from ireval.classification.scoring.reports import MEASURES
from ireval.errors import InputError, quote
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.output.style import Style
from ireval.stats.calibration import BINS, Calibration
from ireval.stats.estimator import Bounds, Observations, mean_interval
from ireval.typing import Label
from ireval.util import cached_property
from ireval.util.arrays import Array, Bools, Floats, Ints
from ireval.util.tables import Frame, frame, from_records, to_pandas

if TYPE_CHECKING:
    import pandas as pd

LOSSES = ("log_loss", "Brier", "ECE")
SPELLINGS = {
    "logloss": "log_loss",
    "brier": "Brier",
    "brierscore": "Brier",
    "ece": "ECE",
    "calibrationerror": "ECE",
}
USUAL_RANKS = (1, 2, 5)


def probability_measure(written: str) -> str | None:
    """The name of this measure of probabilities, or None if it is no such measure."""
    plain = re.sub(r"[\s_-]", "", written).lower()
    if top := re.fullmatch(r"accuracy@([1-9]\d*)|top([1-9]\d*)(?:accuracy)?", plain):
        return f"accuracy@{top[1] or top[2]}"
    return SPELLINGS.get(plain)


class Probabilities(Printable):
    """One classifier's scores, from `probabilities`. `scored[name]` gives a measure.

    The measures are `log_loss`, `Brier`, `ECE` and `accuracy@k`, the top-k accuracy.

    Attributes
    ----------
    items : int
        The number of items, without those of weight 0.
    notes : list of str
        What a reader of the result should know. Each was also issued as a `Note`.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> from ireval import classification
    >>> scored = classification.probabilities([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
    >>> round(scored["Brier"], 4)
    0.165
    """

    def __init__(
        self,
        truth: Array,
        stated: Floats,
        of_truth: Floats,
        positive: Label | None,
        weights: Floats | None,
        level: float,
        notes: list[str],
    ) -> None:
        """With a positive class, `stated` is its probability and `truth` says if an item is of it.

        Otherwise `stated` has a column for each class, and `truth` is each item's column.
        """
        self._given = truth, stated, of_truth, weights
        if weights is not None:
            used = weights > 0
            truth, stated, of_truth, weights = (
                truth[used],
                stated[used],
                of_truth[used],
                weights[used],
            )
        self._truth, self._stated, self._of_truth = truth, stated, of_truth
        self._weights, self.items, self.notes = weights, len(truth), notes
        self._classes = 2 if stated.ndim == 1 else stated.shape[1]
        self.settings = {"positive": positive, "level": level, "weighted": weights is not None}

    def __getitem__(self, measure: str) -> float:
        name = _known(measure)
        if not self.items:
            return np.nan
        if name == "ECE":
            return self._calibration.error
        return float(np.average(self._values(name), weights=self._weights))

    def interval(self, measure: str) -> tuple[float, float]:
        """Find a measure's interval.

        Parameters
        ----------
        measure : str
            `log_loss`, `Brier`, `ECE` or `accuracy@k`.

        Returns
        -------
        tuple of float
            The low and the high end. An infinite log loss has no interval, and gives NaN.

        Examples
        --------
        >>> from ireval import classification
        >>> scored = classification.probabilities([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
        >>> low, high = scored.interval("Brier")
        >>> low < scored["Brier"] < high
        True
        """
        name, level = _known(measure), self.settings["level"]
        value, bounds = self[name], self._bounds(name)
        if np.isinf(value) or self.items < 2:
            return np.nan, np.nan
        if name == "ECE":
            # One more item that is wholly wrong leaves doubt where every item was certain.
            variance = self._calibration.variances().sum() + 1 / self.items**2
            margin = NormalDist().inv_cdf(1 - level / 2) * float(np.sqrt(variance))
            return max(value - self._calibration.bias() - margin, 0.0), min(value + margin, 1.0)
        observations = Observations.of(self._values(name)[np.newaxis], self._weights)
        low, high = (float(end[0]) for end in mean_interval([observations], level, bounds))
        if name in LOSSES and value > 0:
            # Losses are skewed: a sample without the rare large ones has a small variance too.
            # So the high end is taken on a log scale, as far as that scale is of use.
            on_log_scale = value * float(np.exp(min(high / value - 1, 1)))
            high = min(max(high, on_log_scale), bounds[1])
        return min(low, value), max(high, value)

    @property
    def summary(self) -> pd.DataFrame:
        """A frame of `measure`, `value`, and the interval from `low` to `high`."""
        return to_pandas(self._measures(self._usual))

    @property
    def calibration(self) -> pd.DataFrame:
        """The reliability table, with a row for each tenth of probability that has items.

        The columns are `from`, `to`, `items`, their `share` of the weight, the mean `predicted`
        probability, the `observed` rate, and its interval from `low` to `high`.
        """
        return to_pandas(self._reliability())

    @property
    def _usual(self) -> list[str]:
        if self._classes == 2:
            return list(LOSSES)
        return [*LOSSES, *(f"accuracy@{k}" for k in USUAL_RANKS if k < self._classes)]

    @property
    def _event(self) -> str:
        """What the calibration is of."""
        positive = self.settings["positive"]
        return "the likeliest class" if positive is None else f"class {quote(positive)}"

    @property
    def _caption(self) -> str:
        caption = f"The probabilities are those of {self._event}, against the rest."
        if self._stated.ndim == 2:
            caption = f"The probabilities are those of {self._classes} classes."
        if self._weights is not None:
            caption += " The items are weighted."
        return caption

    @cached_property
    def _calibration(self) -> Calibration:
        if self._stated.ndim == 1:
            return Calibration(self._stated, self._truth, self._weights)
        return Calibration(self._stated.max(axis=1), self._is_among_top(1), self._weights)

    def _take(self, rows: Ints) -> Probabilities:
        """The result on some of the items that were given."""
        truth, stated, of_truth, weights = self._given
        own_weights = None if weights is None else weights[rows]
        positive, level = self.settings["positive"], self.settings["level"]
        return Probabilities(
            truth[rows], stated[rows], of_truth[rows], positive, own_weights, level, []
        )

    def _bounds(self, name: str) -> Bounds:
        if name == "log_loss":
            return 0, np.inf
        return (0, 2) if name == "Brier" and self._classes > 2 else (0, 1)

    def _values(self, name: str) -> Floats:
        """A value for each item, whose weighted mean is the measure."""
        if name == "log_loss":
            with np.errstate(divide="ignore"):
                return 0 - np.log(self._of_truth)
        if name == "ECE":
            return self._calibration.terms()
        if name != "Brier":
            return self._is_among_top(int(name.partition("@")[2])).astype(np.float64)
        if self._stated.ndim == 1:
            return np.square(self._stated - self._truth, dtype=np.float64)
        errors = self._stated.copy()
        errors[np.arange(self.items), self._truth] -= 1
        squares: Floats = np.einsum("ij,ij->i", errors, errors)
        return squares / 2 if self._classes == 2 else squares

    def _is_among_top(self, k: int) -> Bools:
        """As in scikit-learn, a tie goes to the later class, but to the first of only two."""
        if self._stated.ndim == 1 and k > 1:
            raise InputError(
                f"accuracy@{k} needs a column of probabilities for each of three or more classes, "
                "and no positive class"
            )
        if self._stated.ndim == 1:
            ahead = (self._stated > 0.5) != self._truth
        elif self._classes == 2:
            ahead = (self._stated[:, 1] > self._stated[:, 0]) != self._truth
        else:
            own = self._of_truth[:, np.newaxis]
            is_later = np.arange(self._classes) > self._truth[:, np.newaxis]
            ahead = np.where(is_later, self._stated >= own, self._stated > own).sum(axis=1)
        return np.asarray(ahead < k)

    def _measures(self, names: list[str]) -> Frame:
        return from_records([(name, self[name], *self.interval(name)) for name in names], MEASURES)

    def _reliability(self) -> Frame:
        return frame(self._calibration.table(self.settings["level"]))

    def _reliability_grid(self, style: Style, suffix: str = "") -> Grid:
        caption = f"The probability of {self._event} in {BINS} bins, with Wilson's intervals."
        return style.grid(self._reliability(), f"Calibration{suffix}", caption)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return {"measures": self._measures(self._usual), "calibration": self._reliability()}

    def _conditions(self) -> str:
        return conditions_of(self.settings)

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        measures = style.grid(self._measures(self._usual), caption=self._caption)
        return [measures, self._reliability_grid(style)]


def _known(written: str) -> str:
    if (name := probability_measure(written)) is None:
        raise InputError(
            f"probabilities give log_loss, Brier, ECE and accuracy@k, not {quote(written)}"
        )
    return name
