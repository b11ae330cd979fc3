"""The one call of polars' parser for separated text."""

from __future__ import annotations

import signal

import polars as pl

Types = list[type[pl.DataType]]

# Importing polars makes system calls restart after Ctrl-C, so a wait on a pipe could not be ended.
if hasattr(signal, "siginterrupt"):
    signal.siginterrupt(signal.SIGINT, True)


def read_fields(
    data: bytes,
    types: Types,
    separator: str,
    *,
    quoted: bool = False,
    ragged: bool = False,
) -> list[pl.Series]:
    """A column for each type and a row for each record. Absent fields are null.

    Extra fields raise a `PolarsError`, unless `ragged`.
    """
    # polars takes some text that starts with x for zlib; a line to skip hides it.
    hidden = data.startswith(b"x")
    return pl.read_csv(
        b"\n" + data if hidden else data,
        skip_lines=int(hidden),
        has_header=False,
        separator=separator,
        quote_char='"' if quoted else None,
        schema={str(position): kind for position, kind in enumerate(types)},
        truncate_ragged_lines=ragged,
        missing_columns="insert",
        extra_columns="ignore" if ragged else "raise",
    ).get_columns()
