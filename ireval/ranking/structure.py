"""The ranking, as measures see it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ireval.counts import Counts
from ireval.options import checks_keywords
from ireval.ranking.documents import Documents
from ireval.ranking.judgments import Judgments, Remembering
from ireval.util.arrays import Array, Bools, Ints, offsets, owners, positions


class Context(NamedTuple):
    """What rankings of chunks hold of the evidence. Totals are for each query."""

    pieces: Documents  # each at the rank of the first chunk that matches it
    gains: Ints  # rows of a query, a rank, the characters above, and new characters of evidence
    evidence: Array  # its characters
    retrieved: dict[int | None, Ints]  # the characters down to each cutoff
    given: Ints  # the characters as the run has them
    is_covered: Bools  # for each piece, or each query's answers

    def counts(self, cutoff: int | None, max_chars: int | None = None) -> Counts:
        """With characters as the items."""
        query, rank, above, gain = self.gains
        retrieved = self.retrieved[cutoff]
        if max_chars is not None:
            gain, retrieved = np.clip(max_chars - above, 0, gain), np.minimum(retrieved, max_chars)
        tp = np.bincount(query, gain if cutoff is None else gain * (rank <= cutoff), len(retrieved))
        # One passage can be in two pieces of evidence that are given only as text.
        return Counts(tp, np.maximum(retrieved - tp, 0), self.evidence - tp, undefined=0.0)


@dataclass(frozen=True, eq=False)
class Ranking:
    """A run's rankings for all queries at once: what a measure's function receives.

    Only the judged documents are kept, with their ranks. Every array with a value for each query
    has the queries in the same order, and a measure returns its values in that order.

    Attributes
    ----------
    judgments : Judgments
        The qrels, prepared for scoring. The built-in measures cache ideal rankings there.
    retrieved : numpy.ndarray
        Each query's number of retrieved documents, judged or not.
    judged : Documents
        The retrieved documents that are in the qrels, or the chunks that match evidence.
    context : Context or None
        For chunks, the characters and the pieces of evidence that they cover.

    Examples
    --------
    >>> import ireval
    >>> @ireval.measure("NotInQrels", lower_is_better=True)
    ... def not_in_qrels(ranking):
    ...     return ranking.retrieved - ranking.judged.count()
    >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
    >>> ireval.evaluate(qrels, run, "NotInQrels")["NotInQrels"]
    1.0
    """

    judgments: Judgments
    retrieved: Ints
    judged: Documents
    context: Context | None = None
    _cache: Remembering = field(default_factory=Remembering, init=False, repr=False)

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

    @checks_keywords()
    def relevant(self, cutoff: int | Ints | None = None, rel: float = 1) -> Documents:
        """Select the relevant documents that were retrieved.

        Parameters
        ----------
        cutoff : int or array of int, optional
            The last rank to include, or one for each query. By default, all ranks.
        rel : float, default 1
            The lowest grade that counts as relevant.

        Returns
        -------
        Documents
            The documents, with their ranks in the run.

        Examples
        --------
        >>> import ireval
        >>> @ireval.measure("RankSum")
        ... def rank_sum(ranking):
        ...     found = ranking.relevant(cutoff=10)
        ...     return found.sum(found.rank)
        >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
        >>> ireval.evaluate(qrels, run, "RankSum")["RankSum"]
        5.0
        """
        found = self._cache.remember(
            ("relevant", rel), lambda: self.judged.where(self.judged.grade >= rel)
        )
        return found.top(cutoff)

    @checks_keywords()
    def total_relevant(self, rel: float = 1) -> Ints:
        """Count the relevant documents in the qrels, retrieved or not.

        Parameters
        ----------
        rel : float, default 1
            The lowest grade that counts as relevant.

        Returns
        -------
        numpy.ndarray
            A count for each query.

        Examples
        --------
        >>> import ireval
        >>> @ireval.measure("HighlyRelevant")
        ... def highly_relevant(ranking):
        ...     return ranking.total_relevant(rel=2)
        >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
        >>> ireval.evaluate(qrels, run, "HighlyRelevant")["HighlyRelevant"]
        1.0
        """
        return self.judgments.relevant(rel)

    @checks_keywords()
    def length(self, cutoff: int | None = None) -> Ints:
        """Count the retrieved documents, judged or not.

        Parameters
        ----------
        cutoff : int, optional
            The last rank to include. By default, all ranks.

        Returns
        -------
        numpy.ndarray
            A count for each query, which is at most `cutoff`.

        Examples
        --------
        >>> import ireval
        >>> @ireval.measure("EmptyRanks")
        ... def empty_ranks(ranking):
        ...     return 10 - ranking.length(10)
        >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
        >>> ireval.evaluate(qrels, run, "EmptyRanks")["EmptyRanks"]
        7.0
        """
        return self.retrieved if cutoff is None else np.minimum(self.retrieved, cutoff)

    @checks_keywords()
    def counts(self, cutoff: int | Ints | None = None, rel: float = 1) -> Counts:
        """Count the hits and misses in the top ranks. An empty rank is a false positive.

        Parameters
        ----------
        cutoff : int or array of int, optional
            The last rank to include, or one for each query. By default, all ranks.
        rel : float, default 1
            The lowest grade that counts as relevant.

        Returns
        -------
        Counts
            `tp`, `fp` and `fn` for each query, with `precision`, `recall` and `f_beta()`.

        Examples
        --------
        >>> import ireval
        >>> @ireval.measure("WastedRanks")
        ... def wasted_ranks(ranking):
        ...     return ranking.counts(cutoff=10).fp
        >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
        >>> ireval.evaluate(qrels, run, "WastedRanks")["WastedRanks"]
        8.0
        """
        found = self.relevant(rel=rel)
        limit = cutoff[found.query] if isinstance(cutoff, np.ndarray) else cutoff
        # This is found.top(cutoff).count(), without copying the other columns.
        hits = found.query if limit is None else found.query.compress(found.rank <= limit)
        tp = np.bincount(hits, minlength=self.size)
        ranks = self.retrieved if cutoff is None else cutoff
        return Counts(tp, ranks - tp, self.total_relevant(rel) - tp, undefined=0.0)

    @checks_keywords()
    def set_counts(self, cutoff: int | None = None, rel: float = 1) -> Counts:
        """Count the hits and misses among the retrieved documents, ignoring empty ranks.

        Parameters
        ----------
        cutoff : int, optional
            The last rank to include. By default, all ranks.
        rel : float, default 1
            The lowest grade that counts as relevant.

        Returns
        -------
        Counts
            `tp`, `fp` and `fn` for each query, with `precision`, `recall` and `f_beta()`.

        Examples
        --------
        >>> import ireval
        >>> @ireval.measure("WrongDocuments")
        ... def wrong_documents(ranking):
        ...     return ranking.set_counts(cutoff=10).fp
        >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
        >>> ireval.evaluate(qrels, run, "WrongDocuments")["WrongDocuments"]
        1.0
        """
        return self.counts(None if cutoff is None else self.length(cutoff), rel)

    def of_evidence(self) -> Ranking:
        """Where each thing in the qrels is first found. One chunk may match several."""
        return self if self.context is None else replace(self, judged=self.context.pieces)

    def judged_only(self) -> Ranking:
        """Remove the unjudged documents and those with a negative grade, and move the rest up."""

        def condensed() -> Ranking:
            kept = self.judged.where(self.judged.grade >= 0).renumbered()
            return Ranking(self.judgments, kept.count(), kept)

        return self._cache.remember("judged only", condensed)

    @checks_keywords()
    def filled(self, cutoff: int | None, grade: float) -> Ranking:
        """Give a grade to every unjudged document in the top ranks.

        Parameters
        ----------
        cutoff : int or None
            The last rank to include, or None for all.
        grade : float
            The grade to give.

        Returns
        -------
        Ranking
            A ranking whose `judged` holds every document down to the cutoff, and none below.
            The ideal ranking and the numbers of relevant documents are unchanged.

        Examples
        --------
        >>> import ireval
        >>> @ireval.measure("BestCase")
        ... def best_case(ranking):
        ...     return ranking.filled(10, 1.0).counts(10).precision
        >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
        >>> ireval.evaluate(qrels, run, "BestCase")["BestCase"]
        0.3
        """
        length, judged = self.length(cutoff), self.judged.top(cutoff)
        query = owners(length)
        grades, pairs = np.full(len(query), grade), np.full(len(query), -1)
        known = offsets(length)[judged.query] + judged.rank - 1
        grades[known], pairs[known] = judged.grade, judged.pair
        return replace(
            self, judged=Documents(self.size, query, positions(query) + 1, grades, pairs)
        )
