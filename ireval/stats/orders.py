"""How far two orders of the same systems agree."""

from __future__ import annotations

import numpy as np

from ireval.stats.paired import difference
from ireval.util.arrays import Floats, ratio


def kendall_tau(values: Floats, others: Floats) -> float:
    """Kendall's tau-b, in which values that differ only by rounding are tied."""
    first, second = _ahead(values), _ahead(others)
    return float(
        ratio((first * second).sum(), np.sqrt(np.abs(first).sum() * np.abs(second).sum()), np.nan)
    )


def tau_ap(reference: Floats, values: Floats) -> float:
    """Yilmaz, Aslam and Robertson's tau_AP, which weighs mistakes near the top more.

    For each system it takes the share of those above it in `values` that are above it in the
    reference too. A tie in the reference counts half.
    """
    above = _ahead(values) > 0
    agreeing = (_ahead(reference) * above).sum(axis=0)
    below_top = above.any(axis=0)
    return (
        float((agreeing[below_top] / above.sum(axis=0)[below_top]).mean())
        if below_top.any()
        else np.nan
    )


def _ahead(values: Floats) -> Floats:
    return np.sign(difference(values[:, np.newaxis], values))
