"""Runs: loaded whole, or scored as they are read."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import polars as pl

from ireval.choices import DUPLICATES, ORDERS
from ireval.errors import InputError, check_choice, count, quote
from ireval.loaders.batching import over_queries
from ireval.loaders.layouts import RANK_OR_SCORE
from ireval.loaders.names import name_of
from ireval.loaders.opening import open_reader
from ireval.loaders.order import Trend, sort_key
from ireval.loaders.pairs import losers
from ireval.loaders.reading import Reader
from ireval.loaders.roles import Columns
from ireval.loaders.rows import Rows, concat
from ireval.loaders.writing import Writable, nested, tidy
from ireval.sources.origin import Origin
from ireval.util.arrays import ranges
from ireval.util.threads import in_threads

R = TypeVar("R")


class Batches(ABC):
    """A run as batches of whole queries, in rank order if it has ranks."""

    name: str
    origin: Origin

    @abstractmethod
    def map(self, work: Callable[[Rows], R]) -> tuple[list[R], Trend]:
        """`work` on each batch, which may hold repeated documents if they were allowed."""


def without_repeats(rows: Rows, order: str | None) -> Rows:
    """Keep each document's best row. Which is best depends on the order."""
    repeated, firsts = rows.repeats
    if not len(repeated):
        return rows
    return rows.without(losers(repeated, firsts, -sort_key(rows, order)[repeated]))


@dataclass(frozen=True)
class RunStream(Batches):
    """A run that is read and checked anew for each `map`, so that it is never all in memory."""

    name: str
    origin: Origin
    reader: Reader
    duplicates: str

    def map(self, work: Callable[[Rows], R]) -> tuple[list[R], Trend]:
        def check_and_work(rows: Rows) -> tuple[R, Trend, tuple[int, int, int]]:
            counting = _counting(rows) if self.reader.presumes_ranks else (0, 0, 0)
            if rows.ranks is not None and (by_rank := rows.order_by(rows.ranks)) is not None:
                rows = rows.take(by_rank, rows.queries, rows.sizes)
            if self.duplicates == "error":
                self._refuse_repeats(rows)
            return work(rows), Trend.of(rows), counting

        done = over_queries(self.reader, check_and_work)
        if not done:
            raise self.origin.error("the run has no rows")
        results, trends, countings = zip(*done, strict=True)
        trend = Trend.total(list(trends))
        wrong, gaps, steps = map(sum, zip(*countings, strict=True))
        if wrong or gaps > steps / 2:
            raise self.origin.error(RANK_OR_SCORE)
        return list(results), trend

    def _refuse_repeats(self, rows: Rows) -> None:
        repeated, firsts = rows.repeats

        def describe(place: int) -> InputError:
            query, doc = rows.pair(int(firsts[place]))
            first, second = sorted(rows.lines[[firsts[place], repeated[place]]].tolist())
            return self.origin.error(
                f"document {quote(doc)} is ranked twice for query {quote(query)}, here and on "
                f"{self.origin.unit} {first}. Remove one, or keep the better with "
                '--duplicates best (duplicates="best").',
                second,
            )

        self.origin.reject("repeated document", (repeated != firsts).nonzero()[0], describe)


@dataclass(frozen=True, eq=False, repr=False)
class Run(Batches, Writable):
    """A checked run, immutable and reusable. `read_run` makes one."""

    name: str
    origin: Origin
    batches: tuple[Rows, ...]
    trend: Trend

    def __len__(self) -> int:
        return sum(len(without_repeats(rows, None)) for rows in self.batches)

    def __repr__(self) -> str:
        queries, documents = count(len(self.queries), "query"), count(len(self), "document")
        return f"<Run {self.name!r}: {queries}, {documents}>"

    @property
    def queries(self) -> list[str]:
        return [query for rows in self.batches for query in rows.queries.to_list()]

    def map(self, work: Callable[[Rows], R]) -> tuple[list[R], Trend]:
        return list(in_threads(work, self.batches)), self.trend

    def to_polars(self) -> pl.DataFrame:
        return _frame(self._whole(None))

    def to_dict(self, order: str | None = None) -> dict[str, dict[str, float]]:
        """`{query: {document: score}}`. Where ranks or distances decide, they are negated."""
        check_choice("order", order, (None, *ORDERS))
        self.trend.check(order, self.origin.name)
        rows = self._whole(order)
        return nested(rows, pl.Series(0.0 - sort_key(rows, order)))

    def _whole(self, order: str | None) -> Rows:
        return concat([without_repeats(rows, order) for rows in self.batches])

    def _trec_fields(self) -> pl.DataFrame:
        rows = self._whole(None)
        if rows.ranks is None:
            frame = _frame(rows).with_columns(group=np.arange(len(rows.sizes)).repeat(rows.sizes))
            frame = frame.sort("group", "score", "doc_id", descending=[False, True, True])
            # Ranks that went up beside scores that never fall would make the run ambiguous.
            varies = self.trend.falls or self.trend.rises
            frame = frame.with_columns(
                rank=ranges(np.ones_like(rows.sizes), rows.sizes) if varies else 1
            )
        else:
            frame = _frame(replace(rows, values=0.0 - sort_key(rows, None)))
        tag = pl.lit(re.sub(r"[\x00- \ufeff]", "_", self.name) or "run").alias("tag")
        return frame.select("query_id", pl.lit("Q0"), "doc_id", "rank", "score", tag)

    def _fits_dicts(self) -> bool:
        return not (self.trend.has_ranks and (self.trend.rises or self.trend.is_ambiguous))


def read_run(
    source: Any, name: str | None = None, columns: Columns = None, duplicates: str = "error"
) -> Run:
    """Load a run from a path, an open file, dicts, a frame or records.

    `columns` gives a layout that is not recognised. A document that is ranked twice for a query
    is an error, unless `duplicates="best"`, which keeps its best place.
    """
    run = open_run(source, name, columns, duplicates)
    if isinstance(run, Run):
        return run
    batches, trend = run.map(lambda rows: rows)
    return Run(run.name, run.origin, tuple(batches), trend)


def open_run(source: Any, name: str | None, columns: Columns, duplicates: str) -> Run | RunStream:
    check_choice("duplicates", duplicates, DUPLICATES)
    if isinstance(source, Run | RunStream):
        return source if name in (None, source.name) else replace(source, name=str(name))
    reader = open_reader(source, "run", columns)
    if name and reader.origin.name == "the run":
        reader.origin.name = f"the run {quote(name)}"
    return RunStream(name or name_of(source, "run"), reader.origin, reader, duplicates)


def _counting(rows: Rows) -> tuple[int, int, int]:
    """The presumed ranks that do not count up, those that follow a gap, and all of them."""
    assert rows.ranks is not None
    steps = np.diff(rows.ranks)[rows.joined]
    wrong = np.count_nonzero(steps <= 0) + np.count_nonzero(np.rint(rows.ranks) != rows.ranks)
    late = np.count_nonzero(rows.ranks[rows.edges[:-1]] > 1)
    return int(wrong), int(late + np.count_nonzero(steps > 1)), len(rows)


def _frame(rows: Rows) -> pl.DataFrame:
    columns = {"query_id": rows.query_of_each_row(), "doc_id": rows.docs}
    if rows.ranks is not None:
        columns["rank"] = tidy(rows.ranks)
    if rows.values is not None:
        columns["score"] = pl.Series(rows.values.copy())
    return pl.DataFrame(columns)
