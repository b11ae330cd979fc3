"""Pairs go to raters in a spreadsheet, and come back as qrels."""

import csv
import random
import shutil
import subprocess
from math import log2

import pytest

import ireval
from ireval import InputError, Note, raters

ODD_IDS = [
    *["007", "1e5", "1.50", "3/4", "1-2", "12:30", "50%", "$5", "(5)", "MAR1", "true", "#7", "NA"],
    *["1234567890123456789", "=1+1", "+49", "-x", "@a", "'007", "'a", 'say "a"', "a,b", "a;b", "é"],
]
OLD, NEW = {"q": ["a", "b", "c"], "r": ["a"]}, {"q": ["a", "c", "d"], "r": ["e"]}


def rows_of(data):
    return sorted(tuple(row.values()) for row in data.to_arrow().to_pylist())


def test_a_baseline_puts_first_what_differs():
    found = raters.pool({"old": OLD, "new": NEW}, 3, baseline="old", weights={"q": 9, "r": 1}).pairs
    assert (found["query_id"] + found["doc_id"]).tolist() == ["qb", "qd", "qc", "ra", "re", "qa"]
    second = 1 / log2(3)
    assert found["value"].tolist() == pytest.approx(
        [1.8 * second, 1.8 * 0.5, 1.8 * (second - 0.5), 0.2, 0.2, 0]
    )


def test_a_baseline_needs_another_run():
    with pytest.raises(InputError, match="second run"):
        raters.pool({"old": OLD}, 3, baseline="old")


def save_pool(path):
    run = {"=query": ODD_IDS}
    texts = dict.fromkeys(ODD_IDS, '=HYPERLINK("x"), and\nmore')
    raters.pool({"run": run}, 50, doc_text=texts, query_text={"=query": "Why?"}).save(path)


def fill_in(path, grades, separator=","):
    with path.open(newline="", encoding="utf-8-sig") as stream:
        header, *rows = csv.reader(stream)
    assert header[-3:] == ["query_text", "doc_text", "relevance"]
    assert {row[-1] for row in rows} == {""}
    for row, grade in zip(rows, grades, strict=False):
        row[-1] = grade
    with path.open("w", newline="", encoding="utf-8-sig") as stream:
        csv.writer(stream, delimiter=separator).writerows([header, *rows])


def test_a_pool_that_is_partly_filled_in_is_qrels_and_is_kept(tmp_path, write, command):
    path, run = tmp_path / "todo.csv", write("run.txt", "q Q0 a 1 1 x\n")
    save_pool(path)
    command("qrels", "pool", run, "--depth", 1, "-o", path)
    save_pool(path)
    fill_in(path, [2, 0])
    with pytest.warns(Note, match="empty grade"):
        assert rows_of(ireval.read_qrels(path)) == [("=query", "007", 2), ("=query", "1e5", 0)]
    command("qrels", "pool", run, "--depth", 1, "-o", path, status=2)


@pytest.mark.parametrize("separator", ",;\t")
def test_a_pool_may_be_saved_with_any_separator(tmp_path, separator):
    save_pool(path := tmp_path / "todo.csv")
    fill_in(path, [1] * len(ODD_IDS), separator)
    assert rows_of(ireval.read_qrels(path)) == sorted(("=query", doc, 1) for doc in ODD_IDS)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_ids_survive_a_spreadsheet(tmp_path):
    save_pool(tmp_path / "todo.csv")
    fill_in(tmp_path / "todo.csv", [1] * len(ODD_IDS))
    utf8_with_dates = "44,34,76,1,,1033,false,true"
    convert = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}/profile", "--headless"]
    convert += [f"--infilter=CSV:{utf8_with_dates}", "--convert-to"]
    convert += ["csv:Text - txt - csv (StarCalc):44,34,76", "--outdir", "saved", "todo.csv"]
    subprocess.run(convert, cwd=tmp_path, check=True, capture_output=True)
    saved = ireval.read_qrels(tmp_path / "saved/todo.csv")
    assert rows_of(saved) == sorted(("=query", doc, 1) for doc in ODD_IDS)


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz"])
def test_every_id_comes_back_from_a_table(tmp_path, name):
    rng = random.Random(0)
    for _ in range(15):
        made = ["".join(rng.choices("0 1'\"=#,;.-eé|", k=4)).strip() or "x" for _ in range(20)]
        ids = rng.sample(ODD_IDS + made, 12)
        nested = {query: {doc: rng.randrange(4) for doc in ids[4:]} for query in ids[:4]}
        for read in ireval.read_qrels, ireval.read_run:
            read(nested).write(tmp_path / name)
            assert rows_of(read(tmp_path / name)) == rows_of(read(nested))


@pytest.mark.parametrize("doc", [" a", "a\nb"])
def test_an_id_that_a_table_would_change_is_refused(tmp_path, doc):
    with pytest.raises(InputError, match="a table cannot hold"):
        ireval.read_qrels({"q": {doc: 1}}).write(tmp_path / "t.csv")


@pytest.mark.parametrize("item", [["query", "docid"], ["docid", "query"]])
def test_the_ground_truth_of_pairs_is_qrels(tmp_path, write, item):
    votes = write("votes.csv", "query,docid,a,b,c\nx|y,007,1,1,0\nx\\,|d,2,2,2\n")
    raters.summarise(votes, "raters", item=item).save(tmp_path / "truth.csv", details=True)
    truth = ireval.read_qrels(tmp_path / "truth.csv")
    assert rows_of(truth) == [("x\\", "|d", 2), ("x|y", "007", 1)]


def test_merging_counts_conflicts():
    old, new = {"red lamp": {"a": 0, "b": 2}}, {"red lamp": {"a": 3}}
    with pytest.warns(Note, match="1 pair in conflict: 1 tied and got the lower.*--method first"):
        assert rows_of(raters.merge_qrels([old, new]))[0] == ("red lamp", "a", 0)
    with pytest.warns(Note, match="2 pairs in conflict: 1 got the commonest grade, and 1 tied"):
        raters.merge_qrels([old, new, {"red lamp": {"b": 1}}, {"red lamp": {"b": 1}}])
