"""Data that is wrapped, nested, or written as text, and questions that are asked once."""

import json

import numpy as np
import pandas as pd
import pytest

import ireval
from ireval import InputError
from ireval.sources.text_lists import as_list

RUN = {"q1": ["oak"], "q2": ["oak", "yew"]}
RELEVANT = {"q1": {"oak": 1}, "q2": {"yew": 1}}
RATINGS = [{"query": q, "ratings": [{"docId": d, "rating": "1.0"}]} for q, (d,) in RELEVANT.items()]


def rr(qrels, run, **options):
    return ireval.evaluate(qrels, run, "RR", **options)["RR"]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("document", "key"),
    [
        (
            {"queries": {"q1": "acorns?"}, "docs": {"q1": ["oak"], "q2": ["yew"]}, "mode": "x"},
            "docs",
        ),
        ({"name": "trees", "judgmentRatings": RATINGS}, "judgmentRatings"),
        ({"data": [{"qid": q, "docid": d, "rel": 1} for q, (d,) in RELEVANT.items()]}, "data"),
    ],
)
def test_a_key_reaches_into_json(write, document, key, indent):
    path = write("set.json", json.dumps(document, indent=indent))
    with pytest.raises(InputError, match=f"name it: '.*set.json#{key}'\\.$"):
        rr(path, RUN)
    assert rr(f"{path}#{key}", RUN) == 0.75
    assert rr(f"{write('a.json', json.dumps({'a': document}))}#a.{key}", RUN) == 0.75
    with pytest.raises(InputError, match="The keys are"):
        rr(f"{path}#other", RUN)


def test_the_query_may_be_in_the_hits():
    hits = [{"qid": 7, "docid": doc, "score": score} for doc, score in [("elm", 2.5), ("oak", 1.5)]]
    assert rr({"7": {"oak": 1}}, [{"query": "which tree?", "hits": hits}]) == 0.5


@pytest.mark.parametrize("extension", ["jsonl", "parquet", "json"])
def test_names_go_through_any_number_of_lists(tmp_path, extension):
    pages = {"q1": [["oak"], [], ["ash", "elm"]], "q2": [["yew"]]}
    frame = pd.DataFrame(
        {"id": query, "output": [{"sources": [{"page": page} for page in own]} for own in lists]}
        for query, lists in pages.items()
    )
    path = tmp_path / f"t.{extension}"
    if extension == "parquet":
        frame.to_parquet(path)
    else:
        frame.to_json(path, orient="records", lines=extension == "jsonl")
    qrels = ireval.read_qrels(path, "query_id=id doc_id=output.sources.page")
    assert qrels.to_dict() == {"q1": {"oak": 1, "ash": 1, "elm": 1}, "q2": {"yew": 1}}


def test_lists_of_lists_are_joined_unless_they_are_pairs():
    assert rr([{"qid": "q2", "gold": [["ash"], ["yew"]]}], RUN, qrels_columns="doc_id=gold") == 0.5
    with pytest.raises(InputError, match="pairs of an id and a number"):
        ireval.read_qrels([{"qid": "q", "gold": [["oak", 1], ["yew", 0]]}], "doc_id=gold")


@pytest.mark.parametrize("spell", [str, json.dumps, lambda own: str(np.array(own))])
@pytest.mark.parametrize("docs", [["it's", 'a "b", c', "d e]"], [10, 2, 3]])
def test_lists_that_were_saved_as_text(write, spell, docs):
    found = [spell(docs), spell(docs[::-1]), "[]"]
    frame = pd.DataFrame({"question": ["a", "b", "c"], "gold": docs[0], "found": found})
    path = write("t.csv", frame.to_csv(index=False))
    with pytest.raises(InputError, match="query_id=NAME doc_id=NAME"):
        ireval.read_run(path)
    columns = {"qrels_columns": "query_id=question doc_id=gold"}
    columns["run_columns"] = "query_id=question doc_id=found"
    assert rr(path, path, **columns) == rr(frame, frame, **columns) == pytest.approx(4 / 9)


def test_hits_and_numpy_numbers_as_text():
    assert as_list(str([np.int64(3), np.str_("a (b)")])) == [3, "a (b)"]
    assert as_list(str(np.arange(2000))) is None  # it is cut short
    hits = str([{"id": "oak", "score": 2.5}, {"id": "yew", "score": 1e-05}])
    assert rr(RELEVANT | {"q1": {}}, pd.DataFrame({"qid": ["q2"], "hits": [hits]})) == 0.5


