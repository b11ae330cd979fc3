"""Lists of queries, and tables that give each a value, such as its group or its weight."""

from __future__ import annotations

import os
import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ireval.errors import InputError, count, examples, quote
from ireval.loaders.names import name_of
from ireval.loaders.opening import data_lines, headless
from ireval.loaders.roles import role_of
from ireval.options import Several
from ireval.output.exact import without_protection
from ireval.sources.cells import as_ids, as_numbers, from_list, is_pandas
from ireval.sources.delimited import Delimited
from ireval.sources.files import File, Origin, is_file, open_file, split_sheet
from ireval.sources.json_files import json_kind, read_document
from ireval.sources.opening import (
    BLANKS,
    find_header,
    open_source,
    rows_of,
    sample_of,
    separators,
    under,
)
from ireval.sources.table import Table, plain
from ireval.util import arrow
from ireval.util.arrays import Ints
from ireval.util.arrow import Column

# The usual names of each kind of column.
NAMES = {
    "weight": ("weight", "traffic", "frequency", "count", "impressions"),
    "cluster": ("cluster", "clusterid", "conversation", "conversationid", "session", "sessionid"),
    "fold": ("fold",),
    "set": ("set", "queryset", "group", "fold", "split", "category"),
}


@dataclass(frozen=True)
class QueryValues:
    """A value for each query: its weight, or the name of its cluster or its fold."""

    what: str
    name: str
    by_query: dict[str, Any]
    sha256: dict[str, str] = field(default_factory=dict)
    repeated: Sequence[str] = ()  # the queries that had several rows

    def of(self, queries: Sequence[str]) -> list[Any]:
        try:
            return list(map(self.by_query.__getitem__, queries))
        except KeyError:
            lacking = [query for query in queries if query not in self.by_query]
            raise InputError(
                f"no {self.what} is given for {count(len(lacking), 'query')}: {examples(lacking)}"
            ) from None


@dataclass(frozen=True)
class Groups:
    """The queries of each group. A query may be in several."""

    name: str
    members: dict[str, list[str]]
    sha256: dict[str, str] = field(default_factory=dict)


def choose_queries(queries: Any) -> list[str]:
    """Ids from a collection, from a file with one on each line, or from `a,b,c`."""
    is_list = isinstance(queries, list | tuple) and len(queries) > 0
    if isinstance(queries, Several) or (
        is_list and all(isinstance(own, os.PathLike) for own in queries)
    ):
        lists = [choose_queries(each) for each in queries]
        if not all(lists):
            raise InputError(f"{quote(str(queries[lists.index([])]))} lists no query")
        queries = [query for own in lists for query in own]
    elif isinstance(queries, str) and queries != "-" and not os.path.exists(queries):
        if "," not in queries and queries.endswith((".txt", ".tsv", ".csv")):
            raise InputError(f"{queries}: cannot read it: No such file or directory")
        queries = [query.strip() for query in queries.split(",") if query.strip()]
    elif is_file(queries):
        lines = [
            line
            for block in open_file(queries).blocks()
            for line in block.data.decode().split("\n")
        ]
        # A tab ends the id, so that a file of query texts serves too.
        queries = [line.strip().partition("\t")[0].strip() for line in lines]
        queries = [query for query in queries if query and not query.startswith("#")]
        if queries and role_of(queries[0], "run") == "query_id":  # a table, perhaps our own CSV
            queries = without_protection(arrow.from_strings(queries[1:])).to_pylist()
    elif not isinstance(queries, Iterable):
        queries = [queries]
    origin = Origin("queries")
    ids = as_ids(from_list(list(queries), "query id", origin), "query id", origin)
    return list(dict.fromkeys(ids.drop_null().to_pylist()))


def absent_from_all(chosen: list[str], present: Collection[str]) -> list[str]:
    """The note on chosen queries that no run has. It is an error if that is all of them."""
    if not present:
        raise InputError(f"the runs have none of the chosen queries: {examples(chosen)}")
    absent = sorted(set(chosen) - set(present))
    return [f"{count(len(absent), 'chosen query')} in no run: {examples(absent)}"] if absent else []


def read_weights(source: Any, judged: Collection[str]) -> QueryValues:
    table = _open(source)
    column = _read_column(table, "weight", judged)
    cells = column.cells
    if not arrow.is_number(cells):  # True is no weight
        cells = arrow.from_strings(list(map(str, cells.to_pylist())))
    weights = as_numbers(cells)
    if (is_bad := ~np.isfinite(weights) | (weights < 0)).any():
        row = int(is_bad.argmax())
        raise column.origin.error(
            f"a weight must be a plain number of 0 or more, not {quote(cells[row].as_py())} "
            f"(query {quote(column.queries[row])})",
            int(column.lines[row]),
        )
    return _one_each(table, "weight", column.queries, weights.tolist())


