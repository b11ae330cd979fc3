"""Reading true and predicted labels: one for each item, a set, or a row of 0 and 1."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from ireval.classification.predictions.decisions import Decisions, Outcomes
from ireval.classification.predictions.sampling import Sampling
from ireval.counts import FullCounts
from ireval.errors import InputError, examples, quote, suggest
from ireval.labels.classes import encode, find_class, from_text, refuse_scores
from ireval.labels.columns import Cells, as_cells
from ireval.typing import Label
from ireval.util import arrow
from ireval.util.arrays import Array, owners

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Encoded(NamedTuple):
    """The truth, then each classifier's predictions: class codes, or for label sets a matrix."""

    classes: list[Label]
    columns: list[Any]
    is_multilabel: bool = False
    positive: int | None = None

    def with_positive(self, positive: Label | None, notes: list[str]) -> Encoded:
        if self.is_multilabel and positive is None:
            return self
        classes, index = choose_positive(positive, self.classes, notes)
        if self.is_multilabel and len(classes) > len(self.classes):
            raise InputError(
                f"the positive class is not among the labels: {examples(self.classes, 20)}"
            )
        return self._replace(classes=classes, positive=index)

    def decisions(self, sampling: Sampling) -> list[Decisions]:
        truth, *predictions = self.columns
        return [
            Decisions(self.classes, truth, each, self.positive, self.is_multilabel, sampling)
            for each in predictions
        ]


def read_labels(columns: dict[str, Any], exact: bool, notes: list[str]) -> Encoded:
    """Encode the truth and the predictions, adding any notes to `notes`."""
    kinds = set(map(_kind, columns.values()))
    if kinds == {"indicators", "sets"} and all(isinstance(each, list) for each in columns.values()):
        kinds = {"sets"}  # lists of labels that happen to be 0 and 1 in one column
    if len(kinds) > 1:
        raise InputError(
            "the truth and the predictions must have one form: a label, a set of labels or a row "
            "of 0 and 1 for each item. Scores go to roc or one_against_rest, "
            "and vote shares cannot be scored as labels."
        )
    if kinds == {"indicators"}:
        return _from_indicators(columns)
    if kinds == {"sets"}:
        return _from_sets(columns, exact, notes)
    cells = [as_cells(values, name) for name, values in columns.items()]
    classes, codes = encode(cells, exact=exact, on_note=notes.append)
    refuse_scores(classes, cells[-1])
    return Encoded(classes, codes)


def check_same_classes(
    outcomes: Outcomes,
    name: str,
    notes: list[str],
    known: Sequence[Label] = (),
    exact: bool = False,
) -> None:
    """Refuse predictions that are coded differently from the truth, which would score too low."""
    counts, classes = outcomes.totals, outcomes.classes
    if outcomes.weights is not None:  # how labels are coded shows in the items, not their weights
        counts = outcomes.counts(np.diff(outcomes.weights.indptr))
    true = list(known) or [classes[index] for index in np.flatnonzero(counts.tp + counts.fn)]
    predicted = [classes[index] for index in np.flatnonzero(counts.tp + counts.fp)]
    truth_has_fractions = any(isinstance(label, float) for label in true)
    predicted_has_fractions = any(isinstance(label, float) for label in predicted)
    if truth_has_fractions and not predicted_has_fractions:
        notes.append(
            f"the truth has fractional labels that {name} never has, and each counts as a class"
        )
    are_disjoint = min(len(true), len(predicted)) > 1 and set(true).isdisjoint(predicted)
    # Taken as written, a truth of 1.10 is text, though it is as fractional as a predicted 1.1.
    truth_has_fractions |= any(isinstance(from_text(str(label)), float) for label in true)
    if are_disjoint or (predicted_has_fractions and not truth_has_fractions):
        raise InputError(
            f"{name} does not hold the truth's classes: it has {examples(predicted)}, and the "
            f"truth has {examples(true)}. Is it a column of scores, or coded in another way?"
        )
    if not (exact or known or outcomes.is_multilabel) and _is_recoded(classes, counts):
        raise InputError(
            f"{name} may be coded in another way: it has {examples(predicted)}, and the truth "
            f"has {examples(true)}. Write each class the same way in both. If they are all "
            "different classes, give --exact-labels (exact_labels=True)."
        )


