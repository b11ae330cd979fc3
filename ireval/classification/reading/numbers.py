"""Reading scores and probabilities: one column for the positive class, or one for each class."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ireval.classification.predictions.decisions import Decisions
from ireval.classification.predictions.forecasts import Forecasts
from ireval.classification.predictions.scores import Ranked, Scores
from ireval.classification.reading.items import Items
from ireval.classification.reading.labels import Encoded, choose_positive
from ireval.errors import InputError, count, examples, quote
from ireval.labels.classes import find_class
from ireval.labels.columns import Cells
from ireval.options import unused
from ireval.typing import AucInterval, Label
from ireval.util.arrays import Bools, Floats

SUM_TOLERANCE = 1e-3


class Columns(NamedTuple):
    """One classifier's numbers. `names` has their classes, unless there is only one column."""

    cells: list[Cells]
    names: list[Any] | None

    @classmethod
    def read(
        cls, items: Items, given: Any, what: str, classes: Sequence[Label] | None = None
    ) -> Columns:
        if isinstance(given, Mapping):
            if classes is not None:
                unused("classes", "on a mapping, whose keys are the classes")
            columns = items.read({f"{what} of {quote(key)}": own for key, own in given.items()})
            return cls([items.cells(own, name) for name, own in columns.items()], list(given))
        values = items.read({what: given})[what]
        if isinstance(values, list | tuple) and isinstance(values[0], list | tuple | np.ndarray):
            if len({np.shape(row) for row in values}) > 1:
                raise InputError(f"each row of {what} must have the same length")
            values = np.ma.array(values) if np.ma.isMaskedArray(values[0]) else np.array(values)
        if getattr(values, "shape", ())[1:] in ((), (1,)):
            if classes is not None:
                unused("classes", f"on one column of {what}, which is for the positive class")
            return cls([items.cells(values, what)], None)
        matrix = values if np.ma.is_masked(values) else np.asarray(values)
        names = getattr(given, "columns", range(matrix.shape[1])) if classes is None else classes
        return cls([items.cells(column, what) for column in matrix.T], list(names))

    def classes_in(self, known: list[Label], what: str) -> list[int | None]:
        """Each column's place among the true classes, all of which need one."""
        assert self.names is not None
        indexes = [find_class(name, known) for name in self.names]
        matched = sorted(index for index in indexes if index is not None)
        if len(indexes) != len(self.cells) or matched != list(range(len(known))):
            raise InputError(
                f"each class needs one column of {what}. The classes are {examples(known, 20)}, "
                f"and the columns {examples(self.names, 20)}. Name an array's columns with "
                "classes=, or give a frame."
            )
        return indexes


def read_scores(
    items: Items, columns: Columns, positive: Label | None, auc_interval: AucInterval
) -> Scores:
    """A curve for one column or for a named positive class, or else one for each class."""
    truth = items.labels
    if columns.names is None:
        truth = _with_positive(items, positive, "scores")
        indexes = [truth.positive]
    else:
        indexes = columns.classes_in(truth.classes, "scores")
        if extra := [name for name, at in zip(columns.names, indexes, strict=True) if at is None]:
            items.notes.append(
                f"{count(len(extra), 'column')} of scores left out, for classes not in the truth: "
                f"{examples(extra)}"
            )
        if positive is not None:
            named = truth.with_positive(positive, items.notes)
            truth = named if named.positive in indexes else truth
    labels = truth.columns[0].tocsc() if truth.is_multilabel else truth.columns[0]

    def has_class(index: int) -> Bools:
        found = labels[:, [index]].toarray().ravel() > 0 if truth.is_multilabel else labels == index
        return np.asarray(found)

    curves = {
        index: Ranked(has_class(index), cells.numbers("score"), items.sampling.weights)
        for index, cells in zip(indexes, columns.cells, strict=True)
        if index is not None and truth.positive in (None, index)
    }
    return Scores(
        truth.classes, curves, truth.positive, items.sampling, auc_interval, truth.is_multilabel
    )


