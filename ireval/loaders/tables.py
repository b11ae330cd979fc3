"""Opening a source as a table of qrels or of a run, with the role of each column."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

import pyarrow as pa

from ireval.errors import quote
from ireval.loaders import layouts
from ireval.loaders.roles import (
    KNOWN,
    ROLES,
    Kind,
    Roles,
    by_name,
    by_position,
    how_to_name,
    names_a_pair,
    parse_columns,
    role_of,
)
from ireval.sources.delimited import Delimited
from ireval.sources.files import File, Line
from ireval.sources.header import BLANKS, TextTable, find_header, rows_of, separators, under
from ireval.sources.opening import open_source
from ireval.sources.spaced import Spaced, split
from ireval.sources.table import Table, plain
from ireval.typing import Columns

Given = list[str] | dict[str, str] | None


class Layout(NamedTuple):
    table: Table
    roles: Roles
    presumes_ranks: bool = False


def open_layout(source: Any, kind: Kind, columns: Columns | None) -> Layout:
    given = parse_columns(columns)
    table = open_source(source, f"the {kind}", lambda file: _open_text(file, kind, given))
    if isinstance(given, list):
        return Layout(table, by_position(given, table, kind))
    if given or any(table.names):
        return Layout(table, by_name(table, kind, given or {}))
    words = _tell_layout(table, kind)
    return Layout(table, by_position(words.split(), table, kind), words == layouts.PRESUMED_RANKS)


def is_headless(file: File) -> bool:
    """Whether a text file starts with blank-separated data, as TREC's files do."""
    lines = data_lines(file, 1)
    fields = split(lines[0].text)
    return (
        len(fields) > 2
        and _separator(lines, None) == BLANKS
        and not _are_words(fields[-1:])
        and "," not in lines[0].text.partition(" ")[0]
    )


def _open_text(file: File, kind: Kind, given: Given) -> Table:
    lines = data_lines(file, 1)
    mapped = (
        {plain(name) for pair in given.items() for name in pair}
        if isinstance(given, dict)
        else set()
    )

    def is_header(cells: list[str]) -> bool:
        names_mapped = len(cells) > 1 and (mapped - {""}) & set(map(plain, cells))
        names_ids = any(plain(cell).endswith("id") and role_of(cell, kind) for cell in cells)
        return bool(names_mapped or names_a_pair(cells, kind)) and (names_ids or _are_words(cells))

    if _is_trec(lines, kind):
        return headless(file, lines, _separator(lines, given))
    if table := find_header(file, is_header, comments=True):
        below = data_lines(file, table.start)
        fits = all(
            len(row.cells) == len(table.names) for row in rows_of(below[:1], table.separator)
        )
        return table if fits or not _is_trec(below, kind) else headless(file, below, BLANKS)

    separator = _separator(lines, given)
    first, *rest = rows_of(lines, separator) or rows_of(lines, BLANKS)
    has_name = bool(KNOWN & set(map(plain, first.cells)))
    if rest and _are_words(first.cells) and (has_name or not _are_words(rest[0].cells)):
        below = data_lines(file, first.next_line)
        is_trec = _is_trec(below, kind) and not _contradicts_trec(first.cells, rest[0].cells, kind)
        if has_name and is_trec and not isinstance(given, dict):
            return headless(file, below, BLANKS)
        if len(first.cells) == len(rest[0].cells) and (has_name or given or separator != BLANKS):
            return under(file, separator, first, rest, comments=True)
    if (
        separator != BLANKS
        and len(first.cells) > 2
        and first.cells == list(map(str, range(len(first.cells))))
    ):
        raise file.origin.error(
            "this may be pandas' header for unnamed columns. Name them, or write no header.",
            lines[0].number,
        )
    return headless(file, lines, separator)


def headless(file: File, lines: list[Line], separator: str) -> Table:
    first = rows_of(lines, separator)[:1] or rows_of(lines, BLANKS)
    names = [""] * len(first[0].cells)
    above = [line for line in file.head if line.number < lines[0].number and not line.is_comment]
    start = above[-1].number + 1 if above else 1
    if separator == BLANKS:
        return Spaced(file, names, start)
    return Delimited(file, separator, names, start, comments=True)


