"""The statistics of a comparison, as long tables."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from itertools import combinations

import numpy as np

from ireval.evaluation.scores import Scores, observations
from ireval.evaluation.slices import ALL, MANY_GROUPS
from ireval.stats.means import bounds_of, mean_interval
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
    stacked,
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
        baseline: str | None,
        procedure: Procedure,
        are_separate: bool = True,
        parts: list[str] | None = None,
    ) -> None:
        self.results, self.baseline, self.procedure = results, baseline, procedure
        self.are_separate, self.parts = are_separate, parts or list(results)
        self.notes: list[str] = []
        some = next(iter(results.values()))
        self.systems, self.measures = [result.system for result in some], list(some[0].measures)
        if any(len(result.seeds) > 1 for result in some):
            procedure.require("seeds")
        self.first, self.second = pairs_of(self.systems, baseline)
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
            means = {
                name: np.array([each.aggregates[each.measures[place].name] for each in own])
                for name, own in self.results.items()
            }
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

    def _means(self) -> Frame:
        frames = []
        for name, sets in self._rows():
            for place, measure in enumerate(self.measures):
                value = np.mean(
                    [[r.aggregates[r.measures[place].name] for r in self.results[s]] for s in sets],
                    axis=0,
                )
                low = high = np.full(len(value), np.nan)
                if measure.definition.aggregate == "mean" and (self.are_separate or len(sets) == 1):
                    strata = [self.observations(s, place) for s in sets]
                    bounds = bounds_of(strata, measure.definition.bounds)
                    low, high = mean_interval(strata, self.procedure.level, bounds)
                keys = {"query_set": name, "system": self.systems, "measure": measure.name}
                frames.append(frame(keys | {"value": value, "low": low, "high": high}))
        return stacked(frames)

    def _tests(self) -> Frame:
        schema: dict[str, type] = dict.fromkeys(KEYS, str)
        schema |= dict.fromkeys([*FIGURES, "direction", "error", "degrees_of_freedom"], float)
        schema |= dict.fromkeys(TALLIES, int)
        frames, names = [from_records([], schema)], arrow.from_strings(self.systems)
        if not len(self.first):
            return frames[0]
        if untested := [m.name for m in self.measures if m.definition.aggregate != "mean"]:
            self.notes.append(
                f"only means are tested, so {', '.join(untested)} gets no interval or test"
            )
        for name, sets in self._rows():
            if len(sets) > 1 and not self.are_separate:
                continue
            sizes = [self.observations(each, 0).size for each in sets]
            if obstacle := self.procedure.obstacle(len(self.first), sizes, len(self.systems)):
                self.notes.append(
                    f"{name}: no difference can be significant on its own, since {obstacle}"
                )
            for place, measure in enumerate(self.measures):
                if measure.name not in untested:
                    strata = [self.observations(s, place) for s in sets]
                    bounds = measure.definition.bounds
                    figures = self.procedure.compare(strata, self.first, self.second, bounds)
                    if measure.sign < 0:
                        figures["wins"], figures["losses"] = figures["losses"], figures["wins"]
                    keys = [
                        name,
                        measure.name,
                        arrow.take(names, self.first),
                        arrow.take(names, self.second),
                    ]
                    frames.append(
                        frame(dict(zip(KEYS, keys, strict=True)) | figures).select(list(schema))
                    )
        return stacked(frames)

    def _note_judged(self) -> None:
        for name, results in self.results.items():
            if "judged_at_10" not in results[0].coverage:  # scores that were made elsewhere
                continue
            shares = {result.system: result.coverage["judged_at_10"] for result in results}
            against = self.baseline or max(shares, key=shares.__getitem__)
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
