"""Ids, held as they came. Whatever holds it, an id is its text."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ireval.util import arrow
from ireval.util.arrays import Array, Bools, Ints
from ireval.util.arrow import Column
from ireval.util.lazy import cached_property

MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


class Ids(ABC):
    """A sequence of query or document ids."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Ints) -> Ids:
        """The ids at these positions."""

    @abstractmethod
    def to_arrow(self) -> Column:
        """The ids as a column of text."""

    def to_list(self) -> list[str]:
        strings: list[str] = self.to_arrow().to_pylist()
        return strings

    def __getitem__(self, row: int) -> str:
        return self.take(np.array([row])).to_list()[0]

    def slice(self, start: int, stop: int) -> Ids:
        return self.take(np.arange(start, stop))

    @cached_property
    def as_text(self) -> TextIds:
        return TextIds(self.to_arrow())


class TextIds(Ids):
    """Ids in an Arrow column, as files and frames give them."""

    def __init__(self, column: Column) -> None:
        self.column = column

    def __reduce__(self) -> tuple[Any, ...]:
        return TextIds, (self.column,)

    def __len__(self) -> int:
        return len(self.column)

    def take(self, rows: Ints) -> TextIds:
        return TextIds(arrow.take(self.column, rows))

    def slice(self, start: int, stop: int) -> TextIds:
        return TextIds(self.column[start:stop])

    def to_arrow(self) -> Column:
        return self.column

    @property
    def as_text(self) -> TextIds:
        return self

    def equal(self, other: TextIds) -> Bools:
        return arrow.to_numpy(pc.equal(self.column, other.column))

    def hash(self) -> Array:
        """A 64-bit hash of each id, whose high bits are the best mixed."""
        edges, data = arrow.text_buffers(self.column)
        padded = np.concatenate([data[edges[0] : edges[-1]], np.zeros(8, np.uint8)])
        # The eight bytes from each position on, as one number.
        words: Array = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
        starts, lengths = edges[:-1] - edges[0], np.diff(edges)
        hashes: Array = words[starts]
        hashes <<= (64 - 8 * np.minimum(lengths, 8)).view(np.uint64)  # drops the next id's bytes
        hashes *= MIXER
        rows = (lengths > 8).nonzero()[0]
        starts, lasts, own = starts[rows], (starts + lengths - 8)[rows], hashes[rows]
        while len(rows):
            starts += 8
            own ^= own >> np.uint64(29)
            own += words[np.minimum(starts, lasts)]
            own *= MIXER
            goes_on = starts < lasts
            if not goes_on.all():
                hashes[rows] = own
                kept = goes_on.nonzero()[0]
                rows, starts, lasts, own = rows[kept], starts[kept], lasts[kept], own[kept]
        return hashes

    @cached_property
    def hashes(self) -> Array:
        """The hashes of ids that are looked for again and again."""
        return self.hash()


def concat_ids(pieces: Sequence[Ids]) -> Ids:
    return TextIds(arrow.concat([piece.to_arrow() for piece in pieces]))
