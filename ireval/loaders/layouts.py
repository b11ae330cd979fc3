"""The known layouts of rows without a header, and what each of their columns must look like."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from ireval.loaders.roles import Kind, Roles
from ireval.util import cached_property


@lru_cache(1024)  # ranks and markers repeat, and a cell that is no number is slow
def number(cell: str) -> float | None:
    """A cell's value, as people write numbers and NTCIR writes grades."""
    try:
        return float(cell.removeprefix("L").replace(",", ".").replace("−", "-"))
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(cell.lower())


class Cells:
    """The first cells of a column, beside those of the column that is taken for the queries."""

    def __init__(self, text: Sequence[str], queries: Sequence[str] = ()) -> None:
        self.text, self.queries = text, queries or [""] * len(text)

    @cached_property
    def values(self) -> list[float]:
        """The numbers, or none unless most cells are numbers. A bad cell gets its own error."""
        values = [value for cell in self.text if (value := number(cell)) is not None]
        return values if 2 * len(values) > sum(map(bool, self.text)) else []

    @cached_property
    def by_query(self) -> list[list[float]]:
        groups = defaultdict(list)
        for query, cell in zip(self.queries, self.text, strict=True):
            if (value := number(cell)) is not None:
                groups[query].append(value)
        return list(groups.values())

    def stretches(self) -> int:
        return len(list(groupby(self.text)))

    def are_marker(self) -> bool:
        return set(self.text) <= {"0", "Q0"}

    def are_whole(self) -> bool:
        return bool(self.values) and all(value.is_integer() for value in self.values)

    def are_fractions(self) -> bool:
        return bool(self.values) and not self.are_whole()

    def are_small(self) -> bool:
        """Whether these are the few small whole numbers that most grades are."""
        return self.are_whole() and max(map(abs, self.values)) < 10

    def are_large(self) -> bool:
        return max(self.values, default=0) > 100

    def are_times(self) -> bool:
        return bool(self.values) and all(1e6 <= value < 1e19 for value in self.values)

    def are_few(self) -> bool:
        distinct = len(set(self.text))
        are_low = bool(self.values) and max(self.values) <= 20
        return distinct == 1 or 2 * distinct <= len(self.text) or are_low

    def are_unique(self) -> bool:
        """Whether these mostly differ within each query."""
        return len(set(zip(self.queries, self.text, strict=True))) > 0.7 * len(self.text)

    def are_documents(self) -> bool:
        has_points = self.are_fractions() and all("." in cell for cell in self.text if cell)
        return self.are_unique() and not has_points

    def count_up(self) -> bool:
        """Whether each query's numbers go up in ones from 0 or 1, in some order."""
        return self.are_whole() and all(
            min(own) in (0, 1) and sorted(own) == [min(own) + step for step in range(len(own))]
            for own in self.by_query
        )

    def are_index(self) -> bool:
        """Whether these number the rows, as pandas does."""
        return len(self.text) > 3 and Cells(self.text).count_up()

    def are_grouped(self) -> bool:
        """Whether there are several values, and the rows of each stand together."""
        return 1 < self.stretches() == len(set(self.text)) < len(self.text)

    def are_scattered_ids(self) -> bool:
        return self.are_documents() and not self.are_small() and not self.count_up()

    def count_far(self) -> bool:
        """Whether they count up further than grades, or small ids, would by chance."""
        return self.count_up() and max(self.values) > 5 and all(map(_rises, self.by_query))

    def may_be_grades(self) -> bool:
        return not self.count_far() and not self.are_times()

    def are_grades(self) -> bool:
        return bool(self.values) and not self.are_large() and self.may_be_grades()

    def are_tag(self) -> bool:
        return len(self.text) > 3 and self.stretches() == 1 and not self.values

    def are_ranks(self) -> bool:
        are_plausible = self.are_whole() and 0 <= min(self.values) <= max(self.values) <= 1e5
        return are_plausible and (self.are_unique() or len(set(self.text)) == 1)

    def fall(self) -> bool:
        steps = [step for own in self.by_query for step in pairwise(own)]
        return bool(self.values and steps) and all(after < before for before, after in steps)

    def are_values(self, kind: Kind) -> bool:
        """Whether these plainly look like grades, or like ranks or scores."""
        if kind == "qrels":
            return self.are_small() and max(self.values) > 0
        return (self.count_up() and max(self.values) > 1) or self.fall()

    def are_bookkeeping(self) -> bool:
        """Whether these are row numbers or Unix times."""
        are_row_numbers = len(self.text) > 2 and self.count_up()
        return are_row_numbers or (self.are_whole() and 7e8 < min(self.values) < 3e9)


def _rises(values: list[float]) -> bool:
    return values == sorted(values)


class Slot(NamedTuple):
    role: str | None
    fits: Callable[[Cells], object]


