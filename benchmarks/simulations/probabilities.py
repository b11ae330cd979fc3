"""The intervals of probabilities, on normally distributed log-odds."""

from functools import cache, partial

import numpy as np
from scipy.special import expit

from ireval import classification

from . import Cell, covers


def draw(size, spread, boldness, rng):
    """A boldness of 1 gives calibrated probabilities, and more gives overconfident ones."""
    odds = rng.normal(scale=spread, size=size)
    return rng.random(size) < expit(odds), expit(boldness * odds)


@cache
def true_value(measure, spread, boldness):
    """From the definitions, by integration over the log-odds."""
    odds = np.linspace(-6, 6, 200_001) * spread
    density = np.exp(-((odds / spread) ** 2) / 2)
    real, stated = expit(odds), expit(boldness * odds)
    expected = {
        "log_loss": np.logaddexp(0, boldness * odds) - real * boldness * odds,
        "Brier": (stated - real) ** 2 + real * (1 - real),
        "ECE": np.abs(stated - real),  # the gap has one sign in each bin
        "accuracy@1": np.maximum(real, 1 - real),
    }
    return np.average(expected[measure], weights=density)


def interval(measure, size, spread, boldness, weighted, rng):
    weights = rng.lognormal(size=size) if weighted else None
    scored = classification.probabilities(*draw(size, spread, boldness, rng), weights=weights)
    return covers(*scored.interval(measure), true_value(measure, spread, boldness))


def cell(measure, size, spread, boldness=1, weighted=False, **kind):
    case = f"{size:,} items, log-odds of deviation {spread}"
    if boldness != 1:
        case += ", overconfident"
    if weighted:
        case += ", log-normal weights"
    return Cell(measure, case, partial(interval, measure, size, spread, boldness, weighted), **kind)


CELLS = [
    cell("log_loss", 500, 2, ordinary=True),
    cell("log_loss", 100, 4, boldness=2, quick=True),
    cell("log_loss", 50, 2),
    cell("log_loss", 50, 4, boldness=2),
    cell("log_loss", 50, 8),
    cell("log_loss", 50, 8, boldness=2),
    cell("log_loss", 300, 2, weighted=True),
    cell("Brier", 500, 2, ordinary=True),
    cell("Brier", 50, 4, boldness=2),
    cell("Brier", 300, 2, weighted=True),
    cell("accuracy@1", 300, 2, weighted=True),
    cell("ECE", 200, 2),
    cell("ECE", 2000, 2, boldness=2),
    cell("ECE", 500, 2, boldness=2, weighted=True),
]
