"""CSV and TSV, as spreadsheets and people write them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial

import numpy as np
import polars as pl

from ireval.arrays import Array, Ints
from ireval.errors import InputError, count, quote
from ireval.sources.fields import read_fields
from ireval.sources.files import MAX_LINE_BYTES, Block, File
from ireval.sources.table import Part, Table

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma"}
NEWLINE, QUOTE = ord("\n"), ord('"')
EMPTY_ROW = re.compile(rb'[\s",;]*')
TOTALS_ROW = re.compile(rb'(?i)[\s",;]*((?:grand )?totals?|sum|average|mean):?"? *[\t,;]')


class Delimited(Table):
    """Records of `len(names)` fields from line `start` on."""

    def __init__(
        self,
        file: File,
        separator: str,
        names: list[str],
        start: int,
        comments: bool,
        quoting: bool = True,
    ) -> None:
        self.file, self.origin, self.names = file, file.origin, names
        self.separator, self.start, self.comments = separator, start, comments
        self.quoting = quoting
        self.description = f"{SEPARATORS[separator]}-separated table"

    def parts(
        self, wanted: Mapping[str, int], numbers: Collection[str] = ()
    ) -> Iterator[Callable[[], Part]]:
        held: Block | None = None
        for block in self.file.blocks(self.start):
            if held and self.quoting and _ends_in_quotes(held.data):
                block = Block(held.first_line, held.lines + block.lines, held.data + block.data)
            elif held:
                yield partial(self._part, held, wanted, last=False)
            held = block
        if held:
            yield partial(self._part, held, wanted, last=True)

    def _part(self, block: Block, wanted: Mapping[str, int], last: bool) -> Part:
        data = block.data
        if self.comments and b"#" in data:
            data = re.sub(rb"(?m)^ *#.*", b"", data)
        quoted = self.quoting and b'"' in data
        if quoted and not _is_well_quoted(data, self.separator):
            data = _requote(data, self.separator)
        starts, widths, lines = _records(data, self.separator, quoted)
        lines += block.first_line

        def record(row: int) -> bytes:
            return data[starts[row] : starts[row + 1] - 1]

        types: list[type[pl.DataType]] = [pl.String] * (max(wanted.values()) + 1)
        fields = read_fields(data, types, self.separator, quoted=quoted, ragged=True)
        columns = {key: fields[position] for key, position in wanted.items()}
        if quoted or b" " in data or not data.isascii():
            columns = {key: _trim(cells) for key, cells in columns.items()}

        is_data = ~self._repeats_header(columns, wanted)
        blank = np.logical_and.reduce([cells.is_null().to_numpy() for cells in columns.values()])
        for row in blank.nonzero()[0].tolist():
            is_data[row] = not EMPTY_ROW.fullmatch(record(row))
        if last and is_data.any():
            final = int(is_data.nonzero()[0][-1])
            self._refuse_totals(record(final), data, int(lines[final]))
        fits = widths == len(self.names)
        self.origin.reject(
            "malformed line",
            (is_data & ~fits).nonzero()[0],
            lambda row: self._misfit(record(row), int(widths[row]), int(lines[row])),
        )
        return Part(columns, lines).where(is_data & fits)

    def _repeats_header(self, columns: dict[str, pl.Series], wanted: Mapping[str, int]) -> Array:
        """Files that were joined end to end have their header more than once."""
        same = [c.eq_missing(self.names[wanted[key]]).to_numpy() for key, c in columns.items()]
        return np.asarray(np.all(same, axis=0) & (len(same) > 1))

    def _refuse_totals(self, record: bytes, data: bytes, line: int) -> None:
        found = TOTALS_ROW.match(record)
        if found and len(re.findall(rb"\b%s\b" % found[1], data)) == 1:
            raise self.origin.error(
                f"the last row looks like a totals row: {quote(record.decode())}. "
                "Remove it, or move it up if it is data.",
                line,
            )

    def _misfit(self, record: bytes, width: int, line: int) -> InputError:
        return self.origin.error(
            f"expected {count(len(self.names), 'field')}, but found {width}: "
            f"{quote(record.decode())}. Is the line cut short, is there a title or a total, "
            f"or has a value a {SEPARATORS[self.separator]} in it and no quotes around it?",
            line,
        )


def _ends_in_quotes(data: bytes) -> bool:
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
    field = r'(?<![^S\n])(?: *+("(?:[^"]++|"")*+") *(?=[S\n])|([^S\n"]*+"[^S\n]*))'
    return re.sub(
        field.replace("S", separator).encode(),
        lambda found: found[1] or b'"%s"' % found[2].replace(b'"', b'""'),
        data,
    )


def _records(data: bytes, separator: str, quoted: bool) -> tuple[Ints, Ints, Ints]:
    """Where each record starts (and the last ends), its number of fields, and its line from 0."""
    text = np.frombuffer(data, np.uint8)
    marks = ((text == ord(separator)) | (text == NEWLINE)).nonzero()[0]
    is_end = text[marks] == NEWLINE
    lines = np.arange(1, np.count_nonzero(is_end) + 1)
    if quoted:
        outside = (text == QUOTE).nonzero()[0].searchsorted(marks) % 2 == 0
        marks, lines, is_end = marks[outside], lines[outside[is_end]], is_end[outside]
    ends = is_end.nonzero()[0]
    return np.append(0, marks[ends] + 1), np.diff(ends, prepend=-1), np.append(0, lines[:-1])


def _trim(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars()
    return cells.set(cells == "", None)
