"""Ranking a run's rows, and finding the judged documents among them or listing them all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ireval.data.batches import (
    Batches,
    Trend,
    best_first,
    deciding,
    ranked_rows,
    sort_key,
    without_repeats,
)
from ireval.data.pairs import NO_ROWS
from ireval.data.reshaping import Exclusions, ParentPrefix, Parents
from ireval.data.rows import Rows
from ireval.options.scoring import RankOptions, order_of
from ireval.ranking.documents import Documents
from ireval.ranking.exclusions import OwnIds, combine_own_ids, find_own_ids, own_id_rows
from ireval.ranking.judgments import Judgments
from ireval.ranking.structure import Ranking
from ireval.typing import Orders
from ireval.util import arrow
from ireval.util.arrays import Floats, Ints, by_group, owners, positions, ranges
from ireval.util.tables import (
    Frame,
    frame,
    stacked,
)


class Ties(NamedTuple):
    """How many documents tie with a judged one, and how many in ties of a whole ranking.

    `among` is the number in all the rankings of two or more that have a judged document.
    """

    tied: int = 0
    wholly: int = 0
    among: int = 0


@dataclass(frozen=True)
class Rules:
    """How a run's rows become rankings."""

    order: str | None = None
    ties: str = "id"
    depth: int | None = None
    ignore_self: bool = False
    exclude: Exclusions | None = None
    parents: Parents | None = None
    single_precision: bool = False
    match: str = "ids"
    max_chars: int | None = None
    cutoffs: tuple[int | None, ...] = (None,)  # at which the characters of chunks are counted
    orders: Orders | None = None  # from which `for_run` takes the order

    @classmethod
    def of(cls, options: RankOptions, ties: str = "id") -> Rules:
        """From options that are `loaded`."""
        exclude, separator = options.exclude, options.parent_separator
        parents = options.parents if separator is None else ParentPrefix(separator)
        assert exclude is None or isinstance(exclude, Exclusions)
        assert parents is None or isinstance(parents, Parents)
        return cls(
            None, ties, options.depth, options.ignore_self, exclude, parents, orders=options.order
        )

    def for_run(self, run: Batches) -> Rules:
        return self if self.orders is None else replace(self, order=order_of(self.orders, run.name))

    def kept(self, rows: Rows, exclusions: Exclusions | None) -> tuple[Rows, Counter[str]]:
        """The rows that get a rank, and how many were excluded, by "dataset" and by "option"."""
        rows = without_repeats(rows, self.order)
        if self.parents is None:
            removed, excluded = self._removed(rows, exclusions)
            return rows.without(removed), excluded

        # A passage goes if it or its document is excluded, and takes up no place in the depth.
        removed, excluded = self._removed(rows, None)
        rows = rows.without(removed)
        if exclusions or self.exclude or self.ignore_self:
            removed, by_parent = self._removed(self.parents.renamed(rows), exclusions)
            excluded += by_parent
            rows = rows.without(removed)
        if self.depth is not None:
            rows = best_first(rows, self.order, self.depth)
        return without_repeats(self.parents.renamed(rows), self.order), excluded

    def _removed(self, rows: Rows, exclusions: Exclusions | None) -> tuple[Ints, Counter[str]]:
        removed = NO_ROWS if exclusions is None else exclusions.find(rows)
        excluded = Counter(dataset=len(removed))
        if self.exclude:
            listed = self.exclude.find(rows)
            removed, excluded["option"] = np.union1d(removed, listed), len(listed)
        if self.ignore_self:
            own = own_id_rows(rows)
            repeated, firsts = rows.repeats  # several passages may have that parent
            removed = np.union1d(removed, np.append(own, repeated[np.isin(firsts, own)]))
        return removed, excluded

    def ranks(self, rows: Rows, wanted: Ints, grades: Floats) -> tuple[Ints, Ties]:
        """The ranks of the wanted rows, which have these grades. The other rows are unjudged."""
        key, falling = deciding(rows, self.order)
        if self.single_precision:
            with np.errstate(over="ignore"):
                key = key.astype(np.float32).astype(np.float64)
        better, tied, sizes = rows.standing(wanted, key, falling)
        if not len(tied):
            return better + 1, Ties()
        # Only the ties that hold a wanted row are broken. Among equal grades, any order will do.
        if (by_grade := self.by_grade(rows, wanted, grades)) is None:
            tied = rows.break_ties(tied, owners(sizes))
        else:
            tied = tied[by_group(owners(sizes), by_grade[tied].argsort(kind="stable"))]
        ahead_in_tie = np.zeros(len(rows), dtype=np.int64)
        ahead_in_tie[tied] = ranges(np.zeros_like(sizes), sizes)
        ranks = better + ahead_in_tie[wanted] + 1
        if rows.is_listed:
            return ranks, Ties()
        is_tie, is_whole = sizes > 1, sizes == rows.sizes[rows.group_of(tied[sizes.cumsum() - 1])]
        return ranks, Ties(int(sizes[is_tie].sum()), int(sizes[is_tie & is_whole].sum()))

    def by_grade(self, rows: Rows, judged: Ints, grades: Floats) -> Floats | None:
        """If grades break ties, a key for each row that is lower for those that go first."""
        if self.ties == "id":
            return None
        merit = np.full(len(rows), -np.inf)
        merit[judged] = grades
        return merit if self.ties == "worst" else -merit


Ways: TypeAlias = Sequence[tuple[Judgments, Rules]]


class Ranked(NamedTuple):
    """A ranking, with the facts about the run that coverage and notes need."""

    ranking: Ranking
    trend: Trend
    present: Ints  # the numbers of the judged queries that the run has
    others: list[str]  # the ids of its other queries
    example: tuple[int, str] | None  # a judged query's number and one of its documents
    excluded: Counter[str]  # the documents that exclusions removed, as `kept` counts them
    own_ids: OwnIds | None
    ties: Ties


