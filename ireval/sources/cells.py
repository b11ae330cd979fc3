"""Cells as ids and as numbers, whatever container they came in."""

from __future__ import annotations

from contextlib import suppress
from numbers import Integral, Number
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from ireval.errors import quote
from ireval.sources.origin import Origin
from ireval.util.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd


def from_list(values: list[Any], what: str, origin: Origin) -> pl.Series:
    """Python values as a column. Among text, integers become their decimal text and NaN is null."""
    try:
        if not values or type(values[0]) is str:
            with suppress(TypeError):
                return pl.Series(values, dtype=pl.String)
        kinds = set(map(type, values))
        if kinds == {int}:
            with suppress(OverflowError):
                return pl.Series(np.fromiter(values, np.int64, len(values)))
        if kinds == {float}:
            return pl.Series(values, dtype=pl.Float64)
        kinds.discard(type(None))
        if kinds <= {bool, np.bool_}:
            return pl.Series([v if v is None else bool(v) for v in values], dtype=pl.Boolean)
        if all(issubclass(kind, Number | np.bool_) for kind in kinds):
            if not all(issubclass(kind, Integral) for kind in kinds):
                return pl.Series(np.array(values, dtype=np.float64))
            with suppress(OverflowError, TypeError):
                return pl.Series([v if v is None else int(v) for v in values], dtype=pl.Int64)
        return pl.Series([_as_text(value, what, origin) for value in values], dtype=pl.String)
    except (TypeError, UnicodeError, OverflowError) as error:
        raise origin.error(f"a {what} cannot be read: {error}") from None


def _as_text(value: Any, what: str, origin: Origin) -> str | None:
    if isinstance(value, str) or (isinstance(value, Integral) and not isinstance(value, bool)):
        return str.__str__(value) if isinstance(value, str) else str(value)
    if value is None or (isinstance(value, float) and value != value):
        return None
    raise origin.error(f"{quote(value)} cannot be a {what} here: expected text or an integer")


def from_pandas(column: pd.Series[Any], origin: Origin) -> pl.Series:
    """A pandas column, with or without pyarrow beside it. Missing values become nulls."""
    if getattr(column.dtype, "storage", None) == "pyarrow":
        return pl.from_pandas(column)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy(copy=True))  # the caller may change the frame later
    values = np.asarray(column.array, dtype=object).tolist()
    try:
        return pl.Series(values, dtype=pl.String)
    except (TypeError, ValueError):
        values = column.astype(object).where(column.notna(), None).tolist()
        if getattr(getattr(column.dtype, "categories", None), "inferred_type", "") == "interval":
            values = [value if value is None else str(value) for value in values]  # from pd.cut
        return from_list(
            values, "value" if column.name is None else f"value of {quote(column.name)}", origin
        )


def as_ids(column: pl.Series, what: str, origin: Origin) -> pl.Series:
    """A column as text ids. Floats are refused: digits or leading zeros may be gone."""
    dtype = column.dtype
    if dtype == pl.String:
        return column
    known = column.drop_nulls()
    if dtype.is_integer() or isinstance(dtype, pl.Categorical | pl.Enum) or known.is_empty():
        return column.cast(pl.String)
    cause = "A missing value, or iterrows(), can turn ids into floats. " if dtype.is_float() else ""
    raise origin.error(
        f"each {what} must be text or an integer, but found {dtype} values such as "
        f"{quote(known[0])}. {cause}Load the ids as text."
    )


def interned(column: pl.Series, categories: pl.Categories | None = None) -> pl.Series:
    """Text as small integer codes, which `to_physical` gives. Other columns stay as they are."""
    if column.dtype != pl.String:
        return column
    return column.cast(pl.Categorical(categories or pl.Categories.random()))


def as_numbers(column: pl.Series) -> Floats:
    """A column as floats, with NaN for each cell that is missing or is no clear number."""
    if isinstance(column.dtype, pl.Categorical | pl.Enum):
        column = column.cast(pl.String)
    if column.dtype == pl.String:
        numbers = column.cast(pl.Float64, strict=False)
        if numbers.null_count() > column.null_count():
            numbers = _as_typed(column).cast(pl.Float64, strict=False)
        column = numbers
    elif not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        return np.full(len(column), np.nan)
    return (column if column.dtype == pl.Float64 else column.cast(pl.Float64)).to_numpy()


def not_a_number(what: str, cell: object) -> str:
    """Why a cell was refused by `as_numbers`."""
    if cell is None:
        return f"the {what} is missing"
    if isinstance(cell, str) and "," in cell:
        return (
            f"the {what} {quote(cell)} is unclear: the comma may mark decimals or thousands. "
            "Write numbers with a decimal point and no separators."
        )
    return f"the {what} must be a number, but found {quote(cell)}"


def _as_typed(text: pl.Series) -> pl.Series:
    """Undo typographic minus signs and, where they cannot mark thousands, decimal commas."""
    text = text.str.strip_chars().str.replace("−", "-", literal=True)
    has_comma = text.str.contains(",", literal=True)
    maybe_thousands = text.filter(has_comma).str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$").all()
    if text.str.contains(".", literal=True).any() or (maybe_thousands and not has_comma.all()):
        return text
    return text.str.replace(",", ".", literal=True)
