"""Rows of qrels or of a run in groups that each belong to one query, and a matrix as such rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ireval.data.ids import HashedIds, Ids, PythonIds, TextIds, concat_ids, hashed
from ireval.data.pairs import HashIndex, Index, KeyIndex
from ireval.util import arrow, cached_property
from ireval.util.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    as_matrix,
    by_group,
    changes,
    inverse,
    offsets,
    owners,
    positions,
    ranges,
)
from ireval.util.arrow import Column

COLUMNS = ("docs", "lines", "values", "ranks", "subtopics", "starts", "ends", "texts")

CELLS_AT_ONCE = 1 << 20
# With more wanted documents than this for each query, sorting a batch is quicker than counting.
MAX_COUNTED = 64


class Standing(NamedTuple):
    """Where some rows stand in their groups, before ties are broken."""

    better: Ints  # for each of them, the number of rows with a better key
    tied: Ints  # all the rows of each tie that holds one of them, tie by tie
    sizes: Ints  # of those ties


@dataclass(frozen=True, eq=False)
class Rows:
    """`queries` and `sizes` have an element for each group, and the others one for each row.

    `values` are scores or grades. A group may be empty, and a query may have several groups.
    A span has `starts`, `ends` and perhaps `texts`. A passage that has only text has it in `docs`.
    """

    queries: Ids
    sizes: Ints
    docs: Ids
    lines: Ints
    values: Floats | None = None
    ranks: Array | None = None
    subtopics: Ids | None = None
    starts: Ints | None = None
    ends: Ints | None = None
    texts: Ids | None = None
    is_listed: bool = False  # whether the ranks are places in a list, which then decide ties

    def __len__(self) -> int:
        return len(self.lines)

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the cached index, which is quicker to rebuild than to send.
        columns = (getattr(self, name) for name in COLUMNS)
        return Rows, (self.queries, self.sizes, *columns, self.is_listed)

    @cached_property
    def edges(self) -> Ints:
        """The first row of each group, and then the number of rows."""
        return offsets(self.sizes)

    @cached_property
    def index(self) -> Index:
        docs, values = self.docs, self.values
        if not isinstance(docs, PythonIds) or values is None:
            return HashIndex(self.sizes, hashed(docs))
        if len(docs.collections) == len(self.sizes):
            return KeyIndex(docs, self.edges, values, self.by_falling_value)
        # Groups have been merged, so a document may be in two dicts of one query.
        return HashIndex(self.sizes, docs.as_text)

    @cached_property
    def by_falling_value(self) -> Ints | None:
        """The rows by falling value inside each group, or None if they already are."""
        assert self.values is not None
        if not ((self.values[1:] > self.values[:-1]) & self.joined).any():
            return None
        return self.order_by(-self.values)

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

    def query_of_each_row(self) -> Column:
        return arrow.take(self.queries.to_arrow(), owners(self.sizes))

    def take(self, rows: Ints, queries: Ids, sizes: Ints) -> Rows:
        """These rows, in new groups."""

        def taken(column: Any) -> Any:
            if getattr(column, "strides", None) == (0,):  # a constant, which `take` would spell out
                return np.broadcast_to(column[:1], len(rows))
            return column.take(rows)

        return self._with(queries, sizes, taken)

    def take_groups(self, groups: Ints) -> Rows:
        sizes = self.sizes[groups]
        return self.take(ranges(self.edges[groups], sizes), self.queries.take(groups), sizes)

    def only(self, queries: list[str]) -> Rows:
        return self.take_groups(arrow.is_in(self.queries.to_arrow(), queries).nonzero()[0])

    def slice_groups(self, start: int, stop: int) -> Rows:
        first, last = int(self.edges[start]), int(self.edges[stop])

        def cut(column: Any) -> Any:
            return column.slice(first, last) if isinstance(column, Ids) else column[first:last]

        return self._with(self.queries.slice(start, stop), self.sizes[start:stop], cut)

    def without(self, rows: Ints) -> Rows:
        if not len(rows):
            return self
        sizes = self.sizes - np.bincount(self.group_of(rows), minlength=len(self.sizes))
        return self.take(np.delete(np.arange(len(self)), rows), self.queries, sizes)

    def order_by(self, key: Floats) -> Ints | None:
        """The rows by rising key inside each group, or None if they already are."""
        if not ((key[1:] < key[:-1]) & self.joined).any():
            return None
        if (matrix := as_matrix(key, self.sizes)) is not None:
            return (matrix.argsort() + self.edges[:-1, np.newaxis]).ravel()
        return by_group(owners(self.sizes), key.argsort())

    def break_ties(self, rows: Ints, ties: Ints, second_key: Floats | None = None) -> Ints:
        """These rows in order, tie by tie: by a second key, then as listed or by falling id."""
        if self.is_listed and self.ranks is not None:
            order = self.ranks[rows].argsort(kind="stable")
        else:
            order = self.docs.falling_order(rows, ties)
        if second_key is not None:
            order = order[second_key[rows[order]].argsort(kind="stable")]
        return rows[by_group(ties, order)]

    def leading(self, key: Floats, depth: int | None) -> tuple[Ints, Bools]:
        """The rows by rising key inside each group, and whether each ties with the one before.

        With a depth, they go down to the end of the tie that holds it.
        """
        order = self.order_by(key)
        if order is None:
            order = np.arange(len(self))
        else:
            key = key[order]
        is_tied = np.zeros(len(self), dtype=np.bool_)
        np.logical_and(key[1:] == key[:-1], self.joined, out=is_tied[1:])
        if depth is None or depth >= self.sizes.max(initial=0):
            return order, is_tied
        sizes = self.sizes[self.sizes > 0]
        lasts = offsets(sizes)[:-1] + np.minimum(sizes, depth) - 1
        kept = (key <= key[lasts].repeat(sizes)).nonzero()[0]
        return order[kept], is_tied[kept]

    def standing(self, wanted: Ints, key: Floats, falling: bool) -> Standing:
        """Where the wanted rows stand when each group is ranked by rising, or `falling`, key."""
        if falling and key is self.values:
            order = self.by_falling_value
        else:
            order = self.order_by(-key if falling else key)
        places = wanted
        if order is not None:
            key, places = key[order], inverse(order)[wanted]
        tied = np.zeros(len(self) + 1, dtype=np.bool_)  # with the place before
        np.logical_and(key[1:] == key[:-1], self.joined, out=tied[1:-1])
        better = places - self.edges[self.group_of(wanted)]
        in_ties = (tied[places] | tied[places + 1]).nonzero()[0]
        if not len(in_ties):
            return Standing(better, in_ties, in_ties)
        edges = (~tied).nonzero()[0]
        ties = edges.searchsorted(places[in_ties], side="right") - 1
        better[in_ties] -= places[in_ties] - edges[ties]
        ties.sort()
        ties = ties[changes(ties)]
        sizes = edges[ties + 1] - edges[ties]
        slots = ranges(edges[ties], sizes)
        return Standing(better, slots if order is None else order[slots], sizes)

    def detached(self) -> Rows:
        """The same rows, safe from later changes to the caller's dicts."""
        docs = self.docs.detached()
        return self if docs is self.docs else replace(self, docs=docs)

    def grouped(self) -> Rows:
        """The same rows with one group for each query. A query's rows keep their order."""
        queries, codes = arrow.codes(self.queries.to_arrow())
        if len(queries) == len(codes):
            return self
        order = by_group(codes)
        firsts = changes(codes[order]).nonzero()[0]
        rows = ranges(self.edges[order], self.sizes[order])
        return self.take(rows, TextIds(queries), np.add.reduceat(self.sizes[order], firsts))

    def _with(self, queries: Ids, sizes: Ints, change: Callable[[Any], Any]) -> Rows:
        columns = ((name, getattr(self, name)) for name in COLUMNS)
        changed = {name: change(own) for name, own in columns if own is not None}
        return Rows(queries, sizes, **changed, is_listed=self.is_listed)


