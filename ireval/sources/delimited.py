"""CSV and TSV as spreadsheets and people write them, and a workbook's sheet as such text."""

from __future__ import annotations

import csv
import datetime
import io
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np

from ireval.errors import InputError, count, quote
from ireval.output.exact import without_protection
from ireval.sources.files import Block, File
from ireval.sources.records import (
    Comments,
    Records,
    joined_rows,
    read_fields,
    split_records,
    whole_records,
)
from ireval.sources.table import Part, Table
from ireval.util import arrow, cached_property
from ireval.util import compute as pc
from ireval.util.arrays import Array, Bools, Ints
from ireval.util.arrow import Column

NEAR_COLUMNS = 50  # past these, empty columns are dropped, as before a stray note in XFD
EXACT_BELOW = 1e15  # Excel keeps 15 digits
ID_COLUMN = re.compile(r"(?i:(?:^|[_ ]|query|doc|q)id|^item)$|I[dD]$")

# What Excel may have made of the text that was typed: 3-1, a long id, or 1.10.
DATE, ROUNDED, FRACTION = "a date or a time", "a number rounded to 15 digits", "a fraction"

GROUPED = r"[-+]?[1-9]\d{0,2}\.\d{3}"
# What a number with points between its thousands never has.
UNGROUPED = r"\d{4}|^[-+]?0?\.\d|\.\d\d?$|\.\d+[eE]"
BARE_WORD = r'(?!NA$|.*\d[eE][-+]?\d+$)[^"]*[^\W\d][^"]*'  # R leaves NA and 1e+05 unquoted

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma"}
EMPTY_ROW = re.compile(rb'[\s",;]*')
TOTALS_ROW = re.compile(
    rb'(?i)[\s",;]*((?:grand )?totals?|sum|average|mean):?"? *[\t,;][-+\d\s.,;%"e]*'
)


class Sheet(File):
    """The cells of a workbook's sheet, with each row on the line of its number."""

    def __init__(self, book: File) -> None:
        from ireval.sources.workbooks import read_cells

        self.path, self.given, self.origin = None, book.given, book.origin
        self.origin.unit = "row"
        rows, self._broken = read_cells(book)
        self._broken_rows: dict[int, list[int]] = defaultdict(list)  # by column
        for row, column in sorted(self._broken):
            self._broken_rows[column].append(row + 1)
            if rows[row]:  # left empty, a column of such cells would pass for unused
                rows[row][column] = "NaN"
        filled = set(self._broken_rows).union(*rows)
        first = min(filled)
        self._columns = sorted(filled.union(range(first, min(first + NEAR_COLUMNS, max(filled)))))
        self.width = len(self._columns)
        self._altered: dict[tuple[int, str], list[int]] = defaultdict(list)  # by column and kind
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        has_started = False
        for number, cells in enumerate(rows, 1):
            has_started = has_started or bool(cells)
            writer.writerow(_as_text(cells.get(each, "")) for each in self._columns if has_started)
            for column, cell in cells.items():
                if kind := _alteration(cell):
                    self._altered[column, kind].append(number)
        self._text = text.getvalue().encode()

    def chunks(self, size: int) -> Iterator[bytes]:
        return (self._text[start : start + size] for start in range(0, len(self._text), size))

    def refuse_broken(self, wanted: Mapping[str, int], rows: Ints) -> Bools:
        """Refuse errors and formulas without a result, in the columns in use. Marks their rows."""
        is_broken = np.zeros(len(rows), bool)
        for column in sorted(set(map(self._column, wanted.values()))):
            own = np.isin(rows, self._broken_rows.get(column, []))
            self.origin.reject("cell without a value", rows[own], partial(self._no_value, column))
            is_broken |= own
        return is_broken

    def _column(self, place: int) -> int:
        """The sheet's column for a field. A single column may hold whole lines."""
        return self._columns[min(place, self.width - 1)]

    def _no_value(self, column: int, row: int) -> InputError:
        from ireval.sources.workbooks import cell_name

        place = row - 1, column
        return self.origin.error(f"the cell {cell_name(*place)} holds {self._broken[place]}", row)

    def refuse_altered(
        self, wanted: Mapping[str, int], numbers: Collection[str], rows: Ints
    ) -> None:
        """Refuse the cells that no longer hold what was typed, in the columns and rows in use."""
        for key, place in wanted.items():
            kinds = [DATE]
            if key not in numbers:
                kinds.append(ROUNDED)
                if ID_COLUMN.search(key):
                    kinds.append(FRACTION)
            for kind in kinds:
                altered = rows[np.isin(rows, self._altered.get((self._column(place), kind), []))]
                self.origin.reject("altered cell", altered, partial(self._error, key, kind))

    def _error(self, key: str, kind: str, row: int) -> InputError:
        return self.origin.error(
            f"the {quote(key)} cell holds {kind}, so Excel may have changed what was typed. "
            "Format the column as Text, and enter or import its values again.",
            row,
        )


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return re.sub(r"[\r\n]+", " ", str(cell))


