"""A comparison as tables for people: the means with their marks, the tests, and the agreement."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl

from ireval.comparison.analysis import AVERAGE, Analysis
from ireval.errors import count
from ireval.evaluation.results import style_of
from ireval.output.grid import Column, Grid, decimals, interval_column, test_columns
from ireval.stats.paired import TOLERANCE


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
    keys = means.filter(measure=analysis.measures[0].name)
    row_of = {key: row for row, key in enumerate(keys.select("query_set", "system").iter_rows())}
    columns = [Column.of(keys["query_set"].alias("query set")), Column.of(keys["system"])]
    if analysis.baseline is None and len(systems) > 1:
        columns.insert(
            1, Column("#", [str(row % len(systems) + 1) for row in range(len(keys))], True)
        )
    significant = analysis.tests.with_columns(verdict=analysis.verdicts).filter(
        pl.col("verdict") != 0
    )
    for measure in analysis.measures:
        own = means.filter(measure=measure.name)
        column = Column.of(own["value"].alias(measure.name), style_of(measure))
        merit = measure.sign * own["value"].to_numpy().reshape(-1, len(systems))
        if len(systems) > 1 and measure.definition.aggregate != "sum":
            column.best = set(
                np.flatnonzero(merit >= merit.max(axis=1, keepdims=True) - TOLERANCE).tolist()
            )
        tests = significant.filter(measure=measure.name).select(
            "query_set", "system", "baseline", "verdict"
        )
        beaten: dict[int, list[int]] = {}
        marks = {}
        for name, system, other, verdict in tests.iter_rows():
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
        if (measure is analysis.measures[0] or len(analysis.measures) <= 3) and not own[
            "low"
        ].is_nan().all():
            columns.append(
                interval_column(own["low"], own["high"], analysis.procedure.level, decimals)
            )
    sizes = ", ".join(
        f"{name}: {count(len(r[0].query_ids), 'query')}" for name, r in analysis.results.items()
    )
    caption = f"{sizes}{f'; {AVERAGE} weighs each set equally' * (len(analysis.results) > 1)}."
    if len(analysis.tests):
        meaning = (
            f"↑ and ↓ mark a significant difference from {analysis.baseline}"
            if analysis.baseline
            else "The numbers after a value are the systems that it significantly beats"
        )
        caption += f" {meaning} ({method(analysis, settings)})."
    return Grid(columns, "Means", caption)


def tests_grids(analysis: Analysis, settings: dict[str, Any], power: pl.DataFrame) -> list[Grid]:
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
    for (measure,), tests in analysis.tests.hstack(power[:, 4:]).group_by(
        "measure", maintain_order=True
    ):
        tally = tests.select(pl.format("{}/{}/{}", "wins", "ties", "losses")).to_series()
        columns = [
            Column.of(tests["query_set"].alias("query set")),
            Column.of(tests["system"]),
            *(
                []
                if analysis.baseline is not None
                else [Column.of(tests["baseline"].alias("against"))]
            ),
            *test_columns(tests, level),
            Column.of(tests["effect_size"].alias("effect"), "{:+.2f}".format),
            Column("win/tie/loss", tally.to_list(), True),
            Column.of(tests["detectable"]),
            *([Column.of(tests["queries_needed"].alias("needed"))] if settings["detect"] else []),
        ]
        against = (
            f" against {analysis.baseline}" if analysis.baseline is not None else ", all pairs"
        )
        grids.append(Grid(columns, f"{measure}{against}", caption))
    return grids


def agreement_grid(analysis: Analysis) -> Grid:
    table = analysis.agreement.rename({"query_set": "query set", "other_set": "other set"})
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
