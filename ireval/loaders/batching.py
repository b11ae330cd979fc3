"""From parts cut at any line to batches of whole queries."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from ireval.arrays import by_group, offsets
from ireval.loaders.reading import Reader
from ireval.loaders.rows import Rows, concat, interned
from ireval.sources.table import PART_ROWS
from ireval.threads import in_threads

R = TypeVar("R")
BUCKETS = 256


class _Scattered(Exception):
    """A query came back after another."""


def over_queries(reader: Reader, work: Callable[[Rows], R]) -> list[R]:
    """`work` on batches in which each query is one whole group.

    Input that is grouped by query streams through. Any other is read again, and held in memory.
    """
    try:
        with closing(in_threads(lambda job: job(), reader.jobs())) as parts:
            return list(in_threads(lambda pieces: work(_mended(pieces)), _stitched(parts)))
    except _Scattered:
        if reader.origin.faults:
            reader.origin.faults.clear()
    return list(in_threads(lambda pieces: work(concat(pieces).grouped()), _bucketed(reader)))


def _stitched(parts: Iterable[Rows]) -> Iterator[list[Rows]]:
    """Each part's last query waits for the next part, which may go on with it."""
    seen: set[str] = set()
    waiting: list[Rows] = []
    held: Rows | None = None
    for part in parts:
        if not (groups := len(part.sizes)):
            continue
        goes_on = held is not None and held.queries[-1] == part.queries[0]
        expected = len(seen) + groups - goes_on
        seen.update(part.queries.to_list())
        if len(seen) != expected:
            raise _Scattered
        if held is not None:
            if (last := len(held.sizes) - 1) or not goes_on:
                last += not goes_on
                yield [*waiting, held.slice_groups(0, last)]
                waiting, held = [], held.slice_groups(last, len(held.sizes))
            waiting += [held] * goes_on
        held = part
    if held is not None:
        yield [*waiting, held]


def _mended(pieces: list[Rows]) -> Rows:
    """Join pieces of which all but the last hold only the start of its first query."""
    *starts, last = pieces
    if not starts:
        return last
    sizes = last.sizes.copy()
    sizes[0] += sum(map(len, starts))
    return replace(concat(pieces), queries=last.queries, sizes=sizes)


def _bucketed(reader: Reader) -> Iterator[list[Rows]]:
    """Deal the queries into buckets, and give about a part's worth of buckets at a time."""
    categories = pl.Categories.random()

    def deal(job: Callable[[], Rows]) -> tuple[Rows, list[int]]:
        part = job()
        part = replace(part, queries=interned(part.queries, categories))
        buckets = part.queries.to_physical().to_numpy() % BUCKETS
        edges = offsets(np.bincount(buckets, minlength=BUCKETS))
        return part.take_groups(by_group(buckets)), edges.tolist()

    dealt = list(in_threads(deal, reader.jobs()))
    step = max(1, BUCKETS * PART_ROWS // max(1, sum(len(part) for part, _ in dealt)))
    for start in range(0, BUCKETS, step):
        stop = min(start + step, BUCKETS)
        pieces = [part.slice_groups(edges[start], edges[stop]) for part, edges in dealt]
        if any(len(piece.sizes) for piece in pieces):
            yield pieces
