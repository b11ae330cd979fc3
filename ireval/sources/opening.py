"""Any source as a table: its kind, its separator, its header and a sample of its rows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ireval.errors import quote
from ireval.sources.delimited import SEPARATORS, Delimited, Sheet
from ireval.sources.files import WORKBOOK_STARTS, File, Line, Origin, is_file, open_file
from ireval.sources.frames import EACH, Path, from_memory
from ireval.sources.json_files import JsonLines, json_kind, read_document
from ireval.sources.spaced import Spaced, split
from ireval.sources.table import Table, plain

TextTable = Spaced | Delimited
BLANKS = Spaced.separator
TITLE_LINES = 20
COLUMNS_SHOWN = 40
# A quoted or a plain field, and what ends it. S stands for the separator.
FIELD = r' *(?:"((?:[^"]++|"")*+)" *|([^S\n]*))([S\n])'

PARQUET_START = b"PAR1\x15"


class Row(NamedTuple):
    """A row near the top of a file, and the line after it."""

    cells: list[str]
    next_line: int


def rows_of(lines: list[Line], separator: str) -> list[Row]:
    """The lines as cells, without the empty rows."""
    if separator == BLANKS:
        return [Row(split(line.text), line.number + 1) for line in lines]
    text = "".join(line.text + "\n" for line in lines)
    rows, cells, line = [], [], 0
    for quoted, bare, end in re.findall(FIELD.replace("S", separator), text):
        cells.append((quoted.replace('""', '"') or bare).strip())
        line += quoted.count("\n")
        if end == "\n":
            rows.append(Row(cells, lines[line].number + 1))
            cells, line = [], line + 1
    return [row for row in rows if any(row.cells)]


def separators(lines: list[Line]) -> list[str]:
    """The separators that occur, with the one that splits the lines most evenly first."""

    def evenness(separator: str) -> int:
        widths = Counter(len(row.cells) for row in rows_of(lines, separator))
        return max((rows for width, rows in widths.items() if width > 1), default=0)

    present = [sep for sep in SEPARATORS if any(sep in line.text for line in lines)]
    return sorted(present, key=evenness, reverse=True) if len(present) > 1 else present


def find_header(
    file: File, is_header: Callable[[list[str]], bool], comments: bool
) -> TextTable | None:
    """The table under the first row that `is_header` accepts, if one of the first rows is."""
    lines = [line for line in file.head if not (comments and line.is_comment)][: 2 * TITLE_LINES]
    found = []
    for separator in [*separators(lines), BLANKS]:
        rows = rows_of(lines, separator)
        for place, row in enumerate(rows[:TITLE_LINES]):
            if is_header(row.cells):
                if not any(_may_be_data(above, row) for above in rows[:place]):
                    found.append((separator, row, rows[place + 1 :]))
                break
    # A title may name a column too, and a header may have other blanks than its rows.
    for separator, header, below in found:
        if not below or len(below[0].cells) == len(header.cells):
            return under(file, separator, header, below, comments)
    return under(file, *found[0], comments) if found else None


def first_row_table(file: File) -> TextTable:
    """The table whose header is the first row that is no title."""
    lines = file.head[: 2 * TITLE_LINES]
    separator = (separators(lines) or [","])[0]
    rows = rows_of(lines, separator)
    if not rows:
        raise file.origin.error("the table has no rows")
    place = next((i for i, row in enumerate(rows[:TITLE_LINES]) if _is_no_title(row)), 0)
    return under(file, separator, rows[place], rows[place + 1 :], comments=False)


def under(file: File, separator: str, header: Row, below: list[Row], comments: bool) -> TextTable:
    """The table that starts after this header."""
    names = header.cells
    if separator == BLANKS:
        return Spaced(file, names, header.next_line)
    absent = 0
    if below:
        # Empty columns at the right may be in the header alone, or in the rows alone.
        width = len(below[0].cells)
        if not any(names[width:]) and not any(any(row.cells[len(names) :]) for row in below):
            names = (names + [""] * width)[:width]
        if 1 < width < len(names) and _all_have_width(below, width):
            absent = len(names) - width  # some exports name last columns that no row has
    filled = {place for row in below for place, cell in enumerate(row.cells) if cell}
    empty = set(range(len(names))) - filled if below else set()
    return Delimited(
        file, separator, names, header.next_line, comments, empty_columns=empty, absent=absent
    )


def _all_have_width(rows: list[Row], width: int) -> bool:
    """Whether the rows have this width. One that the sample cuts within quotes tells nothing."""
    whole = [row for row in rows if not row.cells[-1].startswith('"')]
    return bool(whole) and all(len(row.cells) == width for row in whole)


def _may_be_data(row: Row, header: Row) -> bool:
    """A row above the header is skipped as a title only if it has another shape."""
    filled = sum(map(bool, row.cells))
    return filled == sum(map(bool, header.cells)) and any(map(str.isdigit, "".join(row.cells)))


def _is_no_title(row: Row) -> bool:
    first = row.cells[0]
    is_comment = first.startswith("#") and " " in first
    return any(row.cells[1:]) and not is_comment


def is_text(file: File) -> bool:
    """Whether a file is plain text, and not Parquet, a workbook or JSON."""
    return not (file.start.startswith((PARQUET_START, *WORKBOOK_STARTS)) or json_kind(file))


def open_source(source: Any, name: str, open_text: Callable[[File], Table]) -> Table:
    """A table from memory or from a file. The content tells the format, not the file's name."""
    if not is_file(source):
        table = from_memory(source, Origin(name))
        table.is_file = False
        return table
    file = open_file(source)
    if file.start.startswith(PARQUET_START):
        from ireval.sources.parquet import Parquet

        return Parquet(file)
    if file.start.startswith(WORKBOOK_STARTS):
        return _open_sheet(Sheet(file), open_text)
    if (kind := json_kind(file)) == "lines":
        return JsonLines(file)
    return from_memory(read_document(file), file.origin) if kind else open_text(file)


