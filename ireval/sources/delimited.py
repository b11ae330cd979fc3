"""CSV and TSV, as spreadsheets and people write them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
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
TOTALS_ROW = re.compile(
    rb'(?i)[\s",;]*((?:grand )?totals?|sum|average|mean):?"? *[\t,;][-+\d\s.,;%"e]*'
)
QUOTED_FIELD = r'(?<![^S\n]) *+("(?:[^"]++|"")*+") *(?=[S\n])'


@dataclass
class Delimited(Table):
    """Records of `len(names)` fields from line `start` on."""

    file: File
    separator: str
    names: list[str]
    start: int
    comments: bool
    quoting: bool = True
    empty_columns: Collection[int] = ()

    def __post_init__(self) -> None:
        self.origin = self.file.origin
        self.description = f"{SEPARATORS[self.separator]}-separated table"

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
        raw = self._without_comments(block.data) if self.comments else block.data
        quoted = self.quoting and b'"' in raw
        data = (
            _requote(raw, self.separator)
            if quoted and not _is_well_quoted(raw, self.separator)
            else raw
        )
        starts, widths, lines = _records(data, self.separator, quoted)
        if len(widths) < block.lines and self.separator == "\t":
            # TSV is often written without quoting. If every line is a whole row, it was.
            plain = _records(raw, self.separator, quoted=False)
            if ((plain[1] == len(self.names)) | (np.diff(plain[0]) == 1)).all():
                data, quoted, (starts, widths, lines) = raw, False, plain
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
            is_data[row] = not EMPTY_ROW.fullmatch(record(row)) or (
                self.keeps_empty_rows and widths[row] > 1
            )
        if last and is_data.any():
            final = int(is_data.nonzero()[0][-1])
            self._refuse_totals(record(final), data, int(lines[final]))
        fits = widths == len(self.names)
        if self.comments:
            hashed = np.frombuffer(data, np.uint8)[starts[:-1]] == ord("#")
            self.origin.reject(
                "row that starts with #",
                (hashed & fits).nonzero()[0],
                lambda row: self._maybe_comment(record(row), int(lines[row])),
            )
            is_data &= ~hashed
        self.origin.reject(
            "malformed line",
            (is_data & ~fits).nonzero()[0],
            lambda row: self._misfit(record(row), int(widths[row]), int(lines[row])),
        )
        return Part(columns, lines).where(is_data & fits)

    def _without_comments(self, data: bytes) -> bytes:
        """A line like `#tag,a,1` may be a row. It stays, to be asked about."""
        if b"#" not in data or not re.search(rb"(?m)^ *#", data):
            return data

        def kept(found: re.Match[bytes]) -> bytes:
            is_row = (
                re.match(rb"#[^\s#]", found[0])
                and found[0].count(self.separator.encode()) == len(self.names) - 1
            )
            return found[0] if found[1] or is_row else b""

        return re.sub(
            f"(?m){QUOTED_FIELD}|^ *#.*".replace("S", self.separator).encode(), kept, data
        )

    def _maybe_comment(self, record: bytes, line: int) -> InputError:
        return self.origin.error(
            f"this may be a comment or a row: {quote(record.decode())}. "
            "Put a blank after the # of a comment, or quotes around the value.",
            line,
        )

    def _repeats_header(self, columns: dict[str, pl.Series], wanted: Mapping[str, int]) -> Array:
        """Files that were joined end to end have their header more than once.

        Names that are numbers, or that other rows have too, are values.
        """
        names = [self.names[position] for position in wanted.values()]
        same = np.array(
            [c.eq_missing(name).to_numpy() for c, name in zip(columns.values(), names, strict=True)]
        )
        whole = same.all(axis=0)
        is_header = len(same) > 1 and (same == whole).all() and not all(map(str.isdigit, names))
        return np.asarray(whole & is_header)

    def _refuse_totals(self, record: bytes, data: bytes, line: int) -> None:
        found = TOTALS_ROW.fullmatch(record)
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
    field = QUOTED_FIELD + r'|(?<![^S\n])([^S\n"]*+"[^S\n]*)'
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
