"""Who is ahead in one measure on one query set, and what the tests say of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import isnan
from typing import NamedTuple

from ireval.comparison.analysis import AVERAGE, Analysis
from ireval.measures import Measure
from ireval.output.style import Style, confidence, p_value
from ireval.stats.estimator import TOLERANCE
from ireval.study.design import ALL
from ireval.util import cached_property
from ireval.util.tables import rows_of

NAMED = 3  # the most systems that a verdict lists


class Test(NamedTuple):
    """A system minus its baseline. `outcome` is 1 if significantly better, -1 if worse, else 0."""

    difference: float
    low: float
    high: float
    p_adjusted: float
    outcome: int
    is_same: bool
    by_test: int  # the outcome, whatever the means say


@dataclass
class Standing:
    """The systems' means and intervals, and the test of each system against its baseline."""

    query_set: str
    measure: Measure
    values: dict[str, float] = field(default_factory=dict)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    tests: dict[tuple[str, str], Test] = field(default_factory=dict)

    def ranked(self) -> list[str]:
        return sorted(self.values, key=lambda system: -self.measure.sign * self.values[system])

    @cached_property
    def leaders(self) -> tuple[list[str], list[str]]:
        """The best systems, and the second best. Tied systems share a place."""
        is_total = self.measure.definition.aggregate == "sum"
        if len(self.values) < 2 or is_total or not self.measure.has_direction:
            return [], []
        ranked = self.ranked()
        best = self.tied_with_first(ranked)
        return best, self.tied_with_first(ranked[len(best) :]) if len(ranked) > 2 else []

    def outcome(self, system: str, other: str) -> int:
        if test := self.tests.get((other, system)):
            return -test.outcome
        test = self.tests.get((system, other))
        return test.outcome if test else 0

    def tied_with_first(self, systems: list[str]) -> list[str]:
        return [s for s in systems if abs(self.values[s] - self.values[systems[0]]) <= TOLERANCE]


def standings(analysis: Analysis) -> list[Standing]:
    """One for each set and measure, with `all` first and the average last."""
    names = analysis.means["query_set"].unique().to_pylist()
    found = {
        (name, measure.name): Standing(name, measure)
        for name in names
        for measure in analysis.measures_of(name)
    }
    means = rows_of(analysis.means, "query_set", "measure", "system", "value", "low", "high")
    for name, measure, system, value, low, high in means:
        found[name, measure].values[system] = value
        found[name, measure].intervals[system] = low, high
    for row in analysis.findings.to_pylist():
        own = found[row["query_set"], row["measure"]]
        figures = row["difference"], row["low"], row["high"], row["p_adjusted"]
        outcome = int(row["verdict"]) * own.measure.sign
        rejects = row["p_adjusted"] <= analysis.procedure.level
        by_test = int(row["direction"]) * own.measure.sign if rejects else 0
        own.tests[row["system"], row["baseline"]] = Test(*figures, outcome, row["is_same"], by_test)
    return list(found.values())


def leading(standings: list[Standing], has_groups: bool) -> Standing:
    """The first measure over all the sets, or else on the first set."""
    name = standings[0].query_set
    if not has_groups and standings[-1].query_set == AVERAGE:
        name = AVERAGE
    return next(each for each in standings if each.query_set == name)


def verdict(standing: Standing, analysis: Analysis, style: Style, listed: int) -> str:
    """A sentence or two: who is ahead, and whether that is significant. A table has `listed`."""
    measure = standing.measure
    if len(standing.values) < 2 or measure.definition.aggregate == "sum":
        return ""
    where = {AVERAGE: " on average", ALL: " on all queries"}.get(standing.query_set, "")
    if len(analysis.tables) > 1 and not where:
        where = f" on {standing.query_set}"
    if len(standing.values) == 2 and standing.tests:
        ((pair, test),) = standing.tests.items()
        evidence = [_p(test)]
        if test.low <= test.high:
            signed, share = style.of(measure.name, "+"), confidence(analysis.procedure.level)
            evidence.insert(0, f"{share} interval {signed(test.low)} to {signed(test.high)}")
        finding = _finding(standing, pair, style, evidence, f" in {measure.name}{where}")
        text = f"{style.name(pair[0])} is {finding}."
    else:
        text = _winner(standing, analysis, style, where)
    if len(standing.values) < listed:
        text = f"Of the {len(standing.values)} systems that have the runs, {text}"
    if judged := _judged_by_people(standing, analysis):
        text = f"As estimated from a model's labels and {judged:,} judged queries, {text}"
    return text


