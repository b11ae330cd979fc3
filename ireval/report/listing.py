"""Which queries the page lists and opens, and their rankings and texts."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from itertools import accumulate, combinations
from typing import Any

import numpy as np

from ireval.output.grid import shortened
from ireval.ranking.chunks import abridged, marked
from ireval.ranking.step import listing
from ireval.stats.estimator import difference
from ireval.study.scoring import Inputs
from ireval.util.arrays import Floats, Ints
from ireval.util.tables import Frame, rows_of
from ireval.util.threads import in_threads

# Documents and their grades. A chunk or a piece of evidence adds its text's parts, and which it is.
Ranking = list[tuple[Any, ...]]


def by_effect(values: Floats, shares: Floats, groups: Collection[Ints]) -> Ints:
    """Order the queries: each pair's largest loss and gain in the mean, then its second, and so on.

    `values` has a row for each system. Of a single one, what pulls its mean down most comes first.
    The groups share every other turn, so that a small group has queries that open too.
    """
    if len(values) == 1:
        effects = shares * (values[0] - values[0] @ shares)
        turn = np.argsort(np.argsort(effects, kind="stable"))
        for places in groups:
            _take_turns(turn, places[np.argsort(effects[places], kind="stable")], len(groups))
        return np.lexsort((effects, turn))
    turn = np.full(len(shares), len(shares))
    parts = [(np.arange(len(shares)), 1), *((places, len(groups)) for places in groups)]
    for own, other in combinations(values, 2):
        effects = shares * difference(own, other)
        for places, step in parts:
            order = places[np.argsort(effects[places])]
            _take_turns(turn, order[effects[order] < 0], step)
            _take_turns(turn, order[effects[order] > 0][::-1], step)
    return np.lexsort((values[0], -shares * np.ptp(values, axis=0), turn))


def _take_turns(turn: Ints, queue: Ints, step: int) -> None:
    """Give the queries in the queue a turn at every so many steps, unless theirs comes sooner."""
    turn[queue] = np.minimum(turn[queue], step * np.arange(len(queue)))


def top_documents(
    inputs: Inputs, name: str, systems: dict[str, int], queries: list[str], depth: int
) -> dict[str, dict[int, Ranking]]:
    """For each query, each system's ranking under that system's number."""
    scorer = inputs.sets[name].scorer

    def top(system: str) -> Frame:
        run = scorer.open(inputs.first_run(system, name), system)
        return listing(run, replace(scorer.rules, depth=depth), scorer.judgments, queries)

    rankings: dict[str, dict[int, Ranking]] = {query: {} for query in queries}
    if scorer.rules.match != "ids":
        for system, number in systems.items():
            run = scorer.open(inputs.first_run(system, name), system)
            for query, (pieces, chunks) in marked(
                run, scorer.judgments, scorer.rules, queries
            ).items():
                rankings[query][number] = [
                    (own.label, own.grade, abridged(own.parts), is_piece)
                    for is_piece, kind in ((True, pieces), (False, chunks[:depth]))
                    for own in kind
                ]
        return rankings
    for number, table in zip(systems.values(), in_threads(top, list(systems)), strict=True):
        for query, doc, grade in rows_of(table, "query_id", "doc_id", "grade"):
            rankings[query].setdefault(number, []).append((doc, grade))
    return rankings


def shortened_to_fit(texts: dict[str, str], budget: int) -> dict[str, str]:
    if not all(map(str.isascii, texts.values())):
        budget //= 3  # the bytes of a character
    width = max(20, min(300, budget // max(len(texts), 1)))
    return {key: shortened(text, width) for key, text in texts.items()}


def first_that_fit(texts: dict[str, str], order: list[str], budget: int) -> dict[str, str]:
    """As many texts as these bytes hold, taken in the order of their keys."""
    keys = [key for key in order if key in texts]
    totals = accumulate(len(texts[key].encode(errors="backslashreplace")) for key in keys)
    return {key: texts[key] for key, total in zip(keys, totals, strict=True) if total <= budget}
