"""Several runs side by side: a row for each pair that any of them has, and scores on one scale."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np

from ireval.data.batches import (
    Batches,
    RunData,
    Trend,
    in_order,
    origin_of_run,
    ranked_rows,
    sort_key,
)
from ireval.data.ids import Ids, TextIds, concat_ids, hashed
from ireval.data.pairs import HashIndex
from ireval.data.reshaping import Exclusions
from ireval.data.rows import Rows, concat
from ireval.data.run import Run
from ireval.errors import InputError, count, examples, said_once
from ireval.loaders.query_tables import absent_from_all
from ireval.loaders.run import open_run
from ireval.options.scoring import RankOptions
from ireval.ranking.exclusions import unmatched_notes
from ireval.ranking.step import Rules
from ireval.util import arrow, cached_property
from ireval.util.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    offsets,
    ranges,
    ratio,
)

ROWS_AT_ONCE = 50_000
IDS_EXAMINED = 5000


@dataclass(frozen=True)
class Scores:
    """One run's scores, query by query. `sizes` has no 0."""

    values: Floats
    sizes: Ints
    ranks: Callable[[], Floats]  # found only if needed, since breaking ties is slow

    def each(self, combine: np.ufunc, values: Floats) -> Floats:
        """For each document, the values of its ranking combined."""
        return combine.reduceat(values, offsets(self.sizes)[:-1]).repeat(self.sizes)

    @property
    def lengths(self) -> Array:
        return self.sizes.repeat(self.sizes)

    @property
    def above_lowest(self) -> Floats:
        if not np.isfinite(self.values).all():
            raise InputError("an infinite score cannot be normalised. Fuse by rank.")
        return self.values - self.each(np.minimum, self.values)


def by_minmax(scores: Scores) -> Floats:
    shifted = scores.above_lowest
    return ratio(shifted, scores.each(np.maximum, shifted), undefined=1)


def by_max(scores: Scores) -> Floats:
    highest = scores.each(np.maximum, scores.values)
    if not np.isfinite(scores.values).all() or ((highest <= 0) & (scores.values < 0)).any():
        raise InputError(
            "the norm 'max' needs finite scores, and a positive one for each query. Ranks and "
            "distances count as negative. Choose another norm."
        )
    return ratio(scores.values, highest)


def by_sum(scores: Scores) -> Floats:
    scaled = by_minmax(scores)
    return scaled / scores.each(np.add, scaled)


def by_zscore(scores: Scores) -> Floats:
    shifted = scores.above_lowest  # so that a constant ranking is exactly 0
    centred = shifted - scores.each(np.add, shifted) / scores.lengths
    return ratio(centred, np.sqrt(scores.each(np.add, centred**2) / scores.lengths))


def by_rank(scores: Scores) -> Floats:
    return 1 - ratio(scores.ranks() - 1, scores.lengths)


NORMS: dict[str, Callable[[Scores], Floats]] = {
    "minmax": by_minmax,
    "max": by_max,
    "sum": by_sum,
    "zscore": by_zscore,
    "rank": by_rank,
    "none": lambda scores: scores.values,
}


class Part(NamedTuple):
    """What one run has for some queries: its documents, query by query, in any order."""

    name: str
    rows: Rows  # with a group for each query, which is empty if the run lacks it
    pairs: Ints  # each document's row among the aligned pairs

    @property
    def sizes(self) -> Ints:
        return self.rows.sizes

    @property
    def scores(self) -> Floats:
        """Higher is better."""
        assert self.rows.values is not None
        return self.rows.values


