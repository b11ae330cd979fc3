"""Rankings with their unjudged documents too, for people to read or judge."""

from __future__ import annotations

import numpy as np
import polars as pl

from ireval.data.rows import Rows
from ireval.data.run import Batches
from ireval.ranking.judgments import Judgments
from ireval.ranking.step import Rules
from ireval.util.arrays import owners


def listing(
    run: Batches, rules: Rules, judgments: Judgments | None, queries: list[str] | None
) -> pl.DataFrame:
    """query_id, rank, doc_id, score and grade, which is null for an unjudged document."""

    def list_batch(rows: Rows) -> pl.DataFrame:
        if queries is not None:
            rows = rows.only(queries)
        rows = rules.kept(rows)
        grades = np.full(len(rows), -np.inf)
        if judgments:
            pairs, judged = judgments.match(rows, judgments.numbers(rows.queries))
            grades[judged] = judgments.grades[pairs]
        groups = owners(rows.sizes)
        ranks = rules.places(rows, np.arange(len(rows)), grades) - rows.edges[groups] + 1
        top = np.flatnonzero(ranks <= (rules.depth or len(rows)))
        scores = np.full(len(top), np.nan) if rows.values is None else rows.values[top]
        columns = {
            "query_id": detached(rows.queries)[groups[top]],
            "rank": ranks[top],
            "doc_id": detached(rows.docs[top]),
            "score": pl.Series(scores, nan_to_null=True),
            "grade": pl.Series(grades[top]).replace(-np.inf, None),
        }
        return pl.DataFrame(columns)

    tables, trend = run.map(list_batch)
    trend.check(rules.order, run.origin.name)
    return pl.concat(tables).sort("query_id", "rank")


def detached(ids: pl.Series) -> pl.Series:
    """A copy that does not keep the text of the whole batch alive."""
    return ids + ""