def _tell_layout(table: Table, kind: Kind) -> str:
    if not isinstance(table, TextTable):
        return _tuples_layout(table, kind)
    lines = data_lines(table.file, table.start)
    rows = [row.cells for row in rows_of(lines, table.separator)]
    width = len(table.names)
    sample = [cells for cells in rows if len(cells) == width]
    shown = f"Found {width} field{'s' * (width != 1)}: {quote(lines[0].text.strip())}."
    try:
        if not sample:
            raise layouts.Unclear("the rows are empty.")
        usual = Counter(map(len, rows)).most_common(1)[0][0]
        if usual != width and len(sample) == 1 and len(rows) > 2:
            raise table.origin.error(
                f"the lines below have {usual} fields. {shown} Is it cut short, or is a blank in "
                "an id? If it is a title, remove it or start it with #.",
                lines[0].number,
            )
        if table.separator == BLANKS and _tabs_disagree(lines, sample):
            raise layouts.Unclear("tabs and blanks split the lines in different ways.")
        return layouts.qrels_layout(sample) if kind == "qrels" else layouts.run_layout(sample)
    except layouts.Unclear as reason:
        raise table.origin.error(
            f"{reason} {shown} {how_to_name(kind)}", lines[0].number, "layout"
        ) from None


def _tuples_layout(table: Table, kind: Kind) -> str:
    width = len(table.names)
    if kind == "qrels" and width in (2, 3):
        return " ".join(ROLES[kind][:width])
    if kind == "run" and width == 3:
        third = next(table.parts({"third": 2}))().columns["third"]
        return (
            layouts.PRESUMED_RANKS if pa.types.is_integer(third.type) else "query_id doc_id score"
        )
    raise table.origin.error(f"the rows have {width} fields and no names. {how_to_name(kind)}")


def data_lines(file: File, start: int) -> list[Line]:
    lines = [
        line
        for line in file.head
        if line.number >= start and not line.is_comment and split(line.text)
    ]
    if not lines:
        raise file.origin.error("the file holds no data, only comments or a header")
    return lines


def _separator(lines: list[Line], given: Given) -> str:
    """Blanks, unless the first field holds another separator or only tabs fit `columns`."""
    fields = split(lines[0].text)
    fits_tabs = isinstance(given, list) and all(
        line.text.count("\t") + 1 == len(given) for line in lines
    )
    if fits_tabs and any(len(split(line.text)) != len(given or ()) for line in lines):
        return "\t"
    if any(mark in fields[0] for mark in ",;") and (len(fields) < 3 or fields[0][-1] in ",;"):
        return separators(lines)[0]
    return BLANKS


def _are_words(cells: list[str]) -> bool:
    """Whether no cell is a number or a grade, but for the 0 that a header copies from TREC."""
    others = [cell for place, cell in enumerate(cells) if (place, cell) != (1, "0")]
    return all(layouts.number(cell.removeprefix("L")) is None for cell in others)


def _is_trec(lines: list[Line], kind: Kind) -> bool:
    """Whether the lines have TREC's layout beyond doubt, whatever a header calls the columns."""
    fields = split(lines[0].text)
    fits = len(fields) == 4 if kind == "qrels" else len(fields) >= 5
    return fits and fields[1] in ("0", "Q0") and not _are_words(fields)


def _contradicts_trec(header: list[str], row: list[str], kind: Kind) -> bool:
    usual = layouts.TREC[kind].split()
    roles = [role_of(name, kind) for name in header] if len(header) == len(row) else []
    return any(role in usual and usual.index(role) != place for place, role in enumerate(roles))


def _tabs_disagree(lines: list[Line], sample: layouts.Sample) -> bool:
    """Whether tabs alone give another layout, as they do when every id has a blank in it."""
    tabbed = [line.text.strip().split("\t") for line in lines]
    width = len(tabbed[0])
    if not 1 < width < len(sample[0]) or any(len(cells) != width for cells in tabbed):
        return False
    if len(sample[0]) <= 4:
        return not {row[1] for row in sample} <= {"0", "Q0"}
    return (
        width > 4
        and " " in tabbed[0][2].strip()
        and None not in map(layouts.number, tabbed[0][3:5])
    )
