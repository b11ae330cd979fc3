"""One way to give inputs, and one contract for results."""

import fnmatch
import json
import ntpath
import subprocess
import sys
from collections import namedtuple
from collections.abc import Mapping
from types import SimpleNamespace

import pandas as pd
import pytest

import ireval
from ireval import InputError, raters
from ireval.loaders import names
from ireval.loaders.names import files_by_name, without_placeholders
from tests import generated
from tests.conftest import ROOT

QRELS, RUN = generated.case(0)
ROWS = [(q, d, s) for q, d, _, s in generated.run_rows(RUN)]
FRAME = pd.DataFrame(ROWS, columns=["query_id", "doc_id", "score"])
RUNS = {
    "dicts": RUN,
    "lists": {query: generated.ranked(own) for query, own in RUN.items()},
    "pairs": {query: list(own.items()) for query, own in RUN.items()},
    "hits": {
        q: [{"id": d, "score": o[d], "text": ""} for d in generated.ranked(o)]
        for q, o in RUN.items()
    },
    "tuples": ROWS,
    "named tuples": list(map(namedtuple("Row", FRAME.columns)._make, ROWS)),
    "records": FRAME.to_dict("records"),
    "columns": FRAME.to_dict("list"),
    "columns by index": FRAME.to_dict(),
    "frame": FRAME,
    "series": FRAME.groupby("query_id")["doc_id"].apply(list),
    "loaded": ireval.read_run(RUN),
}


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
@pytest.mark.parametrize("qrels", [QRELS, generated.qrels_rows(QRELS)], ids=["dicts", "tuples"])
def test_what_evaluate_takes_works_everywhere(qrels, run):
    expected = pytest.approx(ireval.evaluate(QRELS, RUN, "P@5")["P@5"])
    assert ireval.curves(qrels, run)["run"]["P@5"] == expected
    assert ireval.evaluate_all(qrels, run, "P@5")["qrels"]["run"]["P@5"] == expected
    assert ireval.explain(qrels, run, measures="P@5").ranges["value"][0] == expected
    assert ireval.check(qrels, run).ok
    for runs in run, [run, run], {"a": run, "b": run}, {"a": {"qrels": run}}:
        assert set(ireval.compare(qrels, runs, "P@5").means["value"].map(expected.__eq__)) == {True}
    assert ireval.compare({"x": qrels}, run, "P@5").settings["query_sets"] == ["x"]
    assert len(raters.pool(run, 3, qrels).pairs) == len(raters.pool(RUN, 3, QRELS).pairs)
    assert raters.merge_qrels([qrels, qrels]).to_dict() == QRELS


def test_eval_takes_query_sets(command, monkeypatch):
    monkeypatch.chdir(ROOT)
    arguments = "qrels/{set}.txt", "runs/{set}/{system}.txt"
    means = json.loads(command("eval", *arguments, "-m", "AP", "--format", "json").stdout)["means"]
    assert len(means) == 8
    for row in means:
        paths = (each.format(set=row["query_set"], system=row["system"]) for each in arguments)
        assert row["value"] == ireval.evaluate(*paths, "AP")["AP"]
    assert "dense on forum" in command("check", *arguments).stdout
    with pytest.raises(InputError, match="one query set"):
        ireval.curves(*arguments)


@pytest.mark.parametrize("pattern", ["C:/runs/dl19/{system}.txt", r"C:\runs\dl19\{system}.txt"])
def test_patterns_on_windows(monkeypatch, pattern):
    files = [r"C:\runs\dl19\bm25.txt", r"C:\runs\dl19\tasb.TXT", r"C:\runs\dl20\other.txt"]

    def glob(wanted):
        return [
            f for f in files if fnmatch.fnmatchcase(ntpath.normcase(f), ntpath.normcase(wanted))
        ]

    monkeypatch.setattr(names, "paths", SimpleNamespace(**vars(ntpath) | {"isfile": bool}))
    monkeypatch.setattr(names, "glob", glob)
    assert files_by_name(pattern, "{system}") == {"bm25": files[0], "tasb": files[1]}
    assert without_placeholders(r"runs\{set}\bm25.txt") == "runs/bm25.txt"


def test_results_are_mappings_under_any_spelling():
    results = ireval.Evaluator(QRELS, ["P@10", "AP"]).many({"a": RUN, "b": RUN})
    result = results["a"]
    assert isinstance(result, Mapping)
    assert isinstance(results, Mapping)
    assert list(results) == ["a", "b"]
    assert result == results["b"] == {"P@10": result["P_10"], "AP": result.get("map")}
    assert ["precision@10" in result, "RR" in result, "nonsense" in result] == [True, False, False]
    assert list(result.values()) == result.means.tolist()
    pd.testing.assert_frame_equal(results.per_query.loc["b"], result.per_query)
    assert results.notes == [f"2 runs ('a', 'b'): {message}" for message in result.notes]


def test_one_query_of_qrels_and_runs():
    qrels, run = ireval.read_qrels(QRELS), ireval.read_run(ROWS)
    assert {query: qrels[query] for query in qrels.queries} == QRELS
    assert {query: run[query] for query in run.queries} == RUN
    assert ireval.Run.from_matrix([[1, 2], [3, 4]])[1] == {"0": 3, "1": 4}
    assert "none" not in run
    with pytest.raises(KeyError):
        run["none"]


def test_mypy_rejects_a_wrong_input_and_a_misspelt_choice(write):
    lines = [
        "import ireval, pandas, pathlib",
        "ireval.evaluate({'q': {'d': 1}}, pathlib.Path('run'), ['AP'], ties='best')",
        "ireval.compare('qrels', {'a': pandas.DataFrame(), 'b': ireval.read_run('b')}, 'AP')",
        "ireval.evaluate(3.5, 'run')",
        "ireval.evaluate('qrels', None)",
        "ireval.evaluate('qrels', 'run', object())",
        "ireval.evaluate('qrels', 'run', ties='bset')",
        "ireval.compare('qrels', 'runs/*', test='student')",
    ]
    path = write("user.py", "\n".join(lines))
    mypy = [sys.executable, "-m", "mypy", "--follow-imports=silent", path]
    printed = subprocess.run(mypy, cwd=ROOT, capture_output=True, text=True).stdout
    errors = [line.split(":") for line in printed.splitlines() if ": error:" in line]
    assert sorted({int(error[1]) for error in errors}) == [4, 5, 6, 7, 8], printed
