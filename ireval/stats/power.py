"""What a two-sided paired t test can detect, from the noncentral t distribution.

References
----------
Cohen (1988). Statistical Power Analysis for the Behavioral Sciences, 2nd edition.

Webber, Moffat and Zobel (2008). Statistical power in retrieval experimentation. CIKM.
"""

from __future__ import annotations

import numpy as np

from ireval.util.arrays import Floats


def detectable(error: Floats, degrees_of_freedom: Floats, level: float, power: float) -> Floats:
    """The true difference that is detected with probability `power`, given the standard `error`."""
    from scipy.special import nctdtrinc, stdtrit

    distinct, which = np.unique(np.floor(degrees_of_freedom + 1e-9), return_inverse=True)
    # Past a million the distribution is normal to seven digits, and scipy's search slows down.
    distinct = np.minimum(distinct, 1e6)
    critical_t = stdtrit(distinct, 1 - level / 2)
    noncentrality = nctdtrinc(distinct, 1 - power, critical_t)
    return np.asarray(error * noncentrality[which])


def queries_needed(deviation: Floats, difference: float, level: float, power: float) -> Floats:
    """The fewest queries that detect `difference` with probability `power`.

    `deviation` is the standard deviation of the per-query differences.
    """
    from scipy.special import ndtri

    # Start from the normal approximation, which falls short by a few queries.
    z = ndtri(1 - level / 2) + ndtri(power)
    size = np.maximum(np.floor((deviation * z / difference) ** 2), 2)
    while True:
        smallest = detectable(deviation / np.sqrt(size), size - 1, level, power)
        too_few = (size < 1e6) & (smallest > difference)
        if not too_few.any():
            return np.asarray(size)
        size = np.where(too_few, size + 1, size)
