"""A random part of the queries, for people to judge."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ireval.errors import InputError, count, examples, note_all
from ireval.evaluation import only_queries
from ireval.loaders.qrels import load_qrels
from ireval.loaders.query_tables import read_groups
from ireval.loaders.resolve import loaded, named_runs, one_qrels
from ireval.options import checks_keywords
from ireval.options.analysis import PoolOptions, SampleKeywords, SampleOptions
from ireval.options.scoring import ONLY_FOR_RUNS, RankOptions, conditions
from ireval.output.exact import IDS, as_tsv
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.output.style import Style
from ireval.output.terminal import Screen
from ireval.raters.qrels.pooling import pooled
from ireval.stats.resampling import generator
from ireval.study.design import places_of_groups
from ireval.typing import QrelsSource, RunSources
from ireval.util.arrays import Ints
from ireval.util.tables import Frame, frame, to_pandas

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_DEPTH = 10


@dataclass(frozen=True, eq=False, repr=False)
class Sample(Printable):
    """The queries to judge, as `sample_queries` returns them.

    As plain text it is tab-separated, with the query first, so that `--queries` reads it.

    Attributes
    ----------
    queries : list of str
        The ids that were drawn, sorted.
    pairs : pandas.DataFrame
        The pairs to judge for them. These need `runs`.
    notes : list of str
        What a reader should know, such as queries that no run has.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> from ireval import raters
    >>> sample = raters.sample_queries("qrels/news.txt", 5, "runs/news/bm25.txt", depth=3)
    >>> len(sample.queries), len(sample.pairs)
    (5, 15)
    """

    _ids = IDS
    queries: list[str]
    _pairs: Frame | None
    notes: list[str]
    settings: dict[str, Any]

    @property
    def pairs(self) -> pd.DataFrame:
        """The runs' top documents for the queries, in order of id, which hides their ranks.

        Columns: query_id, doc_id.
        """
        if self._pairs is None:
            raise InputError("pairs need runs: give sample_queries the runs to pool")
        return to_pandas(self._pairs)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        queries = {"queries": frame({"query_id": self.queries})}
        if self._pairs is None:
            return queries
        return {"pairs": self._pairs} | queries

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        caption = f"{count(len(self.queries), 'query')}, drawn with seed {self.settings['seed']}."
        caption = f"{caption} {conditions(self.settings, 'Listed')}".strip()
        return [style.grid(self._flat(), caption=caption)]

    def _on_screen(self, screen: Screen, details: bool = False) -> str:
        if screen == Screen():  # not a terminal, so another command may read it
            return as_tsv(self._flat())
        return super()._on_screen(screen, details)


@checks_keywords(SampleKeywords)
def sample_queries(
    qrels: QrelsSource,
    size: int,
    runs: RunSources | None = None,
    **options: Unpack[SampleKeywords],
) -> Sample:
    """Draw queries at random, without replacement, for people to judge.

    Every query has the same chance, with or without `groups`, so the sample needs no weights.

    Parameters
    ----------
    qrels : source
        Qrels that have all the queries, such as a model's. Their grades play no part.
    size : int
        How many queries to draw.
    runs : source, list, pattern or dict, optional
        Also list these runs' top documents for the drawn queries.
    **options
        Those below, and those that `pool` takes for reading and ranking. `queries` are those to
        draw from.

    Returns
    -------
    Sample

    Other Parameters
    ----------------
    depth : int, optional
        How many of each query's top documents to take from each run. By default 10.
    groups : source or dict, optional
        As in `ireval.evaluate`. Each group gets its share of `size`, rounded up or down at random.
        The queries in no group form one more, as do those in the same several groups.
    seed : int, default 0
        The same seed draws the same queries, whatever the order of the qrels.

    Examples
    --------
    >>> from ireval import raters
    >>> sample = raters.sample_queries("qrels/news.txt", 15, seed=1)
    >>> len(sample.queries)
    15
    >>> sample.save("to-judge.txt")
    """
    chosen = loaded(SampleOptions(**options))
    if runs is None:
        if chosen.depth is not None:
            raise InputError("a depth needs runs to pool (--runs)")
        chosen.unused([*ONLY_FOR_RUNS, "exclude", "duplicates"], "without runs")
    query_set, source = one_qrels(qrels)
    judged = load_qrels(source, chosen.but(duplicates="best"))
    notes: list[str] = []
    if (wanted := chosen.chosen_queries) is not None:
        judged = only_queries(judged, wanted)
        if others := sorted(set(wanted) - set(judged.queries)):
            notes.append(
                f"{count(len(others), 'chosen query')} not in the qrels: {examples(others)}"
            )
    ids = sorted(judged.queries)
    if not (isinstance(size, Integral) and 0 < size <= len(ids)):
        raise InputError(
            f"size must be a whole number from 1 to the qrels' {count(len(ids), 'query')}, "
            f"not {size!r}"
        )
    settings = chosen.settings() | {"size": size}
    places: dict[str, Ints] = {}
    if chosen.groups is not None:
        table = read_groups(chosen.groups, ids)
        places = places_of_groups(table, ids, notes, fate="drawn as one more group")
        settings["groups"] = table.name
    note_all(notes)
    queries = [ids[place] for place in _draw(len(ids), size, places, generator(chosen.seed))]
    if runs is None:
        return Sample(queries, None, notes, settings)
    rules = chosen.only(RankOptions).only(PoolOptions)
    rules = rules.but(depth=chosen.depth or DEFAULT_DEPTH, queries=queries)
    pool = pooled(named_runs(runs, chosen, query_set), None, rules)
    pairs = pool._pairs.select(["query_id", "doc_id"])
    pairs = pairs.sort_by([("query_id", "ascending"), ("doc_id", "ascending")])
    settings |= {name: pool.settings[name] for name in ("runs", "depth")}
    return Sample(queries, pairs, notes + pool.notes, settings)


def _draw(total: int, size: int, groups: dict[str, Ints], rng: np.random.Generator) -> list[int]:
    """Line the queries up by group, shuffled within each, and take them at even steps."""
    memberships: list[list[str]] = [[] for _ in range(total)]
    for name in sorted(groups):
        for place in groups[name].tolist():
            memberships[place].append(name)
    line = sorted(rng.permutation(total).tolist(), key=memberships.__getitem__)
    start = int(rng.integers(total))
    return sorted(line[(start + step * total) // size] for step in range(size))
