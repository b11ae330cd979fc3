"""Cross-validation: a model's measures in each round, and their means."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ireval.classification.measures.registry import COUNTS, Measure, MeasureNames, measure_names
from ireval.classification.predictions.decisions import read_decisions
from ireval.classification.scoring.reports import (
    MEASURES,
    Report,
    with_positive,
)
from ireval.classification.splitting.splitters import KFold
from ireval.classification.validation.rounds import BIASED, Round, Task
from ireval.classification.validation.training import check_model
from ireval.errors import InputError, note, quote
from ireval.labels.alignment import aligned
from ireval.options import checks_keywords
from ireval.options.analysis import LEVEL
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.output.style import Style
from ireval.stats.intervals import Estimate, interval_around, with_pseudo_items
from ireval.typing import Label, Labels, Numbers
from ireval.util.arrays import Floats
from ireval.util.tables import (
    Frame,
    frame,
    from_records,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_MEASURES = ("accuracy", "precision", "recall", "F1")


class SupportsSplit(Protocol):
    """A splitter, from ireval or scikit-learn."""

    def split(self, *args: Any, **kwargs: Any) -> Iterable[tuple[Numbers, Numbers]]: ...


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Printable):
    """A model's scores in each round, from `cross_validate`. `result[name]` is a mean.

    Attributes
    ----------
    reports : list of Report
        Each round's full report.
    notes : list of str
        What a reader of the result should know. Each was also issued as a `Note`.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> from ireval import classification
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = [[0], [1], [8], [9]] * 5, [0, 0, 1, 1] * 5
    >>> result = classification.cross_validate(GaussianNB(), X, y)
    >>> result["F1"], len(result.reports)
    (1.0, 5)
    """

    reports: list[Report]
    notes: list[str]
    settings: dict[str, Any]
    _rounds: list[Round]

    def __getitem__(self, key: str) -> float:
        return float(self.values(key).mean())

    def values(self, key: str) -> Floats:
        """A measure's value in each round.

        Parameters
        ----------
        key : str
            A measure, such as `accuracy`, `F1(macro)` or `recall(class=cat)`.

        Returns
        -------
        numpy.ndarray :: One value for each round.

        Examples
        --------
        >>> from ireval import classification
        >>> from sklearn.naive_bayes import GaussianNB
        >>> X, y = [[0], [1], [8], [9]] * 5, [0, 0, 1, 1] * 5
        >>> result = classification.cross_validate(GaussianNB(), X, y)
        >>> result.values("accuracy").tolist()
        [1.0, 1.0, 1.0, 1.0, 1.0]
        """
        return np.array([each.value(key) for each in self._rounds])

    def interval(self, key: str) -> tuple[float, float]:
        """The t interval of a mean, widened because the rounds' training parts overlap.

        About two right and two wrong pseudo-items are added, so that rounds without an error do
        not make the mean look certain.

        Parameters
        ----------
        key : str
            A measure, such as `accuracy`, `F1(macro)` or `recall(class=cat)`.

        Returns
        -------
        low, high : float
            The ends of the interval, clipped to the measure's range. They are NaN for ECE, and
            for a mean that is not finite.

        References
        ----------
        Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning 52(3).

        Examples
        --------
        >>> from ireval import classification
        >>> from sklearn.naive_bayes import GaussianNB
        >>> X, y = [[0], [1], [8], [9]] * 5, [0, 0, 1, 1] * 5
        >>> result = classification.cross_validate(GaussianNB(), X, y)
        >>> low, high = result.interval("accuracy")
        >>> low <= result["accuracy"] <= high
        True
        """
        level, measure = self.settings["level"], self._measure(key)
        if measure.base in BIASED or not np.isfinite(self[key]):
            return np.nan, np.nan
        estimate = self._estimate(self.values(key))
        if measure.base not in COUNTS:
            changes = np.hstack([each.pseudo_changes(key) for each in self._rounds])
            estimate = with_pseudo_items(estimate, changes * self._tested_share, level)
        return interval_around(self[key], estimate, level, self._rounds[0].task.limits(measure))

    def _measure(self, key: str) -> Measure:
        return self._rounds[0].task.measure(key)

    def _estimate(self, values: Floats) -> Estimate:
        plain = Estimate.of(values)
        test_to_train = np.mean([len(each.test) / each.training_size for each in self._rounds])
        return plain._replace(variance=plain.variance * (1 + len(self._rounds) * test_to_train))

    @property
    def _tested_share(self) -> float:
        """The share of the rounds in which a tested item is tested."""
        tested = np.concatenate([each.test for each in self._rounds])
        return len(tested) / len(np.unique(tested)) / len(self._rounds)

    @property
    def predictions(self) -> pd.DataFrame:
        """What the model said about each item when it was not trained on it.

        There is a row for each item and round that tested it, in the items' order. The index,
        `item`, is the position in `X`. The columns are `round`, `truth` and `predicted`, then
        `score(CLASS)` and `probability(CLASS)` for each class, if a measure needed them.
        """
        import pandas as pd

        parts = [
            pd.DataFrame({"item": each.test, "round": number} | each.columns())
            for number, each in enumerate(self._rounds, 1)
        ]
        return pd.concat(parts).set_index("item").sort_index(kind="stable")

    @property
    def rounds(self) -> pd.DataFrame:
        """A row for each round and a column for each measure."""
        return to_pandas(self._tables()["rounds"]).set_index("round")

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each measure, with its mean `value` and its interval from `low` to `high`."""
        return to_pandas(self._tables()["measures"]).set_index("measure")

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        names = self.settings["measures"]
        rounds = frame(
            {"round": np.arange(len(self.reports)) + 1} | {n: self.values(n) for n in names}
        )
        rows = [(name, self[name], *self.interval(name)) for name in names]
        tables = {
            "measures": from_records(rows, MEASURES),
            "rounds": rounds,
        }
        return {"rounds": rounds} | tables if details else tables

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        tables = self._tables()
        caption = (
            f"Means of {len(self.reports)} rounds. "
            "The intervals have Nadeau and Bengio's correction."
        )
        return [
            style.grid(tables["rounds"]),
            style.grid(tables["measures"], caption=caption),
        ]


