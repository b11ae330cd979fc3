"""One query set with its measures and options, ready to score any number of runs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ireval.data.batches import Batches, RunData
from ireval.data.qrels_data import QrelsData
from ireval.errors import InputError
from ireval.evaluation.coverage import cover, require_overlap
from ireval.evaluation.depths import usual_depth
from ireval.evaluation.options import Options
from ireval.evaluation.scores import Scores
from ireval.evaluation.selection import (
    choose_measures,
    choose_queries,
    only_queries,
)
from ireval.evaluation.swapping import seem_swapped
from ireval.evaluation.weighting import read_weights
from ireval.loaders.qrels import notes_on
from ireval.loaders.roles import SWAPPED
from ireval.loaders.run import open_run
from ireval.ranking import Judgments
from ireval.ranking.exclusions import unmatched_notes, without_excluded
from ireval.ranking.step import Ranked, rank


class Scorer:
    def __init__(self, qrels: QrelsData, measures: Any, options: Options) -> None:
        options = options.loaded()
        self.queries = None if options.queries is None else choose_queries(options.queries)
        if self.queries is not None:  # a generator or a pipe gives them only once
            options = replace(options, queries=self.queries)
        weights = None if options.weights is None else read_weights(options.weights, qrels.queries)
        if weights:
            options = replace(options, weights=weights)
        self.qrels, self.options, self.rules = qrels, options, options.rules()
        if isinstance(options.rel, Mapping):
            raise InputError("rel must be one grade here. evaluate_all takes one for each set.")
        rel = None if options.rel is None else float(options.rel)
        self.measures = choose_measures(measures, qrels, rel, options.ties)
        scored = qrels if self.queries is None else only_queries(qrels, self.queries)
        self.notes = [f"the qrels have {message}" for message in notes_on(qrels)]
        self.exclusion_notes: list[str] = []
        if self.rules.exclude:
            self.exclusion_notes += unmatched_notes(scored, self.rules.exclude)
            scored, notes = without_excluded(scored, self.rules.exclude)
            self.exclusion_notes += notes
        self.notes += self.exclusion_notes
        self.judgments = Judgments(scored)
        names = [measure.name for measure in self.measures]
        self.settings = {"measures": names, **options.settings(), "rel": rel}
        self.weights = weights.of(self.judgments.ids) if weights else None
        self.settings["weights"] = weights.name if weights else None
        if qrels.excluded_grade is not None:
            self.settings["exclusions"] = [qrels.name]
        if weights and (sums := [m.name for m in self.measures if m.definition.aggregate == "sum"]):
            self.notes.append(f"the weights do not apply to the totals {', '.join(sums)}")

    def open(self, run: Any, name: str | None = None) -> Batches:
        return open_run(run, name, self.options)

    def score(self, run: Batches, ranked: Ranked | None = None) -> Scores:
        """The scores, with their notes kept but not yet issued."""
        ranked = ranked or rank(run, [(self.judgments, self.rules)])[0]
        about_order = ranked.trend.check(self.rules.order, run.origin.name)
        is_stated = self.options.order or self.options.run_columns or isinstance(run, RunData)
        if not is_stated and seem_swapped(self.qrels, ranked.trend):
            raise self.qrels.origin.error(
                f"the grades look like scores, and the run's scores like grades. {SWAPPED} "
                "If they are right, give --order score (order= in Python)."
            )
        require_overlap(ranked, run.origin.name)
        values = {measure.name: measure(ranked.ranking) for measure in self.measures}
        unjudged = ranked.others
        if self.queries is not None:
            unjudged = sorted(set(self.queries) - set(self.judgments.ids))
        coverage, notes = cover(ranked, self.measures, unjudged)
        return Scores(
            system=run.name,
            query_set=self.qrels.name,
            measures=self.measures,
            query_ids=self.judgments.ids,
            values=values,
            deepest=int(ranked.ranking.retrieved.max()),
            usual_depth=usual_depth(ranked.ranking.retrieved),
            coverage=coverage,
            notes=[*self.notes, *notes.values(), *filter(None, [about_order])],
            settings=self.settings,
            weights=self.weights,
        )
