"""The first rows of a table, from which its layout is told."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from ireval.sources.header import TextTable, rows_of
from ireval.sources.nesting import EACH, Path
from ireval.sources.table import Table


@dataclass(frozen=True)
class Sample:
    """Each column's name, its path in a record, and its first cells as text.

    An empty cell is empty text, and a column of lists has their elements.
    """

    names: Sequence[str]
    paths: Sequence[Path]
    columns: Sequence[Sequence[str]]
    unordered: Collection[int] = ()  # the columns of sets

    def is_list(self, position: int) -> bool:
        return EACH in self.paths[position]


def sample_of(table: Table) -> Sample:
    width = len(table.names)
    paths = table.paths or [(name,) for name in table.names]
    if isinstance(table, TextTable):
        lines = [line for line in table.file.head if line.number >= table.start]
        lines = [line for line in lines if not line.is_comment] or lines
        rows = [row.cells for row in rows_of(lines, table.separator)]
        rows = [row for row in rows if len(row) == width and row != table.names]
        return Sample(table.names, paths, list(zip(*rows, strict=True)) or [()] * width)
    columns = [_as_text(table.first_values(place), EACH in paths[place]) for place in range(width)]
    return Sample(table.names, paths, columns, table.unordered)


def _as_text(values: list[Any], are_lists: bool) -> list[str]:
    if are_lists:
        values = [each for own in values if own is not None for each in own[:20]]
    return ["" if value is None or _is_nan(value) else str(value) for value in values]


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and value != value
