"""How far judges agree on grades, and whether they lead to the same conclusions."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ireval.comparison.analysis import Analysis
from ireval.data import Qrels
from ireval.data.qrels import QrelsData
from ireval.errors import InputError, count, examples, note_all
from ireval.evaluation import only_queries
from ireval.loaders.resolve import loaded, systems
from ireval.loaders.set_patterns import judges_by_set, sets_of
from ireval.options import checks_keywords
from ireval.options.analysis import AgreementKeywords, AgreementOptions, BaselineOptions
from ireval.options.scoring import ONLY_FOR_RUNS, conditions
from ireval.output.grid import Grid
from ireval.output.printable import Printable, with_conditions
from ireval.output.style import Style, Unit
from ireval.ranking.exclusions import unmatched_notes, without_excluded
from ireval.ranking.step import Rules
from ireval.raters.coefficients import Agreement, agreement
from ireval.raters.qrels import conclusions, leniency
from ireval.raters.qrels.judges import as_binary, grades_as_votes, grades_off_scale, load_judges
from ireval.stats.estimator import TOLERANCE
from ireval.stats.paired import Procedure, note_unused
from ireval.study.design import refuse_unfit
from ireval.study.scores import Scores, units_of
from ireval.study.scoring import Inputs, levels_by_set, measures_by_set
from ireval.typing import Measures, QrelsSources, RunSources
from ireval.util.tables import (
    Frame,
    columns_of,
    frame,
    from_records,
    labelled,
    numbers,
    stacked,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Part:
    """The findings on one query set. Its `name` is empty unless a pattern gave it."""

    name: str
    graded: Agreement
    binary: Agreement
    frames: dict[str, Frame]
    notes: list[str]
    settings: dict[str, Any]
    scores: Sequence[Scores] = field(default_factory=list)  # each judge's, if there are runs

    def coefficients(self) -> Frame:
        """Those on the grades and, where two classes have them, the binary ones beside them."""
        graded = self.graded._summary()
        binary = {row["coefficient"]: row for row in self.binary._summary().to_pylist()}
        rows = [binary.get(name, {}) for name in graded["coefficient"].to_pylist()]
        names = {"binary": "value", "binary_low": "low", "binary_high": "high"}
        beside = [[row.get(key) for key in names.values()] for row in rows]
        return frame(
            columns_of(graded) | columns_of(from_records(beside, dict.fromkeys(names, float)))
        )

    def tables(self, details: bool) -> dict[str, Frame]:
        return self.graded._tables(details) | {"agreement": self.coefficients()} | self.frames

    def flat(self) -> Frame:
        about_systems = [conclusions.flat(self.frames)] if self.scores else []
        return stacked([self.coefficients(), *about_systems])

    def grids(self, style: Style, details: bool) -> list[Grid]:
        settings = self.settings
        grades = [leniency.shares_grid(self.frames["shares"], style, settings["lowest_relevant"])]
        grades += leniency.confusion_grids(self.frames["confusion"], style)
        about_systems = []
        if self.scores:
            about_systems = conclusions.grids(
                self.frames, style, self.scores[0], settings["tau_samples"], settings["method"]
            )
        for_grades = settings | dict.fromkeys([*ONLY_FOR_RUNS, "weights"])
        grids = [
            *with_conditions(grades, for_grades),
            *with_conditions(about_systems, settings),
            *with_conditions(self._agreement_grids(style, details), for_grades),
        ]
        prefix = f"{self.name}: " if self.name else ""
        return [replace(grid, title=prefix + grid.title) for grid in grids]

    def _agreement_grids(self, style: Style, details: bool) -> list[Grid]:
        without = []
        if not details:
            # The confusion matrices say more than the confused classes, which are symmetric.
            without.append("confused")
            disputes = numbers(self.graded._disputed, "disagreement")
            if len(disputes) > 1 and np.ptp(disputes) < TOLERANCE:  # any others would do as well
                without.append("disputed")
        first, *others = self.graded._grids(style, details, without)
        rel = self.settings["lowest_relevant"]
        if (self.graded.votes._values("relevance") >= rel).tolist() == [False, True]:
            return [first, *others]  # the grades are binary already
        table = self.coefficients()
        names = table["coefficient"].to_pylist()
        columns = [style.column(table, "coefficient")]
        for heading, value, ends in ("graded", "value", ""), ("binary", "binary", "binary_"):
            columns.append(style.figures(heading, table[value].to_pylist(), names))
            columns.append(style.span(table, of=ends))
        caption = f"{first.caption} binary: whether a grade is {rel:g} or more."
        return [Grid(columns, first.title, caption), *others]


@dataclass(frozen=True, eq=False, repr=False)
class Judges(Printable):
    """How far judges agree, as `compare_qrels` returns it.

    Attributes
    ----------
    shares, confusion : pandas.DataFrame
        The share of pairs that each calls relevant, and the first judge's grades against the rest.
    agreement, binary : Agreement
        Their agreement on the grades, and on whether a pair is relevant.
    means, orders, changes : pandas.DataFrame
        Their agreement on the systems. These need `runs`.
    sets : dict
        With `{set}` patterns, the result on each query set. The frames then start with `query_set`.
    notes : list of str
        What a reader should know, such as queries that were left out.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> from ireval import raters
    >>> judges = ["qrels/news.txt", "docs/sample/news-second-judge.txt"]
    >>> raters.compare_qrels(judges).settings["judges"]
    ['news', 'news-second-judge']
    """

    _parts: Sequence[Part]
    notes: list[str]
    settings: dict[str, Any]

    @property
    def agreement(self) -> Agreement:
        """How far the judges agree on the grades."""
        return self._only().graded

    @property
    def binary(self) -> Agreement:
        """How far they agree on whether a pair is relevant."""
        return self._only().binary

    @property
    def sets(self) -> dict[str, Judges]:
        """The result on each query set that `{set}` found."""
        return {own.name: Judges([own], own.notes, own.settings) for own in self._parts if own.name}

    @property
    def shares(self) -> pd.DataFrame:
        """The share of pairs that each judge calls relevant.

        Columns: judge, pairs (that it graded), relevant (their share), shared (pairs that every
        judge graded), shared_relevant (their share).
        """
        return self._table("shares")

    @property
    def confusion(self) -> pd.DataFrame:
        """How many pairs have each grade from the first judge and each grade from another.

        Columns: judge, other, grade, other_grade, pairs. A count of 0 has no row.
        """
        return self._table("confusion")

    @property
    def means(self) -> pd.DataFrame:
        """Each system's score under each judge. Columns: measure, judge, system, value."""
        return self._table("means")

    @property
    def orders(self) -> pd.DataFrame:
        """How alike each pair of judges orders the systems.

        Columns: measure, judge, other, tau, its interval from low to high, tau_AP (with `judge` as
        the reference), pairs (of systems tested), changed (pairs whose test has another outcome),
        significant (under `judge`), and the changes by kind: lost, gained and reversed.
        """
        return self._table("orders")

    @property
    def changes(self) -> pd.DataFrame:
        """The pairs of systems whose test has a different outcome under two judges.

        Columns: judge, other, measure, system, baseline, difference, p_adjusted,
        other_difference, other_p_adjusted, change. A significant difference is "lost" if only
        `judge` finds it, "gained" if only `other` does, and "reversed" if they find opposite ones.
        """
        return self._table("changes")

    def _only(self) -> Part:
        if len(self._parts) > 1:
            raise InputError(f"choose a query set, as in .sets[{self._parts[0].name!r}]")
        return self._parts[0]

    def _units(self) -> dict[str, Unit]:
        return units_of(scores for part in self._parts for scores in part.scores)

    def _conditions(self) -> str:
        levels = {
            part.name: f"{part.settings['lowest_relevant']:g} or more" for part in self._parts
        }
        if len(set(levels.values())) > 1:
            level = ", ".join(f"{own} on {name}" for name, own in levels.items())
        else:
            level = levels.popitem()[1]
        return f"{conditions(self.settings)} Relevant is a grade of {level}.".strip()

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        tables = {part.name: part.tables(details) for part in self._parts}
        return {
            key: _by_set({name: own[key] for name, own in tables.items()})
            for key in tables[self._parts[0].name]
        }

    def _flat(self, details: bool = False) -> Frame:
        """The coefficients, and under them the figures on the systems."""
        return _by_set({part.name: part.flat() for part in self._parts})

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        return [grid for part in self._parts for grid in part.grids(style, details)]

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._parts[0].frames:
            raise InputError(f"{name} need runs: give compare_qrels the runs to score")
        return to_pandas(_by_set({part.name: part.frames[name] for part in self._parts}))


