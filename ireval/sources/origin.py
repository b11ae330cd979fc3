"""Where input came from, so that a fault can be placed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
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
    skipped: list[tuple[str, int]] = field(default_factory=list)

    def skip(self, reason: str, rows: int) -> None:
        """Count rows that are left out though they are no fault, such as `blank line`s."""
        if rows:
            self.skipped.append((reason, rows))

    def skipped_by_reason(self) -> Counter[str]:
        totals: Counter[str] = Counter()
        for reason, rows in self.skipped:
            totals[reason] += rows
        return totals

    def start_reading(self) -> None:
        """Forget what an earlier pass over the source found."""
        self.skipped.clear()
        if self.faults:
            self.faults.clear()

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
