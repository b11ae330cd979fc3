"""Finding (query, document) pairs by sorted hashes. The real ids confirm every match."""

from __future__ import annotations

import numpy as np
import polars as pl

from ireval.arrays import Array, Ints, by_group, changes, offsets


def hash_ids(ids: pl.Series) -> Array:
    # `Series.hash` and `Series.gather` plan a query first, which small runs would feel.
    return ids.to_frame().hash_rows().to_numpy()


class PairIndex:
    """One sorted word for each row: its group, then its document's hash, then its number."""

    def __init__(self, sizes: Ints, docs: pl.Series) -> None:
        self.sizes, self.docs = sizes, docs
        self.group_bits = len(sizes).bit_length()
        self.row_bits = len(docs).bit_length()
        self.row_mask = np.uint64((1 << self.row_bits) - 1)
        self.words = self._keys(hash_ids(docs))
        self.words |= self._prefixes(np.arange(len(sizes))).repeat(sizes)
        self.words |= np.arange(len(docs), dtype=np.uint64)
        self.words.sort()

    @property
    def rows(self) -> Ints:
        """The rows by group, and inside a group by hash."""
        return (self.words & self.row_mask).view(np.int64)

    def find(self, groups: Ints, hashes: Array, ids: pl.Series, picks: Ints) -> tuple[Ints, Ints]:
        """Look for `ids[picks]`, each in its group. Returns those found, and the first row of each."""
        if not len(self.words):
            return picks[:0], picks[:0]
        keys = self._keys(hashes) | self._prefixes(groups)
        places, found = self.words.searchsorted(keys), []
        while True:  # a second turn is needed only after a collision
            near = (self.words.take(places, mode="clip") ^ keys <= self.row_mask) & (
                places < len(self.words)
            )
            keys, places, picks = (each.compress(near) for each in (keys, places, picks))
            rows = (self.words[places] & self.row_mask).view(np.int64)
            same = (self.docs[rows] == ids[picks]).to_numpy()
            found.append((picks[same], rows[same]))
            if same.all():
                picks, rows = map(np.concatenate, zip(*found, strict=True))
                return picks, rows
            keys, places, picks = keys[~same], places[~same] + 1, picks[~same]

    def repeats(self) -> tuple[Ints, Ints]:
        """Every row whose pair has several rows, in order, and the first row of its pair."""
        twins = self.words[1:] ^ self.words[:-1] <= self.row_mask
        if not twins.any():
            return np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)
        suspects = np.sort(self.rows[np.append(twins, False) | np.append(False, twins)])
        groups = offsets(self.sizes).searchsorted(suspects, side="right") - 1
        rows, found = self.find(groups, hash_ids(self.docs[suspects]), self.docs, suspects)
        firsts = np.arange(len(self.docs))
        firsts[rows] = found
        repeated = suspects[np.bincount(firsts)[firsts[suspects]] > 1]
        return repeated, firsts[repeated]

    def _keys(self, hashes: Array) -> Array:
        keys = hashes >> np.uint64(self.group_bits)
        keys &= ~self.row_mask
        return keys

    def _prefixes(self, groups: Ints) -> Array:
        return groups.view(np.uint64) << np.uint64(64 - self.group_bits)


def losers(rows: Ints, sets: Ints, merit: Array) -> Ints:
    """All but the best row of each set. Among equals the first wins."""
    order = by_group(sets, (-merit).argsort(kind="stable"))
    return rows[order][~changes(sets[order])]
