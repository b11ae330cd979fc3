"""Fusing runs into one."""

from __future__ import annotations

from functools import partial
from typing import Unpack

from ireval.data.rows import Rows
from ireval.data.run import Run
from ireval.errors import InputError, note_all
from ireval.fusion.aligning import Rankings, run_of
from ireval.fusion.methods import note_unused
from ireval.fusion.registry import Method, fused_scores, method_of, name_of, weights_of
from ireval.loaders.resolve import loaded, systems
from ireval.loaders.set_patterns import sets_of
from ireval.options import checks_keywords
from ireval.options.analysis import FusionKeywords, FusionOptions
from ireval.ranking.exclusions import fitted
from ireval.typing import RunSources
from ireval.util.threads import in_threads


@checks_keywords(FusionKeywords)
def fuse(runs: RunSources, method: str | Method = "rrf", **options: Unpack[FusionKeywords]) -> Run:
    """Combine several runs into one, which has every document of each.

    Each run is ranked as `evaluate` would rank it, ties included. A query that a run lacks is
    fused from the others, with a note.

    Parameters
    ----------
    runs : list, pattern or dict
        Two or more runs, as `evaluate_all` takes them.
    method : str or callable
        By rank: "rrf", "borda", "isr" or "rbc". By score: "sum", "mnz", "max", "min", "median" or
        "mean", of which the last four are over the runs that have the document. For a method of
        your own, see `fusion_method`.
    **options
        Those below, and those of `evaluate` that read and rank a run, such as `order`, `exclude`,
        `depth`, `parents` and `queries`. They apply to each run before it is fused.

    Returns
    -------
    Run

    Other Parameters
    ----------------
    weights : list or dict, optional
        What each run's contribution is multiplied by, in order or by name. By default 1.
    norm : {"minmax", "max", "sum", "zscore", "rank", "none"}
        How each run's scores for a query are normalised, for the methods that use scores.
    missing : {"zero", "lowest"}, optional
        In "sum" and "mnz", the normalised score of a document that a run lacks: 0, or that run's
        lowest for the query. By default the lowest under "zscore", and otherwise 0.
    k : float
        What "rrf" adds to each rank. Ranks start at 1.
    p : float
        The persistence of "rbc", between 0 and 1.
    name : str, optional
        The name of the fused run. By default that of the method.

    Examples
    --------
    >>> import ireval
    >>> sparse, dense = {"q1": {"ash": 9, "elm": 5, "oak": 1}}, {"q1": {"elm": 0.8, "oak": 0.2}}
    >>> ireval.fuse([sparse, dense], "sum", weights=[1, 2])["q1"]
    {'elm': 2.5, 'ash': 1.0, 'oak': 0.0}

    References
    ----------
    Cormack, Clarke and Büttcher (2009). Reciprocal rank fusion outperforms Condorcet and
    individual rank learning methods. SIGIR.

    Fox and Shaw (1993). Combination of multiple searches. TREC-2.
    """
    if sets_of(runs):
        raise InputError("runs with {set} give a fused run for each query set. Use fuse_all.")
    return _fused(runs, [""], method, FusionOptions(**options))[""]


@checks_keywords(FusionKeywords)
def fuse_all(
    runs: RunSources, method: str | Method = "rrf", **options: Unpack[FusionKeywords]
) -> dict[str, Run]:
    """Fuse the runs of each query set.

    Parameters
    ----------
    runs : list, pattern or dict
        Patterns with `{set}`. Every system needs a run for each set that any of them finds.
    method : str or callable
        As in `fuse`.
    **options
        Those of `fuse`.

    Returns
    -------
    dict
        Each set's fused `Run`, by the set's name.

    Examples
    --------
    >>> import ireval
    >>> ireval.fuse_all(["runs/{set}/bm25.txt", "runs/{set}/dense.txt"])["news"].name
    'rrf'
    """
    if not (sets := sets_of(runs)):
        raise InputError("fuse_all needs a pattern with {set}. For one query set, use fuse.")
    return _fused(runs, sets, method, FusionOptions(**options))


def _fused(
    runs: RunSources, sets: list[str], method: str | Method, options: FusionOptions
) -> dict[str, Run]:
    function = method_of(method)
    note_unused(method, options)
    by_system = systems(runs, sets, options)
    weights_of(options, list(by_system))  # a mistake is reported before the runs are read
    rules = loaded(fitted(options, by_system))

    def fuse_batch(rankings: Rankings, queries: slice) -> Rows:
        aligned = rankings.align(queries)
        return aligned.ranked(fused_scores(aligned, function, options))

    fused = {}
    for name in sets:
        rankings = Rankings({system: own[name] for system, own in by_system.items()}, rules)
        batches = list(in_threads(partial(fuse_batch, rankings), rankings.batches()))
        note_all([f"{name}: {each}" if name else each for each in rankings.notes])
        fused[name] = run_of(batches, options.name or name_of(method))
    return fused