def _by_set(tables: Mapping[str, Frame]) -> Frame:
    return stacked(labelled(own, query_set=name) if name else own for name, own in tables.items())


@checks_keywords(AgreementKeywords)
def compare_qrels(
    qrels: QrelsSources,
    runs: RunSources | None = None,
    measures: Measures | None = None,
    **options: Unpack[AgreementKeywords],
) -> Judges:
    """Measure how far judges agree on grades and, given runs, on which systems are better.

    A negative grade marks a pair as unjudged, so it is no vote in the agreement. The pairs of one
    query are not independent, so the agreement's intervals take the queries as the sample.

    Parameters
    ----------
    qrels : list, pattern or dict
        The qrels of two or more judges. The first is the reference. If each is a pattern with
        `{set}`, every query set is studied by itself, and the runs may have `{set}` too.
    runs : list, pattern or dict, optional
        Two or more runs. They are scored on the queries that every judge has.
    measures : str or list, optional
        What orders the systems. By default nDCG@10.
    **options
        Those below, those of `ireval.evaluate`, and `clusters`, `baseline`, `test`, `correction`,
        `samples` and `seed` as in `ireval.compare`. `queries` and `exclude` also limit the pairs.
        `samples` and `seed` also serve the interval of tau, which has 2,000 resamples by default.

    Returns
    -------
    Judges

    Other Parameters
    ----------------
    rel : float or dict, optional
        The lowest relevant grade, or each query set's. In the binary agreement, two grades agree
        if both or neither are relevant.
    scale : {"nominal", "ordinal", "interval"}, default "nominal"
        How far apart two grades are, for Krippendorff's alpha.
    level : float, default 0.05
        The significance level. Intervals cover `1 - level`.

    References
    ----------
    Kendall (1938). A new measure of rank correlation. Biometrika 30.

    Yilmaz, Aslam and Robertson (2008). A new rank correlation coefficient for information
    retrieval. SIGIR.

    Examples
    --------
    >>> from ireval import raters
    >>> judges = ["qrels/news.txt", "docs/sample/news-second-judge.txt"]
    >>> runs = ["runs/news/bm25.txt", "runs/news/rerank.txt"]
    >>> raters.compare_qrels(judges, runs).orders[["measure", "tau", "changed"]]
       measure  tau  changed
    0  nDCG@10  1.0        0
    """
    chosen = loaded(AgreementOptions(**options))
    if runs is None:
        if measures is not None:
            raise InputError("measures need runs to score (--runs)")
        tests = [name for name in BaselineOptions.declared if name != "level"]
        chosen.unused([*ONLY_FOR_RUNS, "weights", "clusters", *tests], "without runs (--runs)")
    elif chosen.test == "tukey":  # under any test, tau's interval uses the samples and the seed
        note_unused(chosen)
    notes: list[str] = []
    sets: Mapping[str, Any] = judges_by_set(qrels, notes) or {"": qrels}
    note_all(notes)
    if "" in sets and isinstance(chosen.rel, Mapping):
        raise InputError("rel must be one grade here, for all the judges")
    if "" in sets and sets_of(runs):
        raise InputError("runs with {set} need a pattern with {set} for each judge's qrels")
    sources = {} if runs is None else systems(runs, list(sets), chosen)
    if runs is not None and len(sources) < 2:
        raise InputError("comparing the judges' conclusions needs two or more runs")
    measures = measures or "nDCG@10"
    by_set: Mapping[str, Any] = {"": measures} if "" in sets else measures_by_set(measures, sets)
    parts = []
    for name, rel in levels_by_set(chosen.rel, sets).items():
        own_runs = {system: own[name] for system, own in sources.items()}
        parts.append(_study(name, sets[name], own_runs, by_set[name], chosen.but(rel=rel)))
        notes += parts[-1].notes
    settings = dict(parts[0].settings)
    for key in settings:
        if any(part.settings.get(key) != settings[key] for part in parts):
            settings[key] = {part.name: part.settings.get(key) for part in parts}
    return Judges(parts, notes, settings)


