"""The measures on each slice of a test set, such as each language, and on all of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ireval.classification.comparing.gate import LOWER_IS_BETTER
from ireval.classification.measures.registry import COUNTS
from ireval.classification.predictions.decisions import Decisions
from ireval.classification.scoring.reports import Report
from ireval.errors import count, examples, note
from ireval.labels.classes import encode
from ireval.labels.columns import as_cells
from ireval.output.grid import Column, Grid
from ireval.output.style import Style
from ireval.util.arrays import Floats, Ints
from ireval.util.tables import Frame, having, labelled, numbers, rows_of, stacked

ALL = "(all)"


def slices_table(
    by: Any, weights: Floats | None, measure: Callable[[Ints], Frame], exact: bool, notes: list[str]
) -> Frame:
    """Measure the rows of each slice, and then all rows. The worst on the first measure leads."""
    own_notes: list[str] = []
    names, (codes,) = encode([as_cells(by, "by")], exact=exact, on_note=own_notes.append)
    members = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    sizes = np.bincount(codes, None if weights is None else weights > 0).astype(np.int64).tolist()
    if empty := [name for name, size in zip(names, sizes, strict=True) if not size]:
        own_notes.append(f"{count(len(empty), 'slice')} of weight 0 left out: {examples(empty)}")
    kept = np.flatnonzero(sizes).tolist()
    tables = [labelled(measure(members[i]), slice=str(names[i]), items=sizes[i]) for i in kept]
    names = [names[i] for i in kept]
    undefined = [
        name
        for name, table in zip(names, tables, strict=True)
        if np.isnan(numbers(table, "value")).any()
    ]
    if undefined:
        own_notes.append(
            f"a measure is undefined, so NaN, in {count(len(undefined), 'slice')}: "
            f"{examples(undefined)}"
        )
    for message in own_notes:
        note(message)
    notes += own_notes
    overall = labelled(measure(np.arange(len(codes))), slice=ALL, items=sum(sizes))
    values = np.array([numbers(table, "value")[0] for table in tables])
    if _base(overall["measure"][0].as_py()) in LOWER_IS_BETTER:
        values = -values
    return stacked([*(tables[place] for place in values.argsort(kind="stable")), overall])


def label_measures_on(
    rows: Ints, decisions: Decisions, reports: Mapping[str, Report], measures: list[str]
) -> dict[str, Frame]:
    """Each classifier's measures of labels on some rows. The classes stay those of all rows."""
    part = replace(decisions, columns=[column[rows] for column in decisions.columns])
    if decisions.weights is not None:
        part = replace(part, weights=decisions.weights[rows])
    tables = {}
    for number, (name, report) in enumerate(reports.items()):
        options = report._options.but(measures=measures)
        tables[name] = Report(part.outcomes(number), report._positive, options, [])._summary
    return tables


def slices_grid(table: Frame, style: Style) -> Grid:
    """A row for each slice, and a group of columns for each classifier and measure."""
    groups = list(dict.fromkeys(rows_of(table, "classifier", "measure")))
    columns: list[Column] = []
    for classifier, measure in groups:
        own = having(table, classifier=classifier, measure=measure)
        if not columns:
            columns += style.grid(own.select(["slice", "items"])).columns
        added = [style.column(own, "value", measure)]
        if _base(measure) not in COUNTS:
            added.append(style.span(own))
        for column in added:
            column.group = classifier
        columns += added
    classifier, measure = groups[0]
    caption = f"Worst first, by the {measure} of {classifier}. The intervals are unadjusted."
    return Grid(columns, "Slices", caption)


def _base(measure: str) -> str:
    return measure.partition("(")[0]
