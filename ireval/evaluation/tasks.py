"""Scoring every system on every query set, on threads or on an executor's workers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Any

from ireval.errors import quote
from ireval.evaluation import Evaluator, Result
from ireval.evaluation.evaluator import Options
from ireval.loaders import read_qrels, read_run
from ireval.loaders.names import opened
from ireval.measures import Measure
from ireval.ranking.step import rank
from ireval.sources.files import File
from ireval.util import progress
from ireval.util.threads import in_threads

KEPT_EVALUATORS = 16

# On a worker: the evaluators of recent tasks, which the next task probably needs again.
_evaluators: dict[bytes, Evaluator] = {}


@dataclass
class QuerySet:
    """An evaluator, and what a worker needs to build the same one from the file."""

    name: str
    source: Any
    sha256: str | None
    measures: list[Measure]
    options: Options
    local: Evaluator | None
    token: bytes = field(default_factory=lambda: os.urandom(16))

    @property
    def evaluator(self) -> Evaluator:
        if evaluator := self.local or _evaluators.get(self.token):
            return evaluator
        if isinstance(self.source, File) and self.source.sha256() != self.sha256:
            raise self.source.origin.error("a worker sees other content in this file")
        options = self.options
        qrels = read_qrels(
            self.source, options.get("qrels_columns"), options.get("duplicates", "error")
        )
        if len(_evaluators) >= KEPT_EVALUATORS:
            _evaluators.clear()
        evaluator = _evaluators[self.token] = Evaluator(
            replace(qrels, name=self.name), self.measures, **options
        )
        return evaluator

    def __getstate__(self) -> dict[str, Any]:
        is_path = isinstance(self.source, File) and self.source.path
        return vars(self) | {
            "local": None,
            "source": self.source if is_path else self.evaluator.qrels,
        }


@dataclass
class Task:
    """One run, and the query sets that it covers."""

    system: str
    source: Any
    sets: list[QuerySet]

    def __call__(self) -> tuple[list[Result], str | None]:
        evaluators = [each.evaluator for each in self.sets]
        run = evaluators[0].open(self.source, self.system)
        rankings = rank(run, [(each.judgments, each.rules) for each in evaluators])
        strangers = set.intersection(*(set(ranked.others) for ranked in rankings))
        results = []
        for own, evaluator, ranked in zip(self.sets, evaluators, rankings, strict=True):
            if not len(ranked.present) and len(self.sets) > 1:
                raise run.origin.error(
                    f"system {quote(self.system)} has no query of set {quote(own.name)}"
                )
            others = [query for query in ranked.others if query in strangers]
            results.append(evaluator.score(run, ranked._replace(others=others)))
        return results, self.source.sha256() if isinstance(self.source, File) else None

    def __getstate__(self) -> dict[str, Any]:
        if isinstance(self.source, File) and not self.source.path:  # a worker cannot read our pipe
            return vars(self) | {
                "source": read_run(self.sets[0].evaluator.open(self.source, self.system))
            }
        return vars(self)


def plan_tasks(sets: Mapping[str, QuerySet], runs: Mapping[str, Mapping[str, Any]]) -> list[Task]:
    tasks: list[Task] = []
    for system, by_set in runs.items():
        own: dict[int, Task] = {}
        for name, query_set in sets.items():
            if (key := id(by_set[name])) not in own:
                own[key] = Task(system, opened(by_set[name]), [])
            own[key].sets.append(query_set)
        tasks += own.values()
    return tasks


def run_tasks(
    tasks: list[Task], executor: Executor | None = None
) -> list[tuple[list[Result], str | None]]:
    """The outcomes in order, so that the first bad file is the one reported wherever this runs."""
    outcomes: Iterable[tuple[list[Result], str | None]]
    futures = [executor.submit(_run, task) for task in tasks] if executor else []
    outcomes = (future.result() for future in futures) if executor else in_threads(_run, tasks)
    done = []
    try:
        for outcome in outcomes:
            done.append(outcome)
            progress.report(f"{len(done):,} of {len(tasks):,} runs")
    finally:
        for future in futures:
            future.cancel()
    return done


def _run(task: Task) -> tuple[list[Result], str | None]:
    return task()
