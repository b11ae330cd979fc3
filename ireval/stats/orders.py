"""How far two orders of the same systems agree."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ireval.stats.estimator import difference
from ireval.util.arrays import Floats, ratio


class Parts(NamedTuple):
    """What each independent unit adds to each system's mean (a row), and its share of weight."""

    totals: Floats
    shares: Floats


def kendall_tau(values: Floats, others: Floats) -> float:
    """Kendall's tau-b. Values that differ only by floating-point error are tied.

    References
    ----------
    Kendall (1945). The treatment of ties in ranking problems. Biometrika 33(3).
    """
    return float(_taus(values, others))


def tau_interval(
    first: Parts, second: Parts, level: float, samples: int, seed: int
) -> tuple[float, float]:
    """A bootstrap interval for Kendall's tau between two orders, which are from the same units.

    It spans the percentile interval and its mirror image about the estimate, the basic interval.
    Both are expanded for Kish's effective number of units. Noise swaps close systems and so lowers
    tau, and the upper end is raised for that bias by a rule of our own. The percentile interval
    alone held as few as 6% of true values near 1.

    One unit, or too few draws to reach the tails, give NaN.

    References
    ----------
    Hesterberg (2015). What teachers should know about the bootstrap. The American Statistician
    69(4).
    """
    from scipy.special import ndtr, stdtrit

    from ireval.stats.resampling import batches, generator, resampled_counts

    shares = (first.shares + second.shares) / 2
    a, b = (each.totals[:, shares > 0] for each in (first, second))
    (systems, units), tau = a.shape, kendall_tau(a.sum(axis=1), b.sum(axis=1))
    if units < 2 or samples * level < 2 or np.isnan(tau):
        return np.nan, np.nan
    rng, draws = generator(seed), []
    for batch in batches(samples, max(units, systems**2)):
        counts = resampled_counts(rng, len(batch), units)
        draws.append(_taus(counts @ a.T, counts @ b.T))  # a total weight changes no order
    taus = np.concatenate(draws)
    size = max(1 / float(shares @ shares), 2)
    tail = ndtr(np.sqrt(size / (size - 1)) * stdtrit(size - 1, level / 2))
    # A draw in which all the systems tie says nothing of their order, so it counts at both ends.
    low = np.quantile(np.nan_to_num(taus, nan=-1), tail, method="lower")
    high = np.quantile(np.nan_to_num(taus, nan=1), 1 - tail, method="higher")
    # Resampling multiplies the noise by √2, so it shows only √2 - 1 of what the noise took from
    # tau. The mirror image restores that part. The rest is √2 times as much in theory, but that
    # covered only 89% of simulated values near 1.
    unseen = 2 * max(tau - np.nan_to_num(taus, nan=tau).mean(), 0)
    low, high = min(low, 2 * tau - high), max(high, 2 * tau - low + unseen)
    return float(np.clip(low, -1, tau)), float(np.clip(high, tau, 1))


def tau_ap(reference: Floats, values: Floats) -> float:
    """The AP rank correlation, which weighs mistakes near the top more.

    For each system it takes the share of those above it in `values` that are above it in the
    reference too. A tie in the reference counts half. The mean share is rescaled to -1 to 1.

    References
    ----------
    Yilmaz, Aslam and Robertson (2008). A new rank correlation coefficient for information
    retrieval. SIGIR.
    """
    above = _pairwise_signs(values) > 0
    is_below_top = above.any(axis=0)
    if not is_below_top.any():
        return np.nan
    net_agreeing = (_pairwise_signs(reference) * above).sum(axis=0)
    return float((net_agreeing[is_below_top] / above.sum(axis=0)[is_below_top]).mean())


def _taus(values: Floats, others: Floats) -> Floats:
    """Tau-b along the last axis."""
    first, second, pairs = _pairwise_signs(values), _pairwise_signs(others), (-2, -1)
    untied_pairs = np.sqrt(np.abs(first).sum(pairs) * np.abs(second).sum(pairs))
    return ratio((first * second).sum(pairs), untied_pairs, np.nan)


def _pairwise_signs(values: Floats) -> Floats:
    """A matrix with the sign of `values[i] - values[j]` in row i and column j."""
    return np.sign(difference(values[..., np.newaxis], values[..., np.newaxis, :]))
