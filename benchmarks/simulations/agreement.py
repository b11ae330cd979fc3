"""The intervals of agreement between raters, and between judges of relevance.

A rater gives an item's true class with some probability, and otherwise draws a class at random.
Alpha and every kappa then equal the square of that probability.
"""

from functools import cache, partial

import numpy as np

from ireval import raters
from ireval.stats.orders import Parts, kendall_tau, tau_interval

from . import Cell, covers

EVEN, RARE, GRADES = (0.5, 0.5), (0.9, 0.1), (0.5, 0.25, 0.15, 0.1)


def draw(rng, kappa, shares, items, people):
    """A row of votes for each item. One class alone has no kappa, so it is drawn again."""
    while True:
        labels = rng.choice(len(shares), (items, people + 1), p=shares)
        is_true = rng.random((items, people)) < np.sqrt(kappa)
        votes = np.where(is_true, labels[:, :1], labels[:, 1:])
        if votes.min() < votes.max():
            return votes


def coefficient(name, kappa, shares, items, people, rng):
    votes = raters.read_votes(draw(rng, kappa, shares, items, people), "raters")
    truth = kappa
    if name == "observed":
        truth += (1 - kappa) * np.square(shares).sum()
    return covers(*raters.agreement(votes).interval(name), truth)


def judges(queries, rng):
    """Queries differ in their number of pairs, and in how well the judges agree on them."""
    sizes = rng.integers(10, 60, queries)
    kappas = rng.beta(2, 3, queries)  # their mean is 0.4
    votes = draw(rng, kappas.repeat(sizes)[:, np.newaxis], GRADES, sizes.sum(), 2)
    by_query = np.split(votes, sizes.cumsum()[:-1])
    qrels = {
        name: {
            f"q{query}": {f"d{doc}": grade for doc, grade in enumerate(own[:, judge].tolist())}
            for query, own in enumerate(by_query)
        }
        for judge, name in enumerate("ab")
    }
    return covers(*raters.compare_qrels(qrels).agreement.interval("cohen"), 0.4)


def tau(systems, units, is_weighted, bias, rng):
    """The judges differ on each system's true mean, and share most of a query's noise."""
    means = rng.normal(0, 0.08, systems) + rng.normal(0, bias, (2, systems))
    noise = rng.normal(0, 0.15, (systems, units)) + rng.normal(0, 0.07, (2, systems, units))
    weights = 1 / np.arange(1, units + 1) if is_weighted else np.ones(units)
    shares = weights / weights.sum()
    parts = [Parts(values * shares, shares) for values in means[..., np.newaxis] + noise]
    return covers(*tau_interval(*parts, 0.05, 2000, 0), kendall_tau(*means))


def entropy_of(kappa, items, rng):
    """Three raters, and a classifier that is like them but for a mistake on one item in 20."""
    votes = draw(rng, kappa, EVEN, items, 4)
    predicted = np.where(rng.random(items) < 0.05, 1 - votes[:, 3], votes[:, 3])
    return raters.entropy(raters.read_votes(votes[:, :3], "raters"), predicted)


@cache
def true_difference(kappa):
    return entropy_of(kappa, 500_000, np.random.default_rng(0)).difference


def entropy(kappa, items, rng):
    return covers(*entropy_of(kappa, items, rng).interval, true_difference(kappa))


def cell(name, kappa, shares, items, people=2, **kind):
    classes = {EVEN: "2 even classes", RARE: "a class of 10%", GRADES: "4 grades"}[shares]
    case = f"kappa {kappa}, {classes}, {items} items, {people} raters"
    trial = partial(coefficient, name, kappa, shares, items, people)
    return Cell(f"Agreement: {name}", case, trial, **kind)


CELLS = [
    cell("alpha", 0.6, GRADES, 200, 3, ordinary=True),
    cell("cohen", 0.6, EVEN, 100, ordinary=True),
    cell("observed", 0.6, GRADES, 100, 3, ordinary=True),
    cell("alpha", 0.9, EVEN, 30),
    cell("alpha", 0.6, RARE, 30),
    cell("cohen", 0.8, RARE, 30, quick=True),
    cell("fleiss", 0.6, RARE, 30, 5),
    cell("alpha_ordinal", 0.8, GRADES, 30, 3),
    cell("cohen_quadratic", 0.8, GRADES, 30),
    cell("observed", 0.9, EVEN, 30),
    Cell("Judges' kappa", "0.4, 25 queries that differ", partial(judges, 25), ordinary=True),
    Cell("Judges' tau", "10 systems, 50 queries", partial(tau, 10, 50, False, 0.02), quick=True),
    Cell("Judges' tau", "10 systems, 10 queries", partial(tau, 10, 10, False, 0.02)),
    Cell("Judges' tau", "10 systems, 50 Zipf weights", partial(tau, 10, 50, True, 0.02)),
    Cell("Judges' tau", "30 systems, 50 queries", partial(tau, 30, 50, False, 0.02)),
    Cell("Judges' tau", "30 systems, 50 queries, tau near 1", partial(tau, 30, 50, False, 0.005)),
    Cell("Entropy difference", "kappa 0.6, 200 items", partial(entropy, 0.6, 200), ordinary=True),
    Cell("Entropy difference", "kappa 0.98, 30 items", partial(entropy, 0.98, 30)),
]
