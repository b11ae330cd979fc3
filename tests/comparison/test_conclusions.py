"""One story: a table, its marks, its sentence and its gate agree, under any design."""

import json
import re

import numpy as np
import pytest

import ireval
from tests.conftest import summary_of

TESTS = ["t", "t", "t", "randomisation", "bootstrap", "wilcoxon", "sign", "tukey"]


def drawn(seed, folder):
    """Synthetic qrels and runs, the options of scoring, and those of comparing."""
    rng = np.random.default_rng(seed)
    queries, docs = [f"q{n}" for n in range(rng.integers(12, 60))], list("abcdefgh")
    qrels = {q: {d: int(rng.integers(3)) for d in docs} | {"a": 2} for q in queries}
    base = {q: {d: rng.normal(0.3 * grade) for d, grade in qrels[q].items()} for q in queries}

    def run(skill, changed):
        fresh = {
            q: {d: rng.normal(skill * grade) for d, grade in qrels[q].items()} for q in queries
        }
        return {q: fresh[q] if rng.random() < changed else base[q] for q in queries}

    kinds = [(rng.uniform(0, 1), rng.choice([0, 0.1, 0.3, 1])) for _ in range(rng.integers(1, 4))]
    runs = {"old": base} | {f"new{n}": run(*kind) for n, kind in enumerate(kinds)}
    scoring = {"measures": ["nDCG@5", "Success(rel=2)@1", "Unjudged@3"][: rng.integers(1, 4)]}
    comparing = {"test": rng.choice(TESTS).item(), "baseline": [None, "old"][rng.integers(2)]}
    is_t = comparing["test"] == "t"
    if rng.random() < 0.3:
        scoring["groups"] = {"x": queries[::2], "y": queries[len(queries) // 3 :]}
    if rng.random() < 0.3:
        scoring["depth"] = 4
    if comparing["test"] in ("t", "randomisation", "tukey"):
        if rng.random() < 0.5:
            scoring["weights"] = {q: 1 / (1 + place) for place, q in enumerate(queries)}
        if rng.random() < 0.5:
            comparing["clusters"] = {q: int(rng.integers(9)) for q in queries}
    if is_t and rng.random() < 0.4:
        for number in range(3):
            ireval.read_run(run(0.6, 0.7)).write(folder / f"seeded-{number}.txt")
        runs["seeded"] = str(folder / "seeded-{seed}.txt")
    if is_t and rng.random() < 0.5:
        scoring["model_qrels"] = {
            q: {d: g + int(rng.random() < 0.2) for d, g in qrels[q].items()} for q in queries
        }
        qrels = {q: qrels[q] for q in rng.choice(queries, 11, replace=False).tolist()}
    elif "groups" not in scoring and rng.random() < 0.3:
        qrels = {
            "one": {q: qrels[q] for q in queries[:6]},
            "two": {q: qrels[q] for q in queries[6:]},
        }
    return qrels, runs, scoring, comparing


def printed_tables(markdown):
    """Each table's rows, as dicts by heading."""
    for block in markdown.split("\n\n"):
        if block.startswith("|"):
            header, _, *rows = (
                [cell.strip() for cell in line[1:-1].split("|")] for line in block.splitlines()
            )
            yield [dict(zip(header, row, strict=True)) for row in rows]


def numbers(text):
    return [float(each) for each in re.findall(r"[-+]?\d+\.\d+(?:e-\d+)?", text)]


@pytest.mark.parametrize("seed", range(150))
def test_one_story(seed, tmp_path):
    qrels, runs, scoring, comparing = drawn(seed, tmp_path)
    if comparing["baseline"]:
        comparing["fail_if_worse"] = 0
    comparison = ireval.compare(qrels, runs, **scoring, **comparing, show="all", digits=8)
    text, measures = comparison.render("markdown"), scoring["measures"]
    tables = list(printed_tables(text))
    by_measure = (
        [own for own in tables if "mean" in own[0]],
        [own for own in tables if "effect" in own[0]],
    )
    first = {}
    for measure, means, tests in zip(measures, *by_measure, strict=True):
        mean = {(row["query set"], row["system"]): float(row["mean"]) for row in means}
        for row in means:
            low, high = numbers(row["95% interval"]) or [0, 1]
            assert 0 <= low <= float(row["mean"]) <= high <= 1
        for row in tests:
            key = row["query set"], row["system"], row.get("against", "old")
            (difference,), ends, p = (
                numbers(row["difference"]),
                numbers(row["95% interval"]),
                numbers(row["p"]),
            )
            assert difference == pytest.approx(mean[key[:2]] - mean[key[0], key[2]], abs=2e-8)
            is_marked = "<sup>" in row["adjusted"]
            if "same" in row["95% interval"]:
                assert (difference, p, is_marked) == (0, [1], False)
            elif ends:
                assert p[0] > 0
                assert -1 <= ends[0] <= difference <= ends[1] <= 1
                excludes_0 = ends[0] > 0 or ends[1] < 0
                assert excludes_0 == (p[0] <= 0.05) or p[0] == 0.05 or comparing["test"] == "tukey"
                (adjusted,) = numbers(row["adjusted"])
                assert is_marked == (adjusted < 0.05) or adjusted == 0.05  # which is rounded
                assert excludes_0 or not is_marked
            if measure == measures[0]:
                first[key] = row["difference"], is_marked

    lead = summary_of(comparison).lead
    assert ("estimated" in lead) == ("model_qrels" in scoring)
    assert not re.search(r"\b(qrels|scores)\b", lead)
    assert len(runs) == 2 or "interval" not in lead
    where = "all" if "groups" in scoring else "average" if "two" in qrels else "qrels"
    claim = re.search(
        r"(\w+) (?:is|has[^.]*\.\d+\),) "
        r"(the same as|not significantly|significantly \w+).*? (old|new\d|seeded)",
        lead,
    )
    difference, is_marked = first[where, claim[1], claim[3]]
    assert claim[2].startswith("significantly") == is_marked
    assert claim[2] == "the same as" or f"({difference}," in lead
    if is_marked:
        assert claim[2].endswith("better") == (float(difference) > 0)
    for row in json.loads(comparison.render("json")).get("gate", ()):
        if row["rule"] == "group" and comparison.settings["weights"]:
            assert "with each query counted once" in row["reason"]  # which the table does not do
            continue
        assert f"({first[row['query_set'], row['system'], 'old'][0]})" in row["reason"]


@pytest.mark.parametrize("seed", range(60))
def test_comparing_saved_json_equals_comparing_the_runs(seed, tmp_path):
    qrels, runs, scoring, comparing = drawn(seed, tmp_path)
    expected = ireval.compare(qrels, runs, **scoring, **comparing)
    results = ireval.evaluate_all(qrels, runs, **scoring)
    results.save(tmp_path / "all.json", details=True)
    apart = [tmp_path / f"{name}.json" for name in runs]
    for path, (name, run) in zip(apart, runs.items(), strict=True):
        ireval.evaluate_all(qrels, {name: run}, **scoring).save(path, details=True)
    expected.save(tmp_path / "compared.json", details=True)
    without_clusters = {key: own for key, own in comparing.items() if key != "clusters"}
    for found in (
        ireval.compare_scores(results, **comparing),
        ireval.compare_scores(tmp_path / "all.json", **comparing),
        ireval.compare_scores(apart, **comparing),
        ireval.compare_scores(tmp_path / "compared.json", **without_clusters),
    ):
        assert found.means.equals(expected.means)
        assert found.tests.equals(expected.tests)
        assert str(found) == str(expected)


def test_identical_runs_are_called_the_same():
    qrels, run = {"a": {"x": 1}, "b": {"y": 1}}, {"a": ["x"], "b": ["x", "y"]}
    text = str(ireval.compare(qrels, {"old": run, "new": run}, "RR", baseline="old"))
    assert "new is the same as old on every query in RR." in text
    assert " to " not in text


def test_four_wins_among_ties_get_one_verdict():
    old, new = dict.fromkeys(range(50), 0), dict(enumerate([1] * 4 + [0] * 46))
    comparison = ireval.compare_scores({"old": old, "new": new}, "Success@1", baseline="old")
    assert comparison.tests["low"][0] < 0
    text = comparison.render("markdown")
    assert "new is not significantly different from old" in text
    assert "one more gain and loss" in text


def test_a_baseline_that_is_best_is_still_the_reference():
    runs = [f"runs/news/{name}.txt" for name in ("rerank", "bm25", "dense")]
    comparison = ireval.compare(
        "qrels/news.txt", runs, "nDCG@10", baseline="rerank", percent=True, fail_if_worse=0.2
    )
    assert "bm25 is significantly worse than rerank (-17.22, adjusted" in comparison.render(
        "markdown"
    )
    assert comparison.failures == [
        "dense on news: nDCG@10 is worse than rerank's (-20.53), past the margin of 20"
    ]


def by_query(values):
    return {f"q{place}": float(value) for place, value in enumerate(values)}


@pytest.mark.parametrize("test", ["sign", "wilcoxon"])
def test_a_rank_test_on_thousands_of_wins_has_a_p_above_zero(test):
    scores = {"old": by_query([0] * 3000), "new": by_query(range(1, 3001))}
    assert 0 < ireval.compare_scores(scores, test=test).tests["p"][0] < 1e-300


@pytest.mark.parametrize(("baseline", "side"), [("old", "worse"), ("new", "better")])
def test_a_sign_test_between_equal_means_is_told_in_its_own_direction(baseline, side):
    scores = {"old": by_query([0.1] * 20 + [0, 0]), "new": by_query([0] * 20 + [1, 1])}
    text = str(ireval.compare_scores(scores, "P@10", test="sign", baseline=baseline))
    assert f"is no {side} by the mean, but {side} by the test, than {baseline}" in text


def test_a_set_of_one_query_is_what_stops_the_test_of_the_average():
    sizes = {"a": 1, "b": 12}
    qrels = {name: {f"{name}{i}": {"ash": 1} for i in range(n)} for name, n in sizes.items()}
    runs = {
        system: {name: dict.fromkeys(own, ranking) for name, own in qrels.items()}
        for system, ranking in [("old", ["elm", "ash"]), ("new", ["ash"])]
    }
    notes = ireval.compare(qrels, runs, "RR", test="bootstrap").notes
    (note,) = (each for each in notes if "no difference can be significant" in each)
    assert note.startswith("2 sets (")
    assert "since 1 query cannot" in note
    assert "(+0.5000, too few queries)" in " ".join(str(ireval.compare(qrels, runs, "RR")).split())
