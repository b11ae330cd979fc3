"""Calls on inputs that carry baggage, beside the few lines that a user would write instead."""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from inputs import SEED

import ireval

MEASURES, TREC_NAMES = ["AP", "nDCG@10"], {"map", "ndcg_cut_10"}


def given_scores(door):
    import pandas as pd
    from scipy.stats import ttest_rel

    rng, ids = np.random.default_rng(SEED), [f"q{number}" for number in range(100_000)]
    a, b, weights = (dict(zip(ids, rng.random(len(ids)).tolist(), strict=True)) for _ in range(3))
    groups = {query: f"g{place % 10}" for place, query in enumerate(ids)}
    options = {"dicts": {}, "weights": {"weights": weights}, "groups": {"groups": groups}}[door]

    def theirs():
        """Its test takes no notice of weights."""
        table = pd.DataFrame({"a": a, "b": b, **options})
        parts = [own for _, own in table.groupby("groups")] if door == "groups" else []
        return [(own[["a", "b"]].mean(), ttest_rel(own["a"], own["b"])) for own in [table, *parts]]

    return {
        "ireval": lambda: str(ireval.compare_scores({"a": a, "b": b}, **options)),
        "pandas and scipy": theirs,
    }


def addresses(door):
    """4,000 × 100, with addresses as ids and scores of one decimal, so that many tie."""
    import pytrec_eval

    rng = np.random.default_rng(SEED)

    def by_query(values):
        def docs():
            chosen = rng.choice(300, values.shape[1], replace=False)
            return (f"https://example.org/docs/section/{doc}" for doc in chosen)

        rows = enumerate(values.tolist())
        return {f"query-{n}": dict(zip(docs(), own, strict=True)) for n, own in rows}

    qrels = by_query(rng.integers(3, size=(4000, 20)))
    run, other = (by_query(np.sort(20 * rng.random((4000, 100)))[:, ::-1].round(1)) for _ in "ab")
    log = [
        {"query_id": query, "hits": [{"id": d, "score": s, "text": "…"} for d, s in own.items()]}
        for query, own in run.items()
    ]

    def scored(run):
        return pytrec_eval.RelevanceEvaluator(qrels, TREC_NAMES).evaluate(run)

    def from_log(log):
        return scored({own["query_id"]: {h["id"]: h["score"] for h in own["hits"]} for own in log})

    def ranked(scores):
        return sorted(scores, key=scores.get, reverse=True)

    def jaccard():
        tops = ((set(ranked(run[q])[:10]), set(ranked(other[q])[:10])) for q in run)
        return np.mean([len(a & b) / len(a | b) for a, b in tops])

    def fused():
        sums = {query: {} for query in run}
        for query, scores in [*run.items(), *other.items()]:
            for rank, doc in enumerate(ranked(scores), 61):
                sums[query][doc] = sums[query].get(doc, 0) + 1 / rank
        return sums

    def worst():
        new, old = scored(run), scored(other)
        return sorted(new, key=lambda query: new[query]["map"] - old[query]["map"])[:10]

    def evaluated(run):
        return dict(ireval.evaluate(qrels, run, MEASURES))

    path = Path(tempfile.gettempdir(), "ireval-log.json")
    if door == "json":
        path.write_text(json.dumps(log))
    ours, theirs = {
        "dicts": (lambda: evaluated(run), lambda: scored(run)),
        "records": (lambda: evaluated(log), lambda: from_log(log)),
        "json": (lambda: evaluated(path), lambda: from_log(json.loads(path.read_text()))),
        "check": (lambda: str(ireval.check(qrels, {"a": run})), lambda: scored(run)),
        "explain": (lambda: str(ireval.explain(qrels, run, other, MEASURES)), worst),
        "overlap": (lambda: str(ireval.overlap({"a": run, "b": other}, "Jaccard@10")), jaccard),
        "fuse": (lambda: ireval.fuse([run, other]).to_dict(), fused),
    }[door]
    return {"ireval": ours, "a loop" if door in ("overlap", "fuse") else "pytrec_eval": theirs}


CASES = {f"scores-{door}": partial(given_scores, door) for door in ("dicts", "weights", "groups")}
CASES |= {
    f"long-{door}": partial(addresses, door)
    for door in ("dicts", "records", "json", "check", "explain", "overlap", "fuse")
}
