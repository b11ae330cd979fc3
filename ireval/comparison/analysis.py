"""The statistics of a comparison, as long tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import combinations

import numpy as np

from ireval.errors import examples
from ireval.evaluation.scores import Scores, observations
from ireval.evaluation.slices import ALL, MANY_GROUPS
from ireval.measures import Measure
from ireval.stats.batches import Case, Columns, intervals_of, tests_of
from ireval.stats.means import bounds_of
from ireval.stats.observations import Observations
from ireval.stats.orders import kendall_tau
from ireval.stats.paired import Procedure, pairs_of
from ireval.stats.power import detectable, queries_needed
from ireval.util import arrow
from ireval.util.arrays import Floats
from ireval.util.lazy import cached_property
from ireval.util.tables import (
    Frame,
    columns_of,
    frame,
    from_records,
    numbers,
)

AVERAGE = "average"
JUDGED_GAP = 0.1
KEYS = ["query_set", "measure", "system", "baseline"]
FIGURES = ["difference", "low", "high", "p", "p_adjusted", "effect_size"]
TALLIES = ["wins", "ties", "losses"]


class Analysis:
    """`results` holds each set's results, with the systems in one order.

    `parts` names the sets that are averaged, if that is not all of them: groups, without the whole.
    """

    def __init__(
        self,
        results: dict[str, list[Scores]],
        baselines: list[str],
        procedure: Procedure,
        are_separate: bool = True,
        parts: list[str] | None = None,
    ) -> None:
        self.results, self.baselines, self.procedure = results, baselines, procedure
        self.are_separate, self.parts = are_separate, parts or list(results)
        self.notes: list[str] = []
        some = next(iter(results.values()))
        self.systems, self.measures = [result.system for result in some], list(some[0].measures)
        if any(len(result.seeds) > 1 for result in some):
            procedure.require("seeds")
        self.first, self.second = pairs_of(self.systems, baselines)
        self.means, self._tested = self._means(), self._tests()
        self.tests = self._tested.select([*KEYS, *FIGURES, *TALLIES])
        # The test's own verdict on each row: 1 for higher, -1 for lower, 0 for neither.
        is_significant = numbers(self._tested, "p_adjusted") <= procedure.level
        self.verdicts = is_significant * numbers(self._tested, "direction")
        self._note_judged()
        opposed = arrow.where(self.tests, self.verdicts * numbers(self.tests, "difference") < 0)
        for row in opposed[:5].to_pylist():
            self.notes.append(
                f"{row['query_set']}: in {row['measure']}, the test and the means point in "
                f"opposite ways for {row['system']} against {row['baseline']}. "
                "The marks follow the test"
            )

    def measures_of(self, query_set: str) -> list[Measure]:
        """A set's own measures, or those of the average."""
        return self.measures

    def systems_of(self, query_set: str) -> list[str]:
        """The systems that have scores on a set, or an average."""
        return self.systems

    def levels_differ(self) -> str:
        """A sentence on the sets' relevance levels, if they are not all the same."""
        return ""

    def values(self, query_set: str, measure: int) -> Floats:
        """A row for each system and a column for each query."""
        return np.array([r.values[r.measures[measure].name] for r in self.results[query_set]])

    def observations(self, query_set: str, measure: int) -> Observations:
        """The same values, with their weights, clusters and seeds."""
        return observations(self.results[query_set], measure)

    def differences(self, query_set: str, measure: int) -> Observations:
        """A row for each pair that is tested: the system minus its baseline."""
        return self.observations(query_set, measure).differences(self.first, self.second)

    @cached_property
    def agreement(self) -> Frame:
        """Kendall's tau between each two sets' orders, or each of many groups' and the whole's."""
        if self.has_many_groups:
            pairs = [(name, ALL) for name in self.parts]
        else:
            pairs = list(combinations(self.parts, 2))
        rows = []
        for place, measure in enumerate(self.measures if len(self.systems) > 1 else ()):
            means = {name: self._aggregates(name, place) for name in self.results}
            for first, second in pairs:
                rows.append((measure.name, first, second, kendall_tau(means[first], means[second])))
        return from_records(
            rows, {"measure": str, "query_set": str, "other_set": str, "tau": float}
        )

    @property
    def has_many_groups(self) -> bool:
        return MANY_GROUPS < len(self.parts) < len(self.results)

    def overview(self) -> Analysis:
        """What tables and plots show. Of many groups, that is the whole and their average."""
        if not self.has_many_groups:
            return self
        shown = copy(self)
        is_tested = arrow.is_in(self.tests["query_set"], [ALL, AVERAGE])
        shown.results, shown.verdicts = {ALL: self.results[ALL]}, self.verdicts[is_tested]
        shown.tests, shown._tested = (arrow.where(t, is_tested) for t in (self.tests, self._tested))
        shown.means = arrow.where(self.means, arrow.is_in(self.means["query_set"], [ALL, AVERAGE]))
        return shown

    def power(self, difference: float | None, power: float) -> Frame:
        tested, level = self._tested, self.procedure.level
        error, degrees_of_freedom = numbers(tested, "error"), numbers(tested, "degrees_of_freedom")
        columns = columns_of(tested.select(KEYS))
        columns["detectable"] = detectable(error, degrees_of_freedom, level, power)
        if difference is not None:
            queries = sum(numbers(tested, name) for name in TALLIES)
            needed = queries_needed(error * np.sqrt(queries), difference, level, power)
            if any(each.seeds for own in self.results.values() for each in own):
                needed = np.full_like(needed, np.nan)  # more queries do not steady the seeds
            is_known = arrow.is_in(columns["query_set"], list(self.results)) & (needed < 2**63)
            counts = np.where(is_known, needed, 0).astype(np.int64)
            columns["queries_needed"] = arrow.from_numpy(counts, missing=~is_known)
        return frame(columns)

    def _rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each set, and then their average, each with the sets that it is computed from."""
        yield from ((name, [name]) for name in self.results)
        if len(self.parts) > 1:
            yield AVERAGE, self.parts

    def _estimated(self) -> list[tuple[str, list[str], int]]:
        """The rows and the measures that get intervals and tests."""
        return [
            (name, sets, place)
            for name, sets in self._rows()
            for place, measure in enumerate(self.measures)
            if measure.definition.aggregate == "mean" and (self.are_separate or len(sets) == 1)
        ]

    def _cases(self) -> Iterator[Case]:
        for _, sets, place in self._estimated():
            strata = [self.observations(each, place) for each in sets]
            yield Case(strata, bounds_of(strata, self.measures[place].definition.bounds))

    def _means(self) -> Frame:
        keys = [(name, place) for name, _, place in self._estimated()]
        intervals = dict(zip(keys, intervals_of(self._cases(), self.procedure.level), strict=True))
        undefined = dict.fromkeys(["low", "high"], np.full(len(self.systems), np.nan))
        labels, figures = [], []
        for name, sets in self._rows():
            for place, measure in enumerate(self.measures):
                value = np.mean([self._aggregates(each, place) for each in sets], axis=0)
                labels += [(name, system, measure.name) for system in self.systems]
                figures.append({"value": value} | intervals.get((name, place), undefined))
        return _table(["query_set", "system", "measure"], labels, figures)

    def _aggregates(self, query_set: str, measure: int) -> Floats:
        return np.array([r.aggregates[r.measures[measure].name] for r in self.results[query_set]])

    def _tests(self) -> Frame:
        schema: dict[str, type] = dict.fromkeys(KEYS, str)
        schema |= dict.fromkeys([*FIGURES, "direction", "error", "degrees_of_freedom"], float)
        schema |= dict.fromkeys(TALLIES, int)
        if not len(self.first):
            return from_records([], schema)
        if untested := [m.name for m in self.measures if m.definition.aggregate != "mean"]:
            self.notes.append(
                f"only means are tested, so {', '.join(untested)} gets no interval or test"
            )
        self._note_obstacles()
        pairs = [
            (self.systems[a], self.systems[b]) for a, b in zip(self.first, self.second, strict=True)
        ]
        labels, figures = [], tests_of(self._cases(), self.procedure, self.first, self.second)
        for (name, _, place), own in zip(self._estimated(), figures, strict=True):
            labels += [(name, self.measures[place].name, *pair) for pair in pairs]
            if self.measures[place].sign < 0:
                own["wins"], own["losses"] = own["losses"], own["wins"]
        if not figures:
            return from_records([], schema)
        return _table(KEYS, labels, figures).select(list(schema))

    def _note_obstacles(self) -> None:
        obstructed: dict[str, list[str]] = {}
        for name, sets in self._rows():
            if len(sets) == 1 or self.are_separate:
                sizes = [self.observations(each, 0).size for each in sets]
                if obstacle := self.procedure.obstacle(len(self.first), sizes, len(self.systems)):
                    obstructed.setdefault(obstacle, []).append(name)
        for obstacle, names in obstructed.items():
            where = names[0] if len(names) == 1 else f"{len(names):,} sets ({examples(names)})"
            self.notes.append(
                f"{where}: no difference can be significant on its own, since {obstacle}"
            )

    def _note_judged(self) -> None:
        for name, results in self.overview().results.items():
            if "judged_at_10" not in results[0].coverage:  # scores that were made elsewhere
                continue
            shares = {result.system: result.coverage["judged_at_10"] for result in results}
            against = max(
                [s for s in self.baselines if s in shares] or shares, key=shares.__getitem__
            )
            less = [
                system
                for system, share in shares.items()
                if share <= shares[against] - JUDGED_GAP + 1e-9
            ]
            if less:
                listed = ", ".join(f"{system} ({shares[system]:.0%})" for system in less[:5])
                if len(less) > 5:
                    listed += ", ..."
                self.notes.append(
                    f"{name}: the top 10 is judged much less for "
                    f"{listed} than for "
                    f"{against} ({shares[against]:.0%}). Unjudged documents count as not relevant; "
                    "`ireval explain` shows how much they could change"
                )


def _table(keys: list[str], labels: Sequence[Sequence[str]], figures: list[Columns]) -> Frame:
    """Each row's labels under the keys, beside the figures of one case after another."""
    columns = columns_of(from_records(labels, dict.fromkeys(keys, str)))
    return frame(
        columns | {name: np.concatenate([own[name] for own in figures]) for name in figures[0]}
    )
