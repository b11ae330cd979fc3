"""User models

Each says how likely a user is to look at each rank. Unjudged documents have no gain.
"""

from collections.abc import Callable

import numpy as np

from ireval.errors import InputError
from ireval.measures import citations
from ireval.measures.parameters import Depth, LogDiscount, Persistence, Positive, ShortDepth, Target
from ireval.measures.registry import measure
from ireval.ranking import Documents, Ranking
from ireval.util.arrays import Floats, previous, ratio


@measure("ERR", shows=["max_rel"], graded=True, source=citations.CHAPELLE_2009)
def expected_reciprocal_rank(
    ranking: Ranking, *, cutoff: int | None = None, max_rel: Positive = 4
) -> Floats:
    """Expected reciprocal rank: the user stops at the first document that satisfies.

    `sum over ranks i of s(i) / i × product over j < i of (1 - s(j))`, where
    `s = (2^grade - 1) / 2^max_rel`. TREC's Web track used a top grade of 4.
    """
    if (top := ranking.judgments.grades.max(initial=0)) > max_rel:
        raise InputError(
            f"the qrels have grade {top:g}, above ERR's max_rel. Write ERR(max_rel={top:g})."
        )
    found = _with_gain(ranking, cutoff)
    stops = np.exp2(found.grade - max_rel) - 2.0**-max_rel
    reaches = previous(found.running(1 - stops, np.multiply), found.place - 1, 1)
    return found.sum(reaches * stops / found.rank)


@measure("RBP", bounded_by_filling=True, source=citations.MOFFAT_2008)
def rank_biased_precision(
    ranking: Ranking, *, p: Persistence, cutoff: int | None = None, rel: float = 1
) -> Floats:
    """Rank-biased precision: the user goes on to the next rank with probability `p`.

    `(1 - p) × sum of p^(i - 1) over the relevant ranks i`.
    """
    found = ranking.relevant(cutoff, rel)
    return found.sum(attention(found, p))


@measure("RBP_resid", lower_is_better=True, bounded_by_ties=False, source=citations.MOFFAT_2008)
def residual(ranking: Ranking, *, p: Persistence, cutoff: int | None = None) -> Floats:
    """How much RBP could still rise: the weight of the unjudged ranks and of all past the end.

    `1 - (1 - p) × sum of p^(i - 1) over the judged ranks i`.
    """
    judged = ranking.judged.top(cutoff)
    return np.maximum(1 - judged.sum(attention(judged, p)), 0)


@measure("GradedRBP", graded=True, bounds=(0, np.inf), source=citations.MOFFAT_2008)
def graded_rank_biased_precision(
    ranking: Ranking, *, p: Persistence, cutoff: int | None = None, scaled: bool = False
) -> Floats:
    """RBP with grades as gains: ranx's `rbp.80`, or if `scaled` trec_eval's `rbp.p=0.8`.

    `(1 - p) × sum of grade × p^(i - 1)`. If `scaled`, grades are divided by the query's highest
    where that exceeds 1.
    """
    found, judged = _with_gain(ranking, cutoff), ranking.judgments.documents
    total = found.sum(found.grade * attention(found, p))
    return total / np.maximum(judged.max(judged.grade), 1) if scaled else total


@measure(
    "INST", shows=["T", "max_rel"], graded=True, bounded_by_ties=False, source=citations.MOFFAT_2015
)
def inst(
    ranking: Ranking,
    *,
    T: Target = 1,
    min_rel: float = 0,
    max_rel: Positive = 1,
    horizon: Depth = 1000,
) -> Floats:
    """Gain per document seen by a user who wants gain `T` and leaves sooner after finding it.

    The user goes on from rank i with probability `((i + 2T - G - 1) / (i + 2T - G))^2`, where G
    is the gain so far. Gains rise from 0 at grade `min_rel` to 1 at `max_rel` and above.
    As in cwl_eval, nobody looks past rank `horizon`.
    """
    found, gain = _scaled(ranking, min_rel, max_rel, horizon)
    return _gain_per_look(found, gain, found.running(gain), T, horizon)


