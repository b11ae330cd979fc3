"""Wilson's interval for a proportion."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from ireval.util.arrays import Array, Floats, ratio


def wilson(share: Floats, trials: Array, level: float) -> tuple[Floats, Floats]:
    """The ends of the score interval, with confidence `1 - level`. NaN without trials.

    References
    ----------
    Wilson (1927). Probable inference, the law of succession, and statistical inference. Journal
    of the American Statistical Association 22(158).
    """
    z = NormalDist().inv_cdf(1 - level / 2)
    shrinkage = ratio(z**2, trials, np.nan)
    centre = share + shrinkage / 2
    margin = np.sqrt(shrinkage * share * (1 - share) + shrinkage**2 / 4)
    low, high = (centre - margin) / (1 + shrinkage), (centre + margin) / (1 + shrinkage)
    return np.clip(low, 0, share), np.clip(high, share, 1)
