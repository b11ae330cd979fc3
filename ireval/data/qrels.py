"""Relevance judgments, and a fingerprint that tells whether two sets of them are the same."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar
from weakref import ref

import numpy as np

from ireval.data.ids import MIXER, Ids
from ireval.data.rows import Axes, Rows
from ireval.data.writing import Writable, nested, tidy
from ireval.errors import InputError, count, note
from ireval.sources.files import Origin
from ireval.typing import IdSequence, Numbers, SupportsSparse
from ireval.util import cached_property
from ireval.util.arrays import Array, Floats, Ints
from ireval.util.arrow import Column
from ireval.util.tables import Frame, columns_of, frame

LARGE = 20_000  # rows


@dataclass(frozen=True, eq=False)
class QrelsData:
    """Checked judgments, with one group of `rows` for each query.

    A pair has several rows only under different subtopics or rounds. If their grades differ,
    `conflict` says so, and only a diversity measure can use the qrels. A query's group may be
    empty. A dataset may say what its grades mean, in `lowest_relevant`, `gains` and
    `excluded_grade`.
    """

    name: str
    rows: Rows
    origin: Origin
    merged: int = 0  # repeated judgments that became one
    conflict: str | None = None
    is_stated: bool = False  # whether the user loaded these as qrels, or named their columns
    official_measures: tuple[str, ...] = ()
    dataset: str | None = None
    lowest_relevant: int = 1
    gains: tuple[tuple[int, int], ...] = ()  # pairs of a grade and its gain
    excluded_grade: int | None = None  # marks the documents to remove from a query's ranking
    axes: Axes | None = None  # if they were made from a matrix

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
        is_first = np.ones(len(self.rows), dtype=np.bool_)
        is_first[repeated] = repeated == firsts
        places: Ints = is_first.cumsum() - 1
        places[repeated] = places[firsts]
        return places

    def require_one_grade(self) -> None:
        if self.conflict:
            raise InputError(self.conflict)

    def only(self, queries: list[str]) -> QrelsData:
        """The judgments of these queries alone."""
        return replace(self, rows=self.rows.only(queries))


class Qrels(Writable):
    """Checked relevance judgments, immutable and reusable.

    `read_qrels` and `Qrels.from_matrix` make them. `qrels[query]` gives one query's grades, and
    `len(qrels)` is the number of judgments.

    Examples
    --------
    >>> import ireval
    >>> qrels = ireval.read_qrels([("q1", "ash", 2), ("q1", "elm", 0)])
    >>> qrels
    <Qrels 'qrels': 1 query, 2 judgments>
    >>> qrels["q1"]
    {'ash': 2, 'elm': 0}
    """

    def __init__(self, data: QrelsData) -> None:
        self._data = data

    @classmethod
    def from_matrix(
        cls,
        grades: Numbers | SupportsSparse,
        *,
        query_ids: IdSequence | None = None,
        doc_ids: IdSequence | None = None,
    ) -> Qrels:
        """Make qrels from a dense or sparse matrix of grades.

        A zero is no judgment, so a row of zeros is a query without judgments.

        Parameters
        ----------
        grades : array or scipy.sparse matrix of queries × documents
        query_ids, doc_ids : sequence, optional
            The id of each row and of each column. By default their numbers, or the labels of a
            pandas frame.

        Returns
        -------
        Qrels

        Examples
        --------
        >>> import ireval
        >>> ireval.Qrels.from_matrix([[0, 2], [1, 0]], doc_ids=["ash", "elm"]).to_dict()
        {'0': {'elm': 2}, '1': {'ash': 1}}
        """
        from ireval.data.from_arrays import judged_cells

        origin = Origin("the qrels", unit="entry")
        rows, axes = judged_cells(grades, query_ids, doc_ids, origin)
        return cls(QrelsData("qrels", rows, origin, is_stated=True, axes=axes))

    def __len__(self) -> int:
        return len(self._data.rows)

    def __repr__(self) -> str:
        queries, judgments = (
            count(len(self._data.rows.sizes), "query"),
            count(len(self), "judgment"),
        )
        return f"<Qrels {self.name!r}: {queries}, {judgments}>"

    @property
    def name(self) -> str:
        """The name of the query set: by default that of its file."""
        return self._data.name

    def _batches(self) -> list[Rows]:
        return [self._data.rows]

    def _one_query(self, rows: Rows) -> dict[str, float]:
        self._data.require_one_grade()
        assert rows.values is not None
        grades: dict[str, float] = {}
        for doc, grade in zip(rows.docs.to_list(), tidy(rows.values).tolist(), strict=True):
            grades[doc] = max(grade, grades.get(doc, grade))
        return grades

    def to_arrow(self) -> Frame:
        """The judgments as a pyarrow table: query_id, doc_id, relevance and perhaps subtopic_id."""
        columns = {
            "query_id": self._data.rows.query_of_each_row(),
            "doc_id": self._data.rows.docs.to_arrow(),
            "relevance": tidy(self._data.grades),
        }
        if not self._subtopics() <= {"0", "Q0"}:
            columns["subtopic_id"] = self._second_column()
        return frame(columns)

    def to_dict(self) -> dict[str, dict[str, float]]:
        """`{query: {document: grade}}`, which has no place for subtopics or rounds."""
        self._data.require_one_grade()
        self._note_empty_queries()
        if len(self._subtopics()) > 1:
            note(f"{self.name}: a dict leaves out the subtopics or rounds; to_pandas() keeps them")
        assert self._data.pairs.values is not None
        return nested(self._data.pairs, tidy(self._data.pairs.values))

    def _trec_fields(self) -> Iterator[Frame]:
        columns = columns_of(self.to_arrow()) | {"subtopic_id": self._second_column()}
        yield frame(columns).select(["query_id", "subtopic_id", "doc_id", "relevance"])

    def _as_dicts(self) -> dict[str, dict[str, float]] | None:
        return self.to_dict() if len(self._subtopics()) <= 1 else None

    def _second_column(self) -> Column | str:
        return "0" if self._data.rows.subtopics is None else self._data.rows.subtopics.to_arrow()

    def _subtopics(self) -> set[str]:
        if self._data.rows.subtopics is None:
            return set()
        return set(self._data.rows.subtopics.to_arrow().unique().to_pylist())


class Fingerprint:
    """`str` gives it. It depends on the pairs and their grades, and not on their order or format.

    Saved scores hold fingerprints, so the way to compute one must never change.
    """

    _latest: ClassVar[ref[Fingerprint] | None] = None

    def __init__(self, rows: Rows) -> None:
        self._source: Rows | str = rows

    def __str__(self) -> str:
        if isinstance(source := self._source, Rows):
            source = self._source = _digest(source)
        return source

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)

    def release(self) -> None:
        """Let only the latest keep many rows in memory. Most are dropped without being read."""
        if isinstance(self._source, Rows) and len(self._source) > LARGE:
            earlier, Fingerprint._latest = Fingerprint._latest, ref(self)
            if earlier and (kept := earlier()):
                str(kept)


def _digest(rows: Rows) -> str:
    """The sum of a hash of each row."""
    hashes = _mixed(_mixed(_hashed(rows.queries)).repeat(rows.sizes) + _hashed(rows.docs))
    if rows.values is not None:
        hashes = _mixed(hashes + (rows.values + 0.0).view(np.uint64))  # adding 0 turns -0 into 0
    if rows.subtopics is not None and len(rows.repeats[0]):  # otherwise they are only a filler
        hashes = _mixed(hashes + _hashed(rows.subtopics))
    return f"{int(hashes.sum()):016x}"


def _hashed(ids: Ids) -> Array:
    return ids.as_text.hash()


def _mixed(hashes: Array) -> Array:
    for _ in range(3):
        hashes = (hashes ^ (hashes >> np.uint64(32))) * MIXER
    return hashes