def _is_recoded(classes: list[Label], counts: FullCounts) -> bool:
    """Whether a class goes by two names, as in 0/1 against -1/1, or the numbers are off by one."""
    in_truth, in_predictions = counts.tp + counts.fn, counts.tp + counts.fp
    true, predicted = (
        {classes[index] for index in np.flatnonzero(each)} for each in (in_truth, in_predictions)
    )
    if len(true) < 2 or len(true) != len(predicted) or len(true - predicted) != 1:
        return False
    if true | predicted == {-1, 0, 1} and 1 in true & predicted:
        return True
    if min(in_truth[in_predictions == 0].sum(), in_predictions[in_truth == 0].sum()) < 2:
        return False  # one stray label is an ordinary mistake
    numbers = [label for label in true if isinstance(label, int)]
    return len(true) == 2 or any({each + step for each in numbers} == predicted for step in (-1, 1))


def choose_positive(
    positive: Any, classes: list[Label], notes: list[str]
) -> tuple[list[Label], int | None]:
    """Return the classes, with the positive one added if it never occurs, and its index."""
    is_binary = set(classes) <= {0, 1}
    if positive is None and not is_binary:
        return classes, None
    if positive is None:
        positive = True if classes and isinstance(classes[0], bool) else 1
    if (index := find_class(positive, classes)) is not None:
        return classes, index
    if is_binary and (absent := find_class(positive, [0, 1])) is not None:
        return [*classes, type(classes[0])(absent)], len(classes)
    if len(classes) > 1 or str(positive).casefold() == str(classes[0]).casefold():
        raise InputError(
            f"the positive class {quote(positive)} is not among the labels: "
            f"{examples(classes, 20)}." + suggest(str(positive), map(str, classes))
        )
    notes.append(f"the positive class {quote(positive)} never occurs")
    return [*classes, positive], len(classes)


def has_single_labels(values: Any) -> bool:
    return _kind(values) == "labels"


def _is_row(value: Any) -> bool:
    """Whether this is several labels or indicators: a collection, an array or a Series."""
    return isinstance(value, Set | list | tuple) or len(getattr(value, "shape", ())) > 0


def _kind(values: Any) -> str:
    if isinstance(values, Cells):
        return "sets" if pa.types.is_large_list(values.values.type) else "labels"
    if len(getattr(values, "shape", ())) == 2:
        return "labels" if values.shape[1] == 1 else "indicators"
    if not _is_row(first := next(iter(values))):
        return "labels"
    is_grid = (
        not isinstance(first, Set)
        and len(first) > 1
        and all(isinstance(row, type(first)) and len(row) == len(first) for row in values)
    )
    return (
        "indicators"
        if is_grid and all(cell in (0, 1) for row in values for cell in row)
        else "sets"
    )


def _from_indicators(columns: dict[str, Any]) -> Encoded:
    from scipy.sparse import csr_array

    names = [list(values.columns) for values in columns.values() if hasattr(values, "columns")]
    matrices = []
    for name, values in columns.items():
        if hasattr(values, "tocsr"):
            grid = values
        else:
            grid = np.asarray(values if len(getattr(values, "shape", ())) == 2 else list(values))
        if np.ma.is_masked(values):
            raise InputError(f"{name}: a label is missing, since the matrix has masked cells")
        matrix = csr_array(grid) if grid.dtype.kind in "biuf" else None
        if matrix is None or not np.isin(matrix.data, (0, 1)).all():
            raise InputError(f"{name}: a matrix of labels must hold only 0 and 1")
        matrices.append(matrix.astype(np.int64))
    if len({matrix.shape for matrix in matrices}) > 1 or any(own != names[0] for own in names):
        raise InputError("the truth and the predictions must have the same columns, in one order")
    return Encoded(names[0] if names else list(range(matrices[0].shape[1])), matrices, True)


def _from_sets(columns: dict[str, Any], exact: bool, notes: list[str]) -> Encoded:
    flat, sizes = [], []
    for name, values in columns.items():
        if isinstance(values, Cells):
            sizes.append(np.diff(arrow.to_numpy(values.values.offsets)))
            lines = None if values.lines is None else values.lines.repeat(sizes[-1])
            flat.append(replace(values, values=values.values.flatten(), lines=lines))
            continue
        rows: Sequence[Any] = list(values)
        if not all(map(_is_row, rows)):
            raise InputError(f"{name}: each item must have a set of labels, which may be empty")
        sizes.append(np.fromiter(map(len, rows), np.int64, len(rows)))
        flat.append(as_cells(list(chain.from_iterable(rows)), name))
    classes, codes = encode(flat, exact=exact, on_note=notes.append)
    if not classes:
        raise InputError("no item has a label")
    refuse_scores(classes, flat[-1])
    matrices = [
        _indicator_matrix(owners(n), own, (len(n), len(classes)))
        for n, own in zip(sizes, codes, strict=True)
    ]
    return Encoded(classes, matrices, True)


def _indicator_matrix(rows: Array, classes: Array, shape: tuple[int, int]) -> csr_array:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows), dtype=np.bool_), (rows, classes)), shape).astype(np.int64)
