"""ir_datasets, with the real library and no network."""

import json
import os
import pickle
import subprocess
import sys

import ir_datasets
import pytest
from ir_datasets.datasets.base import Dataset
from ir_datasets.formats import BaseQrels, TrecQrels, TsvQueries
from ir_datasets.formats.trec import TrecSubQrels
from ir_datasets.util import LocalDownload

import ireval
from ireval import InputError, raters
from ireval.loaders import datasets


class Offline(BaseQrels):
    def qrels_iter(self):
        raise ConnectionError("no route")


@pytest.fixture
def register(monkeypatch):
    def register(name, *parts):
        monkeypatch.setitem(ir_datasets.registry._registered, name, Dataset(*parts))
        return f"irds:{name}"

    return register


def test_a_local_dataset_with_query_text(register, write):
    qrels = TrecQrels(LocalDownload(write("q", "t 0 a 1\nu 0 b 1\n")), {})
    name = register(
        "local/plain", qrels, TsvQueries(LocalDownload(write("t", "t\ttrees\nu\tfish\n")))
    )
    run = {"t": ["a"], "u": ["x", "b"]}
    assert ireval.evaluate(name, run, "RR")["RR"] == 0.75
    assert ireval.evaluate(ir_datasets.load("local/plain"), run, "RR")["RR"] == 0.75
    assert ireval.explain(name, run).queries["text"].tolist() == ["fish", "trees"]
    assert ireval.compare([name], {"r": run}, "RR").means["query_set"][0] == "local/plain"


def test_subtopics_are_kept(register, write):
    name = register(
        "local/diverse", TrecSubQrels(LocalDownload(write("q", "t 1 a 1\nt 2 a 0\nt 2 b 1\n")), {})
    )
    assert ireval.evaluate(name, {"t": ["a"]}, "StRecall@1")["StRecall@1"] == 0.5


def test_clear_errors(register):
    with pytest.raises(InputError, match="Did you mean 'msmarco-passage/trec-dl-2019/judged'"):
        ireval.read_qrels("irds:msmarco-passage/trec-dl-2019/judgd")
    with pytest.raises(InputError, match=r"has no qrels.*irds:msmarco-passage/"):
        ireval.read_qrels("irds:msmarco-passage")
    with pytest.raises(InputError, match=r"could not download.*no route"):
        ireval.read_qrels(register("local/offline", Offline()))


def test_a_filled_home_and_the_official_measures(write, tmp_path):
    write("home/msmarco-passage/trec-dl-2019/qrels", "19335 Q0 a 1\n19335 Q0 b 2\n")
    run = write("run.txt", "19335 Q0 a 1 2 x\n19335 Q0 b 2 1 x\n")
    arguments = ["eval", "irds:msmarco-passage/trec-dl-2019/judged", run, "--format", "json"]
    environment = os.environ | {"IR_DATASETS_HOME": str(tmp_path / "home")}
    done = subprocess.run(
        [sys.executable, "-m", "ireval", *arguments],
        env=environment,
        capture_output=True,
        check=True,
    )
    means = {row["measure"]: row["value"] for row in json.loads(done.stdout)["means"]}
    assert means == pytest.approx({"nDCG@10": 0.8597, "RR(rel=2)": 0.5, "AP(rel=2)": 0.5}, abs=5e-5)


@pytest.fixture
def like(register, write):
    """A local dataset whose grades mean what those of a real one do."""

    def like(real, text):
        meanings = ir_datasets.load(real).qrels_defs()
        return register("local/like", TrecQrels(LocalDownload(write("q", text)), meanings))

    return like


def test_what_the_grades_of_every_dataset_mean():
    levels, excluding = {}, set()
    for name in ir_datasets.registry:
        if ir_datasets.registry[name].has_qrels():
            about = datasets.Dataset(ir_datasets.registry[name]).about()
            family = name.split("/")[0]
            if about["lowest_relevant"] > 1:
                levels[family] = about["lowest_relevant"]
            if about["excluded_grade"] is not None:
                excluding.add((family, about["excluded_grade"]))
    from_two = ["clinicaltrials", "codec", "kilt", "msmarco-passage", "msmarco-passage-v2"]
    assert levels == {"antique": 3, **dict.fromkeys(from_two, 2)}
    assert excluding == {("bright", -100)}


@pytest.mark.parametrize(
    ("real", "level"), [("antique/test", 3), ("msmarco-passage-v2/trec-dl-2022", 2)]
)
def test_the_relevance_level_of_a_dataset(like, real, level):
    name, run = like(real, "t 0 a 1\nt 0 b 2\nt 0 c 3\n"), {"t": ["a", "b", "c"]}
    result = ireval.evaluate(name, run)
    assert (result[f"RR(rel={level})"], result.notes) == (1 / level, [])
    with pytest.warns(ireval.Note, match=f"count as relevant in RR. Give --rel {level}"):
        assert ireval.evaluate(name, run, ["RR", "nDCG"])["RR"] == 1
    assert f"RR(rel={level})@10" in ireval.explain(name, run).settings["measures"]
    stated = ireval.evaluate(name, run, rel=1)
    assert (stated["RR"], stated.notes) == (1, [])


