"""From parts cut at any line to batches of whole queries."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from ireval.data.rows import Rows, concat, merge_split_queries
from ireval.loaders.reading import Reader
from ireval.sources.table import PART_ROWS
from ireval.util.arrays import by_group, offsets
from ireval.util.threads import Turns, in_threads

R = TypeVar("R")
BUCKET_BITS = 6


class _Scattered(Exception):
    """A query came back after another."""


def over_queries(reader: Reader, work: Callable[[Rows], R]) -> list[R]:
    """`work` on batches in which each query is one whole group.

    Input that is grouped by query streams through. Any other is read again, and held in memory.
    """
    if reader.is_grouped:
        return [work(job()) for job in reader.jobs()]
    reader.origin.start_reading()
    try:
        return _streamed(reader, work)
    except _Scattered:
        reader.origin.start_reading()
    return list(
        in_threads(lambda pieces: work(_widened(concat(pieces)).grouped()), _bucketed(reader))
    )


def _streamed(reader: Reader, work: Callable[[Rows], R]) -> list[R]:
    stitcher, turns = _Stitcher(), Turns()

    def read_and_work(numbered: tuple[int, Callable[[], Rows]]) -> list[R]:
        number, job = numbered
        part = None
        try:
            part = job()
        finally:  # a part that fails takes its turn too, or the later ones would wait for ever
            with turns.take(number):
                pieces = [] if part is None else stitcher.add(part)
        return [work(merge_split_queries(pieces))] if pieces else []

    done = in_threads(read_and_work, enumerate(reader.jobs()), reader.is_python)
    results = [result for own in done for result in own]
    if stitcher.waiting:
        results.append(work(merge_split_queries(stitcher.waiting)))
    return results


class _Stitcher:
    """Holds back each part's last query, which the next part may go on with."""

    def __init__(self) -> None:
        self.waiting: list[Rows] = []
        self.latest: str | None = None
        self.seen: set[str] = set()

    def add(self, part: Rows) -> list[Rows]:
        """The pieces of the queries that are now whole."""
        if not (groups := len(part.sizes)):
            return []
        queries = part.queries.to_list()
        expected = len(self.seen) + groups - (queries[0] == self.latest)
        self.seen.update(queries)
        if len(self.seen) != expected:
            raise _Scattered
        if queries == [self.latest]:
            self.waiting.append(part)
            return []
        whole = self.waiting + ([part.slice_groups(0, groups - 1)] if groups > 1 else [])
        self.waiting, self.latest = [part.slice_groups(groups - 1, groups)], queries[-1]
        return whole


def _bucketed(reader: Reader) -> Iterator[list[Rows]]:
    """Deal the queries into buckets, and give enough buckets at a time to be worth a batch."""

    def deal(job: Callable[[], Rows]) -> list[Rows]:
        part = job()
        buckets = (part.queries.as_text.hash() >> np.uint64(64 - BUCKET_BITS)).view(np.int64)
        edges = offsets(np.bincount(buckets, minlength=1 << BUCKET_BITS)).tolist()
        part = _narrowed(part.take_groups(by_group(buckets)))
        return [part.slice_groups(start, stop) for start, stop in pairwise(edges)]

    pieces: list[Rows] = []
    for bucket in zip(*in_threads(deal, reader.jobs(), reader.is_python), strict=True):
        pieces += (piece for piece in bucket if len(piece.sizes))
        if sum(map(len, pieces)) >= PART_ROWS // 2:
            yield pieces
            pieces = []
    if pieces:
        yield pieces


def _narrowed(rows: Rows) -> Rows:
    """The same numbers in half the bytes where they fit, since the whole run will be held."""

    def narrow(numbers: Any, kind: type[np.generic]) -> Any:
        with np.errstate(over="ignore"):
            return (
                short
                if numbers is not None and ((short := numbers.astype(kind)) == numbers).all()
                else numbers
            )

    return replace(
        rows,
        sizes=narrow(rows.sizes, np.int32),
        lines=narrow(rows.lines, np.int32),
        ranks=narrow(rows.ranks, np.float32),
    )


def _widened(rows: Rows) -> Rows:
    ranks = None if rows.ranks is None else rows.ranks.astype(np.float64)
    return replace(
        rows, sizes=rows.sizes.astype(np.int64), lines=rows.lines.astype(np.int64), ranks=ranks
    )
