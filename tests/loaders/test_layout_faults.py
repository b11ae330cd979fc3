"""Qrels and runs that can be misread: each is read rightly, or asks with a remedy that works."""

import csv
import json
import re

import pandas as pd
import pytest

import ireval
from ireval import InputError, Note


def lines(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def means(command, *arguments):
    printed = command("eval", *arguments, "-m", "RR", "--format", "csv").stdout
    return [float(row["value"]) for row in csv.DictReader(printed.splitlines())]


def asked(command, *arguments):
    return command("eval", *arguments, "-m", "RR", status=2).stderr


def advice(error, *answers):
    """The one option that an error shows, filled in."""
    ((option, form),) = re.findall(r'(--\w+-columns) "([^"]+)"', error)
    return option, re.sub("NAME|NUMBER", "{}", form).format(*answers)


def rr(qrels, run, **options):
    return ireval.evaluate(qrels, run, "RR", **options)["RR"]


@pytest.mark.parametrize("scores", [(0.9, 0.2), (9, 2)])
def test_a_score_beside_a_target_is_no_grade(command, write, scores):
    path = write("t.csv", "qid,docid,target,score\nq,a,0,{}\nq,b,1,{}\n".format(*scores))
    assert "relevance=NAME" in asked(command, path, path)
    assert means(command, path, path, "--qrels-columns", "relevance=target") == [0.5]


def test_ratings_with_times(command, write):
    rows = [(user, 30 + 7 * user + n, 5 - n, 10**9 + n) for user in range(4) for n in range(3)]
    qrels = write("ratings.tsv", lines(rows, "\t"))
    run = write(
        "run", lines((user, "Q0", item, 6 - grade, grade, "t") for user, item, grade, _ in rows)
    )
    assert means(command, qrels, run, *advice(asked(command, qrels, run), 1, 2, 3)) == [1]


def test_a_system_in_the_first_column(command, write):
    qrels = write("qrels", lines((query, 0, 100 * query + 1, 1) for query in range(1, 5)))
    rows = [(1, query, 100 * query + n, n, 1 / n) for query in range(1, 5) for n in (1, 2, 3)]
    run = write("run", lines(rows))
    assert means(command, qrels, run, *advice(asked(command, qrels, run), 2, 3, 5)) == [1]


@pytest.mark.parametrize("name", ["system", "system_id", "run", "run_name", "model", "method"])
@pytest.mark.parametrize("other", ["b", "c"])
def test_systems_in_one_table(command, write, name, other):
    qrels = write("qrels", "q 0 a 1\n")
    run = write("t.csv", f"{name},qid,docid,score\nx,q,a,2\nx,q,b,1\ny,q,{other},4\ny,q,a,3\n")
    assert means(command, qrels, run) == [1, 0.5]
    assert list(ireval.evaluate_all(qrels, pd.read_csv(run), "RR")["qrels"]) == ["x", "y"]
    for name in "compare", "check":
        assert re.search(r"\bx  .*\n.*\by  ", command(name, qrels, run).stdout)
    runs = ireval.read_runs(run)
    assert {system: rr(qrels, own) for system, own in runs.items()} == {"x": 1, "y": 0.5}
    with pytest.raises(InputError, match="read_runs"):
        ireval.read_run(run, duplicates="best")


def test_runs_joined_end_to_end(command, write):
    run = write("run", "q Q0 a 1 2 x\nq Q0 b 2 1 x\nq Q0 b 1 2 y\nq Q0 a 2 1 y\n")
    qrels = write("qrels", "q 0 a 1\n")
    error = asked(command, qrels, run)
    assert "joined" in error
    assert means(command, qrels, run, *advice(error)) == [1, 0.5]


def test_several_score_columns(command, write):
    path = write("t.csv", "qid,docid,label,bm25,ranker\nq,a,0,7.5,0.1\nq,b,1,3.5,0.8\n")
    assert means(command, path, path, *advice(asked(command, path, path), "bm25,ranker")) == [
        0.5,
        1,
    ]


def distances():
    run = {f"q{query}": {f"d{n}": n / 10 for n in range(10)} for query in range(8)}
    run["q0"]["d5"] = 0.35  # one step down
    return {query: {"d0": 1} for query in run}, run


@pytest.mark.parametrize("shape", ["dicts", "table", "ranks"])
def test_distances_need_an_order(write, shape):
    qrels, run = distances()
    rows = [(query, doc, int(doc[1]) + 1, own) for query in run for doc, own in run[query].items()]
    if shape != "dicts":
        frame = pd.DataFrame(rows, columns=["qid", "docid", "rank", "score"])
        run = write("t.csv", (frame if shape == "ranks" else frame.drop(columns="rank")).to_csv())
    with pytest.raises(InputError, match="--order ascending"):
        rr(qrels, run)
    assert rr(qrels, run, order="ascending") == 1
    assert rr(qrels, run, order="score") == pytest.approx(0.1)


def test_a_few_scores_may_rise():
    assert rr({"q": {"a": 1}}, {"q": {"a": 0.1, "b": 0.2, "c": 0.3}}) == pytest.approx(1 / 3)


def test_rows_that_start_with_a_hash(command, write):
    qrels = write("qrels", "#ml 0 a 1\nq 0 a 1\n")
    run = write("run", "#ml Q0 b 1 2 t\n#ml Q0 a 2 1 t\nq Q0 a 1 2 t\n")
    assert "--hash-lines" in asked(command, qrels, run)
    assert means(command, qrels, run, "--hash-lines", "data") == [0.75]
    assert means(command, qrels, run, "--hash-lines", "comment") == [1]


def test_every_row_starts_with_a_hash(command, write):
    qrels, run = write("qrels", "#ml 0 a 1\n"), write("run", "#ml Q0 b 1 2 t\n#ml Q0 a 2 1 t\n")
    assert "--hash-lines" in asked(command, qrels, run)
    assert means(command, qrels, run, "--hash-lines", "data") == [0.5]


def test_one_topic_without_its_id(write):
    with pytest.raises(InputError, match="no column holds the query ids"):
        ireval.read_qrels(write("t.rel", "ash L2\nelm L0\noak L1\n"))


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("1 0 40 1 0\n1 0 41 2 2\n", "135"),
        ("1 41 0 0\n1 57 0 0\n", "12-"),
        ("   1   41\t0\t0.000\n", "12-"),
    ],
)
def test_the_advice_for_an_unusual_layout_finds_the_relevant_document(
    command, write, text, answers
):
    qrels, run = write("qrels", text), write("run", "1 Q0 40 1 2 t\n1 Q0 41 2 1 t\n")
    error = asked(command, qrels, run)
    assert "swapped" not in error
    assert means(command, qrels, run, *advice(error, *answers)) == [0.5]


