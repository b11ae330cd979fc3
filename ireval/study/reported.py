"""The published values in a table of systems, matched with a study's sets and measures."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ireval.errors import InputError, examples, quote
from ireval.loaders.systems import ROLES, Systems, read_systems
from ireval.measures import Measure
from ireval.sources.table import find_column
from ireval.study.design import Study
from ireval.typing import SystemsSource

Reported = dict[tuple[str, str], dict[str, float]]  # by set and measure, and then by system


class Published(NamedTuple):
    described: Systems | None
    values: Reported
    notes: list[str]


def published(source: SystemsSource | None, study: Study, systems: list[str]) -> Published:
    """The values of the rows without a run. Every other row must be one of the systems."""
    if source is None:
        return Published(None, {}, [])
    described = read_systems(source)
    described.require_rows(systems)
    others = [system for system in described.cells if system not in systems]
    values: Reported = {}
    unused = []
    for column in (each for each in described.columns if each not in ROLES):
        if not (found := list(_named_by(column, study))):
            if ":" in column and any(column in described.cells[system] for system in others):
                unused.append(column)
            continue
        ((query_set, measure),) = found
        for system, value in described.numbers(column).items():
            if system in others or ":" in column:
                _check(described, system, column, value, measure, has_run=system in systems)
                if system in values.setdefault((query_set, measure.name), {}):
                    raise described.origin.error(f"two columns give {quote(column)}")
                values[query_set, measure.name][system] = value
    shown = {*systems, *(system for own in values.values() for system in own)}
    for system in others:
        if system not in shown and not described.cells[system].keys() & set(unused):
            raise described.origin.error(
                f"no system is named {quote(system)}, and its row has no published value of these "
                f"sets and measures. The systems are {examples(systems)}.",
                described.lines[system],
            )
    left_out = examples([*unused, *(system for system in others if system not in shown)])
    note = f"{described.name}: left out, as no such set and measure is scored: {left_out}"
    rows = {system: own for system, own in described.cells.items() if system in shown}
    return Published(replace(described, cells=rows), values, [note] if unused else [])


def _named_by(column: str, study: Study) -> Iterator[tuple[str, Measure]]:
    """The set and measure of a column `SET:MEASURE`, or `MEASURE` where there is one set."""
    query_set, _, name = column.rpartition(":")
    sets = list(study.tables if query_set else study.sets)
    with suppress(InputError):
        if query_set or len(sets) == 1:
            query_set = sets[find_column(sets, query_set) if query_set else 0]
            scores = study.tables[query_set]
            yield query_set, scores.measures[scores.place_of(name.strip())]


def _check(
    described: Systems, system: str, column: str, value: float, measure: Measure, has_run: bool
) -> None:
    lowest, highest = measure.definition.bounds
    if has_run:
        problem = f"{quote(system)} is scored here. Give its published values a row of their own"
    elif not lowest <= value <= highest:
        problem = f"{quote(column)} lies from {lowest:g} to {highest:g}, but is given as {value:g}"
    else:
        return
    raise described.origin.error(problem, described.lines[system])
