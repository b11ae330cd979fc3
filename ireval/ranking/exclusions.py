"""Documents that are removed before scoring: excluded pairs, and a query's own id."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import sqrt
from operator import contains
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ireval.data.batches import RunData, deciding
from ireval.data.ids import IntegerIds
from ireval.data.pairs import NO_ROWS, KeyIndex
from ireval.data.qrels import QrelsData
from ireval.data.reshaping import Exclusions, exclusions_in_memory
from ireval.data.rows import Axes, Rows
from ireval.data.writing import Writable
from ireval.errors import count, examples
from ireval.options.scoring import RankOptions
from ireval.util.arrays import Floats, Ints

# In each batch, rankings are examined until they have this many documents in all.
ROWS_EXAMINED = 5000
QUERIES_SAMPLED = 256

Options = TypeVar("Options", bound=RankOptions)


def fitted(options: Options, *sources: Any) -> Options:
    """A sparse matrix to exclude takes its ids from the first source that came from an array."""
    if not hasattr(options.exclude, "tocsr"):
        return options
    return options.but(exclude=exclusions_in_memory(options.exclude, _first_axes(sources)))


def _first_axes(source: Any) -> Axes | None:
    if isinstance(source, Writable):
        source = getattr(source, "_data", None)
    if isinstance(source, RunData | QrelsData):
        return source.axes
    if isinstance(source, Mapping):
        source = list(source.values())
    if not isinstance(source, list | tuple) or not source or np.isscalar(source[0]):
        return None  # a ranking is not searched
    return next(filter(None, map(_first_axes, source)), None)


def without_excluded(qrels: QrelsData, exclusions: Exclusions) -> tuple[QrelsData, list[str]]:
    """The qrels as if the pairs had never been judged, and the notes on what that changed."""
    removed = exclusions.find(qrels.rows)
    if not len(removed):
        return qrels, []
    rows = qrels.rows.without(removed)
    if not len(rows):
        raise qrels.origin.error("every judgment is among the pairs to exclude")
    notes = [f"{count(len(removed), 'excluded judgment')} removed from the qrels"]
    is_emptied = (rows.sizes == 0) & (qrels.rows.sizes > 0)
    if emptied := rows.queries.take(is_emptied.nonzero()[0]).to_list():
        notes.append(
            f"{count(len(emptied), 'query')} with every judgment excluded, left out: "
            f"{examples(emptied)}"
        )
    return replace(qrels, rows=rows.take_groups((~is_emptied).nonzero()[0])), notes


def unmatched_notes(exclusions: Exclusions | None, queries: Iterable[str], which: str) -> list[str]:
    """Pairs of none of these queries change nothing, and probably have other ids than meant."""
    own = exclusions.pairs.queries.to_list() if exclusions else []
    if not own or not set(own).isdisjoint(queries):
        return []
    return [f"the pairs to exclude have none of the {which} queries, but {examples(own)}"]


def own_id_rows(rows: Rows) -> Ints:
    """The rows whose document has the id of their query."""
    index = rows.index
    # Most runs have none, and dicts can say so far sooner than `find` does.
    if isinstance(index, KeyIndex) and not any(map(contains, index.dicts, rows.queries.to_list())):
        return NO_ROWS
    groups = np.arange(len(rows.sizes))
    return index.find(groups, rows.queries, groups)[1]


class OwnIds(NamedTuple):
    """Judged queries that retrieve their own id, which is not relevant to them."""

    queries: Ints  # their numbers
    examined: int  # how many of their rankings were looked at
    first: int  # how many of those have the query's id at the top
    expected: float  # how many would by chance

    def is_systematic(self, ids: list[str]) -> bool:
        """Whether the queries seem to be in the collection.

        Query 7 and document 7 may have nothing to do with each other, so numbers must also stand
        first in most of these rankings, and three standard deviations more often than by chance.
        """
        if not all(ids[query].isdigit() for query in self.queries[: self.examined].tolist()):
            return True
        by_chance = self.expected + 3 * sqrt(self.expected)
        return self.first > max(1, self.examined / 2, by_chance)


def find_own_ids(
    rows: Rows, numbers: Ints, judged: Ints, grades: Floats, order: str | None
) -> OwnIds | None:
    """`numbers` has the number of each group's query, and `grades` that of each `judged` row."""
    if _sample_has_none(rows):
        return None
    own = own_id_rows(rows)
    if not len(own):
        return None
    groups = rows.group_of(own)
    relevant = judged[grades > 0]
    relevant_groups = rows.group_of(relevant)
    own_row = np.full(len(numbers), -1)
    own_row[groups] = own
    own_row[relevant_groups[own_row[relevant_groups] == relevant]] = -1
    groups = ((own_row >= 0) & (numbers >= 0)).nonzero()[0]
    if not len(groups):
        return None

    key, falling = deciding(rows, order)
    examined = groups[: rows.sizes[groups].cumsum().searchsorted(ROWS_EXAMINED) + 1].tolist()
    first, expected = 0, 0.0
    for group in examined:
        keys = key[rows.edges[group] : rows.edges[group + 1]]
        best = keys.max() if falling else keys.min()
        if key[own_row[group]] == best:
            first += 1
        expected += int(np.count_nonzero(keys == best)) / len(keys)
    return OwnIds(numbers[groups], len(examined), first, expected)


def _sample_has_none(rows: Rows) -> bool:
    """Arrays of integers are scored so quickly that looking up every query would be felt."""
    step = len(rows.sizes) // QUERIES_SAMPLED
    if step < 2 or not isinstance(rows.docs, IntegerIds):
        return False
    groups = np.arange(0, len(rows.sizes), step)
    found, _ = rows.index.find(groups, rows.queries.take(groups), np.arange(len(groups)))
    return not len(found)


def combine_own_ids(batches: Sequence[OwnIds]) -> OwnIds | None:
    if not batches:
        return None
    queries, examined, first, expected = zip(*batches, strict=True)
    return OwnIds(np.sort(np.concatenate(queries)), sum(examined), sum(first), sum(expected))
