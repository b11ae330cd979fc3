"""The lowest and highest score that judging a run's unjudged documents could give."""

from __future__ import annotations

from functools import cache

import numpy as np

from ireval.measures import Measure
from ireval.measures.gains import with_gains
from ireval.ranking import Documents, Ranking
from ireval.util.arrays import Array, Floats, ratio


def unjudged_bounds(measure: Measure, ranking: Ranking) -> tuple[Floats | None, Floats | None]:
    """Each query's lowest and highest value, or None where the measure has no such bound."""
    if measure.arguments["judged_only"] or measure.arguments.get("gains"):
        return None, None
    top_grade = float(ranking.judgments.qrels.grades.max(initial=0))
    if measure.definition.name == "nDCG":
        return _ndcg_bounds(measure, ranking, top_grade)
    if not measure.definition.bounded_by_filling:
        return None, None
    low = measure(ranking) if measure.rel != 0 else None
    return low, measure(ranking.filled(measure.cutoff, top_grade))


def _ndcg_bounds(measure: Measure, ranking: Ranking, top_grade: float) -> tuple[Floats, Floats]:
    """A new judgment changes the ideal ranking too, so it can lower nDCG as well as raise it."""
    cutoff, dcg = measure.cutoff, measure.arguments["dcg"]
    top_gain = 2**top_grade - 1 if dcg == "exp-log2" else top_grade
    judged = ranking.judged.top(cutoff)
    gained, ideal = with_gains(judged, None, dcg), with_gains(ranking.ideal.top(cutoff), None, dcg)
    scores = gained.sum(gained.grade / np.log2(gained.rank + 1))
    lengths = ranking.length(cutoff)
    below = (ranking.retrieved - ranking.judged.count()) - (lengths - judged.count())

    @cache  # with sparse judgments, most queries are alike
    def bounds(
        score: float, length: int, ranks: tuple[int, ...], below: int, gains: tuple[float, ...]
    ) -> tuple[float, float]:
        discounts = np.delete(_discounts(length), np.array(ranks, dtype=np.int64) - 1)
        query = _Query(score, discounts, below, np.array(gains), top_gain, cutoff)
        return query.lowest(), query.highest()

    ranks, gains = _by_query(judged, judged.rank), _by_query(ideal, ideal.grade)
    low, high = np.array(
        list(map(bounds, scores.tolist(), lengths.tolist(), ranks, below.tolist(), gains))
    ).T
    return low, high


class _Query:
    """One query's nDCG as a function of the gains of its unjudged documents.

    `discounts` are those of the unjudged ranks down to the cutoff, `below` counts the unjudged
    documents past it, and `gains` are those of the ideal ranking. A DCG is summed in layers: for
    each step from one gain to the next, the step times the discounts of all that reach it.
    """

    def __init__(
        self,
        dcg: float,
        discounts: Floats,
        below: int,
        gains: Floats,
        top_gain: float,
        cutoff: int | None,
    ) -> None:
        self.dcg, self.discounts, self.below, self.top_gain = dcg, discounts, below, top_gain
        levels = np.unique(np.append(gains, top_gain))
        self.steps = np.diff(levels, prepend=0)
        judged = (gains >= levels[:, None]).sum(axis=1)
        added = np.arange(len(discounts) + below + 1)
        totals = _totals(_discounts(len(gains) + len(added))[:cutoff])
        # The ideal ranking's discounts in each layer, for each number of documents added to it.
        self.ideal = totals[np.minimum(judged[:, None] + added, len(totals) - 1)]

    def lowest(self) -> float:
        """The ideal DCG is convex in the gains, so at the minimum each is 0 or the top gain.

        However many have the top gain, they do least for the run at its last unjudged ranks.
        """
        from_last = np.append(np.zeros(self.below), self.discounts[::-1])
        dcg = self.dcg + self.top_gain * _totals(from_last)
        return float(ratio(dcg, self.steps @ self.ideal).min())

    def highest(self) -> float:
        """Dinkelbach's method: maximise `DCG - best × ideal DCG` until the ratio stops rising.

        Each layer takes some of the first unjudged ranks. A higher layer holds fewer judged
        documents and so never takes more, which lets the layers choose separately.
        """
        gained, layers = _totals(self.discounts), np.arange(len(self.steps))
        ideal, best = self.ideal[:, : len(gained)], 0.0
        while True:
            added = (gained - best * ideal).argmax(axis=1)
            dcg, ideal_dcg = (
                self.dcg + self.steps @ gained[added],
                self.steps @ ideal[layers, added],
            )
            if ideal_dcg == 0 or not dcg / ideal_dcg > best:
                return min(best, 1.0)
            best = float(dcg / ideal_dcg)


def _discounts(length: int) -> Floats:
    return 1 / np.log2(np.arange(length) + 2)


def _totals(values: Floats) -> Floats:
    """The sums of the first 0, 1, 2 and more values."""
    return np.append(0.0, values.cumsum())


def _by_query(documents: Documents, values: Array) -> list[tuple[float, ...]]:
    return [tuple(own.tolist()) for own in np.split(values, documents.count().cumsum()[:-1])]