def read_names(source: Any, what: str, judged: Collection[str]) -> QueryValues:
    """The name of each query's cluster or fold."""
    table = _open(source)
    members = _members(table, what, judged)
    names = [name for name, queries in members.items() for _ in queries]
    return _one_each(table, what, list(chain.from_iterable(members.values())), names)


def read_groups(source: Any, judged: Collection[str]) -> Groups:
    table = _open(source)
    return Groups(table.name, _members(table, "set", judged), table.sha256)


def _members(table: _QueryTable, what: str, judged: Collection[str]) -> dict[str, list[str]]:
    """The queries under each name, from a table, `{name: queries}` or `{query: name}`."""
    if table.column is None and _lists_queries(content := table.content()):
        return {str(name): choose_queries(queries) for name, queries in content.items()}
    column = _read_column(table, what, judged)
    distinct, codes = arrow.codes(column.cells)
    members: dict[str, list[str]] = {}
    by_code = [members.setdefault(_as_name(each), []) for each in distinct.to_pylist()]
    for query, code in zip(column.queries, codes.tolist(), strict=True):
        by_code[code].append(query)
    return members


def _one_each(table: _QueryTable, what: str, queries: list[str], values: list[Any]) -> QueryValues:
    by_query, repeated = dict(zip(queries, values, strict=True)), []
    if len(by_query) < len(queries):
        for query, value in zip(queries, values, strict=True):
            if by_query[query] != value:
                raise InputError(f"{table.name}: query {quote(query)} has two {what}s")
        repeated = [query for query, rows in Counter(queries).items() if rows > 1]
    return QueryValues(what, table.name, by_query, table.sha256, repeated)


def _lists_queries(source: Any) -> bool:
    if not isinstance(source, Mapping) or _holds_columns(source):
        return False
    return all(isinstance(each, Iterable) and not isinstance(each, str) for each in source.values())


def _as_name(value: object) -> str:
    """Text as it is written. A frame may hold fold 1 as 1.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value))


@dataclass(frozen=True)
class _QueryTable:
    """A file or an object in memory, and the column that was asked for."""

    source: Any
    column: str | None = None

    @property
    def file(self) -> File | None:
        return self.source if isinstance(self.source, File) else None

    @property
    def name(self) -> str:
        """What the settings call it."""
        name = name_of(self.source, "given in Python")
        return name if self.column is None else f"{name}:{self.column}"

    @property
    def sha256(self) -> dict[str, str]:
        return {self.file.origin.name: self.file.sha256} if self.file else {}

    def content(self) -> Any:
        """The source, or the mapping in it if it is a file with one JSON object."""
        if self.file and json_kind(self.file) == "object":
            return read_document(self.file)
        return self.source


def _open(source: Any) -> _QueryTable:
    column = None
    if isinstance(source, str | os.PathLike):
        source, column = _split_column(os.fspath(source))
    return _QueryTable(open_file(source) if is_file(source) else source, column)


class _Column(NamedTuple):
    queries: list[str]
    cells: Column
    lines: Ints
    origin: Origin


def _read_column(opened: _QueryTable, what: str, judged: Collection[str]) -> _Column:
    """Each row's query id and cell. Neither is missing, and a query may have several rows.

    `what` names a cell in messages. Its column is the one that was asked for, the one with a usual
    name, or the other of two. The cells of a text file are text.
    """
    content = opened.content()
    if is_pandas(content, "Series"):
        content = content.rename_axis("query_id").rename(what).reset_index()
    if isinstance(content, Mapping) and not _holds_columns(content):
        content = {"query_id": list(content), what: list(content.values())}
    table = open_source(
        content, opened.name if opened.file else f"the {what}s", partial(_open_text, judged)
    )
    if opened.column is None:
        query, value = _positions(table, what, NAMES[what], judged)
    else:
        query, value = _named_positions(table, opened.column, what)
    if opened.file:
        # A row that starts with # can be a comment only if no judged query would be lost with it.
        is_harmless = query == 0 and not any(each.startswith("#") for each in judged)
        table.hash_lines = "comment" if is_harmless else "data"
    columns, lines = table.read_at({"query": query, "value": value})
    ids = as_ids(columns["query"], "query id", table.origin)
    cells = arrow.plain(columns["value"])
    if pa.types.is_large_list(cells.type):  # a row for each element
        rows = arrow.to_numpy(cells.value_parent_indices())
        ids, cells, lines = arrow.take(ids, rows), arrow.plain(cells.flatten()), lines[rows]
    if pa.types.is_nested(cells.type):
        raise table.origin.error(f"each {what} must be text or a number")
    if what == "weight" and isinstance(table, Delimited):
        table.refuse_thousands(cells, lines, value)
    queries = ids.to_pylist()
    is_missing = arrow.is_null(ids) | arrow.to_numpy(cells.is_null(nan_is_null=True))
    if is_missing.any():
        row = int(is_missing.argmax())
        which = "query id" if queries[row] is None else f"{what} of query {quote(queries[row])}"
        raise table.origin.error(f"the {which} is missing", int(lines[row]))
    return _Column(queries, cells, lines, table.origin)


def _holds_columns(source: Mapping[Any, Any]) -> bool:
    """Whether the keys are a table's column names, and not queries or sets."""
    return len(source) == 2 and any(_names_queries(str(key)) for key in source)


