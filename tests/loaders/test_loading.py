"""Every ordinary source scores as the clean TREC file does, and a doubtful one is named."""

import bz2
import dataclasses
import gzip
import io
import json
import lzma
import random
import tracemalloc
from collections import namedtuple
from types import SimpleNamespace

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from ireval import InputError, Note, evaluate, read_qrels, read_run
from ireval.sources import files, json_files
from tests import generated

Hit = namedtuple("Hit", "score docid")
MEASURES = ["AP", "nDCG@5", "Bpref", "NumRet", "Judged@10"]
QRELS_LAYOUTS = {
    "trec": ("", "{q} 0 {d} {g}\n"),
    "aligned": ("\ufeff# note\n\n", "  {q:12}\t Q0  {d:8} {g}  \r\n"),
    "cr": ("", "{q} 0 {d} {g}\r"),
    "cr cr lf": ("", "{q} 0 {d} {g}.0\r\r\n"),
    "three columns": ("", "{q}\t{d}\t{g}\n"),
    "ntcir": ("", "{q} {d} L{g}\n"),
    "beir": ("query-id\tcorpus-id\tscore\n", "{q}\t{d}\t{g}\n"),
    "header": ("topic iter docno rel\n", "{q} 0 {d} {g}\n"),
    "text": ("qid,docid,text,label\n# a, b, c, d\n", '{q},{d},"x\n# heading",{g}\n'),
    "short header": ("query-id\tcorpus-id\tscore\n", "{q}\t0\t{d}\t{g}\n"),
    "unknown header": ("qid zero item_name how_good\n", "{q} 0 {d} {g}\n"),
    "pyterrier": (",qid,docno,label,iteration\n", "7,{q},{d},{g},0\n"),
    "spreadsheet": ("My qrels;;;\n;;;\nRelevance;Doc ID;Query ID;\n", '{g},0;"{d}"; {q} ;\n;;;\n'),
    "bare csv": ("", "{q}, {d}, {g}\n"),
    "json lines": ("", '{{"q_id": "{q}", "doc_id": "{d}", "score": {g}}}\n'),
}
RUN_LAYOUTS = {
    "trec": ("", "{q} Q0 {d} {r} {s} tag\n"),
    "tabs": ("", "{q}\tQ0\t{d}\t{r}.0\t{s:e}\tmy long tag\n"),
    "no tag": ("", "{q} 0 {d} {z} {s}\n"),
    "decimal commas": ("", "{q} Q0 {d} {r} {c} tag\n"),
    "ranks": ("", "{q}\t{d}\t{r}\n"),
    "scores": ("", "{q} {d} {s}\n"),
    "four columns": ("", "{q} {d} {r} {s}\n"),
    "header": ("Query ID Q0 Doc ID Rank Score Tag\n", "{q} Q0 {d} {r} {s} tag\n"),
    "pyterrier": ("qid,docid,docno,rank,score,query\n", '{q},5,{d},{z},{s},"a, ""b""\nc"\n'),
    "empty ranks": ("qid,docno,rank,score\n", "{q},{d},,{s}\n"),
    "many headers": ("", "qid Q0 docid rank score tag\n{q} Q0 {d} {r} {s} tag\n"),
    "semicolons": ("SCORE;DOC_ID;QUERY_ID\r\n", "{c};{d};{q}\r\n"),
    "bare csv": ("", "{q},Q0,{d},{r},{s},tag\n"),
    "json lines": ("", '{{"query_id": "{q}", "doc_id": "{d}", "score": {s}, "x": [1]}}\n\n'),
}


def texts(qrels, run):
    def run_line(line, q, d, r, s):
        return line.format(q=q, d=d, r=r, z=r - 1, s=s, c=str(s).replace(".", ","))

    judged, ranked = generated.qrels_rows(qrels), generated.run_rows(run)
    return (
        {
            name: head + "".join(line.format(q=q, d=d, g=g) for q, d, g in judged)
            for name, (head, line) in QRELS_LAYOUTS.items()
        }
        | {"json": json.dumps(qrels), "pretty": json.dumps(qrels, indent=2)},
        {
            name: head + "".join(run_line(line, *row) for row in ranked)
            for name, (head, line) in RUN_LAYOUTS.items()
        }
        | {
            "json": json.dumps(run),
            "lists": json.dumps({q: generated.ranked(run[q]) for q in run}),
        },
    )