@measure("INSQ", shows=["T", "max_rel"], graded=True, source=citations.MOFFAT_2012)
def insq(
    ranking: Ranking,
    *,
    T: Target = 1,
    min_rel: float = 0,
    max_rel: Positive = 1,
    horizon: Depth = 1000,
) -> Floats:
    """Like INST, but the user's patience does not depend on the gain so far.

    The user goes on from rank i with probability `((i + 2T - 1) / (i + 2T))^2`.
    """
    found, gain = _scaled(ranking, min_rel, max_rel, horizon)
    return _gain_per_look(found, gain, np.zeros_like(gain), T, horizon)


@measure("SDCG", graded=True, bounds=(0, 1), source=citations.CWL_EVAL)
def scaled_discounted_gain(
    ranking: Ranking,
    *,
    cutoff: ShortDepth,
    dcg: LogDiscount = "log2",
    min_rel: float = 0,
    max_rel: Positive,
) -> Floats:
    """Scaled DCG: DCG as a share of what a fully relevant document at every rank would give.

    `(sum of gain / log2(i + 1)) / (sum of 1 / log2(i + 1))`, both down to the cutoff. Gains are
    as in INST.
    """
    found, gain = _scaled(ranking, min_rel, max_rel, cutoff)
    most = float(np.sum(1 / np.log2(np.arange(1, cutoff + 1) + 1)))
    return np.minimum(found.sum(gain / np.log2(found.rank + 1)) / most, 1)


@measure(
    "BPM",
    shows=["T"],
    graded=True,
    bounded_by_ties=False,
    bounds=(0, 1),
    source=citations.ZHANG_2017,
)
def bejeweled_player(
    ranking: Ranking, *, cutoff: int, T: Positive = 1, min_rel: float = 0, max_rel: Positive
) -> Floats:
    """The static Bejeweled player model: the user stops with gain `T`, or at the cutoff.

    `gain so far / rank`, at the rank where the user stops. Gains are as in INST.
    """
    found, gain = _scaled(ranking, min_rel, max_rel, cutoff)
    # Six gains of 1/3 add up to a little under 2 in floating point.
    satisfied = found.where(found.running(gain) >= T * (1 - 1e-12))
    first = satisfied.where(satisfied.place == 1)
    stop = np.full(ranking.size, cutoff)
    stop[first.query] = first.rank
    return ratio(found.sum(np.where(found.rank <= stop[found.query], gain, 0)), stop)


@measure("NERR8", graded=True, bounds=(0, 1), source=citations.AZZOPARDI_2021)
def nerr8(ranking: Ranking, *, cutoff: int, min_rel: float = 0, max_rel: Positive) -> Floats:
    """Nearly ERR: gain per document seen by a user whom any gain may satisfy.

    The user goes on from rank i with probability `1 - gain`, down to the cutoff. Gains are as in
    INST. The number in each NERR's name is that of its equation in the source.
    """
    found, gain = _scaled(ranking, min_rel, max_rel, cutoff)
    return _cascade(found, gain, cutoff, patience=np.ones_like, looks=lambda rank: rank)


@measure("NERR9", graded=True, bounds=(0, 1), source=citations.AZZOPARDI_2021)
def nerr9(ranking: Ranking, *, cutoff: int, min_rel: float = 0, max_rel: Positive) -> Floats:
    """Like NERR8, but the user also tires, as the reciprocal of the rank.

    The user goes on from rank i with probability `(1 - gain) × i / (i + 1)`, down to the cutoff.
    """
    from scipy.special import digamma

    found, gain = _scaled(ranking, min_rel, max_rel, cutoff)
    return _cascade(
        found,
        gain,
        cutoff,
        patience=lambda rank: 1 / rank,
        looks=lambda rank: digamma(rank + 1) + np.euler_gamma,
    )


@measure("NERR10", shows=["p"], graded=True, bounds=(0, 1), source=citations.AZZOPARDI_2021)
def nerr10(
    ranking: Ranking,
    *,
    p: Persistence = 0.9,
    min_rel: float = 0,
    max_rel: Positive,
    horizon: Depth = 1000,
) -> Floats:
    """Like NERR8, but the user also tires, as in RBP.

    The user goes on from rank i with probability `(1 - gain) × p`, down to rank `horizon`.
    """
    found, gain = _scaled(ranking, min_rel, max_rel, horizon)
    return _cascade(
        found,
        gain,
        horizon,
        patience=lambda rank: p ** (rank - 1),
        looks=lambda rank: (1 - p**rank) / (1 - p),
    )


