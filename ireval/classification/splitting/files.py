"""Splitting a table's rows, or the queries of qrels, into two files."""

from __future__ import annotations

import io
import json
import os
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from ireval.classification.splitting.splits import Split, holdout
from ireval.errors import InputError, examples, note
from ireval.labels.columns import Cells, read_cells
from ireval.loaders.layouts import number
from ireval.loaders.opening import is_headless, open_layout
from ireval.loaders.qrels import load_qrels
from ireval.loaders.roles import names_a_pair
from ireval.options import checks_keywords, unused
from ireval.options.scoring import QrelsOptions
from ireval.output.saving import together, whole_file
from ireval.sources.cells import as_ids
from ireval.sources.delimited import Delimited
from ireval.sources.files import BLOCK_BYTES, WORKBOOK_STARTS, File, open_file
from ireval.sources.json_files import JsonLines, json_kind, read_document
from ireval.sources.opening import open_table, rows_of
from ireval.sources.parquet import Parquet
from ireval.sources.table import Table, plain
from ireval.typing import Columns, FilePath, FileSource
from ireval.util import arrow
from ireval.util.arrays import Bools, Ints

LABEL_NAMES = ("label", "truth", "class", "target", "gold", "y")
COLUMN_NAMES = ("id", "name", "text", "file", "filename", "path")
PARTS = ("train", "test")


@checks_keywords()
def split_file(
    source: FileSource,
    output: FilePath,
    training_factor: float = 0.8,
    seed: int = 0,
    *,
    label: str | None = None,
    group: str | None = None,
    stratify: bool = True,
    header: bool | None = None,
    exact_labels: bool = False,
    qrels_columns: Columns | None = None,
    force: bool = False,
) -> Split:
    """Split a table by row, or qrels by query, into two files, as `ireval split` does.

    Parameters
    ----------
    source : path or file
        The table or qrels. Its rows are copied unchanged.
    output : path
        The folder for `train` and `test`, which get the extension of the source.
    training_factor : float, default 0.8
        The training part's share, between 0 and 1.
    seed : int, default 0
        The seed of the random split.
    stratify : bool, default True
        Divide each class in the same proportion.
    label : str, optional
        The column to stratify by. By default, one named label, truth, class, target, gold or y.
    group : str, optional
        Rows with the same value in this column stay in one part.
    header : bool, optional
        Whether the first row names the columns. If False, they are named 1, 2, 3 and so on. By
        default it does, but a first row that looks like data is an error.
    exact_labels : bool, default False
        Take labels as written, even if two look alike, such as `cat` and `Cat`.
    qrels_columns : str, list or mapping, optional
        The columns of qrels whose layout is not recognised.
    force : bool, default False
        Replace files that exist.

    Returns
    -------
    Split
        The positions of each part's rows or queries. `settings["files"]` has the two paths.

    Examples
    --------
    >>> from ireval import classification
    >>> split = classification.split_file("docs/sample/mail.csv", "parts")
    >>> len(split.train), len(split.test)
    (240, 60)
    """
    file = open_file(source)
    if file.start.startswith(WORKBOOK_STARTS):
        raise file.origin.error("a workbook cannot be split. Save the sheet as CSV.")
    name = re.sub(r"(?i)\.(gz|bz2|xz|zst)$", "", str(file.given or ""))
    paths = [
        os.path.join(os.path.expanduser(output), part + (os.path.splitext(name)[1] or ".txt"))
        for part in PARTS
    ]
    for path in paths:
        if os.path.realpath(path) == file.path:
            raise InputError(f"{path}: this is the input. Choose another folder.")
        if os.path.lexists(path) and not force:
            raise InputError(f"{path} exists. Choose another folder, or give --force (force=True).")

    notes = []
    is_nested = json_kind(file) == "object"
    are_qrels = (
        is_nested or qrels_columns or (header is not False and not group and _holds_qrels(file))
    )
    for_tables = {
        "label": label,
        "group": group,
        "stratify": not stratify,
        "exact_labels": exact_labels,
    }
    for option in (name for name, is_set in for_tables.items() if is_set and are_qrels):
        unused(option, "on qrels, which are split by query")
    if is_nested:
        load_qrels(file, QrelsOptions())
        document = read_document(file)
        split = replace(holdout(len(document), training_factor, seed), _unit="query")
        members = list(document.items())
        contents = [_as_json(dict(members[place] for place in part)) for part in split]
    else:
        if are_qrels:
            table, lines, tested, split = _by_query(file, qrels_columns, training_factor, seed)
        else:
            table = _open_rows(file, header, [name for name in (label, group) if name])
            if stratify and not label:
                label = _label_column(table)
            if stratify and not label:
                notes.append(
                    "no column of labels was named (--label), so the split is not stratified"
                )
                note(notes[-1])
            lines, labels, groups = _read_rows(table, label, group)
            split = holdout(
                labels,
                training_factor,
                seed,
                stratify=stratify,
                groups=groups,
                exact_labels=exact_labels,
            )
            tested = np.isin(np.arange(len(lines)), split.test, kind="table")
        contents = _parts(file, table, lines, tested)
    try:
        os.makedirs(os.path.expanduser(output), exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{os.fspath(output)}: cannot make this folder: {error.strerror}"
        ) from None
    with together():
        for path, content in zip(paths, contents, strict=True):
            with whole_file(path) as stream:
                stream.write(content)
    split.settings["files"] = paths
    split.notes.extend(notes)
    return split


