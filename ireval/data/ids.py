"""Ids as text, integers or Python strings. Two ids are equal if their text is equal."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from copy import copy
from itertools import chain, islice
from typing import Any, Self, final

import numpy as np
import pyarrow as pa

from ireval.sources.cells import as_ids
from ireval.sources.files import Origin
from ireval.util import arrow, cached_property
from ireval.util import compute as pc
from ireval.util.arrays import Array, Bools, Ints, offsets
from ireval.util.arrow import Column

MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
PIECE_BYTES = 64
WEIGHTS = np.full(PIECE_BYTES // 8, MIXER).cumprod()
MASKS = (np.tri(PIECE_BYTES + 1, PIECE_BYTES, -1, np.uint8) * 255).view(np.uint64)  # by length
# Integers of up to 18 digits are held as such. NO_INTEGER stands for any other id among them.
INTEGER_TEXT, INTEGER_LIMIT, NO_INTEGER = r"^(0|-?[1-9]\d{0,17})$", 10**18, -(2**63)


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

    def falling_order(self, rows: Ints, ties: Ints | None = None) -> Ints:
        """The order that puts the ids at these positions from greatest to least, by their bytes.

        With each row's tie, it need hold only inside a tie, which is several times as fast.
        """
        first = [] if ties is None else [arrow.from_numpy(ties)]
        return arrow.sort_order(*first, self.take(rows).to_arrow())[::-1]

    def detached(self) -> Ids:
        """The same ids, safe from later changes to the caller's objects."""
        return self

    @cached_property
    def as_text(self) -> TextIds:
        return TextIds(self.to_arrow())

    @cached_property
    def as_integers(self) -> IntegerIds:
        """For comparing with integers. An id such as `007` equals none of them."""
        text = self.as_text.column
        numbers = arrow.nulled(text, ~arrow.matches(text, INTEGER_TEXT)).cast(arrow.INTEGER)
        return IntegerIds(arrow.to_numpy(numbers, missing=NO_INTEGER))

    @cached_property
    def as_objects(self) -> Array:
        """For looking up in dicts: an array of Python strings."""
        return np.fromiter(self.to_list(), object, len(self))


class HashedIds(Ids):
    """Ids that can be hashed and compared all at once."""

    @abstractmethod
    def take(self, rows: Ints) -> Self: ...

    @abstractmethod
    def converted(self, others: Ids) -> Self:
        """Convert other ids to this class, so that the two can be compared."""

    @abstractmethod
    def equal(self, other: Self) -> Bools: ...

    @abstractmethod
    def hash(self) -> Array:
        """A 64-bit hash of each id, whose high bits are the best mixed."""

    @cached_property
    def hashes(self) -> Array:
        """The hashes, kept for ids that are looked for again and again."""
        return self.hash()


@final
class TextIds(HashedIds):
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

    def converted(self, others: Ids) -> TextIds:
        return others.as_text

    def equal(self, other: TextIds) -> Bools:
        return arrow.to_numpy(pc.equal(self.column, other.column))

    def hash(self) -> Array:
        edges, data = arrow.text_buffers(self.column)
        padded = np.concatenate([data[edges[0] : edges[-1]], np.zeros(PIECE_BYTES, np.uint8)])
        starts, lengths = edges[:-1] - edges[0], np.diff(edges)
        hashes = _hash_pieces(padded, starts, lengths)
        rows, done = (lengths > PIECE_BYTES).nonzero()[0], PIECE_BYTES
        while len(rows):
            rest = _hash_pieces(padded, starts[rows] + done, lengths[rows] - done)
            hashes[rows] = (hashes[rows] ^ (hashes[rows] >> np.uint64(29))) * MIXER + rest
            done += PIECE_BYTES
            rows = rows[lengths[rows] > done]
        return hashes


