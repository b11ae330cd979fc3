"""A table that assigns the queries of one qrels to named sets."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ireval.errors import InputError, count, examples
from ireval.evaluation.selection import choose_queries
from ireval.labels.classes import look_alikes
from ireval.loaders.query_tables import holds_columns, open_query_table, read_query_column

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
    table = open_query_table(source)
    if table.column is None and _lists_queries(content := table.content()):
        return {str(name): choose_queries(queries) for name, queries in content.items()}
    groups: dict[str, list[str]] = {}
    for query, name in read_query_column(table, "set", SET_NAMES, judged):
        groups.setdefault(_set_name(name), []).append(query)
    return groups


def _lists_queries(source: Any) -> bool:
    if not isinstance(source, Mapping) or holds_columns(source):
        return False
    return all(isinstance(each, Iterable) and not isinstance(each, str) for each in source.values())


def _set_name(value: object) -> str:
    """Text as it is written. A frame may hold fold 1 as 1.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value))
