"""Truth and predictions, reduced to their distinct combinations and how often each occurs."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ireval.classification.predictions.sampling import without_rounding
from ireval.counts import FullCounts
from ireval.errors import InputError, examples, quote, suggest
from ireval.labels.classes import encode, find_class, from_text, refuse_scores
from ireval.labels.columns import Cells, as_cells
from ireval.typing import Label
from ireval.util import arrow, cached_property
from ireval.util.arrays import Array, Bools, Floats, Ints, changes, offsets, owners, ratio

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DENSE_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The distinct pairs of true and predicted labels, and how often each occurs.

    `truth` and `predicted` have a row for each pair, with a 1 in the column of each of its
    classes. With sampling weights, a frequency is the sum of a row of `weights`, which holds
    the weight of each item that has this pair.
    """

    classes: list[Label]
    frequencies: Array
    truth: csr_array
    predicted: csr_array
    is_multilabel: bool
    weights: csr_array | None = None

    @cached_property
    def hits(self) -> csr_array:
        hits: csr_array = self.truth * self.predicted
        return hits

    @cached_property
    def is_right(self) -> Bools:
        return _same_rows(self.truth, self.predicted)

    @cached_property
    def items(self) -> int:
        return int(self.total if self.weights is None else self.weights.nnz)

    @cached_property
    def total(self) -> float:
        """The number of items, or the sum of their weights."""
        return float(self.frequencies.sum())

    @cached_property
    def squares(self) -> Array:
        """The sum of the squared weights in each row."""
        if self.weights is None:
            return self.frequencies
        return np.asarray(self.weights.power(2).sum(axis=1))

    @cached_property
    def sizes(self) -> Array:
        """The number of items in each row, or with weights Kish's effective number."""
        if self.weights is None:
            return self.frequencies
        return ratio(self.frequencies**2, self.squares)

    @cached_property
    def class_weights(self) -> tuple[Floats, Floats]:
        """For each class, the typical weight (Σw² / Σw) of its items, and of all the others."""
        sums, squares = self.totals, self.counts(self.squares)
        overall = self.squares.sum() / self.total
        return (
            ratio(squares.tp + squares.fn, sums.tp + sums.fn, overall),
            ratio(squares.fp + squares.tn, sums.fp + sums.tn, overall),
        )

    @cached_property
    def totals(self) -> FullCounts:
        return self.counts(self.frequencies)

    def differs_from(self, other: Outcomes) -> Bools:
        """Where the predictions differ from another classifier's, in the same rows."""
        return ~_same_rows(self.predicted, other.predicted)

    def where(self, rows: Bools) -> Outcomes:
        return replace(
            self,
            frequencies=self.frequencies[rows],
            truth=self.truth[rows],
            predicted=self.predicted[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def right_and_wrong(self, classes: Ints) -> Outcomes:
        """An item of each class that is labelled right, then one of each that is not."""
        size = len(self.classes)
        if len(classes) == 1:  # no label stands for any other class
            classes = np.append(classes, size)
        truth = _one_hot(np.tile(classes, 2), size)
        predicted = _one_hot(np.append(classes, np.roll(classes, 1)), size)
        items = replace(self, truth=truth, predicted=predicted)
        if self.weights is None:
            return replace(items, frequencies=np.ones(2 * len(classes), dtype=np.int64))
        own, others = self.class_weights
        weights = np.append(own, others[classes[0]])[np.tile(classes, 2)]
        return replace(
            items, frequencies=weights, weights=_by_row(np.arange(len(weights)), weights)
        )

    def counts(self, frequencies: Array) -> FullCounts:
        """The last axis of `frequencies` is the combination, and that of the counts the class."""
        tp, true, predicted = (
            np.asarray(frequencies @ m) for m in (self.hits, self.truth, self.predicted)
        )
        total = frequencies.sum(axis=-1, keepdims=True)
        return without_rounding(
            FullCounts(tp, predicted - tp, true - tp, tn=total - true - predicted + tp)
        )


@dataclass(frozen=True, eq=False)
class Decisions:
    """The truth, then each classifier's predictions: class codes, or for label sets a matrix."""

    classes: list[Label]
    columns: list[Any]
    is_multilabel: bool = False
    weights: Floats | None = None

    def outcomes(self, classifier: int) -> Outcomes:
        """Count the distinct pairs of true and predicted labels for one classifier."""
        return self.joint_outcomes([classifier])[0]

    def joint_outcomes(self, classifiers: Sequence[int]) -> list[Outcomes]:
        """Each classifier's outcomes, with a row for each combination of all their labels."""
        columns = [self.columns[0], *(self.columns[1 + number] for number in classifiers)]
        distinct = _distinct_sets if self.is_multilabel else _distinct_labels
        if self.weights is not None:
            columns = [column[self.weights > 0] for column in columns]
        frequencies, (truth, *predictions), rows = distinct(columns, len(self.classes))
        weights = None
        if self.weights is not None:
            weights = _by_row(
                np.unique(rows, return_inverse=True)[1], self.weights[self.weights > 0]
            )
            frequencies = weights.sum(axis=1)
        return [
            Outcomes(self.classes, frequencies, truth, predicted, self.is_multilabel, weights)
            for predicted in predictions
        ]


def _distinct_labels(columns: list[Array], size: int) -> tuple[Array, list[csr_array], Array]:
    """How often each combination of class codes occurs, and its row in a matrix for each column.

    Last comes a key for each item, which rises with the row of its combination.
    """
    shape, cells = (size,) * len(columns), columns[0].astype(np.int64)
    for column in columns[1:]:
        cells *= size
        cells += column
    keys = cells
    if size ** len(columns) <= DENSE_CELLS:
        frequencies = np.bincount(cells)
        cells, frequencies = frequencies.nonzero()[0], frequencies[frequencies > 0]
    else:
        cells, frequencies = np.unique(cells, return_counts=True)
    return frequencies, [_one_hot(codes, size) for codes in np.unravel_index(cells, shape)], keys


def _distinct_sets(columns: list[csr_array], size: int) -> tuple[Array, list[csr_array], Array]:
    """The same for sets. A combination is hashed to 128 bits, so that collisions are negligible."""
    mixes = np.random.default_rng(0).integers(2**63, size=(len(columns), size, 2))
    keys = np.ascontiguousarray(sum(each @ mix for each, mix in zip(columns, mixes, strict=True)))
    buffers = [None, pa.py_buffer(keys)]
    kinds = arrow.codes(pa.Array.from_buffers(pa.binary(16), len(keys), buffers))[1]
    first_rows = changes(np.maximum.accumulate(kinds)).nonzero()[0]
    return np.bincount(kinds), [each[first_rows] for each in columns], kinds


def _by_row(rows: Array, weights: Floats) -> csr_array:
    """A matrix with a column for each item, whose weight is in the given row."""
    from scipy.sparse import csr_array

    return csr_array((weights, (rows, np.arange(len(rows)))))


def read_decisions(columns: dict[str, Any], exact: bool, notes: list[str]) -> Decisions:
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
    return Decisions(classes, codes)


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


def _from_indicators(columns: dict[str, Any]) -> Decisions:
    from scipy.sparse import csr_array

    names = [list(values.columns) for values in columns.values() if hasattr(values, "columns")]
    matrices = []
    for name, values in columns.items():
        if hasattr(values, "tocsr"):
            grid = values
        else:
            grid = np.asarray(values if len(getattr(values, "shape", ())) == 2 else list(values))
        matrix = csr_array(grid) if grid.dtype.kind in "biuf" else None
        if matrix is None or not np.isin(matrix.data, (0, 1)).all():
            raise InputError(f"{name}: a matrix of labels must hold only 0 and 1")
        matrices.append(matrix.astype(np.int64))
    if len({matrix.shape for matrix in matrices}) > 1 or any(own != names[0] for own in names):
        raise InputError("the truth and the predictions must have the same columns, in one order")
    return Decisions(names[0] if names else list(range(matrices[0].shape[1])), matrices, True)


def _from_sets(columns: dict[str, Any], exact: bool, notes: list[str]) -> Decisions:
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
    return Decisions(classes, matrices, True)


def _one_hot(codes: Array, size: int) -> csr_array:
    """A row for each class code, with a 1 in that column. The code `size` gives an empty row."""
    from scipy.sparse import csr_array

    has_label = codes < size
    columns = codes[has_label]
    return csr_array(
        (np.ones_like(columns), columns, offsets(has_label.astype(np.int64))), (len(codes), size)
    )


def _indicator_matrix(rows: Array, classes: Array, shape: tuple[int, int]) -> csr_array:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows), dtype=np.bool_), (rows, classes)), shape).astype(np.int64)


def _same_rows(truth: csr_array, predicted: csr_array) -> Bools:
    return np.asarray(abs(truth - predicted).sum(axis=1) == 0)
