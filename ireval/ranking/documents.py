"""Judged documents of all queries at once, and reductions over each query."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ireval.util import cached_property
from ireval.util.arrays import Array, Bools, Floats, Ints, by_group, positions, scan


@dataclass(frozen=True, eq=False)
class Documents:
    """Judged documents of all queries, sorted by query and then by rank.

    A `Ranking` gives these to a measure. Each array is read-only and has an element for each
    document. `count`, `sum` and `max` reduce them to a number for each query.

    Attributes
    ----------
    queries : int
        The number of queries, including those with no document here.
    query : numpy.ndarray
        Each document's query, as a number from 0 to `queries - 1`.
    rank : numpy.ndarray
        Each document's rank, from 1.
    grade : numpy.ndarray
        Each document's grade in the qrels.
    pair : numpy.ndarray
        Each document's index among the judged pairs, which identifies it.

    Examples
    --------
    >>> import ireval
    >>> @ireval.measure("PrecisionSum")
    ... def precision_sum(ranking):
    ...     found = ranking.relevant()  # at ranks 2 and 4, in places 1 and 2
    ...     return found.sum(found.place / found.rank)
    >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "fir", "oak"]}
    >>> ireval.evaluate(qrels, run, "PrecisionSum")["PrecisionSum"]
    1.0
    """

    queries: int
    query: Ints
    rank: Ints
    grade: Floats
    pair: Ints

    def __post_init__(self) -> None:
        # Every measure reads these same arrays, so none may change them.
        for array in self.query, self.rank, self.grade, self.pair:
            array.setflags(write=False)

    @cached_property
    def place(self) -> Ints:
        """Each document's position among these documents of its query, from 1.

        For relevant documents, it is the number found so far.
        """
        return positions(self.query) + 1

    @cached_property
    def deepest(self) -> int:
        """The largest rank of any document, or 0 if there is none."""
        return int(self.rank.max(initial=0))

    def where(self, keep: Bools | Ints) -> Documents:
        """Select some of the documents. They keep their ranks.

        Parameters
        ----------
        keep : numpy.ndarray
            A boolean for each document, or the indices of those to keep, in order.

        Returns
        -------
        Documents
            The selected documents.

        Examples
        --------
        >>> import ireval
        >>> @ireval.measure("PartlyRelevant")
        ... def partly_relevant(ranking):
        ...     judged = ranking.judged
        ...     return judged.where(judged.grade == 1).count()
        >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
        >>> ireval.evaluate(qrels, run, "PartlyRelevant")["PartlyRelevant"]
        1.0
        """
        keep = keep.nonzero()[0] if keep.dtype == np.bool_ else keep
        return Documents(
            self.queries, self.query[keep], self.rank[keep], self.grade[keep], self.pair[keep]
        )

    def top(self, cutoff: int | Ints | None) -> Documents:
        """Select the documents down to a rank.

        Parameters
        ----------
        cutoff : int, array of int or None
            The last rank to include, one for each query, or None for all.

        Returns
        -------
        Documents
            The selected documents.

        Examples
        --------
        >>> import ireval
        >>> @ireval.measure("JudgedInTopTwo")
        ... def judged_in_top_two(ranking):
        ...     return ranking.judged.top(2).count()
        >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
        >>> ireval.evaluate(qrels, run, "JudgedInTopTwo")["JudgedInTopTwo"]
        1.0
        """
        if isinstance(cutoff, np.ndarray):
            return self.where(self.rank <= cutoff[self.query])
        return self if cutoff is None or cutoff >= self.deepest else self.where(self.rank <= cutoff)

    def renumbered(self) -> Documents:
        """The same documents at ranks 1, 2, 3 and so on."""
        return replace(self, rank=self.place)

    def best_first(self, values: Floats) -> Documents:
        """Rank each query's documents again, from the highest value to the lowest.

        Parameters
        ----------
        values : numpy.ndarray
            A number for each document.

        Returns
        -------
        Documents
            The same documents at ranks 1, 2, 3 and so on.

        Examples
        --------
        >>> import ireval
        >>> @ireval.measure("BestGrade")
        ... def best_grade(ranking):
        ...     best = ranking.judged.best_first(ranking.judged.grade).top(1)
        ...     return best.sum(best.grade)
        >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
        >>> ireval.evaluate(qrels, run, "BestGrade")["BestGrade"]
        2.0
        """
        out_of_order = (values[1:] > values[:-1]) & (self.query[1:] == self.query[:-1])
        if out_of_order.any():
            return self.where(by_group(self.query, (-values).argsort())).renumbered()
        return self.renumbered()

    def count(self) -> Ints:
        """The number of documents of each query."""
        return np.bincount(self.query, minlength=self.queries)

    def sum(self, values: Array) -> Floats:
        """Add up the values of each query's documents.

        Parameters
        ----------
        values : numpy.ndarray
            A number for each document.

        Returns
        -------
        numpy.ndarray
            A sum for each query, which is 0 if it has no documents.

        Examples
        --------
        >>> import ireval
        >>> @ireval.measure("TotalGain")
        ... def total_gain(ranking):
        ...     return ranking.judged.sum(ranking.judged.grade)
        >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
        >>> ireval.evaluate(qrels, run, "TotalGain")["TotalGain"]
        3.0
        """
        return np.bincount(self.query, values, self.queries).astype(np.float64, copy=False)

    def max(self, values: Array) -> Floats:
        """Find the largest value among each query's documents.

        Parameters
        ----------
        values : numpy.ndarray
            A number for each document.

        Returns
        -------
        numpy.ndarray
            A value for each query. It is 0 if the query has no value above 0.

        Examples
        --------
        >>> import ireval
        >>> @ireval.measure("TopGrade")
        ... def top_grade(ranking):
        ...     return ranking.judged.max(ranking.judged.grade)
        >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
        >>> ireval.evaluate(qrels, run, "TopGrade")["TopGrade"]
        2.0
        """
        largest = np.zeros(self.queries)
        np.maximum.at(largest, self.query, values)
        return largest

    def running(self, values: Array, combine: np.ufunc = np.add) -> Floats:
        """Accumulate values down each query's ranking.

        Parameters
        ----------
        values : numpy.ndarray
            A number for each document.
        combine : numpy.ufunc, default numpy.add
            How to accumulate. `numpy.multiply` gives a running product.

        Returns
        -------
        numpy.ndarray
            For each document, the total of its own value and of those above it.

        Examples
        --------
        >>> import ireval
        >>> @ireval.measure("BestGainRate")
        ... def best_gain_rate(ranking):
        ...     judged = ranking.judged
        ...     return judged.max(judged.running(judged.grade) / judged.rank)
        >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
        >>> ireval.evaluate(qrels, run, "BestGainRate")["BestGainRate"]
        1.0
        """
        return scan(combine, values, self.place - 1)
