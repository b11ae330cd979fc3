"""What the page's per-query table and rankings show, within a budget of bytes."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ireval.comparison import Comparison
from ireval.comparison.analysis import Analysis
from ireval.evaluation.slices import ALL
from ireval.evaluation.tasks import Study
from ireval.explanation.explaining import query_texts
from ireval.loaders.texts import read_texts
from ireval.output.escapes import for_terminal
from ireval.output.grid import shortened
from ireval.ranking.listing import listing
from ireval.stats.observations import difference
from ireval.typing import TextSource
from ireval.util.tables import (
    Frame,
    rows_of,
)
from ireval.util.threads import in_threads

MAX_VALUES = 500_000
MAX_LISTED = 20_000  # documents in all rankings
MAX_TEXT = 1_500_000  # bytes for the text of queries, and as many for documents
EXTREMES = 10  # losses, and gains, for each pair
TOP = 10


def page_data(
    comparison: Comparison, query_text: TextSource | None, doc_text: TextSource | None
) -> dict[str, Any]:
    analysis = comparison._analysis.overview()
    queries = sum(len(results[0].query_ids) for results in analysis.results.values())
    baseline = int(analysis.second[0]) if len(analysis.second) else 0
    # Further measures are the first to go, then systems, then the queries that differ least.
    others = [place for place in range(len(analysis.systems)) if place != baseline]
    systems = [baseline, *others][: max(2, min(MAX_VALUES // queries, 100))]
    measures = analysis.measures[: max(1, MAX_VALUES // (queries * len(systems)))]
    names = [analysis.systems[place] for place in systems]
    share = min(1.0, MAX_VALUES / 5 / queries)
    opened = max(2, MAX_LISTED // (TOP * len(systems) * len(analysis.results)))
    sets, documents = [], set()
    study = comparison._study
    for name in analysis.results:
        ids, values = analysis.results[name][0].query_ids, analysis.values(name, 0)
        spread = np.ptp(values[systems], axis=0)
        kept = np.sort(np.argsort(-spread, kind="stable")[: max(1, int(share * len(ids)))])
        chosen = [
            ids[place] for place in islice(_largest_differences(analysis, name, systems), opened)
        ]
        shown = [ids[place] for place in kept.tolist()]
        whole = ALL if study and study.groups else name  # whose qrels and runs serve this set
        rankings = _rankings(study, whole, names, chosen) if study else {}
        documents |= {row[0] for own in rankings.values() for rows in own for row in rows}
        texts = _shortened_to_fit(
            query_texts(query_text, study.sets[whole].scorer.qrels, shown, notes=[])
            if study
            else read_texts(query_text, "query", shown),
            MAX_TEXT // len(analysis.results),
        )
        sets.append(
            {
                "name": for_terminal(name),
                "queries": [
                    [for_terminal(query), texts.get(query, ""), rankings.get(query)]
                    for query in shown
                ],
                "values": [
                    np.rint(analysis.values(name, place)[systems][:, kept] * 1e6)
                    .astype(np.int64)
                    .tolist()
                    for place in range(len(measures))
                ],
            }
        )
    is_whole = share == 1 and (len(systems), len(measures)) == (
        len(analysis.systems),
        len(analysis.measures),
    )
    return {
        "systems": list(map(for_terminal, names)),
        "measures": [measure.name for measure in measures],
        "sets": sets,
        "documents": list(
            _shortened_to_fit(read_texts(doc_text, "document", documents), MAX_TEXT).items()
        ),
        "is_whole": is_whole,
    }


def _largest_differences(analysis: Analysis, name: str, systems: list[int]) -> dict[int, None]:
    """Each pair's largest loss and gain, then each pair's second largest, and so on."""
    values, found = analysis.values(name, 0), []
    shown = np.isin(analysis.first, systems) & np.isin(analysis.second, systems)
    for first, second in zip(analysis.first[shown], analysis.second[shown], strict=True):
        gaps = difference(values[first], values[second])
        order = np.argsort(gaps, kind="stable")
        for ends, sign in (order[:EXTREMES], -1), (order[::-1][:EXTREMES], 1):
            found += list(enumerate(ends[sign * gaps[ends] > 0].tolist()))
    return dict.fromkeys(query for _, query in sorted(found, key=lambda each: each[0]))


def _rankings(
    study: Study, name: str, systems: list[str], queries: list[str]
) -> dict[str, list[Any]]:
    """For each query and system, the top documents and their grades."""
    scorer = study.sets[name].scorer

    def top(system: str) -> Frame:
        run = scorer.open(study.first_run(system, name), system)
        rules = replace(scorer.rules, depth=min(scorer.rules.depth or TOP, TOP))
        return listing(run, rules, scorer.judgments, queries)

    rankings: dict[str, list[Any]] = {query: [[] for _ in systems] for query in queries}
    for place, table in enumerate(in_threads(top, systems if queries else [])):
        for query, doc, grade in rows_of(table, "query_id", "doc_id", "grade"):
            rankings[query][place].append([doc, grade])
    return rankings


def _shortened_to_fit(texts: dict[str, str], budget: int) -> dict[str, str]:
    width = max(20, min(300, budget // max(len(texts), 1)))
    if not all(map(str.isascii, texts.values())):
        width = max(20, min(300, budget // 3 // len(texts)))
    return {key: shortened(text, width) for key, text in texts.items()}
