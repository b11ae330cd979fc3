"""Corrections for testing a family of hypotheses at once."""

from __future__ import annotations

import numpy as np

from ireval.errors import check_choice
from ireval.typing import Correction, choices
from ireval.util.arrays import Floats

NAMES = {
    "holm": "Holm correction",
    "bonferroni": "Bonferroni correction",
    "bh": "Benjamini-Hochberg correction",
    "none": "no correction",
}


def adjust(p: Floats, correction: str) -> Floats:
    """Adjusted p-values of one family. An undefined p stays so, and counts as a member."""
    check_choice("correction", correction, choices(Correction))
    order = np.argsort(p, kind="stable")
    rising, size = np.nan_to_num(p[order], nan=1.0), len(p)
    if correction == "holm":
        rising = np.maximum.accumulate(rising * np.arange(size, 0, -1))
    elif correction == "bonferroni":
        rising = rising * size
    elif correction == "bh":
        rising = np.minimum.accumulate((rising * size / np.arange(1, size + 1))[::-1])[::-1]
    adjusted = np.empty(size)
    adjusted[order] = np.minimum(rising, 1)
    return np.where(np.isnan(p), np.nan, adjusted)
