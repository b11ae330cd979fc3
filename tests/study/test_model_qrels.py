"""Comparisons and scores from a model's labels, corrected by people's. The data is synthetic."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ireval
from ireval.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore")

RANDOM = np.random.default_rng(0)
QUERIES, DOCS = [f"q{i}" for i in range(120)], [f"d{i}" for i in range(20)]
TRUTH = {q: {d: int(RANDOM.integers(3)) for d in DOCS} for q in QUERIES}
MODEL = {q: {d: g + int(RANDOM.random() < 0.3) for d, g in TRUTH[q].items()} for q in QUERIES}
PEOPLE = {q: TRUTH[q] for q in RANDOM.choice(QUERIES, 30, replace=False).tolist()}
RUNS = {
    name: {q: {d: skill * TRUTH[q][d] + RANDOM.normal() for d in DOCS} for q in QUERIES}
    for name, skill in [("old", 0.2), ("new", 0.5)]
}


def values(qrels, system):
    return ireval.evaluate(qrels, RUNS[system], "nDCG@10").per_query["nDCG@10"]


def corrected(queries=QUERIES, weights=None):
    """Each system's estimate on these queries, from scipy's line through both systems' values."""
    people, model = (pd.DataFrame({s: values(q, s) for s in RUNS}) for q in (PEOPLE, MODEL))
    x, y = ((own - own.mean()).stack() for own in (model.loc[people.index], people))
    slope = stats.linregress(x, y).slope

    def mean(table):
        table = table[table.index.isin(queries)]
        return np.average(table, axis=0, weights=weights and table.index.map(weights))

    return slope * mean(model) + mean(people - slope * model.loc[people.index])


def compare(people=PEOPLE, runs=RUNS, measures="nDCG@10", **options):
    options = {"model_qrels": MODEL, "baseline": "old"} | options
    return ireval.compare(people, runs, measures, **options)


def write_files(folder):
    for name, qrels in ("people", PEOPLE), ("model", MODEL):
        (folder / name).mkdir()
        lines = [f"{q} 0 {d} {g}\n" for q in qrels for d, g in qrels[q].items()]
        for query_set in "ab":
            (folder / name / f"{query_set}.txt").write_text("".join(lines))
    for name, run in RUNS.items():
        lines = [f"{q} Q0 {d} 0 {score} {name}\n" for q in run for d, score in run[q].items()]
        (folder / f"{name}.txt").write_text("".join(lines))


def test_means_and_differences_follow_the_regression():
    comparison = compare()
    old, new = corrected()
    assert list(comparison.means["value"]) == pytest.approx([old, new])
    assert comparison.model["bias"][1] == pytest.approx(values(MODEL, "new").mean() - new)
    (results,) = ireval.evaluate_all(PEOPLE, RUNS, "nDCG@10", model_qrels=MODEL).values()
    assert results["new"]["nDCG@10"] == pytest.approx(new)
    assert comparison.tests["difference"][0] == pytest.approx(new - old)
    assert 30 < comparison.model["worth"][2] <= 120
    assert comparison.notes == []


