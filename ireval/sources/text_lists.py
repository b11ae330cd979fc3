"""Columns whose cells hold lists as text, as JSON or pandas writes them."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from ireval.errors import quote
from ireval.sources.frames import Path, dotted, paths_in, picked, python_column
from ireval.sources.opening import Sample
from ireval.sources.table import Part, Table

STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# NumPy writes blanks where Python has commas, and Python would join two such strings into one.
ELEMENT = re.compile(rf"(?s)(?:np\.\w+\()?({STRING}|[\w.+-]+|[\]}}])(\)?)(\s+(?=[^\s,:\]}})]))?")


def as_list(cell: str) -> list[Any] | None:
    """The list that a cell spells, if it does."""

    def plain(found: re.Match[str]) -> str:
        closing = "" if found[0].startswith("np.") else found[2]
        return found[1] + closing + ("," if found[3] else "")

    if not cell.startswith("["):
        return None
    with suppress(ValueError, RecursionError):
        return list(json.loads(cell))
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        values = ast.literal_eval(ELEMENT.sub(plain, cell))
        if isinstance(values, list) and ... not in values:
            return values
    return None


class TextLists(Table):
    """A table in which such columns are lists. They are parsed only if they are read."""

    def __init__(self, table: Table, sample: Sample) -> None:
        self.table, self.origin, self.description = table, table.origin, table.description
        self.is_file, self.is_python = table.is_file, True
        self._columns: list[tuple[int, Path | None, list[Any]]] = []
        self.paths, self.names = [], []
        for place, cells in enumerate(sample.columns):
            lists = [as_list(cell) for cell in cells if cell]
            if sample.is_list(place) or not any(lists) or 2 * lists.count(None) >= len(lists):
                values = [cells] if sample.is_list(place) else list(cells)
                self._add(sample.paths[place], (place, None, values))
                continue
            for path in paths_in(filter(None, lists)):
                values = [picked(own, path) for own in lists]
                self._add((*sample.paths[place], *path), (place, path, values))

    def _add(self, path: Path, column: tuple[int, Path | None, list[Any]]) -> None:
        self.paths = [*self.paths, path]
        self.names.append(dotted(path))
        self._columns.append(column)

    def first_values(self, position: int) -> list[Any]:
        return self._columns[position][2]

    def parts(
        self, wanted: Mapping[str, int], numbers: Collection[str] = ()
    ) -> Iterator[Callable[[], Part]]:
        self.table.hash_lines = self.hash_lines
        places = {key: self._columns[position][0] for key, position in wanted.items()}
        numbers = [key for key in numbers if self._columns[wanted[key]][1] is None]
        return (partial(self._part, job, wanted) for job in self.table.parts(places, numbers))

    def _part(self, job: Callable[[], Part], wanted: Mapping[str, int]) -> Part:
        columns, lines = job()
        for key, position in wanted.items():
            if (path := self._columns[position][1]) is not None:
                cells = zip(columns[key].to_pylist(), lines.tolist(), strict=True)
                lists = [self._list(cell, line) if cell else None for cell, line in cells]
                columns[key] = python_column(lists, path, self.names[position], self.origin)
        return Part(columns, lines)

    def _list(self, cell: str, line: int) -> list[Any]:
        if (values := as_list(cell)) is None:
            raise self.origin.error(f"expected a whole list, but found {quote(cell)}", line)
        return values
