"""A grid for the terminal, Markdown, LaTeX and HTML."""

from __future__ import annotations

import textwrap
from dataclasses import replace
from unicodedata import combining, east_asian_width

from ireval.output.escapes import for_html, for_latex, for_markdown, for_terminal
from ireval.output.grid import Column, Grid

CAPTION_WIDTH = 100
LATEX_ROWS = 36


def as_terminal(grid: Grid) -> str:
    plain = replace(grid, columns=list(map(_with_inline_marks, grid.columns)))
    columns = _aligned(plain, plain.shown(for_terminal, "%s", str))
    header, *rows = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
    rule = "  ".join("-" * _width(cells[0]) for cells in columns)
    caption = textwrap.wrap(for_terminal(grid.legend("brackets")), CAPTION_WIDTH)
    title = [for_terminal(grid.title)] if grid.title else []
    return "\n".join([*title, header, rule, *rows, *caption]) + "\n"


def as_markdown(grid: Grid) -> str:
    columns = _aligned(grid, grid.shown(for_markdown, "**%s**", "<sup>{}</sup>".format))
    for cells, column in zip(columns, grid.columns, strict=True):
        cells.insert(1, "-" * max(_width(cells[0]) - 1, 1) + (":" if column.numeric else "-"))
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True))
    title = f"**{for_markdown(grid.title)}**" if grid.title else ""
    return "\n\n".join(filter(None, [title, table, for_markdown(grid.legend("bold"))])) + "\n"


def as_latex(grid: Grid) -> str:
    """A table cannot break across pages, so a long one becomes several."""
    starts = range(LATEX_ROWS, len(grid.columns[0].cells), LATEX_ROWS)
    title = f"{grid.title}, continued" if grid.title else "Continued"
    rest = [
        replace(grid.rows(start, start + LATEX_ROWS), title=title, caption="") for start in starts
    ]
    # LaTeX holds only so many floats at once.
    return "\\clearpage\n".join(map(_latex_table, [grid.rows(0, LATEX_ROWS), *rest]))


def _latex_table(grid: Grid) -> str:
    def superscript(text: str) -> str:
        raised = rf"\textsuperscript{{{for_latex(text)}}}"
        return rf"\rlap{{{raised}}}" if len(text) == 1 else raised  # the digits stay aligned

    columns = grid.shown(for_latex, r"\textbf{%s}", superscript)
    for cells, column in zip(columns, grid.columns, strict=True):
        if column.numeric:
            cells[1:] = [_latex_number(cell) for cell in cells[1:]]
    header, *rows = (
        " & ".join(cells) + r" \\" for cells in zip(*_aligned(grid, columns), strict=True)
    )
    caption = grid.legend("bold")
    if grid.title:
        caption = f"{grid.title}. {caption}".rstrip()
    alignment = "".join("r" if column.numeric else "l" for column in grid.columns)
    is_wide = len(grid.columns) > 6
    lines = [
        r"\begin{table}",
        r"\centering\scriptsize\setlength{\tabcolsep}{4pt}" if is_wide else r"\centering",
        rf"\caption{{{for_latex(caption)}}}\smallskip" if caption else "",
        rf"\makebox[\linewidth]{{\begin{{tabular}}{{{alignment}}}",
        *[r"\toprule", header, r"\midrule", *rows, r"\bottomrule"],
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(filter(None, lines)) + "\n"


def as_html(grid: Grid) -> str:
    sides = ["right" if column.numeric else "left" for column in grid.columns]

    def row(cells: tuple[str, ...], tag: str) -> str:
        pairs = zip(sides, cells, strict=True)
        inner = "".join(f'<{tag} style="text-align:{side}">{cell}</{tag}>' for side, cell in pairs)
        return f"<tr>{inner}</tr>"

    header, *rows = zip(*grid.shown(for_html, "<b>%s</b>", "<sup>{}</sup>".format), strict=True)
    body = "\n".join(row(cells, "td") for cells in rows)
    title, caption = for_html(grid.title), for_html(grid.legend("bold"))
    html = f"<table><thead>{row(header, 'th')}</thead><tbody>\n{body}\n</tbody></table>\n"
    if title:
        html = f"<p><b>{title}</b></p>\n{html}"
    if caption:
        html += f"<p><small>{caption}</small></p>\n"
    return html


def _with_inline_marks(column: Column) -> Column:
    """The marks as plain text, padded so that the digits stay under one another."""
    if not column.best and not column.marks:
        return column
    room = max(map(len, column.marks.values()), default=0)
    cells = [
        (f"[{cell}]" if row in column.best else f"{cell} ") + column.marks.get(row, "").ljust(room)
        for row, cell in enumerate(column.cells)
    ]
    return Column(column.name + " " * (room + 1), cells, column.numeric)


def _latex_number(cell: str) -> str:
    return cell.replace("%", r"\%").replace("-", "$-$").replace("[", "{[}")


def _aligned(grid: Grid, columns: list[list[str]]) -> list[list[str]]:
    """Pad each column's cells to one width: numbers to the right, text to the left."""
    aligned = []
    for cells, column in zip(columns, grid.columns, strict=True):
        pad = str.rjust if column.numeric else str.ljust
        if "".join(cells).isascii():
            width = max(map(len, cells))
            aligned.append([pad(cell, width) for cell in cells])
        else:
            width = max(map(_width, cells))
            aligned.append([pad(cell, width + len(cell) - _width(cell)) for cell in cells])
    return aligned


def _width(text: str) -> int:
    """The width of text in a terminal."""
    return sum(map(_character_width, text))


def _character_width(character: str) -> int:
    if east_asian_width(character) in ("W", "F"):
        return 2
    return 0 if combining(character) else 1
