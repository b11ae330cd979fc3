"""A synthetic model's values on 300 queries, corrected by the true values of a few."""

from functools import partial

import numpy as np

from ireval.stats.means import mean_interval
from ireval.stats.observations import Observations

from . import Cell, covers
from .means import TRIALS, binary, graded

QUERIES = 300


def lenient(rng, values):
    """Too high, and more so for the second system."""
    return np.clip(values + rng.normal([[0.05], [0.15]], 0.08, values.shape), 0, 1)


def random(rng, values):
    return rng.random(values.shape)


def flatters(share, rng, values):
    """Right, except that it calls a share of the second system's queries a success regardless."""
    return np.where(rng.random(values.shape) < [[0], [share]], 1.0, values)


def labelled(draw, model, judged, rng):
    values, truth = draw(rng, QUERIES)
    shared = np.arange(judged)
    return Observations(values[:, shared], model=model(rng, values), shared=shared), truth


def flattered_mean(design, rng):
    """The mean of the second system, about which the model is more wrong."""
    observations, truth = design(rng)
    low, high = mean_interval([observations], 0.05, (0, 1))
    return covers(low[1], high[1], truth)


even, mostly_right = partial(binary, 0.5), partial(binary, 0.9)
ORDINARY = {
    "graded, a lenient model, 30 judged": partial(labelled, graded, lenient, 30),
    "graded, a random model, 30 judged": partial(labelled, graded, random, 30),
}
HARD = {
    "graded, a lenient model, 10 judged": partial(labelled, graded, lenient, 10),
    "0/1, a model that is rarely wrong, 30 judged": partial(
        labelled, even, partial(flatters, 0.1), 30
    ),
    "0/1, a model that is often wrong, 30 judged": partial(
        labelled, even, partial(flatters, 0.4), 30
    ),
    "0/1 with mean 0.9, a model that is often wrong, 30 judged": partial(
        labelled, mostly_right, partial(flatters, 0.4), 30
    ),
}
CELLS = [
    Cell(what, case, partial(trial, design), case in ORDINARY, quick="0.9" in case)
    for what, trial in (TRIALS | {"Mean": flattered_mean}).items()
    for case, design in (ORDINARY | HARD).items()
]
