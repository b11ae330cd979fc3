"""A table that assigns the queries of one qrels to named sets."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ireval.errors import examples
from ireval.evaluation.selection import choose_queries
from ireval.loaders.roles import role_of
from ireval.loaders.tables import data_lines, headless
from ireval.sources.cells import as_ids
from ireval.sources.files import File
from ireval.sources.header import BLANKS, find_header, separators
from ireval.sources.opening import open_source
from ireval.sources.table import Table, plain

SET_NAMES = ("set", "queryset", "group", "fold", "split", "category")


def read_groups(source: Any) -> dict[str, list[str]]:
    """From a table of query and set, `{set: queries}` or `{query: set}`."""
    if isinstance(source, Mapping):
        if all(
            isinstance(each, Iterable) and not isinstance(each, str) for each in source.values()
        ):
            return {str(name): choose_queries(queries) for name, queries in source.items()}
        source = list(source.items())
    table = open_source(source, "the groups", _open_text)
    queries = [i for i, name in enumerate(table.names) if role_of(name, "run") == "query_id"][:1]
    sets = [i for i, name in enumerate(table.names) if plain(name) in SET_NAMES]
    if len(table.names) == 2:
        queries = queries or [int(sets == [0])]
        sets = [1 - queries[0]]
    if len(queries) != 1 or len(sets) != 1:
        raise table.origin.error(
            "the groups need a column query_id and a column set, or just those two columns. "
            f"Found {examples(table.names, 20) if any(table.names) else len(table.names)}."
        )
    groups: dict[str, list[str]] = {}
    for job in table.parts({"query id": queries[0], "set": sets[0]}):
        part = job()
        ids = [as_ids(cells, what, table.origin).to_list() for what, cells in part.columns.items()]
        for line, query, name in zip(part.lines.tolist(), *ids, strict=True):
            if query is None or name is None:
                raise table.origin.error("a query id or its set is missing", line)
            groups.setdefault(name, []).append(query)
    if not groups:
        raise table.origin.error("the table has no rows")
    return groups


def _open_text(file: File) -> Table:
    def is_header(cells: list[str]) -> bool:
        return (
            len(cells) > 1
            and any(
                role_of(cell, "run") == "query_id" or plain(cell) in SET_NAMES for cell in cells
            )
            and not any(map(str.isdigit, "".join(cells)))
        )

    lines = data_lines(file, 1)
    return find_header(file, is_header, comments=True) or headless(
        file, lines, [*separators(lines), BLANKS][0]
    )
