"""The statistics of a comparison, as long tables."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from ireval.evaluation import Result
from ireval.stats.orders import kendall_tau
from ireval.stats.paired import Procedure, pairs_of
from ireval.stats.power import detectable, queries_needed
from ireval.stats.student import Estimate
from ireval.util.arrays import Floats
from ireval.util.lazy import cached_property

AVERAGE = "average"
JUDGED_GAP = 0.1
KEYS = ["query_set", "measure", "system", "baseline"]
FIGURES = ["difference", "low", "high", "p", "p_adjusted", "effect_size"]
TALLIES = ["wins", "ties", "losses"]


class Analysis:
    """`results` holds each set's results, with the systems in one order."""

    def __init__(
        self,
        results: dict[str, list[Result]],
        baseline: str | None,
        procedure: Procedure,
        are_separate: bool = True,
    ) -> None:
        self.results, self.baseline, self.procedure = results, baseline, procedure
        self.are_separate = are_separate
        self.notes: list[str] = []
        some = next(iter(results.values()))
        self.systems, self.measures = [result.system for result in some], list(some[0].measures)
        self.first, self.second = pairs_of(self.systems, baseline)
        self.means, self._tested = self._means(), self._tests()
        self.tests = self._tested.select(*KEYS, *FIGURES, *TALLIES)
        # The test's own verdict on each row: 1 for higher, -1 for lower, 0 for neither.
        is_significant = pl.col("p_adjusted") <= procedure.level
        self.verdicts = self._tested.select(is_significant * pl.col("direction")).to_series()
        self._note_judged()
        for row in (
            self.tests.filter(self.verdicts * pl.col("difference") < 0)
            .head(5)
            .iter_rows(named=True)
        ):
            self.notes.append(
                f"{row['query_set']}: in {row['measure']}, the test and the means point in "
                f"opposite ways for {row['system']} against {row['baseline']}. "
                "The marks follow the test"
            )

    def values(self, query_set: str, measure: int) -> Floats:
        """A row for each system and a column for each query."""
        return np.array([r.values[r.measures[measure].name] for r in self.results[query_set]])

    @cached_property
    def agreement(self) -> pl.DataFrame:
        """Kendall's tau between each two sets' orders of the systems."""
        values = self.means.partition_by("query_set", "measure", as_dict=True)
        rows = [
            (
                m.name,
                a,
                b,
                kendall_tau(*(values[each, m.name]["value"].to_numpy() for each in (a, b))),
            )
            for m in self.measures
            for a, b in combinations(self.results, 2)
            if len(self.systems) > 1
        ]
        schema: Any = dict.fromkeys(["measure", "query_set", "other_set"], pl.String) | {
            "tau": pl.Float64
        }
        return pl.DataFrame(rows, schema, orient="row")

    def power(self, difference: float | None, power: float) -> pl.DataFrame:
        tested, level = self._tested, self.procedure.level
        error, freedom = tested["error"].to_numpy(), tested["freedom"].to_numpy()
        table = tested.select(KEYS).with_columns(
            detectable=detectable(error, freedom, level, power)
        )
        if difference is None:
            return table
        needed = pl.Series(queries_needed(error * np.sqrt(freedom + 1), difference, level, power))
        is_set = pl.col("query_set").is_in(list(self.results))
        return table.with_columns(
            queries_needed=pl.when(is_set).then(needed.cast(pl.Int64, strict=False))
        )

    def _rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each set, and then their average, with the sets that it stands on."""
        yield from ((name, [name]) for name in self.results)
        if len(self.results) > 1:
            yield AVERAGE, list(self.results)

    def _means(self) -> pl.DataFrame:
        frames = []
        for name, sets in self._rows():
            for place, measure in enumerate(self.measures):
                value = np.mean(
                    [[r.aggregates[r.measures[place].name] for r in self.results[s]] for s in sets],
                    axis=0,
                )
                low = high = np.full(len(value), np.nan)
                if measure.definition.aggregate == "mean" and (self.are_separate or len(sets) == 1):
                    estimate = Estimate.stratified(
                        [Estimate.of(self.values(s, place)) for s in sets]
                    )
                    low, high = estimate.interval(self.procedure.level)
                keys = {"query_set": name, "system": self.systems, "measure": measure.name}
                frames.append(pl.DataFrame(keys | {"value": value, "low": low, "high": high}))
        return pl.concat(frames)

    def _tests(self) -> pl.DataFrame:
        schema: Any = (
            dict.fromkeys(KEYS, pl.String)
            | dict.fromkeys([*FIGURES, "direction", "error", "freedom"], pl.Float64)
            | dict.fromkeys(TALLIES, pl.Int64)
        )
        frames, names = [pl.DataFrame(schema=schema)], pl.Series(self.systems)
        if not len(self.first):
            return frames[0]
        if untested := [m.name for m in self.measures if m.definition.aggregate != "mean"]:
            self.notes.append(
                f"only means are tested, so {', '.join(untested)} gets no interval or test"
            )
        for name, sets in self._rows():
            if len(sets) > 1 and not self.are_separate:
                continue
            sizes = [len(self.results[each][0].query_ids) for each in sets]
            if obstacle := self.procedure.obstacle(len(self.first), sizes, len(self.systems)):
                self.notes.append(
                    f"{name}: no difference can be significant on its own, since {obstacle}"
                )
            for place, measure in enumerate(self.measures):
                if measure.name not in untested:
                    figures = self.procedure.compare(
                        [self.values(s, place) for s in sets], self.first, self.second
                    )
                    keys = [name, measure.name, names.gather(self.first), names.gather(self.second)]
                    frames.append(
                        pl.DataFrame(dict(zip(KEYS, keys, strict=True)) | figures).select(
                            list(schema)
                        )
                    )
        return pl.concat(frames)

    def _note_judged(self) -> None:
        for name, results in self.results.items():
            shares = {result.system: result.coverage["judged_at_10"] for result in results}
            against = self.baseline or max(shares, key=shares.__getitem__)
            less = [
                system
                for system, share in shares.items()
                if share <= shares[against] - JUDGED_GAP + 1e-9
            ]
            if less:
                listed = ", ".join(f"{system} ({shares[system]:.0%})" for system in less[:5])
                self.notes.append(
                    f"{name}: the top 10 is judged much less for "
                    f"{listed}{', ...' * (len(less) > 5)} than for "
                    f"{against} ({shares[against]:.0%}). Unjudged documents count as not relevant; "
                    "`ireval explain` shows how much they could change"
                )