def scores(qrels, run, **options):
    return evaluate(qrels, run, MEASURES, **options).per_query.to_dict()


@pytest.mark.parametrize("seed", range(3))
def test_every_text_layout_scores_alike(seed, write, monkeypatch):
    qrels, run = generated.case(seed, grades=(0, 0, 1, 2))
    expected = scores(qrels, run)
    monkeypatch.setattr(files, "BLOCK_BYTES", [1 << 20, 500, 90][seed])
    packers = [bytes, gzip.compress, bz2.compress, lzma.compress]
    for side, layouts in enumerate(texts(qrels, run)):
        for number, (name, text) in enumerate(layouts.items()):
            path = write("file", packers[(number + seed) % 4](text.rstrip("\r\n").encode()))
            assert scores(*[(path, run), (qrels, path)][side]) == expected, name


def test_every_python_source_scores_alike(write):
    qrels, run = generated.case(0)
    expected = scores(qrels, run)
    rows = [(q, d, s) for q, d, _, s in generated.run_rows(run)]
    frame = pd.DataFrame(rows, columns=["query_id", "doc_id", "score"])
    path = write("run.txt", generated.run_text(run))
    fields, docs = list(frame.columns), frame["doc_id"].tolist()
    with open(path) as text, open(path, "rb") as binary:
        lists = {q: [(d, own[d]) for d in generated.ranked(own)] for q, own in run.items()}
        for source in [
            text,
            binary,
            io.BytesIO(gzip.compress(path.read_bytes())),
            rows,
            iter(rows),
            map(namedtuple("Scored", fields)._make, rows),
            list(map(dataclasses.make_dataclass("Scored", fields), *zip(*rows, strict=True))),
            frame,
            frame.astype({"query_id": "category", "doc_id": object, "score": "Float32"}),
            frame.set_index(["query_id", "doc_id"]),
            frame.to_dict("records"),
            frame.to_dict("list"),
            frame.to_dict() | {"score": frame["score"][::-1]},
            frame.to_records(),
            io.StringIO(frame.to_json()),
            frame.groupby("query_id")["doc_id"].apply(list),
            {q: own.items() for q, own in run.items()},
            pl.DataFrame(frame.to_dict("list")).cast({"doc_id": pl.Categorical}).lazy(),
            pl.DataFrame(frame.to_dict("list")),
            pa.table(frame),
            pa.table(frame).set_column(1, "doc_id", pa.chunked_array([docs[:3], [], docs[3:]])),
            pa.table(frame).to_reader(max_chunksize=7),
            duckdb.sql("select query_id, doc_id, score::decimal(9, 2) as score from frame"),
            {q: [{"corpus_id": d, "score": s} for d, s in own] for q, own in lists.items()},
            {q: [Hit(s, d) for d, s in own] for q, own in lists.items()},
            {q: [SimpleNamespace(docid=d, score=s) for d, s in o] for q, o in lists.items()},
            {q: list(own.items()) for q, own in run.items()},
            {q: np.array(generated.ranked(own)) for q, own in reversed(run.items())},
        ]:
            assert scores(qrels, source) == expected, type(source)