def read_probabilities(
    items: Items, columns: Columns, positive: Label | None, bins: int
) -> Forecasts:
    if items.labels.is_multilabel:
        raise InputError("a measure of probabilities needs one true label for each item")
    if columns.names is None:
        truth = _with_positive(items, positive, "probabilities")
        label = truth.classes[truth.positive or 0]
        is_positive = truth.columns[0] == truth.positive
        stated, of_truth = _of_an_event(columns.cells[0], is_positive)
        found = Forecasts(is_positive, stated, of_truth, items.sampling, bins, label)
    else:
        found = _of_each_class(items, columns, positive, bins)
    if not found.of_truth.all():
        rows = np.flatnonzero(found.of_truth == 0)
        items.notes.append(
            "log loss is infinite: the true class has a probability of 0 for "
            f"{count(len(rows), 'item')}, first at {columns.cells[0].place(int(rows[0]))}"
        )
    return found


def read_confidence(decisions: Decisions, cells: Cells, bins: int) -> Forecasts:
    """The stated probability that each predicted label is right."""
    if decisions.is_multilabel:
        raise InputError("a confidence needs one true and one predicted label for each item")
    is_right = decisions.truth == decisions.predicted
    stated, of_truth = _of_an_event(cells, is_right)
    return Forecasts(is_right, stated, of_truth, decisions.sampling, bins, is_confidence=True)


def _with_positive(items: Items, positive: Label | None, what: str) -> Encoded:
    truth = items.labels.with_positive(positive, items.notes)
    if truth.positive is None:
        raise InputError(
            f"say which class the {what} are for, with --positive (positive=): "
            f"{examples(truth.classes, 20)}. If each is the confidence in its item's predicted "
            "label, give them with --confidence (confidence= in compare) instead."
        )
    return truth


def _checked(cells: Cells) -> Floats:
    numbers = cells.numbers("probability")
    if numbers.min() < 0 or numbers.max() > 1:
        row = int(((numbers < 0) | (numbers > 1)).argmax())
        raise cells.error(f"a probability must be from 0 to 1, not {numbers[row]}", row)
    return numbers


def _of_an_event(cells: Cells, happened: Bools) -> tuple[Floats, Floats]:
    stated = _checked(cells).copy()
    return stated, np.where(happened, stated, 1 - stated)


def _of_each_class(items: Items, columns: Columns, positive: Label | None, bins: int) -> Forecasts:
    """A column may be for a class that is not in the truth: its probability still counts."""
    known, (codes,), *_ = items.labels
    indexes = columns.classes_in(known, "probabilities")
    matrix = np.column_stack([_checked(cells) for cells in columns.cells])
    _require_sums_of_1(matrix, columns.cells[0])
    actual = np.array([indexes.index(index) for index in range(len(known))])[codes]
    of_truth = matrix[np.arange(len(actual)), actual]
    names = zip(columns.names or (), indexes, strict=True)
    labels = [name if at is None else known[at] for name, at in names]
    place = None
    if positive is not None or len(labels) == 2:
        place = choose_positive(positive, labels, [])[1]
    if place is None:
        return Forecasts(actual, matrix, of_truth, items.sampling, bins)
    # The sum of the others keeps a tiny probability, which 1 - p would round to 0.
    rest = np.delete(matrix, place, axis=1).sum(axis=1).clip(max=1)
    is_positive = actual == place
    of_truth = np.where(is_positive, of_truth, rest)
    return Forecasts(is_positive, matrix[:, place], of_truth, items.sampling, bins, labels[place])


def _require_sums_of_1(matrix: Floats, cells: Cells) -> None:
    totals = matrix.sum(axis=1)
    errors, allowed = np.abs(totals - 1), SUM_TOLERANCE + 1e-12
    if errors.max() > allowed:
        for decimals in range(1, 7):
            if np.allclose(matrix.round(decimals), matrix, rtol=1e-6, atol=0):
                allowed = max(allowed, min(matrix.shape[1] / 2 / 10**decimals, 0.5) - 1e-6)
                break
    if (is_off := errors > allowed).any():
        row = int(is_off.argmax())
        raise InputError(
            f"the probabilities at {cells.place(row)} add up to {totals[row]:.6g}, not 1. Give a "
            "column for every class, or divide each row by its sum."
        )
