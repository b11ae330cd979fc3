"""Refuse columns that are probably not votes, where the user has not chosen the columns."""

from __future__ import annotations

import shlex
from collections import Counter

import numpy as np
import pyarrow as pa

from ireval.errors import examples, quote
from ireval.labels.classes import Labelled, find_class, from_text
from ireval.labels.columns import MISSING, Cells
from ireval.sources.cells import as_numbers
from ireval.sources.table import Table, plain
from ireval.typing import Label
from ireval.util.arrays import Array
from ireval.util.arrow import Column

ID_NAMES = ("id", "itemid", "unit", "subject", "index", "name")
OTHER_NAMES = {
    *("seconds", "secs", "minutes", "time", "duration", "timestamp", "date", "confidence"),
    *("mean", "average", "avg", "median", "majority", "consensus", "total", "sum", "agreement"),
    *("batch", "fold", "split", "comment", "comments", "notes"),
}
MIN_VOTES = 5
NO_HEADER = "If the first row is votes, give --no-header (header=False)."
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


def refuse_repeated_names(table: Table, names: list[str]) -> None:
    """Refuse a header that names a rater twice, as a row of votes would."""
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1 and table.is_file:
        raise table.origin.error(
            f"{uses} columns are named {quote(name)}. {NO_HEADER} If it is a header, rename one."
        )


def refuse_nameless(table: Table) -> None:
    """Refuse values under no name, which would be left out. The first column may be an index."""
    for position, name in enumerate(table.names):
        if table.is_file and position and not name and position not in table.empty_columns:
            raise table.origin.error(
                f"column {position + 1} has values, but no name. {NO_HEADER} If it is a title "
                "above the header, remove it. Otherwise name the raters with --columns."
            )


def refuse_missing_header(columns: list[Cells], classes: list[Label]) -> None:
    """Refuse a file whose header is mostly labels, since it is probably a row of votes."""
    names = [cells.name for cells in columns]
    labels = [
        name
        for name in names
        if find_class(name, classes) is not None or isinstance(from_text(name), float)
    ]
    if columns[0].is_from_file and 2 * len(labels) >= len(names):
        raise columns[0].error(
            f"the raters' names {examples(labels)} are labels too. {NO_HEADER} "
            f"If it is a header, give --columns {shlex.join(names)}."
        )


def refuse_second_header(columns: list[Cells], labelled: Labelled) -> None:
    """Refuse a first row of words above numbers, as survey tools write under the header."""
    first = {int(codes[0]) for codes in labelled.codes} - {MISSING}
    words = {code for code, label in enumerate(labelled.classes) if isinstance(label, str)}
    if not words or words != first or len(words) == len(labelled.classes):
        return
    if not any(np.isin(codes[1:], list(words)).any() for codes in labelled.codes):
        raise columns[0].error(
            "this row has words where the others have numbers, so it may be a second header. "
            "If it is, keep only the row with the raters' names. "
            "If it is votes, give --exact-labels (exact_labels=True).",
            0,
        )


def refuse_extra_columns(columns: list[Cells], labelled: Labelled) -> None:
    """Refuse columns such as times or comments, by their names or by their unshared labels."""
    samples = [codes[codes != MISSING][:SAMPLE_ROWS] for codes in labelled.codes]
    users = np.bincount(np.concatenate([np.unique(sample) for sample in samples]))
    shared = [float((users[sample] > 1).mean()) if len(sample) else np.nan for sample in samples]
    # On a continuous scale no rater repeats another's labels, so these tell nothing.
    raters_share_labels = sum(share >= 0.8 for share in shared) >= 2

    def is_extra(cells: Cells, sample: Array, share: float) -> bool:
        if len(sample) and plain(cells.name) in OTHER_NAMES:
            return True
        if len(sample) >= MIN_VOTES:
            return raters_share_labels and share < 0.5
        is_text = any(isinstance(labelled.classes[code], str) for code in sample)
        return share == 0 and is_text and len(cells) >= MIN_VOTES and bool((users > 1).any())

    extra = [each[0] for each in zip(columns, samples, shared, strict=True) if is_extra(*each)]
    names = [cells.name for cells in columns]
    raters = [name for name in names if name not in {cells.name for cells in extra}]
    if extra and raters:
        raise extra[0].error(
            "this may not be a rater: it has few labels in common with the others, or a name "
            f"that says so. To leave it out, give --columns {shlex.join(raters)} (columns=). "
            "If it is a rater, name it there too."
        )


def _counts_up(column: Column, others: list[Column]) -> bool:
    """Whether a column rises on every row, and ends above all the other columns' values."""
    if len(column) <= 2:
        return False
    numbers = as_numbers(column)
    largest_other = np.nanmax([0, *np.ravel([as_numbers(other) for other in others])])
    return bool((np.diff(numbers) > 0).all() and numbers[-1] > largest_other)
