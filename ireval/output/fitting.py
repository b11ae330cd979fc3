"""How wide text is, and how a grid is split to fit a width."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from unicodedata import combining, east_asian_width

from ireval.output.grid import Column, Grid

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
