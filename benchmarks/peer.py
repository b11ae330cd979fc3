"""A peer library scoring files, as its users would: `python peer.py JOB FILE...`."""

import json
import re
import sys
import unicodedata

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


def records(path):
    with open(path, encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def by_intervals(qrels, run):
    """The means of CharR, CharP, CharIoU and RR."""
    evidence = {record["query_id"]: record["evidence"] for record in records(qrels)}
    values = []
    for record in records(run):
        pieces, covered, retrieved, first = evidence[record["query_id"]], [], 0, 0
        for rank, chunk in enumerate(record["chunks"], 1):
            length = chunk["end"] - chunk["start"]
            retrieved += length
            for piece in pieces:
                start, end = max(chunk["start"], piece["start"]), min(chunk["end"], piece["end"])
                if piece["doc_id"] == chunk["doc_id"] and start < end:
                    covered.append((piece["doc_id"], start, end))
                    if 2 * (end - start) >= min(length, piece["end"] - piece["start"]):
                        first = first or rank
        tp = united(covered)
        total = united((piece["doc_id"], piece["start"], piece["end"]) for piece in pieces)
        values.append(
            (tp / total, tp / retrieved, tp / (total + retrieved - tp), first and 1 / first)
        )
    return [sum(column) / len(values) for column in zip(*values, strict=True)]


def united(spans):
    total, last, reach = 0, None, 0
    for doc, start, end in sorted(spans):
        reach = reach if doc == last else 0
        total += max(end - max(start, reach), 0)
        last, reach = doc, max(reach, end)
    return total


def by_tokens(path):
    """The mean share of the passages that have an answer. Its tokens are DPR's, on Latin text."""
    token = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+|\S")

    def tokens(text):
        return token.findall(unicodedata.normalize("NFD", text).lower())

    def has(words, answer):
        return any(words[place : place + len(answer)] == answer for place in range(len(words)))

    shares = []
    for record in records(path):
        answers, passages = list(map(tokens, record["answers"])), record["hits"]
        texts = (tokens(passage["text"]) for passage in passages)
        shares.append(sum(any(has(own, each) for each in answers) for own in texts) / len(passages))
    return sum(shares) / len(shares)


def log_with_text(path):
    import pytrec_eval

    qrels, run = {}, {}
    for record in records(path):
        qrels[record["query_id"]] = dict.fromkeys(record["relevant_ids"], 1)
        run[record["query_id"]] = {hit["id"]: hit["score"] for hit in record["hits"]}
    return means(pytrec_eval.RelevanceEvaluator(qrels, TREC_NAMES).evaluate(run))


JOBS = {
    "spans": by_intervals,
    "answers": by_tokens,
    "log": log_with_text,
    "fuse": fuse_files,
    "ranx": with_ranx,
    "pytrec_eval": with_pytrec_eval,
    "lists": list_records,
    "systems": system_table,
}

if __name__ == "__main__":
    job, *paths = sys.argv[1:]
    print(JOBS[job](*paths))
