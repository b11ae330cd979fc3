"""Making and picking from the Arrow tables that results are kept in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa

from ireval.util import arrow
from ireval.util import compute as pc
from ireval.util.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = pa.Table
Schema: TypeAlias = Mapping[str, type]

TYPES = {str: arrow.TEXT, int: arrow.INTEGER, float: arrow.FLOAT, bool: pa.bool_()}


def frame(columns: Mapping[str, Any]) -> Frame:
    """A table of these columns. A single string or number stands in every row."""
    height = next(len(each) for each in columns.values() if not isinstance(each, str | int | float))
    return pa.table({name: _filled(values, height) for name, values in columns.items()})


def from_records(rows: Iterable[Sequence[Any] | Mapping[str, Any]], schema: Schema) -> Frame:
    """A table from tuples, or from dicts in which an absent field is null."""
    cells = [list(map(row.get, schema)) if isinstance(row, Mapping) else row for row in rows]
    return pa.table(
        {
            name: pc.cast(arrow.as_column([row[place] for row in cells]), TYPES[kind])
            for place, (name, kind) in enumerate(schema.items())
        }
    )


def columns_of(table: Frame) -> dict[str, arrow.Column]:
    return {name: arrow.as_column(table[name]) for name in table.column_names}


def rows_of(table: Frame, *names: str) -> Iterator[tuple[Any, ...]]:
    """The named fields of each row, as Python values."""
    return zip(*(table[name].to_pylist() for name in names), strict=True)


def numbers(table: Frame, name: str) -> Array:
    """A column as floats, with NaN for null."""
    return arrow.to_numpy(pc.cast(table[name], arrow.FLOAT), missing=np.nan)


def having(table: Frame, **values: str) -> Frame:
    """The rows in which each named column has its value."""
    keep = np.logical_and.reduce([arrow.equals(table[name], own) for name, own in values.items()])
    return arrow.where(table, keep)


def labelled(table: Frame, **labels: Any) -> Frame:
    """The table with these columns in front of its own."""
    return frame(labels | columns_of(table))


def stacked(tables: Iterable[Frame]) -> Frame:
    """Tables under one another. A column that one of them lacks is null there."""
    return pa.concat_tables(tables, promote_options="permissive")


def to_pandas(table: Frame) -> pd.DataFrame:
    converted: pd.DataFrame = table.to_pandas(use_threads=False).copy()
    return converted


def _filled(values: Any, height: int) -> arrow.Column:
    if isinstance(values, str | int | float):
        return pa.repeat(arrow.scalar(values), height)
    return arrow.as_column(values)
