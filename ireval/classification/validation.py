"""Cross-validation, and the corrected resampled t test of Nadeau and Bengio."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.classification.differences import NO_TESTS, figures_of, tests_grid, tests_table
from ireval.classification.measures import base_and_scope, parse
from ireval.classification.outcomes import check_shared, read_decisions
from ireval.classification.reports import (
    MEASURES,
    Report,
    measure_names,
    measures_grid,
    with_positive,
)
from ireval.classification.splitters import KFold
from ireval.errors import InputError, note, quote
from ireval.labels.alignment import aligned, take
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.stats.paired import difference, pairs_of
from ireval.stats.student import Estimate, check_level
from ireval.typing import Label
from ireval.util.arrays import Floats
from ireval.util.tables import (
    Frame,
    frame,
    from_records,
    stacked,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_MEASURES = ("accuracy", "precision", "recall", "F1")


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Printable):
    """`result["F1"]` is the mean over the rounds. `reports` holds each round's full report."""

    reports: list[Report]
    test_to_train: float
    splits_sha256: str
    settings: dict[str, Any]

    def __getitem__(self, key: str) -> float:
        return float(self.values(key).mean())

    def values(self, key: str) -> Floats:
        """Each round's value."""
        return np.array([report.value(report.measure(key)) for report in self.reports])

    def interval(self, key: str) -> tuple[float, float]:
        """A t interval, widened because the rounds' training parts overlap."""
        low, high = self.estimate(self.values(key)).interval(self.settings["level"])
        base = base_and_scope(key)[0]
        top = np.inf if base in ("TP", "FP", "FN", "TN") else 1
        return float(np.maximum(low, -1 if base in ("MCC", "kappa") else 0)), float(
            np.minimum(high, top)
        )

    def estimate(self, values: Floats) -> Estimate:
        plain = Estimate.of(values)
        return plain._replace(
            variance=plain.variance * (1 + len(self.reports) * self.test_to_train)
        )

    @property
    def rounds(self) -> pd.DataFrame:
        """A row for each round and a column for each measure."""
        return to_pandas(self._tables()["rounds"]).set_index("round")

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each measure, with its mean and interval."""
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


@dataclass(frozen=True, eq=False, repr=False)
class RoundsComparison(Printable):
    frame: Frame
    settings: dict[str, Any]

    @property
    def tests(self) -> pd.DataFrame:
        return to_pandas(self.frame)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return {"tests": self.frame}

    def _grids(self, details: bool = False) -> list[Grid]:
        return [tests_grid(self.frame, self.settings["level"], self.settings["correction"])]


def cross_validate(
    model: Any,
    X: Any,
    y: Any,
    cv: Any = None,
    *,
    groups: Any = None,
    measures: Any = DEFAULT_MEASURES,
    positive: Any = None,
    level: float = 0.05,
) -> CrossValidation:
    """Train a copy of an unfitted `model` on each training part, and score it on the test part.

    `model` has `fit` and `predict`, or is a function `(X_train, y_train, X_test)` that returns
    predictions. `cv` is a splitter or a number of folds; by default five stratified folds.
    """
    check_level(level)
    if not (hasattr(model, "fit") and hasattr(model, "predict")) and not callable(model):
        raise InputError("the model must have fit and predict, or be a function")
    if isinstance(model, type):
        raise InputError(f"give a model, such as {model.__name__}(), and not its class")
    X, y, *grouped = aligned(
        {"X": X, "y": y} | ({} if groups is None else {"groups": groups})
    ).values()
    # The positive class is settled on all the labels, so that every round has the same one.
    whole, place = with_positive(read_decisions({"y": y}, False), positive)
    names = [
        parse(name, whole.classes, place, whole.is_multilabel).name
        for name in measure_names(measures)
    ]
    splitter = (
        KFold(cv or 5, stratify=not whole.is_multilabel) if isinstance(cv, int | None) else cv
    )
    if isinstance(splitter, type | str) or not (
        hasattr(splitter, "split") or isinstance(splitter, Iterable)
    ):
        raise InputError(
            "cv must be a number of folds, a splitter such as KFold(5) or a list of splits, "
            f"not {quote(cv)}"
        )
    reports, ratios, digest = [], [], hashlib.sha256()
    for parts in splitter.split(X, y, *grouped) if hasattr(splitter, "split") else splitter:
        train, test = map(np.asarray, parts)
        predicted = _predict(model, take(X, train), take(y, train), tested := take(X, test))
        columns = aligned(
            {"y": take(y, test), "the model's predictions": _in_order(predicted, tested)}
        )
        decisions = read_decisions(columns, False)
        classes: list[Label] = list(dict.fromkeys([*decisions.classes, *whole.classes]))
        if decisions.is_multilabel:
            for matrix in decisions.columns:
                matrix.resize((len(test), len(classes)))
        outcomes = replace(decisions, classes=classes).outcomes(0)
        check_shared(outcomes, "what the model predicts", whole.classes)
        own = None if place is None else classes.index(whole.classes[place])
        reports.append(Report(outcomes, own, names, level, 2000, 0))
        ratios.append(len(test) / len(train))
        digest.update(np.asarray([-1, *test], dtype=np.int64).tobytes())
    for message in dict.fromkeys(message for report in reports for message in report.notes):
        note(f"in a round: {message}")
    settings = {"measures": names, "cv": quote(splitter), "level": level}
    return CrossValidation(reports, float(np.mean(ratios)), digest.hexdigest(), settings)


def compare_rounds(
    results: Mapping[str, CrossValidation],
    measures: Any = None,
    *,
    baseline: str | None = None,
    correction: str = "holm",
    level: float = 0.05,
) -> RoundsComparison:
    """Test models that were cross-validated on the same splits against each other."""
    check_level(level)
    if (
        not isinstance(results, Mapping)
        or len(results) < 2
        or len({each.splits_sha256 for each in results.values()}) > 1
    ):
        raise InputError(
            "give two or more results, by name, from the same splitter, seed and items"
        )
    names, first = list(map(str, results)), next(iter(results.values()))
    pairs, tables = pairs_of(names, baseline), [NO_TESTS]
    for key in first.settings["measures"] if measures is None else measure_names(measures):
        name = first.reports[0].measure(key).name
        values = np.array([each.values(name) for each in results.values()])
        estimate = first.estimate(difference(values[pairs[0]], values[pairs[1]]))
        tables.append(
            tests_table(
                name, "corrected resampled t", names, pairs, figures_of(estimate, level, correction)
            )
        )
    return RoundsComparison(
        stacked(tables), {"baseline": baseline, "correction": correction, "level": level}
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


def _in_order(predicted: Any, tested: Any) -> Any:
    """Predictions that kept the test part's index follow it. Any others are in its order."""
    if not hasattr(predicted, "iloc"):
        return predicted
    if (
        hasattr(tested, "iloc")
        and tested.index.is_unique
        and set(predicted.index) == set(tested.index)
    ):
        is_own = not predicted.index.equals(predicted.reset_index().index)
        predicted = predicted.loc[tested.index] if is_own else predicted
    return predicted.to_numpy()
