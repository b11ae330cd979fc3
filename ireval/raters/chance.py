"""Agreement beyond chance: one less the disagreement seen over the disagreement expected.

Each coefficient's interval comes from its linear approximation in the items, so it needs no draws.
"""

from __future__ import annotations

import numpy as np

from ireval.errors import InputError
from ireval.raters.votes import Votes
from ireval.stats.student import Estimate
from ireval.util.arrays import Array, Floats, ratio

MAX_WEIGHTED_CLASSES = 3000
UNDEFINED = Estimate(*np.full(3, np.nan))


def disagreement(votes: Votes, positions: Floats | None = None) -> Floats:
    """The mean distance between two of an item's votes: 0 or 1, or their squared gap."""
    totals = votes.totals
    if positions is None:
        apart = totals**2 - votes._sum_per_item(votes.counts.data**2)
    else:
        centred = positions - positions.mean()
        apart = np.maximum(
            2 * (totals * (votes.counts @ centred**2) - (votes.counts @ centred) ** 2), 0
        )
    return ratio(apart, totals * (totals - 1), np.nan)


def observed(votes: Votes) -> Estimate:
    """The share of an item's pairs of votes that agree, averaged over the items."""
    return Estimate.of(1 - disagreement(votes)[votes.totals > 1])


def fleiss(votes: Votes) -> Estimate:
    return _pooled(votes, (votes.totals > 1).astype(np.float64), None, 1)


def alpha(votes: Votes, scale: str) -> Estimate:
    weights = votes.totals * (votes.totals > 1)
    positions = None if scale == "nominal" else votes._values(f"the {scale} scale")
    if scale == "ordinal":  # the interval scale on the votes' average ranks
        counts = (weights > 0) @ votes.counts
        positions = (counts.cumsum() - counts / 2) / counts.sum()
    return _pooled(votes, weights, positions, weights.sum() / (weights.sum() - 1))


def cohen(first: Array, second: Array, values: Floats | None = None, power: int = 1) -> Estimate:
    """Two raters' classes for the same items. The classes' `values` weigh the distances."""
    size = int(max(first.max(), second.max())) + 1
    own, other = (np.bincount(each, minlength=size) / len(first) for each in (first, second))
    if values is None:
        seen, to_other, to_own = first != second, 1 - other, 1 - own
    elif size > MAX_WEIGHTED_CLASSES:
        raise InputError(f"weighted kappa takes {MAX_WEIGHTED_CLASSES:,} classes at most")
    else:
        distance = np.abs(values[:size, np.newaxis] - values[:size]) ** power
        seen, to_other, to_own = distance[first, second], distance @ other, distance @ own
    return _beyond_chance(
        seen * 1.0, (to_other[first] + to_own[second]) / 2, np.ones(len(first)), 1
    )


def _pooled(votes: Votes, weights: Floats, positions: Floats | None, correction: float) -> Estimate:
    """Chance draws both votes from all the votes, in which each item has this weight."""
    shares = ratio(weights, votes.totals) @ votes.counts / weights.sum()
    if positions is None:
        to_all = 1 - shares
    else:
        centred = positions - shares @ positions
        to_all = centred**2 + shares @ centred**2
    if np.count_nonzero(shares) < 2:
        return UNDEFINED
    seen, expected = disagreement(votes, positions), ratio(votes.counts @ to_all, votes.totals)
    used = slice(None) if weights.all() else weights > 0
    return _beyond_chance(seen[used], expected[used], weights[used], correction)


def _beyond_chance(seen: Floats, expected: Floats, weights: Floats, correction: float) -> Estimate:
    weights = weights / weights.mean()
    actual, chance = (weights * seen).mean(), (weights * expected).mean()
    if not chance:
        return UNDEFINED
    influence = (
        weights
        * (2 * actual / chance * (expected - chance) - (seen - actual))
        / (chance * correction)
    )
    return Estimate.of(influence)._replace(mean=np.array(1 - actual / (chance * correction)))