def _split_column(name: str) -> tuple[str, str | None]:
    """The file and the column in `FILE:COLUMN`, unless a file has that whole name."""

    def exists(path: str) -> bool:
        return path == "-" or os.path.exists(os.path.expanduser(path))

    if not exists(name):
        for mark in re.finditer(":", name):
            if exists(split_sheet(name[: mark.start()])[0]):
                return name[: mark.start()], name[mark.end() :]
    return name, None


def _names_queries(name: str) -> bool:
    return role_of(name, "run") == "query_id"


def _query_columns(names: Sequence[str]) -> list[int]:
    """The columns that may hold the queries, with ids ahead of texts."""
    return sorted(
        (i for i, name in enumerate(names) if _names_queries(name)),
        key=lambda i: not plain(names[i]).endswith("id"),
    )


def _named_positions(table: Table, column: str, what: str) -> tuple[int, int]:
    """From `COLUMN`, or from `QUERIES,COLUMN`."""
    *ids, value = map(table.position, table.named(column))
    queries = ids or [i for i in _query_columns(table.names) if i != value]
    if len(ids) > 1 or (not queries and len(table.names) != 2):
        raise _question(table, what, f"QUERIES,{table.names[value]}")
    return queries[0] if queries else 1 - value, value


def _question(table: Table, what: str, columns: str) -> InputError:
    if not table.is_file:
        advice = f"Give only two, or name them query_id and {what}."
    else:
        option = "groups" if what == "set" else f"{what}s"
        named = shlex.quote(f"{table.origin.name}:{columns}")
        advice = f"Fill in --{option} {named} ({option}= in Python), with the columns' names."
    return table.origin.error(
        f"it is not clear which columns hold the queries and their {what}s. "
        f"{sample_of(table)}{advice}"
    )


def _positions(
    table: Table, what: str, usual_names: Sequence[str], judged: Collection[str]
) -> tuple[int, int]:
    names = table.names
    queries = _query_columns(names)
    values = [i for i, name in enumerate(names) if plain(name) in usual_names]
    if len(names) == 2:
        if not queries and not values:  # the ids are where the judged queries are
            columns = table.read_at({"0": 0, "1": 1}).columns.values()
            first, second = (
                len(set(map(str, cells.to_pylist())) & set(judged)) for cells in columns
            )
            queries = [1 if second > first else 0]
        queries = queries or [1 - values[0]]
        values = [1 - queries[0]]
    if not queries or len(values) != 1:
        column = names[values[0]] if len(values) == 1 else "COLUMN"
        raise _question(table, what, column if queries else f"QUERIES,{column}")
    return queries[0], values[0]


def _open_text(judged: Collection[str], file: File) -> Table:
    def is_header(cells: list[str]) -> bool:
        return len(cells) > 1 and any(map(_names_queries, cells))

    if table := find_header(file, is_header, comments=True):
        return table
    lines = data_lines(file, 1)
    separator = [*separators(lines), BLANKS][0]
    first, *rest = rows_of(lines, separator) or rows_of(lines, BLANKS)
    # A first row that names no judged query, and no set of a later row, is a header.
    if rest and not {*judged, *(cell for row in rest for cell in row.cells)} & set(first.cells):
        return under(file, separator, first, rest, comments=True)
    return headless(file, 1, separator)
