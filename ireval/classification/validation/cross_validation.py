"""Cross-validation: a model's measures in each round, and their means."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ireval.classification.measures import Measure, MeasureNames, parse, parse_all
from ireval.classification.predictions.sampling import caption_of
from ireval.classification.reading.items import Items
from ireval.classification.scoring.reports import Report
from ireval.classification.scoring.scored import Measured
from ireval.classification.splitting.splitters import KFold
from ireval.classification.validation.rounds import Round, Task
from ireval.classification.validation.training import check_model
from ireval.errors import InputError, note, quote
from ireval.labels.alignment import aligned, height, take
from ireval.options import checks_keywords
from ireval.options.analysis import LEVEL
from ireval.output.grid import Grid
from ireval.output.style import Style
from ireval.stats.intervals import Estimate, interval_around, with_pseudo_items
from ireval.typing import Label, Labels, Numbers
from ireval.util.arrays import Floats, Ints
from ireval.util.tables import Frame, frame, to_pandas

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_MEASURES = ("accuracy", "precision", "recall", "F1")


class SupportsSplit(Protocol):
    """A splitter, from ireval or scikit-learn."""

    def split(self, *args: Any, **kwargs: Any) -> Iterable[tuple[Numbers, Numbers]]: ...


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Measured):
    """A model's scores in each round, from `cross_validate`. `result[name]` is a mean.

    Its `interval` is a t interval, widened because the training parts overlap, with about two right
    and two wrong pseudo-items so that rounds without an error do not make it look certain.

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
    _measures: list[Measure]
    _classes: list[Label]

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
        return self._values(self._measure(key))

    def _measure(self, key: str) -> Measure:
        return self._rounds[0].settled(parse(key))[0]

    def _values(self, measure: Measure) -> Floats:
        return np.array([each.value(measure) for each in self._rounds])

    def _value(self, measure: Measure) -> float:
        return float(self._values(measure).mean())

    def _interval(self, measure: Measure) -> tuple[float, float]:
        level, values = self.settings["level"], self._values(measure)
        if measure.is_biased or not np.isfinite(values).all():
            return np.nan, np.nan
        estimate = self._estimate(values)
        if measure.is_tested:
            estimate = with_pseudo_items(estimate, self._pseudo_changes(measure), level)
        return interval_around(float(values.mean()), estimate, level, measure.bounds)

    def _pseudo_changes(self, measure: Measure) -> Floats:
        """The changes in the mean from one more item: a row if right, and a row if wrong."""
        tested = np.concatenate([each.test for each in self._rounds])
        share_of_rounds = len(tested) / len(np.unique(tested)) / len(self._rounds)
        return np.hstack([each.pseudo_changes(measure) for each in self._rounds]) * share_of_rounds

    def _estimate(self, values: Floats) -> Estimate:
        plain = Estimate.of(values)
        test_to_train = np.mean([len(each.test) / each.training_size for each in self._rounds])
        return plain._replace(variance=plain.variance * (1 + len(self._rounds) * test_to_train))

    @property
    def predictions(self) -> pd.DataFrame:
        """What the model said about each item when it was not trained on it.

        There is a row for each item and round that tested it, in the items' order. The index,
        `item`, is the position in `X`. The columns are `round`, `truth` and `predicted`, then
        `score(CLASS)` and `probability(CLASS)` for each class, if a measure needed them.
        """
        import pandas as pd

        parts = [
            pd.DataFrame({"item": each.test, "round": number} | each.columns(self._classes))
            for number, each in enumerate(self._rounds, 1)
        ]
        return pd.concat(parts).set_index("item").sort_index(kind="stable")

    @property
    def rounds(self) -> pd.DataFrame:
        """A row for each round and a column for each measure."""
        return to_pandas(self._tables()["rounds"]).set_index("round")

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        values = {measure.name: self._values(measure) for measure in self._measures}
        rounds = frame({"round": np.arange(len(self.reports)) + 1} | values)
        tables = {"measures": self._summary, "rounds": rounds}
        return {"rounds": rounds} | tables if details else tables

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        tables = self._tables()
        caption = (
            f"Means of {len(self.reports)} rounds. "
            f"The intervals have Nadeau and Bengio's correction. {caption_of(self.settings)}"
        ).strip()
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
    weights: Numbers | None = None,
    ignore: Label | None = None,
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
    weights : array-like, optional
        Each item's sampling weight in the measures. The model is trained without weights.
    ignore : label, optional
        Leave the items with this true label out of the training parts and the test parts.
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
    given = {"X": X, "y": y, "groups": groups, "weights": weights}
    given = aligned({name: own for name, own in given.items() if own is not None})
    X, y, size = given["X"], given["y"], height(given["y"])
    trained, tested = Items(y, ignore=ignore), Items(y, given.get("weights"), ignore=ignore)
    # The positive class is settled on all the labels, so that every round has the same one.
    truth = trained.labels.with_positive(positive, trained.notes)
    all_weights = None
    if tested.sampling.weights is not None:
        all_weights = np.zeros(size)
        all_weights[slice(None) if tested.rows is None else tested.rows] = tested.sampling.weights
    task = Task(model, X, y, all_weights, truth, parse_all(measures), level)
    splitter: Any = 5 if cv is None else cv
    if isinstance(splitter, int):
        splitter = KFold(splitter, stratify=not truth.is_multilabel)
    if isinstance(splitter, type | str) or not (
        hasattr(splitter, "split") or isinstance(splitter, Iterable)
    ):
        raise InputError(
            "cv must be a number of folds, a splitter such as KFold(5) or a list of splits, "
            f"not {quote(cv)}"
        )
    rounds = [
        task.run(_among(train, trained.rows), _among(test, tested.rows))
        for train, test in _splits(splitter, given, trained.rows)
    ]
    if not rounds:
        raise InputError("cv gave no splits. A generator of splits can be used only once.")
    chosen = {own.name: own for own, _ in map(rounds[0].settled, task.measures)}
    notes = [*trained.notes, *tested.notes]
    notes += [f"in a round: {text}" for each in rounds for text in each.notes([*chosen.values()])]
    notes += [
        f"{name} is too high on small test parts, so its mean has no interval. "
        "Measure it on all the out-of-fold predictions together."
        for name, measure in chosen.items()
        if measure.is_biased
    ]
    for message in (notes := list(dict.fromkeys(notes))):
        note(message)
    settings = {"measures": list(chosen), "cv": quote(splitter), "level": level} | tested.settings
    reports = [each.report for each in rounds]
    return CrossValidation(reports, notes, settings, rounds, [*chosen.values()], truth.classes)


def _splits(splitter: Any, given: dict[str, Any], rows: Ints | None) -> Iterable[Any]:
    """A splitter divides only these rows, but the parts hold positions among all."""
    splits: Iterable[Any] = splitter
    if hasattr(splitter, "split"):
        columns = [given[name] for name in ("X", "y", "groups") if name in given]
        if rows is None:
            splits = splitter.split(*columns)
        else:
            parts = splitter.split(*(take(column, rows) for column in columns))
            splits = ((rows[train], rows[test]) for train, test in parts)
    return splits


def _among(part: Any, rows: Ints | None) -> Ints:
    """A part's positions among these rows. It may be given as a mask."""
    positions = np.asarray(part)
    if positions.dtype == np.bool_:
        positions = np.flatnonzero(positions)
    return positions if rows is None else positions[np.isin(positions, rows)]
