"""Cutting separated text into records, where quotes may hide separators and line ends."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ireval.sources.files import MAX_LINE_BYTES, Block
from ireval.util.arrays import Bools, Ints

NEWLINE, QUOTE = ord("\n"), ord('"')
QUOTED = r'"(?:[^"]++|"")*+"'
# In these patterns, S stands for the separator.
QUOTED_FIELD = rf"(?<![^S\n]) *+({QUOTED}) *(?=[S\n])"
FINISHED_FIELD = rf'(?> *+{QUOTED} *+(?=[S\n])|(?! *+"(?:[^"]++|"")*+\Z)[^S\n]*+)'
FINISHED_RECORDS = rf"(?:{FINISHED_FIELD}(?:S{FINISHED_FIELD})*+\n)*+"
LAST_QUOTE_OF_FIELD = r'[^S\n" ]"(?=[S\n])'
TAIL_BYTES = 16 << 10
SAMPLE_RECORDS = 200


class Records(NamedTuple):
    """`starts` has one more element, where the last record ends. `lines` count from 0."""

    data: bytes
    quoted: bool
    starts: Ints
    widths: Ints
    lines: Ints

    def text(self, row: int) -> bytes:
        return self.data[self.starts[row] : self.starts[row + 1] - 1]

    def is_empty(self) -> Bools:
        return np.asarray(np.diff(self.starts) == 1)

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
        if _is_whole(plain, width).all():
            return plain
    return records


def whole_records(blocks: Iterable[Block], separator: str) -> Iterator[Block]:
    """The same lines, in blocks that do not end within quotes."""
    rest = None
    for block in blocks:
        if rest:
            block = Block(rest.first_line, rest.lines + block.lines, rest.data + block.data)
        end = _end_of_records(block.data, separator)
        rest = None
        # A quote that stays open for longer than any line is a part of its value.
        if 0 < len(block.data) - end <= MAX_LINE_BYTES:
            lines = block.lines - block.data.count(b"\n", end)
            rest = Block(block.first_line + lines, block.lines - lines, block.data[end:])
            block = Block(block.first_line, lines, block.data[:end])
        if block.lines:
            yield block
    if rest:
        yield rest


def joined_rows(records: Records, separator: str, width: int) -> Ints:
    """The records that seem to be several rows, which two stray quotes have joined.

    Each of their lines is a whole row, and within the quotes is a value that its column has
    elsewhere. Prose with line breaks and commas seldom has both marks.
    """
    if not records.quoted or len(records.widths) == records.data.count(b"\n"):
        return np.array([], np.int64)
    is_whole = _is_whole(_cut(records.data, separator, quoted=False), width)
    is_long = np.diff(records.lines, append=len(is_whole)) > 1
    suspects = (is_long & np.logical_and.reduceat(is_whole, records.lines)).nonzero()[0].tolist()

    def cells(row: int, within_quotes: bool) -> set[tuple[int, bytes]]:
        """A record's cells and their columns, as if it had no quotes. All numbers are alike."""
        found, is_within = set(), False
        for line in re.sub(rb"\d+", b"0", records.text(row)).split(b"\n"):
            for place, cell in enumerate(line.split(separator.encode())):
                if cell.count(b'"') % 2:
                    is_within = not is_within
                elif cell and is_within == within_quotes:
                    found.add((place, cell))
        return found

    sample = range(min(len(records.widths), SAMPLE_RECORDS))
    usual = {cell for row in [*sample, *suspects] for cell in cells(row, within_quotes=False)}
    return np.array([row for row in suspects if usual & cells(row, within_quotes=True)], np.int64)


def _is_whole(lines: Records, width: int) -> Bools:
    """Which lines are a whole row, or empty."""
    return np.asarray((lines.widths == width) | lines.is_empty())


def _end_of_records(data: bytes, separator: str) -> int:
    """Where the last record ends that leaves no quote open."""
    if data.find(b'"', -MAX_LINE_BYTES) < 0:
        return len(data)
    records, last_quote = (
        re.compile(pattern.replace("S", separator).encode())
        for pattern in (FINISHED_RECORDS, LAST_QUOTE_OF_FIELD)
    )
    # No quote is open after one that ends a field, so it is mostly enough to read on from there.
    closed = last_quote.search(data, max(data.rfind(b'"') - TAIL_BYTES, 0))
    for start in [closed.end(), 0] if closed else [0]:
        found = records.match(data, start)
        if found and found.end() > start:
            return found.end()
    return 0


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
