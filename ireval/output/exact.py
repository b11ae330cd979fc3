"""Tables for programs and spreadsheets, in full precision."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import polars as pl

from ireval.version import __version__

FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def as_tsv(frame: pl.DataFrame) -> str:
    """Text stays exact: it is quoted only where a reader would otherwise misread it."""

    def protected(cells: pl.Expr) -> pl.Expr:
        quoted = '"' + cells.str.replace_all('"', '""', literal=True) + '"'
        return pl.when(cells.str.contains('^"|[\t\r\n]')).then(quoted).otherwise(cells).name.keep()

    header = pl.DataFrame({"name": frame.columns}).select(protected(pl.col("name"))).to_series()
    body = frame.with_columns(protected(pl.col(pl.String)))
    rows = body.write_csv(separator="\t", quote_style="never", include_header=False)
    return "\t".join(header) + "\n" + rows


def as_csv(frame: pl.DataFrame) -> str:
    """An apostrophe goes before text that a spreadsheet would run as a formula."""
    names = pl.Series(frame.columns).str.replace(FORMULA, "'${1}")
    inert = frame.with_columns(pl.col(pl.String).str.replace(FORMULA, "'${1}"))
    return inert.rename(dict(zip(frame.columns, names, strict=True))).write_csv()


def as_json(settings: Mapping[str, Any], tables: Mapping[str, pl.DataFrame]) -> str:
    """One object: the settings, and each table as a list of records. NaN becomes null."""
    recorded = json.dumps({"version": __version__, **settings}, default=_plain)
    members = [f'"{name}": {frame.write_json()}' for name, frame in tables.items()]
    return "{" + ",\n ".join([f'"settings": {recorded}', *members]) + "}\n"


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
