"""The scores of one run, of several side by side, and of several on each query set."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from ireval.options.scoring import conditions
from ireval.output.grid import Column, Grid
from ireval.output.printable import (
    Gated,
    Printable,
    Requirement,
    not_scored,
    reaching,
    with_conditions,
)
from ireval.output.style import Style, Unit
from ireval.study.design import ALL, Study
from ireval.study.scores import (
    NotScored,
    Scores,
    lacking_notes,
    long_tables,
    notes_on,
    run_notes,
    units_of,
)
from ireval.study.scoring import Inputs
from ireval.typing import Limits, MeasureName
from ireval.util import cached_property
from ireval.util.tables import Frame, from_records, labelled, stacked, to_pandas

if TYPE_CHECKING:
    import pandas as pd

MEASURES_ACROSS = 10  # one run with more measures lists them downwards
EXTREMES = 5  # the rows from each end that a summary of many groups shows
FULL_TABLES = "The formats tsv, csv and json hold every group."


class Result(Gated, Mapping[MeasureName, float]):
    """One run's scores: a mapping from each measure, under any spelling, to its mean.

    Attributes
    ----------
    system, query_set : str
        The names of the run and of the qrels.
    coverage : dict
        Counts of queries: `scored`, `missing_from_run`, `without_judgments`, `without_relevant`
        and `shorter_than_cutoff`, with that `cutoff`. `judged_at_10` is the share of the top 10
        that is judged. With weights, `effective_queries` is what the queries are worth.
    failures : list of str
        The scores that miss `fail_below`.
    notes : list of str
        What a reader of these scores should know.
    settings : dict
        The measures and the options.

    Examples
    --------
    >>> import ireval
    >>> result = ireval.evaluate({"q1": {"ash": 1}}, {"q1": ["elm", "ash"]}, ["RR", "P@2"])
    >>> result["mrr"], "P_2" in result, dict(result)
    (0.5, True, {'RR': 0.5, 'P@2': 0.5})
    """

    def __init__(self, scores: Scores) -> None:
        self._scores = scores
        (self.system,), self.query_set, self.settings = scores.runs, scores.name, scores.settings
        self.notes = [message for _, message in run_notes(scores)]

    def __getitem__(self, measure: MeasureName) -> float:
        return self._scores.means[self.system][self._scores.place_of(measure)]

    def __iter__(self) -> Iterator[str]:
        return (measure.name for measure in self._scores.measures)

    def __len__(self) -> int:
        return len(self._scores.measures)

    @cached_property
    def coverage(self) -> dict[str, float]:
        """How many queries were scored, missing or left out."""
        return self._scores.coverage(self.system)

    @property
    def means(self) -> pd.Series[float]:
        """Each measure's macro average, or its sum or geometric mean if it declares one."""
        import pandas as pd

        index = pd.Index(list(self), name="measure")
        return pd.Series(self._scores.means[self.system], index, name=self.system)

    @property
    def per_query(self) -> pd.DataFrame:
        """A row for each query, indexed by query_id, and a column for each measure."""
        return to_pandas(self._scores.wide(self.system)).set_index("query_id")

    def _conditions(self) -> str:
        return conditions(self.settings)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return score_tables([self._scores], details)

    def _units(self) -> dict[str, Unit]:
        return units_of([self._scores])

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        return Results(self._scores)._grids(style, details)


class Results(Printable, Mapping[str, Result]):
    """Several runs' scores on one query set: a mapping from each system to its `Result`.

    Attributes
    ----------
    notes : list of str
        What a reader of these scores should know, with the systems that it is about.
    settings : dict
        The measures and the options.

    Examples
    --------
    >>> import ireval
    >>> results = ireval.Evaluator("qrels/news.txt", "P@10").many("runs/news/*.txt")
    >>> list(results)
    ['bm25-tuned', 'bm25', 'dense', 'rerank']
    >>> round(results["dense"]["P_10"], 4)
    0.49
    """

    def __init__(self, scores: Scores) -> None:
        self._scores = scores
        self._results = {system: Result(scores.only([system])) for system in scores.runs}
        self.notes, self.settings = notes_on([scores]), scores.settings

    def __getitem__(self, system: str) -> Result:
        return self._results[system]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def means(self) -> pd.DataFrame:
        """A row for each system, indexed by its name, and a column for each measure."""
        return to_pandas(self._means()).set_index("system")

    @property
    def per_query(self) -> pd.DataFrame:
        """A column for each measure, indexed by system and query_id."""
        return to_pandas(self._per_query()).set_index(["system", "query_id"])

    def _conditions(self) -> str:
        return conditions(self.settings)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return score_tables([self._scores], details)

    def _units(self) -> dict[str, Unit]:
        return units_of([self._scores])

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        scores = self._scores
        means = style.grid(self._means(), caption=f"{scores.name}: {scores.extent()}.")
        if len(self) == 1 and len(scores.measures) > MEASURES_ACROSS:
            ((system, values),) = scores.means.items()
            names = [measure.name for measure in scores.measures]
            means.columns = [Column("measure", names), style.figures(system, values, names)]
        per_query = [style.grid(self._per_query())] if details else []
        grids = [*per_query, means, *spread_grids([scores], style)]
        if scores.model:
            from ireval.study.model_labels import model_grid, model_table

            grids.append(model_grid(model_table(scores), style))
        return with_conditions(grids, self.settings)

    def _means(self) -> Frame:
        schema = {"system": str} | {measure.name: float for measure in self._scores.measures}
        return from_records([(name, *own) for name, own in self._scores.means.items()], schema)

    def _per_query(self) -> Frame:
        return stacked(labelled(self._scores.wide(system), system=system) for system in self)


