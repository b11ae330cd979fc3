"""Mappings from a query to its documents or its search hits, in memory or as JSON."""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import partial
from itertools import chain, filterfalse
from numbers import Number
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from ireval.data.ids import Ids, PythonIds, ids_of
from ireval.data.rows import Rows
from ireval.errors import InputError, examples, quote
from ireval.loaders.reading import GradeMap, Reader
from ireval.loaders.roles import NAMES, Kind
from ireval.sources.cells import from_list, packed
from ireval.sources.files import Origin
from ireval.sources.table import plain
from ireval.util.arrays import Floats, ranges

# Among a hit's fields a bare id can only be the document's, unlike among a table's columns.
HIT_NAMES = NAMES | {"doc_id": [*NAMES["doc_id"][:2], "id"]}

ENTRIES_AT_ONCE = 50_000  # few enough to stay in the processor's cache
DICTS = {dict, defaultdict, OrderedDict, Counter}
SHAPES = {
    "mapping": "a mapping from documents to numbers",
    "pairs": "documents paired with numbers",
    "list": "a list of documents",
    "hits": "a list of hits",
}


def is_hit(value: object) -> bool:
    if value is None or isinstance(value, str | bytes | Number | list):
        return False
    return isinstance(value, Mapping) or bool(_candidates(_fields(value), "doc_id"))


def read_hits(hits: list[Any], kind: Kind, origin: Origin) -> tuple[list[Any], list[Any]]:
    """The hits' ids, and their scores or grades. The first hit gives the names of the fields."""
    if not hits:
        return [], []
    fields, columns = _fields(hits[0]), []
    for role in "doc_id", "score" if kind == "run" else "relevance":
        found = _candidates(fields, role)
        if len(found) != 1:
            raise origin.error(
                f"a hit needs one field that holds the {role}, but it has {examples(fields, 20)}. "
                "Give (document, number) pairs, or a list of the documents in order."
            )
        getter = itemgetter if isinstance(hits[0], Mapping) else attrgetter
        try:
            columns.append(list(map(getter(found[0]), hits)))
        except (AttributeError, LookupError, TypeError) as error:
            raise origin.error(f"every hit must have the fields of the first: {error}") from None
    return columns[0], columns[1]


def _fields(hit: object) -> list[str]:
    if isinstance(hit, Mapping):
        return [key for key in hit if isinstance(key, str)]
    return [name for name in dir(hit) if not name.startswith("_")]


def _candidates(fields: list[str], role: str) -> list[str]:
    """The fields of the first tier of names that has any."""
    for tier in HIT_NAMES[role]:
        if found := [field for field in fields if plain(field) in tier.split()]:
            return found
    return []


