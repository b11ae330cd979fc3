"""Putting each query's scores on a common scale."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ireval.errors import InputError
from ireval.util.arrays import Array, Floats, Ints, offsets, ratio


@dataclass(frozen=True)
class Scores:
    """One run's scores, query by query. `sizes` has no 0."""

    values: Floats
    sizes: Ints
    ranks: Callable[[], Floats]  # found only if needed, since breaking ties is slow

    def each(self, combine: np.ufunc, values: Floats) -> Floats:
        """For each document, the values of its ranking combined."""
        return combine.reduceat(values, offsets(self.sizes)[:-1]).repeat(self.sizes)

    @property
    def lengths(self) -> Array:
        return self.sizes.repeat(self.sizes)

    @property
    def above_lowest(self) -> Floats:
        if not np.isfinite(self.values).all():
            raise InputError("an infinite score cannot be normalised. Fuse by rank.")
        return self.values - self.each(np.minimum, self.values)


def by_minmax(scores: Scores) -> Floats:
    shifted = scores.above_lowest
    return ratio(shifted, scores.each(np.maximum, shifted), undefined=1)


def by_max(scores: Scores) -> Floats:
    highest = scores.each(np.maximum, scores.values)
    if not np.isfinite(scores.values).all() or ((highest <= 0) & (scores.values < 0)).any():
        raise InputError(
            "the norm 'max' needs finite scores, and a positive one for each query. Ranks and "
            "distances count as negative. Choose another norm."
        )
    return ratio(scores.values, highest)


def by_sum(scores: Scores) -> Floats:
    scaled = by_minmax(scores)
    return scaled / scores.each(np.add, scaled)


def by_zscore(scores: Scores) -> Floats:
    shifted = scores.above_lowest  # so that a constant ranking is exactly 0
    centred = shifted - scores.each(np.add, shifted) / scores.lengths
    return ratio(centred, np.sqrt(scores.each(np.add, centred**2) / scores.lengths))


def by_rank(scores: Scores) -> Floats:
    return 1 - ratio(scores.ranks() - 1, scores.lengths)


NORMS: dict[str, Callable[[Scores], Floats]] = {
    "minmax": by_minmax,
    "max": by_max,
    "sum": by_sum,
    "zscore": by_zscore,
    "rank": by_rank,
    "none": lambda scores: scores.values,
}
