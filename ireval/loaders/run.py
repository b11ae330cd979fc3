"""Opening a run, which is checked batch by batch as it is read, or loaded whole."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from ireval.data.batches import Batches, RunData, Trend, origin_of_run
from ireval.data.rows import Rows, concat, merge_split_queries
from ireval.data.run import Run
from ireval.errors import InputError, examples, quote
from ireval.loaders.names import name_of
from ireval.loaders.opening import is_trec_run, open_reader
from ireval.loaders.reading import (
    Reader,
    TableReader,
    advice_on_systems,
    has_systems,
    split_systems,
)
from ireval.loaders.roles import MATCH, SWAPPED, option, spelled
from ireval.options import checks_keywords
from ireval.options.scoring import RunOptions
from ireval.sources.files import File, Origin
from ireval.sources.table import PART_ROWS
from ireval.typing import Columns, Duplicates, HashLines, RunSource
from ireval.util import arrow
from ireval.util.arrays import Ints, by_group, offsets, owners
from ireval.util.threads import Turns, in_threads

R = TypeVar("R")
BUCKET_BITS = 6

RANK_OR_SCORE = (
    "the third column holds whole numbers that do not count up within each query, so it may be "
    'a rank or a score. Say which: --run-columns "query_id doc_id rank" or "query_id doc_id score" '
    f"(columns= in Python). Or is this a file of qrels? {SWAPPED}"
)
JOINED = "Are several systems in one table, or runs joined end to end?"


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


@dataclass(frozen=True)
class RunStream(Batches):
    """Each `map` reads it anew. `file` is the one that it shares with other systems, if any."""

    name: str
    origin: Origin
    reader: Reader
    duplicates: str
    file: File | None = None

    def map(self, work: Callable[[Rows], R]) -> tuple[list[R], Trend]:
        ranks = self.reader.layout.ranks if isinstance(self.reader, TableReader) else "trusted"

        def check_and_work(rows: Rows) -> tuple[R, Trend, tuple[int, int, int]]:
            if rows.subtopics is not None:
                rows = self._of_one_system(rows)
            counting = _counting(rows) if ranks == "presumed" else (0, 0, 0)
            if rows.ranks is not None and (by_rank := rows.order_by(rows.ranks)) is not None:
                rows = rows.take(by_rank, rows.queries, rows.sizes)
            trend = Trend.of(rows)
            if self.duplicates == "error":
                self._refuse_repeats(rows)
            if ranks == "single" and trend.steps < trend.neighbours:
                self._refuse_restarts(rows)
            return work(rows), trend, counting

        done = over_queries(self.reader, check_and_work)
        if not done:
            raise self.origin.error("the run has no rows")
        results, trends, countings = zip(*done, strict=True)
        wrong, gaps, steps = map(sum, zip(*countings, strict=True))
        if wrong or gaps > steps / 2:
            top_k = (
                " For an array of top documents, use Run.from_arrays."
                if self.reader.is_python
                else ""
            )
            raise self.origin.error(RANK_OR_SCORE + top_k, kind="layout")
        return list(results), Trend.total(list(trends))

    def _of_one_system(self, rows: Rows) -> Rows:
        """A column that may name systems stands in `subtopics`. It must not vary in a query."""
        assert rows.subtopics is not None
        assert isinstance(self.reader, TableReader)
        if (varies := arrow.changes(rows.subtopics.to_arrow())[1:] & rows.joined).any():
            roles, names = self.reader.roles, self.reader.table.names
            place, (query, _) = (
                self.reader.layout.roles["maybe_system"],
                rows.pair(int(varies.argmax())),
            )
            raise self.origin.error(
                f"query {quote(query)} has more than one {quote(names[place])}. For a system from "
                f"each, give {option('run', spelled(roles | {'system': place}, names))} "
                "(columns= in Python). For one system, write system=- there.",
                kind="layout",
            )
        return replace(rows, subtopics=None)

    def _refuse_repeats(self, rows: Rows) -> None:
        repeated, firsts = rows.repeats
        if not len(later := (repeated != firsts).nonzero()[0]):
            return

        @cache
        def remedy() -> str:
            pair = np.array([firsts[later[0]], repeated[later[0]]])
            restarts = rows.group_of(pair[:1])[0] in self._restarts(rows)[0]
            names = self.reader.table.names if isinstance(self.reader, TableReader) else []
            if any(name.rpartition(".")[2].startswith("start") for name in names) and not restarts:
                return f"{MATCH} To score documents by their best chunk, give --duplicates best."
            return self._systems(rows, pair, restarts) or (
                'Remove one, or keep the better with --duplicates best (duplicates="best").'
            )

        def describe(place: int) -> InputError:
            query, doc = rows.pair(int(firsts[place]))
            first, second = sorted(rows.lines[[firsts[place], repeated[place]]].tolist())
            return self.origin.error(
                f"document {quote(doc)} is ranked twice for query {quote(query)}, here and on "
                f"{self.origin.unit} {first}. {remedy()}",
                second,
            )

        self.origin.reject("repeated document", later, describe)

    def _refuse_restarts(self, rows: Rows) -> None:
        groups, clashes = self._restarts(rows)
        if len(groups):
            pair = clashes[0] + np.arange(2)
            first, second = sorted(rows.lines[pair].tolist())
            raise self.origin.error(
                f"query {quote(rows.queries[int(groups[0])])} has the same rank here and on "
                f"{self.origin.unit} {first}. {self._systems(rows, pair, True)} If the ranks mean "
                "nothing, state the columns with --run-columns (columns= in Python).",
                second,
                "layout",
            )

    def _restarts(self, rows: Rows) -> tuple[Ints, Ints]:
        """The groups whose ranks start again, and their rows that share a rank with the next."""
        if rows.ranks is None:
            return rows.sizes[:0], rows.sizes[:0]
        group, is_same = owners(rows.sizes)[1:], rows.ranks[1:] == rows.ranks[:-1]
        clashes = is_same & rows.joined
        if rows.values is not None and not self.reader.has_lists:
            clashes &= rows.values[1:] != rows.values[:-1]  # tied scores may share a rank
        restarts = np.bincount(group, clashes, len(rows.sizes)) * 3 >= np.maximum(rows.sizes, 1)
        if self.reader.has_lists:
            restarts = np.bincount(group, clashes, len(rows.sizes)) > 0
        else:  # ranks that are all alike are only a filler
            restarts &= np.bincount(group, rows.joined & ~is_same, len(rows.sizes)) > 0
        return restarts.nonzero()[0], (clashes & restarts[group]).nonzero()[0]

    def _systems(self, rows: Rows, pair: Ints, restarts: bool) -> str | None:
        """What to do, if two rows that clash seem to be of two systems."""
        if isinstance(self.reader, TableReader):
            advice = advice_on_systems(self.reader, rows.lines[pair].tolist(), restarts)
            if advice:
                return f"{JOINED} To score each, give {advice} (columns= in Python)."
        return f"{JOINED} Give each a file of its own." if restarts else None


def _counting(rows: Rows) -> tuple[int, int, int]:
    """The presumed ranks that do not count up, those that follow a gap, and all of them."""
    assert rows.ranks is not None
    steps = np.diff(rows.ranks)[rows.joined]
    wrong = np.count_nonzero(steps <= 0) + np.count_nonzero(np.rint(rows.ranks) != rows.ranks)
    late = np.count_nonzero(rows.ranks[rows.edges[:-1]] > 1)
    return int(wrong), int(late + np.count_nonzero(steps > 1)), len(rows)


@checks_keywords()
def read_run(
    source: RunSource,
    name: str | None = None,
    columns: Columns | None = None,
    duplicates: Duplicates = "error",
    *,
    hash_lines: HashLines | None = None,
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
    hash_lines : {"comment", "data"}, optional
        What a line is that starts with `#` and has the shape of data. By default an error.

    Returns
    -------
    Run

    Examples
    --------
    >>> import ireval
    >>> ireval.read_run("runs/news/bm25.txt")
    <Run 'bm25': 40 queries, 2,000 documents>
    """
    options = RunOptions(run_columns=columns, duplicates=duplicates, hash_lines=hash_lines)
    return Run(in_memory(open_run(source, name, options)))