def test_tabs_alone_separate_ids_with_blanks(command, write):
    qrels = write("qrels.tsv", "red oak\tmy doc\t1\nelm\tan other doc\t1\n")
    run = write("run.tsv", "red oak\tits doc\t0.9\nred oak\tmy doc\t0.5\nelm\tan other doc\t0.7\n")
    assert means(command, qrels, run) == [0.75]
    run = write("run", "1\tQ0\tApollo 11\t1\t9.5\n1\tQ0\tGemini 13\t2\t8.5\n")
    assert rr({"1": {"Gemini 13": 1}}, run) == 0.5


@pytest.mark.parametrize(
    "text",
    ["qid,docid,rel\nq,a,\nq,b,1\n", '[{"qid":"q","docid":"a"},{"qid":"q","docid":"b","rel":1}]'],
)
def test_an_empty_grade_is_unjudged(write, text):
    with pytest.warns(Note, match="1 pair with an empty grade"):
        assert ireval.read_qrels(write("qrels", text)).to_dict() == {"q": {"b": 1}}


def test_grades_in_words(command, write):
    qrels = write("qrels.csv", "query_id,product_id,label\nq,a,Irrelevant\nq,b,Partial\n")
    run = write("run.csv", "query_id,product_id,score\nq,a,0.9\nq,b,0.4\n")
    assert "--grades" in asked(command, qrels, run)
    assert means(command, qrels, run, "--grades", "Exact=2,Partial=1,Irrelevant=0") == [0.5]
    assert "no grade for 'Irrelevant'" in asked(command, qrels, run, "--grades", "Partial=1")


def test_a_reversed_scale(write):
    qrels = ireval.read_qrels(write("qrels", "q a 1\nq b 4\n"), grades={1: 4, 4: 1})
    assert qrels.to_dict() == {"q": {"a": 4, "b": 1}}


