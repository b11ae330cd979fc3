"""Predicted labels, reduced to their distinct pairs with the truth and how often each occurs."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ireval.classification.predictions.sampling import Sampling
from ireval.counts import FullCounts
from ireval.typing import Label
from ireval.util import arrow, cached_property
from ireval.util.arrays import Array, Bools, Floats, Ints, changes, offsets, ratio

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DENSE_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class Decisions:
    """Each item's true and predicted class code or, for sets of labels, its row of a matrix.

    `draws` are the outcomes on resampled items. Where a threshold was `found` on these items,
    each draw finds it again.
    """

    classes: list[Label]
    truth: Any
    predicted: Any
    positive: int | None = None
    is_multilabel: bool = False
    sampling: Sampling = field(default_factory=Sampling)
    is_slice: bool = False
    found: bool = False
    draws: Outcomes | None = None

    @cached_property
    def outcomes(self) -> Outcomes:
        return self.beside()[0]

    def beside(self, *others: Decisions) -> list[Outcomes]:
        """Its outcomes and the others', with a row for each combination of all their labels."""
        columns = [self.truth, *(each.predicted for each in (self, *others))]
        distinct = _distinct_sets if self.is_multilabel else _distinct_labels
        frequencies, (truth, *predictions), keys = distinct(columns, len(self.classes))
        weights = rows = None
        if self.sampling.weights is not None or self.sampling.clusters is not None:
            rows = np.unique(keys, return_inverse=True)[1]
            if self.sampling.weights is not None:
                weights = _by_row(rows, self.sampling.weights)
                frequencies = weights.sum(axis=1)
        return [
            Outcomes(self.classes, frequencies, truth, predicted, self.is_multilabel, weights, rows)
            for predicted in predictions
        ]

    def is_like(self, other: Decisions) -> bool:
        return not (self.predicted != other.predicted).sum()

    def take(self, rows: Ints) -> Decisions:
        """A slice of the items, at the same threshold."""
        truth, predicted, sampling = (
            self.truth[rows],
            self.predicted[rows],
            self.sampling.take(rows),
        )
        return Decisions(
            self.classes, truth, predicted, self.positive, self.is_multilabel, sampling, True
        )


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The distinct pairs of true and predicted labels, and how often each occurs.

    `truth` and `predicted` have a row for each pair, with a 1 in the column of each of its
    classes. With sampling weights, a frequency is the sum of a row of `weights`, which holds
    the weight of each item that has this pair. Resampled frequencies have a row for each draw.
    """

    classes: list[Label]
    frequencies: Array
    truth: csr_array
    predicted: csr_array
    is_multilabel: bool
    weights: csr_array | None = None
    rows: Ints | None = None  # each item's, if there are weights or clusters

    @cached_property
    def hits(self) -> csr_array:
        hits: csr_array = self.truth * self.predicted
        return hits

    @cached_property
    def is_right(self) -> Bools:
        return np.asarray(abs(self.truth - self.predicted).sum(axis=1) == 0)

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

    def influence(self, changes: Floats) -> Floats:
        """Each item's part in a statistic's error, from the change if one like it is left out."""
        own = changes[self.rows]
        if self.weights is not None:
            own = own * self.weights.sum(axis=0) / (self.squares / self.frequencies)[self.rows]
        return np.asarray(own.mean() - own)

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
        truth = one_hot(np.tile(classes, 2), size)
        predicted = one_hot(np.append(classes, np.roll(classes, 1)), size)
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


def without_rounding(counts: FullCounts) -> FullCounts:
    """Set to 0 the counts that are only floating-point error, so that 0/0 stays undefined."""
    if counts.tp.dtype.kind != "f":
        return counts
    error = 1e-13 * (counts.tp + counts.fp + counts.fn + counts.tn)

    def cleaned(values: Array) -> Array:
        return np.where(np.abs(values) < error, 0.0, values)

    return FullCounts(
        cleaned(counts.tp), cleaned(counts.fp), cleaned(counts.fn), tn=cleaned(counts.tn)
    )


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
    return frequencies, [one_hot(codes, size) for codes in np.unravel_index(cells, shape)], keys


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


def one_hot(codes: Array, size: int) -> csr_array:
    """A row for each class code, with a 1 in that column. The code `size` gives an empty row."""
    from scipy.sparse import csr_array

    has_label = codes < size
    columns = codes[has_label]
    return csr_array(
        (np.ones_like(columns), columns, offsets(has_label.astype(np.int64))), (len(codes), size)
    )
