"""Runs: loaded whole, or scored as they are read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from ireval.data.batches import Batches, RunData, origin_of_run
from ireval.data.order import Trend
from ireval.data.rows import Rows
from ireval.data.run import Run
from ireval.errors import InputError, quote
from ireval.loaders.batching import over_queries
from ireval.loaders.layouts import RANK_OR_SCORE
from ireval.loaders.names import name_of
from ireval.loaders.opening import open_reader
from ireval.loaders.options import ReadOptions
from ireval.loaders.reading import Reader
from ireval.sources.origin import Origin
from ireval.typing import Columns, Duplicates, RunSource
from ireval.util.keywords import checks_keywords

R = TypeVar("R")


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


@checks_keywords()
def read_run(
    source: RunSource,
    name: str | None = None,
    columns: Columns | None = None,
    duplicates: Duplicates = "error",
) -> Run:
    """Load and check one system's rankings.

    Scoring does not need this: `evaluate` takes the same sources, and streams a file.

    Parameters
    ----------
    source : path, open file, dicts, frame or records
        A file's content tells its format. In dicts, each query has `{document: score}`, a list
        of documents in order, or a list of pairs or of hits.
    name : str, optional
        The system's name in tables. By default that of the file.
    columns : str, list or dict, optional
        A layout that is not recognised: the role of each column, as in
        `"query_id doc_id rank score"`, or roles mapped to a header's names.
    duplicates : {"error", "best"}
        For a document that a query has twice: stop, or keep its best place.

    Returns
    -------
    Run

    Examples
    --------
    >>> import ireval
    >>> ireval.read_run("runs/news/bm25.txt")
    <Run 'bm25': 40 queries, 2,000 documents>
    """
    options = ReadOptions(run_columns=columns, duplicates=duplicates)
    return Run(in_memory(open_run(source, name, options)))


def open_run(source: Any, name: str | None, options: ReadOptions) -> RunData | RunStream:
    if isinstance(source, Run):
        source = source._data
    if isinstance(source, RunData | RunStream):
        return source if name in (None, source.name) else replace(source, name=str(name))
    reader = open_reader(source, "run", options)
    if reader.origin.name == "the run":
        reader.origin.name = origin_of_run(name).name
    return RunStream(name or name_of(source, "run"), reader.origin, reader, options.duplicates)


def in_memory(run: Batches) -> RunData:
    if isinstance(run, RunData):
        return run
    batches, trend = run.map(Rows.detached)
    return RunData(run.name, run.origin, tuple(batches), trend)


def _counting(rows: Rows) -> tuple[int, int, int]:
    """The presumed ranks that do not count up, those that follow a gap, and all of them."""
    assert rows.ranks is not None
    steps = np.diff(rows.ranks)[rows.joined]
    wrong = np.count_nonzero(steps <= 0) + np.count_nonzero(np.rint(rows.ranks) != rows.ranks)
    late = np.count_nonzero(rows.ranks[rows.edges[:-1]] > 1)
    return int(wrong), int(late + np.count_nonzero(steps > 1)), len(rows)
