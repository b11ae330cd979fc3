"""A grid as plain text, which on a terminal is coloured and fits the width."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

from ireval.output.escapes import for_terminal
from ireval.output.grid import Column, Grid, padded, split_to_fit, text_width

CAPTION_WIDTH = 100
NARROWEST_TEXT = 20
MARK_ROOM = 8  # beside a heading, for the gap and the marks below it
GAP = "  "
BOLD_GREEN, UNDERLINE, RESET = "\x1b[1;32m", "\x1b[4m", "\x1b[0m"


@dataclass(frozen=True)
class Screen:
    """What a terminal can show. A file or a pipe has no width and no colour."""

    width: int | None = None
    colour: bool = False


PLAIN = Screen()


def as_terminal(grid: Grid, screen: Screen = PLAIN) -> str:
    grid = replace(grid, columns=list(map(_escaped, grid.columns)))
    parts = _fitted(grid, screen.width, screen.colour) if screen.width else [grid]
    table = "\n\n".join("\n".join(_lines(part, screen.colour)) for part in parts)
    if screen.colour:
        key = grid.legend("Best in bold", ", second underlined")
    else:
        key = grid.legend("[Best]", ", (second best)")
    title = [for_terminal(grid.title)] if grid.title else []
    if screen.width:
        title = textwrap.wrap("".join(title), screen.width)
    wrap = partial(textwrap.wrap, width=min(screen.width or CAPTION_WIDTH, CAPTION_WIDTH))
    below = wrap(for_terminal(grid.lead)) + wrap(for_terminal(key))
    return "\n".join([*title, table, *below]) + "\n"


def _escaped(column: Column) -> Column:
    return replace(
        column,
        name=for_terminal(column.name),
        group=for_terminal(column.group),
        cells=column.cells if column.numeric else list(map(for_terminal, column.cells)),
        marks={row: for_terminal(mark) for row, mark in column.marks.items()},
    )


def _lines(grid: Grid, colour: bool) -> list[str]:
    headings, drawn = [], []
    for group, columns in grid.groups():
        rest = [_drawn(column, colour) for column in columns[1:]]
        rest_width = sum(len(GAP) + text_width(cells[0]) for cells in rest)
        first = _drawn(columns[0], colour, text_width(group) - rest_width)
        drawn += [first, *rest]
        headings.append(_heading(group, text_width(first[0]) + rest_width))
    lines = [GAP.join(cells).rstrip() for cells in zip(*drawn, strict=True)]
    lines[2:] = grid.in_sections(lines[2:], _section)
    return [GAP.join(headings).rstrip(), *lines] if grid.has_groups else lines


def _section(row: int, name: str) -> str:
    """A section's heading. All but the first follow an empty line."""
    return f"\n{for_terminal(name)}" if row and name else for_terminal(name)


def _heading(group: str, width: int) -> str:
    """The name of a group, in a rule that spans its columns."""
    spare = width - text_width(group)
    if not group or spare < 4:
        return " " * spare + group
    return f" {group} ".center(len(group) + spare, "-")


def _drawn(column: Column, colour: bool, width: int = 0) -> list[str]:
    """The name, a rule and the cells. What follows a number is padded, so the digits line up."""
    cells, after = column.cells, [""] * len(column.cells)
    if not colour and (column.best or column.second or column.marks):
        cells, after = list(cells), [" "] * len(cells)
        for rows, (opening, closing) in (column.second, "()"), (column.best, "[]"):
            for row in rows:
                cells[row], after[row] = opening + column.cells[row], closing
    for row, mark in column.marks.items():
        after[row] += mark
    after = ["", *after]
    if column.numeric:
        after = padded(after, right=False)
    joined = [cell + end for cell, end in zip([column.name, *cells], after, strict=True)]
    name, *cells = padded(joined, column.numeric, width)
    if colour:
        for rows, code in (column.second, UNDERLINE), (column.best, BOLD_GREEN):
            for row in rows:
                value = column.cells[row]
                cells[row] = cells[row].replace(value, code + value + RESET, 1)
    return [name, "-" * text_width(name), *cells]


def _fitted(grid: Grid, width: int, colour: bool) -> list[Grid]:
    """Narrow the columns of text, and split the table if that is not enough."""

    def width_of(part: Grid) -> int:
        rule = 2 if part.has_groups else 1
        return len(_lines(part, colour)[rule])

    excess = width_of(grid) - width
    if excess <= 0:
        return [grid]
    texts = [max(map(text_width, [c.name, *c.cells])) for c in grid.columns if not c.numeric]
    for limit in range(width, NARROWEST_TEXT - 1, -1):
        if sum(max(text - limit, 0) for text in texts) >= excess:
            return split_to_fit(_narrowed(grid, limit, width), width_of, width)
    limit = max(width // 4, NARROWEST_TEXT)
    heading_limit = max(width - limit - MARK_ROOM, NARROWEST_TEXT // 2)
    return split_to_fit(_narrowed(grid, limit, heading_limit), width_of, width)


def _narrowed(grid: Grid, limit: int, heading_limit: int) -> Grid:
    """The grid with no text wider than `limit`. A wrapped cell continues in the rows below."""
    wrapped = [
        [[cell] for cell in column.cells] if column.numeric else _wrapped(column.cells, limit)
        for column in grid.columns
    ]
    heights = [max(map(len, row)) for row in zip(*wrapped, strict=True)]
    starts = [0, *accumulate(heights)]
    names = _short_forms([column.name for column in grid.columns], heading_limit)
    groups = _short_forms([column.group for column in grid.columns], heading_limit)
    columns = []
    for column, cells in zip(grid.columns, wrapped, strict=True):
        lines = []
        for cell, height in zip(cells, heights, strict=True):
            lines += cell + [""] * (height - len(cell))
        moved = replace(
            column,
            name=names[column.name],
            group=groups[column.group],
            cells=lines,
            best=[starts[row] for row in column.best],
            second=[starts[row] for row in column.second],
            marks={starts[row]: mark for row, mark in column.marks.items()},
        )
        columns.append(moved)
    sections = {starts[row]: name for row, name in grid.sections.items()}
    return replace(grid, columns=columns, sections=sections)


def _wrapped(cells: list[str], limit: int) -> list[list[str]]:
    """The lines of each cell. Long names are shortened, and sentences are wrapped."""
    short = _short_forms([word for cell in cells for word in cell.split()], limit)
    wrapped = []
    for cell in cells:
        if text_width(cell) > limit:
            cell = " ".join(short[word] for word in cell.split())
        if text_width(cell) <= limit:
            wrapped.append([cell])
        else:
            characters = limit if text_width(cell) <= len(cell) else limit // 2
            wrapped.append(textwrap.wrap(cell, characters, break_on_hyphens=False) or [""])
    return wrapped


def _short_forms(names: list[str], limit: int) -> dict[str, str]:
    """Each name without its middle, unless two names would then look the same."""
    short = {name: _without_middle(name, limit) for name in names}
    if len(set(short.values())) < len(short):
        return {name: name for name in names}
    return short


def _without_middle(name: str, limit: int) -> str:
    shown, kept = name, limit
    while text_width(shown) > limit:
        kept -= 1
        shown = name[: kept - kept // 2] + "…" + name[len(name) - kept // 2 :]
    return shown
