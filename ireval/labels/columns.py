"""One column of labels or scores, from any container."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ireval.errors import InputError, quote
from ireval.sources.cells import (
    as_numbers,
    from_sequence,
    not_a_number,
)
from ireval.sources.files import Origin
from ireval.sources.table import Table
from ireval.util import arrow
from ireval.util.arrays import Array, Floats, Ints
from ireval.util.arrow import Column

MISSING = -1
SMALL_RANGE = 1 << 16


@dataclass(frozen=True)
class Cells:
    """A column, and where it came from. In a file, a number may be written as text."""

    name: str
    values: Column
    origin: Origin | None = None
    lines: Ints | None = None
    is_from_file: bool = False

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        yield from self.values.to_pylist()

    def __getitem__(self, row: int) -> Any:
        return self.values[row].as_py()

    def place(self, row: int) -> str:
        if self.origin and self.lines is not None:
            return f"{self.origin.unit} {self.lines[row]}"
        return f"position {row if self.lines is None else self.lines[row]}"

    def error(self, message: str, row: int | None = None) -> InputError:
        where = [self.origin.name] if self.origin else [self.name]
        if row is not None:
            where.append(self.place(row))
        column = f"column {quote(self.name)}: " if self.origin else ""
        return InputError(f"{', '.join(where)}: {column}{message}")

    def numbers(self, what: str) -> Floats:
        numbers = as_numbers(self.values)
        if (bad := np.isnan(numbers)).any():
            row = int(bad.argmax())
            raise self.error(not_a_number(what, self[row]), row)
        return numbers

    def distinct(self) -> tuple[list[Any], Array]:
        """The values that occur, and each row's index among them. Null and NaN are `MISSING`."""
        values = self.values
        if pa.types.is_integer(values.type) and len(values) and not values.null_count:
            numbers = arrow.to_numpy(values)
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
        if pa.types.is_floating(values.type):
            values = arrow.nulled(values, np.isnan(as_numbers(values)))
        elif values.null_count == len(values):
            return [], np.full(len(values), MISSING)
        elif not (
            arrow.is_number(values) or arrow.plain(values[:0]).type in (arrow.TEXT, pa.bool_())
        ):
            raise self.error(f"labels must be text, numbers or booleans, not {values.type}")
        known, codes = arrow.codes(values)
        return known.to_pylist(), codes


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
    return Cells(name, from_sequence(values, name))
