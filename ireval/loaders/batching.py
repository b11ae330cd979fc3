"""From parts cut at any line to batches of whole queries."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from ireval.data.rows import Rows, concat, mended
from ireval.loaders.reading import Reader
from ireval.sources.table import PART_ROWS
from ireval.util.arrays import by_group, offsets
from ireval.util.threads import in_threads

R = TypeVar("R")
BUCKET_BITS = 6


class _Scattered(Exception):
    """A query came back after another."""


def over_queries(reader: Reader, work: Callable[[Rows], R]) -> list[R]:
    """`work` on batches in which each query is one whole group.

    Input that is grouped by query streams through. Any other is read again, and held in memory.
    """
    if reader.is_grouped:  # Python's own objects, which threads would only take turns to read
        return [work(job()) for job in reader.jobs()]
    try:
        with closing(in_threads(lambda job: job(), reader.jobs())) as parts:
            return list(in_threads(lambda pieces: work(mended(pieces)), _stitched(parts)))
    except _Scattered:
        if reader.origin.faults:
            reader.origin.faults.clear()
    return list(
        in_threads(lambda pieces: work(_widened(concat(pieces)).grouped()), _bucketed(reader))
    )


def _stitched(parts: Iterable[Rows]) -> Iterator[list[Rows]]:
    """Each part's last query waits for the next part, which may go on with it."""
    seen: set[str] = set()
    waiting: list[Rows] = []
    held: Rows | None = None
    latest = None
    for part in parts:
        if not (groups := len(part.sizes)):
            continue
        queries = part.queries.to_list()
        goes_on = latest == queries[0]
        expected = len(seen) + groups - goes_on
        seen.update(queries)
        if len(seen) != expected:
            raise _Scattered
        if held is not None:
            if (last := len(held.sizes) - 1) or not goes_on:
                last += not goes_on
                yield [*waiting, held.slice_groups(0, last)]
                waiting, held = [], held.slice_groups(last, len(held.sizes))
            waiting += [held] * goes_on
        held, latest = part, queries[-1]
    if held is not None:
        yield [*waiting, held]


def _bucketed(reader: Reader) -> Iterator[list[Rows]]:
    """Deal the queries into buckets, and give enough buckets at a time to be worth a batch."""

    def deal(job: Callable[[], Rows]) -> list[Rows]:
        part = job()
        buckets = (part.queries.as_text.hash() >> np.uint64(64 - BUCKET_BITS)).view(np.int64)
        edges = offsets(np.bincount(buckets, minlength=1 << BUCKET_BITS)).tolist()
        part = _narrowed(part.take_groups(by_group(buckets)))
        return [part.slice_groups(start, stop) for start, stop in pairwise(edges)]

    pieces: list[Rows] = []
    for bucket in zip(*in_threads(deal, reader.jobs()), strict=True):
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
