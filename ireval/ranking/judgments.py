"""Qrels made ready for matching and for ideal rankings, with their subtopics."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from itertools import repeat
from typing import Any, TypeVar

import numpy as np

from ireval.data.ids import Ids, PythonIds, hashed
from ireval.data.pairs import HashIndex
from ireval.data.qrels import QrelsData
from ireval.data.reshaping import Exclusions
from ireval.data.rows import Rows
from ireval.ranking.documents import Documents
from ireval.util import arrow, cached_property
from ireval.util.arrays import Floats, Ints, by_group, changes, offsets, owners, ranges, stretches

T = TypeVar("T")

# One search to this depth serves all the usual cutoffs.
USUAL_DEPTH = 64
MAX_BITS = 52  # that a float adds up exactly


class Remembering:
    """Keeps what several measures derive in the same way."""

    @cached_property
    def _memory(self) -> dict[Hashable, Any]:
        return {}

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._memory:
            self._memory[key] = compute()
        known: T = self._memory[key]
        return known


class Judgments(Remembering):
    """The judged pairs. Queries are numbered in the byte order of their ids, as in trec_eval."""

    def __init__(self, qrels: QrelsData) -> None:
        self.qrels, pairs = qrels, qrels.pairs
        assert pairs.values is not None
        self.docs, self.grades = pairs.docs, pairs.values
        ids = pairs.queries.to_list()
        # Python orders text by code point, which is the order of its UTF-8 bytes.
        order = sorted(range(len(ids)), key=ids.__getitem__)
        groups = np.fromiter(order, np.int64, len(order))
        self.ids = list(map(ids.__getitem__, order))
        self.size, self.sizes = len(ids), pairs.sizes[groups]
        self._starts = offsets(self.sizes)
        self._groups = groups
        self._pairs = ranges(pairs.edges[groups], self.sizes)
        if isinstance(pairs.index, HashIndex):
            # In hash order, a query's pairs are looked up in one sweep through a run's index.
            self._pairs = pairs.index.rows[self._pairs]

    def __reduce__(self) -> tuple[Any, ...]:
        return Judgments, (self.qrels,)

    @cached_property
    def documents(self) -> Documents:
        """Every judged document, by query and with rank 0."""
        query = owners(self.sizes)
        return Documents(
            self.size, query, np.zeros_like(query), self.grades[self._pairs], self._pairs
        )

    @cached_property
    def ideal(self) -> Documents:
        """Every judged document, ranked by falling grade."""
        return self.documents.best_first(self.documents.grade)

    @cached_property
    def exclusions(self) -> Exclusions | None:
        """The pairs that the qrels mark for removal from every ranking."""
        if self.qrels.excluded_grade is None:
            return None
        others = (self.grades != self.qrels.excluded_grade).nonzero()[0]
        return Exclusions(self.qrels.pairs.without(others))

    def relevant(self, rel: float) -> Ints:
        """Each query's number of documents with a grade of `rel` or more."""

        def counted() -> Ints:
            totals = np.bincount(
                self.documents.query[self.documents.grade >= rel], minlength=self.size
            )
            totals.flags.writeable = False
            return totals

        return self.remember(("relevant", rel), counted)

    def numbers(self, queries: Ids) -> Ints:
        """The number of each query, or -1 for one that is not judged."""
        if isinstance(queries, PythonIds):
            found = map(self._numbers.get, queries.to_list(), repeat(-1))
            return np.fromiter(found, np.int64, len(queries))
        return self._index.places(queries)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.ids, range(self.size), strict=True))

    @cached_property
    def _index(self) -> HashIndex:
        return HashIndex.of(hashed(self.qrels.pairs.queries).take(self._groups))

    def match(self, rows: Rows, numbers: Ints, docs: Ids | None = None) -> tuple[Ints, Ints]:
        """The judged pairs that are among the rows, and the row of each.

        `docs` is another spelling of each judged document, to look for instead.
        """
        docs = self.docs if docs is None else docs
        groups = (numbers >= 0).nonzero()[0]
        sizes = self.sizes[numbers[groups]]
        wanted = ranges(self._starts[numbers[groups]], sizes)
        return rows.index.find(groups.repeat(sizes), docs, self._pairs[wanted])


