"""Gates: margins against a baseline, limits, and the verdict in every format."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ireval
from ireval import classification


def compared(old, new, measure="RR", **options):
    """Two systems, from the rank at which each query's one judged document stands."""
    qrels = {f"q{number}": {"hit": 1} for number in range(len(old))}
    rankings = {rank: [*"stuvwxyz"[: rank - 1], "hit", "last"] for rank in range(1, 10)}
    runs = {
        name: {query: rankings[rank] for query, rank in zip(qrels, ranks, strict=True)}
        for name, ranks in {"old": old, "new": new}.items()
    }
    return ireval.compare(qrels, runs, measure, baseline="old", **options)


def test_one_win_and_no_loss_passes_unless_proof_is_asked_for():
    old, new = [2] + [1] * 29, [1] * 30
    assert not compared(old, new, fail_if_worse=0.01).failures
    assert not compared(old, new, fail_if_worse=0.01, gate="significant").failures
    assert compared(old, new, fail_if_worse=0.01, gate="unproven").failures


@pytest.mark.parametrize("measure", ["P@1", "Unjudged@1"])
@pytest.mark.parametrize(
    ("losses", "failing"),
    [
        (0, ["unproven"]),
        (2, ["unproven"]),  # exactly the margin
        (3, ["drop", "unproven"]),
        (12, ["drop", "significant", "unproven"]),
    ],
)
def test_each_gate_asks_its_own_question(measure, losses, failing):
    new = [2] * losses + [1] * (50 - losses)
    for gate in "drop", "significant", "unproven":
        result = compared([1] * 50, new, measure, fail_if_worse=0.04, gate=gate)
        assert bool(result.failures) == (gate in failing)
        if losses == 12:
            assert not compared(new, [1] * 50, measure, fail_if_worse=0.04, gate=gate).failures


def test_the_bound_is_that_of_the_padded_t_interval():
    result = compared([1] * 20, [2] * 3 + [1] * 17, fail_if_worse=0.01, gate="unproven")
    low = stats.ttest_1samp([-0.5] * 3 + [0] * 17 + [1, -1], 0).confidence_interval().low
    assert json.loads(result.render("json"))["gate"][0]["value"] == pytest.approx(-low)
    assert "More queries like these would not" in result.failures[0]


@pytest.mark.parametrize("changed", [0, 2])
def test_the_number_of_queries_that_a_proof_needs(changed):
    old, new = [1] * 40 + [2] * changed, [2] * changed + [1] * 40

    def failures(copies):
        return compared(old * copies, new * copies, fail_if_worse=0.01, gate="unproven").failures

    needed = int(re.search(r"about ([\d,]+) queries", failures(1)[0])[1].replace(",", ""))
    assert failures(int(0.8 * needed / len(old)))
    assert not failures(int(np.ceil(1.1 * needed / len(old))))


def test_limits_follow_the_direction_and_spare_the_baseline():
    old, new = [2, 2, 2, 2], [1, 1, 1, 2]
    assert not compared(old, new, "P@1", fail_below={"P_1": 0.75}).failures
    assert len(compared(old, new, "P@1", fail_below={"P@1": 0.76}).failures) == 1
    assert not compared(old, new, "Unjudged@1", fail_below={"Unjudged@1": 0.3}).failures
    assert compared(old, new, "Unjudged@1", fail_below={"Unjudged@1": 0.2}).failures
    assert ireval.evaluate({"q": {"a": 1}}, {"q": ["b", "a"]}, fail_below={"RR": 0.6}).failures


@pytest.mark.parametrize(
    ("limits", "fails"),
    [
        ({"F1": 0.8}, False),
        ({"F1": 0.81}, True),
        ({"FPR": 0.5}, False),
        ({"FPR": 0.4}, True),
        ({"AUC": 0.75}, False),
        ({"AUC": 0.8}, True),
    ],
)
def test_limits_on_classifiers(limits, fails):
    labels, scores = {"a": [1, 1, 1, 0]}, {"s": [0.9, 0.5, 0.7, 0.1]}
    result = classification.compare([1, 1, 0, 0], labels, scores, fail_below=limits)
    assert bool(result.failures) == fails


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fail_below": {"AP": 0.5}}, "AP, which is not scored"),
        ({"fail_below": {"RR": float("nan")}}, "a number for each"),
        ({"fail_below": 0.5}, "a number for each"),
        ({"gate": "unproven"}, "needs a margin"),
        ({"gate": "strict", "fail_if_worse": 0}, "gate"),
    ],
)
def test_a_gate_that_cannot_be_applied_is_refused(options, message):
    with pytest.raises(ireval.InputError, match=message):
        compared([1, 2], [2, 1], **options)


@pytest.fixture
def files(write):
    return write("qrels.txt", "q 0 a 1\n"), write("run.txt", "q Q0 b 1 2 x\nq Q0 a 2 1 x\n")


@pytest.mark.parametrize("name", ["eval", "compare", "classify"])
@pytest.mark.parametrize(("limit", "status", "verdict"), [(0.5, 0, "passed"), (0.6, 1, "failed")])
def test_the_verdict_is_in_every_format(command, write, files, name, limit, status, verdict):
    measure, inputs = "RR(rel=1)", files
    if name == "classify":
        measure = "accuracy"
        inputs = write("y.csv", "y,p\n1,1\n0,1\n1,0\n0,0\n"), "--truth", "y", "--predicted", "p"

    def printed(format, gated=True):
        gate = ["--fail-below", f"{measure}={limit}"] if gated else []
        arguments = name, *inputs, "-m", measure, "--format", format, *gate
        return command(*arguments, status=status if gated else 0).stdout

    for format in "table", "markdown", "latex":
        assert f"The gate {verdict}" in printed(format)
    assert [row["verdict"] for row in json.loads(printed("json"))["gate"]] == [verdict]
    for format, separator in ("tsv", "\t"), ("csv", ","):
        header, *rows = printed(format, gated=False).splitlines()
        expected = [f"{header}{separator}gate", *(f"{row}{separator}{verdict}" for row in rows)]
        assert printed(format).splitlines() == expected


