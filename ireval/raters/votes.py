"""Votes, as counts for each item and class."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ireval.errors import InputError, count
from ireval.typing import Label
from ireval.util.arrays import Array, Floats, changes, offsets, stretches
from ireval.util.arrow import Column
from ireval.util.lazy import cached_property

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_DENSE_CELLS = 30_000_000


class Ballot(NamedTuple):
    """One rater's votes: the items' places, and the class that each was given."""

    items: Array
    labels: Array


@dataclass(frozen=True, eq=False, repr=False)
class Votes:
    """`counts` has a row for each item and a column for each class, and holds only what occurs.

    `ballots` says who voted how, where that is known. `values` places the classes on a line,
    where they are numbers or were given in order.
    """

    items: Column
    classes: list[Label]
    counts: csr_array
    ballots: dict[str, Ballot]
    is_ordered: bool = False

    @classmethod
    def of(
        cls,
        items: Column,
        classes: list[Label],
        ballots: dict[str, Ballot],
        is_ordered: bool = False,
    ) -> Votes:
        size = len(classes)
        kind: Any = np.int32 if len(items) * size < 2**31 else np.int64
        cells = np.concatenate(
            [
                own.items.astype(kind) * kind(size) + own.labels.astype(kind)
                for own in ballots.values()
            ]
        )
        if len(items) * size <= min(4 * len(cells), MAX_DENSE_CELLS):
            tally = np.bincount(cells)
            cells = tally.nonzero()[0]
            numbers = tally[cells]
        else:
            cells.sort()
            starts, numbers = stretches(changes(cells))
            cells = cells[starts]
        return cls(items, classes, sparse(cells, numbers, (len(items), size)), ballots, is_ordered)

    def __len__(self) -> int:
        return len(self.items)

    def __repr__(self) -> str:
        return f"<Votes: {self.description}>"

    @property
    def description(self) -> str:
        raters = f" by {count(len(self.ballots), 'rater')}" * bool(self.ballots)
        return (
            f"{count(int(self.totals.sum()), 'vote')}{raters} on {count(len(self), 'item')}, "
            f"in {count(len(self.classes), 'class')}"
        )

    @cached_property
    def totals(self) -> Floats:
        """Each item's number of votes."""
        return np.asarray(self.counts @ np.ones(len(self.classes)))

    @cached_property
    def owner(self) -> Array:
        """The item of each cell of `counts.data`."""
        return np.arange(len(self)).repeat(np.diff(self.counts.indptr))

    @property
    def are_numbers(self) -> bool:
        return not any(isinstance(label, str) for label in self.classes)

    def values(self, purpose: str) -> Floats:
        if self.are_numbers:
            return np.array(self.classes, dtype=np.float64)
        if not self.is_ordered:
            raise InputError(
                f"{purpose} needs labels that are numbers, or their order: "
                "give --classes (classes=)"
            )
        return np.arange(len(self.classes), dtype=np.float64)

    def per_item(self, cells: Array) -> Floats:
        """Each item's sum of a value for each cell."""
        return np.bincount(self.owner, cells, len(self)).astype(np.float64, copy=False)

    def most(self) -> Floats:
        """Each item's largest count."""
        largest = np.zeros(len(self))
        np.maximum.at(largest, self.owner, self.counts.data)
        return largest


def checked(votes: object) -> Votes:
    if not isinstance(votes, Votes):
        raise InputError(
            f"expected the result of read_votes or from_counts, not a {type(votes).__name__}"
        )
    return votes


def sparse(cells: Array, numbers: Array, shape: tuple[int, int]) -> csr_array:
    """A matrix from its flat positions, in order, and their counts."""
    from scipy.sparse import csr_array

    rows = cells // shape[1]
    starts = offsets(np.bincount(rows, minlength=shape[0]))
    return csr_array((numbers.astype(np.float64), cells - rows * shape[1], starts), shape)