class Subtopics(Remembering):
    """The subtopics that have a relevant document, numbered across all queries."""

    def __init__(self, judgments: Judgments, rel: float) -> None:
        self.judgments, qrels = judgments, judgments.qrels
        rows, relevant = qrels.rows, (qrels.grades >= rel).nonzero()[0]
        pairs, groups = qrels.pair_of_each_row[relevant], rows.group_of(relevant)
        assert rows.subtopics is not None
        codes = arrow.codes(rows.subtopics.take(relevant).to_arrow())[1]
        keys, subtopics = np.unique(
            judgments.numbers(rows.queries)[groups] << 32 | codes, return_inverse=True
        )
        self.query: Ints = keys >> 32  # of each subtopic
        self.relevant: Ints = np.bincount(subtopics, minlength=len(keys))  # for each subtopic
        self.per_query: Ints = np.bincount(self.query, minlength=judgments.size)
        self._sizes = np.bincount(pairs, minlength=len(judgments.grades))
        self._starts = offsets(self._sizes)
        self._of_pairs = subtopics[by_group(pairs, by_group(subtopics))]

    def covered(self, documents: Documents) -> Documents:
        """An element for each document and subtopic that it covers, the subtopic as its `query`."""
        element, subtopic = self._expand(documents.pair)
        order = by_group(subtopic)
        kept = documents.where(element[order])
        return Documents(len(self.query), subtopic[order], kept.rank, kept.grade, kept.pair)

    def total(self, values: Floats) -> Floats:
        """Each query's sum of a value for each subtopic."""
        return np.bincount(self.query, values, self.judgments.size).astype(np.float64)

    def ideal(self, alpha: float, depth: int) -> Documents:
        """At each rank the document that adds most. As in ndeval, a tie goes to the greater id."""
        reach = max(depth, USUAL_DEPTH)
        return self.remember((alpha, reach), lambda: self._search(alpha, reach)).top(depth)

    def _search(self, alpha: float, depth: int) -> Documents:
        judged = self.judgments.documents
        judged = judged.where(self._sizes[judged.pair] > 0)
        by_id = self.judgments.docs.falling_order(judged.pair, judged.query)
        judged = judged.where(by_group(judged.query, by_id))
        # Documents that cover the same subtopics form a queue, in the order of their ids.
        # Only the head of each queue can be the next in the ideal ranking.
        kinds = self._kinds(judged)
        line = np.lexsort((kinds, judged.query))
        heads, lengths = stretches(changes(kinds[line]) | changes(judged.query))
        ends, query = heads + lengths, judged.query[heads]
        kind, subtopic = self._expand(judged.pair[line[heads]])
        starts, sizes = stretches(changes(query))
        worth, ranks = np.ones(len(self.query)), np.zeros(len(line), dtype=np.int64)
        for rank in range(1, min(depth, int(judged.count().max())) + 1):
            gain = np.where(heads < ends, np.bincount(kind, worth[subtopic], len(heads)), -1)
            is_best = gain == np.maximum(np.maximum.reduceat(gain, starts), 0).repeat(sizes)
            offered = np.where(is_best, line.take(heads, mode="clip"), len(line))
            is_chosen = is_best & (offered == np.minimum.reduceat(offered, starts).repeat(sizes))
            ranks[offered[is_chosen]] = rank
            heads = heads + is_chosen
            worth[subtopic[is_chosen[kind]]] *= 1 - alpha
        ranked = Documents(judged.queries, judged.query, ranks, judged.grade, judged.pair)
        ranked = ranked.where(ranks > 0)
        return ranked.best_first(-ranked.rank.astype(np.float64))

    def _kinds(self, documents: Documents) -> Ints:
        """Within a query, documents with the same number cover the same subtopics."""
        if self.per_query.max() > MAX_BITS:
            return np.arange(len(documents.pair))
        element, subtopic = self._expand(documents.pair)
        bits = 1 << (subtopic - offsets(self.per_query)[self.query[subtopic]])
        return np.bincount(element, bits, len(documents.pair)).astype(np.int64)

    def _expand(self, pairs: Ints) -> tuple[Ints, Ints]:
        """For each subtopic of each pair: the pair's place in `pairs`, and the subtopic."""
        sizes = self._sizes[pairs]
        return owners(sizes), self._of_pairs[ranges(self._starts[pairs], sizes)]
