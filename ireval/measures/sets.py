"""Sets of documents

R is the query's number of relevant documents, and TP the number of them retrieved. The measures
whose names start with Char are for chunks, and count characters.
"""

import numpy as np

from ireval.counts import Counts
from ireval.measures import citations
from ireval.measures.parameters import Budget, Multiple, Positive
from ireval.measures.registry import EVERY_MATCH, measure
from ireval.ranking import Ranking
from ireval.typing import Match
from ireval.util.arrays import Array, Floats, ratio

BY_CHARACTERS: list[Match] = ["spans", "text"]


@measure(
    "P",
    aliases=["precision"],
    bounded_by_filling=True,
    source=citations.MANNING_2008,
    matches=EVERY_MATCH,
)
def precision(ranking: Ranking, *, cutoff: int, rel: float = 1) -> Floats:
    """Share of the top ranks that hold a relevant document.

    `TP / cutoff`. An empty rank counts as not relevant; `SetP` leaves it out.
    """
    return ranking.counts(cutoff, rel).precision


@measure(
    "R",
    aliases={"recall": {}, "relative_P": {"capped": True}, "R_cap": {"capped": True}},
    matches=["ids", *BY_CHARACTERS],
    source=citations.MANNING_2008,
)
def recall(ranking: Ranking, *, cutoff: int, rel: float = 1, capped: bool = False) -> Floats:
    """Share of the relevant documents found in the top ranks.

    `TP / R`, or `TP / min(R, cutoff)` if `capped`.
    """
    counts = ranking.of_evidence().counts(cutoff, rel)
    return np.maximum(counts.recall, counts.precision) if capped else counts.recall


@measure("F1", source=citations.MANNING_2008)
def f1(ranking: Ranking, *, cutoff: int, rel: float = 1) -> Floats:
    """Harmonic mean of P and R at the cutoff.

    `2 TP / (cutoff + R)`.
    """
    return ranking.counts(cutoff, rel).f_beta()


@measure("Rprec", aliases=["R-precision", "Rprec_mult"], source=citations.MANNING_2008)
def r_precision(ranking: Ranking, *, rel: float = 1, mult: Multiple = 1) -> Floats:
    """Precision at rank R.

    `P@floor(mult × R + 0.9)`.
    """
    cutoffs = (mult * ranking.total_relevant(rel) + 0.9).astype(np.int64)
    return ranking.counts(cutoffs, rel).precision


@measure(
    "Success",
    aliases=["hit_rate"],
    bounded_by_filling=True,
    source=citations.TREC_EVAL,
    matches=EVERY_MATCH,
)
def success(ranking: Ranking, *, cutoff: int, rel: float = 1) -> Array:
    """Whether the top ranks hold a relevant document.

    `1 if TP > 0, else 0`.
    """
    return ranking.counts(cutoff, rel).tp > 0


@measure("Hits", bounds=(0, np.inf), source=citations.RANX, matches=EVERY_MATCH)
def hits(ranking: Ranking, *, cutoff: int | None = None, rel: float = 1) -> Array:
    """Number of relevant documents retrieved, averaged over the queries.

    `TP`.
    """
    return ranking.counts(cutoff, rel).tp


@measure(
    "SetP",
    aliases={"set_P": {}, "SetRelP": {"relative": True}, "set_relative_P": {"relative": True}},
    source=citations.MANNING_2008,
)
def set_precision(
    ranking: Ranking, *, cutoff: int | None = None, rel: float = 1, relative: bool = False
) -> Floats:
    """Share of the retrieved documents that are relevant.

    `TP / retrieved`, or `TP / min(retrieved, R)` if `relative`.
    """
    counts = ranking.set_counts(cutoff, rel)
    return np.maximum(counts.precision, counts.recall) if relative else counts.precision


@measure(
    "SetR", aliases=["set_recall"], matches=["ids", *BY_CHARACTERS], source=citations.MANNING_2008
)
def set_recall(ranking: Ranking, *, cutoff: int | None = None, rel: float = 1) -> Floats:
    """Share of the relevant documents that are retrieved.

    `TP / R`.
    """
    return ranking.of_evidence().set_counts(cutoff, rel).recall


@measure("SetF", aliases=["set_F"], source=citations.TREC_EVAL)
def set_f(
    ranking: Ranking, *, cutoff: int | None = None, rel: float = 1, beta: Positive = 1
) -> Floats:
    """Weighted harmonic mean of SetP and SetR.

    `(1 + beta) SetP SetR / (beta SetP + SetR)`. As in trec_eval and ir_measures, `beta` is the
    square of the textbook's, so F2 is `SetF(beta=4)`.
    """
    return ranking.set_counts(cutoff, rel).f_beta(beta**0.5)