def _study(
    name: str, qrels: Any, runs: Mapping[str, Any], measures: Any, options: AgreementOptions
) -> Part:
    """Compare the judges on one query set."""
    notes: list[str] = []

    def tell(*messages: str) -> None:
        named = [f"{name}: {each}" if name else each for each in messages]
        note_all(named)
        notes.extend(named)

    judges = dict(load_judges(qrels, options, notes))
    pairs = {judge: _counted(each, options).pairs for judge, each in judges.items()}
    known = {query for each in judges.values() for query in each.queries}
    if not runs:
        tell(*unmatched_notes(Rules.of(options).exclude, known, "judged"))
    if unknown := sorted(set(options.chosen_queries or ()) - known):
        tell(f"{count(len(unknown), 'chosen query')} not judged: {examples(unknown)}")
    votes = grades_as_votes(pairs)[1]
    if unjudged := sum(map(len, pairs.values())) - int(votes.totals.sum()):
        tell(f"{count(unjudged, 'negative grade')} left out of the agreement, as unjudged")
    where = f" on {name}" if name else ""
    if not (votes.totals > 1).any():
        raise InputError(f"the judges have no (query, document) pair in common{where}")
    tell(*grades_off_scale(votes))
    rel = next(iter(judges.values())).lowest_relevant if options.rel is None else options.rel
    assert not isinstance(rel, Mapping)
    graded = agreement(votes, options.scale, level=options.level)
    notes += graded.notes
    if np.isnan(graded.interval("observed")[0]):
        tell("the judges share pairs of only one query, so the agreement has no intervals")
    binary = Agreement(as_binary(votes, rel), "nominal", options.level)
    frames = {"shares": leniency.shares(votes, rel), "confusion": leniency.confusion(votes)}
    settings = options.settings() | {"judges": list(judges), "lowest_relevant": rel}
    part = Part(name, graded, binary, frames, notes, settings)
    if not runs:
        return part
    queries = [set(each.queries.to_list()) for each in pairs.values()]
    shared = sorted(set.intersection(*queries))
    if not shared:
        raise InputError(f"scoring the runs needs a query that every judge has{where}")
    if left_out := len(set.union(*queries)) - len(shared):
        tell(
            f"{count(left_out, 'query')} that not every judge has, left out of the systems' scores"
        )
    # The qrels are loaded, and their grades must not be mapped twice.
    scoring = options.but(qrels_columns=None, grades=None, queries=shared)
    sources = {judge: Qrels(each) for judge, each in judges.items()}
    part.settings["shared_queries"] = len(shared)
    return _with_systems(part, Inputs.of(sources, runs, measures, scoring), options, tell)


