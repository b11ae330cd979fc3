"""How far stated probabilities are from the rates that were observed, in bins of equal width.

References
----------
Naeini, Cooper and Hauskrecht (2015). Obtaining well calibrated probabilities using Bayesian
binning. AAAI.
"""

from __future__ import annotations

import numpy as np

from ireval.stats.intervals import wilson
from ireval.util.arrays import Array, Bools, Floats, ratio

SLACK = 1e-7  # a float32 can lie this far above the edge that it stands for


class Calibration:
    """The `stated` probability of an event for each item, and whether it `happened`.

    A bin holds its upper edge, and the first one also holds 0.
    """

    def __init__(self, stated: Floats, happened: Bools, weights: Floats | None, bins: int) -> None:
        self._stated, self._happened = stated, happened
        self._edges = np.arange(bins + 1) / bins
        self._bins = (self._edges[1:-1] + SLACK).searchsorted(stated)
        self._shares = np.ones(len(stated)) if weights is None else weights.copy()
        self._shares /= self._shares.sum()
        self._gaps = self._totals(self._shares * (happened - stated))
        self.error = float(np.abs(self._gaps).sum())

    def terms(self) -> Floats:
        """A value for each item, whose weighted mean is the error."""
        terms: Floats = np.where(self._gaps < 0, -1, 1)[self._bins] * (
            self._happened - self._stated
        )
        return terms

    def influence(self) -> Floats:
        """Each item's part in the error of its bin's gap."""
        usual = ratio(self._gaps, self._totals(self._shares))[self._bins]
        return np.asarray(self._shares * (self._happened - self._stated - usual))

    def variances(self) -> Floats:
        """The variance of each bin's part of the error.

        It is at least what the probabilities imply, as a bin may have seen no surprise yet.
        """
        squares = np.square(self._shares)
        seen = self._totals(squares * np.square(self._happened - self._stated))
        implied = self._totals(squares * self._stated * (1 - self._stated))
        return np.maximum(seen, implied)

    def bias(self) -> float:
        """The most that chance adds to the error on average: what it adds if the error is 0."""
        return float(np.sqrt(self.variances() * 2 / np.pi).sum())

    def table(self, level: float, inflation: float = 1) -> dict[str, Array]:
        """The bins that have items. Wilson's interval is on a bin's effective number of items."""
        items, shares = (
            np.bincount(self._bins, minlength=len(self._gaps)),
            self._totals(self._shares),
        )
        observed = ratio(self._totals(self._shares * self._happened), shares)
        effective = ratio(np.square(shares), self._totals(np.square(self._shares)))
        low, high = wilson(observed, effective / inflation, level)
        columns = {
            "from": self._edges[:-1],
            "to": self._edges[1:],
            "items": items,
            "share": shares,
            "predicted": ratio(self._totals(self._shares * self._stated), shares),
            "observed": observed,
            "low": low,
            "high": high,
        }
        return {name: values[items > 0] for name, values in columns.items()}

    def _totals(self, values: Floats) -> Floats:
        return np.bincount(self._bins, values, len(self._edges) - 1).astype(np.float64)