def _winner(standing: Standing, analysis: Analysis, style: Style, where: str) -> str:
    """The first of several. It was picked on these queries, so no plain interval would hold."""
    measure, ranked = standing.measure, standing.ranked()
    first, top = ranked[0], standing.tied_with_first(ranked)
    place = "best" if measure.has_direction else "highest"
    text = (
        f"{_listed(list(map(style.name, top)))} {'has' if len(top) == 1 else 'share'} the {place} "
        f"{measure.name}{where} ({style.of(measure.name)(standing.values[first])})"
    )
    rivals = sorted(ranked[1:], key=lambda system: system in top)
    pairs = [pair for other in rivals for pair in [(first, other), (other, first)]]
    pair = next((each for each in pairs if each in standing.tests), None)
    if pair is None:
        return f"{text}. This was not tested."
    text += ", " if [pair[0]] == top else f". {style.name(pair[0])} is "
    evidence = [_p(standing.tests[pair], "adjusted p")]
    text += _finding(standing, pair, style, evidence)
    tally = "" if style.is_brief else _tally(standing, first, analysis.baselines, style)
    return f"{text}. {tally}".strip()


def _finding(
    standing: Standing,
    pair: tuple[str, str],
    style: Style,
    evidence: list[str],
    what: str = "",
) -> str:
    """How a system stands to its baseline, with their difference as the tables have it."""
    test, measure = standing.tests[pair], standing.measure
    if test.is_same:
        return f"the same as {style.name(pair[1])} on every query{what}"
    better, worse = sides(measure)
    relation = {1: f"significantly {better} than", -1: f"significantly {worse} than"}.get(
        test.outcome, "not significantly different from"
    )
    if test.by_test != test.outcome:
        by_mean, by_test = (worse, better) if test.by_test > 0 else (better, worse)
        by_mean = by_mean if test.difference else f"no {by_test}"
        relation = f"{by_mean} by the mean, but {by_test} by the test, than"
    figures = ", ".join([style.of(measure.name, "+")(test.difference), *evidence])
    return f"{relation} {style.name(pair[1])}{what} ({figures})"


def _p(test: Test, name: str = "p") -> str:
    return "too few queries" if isnan(test.p_adjusted) else f"{name} = {p_value(test.p_adjusted)}"


def sides(measure: Measure) -> tuple[str, str]:
    return ("better", "worse") if measure.has_direction else ("higher", "lower")


def _judged_by_people(standing: Standing, analysis: Analysis) -> int:
    """On how many queries a model's labels were corrected for this standing, or 0."""
    own = analysis.tables.get(standing.query_set)
    return sum(
        len(each.queries) for each in ([own] if own else analysis.study.sets.values()) if each.model
    )


def _tally(standing: Standing, first: str, baselines: list[str], style: Style) -> str:
    others = [system for system in standing.ranked() if system not in (baselines or [first])]
    if len(others) < 2:
        return ""
    better, worse = sides(standing.measure)
    if not baselines:
        beaten = sum(standing.outcome(first, system) > 0 for system in others)
        name = style.name(first)
        return f"{name} is significantly {better} than {beaten} of the other {len(others)}."
    parts = []
    for baseline in (each for each in baselines if each in standing.values):
        outcomes = [standing.outcome(system, baseline) for system in others]
        above, below = outcomes.count(1), outcomes.count(-1)
        parts.append(
            f"{above or 'none'} {'are' if above > 1 else 'is'} significantly {better} than "
            f"{style.name(baseline)} and {below or 'none'} {worse}"
        )
    return f"Of {len(others)} systems, {'; '.join(parts)}."


def _listed(names: list[str]) -> str:
    if len(names) > NAMED:
        return f"{names[0]} and {len(names) - 1} others"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
