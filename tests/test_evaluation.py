"""Ranking, averaging and the result."""

import csv
import itertools
import pickle
import random
from collections import defaultdict

import numpy as np
import pandas as pd
import polars as pl
import pytest
import pytrec_eval

import ireval
from ireval import InputError, Note, evaluate
from ireval.data.ids import TextIds
from ireval.measures import parse_measures
from ireval.measures.registry import DEFINITIONS
from ireval.sources import files
from ireval.util import arrow
from tests import generated

CORE = {
    "P@5": "P_5",
    "P@100": "P_100",
    "R@10": "recall_10",
    "SetP": "set_P",
    "SetR": "set_recall",
    "AP": "map",
    "AP@10": "map_cut_10",
    "RR": "recip_rank",
    "nDCG": "ndcg",
    "nDCG@10": "ndcg_cut_10",
    "Rprec": "Rprec",
    "Success@5": "success_5",
    "Bpref": "bpref",
    "NumRet": "num_ret",
    "NumRel": "num_rel",
    "NumRelRet": "num_rel_ret",
}
EVERY_MEASURE = [each.example for each in DEFINITIONS.values() if "ids" in each.matches]


def one(grades, scores, measure, **options):
    return evaluate({"t": grades}, {"t": scores}, measure, **options)[measure]


def assert_equals_pytrec_eval(qrels, run, result):
    # It narrows scores to float32, so it gets the ranks as scores.
    strict = {q: {d: -i for i, d in enumerate(generated.ranked(own))} for q, own in run.items()}
    expected = pytrec_eval.RelevanceEvaluator(qrels, set(CORE.values())).evaluate(strict)
    theirs = pd.DataFrame(expected).T[list(CORE.values())].sort_index()
    np.testing.assert_allclose(result.per_query.loc[theirs.index], theirs, rtol=0, atol=1e-9)


def test_published_means(data):
    rows = defaultdict(dict)
    with open(data / "expected.tsv") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            rows[row["qrels"], row["run"]][row["measure"]] = row["mean"]
    loaded = {name: ireval.read_qrels(data / name) for name in {name for name, _ in rows}}
    assert len(rows) > 40
    for (qrels, run), expected in rows.items():
        result = evaluate(loaded[qrels], data / run, list(expected))
        assert {name: f"{result[name]:.4f}" for name in expected} == expected, run


@pytest.mark.parametrize(
    ("qrels", "runs"),
    [
        ("trec-dl/qrels/dl19.txt", "trec-dl/runs/dl19"),
        ("trec-dl/qrels/dl20.txt", "trec-dl/runs/dl20"),
        ("robust03/qrels.txt.gz", "robust03/runs"),
        ("web2012/qrels.txt", "web2012/runs"),
    ],
)
def test_real_runs_equal_pytrec_eval_per_query(data, qrels, runs):
    with files.xopen(data / qrels) as lines:
        judged = pytrec_eval.parse_qrel(lines)
    evaluator = ireval.Evaluator(data / qrels, list(CORE))
    for path in (data / runs).iterdir():
        with files.xopen(path) as lines:
            assert_equals_pytrec_eval(judged, pytrec_eval.parse_run(lines), evaluator(path))


@pytest.mark.parametrize("seed", range(25))
def test_generated_runs_equal_pytrec_eval(seed):
    qrels, run = generated.case(seed)
    result = evaluate(qrels, run, list(CORE))
    assert_equals_pytrec_eval(qrels, run, result)
    (missing,) = qrels.keys() - run.keys()
    assert not result.per_query.loc[missing].drop("NumRel").any()


@pytest.mark.parametrize("seed", range(4))
def test_no_measure_depends_on_line_order_container_or_block_size(seed, write, monkeypatch):
    qrels, run = generated.case(seed)
    texts = generated.qrels_text(qrels), generated.run_text(run)
    paths = write("qrels.txt", texts[0]), write("run.txt", texts[1])
    expected = evaluate(*paths, EVERY_MEASURE).per_query

    def same(qrels, run):
        actual = evaluate(qrels, run, EVERY_MEASURE).per_query
        pd.testing.assert_frame_equal(actual, expected, check_exact=True)

    loaded = ireval.read_qrels(paths[0]), ireval.read_run(paths[1])
    same(*loaded)
    same(*pickle.loads(pickle.dumps(loaded)))
    same(loaded[0].to_pandas().assign(iteration=0), loaded[1].to_polars())
    same(paths[0], run)
    lines = [text.splitlines(keepends=True) for text in texts]
    for each in lines:
        random.Random(seed).shuffle(each)
    shuffled = write("a.txt", "".join(lines[0])), write("b.txt", "".join(lines[1]))
    for size in 1 << 20, 700, 30:
        monkeypatch.setattr(files, "BLOCK_BYTES", size)
        same(*paths)
        same(*shuffled)


