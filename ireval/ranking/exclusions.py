"""Documents that are removed from a ranking before it is scored."""

from __future__ import annotations

from itertools import repeat
from operator import contains

import numpy as np

from ireval.data.pairs import NO_ROWS, KeyIndex
from ireval.data.rows import Rows
from ireval.util.arrays import Ints, ranges


class Exclusions:
    """(query, document) pairs, given as rows with one group for each query."""

    def __init__(self, pairs: Rows) -> None:
        self.pairs = pairs
        self._groups = {query: group for group, query in enumerate(pairs.queries.to_list())}

    def find(self, rows: Rows) -> Ints:
        """The rows that hold one of the pairs."""
        found = map(self._groups.get, rows.queries.to_list(), repeat(-1))
        own = np.fromiter(found, np.int64, len(rows.sizes))
        groups = (own >= 0).nonzero()[0]
        sizes = self.pairs.sizes[own[groups]]
        wanted = ranges(self.pairs.edges[own[groups]], sizes)
        return rows.index.find(groups.repeat(sizes), self.pairs.docs, wanted)[1]


def own_id_rows(rows: Rows) -> Ints:
    """The rows whose document has the id of their query."""
    index = rows.index
    # Most runs have none, and dicts can say so far sooner than `find` does.
    if isinstance(index, KeyIndex) and not any(map(contains, index.dicts, rows.queries.to_list())):
        return NO_ROWS
    groups = np.arange(len(rows.sizes))
    return index.find(groups, rows.queries, groups)[1]
