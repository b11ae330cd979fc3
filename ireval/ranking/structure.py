"""The ranking, as measures see it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ireval.counts import Counts
from ireval.ranking.documents import Documents
from ireval.ranking.judgments import Judgments, Remembering
from ireval.util.arrays import Ints, offsets, owners, positions


@dataclass(frozen=True, eq=False)
class Ranking(Remembering):
    """A run's rankings for all queries. Only the judged documents are kept, with their ranks.

    `retrieved` is each query's number of documents, judged or not.
    """

    judgments: Judgments
    retrieved: Ints
    judged: Documents

    def __post_init__(self) -> None:
        self.retrieved.flags.writeable = False

    @property
    def size(self) -> int:
        """The number of queries."""
        return self.judgments.size

    @property
    def ideal(self) -> Documents:
        """Every document in the qrels, ranked by falling grade."""
        return self.judgments.ideal

    def relevant(self, cutoff: int | Ints | None = None, rel: float = 1) -> Documents:
        """The retrieved documents with a grade of `rel` or more, down to the cutoff."""
        found = self.remember(
            ("relevant", rel), lambda: self.judged.where(self.judged.grade >= rel)
        )
        return found.top(cutoff)

    def total_relevant(self, rel: float = 1) -> Ints:
        """Each query's number of relevant documents, retrieved or not."""
        return self.judgments.relevant(rel)

    def length(self, cutoff: int | None = None) -> Ints:
        """The number of documents retrieved down to the cutoff."""
        return self.retrieved if cutoff is None else np.minimum(self.retrieved, cutoff)

    def counts(self, cutoff: int | Ints | None = None, rel: float = 1) -> Counts:
        """The top ranks as yes-or-no decisions. An empty rank is a false positive."""
        found = self.relevant(rel=rel)
        limit = cutoff[found.query] if isinstance(cutoff, np.ndarray) else cutoff
        tp = np.bincount(
            found.query if limit is None else found.query.compress(found.rank <= limit),
            minlength=self.size,
        )
        ranks = self.retrieved if cutoff is None else cutoff
        return Counts(tp, ranks - tp, self.total_relevant(rel) - tp, undefined=0.0)

    def set_counts(self, cutoff: int | None = None, rel: float = 1) -> Counts:
        """The retrieved documents as yes-or-no decisions. Empty ranks do not count."""
        return self.counts(None if cutoff is None else self.length(cutoff), rel)

    def judged_only(self) -> Ranking:
        """Without the unjudged documents, which here include those with a negative grade."""

        def condensed() -> Ranking:
            kept = self.judged.where(self.judged.grade >= 0).closed_up()
            return Ranking(self.judgments, kept.count(), kept)

        return self.remember("judged only", condensed)

    def filled(self, cutoff: int | None, grade: float) -> Ranking:
        """The top ranks, as if each unjudged document in them had this grade."""
        length, judged = self.length(cutoff), self.judged.top(cutoff)
        query = owners(length)
        grades, pairs = np.full(len(query), grade), np.full(len(query), -1)
        known = offsets(length)[judged.query] + judged.rank - 1
        grades[known], pairs[known] = judged.grade, judged.pair
        return replace(
            self, judged=Documents(self.size, query, positions(query) + 1, grades, pairs)
        )
