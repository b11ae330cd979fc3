"""`qrels agree` as a study of a second judge, against scipy, pandas and `compare`."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import ireval
from ireval import InputError, Note, raters
from ireval.cli import cli
from ireval.plots.canvas import new_figure

pytestmark = pytest.mark.filterwarnings("ignore::ireval.Note")
QUERIES, DOCS = [f"q{n}" for n in range(30)], [f"d{n}" for n in range(12)]


def synthetic(seed=0, noise=1.5):
    rng = np.random.default_rng(seed)

    def nested(values):
        rows = zip(QUERIES, values.tolist(), strict=True)
        return {query: dict(zip(DOCS, row, strict=True)) for query, row in rows}

    grades = rng.integers(4, size=(30, 12))
    others = np.clip(np.round(grades + rng.normal(0, noise, grades.shape)), 0, 3).astype(int)
    skills = [(0, 0), (0.1, 0), (0, 0.1), (0.2, 0.1), (1, -0.5), (-0.5, 1), (0.3, 0.3)]
    runs = {
        f"s{n}": nested(a * grades + b * others + rng.normal(size=grades.shape))
        for n, (a, b) in enumerate(skills)
    }
    return {"people": nested(grades), "model": nested(others)}, runs


JUDGES, RUNS = synthetic()


def interval(judges=JUDGES, runs=RUNS, measure="nDCG@10", **options):
    orders = raters.compare_qrels(judges, runs, measure, **options).orders
    return orders.loc[0, ["low", "tau", "high"]].tolist()


def test_alpha_is_on_the_grades_beside_the_binary_figure(data):
    qrels = [data / f"trec-dl/{folder}/dl20.txt" for folder in ("qrels", "model-qrels")]
    found = raters.compare_qrels(qrels, rel=2, scale="ordinal")
    rows = {line.split()[0]: line.split() for line in found.render().splitlines() if line}
    assert (rows["alpha_ordinal"][1], rows["alpha_nominal"][5]) == ("0.5182", "0.4201")
    assert "disputed" not in found.render()


def test_graded_and_binary_agreement():
    found = raters.compare_qrels(JUDGES, rel=2, scale="ordinal")
    cut = {name: (pd.DataFrame(own) >= 2).astype(int).to_dict() for name, own in JUDGES.items()}
    binary = raters.compare_qrels(cut)
    assert found.agreement["alpha"] == raters.compare_qrels(JUDGES).agreement["alpha_ordinal"]
    assert found.binary.interval("cohen") == pytest.approx(binary.agreement.interval("cohen"))
    assert json.loads(found.render("json"))["agreement"][1]["binary"] == found.binary["fleiss"]
    assert "binary" in found.render()
    assert "binary" not in binary.render()
    assert "disputed" in found.render()  # some are two grades apart, and some three
    assert "disputed" not in binary.render()
    assert "disputed" in binary.render(details=True)


def test_means_and_the_differences_that_change():
    found = raters.compare_qrels(JUDGES, RUNS)
    compared = [ireval.compare(each, RUNS, "nDCG@10") for each in JUDGES.values()]
    assert found.means["value"].tolist() == [v for own in compared for v in own.means["value"]]
    a, b = (
        np.sign(own.tests["difference"]) * (own.tests["p_adjusted"] <= 0.05) for own in compared
    )
    counts = {"lost": (a != 0) & (b == 0), "gained": (a == 0) & (b != 0), "reversed": a * b < 0}
    counts = {name: own.sum() for name, own in counts.items()}
    assert all(counts.values())
    assert found.changes["change"].value_counts().to_dict() == counts
    assert found.orders.loc[0, list(counts)].to_dict() == counts
    assert found.orders["significant"][0] == (a != 0).sum()


@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_interval_holds_scipys(is_weighted):
    weights = np.arange(1.0, 31) if is_weighted else np.ones(30)
    first, second = (
        ireval.compare(own, RUNS, "nDCG@10")
        .per_query.pivot(index="query_id", columns="system", values="value")
        .loc[QUERIES]
        .to_numpy()
        for own in JUDGES.values()
    )

    def tau(rows):
        return stats.kendalltau(weights[rows] @ first[rows], weights[rows] @ second[rows]).statistic

    low, estimate, high = interval(weights=dict(zip(QUERIES, weights, strict=True)))
    assert estimate == pytest.approx(tau(np.arange(30)))
    draws = {"n_resamples": 500, "vectorized": False, "random_state": 0}
    ends = [
        stats.bootstrap([np.arange(30)], tau, method=method, **draws).confidence_interval
        for method in ("percentile", "basic")
    ]
    step = 2 / 21 + 1e-9  # one pair of systems
    assert low == pytest.approx(np.min(ends), abs=step)
    assert np.max(ends) - step <= high <= np.max(ends) + 2 * step


def test_copies_in_a_cluster_and_queries_without_weight_add_nothing():
    def copied(sources):
        return {
            name: {f"{query}-{n}": docs for query, docs in own.items() for n in range(5)}
            for name, own in sources.items()
        }

    judges, runs = copied(JUDGES), copied(RUNS)
    clusters = {query: query.partition("-")[0] for query in judges["people"]}
    weights = {query: float(query.endswith("-0")) for query in clusters}
    low, _, high = plain = interval()
    assert interval(judges, runs, clusters=clusters) == pytest.approx(plain)
    assert interval(judges, runs, weights=weights) == pytest.approx(plain)
    assert np.ptp(interval(judges, runs)) < high - low


@pytest.mark.parametrize("measure", ["P@3", "GMAP", "NumRelRet@3"])
@pytest.mark.parametrize("size", [2, 5, 30])
def test_the_interval_holds_its_estimate(measure, size):
    low, tau, high = interval(measure=measure, queries=QUERIES[:size], rel=2, seed=size)
    assert -1 <= low <= tau <= high <= 1


def test_too_little_gives_no_interval():
    assert np.isnan(interval(queries=["q0"])[0])
    with pytest.warns(Note, match="cannot give tau an interval"):
        assert np.isnan(interval(samples=10)[0])


def test_the_plot_has_the_means_and_keeps_names_as_text():
    runs = {f"${name}_<&$": run for name, run in RUNS.items()}
    found = raters.compare_qrels(JUDGES, runs)
    ax = ireval.plots.judge_means(found, ax=new_figure(6, 5).subplots())
    assert np.ravel(ax.lines[0].get_data()).tolist() == found.means["value"].tolist()
    assert {text.get_text() for text in ax.texts} == {own.replace("$", r"\$") for own in runs}


def test_patterns_study_each_set(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sets = {"x": synthetic(1), "y": synthetic(2)}
    for name, (judges, runs) in sets.items():
        for judge, qrels in judges.items():
            ireval.read_qrels(qrels).write(f"{judge}-{name}.txt")
        for system, run in runs.items():
            ireval.read_run(run).write(f"run.{name}.{system}.txt")
    ireval.read_qrels(JUDGES["people"]).write("people-z.txt")
    qrels, pattern = ["people-{set}.txt", "model-{set}.txt"], "run.{set}.{system}.txt"
    found = raters.compare_qrels(qrels, pattern, "AP", rel={"x": 1, "y": 2})
    assert "left out: 'z'" in found.notes[0]
    assert found.orders["query_set"].tolist() == ["x", "y"]
    for rel, (name, inputs) in enumerate(sets.items(), 1):
        alone = raters.compare_qrels(*inputs, "AP", rel=rel)
        pd.testing.assert_frame_equal(found.sets[name].orders.iloc[:, 1:], alone.orders)
        assert found.sets[name].binary["cohen"] == pytest.approx(alone.binary["cohen"])
    assert "1 or more on x, 2 or more on y" in found.render("csv")
    assert json.loads(found.render("json"))["settings"]["lowest_relevant"] == {"x": 1, "y": 2}
    with pytest.raises(InputError, match="choose a query set"):
        _ = found.agreement
    with pytest.raises(InputError, match="for each judge"):
        raters.compare_qrels(JUDGES, pattern)
    assert raters.compare_qrels("people-{set}.txt").settings["judges"] == ["x", "y", "z"]
    line = ["qrels", "agree", *qrels, "--plot", "means.svg"]
    assert CliRunner().invoke(cli, line).exit_code == 2
    assert CliRunner().invoke(cli, [*line, "--runs", pattern]).exit_code == 0
    assert (tmp_path / "means.svg").exists()


def test_runs_need_a_query_that_every_judge_has():
    judges = {own: {query: {"d1": 1, "d2": 0} for query in own} for own in ("ab", "bc", "ac")}
    runs = {name: {query: [name] for query in "abc"} for name in ("d1", "d2")}
    with pytest.raises(InputError, match="a query that every judge has"):
        raters.compare_qrels(judges, runs)
