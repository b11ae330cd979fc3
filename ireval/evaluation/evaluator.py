"""Prepare the qrels and measures once, then score any number of runs."""

from __future__ import annotations

from typing import Any, TypedDict, Unpack

from ireval.data.run import Batches
from ireval.evaluation.coverage import cover, require_overlap
from ireval.evaluation.results import Result, Results, announce
from ireval.evaluation.selection import (
    checked_rel,
    choose_measures,
    choose_queries,
    has_scores_for_grades,
    only_queries,
)
from ireval.loaders.names import named
from ireval.loaders.qrels import read_qrels
from ireval.loaders.roles import SWAPPED, Columns
from ireval.loaders.run import open_run
from ireval.ranking import Judgments
from ireval.ranking.step import Ranked, Rules, rank
from ireval.util import progress
from ireval.util.threads import in_threads


class Options(TypedDict, total=False):
    """The options of every function that scores runs. `evaluate` describes them."""

    rel: float | None
    depth: int | None
    queries: Any
    order: str | None
    ties: str
    duplicates: str
    ignore_self: bool
    qrels_columns: Columns
    run_columns: Columns


class Evaluator:
    """Scores runs against one set of qrels. `evaluate` describes the options."""

    def __init__(
        self,
        qrels: Any,
        measures: Any = None,
        *,
        rel: float | None = None,
        depth: int | None = None,
        queries: Any = None,
        order: str | None = None,
        ties: str = "id",
        duplicates: str = "error",
        ignore_self: bool = False,
        qrels_columns: Columns = None,
        run_columns: Columns = None,
    ) -> None:
        self.rules = Rules(order, ties, depth, ignore_self)
        self.duplicates, self.run_columns, rel = duplicates, run_columns, checked_rel(rel)
        self.qrels = read_qrels(qrels, qrels_columns, duplicates)
        self.measures = choose_measures(measures, self.qrels, rel, ties)
        self.queries = None if queries is None else choose_queries(queries)
        scored = self.qrels if self.queries is None else only_queries(self.qrels, self.queries)
        self.judgments = Judgments(scored)
        self.settings = {
            "measures": [measure.name for measure in self.measures],
            "rel": rel,
            "depth": depth,
            "queries": self.queries,
            "order": order,
            "ties": ties,
            "duplicates": duplicates,
            "ignore_self": ignore_self,
            "qrels_columns": qrels_columns,
            "run_columns": run_columns,
        }

    def __call__(self, run: Any, name: str | None = None) -> Result:
        """Score one run: a loaded one, or any source."""
        result = self.score(self.open(run, name))
        announce([result])
        return result

    def many(self, runs: Any) -> Results:
        """Score a list of paths, a glob, or a mapping from names to runs, into one table."""
        results = self.score_all(named(runs, "run"))
        announce(list(results))
        return results

    def score_all(self, sources: dict[str, Any]) -> Results:
        results = []
        for result in in_threads(lambda name: self.score(self.open(sources[name], name)), sources):
            results.append(result)
            progress.report(f"{len(results):,} of {len(sources):,} runs")
        return Results(results)

    def open(self, run: Any, name: str | None = None) -> Batches:
        return open_run(run, name, self.run_columns, self.duplicates)

    def score(self, run: Batches, ranked: Ranked | None = None) -> Result:
        """The result, with its notes kept but not yet issued."""
        ranked = ranked or rank(run, [(self.judgments, self.rules)])[0]
        about_order = ranked.trend.check(self.rules.order, run.origin.name)
        if not ranked.trend.unlike_grades and has_scores_for_grades(self.qrels):
            raise self.qrels.origin.error(
                f"the grades look like scores, and the run's scores like grades. {SWAPPED}"
            )
        require_overlap(ranked, run.origin.name)
        values = {measure.name: measure(ranked.ranking) for measure in self.measures}
        unjudged = ranked.others
        if self.queries is not None:
            unjudged = sorted(set(self.queries) - set(self.judgments.ids))
        coverage, notes = cover(ranked, self.measures, unjudged)
        return Result(
            system=run.name,
            query_set=self.qrels.name,
            measures=self.measures,
            query_ids=self.judgments.ids,
            values=values,
            deepest=int(ranked.ranking.retrieved.max()),
            coverage=coverage,
            notes=[*notes, about_order] if about_order else notes,
            settings=self.settings,
        )


def evaluate(qrels: Any, run: Any, measures: Any = None, **options: Unpack[Options]) -> Result:
    """Score a run. `qrels` and `run` are loaded objects, or any source that the loaders read.

    - `measures`: names such as `["P@10", "AP(rel=2)"]`. By default a dataset's official
      measures, or nDCG@10, AP, RR, P@10 and R@100.
    - `rel`: the lowest relevant grade, for each binary measure that does not give its own.
    - `depth`: keep only the top of each ranking.
    - `queries`: average over these, and not over all in the qrels.
    - `order`: `score`, `rank` or `ascending`.
    - `ties`: order equal scores by falling document `id`, or by grade, `best` or `worst`.
    - `duplicates`: `error`, or keep the `best` score or grade of a repeated document.
    - `ignore_self`: drop a document whose id is the query's.
    - `qrels_columns`, `run_columns`: layouts that are not recognised.
    """
    return Evaluator(qrels, measures, **options)(run)