def test_an_id_has_one_hash_whatever_stands_beside_it():
    ids = [
        stem * length + end for stem in "aé" for length in range(1, 140) for end in ("", "x", "y")
    ]
    together = TextIds(arrow.from_strings(["", *ids])).hash()[1:]
    assert together.tolist() == [TextIds(arrow.from_strings([each])).hash()[0] for each in ids]
    assert len(set(together >> np.uint64(32))) == len(ids)


def test_hash_collisions_change_nothing(monkeypatch):
    qrels, run = generated.case(0)
    expected = evaluate(qrels, run, list(CORE)).per_query
    monkeypatch.setattr(TextIds, "hash", lambda ids: np.zeros(len(ids), np.uint64))
    pd.testing.assert_frame_equal(evaluate(qrels, run, list(CORE)).per_query, expected)


@pytest.mark.parametrize("seed", range(6))
def test_best_and_worst_ties_are_the_extremes_of_all_orders(seed):
    rng = random.Random(seed)
    scores = {doc: rng.choice([1, 2]) for doc in "abcdef"}
    grades = {doc: rng.choice([-1, 0, 1, 2, 3]) for doc in "abcdexy"} | {"z": 1}
    orders = [
        order
        for order in itertools.permutations(scores)
        if all(scores[a] >= scores[b] for a, b in itertools.pairwise(order))
    ]
    bounded = [m for m in parse_measures(EVERY_MEASURE) if m.is_bounded_by_ties]
    bounded += parse_measures("P@2 R@3 nDCG@3 AP(rel=2) SetP@2 P(judged_only=True)@2")
    every = evaluate(dict.fromkeys(range(len(orders)), grades), dict(enumerate(orders)), bounded)
    for ties, extreme in ("best", every.per_query.max()), ("worst", every.per_query.min()):
        actual = evaluate({"t": grades}, {"t": scores}, bounded, ties=ties).per_query.iloc[0]
        pd.testing.assert_series_equal(actual, extreme, check_names=False)


@pytest.mark.parametrize("name", ["Judged@5", "RBP_resid(p=0.5)", "infAP", "nDCG(gains={1:5})"])
def test_ties_are_refused_where_they_bound_nothing(name):
    with pytest.raises(InputError, match="no bound"):
        one({"ash": 1}, {"ash": 1}, name, ties="best")


def test_precision_and_recall():
    qrels, run = {"t": {"ash": 1, "oak": 1, "yew": 1}}, {"t": {"ash": 3, "elm": 2, "oak": 1}}
    expected = {"P@2": 1 / 2, "R@2": 1 / 3, "P@5": 2 / 5, "SetP@5": 2 / 3, "R@5": 2 / 3}
    result = evaluate(qrels, run, [*expected, "F1@5", "P@1000000000"])
    assert dict(result) == pytest.approx(expected | {"F1@5": 0.5, "P@1000000000": 2e-9})
    assert result.coverage["shorter_than_cutoff"] == 1


def test_ties_go_to_the_greater_id_as_text():
    run = {"ash": 1, "elm": 1, "oak": 1, "yew": 0}
    for name in "AP", "RR", "RR@10":
        assert one({"ash": 1}, run, name) == 1 / 3
        assert one({"ash": 1}, run, name, ties="best") == 1
    assert one({"9": 1}, {"10": 1, "9": 1, "8": 0}, "RR") == 1
    assert one({"é": 1}, {"z": 0.0, "é": -0.0}, "RR", ties="id") == 1
    assert one({"ash": 1}, {"ash": 0.700000002, "elm": 0.700000001}, "RR") == 1
    assert one({"ash": 1}, {"a": -np.inf, "ash": 0, "z": np.inf}, "RR") == 0.5


@pytest.mark.parametrize(("first", "second"), [(0.1, 0.9), (0, 0)])
def test_ranks_whose_scores_never_fall_need_an_order(write, first, second):
    run = ireval.read_run(write("r", f"t Q0 ash 1 {first} x\nt Q0 elm 2 {second} x\n"))
    qrels = {"t": {"ash": 1}}
    with pytest.raises(InputError, match="--order"):
        evaluate(qrels, run, "RR")
    assert evaluate(qrels, run, "RR", order="rank")["RR"] == 1
    assert evaluate(qrels, run, "RR", order="score")["RR"] == 0.5
    assert evaluate(qrels, run, "RR", order="ascending")["RR"] == (1 if second else 0.5)


def test_scores_decide_where_ranks_merely_disagree(write):
    run = write("r", "t Q0 a 1 2 x\nt Q0 b 2 3 x\nt Q0 c 3 1 x\n")
    with pytest.warns(Note, match="ranks disagree with the scores in 1 of 2"):
        assert evaluate({"t": {"b": 1}}, run, "RR")["RR"] == 1
    with pytest.raises(InputError, match="cannot follow the ranks"):
        one({"a": 1}, {"a": 1, "b": 2}, "RR", order="rank")


