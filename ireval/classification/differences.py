"""Tables of paired tests between classifiers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from ireval.arrays import Array, Ints
from ireval.output.grid import Grid, test_columns
from ireval.stats import corrections
from ireval.stats.student import Estimate

NAMES = ["measure", "test", "classifier", "baseline"]
FIGURES = ["difference", "low", "high", "statistic", "p", "p_adjusted"]
NO_TESTS = pl.DataFrame(schema=[(n, pl.String) for n in NAMES] + [(n, pl.Float64) for n in FIGURES])


def tests_table(
    measure: str,
    test: str,
    names: Sequence[str],
    pairs: tuple[Ints, Ints],
    figures: Mapping[str, Array],
) -> pl.DataFrame:
    sides = [pl.Series(names, dtype=pl.String).gather(side) for side in pairs]
    keys = dict(zip(NAMES, [measure, test, *sides], strict=True))
    return pl.DataFrame(
        keys | {name: np.asarray(figures[name], dtype=np.float64) for name in FIGURES}
    )


def figures_of(estimate: Estimate, level: float, correction: str) -> dict[str, Array]:
    low, high = estimate.interval(level)
    adjusted = corrections.adjust(estimate.p, correction)
    return dict(
        zip(FIGURES, [estimate.mean, low, high, estimate.t, estimate.p, adjusted], strict=True)
    )


def tests_grid(tests: pl.DataFrame, level: float, correction: str) -> Grid:
    caption = (
        f"* marks a significant difference (two-sided, {corrections.NAMES[correction]}, "
        f"level {level:g}; "
        "a family is the comparisons of one measure). The intervals are unadjusted."
    )
    return Grid(
        [*Grid.of(tests.select(NAMES)).columns, *test_columns(tests, level)], "Differences", caption
    )