@pytest.mark.parametrize(
    "text",
    [
        "q1 oak\nq2 oak yew\nq3 a b c\n",
        'q1,oak\nq2,"oak,yew"\nq3,"a,b,c"\n',
        "q1\toak\nq2\toak,yew\nq3\ta, b, c\n",
        "q1\toak\nq2\toak,yew\nq3\ta,b,c\n",
        "user_id,prediction\nq1,oak\nq2,oak yew\nq3,a b c\n",
    ],
)
def test_a_query_followed_by_its_documents(write, text):
    path = write("t.txt", text)
    assert ireval.read_qrels(path, "query_id doc_id...").to_dict()["q2"] == {"oak": 1, "yew": 1}
    assert ireval.read_run(path, columns="query_id doc_id...").queries == ["q1", "q2", "q3"]
    assert rr(RELEVANT, ireval.read_run(path, columns="query_id doc_id...")) == 0.75


def test_uneven_lines_are_asked_about(write):
    with pytest.raises(InputError, match=r'"query_id doc_id\.\.\."'):
        ireval.read_qrels(write("t.txt", "0 700 701 702\n1 300\n2 500 501\n"))


def test_svmlight(write):
    text = (
        "# features\n2 qid:q1 1:0.5 # oak a b\n0 qid:q2 1:0.2 #docid = oak inc = 1\n1 qid:q2 #yew\n"
    )
    qrels = ireval.read_qrels(write("t.txt", text))
    assert qrels.to_dict() == {"q1": {"oak": 2}, "q2": {"oak": 0, "yew": 1}}
    with pytest.raises(InputError, match=r"line 1: expected .* the document after #"):
        ireval.read_qrels(write("t.txt", "2 qid:1 1:0.5\n"))


@pytest.mark.parametrize("line", [200, 201])
def test_a_system_that_first_appears_far_down(write, line):
    records = [{"qid": f"q{number}", "docid": "a", "score": 1.5} for number in range(1, line)]
    records.append({"qid": "q1", "docid": "b", "score": 2.5, "system": "new"})
    with pytest.raises(InputError, match="system"):
        rr(RELEVANT, write("t.jsonl", "\n".join(map(json.dumps, records))), order="score")


def test_run_ids_are_asked_about_if_a_query_has_two(write):
    text = "run_id,query_id,doc_id,score\nA,q1,oak,2.5\nB,{},elm,3.5\n"
    assert rr(RELEVANT, write("requests.csv", text.format("q2"))) == 0.5
    with pytest.raises(InputError, match="system=run_id"):
        rr(RELEVANT, path := write("systems.csv", text.format("q1")))
    assert list(ireval.read_runs(path, "system=run_id")) == ["A", "B"]


def test_a_repeated_key_in_an_array(write):
    with pytest.raises(InputError, match="'rel' is given twice"):
        ireval.read_qrels(write("t.json", '[{"qid": "q", "docid": "a", "rel": 1, "rel": 0}]'))


def test_no_column_is_proposed(write):
    path = write("t.csv", "id,question\n0,acorns?\n0,barrels?\n1,bows?\n")
    with pytest.raises(InputError, match=r"(?s)'id': '0', '1'.*\"query_id=NAME doc_id=NAME\""):
        ireval.read_qrels(path)
    assert len(ireval.read_qrels(path, "query_id=question doc_id=id").queries) == 3

    hits = [{"passage_id": "oak", "score": 12.5, "title_score": 1}]
    hits.append({"passage_id": "ash", "score": 11.5, "title_score": 0})
    with pytest.raises(InputError, match=r'query_id=NAME relevance=NAME".*relevance=- if'):
        ireval.read_qrels([{"question": "acorns?", "positive_ctxs": hits}])


def test_a_table_of_queries_is_asked_about_by_its_option(write):
    path = write("log.csv", "Frage,Art,Anzahl\nq1,a,3\nq2,b,1\n")
    with pytest.raises(InputError, match=r"(?s)'Anzahl': '3', '1'.*--weights .*csv:QUERIES,COLUMN"):
        rr(RELEVANT, RUN, weights=path)
    assert rr(RELEVANT, RUN, weights=f"{path}:Frage,Anzahl") == 0.875


def test_one_lists_scores_are_not_paired_with_anothers_ids():
    record = {"qid": "q", "base": [{"id": "b", "s": 0.9}], "rerank": [{"id": "a", "ce": 7.5}]}
    with pytest.raises(InputError, match="different lists"):
        ireval.read_runs([record], "doc_id=base.id score=base.s,rerank.ce")


def test_a_nested_id_beside_the_querys_text_is_asked_about():
    records = [{"case": {"id": query, "query": "reset"}, "docs": ["a"]} for query in ("q1", "q2")]
    with pytest.raises(InputError, match="query_id=NAME"):
        ireval.read_qrels(records)


def test_an_object_of_documents_names_its_remedy():
    with pytest.raises(InputError, match="nested dicts"):
        ireval.read_qrels([{"qid": "q", "judgments": {"a": 2, "b": 0}}], "doc_id=judgments")
