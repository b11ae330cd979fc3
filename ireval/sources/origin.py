"""Where input came from, so that a fault can be placed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ireval.errors import InputError
from ireval.util.arrays import Ints

EXAMPLES = 5


class Fault(NamedTuple):
    """One kind of fault: how many rows have it, and the errors of the first few."""

    kind: str
    rows: int
    errors: list[InputError]


@dataclass
class Origin:
    """A source's name in messages. With a list for `faults`, bad rows are listed, not raised."""

    name: str
    unit: str = "line"
    faults: list[Fault] | None = None

    def error(self, message: str, line: int | None = None, kind: str | None = None) -> InputError:
        place = self.name if line is None else f"{self.name}, {self.unit} {line}"
        error = InputError(f"{place}: {message}")
        error.kind, error.line = kind, line
        return error

    def reject(self, kind: str, rows: Ints, describe: Callable[[int], InputError]) -> None:
        """Refuse these rows, if there are any. Where this returns, the caller drops them."""
        if not len(rows):
            return
        if self.faults is None:
            error = describe(int(rows[0]))
            error.kind = kind
            raise error
        errors = [describe(int(row)) for row in rows[:EXAMPLES]]
        self.faults.append(Fault(kind, len(rows), errors))