def test_weights_clusters_and_groups():
    weights = {query: 1 + place % 5 for place, query in enumerate(QUERIES)}
    clusters = {query: place // 4 for place, query in enumerate(QUERIES)}
    groups = {
        "head": QUERIES[:50],
        "tail": QUERIES[50:],
        "unjudged": sorted({*QUERIES} - {*PEOPLE}),
    }
    comparison = compare(weights=weights, clusters=clusters, groups=groups)
    for name, queries in ("all", QUERIES), ("head", QUERIES[:50]), ("tail", QUERIES[50:]):
        old, new = corrected(queries, weights)
        assert list(comparison.summary[name, "nDCG@10"]) == pytest.approx([old, new])
        (row,) = comparison.tests.query(f"query_set == '{name}'").itertuples()
        assert row.low < row.difference == pytest.approx(new - old)
    assert "that people judged, left out: 'unjudged'" in comparison.notes[0]


def test_scores_that_were_made_elsewhere_give_the_same():
    people, model = ({s: values(q, s).to_dict() for s in RUNS} for q in (PEOPLE, MODEL))
    model = dict(reversed(model.items()))
    given = ireval.compare_scores(people, "nDCG@10", model_scores=model, baseline="old")
    columns = ["difference", "low", "high", "p"]
    assert given.tests[columns].to_numpy() == pytest.approx(compare().tests[columns].to_numpy())
    assert "random part" in given.render("latex")
    with pytest.raises(InputError, match="lack the system 'old'"):
        ireval.compare_scores(people, model_scores={"new": model["new"]})


def test_the_models_scores_are_paired_by_measure_where_a_set_lacks_one():
    rng = np.random.default_rng(0)
    rows = [
        (name, system, measure, f"{name}{query}", low + rng.random() / 4)
        for name in "xy"
        for system in "ab"
        for measure, low in [("AP", 0), ("RR", 0.7)]
        for query in range(60)
    ]
    model = pd.DataFrame(rows, columns=["query_set", "system", "measure", "query_id", "value"])
    people = model[model["query_id"].str[1:].astype(int) < 30]
    people = people.query("query_set == 'x' or measure == 'RR'")
    both, alone = (ireval.compare_scores(people, own, model_scores=model) for own in (None, "RR"))
    assert both.summary["y", "RR"].tolist() == pytest.approx(alone.summary["y", "RR"].tolist())


def test_a_finer_precision_needs_more_queries():
    needed = [compare(precision=each).model["more_needed"][2] for each in (0.5, 0.04, 0.001)]
    assert 0 == needed[0] < needed[1] < needed[2] == np.inf
    assert json.loads(compare(precision=0.001).render("json"))["model"][2]["more_needed"] is None


def test_chosen_queries_narrow_the_model_too():
    chosen = [*PEOPLE, *[q for q in QUERIES if q not in PEOPLE][:40]]
    comparison = compare(queries=chosen)
    assert comparison.model["model"][1] == pytest.approx(values(MODEL, "new")[chosen].mean())
    assert comparison.notes == []
    assert "a list of 70 queries" in comparison.render("markdown")


def test_notes_on_picked_queries_and_unjudged_documents():
    best = (values(MODEL, "old") + values(MODEL, "new")).nlargest(30).index
    assert "random part" in compare({q: TRUTH[q] for q in best}).notes[0]
    shallow = {q: {d: TRUTH[q][d] for d in DOCS[:5]} for q in PEOPLE}
    assert any("less than half of the top 10" in note for note in compare(shallow).notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"people": dict(list(PEOPLE.items())[:9])}, "share only 9 queries"),
        ({"people": MODEL, "model_qrels": PEOPLE}, "no labels for 90 queries"),
        ({"measures": "NumRet"}, "Choose measures that are means"),
        ({"test": "sign"}, "cannot take"),
        ({"detect": 0.1}, "--precision"),
        ({"precision": 0}, "above 0"),
        ({"precision": 0.1, "model_qrels": None}, "use detect"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        compare(**options)


def test_a_plan_with_patterns_on_workers_and_its_report(tmp_path):
    class Pickling(ThreadPoolExecutor):
        def submit(self, function, task):
            return super().submit(function, pickle.loads(pickle.dumps(task)))

    write_files(tmp_path)
    (tmp_path / "plan.toml").write_text(
        'qrels = "people/{set}.txt"\nmodel_qrels = "model/{set}.txt"\n'
        'runs = ["old.txt", "new.txt"]\nmeasures = "nDCG@10"\nbaseline = "old"\n'
    )
    with Pickling(1) as executor:
        comparison = ireval.run_plan(tmp_path / "plan.toml", executor=executor)
    assert list(comparison.tests["difference"]) == pytest.approx(
        [compare().tests.difference[0]] * 3
    )
    assert str(tmp_path / "model/b.txt") in comparison.settings["sha256"]
    assert comparison.curves()["a"]["new"]["P@10"] == pytest.approx(
        compare(measures="P@10").means["value"][1]
    )
    ireval.write_report(comparison, tmp_path / "report.html")
    assert "model minus corrected" in (tmp_path / "report.html").read_text(encoding="utf-8")
    seeded = compare(runs={"both": str(tmp_path / "{seed}.txt"), "old": RUNS["old"]})
    both, old = seeded.means["value"]
    assert seeded.tests["difference"][0] == pytest.approx(both - old)
    assert seeded.tests["p"][0] > 0.05  # its two seeds are the old and the new run


@pytest.mark.parametrize(("command", "format"), [("eval", "csv"), ("compare", "latex")])
def test_the_commands_state_the_assumption(tmp_path, command, format):
    write_files(tmp_path)
    words = f"{command} people/a.txt - --model-qrels model/a.txt --format {format}".split()
    done = subprocess.run(
        [sys.executable, "-m", "ireval", *words],
        input=(tmp_path / "new.txt").read_text(),
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert "judged a random part" in done.stdout + done.stderr


def test_holes_outside_peoples_queries_stop_it_until_they_are_labelled():
    def top(query):
        return sorted(DOCS, key=RUNS["old"][query].get)[-10:]

    model = {q: MODEL[q] if q in PEOPLE else {d: MODEL[q][d] for d in top(q)} for q in QUERIES}
    with pytest.raises(InputError, match=r"100% of the top 10 of 'new'.*qrels pool.*--depth 10"):
        compare(model_qrels=model)
    for query, doc in ireval.raters.pool(RUNS, 10, model).pairs[["query_id", "doc_id"]].to_numpy():
        model[query][doc] = MODEL[query][doc]
    filled = compare(model_qrels=model, measures="P@10")
    assert filled.tests.equals(compare(measures="P@10").tests)


def test_each_difference_is_that_of_the_means_with_15_judged_queries(data):
    folder, rng = data / "trec-dl", np.random.default_rng(0)
    people = ireval.read_qrels(folder / "qrels/dl19.txt").to_dict()
    runs = ireval.read_runs(folder / "runs/dl19/*.txt.gz")
    for _ in range(5):
        judged = {query: people[query] for query in rng.choice(sorted(people), 15, replace=False)}
        found = ireval.compare(judged, runs, "nDCG@10", model_qrels=folder / "model-qrels/dl19.txt")
        means = found.means.set_index("system")["value"]
        expected = (
            means[found.tests["system"]].to_numpy() - means[found.tests["baseline"]].to_numpy()
        )
        assert found.tests["difference"].to_numpy() == pytest.approx(expected)