def test_which_queries_are_averaged(write):
    qrels = {"t1": {"ash": 1}, "t2": {"elm": 1}}
    with pytest.warns(Note, match="1 query missing from the run.*'t2'"):
        result = evaluate(qrels, {"t1": {"ash": 1}}, "AP")
    assert (result["AP"], result.coverage["missing_from_run"]) == (0.5, 1)
    for queries in ["t1"], "t1", "t1,t7", write("q.tsv", "qid\ttext\n# x\nt1\tsome text\r\n"):
        assert evaluate(qrels, {"t1": {"ash": 1}}, "AP", queries=queries)["AP"] == 1
    with pytest.warns(Note, match="1 query without judgments.*'t9'"):
        assert evaluate({"t1": {"ash": 1}}, {"t1": {"ash": 1}, "t9": {"elm": 1}}, "AP")["AP"] == 1
    barren = {"t1": {"ash": 1}, "t2": {"elm": 0}, "t3": {"oak": 1}}
    with pytest.warns(Note, match="without a relevant document"):
        result = evaluate(barren, {q: dict.fromkeys(own, 1) for q, own in barren.items()}, "AP")
    assert result.per_query["AP"].tolist() == [1, 0, 1]


def test_mismatched_ids_are_shown():
    with pytest.raises(InputError, match=r"no query in common.*'t1'.*'t1\.a'"):
        evaluate({"t1.a": {"ash": 1}}, {"t1": {"ash": 1}})
    with pytest.warns(
        Note, match="nothing that was retrieved is judged.*'birch-01'.*'birch-01-full'"
    ):
        assert one({"birch-01-full": 1}, {"birch-01": 1}, "AP") == 0
    with pytest.raises(InputError, match=r"nothing is relevant for AP\(rel=2\)"):
        one({"ash": 1}, {"ash": 1}, "AP", rel=2)
    with pytest.raises(InputError, match="nothing is relevant for nDCG"):
        one({"ash": 0}, {"ash": 1}, "nDCG")


def test_loaded_objects_are_reusable_and_independent_of_their_source():
    qrels, run = generated.case(1)
    frame = pd.DataFrame(generated.run_rows(run), columns=["qid", "docno", "rank", "score"])
    loaded = ireval.read_qrels(qrels), ireval.read_run(frame)
    names = list(CORE)
    first = evaluate(*loaded, names)
    frame.loc[:, "score"] = 0.0
    from_dicts = ireval.read_run(run)
    for documents in [*qrels.values(), *run.values()]:
        documents.clear()
    assert dict(evaluate(*loaded, names[::-1])) == dict(first)
    assert dict(evaluate(loaded[0], from_dicts, names)) == dict(first)


def test_a_run_does_not_share_memory_with_a_polars_frame():
    scores = np.array([2.0, 1.0])
    run = ireval.read_run(pl.DataFrame({"qid": "t", "docno": ["a", "b"], "score": scores}))
    scores[:] = 0
    assert run.to_dict() == {"t": {"a": 2, "b": 1}}


def test_of_many_results_only_the_latest_keeps_its_large_qrels():
    qrels = {"t": dict.fromkeys(map(str, range(30_000)), 1)}
    results = [evaluate(qrels, {"t": ["1"]}, "RR") for _ in range(3)]
    prints = [each._scores.fingerprints["judgments"] for each in results]
    assert [isinstance(each._source, str) for each in prints] == [True, True, False]
    assert len(set(map(str, prints))) == 1


def test_depth_and_ignore_self():
    assert one({"elm": 1}, {"ash": 2, "elm": 1}, "RR", depth=1) == 0
    qrels, run = {"ash": {"elm": 1}}, {"ash": {"ash": 2, "elm": 1}}
    assert evaluate(qrels, run, "nDCG")["nDCG"] == pytest.approx(0.6309, abs=5e-5)
    assert evaluate(qrels, run, "nDCG", ignore_self=True, depth=1)["nDCG"] == 1


def test_the_result_in_python():
    qrels, run = {"t": {"ash": 1, "elm": 2}}, {"t": {"ash": 2, "elm": 1}}
    result = evaluate(qrels, run, ["map", "AP(rel=1)", "P.1,2", "ndcg"], rel=2)
    assert list(result.means.index) == [
        "AP(rel=2)",
        "AP(rel=1)",
        "P(rel=2)@1",
        "P(rel=2)@2",
        "nDCG",
    ]
    assert result["MAP"] == result["AP(rel=2)"] == 0.5
    assert result["ap(rel=1)"] == 1
    assert result.per_query.index.name == "query_id"
    assert "0.8597" in repr(result)
    assert "<table>" in result._repr_html_()
    with pytest.raises(KeyError, match="was not scored"):
        result["RR"]
    table = ireval.Evaluator(qrels, "RR").many({"a": run, "b": {"t": ["x", "ash"]}})
    assert table.means["RR"].to_dict() == {"a": 1, "b": 0.5}


@pytest.mark.parametrize(
    "options",
    [{"depth": 0}, {"rel": -1}, {"rel": np.nan}, {"order": "up"}, {"ties": 1}, {"queries": []}],
    ids=str,
)
def test_bad_options(options):
    with pytest.raises(InputError):
        one({"ash": 1}, {"ash": 1}, "AP", **options)
