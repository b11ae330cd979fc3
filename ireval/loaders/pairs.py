"""Finding (query, document) pairs by sorted hashes. The real ids confirm every match."""

from __future__ import annotations

import numpy as np
import polars as pl

from ireval.arrays import Array, Ints, changes, offsets, ranges


def hash_ids(ids: pl.Series) -> Array:
    return ids.hash().to_numpy()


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
        """Look for `ids[picks]`, each in its group. Returns the picks found, and their rows."""
        keys = self._keys(hashes) | self._prefixes(groups)
        low = self.words.searchsorted(keys)
        near = (
            (self.words.take(low, mode="clip") ^ keys <= self.row_mask).nonzero()[0]
            if len(self.words)
            else low[:0]
        )
        matches = self.words.searchsorted(keys[near] | self.row_mask) - low[near]
        rows = (self.words[ranges(low[near], matches)] & self.row_mask).view(np.int64)
        picks = picks[near].repeat(matches)
        same = (self.docs.gather(rows) == ids.gather(picks)).to_numpy()
        return picks[same], rows[same]

    def repeats(self) -> tuple[Ints, Ints]:
        """Every row whose pair has several rows, in order, and the first row of its pair."""
        twins = (self.words[1:] ^ self.words[:-1] <= self.row_mask).nonzero()[0]
        if not len(twins):
            return twins, twins
        rows = np.unique(self.rows[np.concatenate([twins, twins + 1])])
        groups = offsets(self.sizes).searchsorted(rows, side="right")
        frame = pl.DataFrame({"row": rows, "group": groups, "doc": self.docs.gather(rows)})
        frame = frame.with_columns(first=pl.col("row").min().over("group", "doc"))
        frame = frame.filter(pl.col("first").is_duplicated())
        return frame["row"].to_numpy(), frame["first"].to_numpy()

    def _keys(self, hashes: Array) -> Array:
        keys = hashes >> np.uint64(self.group_bits)
        keys &= ~self.row_mask
        return keys

    def _prefixes(self, groups: Ints) -> Array:
        return groups.view(np.uint64) << np.uint64(64 - self.group_bits)


def losers(rows: Ints, sets: Ints, merit: Array) -> Ints:
    """All but the best row of each set. Among equals the first wins."""
    order: Ints = np.lexsort((rows, -merit, sets))
    return rows[order][~changes(sets[order])]
