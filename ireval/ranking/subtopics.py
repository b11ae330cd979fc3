"""Which subtopics each document is relevant to, and the greedy ideal ranking."""

from __future__ import annotations

import numpy as np

from ireval.ranking.documents import Documents
from ireval.ranking.judgments import Judgments, Remembering
from ireval.util import arrow
from ireval.util.arrays import Floats, Ints, by_group, changes, offsets, owners, ranges, stretches

# One search to this depth serves all the usual cutoffs.
USUAL_DEPTH = 64
MAX_BITS = 52  # that a float adds up exactly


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
        by_id = self.judgments.docs.falling_order(judged.pair)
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
