"""Votes from a long table, a column for each rater, or counts for each class."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, TypedDict, Unpack

import numpy as np

from ireval.errors import InputError, check_choice, examples, quote
from ireval.labels.classes import MARKERS, Labelled, encode, find_class, from_text
from ireval.labels.columns import MISSING, Cells, read_cells
from ireval.options import checks_keywords
from ireval.raters.columns import (
    as_names,
    ids_of,
    item_ids,
    open_votes,
    refuse_extra_columns,
    refuse_ids,
    refuse_missing_header,
    refuse_nameless,
    refuse_repeated_names,
    refuse_second_header,
    refuse_stray_words,
    refuse_text_columns,
)
from ireval.raters.votes import Ballot, Votes, sparse_counts
from ireval.sources.cells import as_numbers, is_pandas
from ireval.sources.opening import sample_of
from ireval.sources.table import Table, plain
from ireval.typing import Label, Scale, SupportsArray, TableSource, VoteLayout, choices
from ireval.util import arrow
from ireval.util.arrays import Array, by_group, offsets
from ireval.util.arrow import Column

LONG_HEADER = ("item", "rater", "label")
TOTAL_NAMES = ("total", "sum", "n", "votes", "count")


class ReadingOptions(TypedDict, total=False):
    """The options that `from_counts` and `summarise` pass on to `read_votes`."""

    item: str | Sequence[str] | None
    header: bool
    columns: str | Sequence[str]
    classes: str | Sequence[Label] | None
    missing: Label | Collection[Label]
    exact_labels: bool
    skip: Collection[str]


@checks_keywords()
def read_votes(
    source: Votes | TableSource | SupportsArray,
    layout: VoteLayout | None = None,
    *,
    item: str | Sequence[str] | None = None,
    header: bool = True,
    columns: str | Sequence[str] = (),
    classes: str | Sequence[Label] | None = None,
    missing: Label | Collection[Label] = (),
    exact_labels: bool = False,
    scale: Scale = "nominal",
    skip: Collection[str] = (),
) -> Votes:
    """Read the labels that several raters gave to items.

    Parameters
    ----------
    source : path, frame, array or list of rows
        The table of votes. `Votes` are returned as they are.
    layout : {"long", "raters", "counts"}, optional
        Whether the table has a row for each vote, a column for each rater, or a column of
        counts for each class. Needed unless the columns are named item, rater and label.
    item : str or sequence of str, optional
        The column of item ids. By default it is the column `item` or a frame's index. Without
        either, the rows are numbered from 0. Several columns make ids such as `q1|d7`.
    header : bool, default True
        If False, a file's first row is data and the columns are named 1, 2, 3 and so on.
    columns : str or sequence of str, optional
        The raters' or the classes' columns, by default all but `item` and those in `skip`.
        For a long table, the rater's column and the label's.
    classes : str or sequence, optional
        All the classes from lowest to highest, such as `"low,mid,high"`. This gives words the
        order that a median or an ordinal scale needs.
    missing : label or list of labels, optional
        Values that stand for no vote. An empty cell always does.
    exact_labels : bool, default False
        Take labels as written, even if two look alike or one looks like a missing value.
    scale : {"nominal", "ordinal", "interval"}, default "nominal"
        On an ordinal or interval scale a number may be written in any way: `00` is 0.
    skip : collection of str, optional
        Columns that hold no votes, where `columns` is not given.

    Returns
    -------
    Votes
        The input for `majority`, `mean`, `median`, `agreement` and `entropy`.

    Examples
    --------
    >>> from ireval import raters
    >>> raters.read_votes("docs/sample/votes.csv", "raters", item="clip", skip=["model"])
    <Votes: 444 votes by 4 raters on 120 items, in 4 classes>
    >>> raters.read_votes([("clip1", "r1", "sad"), ("clip1", "r2", "calm")], "long")
    <Votes: 2 votes by 2 raters on 1 item, in 2 classes>
    """
    if isinstance(source, Votes):
        return source
    check_choice("layout", layout, choices(VoteLayout | None))
    is_long = layout in (None, "long")
    if not is_long:
        source = _with_flat_index(source)
    check_choice("scale", scale, choices(Scale))
    table = _open(source, layout, as_names(item), header, has_columns=bool(columns))
    keys = table.named(as_names(item) or as_names(_default_item(source, table)))
    no_vote = _as_texts(missing)
    is_numeric = scale != "nominal" and classes is None

    def encoded(cells: list[Cells]) -> Labelled:
        labelled = encode(
            cells, exact=exact_labels, numeric=is_numeric, missing=no_vote, allow_missing=True
        )
        return _in_order(labelled, classes)

    is_ordered = classes is not None
    if is_long:
        *ids, raters, labels = read_cells(table, _long_columns(table, keys, columns)).values()
        cells = [labels]
        votes = _from_long(item_ids(ids), raters, encoded(cells), is_ordered)
    else:
        names = list(dict.fromkeys(table.named(columns))) or _other_columns(table, [*skip, *keys])
        if not columns and layout == "raters":
            refuse_repeated_names(table, names)
            refuse_nameless(table)
        numeric = names if layout == "counts" else ()
        read = read_cells(table, [*names, *keys], numeric)
        cells = [read[name] for name in names]
        if keys:
            items = _distinct_ids(item_ids([read[key] for key in keys]))
        else:
            items = _row_ids(source, len(cells[0]))
        if not columns and not keys:
            refuse_ids(cells)
        if layout == "counts":
            votes = _from_counts(items, cells, classes, no_vote, table)
        else:
            if not columns:
                refuse_text_columns(cells)
            labelled = encoded(cells)
            if table.is_file and not exact_labels:
                refuse_second_header(cells, labelled)
            if not columns and header:
                refuse_missing_header(cells, labelled.classes)
            if not columns:
                refuse_extra_columns(cells, labelled)
            ballots = dict(zip(names, map(_ballot, labelled.codes), strict=True))
            votes = _from_ballots(items, labelled.classes, ballots, is_ordered)
    if votes is None or not votes.counts.nnz:
        raise table.origin.error("there are no votes")
    if not (exact_labels or is_ordered or layout == "counts"):
        refuse_stray_words(cells[0], votes.classes)
    return votes


@checks_keywords(ReadingOptions)
def from_counts(frame: TableSource | SupportsArray, **options: Unpack[ReadingOptions]) -> Votes:
    """Read votes that are already counted. This is `read_votes` with the layout `counts`.

    Counts do not say who voted, so an agreement on them has no `pairs` or `raters`.

    Parameters
    ----------
    frame : path, frame, array or list of rows
        A row for each item and a column for each class. The columns' names are the classes.
    **options
        `item`, `header`, `columns`, `classes`, `missing`, `exact_labels` and `skip`, as in
        `read_votes`.

    Returns
    -------
    Votes
        The input for `majority`, `mean`, `median`, `agreement` and `entropy`.

    Examples
    --------
    >>> import pandas as pd
    >>> from ireval import raters
    >>> raters.from_counts(pd.DataFrame({"cat": [3, 1, 1], "dog": [0, 2, 2]}))
    <Votes: 9 votes on 3 items, in 2 classes>
    """
    return read_votes(frame, "counts", **options)


def _with_flat_index(source: Any) -> Any:
    """Turn a pandas MultiIndex into one id for each row."""
    if is_pandas(source) and source.index.nlevels > 1:
        return source.set_axis(list(map(str, source.index)))
    return source


def _open(
    source: Any, layout: VoteLayout | None, keys: list[str], header: bool, has_columns: bool
) -> Table:
    """Open the table, and name its columns if it has no header."""
    is_plain_long = layout in (None, "long") and not has_columns and not keys
    table = open_votes(source, LONG_HEADER if is_plain_long else keys, header, "the votes")
    is_triples = layout == "long" and len(table.names) == 3
    if not any(table.names):
        positions = map(str, range(len(table.names)))
        table.names = list(LONG_HEADER if is_triples else positions)
    elif is_triples and is_plain_long and not header:
        table.names = list(LONG_HEADER)
    elif is_triples and is_plain_long and set(LONG_HEADER).isdisjoint(map(plain, table.names)):
        raise table.origin.error(
            f"no column is named 'item'. The columns are {examples(table.names)}. Name them with "
            "--item and --columns. If that row is an item, a rater and a label, give --no-header."
        )
    if layout is None and not set(LONG_HEADER) <= set(map(plain, table.names)):
        raise table.origin.error(
            f"say how the votes are laid out. {sample_of(table)}If a row is one vote, fill in "
            "--layout long --item NAME --columns RATER LABEL. If it is an item, fill in --layout "
            "raters --item NAME --columns RATER..., or --layout counts if the columns are classes. "
            "Leave out --item if no column has ids. (In Python: layout=, item= and columns=.)"
        )
    return table


def _default_item(source: Any, table: Table) -> str | None:
    """The column called `item`, or the one that a pandas index has become."""
    if "item" in map(plain, table.names):
        return "item"
    if is_pandas(source) and len(table.names) > source.shape[1]:
        return table.names[0]
    return None


def _as_texts(values: object) -> list[str]:
    if isinstance(values, Collection) and not isinstance(values, str | bytes):
        return [str(value) for value in values]
    return [str(values)]


def _long_columns(table: Table, keys: list[str], columns: str | Sequence[str]) -> list[str]:
    """The names of the item's, the rater's and the label's columns."""
    names = table.named(columns) or ["rater", "label"]
    if len(names) != 3:
        names = [*(keys or ["item"]), *names]
    if len(set(names)) != len(names) or len(names) != max(len(keys), 1) + 2:
        raise InputError(
            "for a long table, --columns (columns= in Python) takes two names: "
            "the rater's column and the label's"
        )
    return names


