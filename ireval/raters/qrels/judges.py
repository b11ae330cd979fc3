"""Load several judges' qrels, and turn their grades into votes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ireval.data.qrels import QrelsData
from ireval.data.rows import Rows
from ireval.errors import InputError, count, examples, note
from ireval.loaders.qrels import load_qrels
from ireval.loaders.resolve import named_qrels
from ireval.options.scoring import QrelsOptions
from ireval.raters.votes import Ballot, Votes
from ireval.typing import (
    QrelsSources,
)
from ireval.util import arrow
from ireval.util.arrays import Array
from ireval.util.arrow import Column
from ireval.util.tables import (
    Frame,
    columns_of,
    frame,
)


def load_judges(
    qrels: QrelsSources, reading: QrelsOptions, notes: list[str]
) -> Iterator[tuple[str, QrelsData]]:
    """Load one judge at a time, adding to `notes`."""
    sources = named_qrels(qrels)
    if len(sources) < 2:
        raise InputError("give the qrels of two or more judges")
    for name, source in sources.items():
        judge = load_qrels(source, reading)
        judge.require_one_grade()
        if len(judge.pairs) < len(judge.rows):
            notes.append(
                f"{name} has pairs under several subtopics or rounds; each pair counts once, "
                "without them"
            )
            note(notes[-1])
        yield name, judge


def grades_as_votes(judges: dict[str, Rows], keeps_unjudged: bool = False) -> tuple[Frame, Votes]:
    """The distinct pairs, and the judges' grades as votes on them.

    A negative grade is no vote. With `keeps_unjudged` it is one, on a pair that has no other.
    """
    rows = list(judges.values())
    queries, query_codes = _shared_codes([each.queries.to_arrow() for each in rows])
    docs, doc_codes = _shared_codes([each.docs.to_arrow() for each in rows])
    keys = [
        arrow.from_numpy((query.astype(np.int64) << 32).repeat(each.sizes) | doc)
        for each, query, doc in zip(rows, query_codes, doc_codes, strict=True)
    ]
    distinct, items = _shared_codes(keys)
    del keys, doc_codes
    query, doc = np.divmod(arrow.to_numpy(distinct), 1 << 32)
    pairs = frame({"query_id": arrow.take(queries, query), "doc_id": arrow.take(docs, doc)})
    grades = [each.values for each in rows if each.values is not None]
    if any((own < 0).any() for own in grades):
        takes_negative = np.full(len(pairs), keeps_unjudged)
        for item, own in zip(items, grades, strict=True):
            takes_negative[item[own >= 0]] = False
        kept = [(own >= 0) | takes_negative[item] for item, own in zip(items, grades, strict=True)]
        items = [item[keep] for item, keep in zip(items, kept, strict=True)]
        grades = [own[keep] for own, keep in zip(grades, kept, strict=True)]
    if not any(map(len, grades)):
        raise InputError("every grade is negative, which marks a pair as unjudged")
    values = np.unique(np.concatenate(list(map(np.unique, grades))))
    labels = [values.searchsorted(own).astype(np.int32) for own in grades]
    ballots = dict(zip(judges, map(Ballot, items, labels), strict=True))
    classes = [int(value) if value.is_integer() else value for value in values.tolist()]
    names = arrow.joined(*columns_of(pairs).values(), separator=" ")
    return pairs, replace(Votes._from_ballots(names, classes, ballots), _queries=query)


def as_binary(votes: Votes, rel: float) -> Votes:
    """The same votes as 1 for a grade of `rel` or more, and else 0."""
    is_relevant = (votes._values("relevance") >= rel).astype(np.int32)
    ballots = {
        name: Ballot(own.items, is_relevant[own.labels]) for name, own in votes._ballots.items()
    }
    return replace(Votes._from_ballots(votes.items, [0, 1], ballots), _queries=votes._queries)


def _shared_codes(columns: list[Column]) -> tuple[Column, list[Array]]:
    """The distinct values of all the columns, and each column's rows as places among them."""
    chunks = pa.chunked_array(columns).dictionary_encode().chunks
    return chunks[0].dictionary, [arrow.to_numpy(chunk.indices) for chunk in chunks]


def grades_off_scale(votes: Votes) -> Iterator[str]:
    """A note on each judge's grades that lie beyond the range of all the other judges' grades."""
    values = votes._values("a scale")
    tallies = {
        name: np.bincount(ballot.labels, minlength=len(values))
        for name, ballot in votes._ballots.items()
    }
    total = np.sum(list(tallies.values()), axis=0)
    for name, own in tallies.items():
        scale = values[(total > own) & (values >= 0)]
        if len(scale) < 2:  # one grade is no scale: such qrels often list only what is relevant
            continue
        is_outside = (own > 0) & (values >= 0) & ((values < scale[0]) | (values > scale[-1]))
        if is_outside.any():
            grades = [f"{grade:g}" for grade in values[is_outside]]
            yield (
                f"{name} grades {count(int(own[is_outside].sum()), 'pair')} outside the other "
                f"judges' scale of {scale[0]:g} to {scale[-1]:g}: {examples(grades)}"
            )
