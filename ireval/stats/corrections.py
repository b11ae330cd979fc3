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
    """Adjust the p-values of one family of tests. A NaN stays NaN, but counts as a test.

    References
    ----------
    Dunn (1961). Multiple comparisons among means. Journal of the American Statistical Association
    56(293). This is the Bonferroni correction.

    Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of
    Statistics 6(2).

    Benjamini and Hochberg (1995). Controlling the false discovery rate: a practical and powerful
    approach to multiple testing. Journal of the Royal Statistical Society B 57(1).
    """
    check_choice("correction", correction, choices(Correction))
    order = np.argsort(p, kind="stable")
    sorted_p, size = np.nan_to_num(p[order], nan=1.0), len(p)
    if correction == "holm":
        sorted_p = np.maximum.accumulate(sorted_p * np.arange(size, 0, -1))
    elif correction == "bonferroni":
        sorted_p = sorted_p * size
    elif correction == "bh":
        sorted_p = np.minimum.accumulate((sorted_p * size / np.arange(1, size + 1))[::-1])[::-1]
    adjusted = np.empty(size)
    adjusted[order] = np.minimum(sorted_p, 1)
    return np.where(np.isnan(p), np.nan, adjusted)