def test_ids_from_python():
    assert evaluate({"1": {"7": 1}}, {1: {7: np.float32(1)}}, "RR")["RR"] == 1
    assert evaluate({np.int64(1): {7, 2**70}}, {"1": ["007", str(2**70), 7]}, "RR")["RR"] == 0.5
    frame = pd.DataFrame({"qid": [1, 1], "docno": [7, 8], "score": [1, 2]})
    assert evaluate({"1": {"7": 1}}, frame, "RR")["RR"] == 0.5
    result = evaluate({"a": {"x": 1}, "b": {"x": 1}, "c": {}}, {"b": {}, "a": {"x": 1}}, "RR")
    assert result.per_query["RR"].to_dict() == {"a": 1, "b": 0}


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (pd.DataFrame({"qid": [1.0], "docno": ["a"], "score": [1]}), "Load the ids as text"),
        (
            pd.DataFrame({"qid": ["1", "1"], "docno": ["a", None], "score": [1, 2]}),
            "row 1: the document id is missing",
        ),
        (pd.DataFrame({"qid": ["1"], "docno": ["a"], "score": [np.nan]}), "row 0: the score"),
        (pd.DataFrame({"qid": [], "docno": [], "score": []}), "no rows"),
        ({"1": {7.0: 1}}, "Load the ids as text"),
        ({"1": {"a": None}}, "query '1' has no number as the score of document 'a'"),
        ({"1": {"a": {"b": 1}}}, "no number"),
        ({"1": {7: 1, "7": 2}}, "ranked twice"),
        ({"1": {"a", "b"}}, "has no order"),
        ({"1": [{"title": "a", "score": 1}]}, "one field that holds the doc_id"),
        ({"1": [{"docid": "a", "score": 1}, {"docid": "b"}]}, "fields of the first"),
        ({"1": [{"docid": "a", "score": 1}, {"docid": "a", "score": 0}]}, "ranked twice"),
        ({"1": {"7": 1, 7: 2}}, "ranked twice"),
        ({"1": {"a": 1}, 1: {"a": 2}}, "ranked twice"),
        ({"1": "abc"}, "must have a dict or a list"),
        ({"1": ["a"], "2": {"a": 1}}, "an earlier one has a list"),
        ({"1": {"\ud800": 1}}, "cannot be read"),
        ([("1", "a", 1.0), ("1", "b")], "every row must have the fields"),
        (None, "expected a path"),
        ({}, "no rows"),
    ],
)
def test_faults_in_python_sources(run, message):
    with pytest.raises(InputError, match=message):
        evaluate({"1": {"a": 1}}, run)


def test_marks_comments_and_ids_that_look_like_other_things(write):
    qrels = write("q", "\ufefft 0 ash 1\nt 0 elm 1\nt 0 oak 1\n")
    assert evaluate(qrels, {"t": ["ash"]}, "AP")["AP"] == 1 / 3
    qrels = write("q", "# note\nt 0 ash#2 1\n# note")
    run = write("r", "# note\nt Q0 ash#1 1 2 x\nt Q0 ash#2 2 1 x\n# note")
    assert evaluate(qrels, run, "AP")["AP"] == 0.5
    ids = ["007", "7", "NA", "12e34", "null", '"a', "x^", "a,b", "é\u00a0b"]
    text = "".join(f"{each} 0 {each} 1\n" for each in reversed(ids))
    assert read_qrels(write("q", text)).to_dict() == {each: {each: 1} for each in ids}