def concat(pieces: Sequence[Rows]) -> Rows:
    def join(name: str) -> Any:
        columns = [getattr(piece, name) for piece in pieces]
        if isinstance(columns[0], Ids):
            return concat_ids(columns)
        return None if columns[0] is None else np.concatenate(columns)

    if len(pieces) == 1:
        return pieces[0]
    columns = {name: join(name) for name in ("queries", "sizes", *COLUMNS)}
    return Rows(**columns, is_listed=pieces[0].is_listed)


def merge_split_queries(pieces: Sequence[Rows]) -> Rows:
    """Consecutive pieces as one, without a break in a query that runs from one into the next."""
    rows = concat(pieces)
    if len(pieces) == 1:
        return rows
    starts = arrow.changes(rows.queries.to_arrow()).nonzero()[0]
    return replace(
        rows, queries=rows.queries.take(starts), sizes=np.add.reduceat(rows.sizes, starts)
    )


@dataclass(frozen=True, eq=False)
class Matrix:
    """A row for each query and a column for each document. It gives batches of whole rows."""

    scores: Array
    queries: Ids
    docs: HashedIds

    def __iter__(self) -> Iterator[Rows]:
        height, width = self.scores.shape
        step = max(1, CELLS_AT_ONCE // width)
        for start in range(0, height, step):
            block = self.scores[start : start + step]
            kind: Any = np.float32 if block.dtype == np.float32 else np.float64
            yield MatrixRows(
                self.queries.slice(start, start + len(block)),
                np.full(len(block), width),
                ColumnIds(self, len(block)),
                np.broadcast_to(0, block.size),
                np.ascontiguousarray(block, kind).ravel(),
            )

    @cached_property
    def index(self) -> HashIndex:
        """Finds a document's column."""
        return HashIndex.of(self.docs)

    @cached_property
    def places_by_id(self) -> Ints:
        """Each column's place when the ids go from greatest to least."""
        return inverse(self.docs.falling_order(np.arange(len(self.docs))))


@dataclass(frozen=True, eq=False)
class Axes:
    """The ids that were given for an array's rows and columns, and a matrix's width."""

    queries: Ids | None = None
    docs: Ids | None = None
    width: int | None = None


class ColumnIds(Ids, Index):
    """The documents of some rows of a matrix, where the column is the id."""

    def __init__(self, matrix: Matrix, height: int) -> None:
        self.matrix, self.height, self.width = matrix, height, len(matrix.docs)

    def __len__(self) -> int:
        return self.height * self.width

    def take(self, rows: Ints) -> Ids:
        return self.matrix.docs.take(rows % self.width)

    def to_arrow(self) -> Column:
        return arrow.concat([self.matrix.docs.to_arrow()] * self.height)

    def falling_order(self, rows: Ints, ties: Ints | None = None) -> Ints:
        return by_group(self.matrix.places_by_id[rows % self.width])

    def find(self, groups: Ints, ids: Ids, picks: Ints) -> tuple[Ints, Ints]:
        columns = self.matrix.index.places(self.matrix.docs.converted(ids).take(picks))
        found = (columns >= 0).nonzero()[0]
        return picks[found], groups[found] * self.width + columns[found]


class MatrixRows(Rows):
    """Whole rows of a matrix. A document's rank is a count of the better scores in its row."""

    docs: ColumnIds

    @cached_property
    def index(self) -> Index:
        return self.docs

    def standing(self, wanted: Ints, key: Floats, falling: bool) -> Standing:
        height, width = self.docs.height, self.docs.width
        if len(wanted) > MAX_COUNTED * height:
            return super().standing(wanted, key, falling)
        block, is_better = key.reshape(height, width), np.greater if falling else np.less

        # Wanted rows that tie with each other are counted once.
        order = np.lexsort((key[wanted], wanted // width))
        groups, limits = wanted[order] // width, key[wanted[order]]
        is_new = changes(groups) | changes(limits)
        groups, limits = groups[is_new], limits[is_new, np.newaxis]

        # Each turn takes one score from every query that has another.
        turns, better = positions(groups), np.empty(len(groups), dtype=np.int64)
        tied, sizes = [wanted[:0]], [wanted[:0]]
        for turn in range(turns.max(initial=-1) + 1):
            now = (turns == turn).nonzero()[0]
            scores = block if len(now) == height else block[groups[now]]
            better[now] = _count_in_rows(is_better(scores, limits[now]))
            is_equal = scores == limits[now]
            if np.count_nonzero(is_equal) > len(now):
                rows, columns = np.divmod(is_equal.ravel().nonzero()[0], width)
                tied.append(groups[now[rows]] * width + columns)
                sizes.append(np.bincount(rows))
        own = (is_new.cumsum() - 1)[inverse(order)]
        return Standing(better[own], np.concatenate(tied), np.concatenate(sizes))


def _count_in_rows(marks: Bools) -> Ints:
    """As bits, the marks are counted several times as fast as `count_nonzero` does by axis."""
    counts: Ints = np.bitwise_count(np.packbits(marks, axis=1)).sum(axis=1, dtype=np.uint32)
    return counts