@checks_keywords()
def cross_validate(
    model: Any,
    X: Any,
    y: Labels,
    cv: int | SupportsSplit | Iterable[tuple[Numbers, Numbers]] | None = None,
    *,
    groups: Labels | None = None,
    measures: MeasureNames = DEFAULT_MEASURES,
    positive: Label | None = None,
    level: float = 0.05,
) -> CrossValidation:
    """Train a copy of a model on each training part, and score it on the test part.

    Parameters
    ----------
    model : estimator or callable
        An unfitted model with `fit` and `predict`, or a function of `(X_train, y_train,
        X_test)` that returns predictions.
    X : array-like
        The features, with a row for each item.
    y : array-like
        The labels.
    cv : int, splitter or iterable of (train, test), optional
        How to split the items. The default is five stratified folds.
    groups : array-like, optional
        Each item's group, which is passed to the splitter.
    measures : str or list of str, optional
        The measures to print. By default accuracy, precision, recall and F1. `AUC` and
        `average_precision` need the model's `predict_proba` or `decision_function`. A measure of
        probabilities, such as `log_loss`, needs `predict_proba`, and covers all the classes.
    positive : label, optional
        The positive class. For 0/1 and boolean labels it defaults to 1 or True. It is never
        guessed otherwise.
    level : float, default 0.05
        The significance level. Intervals cover `1 - level`.

    Returns
    -------
    CrossValidation
        Each round's scores, their means with intervals, and the out-of-fold predictions.

    References
    ----------
    Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning 52(3).

    Examples
    --------
    >>> from ireval import classification
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = [[0], [1], [8], [9]] * 5, [0, 0, 1, 1] * 5
    >>> result = classification.cross_validate(GaussianNB(), X, y)
    >>> result["accuracy"]
    1.0
    """
    LEVEL.require("level", level)
    check_model(model)
    X, labels, *grouped = aligned(
        {"X": X, "y": y} | ({} if groups is None else {"groups": groups})
    ).values()
    # The positive class is settled on all the labels, so that every round has the same one.
    notes: list[str] = []
    all_labels, positive_index = with_positive(
        read_decisions({"y": labels}, False, notes), positive, notes
    )
    task = Task(all_labels, positive_index, measure_names(measures), level)
    splitter: Any = (
        KFold(cv or 5, stratify=not all_labels.is_multilabel) if isinstance(cv, int | None) else cv
    )
    if isinstance(splitter, type | str) or not (
        hasattr(splitter, "split") or isinstance(splitter, Iterable)
    ):
        raise InputError(
            "cv must be a number of folds, a splitter such as KFold(5) or a list of splits, "
            f"not {quote(cv)}"
        )
    splits = splitter.split(X, labels, *grouped) if hasattr(splitter, "split") else splitter
    rounds = [task.run(model, X, labels, *map(np.asarray, parts)) for parts in splits]
    if not rounds:
        raise InputError("cv gave no splits. A generator of splits can be used only once.")
    notes += dict.fromkeys(f"in a round: {message}" for each in rounds for message in each.notes)
    notes += task.notes
    for message in notes:
        note(message)
    settings = {"measures": task.names, "cv": quote(splitter), "level": level}
    return CrossValidation([each.report for each in rounds], notes, settings, rounds)
