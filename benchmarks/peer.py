"""A peer library scoring files, as its users would: `python peer.py JOB FILE...`."""

import json
import sys

TREC_NAMES = {"map", "ndcg_cut_10", "P_10", "recall_1000", "recip_rank"}


def means(scores):
    return {name: sum(each[name] for each in scores.values()) / len(scores) for name in TREC_NAMES}


def with_ranx(qrels, run):
    import ranx

    names = ["map", "ndcg@10", "precision@10", "recall@1000", "mrr"]
    qrels, run = ranx.Qrels.from_file(qrels, "trec"), ranx.Run.from_file(run, "trec")
    return ranx.evaluate(qrels, run, names)


def with_pytrec_eval(qrels, run):
    import pytrec_eval

    parse = json.load if run.endswith(".json") else pytrec_eval.parse_run
    with open(qrels) as judged, open(run) as ranked:
        evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(judged), TREC_NAMES)
        return means(evaluator.evaluate(parse(ranked)))


def list_records(path):
    import pytrec_eval

    qrels, run = {}, {}
    with open(path) as lines:
        for record in map(json.loads, lines):
            query = record["query_id"]
            qrels[query] = dict.fromkeys(record["relevant_ids"], 1)
            run[query] = {doc: -rank for rank, doc in enumerate(record["retrieved_ids"])}
    return means(pytrec_eval.RelevanceEvaluator(qrels, TREC_NAMES).evaluate(run))


def system_table(qrels, path):
    import pandas as pd
    import pytrec_eval

    with open(qrels) as judged:
        evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(judged), TREC_NAMES)
    results = {}
    for system, rows in pd.read_csv(path, dtype={"qid": str, "docno": str}).groupby("system"):
        run = {
            query: dict(zip(own["docno"].tolist(), own["score"].tolist(), strict=True))
            for query, own in rows.groupby("qid")
        }
        results[system] = means(evaluator.evaluate(run))
    return results


def fuse_files(output, *paths):
    import ranx

    runs = [ranx.Run.from_file(path, "trec") for path in paths]
    ranx.fuse(runs, None, "rrf").save(output, "trec")


JOBS = {
    "fuse": fuse_files,
    "ranx": with_ranx,
    "pytrec_eval": with_pytrec_eval,
    "lists": list_records,
    "systems": system_table,
}

if __name__ == "__main__":
    job, *paths = sys.argv[1:]
    print(JOBS[job](*paths))
