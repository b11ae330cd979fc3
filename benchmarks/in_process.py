"""Work that is timed inside Python. `python in_process.py CASE TOOL` prints its median seconds.

Each case makes its input and returns a call for each tool. Imports and a first call are not timed.
"""

import statistics
import sys
import time
import warnings
from functools import partial

import doors
import numpy as np
from inputs import SEED, frames, nested

import ireval

MEASURES = ["AP", "nDCG@10", "P@10", "R@1000", "RR"]
TREC_NAMES = {"map", "ndcg_cut_10", "P_10", "recall_1000", "recip_rank"}
DIVERSITY = [
    "alpha-nDCG@20",
    "ERR-IA@20",
    "nERR-IA@20",
    "P-IA@20",
    "strec@20",
    "MAP-IA",
    "NRBP",
    "nNRBP",
]


def dicts(queries, depth, judged, decimals=None):
    import pytrec_eval

    qrels, run = frames(queries, depth, judged)
    if decimals is not None:
        run = run.with_columns(run["score"].round(decimals))
    qrels, run = nested(qrels, "grade"), nested(run, "score")
    return {
        "ireval": lambda: dict(ireval.evaluate(qrels, run, MEASURES)),
        "pytrec_eval": lambda: pytrec_eval.RelevanceEvaluator(qrels, TREC_NAMES).evaluate(run),
    }


def loop():
    import pytrec_eval

    qrels, run = frames(32, 100, 10)
    qrels, run = nested(qrels, "grade"), nested(run, "score")
    ours, theirs = (
        ireval.Evaluator(qrels, MEASURES),
        pytrec_eval.RelevanceEvaluator(qrels, TREC_NAMES),
    )
    return {
        "ireval": lambda: [ours(run)["AP"] for _ in range(2000)],
        "pytrec_eval": lambda: [len(theirs.evaluate(run)) for _ in range(2000)],
    }


def top_k():
    import pytrec_eval
    from scipy.sparse import coo_array

    rng, queries, docs = np.random.default_rng(SEED), 50_000, 1_000_003
    ids = (rng.integers(docs, size=(queries, 1)) + np.arange(110) * 104_729) % docs
    scores = np.sort(rng.random((queries, 100), np.float32))[:, ::-1].copy()
    # Five relevant documents for each query, some of them never retrieved.
    relevant = np.take_along_axis(ids, rng.random(ids.shape).argsort()[:, :5], 1)
    grades = coo_array((np.ones(relevant.size), (np.arange(queries).repeat(5), relevant.ravel())))
    grades, ids = grades.tocsr(), ids[:, :100].copy()

    def ours():
        run = ireval.Run.from_arrays(ids, scores)
        return dict(ireval.evaluate(ireval.Qrels.from_matrix(grades), run, MEASURES))

    if "ireval" in sys.argv:
        return {"ireval": ours}
    qrels = {str(q): dict.fromkeys(map(str, own), 1) for q, own in enumerate(relevant.tolist())}
    run = {
        str(q): dict(zip(map(str, ids[q].tolist()), scores[q].tolist(), strict=True))
        for q in range(queries)
    }
    return {"pytrec_eval": lambda: pytrec_eval.RelevanceEvaluator(qrels, TREC_NAMES).evaluate(run)}


def matrix():
    from sklearn.metrics import ndcg_score

    rng, shape = np.random.default_rng(SEED), (2000, 20_000)
    grades = np.zeros(shape, np.int8)
    np.put_along_axis(grades, rng.integers(shape[1], size=(shape[0], 5)), 1, axis=1)
    scores = rng.standard_normal(shape, np.float32) + 3 * grades

    def ours():
        qrels, run = ireval.Qrels.from_matrix(grades), ireval.Run.from_matrix(scores)
        return dict(ireval.evaluate(qrels, run, "nDCG@10"))

    return {"ireval": ours, "scikit-learn": lambda: ndcg_score(grades, scores, k=10)}


def pandas_frames():
    import ir_measures
    import pandas as pd

    names = {"query": "query_id", "doc": "doc_id", "grade": "relevance", "score": "score"}
    qrels, run = (
        pd.DataFrame(
            {new: frame[old].to_numpy() for old, new in names.items() if old in frame}
        ).astype({"query_id": str})
        for frame in frames(250, 1000, 200)
    )
    theirs = list(map(ir_measures.parse_measure, MEASURES))
    return {
        "ireval": lambda: dict(ireval.evaluate(qrels, run, MEASURES)),
        "ir_measures": lambda: ir_measures.calc_aggregate(theirs, qrels, run),
    }


def diversity():
    import pyndeval

    qrels, run = frames(200, 1000, 300)
    rng = np.random.default_rng(SEED)
    rows = [
        (str(query), str(subtopic), doc, grade and int(rng.random() < 0.4))
        for query, _, doc, grade in qrels.iter_rows()
        for subtopic in range(1, 5)
    ]
    scored = [
        (str(q), doc, score) for q, doc, score in run.select("query", "doc", "score").iter_rows()
    ]
    columns = "query_id subtopic_id doc_id relevance"
    return {
        "ireval": lambda: dict(ireval.evaluate(rows, scored, DIVERSITY, qrels_columns=columns)),
        "pyndeval": lambda: pyndeval.ndeval(rows, scored, DIVERSITY),
    }


def all_pairs(qrels, *runs):
    def theirs():
        import ranx

        loaded = [ranx.Run.from_file(path, "trec", name=path) for path in runs]
        options = {"stat_test": "fisher", "n_permutations": 10_000, "make_comparable": True}
        return ranx.compare(ranx.Qrels.from_file(qrels, "trec"), loaded, "map", **options)

    options = {"test": "randomisation", "samples": 10_000, "correction": "none"}
    return {"ireval": lambda: str(ireval.compare(qrels, runs, "AP", **options)), "ranx": theirs}


