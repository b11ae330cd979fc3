"""The table of votes, and the ids of its items."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ireval.labels.columns import Cells
from ireval.sources.cells import as_ids
from ireval.sources.delimited import Delimited
from ireval.sources.opening import open_table
from ireval.sources.table import Table
from ireval.util import arrow
from ireval.util.arrow import Column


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