@measure("SetAP", aliases=["set_map"], source=citations.TREC_EVAL)
def set_average_precision(ranking: Ranking, *, cutoff: int | None = None, rel: float = 1) -> Floats:
    """Average precision of a set without an order.

    `SetP × SetR`.
    """
    counts = ranking.set_counts(cutoff, rel)
    return ratio(counts.tp**2, (counts.tp + counts.fp) * (counts.tp + counts.fn))


@measure("Utility", bounds=(-np.inf, np.inf), source=citations.TREC_EVAL)
def utility(
    ranking: Ranking,
    *,
    cutoff: int | None = None,
    rel: float = 1,
    tp: float = 1,
    fp: float = -1,
    fn: float = 0,
) -> Array:
    """A weighted count of the relevant, non-relevant and missed documents.

    `tp × TP + fp × (retrieved - TP) + fn × (R - TP)`.
    """
    counts = ranking.set_counts(cutoff, rel)
    return float(tp) * counts.tp + float(fp) * counts.fp + float(fn) * counts.fn


@measure(
    "NumQ", aliases=["num_q"], aggregate="sum", source=citations.TREC_EVAL, matches=EVERY_MATCH
)
def queries(ranking: Ranking) -> Floats:
    """Number of queries.

    `1`.
    """
    return np.ones(ranking.size)


@measure(
    "NumRet", aliases=["num_ret"], aggregate="sum", source=citations.TREC_EVAL, matches=EVERY_MATCH
)
def retrieved(ranking: Ranking, *, cutoff: int | None = None) -> Array:
    """Number of documents retrieved.

    `retrieved`. With `rel`, as in ir_measures, it is `NumRelRet`.
    """
    return ranking.length(cutoff)


@measure("ZeroResults", lower_is_better=True, source=citations.ZERO_RESULTS, matches=EVERY_MATCH)
def zero_results(ranking: Ranking) -> Array:
    """Share of the queries that return nothing.

    `1` if nothing was retrieved or the run lacks the query, and otherwise `0`.
    """
    return np.where(ranking.retrieved == 0, 1.0, 0.0)


@measure("NumRel", aliases=["num_rel"], aggregate="sum", source=citations.TREC_EVAL)
def relevant(ranking: Ranking, *, rel: float = 1) -> Array:
    """Number of relevant documents.

    `R`.
    """
    return ranking.total_relevant(rel)


@measure("NumRelRet", aliases=["num_rel_ret"], aggregate="sum", source=citations.TREC_EVAL)
def relevant_retrieved(ranking: Ranking, *, cutoff: int | None = None, rel: float = 1) -> Array:
    """Number of relevant documents retrieved.

    `TP`.
    """
    return hits(ranking, cutoff=cutoff, rel=rel)


@measure("CharR", graded=True, matches=BY_CHARACTERS, source=citations.SMITH_2024)
def character_recall(
    ranking: Ranking, *, cutoff: int | None = None, max_chars: Budget = None
) -> Floats:
    """Share of the evidence's characters that the chunks cover.

    `TP / evidence`. `max_chars` looks at only so many characters of each ranking.
    """
    return _characters(ranking, cutoff, max_chars).recall


@measure("CharP", graded=True, matches=BY_CHARACTERS, source=citations.SMITH_2024)
def character_precision(
    ranking: Ranking, *, cutoff: int | None = None, max_chars: Budget = None
) -> Floats:
    """Share of the retrieved characters that are evidence.

    `TP / retrieved`. A character that comes again is retrieved again, but is in TP once.
    """
    return _characters(ranking, cutoff, max_chars).precision


@measure("CharF1", graded=True, matches=BY_CHARACTERS, source=citations.SMITH_2024)
def character_f1(
    ranking: Ranking, *, cutoff: int | None = None, max_chars: Budget = None
) -> Floats:
    """Harmonic mean of CharP and CharR.

    `2 TP / (retrieved + evidence)`.
    """
    return _characters(ranking, cutoff, max_chars).f_beta()


@measure("CharIoU", graded=True, matches=BY_CHARACTERS, source=citations.SMITH_2024)
def character_iou(
    ranking: Ranking, *, cutoff: int | None = None, max_chars: Budget = None
) -> Floats:
    """Intersection over union of the retrieved characters and the evidence's.

    `TP / (retrieved + evidence - TP)`.
    """
    counts = _characters(ranking, cutoff, max_chars)
    return ratio(counts.tp, counts.tp + counts.fp + counts.fn)


def _characters(ranking: Ranking, cutoff: int | None, max_chars: int | None) -> Counts:
    assert ranking.context
    return ranking.context.counts(cutoff, max_chars)