@dataclass(frozen=True, eq=False)
class Aligned:
    """The pairs of some queries, query by query. A matrix is pairs × runs, and read-only."""

    queries: Ids
    sizes: Ints
    docs: Ids
    parts: Sequence[Part]
    _scores: dict[tuple[str, bool], Floats] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [part.name for part in self.parts]

    @cached_property
    def ranks(self) -> Floats:
        """From 1, and infinite where a run lacks the document."""
        ranks = np.full((len(self.docs), len(self.parts)), np.inf, order="F")
        for column, part in zip(ranks.T, self.parts, strict=True):
            order = ranked_rows(part.rows, -part.scores)
            column[part.pairs[order]] = _ranks(part.sizes)
        ranks.flags.writeable = False
        return ranks

    @cached_property
    def present(self) -> Bools:
        present = np.zeros((len(self.docs), len(self.parts)), dtype=np.bool_, order="F")
        for column, part in zip(present.T, self.parts, strict=True):
            column[part.pairs] = True
        present.flags.writeable = False
        return present

    def scores(self, norm: str, fills_with_lowest: bool) -> Floats:
        """Normalised scores. A missing one is 0, or its run's lowest for the query."""
        if (norm, fills_with_lowest) not in self._scores:
            columns = [self._column(run, norm, fills_with_lowest) for run in range(len(self.parts))]
            scores = np.array(columns).T
            scores.flags.writeable = False
            self._scores[norm, fills_with_lowest] = scores
        return self._scores[norm, fills_with_lowest]

    def _column(self, run: int, norm: str, fills_with_lowest: bool) -> Floats:
        part = self.parts[run]
        has_query = part.sizes > 0
        sizes = part.sizes[has_query]
        try:
            scores = NORMS[norm](Scores(part.scores, sizes, lambda: self.ranks[part.pairs, run]))
        except InputError as error:
            raise InputError(f"{part.name}: {error}") from None
        fill = np.zeros(len(self.sizes))
        if fills_with_lowest:
            fill[has_query] = np.minimum.reduceat(scores, offsets(sizes)[:-1])
        column = fill.repeat(self.sizes)
        column[part.pairs] = scores
        return column

    def rows(self, scores: Floats) -> Rows:
        """The pairs with these scores, in the order of the pairs."""
        return Rows(self.queries, self.sizes, self.docs, _no_lines(len(scores)), scores)

    def ranked(self, scores: Floats) -> Rows:
        """The pairs with these scores, in rank order."""
        order = ranked_rows(self.rows(scores), -scores)
        docs, ranks = self.docs.take(order), _ranks(self.sizes).astype(np.int32)
        return Rows(self.queries, self.sizes, docs, _no_lines(len(order)), scores[order], ranks)


