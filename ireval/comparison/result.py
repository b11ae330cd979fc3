"""The result of `compare`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ireval.comparison import layout
from ireval.comparison.analysis import Analysis
from ireval.evaluation import Results
from ireval.evaluation.scores import long_tables
from ireval.evaluation.sweeps import curves_of
from ireval.evaluation.tasks import Study
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.stats.paired import TOLERANCE
from ireval.util.lazy import cached_property
from ireval.util.tables import (
    Frame,
    columns_of,
    frame,
    from_records,
    having,
    rows_of,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Printable):
    """Systems on query sets. Each table is a pandas frame in long form."""

    _analysis: Analysis
    _study: Study
    notes: list[str]
    settings: dict[str, Any]

    @property
    def means(self) -> pd.DataFrame:
        """query_set, system, measure, value, and the interval's low and high."""
        return to_pandas(self._analysis.means)

    @property
    def per_query(self) -> pd.DataFrame:
        """query_set, system, query_id, measure, value."""
        return to_pandas(self._long(True)["per_query"])

    @property
    def tests(self) -> pd.DataFrame:
        """For each set, measure and pair: the system less its baseline, and how sure that is."""
        return to_pandas(self._analysis.tests)

    @property
    def coverage(self) -> pd.DataFrame:
        """The queries scored, missing and left out, for each set and system."""
        return to_pandas(self._long(False)["coverage"])

    @property
    def agreement(self) -> pd.DataFrame:
        """Kendall's tau between each two sets' orders of the systems."""
        return to_pandas(self._analysis.agreement)

    @property
    def power(self) -> pd.DataFrame:
        """The smallest detectable difference and, with `detect=`, the queries needed."""
        return to_pandas(self._power)

    @property
    def failures(self) -> list[str]:
        """With `fail_if_worse=`: where the interval cannot rule out a larger loss."""
        if (margin := self.settings["fail_if_worse"]) is None:
            return []
        measure, failures = self._analysis.measures[0], []
        for row in having(self._analysis.tests, measure=measure.name).to_pylist():
            loss = -row["low"] if measure.sign > 0 else row["high"]
            if row["query_set"] in self._analysis.results and not loss <= margin + TOLERANCE:
                amount = f"{loss:.4f}" if loss == loss else "any amount"
                failures.append(
                    f"{row['system']} on {row['query_set']}: {measure.name} may be "
                    f"{amount} worse than {row['baseline']}'s, past the margin of {margin:g}"
                )
        return failures

    def curves(self) -> dict[str, Results]:
        """Each set's P@N, R@N and interpolated precision, for plots. This reads the runs again."""
        return curves_of(self._study)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        analysis = self._analysis
        return self._long(details) | {
            "means": analysis.means,
            "tests": analysis.tests,
            "agreement": analysis.agreement,
            "power": self._power,
        }

    def _flat(self, details: bool = False) -> Frame:
        """The tests with each side's mean, and a row without a test for a system that has none."""
        if details:
            return self._long(True)["per_query"]
        keys, tests = ["query_set", "measure", "system"], self._analysis.tests
        means = {row[:3]: row[3] for row in rows_of(self._analysis.means, *keys, "value")}
        tests_of: dict[tuple[str, ...], list[int | None]] = {}
        for place, key in enumerate(rows_of(tests, *keys)):
            tests_of.setdefault(key, []).append(place)
        rows = [
            (*key, mean, place)
            for key, mean in means.items()
            for place in tests_of.get(key, [None])
        ]
        table = from_records(rows, dict.fromkeys(keys, str) | {"value": float, "test": int})
        figures = tests.drop_columns(keys).take(table["test"])
        table = frame(columns_of(table.drop_columns("test")) | columns_of(figures))
        others = [(means.get(key),) for key in rows_of(table, "query_set", "measure", "baseline")]
        return frame(
            columns_of(table) | columns_of(from_records(others, {"baseline_value": float}))
        )

    def _grids(self, details: bool = False) -> list[Grid]:
        analysis = self._analysis
        grids = [Results(each)._grids(True)[0] for each in analysis.results.values() if details]
        for grid, name in zip(grids, analysis.results, strict=False):
            grid.title = name
        grids += [layout.means_grid(analysis, self.settings)]
        grids += layout.tests_grids(analysis, self.settings, self._power)
        return grids + [layout.agreement_grid(analysis)] * bool(len(analysis.agreement))

    @cached_property
    def _power(self) -> Frame:
        return self._analysis.power(self.settings["detect"], self.settings["power"])

    def _long(self, details: bool) -> dict[str, Frame]:
        return long_tables([r for each in self._analysis.results.values() for r in each], details)
