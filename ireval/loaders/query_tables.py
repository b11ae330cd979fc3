"""Tables that give each query a value, such as its set or its weight."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ireval.errors import examples, quote, suggest
from ireval.loaders.names import name_of
from ireval.loaders.roles import role_of
from ireval.loaders.tables import data_lines, headless
from ireval.sources.cells import as_ids, is_pandas
from ireval.sources.files import File, is_file, open_file, split_sheet
from ireval.sources.header import BLANKS, find_header, rows_of, separators, under
from ireval.sources.json_text import json_kind, read_document
from ireval.sources.opening import open_source
from ireval.sources.table import Table, plain
from ireval.util import arrow


@dataclass(frozen=True)
class QueryTable:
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

    def content(self) -> Any:
        """The source, or the mapping in it if it is a file with one JSON object."""
        if self.file and json_kind(self.file) == "object":
            return read_document(self.file)
        return self.source


def open_query_table(source: Any) -> QueryTable:
    """Open a source so that it can be read twice. `FILE:COLUMN` keeps its column.

    The result's `file` is the File to hash, or None for an object in memory. A table that is
    already open is returned as it is.
    """
    if isinstance(source, QueryTable):
        return source
    column = None
    if isinstance(source, str | os.PathLike):
        source, column = _split_column(os.fspath(source))
    return QueryTable(open_file(source) if is_file(source) else source, column)


def read_query_column(
    source: Any, what: str, usual_names: Sequence[str], judged: Collection[str]
) -> list[tuple[str, Any]]:
    """Each row's query id and cell. Neither is missing, and a query may have several rows.

    `what` names a cell in messages. Its column is the one that was asked for, the one with a usual
    name, or the other of two. The cells of a text file are text.
    """
    opened = open_query_table(source)
    content = opened.content()
    if is_pandas(content, "Series"):
        content = content.rename_axis("query_id").rename(what).reset_index()
    if isinstance(content, Mapping) and not holds_columns(content):
        content = {"query_id": list(content), what: list(content.values())}
    table = open_source(
        content, opened.name if opened.file else f"the {what}s", partial(_open_text, judged)
    )
    if opened.column is None:
        query, value = _positions(table, what, usual_names, judged)
    else:
        query, value = _named_positions(table, opened.column)
    columns, lines = table.read_at({"query": query, "value": value})
    ids = as_ids(columns["query"], "query id", table.origin)
    cells = arrow.plain(columns["value"])
    for name, column in ("query id", ids), (what, cells):
        if column.null_count:
            line = int(lines[arrow.is_null(column).argmax()])
            raise table.origin.error(f"the {name} is missing", line)
    return list(zip(ids.to_pylist(), cells.to_pylist(), strict=True))


def holds_columns(source: Mapping[Any, Any]) -> bool:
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


def _named_positions(table: Table, column: str) -> tuple[int, int]:
    names = table.names
    values = [i for i, name in enumerate(names) if name == column]
    values = values or [i for i, name in enumerate(names) if name and plain(name) == plain(column)]
    if len(values) != 1:
        raise table.origin.error(
            f"expected one column {quote(column)}.{suggest(column, names)} "
            f"Found {examples(names, 20) if any(names) else 'no header'}."
        )
    queries = [i for i in _query_columns(names) if i != values[0]]
    if not queries and len(names) != 2:
        raise table.origin.error(f"there is no column query_id. Found {examples(names, 20)}.")
    return queries[0] if queries else 1 - values[0], values[0]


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
        advice = " Choose the column with FILE:COLUMN." if queries and table.is_file else ""
        raise table.origin.error(
            f"the {what}s need a column query_id and a column {what}, or just those two columns. "
            f"Found {examples(names, 20) if any(names) else len(names)}.{advice}"
        )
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
