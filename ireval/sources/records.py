"""Cutting separated text into records, where quotes may hide separators and line ends."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ireval.sources.files import MAX_LINE_BYTES
from ireval.util.arrays import Array, Bools, Ints

NEWLINE, QUOTE = ord("\n"), ord('"')
QUOTED_FIELD = r'(?<![^S\n]) *+("(?:[^"]++|"")*+") *(?=[S\n])'  # S stands for the separator


class Records(NamedTuple):
    """`starts` has one more element, where the last record ends. `lines` count from 0."""

    data: bytes
    quoted: bool
    starts: Ints
    widths: Ints
    lines: Ints

    def text(self, row: int) -> bytes:
        return self.data[self.starts[row] : self.starts[row + 1] - 1]

    def first_bytes(self) -> Array:
        return np.frombuffer(self.data, np.uint8)[self.starts[:-1]]

    def only(self, keep: Bools) -> bytes:
        """The text of the marked records."""
        if keep.all():
            return self.data
        return np.frombuffer(self.data, np.uint8)[keep.repeat(np.diff(self.starts))].tobytes()


def split_records(data: bytes, separator: str, width: int, quoting: bool) -> Records:
    if not quoting or b'"' not in data:
        return _cut(data, separator, quoted=False)
    tidy = data if _is_well_quoted(data, separator) else _requote(data, separator)
    records = _cut(tidy, separator, quoted=True)
    if separator == "\t" and len(records.widths) < data.count(b"\n"):
        # TSV is often written without quoting. If every line is a whole row, it was.
        plain = _cut(data, separator, quoted=False)
        if ((plain.widths == width) | (np.diff(plain.starts) == 1)).all():
            return plain
    return records


def without_comments(data: bytes, separator: str, width: int) -> bytes:
    """A line like `#tag,a,1` may be a row. It stays, to be asked about."""
    if b"#" not in data or not re.search(rb"\n *#", b"\n" + data):
        return data

    def kept(found: re.Match[bytes]) -> bytes:
        is_whole = found[0].count(separator.encode()) == width - 1
        return found[0] if found[1] or (is_whole and re.match(rb"#[^\s#]", found[0])) else b""

    return re.sub(f"(?m){QUOTED_FIELD}|^ *#.*".replace("S", separator).encode(), kept, data)


def ends_in_quotes(data: bytes) -> bool:
    """Whether a quoted field may go on in the next block."""
    return b'"' in data[-MAX_LINE_BYTES:] and data.count(b'"') % 2 == 1


def _is_well_quoted(data: bytes, separator: str) -> bool:
    """Whether each quote opens a field, closes one or is doubled."""
    text = np.frombuffer(data, np.uint8)
    quotes = (text == QUOTE).nonzero()[0]
    # The byte before the first is the last, a line end.
    outside = np.concatenate([text[quotes[::2] - 1], text[quotes[1::2] + 1]])
    return len(quotes) % 2 == 0 and bool(np.isin(outside, [ord(separator), NEWLINE, QUOTE]).all())


def _requote(data: bytes, separator: str) -> bytes:
    """Drop the blanks around quoted fields, and make every other quote a part of its value."""
    field = QUOTED_FIELD + r'|(?<![^S\n])([^S\n"]*+"[^S\n]*)'
    return re.sub(
        field.replace("S", separator).encode(),
        lambda found: found[1] or b'"%s"' % found[2].replace(b'"', b'""'),
        data,
    )


def _cut(data: bytes, separator: str, quoted: bool) -> Records:
    text = np.frombuffer(data, np.uint8)
    marks = ((text == ord(separator)) | (text == NEWLINE)).nonzero()[0]
    is_end = text[marks] == NEWLINE
    lines = np.arange(1, np.count_nonzero(is_end) + 1)
    if quoted:
        outside = (text == QUOTE).nonzero()[0].searchsorted(marks) % 2 == 0
        marks, lines, is_end = marks[outside], lines[outside[is_end]], is_end[outside]
    ends = is_end.nonzero()[0]
    starts, widths = np.append(0, marks[ends] + 1), np.diff(ends, prepend=-1)
    return Records(data, quoted, starts, widths, np.append(0, lines[:-1]))
