"""Reading and checking probabilities and their true labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ireval.classification.predictions.decisions import choose_positive
from ireval.classification.predictions.sampling import aligned_with_weights
from ireval.classification.reading.items import without_ignored
from ireval.classification.scoring.probabilities import Probabilities
from ireval.errors import InputError, count, examples, note, quote
from ireval.labels.classes import encode, find_class, refuse_scores
from ireval.labels.columns import Cells, as_cells
from ireval.options import checks_keywords
from ireval.options.analysis import LEVEL
from ireval.typing import Label, Labels, Numbers
from ireval.util.arrays import Array, Floats

SUM_TOLERANCE = 1e-3  # allows for probabilities that were rounded when they were written


@checks_keywords()
def probabilities(
    truth: Labels,
    probabilities: Numbers | Mapping[Any, Numbers],
    positive: Label | None = None,
    weights: Numbers | None = None,
    *,
    classes: Sequence[Label] | None = None,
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
        such columns must add up to 1, within 0.001.
    positive : label, optional
        The positive class, which is scored against all the others. For 0/1 and boolean labels it
        defaults to 1 or True. A column for each class needs none.
    weights : array-like, optional
        Each item's sampling weight, 0 or more.
    classes : sequence of labels, optional
        The class of each column of an array. By default 0, 1, 2 and so on.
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
    LEVEL.require("level", level)
    notes: list[str] = []
    truth, probabilities, weights = without_ignored(
        {"truth": truth, "probabilities": probabilities, "weights": weights},
        ignore,
        notes,
        exact_labels,
    )
    given, names = _columns(probabilities, classes)
    inputs, shares = aligned_with_weights({"truth": truth} | given, weights, notes)
    cells = as_cells(inputs["truth"], "truth")
    known, (codes,) = encode([cells], exact=exact_labels, on_note=notes.append)
    refuse_scores(known, cells)
    columns = [column for name in given for column in _split(inputs[name], name)]
    if len(columns) == 1 and not isinstance(probabilities, Mapping):
        actual, stated, of_truth, positive = _of_one_class(
            known, codes, columns[0], positive, notes
        )
    else:
        actual, stated, of_truth, positive = _of_each_class(
            known, codes, columns, names or list(range(len(columns))), positive
        )
    is_impossible = of_truth == 0
    if shares is not None:
        is_impossible &= shares > 0
    if len(rows := np.flatnonzero(is_impossible)):
        place = cells.place(int(rows[0]))
        if ignore is not None and cells.lines is None:
            place += " among those not ignored"
        notes.append(
            f"log loss is infinite: the true class has a probability of 0 for "
            f"{count(len(rows), 'item')}, first at {place}"
        )
    for message in notes:
        note(message)
    result = Probabilities(actual, stated, of_truth, positive, shares, level, notes)
    result.settings["ignore"] = ignore
    return result


def _columns(given: Any, classes: Sequence[Label] | None) -> tuple[dict[str, Any], list[Any]]:
    """The inputs to align, by the name that an error gives them, and the columns' classes."""
    if isinstance(given, Mapping):
        return {f"probabilities of {quote(k)}": v for k, v in given.items()}, list(given)
    names = getattr(given, "columns", ()) if classes is None else classes
    return {"probabilities": given}, list(names)


def _split(values: Any, name: str) -> list[Cells]:
    """The columns of a frame or a matrix, or else the one column."""
    if isinstance(values, list | tuple) and isinstance(values[0], list | tuple | np.ndarray):
        if len({np.shape(row) for row in values}) > 1:
            raise InputError("each row of probabilities must have the same length")
        values = np.asarray(values)
    if len(getattr(values, "shape", ())) == 2:
        return [as_cells(column, name) for column in np.asarray(values).T]
    return [as_cells(values, name)]


def _numbers(cells: Cells) -> Floats:
    numbers = cells.numbers("probability")
    if numbers.min() < 0 or numbers.max() > 1:
        row = int(((numbers < 0) | (numbers > 1)).argmax())
        raise cells.error(f"a probability must be from 0 to 1, not {numbers[row]}", row)
    return numbers


def _of_one_class(
    known: list[Label], codes: Array, column: Cells, positive: Label | None, notes: list[str]
) -> tuple[Array, Floats, Floats, Label | None]:
    known, index = choose_positive(positive, known, notes)
    if index is None:
        raise InputError(
            "say which class the probabilities are for, with --positive (positive=): "
            f"{examples(known, 20)}"
        )
    stated, is_positive = _numbers(column).copy(), codes == index
    return is_positive, stated, np.where(is_positive, stated, 1 - stated), known[index]


def _of_each_class(
    known: list[Label], codes: Array, columns: list[Cells], names: list[Any], positive: Label | None
) -> tuple[Array, Floats, Floats, Label | None]:
    """A column may be for a class that is not in the truth: its probability still counts."""
    indexes = [find_class(name, known) for name in names]
    matched = sorted(index for index in indexes if index is not None)
    if len(names) != len(columns) or matched != list(range(len(known))):
        raise InputError(
            f"each class needs one column of probabilities. The classes are {examples(known, 20)}, "
            f"and the columns {examples(names, 20)}. Name an array's columns with classes=, "
            "or give a frame."
        )
    matrix = np.column_stack([_numbers(column) for column in columns])
    totals = matrix.sum(axis=1)
    if (is_off := np.abs(totals - 1) > SUM_TOLERANCE + 1e-12).any():
        row = int(is_off.argmax())
        raise InputError(
            f"the probabilities at {columns[0].place(row)} add up to {totals[row]:.6g}, not 1"
        )
    actual = np.array([indexes.index(index) for index in range(len(known))])[codes]
    of_truth = matrix[np.arange(len(actual)), actual]
    labels = [name if at is None else known[at] for name, at in zip(names, indexes, strict=True)]
    place = None
    if positive is not None or len(labels) == 2:
        place = choose_positive(positive, labels, [])[1]
    if place is None:
        return actual, matrix, of_truth, None
    # The sum of the others keeps a tiny probability, which 1 - p would round to 0.
    rest = np.delete(matrix, place, axis=1).sum(axis=1).clip(max=1)
    is_positive = actual == place
    return is_positive, matrix[:, place], np.where(is_positive, of_truth, rest), labels[place]
