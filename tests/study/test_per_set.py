"""A relevance level and measures for each set, and systems that lack a set."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ireval
from ireval import InputError
from ireval.cli.scoring import evaluate as eval_command
from ireval.plots.figures import comparison_figure

RANDOM = np.random.default_rng(0)
DOCS = [f"d{i}" for i in range(8)]
QRELS = {
    name: {f"{name}{q}": {d: int(RANDOM.integers(3)) for d in DOCS} for q in range(12)}
    for name in "ab"
}
RUNS = {
    system: {
        name: {q: {d: float(RANDOM.random()) for d in DOCS} for q in QRELS[name]} for name in "ab"
    }
    for system in ("x", "y", "z")
}
PARTIAL = RUNS | {"y": {"b": RUNS["y"]["b"]}}


def rows(table, query_set):
    return table[table.query_set == query_set].reset_index(drop=True)


def alone(name, systems, measures, **options):
    runs = {system: RUNS[system][name] for system in systems}
    return ireval.compare({name: QRELS[name]}, runs, measures, **options)


def averaged(comparison):
    return list(dict.fromkeys(rows(comparison.means, "average").measure))


def test_each_set_is_as_if_compared_alone():
    both = ireval.compare(QRELS, RUNS, ["b:RR@5", "P@3", "nDCG(gains={2:5})@3"], rel={"a": 2})
    a = alone("a", RUNS, ["P@3", "nDCG(gains={2:5})@3"], rel=2)
    b = alone("b", RUNS, ["RR@5", "P@3", "nDCG(gains={2:5})@3"])
    for name, own in ("a", a), ("b", b):
        pd.testing.assert_frame_equal(rows(both.means, name), own.means)
        pd.testing.assert_frame_equal(rows(both.tests, name), own.tests)
    assert averaged(both) == ["P@3", "nDCG(gains={2:5})@3"]
    expected = (a.means.value.to_numpy() + b.means.value.to_numpy()[3:]) / 2
    assert rows(both.means, "average").value.to_numpy() == pytest.approx(expected)
    assert both.settings["rel"] == {"a": 2, "b": None}
    assert "The lowest relevant grade is 2 on a; 1 on b." in both.render("markdown")


@pytest.mark.parametrize(
    ("measures", "rel", "names"),
    [
        (["P@3"], {"*": 2}, ["P(rel=2)@3"]),
        (["P@3", "P(rel=2)@3"], {"a": 2}, ["P@3", "P(rel=2)@3"]),
        (["P@3", "P(rel=1)@3"], {"a": 2}, ["P@3", "P(rel=1)@3"]),
        (["P@3", "P(rel=1)@3"], {"b": 2}, ["P@3", "P(rel=1)@3"]),
        (["a:AP(rel=2)", "b:AP"], None, ["AP"]),
        (["a:AP", "b:RR"], None, []),
    ],
)
def test_the_average_takes_what_the_sets_share(measures, rel, names):
    assert averaged(ireval.compare(QRELS, RUNS, measures, rel=rel)) == names


@pytest.mark.parametrize(
    ("measures", "rel", "message"),
    [
        ("AP", {"c": 2}, "not one of the qrels"),
        (["AP", "c:RR"], None, "not one of the qrels"),
        ("a:AP", None, "no measure was given for"),
        ("AP", {"a": -1}, "rel must be"),
    ],
)
def test_mistakes_are_refused(measures, rel, message):
    with pytest.raises(InputError, match=message):
        ireval.compare(QRELS, RUNS, measures, rel=rel)


@pytest.mark.parametrize("y", [PARTIAL["y"], RUNS["y"]["b"]], ids=["by set", "one run"])
def test_a_system_may_lack_a_set(y):
    runs = RUNS | {"y": y}
    with pytest.raises(InputError, match="has no"):
        ireval.compare(QRELS, runs, "AP")
    partial = ireval.compare(QRELS, runs, "AP", allow_missing=True)
    without = ireval.compare(QRELS, {s: RUNS[s] for s in "xz"}, "AP")
    for name, whole in ("a", without), ("average", without), ("b", alone("b", RUNS, "AP")):
        pd.testing.assert_frame_equal(rows(partial.means, name), rows(whole.means, name))
        pd.testing.assert_frame_equal(rows(partial.tests, name), rows(whole.tests, name))
    assert partial.settings["systems"] == ["x", "y", "z"]
    assert any(note.startswith("y: no run for") for note in partial.notes)
    assert list(ireval.evaluate_all(QRELS, runs, "AP", allow_missing=True)["a"]) == ["x", "z"]


def test_seeds_lack_a_set_together(tmp_path):
    for name, seed in ("b", "x"), ("b", "y"):
        ireval.read_run(RUNS[seed][name]).write(tmp_path / f"{name}-{seed}.txt")
    runs = {"z": RUNS["z"], "s": str(tmp_path / "{set}-{seed}.txt")}
    means = ireval.compare(QRELS, runs, "AP", allow_missing=True).means
    assert list(means[means.system == "s"].query_set) == ["b"]
    ireval.read_run(RUNS["x"]["a"]).write(tmp_path / "a-x.txt")
    with pytest.raises(InputError, match="other seeds"):
        ireval.compare(QRELS, runs, "AP", allow_missing=True)


def test_gates_follow_each_set():
    options = {"rel": {"a": 2}, "allow_missing": True, "fail_if_worse": 0, "gate": "unproven"}
    limits = {"RR": 2, "P@3": 2}
    both = ireval.compare(
        QRELS, PARTIAL, ["b:RR", "P@3"], baseline="x", fail_below=limits, **options
    )
    gate = {"baseline": "x", "fail_if_worse": 0, "gate": "unproven"}
    a = alone("a", "xz", "P@3", rel=2, fail_below={"P@3": 2}, **gate)
    b = alone("b", "xyz", ["RR", "P@3"], fail_below=limits, **gate)
    assert a.failures
    assert both.failures == a.failures + b.failures
    with pytest.raises(InputError, match="cannot be checked"):
        ireval.compare(QRELS, PARTIAL, "AP", baseline="y", **options)


def test_plots_draw_what_exists():
    comparison = ireval.compare(QRELS, PARTIAL, ["P@3", "b:RR"], rel={"a": 2}, allow_missing=True)
    assert len(comparison_figure(comparison, "differences").axes) == 4
    for measure, labels in (None, ["a: P(rel=2)@3", "b", "average"]), ("RR", ["b"]):
        ax = ireval.plots.intervals(comparison, measure)
        assert [text.get_text() for text in ax.get_legend().get_texts()] == labels
        assert len(ax.get_yticks()) == 3


def test_the_shell_and_plans_agree_with_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        ireval.read_qrels(QRELS[name]).write(f"{name}.qrels")
    for system, own in PARTIAL.items():
        for name, run in own.items():
            ireval.read_run(run).write(f"{system}-{name}.run")
    (tmp_path / "plan.toml").write_text(
        'qrels = "{set}.qrels"\nruns = "{system}-{set}.run"\nmeasures = ["P@3", "b:RR"]\n'
        'primary = "b:RR"\nrel = {a = 2}\nallow_missing = true\n'
    )
    expected = ireval.compare(QRELS, PARTIAL, ["b:RR", "P@3"], rel={"a": 2}, allow_missing=True)
    pd.testing.assert_frame_equal(ireval.run_plan("plan.toml").means, expected.means)
    line = "{set}.qrels {system}-{set}.run -m b:RR -m P@3 --rel 2 --rel b=1 --allow-missing"
    printed = CliRunner().invoke(eval_command, [*line.split(), "--format", "json"])
    keys = ["query_set", "system", "measure"]
    means = pd.DataFrame(json.loads(printed.stdout)["means"]).set_index(keys).value
    on_sets = expected.means[expected.means.query_set != "average"]
    assert means.to_dict() == on_sets.set_index(keys).value.to_dict()


def test_the_spread_between_seeds_has_every_sets_measures(tmp_path):
    for name in "ab":
        for seed, doc in enumerate(["ash", "elm"]):
            (tmp_path / f"{name}-new-{seed}.txt").write_text(f"{name}1 Q0 {doc} 1 1.5 new\n")
    qrels = {name: {f"{name}1": {"ash": 1}} for name in "ab"}
    runs = str(tmp_path / "{set}-{system}-{seed}.txt")
    seeds = str(ireval.compare(qrels, runs, ["a:AP", "b:RR"])).partition("Seeds")[2]
    assert "RR" in seeds
    assert seeds.count("0.7071") == 2


def test_missing_queries_are_counted_on_a_later_set_too():
    rows = [
        {"query_set": name, "system": system, "query_id": f"{name}{i}", "AP": i / 4}
        for name in "ab"
        for system in ("old", "new")
        for i in range(4)
    ]
    comparison = ireval.compare_scores(rows[:-1], allow_missing=True)
    assert comparison.coverage["missing"].tolist() == [0, 0, 0, 1]
    assert comparison.settings["missing"] == {"old": 0, "new": 1}


@pytest.mark.parametrize("queries", [None, ["q1", "q2", "q3", "q4"]])
def test_groups_with_their_own_runs_state_only_the_queries_that_were_chosen(queries):
    qrels = {f"q{i}": {"ash": 1} for i in range(5)}
    groups = {query: "g" if query < "q2" else "h" for query in qrels}
    runs = {"new": {name: {query: ["ash"] for query in qrels} for name in "gh"}}
    comparison = ireval.compare(qrels, runs, "RR", groups=groups, queries=queries)
    assert comparison.settings["queries"] == queries
