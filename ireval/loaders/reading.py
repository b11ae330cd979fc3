"""Readers, which turn a source into parts of rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ireval.data.ids import Ids, TextIds, ids_of
from ireval.data.rows import Rows
from ireval.errors import InputError, quote
from ireval.loaders.roles import Kind
from ireval.loaders.tables import Layout
from ireval.output.exact import as_text
from ireval.sources.cells import as_ids, as_numbers, not_a_number
from ireval.sources.origin import Origin
from ireval.sources.table import Part
from ireval.util import arrow
from ireval.util.arrays import Bools, Floats, stretches
from ireval.util.arrow import Column

NUMBERS = {"relevance": "grade", "score": "score", "rank": "rank"}
IDS = {"query_id": "query id", "doc_id": "document id"}


class Reader(ABC):
    origin: Origin
    description: str
    presumes_ranks = False
    is_python = False  # whether reading holds the GIL
    is_grouped = False  # whether each query is known to be one group of one part

    @abstractmethod
    def jobs(self) -> Iterator[Callable[[], Rows]]:
        """Jobs that each read a part. Each call starts again from the first row."""


class TableReader(Reader):
    def __init__(self, layout: Layout, kind: Kind) -> None:
        self.table, self.roles, self.presumes_ranks = layout
        self.origin, self.kind, self.is_python = self.table.origin, kind, self.table.is_python
        roles = {position: role for role, position in self.roles.items()}
        names = self.table.names
        if any(names):
            shown = [f"{role}={names[position]}" for position, role in sorted(roles.items())]
        else:
            shown = [roles.get(position, "-") for position in range(len(names))]
        self.description = f"{self.table.description}: {' '.join(shown)}"

    def jobs(self) -> Iterator[Callable[[], Rows]]:
        numbers = self.roles.keys() & NUMBERS.keys()
        return (partial(self._rows, job) for job in self.table.parts(self.roles, numbers))

    def _rows(self, job: Callable[[], Part]) -> Rows:
        part = job()
        for role, what in IDS.items():
            if part.columns[role].null_count:
                part = self._without_missing(part, role, what)
        numbers = {}
        for role in part.columns.keys() & NUMBERS.keys():
            cells = part.columns[role]
            if role == "rank" and cells.type == arrow.INTEGER and not cells.null_count:
                numbers[role] = arrow.to_numpy(cells)
            else:
                numbers[role] = as_numbers(_bare_grades(cells) if role == "relevance" else cells)
        for role in sorted(numbers, reverse=True):
            if (
                numbers[role].dtype.kind == "f"
                and (bad := self._unusable(role, numbers[role])).any()
            ):
                self.origin.reject(
                    f"bad {NUMBERS[role]}", bad.nonzero()[0], partial(self._bad_number, part, role)
                )
                part, numbers = part.where(~bad), {key: own[~bad] for key, own in numbers.items()}
        queries = ids_of(part.columns["query_id"], "query id", self.origin)
        starts, sizes = stretches(arrow.changes(part.columns["query_id"]))
        subtopics = part.columns.get("subtopic_id")
        return Rows(
            queries.take(starts),
            sizes,
            ids_of(part.columns["doc_id"], "document id", self.origin),
            part.lines,
            numbers.get("score", numbers.get("relevance")),
            numbers.get("rank"),
            None if subtopics is None else _as_subtopics(subtopics, self.origin),
        )

    def _unusable(self, role: str, values: Floats) -> Bools:
        if role == "score":
            return np.isnan(values)
        # A tie may get an average rank. Any other fraction is a score in the wrong column.
        if role == "rank" and not self.presumes_ranks and (np.rint(values) != values).any():
            return np.asarray(~np.isfinite(values) | (np.rint(values * 2) != values * 2))
        return ~np.isfinite(values)

    def _without_missing(self, part: Part, role: str, what: str) -> Part:
        missing = arrow.is_null(part.columns[role])
        self.origin.reject(
            f"missing {what}",
            missing.nonzero()[0],
            lambda row: self.origin.error(f"the {what} is missing", int(part.lines[row])),
        )
        return part.where(~missing)

    def _bad_number(self, part: Part, role: str, row: int) -> InputError:
        cell = part.columns[role][row].as_py()
        message = not_a_number(NUMBERS[role], cell)
        if role == "rank":
            message = (
                f"the rank must be a whole number, but found {quote(cell)}. If the columns are "
                "in another order, or the ranks are to be skipped, say so with --run-columns "
                "(columns= in Python)."
            )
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
