"""Tables for programs and spreadsheets, in full precision."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ireval import __version__
from ireval.util import arrow
from ireval.util import compute as pc
from ireval.util.arrow import Column
from ireval.util.tables import Frame, columns_of

IDS = ("query_id", "doc_id")
# The start of a cell that a spreadsheet would run as a formula.
FORMULA = r"([\s\v\x85\pZ]*[=+\-@]|[\t\r])"
MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    "|nov(ember)?|dec(ember)?)"
)
# An id that a spreadsheet would save as another number or as a date, or that looks like a comment.
FRAGILE = (
    rf"({FORMULA}|#|(?i:0\d+|\d{{12,}}|[$€£(.]\d[\d.,)]*|true|false"
    r"|\d+[ .,:/%e+-][\d .,:/%e+t-]*([ap]m)?"
    rf"|(\d+[ /-]?)?{MONTH}[ /-]?\d[\d ,/-]*|\d+[ /-]?{MONTH})$)"
)
# Text that has an apostrophe already gets another, so that it can be read back.
PROTECTED = f"^'+{FRAGILE}"


def as_tsv(table: Frame, ids: Collection[str] = ()) -> str:
    """Text is marked only where a reader would otherwise misread it."""

    def protected(text: Column, name: str) -> Column:
        start = '["#]' if name in ids else '"'
        text = arrow.rewritten(text, PROTECTED, "'{}".format)
        return arrow.rewritten(text, f"^{start}|[\t\r\n]", _quoted)

    return _with_header(table, "\t", protected)


def as_csv(table: Frame, ids: Collection[str] = ()) -> str:
    """An apostrophe goes before text that a spreadsheet would run as a formula.

    In the columns of `ids`, which must come back as they are, it goes before all that one alters.
    """

    def protected(text: Column, name: str) -> Column:
        pattern = f"{PROTECTED}|^{FRAGILE if name in ids else FORMULA}"
        return arrow.rewritten(arrow.rewritten(text, pattern, "'{}".format), '^$|[",\r\n]', _quoted)

    return _with_header(table, ",", protected)


def without_protection(text: Column) -> Column:
    """Text without the apostrophes that `as_csv` adds. A spreadsheet may save them as TSV too."""
    return arrow.rewritten(text, PROTECTED, lambda cell: cell[1:])


def as_json(settings: Mapping[str, Any], tables: Mapping[str, Frame]) -> str:
    """One object: the settings, and each table as a list of records. NaN becomes null."""
    recorded = json.dumps({"version": __version__, **settings}, default=_plain)
    recorded = json.dumps(json.loads(recorded, parse_constant=lambda _: None))  # JSON has no inf
    members = [
        f'"{name}": [{json_records(table, ",").decode().removesuffix(",")}]'
        for name, table in tables.items()
    ]
    return "{" + ",\n ".join([f'"settings": {recorded}', *members]) + "}\n"


def json_records(table: Frame, end: str) -> bytes:
    """Each row as a JSON object, followed by `end`."""
    if not len(table):
        return b""
    pieces: list[Column | str] = []
    for name, column in columns_of(table).items():
        opening = "," if pieces else "{"
        pieces += [f"{opening}{json.dumps(name, ensure_ascii=False)}:", _json_values(column)]
    return arrow.to_bytes(arrow.joined(*pieces, "}" + end))


def separated(columns: Sequence[Column], separator: str) -> bytes:
    """A line for each row, without any quoting."""
    *fields, last = map(as_text, columns)
    return arrow.to_bytes(arrow.joined(*fields, arrow.joined(last, "\n"), separator=separator))


def as_text(column: Column) -> Column:
    """Format each value with the fewest digits that lose nothing. A whole float keeps `.0`."""
    text = column.cast(arrow.TEXT)
    if not pa.types.is_floating(column.type):
        return text
    values = arrow.to_numpy(column, missing=np.inf)
    if np.isnan(values).any():
        text = pc.if_else(arrow.from_numpy(np.isnan(values)), arrow.scalar("NaN"), text)
    is_whole = np.isfinite(values) & (np.rint(values) == values)
    if not is_whole.any():
        return text
    is_whole &= ~arrow.to_numpy(pc.match_substring(text, "e"))
    return pc.if_else(arrow.from_numpy(is_whole), arrow.joined(text, ".0"), text)


def _with_header(table: Frame, separator: str, protected: Callable[[Column, str], Column]) -> str:
    names = protected(arrow.from_strings(table.column_names), "").to_pylist()
    columns = [
        protected(column, name) if column.type == arrow.TEXT else column
        for name, column in columns_of(table).items()
    ]
    return separator.join(names) + "\n" + separated(columns, separator).decode()


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _json_values(column: Column) -> Column:
    missing = arrow.is_null(column)
    if column.type == arrow.TEXT:
        escaped = arrow.rewritten(column, r'["\\\x00-\x1f]', _json_escaped)
        text = arrow.joined('"', escaped, '"')
    else:
        text = as_text(column)
        missing = missing | ~np.isfinite(arrow.to_numpy(column))
    return pc.if_else(arrow.from_numpy(missing), arrow.scalar("null"), text)


def _json_escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
