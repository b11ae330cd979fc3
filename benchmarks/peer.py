"""A peer library scoring files, as its users would: `python peer.py TOOL QRELS RUN`."""

import json
import sys

tool, qrels, run = sys.argv[1:]
if tool == "ranx":
    import ranx

    names = ["map", "ndcg@10", "precision@10", "recall@1000", "mrr"]
    print(
        ranx.evaluate(ranx.Qrels.from_file(qrels, "trec"), ranx.Run.from_file(run, "trec"), names)
    )
else:
    import pytrec_eval

    names = {"map", "ndcg_cut_10", "P_10", "recall_1000", "recip_rank"}
    with open(qrels) as judged, open(run) as ranked:
        evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(judged), names)
        scores = evaluator.evaluate(
            (json.load if run.endswith(".json") else pytrec_eval.parse_run)(ranked)
        )
    print({name: sum(each[name] for each in scores.values()) / len(scores) for name in names})
