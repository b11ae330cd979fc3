"""The one call of Arrow's parser for separated text."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress

import pyarrow as pa
from pyarrow import csv

from ireval.util import arrow
from ireval.util.arrow import Column


def read_fields(
    data: bytes,
    separator: str,
    width: int,
    wanted: Mapping[str, int],
    numbers: Collection[str],
    quoted: bool = False,
) -> dict[str, Column]:
    """The columns at the `wanted` positions, under their keys. An empty field is null.

    The columns in `numbers` come as numbers if all their fields are plain numbers, and otherwise
    as text. A record that does not have `width` fields raises `pyarrow.ArrowInvalid`.
    """
    if not data:
        return {key: arrow.from_strings([]) for key in wanted}

    def read(types: dict[str, pa.DataType]) -> dict[str, Column]:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                use_threads=False,
                block_size=len(data) + 1,
                column_names=list(map(str, range(width))),
            ),
            csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                include_columns=list(types),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        return {key: arrow.as_column(table[str(place)]) for key, place in wanted.items()}

    text = {str(place): arrow.TEXT for key, place in wanted.items() if key not in numbers}
    floats = {str(wanted[key]): arrow.FLOAT for key in numbers}
    # Integers parse faster, so a column that starts with one is first tried as such.
    first = data[: data.find(b"\n")].split(separator.encode())
    starts_whole = [str(place) for place, field in enumerate(first) if field.isdigit()]
    integers = {place: arrow.INTEGER for place in starts_whole if place in floats}
    if integers and b"x" not in data and b"X" not in data:  # Arrow would take 0x10 for 16
        with suppress(pa.ArrowInvalid):
            return read(floats | integers | text)
    if floats:
        with suppress(pa.ArrowInvalid):
            return read(floats | text)
    return read(dict.fromkeys(floats | text, arrow.TEXT))
