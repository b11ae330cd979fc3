"""What reshapes a ranking: pairs to exclude, and the document that each passage belongs to."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from ireval.data.batches import Batches, RunData
from ireval.data.ids import HashedIds, Ids, IntegerIds, TextIds, ids_of
from ireval.data.pairs import HashIndex
from ireval.data.rows import Axes, Rows, concat
from ireval.data.writing import Writable
from ireval.errors import InputError, count, quote
from ireval.options import Loaded
from ireval.sources.cells import from_list
from ireval.sources.files import Origin
from ireval.util import arrow
from ireval.util import compute as pc
from ireval.util.arrays import Ints, ranges

IN_PYTHON = "given in Python"
GIVE_IDS = "Give the matrix its ids, with Qrels.from_matrix(matrix, query_ids=..., doc_ids=...)."


class Exclusions(Loaded):
    """(query, document) pairs, given as rows with one group for each query."""

    # For each sparse matrix among them: its shape, and the ids that its rows and columns got.
    matrices: tuple[tuple[tuple[int, int], Axes], ...] = ()

    def __init__(
        self, pairs: Rows, name: str = IN_PYTHON, sha256: Mapping[str, str] | None = None
    ) -> None:
        self.pairs, self.name, self.sha256 = pairs, name, dict(sha256 or {})
        self._groups = {query: group for group, query in enumerate(pairs.queries.to_list())}

    @classmethod
    def joined(cls, parts: Sequence[Exclusions]) -> Exclusions:
        """The pairs that any of them has."""
        rows = [replace(own.pairs, values=None, ranks=None, subtopics=None) for own in parts]
        hashes = {file: sha256 for own in parts for file, sha256 in own.sha256.items()}
        joined = cls(concat(rows).grouped(), " and ".join(own.name for own in parts), hashes)
        joined.matrices = tuple(matrix for own in parts for matrix in own.matrices)
        return joined

    def require_fit(self, run: Batches) -> None:
        """Refuse a run whose rows or columns are not those that a matrix was read with."""
        axes = run.axes if isinstance(run, RunData) else None
        for shape, used in self.matrices:
            own = _axes_for(shape, axes or Axes())
            for ids, others in (own.queries, used.queries), (own.docs, used.docs):
                if ids is not None and not _are_same(ids, others):
                    raise InputError(
                        "the matrix to exclude was not read with this run's query_ids and "
                        f"doc_ids. {GIVE_IDS}"
                    )

    def find(self, rows: Rows) -> Ints:
        """Every row that holds one of the pairs."""
        numbers = map(self._groups.get, rows.queries.to_list(), repeat(-1))
        own = np.fromiter(numbers, np.int64, len(rows.sizes))
        groups = (own >= 0).nonzero()[0]
        sizes = self.pairs.sizes[own[groups]]
        wanted = ranges(self.pairs.edges[own[groups]], sizes)
        is_found = np.zeros(len(rows), dtype=np.bool_)
        is_found[rows.index.find(groups.repeat(sizes), self.pairs.docs, wanted)[1]] = True
        repeated, firsts = rows.repeats
        is_found[repeated] = is_found[firsts]
        return is_found.nonzero()[0]


def exclusions_in_memory(source: Any, run: Axes | None = None) -> Exclusions:
    """A sparse matrix has the rows and columns of the run, if that was made from an array."""
    if not hasattr(source, "tocsr"):
        return Exclusions(_pairs_in_memory(source))
    if not source.count_nonzero():
        return exclusions_in_memory({})
    from ireval.data.from_arrays import judged_cells

    rows, _ = judged_cells(source, None, None, Origin("the pairs to exclude"))
    axes = _axes_for(source.shape, run or Axes())
    queries, docs = _named(rows.queries, axes.queries), _named(rows.docs, axes.docs)
    exclusions = Exclusions(replace(rows, queries=queries, docs=docs))
    exclusions.matrices = ((source.shape, axes),)
    return exclusions


def _axes_for(shape: tuple[int, int], run: Axes) -> Axes:
    """The ids that a run gives to a matrix of this shape. Without any, an axis is numbered."""
    if run.docs is None and run.width not in (None, shape[1]):
        raise InputError(
            f"the matrix to exclude has {count(shape[1], 'column')}, but the scores {run.width:,}"
        )
    queries = _ids_for(shape[0], run.queries, "row")
    if queries is not None and set(queries.to_list()) == set(map(str, range(shape[0]))):
        raise InputError(
            "the run's query_ids are the row numbers in another order, so the rows of the matrix "
            f"to exclude could be in either. {GIVE_IDS}"
        )
    return Axes(queries, _ids_for(shape[1], run.docs, "column"))


def _ids_for(size: int, ids: Ids | None, axis: str) -> Ids | None:
    if ids is None:
        return None
    if len(ids) == size:
        return None if _are_same(ids, IntegerIds(np.arange(size))) else ids
    if all(each.isdecimal() and int(each) < size for each in ids.to_list()):
        return None  # the run has some of the matrix's rows or columns, by their numbers
    raise InputError(
        f"the matrix to exclude has {count(size, axis)}, but the run has "
        f"{count(len(ids), 'id')} for them. {GIVE_IDS}"
    )


def _are_same(ids: Ids, others: Ids | None) -> bool:
    return ids is others or (others is not None and ids.to_list() == others.to_list())


def _named(numbers: Ids, ids: Ids | None) -> Ids:
    assert isinstance(numbers, IntegerIds)
    return numbers if ids is None else ids.take(numbers.numbers)


def _pairs_in_memory(source: Any) -> Rows:
    """The pairs of qrels, a run or a mapping from queries to documents."""
    origin = Origin("the pairs to exclude")
    if isinstance(source, Writable):
        return concat(list(source._batches()))
    if not isinstance(source, Mapping) or {"query_id", "doc_id"} <= source.keys():
        raise origin.error(
            "expected {query: documents}, a sparse matrix, a Run or Qrels. "
            "Load a file or a table of pairs with ireval.read_qrels."
        )
    if any(isinstance(own, str) or not isinstance(own, Iterable) for own in source.values()):
        raise origin.error("each query needs a collection of documents, such as a list")
    lists = [list(own) for own in source.values()]
    docs = [doc for own in lists for doc in own]
    return Rows(
        ids_of(from_list(list(source), "query id", origin), "query id", origin),
        np.fromiter(map(len, lists), np.int64, len(lists)),
        ids_of(from_list(docs, "document id", origin), "document id", origin),
        np.arange(len(docs)),
    ).grouped()


class Parents(Loaded, ABC):
    """Maps the ids of passages to those of their documents."""

    name = IN_PYTHON
    sha256: Mapping[str, str] = {}

    @abstractmethod
    def of(self, passages: Ids) -> Ids:
        """Each passage's document."""

    def renamed(self, rows: Rows) -> Rows:
        """The same rows under their documents' ids, which may then repeat."""
        docs = self.of(rows.docs) if len(rows) else rows.docs
        columns = docs, rows.lines, rows.values, rows.ranks
        return Rows(rows.queries, rows.sizes, *columns, is_listed=rows.is_listed)