@pytest.mark.parametrize("shape", ["records", "frame", "jsonl", "json", "parquet"])
def test_records_with_lists(tmp_path, shape):
    source = records = [
        {"id": "q1", "out": {"ids": ["a", "b", "c"]}, "gold": ["c"]},
        {"id": "q2", "out": {"ids": ["d"]}, "gold": ["d", "e"]},
        {"id": "q3", "out": {"ids": ["d"]}, "gold": []},
    ]
    if shape == "frame":
        source = pd.DataFrame(records)
    elif shape == "parquet":
        pd.DataFrame(records).to_parquet(source := tmp_path / "t")
    elif shape != "records":
        text = json.dumps(records) if shape == "json" else "\n".join(map(json.dumps, records))
        (source := tmp_path / "t").write_text(text)
    columns = {
        "qrels_columns": "query_id=id doc_id=gold",
        "run_columns": "query_id=id doc_id=out.ids",
    }
    assert rr(source, source, **columns) == pytest.approx((1 / 3 + 1 + 0) / 3)


HITS = [{"docid": "b", "score": 2.5}, {"docid": "a", "score": 1.5}]


@pytest.mark.parametrize(
    "record",
    [
        [{"query": {"text": "why", "qid": "q"}, "candidates": HITS}],  # RankLLM
        {"mteb_model_meta": {"model_name": "m"}, "default": {"test": {"q": {"b": 2.5, "a": 1.5}}}},
        {"qid": "q", "docids": ["b", "a"], "unused": float("nan")},
    ],
)
def test_other_tools_records(write, record):
    assert rr({"q": {"a": 1}}, write("run.json", json.dumps(record) + "\n")) == 0.5


def test_hits_that_repeat_their_query():
    run = {"q": [hit | {"query_id": "q"} for hit in HITS]}
    assert rr({"q": {"a": 1}}, run) == 0.5
    assert len(ireval.evaluate_all({"q": {"a": 1}}, run, "RR")) == 1


def test_swapped_dicts():
    qrels, run = {"q": {"a": 2, "b": 0, "c": 1}}, {"q": {"a": 3.5, "b": 2.5, "c": 1.5}}
    with pytest.raises(InputError, match="swapped"):
        rr(run, qrels)


def test_a_stated_order_turns_the_swap_check_off():
    qrels = {"q": {f"d{n}": n for n in range(30)}}
    assert rr(qrels, {"q": {"d0": 3, "d1": 2, "d2": 1}}, order="score") == 0.5


def test_top_k_ids_are_no_triples():
    with pytest.raises(InputError, match=r"Run\.from_arrays"):
        rr({"7": {"8": 1}}, [[7, 8, 1], [4, 5, 1]])


def test_plain_text_named_gz(write):
    assert ireval.read_qrels(write("qrels.gz", "q 0 a 1\n")).to_dict() == {"q": {"a": 1}}


@pytest.mark.parametrize(
    ("record", "column"),
    [
        ({"doc_ids": ["a", "b"], "verdicts": ["yes", "no"]}, "verdicts"),
        ({"docs": [{"id": "a", "says": "yes"}, {"id": "b", "says": "no"}]}, "docs.says"),
    ],
)
def test_words_beside_a_list_may_be_grades(record, column):
    qrels, run = [{"qid": "q"} | record], {"q": ["b", "a"]}
    with pytest.raises(InputError, match="which column holds the relevance"):
        rr(qrels, run)
    assert rr(qrels, run, qrels_columns=f"relevance={column}", grades="yes=1,no=0") == 0.5


def test_numbers_beside_a_list_may_be_scores():
    qrels, run = {"q": {"a": 1}}, [{"qid": "q", "doc_ids": ["a", "b"], "distances": [0.9, 0.1]}]
    with pytest.raises(InputError, match=r"score=NAME.*--order ascending"):
        rr(qrels, run)
    assert rr(qrels, run, run_columns="score=distances", order="ascending") == 0.5
    assert rr(qrels, run, run_columns="score=-") == 1


def test_an_empty_word_is_unjudged():
    qrels = [{"qid": "q", "doc_ids": ["a", "b"], "labels": ["Y", ""]}]
    with pytest.warns(Note, match="1 pair with an empty grade"):
        assert ireval.read_qrels(qrels, grades="Y=1").to_dict() == {"q": {"a": 1}}


def test_a_role_may_not_have_two_columns(write):
    path = write("run.csv", "qid,doc,a,b\nq,d,1,2\n")
    with pytest.raises(ireval.InputError, match="give 'score' twice"):
        ireval.read_run(path, columns="score=a score=b")


def test_a_first_record_past_the_limit_is_named(write):
    records = ({"query_id": "q", "doc_id": size, "text": "x" * size} for size in (1_100_000, 5))
    with pytest.raises(InputError, match="line 1 is longer than the limit"):
        ireval.read_run(write("run.jsonl", "\n".join(map(json.dumps, records))))
