"""Truth and predictions, reduced to their distinct combinations and how often each occurs."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ireval.counts import FullCounts
from ireval.errors import InputError, examples, note, quote, suggest
from ireval.labels.classes import encode, find_class, refuse_scores
from ireval.labels.columns import Cells, as_cells
from ireval.typing import Label
from ireval.util import arrow
from ireval.util.arrays import Array, Bools, Ints, changes, owners
from ireval.util.lazy import cached_property

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DENSE_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class Outcomes:
    """`truth` and `predicted` have a row for each combination, and mark its classes."""

    classes: list[Label]
    weights: Ints
    truth: csr_array
    predicted: csr_array
    is_multilabel: bool

    @cached_property
    def hits(self) -> csr_array:
        hits: csr_array = self.truth * self.predicted
        return hits

    @cached_property
    def is_right(self) -> Bools:
        return _same_rows(self.truth, self.predicted)

    def counts(self, weights: Array) -> FullCounts:
        """The last axis of `weights` is the combination, and that of the counts the class."""
        tp, true, said = (np.asarray(weights @ m) for m in (self.hits, self.truth, self.predicted))
        total = weights.sum(axis=-1, keepdims=True)
        return FullCounts(tp, said - tp, true - tp, tn=total - true - said + tp)


@dataclass(frozen=True, eq=False)
class Decisions:
    """The truth, then each classifier's predictions: class codes, or for label sets a matrix."""

    classes: list[Label]
    columns: list[Any]
    is_multilabel: bool = False

    def outcomes(self, classifier: int) -> Outcomes:
        truth, predicted, size = self.columns[0], self.columns[1 + classifier], len(self.classes)
        if self.is_multilabel:
            # Equal rows have equal projections; 128 random bits make any other match impossible in
            # practice.
            mix = np.random.default_rng(0).integers(2**63, size=(2, size, 2))
            keys = np.ascontiguousarray(truth @ mix[0] + predicted @ mix[1])
            buffers = [None, pa.py_buffer(keys)]
            kinds = arrow.codes(pa.Array.from_buffers(pa.binary(16), len(keys), buffers))[1]
            rows, weights = changes(np.maximum.accumulate(kinds)).nonzero()[0], np.bincount(kinds)
            return Outcomes(self.classes, weights, truth[rows], predicted[rows], True)
        cells = np.multiply(truth, size, dtype=np.int64)
        cells += predicted
        if size**2 <= DENSE_CELLS:
            weights = np.bincount(cells)
            cells, weights = weights.nonzero()[0], weights[weights > 0]
        else:
            cells, weights = np.unique(cells, return_counts=True)
        truth, predicted = (
            _marks(np.arange(len(cells)), c, (len(cells), size)) for c in np.divmod(cells, size)
        )
        return Outcomes(self.classes, weights, truth, predicted, False)

    def are_right(self, classifier: int) -> Bools:
        truth, predicted = self.columns[0], self.columns[1 + classifier]
        return (
            _same_rows(truth, predicted) if self.is_multilabel else np.asarray(truth == predicted)
        )


def read_decisions(columns: dict[str, Any], exact: bool) -> Decisions:
    kinds = set(map(_kind, columns.values()))
    if kinds == {"marks", "sets"} and all(isinstance(each, list) for each in columns.values()):
        kinds = {"sets"}  # lists of labels that happen to be 0 and 1 in one column
    if len(kinds) > 1:
        raise InputError(
            "the truth and the predictions must have one form: a label, a set of labels or a row "
            "of 0 and 1 for each item. Scores go to roc or one_against_rest, "
            "and vote shares are no labels."
        )
    if kinds == {"marks"}:
        return _from_marks(columns)
    if kinds == {"sets"}:
        return _from_sets(columns, exact)
    cells = [as_cells(values, name) for name, values in columns.items()]
    classes, codes = encode(cells, exact=exact)
    refuse_scores(classes, cells[-1])
    return Decisions(classes, codes)