GOOD = "t1 Q0 ash 1 3 sys\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD + "t1 Q0 oak 5 7 1.0 sys\n", "line 2: expected 6 fields, but found 7"),
        (GOOD + "t1 Q0 oak 2 2\nt1 Q0 a b 3 1 sys\n", "line 2: expected 6 fields, but found 5"),
        (GOOD + "t1 Q0  oak 2 2\n", "line 2: expected 6 fields, but found 5"),
        (GOOD + "t1 Q0 o\x0bk 2 2 sys\n", "line 2: expected 6 fields, but found 7"),
        ("My run\n" + GOOD * 3, "line 1: .*title"),
        ("t1 Q0 ash 1 nan sys\nt1 Q0 elm 2 2 sys\n", "line 1: the score must be a number"),
        (GOOD + "\nt1 Q0 elm 2 2 sys\nt1 Q0 ash 3 1 sys\n", "line 4: .*'ash'.*line 1"),
        (GOOD + "t2 Q0 elm 2 2 sys\nt1 Q0 ash 3 1 sys\n", "line 3: .*'ash'.*line 1"),
        ("t1 Q0 ash 0.93 1 sys\n", "line 1: the rank must be a whole number"),
        ("t1 Q0 a 1 1 0.9 x\nt1 Q0 a 2 2 0.8 x\n", "an id may have a blank"),
        ("t1 Q0 a 1 1,250 x\nt1 Q0 b 2 999 x\n", "line 1: .*thousands"),
        (GOOD + "t1 Q0 elm 2 0x10 sys\n", "line 2: the score must be a number"),
        ('{"qid": 1, "docid": "a", "score": 1}\n{"qid": 1, "docid": NaN, "score": 2}', "line 2"),
        ('{"qid": 1, "docid": "a", "score": 9, "score": 4}', "line 1: 'score' is given twice"),
        ("t1 ash 3\nt1 elm 2\n", "a rank or a score"),
        ("t1 b 7\nt1 c 8\nt1 a 20\n", "a rank or a score"),
        ("1 Q0 a 9 1 t\n1 Q0 b 5 2 t\n", "more than one layout"),
        ("topic Q0 thing score rank tag\n1 Q0 a 2 1 t\n", "which column holds the doc_id"),
        ("t1 0 ash 1\nt1 0 elm 0\n", "looks like qrels"),
        ("qid,docno,label\nt1,a,1\n", "swapped"),
        ("qid,doc_id,pid,score\nt1,a,b,1\n", "which column holds the doc_id"),
        ("qid,docno,score\nt1,a,\n", "line 2: the score is missing"),
        ("qid,docno,score\nt1,a,1\nTotal,1,1\n", "line 3: .*totals row"),
        ('{"t1": {"a": 1, "a": 2}}', "ranked twice"),
        ('{"t1": {"a": 1},\n "t2": {"a" 2}}', "line 2: this is not valid JSON"),
        ('{"t1": {"a": 1}} x', "not valid JSON"),
        ('{"t1": ' + "[" * 100000, "limit of 64"),
        ("# only a comment\n", "no data"),
        ("qid docno score\n", "no data"),
    ],
    ids=lambda value: repr(value[:40]),
)
def test_faults_in_runs(write, text, message):
    with pytest.raises(InputError, match=f"run.txt.*{message}"):
        read_run(write("run.txt", text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t1 0 ash 1\nt1 0 ash 0\n", "line 2: .*grade 0.*grade 1 on line 1"),
        ("qid,docid,\n1,a,1\n1,b,0\n", "which column holds the relevance"),
        ("qid,docid,0\n1,a,1\n1,b,0\n", "which column holds the relevance"),
        ("0,1,2\n1,a,1\n", "pandas' header"),
        ("query,doc,label\n#metoo,a,1\ncats,b,1\n", "line 2: this may be a comment or a row"),
        (
            '{"qid": 1, "docid": 1}\n' * 300 + '{"qid": 1, "docid": 2, "rel": 0}\n',
            "line 301: the first lines lack 'rel'",
        ),
        ("t1 0 ash inf\n", "line 1: the grade must be a number"),
        (GOOD, "swapped"),
        ("".join(f"t1 d{n} {n}\n" for n in range(1, 11)), "swapped"),
        ("t1 17 1 0.9\nt1 4 2 0.8\n", "swapped"),
        ("1 28 0 0.0\n1 35 0 0.0\n", "is no usual layout"),
        ("t1 0 1234\nt2 0 5678\n", "is no usual layout"),
        ("t1 ash\t1\nt1 elm\t1\n", "tabs and blanks"),
        (
            "qid,docno,verdict\nt1,a,0\n",
            "which column holds the relevance.*\\n.*\\n.*\\n.*'verdict'",
        ),
        ("a,b,c\nt1,d,0\n", "which column holds the query_id"),
        ("frage,antwort\n1,2\n3,4\n", "which column holds the query_id"),
        ("qid,docno,rank,score\nt1,a,1,0.5\n", "swapped"),
    ],
    ids=lambda value: repr(value[:40]),
)
def test_faults_in_qrels(write, text, message):
    with pytest.raises(InputError, match=f"qrels.txt.*{message}"):
        read_qrels(write("qrels.txt", text))


def test_swapped_dicts_are_recognised():
    run, qrels = {"t": {f"d{n}": 30.5 - n for n in range(25)}}, {"t": {"d3": 1}}
    with pytest.raises(InputError, match="swapped"):
        evaluate(run, qrels)
    with pytest.raises(InputError, match="swapped"):
        evaluate({"t": {"a": 13.2, "b": 12.1, "c": 3.3, "d": 1.5}}, qrels)
    with pytest.raises(InputError, match="swapped"):
        evaluate(read_run(run), read_qrels(qrels))


