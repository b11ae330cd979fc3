"""Readers, which turn a source into parts of rows: one for each system, if a table has several."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ireval.data.ids import Ids, TextIds, ids_of
from ireval.data.rows import Rows
from ireval.errors import InputError, examples, quote
from ireval.loaders.layouts import Cells, number
from ireval.loaders.roles import Kind, Layout, option, spelled
from ireval.output.exact import as_text
from ireval.sources.cells import as_ids, as_numbers, not_a_number
from ireval.sources.files import Origin
from ireval.sources.frames import EACH, is_list
from ireval.sources.opening import TextTable
from ireval.sources.table import Part, Table
from ireval.typing import Grades
from ireval.util import arrow
from ireval.util import compute as pc
from ireval.util.arrays import Array, Bools, Floats, by_group, offsets, owners, ranges, stretches
from ireval.util.arrow import Column
from ireval.util.threads import in_threads

NUMBERS = {"score": "score", "relevance": "grade", "rank": "rank"}
EMPTY_GRADE = "empty grade"

MAX_SYSTEMS = 1000


class GradeMap:
    """`2` and `2.0` are one label, and so are words that differ only in letter case."""

    def __init__(self, given: Grades) -> None:
        pairs: list[tuple[Any, Any]]
        if isinstance(given, str):
            pairs = [part.rpartition("=")[::2] for part in given.split(",") if part.strip()]
        else:
            pairs = list(given.items()) if isinstance(given, Mapping) else []
        self.grades: dict[str | float, float] = {}
        for label, written in pairs:
            grade = number(str(written).strip())
            if grade is None or not math.isfinite(grade) or not str(label).strip():
                raise _misspelt(given)
            if self.grades.setdefault(_key(label), grade) != grade:
                raise InputError(f"grades gives {quote(label)} two grades")
        if not pairs:
            raise _misspelt(given)

    def of(self, labels: Sequence[Any], origin: Origin) -> Floats:
        """Each label's grade. One that has none is an error."""
        distinct = dict.fromkeys(labels)
        if unknown := [label for label in distinct if _key(label) not in self.grades]:
            raise origin.error(
                f"--grades (grades=) gives no grade for {examples(unknown, 20)}. "
                f"Found: {examples(distinct, 20)}.",
                kind="bad grade",
            )
        grade_of = {label: self.grades[_key(label)] for label in distinct}
        return np.fromiter(map(grade_of.__getitem__, labels), np.float64, len(labels))


def _key(label: object) -> str | float:
    text = str(label).strip()
    return text.casefold() if (value := number(text)) is None else value


def _misspelt(given: object) -> InputError:
    return InputError(f"grades must be like Exact=2,Partial=1,Irrelevant=0, not {quote(given)}")


class Reader(ABC):
    origin: Origin
    description: str
    is_python = False  # whether reading holds the GIL
    is_grouped = False  # whether each query is known to be one group of one part
    has_lists = False  # whether a query may come with an empty list of documents

    @abstractmethod
    def jobs(self) -> Iterator[Callable[[], Rows]]:
        """Jobs that each read a part. Each call starts again from the first row."""