def _other_columns(table: Table, skipped: list[str]) -> list[str]:
    """The named columns but those in `skipped`. pandas calls a nameless one `Unnamed: 0`."""
    positions = {table.position(name) for name in skipped if name}
    names = [
        name
        for position, name in enumerate(table.names)
        if position not in positions and name and not plain(name).startswith("unnamed")
    ]
    if not names:
        raise table.origin.error("there is no column of votes")
    return names


def _ballot(codes: Array) -> Ballot:
    items = np.flatnonzero(codes != MISSING).astype(np.int32)
    labels = codes if len(items) == len(codes) else codes[items]
    return Ballot(items, labels.astype(np.int32))


def _from_ballots(
    items: Column, classes: list[Label], ballots: dict[str, Ballot], is_ordered: bool
) -> Votes | None:
    """Count the ballots of the raters who voted. If nobody did, return None."""
    cast = {rater: ballot for rater, ballot in ballots.items() if len(ballot.items)}
    return Votes._from_ballots(items, classes, cast, is_ordered) if cast else None


def _in_order(labelled: Labelled, classes: str | Sequence[Label] | None) -> Labelled:
    """Renumber the labels to follow the user's list of classes, if there is one."""
    if classes is None:
        return labelled
    if isinstance(classes, str):
        given = [from_text(each.strip()) for each in classes.split(",")]
    else:
        given = list(classes)
    places = [find_class(label, given) for label in labelled.classes]
    if None in places or len(set(given)) < len(given):
        raise InputError(
            f"classes must name each label once. The labels are {examples(labelled.classes, 20)}."
        )
    new_codes = np.array([*places, MISSING], dtype=np.int32)  # MISSING indexes the last entry
    return Labelled(given, [new_codes[codes] for codes in labelled.codes])


