"""From qrels and runs, or from per-query values, to a comparison."""

from __future__ import annotations

import os
from concurrent.futures import Executor
from contextlib import nullcontext
from typing import Unpack

from ireval.comparison.analysis import AVERAGE, Analysis
from ireval.comparison.cluster import cluster
from ireval.comparison.gate import Gatekeeper
from ireval.comparison.result import Comparison
from ireval.errors import InputError, note_all
from ireval.loaders.resolve import opened
from ireval.loaders.systems import with_systems
from ireval.options import Several, checks_keywords
from ireval.options.analysis import FIRST, ComparisonKeywords, ComparisonOptions
from ireval.sources.files import File
from ireval.stats.paired import Procedure, note_unused, pairs_of
from ireval.study.design import Study, refuse_unfit
from ireval.study.given.studying import given_study
from ireval.study.reported import published
from ireval.study.scoring import Inputs
from ireval.typing import Better, Columns, Measures, QrelsSources, RunSources, ScoreSources


@checks_keywords(ComparisonKeywords)
def compare(
    qrels: QrelsSources,
    runs: RunSources,
    measures: Measures | None = None,
    *,
    executor: Executor | None = None,
    scheduler: str | None = None,
    **options: Unpack[ComparisonKeywords],
) -> Comparison:
    """Score every system on every query set, and test the differences.

    Tests are two-sided and paired by query. A family, within which p-values are adjusted, is the
    comparisons of one measure on one query set.

    Parameters
    ----------
    qrels : source, list, pattern or dict
        One qrels, a list, a pattern with `{set}`, or a mapping from set names to qrels.
    runs : source, list, pattern or dict
        A list of runs, a pattern with `*`, `{system}` or `{set}`, or a mapping from each system's
        name to one run or to a run for each set. With `{seed}` in a pattern, a system has several
        runs, and their spread enters its interval and tests.
    measures : str or list, optional
        As in `evaluate`. The first is the one that a gate and the plots go by. A name such as
        `news:RR@10` is for that set alone. The average takes the measures that all sets have.
    executor : concurrent.futures.Executor, optional
        Where the runs are read and scored. By default on threads.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do that.
    **options
        Those below, and `rel`, `depth`, `queries` and the other options of `evaluate`. `rel` may
        be a mapping from set to grade, in which `*` stands for the other sets.

    Returns
    -------
    Comparison

    Other Parameters
    ----------------
    baseline : str or list, optional
        Test each other system against this one, or these. Without it, all pairs are tested.
    groups : table or dict, optional
        Each query's set, which divides one qrels into sets. The row `all` comes first, and has
        every query once. `FILE:COLUMN` chooses a file's column.
    clusters : table or dict, optional
        Each query's cluster, such as its topic or conversation. Only clusters count as independent.
    allow_missing : bool
        Let a system lack a set. It then has no tests there, and no average.
    model_qrels : source, pattern or dict, optional
        A model's labels for all the queries, of which `qrels` judge a random part. The results then
        estimate what people would have said on all. Several sets are matched by name.
    precision : float, optional
        With a model's labels, the wanted half-width of the intervals. `Comparison.model` then says
        how many more queries people must judge.
    test : {"t", "randomisation", "bootstrap", "wilcoxon", "sign", "tukey"}
        The paired test.
    correction : {"holm", "bonferroni", "bh", "none"}
        The correction within a family. `bh` is Benjamini and Hochberg's.
    level : float
        The significance level, 0.05 by default. Intervals cover `1 - level`.
    samples, seed : int, optional
        The number of random draws that a test makes, and their seed.
    detect : float, optional
        A difference for which to give the number of queries that it takes to find it.
    power : float
        The probability of finding such a difference, 0.8 by default.
    fail_if_worse : float or dict, optional
        The margin of loss against the baseline in the first measure, for `Comparison.failures`. A
        dict gives margins by measure, as in `{"nDCG@10": 0.01, "ZeroResults": 0}`, and those
        measures are scored too.
    gate : {"drop", "significant", "unproven"}
        What fails on a query set: a mean that is worse by more than the margin, such a loss if it
        is also significant, or any such loss that these queries cannot rule out. By default `drop`.
        A group fails only on a loss that is significant after adjusting across the groups.
    fail_below : dict, optional
        The worst value that each measure may have, as in `{"AP": 0.7}`, for `failures`.
    systems : table or dict, optional
        A row for each `system`, in the table's order. `label` is the name to print, `latex` that
        name in raw LaTeX, and `group` its heading. A row without a run gives published values, in
        columns such as `news:AP`. Any other column is for `plots.against`.
    show : {"summary", "gains", "tests", "all"}
        Print the one table; with each relative change from the baseline; with the tests; or with
        the tests, each mean's interval and the sets' agreement.
    digits : int, optional
        The decimals that are printed: 4, or 2 with `percent`.
    percent : bool
        Print shares multiplied by 100.
    sort : {"given", "score"}
        The order of the systems after the baselines.
    rows : {"systems", "sets"}
        What the table's rows are.
    caption, label : str, optional
        The table's caption, and its label in LaTeX. The key then stands in a note below.

    Examples
    --------
    >>> import ireval
    >>> runs = ["runs/news/bm25.txt", "runs/news/rerank.txt"]
    >>> comparison = ireval.compare("qrels/news.txt", runs, "nDCG@10", baseline="bm25")
    >>> comparison.tests[["system", "difference", "wins", "losses"]].round(4)
       system  difference  wins  losses
    0  rerank      0.1722    37       2
    """
    chosen = ComparisonOptions(**options)
    lists = chosen.queries if isinstance(chosen.queries, Several) else [chosen.queries]
    lists = [opened(own) if _names_a_file(own) else own for own in lists]
    gated = [name for name in chosen.margins() if name != FIRST]
    inputs = Inputs.of(qrels, runs, measures, chosen.but(queries=Several.of(lists)), gated)
    chosen = with_systems(chosen, inputs.runs)
    check_design(chosen, inputs.outline, list(inputs.runs))  # before the long work
    sources = [*(each.source for each in [*inputs.sets.values(), *inputs.models.values()]), *lists]
    hashes = {each.origin.name: each.sha256 for each in sources if isinstance(each, File)}
    rules = next(iter(inputs.sets.values())).scorer.rules
    for table in filter(None, [rules.exclude, rules.parents]):
        hashes |= table.sha256
    with cluster(scheduler) if scheduler else nullcontext(executor) as workers:
        study = inputs.score(workers, hashes)
    return compared(study, inputs, list(inputs.runs), chosen, hashes)