class TableReader(Reader):
    def __init__(
        self, table: Table, layout: Layout, kind: Kind, grades: GradeMap | None = None
    ) -> None:
        self.table, self.layout, self.kind, self.grades = table, layout, kind, grades
        self.origin, self.is_python = table.origin, table.is_python
        # `TextLists` wraps the table that it reads.
        self.is_text = isinstance(getattr(table, "table", table), TextTable)
        self.has_lists = bool(table.paths) and EACH in table.paths[layout.roles[layout.anchor]]
        self.roles = {role: at for role, at in layout.roles.items() if role != "maybe_system"}
        self.description = f"{table.description}: {spelled(self.roles, table.names)}"

    def jobs(self) -> Iterator[Callable[[], Rows]]:
        numbers = self.layout.roles.keys() & {*NUMBERS, "start", "end"}
        if self.grades:
            numbers.discard("relevance")
        return (partial(self._rows, job) for job in self.table.parts(self.layout.roles, numbers))

    def _rows(self, job: Callable[[], Part]) -> Rows:
        part = self._without_missing(job(), "query_id", "query id")
        is_by_record = self.has_lists and not is_list(part.columns["query_id"].type)
        if self.has_lists:
            records = self._without_missing(part, self.layout.anchor, "list of documents")
            part = self._flattened(records)
            if not is_by_record:
                part = self._without_missing(part, "query_id", "query id")
        docs, what = ("doc_id", "document id") if "doc_id" in part.columns else ("text", "text")
        part = self._without_missing(part, docs, what)
        if "relevance" in part.columns:
            part = self._without_empty_grades(part)
        part, numbers = self._numbers(part)
        if is_by_record:
            queries = ids_of(records.columns["query_id"], "query id", self.origin)
            sizes = np.bincount(arrow.to_numpy(part.columns["record"]), minlength=len(queries))
        else:
            every = ids_of(part.columns["query_id"], "query id", self.origin)
            starts, sizes = stretches(arrow.changes(part.columns["query_id"]))
            queries = every.take(starts)
        subtopics = part.columns.get("subtopic_id", part.columns.get("maybe_system"))
        rows = Rows(
            queries,
            sizes,
            ids_of(part.columns[docs], what, self.origin),
            part.lines,
            numbers.get("score", numbers.get("relevance")),
            numbers.get("rank"),
            None if subtopics is None else _as_subtopics(subtopics, self.origin),
            is_listed=self.has_lists and self.kind == "run",
        )
        return self.rows_of(part, rows)

    def rows_of(self, part: Part, rows: Rows) -> Rows:
        """The rows, with whatever else the part says of them."""
        return rows

    def _flattened(self, records: Part) -> Part:
        """A row for each document in each record's list. In a run, its position is its rank."""
        sizes = arrow.to_numpy(records.columns[self.layout.anchor].value_lengths())
        record = owners(sizes)
        columns = {"record": arrow.from_numpy(record)}
        if self.kind == "run":
            columns["rank"] = arrow.from_numpy(ranges(np.ones_like(sizes), sizes))
        for role, cells in records.columns.items():
            if is_list(cells.type):
                if (differs := arrow.to_numpy(cells.value_lengths()) != sizes).any():
                    name = quote(self.table.names[self.layout.roles[role]])
                    message = f"the list {name} and the list of documents differ in length"
                    raise self.origin.error(message, int(records.lines[differs.argmax()]))
                columns[role] = cells.flatten()
            elif role != "query_id":
                columns[role] = arrow.take(cells, record)
        return Part(columns, records.lines[record])

    def _without_missing(self, part: Part, role: str, what: str) -> Part:
        if not part.columns[role].null_count:
            return part
        missing = arrow.is_null(part.columns[role])
        self.origin.reject(
            f"missing {what}",
            missing.nonzero()[0],
            lambda row: self.origin.error(f"the {what} is missing", int(part.lines[row])),
        )
        return part.where(~missing)

    def _without_empty_grades(self, part: Part) -> Part:
        """A pair whose grade is left empty has not been judged."""
        cells = part.columns["relevance"]
        is_empty = arrow.is_null(cells)
        if pa.types.is_floating(cells.type) and not self.is_text:
            is_empty = np.isnan(as_numbers(cells))  # as pandas marks it
        elif cells.type == arrow.TEXT:
            is_empty = is_empty | arrow.is_in(cells, [""])
        self.origin.skip(EMPTY_GRADE, int(np.count_nonzero(is_empty)))
        return part.where(~is_empty)

    def _numbers(self, part: Part) -> tuple[Part, dict[str, Array]]:
        """The rows whose numbers are usable, and those numbers."""
        numbers = {
            role: self._values(role, part.columns[role]) for role in NUMBERS if role in part.columns
        }
        for role in numbers:
            if (
                numbers[role].dtype.kind == "f"
                and (bad := self._unusable(role, numbers[role])).any()
            ):
                describe = partial(self._bad_number, part, role)
                self.origin.reject(f"bad {NUMBERS[role]}", bad.nonzero()[0], describe)
                part, numbers = part.where(~bad), {key: own[~bad] for key, own in numbers.items()}
        return part, numbers

    def _values(self, role: str, cells: Column) -> Array:
        if role == "rank" and cells.type == arrow.INTEGER and not cells.null_count:
            return arrow.to_numpy(cells)
        if role == "relevance" and self.grades:
            labels, codes = arrow.codes(as_text(cells))
            return np.asarray(self.grades.of(labels.to_pylist(), self.origin)[codes])
        return as_numbers(_bare_grades(cells) if role == "relevance" else cells)

    def _unusable(self, role: str, values: Floats) -> Bools:
        if role == "score":
            return np.isnan(values)
        # A tie may get an average rank. Any other fraction is a score in the wrong column.
        if role == "rank" and self.layout.ranks != "presumed":
            return np.asarray(~np.isfinite(values) | (np.rint(values * 2) != values * 2))
        return ~np.isfinite(values)

    def _bad_number(self, part: Part, role: str, row: int) -> InputError:
        cell = part.columns[role][row].as_py()
        message = not_a_number(NUMBERS[role], cell)
        if role == "rank":
            message = (
                f"the rank must be a whole number, but found {quote(cell)}. If the columns are "
                "in another order, or the ranks are to be skipped, say so with --run-columns "
                "(columns= in Python)."
            )
        elif role == "relevance" and isinstance(cell, str) and number(cell) is None:
            labels = examples(part.columns[role].unique().to_pylist(), 20)
            message += f". Give each of {labels} a grade with --grades LABEL=GRADE,... (grades=)."
        return self.origin.error(message, int(part.lines[row]))


def _bare_grades(cells: Column) -> Column:
    """NTCIR writes grade 2 as L2, and spreadsheets write 1 as TRUE."""
    if cells.type != arrow.TEXT:
        return cells
    for written, grade in (r"^L(\d)$", r"\1"), ("(?i)^true$", "1"), ("(?i)^false$", "0"):
        cells = pc.replace_substring_regex(cells, written, grade)
    return cells


