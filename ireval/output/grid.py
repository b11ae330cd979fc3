"""A table as people read it, with marks and a caption, and how it is split to fit a width."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile
from unicodedata import combining, east_asian_width

IN_PERCENT = "Shares are in percent."

# Generous for the usual text fonts. Any other character is taken to be one em wide.
EMS = {
    character: size
    for characters, size in [
        (" .,:;!'|()[]-fijlrt", 0.4),
        ("0123456789abcdeghknopqsuvxyz/*?_↑↓†‡", 0.56),
        ("ABCDEFGHIJKLNOPQRSTUVXYZw@+=", 0.8),
    ]
    for character in characters
}


@dataclass
class Column:
    """A column of text.

    `best` and `second` hold the rows to highlight, and `marks` the rows' superscripts. `group` is
    a heading over adjacent columns that share it.
    """

    name: str
    cells: list[str]
    numeric: bool = False
    best: Collection[int] = ()
    marks: Mapping[int, str] = field(default_factory=dict)
    group: str = ""
    second: Collection[int] = ()
    is_percent: bool = False

    def highlighted(self, escape: Callable[[str], str], best: str, second: str) -> list[str]:
        """The cells, escaped for one format, with the best ones put in its `%s` templates."""
        cells = list(map(escape, self.cells))
        for rows, template in (self.best, best), (self.second, second):
            for row in rows:
                cells[row] = template % cells[row]
        return cells


@dataclass
class Grid:
    """A table of text, ready to be drawn in any of the formats that people read.

    `lead` says what the table shows, and stands between it and the caption. `label` is for LaTeX's
    references. The first `keys` columns name a row, and are repeated when the table is split.
    `sections` has the rows that start one, each with its heading, which may be empty.
    """

    columns: list[Column]
    title: str = ""
    caption: str = ""
    label: str = ""
    lead: str = ""
    keys: int = 1
    sections: Mapping[int, str] = field(default_factory=dict)

    def rows(self, start: int, stop: int) -> Grid:
        columns = [
            replace(
                column,
                cells=column.cells[start:stop],
                best=[row - start for row in column.best if start <= row < stop],
                second=[row - start for row in column.second if start <= row < stop],
                marks={
                    row - start: mark for row, mark in column.marks.items() if start <= row < stop
                },
            )
            for column in self.columns
        ]
        # A section that began earlier has its heading again.
        sections = {max(row - start, 0): own for row, own in self.sections.items() if row < stop}
        return replace(self, columns=columns, sections=sections)

    def in_sections(self, rows: Iterable[str], heading: Callable[[int, str], str]) -> list[str]:
        """The drawn rows, with what `heading` draws above each section."""
        lines = []
        for row, line in enumerate(rows):
            if row in self.sections and (row or self.sections[row]):
                lines.append(heading(row, self.sections[row]))
            lines.append(line)
        return lines

    @property
    def has_groups(self) -> bool:
        return any(column.group for column in self.columns)

    def groups(self) -> list[tuple[str, list[Column]]]:
        """Each run of adjacent columns with the same group."""
        runs = groupby(self.columns, lambda column: column.group)
        return [(group, list(columns)) for group, columns in runs]

    def legend(
        self,
        best: str = "The best value is in bold",
        second: str = ", and the second best underlined",
    ) -> str:
        """The caption, the unit, and a sentence on how the best values are highlighted."""
        sentences = [self.caption]
        if any(column.is_percent for column in self.columns):
            sentences.append(IN_PERCENT)
        if any(column.best or column.second for column in self.columns):
            has_second = any(column.second for column in self.columns)
            sentences.append(f"{best}{second if has_second else ''}.")
        return " ".join(filter(None, sentences))


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def ems(text: str) -> float:
    """An estimate of the width of text in a proportional font."""
    return sum(EMS.get(character, 1.0) for character in text)


def text_width(text: str) -> int:
    """The width of text in a terminal."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


def _character_width(character: str) -> int:
    if east_asian_width(character) in ("W", "F"):
        return 2
    return 0 if combining(character) else 1


def padded(cells: list[str], right: bool, width: int = 0) -> list[str]:
    """Cells of one width, which is at least `width`."""
    pad = str.rjust if right else str.ljust
    if "".join(cells).isascii():
        width = max([width, *map(len, cells)])
        return [pad(cell, width) for cell in cells]
    width = max([width, *map(text_width, cells)])
    return [pad(cell, width + len(cell) - text_width(cell)) for cell in cells]


def key_count(grid: Grid) -> int:
    """How many columns name a row: the keys, and any other text before the first number."""
    leading = len(list(takewhile(lambda column: not column.numeric, grid.columns)))
    return grid.keys if leading == len(grid.columns) else max(grid.keys, leading)


def split_to_fit(grid: Grid, width_of: Callable[[Grid], float], limit: float) -> list[Grid]:
    """The grid in parts that each repeat its keys. A group stays whole if it fits by itself."""
    count = key_count(grid)
    if len(grid.columns) <= count or width_of(grid) <= limit:
        return [grid]
    keys, rest = grid.columns[:count], replace(grid, columns=grid.columns[count:])
    key_width = width_of(replace(grid, columns=keys))

    def added_width(columns: list[Column]) -> float:
        return width_of(replace(grid, columns=keys + columns)) - key_width

    blocks = []
    for group, columns in rest.groups():
        if group and key_width + added_width(columns) <= limit:
            blocks.append(columns)
        else:
            blocks.extend([column] for column in columns)
    widths = list(map(added_width, blocks))

    def packed(room: float) -> list[list[Column]]:
        parts: list[list[Column]] = []
        used = 0.0
        for block, width in zip(blocks, widths, strict=True):
            if not parts or used + width > room:
                parts.append([])
                used = 0.0
            parts[-1].extend(block)
            used += width
        return parts

    # The least room that needs no more parts, so that the parts are about equally wide.
    room = limit - key_width
    fewest = len(packed(room))
    while room > 1 and len(packed(room - 1)) == fewest:
        room -= 1
    return [replace(grid, columns=keys + part) for part in packed(room)]