def _distinct_ids(cells: Cells) -> Column:
    ids = ids_of(cells, "item")
    if (row := arrow.first_repeat(ids)) is not None:
        raise cells.error(f"item {quote(cells[row])} has a second row", row)
    return arrow.plain(ids)


def _row_ids(source: Any, size: int) -> Column:
    if not (is_pandas(source) and source.index.is_unique):
        return arrow.from_numpy(np.arange(size))
    if source.index.dtype.kind in "iu":
        return arrow.as_column(source.index.to_numpy())
    return arrow.from_strings(list(map(str, source.index)))


def _from_long(ids: Cells, raters: Cells, labelled: Labelled, is_ordered: bool) -> Votes | None:
    """Group the rows by rater. A vote that is repeated exactly counts once."""
    items, item = arrow.codes(ids_of(ids, "item"))
    names, rater = arrow.codes(ids_of(raters, "rater"))
    (label,) = labelled.codes
    rows = by_group(rater, by_group(item, np.flatnonzero(label != MISSING))).astype(np.int32)
    repeats = np.flatnonzero((np.diff(rater[rows]) == 0) & (np.diff(item[rows]) == 0)) + 1
    conflicts = repeats[label[rows[repeats]] != label[rows[repeats - 1]]]
    if len(conflicts):
        first, second = int(rows[conflicts[0] - 1]), int(rows[conflicts[0]])
        raise raters.error(
            f"rater {quote(raters[second])} gave item {quote(ids[second])} another "
            f"label on {raters.place(first)}. If several columns make an item, "
            "give them all to --item.",
            second,
        )
    rows = np.delete(rows, repeats)
    edges = offsets(np.bincount(rater[rows], minlength=len(names))).tolist()
    item, label = item[rows], label[rows].astype(np.int32)
    spans = zip(map(str, names.to_pylist()), edges[:-1], edges[1:], strict=True)
    ballots = {name: Ballot(item[start:stop], label[start:stop]) for name, start, stop in spans}
    return _from_ballots(items, labelled.classes, ballots, is_ordered)


