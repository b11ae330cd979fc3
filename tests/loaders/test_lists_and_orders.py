"""A list is a ranking, ties do not decide unasked, and each run may have its own order."""

import json
import random

import numpy as np
import pytest

import ireval
from ireval import InputError, Note

QRELS = {"q": {"a": 1}}


def rr(qrels, run, **options):
    return ireval.evaluate(qrels, run, "RR", **options)["RR"]


@pytest.fixture(params=["dicts", "nested JSON", "records", "lists side by side"])
def listed(request, write):
    def listed(docs, scores):
        hits = [{"id": doc, "score": score} for doc, score in zip(docs, scores, strict=True)]
        return {
            "dicts": {"q": hits},
            "nested JSON": write("run.json", json.dumps({"q": hits})),
            "records": write("run.jsonl", json.dumps({"qid": "q", "hits": hits})),
            "lists side by side": [{"qid": "q", "doc_ids": list(docs), "scores": scores}],
        }[request.param]

    return listed


def test_scores_that_contradict_a_list_are_asked_about(listed):
    run = listed("abc", [1, 9, 8])
    with pytest.raises(InputError, match="--order rank"):
        rr(QRELS, run)
    assert (rr(QRELS, run, order="rank"), rr(QRELS, run, order="score")) == (1, 1 / 3)


@pytest.mark.parametrize("scores", [[2, 2, 2], [2, 2, 1]])
def test_the_place_in_a_list_decides_ties(listed, scores):
    run = ireval.read_run(listed("abc", scores))
    fused = ireval.fuse({"x": run, "y": run})
    assert [rr(QRELS, each) for each in (run, run.top(1), fused)] == [1, 1, 1]
    assert rr(QRELS, run, ties="worst") == 1 / scores.count(2)


@pytest.mark.parametrize("shape", ["table", "matrix"])
def test_a_constant_model_is_asked_about(write, shape):
    qrels = run = write("t.csv", "user,item,label,score\nu,ash,0,.5\nu,elm,0,.5\nu,yew,1,.5\n")
    if shape == "matrix":
        qrels, run = ireval.Qrels.from_matrix([[0, 0, 1]]), ireval.Run.from_matrix(np.ones((1, 3)))
    with pytest.raises(InputError, match="--ties worst"):
        rr(qrels, run)
    assert (rr(qrels, run, ties="worst"), rr(qrels, run, ties="id")) == (1 / 3, 1)
    assert ireval.evaluate(qrels, run, "R@3")["R@3"] == 1


def test_a_run_of_mostly_ties_gets_a_note():
    with pytest.warns(Note, match="mostly tied in 3 of 4"):
        assert rr(QRELS, {"q": {"z": 2.5, "a": 0.5, "b": 0.5, "c": 0.5}}) == 1 / 4


def test_scores_are_fused_and_compared_with_distances(write, command):
    def run(name, scores):
        rows = (f"q{q} Q0 d{n} {n} {own} x\n" for q in range(4) for n, own in enumerate(scores))
        return write(name, "".join(rows))

    words, vectors = run("words", [12, 10, 8]), run("vectors", [0.1, 0.25, 0.4])
    qrels = {f"q{q}": {"d0": 1} for q in range(4)}
    assert "--order vectors=ascending" in command("fuse", words, vectors, status=2).stderr
    fused = write("fused", command("fuse", words, vectors, "--order", "vectors=ascending").stdout)
    assert rr(qrels, fused) == 1
    order = {"vectors": "ascending"}
    compared = ireval.compare(qrels, [words, vectors], "RR", order=order)
    assert compared.means["value"].tolist() == [1, 1]
    assert "rising score in vectors" in compared.render("csv")
    assert ireval.overlap([words, vectors], "Tau", order=order).means["value"].tolist() == [1]
    for score in ireval.evaluate, ireval.evaluate_all:
        with pytest.raises(InputError, match="order names 'vectors'"):
            score(qrels, words, order=order)


@pytest.mark.filterwarnings("ignore::ireval.Note")
@pytest.mark.parametrize("extension", ["txt", "csv", "tsv", "json", "jsonl", "parquet"])
def test_writing_and_reading_keeps_the_scores(tmp_path, extension):
    rng, path = random.Random(0), tmp_path / f"run.{extension}"
    for _ in range(60):
        qrels = {q: {doc: rng.randrange(1, 4) for doc in rng.sample("abcdef", 3)} for q in "xy"}
        shape, order = rng.choice(["scores", "ranks", "hits"]), rng.choice(["score", "ascending"])
        rows = []
        for query in qrels:
            scores = [rng.randrange(4) + 0.5 for _ in range(5)]
            if shape == "hits" or rng.random() < 0.5:
                scores.sort(reverse=order == "score")
            rows += [(query, rng.choice("abcdef"), *own) for own in enumerate(scores, 1)]
        records = [dict(zip(["qid", "docid", "rank", "score"], own, strict=True)) for own in rows]
        source = {
            "ranks": records,
            "scores": [(query, doc, score) for query, doc, _, score in rows],
            "hits": {q: [own for own in records if own["qid"] == q] for q in qrels},
        }[shape]
        run = ireval.read_run(source, duplicates="best")
        run.write(path)
        for each in [order] if shape == "scores" else [order, "rank"]:
            options = {"order": each, "duplicates": "best", "ties": "id"}
            before, after = (ireval.evaluate(qrels, own, "nDCG", **options) for own in (run, path))
            assert after["nDCG"] == before["nDCG"], (shape, each, rows)


def test_tied_hits_keep_their_order_under_their_parents():
    run = {"q": [{"id": "a#1", "score": 1}, {"id": "b#1", "score": 1}]}
    assert ireval.evaluate({"q": {"a": 1}}, run, "RR", parent_separator="#")["RR"] == 1


def test_a_hit_that_is_only_text_is_refused():
    with pytest.raises(InputError, match="fields of the first"):
        ireval.read_run({"q": [{"query_id": "q", "id": "a", "score": 1}, "b"]})


def test_ids_decide_a_dicts_ties_but_never_a_lists():
    scores = {"a": 2, "b": 2, "c": 1}
    hits = [{"id": doc, "score": score} for doc, score in scores.items()]
    for run, expected in (hits, 1), (scores, 0.5):
        assert ireval.evaluate({"q": {"a": 1}}, {"q": run}, "RR", ties="id")["RR"] == expected
