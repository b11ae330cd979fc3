"""Votes from a long table, a column for each rater, or counts for each class."""

from __future__ import annotations

from collections.abc import Collection, Sequence, Set
from typing import Any

import numpy as np
import pyarrow as pa

from ireval.errors import InputError, check_choice, examples, quote
from ireval.labels.classes import Labelled, encode, find_class, from_text
from ireval.labels.columns import MISSING, Cells, read_cells
from ireval.raters.column_checks import refuse_ids, refuse_strangers
from ireval.raters.votes import Ballot, Votes, sparse_counts
from ireval.sources.cells import as_ids, as_numbers, is_pandas
from ireval.sources.opening import open_table
from ireval.sources.table import Table, plain
from ireval.typing import Label, VoteLayout, choices
from ireval.util import arrow
from ireval.util.arrays import Array, by_group, offsets
from ireval.util.arrow import Column

LONG = ("item", "rater", "label")


def read_votes(
    source: Any,
    layout: str | None = None,
    *,
    item: str | None = None,
    columns: str | Sequence[str] = (),
    classes: str | Sequence[Any] | None = None,
    missing: Any = (),
    exact_labels: bool = False,
    skip: Collection[str] = (),
) -> Votes:
    """Read a file, a frame or an array. `layout` is `long`, `raters` or `counts`.

    - `item`: the column of item ids. Without one, each row is an item.
    - `columns`: the raters' or the classes' columns, by default all but `item` and those in
      `skip`. In a long table, the rater's column and the label's.
    - `classes`: all the classes, from lowest to highest, for labels that are ordered words.
    - `missing`: text that stands for no vote, beside an empty cell.
    """
    if isinstance(source, Votes):
        return source
    check_choice("layout", layout, choices(VoteLayout | None))
    if is_pandas(source) and source.index.nlevels > 1 and layout not in (None, "long"):
        source = source.set_axis(list(map(str, source.index)))
    is_long = layout in (None, "long")
    table = open_table(
        source, [item] if item else LONG if is_long and not columns else (), "the votes"
    )
    if not any(table.names):
        table.names = (
            list(LONG)
            if layout == "long" and len(table.names) == 3
            else list(map(str, range(len(table.names))))
        )
    spelled = [plain(name) for name in table.names]
    if layout is None and not set(LONG) <= set(spelled):
        raise table.origin.error(
            f"the columns are {examples(table.names, 12)}, not item, rater and label, so say how "
            "the votes are laid out: --layout long, raters or counts (layout= in Python)."
        )
    is_indexed = is_pandas(source) and len(table.names) > source.shape[1]
    item = item or ("item" if "item" in spelled else table.names[0] if is_indexed else None)
    missing = list(map(str, missing if isinstance(missing, list | tuple | Set) else [missing]))

    def labelled(cells: list[Cells]) -> Labelled:
        return _ordered(
            encode(cells, exact=exact_labels, missing=missing, allow_missing=True), classes
        )

    if is_long:
        names = table.named(columns) or list(LONG[1:])
        names = names if len(names) == 3 else [item or "item", *names]
        if len(set(names)) != 3:
            raise InputError("for a long table, the columns are the rater's and the label's")
        ids, raters, labels = read_cells(table, names).values()
        votes = _from_long(ids, raters, labelled([labels]), classes is not None)
    else:
        names = list(dict.fromkeys(table.named(columns))) or _other_columns(table, [*skip, item])
        read = read_cells(
            table, [*names, *filter(None, [item])], names if layout == "counts" else ()
        )
        cells = [read[name] for name in names]
        items = _distinct_ids(read[item]) if item else _row_ids(source, len(cells[0]))
        if not columns and not item:
            refuse_ids(cells)
        if layout == "counts":
            votes = _from_counts(items, cells, classes, missing, table)
        else:
            found, codes = labelled(cells)
            if not columns:
                refuse_strangers(cells, found, codes)
            ballots = {name: _ballot(own) for name, own in zip(names, codes, strict=True)}
            cast = {name: own for name, own in ballots.items() if len(own.items)}
            votes = Votes._from_ballots(items, found or [""], cast or ballots, classes is not None)
    if not votes.counts.nnz:
        raise table.origin.error("there are no votes")
    return votes


def from_counts(frame: Any, **options: Any) -> Votes:
    """Votes from a frame or an array with a row for each item and a column for each class."""
    return read_votes(frame, "counts", **options)


def _other_columns(table: Table, skipped: list[str | None]) -> list[str]:
    places = {table.position(name) for name in skipped if name}
    names = [name for place, name in enumerate(table.names) if place not in places]
    if not (names := [name for name in names if name and not plain(name).startswith("unnamed")]):
        raise table.origin.error("there is no column of votes")
    return names


def _ballot(codes: Array) -> Ballot:
    items = np.flatnonzero(codes != MISSING).astype(np.int32)
    return Ballot(items, (codes if len(items) == len(codes) else codes[items]).astype(np.int32))