SLOTS = {
    "query": Slot("query_id", lambda cells: not cells.are_fractions() or not cells.are_unique()),
    "topic": Slot("query_id", lambda cells: 1 < cells.stretches() < len(cells.text)),
    "Q0": Slot(None, Cells.are_marker),
    "0": Slot("subtopic_id", Cells.are_marker),
    "iteration": Slot(None, lambda cells: cells.are_few() and not cells.are_marker()),
    "round": Slot("subtopic_id", lambda cells: cells.are_few() and not cells.are_marker()),
    "id": Slot("doc_id", lambda cells: True),
    "doc": Slot("doc_id", Cells.are_documents),
    "other_doc": Slot("doc_id", lambda cells: cells.are_documents() and not cells.are_marker()),
    "big_doc": Slot("doc_id", lambda cells: cells.are_documents() and not cells.are_small()),
    "scattered_doc": Slot("doc_id", Cells.are_scattered_ids),
    "any_grade": Slot("relevance", Cells.may_be_grades),
    "grade": Slot("relevance", Cells.are_grades),
    "big_grade": Slot("relevance", lambda cells: cells.may_be_grades() and cells.are_large()),
    "small_grade": Slot("relevance", lambda cells: cells.are_small() and max(cells.values) > 0),
    "any_rank": Slot("rank", lambda cells: True),
    "whole": Slot("rank", Cells.are_whole),
    "rank": Slot("rank", Cells.are_ranks),
    "count": Slot("rank", lambda cells: cells.count_up() and max(cells.values) > 1),
    "long_count": Slot("rank", Cells.count_far),
    "any_score": Slot("score", lambda cells: not cells.are_tag()),
    "score": Slot("score", lambda cells: cells.values and not cells.are_times()),
    "fraction": Slot("score", Cells.are_fractions),
    "falling": Slot("score", lambda cells: cells.fall() and min(cells.values) != 1),
    "big_falling": Slot("score", lambda cells: cells.fall() and cells.are_large()),
    "system": Slot("system", lambda cells: 2 * cells.stretches() <= len(cells.text)),
    "index": Slot(None, Cells.are_index),
    "zero": Slot(None, lambda cells: set(cells.values) == {0}),
    "time": Slot(None, Cells.are_times),
    "varying": Slot(None, lambda cells: len(set(cells.values)) > 1),
    "-": Slot(None, lambda cells: True),
}


class Known(NamedTuple):
    """A layout, as a slot for each column. `...` stands for any further columns.

    A usual layout is taken if no other fits. The others only raise doubt. One with a `lack`
    cannot be read at all, and that text says why.
    """

    slots: str
    is_usual: bool = False
    lack: str = ""

    def reading(self, columns: Sequence[Sequence[str]]) -> Roles | None:
        """The roles, if the columns fit."""
        names = self.slots.split()
        if names[-1] == "...":
            names[-1:] = ["-"] * (len(columns) - len(names) + 1)
        if len(names) != len(columns):
            return None
        slots = [SLOTS[name] for name in names]
        roles = {slot.role: place for place, slot in enumerate(slots) if slot.role}
        queries = columns[roles["query_id"]] if "query_id" in roles else ()
        for slot, cells in zip(slots, columns, strict=True):
            if not slot.fits(Cells(cells, () if slot.role == "query_id" else queries)):
                return None
        if names[1] not in ("0", "Q0") and _are_crossed(roles, columns):
            return None
        if names[1] != "Q0" and _disagree(roles, columns):
            return None
        return roles


def _disagree(roles: Roles, columns: Sequence[Sequence[str]]) -> bool:
    """Whether what is taken for the ranks is no order of what is taken for the scores."""
    if not {"query_id", "rank", "score"} <= roles.keys():
        return False
    if Cells(columns[roles["query_id"]]).are_index():  # one row for each query has one rank
        return len(set(columns[roles["rank"]])) > 1
    cells = zip(*(columns[roles[role]] for role in ("query_id", "rank", "score")), strict=True)
    rows = sorted(
        (query, rank, score)
        for query, rank_cell, score_cell in cells
        if (rank := number(rank_cell)) is not None and (score := number(score_cell)) is not None
    )
    steps = [b[2] - a[2] for a, b in pairwise(rows) if a[0] == b[0] and a[1] != b[1]]
    return min(sum(step > 0 for step in steps), sum(step < 0 for step in steps)) > len(steps) / 10


def _are_crossed(roles: Roles, columns: Sequence[Sequence[str]]) -> bool:
    """Whether the rows are grouped by what is taken for the documents, and not by the queries."""
    if not {"query_id", "doc_id"} <= roles.keys():
        return False
    queries, docs = (Cells(columns[roles[role]]).stretches() for role in ("query_id", "doc_id"))
    return queries > 3 and queries >= 1.5 * docs


NO_QUERY = "no column holds the query ids. Put the topic's id at the start of each line."
NO_DOCUMENT = "the second column counts up like a rank, so no column may hold the document ids."
BLANK_IN_ID = "the sixth field varies like a score, so an id may have a blank in it."

LAYOUTS: dict[Kind, list[Known]] = {
    "qrels": [
        Known("query 0 id any_grade", is_usual=True),  # TREC
        Known("query round id grade", is_usual=True),  # subtopics, or judging rounds
        Known("query other_doc grade", is_usual=True),  # BEIR, NTCIR
        Known("query doc", is_usual=True),
        Known("big_doc small_grade", lack=NO_QUERY),  # one topic of NTCIR's
        Known("query small_grade big_doc"),
        Known("query doc time"),
        Known("query other_doc big_grade"),  # counts of clicks or plays
        Known("query other_doc small_grade - ..."),  # MovieLens, TREC's prels
        Known("query other_doc zero zero"),  # CACM, CISI
        Known("query Q0 small_grade big_doc"),
        Known("index topic doc small_grade"),
    ],
    "run": [
        Known("query Q0 id any_rank any_score ...", is_usual=True),  # TREC
        Known("query iteration id rank score ...", is_usual=True),
        Known("query other_doc rank score", is_usual=True),
        Known("query doc whole", is_usual=True),  # MS MARCO; the whole run must bear it out
        Known("query doc fraction", is_usual=True),
        Known("query long_count falling", lack=NO_DOCUMENT),
        Known("query Q0 - - - varying - ...", lack=BLANK_IN_ID),
        Known("query count big_doc"),
        Known("query big_falling scattered_doc"),
        Known("query long_count big_doc score"),
        Known("query other_doc falling count ..."),
        Known("query other_doc count fraction - ..."),
        Known("query Q0 id falling count ..."),
        Known("system topic doc count score ..."),
        Known("index topic doc count score ..."),
    ],
}
