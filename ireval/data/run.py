"""A loaded run, and what it shares with one that is scored as it is read."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from ireval.data.from_arrays import score_matrix, top_k_batches
from ireval.data.matrix import Matrix
from ireval.data.order import Trend, sort_key
from ireval.data.pairs import worse_duplicates
from ireval.data.rows import Rows, concat
from ireval.data.writing import Writable, nested, tidy
from ireval.errors import check_choice, count, quote
from ireval.sources.origin import Origin
from ireval.typing import Order, choices
from ireval.util import arrow
from ireval.util.arrays import owners, positions
from ireval.util.tables import Frame, columns_of, frame
from ireval.util.threads import in_threads

R = TypeVar("R")


class Batches(ABC):
    """A run as batches of whole queries, in rank order if it has ranks."""

    name: str
    origin: Origin

    @abstractmethod
    def map(self, work: Callable[[Rows], R]) -> tuple[list[R], Trend]:
        """`work` on each batch, which may hold repeated documents if they were allowed."""


def without_repeats(rows: Rows, order: str | None) -> Rows:
    """Keep each document's best row. Which is best depends on the order."""
    repeated, firsts = rows.repeats
    if not len(repeated):
        return rows
    return rows.without(worse_duplicates(repeated, firsts, -sort_key(rows, order)[repeated]))


@dataclass(frozen=True, eq=False, repr=False)
class Run(Batches, Writable):
    """A checked run, immutable and reusable. `read_run` makes one."""

    name: str
    origin: Origin
    batches: tuple[Rows, ...] | Matrix
    trend: Trend

    @classmethod
    def from_arrays(
        cls,
        ids: ArrayLike,
        scores: ArrayLike | None = None,
        *,
        query_ids: Iterable[str | int] | None = None,
        doc_ids: Iterable[str | int] | None = None,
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
        origin = origin_of_run(name)
        return cls(name or "run", origin, *top_k_batches(ids, scores, query_ids, doc_ids, origin))

    @classmethod
    def from_matrix(
        cls,
        scores: ArrayLike,
        *,
        query_ids: Iterable[str | int] | None = None,
        doc_ids: Iterable[str | int] | None = None,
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
            The id of each row and of each column. By default their numbers.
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
        origin = origin_of_run(name)
        matrix = score_matrix(scores, query_ids, doc_ids, origin)
        return cls(name or "run", origin, matrix, Trend(has_scores=True, unlike_grades=True))

    def __len__(self) -> int:
        return sum(len(without_repeats(rows, None)) for rows in self.batches)

    def __repr__(self) -> str:
        queries, documents = count(len(self.queries), "query"), count(len(self), "document")
        return f"<Run {self.name!r}: {queries}, {documents}>"

    @property
    def queries(self) -> list[str]:
        return [query for rows in self.batches for query in rows.queries.to_list()]

    def map(self, work: Callable[[Rows], R]) -> tuple[list[R], Trend]:
        return list(in_threads(work, self.batches)), self.trend

    def to_arrow(self) -> Frame:
        return _frame(self._whole(None))

    def to_dict(self, order: str | None = None) -> dict[str, dict[str, float]]:
        """`{query: {document: score}}`. Where ranks or distances decide, they are negated."""
        check_choice("order", order, choices(Order | None))
        self.trend.check(order, self.origin.name)
        rows = self._whole(order)
        return nested(rows, 0.0 - sort_key(rows, order))

    def _whole(self, order: str | None) -> Rows:
        return concat([without_repeats(rows, order) for rows in self.batches])

    def _trec_fields(self) -> Frame:
        rows = self._whole(None)
        key = sort_key(rows, None)
        rows = replace(rows, values=0.0 - key)
        if rows.ranks is None:
            keys = frame({"group": owners(rows.sizes), "key": key, "doc": rows.docs.to_arrow()})
            ways = [("group", "ascending"), ("key", "ascending"), ("doc", "descending")]
            order = arrow.to_numpy(pc.sort_indices(keys, ways)).view(np.int64)
            ranks = np.ones(len(rows))
            # Ranks that went up beside scores that never fall would make the run ambiguous.
            if ((key[1:] != key[:-1]) & rows.joined).any():
                ranks += positions(owners(rows.sizes))
            rows = replace(rows.take(order, rows.queries, rows.sizes), ranks=ranks)
        query, *others = columns_of(_frame(rows)).items()
        tag = re.sub(r"[\x00- \ufeff]", "_", self.name) or "run"
        return frame(dict([query, ("Q0", "Q0"), *others, ("tag", tag)]))

    def _fits_dicts(self) -> bool:
        return not (self.trend.has_ranks and (self.trend.rises or self.trend.is_ambiguous))


def origin_of_run(name: str | None) -> Origin:
    """What messages call a run that is in memory."""
    return Origin(f"the run {quote(name)}" if name else "the run")


def _frame(rows: Rows) -> Frame:
    columns = {"query_id": rows.query_of_each_row(), "doc_id": rows.docs.to_arrow()}
    if rows.ranks is not None:
        columns["rank"] = tidy(rows.ranks)
    if rows.values is not None:
        columns["score"] = rows.values.astype(np.float64)
    return frame(columns)
