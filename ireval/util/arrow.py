"""Arrow columns to and from NumPy and Python, and a few operations on text.

pyarrow's own conversions import pandas, which takes longer than scoring a small run. So does any
compute function that is given a Python value or a NumPy array. These go through buffers instead.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from ireval.util import compute as pc
from ireval.util.arrays import Array, Bools, Ints, offsets

Column: TypeAlias = pa.Array

# All text has 64-bit offsets, so no column is limited to 2 GB.
TEXT = pa.large_string()
FLOAT = pa.float64()
INTEGER = pa.int64()
STRINGS_AT_ONCE = 50_000  # few enough to stay in the processor's cache


def from_numpy(values: Array, missing: Bools | None = None) -> Column:
    """Numbers or booleans as a column, which may share their memory. `missing` marks nulls."""
    if values.dtype.type is np.longdouble:  # which Arrow lacks
        values = values.astype(np.float64)
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    data = _bitmap(values) if values.dtype == np.bool_ else pa.py_buffer(values)
    valid = None if missing is None else _bitmap(~missing)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, data])


def from_bytes(data: bytes) -> Column:
    """A column of one string, without a copy."""
    edges = pa.py_buffer(np.array([0, len(data)], np.int64))
    return pa.Array.from_buffers(TEXT, 1, [None, edges, pa.py_buffer(data)])


def is_utf8(data: bytes) -> bool:
    """Several times as fast as decoding."""
    try:
        from_bytes(data).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def from_strings(strings: Sequence[str], missing: Bools | None = None) -> Column:
    """Python strings as a column. Any other value raises a `TypeError`."""
    if missing is None and len(strings) > STRINGS_AT_ONCE:
        starts = range(0, len(strings), STRINGS_AT_ONCE)
        return concat([from_strings(strings[start : start + STRINGS_AT_ONCE]) for start in starts])
    data = np.frombuffer(("\0".join(strings) + "\0").encode(), np.uint8)
    is_text = data != 0
    ends = (~is_text).nonzero()[0]
    if len(ends) == len(strings):
        edges = np.append(0, ends - np.arange(len(ends)))
        data = data[is_text]
    else:  # a string holds a NUL itself
        encoded = [each.encode() for each in strings]
        edges = offsets(np.fromiter(map(len, encoded), np.int64, len(encoded)))
        data = np.frombuffer(b"".join(encoded), np.uint8)
    valid = None if missing is None else _bitmap(~missing)
    buffers = [valid, pa.py_buffer(edges), pa.py_buffer(data)]
    return pa.Array.from_buffers(TEXT, len(strings), buffers)


def as_column(values: Any) -> Column:
    """A column from Arrow, from NumPy, or from Python values of one type. None is null."""
    if isinstance(values, pa.Array):
        return values
    if isinstance(values, pa.ChunkedArray):
        return concat(values.chunks or [pa.nulls(0, values.type)])
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return from_numpy(values)
    values = list(values)
    known = next((each for each in values if each is not None), "")
    missing = None
    if None in values:
        missing = np.array([each is None for each in values])
        values = [known if each is None else each for each in values]
    if isinstance(known, str):
        return from_strings(values, missing)
    return from_numpy(np.array(values), missing)


def scalar(value: str | float) -> pa.Scalar:
    """A value as an argument of a compute function."""
    return as_column([value])[0]


def plain(values: Column | pa.ChunkedArray) -> Column:
    """One contiguous column, with categories decoded and every kind of text as `TEXT`."""
    if isinstance(values, pa.ChunkedArray):
        chunks = [chunk for chunk in values.chunks if len(chunk)]
        return concat([plain(chunk) for chunk in chunks or [pa.nulls(0, values.type)]])
    if pa.types.is_run_end_encoded(values.type):
        return plain(pc.run_end_decode(values))
    if pa.types.is_dictionary(values.type):
        return plain(values.dictionary).take(values.indices)
    if pa.types.is_string(values.type) or pa.types.is_string_view(values.type):
        return values.cast(TEXT)
    return values


def concat(columns: Sequence[Column]) -> Column:
    return columns[0] if len(columns) == 1 else pa.concat_arrays(columns)


def to_numpy(values: Column | pa.ChunkedArray, missing: float = 0) -> Array:
    """Numbers or booleans as an array, which may be a read-only view. Nulls become `missing`."""
    column = as_column(values)
    if column.type == pa.bool_():
        numbers = _unpacked(column)
    elif not len(column):
        numbers = np.empty(0, column.type.to_pandas_dtype())
    else:
        everything = np.frombuffer(
            column.buffers()[1], column.type.to_pandas_dtype(), column.offset + len(column)
        )
        numbers = everything[column.offset :]
    if column.null_count:
        return np.where(is_null(column), np.array(missing).astype(numbers.dtype), numbers)
    return numbers


def is_null(column: Column) -> Bools:
    return to_numpy(column.is_null()) if column.null_count else np.zeros(len(column), np.bool_)


def is_number(column: Column) -> bool:
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def take(values: Any, rows: Array) -> Any:
    """The rows at these positions, of a column or a table."""
    return pc.take(values, from_numpy(rows))


def where(values: Any, keep: Bools) -> Any:
    """The marked rows of a column or a table."""
    return pc.filter(values, from_numpy(keep))


def nulled(column: Column, missing: Bools) -> Column:
    """The column with nulls in the marked rows."""
    if not missing.any():
        return column
    return pc.if_else(from_numpy(missing), pa.nulls(1, column.type)[0], column)


def equals(values: Column | pa.ChunkedArray, value: str | float) -> Bools:
    """Whether each row has this value. A null does not."""
    return to_numpy(pc.equal(values, scalar(value)))


def changes(column: Column) -> Bools:
    """Whether each value differs from the one before it. The first does."""
    changed = np.ones(len(column), dtype=np.bool_)
    changed[1:] = to_numpy(pc.not_equal(column[1:], column[:-1]))
    return changed


def is_in(text: Column, strings: Sequence[str]) -> Bools:
    return to_numpy(pc.is_in(text, value_set=from_strings(strings)))


def codes(column: Column) -> tuple[Column, Array]:
    """The distinct values as they first appear, and each row's place among them, or -1 if null.

    Categories keep their own values and numbers.
    """
    encoded = pc.dictionary_encode(column)
    return encoded.dictionary, to_numpy(encoded.indices, missing=-1)


def first_repeat(column: Column) -> int | None:
    """The first row whose value is in an earlier row too."""
    distinct, places = codes(column)
    if len(distinct) == len(column):
        return None
    return int((places != np.arange(len(places))).argmax())


def sort_order(*columns: Column) -> Ints:
    """The rows by rising value in one column after another. Text is compared by its bytes."""
    names = list(map(str, range(len(columns))))
    keys = [(name, "ascending") for name in names]
    return to_numpy(pc.sort_indices(pa.RecordBatch.from_arrays([*columns], names), keys)).view(
        np.int64
    )


def text_buffers(text: Column) -> tuple[Ints, Array]:
    """Where each string starts and the last one ends, and the bytes that these refer to."""
    _, edges, data = text.buffers()
    starts = np.frombuffer(edges, np.int64, text.offset + len(text) + 1)[text.offset :]
    return starts, np.frombuffer(data or b"", np.uint8)


def matches(text: Column, pattern: str) -> Bools:
    """Whether a regular expression is found in each string."""
    return to_numpy(pc.match_substring_regex(text, pattern))


def rewritten(text: Column, pattern: str, rewrite: Callable[[str], str]) -> Column:
    """The text with a function applied to the few strings in which the pattern is found."""
    found = matches(text, pattern)
    if not found.any():
        return text
    changed = from_strings([rewrite(each) for each in where(text, found).to_pylist()])
    return pc.replace_with_mask(text, from_numpy(found), changed)


def joined(*pieces: Column | str, separator: str = "") -> Column:
    """The pieces of text, joined in each row. A null is left empty."""
    arguments = [scalar(each) if isinstance(each, str) else each for each in (*pieces, separator)]
    return pc.binary_join_element_wise(*arguments, null_handling="replace")


def to_bytes(text: Column) -> bytes:
    """All the strings, end to end."""
    edges, data = text_buffers(text)
    return data[edges[0] : edges[-1]].tobytes()


def _bitmap(marks: Bools) -> pa.Buffer:
    return pa.py_buffer(np.packbits(marks, bitorder="little"))


def _unpacked(column: Column) -> Bools:
    bits = np.frombuffer(column.buffers()[1] or b"", np.uint8)
    marks = np.unpackbits(bits, count=column.offset + len(column), bitorder="little")
    return marks[column.offset :].view(np.bool_)