class NestedReader(Reader):
    """`members()` gives each query with a dict, a list of pairs, or a list or set of documents."""

    is_python = True
    advice: Callable[[], str] = str  # what to add to an error, if the data may lie further in

    def __init__(
        self,
        members: Callable[[], Iterable[tuple[Any, Any]]],
        origin: Origin,
        description: str,
        kind: Kind,
        grades: GradeMap | None = None,
    ) -> None:
        origin.unit = "entry"
        self.members, self.origin, self.description, self.kind = members, origin, description, kind
        self.grades = grades
        self._known: dict[type, bool] = {}  # whether each type of element is a hit

    def jobs(self) -> Iterator[Callable[[], Rows]]:
        queries: list[Any] = []
        groups: list[Any] = []
        shape, first, size = None, 1, 0
        for query, documents in self.members():
            own = "mapping" if type(documents) is dict else self._shape(query, documents)
            if len(documents):
                if (shape := shape or own) != own:
                    raise self._error(
                        query, f"has {SHAPES[own]}, but an earlier one has {SHAPES[shape]}"
                    )
                size += len(documents)
            queries.append(query)
            groups.append(documents if len(documents) else {})
            if size >= ENTRIES_AT_ONCE:
                yield partial(self._rows, queries, groups, shape, first)
                queries, groups, first, size = [], [], first + size, 0
        if queries:
            yield partial(self._rows, queries, groups, shape or "mapping", first)

    def _shape(self, query: Any, documents: Any) -> str:
        if isinstance(documents, Mapping):
            return "mapping"
        if isinstance(documents, set | frozenset) and self.kind == "run":
            raise self._error(query, "has a set of documents, which has no order. Give a list.")
        is_array = isinstance(documents, np.ndarray) and documents.ndim == 1
        if isinstance(documents, str | bytes) or not (
            is_array or isinstance(documents, Sequence | Set)
        ):
            raise self._error(
                query, f"must have a dict or a list of documents, not {quote(documents)}"
            )
        first = next(iter(documents), None)
        if type(first) not in self._known:  # looking into an object is slow
            self._known[type(first)] = is_hit(first)
        if self._known[type(first)]:
            return "hits"
        return "pairs" if isinstance(first, tuple | list) else "list"

    def _rows(self, queries: list[Any], groups: list[Any], shape: str | None, first: int) -> Rows:
        sizes = np.fromiter(map(len, groups), np.int64, len(groups))
        values = ranks = None
        if shape == "mapping" and not self.grades:
            values = packed([documents.values() for documents in groups])
        if values is not None and set(map(type, groups)) <= DICTS and are_text(groups):
            docs: Ids = PythonIds(groups)
        else:
            listed = list(chain.from_iterable(groups))
            if shape == "pairs":
                listed, values = self._pairs(listed)
            elif shape == "hits":
                listed, numbers = self._hits(queries, groups, listed)
                values = self._floats(numbers)
            elif shape == "mapping" and values is None:
                values = self._floats(list(chain.from_iterable(each.values() for each in groups)))
            if shape in ("list", "hits") and self.kind == "run":
                ranks = ranges(np.ones_like(sizes), sizes).astype(np.float64)
            docs = self._ids(listed, "document id")
        ids = PythonIds([queries]) if are_text([queries]) else self._ids(queries, "query id")
        lines = np.arange(first, first + len(docs))
        rows = Rows(ids, sizes, docs, lines, values, ranks, is_listed=ranks is not None)
        return rows if values is None else self._without_bad(rows, values)

    def _hits(
        self, queries: list[Any], groups: list[Any], hits: list[Any]
    ) -> tuple[list[Any], list[Any]]:
        if isinstance(hits[0], Mapping) and (fields := _candidates(_fields(hits[0]), "query_id")):
            for query, own in zip(queries, groups, strict=True):
                ends = [
                    hit.get(fields[0]) for hit in [*own[:1], *own[-1:]] if isinstance(hit, Mapping)
                ]
                if ends[:1] != ends[-1:]:
                    raise self._error(query, f"has hits with more than one {quote(fields[0])}.")
        try:
            return read_hits(hits, self.kind, self.origin)
        except InputError as error:
            raise InputError(f"{error}{self.advice()}") from None

    def _pairs(self, pairs: list[Any]) -> tuple[list[Any], Floats]:
        are_sequences = all(issubclass(kind, tuple | list) for kind in set(map(type, pairs)))
        if not are_sequences or set(map(len, pairs)) - {2}:
            message = "each document must be paired with exactly one number."
            raise self.origin.error(message + self.advice())
        return list(map(itemgetter(0), pairs)), self._floats(list(map(itemgetter(1), pairs)))

    def _floats(self, values: list[Any]) -> Floats:
        if not self.grades:
            return _floats(values)
        return self.grades.of(list(map(str, values)), self.origin)

    def _ids(self, values: list[Any], what: str) -> Ids:
        return ids_of(from_list(values, what, self.origin), what, self.origin)

    def _without_bad(self, rows: Rows, values: Floats) -> Rows:
        what = "score" if self.kind == "run" else "grade"
        bad = (np.isnan(values) if self.kind == "run" else ~np.isfinite(values)).nonzero()[0]

        def describe(row: int) -> InputError:
            query, doc = rows.pair(row)
            advice = " Words need --grades (grades=)." if self.kind == "qrels" else ""
            return self._error(
                query, f"has no number as the {what} of document {quote(doc)}.{advice}"
            )

        self.origin.reject(f"bad {what}", bad, describe)
        return rows.without(bad)

    def _error(self, query: Any, problem: str) -> InputError:
        return self.origin.error(f"query {quote(query)} {problem.rstrip('.')}.{self.advice()}")


def are_text(collections: Iterable[Iterable[Any]]) -> bool:
    """Whether these hold only strings that UTF-8 can hold. Joining is the quickest way to ask."""
    try:
        for text in filterfalse(str.isascii, map("".join, collections)):
            text.encode()
    except (TypeError, UnicodeError):
        return False
    return True


def _floats(values: list[Any]) -> Floats:
    """The values as floats, with NaN for each that is no number."""
    if (numbers := packed([values])) is not None:
        return numbers
    numbers = np.full(len(values), np.nan)
    for place, value in enumerate(values):
        with suppress(TypeError, ValueError, OverflowError):
            numbers[place] = float(value)
    return numbers
