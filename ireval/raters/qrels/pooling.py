"""The pairs to judge next."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ireval.errors import InputError, count, note_all
from ireval.loaders.qrels import load_qrels
from ireval.loaders.query_tables import absent_from_all, read_weights
from ireval.loaders.resolve import loaded, named_runs, one_qrels
from ireval.loaders.run import open_run
from ireval.loaders.texts import read_texts
from ireval.options import checks_keywords
from ireval.options.analysis import PoolKeywords, PoolOptions
from ireval.options.scoring import DEPTH, conditions
from ireval.output.exact import IDS
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.output.style import Style
from ireval.ranking import Judgments
from ireval.ranking.exclusions import unmatched_notes
from ireval.ranking.step import Rules, listing
from ireval.stats.paired import pairs_of
from ireval.typing import QrelsSource, RunSources, TextSource
from ireval.util import arrow
from ireval.util.arrays import Array, Ints, changes, inverse
from ireval.util.tables import (
    Frame,
    columns_of,
    frame,
    labelled,
    stacked,
    to_pandas,
)
from ireval.util.threads import in_threads

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Pool(Printable):
    """The (query, document) pairs to judge next, as `pool` returns them.

    Attributes
    ----------
    pairs : pandas.DataFrame
        The pairs, the most valuable first.
    unjudged : int
        How many pairs there were before `budget` cut the list.
    notes : list of str
        What a reader should know, such as queries that were left out.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> from ireval import raters
    >>> runs = {"a": {"q1": ["d1", "d2"]}, "b": {"q1": ["d2", "d3"]}}
    >>> pool = raters.pool(runs, depth=2, budget=1)
    >>> len(pool.pairs), pool.unjudged
    (1, 3)
    """

    _ids = IDS
    _pairs: Frame
    unjudged: int
    notes: list[str]
    settings: dict[str, Any]

    @property
    def pairs(self) -> pd.DataFrame:
        """The pairs to judge, the most valuable first.

        Columns: query_id, doc_id, value, runs (how many have it in their top), best_rank, and
        query_text and doc_text if they were given.
        """
        return to_pandas(self._pairs)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return {"pool": self._pairs}

    def _flat(self, details: bool = False) -> Frame:
        """With an empty column for the raters, so that it can come back as qrels."""
        size = len(self._pairs)
        empty = arrow.from_numpy(np.zeros(size, np.int64), missing=np.ones(size, np.bool_))
        return frame(columns_of(self._pairs) | {"relevance": empty})

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        meaning = (
            "the sum over the runs of 1 / log2(rank + 1), "
            "which is how much a gain of 1 would add to their DCG"
        )
        if baseline := self.settings["baseline"]:
            meaning = f"how much a gain of 1 would move the other runs' DCG against {baseline}'s"
        if self.settings["weights"]:
            meaning += ", times the query's weight over the mean weight"
        caption = (
            f"{len(self._pairs):,} of {count(self.unjudged, 'unjudged pair')} in the top "
            f"{self.settings['depth']:,}. value: {meaning}."
        )
        rules = conditions(self.settings | {"depth": None, "weights": None}, "Listed")
        return [style.grid(self._pairs, caption=f"{caption} {rules}".strip())]


@checks_keywords(PoolKeywords)
def pool(
    runs: RunSources,
    depth: int,
    qrels: QrelsSource | None = None,
    *,
    query_text: TextSource | None = None,
    doc_text: TextSource | None = None,
    **options: Unpack[PoolKeywords],
) -> Pool:
    """List the unjudged (query, document) pairs in the runs' top ranks, the most valuable first.

    A pair's value is the sum over the runs of 1 / log2(rank + 1).

    Parameters
    ----------
    runs : source, list, pattern or dict
        The runs to pool.
    depth : int
        How many of each query's top documents to take from each run.
    qrels : source, optional
        Leave out the pairs that these qrels already judge.
    query_text, doc_text : table or dict, optional
        The text to show the raters beside each id.
    **options
        `budget` keeps only so many pairs. `weights` are the queries', and multiply the values. With
        a `baseline`, the value is how much a gain of 1 would move the other runs' DCG against
        that run's. The others are those of `ireval.evaluate` for reading and
        ranking, such as `order`, `exclude`, `parents` and `queries`.

    Returns
    -------
    Pool

    Examples
    --------
    >>> from ireval import raters
    >>> runs = {"a": {"q1": ["d1", "d2"]}, "b": {"q1": ["d2", "d3"]}}
    >>> raters.pool(runs, depth=2).pairs["doc_id"].tolist()
    ['d2', 'd1', 'd3']
    """
    DEPTH.require("depth", depth)
    found = pooled(runs, qrels, loaded(PoolOptions(depth=depth, **options)))
    columns = columns_of(found._pairs)
    for what, name, source in ("query", "query", query_text), ("document", "doc", doc_text):
        if source is not None:
            ids = columns[f"{name}_id"].to_pylist()
            texts = read_texts(source, what, set(ids))
            columns[f"{name}_text"] = arrow.from_strings([texts.get(each, "") for each in ids])
    return replace(found, _pairs=frame(columns))


def pooled(runs: RunSources, qrels: QrelsSource | None, options: PoolOptions) -> Pool:
    query_set, judgments = "", None
    if qrels is None:
        options.unused(["qrels_columns", "grades"], "without qrels")
    else:
        query_set, source = one_qrels(qrels)
        judgments = Judgments(load_qrels(source, options.but(duplicates="best")))
    sources = named_runs(runs, options, query_set)
    rules, chosen = Rules.of(options), options.chosen_queries
    if options.baseline is not None and not len(pairs_of(list(sources), options.baseline)[0]):
        raise InputError("a baseline needs a second run to be compared with")

    def top(name: str) -> Frame:
        listed = listing(open_run(sources[name], name, options), rules, judgments, chosen)
        return labelled(listed, run=name)

    ranked = stacked(in_threads(top, sources))
    present = sorted(ranked["query_id"].unique().to_pylist())
    notes = absent_from_all(chosen or [], present) + unmatched_notes(
        rules.exclude, present, "pooled"
    )
    if judgments and (grade := judgments.qrels.excluded_grade) is not None:
        notes.append(f"documents of grade {grade} were removed first: the dataset excludes them")
    if judgments and ranked["grade"].null_count == len(ranked):
        notes.append(
            "nothing in the runs' top ranks is judged yet: do they use the ids of the qrels?"
        )
    note_all(notes)
    settings = {"runs": list(sources)} | options.settings()
    weights = None
    if options.weights is not None:
        table = read_weights(options.weights, present)
        weights, settings["weights"] = _relative(table.of(present), present), table.name
    unjudged = ranked.filter(ranked["grade"].is_null())
    pairs = _by_value(unjudged, list(sources), options.baseline, weights)
    return Pool(pairs[: options.budget], len(pairs), notes, settings)


def _relative(weights: list[float], queries: list[str]) -> dict[str, float]:
    """Each query's weight over the mean weight."""
    if not any(weights):
        raise InputError("the weights of the pooled queries are all 0")
    scaled = np.array(weights) / max(weights)
    return dict(zip(queries, scaled / scaled.mean(), strict=True))