def _hash_pieces(data: Array, starts: Ints, lengths: Ints) -> Array:
    """A weighted sum of the eight-byte words in the first `PIECE_BYTES` of each string."""
    size = min(int(lengths.max(initial=1)), PIECE_BYTES)
    width = -(-size // 8)
    windows: Array = np.ndarray(len(data) - 8 * width + 1, f"V{8 * width}", data, strides=(1,))
    words = windows[starts].view(np.uint64).reshape(-1, width)
    words &= MASKS[:, :width].take(lengths, axis=0, mode="clip")  # drops the next string's bytes
    hashes: Array = words[:, 0] * WEIGHTS[0]
    for place in range(1, width):
        hashes += words[:, place] * WEIGHTS[place]
    return hashes


@final
class IntegerIds(HashedIds):
    """Ids that are whole numbers, which need no text until they tie."""

    def __init__(self, numbers: Ints) -> None:
        self.numbers = numbers

    def __reduce__(self) -> tuple[Any, ...]:
        return IntegerIds, (self.numbers,)

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Ints) -> IntegerIds:
        return IntegerIds(self.numbers[rows])

    def slice(self, start: int, stop: int) -> IntegerIds:
        return IntegerIds(self.numbers[start:stop])

    def to_arrow(self) -> Column:
        return arrow.from_numpy(self.numbers).cast(arrow.TEXT)

    @property
    def as_integers(self) -> IntegerIds:
        return self

    def converted(self, others: Ids) -> IntegerIds:
        return others.as_integers

    def equal(self, other: IntegerIds) -> Bools:
        return np.equal(self.numbers, other.numbers)

    def hash(self) -> Array:
        return self.numbers.view(np.uint64) * MIXER


class PythonIds(Ids):
    """Strings in lists, or as the keys of dicts, one collection after another."""

    def __init__(self, collections: Sequence[Collection[str]]) -> None:
        self.collections = collections

    def __reduce__(self) -> tuple[Any, ...]:
        return PythonIds, (self.collections,)

    @cached_property
    def edges(self) -> Ints:
        return offsets(np.fromiter(map(len, self.collections), np.int64, len(self.collections)))

    def __len__(self) -> int:
        return sum(map(len, self.collections))

    def take(self, rows: Ints) -> Ids:
        return TextIds(arrow.from_strings(self.strings_at(rows)))

    def strings_at(self, rows: Ints) -> list[str]:
        # Each collection is gone through only as far as its last row among these.
        owners = self.edges.searchsorted(rows, side="right") - 1
        inside = rows - self.edges[owners]
        lengths = np.zeros(len(self.collections), dtype=np.int64)
        np.maximum.at(lengths, owners, inside + 1)
        strings = list(chain.from_iterable(map(islice, self.collections, lengths.tolist())))
        return [strings[place] for place in (offsets(lengths)[owners] + inside).tolist()]

    def slice(self, start: int, stop: int) -> Ids:
        first, last = self.edges.searchsorted([start, stop])
        if self.edges[first] == start and self.edges[last] == stop:
            return PythonIds(self.collections[first:last])
        return super().slice(start, stop)

    def to_list(self) -> list[str]:
        return list(chain.from_iterable(self.collections))

    def to_arrow(self) -> Column:
        return arrow.from_strings(self.to_list())

    def detached(self) -> PythonIds:
        return PythonIds(list(map(copy, self.collections)))


def ids_of(column: Column, what: str, origin: Origin) -> HashedIds:
    """A column of text or integers as ids. `what` names one of them in an error."""
    if column.null_count:
        raise origin.error(f"a {what} is missing")
    if pa.types.is_integer(column.type):
        numbers = arrow.to_numpy(column)
        if max(-int(numbers.min(initial=0)), int(numbers.max(initial=0))) < INTEGER_LIMIT:
            return IntegerIds(numbers.astype(np.int64, copy=False))
    return TextIds(as_ids(column, what, origin))


def hashed(ids: Ids) -> HashedIds:
    return ids if isinstance(ids, HashedIds) else ids.as_text


def concat_ids(pieces: Sequence[Ids]) -> Ids:
    if all(isinstance(piece, IntegerIds) for piece in pieces):
        return IntegerIds(np.concatenate([piece.as_integers.numbers for piece in pieces]))
    held = [piece.collections for piece in pieces if isinstance(piece, PythonIds)]
    if len(held) == len(pieces):
        return PythonIds(list(chain.from_iterable(held)))
    return TextIds(arrow.concat([piece.to_arrow() for piece in pieces]))