def test_repeats(write):
    run = write("r", "t Q0 ash 1 3 x\nt Q0 elm 2 2 x\nt Q0 ash 3 1 x\n")
    for order in None, "rank", "ascending":
        result = evaluate(
            {"t": {"ash": 1}}, read_run(run, duplicates="best"), "AP NumRet", order=order
        )
        assert dict(result) == {"AP": 1, "NumRet": 2}
    assert len(read_qrels(write("q", "t 0 ash 1\nt Q0 ash 1\n"))) == 1
    best = read_qrels(write("q", "t 0 ash 0\nt 0 ash 2\nt 0 ash 1\n"), duplicates="best")
    assert best.to_dict() == {"t": {"ash": 2}}
    rounds = read_qrels(write("q", "t 1 ash 0\nt 2 ash 1\nt 2 elm 0\n"))
    assert evaluate(rounds, {"t": ["ash"]}, "StRecall@1")["StRecall@1"] == 1
    assert evaluate(rounds, {"t": ["ash"]}, "AP", duplicates="best")["AP"] == 1
    with pytest.raises(InputError, match=r"line 2: .*line 1"):
        evaluate(rounds, {"t": ["ash"]}, "AP")


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("t1 a 2 x y\n", "query_id doc_id relevance - -"),
        ("2,a,t1\n", "label,docno,qid"),
        ("x y z\nt1 a 2\n", ["query_id", "doc_id", "relevance"]),
        ("Frage;Text;Note\nt1;a;2\n", {"query_id": "Frage", "doc_id": "Text", "relevance": "Note"}),
        ("Frage,docno,Note\nt1,a,2\n", {"Frage": "query_id", "Note": "relevance"}),
        ("my topic,docno,label,Note\nt1,a,0,2\n", "query_id=my topic, relevance=Note"),
    ],
)
def test_columns(write, text, columns):
    assert read_qrels(write("q", text), columns).to_dict() == {"t1": {"a": 2}}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("query_id doc_id", "name 2 columns, but there are 3"),
        ("query_id doc_id relevanse", "Did you mean 'relevance'"),
        ("doc_id query_id relevance", "the header calls it query_id"),
        ("relevance=nothing", "no column is named 'nothing'"),
    ],
)
def test_wrong_columns(write, columns, message):
    with pytest.raises(InputError, match=message):
        read_qrels(write("q", "qid,docno,label\nt1,a,2\n"), columns)


ODD = {
    "qrels.conflicting-duplicates.txt": ("line 5453: .*line 42", {"duplicates": "best"}),
    "run.duplicates-zero-scores.res": ("line 2: .*line 1", {"duplicates": "best"}),
    "run.truncated-last-line.txt": ("line 200", None),
    "qrels.prels-5col.txt": ("  5: ", {"columns": "query_id doc_id relevance - -"}),
    "run.multi-system.csv": ("query_number", {"columns": "- query_id doc_id rank score"}),
    "qrels.cisi.rel": ("  4: ", {"columns": "query_id doc_id - -"}),
}
WITH_HEADER = ("beir-header", "bom-2col", "pandas-index", "with-header", "header-NF")


def test_files_as_people_saved_them(data):
    for path in (data / "odd-files").iterdir():
        read = read_qrels if path.name.startswith("qrels") else read_run
        if path.name in ODD:
            message, remedy = ODD[path.name]
            with pytest.raises(InputError, match=message):
                read(path, duplicates="best" if "multi-system" in path.name else "error")
            assert not remedy or len(read(path, **remedy | {"duplicates": "best"})) > 50
        elif "json" in path.name:
            assert read(path).to_dict() == json.loads(path.read_text())
        else:
            lines = {tuple(line.split()) for line in path.read_text().splitlines()} - {()}
            assert len(read(path)) == len(lines) - any(n in path.name for n in WITH_HEADER), path
    assert set(read_qrels(data / "odd-files/qrels.bom-2col.csv").to_pandas()["relevance"]) == {1}
    assert read_qrels(data / "odd-files/qrels.ntcir-L.txt").to_pandas()["relevance"][0] == 2


