"""Probabilities against the truth: log loss, Brier score, calibration and top-k accuracy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ireval.classification.predictions.forecasts import Forecasts
from ireval.classification.reading.items import Items
from ireval.classification.reading.numbers import Columns, read_probabilities
from ireval.classification.scoring.scored import Scored
from ireval.errors import count, quote
from ireval.options import checks_keywords
from ireval.options.labels import ClassifierOptions
from ireval.output.grid import Grid
from ireval.output.style import Style
from ireval.typing import Label, Labels, Numbers
from ireval.util.tables import Frame, frame, to_pandas

if TYPE_CHECKING:
    import pandas as pd

USUAL_RANKS = (1, 2, 5)


class Probabilities(Scored[Forecasts]):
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

    _needs = "probabilities"

    @property
    def items(self) -> int:
        """The number of items."""
        return len(self._data.truth)

    @property
    def calibration(self) -> pd.DataFrame:
        """The reliability table, with a row for each bin of probability that has items.

        The columns are `from`, `to`, `items`, their `share` of the weight, the mean `predicted`
        probability, the `observed` rate, and its interval from `low` to `high`.
        """
        return to_pandas(self._reliability())

    def _usual(self) -> list[str]:
        names, width = ["log_loss", "Brier", "ECE"], self._data.width
        return names + [f"accuracy@{k}" for k in USUAL_RANKS if max(k, 2) < width]

    @property
    def _event(self) -> str:
        """What the calibration is of."""
        if self._data.positive is not None:
            return f"class {quote(self._data.positive)}"
        return "the predicted class" if self._data.is_confidence else "the likeliest class"

    @property
    def _caption(self) -> str:
        if self._data.stated.ndim == 2:
            return f"The probabilities are those of {self._data.width} classes."
        return f"The probabilities are those of {self._event}, against the rest."

    def _reliability(self) -> Frame:
        calibration, level = self._data.calibration, self.settings["level"]
        inflation = self._data.sampling.design_effect(calibration.influence).inflation(level)
        return frame(calibration.table(level, inflation))

    def _reliability_grid(self, style: Style, suffix: str = "") -> Grid:
        bins = count(self._data.bins, "bin")
        caption = f"The probability of {self._event} in {bins}, with Wilson's intervals."
        return style.grid(self._reliability(), f"Calibration{suffix}", caption)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return super()._tables() | {"calibration": self._reliability()}

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        return [*super()._grids(style), self._reliability_grid(style)]


@checks_keywords()
def probabilities(
    truth: Labels,
    probabilities: Numbers | Mapping[Any, Numbers],
    positive: Label | None = None,
    weights: Numbers | None = None,
    *,
    classes: Sequence[Label] | None = None,
    clusters: Labels | None = None,
    bins: int = 10,
    level: float = 0.05,
    ignore: Label | None = None,
    exact_labels: bool = False,
) -> Probabilities:
    """Score a classifier's probabilities: log loss, Brier score, calibration and top-k accuracy.

    Parameters
    ----------
    truth : array-like
        Each item's true label.
    probabilities : array-like, frame or mapping
        Each item's probability of the positive class, or a column for each class. Each row of
        such columns must add up to 1, within 0.001 or their rounding.
    positive : label, optional
        The positive class, which is scored against all the others. For 0/1 and boolean labels it
        defaults to 1 or True. A column for each class needs none.
    weights : array-like, optional
        Each item's sampling weight, 0 or more.
    classes : sequence of labels, optional
        The class of each column of an array. By default 0, 1, 2 and so on.
    clusters : array-like, optional
        Each item's cluster, such as its speaker. Items of one cluster need not be independent.
    bins : int, default 10
        The number of bins of equal width, for the calibration.
    level : float, default 0.05
        The significance level. Intervals cover `1 - level`.
    ignore : label, optional
        Leave out the items with this true label, such as the padding -100.
    exact_labels : bool, default False
        Take labels as written, even if two look alike, such as `cat` and `Cat`.

    Returns
    -------
    Probabilities
        The measures with their intervals, and the reliability table. A probability of 0 for a
        true class makes the log loss infinite, with a note.

    References
    ----------
    Brier (1950). Verification of forecasts expressed in terms of probability. Monthly Weather
    Review 78(1).

    Guo, Pleiss, Sun and Weinberger (2017). On calibration of modern neural networks. ICML.

    Examples
    --------
    >>> from ireval import classification
    >>> scored = classification.probabilities([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
    >>> round(scored["log_loss"], 4), round(scored["Brier"], 4)
    (0.4845, 0.165)
    """
    ClassifierOptions(level=level, bins=bins)  # checks them
    items = Items(truth, weights, clusters, ignore, exact_labels)
    columns = Columns.read(items, probabilities, "probabilities", classes)
    data = read_probabilities(items, columns, positive, bins)
    settings = {"positive": data.positive, "level": level, "bins": bins, "weighted": False}
    return Probabilities(data, settings)._told(items)
