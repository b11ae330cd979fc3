"""Merge several judges' qrels into one."""

from __future__ import annotations

from typing import Unpack

import numpy as np

from ireval.data import Qrels
from ireval.data.rows import Rows
from ireval.errors import count, note, note_all
from ireval.labels.columns import MISSING
from ireval.loaders import read_qrels
from ireval.options import checks_keywords
from ireval.options.analysis import MergeOptions
from ireval.options.scoring import QrelsKeywords
from ireval.raters.qrels.judges import grades_as_votes, grades_off_scale, load_judges
from ireval.raters.truth import mean_values, middles, winners
from ireval.raters.votes import Votes
from ireval.raters.weighing import dawid_skene
from ireval.typing import (
    Merge,
    QrelsSources,
)
from ireval.util.arrays import Array
from ireval.util.tables import (
    columns_of,
    frame,
)

SETTLED = {
    "majority": "got the commonest grade",
    "mean": "got the mean of its grades",
    "median": "got the middle grade",
    "first": "got the grade of the earliest qrels that have it",
    "dawid-skene": "got its most probable grade",
}


@checks_keywords(QrelsKeywords)
def merge_qrels(
    qrels: QrelsSources,
    method: Merge = "majority",
    **reading: Unpack[QrelsKeywords],
) -> Qrels:
    """Merge several judges' qrels into one.

    Parameters
    ----------
    qrels : list, pattern or dict
        The qrels of two or more judges.
    method : {"majority", "mean", "median", "first", "dawid-skene"}, default "majority"
        How the grades of a pair become one. A tie between grades goes to the lower. A negative
        grade marks a pair as unjudged, so it counts only where no judge gave another. `first`
        takes the grade of the earliest judge who has one, so later qrels only fill holes. A note
        says how many. `dawid-skene` weighs the judges by their mistakes, as in `dawid_skene`.
    **reading
        How the qrels are read, as in `ireval.evaluate`: `qrels_columns`, `grades`, `hash_lines`
        and `duplicates`.

    Returns
    -------
    Qrels
        Every (query, document) pair that any judge graded.

    Examples
    --------
    >>> from ireval import raters
    >>> judges = ["qrels/news.txt", "docs/sample/news-second-judge.txt"]
    >>> raters.merge_qrels(judges)
    <Qrels 'qrels': 40 queries, 951 judgments>
    """
    judges = load_judges(qrels, MergeOptions(method=method, **reading), notes=[])
    rows = {name: _ids_and_grades(each.pairs) for name, each in judges}
    pairs, votes = grades_as_votes(rows, keeps_unjudged=True)
    values = votes._values(method)
    if method == "mean":
        grades = mean_values(votes)
    elif method == "first":
        note_all(list(grades_off_scale(votes)))
        grades = values[_first_labels(votes)]
    elif method == "median":
        grades = values[middles(votes)[0]]
    else:
        grades = values[winners(votes, "lowest")[0]]
    if method == "dawid-skene":
        # A negative grade is no class of the model, so a pair with no other keeps its majority.
        _, judged = grades_as_votes(rows)
        grades[judged.totals > 0] = dawid_skene(judged).labels.to_numpy()
    _note_conflicts(votes, method)
    return read_qrels(frame(columns_of(pairs) | {"relevance": grades}))


def _note_conflicts(votes: Votes, method: Merge) -> None:
    """Say on how many pairs the judges differ, and how those were settled."""
    conflicts = int(np.count_nonzero(np.diff(votes.counts.indptr) > 1))
    if not conflicts:
        return
    settled, ties = [f"each {SETTLED[method]}"], 0
    if method == "majority":
        ties = winners(votes, "lowest")[1]
    elif method == "median":
        ties = int(np.count_nonzero(np.subtract(*middles(votes))))
    if ties:
        settled = [f"{conflicts - ties:,} {SETTLED[method]}"] if ties < conflicts else []
        settled.append(
            f"{ties:,} tied and got the lower grade. To let the earliest qrels decide, as for "
            "newer grades, put those first and give --method first (method= in Python)"
        )
    note(f"{count(conflicts, 'pair')} in conflict: {', and '.join(settled)}")


def _first_labels(votes: Votes) -> Array:
    """Each pair's label from the earliest judge who has one, with a note on each later judge."""
    (first, own), *others = votes._ballots.items()
    labels = np.full(len(votes), MISSING, dtype=np.int32)
    labels[own.items] = own.labels
    for other, ballot in others:
        is_hole = labels[ballot.items] == MISSING
        holes = ballot.items[is_hole]
        labels[holes] = ballot.labels[is_hole]
        message = f"{other} filled {count(len(holes), 'pair')} that {first} has not judged"
        if votes._queries is not None:
            is_new = ~np.isin(votes._queries[holes], votes._queries[own.items])
            if new := len(np.unique(votes._queries[holes[is_new]])):
                message += f", {is_new.sum():,} of them in {count(new, 'query')} that it lacks"
        note(message)
    return labels


def _ids_and_grades(pairs: Rows) -> Rows:
    """Only the ids and grades, which take less than half the memory of loaded qrels."""
    return Rows(
        pairs.queries, pairs.sizes, pairs.docs, np.broadcast_to(0, len(pairs)), pairs.values
    )
