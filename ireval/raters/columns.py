"""The table of votes: the ids of its items, and columns that are probably not votes."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ireval.errors import InputError, examples, quote
from ireval.labels.classes import IF_A_CLASS, MARKERS, Labelled, find_class, from_text
from ireval.labels.columns import MISSING, Cells
from ireval.sources.cells import as_ids, as_numbers
from ireval.sources.delimited import Delimited
from ireval.sources.opening import open_table
from ireval.sources.table import Table, plain
from ireval.typing import Label
from ireval.util import arrow
from ireval.util import compute as pc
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


def open_votes(source: Any, expected: Sequence[str], header: bool, name: str) -> Table:
    """Open a table. Without a header, a text file's columns are named 1, 2, 3 and so on."""
    if header:
        return open_table(
            source, [each.strip() for own in expected for each in own.split(",")], name
        )
    table = open_table(source, (), name)
    if not isinstance(table, Delimited):
        if any(table.names):
            raise table.origin.error("--no-header (header=False) is for CSV and TSV files")
        return table
    names = [str(place + 1) for place in range(len(table.names))]
    return replace(table, names=names, start=table.file.head[0].number)


def as_names(item: str | Sequence[str] | None) -> list[str]:
    """One column's name, several or none, as a list."""
    if not item:
        return []
    return [item] if isinstance(item, str) else list(item)


def ids_of(cells: Cells, what: str) -> Column:
    """A column of ids, none of which may be missing."""
    assert cells.origin
    if cells.values.null_count:
        raise cells.error(f"the {what} is missing", int(arrow.is_null(cells.values).argmax()))
    is_usable = pa.types.is_integer(cells.values.type) or pa.types.is_dictionary(cells.values.type)
    return cells.values if is_usable else as_ids(cells.values, what, cells.origin)


def item_ids(columns: list[Cells]) -> Cells:
    """The items' ids. Those from several columns are joined by a bar, as in `q1|d7`."""
    if len(columns) == 1:
        return columns[0]
    parts = []
    for cells in columns:
        text = arrow.plain(ids_of(cells, "item")).cast(arrow.TEXT)
        # Escaped, so that two different items never get one id.
        parts.append(pc.replace_substring_regex(text, r"[|\\]", r"\\\0"))
    return replace(columns[0], values=arrow.joined(*parts, separator="|"))


def item_parts(items: Column) -> list[Column]:
    """The two ids that `item_ids` joined."""
    parts = pc.extract_regex(items, r"(?s)^(?P<first>(?:\\.|[^|\\])*)\|(?P<second>.*)$")
    return [pc.replace_substring_regex(part, r"(?s)\\(.)", r"\1") for part in parts.flatten()]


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


def refuse_text_columns(columns: list[Cells]) -> None:
    """Refuse columns of words beside columns of numbers, such as a query beside its grades."""
    samples = [arrow.plain(cells.values[:SAMPLE_ROWS]).drop_null().unique() for cells in columns]
    labels = [{from_text(str(each)) for each in own.to_pylist()} - MARKERS for own in samples]
    words = [bool(own) and all(isinstance(each, str) for each in own) for own in labels]
    raters = [cells.name for cells, is_text in zip(columns, words, strict=True) if not is_text]
    known = set().union(*(own for own, is_text in zip(labels, words, strict=True) if not is_text))
    for cells, own, is_text in zip(columns, labels, words, strict=True):
        if is_text and known and own.isdisjoint(known):
            raise _no_rater(cells, "it has words where others have numbers", raters)


def refuse_stray_words(column: Cells, classes: list[Label]) -> None:
    """Refuse a few words among numbers, which may stand for a vote that was not cast."""
    words = [label for label in classes if isinstance(from_text(str(label)), str)]
    if 0 < len(words) < len(classes) / 2:
        options = " ".join(f"--missing {shlex.quote(str(word))}" for word in words)
        raise InputError(
            f"{column.origin.name if column.origin else column.name}: among numbers, "
            f"{examples(words)} may be a class or a missing vote. If it is missing, give "
            f"{options} (missing=). {IF_A_CLASS}"
        )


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
        reason = "it has few labels in common with the others, or a name that says so"
        raise _no_rater(extra[0], reason, raters)


def _no_rater(cells: Cells, reason: str, raters: list[str]) -> InputError:
    return cells.error(
        f"this may not be a rater: {reason}. To leave it out, give --columns {shlex.join(raters)} "
        "(columns=). If it is a rater, name it there too."
    )


def _counts_up(column: Column, others: list[Column]) -> bool:
    """Whether a column rises on every row, and ends above all the other columns' values."""
    if len(column) <= 2:
        return False
    numbers = as_numbers(column)
    largest_other = np.nanmax([0, *np.ravel([as_numbers(other) for other in others])])
    return bool((np.diff(numbers) > 0).all() and numbers[-1] > largest_other)
