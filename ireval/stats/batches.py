"""Estimating for thousands of small sets at once, since each call to NumPy has a fixed cost."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ireval.stats.corrections import adjust
from ireval.stats.means import Bounds, mean_interval
from ireval.stats.observations import Observations
from ireval.stats.paired import Procedure
from ireval.util.arrays import Array, Ints

SMALL = 100_000  # values; a larger case gains nothing from a batch, and would be copied for it

Columns = dict[str, Array]


class Case(NamedTuple):
    """The systems' values of one measure, on one set or on several that are averaged."""

    strata: Sequence[Observations]
    bounds: Bounds


def intervals_of(cases: Iterable[Case], level: float) -> list[Columns]:
    """The `low` and `high` of each case's means."""

    def estimate(case: Case, _: int) -> Columns:
        low, high = mean_interval(case.strata, level, case.bounds)
        return {"low": low, "high": high}

    return _in_batches(cases, estimate)


def tests_of(
    cases: Iterable[Case], procedure: Procedure, first: Ints, second: Ints
) -> list[Columns]:
    """`procedure.compare` for each case, which is a family of its own."""
    if procedure.test != "t":  # the draws of the other tests may depend on the size of the family
        return [procedure.compare(case.strata, first, second, case.bounds) for case in cases]

    def test(case: Case, families: int) -> Columns:
        systems = len(case.strata[0].values) // families
        starts = np.arange(families)[:, np.newaxis] * systems
        pairs = (starts + first).ravel(), (starts + second).ravel()
        return procedure.compare(case.strata, *pairs, case.bounds)

    tested = _in_batches(cases, test)
    return [own | {"p_adjusted": adjust(own["p"], procedure.correction)} for own in tested]


def _in_batches(cases: Iterable[Case], compute: Callable[[Case, int], Columns]) -> list[Columns]:
    """Each case's columns. `compute` gets cases that were stacked into one, and their number."""
    done: dict[int, Columns] = {}
    batches: dict[Hashable, dict[int, Case]] = {}
    for place, case in enumerate(cases):
        if sum(map(_cells, case.strata)) > SMALL:
            done[place] = compute(case, 1)
        else:
            batches.setdefault((case.bounds, *map(_design, case.strata)), {})[place] = case
    for batch in batches.values():
        strata, bounds = zip(*batch.values(), strict=True)
        whole = Case([_stacked(own) for own in zip(*strata, strict=True)], bounds[0])
        columns = {
            name: own.reshape(len(batch), -1) for name, own in compute(whole, len(batch)).items()
        }
        for row, place in enumerate(batch):
            done[place] = {name: own[row] for name, own in columns.items()}
    return [done[place] for place in range(len(done))]


def _cells(observations: Observations) -> int:
    return observations.values.size if observations.model is None else observations.model.size


def _design(observations: Observations) -> Hashable:
    """What observations must have in common to be stacked."""
    shapes = [each.shape for each in (observations.values, *observations.seeds)]
    arrays = observations.weights, observations.clusters, observations.shared
    return (
        *shapes,
        _cells(observations),
        *(None if each is None else each.tobytes() for each in arrays),
    )


def _stacked(alike: Sequence[Observations]) -> Observations:
    seeds = zip(*(each.seeds for each in alike), strict=True)
    values = np.vstack([each.values for each in alike])
    models = [each.model for each in alike if each.model is not None]
    return replace(
        alike[0],
        values=values,
        seeds=tuple(np.vstack(own) for own in seeds),
        model=np.vstack(models) if models else None,
    )
