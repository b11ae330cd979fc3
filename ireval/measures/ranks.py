"""Ranks of the relevant documents

R is the query's number of relevant documents.
"""

import numpy as np

from ireval.measures import citations
from ireval.measures.parameters import Share
from ireval.measures.registry import EVERY_MATCH, measure
from ireval.ranking import Ranking
from ireval.util.arrays import Floats, Ints, ratio

ELEVEN_POINTS = tuple(step / 10 for step in range(11))


@measure("AP", aliases={"MAP": {}, "map_cut": {}}, source=citations.MANNING_2008)
def average_precision(
    ranking: Ranking, *, cutoff: int | None = None, rel: float = 1, capped: bool = False
) -> Floats:
    """Average precision.

    `(sum of P@i over the relevant ranks i) / R`. If `capped`, the divisor is `min(R, cutoff)`.
    """
    found, total = ranking.relevant(cutoff, rel), ranking.total_relevant(rel)
    return ratio(
        found.sum(found.place / found.rank),
        np.minimum(total, cutoff) if capped and cutoff else total,
    )


@measure("GMAP", aliases=["gm_map"], aggregate="geometric", source=citations.ROBERTSON_2006)
def geometric_average_precision(
    ranking: Ranking, *, cutoff: int | None = None, rel: float = 1
) -> Floats:
    """AP under a geometric mean, which stresses the hardest queries.

    `exp(mean of log(max(AP, 0.00001)))`. The value of one query is its AP.
    """
    return average_precision(ranking, cutoff=cutoff, rel=rel)


@measure(
    "RR",
    aliases=["MRR", "recip_rank"],
    bounded_by_filling=True,
    matches=EVERY_MATCH,
    source=citations.VOORHEES_1999,
)
def reciprocal_rank(ranking: Ranking, *, cutoff: int | None = None, rel: float = 1) -> Floats:
    """Reciprocal rank.

    `1 / rank of the first relevant document`, or 0 without one.
    """
    found = ranking.relevant(cutoff, rel)
    return found.max(1 / found.rank)


@measure("IPrec", at="recall", source=citations.MANNING_2008)
def interpolated_precision(ranking: Ranking, *, recall: Share, rel: float = 1) -> Floats:
    """Interpolated precision at a recall level.

    `the highest P@i with R@i >= recall`, or 0 if that recall is never reached.
    """
    # 0.28 × 25 is a little over 7 in floating point.
    needed = np.ceil(recall * ranking.total_relevant(rel) - 1e-9).astype(np.int64)
    return best_precision(ranking, needed, rel)


@measure("AvgIPrec", source=citations.MANNING_2008)
def eleven_point_precision(ranking: Ranking, *, rel: float = 1) -> Floats:
    """Eleven-point average precision.

    `mean of IPrec@0, IPrec@0.1, ..., IPrec@1`.
    """
    curve = [interpolated_precision(ranking, recall=level, rel=rel) for level in ELEVEN_POINTS]
    return np.asarray(np.mean(curve, axis=0))


@measure("binG", source=citations.TREC_EVAL)
def binary_g(ranking: Ranking, *, rel: float = 1) -> Floats:
    """Binary G: each relevant document is discounted by the non-relevant ones above it.

    `(sum over relevant documents of 1 / log2(2 + non-relevant documents above it)) / R`.
    """
    found = ranking.relevant(rel=rel)
    return ratio(found.sum(1 / np.log2(2 + found.rank - found.place)), ranking.total_relevant(rel))


# Nothing is written after @, because BEIR's Accuracy@10 is another measure.
@measure("Accuracy", at="", bounded_by_ties=False, bounds=(0, 1), source=citations.IR_MEASURES)
def pairwise_accuracy(ranking: Ranking, *, cutoff: int | None = None, rel: float = 1) -> Floats:
    """How often a relevant document comes before a non-relevant one, among those retrieved.

    `pairs in the right order / (relevant × non-relevant)`. It is 0 if no relevant document is
    retrieved, and 1 if only relevant ones are. Write a cutoff as `Accuracy(cutoff=10)`.
    """
    found = ranking.relevant(cutoff, rel)
    pairs = found.count() * (ranking.length(cutoff) - found.count())
    return np.where(found.count() > 0, 1 - ratio(found.sum(found.rank - found.place), pairs), 0)


def best_precision(ranking: Ranking, needed: Ints, rel: float) -> Floats:
    """The highest precision once each query has found its needed number of relevant documents."""
    found = ranking.relevant(rel=rel)
    return found.max(np.where(found.place >= needed[found.query], found.place / found.rank, 0))
