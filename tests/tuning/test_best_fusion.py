"""Tuning a fusion by cross-validation."""

import json

import numpy as np
import pytest
from scipy.stats import ttest_rel

import ireval
from ireval import InputError
from ireval.plots.canvas import new_figure
from tests.conftest import ROOT

QRELS = ROOT / "qrels/news.txt"
RUNS = [ROOT / f"runs/news/{name}.txt" for name in ("bm25", "dense")]


def tied_case():
    """Few distinct scores, and runs that lack some judged queries and have others."""
    rng = np.random.default_rng(0)

    def drawn(queries, values):
        return {
            str(query): {str(doc): int(rng.integers(values)) for doc in rng.permutation(25)[:12]}
            for query in queries
        }

    runs = {name: drawn(range(first, 14), 6) for first, name in enumerate("abc", 1)}
    return drawn(range(12), 3), runs


@pytest.mark.parametrize("measure", ["nDCG@5", "AP", "SetP", "bpref"])
@pytest.mark.parametrize("method", ["sum", "rrf", "max"])
@pytest.mark.parametrize("options", [{}, {"depth": 5, "order": "ascending", "ignore_self": True}])
def test_each_point_scores_as_its_fused_run_does(measure, method, options):
    qrels, runs = tied_case()
    options = {"order": "score"} | options
    tuned = ireval.tune_fusion(qrels, runs, measure, method=method, step=0.5, **options)

    def score(run, **own):
        return pytest.approx(ireval.evaluate(qrels, run, measure, **own)[measure])

    for *weights, value in tuned.grid.itertuples(index=False):
        assert value == score(ireval.fuse(runs, method, weights=weights, **options))
    assert tuned.in_sample == score(tuned.run)
    assert tuned.cross_validated == score(tuned.out_of_fold)
    single = ireval.select(qrels, runs, measure, **options)
    assert tuned.test["baseline"][0] == single.best
    assert tuned.test["baseline_value"][0] == pytest.approx(single.cross_validated)


