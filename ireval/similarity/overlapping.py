"""From runs to the overlap of each pair of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple, Unpack

import numpy as np

from ireval.data import Run
from ireval.errors import InputError, count, examples, note_all, quote, said_once
from ireval.loaders.resolve import loaded, named_runs
from ireval.loaders.run import in_memory, open_run
from ireval.options import checks_keywords
from ireval.options.scoring import RankKeywords, RankOptions
from ireval.ranking.exclusions import unmatched_notes
from ireval.ranking.step import Rules, listing
from ireval.similarity.measures import Shared, parse_similarities
from ireval.similarity.result import Overlap, PairValues
from ireval.typing import RunSources
from ireval.util import arrow
from ireval.util.arrays import Ints, inverse, offsets
from ireval.util.tables import Frame, stacked

DEFAULT_MEASURES = ("RBO(p=0.9)", "Jaccard@10", "Tau")


class _Numbered(NamedTuple):
    """A run's rows, by query and rank, with numbers for ids that all runs share."""

    query: Ints
    rank: Ints
    key: Ints  # of the query and the document together
    length: Ints  # of each query's ranking


@checks_keywords(RankKeywords)
def overlap(
    runs: RunSources,
    measures: str | Iterable[str] | None = None,
    **options: Unpack[RankKeywords],
) -> Overlap:
    """Measure how alike the rankings of each pair of runs are. No qrels are needed.

    Documents are ranked as for scoring, ties included. A pair is compared on the queries for which
    both runs have a document.

    Parameters
    ----------
    runs : list, pattern or dict
        Two or more runs, as in `evaluate_all`.
    measures : str or list, optional
        `RBO(p=0.9)` is extrapolated rank-biased overlap, `Jaccard` is the share of the documents
        that both runs have, and `Tau` is Kendall's tau on those documents. Each takes a cutoff.
        By default RBO(p=0.9), Jaccard@10 and Tau.
    **options
        Those of `evaluate` that read and rank a run, such as `order`, `exclude`, `depth`, `parents`
        and `queries`.

    Returns
    -------
    Overlap

    References
    ----------
    Webber, Moffat and Zobel (2010). A similarity measure for indefinite rankings. ACM TOIS 28(4).

    Kendall (1938). A new measure of rank correlation. Biometrika 30.

    Examples
    --------
    >>> import ireval
    >>> runs = {"old": {"q1": ["ash", "elm", "oak"]}, "new": {"q1": ["elm", "ash", "yew"]}}
    >>> ireval.overlap(runs).means[["measure", "value"]].round(2)
          measure  value
    0  RBO(p=0.9)   0.63
    1  Jaccard@10   0.50
    2         Tau  -1.00
    """
    chosen = parse_similarities(DEFAULT_MEASURES if measures is None else measures)
    reading = loaded(RankOptions(**options))
    rules, wanted = Rules.of(reading), reading.chosen_queries
    if all(cutoffs := [measure.cutoff or 0 for measure in chosen]) and not rules.parents:
        rules = replace(rules, depth=min(max(cutoffs), rules.depth or max(cutoffs)))
    sources = named_runs(runs, reading)
    if len(sources) < 2:
        raise InputError(f"overlap needs two runs or more, but found only {examples(sources)}")
    listings, about_runs, queries = [], [], set()
    for name, source in sources.items():
        run = in_memory(open_run(source, name, reading))
        if about_order := run.trend.check(rules.for_run(run).order, run):
            about_runs.append((name, "", about_order))
        queries.update(Run(run).queries)
        listings.append(listing(run, rules, None, wanted))
    ids, numbered = _numbered(listings)
    by_name = dict(zip(sources, numbered, strict=True))
    notes = said_once([*about_runs, *_missing_notes(by_name, ids, wanted or queries)])
    notes += unmatched_notes(rules.exclude, queries, "runs'")
    values, top = [], f" in the top {rules.depth:,}" if rules.depth else ""
    for (system, first), (other, second) in combinations(by_name.items(), 2):
        pair = f"{quote(system)} and {quote(other)}"
        common = np.flatnonzero((first.length > 0) & (second.length > 0))
        if not len(common):
            among = "" if wanted is None else ", among the chosen ones"
            raise InputError(f"the runs {pair} have no query in common{among}")
        shared = _shared(first, second)
        if not len(shared.query):
            notes.append(f"{pair} share no document{top}. If they should, compare their ids.")
        common_ids = arrow.take(ids, common)
        for measure in chosen:
            own = measure(shared)[common]
            values.append(PairValues(system, other, measure.name, common_ids, own))
            if undefined := int(np.isnan(own).sum()):
                notes.append(
                    f"{measure.name} of {pair} leaves out {count(undefined, 'query')} "
                    "with fewer than two shared documents"
                )
    note_all(notes)
    settings = {"measures": [measure.name for measure in chosen], "systems": list(sources)}
    return Overlap(values, notes, settings | reading.settings())


def _numbered(listings: list[Frame]) -> tuple[arrow.Column, list[_Numbered]]:
    """The query ids in order, and each run with numbers in place of its ids."""
    table = stacked(listings)
    ids, query = arrow.codes(arrow.plain(table["query_id"]))
    order = arrow.sort_order(ids)
    query = inverse(order)[query]
    docs, doc = arrow.codes(arrow.plain(table["doc_id"]))
    key, rank = query * len(docs) + doc, arrow.to_numpy(table["rank"])
    edges = offsets(np.array([len(each) for each in listings]))
    return arrow.take(ids, order), [
        _Numbered(query[own], rank[own], key[own], np.bincount(query[own], minlength=len(ids)))
        for own in map(slice, edges[:-1], edges[1:])
    ]


def _shared(first: _Numbered, second: _Numbered) -> Shared:
    _, rows, others = np.intersect1d(first.key, second.key, assume_unique=True, return_indices=True)
    order = rows.argsort()
    rows, others = rows[order], others[order]
    return Shared(
        first.query[rows], first.rank[rows], second.rank[others], first.length, second.length
    )


def _missing_notes(
    runs: dict[str, _Numbered], ids: arrow.Column, wanted: Iterable[str]
) -> Iterator[tuple[str, str, str]]:
    """A note for each run that lacks some of the chosen queries, or of the other runs' queries."""
    for name, run in runs.items():
        present = set(arrow.where(ids, run.length > 0).to_pylist())
        if missing := sorted(set(wanted) - present):
            lack = f"{count(len(missing), 'query')} missing from the run"
            yield name, "", f"{lack}, left out of its pairs: {examples(missing)}"
