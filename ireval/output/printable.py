"""What every result can do: print itself, and go to a file in any format."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ireval.errors import check_choice
from ireval.output.exact import as_csv, as_json, as_tsv
from ireval.output.grid import Grid
from ireval.output.readable import as_html, as_latex, as_markdown, as_terminal
from ireval.output.saving import whole_file
from ireval.typing import Format, choices
from ireval.util.tables import (
    Frame,
)

if TYPE_CHECKING:
    pass

EXTENSIONS = {".tsv": "tsv", ".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex"}
PREVIEW_ROWS = 60


class Printable(ABC):
    """A result. `details` adds its long table, such as the value of each query."""

    notes: list[str]
    settings: dict[str, Any]

    @abstractmethod
    def _tables(self, details: bool = False) -> dict[str, Frame]:
        """The result in long form. JSON holds every table."""

    @abstractmethod
    def _grids(self, details: bool = False) -> list[Grid]:
        """The result as people read it."""

    def _flat(self, details: bool = False) -> Frame:
        """The one table that tsv and csv hold."""
        return next(iter(self._tables(details).values()))

    def render(self, format: str = "table", *, details: bool = False) -> str:
        """The result as `table`, `tsv`, `csv`, `json`, `markdown` or `latex` text."""
        check_choice("format", format, choices(Format))
        if format == "json":
            return as_json(self.settings, self._tables(details))
        if format in ("tsv", "csv"):
            return (as_tsv if format == "tsv" else as_csv)(self._flat(details))
        draw = {"table": as_terminal, "markdown": as_markdown, "latex": as_latex}[format]
        grids = self._grids(details)
        # A LaTeX table floats away from its neighbours, so it keeps a caption that they share.
        return "\n".join(map(draw, grids if format == "latex" else captioned_once(grids)))

    def save(
        self, path: str | os.PathLike[str], format: str | None = None, *, details: bool = False
    ) -> None:
        """Write the result. Without a `format`, the file's extension chooses one."""
        format = format or EXTENSIONS.get(os.path.splitext(path)[1].lower(), "table")
        text = self.render(format, details=details)
        with whole_file(path) as stream:
            stream.write(text.encode(errors="backslashreplace"))

    def __str__(self) -> str:
        return self.render().rstrip("\n")

    def __repr__(self) -> str:
        return "\n".join(
            as_terminal(preview(grid)) for grid in captioned_once(self._grids())
        ).rstrip("\n")

    def _repr_html_(self) -> str:
        return "".join(as_html(preview(grid)) for grid in captioned_once(self._grids()))


def captioned_once(grids: list[Grid]) -> list[Grid]:
    """Neighbours with the same caption have it under the last of them."""
    following = [grid.caption for grid in grids[1:]] + [None]
    return [
        replace(grid, caption="") if grid.caption == caption else grid
        for grid, caption in zip(grids, following, strict=True)
    ]


def preview(grid: Grid, limit: int = PREVIEW_ROWS) -> Grid:
    rows = len(grid.columns[0].cells)
    if rows <= limit:
        return grid
    caption = f"The first {limit} of {rows:,} rows. {grid.caption}"
    return replace(grid.rows(0, limit), caption=caption.strip())