def open_run(source: Any, name: str | None, options: RunOptions) -> RunData | RunStream:
    """One system's run. Several are never merged."""
    if isinstance(source, Run):
        source = source._data
    if isinstance(source, RunData | RunStream):
        return source if name in (None, source.name) else replace(source, name=str(name))
    reader = _open(source, options)
    if reader.origin.name == "the run":
        reader.origin.name = origin_of_run(name).name
    if isinstance(reader, TableReader) and has_systems(reader):
        readers = split_systems(reader)
        if len(readers) > 1:
            raise reader.origin.error(
                f"this holds {len(readers):,} systems: {examples(readers)}. Score them with "
                "evaluate_all or compare, or load them with read_runs.",
                kind="layout",
            )
        (reader,) = readers.values()
    return RunStream(name or name_of(source, "run"), reader.origin, reader, _duplicates(options))


def _open(source: Any, options: RunOptions) -> Reader:
    return open_reader(source, "run", options.run_columns, options.hash_lines, None, options.match)


def _duplicates(options: RunOptions) -> str:
    """A chunk that is retrieved twice takes up room twice."""
    return options.duplicates if options.match == "ids" else "kept"


def systems_in(source: Any, options: RunOptions) -> dict[str, RunStream]:
    """The runs in a table that names its systems. Any other source has none."""
    if isinstance(source, Run | Batches):
        return {}
    try:
        if isinstance(source, File) and options.run_columns is None and is_trec_run(source):
            return {}  # known at a glance, which hundreds of runs would feel
        reader = _open(source, options)
        if not (isinstance(reader, TableReader) and has_systems(reader)):
            return {}
        readers = split_systems(reader)
    except InputError:  # which is raised, or listed by `check`, when the source is read
        return {}
    file = source if isinstance(source, File) else None
    return {
        name: RunStream(name, own.origin, own, _duplicates(options), file)
        for name, own in readers.items()
    }


def in_memory(run: Batches) -> RunData:
    if isinstance(run, RunData):
        return run
    batches, trend = run.map(Rows.detached)
    return RunData(run.name, run.origin, tuple(batches), trend)
