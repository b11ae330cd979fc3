"""Simulations of every default interval and test. Each module lists its cases in `CELLS`."""

import warnings
import zlib
from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

import numpy as np

LEAST = 0.90  # coverage of a 95% interval, in any cell
ORDINARY = 0.93, 0.98


class Cell(NamedTuple):
    """One case. `trial(rng)` draws synthetic data, and returns whether ireval was right about it,
    and the interval's width or NaN. An interval is right if it holds the true value, and a test or
    a gate if it draws no false conclusion. A `quick` cell is also run by the tests.
    """

    what: str
    case: str
    trial: Callable
    ordinary: bool = False
    quick: bool = False

    def run(self, trials):
        """The share of trials that were right, and the mean width."""
        rng = np.random.default_rng(zlib.crc32(f"{self.what} {self.case}".encode()))
        with warnings.catch_warnings(action="ignore"):
            return np.mean([self.trial(rng) for _ in range(trials)], axis=0)

    def holds(self, coverage):
        return ORDINARY[0] <= coverage <= ORDINARY[1] if self.ordinary else coverage >= LEAST


def covers(low, high, truth):
    """A trial's outcome for an interval."""
    return low <= truth <= high, high - low


def cells(names=()):
    """The cells of the named modules, or of all."""
    names = names or [module.name for module in iter_modules(__path__)]
    return [cell for name in names for cell in import_module(f"{__name__}.{name}").CELLS]
