"""Which subtopics each document is relevant to, and the greedy ideal ranking."""

from __future__ import annotations

import numpy as np

from ireval.ranking.documents import Documents
from ireval.ranking.judgments import Judgments, Remembering
from ireval.util import arrow
from ireval.util.arrays import Floats, Ints, by_group, changes, offsets, owners, ranges, stretches

# One search to this depth serves all the usual cutoffs.
USUAL_DEPTH = 64


class Subtopics(Remembering):
    """The subtopics that have a relevant document, numbered across all queries."""

    def __init__(self, judgments: Judgments, rel: float) -> None:
        self.judgments, qrels = judgments, judgments.qrels
        rows, relevant = qrels.rows, (qrels.grades >= rel).nonzero()[0]
        groups = rows.group_of(relevant)
        relevant, pairs = qrels.pairs.index.find(groups, rows.docs, relevant)
        groups = rows.group_of(relevant)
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
        self._of_pairs = subtopics[by_group(pairs, subtopics.argsort(kind="stable"))]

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
        element, subtopic = self._expand(judged.pair)
        starts, sizes = stretches(changes(judged.query))
        worth, ranks = np.ones(len(self.query)), np.zeros(len(judged.pair), dtype=np.int64)
        for rank in range(1, min(depth, int(sizes.max(initial=0))) + 1):
            gain = np.where(ranks > 0, -1, np.bincount(element, worth[subtopic], len(ranks)))
            best = np.maximum(np.maximum.reduceat(gain, starts), 0)
            tops = (gain == best.repeat(sizes)).nonzero()[0]
            chosen = tops[changes(judged.query[tops])]
            ranks[chosen] = rank
            worth[self._expand(judged.pair[chosen])[1]] *= 1 - alpha
        ranked = Documents(judged.queries, judged.query, ranks, judged.grade, judged.pair)
        ranked = ranked.where(ranks > 0)
        return ranked.best_first(-ranked.rank.astype(np.float64))

    def _expand(self, pairs: Ints) -> tuple[Ints, Ints]:
        """For each subtopic of each pair: the pair's place in `pairs`, and the subtopic."""
        sizes = self._sizes[pairs]
        return owners(sizes), self._of_pairs[ranges(self._starts[pairs], sizes)]
