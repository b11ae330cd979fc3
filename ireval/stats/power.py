"""What a two-sided paired t test can detect."""

from __future__ import annotations

import numpy as np

from ireval.util.arrays import Floats


def detectable(error: Floats, degrees_of_freedom: Floats, level: float, power: float) -> Floats:
    """The true difference that is found with this probability, given the standard error."""
    from scipy.special import nctdtrinc, stdtrit

    distinct, which = np.unique(np.floor(degrees_of_freedom + 1e-9), return_inverse=True)
    # Past a million the distribution is normal to seven digits, and scipy's search slows down.
    distinct = np.minimum(distinct, 1e6)
    return np.asarray(
        error * nctdtrinc(distinct, 1 - power, stdtrit(distinct, 1 - level / 2))[which]
    )


def queries_needed(deviation: Floats, difference: float, level: float, power: float) -> Floats:
    """The fewest queries that find `difference`, given the per-query differences' deviation."""
    from scipy.special import ndtri

    # The normal approximation falls short by a few queries.
    size = np.maximum(
        np.floor((deviation * (ndtri(1 - level / 2) + ndtri(power)) / difference) ** 2), 2
    )
    while (
        short := (size < 1e6)
        & (detectable(deviation / np.sqrt(size), size - 1, level, power) > difference)
    ).any():
        size += short
    return np.asarray(size)
