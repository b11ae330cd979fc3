"""Cross-validation: a model's measures in each round, and their means."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ireval.classification.intervals import pseudo_changes
from ireval.classification.measures import COUNTS, parse
from ireval.classification.options import (
    MeasureNames,
    Options,
    measure_names,
)
from ireval.classification.outcomes import check_same_classes, read_decisions
from ireval.classification.reports import (
    MEASURES,
    Report,
    measures_grid,
    with_positive,
)
from ireval.classification.splitters import KFold
from ireval.errors import InputError, note, quote
from ireval.labels.alignment import aligned, take
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.stats.jackknife import interval_around, with_pseudo_items
from ireval.stats.student import Estimate, check_level
from ireval.typing import Label, Labels, Numbers
from ireval.util.arrays import Floats
from ireval.util.keywords import checks_keywords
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
    _test_to_train: float
    _tested_share: float  # the share of the rounds in which a tested item is tested
    _splits_sha256: str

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
        return np.array([report._value(report._measure(key)) for report in self.reports])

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
            The ends of the interval, clipped to the measure's range.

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
        level, measure = self.settings["level"], self.reports[0]._measure(key)
        estimate = self._estimate(self.values(key))
        if measure.base not in COUNTS:
            changes = [pseudo_changes(each._measure(key), each._outcomes) for each in self.reports]
            estimate = with_pseudo_items(estimate, np.hstack(changes) * self._tested_share, level)
        return interval_around(self[key], estimate, level, measure.limits)

    def _estimate(self, values: Floats) -> Estimate:
        plain = Estimate.of(values)
        return plain._replace(
            variance=plain.variance * (1 + len(self.reports) * self._test_to_train)
        )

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

    def _grids(self, details: bool = False) -> list[Grid]:
        tables = self._tables()
        caption = (
            f"Means of {len(self.reports)} rounds. "
            "The intervals have Nadeau and Bengio's correction."
        )
        return [
            Grid.of(tables["rounds"]),
            measures_grid(tables["measures"], self.settings["level"], caption),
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
        The measures to print. By default accuracy, precision, recall and F1.
    positive : label, optional
        The positive class. For 0/1 and boolean labels it defaults to 1 or True. It is never
        guessed otherwise.
    level : float, default 0.05
        The significance level. Intervals cover `1 - level`.

    Returns
    -------
    CrossValidation
        Each round's scores, and their means with intervals.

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
    check_level(level)
    if not (hasattr(model, "fit") and hasattr(model, "predict")) and not callable(model):
        raise InputError("the model must have fit and predict, or be a function")
    if isinstance(model, type):
        raise InputError(f"give a model, such as {model.__name__}(), and not its class")
    X, labels, *grouped = aligned(
        {"X": X, "y": y} | ({} if groups is None else {"groups": groups})
    ).values()
    # The positive class is settled on all the labels, so that every round has the same one.
    notes: list[str] = []
    all_labels, positive_index = with_positive(
        read_decisions({"y": labels}, False, notes), positive, notes
    )
    names = [
        parse(name, all_labels.classes, positive_index, all_labels.is_multilabel).name
        for name in measure_names(measures)
    ]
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
    reports, ratios, digest = [], [], hashlib.sha256()
    times_tested = np.zeros(np.shape(all_labels.columns[0])[0])
    for parts in splitter.split(X, labels, *grouped) if hasattr(splitter, "split") else splitter:
        train, test = map(np.asarray, parts)
        X_test = take(X, test)
        predicted = _predict(model, take(X, train), take(labels, train), X_test)
        columns = aligned(
            {"y": take(labels, test), "the model's predictions": _in_order(predicted, X_test)}
        )
        round_notes: list[str] = []
        decisions = read_decisions(columns, False, round_notes)
        classes: list[Label] = list(dict.fromkeys([*decisions.classes, *all_labels.classes]))
        if decisions.is_multilabel:
            for matrix in decisions.columns:
                matrix.resize((len(test), len(classes)))
        outcomes = replace(decisions, classes=classes).outcomes(0)
        check_same_classes(outcomes, "what the model predicts", round_notes, all_labels.classes)
        own = None if positive_index is None else classes.index(all_labels.classes[positive_index])
        reports.append(Report(outcomes, own, Options(measures=names, level=level), round_notes))
        times_tested[test] += 1
        ratios.append(len(test) / len(train))
        digest.update(np.asarray([-1, *test], dtype=np.int64).tobytes())
    notes += dict.fromkeys(
        f"in a round: {message}" for report in reports for message in report.notes
    )
    for message in notes:
        note(message)
    settings = {"measures": names, "cv": quote(splitter), "level": level}
    tested_share = float(times_tested[times_tested > 0].mean() / len(reports))
    return CrossValidation(
        reports, notes, settings, float(np.mean(ratios)), tested_share, digest.hexdigest()
    )


def _predict(model: Any, X_train: Any, y_train: Any, X_test: Any) -> Any:
    if not hasattr(model, "fit"):
        return model(X_train, y_train, X_test)
    # scikit-learn's own clone also forgets what the model has already learnt.
    fresh = (
        model.__sklearn_clone__() if hasattr(model, "__sklearn_clone__") else copy.deepcopy(model)
    )
    fresh.fit(X_train, y_train)
    return fresh.predict(X_test)


def _in_order(predicted: Any, X_test: Any) -> Any:
    """Order predictions by the test part's index if they kept it, and otherwise leave them."""
    if not hasattr(predicted, "iloc"):
        return predicted
    if (
        hasattr(X_test, "iloc")
        and X_test.index.is_unique
        and set(predicted.index) == set(X_test.index)
    ):
        has_default_index = predicted.index.equals(predicted.reset_index().index)
        if not has_default_index:
            predicted = predicted.loc[X_test.index]
    return predicted.to_numpy()
