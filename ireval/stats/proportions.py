"""Wilson's interval for a proportion."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from ireval.util.arrays import Array, Floats, ratio


def wilson(share: Floats, trials: Array, level: float) -> tuple[Floats, Floats]:
    pull = ratio(NormalDist().inv_cdf(1 - level / 2) ** 2, trials, np.nan)
    centre, margin = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.clip((centre - margin) / (1 + pull), 0, share), np.clip(
        (centre + margin) / (1 + pull), share, 1
    )
