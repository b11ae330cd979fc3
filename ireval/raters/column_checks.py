"""Refuse columns that are probably not votes, where the user has not chosen the columns."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ireval.errors import examples
from ireval.labels.classes import find_class
from ireval.labels.columns import MISSING, Cells
from ireval.sources.cells import as_numbers
from ireval.sources.table import plain
from ireval.typing import Label
from ireval.util.arrays import Array
from ireval.util.arrow import Column

ID_NAMES = ("id", "itemid", "unit", "subject", "index", "name")
SAMPLE_ROWS = 1000
ADVICE = "Name the ids with --item, or the votes' columns with --columns."


def refuse_ids(columns: list[Cells]) -> None:
    """Refuse a column that never repeats a value, and is named, numbered or as varied as ids."""
    samples = [cells.values[:SAMPLE_ROWS] for cells in columns]
    distinct = [len(sample.unique()) for sample in samples]
    median_distinct = sorted(distinct)[(len(samples) - 1) // 2]
    for position, (cells, sample) in enumerate(zip(columns, samples, strict=True)):
        is_float = pa.types.is_floating(sample.type) and not cells.is_from_file
        if is_float or len(sample) < 2 or distinct[position] < len(sample):
            continue
        if (
            plain(cells.name) in ID_NAMES
            or (position == 0 and _counts_up(sample, samples[1:]))
            or len(sample) >= max(10, 2 * median_distinct)
        ):
            raise cells.error(f"this looks like the items' ids. {ADVICE}")


def refuse_missing_header(columns: list[Cells], classes: list[Label]) -> None:
    """Refuse a file whose header consists of labels, since it is probably a row of votes."""
    names = [cells.name for cells in columns]
    if columns[0].is_from_file and all(find_class(name, classes) is not None for name in names):
        raise columns[0].error(
            f"the raters' names, {examples(names)}, are labels too. Add a header, "
            "or confirm it with --columns."
        )


def refuse_comments(columns: list[Cells], classes: list[Label], codes: list[Array]) -> None:
    """Refuse a column of text that shares no label with the others, if they share some."""
    used = [set(column[:SAMPLE_ROWS].tolist()) - {MISSING} for column in codes]
    for position, cells in enumerate(columns):
        others = used[:position] + used[position + 1 :]
        used_by_others: set[int] = set().union(*others)
        others_overlap = sum(map(len, others)) > len(used_by_others)
        is_text = any(isinstance(classes[code], str) for code in used[position])
        if others_overlap and is_text and len(cells) > 4 and not used[position] & used_by_others:
            raise cells.error(f"it has no label in common with the other raters. {ADVICE}")


def _counts_up(column: Column, others: list[Column]) -> bool:
    """Whether a column rises on every row, and ends above all the other columns' values."""
    if len(column) <= 2:
        return False
    numbers = as_numbers(column)
    largest_other = np.nanmax([0, *np.ravel([as_numbers(other) for other in others])])
    return bool((np.diff(numbers) > 0).all() and numbers[-1] > largest_other)
