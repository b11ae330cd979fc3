"""CSV and TSV, as spreadsheets and people write them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow.compute as pc

from ireval.errors import InputError, count, quote
from ireval.sources.fields import read_fields
from ireval.sources.files import Block, File
from ireval.sources.records import ends_in_quotes, split_records, without_comments
from ireval.sources.table import Part, Table
from ireval.util import arrow
from ireval.util.arrays import Array
from ireval.util.arrow import Column

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma"}
EMPTY_ROW = re.compile(rb'[\s",;]*')
TOTALS_ROW = re.compile(
    rb'(?i)[\s",;]*((?:grand )?totals?|sum|average|mean):?"? *[\t,;][-+\d\s.,;%"e]*'
)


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
            if held and self.quoting and ends_in_quotes(held.data):
                block = Block(held.first_line, held.lines + block.lines, held.data + block.data)
            elif held:
                yield partial(self._part, held, wanted, numbers, last=False)
            held = block
        if held:
            yield partial(self._part, held, wanted, numbers, last=True)

    def _part(
        self, block: Block, wanted: Mapping[str, int], numbers: Collection[str], last: bool
    ) -> Part:
        shape = self.separator, len(self.names)
        text = without_comments(block.data, *shape) if self.comments else block.data
        records = split_records(text, *shape, self.quoting)
        lines, record = records.lines + block.first_line, records.text
        fits = records.widths == len(self.names)
        columns = read_fields(records.only(fits), *shape, wanted, numbers, records.quoted)
        if records.quoted or b" " in text or not text.isascii():
            columns = {key: _trimmed(cells) for key, cells in columns.items()}

        is_data, maybe_empty = np.diff(records.starts) > 1, ~fits
        is_data[fits] &= ~self._repeats_header(columns, wanted)
        maybe_empty[fits] = np.logical_and.reduce(list(map(arrow.is_null, columns.values())))
        for row in (is_data & maybe_empty).nonzero()[0].tolist():
            is_data[row] = not EMPTY_ROW.fullmatch(record(row))
            if self.refuses_empty_rows and not is_data[row] and records.widths[row] > 1:
                raise self.origin.error(
                    "this empty row may be an item without labels. Add a column of ids, "
                    "or remove it.",
                    int(lines[row]),
                )
        if last and is_data.any():
            final = int(is_data.nonzero()[0][-1])
            self._refuse_totals(record(final), records.data, int(lines[final]))
        if self.comments:
            hashed = records.first_bytes() == ord("#")
            self.origin.reject(
                "row that starts with #",
                (hashed & fits).nonzero()[0],
                lambda row: self._maybe_comment(record(row), int(lines[row])),
            )
            is_data &= ~hashed
        self.origin.reject(
            "malformed line",
            (is_data & ~fits).nonzero()[0],
            lambda row: self._misfit(record(row), int(records.widths[row]), int(lines[row])),
        )
        return Part(columns, lines[fits]).where(is_data[fits])

    def _maybe_comment(self, record: bytes, line: int) -> InputError:
        return self.origin.error(
            f"this may be a comment or a row: {quote(record.decode())}. "
            "Put a blank after the # of a comment, or quotes around the value.",
            line,
        )

    def _repeats_header(self, columns: dict[str, Column], wanted: Mapping[str, int]) -> Array:
        """Files that were joined end to end have their header more than once.

        Names that are numbers, or that other rows have too, are values.
        """
        names = [self.names[position] for position in wanted.values()]
        same = np.array(
            [
                arrow.equals(cells, name)
                if cells.type == arrow.TEXT
                else np.zeros(len(cells), bool)
                for cells, name in zip(columns.values(), names, strict=True)
            ]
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


def _trimmed(cells: Column) -> Column:
    if cells.type != arrow.TEXT:
        return cells
    cells = pc.utf8_trim_whitespace(cells)
    return arrow.nulled(cells, arrow.equals(cells, ""))
