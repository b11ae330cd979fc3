"""Incomplete judgments

R is the query's number of relevant documents. Except in `Judged` and `RBP_resid`, a negative grade
marks a document that was pooled but not judged.
"""

import numpy as np

from ireval.measures import citations
from ireval.measures.registry import measure
from ireval.ranking import Ranking
from ireval.util.arrays import Array, Floats, ratio

SMOOTHING = 1e-5


@measure("Judged", bounded_by_ties=False, source=citations.IR_MEASURES)
def judged(ranking: Ranking, *, cutoff: int | None = None) -> Floats:
    """Share of the retrieved documents that have a line in the qrels.

    `judged / retrieved`, both in the top ranks.
    """
    return ratio(ranking.judged.top(cutoff).count(), ranking.length(cutoff))


@measure(
    "Unjudged",
    aliases=["unj"],
    lower_is_better=True,
    bounded_by_ties=False,
    source=citations.TREC_EVAL,
)
def unjudged(ranking: Ranking, *, cutoff: int) -> Floats:
    """Share of the top ranks that hold an unjudged document.

    `unjudged / cutoff`.
    """
    top = ranking.judged.top(cutoff)
    return (ranking.length(cutoff) - top.sum(top.grade >= 0)) / cutoff


@measure("Bpref", source=citations.BUCKLEY_2004)
def bpref(ranking: Ranking, *, rel: float = 1) -> Floats:
    """How seldom a judged non-relevant document comes before a relevant one.

    `(sum over relevant documents of 1 - min(n, R) / min(N, R)) / R`, where n of the query's N
    judged non-relevant documents are above it.
    """
    found, total = ranking.judged_only().relevant(rel=rel), ranking.total_relevant(rel)
    most = np.minimum(ranking.total_relevant(0) - total, total)[found.query]
    non_relevant_above = np.minimum(found.rank - found.place, most)
    return ratio(found.sum(1 - ratio(non_relevant_above, most)), total)


@measure("GMBpref", aliases=["gm_bpref"], aggregate="geometric", source=citations.TREC_EVAL)
def geometric_bpref(ranking: Ranking, *, rel: float = 1) -> Floats:
    """Bpref under a geometric mean.

    `exp(mean of log(max(Bpref, 0.00001)))`. The value of one query is its Bpref.
    """
    return bpref(ranking, rel=rel)


@measure("infAP", bounded_by_ties=False, source=citations.YILMAZ_2006)
def inferred_average_precision(ranking: Ranking, *, rel: float = 1) -> Floats:
    """AP inferred from judgments of a random sample of the pool.

    `(sum over relevant ranks i of (1 + pooled × (relevant + e) / (judged + 2e)) / i) / R`,
    counting the documents above i, with e = 0.00001.
    """
    found = ranking.relevant(rel=rel)
    pooled = ranking.judged.place[ranking.judged.grade >= rel] - 1
    judged_above = ranking.judged_only().relevant(rel=rel).rank - 1
    share = (found.place - 1 + SMOOTHING) / (judged_above + 2 * SMOOTHING)
    return ratio(found.sum((1 + pooled * share) / found.rank), ranking.total_relevant(rel))


@measure(
    "NumNonrelJudgedRet",
    aliases=["num_nonrel_judged_ret"],
    aggregate="sum",
    bounded_by_ties=False,
    source=citations.TREC_EVAL,
)
def judged_not_relevant(ranking: Ranking, *, rel: float = 1) -> Array:
    """Number of documents retrieved that are judged and not relevant.

    `retrieved with 0 <= grade < rel`.
    """
    return ranking.judged_only().counts(rel=rel).fp
