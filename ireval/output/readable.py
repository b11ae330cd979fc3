"""A grid in Markdown and in HTML."""

from __future__ import annotations

from ireval.output.escapes import for_html, for_markdown
from ireval.output.grid import Column, Grid, ems, key_count, padded, text_width


def as_markdown(grid: Grid) -> str:
    columns = map(_markdown_column, grid.columns)
    header, rule, *rows = (f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True))

    def heading(_: int, name: str) -> str:
        return f"| {f'*{for_markdown(name)}*' if name else ''} |" + " |" * (len(grid.columns) - 1)

    table = "\n".join([header, rule, *grid.in_sections(rows, heading)])
    title = f"**{for_markdown(grid.title)}**" if grid.title else ""
    below = map(for_markdown, [grid.lead, grid.legend()])
    return "\n\n".join(filter(None, [title, table, *below])) + "\n"


def _markdown_column(column: Column) -> list[str]:
    """The name, the rule and the cells. Markdown has one header row, so a name has its group."""
    # GitHub drops <u>, but underlines <ins>.
    cells = column.highlighted(str if column.numeric else for_markdown, "**%s**", "<ins>%s</ins>")
    if column.numeric and column.marks:
        # Marks would push right-aligned digits aside. Spaces as wide as a digit align them instead.
        longest = max(map(len, column.cells))
        for row, value in enumerate(column.cells):
            if value:
                cells[row] = "&numsp;" * (longest - len(value)) + cells[row]
    for row, mark in column.marks.items():
        cells[row] += f"<sup>{for_markdown(mark)}</sup>"
    right = column.numeric and not column.marks
    name = "<br>".join(for_markdown(part) for part in (column.group, column.name) if part)
    name, *cells = padded([name, *cells], right)
    return [name, "-" * max(text_width(name) - 1, 1) + (":" if right else "-"), *cells]


def as_html(grid: Grid) -> str:
    keys = key_count(grid)
    columns = [_html_column(column, place < keys) for place, column in enumerate(grid.columns)]
    header, *rows = (f"<tr>{''.join(cells)}</tr>" for cells in zip(*columns, strict=True))
    lines = ["<table>"]
    if grid.title:
        lines.append(f'<caption style="text-align:left"><b>{for_html(grid.title)}</b></caption>')
    if grid.has_groups:
        groups = grid.groups()
        lines.append("".join(f'<colgroup span="{len(span)}"></colgroup>' for _, span in groups))
        header = (
            f"<tr>{''.join(_html_heading(name, len(span)) for name, span in groups)}</tr>{header}"
        )
    rows = grid.in_sections(rows, lambda row, name: _html_section(row, name, len(columns)))
    lines += [f"<thead>{header}</thead><tbody>", *rows, "</tbody></table>"]
    if grid.lead:
        lines.append(f'<p class="lead">{for_html(grid.lead)}</p>')
    if key := grid.legend():
        lines.append(f'<p class="key"><small>{for_html(key)}</small></p>')
    return "\n".join(lines) + "\n"


def _html_section(row: int, name: str, span: int) -> str:
    style = "text-align:left;font-weight:normal;font-style:italic"
    heading = (
        f'<tr><th scope="rowgroup" colspan="{span}" style="{style}">{for_html(name)}</th></tr>'
    )
    return ('</tbody><tbody style="border-top:1px solid">' if row else "") + (name and heading)


def _html_heading(group: str, span: int) -> str:
    if not group:
        return f'<td colspan="{span}"></td>'
    return f'<th scope="colgroup" colspan="{span}" style="text-align:center">{for_html(group)}</th>'


def _html_column(column: Column, is_key: bool) -> list[str]:
    texts = [for_html(column.name), *column.highlighted(for_html, "<b>%s</b>", "<u>%s</u>")]
    if column.marks:
        # Every cell leaves the same room for its mark, so the decimals stay aligned.
        room = 1.1 * max(map(ems, column.marks.values()))
        box = f"display:inline-block;min-width:{room:.1f}em;text-align:left;white-space:nowrap"
        marks = ["", *(column.marks.get(row, "") for row in range(len(column.cells)))]
        texts = [
            f'{text}<sup style="{box}">{for_html(mark)}</sup>'
            for text, mark in zip(texts, marks, strict=True)
        ]
    name, *cells = texts
    style = "text-align:right;white-space:nowrap" if column.numeric else "text-align:left"
    cell = '<td style="{}">{}</td>'
    if is_key:
        cell = '<th scope="row" style="{};font-weight:normal">{}</th>'  # bold is for the best
    header = f'<th scope="col" style="{style}">{name}</th>'
    return [header, *(cell.format(style, text) for text in cells)]
