"""Dividing the queries of one qrels into named groups."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ireval.errors import InputError, count, examples
from ireval.evaluation.scorer import Scorer
from ireval.evaluation.selection import choose_queries
from ireval.evaluation.slices import ALL
from ireval.evaluation.tasks import QuerySet, Study
from ireval.labels.classes import look_alikes
from ireval.loaders.query_tables import (
    QueryTable,
    holds_columns,
    read_query_column,
)
from ireval.loaders.resolve import seeded_systems
from ireval.util.arrays import Ints

SET_NAMES = ("set", "queryset", "group", "fold", "split", "category")


def study_of(
    sets: dict[str, QuerySet], runs: Any, groups: QueryTable | None, notes: list[str]
) -> Study:
    """The runs on these sets, or on one set and its groups. What is left out goes into `notes`."""
    whole, *others = sets.values()
    scorer = whole.scorer
    if groups is None:
        return Study(sets, seeded_systems(runs, sets, scorer.options))
    if others:
        raise InputError("groups must divide the queries of exactly one qrels")
    ids = scorer.judgments.ids
    places = _places(_read(groups, set(scorer.qrels.queries)), ids, notes)
    ungrouped = [
        ids[i] for i in np.setdiff1d(np.arange(len(ids)), np.concatenate([*places.values()]))
    ]
    in_no_group = f"{count(len(ungrouped), 'judged query')} in no group"
    if len(places.pop(ALL, ids)) < len(ids):
        raise InputError(f"the name {ALL!r} is kept for the row of all queries. Rename that set.")
    by_system = seeded_systems(runs, list(places) or [ALL], scorer.options)
    if any(len(set(map(id, by_set.values()))) > 1 for by_set in by_system.values()):
        notes.append(f"each group has its own runs, so there is no row {ALL!r}")
        if ungrouped:
            notes.append(f"{in_no_group}, left out: {examples(ungrouped)}")
        sets = {name: _renamed(whole, name, [ids[i] for i in own]) for name, own in places.items()}
        return Study(sets, by_system)
    if ungrouped:
        notes.append(f"{in_no_group}, counted only in {ALL!r}: {examples(ungrouped)}")
    sources = {system: {ALL: next(iter(by_set.values()))} for system, by_set in by_system.items()}
    return Study({ALL: _renamed(whole, ALL, scorer.queries)}, sources, places)


def groups_within(groups: QueryTable, ids: list[str], notes: list[str]) -> dict[str, Ints]:
    """The places of all these queries, and then of each group's."""
    places = _places(_read(groups, set(ids)), ids, notes)
    everything = np.arange(len(ids))
    if ungrouped := [ids[i] for i in np.setdiff1d(everything, np.concatenate([*places.values()]))]:
        notes.append(
            f"{count(len(ungrouped), 'query')} in no group, counted only in {ALL!r}: "
            f"{examples(ungrouped)}"
        )
    if len(places.pop(ALL, ids)) < len(ids):
        raise InputError(f"the name {ALL!r} is kept for the row of all queries. Rename that set.")
    return {ALL: everything} | places


def _renamed(whole: QuerySet, name: str, queries: list[str] | None) -> QuerySet:
    scorer = whole.scorer
    options = replace(scorer.options, queries=queries)
    return QuerySet(
        Scorer(replace(scorer.qrels, name=name), scorer.measures, options), whole.source
    )


def _places(members: dict[str, list[str]], scored: list[str], notes: list[str]) -> dict[str, Ints]:
    """Where each group's queries stand among those that are scored."""
    place_of = {query: place for place, query in enumerate(scored)}
    grouped = {query for each in members.values() for query in each}
    if grouped.isdisjoint(place_of):
        raise InputError(
            f"no query in the groups is judged. They have {examples(grouped) or 'none'}; "
            f"the qrels have {examples(scored)}."
        )
    places = {
        name: np.array(sorted({place_of[query] for query in each if query in place_of}), np.int64)
        for name, each in members.items()
    }
    if unknown := sorted(grouped - place_of.keys()):
        notes.append(
            f"{count(len(unknown), 'query')} of the groups not judged or not chosen, left out: "
            f"{examples(unknown)}"
        )
    if empty := [name for name, own in places.items() if not len(own)]:
        notes.append(
            f"{count(len(empty), 'group')} without a query to score, left out: {examples(empty)}"
        )
    if alike := look_alikes(members):
        notes.append(f"the groups {examples(alike)} are spelt almost alike, and are kept apart")
    return {name: own for name, own in places.items() if len(own)}


def _read(table: QueryTable, judged: Collection[str]) -> dict[str, list[str]]:
    """From a table of query and set, `{set: queries}` or `{query: set}`."""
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