class Rankings:
    """Runs as scoring ranks them, ready to be aligned: all at once, or a batch at a time."""

    def __init__(
        self, sources: Mapping[str, Any], options: RankOptions, excluded: Exclusions | None = None
    ) -> None:
        """`excluded` are the pairs that a dataset excludes."""
        if len(sources) < 2:
            raise InputError(f"fusion needs at least two runs, and there is {len(sources)}")
        self.names = list(sources)
        self._about_runs: list[tuple[str, str, str]] = []
        rules, self._excluded = Rules.of(options), excluded
        self._chosen = options.chosen_queries
        self._runs = [
            self._read(open_run(source, name, options), rules) for name, source in sources.items()
        ]
        ids = arrow.concat([rows.queries.to_arrow() for rows in self._runs])
        distinct, codes = arrow.codes(ids)
        self.queries = TextIds(distinct)
        # For each run and query: where its ranking starts, and its length.
        self._starts = np.zeros((len(sources), len(distinct)), dtype=np.int64)
        self._sizes = np.zeros_like(self._starts)
        edges = offsets(np.array([len(rows.sizes) for rows in self._runs]))
        for number, rows in enumerate(self._runs):
            own = codes[edges[number] : edges[number + 1]]
            self._starts[number, own], self._sizes[number, own] = rows.edges[:-1], rows.sizes
        self._note_missing_queries()
        self.notes = said_once(self._about_runs)
        if emptied := self.queries.take(np.flatnonzero(~self._sizes.any(axis=0))).to_list():
            self.notes.append(
                f"{count(len(emptied), 'query')} with no document left: {examples(emptied)}"
            )
        self.notes += [self._about_strangers(*pair) for pair in self._strangers()]
        if rules.exclude:
            self.notes += unmatched_notes(rules.exclude, distinct.to_pylist(), "runs'")
        if self._chosen is not None:
            self.notes += absent_from_all(self._chosen, distinct.to_pylist())

    def batches(self) -> list[slice]:
        """Stretches of queries that are small enough to align in the processor's cache."""
        numbers = offsets(self._sizes.sum(axis=0))[:-1] // ROWS_AT_ONCE
        starts = np.unique(numbers, return_index=True)[1].tolist()
        return [slice(*edges) for edges in pairwise([*starts, len(self.queries)])]

    def align(self, queries: slice | Ints = slice(None)) -> Aligned:
        sizes = self._sizes[:, queries]
        ids = self.queries.take(np.arange(len(self.queries))[queries])
        runs = [
            rows.take(ranges(starts, own), ids, own)
            for rows, starts, own in zip(self._runs, self._starts[:, queries], sizes, strict=True)
        ]
        # Each query's documents stand together, run after run.
        by_query, totals = sizes.T.ravel(), sizes.sum(axis=0)
        sources = offsets(sizes.ravel())[:-1].reshape(sizes.shape)
        docs = concat_ids([rows.docs for rows in runs]).take(ranges(sources.T.ravel(), by_query))
        later, firsts = HashIndex(totals, hashed(docs)).copies()
        is_first = np.ones(len(docs), dtype=np.bool_)
        is_first[later] = False
        kept = is_first.nonzero()[0]
        pairs = np.empty(len(docs), dtype=np.int64)
        pairs[kept] = np.arange(len(kept))
        pairs[later] = pairs[firsts]
        places = offsets(by_query)[:-1].reshape(sizes.T.shape).T
        parts = [
            Part(name, rows, pairs[ranges(starts, rows.sizes)])
            for name, rows, starts in zip(self.names, runs, places, strict=True)
        ]
        return Aligned(ids, np.diff(kept.searchsorted(offsets(totals))), docs.take(kept), parts)

    def _read(self, run: Batches, rules: Rules) -> Rows:
        if rules.exclude:
            rules.exclude.require_fit(run)
        rules = rules.for_run(run)
        batches, trend = run.map(lambda rows: self._scored(rows, rules))
        if doubt := trend.check(rules.order, run):
            self._about_runs.append((run.name, "", doubt))
        is_by_score = trend.has_scores and not trend.is_listed and rules.order != "rank"
        if is_by_score and 2 * (trend.rises + trend.falls) < trend.steps:
            ties = "most scores are tied, so ids decide much of its order"
            self._about_runs.append((run.name, "", ties))
        rows = concat(batches)
        return replace(rows, lines=_no_lines(len(rows)))

    def _scored(self, rows: Rows, rules: Rules) -> Rows:
        """The rows that count, with scores of which higher is better, and nothing else."""
        if self._chosen is not None:
            rows = rows.only(self._chosen)
        rows, _ = rules.kept(rows, self._excluded)
        scores = 0.0 - sort_key(rows, rules.order).astype(np.float64)
        ranks = rows.ranks if rows.is_listed else None
        rows = Rows(
            rows.queries,
            rows.sizes,
            hashed(rows.docs),
            _no_lines(len(rows)),
            scores,
            ranks,
            is_listed=rows.is_listed,
        )
        return rows if rules.depth is None else in_order(rows, "score", rules.depth)

    def _strangers(self) -> list[tuple[int, int]]:
        """The pairs of runs that share a query, but no document of any query."""
        has = self._sizes > 0
        pairs = [(a, b) for a, b in combinations(range(len(has)), 2) if (has[a] & has[b]).any()]
        for queries in [slice(1), *self.batches()]:  # the first query nearly always settles it
            if not pairs:
                break
            found = [part.pairs for part in self.align(queries).parts]
            pairs = [(a, b) for a, b in pairs if not np.isin(found[a], found[b]).any()]
        return pairs

    def _about_strangers(self, *runs: int) -> str:
        """A note, since they may be of different collections. Passages beside documents ask."""
        shared = self._sizes[list(runs)].all(axis=0)
        ids = []
        for run in runs:
            rows = ranges(self._starts[run, shared], self._sizes[run, shared])
            ids.append(self._runs[run].docs.take(rows[:IDS_EXAMINED]).to_list())
        first, second = (self.names[run] for run in runs)
        problem = (
            f"{first} and {second} share no document for any query: one has "
            f"{examples(ids[0], 2)} and the other {examples(ids[1], 2)}"
        )
        for docs, passages in ids, ids[::-1]:
            if separator := _separator(passages, set(docs)):
                advice = "--parents, a table of each id and its document (parents= in Python)"
                if not any(separator in doc for doc in docs):  # or it would cut these too
                    advice = (
                        f"--parent-separator {shlex.quote(separator)} (parent_separator= in Python)"
                    )
                raise InputError(f"{problem}. To fuse passages with documents, give {advice}.")
        return problem

    def _note_missing_queries(self) -> None:
        for name, sizes in zip(self.names, self._sizes, strict=True):
            lacking = self.queries.take(
                np.flatnonzero((sizes == 0) & self._sizes.any(axis=0))
            ).to_list()
            if lacking:
                missing = f"{count(len(lacking), 'query')} missing from this run"
                message = f"{missing}, fused from the others: {examples(lacking)}"
                self._about_runs.append((name, "", message))


def _separator(passages: list[str], docs: set[str]) -> str | None:
    """The punctuation that follows one of these documents' ids in a passage's."""
    for passage in passages:
        for separator in re.findall(r"[\W_]+", passage):
            if passage.rpartition(separator)[0] in docs:
                return str(separator)
    return None


def run_of(batches: Sequence[Rows], name: str) -> Run:
    """The run whose batches these are, each from `Aligned.ranked`."""
    trend = Trend.total(list(map(Trend.of, batches)))
    if trend.is_ambiguous:  # all the scores are tied, and ranks beside them would raise a doubt
        batches = [replace(rows, ranks=None) for rows in batches]
        trend = Trend.total(list(map(Trend.of, batches)))
    return Run(RunData(name, origin_of_run(name), tuple(batches), trend))


def _ranks(sizes: Ints) -> Ints:
    """From 1 in each group."""
    return ranges(np.ones_like(sizes), sizes)


def _no_lines(size: int) -> Ints:
    """Line numbers for rows that come from no file. They take no memory."""
    return np.broadcast_to(np.int64(0), size)