def fusion(*paths):
    weights = [0.2, 0.5, 0.3]
    runs = [ireval.read_run(path) for path in paths]
    if "ireval" in sys.argv:
        return {"ireval": lambda: ireval.fuse(runs, "sum", weights=weights)}
    import ranx

    theirs = [ranx.Run(run.to_dict()) for run in runs]
    return {"ranx": lambda: ranx.fuse(theirs, "min-max", "wsum", {"weights": weights})}


def tuning(qrels, *paths):
    """ranx tries a grid of the same step, but does not cross-validate."""
    qrels, runs = ireval.read_qrels(qrels), [ireval.read_run(path) for path in paths]
    if "ireval" in sys.argv:
        return {"ireval": lambda: str(ireval.tune_fusion(qrels, runs, "nDCG@10"))}
    import ranx

    theirs = ranx.Qrels(qrels.to_dict()), [ranx.Run(run.to_dict()) for run in runs]
    options = {"metric": "ndcg@10", "show_progress": False}
    return {"ranx": lambda: ranx.optimize_fusion(*theirs, "min-max", "wsum", **options)}


def report(text):
    from sklearn.metrics import classification_report

    rng, size = np.random.default_rng(SEED), 5_000_000
    truth = rng.integers(10, size=size)
    predicted = np.where(rng.random(size) < 0.8, truth, rng.integers(10, size=size))
    if text:
        names = np.array([f"class {number}" for number in range(10)])
        truth, predicted = names[truth], names[predicted]
    return {
        "ireval": lambda: str(ireval.classification.evaluate(truth, predicted)),
        "scikit-learn": lambda: classification_report(truth, predicted),
    }


def auc(weighted):
    from sklearn.metrics import roc_auc_score

    rng = np.random.default_rng(SEED)
    truth = rng.integers(2, size=5_000_000)
    scores = truth + rng.normal(size=len(truth))
    weights = rng.lognormal(size=len(truth)) if weighted else None
    return {
        "ireval": lambda: ireval.classification.roc(truth, scores, weights=weights).auc,
        "scikit-learn": lambda: roc_auc_score(truth, scores, sample_weight=weights),
    }


def probabilities():
    from sklearn.metrics import brier_score_loss, log_loss

    rng = np.random.default_rng(SEED)
    stated = rng.random(5_000_000)
    truth = (rng.random(len(stated)) < stated).astype(int)

    def ours():
        scored = ireval.classification.probabilities(truth, stated)
        return scored["log_loss"], scored["Brier"]

    return {
        "ireval": ours,
        "scikit-learn": lambda: (log_loss(truth, stated), brier_score_loss(truth, stated)),
    }


def votes(everything):
    rng, shape = np.random.default_rng(SEED), (1_000_000, 10)
    truth = rng.integers(5, size=(shape[0], 1))
    table = rng.integers(5, size=shape)
    np.copyto(table, truth, where=rng.random(shape, np.float32) < 0.7)

    def ours():
        read = ireval.raters.read_votes(table, "raters")
        alpha = ireval.raters.agreement(read)["alpha"]
        return (
            (ireval.raters.majority(read), ireval.raters.entropy(read, truth))
            if everything
            else alpha
        )

    def theirs():
        import krippendorff

        return krippendorff.alpha(table.T, level_of_measurement="nominal")

    return {"ireval": ours, "krippendorff": theirs}


def dawid_skene():
    """A million votes: five on each item, from 1,000 raters.

    Both tools run 20 iterations, because their rules for stopping differ.
    """
    import pandas as pd

    rng, items, people = np.random.default_rng(SEED), 200_000, 1000
    item = np.arange(items).repeat(5)
    rater = ((rng.integers(people, size=(items, 1)) + np.arange(5) * 37) % people).ravel()
    is_right = rng.random(len(item)) < rng.uniform(0.4, 0.9, people)[rater]
    label = np.where(is_right, rng.integers(4, size=items)[item], rng.integers(4, size=len(item)))
    table = pd.DataFrame({"item": item, "rater": rater, "label": label})

    def theirs():
        from crowdkit.aggregation import DawidSkene

        renamed = table.rename(columns={"item": "task", "rater": "worker"})
        return DawidSkene(n_iter=20, tol=-np.inf).fit_predict(renamed)

    def ours():
        return ireval.raters.dawid_skene(ireval.raters.read_votes(table), max_iterations=20).labels

    return {"ireval": ours, "crowd-kit": theirs}


CASES = {
    "dicts": partial(dicts, 6980, 1000, 2),
    "small-dicts": partial(dicts, 43, 1000, 215),
    "tied-dicts": partial(dicts, 43, 1000, 215, 2),
    "loop": loop,
    "top-k": top_k,
    "matrix": matrix,
    "frames": pandas_frames,
    "diversity": diversity,
    "all-pairs": all_pairs,
    "fusion": fusion,
    "tuning": tuning,
    "integer-labels": partial(report, False),
    "text-labels": partial(report, True),
    "auc": partial(auc, False),
    "weighted-auc": partial(auc, True),
    "probabilities": probabilities,
    "alpha": partial(votes, False),
    "votes": partial(votes, True),
    "dawid-skene": dawid_skene,
    **doors.CASES,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    case, tool, *paths = sys.argv[1:]
    call, times = CASES[case](*paths)[tool], []
    call()
    while sum(times) < 1:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    print(statistics.median(times))
