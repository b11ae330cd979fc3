"""Tests that draw at random. A stratum is a matrix with a column for each paired observation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from numbers import Integral

import numpy as np

from ireval.errors import InputError
from ireval.stats.student import Estimate
from ireval.util import progress
from ireval.util.arrays import Floats, Ints

CELLS = 2_000_000  # of one batch of draws, which bounds the memory
MAX_SAMPLES = 10**8
SLACK = 1e-9  # a draw that equals the observed value but for rounding is as extreme


def generator(seed: object) -> np.random.Generator:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed must be a whole number of 0 or more, not {seed!r}")
    return np.random.default_rng(int(seed))


def check_samples(samples: object) -> None:
    if not (isinstance(samples, Integral) and 0 < int(samples) <= MAX_SAMPLES):
        raise InputError(
            f"samples must be a whole number from 1 to {MAX_SAMPLES:,}, not {samples!r}"
        )


def batches(samples: int, width: int) -> Iterator[range]:
    """The draws, in batches of a bounded number of cells."""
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
    """Flip the sign of each difference. Where all the flips are no more than `samples`, exact."""
    weighted = np.hstack([each / each.shape[1] for each in strata]).T
    size, pairs = weighted.shape
    total, rng = weighted.sum(axis=0), generator(seed)
    bar = np.abs(total) - SLACK * np.abs(weighted).sum(axis=0)
    is_exact = size < 63 and 2**size <= samples
    extreme = np.zeros(pairs)
    for draws in batches(2**size if is_exact else samples, max(size, 256)):
        if is_exact:
            flips = np.array(draws)[:, np.newaxis] >> np.arange(size) & 1
        else:
            octets = rng.integers(256, size=(len(draws), -(-size // 8)), dtype=np.uint8)
            flips = np.unpackbits(octets, axis=1, count=size)
        extreme += (np.abs(total - 2 * (flips.astype(np.float64) @ weighted)) >= bar).sum(axis=0)
    return extreme / 2**size if is_exact else (extreme + 1) / (samples + 1)


def bootstrap(strata: Sequence[Floats], samples: int, seed: int) -> Floats:
    """Resample the centred differences, and compare each draw's t with the observed one."""
    observed = Estimate.stratified([Estimate.of(each) for each in strata])
    centred = [(each - each.mean(axis=1, keepdims=True)).T for each in strata]
    squared = [np.square(each) for each in centred]
    rng, bar, extreme = generator(seed), np.abs(observed.t) * (1 - SLACK), np.zeros(len(strata[0]))
    for draws in batches(samples, max(sum(map(len, centred)), 256)):
        mean, variance = np.zeros((2, len(draws), len(bar)))
        for values, squares in zip(centred, squared, strict=True):
            size = len(values)
            counts = resampled_counts(rng, len(draws), size)
            own = counts @ values / size
            mean += own
            variance += np.maximum(counts @ squares / size - own**2, 0) / max(size - 1, 1)
        mean[np.abs(mean) < 1e-12] = 0
        extreme += (np.abs(Estimate(mean, variance, mean).t) >= bar).sum(axis=0)
    p = (extreme + 1) / (samples + 1)
    return np.where(np.isfinite(bar), p, np.maximum(p, observed.p))


def tukey(strata: Sequence[Floats], first: Ints, second: Ints, samples: int, seed: int) -> Floats:
    """Randomised Tukey HSD on the systems' values: the range of the means once shuffled."""
    weighted = np.ascontiguousarray(np.hstack([each / each.shape[1] for each in strata]).T)
    means, rng = weighted.sum(axis=0), generator(seed)
    bar = np.abs(means[first] - means[second]) - SLACK * np.abs(means).max()
    extreme = np.zeros(len(bar))
    for draws in batches(samples, weighted.size):
        shuffled = np.tile(weighted, (len(draws), 1, 1))
        spread = np.ptp(rng.permuted(shuffled, axis=2, out=shuffled).sum(axis=1), axis=1)
        extreme += len(draws) - np.sort(spread).searchsorted(bar)
    return (extreme + 1) / (samples + 1)
