"""From qrels and runs to a comparison."""

from __future__ import annotations

import os
from collections import Counter
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import replace
from numbers import Real
from typing import Any, Unpack

from ireval.comparison.analysis import AVERAGE, Analysis
from ireval.comparison.cluster import cluster
from ireval.comparison.groups import usable_groups
from ireval.comparison.result import Comparison
from ireval.errors import InputError, count, examples, note
from ireval.evaluation import Evaluator
from ireval.evaluation.evaluator import Options
from ireval.evaluation.results import merged_notes
from ireval.evaluation.selection import DEFAULT_MEASURES, choose_queries
from ireval.evaluation.tasks import QuerySet, plan_tasks, run_tasks
from ireval.loaders import read_qrels
from ireval.loaders.names import opened
from ireval.loaders.resolve import query_sets, systems
from ireval.measures import parse_measures
from ireval.sources.files import File
from ireval.stats.paired import Procedure, pairs_of


def compare(
    qrels: Any,
    runs: Any,
    measures: Any = None,
    *,
    baseline: str | None = None,
    groups: Any = None,
    test: str = "t",
    correction: str = "holm",
    level: float = 0.05,
    samples: int | None = None,
    seed: int = 0,
    detect: float | None = None,
    power: float = 0.8,
    fail_if_worse: float | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Score every system on every query set, and test the differences.

    - `qrels`: one source, a list, a `{set}` pattern, or a mapping from set names to sources.
    - `runs`: a list of paths, a pattern with `{system}` and perhaps `{set}`, or a mapping from
      each system's name to one run or to a run for each set.
    - `baseline`: test each system against this one. Without it, all pairs are tested.
    - `groups`: a table of query and set, which divides one qrels into sets.
    - `test`: `t`, `randomisation`, `bootstrap`, `wilcoxon`, `sign` or `tukey`.
    - `correction`: `holm`, `bonferroni`, `bh` or `none`, within each measure and set.
    - `level`: the significance level. `samples` and `seed` set the random draws.
    - `detect`: a difference for which to give the queries needed, with probability `power`.
    - `fail_if_worse`: the margin of loss for `comparison.failures`.
    - `executor`, or the address of a Dask `scheduler`: where the runs are read and scored.

    `evaluate` describes the other options.
    """
    procedure = Procedure(test, correction, level, samples, seed)
    _check_numbers(detect, power, fail_if_worse)
    if fail_if_worse is not None and baseline is None:
        raise InputError("fail_if_worse needs a baseline to be worse than")
    sources, groups, queries = query_sets(qrels), opened(groups), options.get("queries")
    if isinstance(queries, str | os.PathLike) and os.path.isfile(queries):
        options["queries"] = queries = opened(queries)
    hashes = {
        s.origin.name: s.sha256()
        for s in [*sources.values(), groups, queries]
        if isinstance(s, File)
    }
    notes: list[str] = []
    if options.get("queries") is not None:
        options["queries"] = choose_queries(options["queries"])
    sets = _prepare(sources, hashes, measures, groups, options, notes)
    by_system = systems(runs, sets)
    baseline = None if baseline is None else str(baseline)
    pairs_of(list(by_system), baseline)  # a mistyped baseline fails before the long work
    first = next(iter(sets.values())).evaluator
    if fail_if_worse is not None and (
        first.measures[0].definition.aggregate != "mean" or len(by_system) < 2
    ):
        raise InputError("fail_if_worse needs a second system, and a first measure that is a mean")

    tasks = plan_tasks(sets, by_system)
    with cluster(scheduler) if scheduler else nullcontext(executor) as workers:
        outcomes = run_tasks(tasks, workers)
    scored = {(r.query_set, r.system): r for results, _ in outcomes for r in results}
    results = {name: [scored[name, system] for system in by_system] for name in sets}
    notes += merged_notes([result for each in results.values() for result in each])
    hashes |= {
        t.source.origin.name: sha for t, (_, sha) in zip(tasks, outcomes, strict=True) if sha
    }

    analysis = Analysis(
        results, baseline, procedure, _are_separate(sets, groups is not None, notes)
    )
    for message in (notes := notes + analysis.notes):
        note(message)
    settings = first.settings | {
        "queries": options.get("queries"),
        "query_sets": list(sets),
        "systems": list(by_system),
        "baseline": baseline,
        **vars(procedure),
        "samples": procedure.draws(len(analysis.first), len(sets)),
        "family": "the comparisons of one measure on one query set",
        "detect": detect,
        "power": power,
        "fail_if_worse": fail_if_worse,
        "sha256": hashes,
    }
    return Comparison(analysis, tasks, notes, settings)


def _check_numbers(detect: Any, power: Any, margin: Any) -> None:
    if detect is not None and not (isinstance(detect, Real) and 0 < float(detect) < float("inf")):
        raise InputError(f"detect must be a difference above 0, not {detect!r}")
    if not (isinstance(power, Real) and 0.5 <= float(power) < 1):
        raise InputError(f"power must be a probability from 0.5 to below 1, not {power!r}")
    if margin is not None and not (isinstance(margin, Real) and float(margin) >= 0):
        raise InputError(f"fail_if_worse must be a margin of 0 or more, not {margin!r}")


def _prepare(
    sources: dict[str, Any],
    hashes: dict[str, str],
    measures: Any,
    groups: Any,
    options: Options,
    notes: list[str],
) -> dict[str, QuerySet]:
    columns, duplicates = options.get("qrels_columns"), options.get("duplicates", "error")
    loaded = {name: read_qrels(source, columns, duplicates) for name, source in sources.items()}
    if measures is not None:
        measures = parse_measures(measures)
    elif len({qrels.official_measures for qrels in loaded.values()}) > 1:
        measures = DEFAULT_MEASURES
    # Each set: the qrels that it comes from, and its queries.
    parts = {name: (name, options.get("queries")) for name in loaded}
    if groups is not None:
        whole, *others = loaded
        if others:
            raise InputError("groups must divide the queries of exactly one qrels")
        members = usable_groups(groups, loaded[whole].queries, options.get("queries"), notes)
        parts = {name: (whole, queries) for name, queries in members.items()}
    if len(parts) > 1 and AVERAGE in parts:
        raise InputError(
            f"the name {AVERAGE!r} is kept for the row over all sets. Rename that set."
        )
    sets = {}
    for name, (whole, queries) in parts.items():
        own: Options = {**options, "queries": queries}
        evaluator = Evaluator(replace(loaded[whole], name=name), measures, **own)
        source = sources[whole]
        sha256 = hashes[source.origin.name] if isinstance(source, File) else None
        sets[name] = QuerySet(name, source, sha256, evaluator.measures, own, evaluator)
    return sets


def _are_separate(sets: dict[str, QuerySet], are_groups: bool, notes: list[str]) -> bool:
    """Whether the average over the sets can be tested as if no query were in two of them."""
    if len(sets) == 1:
        return True
    uses = Counter(query for each in sets.values() for query in each.evaluator.judgments.ids)
    if shared := [query for query, number in uses.items() if number > 1]:
        consequence = (
            "so their average gets no interval or test"
            if are_groups
            else "and the test of the average holds only if these are different queries"
        )
        notes.append(
            f"the sets share {count(len(shared), 'query id')} ({examples(shared)}), {consequence}"
        )
    return not (shared and are_groups)