def _open_sheet(sheet: Sheet, open_text: Callable[[File], Table]) -> Table:
    table = open_text(sheet)
    # A single column may hold whole lines that were pasted in. Otherwise the cells are the fields.
    if isinstance(table, TextTable) and table.separator != "," and sheet.width > 1:
        raise sheet.origin.error("the columns are not clear. Name each of them in the first row.")
    table.description = "workbook"
    return table


def open_table(source: Any, expected: Collection[str] = (), name: str = "the table") -> Table:
    """A table with a header. Names that are `expected` in it help to find it below a title."""
    wanted = set(map(plain, expected))

    def open_text(file: File) -> Table:
        found = wanted and find_header(file, lambda cells: wanted <= set(map(plain, cells)), False)
        return found or first_row_table(file)

    return open_source(source, name, open_text)


@dataclass(frozen=True)
class Sample:
    """Each column's name, its path in a record, and its first cells as text.

    An empty cell is empty text, and a column of lists has their elements.
    """

    names: Sequence[str]
    paths: Sequence[Path]
    columns: Sequence[Sequence[str]]
    unordered: Collection[int] = ()  # the columns of sets

    def is_list(self, position: int) -> bool:
        return EACH in self.paths[position]

    def __str__(self) -> str:
        """For a question to the user: each column's name or number, and a few of its values."""
        lines = []
        for place, (name, cells) in enumerate(zip(self.names, self.columns, strict=True), 1):
            values = ", ".join(quote(cell, 24) for cell in list(dict.fromkeys(cells))[:3])
            kind = "lists of " if self.is_list(place - 1) else ""
            lines.append(f"\n  {quote(name) if name else place}: {kind}{values}")
        if len(lines) > COLUMNS_SHOWN:
            lines[COLUMNS_SHOWN:] = [f"\n  and {len(lines) - COLUMNS_SHOWN:,} more"]
        return f"The columns are:{''.join(lines)}\n"


def sample_of(table: Table) -> Sample:
    width = len(table.names)
    paths = table.paths or [(name,) for name in table.names]
    if isinstance(table, TextTable):
        lines = [line for line in table.file.head if line.number >= table.start]
        lines = [line for line in lines if not line.is_comment] or lines
        rows = [row.cells for row in rows_of(lines, table.separator)]
        rows = [row for row in rows if len(row) == width and row != table.names]
        return Sample(table.names, paths, list(zip(*rows, strict=True)) or [()] * width)
    columns = [_as_text(table.first_values(place), EACH in paths[place]) for place in range(width)]
    return Sample(table.names, paths, columns, table.unordered)


def _as_text(values: list[Any], are_lists: bool) -> list[str]:
    if are_lists:
        values = [each for own in values if own is not None for each in own[:20]]
    return ["" if value is None or _is_nan(value) else str(value) for value in values]


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and value != value
