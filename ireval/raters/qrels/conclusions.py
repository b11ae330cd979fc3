"""Whether judges lead to the same conclusions: the systems' means, order and differences."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from ireval.comparison.analysis import Analysis
from ireval.measures.registry import GEOMETRIC_FLOOR
from ireval.output.grid import Column, Grid
from ireval.output.style import Style
from ireval.stats.orders import Parts, kendall_tau, tau_ap, tau_interval
from ireval.study.scores import Scores
from ireval.util import arrow
from ireval.util.arrays import Floats
from ireval.util.tables import (
    Frame,
    columns_of,
    frame,
    from_records,
    having,
    numbers,
    rows_of,
    stacked,
)

KEYS = ["measure", "judge", "other"]
CHANGES = ["lost", "gained", "reversed"]
ORDERS: dict[str, type] = {
    **dict.fromkeys(KEYS, str),
    **dict.fromkeys(["tau", "low", "high", "tau_AP"], float),
    **dict.fromkeys(["pairs", "changed", "significant", *CHANGES], int),
}
MEANS = {"measure": str, "judge": str, "system": str, "value": float}
TAU_SAMPLES = 2000


def tables(analyses: Mapping[str, Analysis], samples: int) -> dict[str, Frame]:
    """The means under each judge and, for each pair of judges, how the conclusions differ."""
    scores = {judge: each.tables[judge] for judge, each in analyses.items()}
    reference = next(iter(scores.values()))
    means = [
        (measure.name, judge, system, own[place])
        for place, measure in enumerate(reference.measures)
        for judge, each in scores.items()
        for system, own in each.means.items()
    ]
    orders, changes = [], []
    for judge, other in combinations(analyses, 2):
        tests = _both_tests(analyses[judge], analyses[other])
        tests = frame({"judge": judge, "other": other} | columns_of(tests))
        is_changed = ~arrow.equals(tests["change"], "")
        changes.append(arrow.where(tests, is_changed))
        procedure, pair = analyses[judge].procedure, (scores[judge], scores[other])
        for place, measure in enumerate(scores[judge].measures):
            a, b = (_merits(each, place) for each in pair)
            first, second = _parts(pair, place)
            interval = tau_interval(first, second, procedure.level, samples, procedure.seed)
            kinds = having(tests, measure=measure.name)["change"].to_pylist()
            verdicts = numbers(having(analyses[judge].findings, measure=measure.name), "verdict")
            counts = len(kinds), sum(map(bool, kinds)), int(np.count_nonzero(verdicts))
            figures = kendall_tau(a, b), *interval, tau_ap(a, b), *counts
            name = reference.measures[place].name
            orders.append((name, judge, other, *figures, *map(kinds.count, CHANGES)))
    return {
        "means": from_records(means, MEANS),
        "orders": from_records(orders, ORDERS),
        "changes": stacked(changes),
    }


def _both_tests(first: Analysis, second: Analysis) -> Frame:
    """Each pair of systems under two judges. `change` is empty where the verdict is the same."""
    before, after = (numbers(each.findings, "verdict") for each in (first, second))
    change = np.select(
        [before == after, after == 0, before == 0], ["", "lost", "gained"], "reversed"
    )
    own = first.tests.select(["measure", "system", "baseline", "difference", "p_adjusted"])
    others = {f"other_{key}": second.tests[key] for key in ("difference", "p_adjusted")}
    return frame(columns_of(own) | others | {"change": arrow.from_strings(change.tolist())})


def _merits(scores: Scores, place: int) -> Floats:
    """The systems' means, signed so that higher is better."""
    return np.array([scores.measures[place].sign * own[place] for own in scores.means.values()])


def _parts(judges: tuple[Scores, Scores], place: int) -> list[Parts]:
    """What each query or cluster adds to the means. A judge may have left a query unscored."""
    clusters = judges[0].design.clusters if judges[0].design else None
    names = [clusters.of(each.queries) if clusters else each.queries for each in judges]
    numbered = {name: unit for unit, name in enumerate(sorted({*names[0], *names[1]}))}
    parts = []
    for scores, own in zip(judges, names, strict=True):
        how, values = scores.measures[place].definition.aggregate, scores.values(place)
        if how == "geometric":  # the mean logarithm gives the same order
            values = np.log(np.maximum(values, GEOMETRIC_FLOOR))
        shares = (scores.unweighted if how == "sum" else scores).sample.shares
        units = [numbered[name] for name in own]
        rows = [shares, *values * shares]
        totals = np.array([np.bincount(units, row, len(numbered)) for row in rows], np.float64)
        parts.append(Parts(totals[1:], totals[0]))
    return parts


def flat(frames: Mapping[str, Frame]) -> Frame:
    """The means and the orders' figures, as rows to go under the coefficients."""
    rows = [
        {"coefficient": f"mean({measure}, {judge}, {system})", "value": value}
        for measure, judge, system, value in rows_of(frames["means"], *MEANS)
    ]
    for row in frames["orders"].to_pylist():
        keys = ", ".join(row[key] for key in KEYS)
        for name in "significant", *CHANGES, "tau", "tau_AP", "changed":
            ends = {end: row[end] for end in ("low", "high") if name == "tau"}
            rows.append({"coefficient": f"{name}({keys})", "value": float(row[name]), **ends})
    return from_records(rows, {"coefficient": str, "value": float, "low": float, "high": float})


def grids(
    frames: Mapping[str, Frame], style: Style, scores: Scores, samples: int, method: str
) -> list[Grid]:
    """`scores` are the first judge's."""
    orders, changes = frames["orders"], frames["changes"]
    extent = f"On the queries that all the judges share: {scores.extent()}."
    means = [
        _means_grid(having(frames["means"], measure=each.name), style, each.name, each.sign, extent)
        for each in scores.measures
    ]
    # Without the measure's column, the interval is not written in the measure's unit.
    taus = style.grid(orders.select(["tau", "low", "high", "tau_AP"])).columns
    units = "clusters" if scores.settings.get("clusters") else "queries"
    about_orders = (
        f"The interval is Kendall's tau's, from {samples:,} resamples of the {units}. "
        "tau_AP takes the first judge as the reference."
    )
    about_tests = (
        f"Pairs of systems ({method}). significant: under the judge. lost: under the judge only. "
        "gained: under the other only. reversed: under both, in opposite directions."
    )
    counts = orders.select([*KEYS, "pairs", "significant", *CHANGES])
    keys = style.grid(orders.select(KEYS)).columns
    return [
        *means,
        Grid([*keys, *taus], "Orders of the systems", about_orders),
        style.grid(counts, "Significant differences", about_tests),
        *([style.grid(changes, "Verdicts that change")] if len(changes) else []),
    ]


def _means_grid(means: Frame, style: Style, measure: str, sign: float, caption: str) -> Grid:
    """A column for each judge. The first judge's best system leads."""
    judges, systems = (list(dict.fromkeys(means[key].to_pylist())) for key in ("judge", "system"))
    values = numbers(means, "value").reshape(len(judges), len(systems))
    order = np.argsort(-sign * values[0], kind="stable")
    columns = [
        style.figures(judge, row[order].tolist(), [measure] * len(systems))
        for judge, row in zip(judges, values, strict=True)
    ]
    names = Column("system", [systems[place] for place in order])
    return Grid([names, *columns], f"{measure} under each judge", caption)