def _with_systems(
    part: Part, inputs: Inputs, options: AgreementOptions, tell: Callable[..., None]
) -> Part:
    """Score and test the runs under each judge. To `inputs`, a judge is a query set."""
    procedure = options.only(Procedure)
    refuse_unfit(procedure.test, inputs.outline.settings)
    study = inputs.score()
    analyses = {
        name: Analysis(replace(study, sets={name: scores}), options.baselines(), procedure)
        for name, scores in study.sets.items()
    }
    tell(*dict.fromkeys([*study.notes, *(own for each in analyses.values() for own in each.notes)]))
    samples = options.samples or max(conclusions.TAU_SAMPLES, math.ceil(2 / options.level))
    if samples * options.level < 2:
        tell(f"{count(samples, 'draw')} cannot give tau an interval; raise the samples")
    method = procedure.describe(len(next(iter(analyses.values())).first))
    method += "".join(f"; allowing for {name}" for name in study.design.tables)
    settings = part.settings | {name: table.name for name, table in study.design.tables.items()}
    settings |= procedure.settings() | {"method": method, "tau_samples": samples}
    frames = part.frames | conclusions.tables(analyses, samples)
    return replace(part, frames=frames, settings=settings, scores=list(study.sets.values()))


def _counted(judge: QrelsData, options: AgreementOptions) -> QrelsData:
    """A judge's grades for the chosen queries, less the excluded pairs."""
    if (wanted := options.chosen_queries) is not None:
        judge = only_queries(judge, wanted)
    excluded = Rules.of(options).exclude
    return without_excluded(judge, excluded)[0] if excluded else judge
