"""A comparison as tables for people: the means with their marks, the tests, and the agreement."""

from __future__ import annotations

from typing import Any

import numpy as np

from ireval.comparison.analysis import AVERAGE, Analysis
from ireval.errors import count
from ireval.evaluation.results import style_of
from ireval.output.grid import Column, Grid, decimals, interval_column, test_columns
from ireval.stats.observations import TOLERANCE
from ireval.util import arrow
from ireval.util.tables import (
    Frame,
    columns_of,
    frame,
    having,
    labelled,
    numbers,
    rows_of,
)


def method(analysis: Analysis, settings: dict[str, Any]) -> str:
    """The test, correction, level and family, which every table's caption states."""
    draws = (
        f", up to {settings['samples']:,} draws, seed {settings['seed']}"
        if settings["samples"]
        else ""
    )
    family = count(len(analysis.first), "comparison")
    return f"{analysis.procedure}{draws}; a family is the {family} of one measure on one query set"


def means_grid(analysis: Analysis, settings: dict[str, Any]) -> Grid:
    """A row for each set and system, and a column for each measure.

    Past three measures only the first shows its interval, so that the table stays narrow.
    """
    systems, means = analysis.systems, analysis.means
    keys = having(means, measure=analysis.measures[0].name)
    row_of = {key: row for row, key in enumerate(rows_of(keys, "query_set", "system"))}
    columns = [Column.of("query set", keys["query_set"]), Column.of("system", keys["system"])]
    if analysis.baseline is None and len(systems) > 1:
        columns.insert(
            1, Column("#", [str(row % len(systems) + 1) for row in range(len(keys))], True)
        )
    significant = arrow.where(
        labelled(analysis.tests, verdict=analysis.verdicts), analysis.verdicts != 0
    )
    for measure in analysis.measures:
        own = having(means, measure=measure.name)
        column = Column.of(measure.name, own["value"], style_of(measure))
        merit = measure.sign * numbers(own, "value").reshape(-1, len(systems))
        if len(systems) > 1 and measure.definition.aggregate != "sum":
            column.best = set(
                np.flatnonzero(merit >= merit.max(axis=1, keepdims=True) - TOLERANCE).tolist()
            )
        tests = having(significant, measure=measure.name)
        beaten: dict[int, list[int]] = {}
        marks = {}
        for name, system, other, verdict in rows_of(
            tests, "query_set", "system", "baseline", "verdict"
        ):
            row, other_row = row_of[name, system], row_of[name, other]
            marks[row] = "↑" if verdict > 0 else "↓"
            winner, loser = (row, other_row) if verdict * measure.sign > 0 else (other_row, row)
            beaten.setdefault(winner, []).append(loser % len(systems) + 1)
        column.marks = (
            marks
            if analysis.baseline is not None
            else {row: _spans(each) for row, each in beaten.items()}
        )
        columns.append(column)
        if (measure is analysis.measures[0] or len(analysis.measures) <= 3) and not np.isnan(
            numbers(own, "low")
        ).all():
            columns.append(
                interval_column(own["low"], own["high"], analysis.procedure.level, decimals)
            )
    sizes = ", ".join(f"{name}: {r[0].extent()}" for name, r in analysis.results.items())
    if len(analysis.parts) > 1:
        sizes += f"; {AVERAGE} weighs each set equally, and speaks of these sets only"
    caption = f"{sizes}."
    if len(analysis.tests):
        meaning = (
            f"↑ and ↓ mark a significant difference from {analysis.baseline}"
            if analysis.baseline
            else "The numbers after a value are the systems that it significantly beats"
        )
        caption += f" {meaning} ({method(analysis, settings)})."
    return Grid(columns, "Means", caption)


def tests_grids(analysis: Analysis, settings: dict[str, Any], power: Frame) -> list[Grid]:
    """A table for each measure."""
    level = analysis.procedure.level
    caption = (
        f"* marks a significant difference ({method(analysis, settings)}). The interval is the "
        "unadjusted paired t interval, "
        "so it can exclude 0 where the corrected test does not reject. "
        "Effect size: the difference over the deviation of the per-query differences. Detectable: "
        "the "
        "true difference that one uncorrected t test would find with probability "
        f"{settings['power']:g}."
    )
    if settings["detect"]:
        caption += (
            f" Needed: the queries that it takes to find a difference of {settings['detect']:g}."
        )
    grids = []
    figures = frame(columns_of(analysis.tests) | columns_of(power))
    for measure in figures["measure"].unique().to_pylist():
        tests = having(figures, measure=measure)
        tally = ["/".join(map(str, row)) for row in rows_of(tests, "wins", "ties", "losses")]
        columns = [Column.of("query set", tests["query_set"]), Column.of("system", tests["system"])]
        if analysis.baseline is None:
            columns.append(Column.of("against", tests["baseline"]))
        columns += [
            *test_columns(tests, level),
            Column.of("effect", tests["effect_size"], "{:+.2f}".format),
            Column("win/tie/loss", tally, numeric=True),
            Column.of("detectable", tests["detectable"]),
        ]
        if settings["detect"]:
            columns.append(Column.of("needed", tests["queries_needed"]))
        against = (
            f" against {analysis.baseline}" if analysis.baseline is not None else ", all pairs"
        )
        grids.append(Grid(columns, f"{measure}{against}", caption))
    return grids


def agreement_grid(analysis: Analysis) -> Grid:
    table = analysis.agreement.rename_columns({"query_set": "query set", "other_set": "other set"})
    return Grid.of(
        table, "Agreement between the sets", "Kendall's tau between their orders of the systems."
    )


def _spans(numbers: list[int]) -> str:
    """`1-3,5` for 1, 2, 3 and 5."""
    present = set(numbers)
    starts = sorted(n for n in present if n - 1 not in present)
    ends = sorted(n for n in present if n + 1 not in present)
    return ",".join(
        str(a) if a == b else f"{a}{',' if b == a + 1 else '-'}{b}"
        for a, b in zip(starts, ends, strict=True)
    )