def _names_a_file(queries: object) -> bool:
    return isinstance(queries, str | os.PathLike) and os.path.isfile(queries)


def check_design(chosen: ComparisonOptions, study: Study, systems: list[str]) -> None:
    """Refuse options that do not fit this study and these systems."""
    if len(study.parts) > 1 and AVERAGE in study.parts:
        raise InputError(
            f"the name {AVERAGE!r} is kept for the row over all sets. Rename that set."
        )
    pairs_of(systems, chosen.baselines())
    refuse_unfit(chosen.only(Procedure).test, study.settings)
    note_unused(chosen, len(study.parts))
    if chosen.detect is not None:
        refuse_unfit("detect", study.settings)
    if chosen.precision is not None and not any(each.model for each in study.sets.values()):
        raise InputError("precision is for a model's labels. Without them, use detect.")
    if chosen.fail_if_worse is not None and len(systems) <= len(chosen.baselines()):
        raise InputError("fail_if_worse needs a second system")


def compared(
    study: Study,
    inputs: Inputs | None,
    systems: list[str],
    chosen: ComparisonOptions,
    hashes: dict[str, str],
) -> Comparison:
    """The comparison of a study. One of scores that were made elsewhere has no inputs."""
    baselines, procedure = chosen.baselines(), chosen.only(Procedure)
    analysis = Analysis(study, baselines, procedure, systems)
    gate = Gatekeeper(analysis, chosen)
    described, reported, about_reported = published(chosen.systems, study, systems)
    notes = [*study.notes, *analysis.notes, *gate.notes, *about_reported]
    note_all(notes)
    for table in study.design.tables.values():
        hashes |= table.sha256
    hashes |= described.sha256 if described else {}
    settings = {
        **chosen.settings(),
        **study.settings,
        **procedure.settings(),
        "query_sets": list(study.tables),
        "systems": systems,
        "baseline": baselines if len(baselines) > 1 else next(iter(baselines), None),
        "samples": procedure.draws(len(analysis.first), len(analysis.parts)),
        "family": "the comparisons of one measure on one query set",
        "sha256": hashes,
    }
    return Comparison(
        analysis, inputs, chosen, notes, settings, gate.requirements, described, reported
    )


