"""Judged documents of all queries at once, and reductions over each query."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ireval.util.arrays import Array, Bools, Floats, Ints, by_group, positions, scan
from ireval.util.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Documents:
    """An element for each document, by query and then by rank.

    `query` numbers the queries from 0 to `queries - 1`, `rank` starts at 1, and `pair` is the
    document's place among the judgments.
    """

    queries: int
    query: Ints
    rank: Ints
    grade: Floats
    pair: Ints

    def __post_init__(self) -> None:
        # Every measure reads these same arrays, so none may change them.
        for array in self.query, self.rank, self.grade, self.pair:
            array.flags.writeable = False

    @cached_property
    def place(self) -> Ints:
        """Each document's number among these documents of its query, from 1."""
        return positions(self.query) + 1

    @cached_property
    def deepest(self) -> int:
        return int(self.rank.max(initial=0))

    def where(self, keep: Bools | Ints) -> Documents:
        keep = keep.nonzero()[0] if keep.dtype == np.bool_ else keep
        return Documents(
            self.queries, self.query[keep], self.rank[keep], self.grade[keep], self.pair[keep]
        )

    def top(self, cutoff: int | Ints | None) -> Documents:
        """The documents down to a rank, which may differ by query. None keeps all."""
        if isinstance(cutoff, np.ndarray):
            return self.where(self.rank <= cutoff[self.query])
        return self if cutoff is None or cutoff >= self.deepest else self.where(self.rank <= cutoff)

    def closed_up(self) -> Documents:
        """The same documents at ranks 1, 2, 3 and so on."""
        return replace(self, rank=self.place)

    def best_first(self, merit: Floats) -> Documents:
        """The same documents, ranked by falling merit."""
        if ((merit[1:] > merit[:-1]) & (self.query[1:] == self.query[:-1])).any():
            return self.where(by_group(self.query, (-merit).argsort())).closed_up()
        return self.closed_up()

    def count(self) -> Ints:
        """The number of documents of each query."""
        return np.bincount(self.query, minlength=self.queries)

    def sum(self, values: Array) -> Floats:
        """Each query's sum of a value for each document."""
        return np.bincount(self.query, values, self.queries).astype(np.float64, copy=False)

    def max(self, values: Array) -> Floats:
        """Each query's largest value, or 0 if that is larger."""
        largest = np.zeros(self.queries)
        np.maximum.at(largest, self.query, values)
        return largest

    def running(self, values: Array, combine: np.ufunc = np.add) -> Floats:
        """For each document, the sum of the values down to it and including its own."""
        return scan(combine, values, self.place - 1)
