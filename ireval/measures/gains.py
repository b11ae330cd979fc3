"""Graded gains

A document's gain is its grade, or 0 if it is unjudged or its grade is negative. `gains={1:1,2:5}`
gives some grades another gain, and `dcg='exp-log2'` makes each gain `2^gain - 1`. The ideal ranking
lists the documents with a gain above 0, best first.
"""

import numpy as np

from ireval.measures import citations
from ireval.measures.parameters import Discount, Gains, Persistence
from ireval.measures.registry import measure
from ireval.ranking import Documents, Ranking
from ireval.util.arrays import Array, Floats, Ints, changes, offsets, ratio

EXPONENTIAL = {"dcg": "exp-log2"}


@measure(
    "DCG",
    bounds=(0, np.inf),
    aliases={"dcg_burges": EXPONENTIAL},
    graded=True,
    bounded_by_filling=True,
    source=citations.JARVELIN_2002,
)
def discounted_gain(
    ranking: Ranking, *, cutoff: int | None = None, dcg: Discount = "log2", gains: Gains = None
) -> Floats:
    """Discounted cumulative gain.

    `sum over ranks i of gain / log2(i + 1)`.
    """
    return _dcg(with_gains(ranking.judged.top(cutoff), gains, dcg))


@measure(
    "nDCG",
    aliases={"ndcg_cut": {}, "ndcg_burges": EXPONENTIAL},
    graded=True,
    source=citations.JARVELIN_2002,
)
def normalised_gain(
    ranking: Ranking, *, cutoff: int | None = None, dcg: Discount = "log2", gains: Gains = None
) -> Floats:
    """Normalised discounted cumulative gain.

    `DCG / DCG of the ideal ranking`, both at the cutoff.
    """
    best = ranking.judgments.remember(
        ("ideal DCG", cutoff, dcg, str(gains)),
        lambda: _dcg(_ideal(ranking, gains, dcg).top(cutoff)),
    )
    return ratio(discounted_gain(ranking, cutoff=cutoff, dcg=dcg, gains=gains), best)


@measure("nDCG_rel", graded=True, bounded_by_ties=False, source=citations.TREC_EVAL)
def gain_at_relevant(ranking: Ranking, *, gains: Gains = None) -> Floats:
    """nDCG averaged over the documents that have a gain.

    `mean of nDCG@i over their ranks i`. One that is not retrieved gets the whole run's nDCG.
    """
    got, ideal = with_gains(ranking.judged, gains), _ideal(ranking, gains)
    found, wanted = got.where(got.grade > 0), ideal.count()
    at_found = ratio(_dcg_at(got, found.query, found.rank), _dcg_at(ideal, found.query, found.rank))
    missed = (wanted - found.count()) * normalised_gain(ranking, gains=gains)
    return np.maximum(ratio(found.sum(at_found) + missed, wanted), 0)


@measure("RnDCG", source=citations.TREC_EVAL)
def gain_at_levels(ranking: Ranking, *, rel: float = 1, gains: Gains = None) -> Floats:
    """nDCG averaged over the ranks at which the ideal ranking drops to a lower gain.

    `mean of nDCG@i over those ranks i`, and over the run's end if it is at least two ranks past
    the last of them. It is 0 for a query without a relevant document.
    """
    got, ideal = with_gains(ranking.judged, gains), _ideal(ranking, gains)
    starts_level = changes(ideal.grade) | (ideal.rank == 1)
    ends = ideal.where(np.roll(starts_level, -1))
    at_ends = ratio(_dcg_at(got, ends.query, ends.rank), _dcg_at(ideal, ends.query, ends.rank))
    is_long = ranking.retrieved >= ideal.count() + 2
    total = ends.sum(at_ends) + np.where(is_long, normalised_gain(ranking, gains=gains), 0)
    points = ends.count() + np.where(is_long, 1, 0)
    return np.where(ranking.total_relevant(rel) > 0, ratio(total, points), 0)


