"""Cells as ids and as numbers, whatever container they came in."""

from __future__ import annotations

import struct
import sys
from collections.abc import Callable, Collection, Iterable, KeysView, Mapping, Set
from contextlib import suppress
from functools import lru_cache
from numbers import Integral, Number
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ireval.errors import InputError, quote
from ireval.sources.files import Origin
from ireval.util import arrow
from ireval.util import compute as pc
from ireval.util.arrays import Array, Floats
from ireval.util.arrow import Column

if TYPE_CHECKING:
    import pandas as pd


NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"


def is_pandas(source: object, kind: str = "DataFrame") -> bool:
    """Whether this is a pandas object, found without importing pandas."""
    return "pandas" in sys.modules and isinstance(source, getattr(sys.modules["pandas"], kind))


def from_sequence(values: Any, name: str) -> Column:
    """A list, an array or a Series as a column. It may share an array's memory."""
    if is_pandas(values, "Series"):
        return from_pandas(values, Origin(name))
    if isinstance(values, pa.Array):
        return from_arrow(values)
    if hasattr(values, "__arrow_c_stream__") and not hasattr(values, "columns"):
        return from_arrow(pa.chunked_array(values))
    is_unordered = isinstance(values, Mapping | Set) and not isinstance(values, KeysView)
    if is_unordered or isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list, an array or a Series, not {quote(values)}")
    if isinstance(values, np.ndarray) and hasattr(values, "mask"):
        values = values.tolist()
    elif hasattr(values, "__array__"):
        array = np.asarray(values)
        array = array[:, 0] if array.shape[1:] == (1,) else array
        if array.ndim != 1:
            raise InputError(f"{name} must have one value for each item, not shape {array.shape}")
        if array.dtype.kind in "biuf":
            return arrow.from_numpy(
                array.astype(np.float32) if array.dtype == np.float16 else array
            )
        values = array.tolist()
    return from_list(values if type(values) is list else list(values), "value", Origin(name))


def from_list(values: list[Any], what: str, origin: Origin) -> Column:
    """Python values as a column. Among text, integers become their decimal text and NaN is null."""
    try:
        if not values or type(values[0]) is str:
            with suppress(TypeError):
                return arrow.from_strings(values)
        code = {int: "q", float: "d"}.get(type(values[0]))
        if code and (numbers := packed([values], code)) is not None:
            return arrow.from_numpy(numbers)
        kinds = set(map(type, values))
        kinds.discard(type(None))
        if kinds <= {bool, np.bool_}:
            return arrow.as_column(values)
        if all(issubclass(kind, Number | np.bool_) for kind in kinds):
            if not all(issubclass(kind, Integral) for kind in kinds):
                return arrow.from_numpy(np.array(values, dtype=np.float64))
            with suppress(OverflowError):
                integers = np.array([int(value or 0) for value in values], dtype=np.int64)
                return arrow.from_numpy(integers, np.array([value is None for value in values]))
        return arrow.as_column([_as_text(value, what, origin) for value in values])
    except (TypeError, UnicodeError, OverflowError) as error:
        raise origin.error(f"a {what} cannot be read: {error}") from None


def packed(groups: Iterable[Collection[Any]], code: str = "d") -> Array | None:
    """Python numbers as floats, or with the code `q` as integers. None if one does not fit.

    Packing is twice as fast as NumPy's own ways.
    """
    try:
        pieces = [_packer(len(each), code)(*each) for each in groups]
    except (struct.error, TypeError, OverflowError):
        return None
    return np.frombuffer(b"".join(pieces), code)


@lru_cache(1024)
def _packer(size: int, code: str) -> Callable[..., bytes]:
    return struct.Struct(f"{size}{code}").pack


def _as_text(value: Any, what: str, origin: Origin) -> str | None:
    if isinstance(value, str) or (isinstance(value, Integral) and not isinstance(value, bool)):
        return str.__str__(value) if isinstance(value, str) else str(value)
    if value is None or (isinstance(value, float) and value != value):
        return None
    if "uuid" in sys.modules and isinstance(value, sys.modules["uuid"].UUID):
        return str(value)
    raise origin.error(f"{quote(value)} cannot be a {what} here: expected text or an integer")


def from_arrow(values: Any) -> Column:
    """An Arrow column in the few types that the rest of ireval knows."""
    column = arrow.plain(values)
    if isinstance(column.type, pa.UuidType):
        return arrow.as_column([each and str(each) for each in column.to_pylist()])
    if pa.types.is_decimal(column.type):
        text = column.cast(arrow.TEXT)
        return text.cast(arrow.FLOAT) if column.type.scale else text
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    # A copy, since numbers may share their memory with an array that the caller changes later.
    return pa.concat_arrays([column]) if arrow.is_number(column) else column


def from_pandas(column: pd.Series[Any], origin: Origin) -> Column:
    """A pandas column. Missing values become nulls."""
    if getattr(column.dtype, "storage", None) == "pyarrow":
        return from_arrow(pa.array(column))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return from_arrow(arrow.from_numpy(column.to_numpy()))
    with suppress(TypeError, UnicodeError):
        return arrow.from_strings(np.asarray(column.array, dtype=object).tolist())
    values = column.astype(object).where(column.notna(), None).tolist()
    if getattr(getattr(column.dtype, "categories", None), "inferred_type", "") == "interval":
        values = [value if value is None else str(value) for value in values]  # from pd.cut
    what = "value" if column.name is None else f"value of {quote(column.name)}"
    return from_list(values, what, origin)


def as_ids(column: Column, what: str, origin: Origin) -> Column:
    """A column as text ids. Floats are refused: digits or leading zeros may be gone."""
    column = arrow.plain(column)
    if column.type == arrow.TEXT:
        return column
    if pa.types.is_integer(column.type):
        return column.cast(arrow.TEXT)
    known = column.drop_null()
    if not len(known):
        return pa.nulls(len(column), arrow.TEXT)
    cause = ""
    if pa.types.is_floating(column.type):
        cause = "A missing value, or iterrows(), can turn ids into floats. "
    raise origin.error(
        f"each {what} must be text or an integer, but found {quote(known[0].as_py())}. "
        f"{cause}Load the ids as text."
    )


def as_numbers(column: Column) -> Floats:
    """A column as floats, with NaN for each cell that is missing or is no clear number."""
    column = arrow.plain(column)
    if column.type == arrow.TEXT:
        try:
            column = column.cast(arrow.FLOAT)
        except pa.ArrowInvalid:
            text = _as_typed(column)
            column = arrow.nulled(text, ~arrow.matches(text, NUMBER))
    elif not (arrow.is_number(column) or column.type == pa.bool_()):
        return np.full(len(column), np.nan)
    if column.type != arrow.FLOAT:
        column = pc.cast(column, arrow.FLOAT, safe=False)
    return arrow.to_numpy(column, missing=np.nan)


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


def _as_typed(text: Column) -> Column:
    """Undo typographic minus signs and, where they cannot mark thousands, decimal commas."""
    text = pc.replace_substring(pc.utf8_trim_whitespace(text), "−", "-")
    has_comma = arrow.matches(text, ",")
    maybe_thousands = arrow.matches(
        arrow.where(text, has_comma), r"^[-+]?[1-9]\d{0,2},\d{3}$"
    ).all()
    all_have_commas = (has_comma | arrow.is_null(text)).all()
    if arrow.matches(text, r"\.").any() or (maybe_thousands and not all_have_commas):
        return text
    return pc.replace_substring(text, ",", ".")
