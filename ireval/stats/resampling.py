"""Paired tests that draw at random.

A stratum is an independent group of observations, such as a query set. It is a matrix with a column
for each observation, and all strata have the same weight. A sampled p-value counts the observed
data as one more draw, so it is never 0.

References
----------
Phipson and Smyth (2010). Permutation p-values should never be zero. Statistical Applications in
Genetics and Molecular Biology 9(1).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from numbers import Integral

import numpy as np

from ireval.errors import InputError
from ireval.stats.student import Estimate
from ireval.util import progress
from ireval.util.arrays import Floats, Ints

CELLS = 2_000_000  # the most array cells in one batch of draws, to bound the memory
MAX_SAMPLES = 10**8
SLACK = 1e-9  # a draw within floating-point error of the observed value counts as extreme


def generator(seed: object) -> np.random.Generator:
    """Check a seed and make a random generator from it."""
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed must be a whole number of 0 or more, not {seed!r}")
    return np.random.default_rng(int(seed))


def check_samples(samples: object) -> None:
    """Refuse a number of draws that is not a whole number within the limit."""
    if not (isinstance(samples, Integral) and 0 < int(samples) <= MAX_SAMPLES):
        raise InputError(
            f"samples must be a whole number from 1 to {MAX_SAMPLES:,}, not {samples!r}"
        )


def batches(samples: int, width: int) -> Iterator[range]:
    """Split `samples` draws of `width` cells each into batches, and report the progress."""
    step = max(1, CELLS // max(width, 1))
    for start in range(0, samples, step):
        progress.report(f"{start:,} of {samples:,} draws")
        yield range(start, min(start + step, samples))


def resampled_counts(rng: np.random.Generator, draws: int, size: int) -> Floats:
    """How often each of `size` observations is in each bootstrap sample."""
    picks = rng.integers(size, size=(draws, size), dtype=np.int32)
    picks += np.arange(0, draws * size, size, dtype=np.int32)[:, np.newaxis]
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(np.float64)


def randomisation(strata: Sequence[Floats], samples: int, seed: int) -> Floats:
    """The randomisation test's p-value for each row of differences, by flipping their signs.

    It is exact if there are no more than `samples` ways to flip them.

    References
    ----------
    Smucker, Allan and Carterette (2007). A comparison of statistical significance tests for
    information retrieval evaluation. CIKM.
    """
    weighted = np.hstack([each / each.shape[1] for each in strata]).T
    size, pairs = weighted.shape
    total, rng = weighted.sum(axis=0), generator(seed)
    threshold = np.abs(total) - SLACK * np.abs(weighted).sum(axis=0)
    is_exact = size < 63 and 2**size <= samples
    extreme = np.zeros(pairs)
    for draws in batches(2**size if is_exact else samples, max(size, 256)):
        if is_exact:
            flips = (np.array(draws)[:, np.newaxis] >> np.arange(size)) & 1  # the draw's bits
        else:
            random_bytes = rng.integers(256, size=(len(draws), (size + 7) // 8), dtype=np.uint8)
            flips = np.unpackbits(random_bytes, axis=1, count=size)
        flipped_total = total - 2 * (flips.astype(np.float64) @ weighted)
        extreme += (np.abs(flipped_total) >= threshold).sum(axis=0)
    return extreme / 2**size if is_exact else (extreme + 1) / (samples + 1)


def bootstrap(strata: Sequence[Floats], samples: int, seed: int) -> Floats:
    """The studentised bootstrap test's p-value for each row of differences.

    It resamples the centred differences, and compares each draw's t with the observed one.

    References
    ----------
    Efron and Tibshirani (1993). An Introduction to the Bootstrap, chapter 16.
    """
    observed = Estimate.stratified([Estimate.of(each) for each in strata])
    centred = [(each - each.mean(axis=1, keepdims=True)).T for each in strata]
    squared = [np.square(each) for each in centred]
    rng = generator(seed)
    threshold = np.abs(observed.t) * (1 - SLACK)
    extreme = np.zeros(len(strata[0]))
    for draws in batches(samples, max(sum(map(len, centred)), 256)):
        mean, variance = np.zeros((2, len(draws), len(threshold)))
        for values, squares in zip(centred, squared, strict=True):
            size = len(values)
            counts = resampled_counts(rng, len(draws), size)
            stratum_mean = counts @ values / size
            mean += stratum_mean
            variance += np.maximum(counts @ squares / size - stratum_mean**2, 0) / max(size - 1, 1)
        mean[np.abs(mean) < 1e-12] = 0
        drawn = Estimate(mean, variance, observed.degrees_of_freedom)
        extreme += (np.abs(drawn.t) >= threshold).sum(axis=0)
    p = (extreme + 1) / (samples + 1)
    return np.where(np.isfinite(threshold), p, np.maximum(p, observed.p))


def tukey(strata: Sequence[Floats], first: Ints, second: Ints, samples: int, seed: int) -> Floats:
    """The randomised Tukey HSD test's p-value for each pair of systems.

    Here a stratum has a row for each system. Each draw shuffles every observation's values among
    the systems, and a pair's difference is compared with the range of the shuffled means.

    References
    ----------
    Carterette (2012). Multiple testing in statistical analysis of systems-based information
    retrieval experiments. ACM Transactions on Information Systems 30(1).
    """
    weighted = np.ascontiguousarray(np.hstack([each / each.shape[1] for each in strata]).T)
    means, rng = weighted.sum(axis=0), generator(seed)
    threshold = np.abs(means[first] - means[second]) - SLACK * np.abs(means).max()
    extreme = np.zeros(len(threshold))
    for draws in batches(samples, weighted.size):
        shuffled = np.tile(weighted, (len(draws), 1, 1))
        ranges = np.ptp(rng.permuted(shuffled, axis=2, out=shuffled).sum(axis=1), axis=1)
        extreme += len(draws) - np.sort(ranges).searchsorted(threshold)
    return (extreme + 1) / (samples + 1)