def _ordered(labelled: Labelled, classes: str | Sequence[Any] | None) -> Labelled:
    if classes is None:
        return labelled
    given = (
        [from_text(each.strip()) for each in classes.split(",")]
        if isinstance(classes, str)
        else list(classes)
    )
    places = [find_class(label, given) for label in labelled.classes]
    if None in places or len(set(given)) < len(given):
        raise InputError(
            f"classes must name each label once. The labels are {examples(labelled.classes, 20)}."
        )
    table = np.array([*places, MISSING], dtype=np.int32)
    return Labelled(given, [table[codes] for codes in labelled.codes])


def _ids(cells: Cells, what: str) -> Column:
    assert cells.origin
    if cells.values.null_count:
        raise cells.error(f"the {what} is missing", int(arrow.is_null(cells.values).argmax()))
    is_usable = pa.types.is_integer(cells.values.type) or pa.types.is_dictionary(cells.values.type)
    return cells.values if is_usable else as_ids(cells.values, what, cells.origin)


def _distinct_ids(cells: Cells) -> Column:
    ids = _ids(cells, "item")
    if (row := arrow.first_repeat(ids)) is not None:
        raise cells.error(f"item {quote(cells[row])} has a second row", row)
    return arrow.plain(ids)


def _row_ids(source: Any, size: int) -> Column:
    if not (is_pandas(source) and source.index.is_unique):
        return arrow.from_numpy(np.arange(size))
    if source.index.dtype.kind in "iu":
        return arrow.as_column(source.index.to_numpy())
    return arrow.from_strings(list(map(str, source.index)))


def _from_long(ids: Cells, raters: Cells, labelled: Labelled, is_ordered: bool) -> Votes:
    items, item = arrow.codes(_ids(ids, "item"))
    names, rater = arrow.codes(_ids(raters, "rater"))
    (label,) = labelled.codes
    rows = by_group(rater, by_group(item, np.flatnonzero(label != MISSING))).astype(np.int32)
    again = np.flatnonzero((np.diff(rater[rows]) == 0) & (np.diff(item[rows]) == 0)) + 1
    for place in again[label[rows[again]] != label[rows[again - 1]]][:1]:
        first, second = int(rows[place - 1]), int(rows[place])
        raise raters.error(
            f"rater {quote(raters[second])} gave item {quote(ids[second])} another "
            f"label on {raters.place(first)}",
            second,
        )
    rows = np.delete(rows, again)
    edges = offsets(np.bincount(rater[rows], minlength=len(names))).tolist()
    item, label = item[rows], label[rows].astype(np.int32)
    spans = zip(map(str, names.to_pylist()), edges[:-1], edges[1:], strict=True)
    ballots = {
        name: Ballot(item[start:stop], label[start:stop])
        for name, start, stop in spans
        if start < stop or not len(rows)
    }
    return Votes._from_ballots(items, labelled.classes or [""], ballots, is_ordered)


def _from_counts(
    items: Column, columns: list[Cells], classes: Any, missing: Collection[str], table: Table
) -> Votes:
    names: list[Label] = [from_text(cells.name) for cells in columns]
    if len(set(names)) < len(names):
        raise table.origin.error(
            f"two columns are of one class: {examples([c.name for c in columns], 20)}"
        )
    in_order = sorted(names, key=lambda label: (isinstance(label, str), label))
    found, (places,) = _ordered(
        Labelled(in_order, [np.array(list(map(in_order.index, names)))]), classes
    )
    grid = np.zeros((len(found), len(items)), dtype=np.int32)
    for place, cells in zip(places, columns, strict=True):
        values = arrow.plain(cells.values)
        numbers = as_numbers(values)
        if values.type == arrow.TEXT:
            is_absent = arrow.is_null(values) | arrow.is_in(values, [*missing, "NA"])
        else:
            is_absent = np.isnan(numbers) if arrow.is_number(values) else arrow.is_null(values)
        numbers = np.where(is_absent, 0, numbers)
        with np.errstate(invalid="ignore"):
            grid[place] = numbers
        for row in np.flatnonzero((grid[place] != numbers) | (numbers < 0))[:1].tolist():
            raise cells.error(
                f"expected a count of votes, but found {quote(cells[row])}. "
                "Choose the columns with --columns and --item.",
                row,
            )
    for place, cells in zip(places, columns, strict=True):
        if (
            plain(cells.name) in ("total", "sum", "n", "votes", "count")
            and (2 * grid[place] == grid.sum(axis=0)).all()
        ):
            raise cells.error(
                "this is the sum of the other columns. Choose the classes with --columns."
            )
    flat = np.ascontiguousarray(grid.T).ravel()
    filled = np.flatnonzero(flat != 0)
    return Votes(
        items,
        found,
        sparse_counts(filled, flat[filled], (len(items), len(found))),
        {},
        classes is not None,
    )
