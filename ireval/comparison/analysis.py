"""The statistics of a comparison, as long tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from ireval.errors import count, examples
from ireval.measures import Measure
from ireval.stats.batches import Case, intervals_of, tests_of
from ireval.stats.estimator import bounds_of, share_units
from ireval.stats.orders import kendall_tau
from ireval.stats.paired import Columns, Procedure, pairs_of
from ireval.stats.power import detectable, queries_needed
from ireval.study.design import ALL, REFUSED, Study
from ireval.study.scores import lacking_notes
from ireval.study.scoring import Shared, places_of, shared_measures
from ireval.typing import MeasureName
from ireval.util import arrow, cached_property
from ireval.util.arrays import Ints
from ireval.util.tables import Frame, columns_of, frame, from_records, numbers

AVERAGE = "average"
Cases = dict[tuple[str, int], Case]  # by a row's name and the place of a measure
JUDGED_GAP = 0.1
KEYS = ["query_set", "measure", "system", "baseline"]
FIGURES = ["difference", "low", "high", "p", "p_adjusted", "effect_size"]
TALLIES = ["wins", "ties", "losses"]
FINDINGS = ["verdict", "direction", "is_same", "is_sparse", "error", "degrees_of_freedom"]


class Row(NamedTuple):
    """A set, or the average: the sets that it is computed from, and what all of them have."""

    sets: list[str]
    systems: list[str]
    measures: list[Shared]


class Analysis:
    """The means and the tests of a study. `systems` lists them all, if some set may lack one.

    `findings` has the columns of `tests`, and those of `Procedure.compare` that are not public.
    """

    def __init__(
        self,
        study: Study,
        baselines: list[str],
        procedure: Procedure,
        systems: list[str] | None = None,
    ) -> None:
        self.study, self.tables, self.parts = study, study.tables, study.parts
        self.baselines, self.procedure = baselines, procedure
        self.notes: list[str] = []
        some = next(iter(self.tables.values()))
        self.systems, self.measures = systems or some.systems, list(some.measures)
        self._shared = shared_measures(study.sets)
        self._rows = dict(self._all_rows())
        self.first, self.second = pairs_of(self.systems, baselines)
        self._note_shared_ids()
        cases = {key: self._case(*key) for key in self._estimated()}
        self.means, self.findings = self._means(cases), self._tests(cases)
        self._note_judged()
        self._note_gaps()
        self._note_conflicts()

    @property
    def tests(self) -> Frame:
        return self.findings.select([*KEYS, *FIGURES, *TALLIES])

    def measures_of(self, query_set: str) -> list[Measure]:
        """A set's own measures, or those of the average."""
        return [each.measure for each in self._rows[query_set].measures]

    def systems_of(self, query_set: str) -> list[str]:
        """The systems that have scores on a set, or an average."""
        return self._rows[query_set].systems

    def parts_of(self, query_set: str, measure: Measure) -> list[tuple[str, str]]:
        """The sets that a mean is taken over, each with its name for the measure."""
        row = self._rows[query_set]
        places = row.measures[self.measures_of(query_set).index(measure)].places
        return [(own, self.study.tables[own].measures[places[own]].name) for own in row.sets]

    def measure_by_set(self, wanted: MeasureName | None) -> dict[str, Measure]:
        """The form of one measure on each set that has it, and on the average.

        By default it is the first that all sets share, or else the first set's first.
        """
        sets = self.tables
        if wanted is not None:
            places = places_of(wanted, sets)
        elif self._shared:
            places = self._places(self._shared[0])
        else:
            places = places_of(self.measures[0], sets)
        chosen = {name: sets[name].measures[places[name]] for name in sets if name in places}
        if len(self.parts) > 1:
            for shared in self._shared:
                if self._places(shared) == places:
                    chosen[AVERAGE] = shared.measure
        return chosen

    def pairs_on(self, query_set: str) -> tuple[Ints, Ints]:
        """The pairs that are tested on a set, as places in `systems_of`."""
        return self._pairs_among(self.systems_of(query_set))

    @cached_property
    def agreement(self) -> Frame:
        """Kendall's tau between each two sets' orders, or each of many groups' and the whole's."""
        if self.study.has_many_groups:
            pairs = [(name, ALL) for name in self.parts]
        else:
            pairs = list(combinations(self.parts, 2))
        rows = []
        for shared in self._shared:
            means = {
                name: {system: own[place] for system, own in self.tables[name].means.items()}
                for name, place in self._places(shared).items()
            }
            for first, second in pairs:
                both = [system for system in means[first] if system in means[second]]
                if len(both) > 1:
                    sides = (np.array([means[name][s] for s in both]) for name in (first, second))
                    rows.append((shared.measure.name, first, second, kendall_tau(*sides)))
        return from_records(
            rows, {"measure": str, "query_set": str, "other_set": str, "tau": float}
        )

    def overview(self) -> Analysis:
        """What tables and plots show. Of many groups, that is the whole and their average."""
        if not self.study.has_many_groups:
            return self
        shown = copy(self)
        shown.tables = self.study.sets
        shown.means, shown.findings = (
            arrow.where(table, arrow.is_in(table["query_set"], [ALL, AVERAGE]))
            for table in (self.means, self.findings)
        )
        return shown

    def power(self, difference: float | None, power: float) -> Frame:
        tested, level = self.findings, self.procedure.level
        error, degrees_of_freedom = numbers(tested, "error"), numbers(tested, "degrees_of_freedom")
        columns = columns_of(tested.select(KEYS))
        columns["detectable"] = detectable(error, degrees_of_freedom, level, power)
        if difference is not None:
            queries = sum(numbers(tested, name) for name in TALLIES)
            needed = queries_needed(error * np.sqrt(queries), difference, level, power)
            if any(scores.has_seeds for scores in self.study.sets.values()):
                needed = np.full_like(needed, np.nan)  # more queries do not steady the seeds
            is_known = arrow.is_in(columns["query_set"], list(self.tables)) & (needed < 2**63)
            counts = np.where(is_known, needed, 0).astype(np.int64)
            columns["queries_needed"] = arrow.from_numpy(counts, missing=~is_known)
        return frame(columns)

    def _places(self, shared: Shared) -> dict[str, int]:
        """The place of a measure that all the sets have, on each set and group."""
        if self.study.places:
            return dict.fromkeys(self.tables, shared.places[ALL])
        return shared.places

    def _all_rows(self) -> Iterator[tuple[str, Row]]:
        """Each set, and then their average."""
        for name, scores in self.tables.items():
            measures = [Shared(each, {name: place}) for place, each in enumerate(scores.measures)]
            yield name, Row([name], scores.systems, measures)
        if len(self.parts) > 1:
            sets = self.study.sets.values()
            systems = [system for system in self.systems if all(system in own.runs for own in sets)]
            measures = [Shared(each.measure, self._places(each)) for each in self._shared]
            if systems and measures:
                yield AVERAGE, Row(self.parts, systems, measures)
            else:
                yield AVERAGE, Row(self.parts, [], [])

    def _pairs_among(self, systems: Sequence[str]) -> tuple[Ints, Ints]:
        place_of = {system: place for place, system in enumerate(systems)}
        places = np.array([place_of.get(system, -1) for system in self.systems])
        first, second = places[self.first], places[self.second]
        has_both = (first >= 0) & (second >= 0)
        return first[has_both], second[has_both]

    def _estimated(self) -> list[tuple[str, int]]:
        """The rows and the places of the measures that get intervals and tests."""
        return [
            (name, place)
            for name, row in self._rows.items()
            for place, (measure, _) in enumerate(row.measures)
            if measure.definition.aggregate == "mean"
        ]

    def _case(self, name: str, place: int) -> Case:
        row = self._rows[name]
        measure, places = row.measures[place]
        strata = [self.tables[own].only(row.systems).observations(places[own]) for own in row.sets]
        return Case(strata, bounds_of(strata, measure.definition.bounds))

    def _means(self, cases: Cases) -> Frame:
        intervals = dict(
            zip(cases, intervals_of(cases.values(), self.procedure.level), strict=True)
        )
        labels, figures = [], []
        for name, row in self._rows.items():
            undefined = dict.fromkeys(["low", "high"], np.full(len(row.systems), np.nan))
            for place, (measure, places) in enumerate(row.measures):
                by_set = [(self.tables[own].means, places[own]) for own in row.sets]
                value = np.mean([[means[s][i] for s in row.systems] for means, i in by_set], axis=0)
                labels += [(name, system, measure.name) for system in row.systems]
                figures.append({"value": value} | intervals.get((name, place), undefined))
        return _table(["query_set", "system", "measure"], labels, figures)

    def _tests(self, cases: Cases) -> Frame:
        schema: dict[str, type] = dict.fromkeys(KEYS, str) | dict.fromkeys(FIGURES, float)
        schema |= dict.fromkeys(TALLIES, int) | dict.fromkeys(FINDINGS, float)
        if not len(self.first):
            return from_records([], schema)
        measures = (each for scores in self.study.sets.values() for each in scores.measures)
        if untested := dict.fromkeys(m.name for m in measures if m.definition.aggregate != "mean"):
            self.notes.append(
                f"only means are tested, so {', '.join(untested)} gets no interval or test"
            )
        self._note_obstacles()
        tested, labels, figures = self._test_cases(cases), [], []
        for name, place in filter(tested.__contains__, cases):
            row, own = self._rows[name], tested[name, place]
            measure = row.measures[place].measure
            pairs = zip(*self.pairs_on(name), strict=True)
            labels += [(name, measure.name, row.systems[a], row.systems[b]) for a, b in pairs]
            if measure.sign < 0:
                own["wins"], own["losses"] = own["losses"], own["wins"]
            figures.append(own | {"verdict": self.procedure.verdicts(own)})
        if not figures:
            return from_records([], schema)
        return _table(KEYS, labels, figures).select(list(schema))

    def _test_cases(self, cases: Cases) -> dict[tuple[str, int], Columns]:
        """The tests of each row and measure. Rows with the same systems are computed together."""
        by_systems: dict[tuple[str, ...], list[tuple[str, int]]] = {}
        for name, place in cases:
            if name != AVERAGE or self._can_test_average:
                by_systems.setdefault(tuple(self.systems_of(name)), []).append((name, place))
        tested: dict[tuple[str, int], Columns] = {}
        for systems, keys in by_systems.items():
            first, second = self._pairs_among(systems)
            if len(first):
                figures = tests_of((cases[key] for key in keys), self.procedure, first, second)
                tested.update(zip(keys, figures, strict=True))
        return tested

    @cached_property
    def _can_test_average(self) -> bool:
        """A query or a cluster that is in two sets ties them together, as a cluster does."""
        samples = [self.tables[name].sample for name in self.parts]
        if "clusters" in REFUSED.get(self.procedure.test, ()) and share_units(samples):
            self.notes.append("the groups share queries, so this test leaves out their average")
            return False
        return True

    def _note_shared_ids(self) -> None:
        design = self.study.design
        if len(self.study.sets) == 1 or design.clusters or design.groups:
            return
        uses = Counter(query for scores in self.study.sets.values() for query in scores.queries)
        if shared := [query for query, number in uses.items() if number > 1]:
            self.notes.append(
                f"the sets share {count(len(shared), 'query id')} ({examples(shared)}), and the "
                "test of the average holds only if these are different queries"
            )

    def _note_conflicts(self) -> None:
        """Say where a test other than the t test and the means tell different stories."""
        rows = arrow.where(self.findings, np.isnan(numbers(self.findings, "low"))).to_pylist()
        notes = (
            f"{row['query_set']}: for {row['system']} against {row['baseline']} "
            f"in {row['measure']}, {problem}"
            for row in rows
            if (problem := self.procedure.conflict(row))
        )
        self.notes += islice(notes, 5)

    def _note_gaps(self) -> None:
        lacking = lacking_notes(self.systems, self.study.sets.values())
        self.notes += [f"{message}, so no tests there and no average" for message in lacking]
        if len(self.parts) > 1 and not self._shared:
            self.notes.append("the sets share no measure, so they have no average")

    def _note_obstacles(self) -> None:
        unit = "cluster" if self.study.design.clusters else "query"
        obstructed: dict[str, list[str]] = {}
        for name, row in self._rows.items():
            pairs = len(self.pairs_on(name)[0])
            if pairs:
                sizes = [self.tables[each].sample.size for each in row.sets]
                if obstacle := self.procedure.obstacle(pairs, sizes, len(row.systems), unit):
                    obstructed.setdefault(obstacle, []).append(name)
        for obstacle, names in obstructed.items():
            where = names[0] if len(names) == 1 else f"{len(names):,} sets ({examples(names)})"
            self.notes.append(
                f"{where}: no difference can be significant on its own, since {obstacle}"
            )

    def _note_judged(self) -> None:
        gaps = {}
        for name, scores in self.overview().tables.items():
            coverage = {system: scores.coverage(system) for system in scores.runs}
            if "judged_at_10" not in coverage[scores.systems[0]]:  # scores made elsewhere
                continue
            shares = {system: own["judged_at_10"] for system, own in coverage.items()}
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
                gaps[name] = f"for {listed} than for {against} ({shares[against]:.0%})"
        if gaps:
            (name, first), *others = gaps.items()
            more = "".join(f"; on {other}, {gap}" for other, gap in others[:2])
            more += f"; and on {count(len(others) - 2, 'more set')}" if others[2:] else ""
            self.notes.append(
                f"{name}: the top 10 is judged much less {first}{more}. Unjudged documents count "
                "as not relevant; `ireval explain` shows how much they could change"
            )


def _table(keys: list[str], labels: Sequence[Sequence[str]], figures: list[Columns]) -> Frame:
    """Each row's labels under the keys, beside the figures of one case after another."""
    columns = columns_of(from_records(labels, dict.fromkeys(keys, str)))
    return frame(
        columns | {name: np.concatenate([own[name] for own in figures]) for name in figures[0]}
    )