def _by_value(
    unjudged: Frame, names: list[str], baseline: str | None, weights: dict[str, float] | None
) -> Frame:
    """A row for each distinct pair, the most valuable first."""
    queries, query = _sorted_codes(arrow.as_column(unjudged["query_id"]))
    docs = arrow.as_column(unjudged["doc_id"])
    by_pair = arrow.sort_order(arrow.from_numpy(query), docs)
    is_first = changes(query[by_pair]) | arrow.changes(arrow.take(docs, by_pair))
    pairs, pair = by_pair[is_first], (is_first.cumsum() - 1)[inverse(by_pair)]  # a row of each
    runs = np.bincount(pair)
    ranks = arrow.to_numpy(unjudged["rank"])
    best = np.full(len(pairs), ranks.max(initial=0))
    np.minimum.at(best, pair, ranks)
    discounts = 1 / np.log2(ranks + 1)

    def discounts_in(run: str) -> Array:
        return np.bincount(pair, discounts * arrow.equals(unjudged["run"], run), len(pairs))

    value = total = np.bincount(pair, discounts, len(pairs))
    if baseline is not None:
        reference = discounts_in(baseline)
        value = np.sum([np.abs(discounts_in(run) - reference) for run in names], axis=0)
    if weights:
        value = value * np.array([weights[each] for each in queries.to_pylist()])[query[pairs]]
    # Rounded, so that the order of the runs cannot decide between equal sums.
    value = value.round(12)
    order = np.lexsort((-total.round(12), -value))
    return frame(
        {
            "query_id": arrow.take(queries, query[pairs[order]]),
            "doc_id": arrow.take(docs, pairs[order]),
            "value": value[order],
            "runs": runs[order],
            "best_rank": best[order],
        }
    )


def _sorted_codes(ids: arrow.Column) -> tuple[arrow.Column, Ints]:
    """The distinct ids in order, and each row's place among them."""
    distinct, codes = arrow.codes(ids)
    order = arrow.sort_order(distinct)
    return arrow.take(distinct, order), inverse(order)[codes]
