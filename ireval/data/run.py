"""A loaded run, and what it shares with one that is scored as it is read."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from ireval.data.batches import (
    RunData,
    Trend,
    best_first,
    origin_of_run,
    sort_key,
    untied,
    with_ranks,
    without_repeats,
)
from ireval.data.reshaping import exclusions_in_memory, parents_in_memory
from ireval.data.rows import Rows, concat
from ireval.data.writing import Writable, nested, tidy
from ireval.errors import check_choice, count
from ireval.options.scoring import DEPTH
from ireval.typing import IdSequence, Numbers, Order, Pairs, ParentMap, choices
from ireval.util import arrow
from ireval.util import compute as pc
from ireval.util.arrays import owners, positions
from ireval.util.tables import Frame, columns_of, frame


class Run(Writable):
    """One system's checked rankings, immutable and reusable.

    `read_run`, `Run.from_arrays` and `Run.from_matrix` make one. `run[query]` gives one query's
    scores, and `len(run)` is the number of documents in all rankings.

    Examples
    --------
    >>> import ireval
    >>> run = ireval.read_run([("q1", "ash", 2.5), ("q1", "elm", 0.5)], name="bm25")
    >>> run
    <Run 'bm25': 1 query, 2 documents>
    >>> run["q1"]
    {'ash': 2.5, 'elm': 0.5}
    """

    def __init__(self, data: RunData) -> None:
        self._data = data

    @classmethod
    def from_arrays(
        cls,
        ids: Numbers,
        scores: Numbers | None = None,
        *,
        query_ids: IdSequence | None = None,
        doc_ids: IdSequence | None = None,
        name: str | None = None,
    ) -> Run:
        """Make a run from the top k documents of each query, as faiss and bm25s return them.

        Parameters
        ----------
        ids : array of queries × k
            Each query's documents, best first: integers or text. An id of -1 is padding.
        scores : array of queries × k, optional
            Their scores. These then decide the order, as in any other run, and the positions are
            the ranks. For distances, leave them out or score with ``order="ascending"``.
        query_ids : sequence, optional
            The id of each row. By default its number.
        doc_ids : sequence, optional
            The document that each integer in `ids` stands for. By default the integer is the id.
        name : str, optional
            The system's name in tables.

        Returns
        -------
        Run

        Examples
        --------
        >>> import ireval
        >>> docs = ["ash", "elm", "oak"]
        >>> run = ireval.Run.from_arrays([[2, 0, -1]], query_ids=["q1"], doc_ids=docs)
        >>> ireval.evaluate({"q1": {"ash": 1}}, run, "RR")["RR"]
        0.5
        """
        from ireval.data.from_arrays import top_k_batches

        origin = origin_of_run(name)
        batches, trend, axes = top_k_batches(ids, scores, query_ids, doc_ids, origin)
        return cls(RunData(name or "run", origin, batches, trend, axes=axes))

    @classmethod
    def from_matrix(
        cls,
        scores: Numbers,
        *,
        query_ids: IdSequence | None = None,
        doc_ids: IdSequence | None = None,
        name: str | None = None,
    ) -> Run:
        """Make a run from a score for every query and document.

        The matrix is not copied, and may be memory-mapped. Leave it unchanged while you use the
        run.

        Parameters
        ----------
        scores : array of queries × documents
            Higher is better. For distances, score with ``order="ascending"``.
        query_ids, doc_ids : sequence, optional
            The id of each row and of each column. By default their numbers, or the labels of a
            pandas frame.
        name : str, optional
            The system's name in tables.

        Returns
        -------
        Run

        Examples
        --------
        >>> import ireval
        >>> run = ireval.Run.from_matrix([[0.1, 0.9, 0.5]])
        >>> ireval.evaluate(ireval.Qrels.from_matrix([[0, 0, 1]]), run, "RR")["RR"]
        0.5
        """
        from ireval.data.from_arrays import score_matrix

        origin = origin_of_run(name)
        matrix, axes = score_matrix(scores, query_ids, doc_ids, origin)
        trend = Trend(has_scores=True)
        return cls(RunData(name or "run", origin, matrix, trend, axes=axes))

    def __len__(self) -> int:
        return sum(len(without_repeats(rows, None)) for rows in self._data.batches)

    def __repr__(self) -> str:
        queries, documents = count(len(self.queries), "query"), count(len(self), "document")
        return f"<Run {self.name!r}: {queries}, {documents}>"

    @property
    def name(self) -> str:
        """The system's name in tables: by default that of its file."""
        return self._data.name

    def ranked(self, order: Order | None = None) -> Run:
        """The run as it is scored: best first, with ties broken and ranks from 1.

        The new run needs no `order`. Distances are negated, and where the ranks decide, the
        scores are dropped.

        Parameters
        ----------
        order : {"score", "rank", "ascending"}, optional
            What decides, as in `evaluate`.

        Returns
        -------
        Run

        Examples
        --------
        >>> import ireval
        >>> run = ireval.read_run({"q1": {"ash": 0.5, "elm": 0.5, "oak": 2.5}})
        >>> run.ranked().to_arrow().select(["doc_id", "rank"]).to_pydict()
        {'doc_id': ['oak', 'elm', 'ash'], 'rank': [1, 2, 3]}
        """
        return self._reranked(order, lambda rows: best_first(rows, order))

    def top(self, k: int, order: Order | None = None) -> Run:
        """The first k documents of each ranking, as `ranked` gives them.

        Parameters
        ----------
        k : int
            How many to keep for each query.
        order : {"score", "rank", "ascending"}, optional
            What decides, as in `evaluate`.

        Returns
        -------
        Run

        Examples
        --------
        >>> import ireval
        >>> ireval.read_run({"q1": {"ash": 0.5, "oak": 2.5}}).top(1).to_dict()
        {'q1': {'oak': 2.5}}
        """
        DEPTH.require("k", k)
        return self._reranked(order, lambda rows: best_first(rows, order, k))

    def without(self, pairs: Pairs) -> Run:
        """The run without some (query, document) pairs. The others keep their scores and ranks.

        To remove the pairs from the qrels too, score with `exclude` instead.

        Parameters
        ----------
        pairs : dict, sparse matrix, Qrels or Run
            `{query: documents}`, the cells of a matrix that are not 0, or every pair of qrels or
            of a run. `read_qrels` loads a file or a frame of pairs.

        Returns
        -------
        Run

        Examples
        --------
        >>> import ireval
        >>> ireval.read_run({"q1": {"ash": 0.5, "oak": 2.5}}).without({"q1": ["oak"]}).to_dict()
        {'q1': {'ash': 0.5}}
        """
        exclusions = exclusions_in_memory(pairs, self._data.axes)
        batches, _ = self._data.map(lambda rows: rows.without(exclusions.find(rows)))
        return Run(replace(self._data, batches=tuple(batches)))

    def to_parents(self, parents: ParentMap, order: Order | None = None) -> Run:
        """Turn a run of passages into one of documents, each with its best passage's score.

        Parameters
        ----------
        parents : dict or function
            `{passage: document}` for every passage of the run, or a function of its id.
        order : {"score", "rank", "ascending"}, optional
            What decides, as in `evaluate`.

        Returns
        -------
        Run
            Ranked, as by `ranked`.

        Examples
        --------
        >>> import ireval
        >>> run = ireval.read_run({"q1": {"oak#1": 2.5, "oak#2": 1.5, "ash#1": 0.5}})
        >>> run.to_parents(lambda passage: passage.split("#")[0]).to_dict()
        {'q1': {'oak': 2.5, 'ash': 0.5}}
        """
        mapping = parents_in_memory(parents)
        return self._reranked(order, lambda rows: best_first(mapping.renamed(rows), order))

    def _reranked(self, order: Order | None, arrange: Callable[[Rows], Rows]) -> Run:
        check_choice("order", order, choices(Order | None))
        self._data.trend.check(order, self._data)
        batches, trend = self._data.map(lambda rows: with_ranks(arrange(rows), order))
        # The order is settled, so no counts are kept that could put it in doubt again.
        has_scores = trend.has_scores and order != "rank"
        settled = Trend(
            True, has_scores, falls=trend.falls + trend.rises, is_listed=trend.is_listed
        )
        return Run(replace(self._data, batches=tuple(batches), trend=settled))

    def _batches(self) -> Iterable[Rows]:
        return self._data.batches

    def _one_query(self, rows: Rows) -> dict[str, float]:
        rows = without_repeats(rows, None)
        return dict(zip(rows.docs.to_list(), (0.0 - sort_key(rows, None)).tolist(), strict=True))

    def to_arrow(self) -> Frame:
        """The run as a pyarrow table: query_id, doc_id, and rank or score or both."""
        return _frame(self._whole(None))

    def to_dict(self, order: Order | None = None) -> dict[str, dict[str, float]]:
        """The run as nested dicts, in which a higher number is always better.

        Parameters
        ----------
        order : {"score", "rank", "ascending"}, optional
            What decides, as in `evaluate`. Ranks and distances are negated.

        Returns
        -------
        dict
            `{query: {document: score}}`.

        Examples
        --------
        >>> import ireval
        >>> ireval.read_run({"q1": ["ash", "elm"]}).to_dict()
        {'q1': {'ash': -1.0, 'elm': -2.0}}
        """
        check_choice("order", order, choices(Order | None))
        self._data.trend.check(order, self._data)
        rows = self._whole(order)
        return nested(rows, 0.0 - sort_key(rows, order))

    def _whole(self, order: str | None) -> Rows:
        return concat(list(self._portable(order, order is None and self._data.trend.is_ambiguous)))

    def _portable(self, order: str | None, keeps_repeats: bool) -> Iterator[Rows]:
        for rows in self._data.batches:
            kept = rows if keeps_repeats else without_repeats(rows, order)
            yield untied(kept, self._data.trend)

    def _written(self) -> Iterator[Rows]:
        """Either of two repeats may be the best, until the order is known."""
        return self._portable(None, not self._data.trend.only_falls)

    def _table(self) -> Frame:
        return _frame(concat(list(self._written())))

    def _trec_fields(self) -> Iterator[Frame]:
        if self._data.trend.has_ranks and not self._data.trend.is_ambiguous:
            # No batch depends on another, so a large run needs no second copy.
            return map(self._trec_fields_of, self._written())
        return iter([self._trec_fields_of(concat(list(self._written())))])

    def _trec_fields_of(self, rows: Rows) -> Frame:
        key = sort_key(rows, None)
        rows = replace(rows, values=0.0 - key)
        if rows.ranks is None and self._data.trend.is_ambiguous:
            # Sorting by score would settle the question that the reader must still be asked.
            rows = replace(rows, ranks=1.0 + positions(owners(rows.sizes)))
        elif rows.ranks is None:
            keys = frame({"group": owners(rows.sizes), "key": key, "doc": rows.docs.to_arrow()})
            ways = [("group", "ascending"), ("key", "ascending"), ("doc", "descending")]
            order = arrow.to_numpy(pc.sort_indices(keys, ways)).view(np.int64)
            ranks = np.ones(len(rows))
            # Ranks that went up beside scores that never fall would make the run ambiguous.
            if ((key[1:] != key[:-1]) & rows.joined).any():
                ranks += positions(owners(rows.sizes))
            rows = replace(rows.take(order, rows.queries, rows.sizes), ranks=ranks)
        query, *others = columns_of(_frame(rows)).items()
        tag = as_tag(self.name)
        return frame(dict([query, ("Q0", "Q0"), *others, ("tag", tag)]))

    def _as_dicts(self) -> dict[str, dict[str, float]] | None:
        trend = self._data.trend
        in_order = trend.falls if trend.has_scores else trend.steps
        if trend.has_ranks and in_order < trend.neighbours:  # the scores do not imply the ranks
            return None
        rows = concat(list(self._written()))
        if not trend.only_falls and len(rows.repeats[0]):
            return None
        return nested(rows, 0.0 - sort_key(rows, None))


def _frame(rows: Rows) -> Frame:
    columns = {"query_id": rows.query_of_each_row(), "doc_id": rows.docs.to_arrow()}
    if rows.ranks is not None:
        columns["rank"] = tidy(rows.ranks)
    if rows.values is not None:
        columns["score"] = rows.values.astype(np.float64)
    return frame(columns)


def as_tag(name: str) -> str:
    """A name as one field of TREC text."""
    return re.sub(r"[\x00- \ufeff]", "_", name) or "run"