class _Batch(NamedTuple):
    present: Ints
    retrieved: Ints
    query: Ints
    rank: Ints
    pair: Ints
    others: list[str]
    example: tuple[int, str] | None
    excluded: Counter[str]
    own_ids: OwnIds | None
    ties: Ties


def rank(run: Batches, ways: Ways) -> list[Ranked]:
    """The run's rankings for each set of judgments and rules, from one pass over it."""
    for exclude in {rules.exclude for _, rules in ways if rules.exclude}:
        exclude.require_fit(run)
    ways = [(judgments, rules.for_run(run)) for judgments, rules in ways]
    rank_batch: Callable[..., list[Any]] = _rank_batch
    combine: Callable[..., Ranked] = _combine_batches
    if ways[0][1].match != "ids":
        from ireval.ranking.chunks import combine, rank_batch

    batches, trend = run.map(lambda rows: rank_batch(rows, ways))
    return [
        combine(own, trend, *way) for way, own in zip(ways, zip(*batches, strict=True), strict=True)
    ]


def _combine_batches(
    batches: Sequence[_Batch], trend: Trend, judgments: Judgments, rules: Rules
) -> Ranked:
    columns = list(zip(*batches, strict=True))
    present, sizes, query, ranks, pair = (np.concatenate(column) for column in columns[:5])
    retrieved = np.zeros(judgments.size, dtype=np.int64)
    retrieved[present] = sizes if rules.depth is None else np.minimum(sizes, rules.depth)
    order = by_group(query)
    pair = pair[order]
    judged = Documents(judgments.size, query[order], ranks[order], judgments.grades[pair], pair)
    ranking = Ranking(judgments, retrieved, judged.top(rules.depth))
    others = [query for batch in batches for query in batch.others]
    example = next((batch.example for batch in batches if batch.example), None)
    excluded = sum((batch.excluded for batch in batches), Counter[str]())
    own_ids = combine_own_ids([batch.own_ids for batch in batches if batch.own_ids])
    ties = Ties(*map(sum, zip(*(batch.ties for batch in batches), strict=True)))
    if ties.tied:
        has_judged = np.bincount(query, minlength=judgments.size)[present] > 0
        ties = ties._replace(among=int(sizes[has_judged & (sizes > 1)].sum()))
    return Ranked(ranking, trend, present, others, example, excluded, own_ids, ties)


def _rank_batch(rows: Rows, ways: Ways) -> list[_Batch]:
    batches = []
    matches: dict[tuple[Rows, Judgments], tuple[Ints, Ints, Ints]] = {}  # which ways may share
    for judgments, rules in ways:
        kept, excluded = rules.kept(rows, judgments.exclusions)
        if (kept, judgments) not in matches:
            numbers = judgments.numbers(kept.queries)
            matches[kept, judgments] = numbers, *judgments.match(kept, numbers)
        batches.append(_ranked(kept, judgments, rules, matches[kept, judgments], excluded))
    return batches


def _ranked(
    rows: Rows,
    judgments: Judgments,
    rules: Rules,
    match: tuple[Ints, Ints, Ints],
    excluded: Counter[str],
) -> _Batch:
    numbers, pairs, wanted = match
    grades = judgments.grades[pairs]
    (ranks, ties), groups = rules.ranks(rows, wanted, grades), rows.group_of(wanted)
    order, known = by_group(rows.edges[groups] + ranks), numbers >= 0
    example = None
    if not len(pairs):
        filled = (known & (rows.sizes > 0) & (judgments.sizes[numbers] > 0)).nonzero()[0]
        if len(filled):
            example = int(numbers[filled[0]]), rows.docs[int(rows.edges[filled[0]])]
    others = [] if known.all() else rows.queries.take((~known).nonzero()[0]).to_list()
    return _Batch(
        numbers[known],
        rows.sizes[known],
        numbers[groups[order]],
        ranks[order],
        pairs[order],
        others,
        example,
        excluded,
        find_own_ids(rows, numbers, wanted, grades, rules.order),
        ties,
    )


def listing(
    run: Batches, rules: Rules, judgments: Judgments | None, queries: list[str] | None
) -> Frame:
    """Each ranking in order: query_id, rank, doc_id, score and grade, which is null if unjudged."""
    if rules.exclude:
        rules.exclude.require_fit(run)
    rules = rules.for_run(run)

    def list_batch(rows: Rows) -> Frame:
        if queries is not None:
            rows = rows.only(queries)
        rows, _ = rules.kept(rows, judgments.exclusions if judgments else None)
        grades, by_grade = np.full(len(rows), -np.inf), None
        if judgments:
            pairs, judged = judgments.match(rows, judgments.numbers(rows.queries))
            grades[judged] = judgments.grades[pairs]
            by_grade = rules.by_grade(rows, judged, grades[judged])
        top = ranked_rows(rows, sort_key(rows, rules.order), rules.depth, by_grade)
        groups = owners(np.minimum(rows.sizes, rules.depth or len(rows)))
        scores = np.full(len(top), np.nan) if rows.values is None else rows.values[top]
        columns = {
            "query_id": arrow.take(rows.queries.to_arrow(), groups),
            "rank": positions(groups) + 1,
            "doc_id": rows.docs.take(top).to_arrow(),
            "score": arrow.from_numpy(scores.astype(np.float64), missing=np.isnan(scores)),
            "grade": arrow.from_numpy(grades[top], missing=np.isinf(grades[top])),
        }
        return frame(columns)

    tables, trend = run.map(list_batch)
    trend.check(rules.order, run)
    return stacked(tables)