def _as_subtopics(cells: Column, origin: Origin) -> Ids:
    # Judging rounds such as 0.5 make this the one id that may be a float.
    text = as_text(cells) if pa.types.is_floating(cells.type) else as_ids(cells, "subtopic", origin)
    return TextIds(text.fill_null(arrow.scalar("0")) if text.null_count else text)


class _Held(Table):
    """One system's rows of a table, already read."""

    def __init__(self, whole: Table, name: str, parts: list[Part]) -> None:
        self.names, self.paths, self.description = whole.names, whole.paths, whole.description
        self.origin = replace(whole.origin, name=f"{whole.origin.name} ({name})", skipped=[])
        self.held = parts

    def parts(
        self, wanted: Mapping[str, int], numbers: Collection[str] = ()
    ) -> Iterator[Callable[[], Part]]:
        for part in self.held:
            if wanted.keys() <= part.columns.keys():
                yield partial(Part, {key: part.columns[key] for key in wanted}, part.lines)


def has_systems(reader: TableReader) -> bool:
    return "system" in reader.layout.roles or bool(reader.layout.scores)


def split_systems(reader: TableReader) -> dict[str, TableReader]:
    """A reader for each system. The table is read once, and held in memory."""
    table, layout = reader.table, reader.layout
    scores = {f"score {name}": position for name, position in layout.scores.items()}
    jobs = table.parts(layout.roles | scores, (layout.roles.keys() & NUMBERS.keys()) | set(scores))
    held: dict[str, list[Part]] = {}
    for by_system in in_threads(lambda job: _by_system(job(), table), jobs, table.is_python):
        for system, part in by_system.items():
            held.setdefault(system, []).append(part)
        if len(held) > MAX_SYSTEMS:
            raise table.origin.error(
                f"the column {quote(table.names[layout.roles['system']])} names more than "
                f"{MAX_SYSTEMS:,} systems. If it holds something else, give system=- in "
                "--run-columns (columns= in Python)."
            )
    if not held:
        raise table.origin.error("the run has no rows")
    roles = {role: position for role, position in layout.roles.items() if role != "system"}
    readers = {}
    for system, parts in held.items():
        for column, position in layout.scores.items() or [("", roles.get("score"))]:
            name = "/".join(filter(None, [system, column]))
            own_roles, own_parts = roles, parts
            if column and position is not None:
                own_roles = roles | {"score": position}
                own_parts = [
                    Part(part.columns | {"score": part.columns[f"score {column}"]}, part.lines)
                    for part in parts
                ]
            own = layout._replace(roles=own_roles, scores={})
            readers[name] = type(reader)(_Held(table, name, own_parts), own, "run")
            readers[name].is_text = reader.is_text
    return readers


def _by_system(part: Part, table: Table) -> dict[str, Part]:
    if "system" not in part.columns:
        return {"": part}
    systems = as_text(part.columns.pop("system"))
    if systems.null_count:
        raise table.origin.error(
            "the system is missing", int(part.lines[arrow.is_null(systems).argmax()])
        )
    names, codes = arrow.codes(systems)
    order, edges = by_group(codes), offsets(np.bincount(codes)).tolist()
    if (np.diff(codes) < 0).any():
        part = Part(
            {key: arrow.take(own, order) for key, own in part.columns.items()}, part.lines[order]
        )
    return {
        name: Part(
            {key: own[start:stop] for key, own in part.columns.items()}, part.lines[start:stop]
        )
        for name, start, stop in zip(names.to_pylist(), edges, edges[1:], strict=False)
    }


def advice_on_systems(reader: TableReader, lines: list[int], ranks_repeat: bool) -> str | None:
    """What to give, if an unused column tells apart two lines that clash as two systems would."""
    table, roles = reader.table, reader.roles
    unused = {str(place): place for place in range(len(table.names)) if place not in roles.values()}
    cells: dict[int, list[str]] = {place: [] for place in unused.values()}
    faults, table.origin.faults = table.origin.faults, []  # these have been reported already
    try:
        for job in table.parts(unused) if unused and not isinstance(table, _Held) else ():
            columns, own_lines = job()
            rows = np.isin(own_lines, lines).nonzero()[0]
            for key, column in columns.items():
                is_few = not is_list(column.type) and len(column.unique()) <= max(
                    len(column) // 2, 2
                )
                if len(rows) and is_few:
                    cells[unused[key]] += map(str, arrow.take(column, rows).to_pylist())
            if len(own_lines) and own_lines[-1] >= max(lines):
                break
    except InputError:  # an unused column cannot be read
        return None
    finally:
        table.origin.faults = faults
    for place, pair in cells.items():
        if len(set(pair)) == 2 and (ranks_repeat or not Cells(pair).values):
            named = roles | {"system": place}
            if place == 1 and not any(table.names):  # the system stands before the query
                named |= {"system": 0, "query_id": 1}
            return option("run", spelled(named, table.names))
    return None
