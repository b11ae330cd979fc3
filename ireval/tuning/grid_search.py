"""The settings of a fusion that tuning tries, and scoring the same pairs under each."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from ireval.data.ids import Ids
from ireval.errors import InputError
from ireval.evaluation import Scorer
from ireval.fusion.aligning import Aligned
from ireval.options.analysis import FusionOptions
from ireval.ranking import Documents, Ranking
from ireval.util.arrays import Floats, Ints, by_group, inverse
from ireval.util.arrow import Column

MAX_POINTS = 5000
KS = (1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 200, 500, 1000)


def k_grid(base: FusionOptions) -> dict[str, FusionOptions]:
    """The options for each of RRF's usual constants, by their label."""
    return {f"k={k}": base.but(k=k) for k in KS}


def weight_grid(base: FusionOptions, runs: int, step: float) -> dict[str, FusionOptions]:
    """The options for all the multiples of `step` that add up to 1, by their label."""
    parts = round(1 / step)
    if (points := _points(runs, parts)) > MAX_POINTS:
        fitting = next(n for n in (1000, 100, 50, 20, 10, 5, 4, 2, 1) if _fits(runs, n))
        raise InputError(
            f"a step of {step:g} for {runs} runs gives {points:,} points, and the limit is "
            f"{MAX_POINTS:,}. A step of {1 / fitting:g} gives {_points(runs, fitting):,}."
        )
    grid = {}
    # Each way to place dividers among the parts shares them out between the runs.
    places = parts + runs - 1
    for dividers in combinations(range(places), runs - 1):
        weights = [(end - start - 1) / parts for start, end in pairwise([-1, *dividers, places])]
        grid[", ".join(f"{weight:g}" for weight in weights)] = base.but(weights=weights)
    return grid


def _points(runs: int, parts: int) -> int:
    return math.comb(parts + runs - 1, runs - 1)


def _fits(runs: int, parts: int) -> bool:
    return parts == 1 or _points(runs, parts) <= MAX_POINTS


class PresortedIds(Ids):
    """Ids that are sorted once. Sorting their text to break ties would take half of a scoring."""

    def __init__(self, ids: Ids) -> None:
        self.ids = ids
        self.places = inverse(ids.falling_order(np.arange(len(ids))))

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Ints) -> Ids:
        return self.ids.take(rows)

    def to_arrow(self) -> Column:
        return self.ids.to_arrow()

    def falling_order(self, rows: Ints, ties: Ints | None = None) -> Ints:
        return by_group(self.places[rows])


class Rescorer:
    """Looks the judged pairs up once. Each call then only ranks them."""

    def __init__(self, aligned: Aligned, scorer: Scorer) -> None:
        self.scorer, judgments = scorer, scorer.judgments
        self.rows = aligned.rows(np.zeros(len(aligned.docs)))
        numbers = judgments.numbers(self.rows.queries)
        self.pairs, self.wanted = judgments.match(self.rows, numbers)
        self.grades = judgments.grades[self.pairs]
        self.query = numbers[self.rows.group_of(self.wanted)]
        self.retrieved = np.zeros(judgments.size, dtype=np.int64)
        self.retrieved[numbers] = self.rows.sizes
        self.docs = PresortedIds(self.rows.docs)

    def __call__(self, scores: Floats) -> Floats:
        judgments, (measure,) = self.scorer.judgments, self.scorer.measures
        rows = replace(self.rows, docs=self.docs, values=scores)
        ranks, _ = self.scorer.rules.ranks(rows, self.wanted, self.grades)
        order = by_group(self.query, ranks.argsort())
        judged = Documents(
            judgments.size, self.query[order], ranks[order], self.grades[order], self.pairs[order]
        )
        return measure(Ranking(judgments, self.retrieved, judged))