class ResultsBySet(Gated, Mapping[str, Results]):
    """Runs' scores on one or more query sets: a mapping from each set to its `Results`.

    Attributes
    ----------
    failures : list of str
        The scores that miss `fail_below`.
    notes : list of str
        What a reader of these scores should know, with the systems and sets that it is about.
    settings : dict
        The measures and the options.

    Examples
    --------
    >>> import ireval
    >>> sets = ireval.evaluate_all("qrels/{set}.txt", "runs/{set}/{system}.txt", "P@10")
    >>> list(sets)
    ['forum', 'news']
    >>> round(sets["news"]["dense"]["P@10"], 4)
    0.49
    """

    def __init__(self, inputs: Inputs, study: Study, fail_below: Limits | None) -> None:
        self._inputs, self._study = inputs, study
        self.notes = [*study.notes, *lacking_notes(list(inputs.runs), study.sets.values())]
        self.settings = study.settings
        self._requirements = limit_requirements(study.tables.values(), fail_below)

    def __getitem__(self, query_set: str) -> Results:
        return self._sets[query_set]

    def __iter__(self) -> Iterator[str]:
        return iter(self._study.tables)

    def __len__(self) -> int:
        return len(self._study.tables)

    @cached_property
    def _sets(self) -> dict[str, Results]:
        return {name: Results(scores) for name, scores in self._study.tables.items()}

    @property
    def means(self) -> pd.DataFrame:
        """A column for each measure, indexed by query_set and system."""
        tables = (labelled(own._means(), query_set=name) for name, own in self.items())
        return to_pandas(stacked(tables)).set_index(["query_set", "system"])

    @property
    def per_query(self) -> pd.DataFrame:
        """A column for each measure, indexed by query_set, system and query_id."""
        tables = (labelled(own._per_query(), query_set=name) for name, own in self.items())
        return to_pandas(stacked(tables)).set_index(["query_set", "system", "query_id"])

    def _conditions(self) -> str:
        return conditions(self.settings)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return score_tables(self._study.tables.values(), details)

    def _units(self) -> dict[str, Unit]:
        return units_of(self._study.sets.values())

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        if self._study.has_many_groups and not details:
            extremes = with_conditions([extremes_grid(self._study, style)], self.settings)
            return [*Results(self._study.sets[ALL])._grids(style), *extremes]
        return [grid for results in self.values() for grid in results._grids(style, details)]


def score_tables(sets: Collection[Scores], details: bool) -> dict[str, Frame]:
    tables = long_tables(sets, details)
    if labelled_sets := [scores for scores in sets if scores.model]:
        from ireval.study.model_labels import model_table

        tables["model"] = stacked(map(model_table, labelled_sets))
    if not details:
        return tables
    from ireval.study.origin import origin_tables

    return tables | origin_tables(sets)


def limit_requirements(
    sets: Iterable[Scores], fail_below: Limits | None, baselines: Collection[str] = ()
) -> list[Requirement]:
    """A requirement for each limit of `fail_below`, on each system that has its measure."""
    if not fail_below:
        return []
    requirements, used = [], set()
    for scores in sets:
        # A baseline that misses a limit must not stop the change that mends it.
        for system in [each for each in scores.runs if each not in baselines] or scores.runs:
            for written, limit in fail_below.items():
                try:
                    place = scores.place_of(written)
                except NotScored:
                    continue
                used.add(written)
                measure, value = scores.measures[place], scores.means[system][place]
                measure.require_direction("fail_below")
                names = scores.name, system, measure.name
                requirements.append(reaching(*names, value, float(limit), measure.sign < 0))
    if unused := [written for written in fail_below if written not in used]:
        raise not_scored(unused[0])
    return requirements


def spread_grids(sets: Iterable[Scores], style: Style) -> list[Grid]:
    """The standard deviation between each system's seeds, if any system has several."""
    rows = []
    for scores in sets:
        for system, runs in scores.runs.items():
            if len(runs) > 1:
                spreads = np.std([scores.by_seed.means[run.name] for run in runs], axis=0, ddof=1)
                row = {"query set": scores.name, "system": system, "seeds": len(runs)}
                rows.append(row | {m.name: spreads[i] for i, m in enumerate(scores.measures)})
    if not rows:
        return []
    types: dict[str, type] = {name: float for row in rows for name in row}
    types |= {"query set": str, "system": str, "seeds": int}
    caption = "The standard deviation between a system's runs. Its score is their mean."
    return [style.grid(from_records(rows, types), "Seeds", caption)]


def extremes_grid(study: Study, style: Style) -> Grid:
    """The best and worst scores of any system in any group, by the first measure."""
    measure, groups = study.sets[ALL].measures[0], [study.tables[name] for name in study.places]
    rows = [
        (group.name, len(group.queries), system, means[0])
        for group in groups
        for system, means in group.means.items()
    ]
    ends = "Best and worst" if measure.has_direction else "Highest and lowest"
    rows.sort(key=lambda row: -measure.sign * row[-1])
    schema = {"query set": str, "queries": int, "system": str, measure.name: float}
    return style.grid(
        from_records(rows[:EXTREMES] + rows[-EXTREMES:], schema),
        f"{ends} groups in {measure.name}",
        f"Of {len(groups):,} groups. Small ones reach the extremes by chance. {FULL_TABLES}",
    )