@measure("G", graded=True, bounded_by_ties=False, source=citations.TREC_EVAL)
def g(ranking: Ranking, *, gains: Gains = None) -> Floats:
    """Each gain is discounted by how far the run has fallen behind the ideal ranking.

    `(sum over ranks i of gain / log2(2 + cost - gain so far)) / total ideal gain`, where the
    cost adds up `max(ideal gain, 1)` over the ranks down to i.
    """
    got, ideal = with_gains(ranking.judged, gains), _ideal(ranking, gains)
    extra = ideal.running(np.maximum(ideal.grade - 1, 0))
    cost = got.rank + _running_at(ideal, extra, got.query, got.rank)
    return ratio(
        got.sum(got.grade / np.log2(2 + cost - got.running(got.grade))), ideal.sum(ideal.grade)
    )


@measure(
    "Compat",
    shows=["p"],
    graded=True,
    bounded_by_ties=False,
    bounds=(0, 1),
    source=citations.CLARKE_2021,
)
def compatibility(ranking: Ranking, *, p: Persistence = 0.95, normalize: bool = True) -> Floats:
    """Compatibility: rank-biased overlap with the ideal ranking that is most like the run.

    `sum over depths i of p^(i - 1) × documents in both top i / i`, to the end of the longer
    ranking. It is divided by the same sum for the ideal ranking with itself, or without
    `normalize` by the sum of `p^(i - 1)`. Only the order of the grades matters.
    """
    judged = ranking.judgments.documents
    wanted = judged.where(judged.grade > 0)
    depth = np.maximum(ranking.retrieved, wanted.count())
    past_end = int(depth.max(initial=0)) + 1
    in_run = np.full(len(ranking.judgments.grades), past_end)
    in_run[ranking.judged.pair] = ranking.judged.rank
    ideal = wanted.where(
        np.lexsort((in_run[wanted.pair], -wanted.grade, wanted.query))
    ).renumbered()
    depths = np.arange(1, past_end)
    weight_down_to = np.append(0.0, np.cumsum(p ** (depths - 1.0) / depths))

    def overlap(shared_from: Ints) -> Floats:
        """Each document counts at every depth from the first at which both rankings have it."""
        return ideal.sum(
            np.maximum(weight_down_to[depth[ideal.query]] - weight_down_to[shared_from - 1], 0)
        )

    most = overlap(ideal.rank) if normalize else (1 - p**depth) / (1 - p)
    return np.minimum(ratio(overlap(np.maximum(ideal.rank, in_run[ideal.pair])), most), 1)


def with_gains(documents: Documents, gains: Gains, dcg: str = "log2") -> Documents:
    """The documents that may have a gain, with that gain as their grade."""
    documents = documents if gains else documents.where(documents.grade > 0)
    gain = np.maximum(documents.grade, 0)
    for grade, worth in (gains or {}).items():
        gain[documents.grade == grade] = worth
    if dcg == "exp-log2":
        with np.errstate(over="ignore"):
            gain = np.exp2(gain) - 1
    return Documents(documents.queries, documents.query, documents.rank, gain, documents.pair)


def _ideal(ranking: Ranking, gains: Gains, dcg: str = "log2") -> Documents:
    """The ideal ranking, with gains as grades."""

    def ranked() -> Documents:
        gained = with_gains(ranking.judgments.documents, gains, dcg)
        gained = gained.where(gained.grade > 0) if gains else gained
        return gained.best_first(gained.grade)

    return ranking.judgments.remember(("ideal", dcg, str(gains)), ranked)


def _discounted(documents: Documents) -> Floats:
    return np.asarray(documents.grade / np.log2(documents.rank + 1))


def _dcg(documents: Documents) -> Floats:
    return documents.sum(_discounted(documents))


def _dcg_at(documents: Documents, query: Ints, rank: Ints) -> Floats:
    """The DCG of each query down to each rank."""
    return _running_at(documents, documents.running(_discounted(documents)), query, rank)


def _running_at(documents: Documents, running: Array, query: Ints, rank: Ints) -> Floats:
    """A running total at the last document down to each rank, or 0 before the first."""
    span = max(documents.deepest, int(rank.max(initial=0))) + 1
    after = (documents.query * span + documents.rank).searchsorted(
        query * span + rank, side="right"
    )
    return np.where(after > offsets(documents.count())[query], np.append(0.0, running)[after], 0.0)
