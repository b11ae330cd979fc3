"""The measures on each slice of a test set, such as each language, and on all of it."""

from __future__ import annotations

from typing import Any

import numpy as np

from ireval.classification.comparing.entrants import Entrants
from ireval.classification.measures import Measure, parse, settled
from ireval.classification.scoring.scored import SUMMARY
from ireval.errors import count, examples
from ireval.labels.classes import encode
from ireval.output.grid import Column, Grid
from ireval.output.style import Style
from ireval.util.arrays import Ints
from ireval.util.tables import Frame, from_records, having, labelled, numbers, rows_of, stacked

ALL = "(all)"


def slices_table(entrants: Entrants, by: Any, measures: list[Measure]) -> Frame:
    """Measure the items of each slice, and then all. The worst on the first measure leads."""
    items = entrants.items
    cells = items.cells(items.read({"by": by})["by"], "by")
    names, (codes,) = encode([cells], exact=items.exact, on_note=items.notes.append)
    members = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    tables = [
        labelled(_measured(entrants, measures, rows), slice=str(name), items=len(rows))
        for name, rows in zip(names, members, strict=True)
    ]
    values = np.array([numbers(table, "value") for table in tables])
    if undefined := [names[place] for place in np.flatnonzero(np.isnan(values).any(axis=1))]:
        items.notes.append(
            f"a measure is undefined, so NaN, in {count(len(undefined), 'slice')}: "
            f"{examples(undefined)}"
        )
    if (clusters := items.sampling.clusters) is not None:
        alone = sum(np.ptp(clusters[rows]) == 0 for rows in members)
        if alone:
            items.notes.append(f"{count(int(alone), 'slice')} with one cluster, so no interval")
    overall = labelled(_measured(entrants, measures, None), slice=ALL, items=len(codes))
    order = (measures[0].sign * values[:, 0]).argsort(kind="stable")
    return stacked([*(tables[place] for place in order), overall])


def _measured(entrants: Entrants, measures: list[Measure], rows: Ints | None) -> Frame:
    found, level = [], entrants.options.level
    for needs in dict.fromkeys(measure.needs for measure in measures):
        for name, result in entrants.of(needs).items():
            data = result._data if rows is None else result._data.take(rows)
            for own in settled((each for each in measures if each.needs == needs), data):
                found.append((name, own.name, own.value(data), *own.interval(data, level)))
    return from_records(found, {"classifier": str} | SUMMARY)


def slices_grid(table: Frame, style: Style) -> Grid:
    """A row for each slice, and a group of columns for each classifier and measure."""
    groups = list(dict.fromkeys(rows_of(table, "classifier", "measure")))
    columns: list[Column] = []
    for classifier, measure in groups:
        own = having(table, classifier=classifier, measure=measure)
        if not columns:
            columns += style.grid(own.select(["slice", "items"])).columns
        added = [style.column(own, "value", measure)]
        if parse(measure).is_tested:
            added.append(style.span(own))
        for column in added:
            column.group = classifier
        columns += added
    classifier, measure = groups[0]
    caption = f"Worst first, by the {measure} of {classifier}. The intervals are unadjusted."
    if any(parse(name).scope == "macro" for _, name in groups):
        caption += " A slice's macro average is over its own true classes."
    return Grid(columns, "Slices", caption)