@pytest.mark.filterwarnings("ignore::ireval.Note")
def test_excluded_documents_leave_the_ranking(like, write):
    name = like("bright/aops", "t 0 g 1\nt 0 x -100\nt 0 y -100\nu 0 g 1\n")
    run = {"t": {"x": 4, "y": 3, "g": 2, "z": 1}, "u": {"x": 2, "g": 1}}
    path = write(
        "run.txt", "t Q0 x 1 4 r\nt Q0 y 2 3 r\nt Q0 g 3 2 r\nu Q0 x 1 2 r\nu Q0 g 2 1 r\n"
    )
    matrix = ireval.Run.from_matrix(
        [[3, 2, 1], [3, 1, 2]], query_ids=["t", "u"], doc_ids=list("xyg")
    )
    for source in run, path, matrix, pickle.loads(pickle.dumps(ireval.read_run(run))):
        qrels = pickle.loads(pickle.dumps(ireval.read_qrels(name)))
        result = ireval.evaluate(qrels, source, "RR", depth=2)
        assert result["RR"] == 0.75
        assert "2 documents removed" in result.notes[0]
    assert ireval.evaluate(name, run, "nDCG@10", queries=["t"])["nDCG@10"] == 1
    assert ireval.evaluate(name, {"t": ["x", "t", "g"]}, "RR", ignore_self=True)["RR"] == 0.5
    assert ireval.compare(name, {"a": run, "b": path}, "RR").means["value"].tolist() == [0.75] * 2
    assert ireval.explain(name, run, query="t").rankings["doc_id"].tolist() == ["g", "z"]
    pool = raters.pool({"r": run}, qrels=name, depth=2)
    assert sorted(pool.pairs["doc_id"]) == ["x", "z"]
    assert "grade -100" in pool.notes[0]


@pytest.mark.parametrize("score", [ireval.evaluate_all, ireval.compare])
def test_exclusions_are_stated_whichever_set_has_them(like, score):
    sets = {"plain": {"t": {"g": 1}}, "aops": like("bright/aops", "t 0 g 1\nt 0 x -100\n")}
    result = score(sets, {"a": {"t": ["x", "g"]}, "b": {"t": ["g"]}}, "RR")
    assert result.settings["exclusions"] == ["aops"]
    for format in "table", "csv":
        assert "excluded documents removed (aops)" in " ".join(result.render(format).split())


@pytest.mark.parametrize(
    ("real", "best_first", "name"),
    [
        ("cranfield", "abcd", "nDCG(gains={1:4,2:3,3:2,4:1})@10"),
        ("antique/test", "dcb", "nDCG(gains={1:0,2:1,3:2,4:3})@10"),
    ],
)
def test_the_default_has_the_gains_of_the_dataset(register, write, real, best_first, name):
    file = LocalDownload(write("q", "t 0 a 1\nt 0 b 2\nt 0 c 3\nt 0 d 4\n"))
    source = register(real, TrecQrels(file, ir_datasets.load(real).qrels_defs()))
    run = {"t": list(best_first)}
    assert ireval.evaluate(source, run)[name] == 1
    assert name in ireval.explain(source, run).settings["measures"]
    with pytest.warns(ireval.Note, match="the grades are the gains in nDCG@10") as notes:
        assert ireval.evaluate(source, run, "nDCG@10")["nDCG@10"] < 1
    assert name in str(notes[0].message)

    for qrels in source, ireval.read_qrels(source):
        result = ireval.evaluate(qrels, {"t": ["d", "a"]}, grades="1=1,2=0,3=0,4=0")
        assert (result["RR"], result.notes) == (0.5, [])
        assert "nDCG@10" in result.means


def test_new_grades_drop_the_level_from_the_official_measures(like, monkeypatch):
    official = ("nDCG@10", "RR(rel=2)", "AP(rel=2,judged_only=True)", "R(rel=2)@5")
    monkeypatch.setattr(datasets.Dataset, "official_measures", lambda self: official)
    name = like("msmarco-passage/trec-dl-2019", "t 0 a 1\nt 0 b 2\n")
    result = ireval.evaluate(name, {"t": ["a", "b"]}, grades="1=0,2=1")
    assert list(result) == ["nDCG@10", "RR", "AP(judged_only=True)", "R@5"]
    assert result["RR"] == 0.5


def test_only_gains_that_keep_the_order_of_the_grades_allow_ties(register, write):
    qrels = TrecQrels(LocalDownload(write("q", "t 0 a 1\nt 0 b 2\n")), {})
    run, antique = {"t": {"a": 1, "b": 1}}, register("antique/test", qrels)
    assert ireval.evaluate(antique, run, ties="best").means.iloc[0] == 1
    assert ireval.evaluate(antique, run, ties="worst").means.iloc[0] == pytest.approx(0.6309, 1e-4)
    with pytest.raises(InputError, match="gives no bound"):
        ireval.evaluate(register("cranfield", qrels), run, ties="best")