@pytest.mark.parametrize("parents", [None, {str(doc): str(doc // 3) for doc in range(25)}])
def test_the_ranking_rules_apply_before_fusing(parents):
    qrels, runs = tied_case()
    pairs = [(query, "1") for query in qrels]
    rules = {"parents": parents, "exclude": pairs, "order": "score", "depth": 6}
    tuned = ireval.tune_fusion(qrels, runs, "AP", step=0.5, **rules)
    for *weights, value in tuned.grid.itertuples(index=False):
        fused = ireval.fuse(runs, "sum", weights=weights, **rules)
        assert value == pytest.approx(
            ireval.evaluate(qrels, fused, "AP", exclude=pairs, order="score")["AP"]
        )
    single = ireval.select(qrels, runs, "AP", **rules)
    assert tuned.test["baseline_value"][0] == pytest.approx(single.cross_validated)
    assert "excluded" in str(tuned)


def test_a_single_run_keeps_the_order_of_its_list():
    qrels = {str(query): {"a": 1} for query in range(10)}
    hits = [{"id": "a", "score": 2}, {"id": "z", "score": 2}, {"id": "y", "score": 1}]
    runs = {"listed": dict.fromkeys(qrels, hits), "other": {q: {"y": 2, "a": 1} for q in qrels}}
    tuned = ireval.tune_fusion(qrels, runs, "RR", step=0.5)
    assert (tuned.test["baseline"][0], tuned.test["baseline_value"][0]) == ("listed", 1)


def test_a_fusion_that_changes_nothing_is_called_the_same():
    tuned = ireval.tune_fusion(QRELS, dict.fromkeys("ab", RUNS[0]), step=0.5)
    assert "the same on every query" in str(tuned)


def test_a_run_of_ties_gets_a_note_without_an_option_that_tuning_lacks():
    qrels, runs = tied_case()
    runs["a"] = {query: dict.fromkeys(docs, 1) for query, docs in runs["a"].items()}
    notes = ireval.tune_fusion(qrels, runs, "AP", step=0.5, order="score").notes
    assert "a: most scores are tied" in str(notes)
    assert "--ties" not in str(notes)


def test_it_is_select_among_the_fused_runs():
    tuned = ireval.tune_fusion(QRELS, RUNS, method="rrf", over="k", seed=3)
    fused = {f"k={k}": ireval.fuse(RUNS, k=k) for k in tuned.grid["k"]}
    chosen = ireval.select(QRELS, fused, seed=3)
    assert tuned.per_query.equals(chosen.per_query)
    assert chosen.best == f"k={tuned.k}"
    single = ireval.evaluate(QRELS, RUNS[0], "nDCG@10").per_query["nDCG@10"]
    plain = ttest_rel(tuned.per_query["cross_validated"], single).pvalue
    assert plain < tuned.test["p"][0] < 0.001  # the choices add some variance


@pytest.mark.parametrize("test", ["t", "randomisation"])
def test_query_weights_groups_and_other_tests(test):
    weights = {query: query % 5 + 1 for query in range(101, 141)}
    design = {"weights": weights, "groups": {query: f"g{query % 2}" for query in weights}}
    tuned = ireval.tune_fusion(QRELS, RUNS, step=0.25, test=test, **design)
    expected = ireval.evaluate_all(QRELS, tuned.out_of_fold, "nDCG@10", **design).means["nDCG@10"]
    assert [tuned.cross_validated, *tuned.groups["cross_validated"]] == pytest.approx(
        list(expected)
    )
    (row,) = tuned.test.itertuples()
    assert row.difference == pytest.approx(tuned.cross_validated - row.baseline_value)
    assert row.low > 0
    assert row.p <= 0.05
    assert f"paired {test} test" in tuned.render("markdown")


def test_dl19(data):
    runs = [data / f"trec-dl/runs/dl19/{name}.txt.gz" for name in ("ance", "repllama", "colbert")]
    tuned = ireval.tune_fusion(data / "trec-dl/qrels/dl19.txt", runs)
    grid = {tuple(weights): value for *weights, value in tuned.grid.itertuples(index=False)}
    assert len(grid) == 66
    assert round(grid[0.2, 0.5, 0.3], 4) == 0.7492
    assert round(tuned.in_sample, 4) == 0.7624
    assert tuned.weights == {"ance": 0, "repllama": 0.5, "colbert": 0.5}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"step": 0.3}, "divides 1"),
        ({"step": 0.0001}, "10,001 points.*A step of 0.001 gives 1,001"),
        ({"over": "k"}, "--method rrf"),
        ({"over": "k", "method": "rrf", "step": 0.5}, "step is for tuning the weights"),
        ({"weights": dict.fromkeys(range(101, 141), 1), "test": "sign"}, "cannot take weights"),
        ({"measure": "gm_map"}, "no mean"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        ireval.tune_fusion(QRELS, RUNS, **options)


def test_the_plot_shows_the_grid():
    tuned = ireval.tune_fusion(QRELS, RUNS)
    lines = ireval.plots.tuning_curves(tuned, ax=new_figure(6, 4).subplots()).lines
    assert lines[0].get_xydata().tolist() == tuned.grid[["weight_bm25", "value"]].values.tolist()
    assert lines[1].get_ydata()[0] == tuned.cross_validated


def test_the_command_writes_both_runs_and_a_plot(command, tmp_path):
    run, held_out, plot = (tmp_path / name for name in ("run.txt", "cv.txt", "plot.svg"))
    outputs = "-o", run, "--out-of-fold", held_out, "--plot", plot, "--format", "json"
    printed = json.loads(command("fuse", *RUNS, "--tune", QRELS, "-m", "AP", *outputs).stdout)
    for row, path in zip(printed["estimates"][:2], (held_out, run), strict=True):
        assert row["value"] == pytest.approx(ireval.evaluate(QRELS, path, "AP")["AP"])
    assert "<svg" in plot.read_text()
    assert "--folds needs --tune" in command("fuse", *RUNS, "--folds", 3, status=2).stderr