@pytest.mark.parametrize("seed", range(8))
def test_damage_gives_a_result_or_an_input_error(seed, tmp_path):
    rng = random.Random(seed)
    qrels, run = generated.case(seed, queries=3, grades=(0, 1, 2))
    read_run(run).write(tmp_path / "run.parquet")
    samples = [
        (side, text.encode()) for side, own in enumerate(texts(qrels, run)) for text in own.values()
    ]
    samples += [(1, gzip.compress(samples[-3][1])), (1, (tmp_path / "run.parquet").read_bytes())]
    junk = [b"", *map(str.encode, '\n\r\t ",;#{}[]:\\-.0e\0é'), b"\xff", b"nan", b"1e999", b"\n\n"]
    outcomes = set()
    for side, sample in samples * 4:
        data = bytearray(sample)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(min(len(data), rng.choice([30, 10**6])) + 1)
            data[at : at + rng.choice([0, 0, 1, 1, 9, 10**6])] = rng.choice(junk)
        try:
            outcomes.add(type(scores(*[(io.BytesIO(data), run), (qrels, io.BytesIO(data))][side])))
        except InputError:
            outcomes.add(InputError)
    assert outcomes == {dict, InputError}


@pytest.mark.parametrize("extension", ["gz", "bz2", "xz", "zst"])
def test_a_truncated_archive_is_an_error(tmp_path, extension):
    run, path = read_run(generated.case(0, queries=300)[1]), tmp_path / f"run.txt.{extension}"
    run.write(path)
    assert len(read_run(path)) == len(run)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(InputError, match="cut short or damaged"):
        read_run(path)


@pytest.mark.parametrize(
    ("start", "filler", "message"),
    [(b"", b"a", "limit of 1 MiB"), (b"", b"\0", "binary"), (b'{"q": {', b" ", "JSON is larger")],
)
def test_limits_are_met_in_little_memory(write, monkeypatch, start, filler, message):
    monkeypatch.setattr(json_files, "MAX_JSON_BYTES", 50 << 20)
    path = write("big.gz", gzip.compress(start) + gzip.compress(filler * (1 << 20), 1) * 200)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read_run(path)
        assert tracemalloc.get_traced_memory()[1] < 30 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["x.txt", "x.json", "x.jsonl", "x.parquet", "x.json.gz"])
def test_writing_loses_nothing(tmp_path, write, name):
    path = tmp_path / name
    qrels, run = generated.case(0, grades=(-1, 0, 0.1 + 0.2, 2))
    run["q"] = {"é": 1 / 3, "b": 1e-300}
    for read, content in (read_qrels, qrels), (read_run, run), (read_run, {"t": {"a": 1, "b": 1}}):
        read(content).write(path)
        assert read(path).to_dict() == content
    subtopics = read_qrels(generated.by_subtopic(0)[0], "query_id subtopic_id doc_id relevance")
    distances = read_run(write("d", "t Q0 a 1 0.1 x\nt Q0 b 2 0.2 x\n"))
    for read, loaded in (read_qrels, subtopics), (read_run, distances):
        loaded.write(path)
        assert read(path).to_polars().equals(loaded.to_polars())
    read_run({"t": ["b", "c", "a"]}).write(path)
    assert evaluate({"t": {"a": 1}}, path, "RR")["RR"] == 1 / 3


def test_what_a_format_cannot_hold_is_said(tmp_path, write):
    path = write("out.txt", "before")
    for qrels in {"t": {"a b": 1}}, {"#t": {"a": 1}}, {"t": {"": 1}}:
        with pytest.raises(InputError, match="TREC text cannot hold"):
            read_qrels(qrels).write(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["before"]
    distances = read_run(write("d", "t Q0 a 1 0.1 x\nt Q0 b 2 0.2 x\n"))
    with pytest.raises(InputError, match="order"):
        distances.to_dict()
    assert distances.to_dict("ascending") == {"t": {"a": -0.1, "b": -0.2}}
    with pytest.warns(Note, match="leaves out the subtopics"):
        read_qrels(write("q", "t 1 ash 1\nt 2 ash 1\n")).to_dict()
