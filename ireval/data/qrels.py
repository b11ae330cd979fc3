"""Relevance judgments."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ireval.data.from_arrays import judged_cells
from ireval.data.rows import Rows
from ireval.data.writing import Writable, nested, tidy
from ireval.errors import InputError, count, note
from ireval.sources.origin import Origin
from ireval.util.arrays import Floats, Ints
from ireval.util.arrow import Column
from ireval.util.lazy import cached_property
from ireval.util.tables import Frame, columns_of, frame

if TYPE_CHECKING:
    from scipy.sparse import sparray, spmatrix


@dataclass(frozen=True, eq=False, repr=False)
class Qrels(Writable):
    """Checked judgments, immutable and reusable. `read_qrels` makes them.

    A pair has several rows only under different subtopics or rounds. If their grades differ,
    `conflict` says so, and only a diversity measure can use the qrels.
    """

    name: str
    rows: Rows
    origin: Origin
    merged: int = 0
    conflict: str | None = None
    official_measures: tuple[str, ...] = ()
    dataset: str | None = None

    @classmethod
    def from_matrix(
        cls,
        grades: ArrayLike | sparray | spmatrix,
        *,
        query_ids: Iterable[str | int] | None = None,
        doc_ids: Iterable[str | int] | None = None,
    ) -> Qrels:
        """Make qrels from a dense or sparse matrix of grades.

        A zero is no judgment, so a row of zeros is a query without judgments.

        Parameters
        ----------
        grades : array or scipy.sparse matrix of queries × documents
        query_ids, doc_ids : sequence, optional
            The id of each row and of each column. By default their numbers.

        Returns
        -------
        Qrels

        Examples
        --------
        >>> import ireval
        >>> ireval.Qrels.from_matrix([[0, 2], [1, 0]], doc_ids=["ash", "elm"]).to_dict()
        {'0': {'elm': 2}, '1': {'ash': 1}}
        """
        origin = Origin("the qrels", unit="entry")
        return cls("qrels", judged_cells(grades, query_ids, doc_ids, origin), origin)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        queries, judgments = count(len(self.rows.sizes), "query"), count(len(self), "judgment")
        return f"<Qrels {self.name!r}: {queries}, {judgments}>"

    @property
    def queries(self) -> list[str]:
        return self.rows.queries.to_list()

    @property
    def grades(self) -> Floats:
        assert self.rows.values is not None
        return self.rows.values

    @cached_property
    def pairs(self) -> Rows:
        """One row for each (query, document), with its highest grade."""
        repeated, firsts = self.rows.repeats
        if not len(repeated):
            return self.rows
        pairs = self.rows.without(repeated[repeated != firsts])
        grades = np.full(len(pairs), -np.inf)
        np.maximum.at(grades, self.pair_of_each_row, self.grades)
        return replace(pairs, values=grades, subtopics=None)

    @cached_property
    def pair_of_each_row(self) -> Ints:
        """Each row's place among the `pairs`."""
        repeated, firsts = self.rows.repeats
        is_first = np.ones(len(self), dtype=np.bool_)
        is_first[repeated] = repeated == firsts
        places: Ints = is_first.cumsum() - 1
        places[repeated] = places[firsts]
        return places

    def require_one_grade(self) -> None:
        if self.conflict:
            raise InputError(self.conflict)

    def only(self, queries: list[str]) -> Qrels:
        """The judgments of these queries alone."""
        return replace(self, rows=self.rows.only(queries))

    def to_arrow(self) -> Frame:
        columns = {
            "query_id": self.rows.query_of_each_row(),
            "doc_id": self.rows.docs.to_arrow(),
            "relevance": tidy(self.grades),
        }
        if not self._subtopics() <= {"0", "Q0"}:
            columns["subtopic_id"] = self._second_column()
        return frame(columns)

    def to_dict(self) -> dict[str, dict[str, float]]:
        """`{query: {document: grade}}`, which has no place for subtopics or rounds."""
        self.require_one_grade()
        if not self._fits_dicts():
            note(f"{self.name}: a dict leaves out the subtopics or rounds; to_pandas() keeps them")
        assert self.pairs.values is not None
        return nested(self.pairs, tidy(self.pairs.values))

    def _trec_fields(self) -> Frame:
        columns = columns_of(self.to_arrow()) | {"subtopic_id": self._second_column()}
        return frame(columns).select(["query_id", "subtopic_id", "doc_id", "relevance"])

    def _fits_dicts(self) -> bool:
        return len(self._subtopics()) <= 1

    def _second_column(self) -> Column | str:
        return "0" if self.rows.subtopics is None else self.rows.subtopics.to_arrow()

    def _subtopics(self) -> set[str]:
        if self.rows.subtopics is None:
            return set()
        return set(self.rows.subtopics.to_arrow().unique().to_pylist())
