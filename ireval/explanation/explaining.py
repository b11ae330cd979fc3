"""From one or two runs to an explanation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

import numpy as np

from ireval.data.batches import Batches
from ireval.data.qrels import QrelsData
from ireval.errors import InputError, examples, note, note_all, quote
from ireval.evaluation import FOR_CHUNKS, Scored, Scorer
from ireval.explanation.result import Explanation
from ireval.explanation.unjudged import unjudged_bounds
from ireval.loaders.resolve import named_runs, one_qrels
from ireval.loaders.texts import read_texts
from ireval.measures import Measure
from ireval.options import checks_keywords, unused
from ireval.options.scoring import ExplainKeywords, ExplainOptions
from ireval.ranking import Ranking
from ireval.ranking.step import listing, rank
from ireval.stats.estimator import difference
from ireval.study.design import Design, group_names
from ireval.study.scores import Scores, notes_on
from ireval.study.scoring import query_sets
from ireval.typing import Measures, QrelsSource, RunSource, RunSources, TextSource
from ireval.util import arrow
from ireval.util.arrays import Floats, Ints
from ireval.util.tables import (
    Frame,
    frame,
    from_records,
    having,
    labelled,
    rows_of,
    stacked,
)

DEFAULT_MEASURES = ("nDCG@10", "P@10", "RR@10")
RANGES = ["value", "unjudged_low", "unjudged_high", "ties_low", "ties_high"]


class _Scored(NamedTuple):
    run: Batches
    result: Scored
    ranking: Ranking
    by_ties: list[Ranking]  # with ties in the worst order, and in the best


@checks_keywords(ExplainKeywords)
def explain(
    qrels: QrelsSource,
    run: RunSources,
    other: RunSource | None = None,
    measures: Measures | None = None,
    *,
    query_text: TextSource | None = None,
    doc_text: TextSource | None = None,
    **options: Unpack[ExplainKeywords],
) -> Explanation:
    """Find the queries on which a run loses to or beats another, or on which it does worst.

    Parameters
    ----------
    qrels : source
        The judgments, as in `evaluate`.
    run : source, list, pattern or dict
        The run to explain. A list, a pattern or a mapping by name may give both runs.
    other : source, optional
        The run to set it against.
    measures : str or list, optional
        By default nDCG@10, P@10 and RR@10. The first orders the queries.
    query_text, doc_text : table or dict, optional
        The text to show beside each id.
    **options
        Those below, and those of `evaluate`. With `weights`, queries are ordered by what they add
        to the difference.

    Returns
    -------
    Explanation

    Other Parameters
    ----------------
    groups : table or dict, optional
        Each query's group, as in `compare`. `Explanation.groups` then says what each one adds.
    query : str or int, optional
        Explain this query alone, with its rankings side by side.
    top : int, optional
        How many ranks to show and to count unjudged documents in. By default the first
        measure's cutoff, up to 100, or 10 if it has none.
    limit : int, default 10
        How many queries or documents each printed table lists.

    Examples
    --------
    >>> import ireval
    >>> runs = ["runs/news/bm25.txt", "runs/news/rerank.txt"]
    >>> explanation = ireval.explain("qrels/news.txt", *runs, limit=2)
    >>> explanation.losses[["query_id", "difference"]].round(4)
      query_id  difference
    0      117     -0.6660
    1      118     -0.5866
    """
    is_default = measures is None
    given = ExplainOptions(**options)
    measures = FOR_CHUNKS.get(given.match, DEFAULT_MEASURES) if is_default else measures
    if doc_text is not None and given.match != "ids":
        unused("doc_text", "on chunks, which bring their own")
    if given.match != "ids" and given.query is None:
        given.unused(["top"], "on chunks without a query")
    elif given.match != "ids":
        given.unused(["limit"], "on one query's chunks")
    if doc_text is not None and given.query is None:
        unused("doc_text", "without a query, whose documents it would show")
    (query_set,) = query_sets(dict([one_qrels(qrels)]), measures, given).values()
    scorer = query_set.scorer
    if is_default and scorer.qrels.gains:
        measures = [each.with_gains(scorer.qrels.gains) for each in scorer.measures]
        scorer = Scorer(scorer.qrels, measures, scorer.options)
    if is_default and scorer.options.rel is None and (level := scorer.qrels.lowest_relevant) > 1:
        scorer = Scorer(scorer.qrels, measures, scorer.options.but(rel=level))
    first, ids = scorer.measures[0], scorer.judgments.ids
    top = given.top or min(first.cutoff or 10, 100)
    query = None if given.query is None else str(given.query)
    if query is not None and query not in ids:
        which = "judged" if scorer.queries is None else "judged and chosen"
        raise InputError(f"query {quote(query)} is not among the {which} queries: {examples(ids)}")
    empty = [Scores.of(scorer)]
    study = Design.read(empty, given).apply(empty)
    if study.design.tables and first.definition.aggregate != "mean":
        raise InputError(
            f"weights and groups need a first measure that is a mean, not {first.name}"
        )
    runs = named_runs(run if other is None else [run, other], scorer.options, scorer.qrels.name)
    if len(runs) > 2:
        raise InputError(f"explain takes one run or two, but found {len(runs)}")
    scored = [_score(scorer, scorer.open(source, name)) for name, source in runs.items()]
    (results,) = study.sets.values()
    results = replace(
        results, name=scorer.qrels.name, runs={own.result.name: [own.result] for own in scored}
    )
    notes = [*study.notes, *notes_on([results])]
    note_all(notes)

    chosen = slice(None) if query is None else [ids.index(query)]
    queries = _queries(results, scored, top, study.places)
    weights = None if results.weights is None or query is not None else results.sample.shares
    if query is not None:
        queries = having(queries, query_id=query)
    texts = query_texts(query_text, scorer.qrels, queries["query_id"].to_pylist(), notes)
    top_grade = float(scorer.qrels.grades.max(initial=0))  # of all the queries, chosen or not
    tables = {
        "queries": _with_text(queries, "query_id", texts),
        "ranges": from_records(
            [
                _ranges(each, measure, chosen, weights, top_grade)
                for measure in scorer.measures
                for each in scored
            ],
            {"system": str, "measure": str, **dict.fromkeys(RANGES, float)},
        ),
    }
    if query is not None and given.match != "ids":
        tables |= _chunks_of(scorer, scored, query, top)
    elif query is not None:
        tables |= _one_query(scorer, scored, query, top, doc_text)
    elif study.places:
        tables["groups"] = _groups(results, study.places)
    settings = results.settings | {
        "systems": list(runs),
        "query": query,
        "top": top,
        "limit": given.limit,
    }
    return Explanation(first, results, tables, notes, settings)


def query_texts(
    source: TextSource | None, qrels: QrelsData, wanted: list[str], notes: list[str]
) -> dict[str, str]:
    """Read the queries' text from `source` or the qrels' dataset. Note a dataset that fails."""
    if source is not None:
        return read_texts(source, "query", wanted)
    try:
        return read_texts(qrels.dataset, "query", wanted)
    except InputError as error:
        notes.append(f"the queries are shown without text: {error}")
        note(notes[-1])
        return {}


def _score(scorer: Scorer, run: Batches) -> _Scored:
    ends = ("worst", "best") if scorer.rules.match == "ids" else ()
    rules = [scorer.rules, *(replace(scorer.rules, ties=ties) for ties in ends)]
    ranked, *by_ties = rank(run, [(scorer.judgments, each) for each in rules])
    return _Scored(
        run, scorer.score(run, ranked), ranked.ranking, [each.ranking for each in by_ties]
    )


def effects(scores: Scores) -> Floats:
    """What each query adds to the difference in the first measure, or to one run's mean.

    For one run, that is how far the query pulls the mean away from what it would otherwise be.
    """
    values, shares = scores.values(0), scores.sample.shares
    others = values[1] if len(values) > 1 else np.full_like(values[0], values[0] @ shares)
    return np.asarray(shares * difference(values[0], others))


def _queries(scores: Scores, scored: list[_Scored], top: int, groups: Mapping[str, Ints]) -> Frame:
    """Every query, the worst first."""
    columns: dict[str, Any] = {"query_id": scores.queries}
    if groups:
        columns["group"] = group_names(groups, len(scores.queries))
    if scores.weights is not None:
        columns["weight"] = scores.weights
    sides = list(zip(("", "other_"), scored, strict=False))
    columns |= {f"{side}value": each.result.values[0] for side, each in sides}
    if len(scored) == 2:
        columns["difference"] = difference(columns["value"], columns["other_value"])
    if scores.weights is not None:
        columns["effect"] = effects(scores)
    for side, each in (own for own in sides if not own[1].ranking.context):
        length, judged = each.ranking.length(top), each.ranking.judged.top(top).count()
        columns[f"{side}unjudged"] = np.where(
            length > 0, 1 - judged / np.maximum(length, 1), np.nan
        )
    merit = next(columns[name] for name in ("effect", "difference", "value") if name in columns)
    return arrow.take(frame(columns), (merit * scores.measures[0].sign).argsort(kind="stable"))


def _groups(scores: Scores, groups: Mapping[str, Ints]) -> Frame:
    """Every group, the one that takes most from the difference first."""
    effect = effects(scores)
    rows: list[tuple[Any, ...]] = []
    for name, places in groups.items():
        means = [own[0] for own in scores.group(name, places).means.values()]
        gap = [means[0] - means[1]] if len(means) > 1 else []
        share = scores.sample.shares[places].sum()
        rows.append((name, len(places), share, *means, *gap, effect[places].sum()))
    rows.sort(key=lambda row: row[-1] * scores.measures[0].sign)
    figures = ["value", "other_value", "difference"] if len(scores.runs) > 1 else ["value"]
    schema = {"group": str, "queries": int} | dict.fromkeys(["share", *figures, "effect"], float)
    return from_records(rows, schema)


def _ranges(
    scored: _Scored,
    measure: Measure,
    chosen: slice | list[int],
    weights: Floats | None,
    top_grade: float,
) -> dict[str, Any]:
    def value(ranking: Ranking) -> float:
        return measure.aggregate(measure(ranking)[chosen], weights)

    row: dict[str, Any] = {
        "system": scored.run.name,
        "measure": measure.name,
        "value": value(scored.ranking),
    }
    if scored.ranking.context:  # every chunk is judged
        return row
    low, high = unjudged_bounds(measure, scored.ranking, top_grade)
    for name, values in ("unjudged_low", low), ("unjudged_high", high):
        if values is not None:
            row[name] = measure.aggregate(values[chosen], weights)
    if measure.is_bounded_by_ties:
        row["ties_low"], row["ties_high"] = sorted(map(value, scored.by_ties))
    return row


def _one_query(
    scorer: Scorer, scored: list[_Scored], query: str, top: int, doc_text: TextSource | None
) -> dict[str, Frame]:
    judgments, rel = scorer.judgments, scorer.measures[0].rel
    lists = [
        listing(each.run, scorer.rules, judgments, [query]).drop_columns("query_id")
        for each in scored
    ]
    judged = judgments.qrels.only([query]).pairs
    assert judged.values is not None
    grades = dict(zip(judged.docs.to_list(), judged.values.tolist(), strict=True))
    rank_of = [dict(rows_of(own, "doc_id", "rank")) for own in lists]
    moved, missed = [], []
    for doc, grade in sorted(grades.items()):
        is_relevant = grade > 0 if rel is None else grade >= rel
        if not is_relevant:
            continue
        ranks = [own.get(doc) for own in rank_of]
        if not any(ranks):
            missed.append((doc, grade))
        elif _has_moved(ranks, top):
            moved.append((doc, grade, *ranks))
    moved.sort(key=lambda row: min(rank for rank in row[2:] if rank))
    missed.sort(key=lambda row: -row[1])
    fields: dict[str, type] = {"doc_id": str, "grade": float}
    tables = {
        "rankings": stacked(
            labelled(own[:top], system=each.run.name)
            for each, own in zip(scored, lists, strict=True)
        ),
        "moved": from_records(
            moved, fields | dict.fromkeys(["rank", "other_rank"][: len(lists)], int)
        ),
        "missed": from_records(missed, fields),
    }
    shown = [doc for each in tables.values() for doc in each["doc_id"].to_pylist()]
    texts = read_texts(doc_text, "document", shown)
    return {name: _with_text(table, "doc_id", texts) for name, table in tables.items()}


def _chunks_of(scorer: Scorer, scored: list[_Scored], query: str, top: int) -> dict[str, Frame]:
    from ireval.ranking.chunks import abridged, marked

    rows: dict[str, list[tuple[Any, ...]]] = {"evidence": [], "rankings": []}
    for each in scored:
        pieces, chunks = marked(each.run, scorer.judgments, scorer.rules, [query])[query]
        for table, listed in ("evidence", pieces), ("rankings", chunks[:top]):
            for place, (label, grade, covered, parts) in enumerate(listed, 1):
                shown = abridged(parts, 25)
                text = "".join(f"«{own}»" if i % 2 and own else own for i, own in enumerate(shown))
                rows[table].append(
                    (each.run.name, place, label, grade, covered, "".join(parts), text)
                )
    fields = {"doc_id": str, "grade": float, "covered": int, "text": str, "marked": str}
    return {
        name: from_records(rows[name], {"system": str, number: int} | fields)
        for name, number in (("rankings", "rank"), ("evidence", "piece"))
    }


def _has_moved(ranks: list[int | None], top: int) -> bool:
    """Whether two runs rank a document differently, or a single run ranks it below the top."""
    if len(ranks) == 2:
        return ranks[0] != ranks[1]
    return ranks[0] is not None and ranks[0] > top


def _with_text(table: Frame, key: str, texts: dict[str, str]) -> Frame:
    if not texts:
        return table
    return table.append_column("text", arrow.as_column(map(texts.get, table[key].to_pylist())))
