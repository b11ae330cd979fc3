"""ir_datasets, with the real library and no network."""

import json
import os
import subprocess
import sys

import ir_datasets
import pytest
from ir_datasets.datasets.base import Dataset
from ir_datasets.formats import BaseQrels, TrecQrels, TsvQueries
from ir_datasets.formats.trec import TrecSubQrels
from ir_datasets.util import LocalDownload

import ireval
from ireval import InputError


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
