"""The gate of a comparison: margins against the baseline, and limits."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count as count_from

import numpy as np

from ireval.comparison.analysis import Analysis
from ireval.errors import InputError, count, examples, quote
from ireval.options.analysis import FIRST, ComparisonOptions
from ireval.output.printable import GROUP, ROUNDING, Requirement, not_scored, within_margin
from ireval.output.style import p_value
from ireval.stats.batches import Case, tests_of
from ireval.stats.estimator import Observations, bounds_of, estimate
from ireval.stats.intervals import Estimate
from ireval.stats.paired import Procedure
from ireval.study.design import ALL
from ireval.study.results import limit_requirements
from ireval.study.scores import NotScored, Scores
from ireval.util import cached_property
from ireval.util.arrays import Floats, Ints
from ireval.util.tables import having

ONCE = " with each query counted once"


class Gatekeeper:
    """What `fail_if_worse` and `fail_below` ask of each system, and which groups cannot fail."""

    def __init__(self, analysis: Analysis, options: ComparisonOptions) -> None:
        self.analysis, self.rule = analysis, options.gate
        study = analysis.study
        self.requirements: list[Requirement] = []
        self.notes: list[str] = []
        for written, margin in options.margins().items():
            places = _places_of(written, study.sets)
            for name, place in places.items():
                self.requirements += self._of_set(name, place, margin)
            if study.places:
                self.requirements += self._of_groups(places[ALL], margin)
        limits = limit_requirements(
            analysis.tables.values(), options.fail_below, analysis.baselines
        )
        order: dict[str | None, int] = {name: place for place, name in enumerate(analysis.tables)}
        self.requirements = sorted(
            [*self.requirements, *limits], key=lambda own: order[own.query_set]
        )

    def _of_set(self, query_set: str, place: int, margin: float) -> list[Requirement]:
        """A requirement for each tested pair."""
        analysis, scores = self.analysis, self.analysis.tables[query_set]
        if absent := [name for name in analysis.baselines if name not in scores.runs]:
            raise InputError(
                f"fail_if_worse cannot be checked on {quote(query_set)}: "
                f"the baseline {quote(absent[0])} has no run for it"
            )
        pairs, measure = analysis.pairs_on(query_set), scores.measures[place]
        if not len(pairs[0]):
            return []
        tests = having(analysis.findings, query_set=query_set, measure=measure.name)
        level = analysis.procedure.level
        bounds = _bounds(scores, place, pairs, margin, level) if self.rule == "unproven" else []
        found = []
        for pair, row in enumerate(tests.to_pylist()):
            loss = 0.0 - measure.sign * row["difference"]
            bound, needed, counted = bounds[pair] if bounds else (math.nan, math.nan, "")
            loss, _, passed, wording = within_margin(
                loss, margin, self.rule, bool(row["verdict"]), bound, counted
            )
            if self.rule == "unproven" and not passed:
                wording += _advice(needed, scores)
            names, against = (
                (query_set, row["system"], measure.name),
                (row["baseline"], row["difference"]),
            )
            found.append(Requirement(*names, self.rule, loss, margin, passed, wording, *against))
        return found

    def _of_groups(self, place: int, margin: float) -> list[Requirement]:
        """A group fails on a significant loss past the margin, with each query counted once.

        Weights would leave a group too few effective queries to show even a total loss.
        """
        analysis, level = self.analysis, self.analysis.procedure.level
        whole, (first, second) = analysis.tables[ALL], analysis.pairs_on(ALL)
        measure = whole.measures[place]
        groups, factor = self._groups_that_can_fail
        strata = ([group.observations(place)] for group in groups)
        cases = (Case(own, bounds_of(own, measure.definition.bounds)) for own in strata)
        procedure = Procedure(correction="none", level=level)
        counted = "" if whole.weights is None else ONCE
        found = []
        for group, tests in zip(groups, tests_of(cases, procedure, first, second), strict=True):
            adjusted = np.minimum(np.maximum(tests["p"], _least_p(group)) * factor, 1)
            for system, baseline, gap, p in zip(
                first, second, tests["difference"], adjusted, strict=True
            ):
                loss, _, passed, wording = within_margin(
                    -measure.sign * float(gap), margin, GROUP, p <= level, counted=counted
                )
                if loss > margin + ROUNDING:
                    wording += f" (p = {p_value(p)}, adjusted across the groups)"
                names = group.name, whole.systems[system], measure.name
                against = whole.systems[baseline], float(gap)
                found.append(Requirement(*names, GROUP, loss, margin, passed, wording, *against))
        return found

    @cached_property
    def _groups_that_can_fail(self) -> tuple[list[Scores], int]:
        """Those groups without their weights, and what their p-values are multiplied by.

        A group too small to be significant under an exact test is no part of the family.

        References
        ----------
        Tarone (1990). A modified Bonferroni method for discrete data. Biometrics 46(2).
        """
        groups = [self.analysis.tables[name].unweighted for name in self.analysis.study.places]
        least, level = np.array(list(map(_least_p, groups))), self.analysis.procedure.level
        factor = next(k for k in count_from(1) if np.count_nonzero(least * k <= level) <= k)
        if small := [own.name for own, p in zip(groups, least, strict=True) if p * factor > level]:
            unit = "clusters" if groups[0].settings.get("clusters") else "queries"
            self.notes.append(
                f"{count(len(small), 'group')} too small ever to fail by a margin, which takes "
                f"{math.ceil(1 + math.log2(factor / level))} {unit}"
                f"{' that people judged' if groups[0].model else ''}: {examples(small, 20)}"
            )
        return [own for own, p in zip(groups, least, strict=True) if p * factor <= level], factor


def _least_p(group: Scores) -> float:
    """The p-value of a randomisation test if every query loses."""
    return 2.0 ** (1 - min(group.sample.size, 1000))


def _places_of(written: str, sets: Mapping[str, Scores]) -> dict[str, int]:
    """The place of a gated measure on each set that has it."""
    places = {}
    for name, scores in sets.items():
        with suppress(NotScored):
            places[name] = 0 if written == FIRST else scores.place_of(written)
    if not places:
        raise not_scored(written, "fail_if_worse")
    for measure in (sets[name].measures[place] for name, place in places.items()):
        if measure.definition.aggregate != "mean":
            raise InputError(
                f"fail_if_worse needs a measure that is a mean, and not {measure.name}"
            )
        measure.require_direction("fail_if_worse")
    return places


def _advice(needed: float, scores: Scores) -> str:
    if not math.isfinite(needed):
        return ". More queries like these would not rule that out"
    if scores.model:
        labelled = needed * len(scores.widest.queries) / len(scores.queries)
        return (
            f". It would take about {needed:,.0f} judged queries like these, "
            f"among {labelled:,.0f} that the model labels, to rule that out"
        )
    return f". It would take about {needed:,.0f} queries like these to rule that out"


def _bounds(
    scores: Scores, place: int, pairs: tuple[Ints, Ints], margin: float, level: float
) -> list[tuple[float, float, str]]:
    """Each pair's largest possible loss, the queries to reach the margin, and how they count.

    A sample may hold none of the rare queries on which a system fails entirely, and its own
    interval is then too narrow. So one total loss and one total gain are added to it. With weights
    they have the mean weight, which alone would miss such failures. So both bounds must hold.
    """
    measure, observed = scores.measures[place], scores.unweighted.observations(place)
    span = _span(observed.values, measure.definition.bounds)
    differences = observed.differences(*pairs)
    padded = estimate([differences.padded(span)])
    loss, needed = _bound(differences, padded, measure.sign, margin, level)
    if scores.weights is None:
        return [(*each, "") for each in zip(loss.tolist(), needed.tolist(), strict=True)]
    differences = scores.observations(place).differences(*pairs)
    padded = estimate([differences])
    padded = padded._replace(variance=padded.variance + 2 * (span / observed.sample.size) ** 2)
    weighted_loss, weighted_needed = _bound(differences, padded, measure.sign, margin, level)
    needed = np.maximum(needed, weighted_needed)
    return [
        (weighted, queries, "") if weighted >= own else (own, queries, ONCE)
        for own, weighted, queries in zip(
            loss.tolist(), weighted_loss.tolist(), needed.tolist(), strict=True
        )
    ]


def _bound(
    differences: Observations, padded: Estimate, sign: int, margin: float, level: float
) -> tuple[Floats, Floats]:
    plain, (low, high) = estimate([differences]), padded.interval(level)
    # With k times the queries, their variance falls to 1 / k and the padding's to 1 / k².
    # Solve sampled / k + added / k² = allowed, which is the variance that fits in the margin.
    # The variance between seeds does not fall. A model's queries grow k times too.
    sampled = np.nan_to_num(estimate([replace(differences, seeds=())]).variance)
    of_seeds = np.nan_to_num(plain.variance) - sampled
    added = np.maximum(padded.variance - sampled - of_seeds, 0)
    room = np.maximum(margin + sign * plain.mean, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        allowed = np.maximum(padded.variance * (room / (high - padded.mean)) ** 2 - of_seeds, 0)
        k = (sampled + np.sqrt(sampled**2 + 4 * allowed * added)) / (2 * allowed)
    size = differences.values.shape[1]
    return -low if sign > 0 else high, np.maximum(np.ceil(k * size), size + 1)


def _span(values: Floats, bounds: tuple[float, float]) -> float:
    """The size of a total loss: the measure's range or, if it has none, that of its values."""
    seen = max(float(np.abs(values).max()), float(np.ptp(values)))
    low, high = bounds
    return max(seen, high - low if math.isfinite(high - low) else 1.0)
