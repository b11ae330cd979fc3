"""One column of labels or scores, from any container."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from ireval.errors import InputError, quote
from ireval.sources.cells import as_numbers, from_list, from_pandas, interned, not_a_number
from ireval.sources.frames import is_pandas
from ireval.sources.origin import Origin
from ireval.sources.table import Table
from ireval.util.arrays import Array, Floats, Ints

MISSING = -1
SMALL_RANGE = 1 << 16


@dataclass(frozen=True)
class Cells:
    """A column, and where it came from. In a file, a number may be written as text."""

    name: str
    values: pl.Series
    origin: Origin | None = None
    lines: Ints | None = None
    is_from_file: bool = False

    def __len__(self) -> int:
        return len(self.values)

    def place(self, row: int) -> str:
        if self.origin and self.lines is not None:
            return f"{self.origin.unit} {self.lines[row]}"
        return f"position {row}"

    def error(self, message: str, row: int | None = None) -> InputError:
        where = [self.origin.name] if self.origin else [self.name]
        where += [] if row is None else [self.place(row)]
        column = f"column {quote(self.name)}: " if self.origin else ""
        return InputError(f"{', '.join(where)}: {column}{message}")

    def numbers(self, what: str) -> Floats:
        numbers = as_numbers(self.values)
        if (bad := np.isnan(numbers)).any():
            row = int(bad.argmax())
            raise self.error(not_a_number(what, self.values[row]), row)
        return numbers

    def distinct(self) -> tuple[list[Any], Array]:
        """The values that occur, and each row's place among them. Null and NaN are `MISSING`."""
        values = self.values
        if values.dtype.is_integer() and len(values) and not values.has_nulls():
            numbers = values.to_numpy()
            low, high = int(numbers.min()), int(numbers.max())
            if high - low < SMALL_RANGE and high < 2**63:
                offsets = (
                    numbers.astype(np.int64, copy=False) - low
                    if low or numbers.dtype != np.int64
                    else numbers
                )
                present = np.bincount(offsets) > 0
                codes = offsets if present.all() else (present.cumsum() - 1)[offsets]
                return [low + each for each in present.nonzero()[0].tolist()], codes
        values = interned(values.cast(pl.String) if values.dtype == pl.Null else values)
        if isinstance(values.dtype, pl.Categorical | pl.Enum):
            known, codes = in_order_of_rows(values)
            return known.to_list(), codes
        if not (values.dtype.is_numeric() or values.dtype == pl.Boolean):
            raise self.error(f"labels must be text, numbers or booleans, not {values.dtype}")
        values = values.fill_nan(None) if values.dtype.is_float() else values
        known = values.drop_nulls().unique().sort()
        codes = known.search_sorted(values).cast(pl.Int32).to_numpy()
        return known.to_list(), np.where(values.is_null().to_numpy(), MISSING, codes)


def in_order_of_rows(values: pl.Series) -> tuple[pl.Series, Array]:
    """The distinct values as they first appear, and each row's place among them."""
    values = interned(values)
    known = values.unique(maintain_order=True).drop_nulls()
    places = np.arange(len(known), dtype=np.int32)
    if values.dtype.is_integer():
        return known, values.replace_strict(known, pl.Series(places), default=MISSING).to_numpy()
    own = known.to_physical().to_numpy()
    table = np.full(int(own.max(initial=0)) + 2, MISSING, dtype=np.int32)
    table[own] = places
    return known.cast(pl.String), table[
        values.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    ]


def read_cells(
    table: Table, names: Sequence[str], numbers: Collection[str] = ()
) -> dict[str, Cells]:
    columns, lines = table.read(names, numbers)
    return {
        name: Cells(name, own, table.origin, lines, table.is_file) for name, own in columns.items()
    }


def as_cells(values: Any, name: str) -> Cells:
    """From a list, an array, or a pandas or polars Series."""
    if isinstance(values, Cells):
        return values
    if isinstance(values, pl.Series):
        return Cells(name, values)
    if is_pandas(values, "Series"):
        return Cells(name, from_pandas(values, Origin(name)))
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list, an array or a Series, not {quote(values)}")
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    elif hasattr(values, "__array__"):
        array = np.asarray(values)
        array = array[:, 0] if array.shape[1:] == (1,) else array
        if array.ndim != 1:
            raise InputError(f"{name} must have one value for each item, not shape {array.shape}")
        if array.dtype.kind in "biuf":
            return Cells(name, pl.Series(array))
        values = array.tolist()
    return Cells(
        name, from_list(values if type(values) is list else list(values), "label", Origin(name))
    )
