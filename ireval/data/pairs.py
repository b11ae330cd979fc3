"""Finding (query, document) pairs by sorted hashes. The real ids confirm every match."""

from __future__ import annotations

import numpy as np

from ireval.data.ids import Ids, TextIds
from ireval.util.arrays import Array, Ints, by_group, changes, offsets, ranges, stretches


class PairIndex:
    """One sorted word for each row: its group, then its document's hash, then its number."""

    def __init__(self, sizes: Ints, docs: TextIds) -> None:
        self.docs = docs
        self.group_bits = len(sizes).bit_length() + 1  # and the sign, which stays 0
        self.row_mask = (1 << len(docs).bit_length()) - 1
        self.words = self._keys(docs.hash())
        self.words |= ranges(self._prefixes(np.arange(len(sizes))) + offsets(sizes)[:-1], sizes)
        self.words.sort()

    @property
    def rows(self) -> Ints:
        """The rows by group, and inside a group by hash."""
        return self.words & self.row_mask

    def find(self, groups: Ints, ids: Ids, picks: Ints) -> tuple[Ints, Ints]:
        """Look for `ids[picks]`, each in its group. Returns those found, and their first rows."""
        if not len(self.words):
            return picks[:0], picks[:0]
        ids = ids.as_text
        keys = self._keys(ids.hashes[picks]) | self._prefixes(groups)
        return self._confirm(keys, self.words.searchsorted(keys), ids, picks)

    def repeats(self) -> tuple[Ints, Ints]:
        """Every row whose pair has several rows, in order, and the first row of its pair."""
        twins = self.words[1:] ^ self.words[:-1] <= self.row_mask
        if not twins.any():
            return np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)
        starts, sizes = stretches(np.append(True, ~twins))
        later = twins.nonzero()[0] + 1
        places = starts.repeat(sizes)[later]
        rows, found = self._confirm(self.words[later], places, self.docs, self.rows[later])
        firsts = np.arange(len(self.docs))
        firsts[rows] = found
        repeated = (np.bincount(firsts)[firsts] > 1).nonzero()[0]
        return repeated, firsts[repeated]

    def _confirm(self, keys: Array, places: Ints, ids: TextIds, picks: Ints) -> tuple[Ints, Ints]:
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


def losers(rows: Ints, sets: Ints, merit: Array) -> Ints:
    """All but the best row of each set. Among equals the first wins."""
    order = by_group(sets, (-merit).argsort(kind="stable"))
    return rows[order][~changes(sets[order])]
