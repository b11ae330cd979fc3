"""What was read, and every problem with it at once."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from ireval.data.order import Trend, sort_key
from ireval.data.qrels import Qrels
from ireval.data.rows import Rows
from ireval.data.run import Batches, Run
from ireval.errors import InputError, check_choice, count
from ireval.evaluation import Evaluator
from ireval.evaluation.coverage import JUDGED_DEPTH
from ireval.loaders.names import name_of, named, opened
from ireval.loaders.qrels import load_qrels, open_qrels
from ireval.loaders.roles import Columns
from ireval.loaders.run import RunStream, open_run
from ireval.output.grid import Grid, percent
from ireval.output.printable import Printable
from ireval.ranking.step import Rules, rank
from ireval.sources.origin import EXAMPLES, Origin
from ireval.typing import Duplicates, choices
from ireval.util import arrow
from ireval.util.arrays import changes, stretches
from ireval.util.tables import (
    Frame,
    frame,
    from_records,
    numbers,
)

R = TypeVar("R")
INPUTS = {
    "name": str,
    "kind": str,
    "queries": int,
    "rows": int,
    "tied": float,
    "unjudged_at_10": float,
    "read_as": str,
}
GRADES_SHOWN = 12


@dataclass(repr=False)
class Check(Printable):
    """`ok` is false if a problem would stop scoring. `problems` has a dict for each one."""

    settings: dict[str, Any]
    inputs: list[dict[str, Any]] = field(default_factory=list)
    problems: list[dict[str, str]] = field(default_factory=list)
    grades: dict[float, int] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return all(problem["severity"] != "error" for problem in self.problems)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return {
            "problems": from_records(self.problems, {"name": str, "severity": str, "problem": str}),
            "inputs": from_records(self.inputs, INPUTS),
            "grades": from_records(self.grades.items(), {"grade": float, "judgments": int}),
        }

    def _grids(self, details: bool = False) -> list[Grid]:
        problems, inputs, grades = self._tables().values()
        verdict = "Nothing stops scoring." if self.ok else "The errors below stop scoring."
        caption = f"tied: the share of documents with the score of the one above. {verdict}"
        grids = [Grid.of(inputs, "Inputs", caption, {"tied": percent, "unjudged_at_10": percent})]
        if len(grades) > GRADES_SHOWN:
            grades = _in_bands(grades)
        grids += [Grid.of(grades, "Grades", styles={"grade": "{:g}".format})] * bool(len(grades))
        return grids + [Grid.of(problems, "Problems")] * bool(len(problems))

    def add(self, name: str, severity: str, problem: str) -> None:
        self.problems.append({"name": name, "severity": severity, "problem": problem})

    @contextmanager
    def reading(self, name: str, kind: str) -> Iterator[tuple[dict[str, Any], list[Origin]]]:
        """Lists the bad rows of each origin handed to it, and any error that ends the reading."""
        self.inputs.append(facts := {"name": name, "kind": kind})
        origins: list[Origin] = []
        fatal = None
        try:
            yield facts, origins
        except InputError as error:
            fatal = str(error)
        faults = [fault for origin in origins for fault in origin.faults or ()]
        for each in dict.fromkeys(fault.kind for fault in faults):
            messages = [
                message for fault in faults if fault.kind == each for message in fault.messages
            ]
            messages = sorted(messages, key=_line_of)[:EXAMPLES]
            for message in messages:
                self.add(name, "error", message)
            if (total := sum(fault.rows for fault in faults if fault.kind == each)) > len(messages):
                self.add(name, "error", f"{each}: {total:,} in all")
        if fatal:
            self.add(name, "error", fatal)


def _in_bands(grades: Frame) -> Frame:
    """Many grades as a few ranges, each with its number of judgments."""
    values = numbers(grades, "grade")
    starts, sizes = stretches(changes(np.arange(len(values)) * GRADES_SHOWN // len(values)))
    judgments = np.add.reduceat(arrow.to_numpy(grades["judgments"]), starts)
    return frame({"from": values[starts], "to": values[starts + sizes - 1], "judgments": judgments})


class _Counted(Batches):
    """A run that counts its queries, rows and ties as it passes."""

    def __init__(self, run: Batches, facts: dict[str, Any], order: str | None) -> None:
        self.name, self.origin, self.run, self.facts, self.order = (
            run.name,
            run.origin,
            run,
            facts,
            order,
        )

    def map(self, work: Callable[[Rows], R]) -> tuple[list[R], Trend]:
        done, trend = self.run.map(lambda rows: (work(rows), self._counts(rows)))
        queries, rows, tied = np.sum([counts for _, counts in done], axis=0).tolist()
        self.facts.update(queries=queries, rows=rows, tied=tied / max(rows, 1))
        return [result for result, _ in done], trend

    def _counts(self, rows: Rows) -> tuple[int, int, int]:
        key = sort_key(rows, self.order)
        key = key if (order := rows.order_by(key)) is None else key[order]
        return (
            len(rows.sizes),
            len(rows),
            int(np.count_nonzero((key[1:] == key[:-1]) & rows.joined)),
        )


def check(
    qrels: Any,
    runs: Any = (),
    *,
    order: str | None = None,
    duplicates: str = "error",
    qrels_columns: Columns = None,
    run_columns: Columns = None,
) -> Check:
    """Read qrels, and runs as `Evaluator.many` takes them, and report instead of raising."""
    check_choice("duplicates", duplicates, choices(Duplicates))
    rules, report = Rules(order), Check({"order": order, "duplicates": duplicates})
    sources = {} if isinstance(runs, tuple | list) and not runs else named(runs, "run")
    evaluator, name, source = None, name_of(qrels, "qrels"), opened(qrels)
    with report.reading(name, "qrels") as (facts, origins):
        if not isinstance(loaded := source, Qrels):
            reader, about = open_qrels(source, qrels_columns)
            reader.origin.faults, facts["read_as"] = [], reader.description
            origins.append(reader.origin)
            loaded = load_qrels(reader, about | {"name": name}, duplicates)
        _describe(loaded, report, facts)
        evaluator = Evaluator(replace(loaded, conflict=None), f"Judged@{JUDGED_DEPTH}", order=order)
    for name, source in sources.items():
        with report.reading(name, "run") as (facts, origins):
            run: Run | RunStream = open_run(source, name, run_columns, duplicates)
            if isinstance(run, RunStream):
                run.origin.faults, facts["read_as"] = [], run.reader.description
                origins.append(run.origin)
            counted = _Counted(run, facts, rules.order)
            if evaluator is None:
                counted.map(len)[1].check(order, run.origin.name)
                continue
            _cover(evaluator, counted, report, facts)
    return report


def _describe(qrels: Qrels, report: Check, facts: dict[str, Any]) -> None:
    facts.update(queries=len(qrels.rows.sizes), rows=len(qrels))
    grades, counts = np.unique(qrels.grades, return_counts=True)
    report.grades = dict(zip(grades.tolist(), counts.tolist(), strict=True))
    if qrels.merged:
        report.add(qrels.name, "note", f"{count(qrels.merged, 'repeated judgment')} merged")
    if qrels.conflict:
        report.add(
            qrels.name, "note", f"only diversity measures can use these qrels: {qrels.conflict}"
        )
    if grades[-1] <= 0:
        report.add(qrels.name, "error", f"nothing is relevant: the highest grade is {grades[-1]:g}")
    elif np.any((grades > 0) & (grades < 1)):
        report.add(
            qrels.name, "note", "some grades lie between 0 and 1, so binary measures need --rel"
        )


def _cover(evaluator: Evaluator, run: Batches, report: Check, facts: dict[str, Any]) -> None:
    (ranked,) = rank(run, [(evaluator.judgments, evaluator.rules)])
    try:
        ranked.trend.check(evaluator.rules.order, run.origin.name)
    except InputError as error:  # the queries are still worth checking
        report.add(run.name, "error", str(error))
        ranked = ranked._replace(trend=Trend(True, True, unlike_grades=True))
    result = evaluator.score(run, ranked)
    facts["unjudged_at_10"] = 1 - result.coverage["judged_at_10"]
    for message in result.notes:
        report.add(run.name, "note", message)


def _line_of(message: str) -> int:
    found = re.search(r", (?:line|row|entry) (\d+):", message)
    return int(found[1]) if found else 0
