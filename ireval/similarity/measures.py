"""The measures of how alike two rankings are, each for all queries at once."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from ireval.errors import InputError, quote
from ireval.measures.spelling import number
from ireval.util.arrays import Floats, Ints, by_group, positions, ratio


class Shared(NamedTuple):
    """The documents that two runs both retrieved, by query and then by rank in the first run."""

    query: Ints
    rank: Ints
    other_rank: Ints
    length: Ints  # of each query's ranking
    other_length: Ints

    def top(self, cutoff: int) -> Shared:
        kept = np.maximum(self.rank, self.other_rank) <= cutoff
        lengths = np.minimum(self.length, cutoff), np.minimum(self.other_length, cutoff)
        return Shared(self.query[kept], self.rank[kept], self.other_rank[kept], *lengths)

    def sizes(self) -> Ints:
        return np.bincount(self.query, minlength=len(self.length))

    def sum(self, values: Floats | Ints) -> Floats:
        return np.bincount(self.query, values, len(self.length)).astype(np.float64)


def rbo(shared: Shared, p: float) -> Floats:
    """Extrapolated rank-biased overlap: equation 32 of Webber, Moffat and Zobel (2010).

    The sum over depths is rearranged as a sum over shared documents. Each adds 1/d to the agreement
    at depth d, from where both rankings hold it to the next end of a ranking. Past that end, the
    agreement is taken to stay as it is.
    """
    shorter = np.minimum(shared.length, shared.other_length)[shared.query]
    longer = np.maximum(shared.length, shared.other_length)[shared.query]
    start = np.maximum(shared.rank, shared.other_rank)
    end = np.where(start <= shorter, shorter, longer)
    depths = np.arange(1, end.max(initial=0) + 1)
    weight_to = np.concatenate([[0], np.cumsum((1 - p) * p ** (depths - 1) / depths)])
    total = shared.sum(weight_to[end] - weight_to[start - 1] + p**end / end)
    return np.minimum(total, 1)  # rounding can pass it


def jaccard(shared: Shared) -> Floats:
    """The documents in both rankings, as a share of those in either."""
    both = shared.sizes()
    return ratio(both, shared.length + shared.other_length - both)


def tau(shared: Shared) -> Floats:
    """Kendall's tau between the orders of the shared documents. It needs two of them."""
    both = shared.sizes()
    pairs = both * (both - 1) / 2
    return ratio(pairs - 2 * _discordant(shared), pairs, undefined=np.nan)


def _discordant(shared: Shared) -> Floats:
    """Count the pairs that the runs order differently, as a merge sort does, in doubling blocks."""
    places = positions(shared.query)
    rows = np.arange(len(places))
    other_order = by_group(shared.other_rank)
    discordant = np.zeros(len(places), dtype=np.int64)
    for level in range(int(places.max(initial=0)).bit_length()):
        half = 1 << level
        within = places % (2 * half)
        block = rows - within
        # With each block in the other run's order, count its lower half ahead of its upper half.
        is_lower = (within >= half)[by_group(block, other_order)]
        lower_before = np.concatenate([[0], np.cumsum(is_lower)])
        discordant += np.where(is_lower, 0, lower_before[:-1] - lower_before[block])
    return shared.sum(discordant)


class Similarity(NamedTuple):
    """A measure with its arguments."""

    name: str
    function: Callable[[Shared], Floats]
    cutoff: int | None

    def __call__(self, shared: Shared) -> Floats:
        return self.function(shared if self.cutoff is None else shared.top(self.cutoff))


SPELLING = re.compile(
    r"(?P<name>rbo(?:\(\s*p\s*=(?P<p>[^()]+)\))?|jaccard|tau)(?:@(?P<cutoff>[1-9][0-9]{0,14}))?"
)
DEFAULT_P = 0.9


def parse_similarities(names: str | Iterable[str]) -> list[Similarity]:
    """The distinct measures that these names stand for."""
    parsed = [_parse(str(name)) for name in ([names] if isinstance(names, str) else names)]
    if not parsed:
        raise InputError("no measure was given")
    return list({measure.name: measure for measure in parsed}.values())


def _parse(written: str) -> Similarity:
    parts = SPELLING.fullmatch(written.strip().lower())
    if not parts:
        raise InputError(
            f"{quote(written)} is not a measure of overlap. Write RBO(p=0.9), Jaccard or Tau, "
            "each with or without a cutoff such as @10."
        )
    cutoff = int(parts["cutoff"]) if parts["cutoff"] else None
    at = f"@{cutoff}" if cutoff else ""
    if parts["name"] == "jaccard":
        return Similarity(f"Jaccard{at}", jaccard, cutoff)
    if parts["name"] == "tau":
        return Similarity(f"Tau{at}", tau, cutoff)
    p = number(parts["p"]) if parts["p"] else DEFAULT_P
    if p is None or not 0 < p < 1:
        raise InputError(f"{quote(written)}: p must be a number above 0 and below 1")
    return Similarity(f"RBO(p={p}){at}", partial(rbo, p=p), cutoff)