def _alteration(cell: object) -> str | None:
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
        return DATE
    if isinstance(cell, int | float) and abs(cell) >= EXACT_BELOW:
        return ROUNDED
    if isinstance(cell, float) and not cell.is_integer():
        return FRACTION
    return None


@dataclass
class Delimited(Table):
    """Records from line `start` on, with a field for each name but the last `absent` ones."""

    file: File
    separator: str
    names: list[str]
    start: int
    comments: bool
    quoting: bool = True
    empty_columns: Collection[int] = ()
    absent: int = 0

    def __post_init__(self) -> None:
        self.origin = self.file.origin
        self.description = f"{SEPARATORS[self.separator]}-separated table"

    @property
    def width(self) -> int:
        return len(self.names) - self.absent

    def parts(
        self, wanted: Mapping[str, int], numbers: Collection[str] = ()
    ) -> Iterator[Callable[[], Part]]:
        if max(wanted.values(), default=0) >= self.width:
            raise self.origin.error(
                f"the header has {len(self.names)} fields, but the rows have {self.width}, so "
                f"none has the column {quote(self.names[max(wanted.values())])}."
            )
        self.file.count_lines_above(self.start, self.names)
        comments = None
        if self.comments:
            places = [wanted[key] for key in numbers]
            comments = Comments(self.file, self.separator, self.width, places, self.hash_lines)
        blocks = comments.blocks(self.start) if comments else self.file.blocks(self.start)
        if self.quoting:
            blocks = whole_records(blocks, self.separator)
        for block, following in pairwise(chain(blocks, [None])):
            assert block
            yield partial(self._part, block, wanted, numbers, comments, last=following is None)

    def _part(
        self,
        block: Block,
        wanted: Mapping[str, int],
        numbers: Collection[str],
        comments: Comments | None,
        last: bool,
    ) -> Part:
        block, erased = comments.erase(block) if comments else (block, 0)
        text, shape = block.data, (self.separator, self.width)
        if self.separator == "\t" and self.quoting and b'"' in text:
            text = self._keeping_quotes(text, wanted)
        records = split_records(text, *shape, self.quoting)
        lines = records.lines + block.first_line
        fits = records.widths == self.width
        columns = read_fields(records.only(fits), *shape, wanted, numbers, records.quoted)
        if self.separator == ";" and b"." in text:
            for place in {wanted[key] for key in numbers} - self._decimal_columns:
                cells = read_fields(records.only(fits), *shape, {"": place}, (), records.quoted)
                self.refuse_thousands(cells[""], lines[fits], place)
        if records.quoted or b" " in text or not text.isascii():
            columns = {key: _trimmed(cells) for key, cells in columns.items()}
        if b"'" in text:
            columns = {
                key: without_protection(cells) if cells.type == arrow.TEXT else cells
                for key, cells in columns.items()
            }

        is_data = ~records.is_empty()
        self.origin.skip("blank line", len(is_data) - int(np.count_nonzero(is_data)) - erased)
        if isinstance(self.file, Sheet):
            is_data &= ~self.file.refuse_broken(wanted, lines)
        is_header = self._repeats_header(columns, wanted)
        self.origin.skip("repeated header", int(np.count_nonzero(is_header)))
        is_data[fits] &= ~is_header
        maybe_empty = ~fits
        maybe_empty[fits] = np.logical_and.reduce(list(map(arrow.is_null, columns.values())))
        is_data[self._empty_rows(records, is_data & maybe_empty, lines)] = False

        if last and is_data.any():
            final = int(is_data.nonzero()[0][-1])
            self._refuse_totals(records.text(final), records.data, int(lines[final]))
        joined = joined_rows(records, *shape)
        self.origin.reject("stray quote", joined, partial(self._stray_quote, records, lines))
        is_data[joined] = False
        misfits = (is_data & ~fits).nonzero()[0]
        self.origin.reject("malformed line", misfits, partial(self._misfit, records, lines))
        part = Part(columns, lines[fits]).where(is_data[fits])
        if isinstance(self.file, Sheet):
            self.file.refuse_altered(wanted, numbers, part.lines)
        return part

    def refuse_thousands(self, cells: Column, lines: Ints, place: int) -> None:
        """Ask about `1.200` beside `300`: where semicolons separate, a point may mark thousands.

        If every number has the point, both readings give the same order and the same ratios.
        """
        if self.separator != ";" or place in self._decimal_columns:
            return
        text = pc.utf8_trim_whitespace(arrow.plain(cells))
        is_grouped = arrow.matches(text, f"^{GROUPED}$")
        is_small = arrow.matches(text, r"^[-+]?[1-9]\d{0,2}$")
        if is_grouped.any() and is_small.any() and not arrow.matches(text, UNGROUPED).any():
            row = int(is_grouped.argmax())
            cell = text[row].as_py()
            raise self.origin.error(
                f"the number {quote(cell)} is unclear: the point may mark thousands or decimals. "
                f"For thousands, remove the column's points, as in {cell.replace('.', '')}. "
                f"For decimals, write this one as {cell}0.",
                int(lines[row]),
                "unclear number",
            )

    @cached_property
    def _first_rows(self) -> list[list[str]]:
        """The first lines that are whole rows, as fields that still have their quotes."""
        lines = (line for line in self.file.head if line.number >= self.start)
        rows = (line.text.split(self.separator) for line in lines if not line.is_comment)
        return [row for row in rows if len(row) == self.width and row != self.names]

    @cached_property
    def _decimal_columns(self) -> set[int]:
        """The columns whose first rows show that no point marks thousands."""
        cells = (each for row in self._first_rows for each in enumerate(row))
        return {place for place, cell in cells if re.search(UNGROUPED, cell.strip(' "'))}

    def _keeping_quotes(self, text: bytes, wanted: Mapping[str, int]) -> bytes:
        """TSV in which an id such as `"Heroes"` keeps its quotes, if other words have none.

        A program quotes all text, or only the text that needs it. So these are the id's own.
        """
        for place in {place for key, place in wanted.items() if ID_COLUMN.search(key)}:
            if any(re.fullmatch(BARE_WORD, row[place]) for row in self._first_rows):
                field = rb'(?m)^((?:[^\t\n]*+\t){%d})"([^"\s,;#]++)"(?=[\t\n])' % place
                text = re.sub(field, rb'\1"""\2"""', text)
        return text

    def _empty_rows(self, records: Records, candidates: Bools, lines: Ints) -> list[int]:
        """The rows among the candidates that have only separators, quotes and blanks."""
        rows = candidates.nonzero()[0].tolist()
        rows = [row for row in rows if EMPTY_ROW.fullmatch(records.text(row))]
        with_cells = [row for row in rows if records.widths[row] > 1]
        if self.refuses_empty_rows and with_cells:
            raise self.origin.error(
                "this empty row may be an item without labels. Add a column of ids, or remove it.",
                int(lines[with_cells[0]]),
            )
        self.origin.skip("empty row", len(with_cells))
        self.origin.skip("blank line", len(rows) - len(with_cells))
        return rows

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

    def _stray_quote(self, records: Records, lines: Ints, row: int) -> InputError:
        end = lines[row] + records.text(row).count(b"\n")
        return self.origin.error(
            f"a quote opens here and closes on line {end}, but each of these lines looks like a "
            'row. If they are rows, write each quote twice within quotes, as in "size 5""". '
            "If they are one value, remove its line breaks.",
            int(lines[row]),
        )

    def _misfit(self, records: Records, lines: Ints, row: int) -> InputError:
        return self.origin.error(
            f"expected {count(self.width, 'field')}, but found {records.widths[row]}: "
            f"{quote(records.text(row).decode())}. Is the line cut short, is there a title or a "
            f"total, or has a value a {SEPARATORS[self.separator]} in it and no quotes around it?",
            int(lines[row]),
        )


def _trimmed(cells: Column) -> Column:
    if cells.type != arrow.TEXT:
        return cells
    cells = pc.utf8_trim_whitespace(cells)
    return arrow.nulled(cells, arrow.equals(cells, ""))
