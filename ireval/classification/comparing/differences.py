"""The table of paired tests between classifiers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ireval.classification.measures import Difference, Measure, parse
from ireval.output.grid import Grid
from ireval.output.style import Style
from ireval.stats import corrections
from ireval.util.tables import Frame, from_records

KEYS = ["measure", "test", "classifier", "baseline"]
STATISTICS = ["difference", "low", "high", "statistic", "p", "p_adjusted"]


class Family(NamedTuple):
    """The tests of one measure: `test(classifier, baseline)` for each pair.

    The pairs that are the `same` on every item get no interval in the table.
    """

    measure: Measure
    pairs: Sequence[tuple[str, str]]
    test: Callable[[str, str], Difference]
    same: Sequence[tuple[str, str]] = ()


def tests_table(families: Iterable[Family], correction: str) -> Frame:
    rows = []
    for measure, pairs, test, same in families:
        found = [test(*pair) for pair in pairs]
        for place in map(pairs.index, same):
            found[place] = found[place]._replace(low=np.nan, high=np.nan)
        adjusted = corrections.adjust(np.array([each.p for each in found]), correction)
        for pair, (method, *figures), p in zip(pairs, found, adjusted.tolist(), strict=True):
            rows.append((measure.name, method, *pair, *map(float, figures), p))
    return from_records(rows, dict.fromkeys(KEYS, str) | dict.fromkeys(STATISTICS, float))


def tests_grid(tests: Frame, style: Style, correction: str) -> Grid:
    caption = (
        f"* marks a significant difference (two-sided, {corrections.NAMES[correction]}, "
        f"level {style.level:g}; "
        "a family is the comparisons of one measure). The intervals are unadjusted."
    )
    names = dict.fromkeys(tests["measure"].to_pylist())
    if losses := [name for name in names if parse(name).lower_is_better]:
        caption += f" Lower is better for {', '.join(losses)}, so a negative difference is a gain."
    columns = [*style.grid(tests.select(KEYS)).columns, *style.differences(tests)]
    return Grid(columns, "Differences", caption)