@measure("NERR11", shows=["T"], graded=True, bounds=(0, 1), source=citations.AZZOPARDI_2021)
def nerr11(
    ranking: Ranking, *, T: Target = 1, min_rel: float = 0, max_rel: Positive, horizon: Depth = 1000
) -> Floats:
    """Like NERR8, but the user also tires, as in INSQ.

    The user goes on from rank i with probability `(1 - gain) × ((i + 2T - 1) / (i + 2T))^2`, down
    to rank `horizon`.
    """
    from scipy.special import zeta

    found, gain = _scaled(ranking, min_rel, max_rel, horizon)
    return _cascade(
        found,
        gain,
        horizon,
        patience=lambda rank: (2 * T / (rank + 2 * T - 1)) ** 2,
        looks=lambda rank: (2 * T) ** 2 * (zeta(2, 2 * T) - zeta(2, 2 * T + rank)),
    )


def attention(documents: Documents, p: float) -> Floats:
    """RBP's weight for the rank of each document."""
    return (1 - p) * p ** (documents.rank - 1.0)


def _with_gain(ranking: Ranking, cutoff: int | None) -> Documents:
    top = ranking.judged.top(cutoff)
    return top.where(top.grade > 0)


def _scaled(ranking: Ranking, low: float, high: float, horizon: int) -> tuple[Documents, Floats]:
    """The documents above grade `low`, and their gains on a scale from 0 to 1."""
    if low >= high:
        raise InputError(f"min_rel must be below max_rel, but they are {low:g} and {high:g}")
    top = ranking.judged.top(horizon)
    found = top.where(top.grade > low)
    return found, np.minimum((found.grade - low) / (high - low), 1)


def _cascade(
    found: Documents,
    gain: Floats,
    horizon: int,
    *,
    patience: Callable[[Floats], Floats],
    looks: Callable[[Floats], Floats],
) -> Floats:
    """The gain per rank seen, if each gain is also the probability of stopping satisfied.

    `patience` is the probability that an unsatisfied user gets to a rank, and `looks` is its sum
    down to that rank.
    """
    rank = found.rank.astype(np.float64)
    unsatisfied = found.running(1 - gain, np.multiply)
    satisfied_here = previous(unsatisfied, found.place - 1, 1) * gain
    never_satisfied = 1 - found.max(1 - unsatisfied)
    seen = found.sum(satisfied_here * looks(rank)) + never_satisfied * looks(
        np.array([float(horizon)])
    )
    return np.minimum(ratio(found.sum(satisfied_here * patience(rank)), seen), 1)


def _gain_per_look(
    found: Documents, gain: Floats, so_far: Floats, target: float, horizon: int
) -> Floats:
    """The expected gain, divided by the expected number of ranks that the user looks at.

    Between two documents with a gain, the product of the probabilities of going on telescopes.
    So each such stretch of ranks has a sum in closed form, and no rank is visited one by one.
    """
    from scipy.special import zeta

    def looks(start: Floats, ranks: Floats) -> Floats:
        """The sum of (start / (start + n))^2 for n from 1 to `ranks`."""
        return np.asarray(start**2 * (zeta(2, start + 1) - zeta(2, start + ranks + 1)))

    # Each stretch starts at a gain, or at rank 1, and ends at the next gain, or at the horizon.
    rank, place = found.rank.astype(np.float64), found.place - 1
    start = np.maximum(rank + 2 * target - so_far - 1, 0)
    before, gap = previous(start, place, 2 * target), rank - previous(rank, place, 1)
    reaches = found.running(ratio(before, before + gap, 1) ** 2, np.multiply)
    is_last = np.roll(place == 0, -1)
    after = np.where(is_last, horizon, np.roll(rank, -1)) - rank
    first = np.full(found.queries, float(horizon))
    first[found.query[place == 0]] = rank[place == 0]
    seen = (
        1
        + looks(np.full_like(first, 2 * target), first - 1)
        + found.sum(reaches * looks(start, after))
    )
    return ratio(found.sum(reaches * gain), seen)
