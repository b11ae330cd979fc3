"""Array types, and operations on arrays that hold many consecutive groups."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]


def ratio(top: ArrayLike, bottom: ArrayLike, undefined: float = 0.0) -> Floats:
    """`top / bottom`, with `undefined` where `bottom` is 0."""
    result = np.empty(np.broadcast(top, bottom).shape)
    result.fill(undefined)
    np.divide(top, bottom, out=result, where=np.not_equal(bottom, 0))
    return result


def offsets(sizes: Ints) -> Ints:
    """Where each group starts, and where the last one ends."""
    edges = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.add.accumulate(sizes, out=edges[1:])
    return edges


def owners(sizes: Ints) -> Ints:
    """The number of each element's group."""
    return np.arange(len(sizes)).repeat(sizes)


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """`range(start, start + size)` for each pair, joined."""
    edges = offsets(sizes)
    joined = (starts - edges[:-1]).repeat(sizes)
    joined += np.arange(len(joined))
    return joined


def changes(values: Array) -> Bools:
    """Whether each element differs from the one before it. The first does."""
    changed = np.empty(len(values), dtype=np.bool_)
    changed[:1] = True
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed


def stretches(first: Bools) -> tuple[Ints, Ints]:
    """The starts and sizes of the stretches whose first elements are marked."""
    edges = np.concatenate([first, [True]]).nonzero()[0]
    return edges[:-1], edges[1:] - edges[:-1]


def positions(groups: Ints) -> Ints:
    """Each element's place in its stretch of equal values, from 0."""
    starts, sizes = stretches(changes(groups))
    return np.arange(len(groups)) - starts.repeat(sizes)


def by_group(groups: Array, order: Ints | None = None) -> Ints:
    """The indices that sort by group, and inside a group follow `order`."""
    # One plain sort of (group, place) words is several times as fast as a stable argsort.
    words = (groups if order is None else groups[order]).astype(np.int64) << 32
    words |= np.arange(len(words))
    words.sort()
    words &= 0xFFFFFFFF
    return words if order is None else order[words]


def as_matrix(values: Array, sizes: Ints) -> Array | None:
    """A view with a row for each group, if all have one size. Rows sort several times as fast."""
    if not len(values) or (sizes != sizes[0]).any():
        return None
    return values.reshape(len(sizes), -1)


def inverse(order: Ints) -> Ints:
    """Each element's place in the order."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def first_at_most(falling: Floats, starts: Ints, ends: Ints, limits: Floats) -> Ints:
    """A binary search in many stretches of falling values, each of which reaches its limit."""
    before, lasts = starts - 1, ends - 1
    for power in reversed(range(int((lasts - starts).max(initial=0)).bit_length())):
        probes = np.minimum(before + (1 << power), lasts)
        before = np.where(falling[probes] > limits, probes, before)
    return before + 1


def scan(combine: np.ufunc, values: Array, places: Ints) -> Floats:
    """`combine.accumulate` inside each group, given each element's place in its group."""
    # Doubling keeps groups apart, so that one query's rounding never reaches another's value.
    result = values.astype(np.float64)
    step, longest = 1, places.max(initial=0)
    while step <= longest:
        combine(
            result[:-step].copy(), result[step:], out=result[step:], where=places[step:] >= step
        )
        step *= 2
    return result


def previous(values: Floats, places: Ints, first: float) -> Floats:
    """The element before each one in its group, or `first` at the start of a group."""
    return np.where(places == 0, first, np.roll(values, 1))
