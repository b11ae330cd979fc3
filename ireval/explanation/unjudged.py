"""The lowest and highest score that judging a run's unjudged documents could give."""

from __future__ import annotations

import numpy as np

from ireval.measures import Measure
from ireval.measures.gains import discounted_gain, with_gains
from ireval.ranking import Ranking
from ireval.util.arrays import Floats, Ints, changes, offsets, owners, positions, ratio, stretches

CELLS_AT_ONCE = 1 << 18


def unjudged_bounds(
    measure: Measure, ranking: Ranking, top_grade: float
) -> tuple[Floats | None, Floats | None]:
    """Each query's lowest and highest value, or None where the measure has no such bound."""
    if measure.arguments["judged_only"] or measure.arguments.get("gains"):
        return None, None
    if measure.definition.name == "nDCG":
        return _ndcg_bounds(measure, ranking, top_grade)
    if not measure.definition.bounded_by_filling:
        return None, None
    low = measure(ranking) if measure.rel != 0 else None
    return low, measure(ranking.filled(measure.cutoff, top_grade))


def _ndcg_bounds(measure: Measure, ranking: Ranking, top_grade: float) -> tuple[Floats, Floats]:
    """A new judgment changes the ideal ranking too, so it can lower nDCG as well as raise it."""
    top_gain = 2**top_grade - 1 if measure.arguments["dcg"] == "exp-log2" else top_grade
    queries = _Queries(measure, ranking, top_gain)
    cells = offsets(np.diff(queries.layer_edges) * queries.width)[:-1]
    starts, sizes = stretches(changes(cells // CELLS_AT_ONCE))
    bounds = [queries.bounds(*each) for each in zip(starts, starts + sizes, strict=True)]
    low, high = np.concatenate(bounds, axis=1)
    return low, high


class _Queries:
    """Each query's nDCG as a function of the gains of its unjudged documents.

    An ideal DCG is summed in layers: for each step from one gain to the next, the step times the
    discounts of all the documents that reach it. A query's first layer goes up to the top gain.
    """

    def __init__(self, measure: Measure, ranking: Ranking, top_gain: float) -> None:
        cutoff, dcg = measure.cutoff, measure.arguments["dcg"]
        self.top_gain, self.judged = top_gain, ranking.judged.top(cutoff)
        self.dcg = discounted_gain(ranking, cutoff=cutoff, dcg=dcg)
        self.lengths = ranking.length(cutoff)
        self.unjudged = self.lengths - self.judged.count()
        # Past the cutoff they only add to the ideal ranking, which has room for no more than that.
        below = ranking.retrieved - ranking.judged.count() - self.unjudged
        self.below = np.minimum(below, cutoff or 0)
        self.width = int((self.lengths + self.below).max()) + 1

        ideal = with_gains(ranking.ideal.top(cutoff), None, dcg)
        edges = offsets(ideal.count())
        gains, lower = (
            np.insert(ideal.grade, edges[:-1], top_gain),
            np.insert(ideal.grade, edges[1:], 0),
        )
        is_layer = gains > lower
        self.steps = (gains - lower)[is_layer]
        self.reached = np.insert(ideal.rank, edges[:-1], 0)[is_layer]  # by so many judged documents
        self.layer_edges = is_layer.nonzero()[0].searchsorted(edges + np.arange(len(edges)))
        self.discounts = 1 / np.log2(np.arange(ideal.deepest + self.width) + 2)
        self.totals = np.append(0.0, self.discounts[:cutoff].cumsum())

    def bounds(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """The lowest and the highest value of some consecutive queries."""
        edges, own = self.layer_edges[start : stop + 1], slice(start, stop)
        layers, query = slice(edges[0], edges[-1]), owners(np.diff(edges))
        steps, dcg, gained = self.steps[layers], self.dcg[own], self._gained(start, stop)
        unjudged, below = self.unjudged[own, np.newaxis], self.below[own, np.newaxis]
        # Each matrix has a column for each number of documents that get a gain.
        added = np.minimum(np.arange(self.width), unjudged + below)
        ideal = self.totals.take(self.reached[layers, np.newaxis] + added[query], mode="clip")

        # The ideal DCG is convex in the gains, so at the minimum each is 0 or the top gain.
        # However many have the top gain, they do least for the run at its last unjudged ranks.
        passed = np.take_along_axis(gained, unjudged - np.maximum(added - below, 0), axis=1)
        lowest = ratio(
            dcg[:, np.newaxis] + self.top_gain * (gained[:, -1:] - passed),
            np.add.reduceat(steps[:, np.newaxis] * ideal, edges[:-1] - edges[0]),
        )
        return lowest.min(axis=1), _highest(dcg, query, steps, gained[query], ideal)

    def _gained(self, start: int, stop: int) -> Floats:
        """The sums of the discounts of each query's first 0, 1, 2 and more unjudged ranks."""
        is_open = np.arange(self.width) < self.lengths[start:stop, np.newaxis]
        judged = slice(*self.judged.query.searchsorted([start, stop]))
        is_open[self.judged.query[judged] - start, self.judged.rank[judged] - 1] = False
        query, ranks = is_open.nonzero()
        discounts = np.zeros(is_open.shape)
        discounts[query, positions(query) + 1] = self.discounts[ranks]
        return discounts.cumsum(axis=1)


def _highest(dcg: Floats, query: Ints, steps: Floats, gained: Floats, ideal: Floats) -> Floats:
    """Dinkelbach's method: maximise `DCG - best × ideal DCG` until the ratio stops rising.

    Each layer takes some of the first unjudged ranks. A higher layer holds fewer judged documents
    and so never takes more, which lets the layers choose separately.
    """
    best, layers = np.zeros(len(dcg)), np.arange(len(steps))
    while True:
        added = (gained - best[query, np.newaxis] * ideal).argmax(axis=1)
        value = ratio(
            dcg + np.bincount(query, steps * gained[layers, added]),
            np.bincount(query, steps * ideal[layers, added]),
        )
        if not (value > best).any():
            return np.minimum(best, 1.0)
        best = np.maximum(best, value)
