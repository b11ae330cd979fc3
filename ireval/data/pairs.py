"""Finding (query, document) pairs among rows, in the way that suits how their ids are held."""

from __future__ import annotations

from abc import ABC, abstractmethod
from itertools import pairwise, repeat

import numpy as np

from ireval.data.ids import HashedIds, Ids, PythonIds
from ireval.util.arrays import (
    Array,
    Floats,
    Ints,
    as_matrix,
    changes,
    first_at_most,
    offsets,
    ranges,
    stretches,
)

NO_ROWS = np.empty(0, dtype=np.int64)


class Index(ABC):
    """Finds a document among a query's rows. Each group of rows belongs to one query."""

    @abstractmethod
    def find(self, groups: Ints, ids: Ids, picks: Ints) -> tuple[Ints, Ints]:
        """Look up `ids[picks[i]]` in group `groups[i]`. Return the picks found, and their rows."""

    def repeats(self) -> tuple[Ints, Ints]:
        """Every row whose pair has several rows, in order, and the first row of its pair."""
        return NO_ROWS, NO_ROWS


class KeyIndex(Index):
    """Dicts from documents to scores, which have no repeats and are their own index.

    `falling` has each group's rows by falling score, or is None if they already stand so.
    """

    def __init__(self, docs: PythonIds, edges: Ints, scores: Floats, falling: Ints | None) -> None:
        self.docs, self.edges, self.falling = docs, edges, falling
        self.dicts = np.fromiter(docs.collections, object, len(docs.collections))
        self.scores = scores if falling is None else scores[falling]

    def find(self, groups: Ints, ids: Ids, picks: Ints) -> tuple[Ints, Ints]:
        # A dict gives a document's score, and the score leads to its row unless it is tied.
        wanted = ids.as_objects[picks]
        looked_up = map(dict.get, self.dicts[groups].tolist(), wanted.tolist(), repeat(np.nan))
        scores = np.fromiter(looked_up, np.float64, len(picks))
        found = (scores == scores).nonzero()[0]  # not NaN
        groups, scores = groups[found], scores[found]
        ends = self.edges[groups + 1]
        places = first_at_most(self.scores, self.edges[groups], ends, scores)
        rows = places if self.falling is None else self.falling[places]
        is_tied = (self.scores.take(places + 1, mode="clip") == scores) & (places + 1 < ends)
        if is_tied.any():
            rows[is_tied] = self._in_ties(groups[is_tied], places[is_tied], wanted[found[is_tied]])
        return picks[found], rows

    def _in_ties(self, groups: Ints, places: Ints, docs: Array) -> Ints:
        """The rows of documents whose ties start at these places. Only those ties are searched."""
        is_start = np.append(changes(self.scores), True)
        is_start[self.edges] = True
        edges = is_start.nonzero()[0]
        starts = np.sort(places)
        starts = starts[changes(starts)]
        tied = ranges(starts, edges[edges.searchsorted(starts) + 1] - starts)
        bounds = tied.searchsorted(self.edges).tolist()
        tied = tied if self.falling is None else self.falling[tied]
        keys, rows = self.docs.strings_at(tied), tied.tolist()
        found: list[int] = []
        wanted, stretch_starts = docs.tolist(), changes(groups).nonzero()[0]
        spans = pairwise([*stretch_starts.tolist(), len(groups)])
        for group, (start, stop) in zip(groups[stretch_starts].tolist(), spans, strict=True):
            own = slice(bounds[group], bounds[group + 1])
            row_of = dict(zip(keys[own], rows[own], strict=True))
            found += map(row_of.__getitem__, wanted[start:stop])
        return np.fromiter(found, np.int64, len(found))