def test_a_gate_in_a_plan_and_in_the_report(command, write, files, tmp_path):
    text = 'qrels = "qrels.txt"\nruns = "run.txt"\nmeasures = "RR"\n[fail_below]\nRR = 0.6\n'
    plan, report = write("plan.toml", text), tmp_path / "report.html"
    failed = command("compare", "--plan", plan, "--report", report, status=1)
    assert "RR is 0.5, and must be at least 0.6" in failed.stderr
    assert "The gate failed" in report.read_text()
    command("compare", "--plan", plan, "--fail-below", "RR=0.1", status=2)
    command("eval", *files, "--fail-below", "0.1", status=2)


@pytest.fixture
def shop(data):
    """Compares a run with the shop's `titles`, by category."""
    folder = data / "shop"

    def shop(run, weighted=True, margin=0.02, **options):
        runs = {"old": folder / "runs/titles.csv", "new": run}
        options |= {"weights": f"{folder}/queries.csv:searches"} if weighted else {}
        options |= {"groups": f"{folder}/queries.csv:category", "fail_if_worse": margin}
        return ireval.compare(folder / "ratings.csv", runs, "nDCG@10", baseline="old", **options)

    return shop


def test_noise_in_a_category_does_not_fail_a_gain(data, shop):
    result = shop(data / "shop/runs/descriptions.csv")
    assert not result.failures
    assert str(result).startswith("new passed: nDCG@10 on all is no worse than old's (+0.1206).\n")
    assert (
        "1 group too small ever to fail by a margin, which takes 9 queries: 'camera'"
        in result.notes
    )
    assert result.summary.columns[0] == ("all", "nDCG@10")


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("gate", ["drop", "significant"])
def test_a_category_that_returns_nothing_fails(data, shop, weighted, gate):
    run, queries = (
        pd.read_csv(data / "shop" / name) for name in ("runs/titles.csv", "queries.csv")
    )
    for category, own in queries.groupby("category")["query"]:
        if len(own) >= 10:
            result = shop(run[~run["query_id"].isin(own)], weighted, gate=gate)
            assert str(result).startswith(f"new failed: nDCG@10 on {category} is worse")


def test_a_group_is_tested_unweighted_and_adjusted_across_the_groups():
    old, new = [1] * 36, [2, 3, 4, 2, 1, 2, 3, 4, 2, 3, 2, 2] + [1] * 24
    groups = {f"q{n}": "abc"[n // 12] for n in range(36)} | {"q35": "tiny"}
    weights = {f"q{n}": 1 + 1000 * (n in (4, 20)) for n in range(36)}
    result = compared(old, new, fail_if_worse=0.05, groups=groups, weights=weights)
    test = stats.ttest_1samp(1 / np.array(new[:12]) - 1, 0)
    (failure,) = result.failures
    assert (
        f"on a: RR is worse than old's ({np.mean(1 / np.array(new[:12])) - 1:+.4f}) with each"
        in failure
    )
    assert f"p = {3 * max(test.pvalue, 2**-11):.4f}, adjusted across the groups" in failure
    assert result.notes[-1].endswith("which takes 7 queries: 'tiny'")


def test_an_unchanged_system_is_proven_under_weights():
    ranks, weights = [1, 2] * 500, {f"q{n}": 1 / (n + 1) for n in range(1000)}
    assert not compared(ranks, ranks, fail_if_worse=0.01, gate="unproven", weights=weights).failures
    worse = [1, 2] * 400 + [9, 9] * 100  # in the tail, which the weights would hide
    (failure,) = compared(
        ranks, worse, fail_if_worse=0.1, gate="unproven", weights=weights
    ).failures
    assert "with each query counted once" in failure


def test_further_measures_have_their_own_margins(command, write):
    qrels = write("qrels.txt", "1 0 a 1\n2 0 a 1\n3 0 a 0\n")
    old = write("old.txt", "1 Q0 a 1 2.5 x\n2 Q0 b 1 2.5 x\n3 Q0 b 1 2.5 x\n")
    new = write("new.txt", "1 Q0 a 1 2.5 x\n")
    line = ["compare", qrels, old, new, "-m", "RR", "--baseline", "old", "--fail-if-worse", "0.01"]
    assert command(*line).stdout.startswith("new passed: RR on qrels is no worse")
    failed = command(*line, "--fail-if-worse", "ZeroResults=0", status=1)
    assert failed.stdout.startswith(
        "new failed: ZeroResults on qrels is worse than old's (+0.6667)"
    )
    assert "without a relevant document, scored 0 in 'RR': '3'" in failed.stderr
    assert "is a mean" in command(*line, "--fail-if-worse", "NumRet=0", status=2).stderr
    with pytest.raises(ireval.InputError, match="fail_if_worse names AP, which is not scored"):
        ireval.compare_scores(
            {"a": {1: 0.1}, "b": {1: 0.2}}, "RR", baseline="a", fail_if_worse={"AP": 0}
        )


def test_a_query_of_weight_0_counts_in_its_group():
    old = dict.fromkeys(range(40), 1.0)
    result = ireval.compare_scores(
        {"old": old, "new": old | dict.fromkeys(range(10), 0.5)},
        "RR",
        baseline="old",
        fail_if_worse=0.2,
        groups={query: f"c{query // 10}" for query in old},
        weights={query: int(query >= 5) for query in old},
    )
    (failure,) = result.failures
    assert "c0" in failure
    assert "p = 0.0078" in failure
