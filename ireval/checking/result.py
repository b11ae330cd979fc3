"""The result of `check`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ireval.options.scoring import conditions
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.output.style import Style, Unit
from ireval.util import arrow
from ireval.util.arrays import changes, stretches
from ireval.util.tables import Frame, frame, from_records, numbers, to_pandas

if TYPE_CHECKING:
    import pandas as pd

INPUTS = {
    "name": str,
    "kind": str,
    "queries": int,
    "rows": int,
    "tied": float,
    "unjudged_at_10": float,
    "read_as": str,
}
PROBLEMS = {"name": str, "severity": str, "problem": str, "kind": str, "line": int}
GRADES_SHOWN = 12


@dataclass(frozen=True)
class Problem:
    """One thing that `check` found.

    Attributes
    ----------
    name : str
        The qrels or the run that has it.
    severity : {"error", "note"}
        An error stops scoring.
    message : str
        Where it is, what was found and what to do.
    kind : str
        A few words for its kind, such as `repeated document`.
    line : int or None
        The line or row that has it.

    Examples
    --------
    >>> import ireval
    >>> report = ireval.check({"q1": {"ash": 1}}, [("q1", "ash", 2.5), ("q1", "ash", 1.5)])
    >>> [(each.severity, each.kind, each.line) for each in report.problems]
    [('error', 'repeated document', 1)]
    """

    name: str
    severity: Literal["error", "note"]
    message: str
    kind: str
    line: int | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Check(Printable):
    """How qrels and runs were read, and what is wrong with them.

    Attributes
    ----------
    problems : list of Problem
        The errors and the notes, with the first few of each kind.
    grades : dict
        The number of judgments with each grade.
    notes : list of str
        The problems that do not stop scoring, as text.
    settings : dict
        The options.

    Examples
    --------
    >>> import ireval
    >>> report = ireval.check("qrels/news.txt", "runs/news/bm25.txt")
    >>> report.ok, report.grades[3]
    (True, 136)
    """

    problems: list[Problem]
    grades: dict[float, int]
    notes: list[str]
    settings: dict[str, Any]
    _inputs: list[dict[str, Any]]

    @property
    def ok(self) -> bool:
        """Whether nothing stops scoring."""
        return all(problem.severity != "error" for problem in self.problems)

    @property
    def inputs(self) -> pd.DataFrame:
        """A row for each input: name, kind, queries, rows, tied, unjudged_at_10 and read_as."""
        return to_pandas(self._tables()["inputs"])

    def _units(self) -> dict[str, Unit]:
        return {"from": "other", "to": "other"}  # they are grades here, and shares elsewhere

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        problems = [vars(each) | {"problem": each.message} for each in self.problems]
        return {
            "problems": from_records(problems, PROBLEMS),
            "inputs": from_records(self._inputs, INPUTS),
            "grades": from_records(self.grades.items(), {"grade": float, "judgments": int}),
        }

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        problems, inputs, grades = self._tables().values()
        verdict = "Nothing stops scoring." if self.ok else "The errors below stop scoring."
        caption = f"tied: the share of documents with the score of the one above. {verdict}"
        caption = f"{caption} {conditions(self.settings, 'Checked')}".strip()
        grids = [style.grid(inputs, "Inputs", caption)]
        if len(grades) > GRADES_SHOWN:
            grids.append(style.grid(_in_bands(grades), "Grades"))
        elif len(grades):
            grids.append(style.grid(grades, "Grades"))
        if len(problems):
            rows = [
                (each.name, each.severity, line) if place == 0 else ("", "", line)
                for each in self.problems
                for place, line in enumerate(each.message.split("\n"))
            ]
            schema = dict.fromkeys(["name", "severity", "problem"], str)
            grids.append(style.grid(from_records(rows, schema), "Problems"))
        return grids


def _in_bands(grades: Frame) -> Frame:
    """Many grades as a few ranges, each with its number of judgments."""
    values = numbers(grades, "grade")
    starts, sizes = stretches(changes(np.arange(len(values)) * GRADES_SHOWN // len(values)))
    judgments = np.add.reduceat(arrow.to_numpy(grades["judgments"]), starts)
    return frame({"from": values[starts], "to": values[starts + sizes - 1], "judgments": judgments})