def _from_counts(
    items: Column,
    columns: list[Cells],
    classes: str | Sequence[Label] | None,
    missing: Collection[str],
    table: Table,
) -> Votes:
    names: list[Label] = [from_text(cells.name) for cells in columns]
    if len(set(names)) < len(names):
        headers = [cells.name for cells in columns]
        raise table.origin.error(f"two columns name the same class: {examples(headers, 20)}")
    sorted_names = sorted(names, key=lambda label: (isinstance(label, str), label))
    codes = np.array([sorted_names.index(name) for name in names])
    labels, (codes,) = _in_order(Labelled(sorted_names, [codes]), classes)

    by_class = np.zeros((len(labels), len(items)), dtype=np.int32)
    for code, cells in zip(codes, columns, strict=True):
        by_class[code] = _read_counts(cells, missing)
    for code, cells in zip(codes, columns, strict=True):
        if plain(cells.name) in TOTAL_NAMES and (2 * by_class[code] == by_class.sum(axis=0)).all():
            raise cells.error(
                "this is the sum of the other columns. Choose the classes with --columns."
            )
    flat = np.ascontiguousarray(by_class.T).ravel()
    filled = np.flatnonzero(flat != 0)
    counts = sparse_counts(filled, flat[filled], (len(items), len(labels)))
    return Votes(items, labels, counts, _ballots={}, is_ordered=classes is not None)


def _read_counts(cells: Cells, missing: Collection[str]) -> Array:
    """One class's column as whole numbers. A missing value is 0."""
    values = arrow.plain(cells.values)
    numbers = as_numbers(values)
    if values.type == arrow.TEXT:
        is_missing = arrow.is_null(values) | arrow.is_in(values, [*missing, *MARKERS])
    elif arrow.is_number(values):
        is_missing = np.isnan(numbers)
    else:
        is_missing = arrow.is_null(values)
    numbers = np.where(is_missing, 0, numbers)
    with np.errstate(invalid="ignore"):
        counts = numbers.astype(np.int32)
    is_invalid = (counts != numbers) | (numbers < 0)
    if is_invalid.any():
        row = int(is_invalid.argmax())
        raise cells.error(
            f"expected a count of votes, but found {quote(cells[row])}. "
            "Choose the columns with --columns and --item.",
            row,
        )
    return counts