def check_shared(outcomes: Outcomes, cells: str, known: Sequence[Label] = ()) -> None:
    """Predictions in other words than the truth's would score 0 without a sign of why."""
    counts = outcomes.counts(outcomes.weights)
    true, said = (
        [c for c, n in zip(outcomes.classes, counts.tp + own, strict=True) if n]
        for own in (counts.fn, counts.fp)
    )
    true = list(known) or true
    is_fractional = [any(isinstance(label, float) for label in own) for own in (true, said)]
    if is_fractional == [True, False]:
        note(f"the truth has fractional labels that {cells} never has, and each counts as a class")
    if is_fractional == [False, True] or (
        min(len(true), len(said)) > 1 and not set(true) & set(said)
    ):
        raise InputError(
            f"{cells} does not hold the truth's classes: it has {examples(said)}, "
            "and the truth has "
            f"{examples(true)}. Is it a column of scores, or coded in another way?"
        )


def choose_positive(positive: Any, classes: list[Label]) -> tuple[list[Label], int | None]:
    """The classes, with the positive one even if it never occurs, and its place."""
    is_binary = set(classes) <= {0, 1}
    if positive is None and not is_binary:
        return classes, None
    if positive is None:
        positive = True if classes and isinstance(classes[0], bool) else 1
    if (place := find_class(positive, classes)) is not None:
        return classes, place
    if is_binary and (absent := find_class(positive, [0, 1])) is not None:
        return [*classes, type(classes[0])(absent)], len(classes)
    if len(classes) > 1 or str(positive).casefold() == str(classes[0]).casefold():
        raise InputError(
            f"the positive class {quote(positive)} is not among the labels: "
            f"{examples(classes, 20)}." + suggest(str(positive), map(str, classes))
        )
    note(f"the positive class {quote(positive)} never occurs")
    return [*classes, positive], len(classes)


def _is_row(value: Any) -> bool:
    """Whether this is several labels or marks: a collection, an array or a Series."""
    return isinstance(value, Set | list | tuple) or len(getattr(value, "shape", ())) > 0


def _kind(values: Any) -> str:
    if isinstance(values, Cells):
        return "sets" if pa.types.is_large_list(values.values.type) else "labels"
    if len(getattr(values, "shape", ())) == 2:
        return "labels" if values.shape[1] == 1 else "marks"
    if not _is_row(first := next(iter(values))):
        return "labels"
    is_grid = (
        not isinstance(first, Set)
        and len(first) > 1
        and all(isinstance(row, type(first)) and len(row) == len(first) for row in values)
    )
    return "marks" if is_grid and all(cell in (0, 1) for row in values for cell in row) else "sets"


def _from_marks(columns: dict[str, Any]) -> Decisions:
    from scipy.sparse import csr_array

    names = [list(values.columns) for values in columns.values() if hasattr(values, "columns")]
    matrices = []
    for name, values in columns.items():
        grid = (
            values
            if hasattr(values, "tocsr")
            else np.asarray(
                values if hasattr(values, "shape") and len(values.shape) == 2 else list(values)
            )
        )
        if (grid.dtype.kind not in "biuf") or not np.isin(
            (matrix := csr_array(grid)).data, (0, 1)
        ).all():
            raise InputError(f"{name}: a matrix of labels must hold only 0 and 1")
        matrices.append(matrix.astype(np.int64))
    if len({matrix.shape for matrix in matrices}) > 1 or any(own != names[0] for own in names):
        raise InputError("the truth and the predictions must have the same columns, in one order")
    return Decisions(names[0] if names else list(range(matrices[0].shape[1])), matrices, True)


def _from_sets(columns: dict[str, Any], exact: bool) -> Decisions:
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
    classes, codes = encode(flat, exact=exact)
    if not classes:
        raise InputError("no item has a label")
    refuse_scores(classes, flat[-1])
    matrices = [
        _marks(owners(n), own, (len(n), len(classes))) for n, own in zip(sizes, codes, strict=True)
    ]
    return Decisions(classes, matrices, True)


def _marks(rows: Array, classes: Array, shape: tuple[int, int]) -> csr_array:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows), dtype=np.bool_), (rows, classes)), shape).astype(np.int64)


def _same_rows(truth: csr_array, predicted: csr_array) -> Bools:
    return np.asarray(abs(truth - predicted).sum(axis=1) == 0)