@checks_keywords(ComparisonKeywords)
def compare_scores(
    scores: ScoreSources,
    measures: Measures | None = None,
    *,
    columns: Columns | None = None,
    better: Better | None = None,
    model_scores: ScoreSources | None = None,
    **options: Unpack[ComparisonKeywords],
) -> Comparison:
    """Compare systems by per-query values that were made elsewhere.

    Every system needs one finite value for each measure and each query of a set, unless
    `allow_missing` leaves out the queries that some system lacks. Results and their JSON bring
    their seeds, weights, clusters, groups and a model's values. Those that were scored with
    different judgments or options are refused.

    Parameters
    ----------
    scores : source, list or dict
        One source with all the systems, a list of sources, or a mapping from each system's name to
        its source. A source is a `Result`, `Results` or `ResultsBySet`, `{query: value}`,
        pytrec_eval's `{query: {measure: value}}`, a long or wide table with a column `query_id`,
        or the output of `ireval eval -q` or `trec_eval -q`.
    measures : str or list, optional
        The measures to compare, by default all. If the values name no measure, this names it. A
        name that ireval knows keeps its meaning. Any other is a mean without a direction.
    columns : str or dict, optional
        The columns of a table by role, as in `"query_id=question value=score"`. The roles are
        `query_id`, `system`, `measure`, `query_set`, `seed` and `value`, which may name several.
    better : {"higher", "lower"} or dict, optional
        Which values are better in a measure that ireval does not know, as in `{"cost": "lower"}`.
    model_scores : source, list or dict, optional
        A model's values for the same systems on all the queries, of which `scores` has people's on
        a random part. The results then estimate what people would have said on all.
    **options
        `baseline`, `test`, `groups`, `weights` and the other options of `compare`, except those
        that say how runs are read and scored.

    Returns
    -------
    Comparison
        It has no `curves`, and its `coverage` only counts the queries.

    Examples
    --------
    >>> import ireval
    >>> old = {"q1": 0.2, "q2": 0.5, "q3": 0.4, "q4": 0.9}
    >>> new = {"q1": 0.4, "q2": 0.6, "q3": 0.7, "q4": 0.9}
    >>> comparison = ireval.compare_scores({"old": old, "new": new}, baseline="old")
    >>> comparison.tests[["system", "difference", "wins", "losses"]].round(4)
      system  difference  wins  losses
    0    new        0.15     3       0
    """
    chosen = ComparisonOptions(**options)
    if chosen.model_qrels is not None:
        raise InputError("model_qrels needs qrels and runs. With scores, give model_scores.")
    hashes: dict[str, str] = {}
    study = given_study(
        scores,
        measures,
        chosen,
        hashes,
        columns=columns,
        better=better,
        allow_missing=chosen.allow_missing,
        model_scores=model_scores,
    )
    systems = list(dict.fromkeys(system for own in study.sets.values() for system in own.runs))
    chosen = with_systems(chosen, systems)
    check_design(chosen, study, systems)
    return compared(study, None, systems, chosen, hashes)
