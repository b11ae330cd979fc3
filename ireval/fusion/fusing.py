"""Fusing runs into one."""

from __future__ import annotations

from ireval.data.rows import Rows
from ireval.data.run import Run
from ireval.errors import note
from ireval.fusion.aligning import Rankings, run_of
from ireval.fusion.methods import note_unused
from ireval.fusion.options import FusionOptions
from ireval.fusion.registry import Method, fused_scores, method_of, name_of
from ireval.loaders.options import ReadOptions
from ireval.loaders.resolve import named_runs
from ireval.ranking.step import Rules
from ireval.typing import (
    Columns,
    Duplicates,
    HashLines,
    Missing,
    Norm,
    Order,
    RunSources,
    RunWeights,
)
from ireval.util.keywords import checks_keywords
from ireval.util.threads import in_threads


@checks_keywords()
def fuse(
    runs: RunSources,
    method: str | Method = "rrf",
    *,
    weights: RunWeights | None = None,
    norm: Norm = "minmax",
    missing: Missing | None = None,
    k: float = 60,
    p: float = 0.8,
    name: str | None = None,
    depth: int | None = None,
    ignore_self: bool = False,
    order: Order | None = None,
    duplicates: Duplicates = "error",
    run_columns: Columns | None = None,
    hash_lines: HashLines | None = None,
) -> Run:
    """Combine several runs into one, which has every document of each.

    Each run is ranked as `evaluate` would rank it: by score, and ties by falling id. A query that
    a run lacks is fused from the others, with a note.

    Parameters
    ----------
    runs : list, pattern or dict
        Two or more runs, as `evaluate_all` takes them.
    method : str or callable
        By rank: "rrf", "borda", "isr" or "rbc". By score: "sum", "mnz", "max", "min", "median" or
        "mean", of which the last four are over the runs that have the document. For a method of
        your own, see `fusion_method`.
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
    depth : int, optional
        Fuse only the top `depth` documents of each ranking.
    ignore_self, order, duplicates, run_columns, hash_lines : optional
        As in `evaluate`. They apply to every run.

    Returns
    -------
    Run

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
    function = method_of(method)
    options = FusionOptions(weights=weights, norm=norm, missing=missing, k=k, p=p)
    note_unused(method, options)
    reading = ReadOptions(
        order=order, duplicates=duplicates, run_columns=run_columns, hash_lines=hash_lines
    )
    sources = named_runs(runs, reading)
    options.weights_of(list(sources))  # a mistake is reported before the runs are read
    rankings = Rankings(sources, reading, Rules(order, depth=depth, ignore_self=ignore_self))

    def fuse_batch(queries: slice) -> Rows:
        aligned = rankings.align(queries)
        return aligned.ranked(fused_scores(aligned, function, options))

    batches = list(in_threads(fuse_batch, rankings.batches()))
    for message in rankings.notes:
        note(message)
    return run_of(batches, name or name_of(method))
