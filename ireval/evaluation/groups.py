"""A table that assigns the queries of one qrels to named sets."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import Any

from ireval.errors import InputError, count, examples
from ireval.evaluation.selection import choose_queries
from ireval.labels.classes import look_alikes
from ireval.loaders.roles import role_of
from ireval.loaders.tables import data_lines, headless
from ireval.sources.cells import as_ids, is_pandas
from ireval.sources.files import File
from ireval.sources.header import BLANKS, find_header, rows_of, separators, under
from ireval.sources.json_text import json_kind, read_document
from ireval.sources.opening import open_source
from ireval.sources.table import Table, plain
from ireval.util import arrow

SET_NAMES = ("set", "queryset", "group", "fold", "split", "category")


def usable_groups(
    groups: Any, judged: list[str], chosen: list[str] | None, notes: list[str]
) -> dict[str, list[str]]:
    """Each set's chosen queries. What is left out goes into `notes`."""
    members, usable = _read(groups, set(judged)), set(judged) & set(chosen or judged)
    grouped = {query for each in members.values() for query in each}
    if not grouped & usable:
        raise InputError(
            f"no query in the groups is judged. They have {examples(grouped) or 'none'}; "
            f"the qrels have {examples(judged)}."
        )
    if left := sorted(usable - grouped):
        notes.append(f"{count(len(left), 'judged query')} in no group, left out: {examples(left)}")
    if empty := [name for name, each in members.items() if usable.isdisjoint(each)]:
        notes.append(
            f"{count(len(empty), 'group')} without a query to score, left out: {examples(empty)}"
        )
    if alike := look_alikes(members):
        notes.append(f"the groups {examples(alike)} are spelt almost alike, and are kept apart")
    wanted = set(chosen or grouped)
    return {
        name: [q for q in each if q in wanted]
        for name, each in members.items()
        if name not in empty
    }


def _read(source: Any, judged: Collection[str]) -> dict[str, list[str]]:
    """From a table of query and set, `{set: queries}` or `{query: set}`."""
    if isinstance(source, File) and json_kind(source) == "object":
        source = read_document(source)
    if is_pandas(source, "Series"):
        source = source.rename_axis("query_id").rename("set").reset_index()
    if isinstance(source, Mapping) and not (
        len(source) == 2 and any(map(_names_queries, map(str, source)))
    ):
        if all(
            isinstance(each, Iterable) and not isinstance(each, str) for each in source.values()
        ):
            return {str(name): choose_queries(queries) for name, queries in source.items()}
        source = list(source.items())
    table = open_source(source, "the groups", partial(_open_text, judged))
    query, name = _positions(table, judged)
    columns, lines = table.read_at({"query": query, "set": name})
    ids = as_ids(columns["query"], "query id", table.origin)
    if ids.null_count:
        raise table.origin.error("the query id is missing", int(lines[arrow.is_null(ids).argmax()]))
    names = arrow.plain(columns["set"])
    if names.null_count:
        raise table.origin.error("the set is missing", int(lines[arrow.is_null(names).argmax()]))
    groups: dict[str, list[str]] = {}
    for own, written in zip(ids.to_pylist(), names.to_pylist(), strict=True):
        groups.setdefault(_set_name(written), []).append(own)
    return groups


def _set_name(value: object) -> str:
    """Text as it is written. A frame may hold fold 1 as 1.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value))


def _names_queries(name: str) -> bool:
    return role_of(name, "run") == "query_id"


def _positions(table: Table, judged: Collection[str]) -> tuple[int, int]:
    names = table.names
    queries = sorted(
        (i for i, name in enumerate(names) if _names_queries(name)),
        key=lambda i: not plain(names[i]).endswith("id"),
    )
    sets = [i for i, name in enumerate(names) if plain(name) in SET_NAMES]
    if len(names) == 2:
        if not queries and not sets:  # the ids are where the judged queries are
            columns = table.read_at({"0": 0, "1": 1}).columns.values()
            first, second = (
                len(set(map(str, cells.to_pylist())) & set(judged)) for cells in columns
            )
            queries = [int(second > first)]
        queries = queries or [1 - sets[0]]
        sets = [1 - queries[0]]
    if not queries or len(sets) != 1:
        raise table.origin.error(
            "the groups need a column query_id and a column set, or just those two columns. "
            f"Found {examples(names, 20) if any(names) else len(names)}."
        )
    return queries[0], sets[0]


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