class HashIndex(Index):
    """A sorted 64-bit integer for each row, packing its group, document hash and row number.

    The real ids confirm every match, so a collision cannot change a result.
    """

    def __init__(self, sizes: Ints, docs: HashedIds) -> None:
        self.docs = docs
        self.group_bits = len(sizes).bit_length() + 1  # and the sign, which stays 0
        self.row_mask = (1 << len(docs).bit_length()) - 1
        self.words = self._keys(docs.hash())
        self.words |= ranges(self._prefixes(np.arange(len(sizes))) + offsets(sizes)[:-1], sizes)
        matrix = as_matrix(self.words, sizes)
        (self.words if matrix is None else matrix).sort()

    @classmethod
    def of(cls, ids: HashedIds) -> HashIndex:
        """For a plain list of ids, as one group."""
        return cls(np.array([len(ids)]), ids)

    def places(self, ids: Ids) -> Ints:
        """Each id's place in a plain list, or -1."""
        places = np.full(len(ids), -1)
        found, rows = self.find(np.zeros_like(places), ids, np.arange(len(places)))
        places[found] = rows
        return places

    @property
    def rows(self) -> Ints:
        """The rows by group, and inside a group by hash."""
        return self.words & self.row_mask

    def find(self, groups: Ints, ids: Ids, picks: Ints) -> tuple[Ints, Ints]:
        if not len(self.words):
            return picks[:0], picks[:0]
        ids = self.docs.converted(ids)
        keys = self._keys(ids.hashes[picks]) | self._prefixes(groups)
        return self._confirm(keys, self.words.searchsorted(keys), ids, picks)

    def repeats(self) -> tuple[Ints, Ints]:
        later, earlier = self.copies()
        if not len(later):
            return NO_ROWS, NO_ROWS
        firsts = np.full(len(self.docs), -1)
        firsts[later], firsts[earlier] = earlier, earlier
        repeated = (firsts >= 0).nonzero()[0]
        return repeated, firsts[repeated]

    def copies(self) -> tuple[Ints, Ints]:
        """The rows whose pair is in an earlier row too, in any order, and the first such row."""
        later = (self.words[1:] ^ self.words[:-1] <= self.row_mask).nonzero()[0] + 1
        if not len(later):
            return NO_ROWS, NO_ROWS
        # A key's words stand together, and the first of them is just before these.
        starts, sizes = stretches(changes(later - np.arange(len(later))))
        keys, places = self.words[later], (later[starts] - 1).repeat(sizes)
        rows, firsts = self._confirm(keys, places, self.docs, keys & self.row_mask)
        is_copy = rows != firsts  # after a collision, a row may find itself
        return rows[is_copy], firsts[is_copy]

    def _confirm(self, keys: Array, places: Ints, ids: HashedIds, picks: Ints) -> tuple[Ints, Ints]:
        """Compare each id with the rows that share its key, from its place on."""
        found: list[tuple[Ints, Ints]] = []
        while True:  # a second turn is needed only after a collision
            near = self.words.take(places, mode="clip") ^ keys <= self.row_mask
            near &= places < len(self.words)
            kept = near.nonzero()[0]
            keys, places, picks = keys[kept], places[kept], picks[kept]
            rows = self.words[places] & self.row_mask
            same = self.docs.take(rows).equal(ids.take(picks))
            if same.all():
                picks, rows = map(np.concatenate, zip(*found, (picks, rows), strict=True))
                return picks, rows
            found.append((picks[same], rows[same]))
            keys, places, picks = keys[~same], places[~same] + 1, picks[~same]

    def _keys(self, hashes: Array) -> Ints:
        hashes >>= np.uint64(self.group_bits)
        keys: Ints = hashes.view(np.int64)
        keys &= ~self.row_mask
        return keys

    def _prefixes(self, groups: Ints) -> Ints:
        return groups << (64 - self.group_bits)


def worse_duplicates(rows: Ints, sets: Ints, merit: Array) -> Ints:
    """The rows to drop so that each set of duplicates keeps its first row of highest merit."""
    if not len(rows):
        return rows
    best = np.full(sets.max() + 1, -np.inf)
    np.maximum.at(best, sets, merit)
    leading = merit == best[sets]
    winners = np.full(len(best), rows.max())
    np.minimum.at(winners, sets[leading], rows[leading])
    return rows.compress(rows != winners[sets])
