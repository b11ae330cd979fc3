"""The layout of text without a header, told from its first rows. In doubt, ask."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

from ireval.loaders.roles import SWAPPED, Kind

Sample = Sequence[Sequence[str]]

TREC: dict[Kind, str] = {
    "qrels": "query_id subtopic_id doc_id relevance",
    "run": "query_id - doc_id rank score",
}
# A third column of whole numbers is taken for ranks until the whole run has shown that it is.
PRESUMED_RANKS = "query_id doc_id rank"
RANK_OR_SCORE = (
    "the third column holds whole numbers that do not count up within each query, so it may be "
    'a rank or a score. Say which: --run-columns "query_id doc_id rank" or "query_id doc_id score" '
    f"(columns= in Python). Or is this a file of qrels? {SWAPPED}"
)


class Unclear(Exception):
    """The rows fit no layout, or more than one."""


def number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def qrels_layout(rows: Sample) -> str:
    columns = list(zip(*rows, strict=True))
    like_a_run = Unclear(f"this looks like a run, not like qrels. {SWAPPED}")
    if len(columns) == 2:
        first, *rest = (any(map(str.isdigit, "".join(row))) for row in rows)
        if rest and all(rest) and not first:
            raise Unclear("the first row may be a header with unknown names.")
        return "query_id doc_id"
    if len(columns) == 3:
        if set(columns[1]) <= {"0", "Q0"} and not _are_grades(columns[2]):
            raise Unclear("the second column holds no document ids.")
        if _counts_up(columns[0], columns[2]) and _largest(columns[2]) > 5:
            raise like_a_run
        return "query_id doc_id relevance"
    if len(columns) == 4:
        if _are_documents(columns[0], columns[1]):
            if _counts_up(columns[0], columns[2]):
                raise like_a_run
            if _are_grades(columns[2]) and len(set(columns[2])) < len(set(columns[1])):
                raise Unclear("the documents seem to be in the second column, not in the third.")
        return TREC["qrels"]
    if len(columns) > 4 and _is_constant(columns[1]) and _are_numbers(columns[3] + columns[4]):
        raise like_a_run
    raise Unclear("qrels have 4 fields (query, 0, document, grade), 3 or 2.")


def run_layout(rows: Sample) -> str:
    columns = list(zip(*rows, strict=True))
    if len(columns) == 3:
        is_fractional = any((value := number(cell)) and value % 1 for cell in columns[2])
        return "query_id doc_id score" if is_fractional else PRESUMED_RANKS
    if len(columns) == 4:
        by_rank = sorted(rows, key=lambda row: (row[0], number(row[2]) or 0))
        counts_up = _counts_up([row[0] for row in by_rank], [row[2] for row in by_rank])
        if _are_documents(columns[0], columns[1]) and counts_up:
            return "query_id doc_id rank score"
        if _are_grades(columns[3]):
            raise Unclear(f"this looks like qrels, not like a run. {SWAPPED}")
        if (
            not _is_constant(columns[1])
            and _varies_like_ids(columns[1])
            and all(map(str.isdigit, columns[2]))
        ):
            return "query_id doc_id rank score"
    if len(columns) > 4 and _are_swapped(columns[0], columns[3], columns[4]):
        raise Unclear("the fifth field counts up like a rank, and the fourth falls like a score.")
    if len(columns) > 6 and _are_numbers(columns[5]) and not _is_constant(columns[5]):
        raise Unclear("the sixth field varies like a score, so an id may have a blank in it.")
    if len(columns) > 5 or (len(columns) == 5 and not _varies_like_ids(columns[1])):
        return TREC["run"] + " -" * (len(columns) - 5)
    raise Unclear("a run has 6 fields (query, Q0, document, rank, score, tag), 5, 4 or 3.")


def _are_swapped(queries: Sequence[str], ranks: Sequence[str], scores: Sequence[str]) -> bool:
    """Unless the ranks count down to 1, as they do in a run that is listed from its end."""
    if (
        len(set(queries)) == len(queries)
        or not _are_numbers(ranks)
        or not _counts_up(queries, scores)
    ):
        return False
    values = [number(cell) or 0 for cell in ranks]
    steps = pairwise(zip(queries, values, strict=True))
    return min(values) > 1 and all(
        after < before for (last, before), (query, after) in steps if query == last
    )


def _is_constant(cells: Sequence[str]) -> bool:
    return len(set(cells)) == 1


def _varies_like_ids(cells: Sequence[str]) -> bool:
    return not set(cells) <= {"0", "Q0"} and len(set(cells)) > len(cells) / 10


def _are_numbers(cells: Sequence[str]) -> bool:
    return all(number(cell) is not None for cell in cells)


def _are_grades(cells: Sequence[str]) -> bool:
    return all(number(cell.removeprefix("L")) in range(-9, 10) for cell in cells)


def _largest(cells: Sequence[str]) -> float:
    return max(number(cell) or 0 for cell in cells)


def _are_documents(queries: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether these vary and hardly repeat within a query, unlike subtopics and rounds."""
    distinct = len(set(zip(queries, cells, strict=True)))
    return len(set(cells)) > 1 and len(cells) > len(set(queries)) and distinct >= 0.9 * len(cells)


def _counts_up(queries: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether each query's numbers go up in ones, from 0 or 1."""
    values = [math.nan if (value := number(cell)) is None else value for cell in cells]
    return values[0] in (0, 1) and all(
        after == before + 1 if query == last else after in (0, 1)
        for (last, before), (query, after) in pairwise(zip(queries, values, strict=True))
    )
