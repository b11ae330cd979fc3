"""A grid as LaTeX tables that fit the page, in one column or two."""

from __future__ import annotations

import re
from dataclasses import replace

from ireval.output.escapes import Typeset, for_latex, for_terminal
from ireval.output.grid import Column, Grid, ems, padded, split_to_fit

PAGE_ROWS = 36
# Widths in points. The first two are the narrowest usual ones: a column of acmart's sigconf, and
# the page of llncs. A table wider than the last would be too small to read once it was scaled.
COLUMN_WIDTH, PAGE_WIDTH, WIDEST = 240, 345, 680
FONT_SIZE, MARK_SIZE, COLUMN_GAP = 10, 8, 8
NOTE_TYPE = r"\fontsize{7}{8.5}\selectfont\raggedright"  # \footnotesize is not small in llncs
SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
TINY_WITHOUT_GRAPHICX = r"\providecommand{\resizebox}[3]{\tiny\setlength{\tabcolsep}{2pt}#3}"


def as_latex(grid: Grid) -> str:
    """A table cannot break across pages, so one that is too long or wide becomes several."""
    title = f"{grid.title.removesuffix('.')}, continued" if grid.title else "Continued"
    pages: list[str] = []
    for start in range(0, len(grid.columns[0].cells) or 1, PAGE_ROWS):
        parts = split_to_fit(grid.rows(start, start + PAGE_ROWS), _width, WIDEST)
        tables = [replace(part, title=title, label="") for part in parts]
        if not pages:
            tables[0] = parts[0]
        pages.append("".join(map(_table, tables)))
    lead = f"% {for_terminal(grid.lead)}\n" if grid.lead else ""
    # LaTeX holds only so many floats at once.
    return "\\clearpage\n".join(pages) + lead


def _table(grid: Grid) -> str:
    width = _width(grid)
    environment = "table" if width <= COLUMN_WIDTH else "table*"
    # Without a title, the key is all that there is to caption the table with.
    caption, note = (grid.title, grid.legend()) if grid.title else (grid.legend(), "")
    lines = [rf"\begin{{{environment}}}", r"\centering"]
    if caption or grid.label:
        lines.append(rf"\caption{{{for_latex(caption)}}}{_label(grid.label)}\smallskip")
    lines.append(rf"\small\setlength{{\tabcolsep}}{{{COLUMN_GAP // 2}pt}}")
    if width <= PAGE_WIDTH:
        lines.append(_tabular(grid))
    else:
        lines += [TINY_WITHOUT_GRAPHICX, SHRINK_TO_FIT, _tabular(grid) + "}"]
    if note:
        lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{{NOTE_TYPE} {for_latex(note)}}}")
    return "\n".join([*lines, rf"\end{{{environment}}}"]) + "\n"


def _label(label: str) -> str:
    """A label cannot be escaped, so what LaTeX would misread becomes a hyphen."""
    name = re.sub(r"[\\{}%#~^$&]", "-", for_terminal(label))
    return rf"\label{{{name}}}" if name else ""


def _tabular(grid: Grid) -> str:
    columns = [padded(_cells(column), right=False) for column in grid.columns]
    header, *rows = (" & ".join(cells) + r" \\" for cells in zip(*columns, strict=True))
    alignment = "".join(map(_alignment, grid.columns))
    span = sum(2 if _has_mark_column(column) else 1 for column in grid.columns)

    def heading(row: int, name: str) -> str:
        text = rf"\multicolumn{{{span}}}{{l}}{{\textit{{{for_latex(name)}}}}} \\"
        return "\n".join(filter(None, [r"\midrule" if row else "", name and text]))

    lines = [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        *_headings(grid),
        *[header, r"\midrule", *grid.in_sections(rows, heading), r"\bottomrule"],
        r"\end{tabular}",
    ]
    return "\n".join(lines)


def _has_mark_column(column: Column) -> bool:
    """The marks of numbers get a column of their own, which keeps the decimals aligned."""
    return column.numeric and bool(column.marks)


def _alignment(column: Column) -> str:
    if _has_mark_column(column):
        return "r@{}l"
    return "r" if column.numeric else "l"


def _headings(grid: Grid) -> list[str]:
    """The row of the groups' names, and the rules below them."""
    if not grid.has_groups:
        return []
    names, rules, last = [], [], 0
    for group, columns in grid.groups():
        span = sum(2 if _has_mark_column(column) else 1 for column in columns)
        names.append(rf"\multicolumn{{{span}}}{{c}}{{{for_latex(group)}}}")
        if group:
            rules.append(rf"\cmidrule(lr){{{last + 1}-{last + span}}}")
        last += span
    return [" & ".join(names) + r" \\", " ".join(rules)]


def _cells(column: Column) -> list[str]:
    escape = _number if column.numeric else for_latex
    name = for_latex(column.name)
    cells = column.highlighted(escape, r"\textbf{%s}", r"\underline{%s}")
    if _has_mark_column(column):
        cells = [f"{cell} &" for cell in padded(cells, right=True)]
        is_long = ems(column.name) > max(map(ems, column.cells))
        name = rf"\multicolumn{{2}}{{l}}{{{name}}}" if is_long else f"{name} &"
    for row, mark in column.marks.items():
        cells[row] += rf"\textsuperscript{{{for_latex(mark)}}}"
    return [name, *cells]


def _number(cell: str) -> str:
    return for_latex(cell).replace("-", "$-$")


def _width(grid: Grid) -> float:
    """An estimate in points, which errs on the wide side."""
    width = sum(
        max(FONT_SIZE * ems(group) + COLUMN_GAP, sum(map(_column_width, columns)))
        for group, columns in grid.groups()
    )
    return max([width, *(FONT_SIZE * ems(name) + COLUMN_GAP for name in grid.sections.values())])


def _column_width(column: Column) -> float:
    values = FONT_SIZE * max(map(_ems, column.cells), default=0)
    marks = MARK_SIZE * max(map(ems, column.marks.values()), default=0)
    return max(FONT_SIZE * _ems(column.name), values + marks) + COLUMN_GAP


def _ems(text: str) -> float:
    """In raw LaTeX, each command is taken to be one symbol."""
    return ems(re.sub(r"\\[a-zA-Z]+", "M", text.latex) if isinstance(text, Typeset) else text)
