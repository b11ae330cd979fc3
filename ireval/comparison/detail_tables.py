"""The tables behind a comparison's summary: intervals, tests, agreement and the extreme groups."""

from __future__ import annotations

from typing import Any

import numpy as np

from ireval.comparison.analysis import AVERAGE, Analysis
from ireval.comparison.main_table import method
from ireval.measures import Measure
from ireval.options.scoring import conditions
from ireval.output.grid import Column, Grid
from ireval.output.style import Style
from ireval.stats.estimator import TOLERANCE
from ireval.study.design import ALL
from ireval.study.results import EXTREMES, FULL_TABLES, extremes_grid
from ireval.util import arrow
from ireval.util.tables import Frame, columns_of, frame, having, numbers, rows_of


def means_grids(analysis: Analysis, style: Style, settings: dict[str, Any]) -> list[Grid]:
    """A table for each measure whose means have intervals."""
    grids = []
    for measure in _measures(analysis):
        own = having(analysis.means, measure=measure.name)
        if not np.isnan(numbers(own, "low")).all():
            columns = [
                style.column(own, "query_set", "query set"),
                style.column(own, "system"),
                style.column(own, "value", "mean"),
                style.span(own),
            ]
            grids.append(Grid(columns, measure.name, conditions(settings), keys=2))
    return grids


def tests_grids(
    analysis: Analysis, style: Style, settings: dict[str, Any], power: Frame
) -> list[Grid]:
    """A table for each measure that is tested."""
    caption = (
        f"* marks a significant difference ({method(analysis, settings)}). The interval is not "
        "adjusted, so it can exclude 0 where the adjusted test does not reject. Effect size: the "
        "difference over the deviation of the per-query differences. Detectable: the true "
        f"difference that one unadjusted t test would find with probability {settings['power']:g}."
    )
    if settings["detect"]:
        gap = style.exact(settings["detect"], *power["measure"].unique().to_pylist())
        caption += (
            f" Needed: the queries that it takes to find a difference of {gap}, "
            "unless seeds vary too."
        )
    caption = f"{caption} {conditions(settings)}".strip()
    grids = []
    figures = frame(columns_of(analysis.findings) | columns_of(power))
    for measure in _measures(analysis):
        if not len(tests := having(figures, measure=measure.name)):
            continue
        tally = ["/".join(map(str, row)) for row in rows_of(tests, "wins", "ties", "losses")]
        keys = [style.column(tests, "query_set", "query set"), style.column(tests, "system")]
        if len(analysis.baselines) != 1:
            keys.append(style.column(tests, "baseline", "against"))
        columns = [
            *keys,
            *style.differences(tests),
            style.column(tests, "effect_size", "effect"),
            Column(
                "win/tie/loss" if measure.has_direction else "higher/tie/lower", tally, numeric=True
            ),
            style.column(tests, "detectable"),
        ]
        if settings["detect"]:
            columns.append(style.column(tests, "queries_needed", "needed"))
        against = (
            f" against {', '.join(map(style.name, analysis.baselines))}"
            if analysis.baselines
            else ", all pairs"
        )
        grids.append(Grid(columns, f"{measure.name}{against}", caption, keys=len(keys)))
    return grids


def agreement_grid(analysis: Analysis, style: Style) -> Grid:
    table = analysis.agreement.rename_columns({"query_set": "query set", "other_set": "other set"})
    return style.grid(
        table, "Agreement between the sets", "Kendall's tau between their orders of the systems."
    )


def _measures(analysis: Analysis) -> list[Measure]:
    sets = analysis.means["query_set"].unique().to_pylist()
    return list({m.name: m for name in sets for m in analysis.measures_of(name)}.values())


def summary_grid(analysis: Analysis, style: Style) -> Grid:
    """The groups with the largest gains and losses on the first measure."""
    measure = analysis.measures[0]
    tests = having(analysis.findings, measure=measure.name)
    if not len(tests):
        return extremes_grid(analysis.study, style)
    tests = arrow.where(tests, ~arrow.is_in(tests["query_set"], [ALL, AVERAGE]))
    gains = measure.sign * numbers(tests, "difference")
    order = np.argsort(-gains, kind="stable")
    better, worse = order[gains[order] > TOLERANCE], order[gains[order] < -TOLERANCE]
    shown = arrow.take(tests, np.concatenate([better[:EXTREMES], worse[-EXTREMES:]]))
    names = shown["query_set"].to_pylist()
    sizes = [f"{len(analysis.tables[name].queries):,}" for name in names]
    columns = [
        Column("query set", names),
        Column("queries", sizes, numeric=True),
        style.column(shown, "system"),
        style.column(shown, "baseline", "against"),
        *style.differences(shown),
    ]
    gains_are, losses_are = ("gains", "losses") if measure.has_direction else ("rises", "falls")
    caption = (
        f"Of {len(tests):,} comparisons in {len(analysis.parts):,} groups, {len(better):,} are "
        f"{gains_are} and {len(worse):,} are {losses_are}. The p-values are not adjusted for the "
        f"number of groups, and small groups reach the extremes by chance. {FULL_TABLES}"
    )
    return Grid(columns, f"Largest {gains_are} and {losses_are} in {measure.name}", caption)
