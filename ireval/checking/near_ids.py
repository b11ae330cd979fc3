"""Ids of a run that would match the qrels but for leading zeros or letter case."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from ireval.data.ids import Ids, TextIds
from ireval.data.rows import Rows
from ireval.errors import count, quote
from ireval.ranking import Judgments
from ireval.ranking.step import Ranked
from ireval.util import arrow

Spellings = tuple[str, str]  # in the run and in the qrels


def _normalised(ids: Ids) -> TextIds:
    """In lower case, and without the zeros that start a number: `D007` becomes `d7`."""
    lower = pc.utf8_lower(ids.to_arrow())
    return TextIds(pc.replace_substring_regex(lower, r"(^|\D)0+(\d)", r"\1\2"))


def near_queries(ranked: Ranked) -> list[Spellings]:
    """The run's unjudged queries that resemble a judged query which it lacks."""
    judgments = ranked.ranking.judgments
    missing = [judgments.ids[i] for i in np.setdiff1d(np.arange(judgments.size), ranked.present)]
    if not missing or not ranked.others:
        return []
    in_qrels, in_run = (
        dict(zip(_normalised(TextIds(arrow.from_strings(ids))).to_list(), ids, strict=True))
        for ids in (missing, ranked.others)
    )
    return [(query, in_qrels[key]) for key, query in in_run.items() if key in in_qrels]


class NearDocuments:
    """Finds unjudged documents that resemble a judged one which their query does not retrieve."""

    def __init__(self, judgments: Judgments) -> None:
        self.judgments, self.docs = judgments, _normalised(judgments.docs)

    def find(self, rows: Rows) -> list[Spellings]:
        numbers = self.judgments.numbers(rows.queries)
        retrieved, judged = self.judgments.match(rows, numbers)
        rows = rows.without(judged)
        normalised = Rows(rows.queries, rows.sizes, _normalised(rows.docs), rows.lines)
        pairs, found = self.judgments.match(normalised, numbers, self.docs)
        is_missed = ~np.isin(pairs, retrieved)
        in_run, in_qrels = (
            rows.docs.take(found[is_missed]),
            self.judgments.docs.take(pairs[is_missed]),
        )
        return list(zip(in_run.to_list(), in_qrels.to_list(), strict=True))


def describe(near: Sequence[Spellings], noun: str) -> str:
    in_run, in_qrels = near[0]
    return (
        f"{count(len(near), noun)} would match but for leading zeros or letter case: "
        f"the run has {quote(in_run)} and the qrels have {quote(in_qrels)}"
    )