def _open_rows(file: File, header: bool | None, expected: list[str]) -> Table:
    """Open a table. Refuse a header that may be data, since both parts would get a copy."""
    table = open_table(file, expected)
    if not isinstance(table, Delimited):
        return table
    if header is False:
        names = [str(place + 1) for place in range(len(table.names))]
        return replace(table, names=names, start=file.head[0].number)
    if header or expected or _label_column(table):
        return table
    below = rows_of([line for line in file.head if line.number >= table.start], table.separator)
    if not _is_header(table.names, [row.cells for row in below if row.cells != table.names]):
        raise file.origin.error(
            f"the first row, {examples(table.names)}, may be data. If it is, give --no-header "
            "(header=False). If it is a header, give --header (header=True), or name the column "
            "of labels with --label."
        )
    return table


def _is_header(names: list[str], rows: list[list[str]]) -> bool:
    """Whether no name looks like a value, and one stands out from the cells below it."""
    columns = [
        (name, [cells[place] for cells in rows if place < len(cells)])
        for place, name in enumerate(names)
        if name
    ]
    if any(name in cells or number(name) is not None for name, cells in columns):
        return False
    return any(_stands_out(name, cells) for name, cells in columns)


def _stands_out(name: str, cells: list[str]) -> bool:
    """Whether this is a usual name, text above numbers, or a word above cells of another shape."""
    if name.lower() in COLUMN_NAMES:
        return True
    if sum(number(cell) is not None for cell in cells) > len(cells) / 2:
        return True
    is_word = re.compile(r"[^\W\d]+").fullmatch
    return bool(is_word(name)) and sum(bool(is_word(cell)) for cell in cells) < len(cells) / 2


def _read_rows(
    table: Table, label: str | None, group: str | None
) -> tuple[Ints, Cells | int, Cells | None]:
    """Each row's line number, the labels (or else the number of rows), and the groups."""
    named = [name for name in (label, group) if name]
    cells = read_cells(table, named) if named else {}
    lines = cells[named[0]].lines if named else None
    if lines is None:
        lines = _row_lines(table)
    return lines, cells[label] if label else len(lines), cells[group] if group else None


def _label_column(table: Table) -> str | None:
    return next((name for name in table.names if plain(name) in LABEL_NAMES), None)


def _row_lines(table: Table) -> Ints:
    if not isinstance(table, JsonLines):
        return table.read_at({"first": 0, "last": len(table.names) - 1}).lines
    lines = (line for block in table.file.blocks() for line in block.data.split(b"\n")[:-1])
    return np.flatnonzero([bool(line.strip()) for line in lines]) + 1


def _holds_qrels(file: File) -> bool:
    if not file.start.startswith(b"PAR1") and not json_kind(file) and is_headless(file):
        return True
    names = [name for name in open_table(file).names if not plain(name).startswith("user")]
    return names_a_pair(names, "qrels") or names_a_pair(" ".join(names[:1]).split(), "qrels")


def _by_query(
    file: File, columns: Columns | None, factor: float, seed: int
) -> tuple[Table, Ints, Bools, Split]:
    queries = sorted(
        load_qrels(file, QrelsOptions(qrels_columns=columns, duplicates="best")).queries
    )
    split = replace(holdout(len(queries), factor, seed), _unit="query")
    table, (roles, *_) = open_layout(file, "qrels", columns)
    cells, lines = table.read_at({"query": roles["query_id"], "doc": roles["doc_id"]})
    ids = as_ids(cells["query"], "query id", table.origin)
    return table, lines, arrow.is_in(ids, [queries[place] for place in split.test]), split


def _parts(file: File, table: Table, lines: Ints, tested: Bools) -> list[bytes]:
    """The contents of the training file and of the test file, in the format of the source."""
    if json_kind(file) == "array":
        records = read_document(file)
        return [
            _as_json([records[row] for row in np.flatnonzero(side)]) for side in (~tested, tested)
        ]
    if isinstance(table, Parquet):
        with table.opened() as parquet:
            whole = parquet.read()
        streams = [io.BytesIO(), io.BytesIO()]
        for side, stream in zip((~tested, tested), streams, strict=True):
            pq.write_table(arrow.where(whole, side), stream, compression="zstd")
        return [stream.getvalue() for stream in streams]
    data = b"".join(file.chunks(BLOCK_BYTES))
    # Each row runs to the start of the next, and all above the first row goes to both parts.
    text = np.frombuffer(data + b"\0\0", np.uint8)
    returns = (text == ord("\r")).nonzero()[0]
    after, second = text[returns + 1], text[returns + 2]
    is_lone_return = (after != ord("\n")) & ~((after == ord("\r")) & (second == ord("\n")))
    ends = (
        np.sort(np.append((text == ord("\n")).nonzero()[0], returns[is_lone_return]), kind="stable")
        + 1
    )
    starts = np.append(0, ends)[lines - 1]
    is_tested = tested.repeat(np.diff(starts, append=len(data)))
    rows = text[starts[0] : len(data)]
    return [data[: starts[0]] + rows[side].tobytes() for side in (~is_tested, is_tested)]


def _as_json(content: Any) -> bytes:
    return json.dumps(content, ensure_ascii=False).encode(errors="backslashreplace")
