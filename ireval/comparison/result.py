"""The result of `compare`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Unpack

from ireval.comparison.analysis import Analysis
from ireval.comparison.detail_tables import agreement_grid, means_grids, summary_grid, tests_grids
from ireval.comparison.main_table import Summary
from ireval.comparison.verdict import standings
from ireval.errors import InputError
from ireval.loaders.systems import Systems
from ireval.options import checks_keywords
from ireval.options.analysis import ComparisonOptions, TableKeywords
from ireval.options.scoring import conditions
from ireval.output.grid import Grid
from ireval.output.printable import Gated, Requirement, with_conditions
from ireval.output.style import Style, Unit
from ireval.study.model_labels import model_grid, model_table
from ireval.study.origin import origin_tables
from ireval.study.reported import Reported
from ireval.study.results import Results, spread_grids
from ireval.study.scores import long_tables, units_of
from ireval.study.scoring import Inputs
from ireval.util import arrow, cached_property
from ireval.util.tables import (
    Frame,
    columns_of,
    frame,
    from_records,
    rows_of,
    stacked,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd

MEAN: dict[str, type] = {"query_set": str, "measure": str, "system": str, "value": float}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Gated):
    """Systems compared on query sets, as `compare` returns them.

    Attributes
    ----------
    summary : pandas.DataFrame
        The means, with a row for each system.
    means, per_query, tests, coverage, agreement, power, model : pandas.DataFrame
        The tables, in long form. Each lists its columns in its own help.
    failures : list of str
        What fails `fail_if_worse` or `fail_below`.
    notes : list of str
        What a reader should know, such as queries that were left out.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> import ireval
    >>> runs = ["runs/news/bm25.txt", "runs/news/rerank.txt"]
    >>> comparison = ireval.compare("qrels/news.txt", runs, "nDCG@10", baseline="bm25")
    >>> comparison.means[["system", "value"]].round(4)
       system   value
    0    bm25  0.7123
    1  rerank  0.8844
    """

    _analysis: Analysis
    _inputs: Inputs | None  # None for scores that were made elsewhere
    _options: ComparisonOptions
    notes: list[str]
    settings: dict[str, Any]
    _requirements: Sequence[Requirement] = ()
    _described: Systems | None = None
    _reported: Reported = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_look", self._options)

    @property
    def summary(self) -> pd.DataFrame:
        """The means as they are printed, in full precision.

        A row for each system, and a column for each query set and measure.
        """
        import pandas as pd

        systems = self._summary(self._style()).systems
        columns = {
            (own.query_set, own.measure.name): own.values for own in standings(self._analysis)
        }
        table = pd.DataFrame(columns, index=pd.Index(systems, name="system"))
        return table.rename_axis(columns=["query_set", "measure"])

    @checks_keywords(TableKeywords)
    def styled(self, **style: Unpack[TableKeywords]) -> Comparison:
        """The same comparison, printed in another way.

        Parameters
        ----------
        **style
            `show`, `digits`, `percent`, `sort`, `rows`, `caption` and `label`, as in `compare`.

        Returns
        -------
        Comparison

        Examples
        --------
        >>> import ireval
        >>> comparison = ireval.compare("qrels/news.txt", "runs/news/*.txt", "nDCG@10")
        >>> "88.4" in comparison.styled(percent=True, digits=1).render("latex")
        True
        """
        return replace(self, _options=self._options.but(**style), settings=self.settings | style)

    @property
    def means(self) -> pd.DataFrame:
        """Each system's score and its interval.

        Columns: query_set, system, measure, value, low, high.
        """
        return to_pandas(self._analysis.means)

    @property
    def per_query(self) -> pd.DataFrame:
        """Each query's values.

        Columns: query_set, system, query_id, measure, value.
        """
        return to_pandas(self._score_tables(details=True)["per_query"])

    @property
    def tests(self) -> pd.DataFrame:
        """A paired test for each query set, measure and pair of systems.

        Columns: query_set, measure, system, baseline, difference (system minus baseline), low,
        high, p, p_adjusted, effect_size, wins, ties, losses.
        """
        return to_pandas(self._analysis.tests)

    @property
    def coverage(self) -> pd.DataFrame:
        """How many queries were scored, missing or left out.

        Columns: query_set, system, scored, missing_from_run, without_judgments, without_relevant,
        shorter_than_cutoff, cutoff, judged_at_10.
        """
        return to_pandas(self._score_tables(details=False)["coverage"])

    @property
    def agreement(self) -> pd.DataFrame:
        """Kendall's tau between the orders of the systems on each pair of query sets.

        Past 20 groups, each is paired with `all` alone.

        Columns: measure, query_set, other_set, tau.
        """
        return to_pandas(self._analysis.agreement)

    @property
    def power(self) -> pd.DataFrame:
        """The smallest difference that each test can detect.

        Columns: query_set, measure, system, baseline, detectable and, with `detect`,
        queries_needed.
        """
        return to_pandas(self._power)

    @property
    def model(self) -> pd.DataFrame | None:
        """The bias and the worth of a model's labels, or None without them.

        A row is a system's mean, with an empty baseline, or its difference from a baseline.

        Columns: query_set, measure, system, baseline, people (on their queries alone), model,
        corrected, bias, worth (in judged queries) and, with `precision`, more_needed.
        """
        return None if self._model is None else to_pandas(self._model)

    def curves(self) -> dict[str, Results]:
        """Read the runs again and score them as `ireval.curves` does, for plots.

        Returns
        -------
        dict of str to Results
            P@N, R@N and interpolated precision for each query set.
        """
        if self._inputs is None:
            raise InputError("curves need the runs, and this comparison has only their scores")
        study = self._inputs.curves(self._analysis.study)
        return {name: Results(scores) for name, scores in study.tables.items()}

    def _conditions(self) -> str:
        return conditions(self.settings)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        analysis = self._analysis
        tables = self._score_tables(details) | {
            "means": analysis.means,
            "tests": analysis.tests,
            "agreement": analysis.agreement,
            "power": self._power,
        }
        if self._model is not None:
            tables["model"] = self._model
        if self._described:
            tables["systems"] = self._facts(list(self._described.cells))
            tables["reported"] = from_records(self._reported_rows(), MEAN)
        return tables | origin_tables(analysis.tables.values()) if details else tables

    def _flat(self, details: bool = False) -> Frame:
        """The tests with each side's mean, and a row without a test for a system that has none."""
        if details:
            return self._score_tables(details=True)["per_query"]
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
        rows += [(*row, None) for row in self._reported_rows()]
        table = from_records(rows, MEAN | {"test": int})
        figures = tests.drop_columns(keys).take(table["test"])
        table = frame(columns_of(table.drop_columns("test")) | columns_of(figures))
        others = [(means.get(key),) for key in rows_of(table, "query_set", "measure", "baseline")]
        columns = columns_of(table) | columns_of(from_records(others, {"baseline_value": float}))
        if self._described:
            columns |= columns_of(self._facts(table["system"].to_pylist()))
        return frame(columns)

    def _reported_rows(self) -> list[tuple[str, str, str, float]]:
        return [(*key, *each) for key, own in self._reported.items() for each in own.items()]

    def _facts(self, systems: list[str]) -> Frame:
        described, scored = self._described, set(self._analysis.systems)
        assert described
        rows = [(s, described.label(s), described.group(s), s not in scored) for s in systems]
        return from_records(rows, {"system": str, "label": str, "group": str, "reported": bool})

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        analysis = self._analysis
        grids = []
        if details:
            for name, scores in analysis.tables.items():
                per_query = Results(scores)._grids(style, details=True)[0]
                per_query.title = name
                grids.append(per_query)
        shown, options = analysis.overview(), self._options
        grids.append(self._summary(style).grid())
        grids += spread_grids(shown.tables.values(), style)
        grids += self._model_grids(style)
        if analysis.study.has_many_groups:
            grids.append(summary_grid(analysis, style))
        if options.show == "all":
            grids += means_grids(shown, style, self.settings)
        if options.show in ("tests", "all") or options.detect or options.is_set("power"):
            power = shown.power(options.detect, options.power)
            grids += tests_grids(shown, style, self.settings, power)
        if options.show == "all" and not analysis.study.has_many_groups and len(analysis.agreement):
            grids.append(agreement_grid(analysis, style))
        return grids

    def _units(self) -> dict[str, Unit]:
        return units_of(self._analysis.study.sets.values())

    def _style(self, is_brief: bool = False) -> Style:
        style = super()._style(is_brief and self._options.show in ("summary", "gains"))
        return replace(style, names=self._described.names()) if self._described else style

    def _summary(self, style: Style) -> Summary:
        analysis, described, reported = self._analysis.overview(), self._described, self._reported
        return Summary(analysis, self._options, style, self.settings, described, reported)

    def _model_grids(self, style: Style) -> list[Grid]:
        if self._model is None:
            return []
        shown = arrow.is_in(self._model["query_set"], list(self._analysis.overview().tables))
        grid = model_grid(arrow.where(self._model, shown), style, self._options.precision)
        return with_conditions([grid], self.settings)

    @cached_property
    def _model(self) -> Frame | None:
        analysis, options = self._analysis, self._options
        tables = [
            model_table(own, analysis.pairs_on(name), options.precision, options.level)
            for name, own in analysis.tables.items()
            if own.model
        ]
        return stacked(tables) if tables else None

    @cached_property
    def _power(self) -> Frame:
        return self._analysis.power(self._options.detect, self._options.power)

    def _score_tables(self, details: bool) -> dict[str, Frame]:
        return long_tables(self._analysis.tables.values(), details)
