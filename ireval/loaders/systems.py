"""A table of facts about systems: their labels and groups, published values and any others."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar

from ireval.errors import InputError, examples, quote
from ireval.options import Loaded
from ireval.options.analysis import SystemOptions
from ireval.sources.cells import as_numbers, not_a_number
from ireval.sources.files import Origin, is_file, open_file
from ireval.sources.opening import open_table
from ireval.sources.table import find_column, plain
from ireval.util import arrow

Group = TypeVar("Group", bound=SystemOptions)

ROLES = ("system", "label", "latex", "group")
ABSENT = ("-", "--", "–", "—", "n/a", "N/A", "NA", "nan", "NaN")  # as people type a missing number


@dataclass(frozen=True)
class Systems(Loaded):
    """`cells` has each system's cells that are not empty, by column, in the order of the file."""

    name: str
    origin: Origin
    columns: list[str]
    cells: dict[str, dict[str, str]]
    lines: dict[str, int]
    sha256: dict[str, str]

    def label(self, system: str) -> str:
        return self.cells[system].get("label", system)

    def latex(self, system: str) -> str:
        return self.cells[system].get("latex", "")

    def group(self, system: str) -> str:
        return unicodedata.normalize("NFC", self.cells[system].get("group", ""))

    def numbers(self, column: str) -> dict[str, float]:
        """The values of the systems that have one in this column."""
        cells = self._filled(column)
        values = as_numbers(arrow.from_strings(list(cells.values()))).tolist() if cells else []
        for (system, cell), value in zip(cells.items(), values, strict=True):
            if not math.isfinite(value):
                message = not_a_number(f"value of {quote(column)}", cell)
                raise self.origin.error(message, self.lines[system])
        return dict(zip(cells, values, strict=True))

    def positions(self, column: str) -> dict[str, float] | dict[str, datetime]:
        """The same for a column of numbers or of ISO 8601 dates, which are put in UTC."""
        try:
            column = self.columns[find_column(self.columns, column)]
        except InputError as error:
            raise self.origin.error(str(error)) from None
        cells = self._filled(column)
        if not any(re.match(r"\d+[-/.]\d+[-/.]\d", cell) for cell in cells.values()):
            return self.numbers(column)
        return {system: self._date(system, cell) for system, cell in cells.items()}

    def names(self) -> dict[str, str]:
        """The labels, told apart where they repeat, for text that shows no groups."""
        uses = Counter(map(self.label, self.cells))
        return {
            system: label if uses[label := self.label(system)] == 1 else f"{label} ({system})"
            for system in self.cells
        }

    def require_rows(self, systems: Collection[str]) -> None:
        if lacking := [system for system in systems if system not in self.cells]:
            raise self.origin.error(f"there is no row for {examples(lacking)}")

    def _filled(self, column: str) -> dict[str, str]:
        cells = ((system, own.get(column)) for system, own in self.cells.items())
        return {system: cell for system, cell in cells if cell and cell not in ABSENT}

    def _date(self, system: str, cell: str) -> datetime:
        try:
            date = datetime.fromisoformat(cell)
        except ValueError:
            message = f"expected a date such as 2024-03-31, but found {quote(cell)}"
            raise self.origin.error(message, self.lines[system]) from None
        return date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date


def read_systems(source: Any) -> Systems:
    if isinstance(source, Systems):
        return source
    if isinstance(source, Mapping) and all(isinstance(own, Mapping) for own in source.values()):
        source = [{"system": system, **facts} for system, facts in source.items()]
    file = open_file(source) if is_file(source) else None
    table = open_table(file or source, ["system"], "the table of systems")
    table.position("system")
    named = [name for name in table.names if name]
    columns = [plain(name) if plain(name) in ROLES else name for name in named]
    part = table.read_at(dict(zip(columns, map(table.position, named), strict=True)))
    cells: dict[str, dict[str, str]] = {}
    lines = {}
    rows = zip(*(part.columns[name].to_pylist() for name in columns), strict=True)
    for line, row in zip(part.lines.tolist(), rows, strict=True):
        texts = ("" if value is None or value != value else str(value).strip() for value in row)
        if not (own := {name: text for name, text in zip(columns, texts, strict=True) if text}):
            continue
        if "system" not in own:
            raise table.origin.error("the row names no system", line)
        if own["system"] in cells:
            raise table.origin.error(f"{quote(own['system'])} has a second row", line)
        cells[own["system"]], lines[own["system"]] = own, line
    hashes = {file.origin.name: file.sha256} if file else {}
    return Systems(table.origin.name, table.origin, columns, cells, lines, hashes)


def with_systems(options: Group, systems: Collection[str]) -> Group:
    """The options with their table of systems read, if they have one."""
    if options.systems is None:
        return options
    described = read_systems(options.systems)
    described.require_rows(systems)
    return options.but(systems=described)