class ParentTable(Parents):
    """A list of passages, with the document of each."""

    def __init__(self, passages: HashedIds, docs: HashedIds, origin: Origin) -> None:
        self.docs, self.source = docs, origin.name
        self.index = HashIndex.of(passages)
        repeated, firsts = self.index.repeats()
        clashes = repeated[~docs.take(repeated).equal(docs.take(firsts))]
        if len(clashes):
            raise origin.error(f"the passage {quote(passages[int(clashes[0])])} has two parents")

    def of(self, passages: Ids) -> Ids:
        places = self.index.places(passages)
        if (places < 0).any():
            orphan = passages[int(places.argmin())]
            raise InputError(f"{self.source}: the run's passage {quote(orphan)} has no parent")
        return self.docs.take(places)


class ParentFunction(Parents):
    """A function that is given a passage's id as text."""

    def __init__(self, function: Callable[[str], object]) -> None:
        self.function = function

    def of(self, passages: Ids) -> Ids:
        distinct, codes = arrow.codes(passages.to_arrow())
        docs = list(map(self.function, distinct.to_pylist()))
        return _as_ids(docs, "parent id", Origin("the parents")).take(codes)


class ParentPrefix(Parents):
    """What stands before the last separator. An id without one is its own parent."""

    def __init__(self, separator: str) -> None:
        self.separator = separator

    def of(self, passages: Ids) -> Ids:
        parts = pc.split_pattern(passages.to_arrow(), self.separator, max_splits=1, reverse=True)
        return TextIds(arrow.take(parts.values, arrow.to_numpy(parts.offsets)[:-1]))


def parents_in_memory(source: Any) -> Parents:
    """The parents that a mapping or a function gives."""
    origin = Origin("the parents")
    if isinstance(source, Mapping):
        passages = _as_ids(list(source), "passage id", origin)
        return ParentTable(passages, _as_ids(list(source.values()), "parent id", origin), origin)
    if not callable(source):
        raise origin.error("expected {passage: document}, or a function of a passage's id")
    return ParentFunction(source)


def _as_ids(values: list[Any], what: str, origin: Origin) -> HashedIds:
    return ids_of(from_list(values, what, origin), what, origin)
