"""Rows of qrels or of a run, in groups that each belong to one query."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from ireval.data.pairs import PairIndex
from ireval.sources.cells import interned
from ireval.util.arrays import Bools, Floats, Ints, by_group, changes, offsets, owners, ranges
from ireval.util.lazy import cached_property

COLUMNS = ("docs", "lines", "values", "ranks", "subtopics")


@dataclass(frozen=True, eq=False)
class Rows:
    """`queries` and `sizes` have an element for each group, and the others one for each row.

    `values` are scores or grades. A group may be empty, and a query may have several groups.
    """

    queries: pl.Series
    sizes: Ints
    docs: pl.Series
    lines: Ints
    values: Floats | None = None
    ranks: Floats | None = None
    subtopics: pl.Series | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the cached hashes, which another version of polars would not reproduce.
        return Rows, (self.queries, self.sizes, *(getattr(self, name) for name in COLUMNS))

    @cached_property
    def edges(self) -> Ints:
        return offsets(self.sizes)

    @cached_property
    def index(self) -> PairIndex:
        return PairIndex(self.sizes, self.docs)

    @cached_property
    def repeats(self) -> tuple[Ints, Ints]:
        return self.index.repeats()

    @cached_property
    def joined(self) -> Bools:
        """Whether each row but the last is in the same group as the next."""
        follows = np.ones(len(self) + 1, dtype=np.bool_)
        follows[self.edges] = False
        return follows[1:-1]

    def group_of(self, rows: Ints) -> Ints:
        return self.edges.searchsorted(rows, side="right") - 1

    def pair(self, row: int) -> tuple[str, str]:
        return self.queries[int(self.group_of(np.array(row)))], self.docs[row]

    def query_of_each_row(self) -> pl.Series:
        return self.queries[owners(self.sizes)]

    def take(self, rows: Ints, queries: pl.Series, sizes: Ints) -> Rows:
        """These rows, in new groups."""
        return self._with(queries, sizes, lambda column: column[rows])

    def take_groups(self, groups: Ints) -> Rows:
        sizes = self.sizes[groups]
        return self.take(ranges(self.edges[groups], sizes), self.queries[groups], sizes)

    def only(self, queries: list[str]) -> Rows:
        wanted = pl.Series(queries, dtype=pl.String).implode()
        return self.take_groups(self.queries.is_in(wanted).to_numpy().nonzero()[0])

    def slice_groups(self, start: int, stop: int) -> Rows:
        rows = slice(int(self.edges[start]), int(self.edges[stop]))
        return self._with(self.queries[start:stop], self.sizes[start:stop], lambda c: c[rows])

    def without(self, rows: Ints) -> Rows:
        if not len(rows):
            return self
        sizes = self.sizes - np.bincount(self.group_of(rows), minlength=len(self.sizes))
        return self.take(np.delete(np.arange(len(self)), rows), self.queries, sizes)

    def order_by(self, key: Floats) -> Ints | None:
        """The rows by rising key inside each group, or None if they already are."""
        if not ((key[1:] < key[:-1]) & self.joined).any():
            return None
        return by_group(owners(self.sizes), key.argsort())

    def grouped(self) -> Rows:
        """The same rows with one group for each query. A query's rows keep their order."""
        if self.queries.dtype == pl.String and self.queries.n_unique() == len(self.queries):
            return self
        codes = interned(self.queries).to_physical().to_numpy()
        order = by_group(codes)
        firsts = changes(codes[order]).nonzero()[0]
        rows = ranges(self.edges[order], self.sizes[order])
        queries = self.queries[order[firsts]].cast(pl.String)
        return self.take(rows, queries, np.add.reduceat(self.sizes[order], firsts))

    def _with(self, queries: pl.Series, sizes: Ints, change: Callable[[Any], Any]) -> Rows:
        columns = ((name, getattr(self, name)) for name in COLUMNS)
        return Rows(queries, sizes, **{name: change(c) for name, c in columns if c is not None})


def concat(pieces: Sequence[Rows]) -> Rows:
    def join(name: str) -> Any:
        columns = [getattr(piece, name) for piece in pieces]
        if isinstance(columns[0], pl.Series):
            return pl.concat(columns, rechunk=True)
        return None if columns[0] is None else np.concatenate(columns)

    return pieces[0] if len(pieces) == 1 else Rows(*map(join, ("queries", "sizes", *COLUMNS)))


def mended(pieces: Sequence[Rows]) -> Rows:
    """Consecutive pieces as one, without a break in a query that runs from one into the next."""
    rows = concat(pieces)
    if len(pieces) == 1:
        return rows
    starts = np.append(True, (rows.queries[1:] != rows.queries[:-1]).to_numpy()).nonzero()[0]
    return replace(rows, queries=rows.queries[starts], sizes=np.add.reduceat(rows.sizes, starts))
