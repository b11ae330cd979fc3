"""Rankings with their unjudged documents too, for people to read or judge."""

from __future__ import annotations

import numpy as np

from ireval.data.batches import Batches
from ireval.data.rows import Rows
from ireval.ranking.judgments import Judgments
from ireval.ranking.step import Rules
from ireval.util import arrow
from ireval.util.arrays import owners
from ireval.util.tables import (
    Frame,
    frame,
    stacked,
)


def listing(
    run: Batches, rules: Rules, judgments: Judgments | None, queries: list[str] | None
) -> Frame:
    """query_id, rank, doc_id, score and grade, which is null for an unjudged document."""

    def list_batch(rows: Rows) -> Frame:
        if queries is not None:
            rows = rows.only(queries)
        rows, _ = rules.kept(rows, judgments.exclusions if judgments else None)
        grades = np.full(len(rows), -np.inf)
        if judgments:
            pairs, judged = judgments.match(rows, judgments.numbers(rows.queries))
            grades[judged] = judgments.grades[pairs]
        groups = owners(rows.sizes)
        ranks = rules.ranks(rows, np.arange(len(rows)), grades)
        top = np.flatnonzero(ranks <= (rules.depth or len(rows)))
        scores = (
            np.full(len(top), np.nan)
            if rows.values is None
            else rows.values[top].astype(np.float64)
        )
        columns = {
            "query_id": rows.queries.take(groups[top]).to_arrow(),
            "rank": ranks[top],
            "doc_id": rows.docs.take(top).to_arrow(),
            "score": arrow.from_numpy(scores, missing=np.isnan(scores)),
            "grade": arrow.from_numpy(grades[top], missing=np.isinf(grades[top])),
        }
        return frame(columns)

    tables, trend = run.map(list_batch)
    trend.check(rules.order, run.origin.name)
    return stacked(tables).sort_by([("query_id", "ascending"), ("rank", "ascending")])
