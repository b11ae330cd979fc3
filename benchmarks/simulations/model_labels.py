"""A synthetic model's values on 300 queries, corrected by the true values of a few."""

from functools import partial

import numpy as np

from ireval.stats.estimator import Observations, Sample, Slope

from .means import binary, cells_of, graded, in_clusters, plain, zipf, zipf_sizes

QUERIES = 300


def lenient(rng, values):
    """Too high, and more so for the second system."""
    return np.clip(values + rng.normal([[0.05], [0.15]], 0.08, values.shape), 0, 1)


def random(rng, values):
    return rng.random(values.shape)


def flatters(share, rng, values):
    """Right, except that it calls a share of the second system's queries a success regardless."""
    return np.where(rng.random(values.shape) < [[0], [share]], 1.0, values)


def labelled(design, model, size, rng, gain, group=None):
    """People judge `size` queries at random. `group` keeps only the first so many queries."""
    truth, means = design(rng, gain)
    values, judged = (
        model(rng, truth.values),
        np.sort(rng.permutation(truth.values.shape[1])[:size]),
    )
    slope = Slope.fit(truth.values[:, judged], values[:, judged])
    sample = truth.sample
    if group:
        values, judged, sample = values[:, :group], judged[judged < group], Sample(np.arange(group))
    people = Observations(truth.values[:, judged], sample.take(judged))
    return people.with_model(values, sample, judged, slope), means


GRADED = partial(plain, graded, QUERIES)
EVEN, MOSTLY_RIGHT = (partial(plain, partial(binary, mean), QUERIES) for mean in (0.5, 0.9))
WEIGHTED = partial(zipf, graded, QUERIES)
CLUSTERED = partial(in_clusters, graded, zipf_sizes(100, 50), 0.7)
RARELY, OFTEN = partial(flatters, 0.1), partial(flatters, 0.4)


def cells(case, design, model, size, gain, group=None, **options):
    design = partial(labelled, design, model, size, group=group)
    return cells_of(f"{case}, {size} judged", design, gain, **options)


CELLS = [
    *cells("graded, a lenient model", GRADED, lenient, 30, 0.06, ordinary=True),
    *cells("graded, a random model", GRADED, random, 30, 0.06, ordinary=True),
    *cells("graded, a lenient model", GRADED, lenient, 10, 0.1),
    *cells("0/1, a model that is rarely wrong", EVEN, RARELY, 30, 0.2),
    *cells("0/1, a model that is often wrong", EVEN, OFTEN, 30, 0.2),
    *cells(
        "0/1 with mean 0.9, a model that is often wrong", MOSTLY_RIGHT, OFTEN, 30, -0.2, quick=True
    ),
    *cells("Zipf weights, a lenient model", WEIGHTED, lenient, 30, 0.15, quick=True),
    *cells("Zipf clusters, a lenient model", CLUSTERED, lenient, 30, 0.1),
    *cells("a group of a third, a lenient model", GRADED, lenient, 45, 0.1, group=100),
]
