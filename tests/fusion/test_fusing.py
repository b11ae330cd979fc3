"""Fusion against a plain loop over its definitions, against ranx, and on real runs."""

import random
import statistics

import numpy as np
import pytest

import ireval
from ireval.fusion import aligning, registry
from ireval.typing import Norm, choices

BY_RANK = ["rrf", "isr", "rbc", "borda"]
BY_SCORE = ["sum", "mnz", "max", "min", "median", "mean"]
STATISTICS = {"max": max, "min": min, "median": statistics.median, "mean": statistics.mean}
TWO = [{"q": {"a": 3.0, "b": 1.0}}, {"q": {"b": 5.0, "c": 4.0}}]


def synthetic(ties):
    rng = random.Random(0)

    def ranking():
        docs = rng.sample(range(20), rng.randint(1 if ties else 2, 12))
        return {f"d{doc}": rng.randint(1, 3) / 10 if ties else rng.random() for doc in docs}

    return [{f"q{query}": ranking() for query in rng.sample(range(30), 30)} for _ in range(3)]


def ranked(scores):
    return sorted(scores, key=lambda doc: (scores[doc], doc), reverse=True)


def normalised(scores, norm):
    values, size = list(scores.values()), len(scores)
    low, high = min(values), max(values)
    if low == high and norm in ("minmax", "sum", "zscore"):
        return dict.fromkeys(scores, {"minmax": 1, "sum": 1 / size, "zscore": 0}[norm])
    formula = {
        "minmax": lambda doc: (scores[doc] - low) / (high - low),
        "max": lambda doc: scores[doc] / high,
        "sum": lambda doc: (scores[doc] - low) / (sum(values) - size * low),
        "zscore": lambda doc: (scores[doc] - statistics.mean(values)) / statistics.pstdev(values),
        "rank": lambda doc: 1 - ranked(scores).index(doc) / size,
        "none": scores.get,
    }[norm]
    return {doc: formula(doc) for doc in scores}


def plain_loop(rankings, weights, method, norm, missing):
    pool = {doc for ranking in rankings for doc in ranking}
    found, filled = {doc: [] for doc in pool}, dict.fromkeys(pool, 0)
    for ranking, weight in zip(rankings, weights, strict=True):
        if not ranking:
            continue
        scores = normalised(ranking, norm)
        for rank, doc in enumerate(ranked(ranking), 1):
            points = {
                "rrf": 1 / (60 + rank),
                "isr": 1 / rank**2,
                "rbc": 0.2 * 0.8 ** (rank - 1),
                "borda": len(pool) - rank + 1,
            }
            found[doc].append(weight * points.get(method, scores[doc]))
        for doc in pool - ranking.keys():
            if method == "borda":
                filled[doc] += weight * statistics.mean(range(1, len(pool) - len(ranking) + 1))
            elif method in BY_SCORE and missing == "lowest":
                filled[doc] += weight * min(scores.values())
    if method in STATISTICS:
        return {doc: STATISTICS[method](found[doc]) for doc in pool}
    if method in ("mnz", "isr"):
        return {doc: (sum(found[doc]) + filled[doc]) * len(found[doc]) for doc in pool}
    return {doc: sum(found[doc]) + filled[doc] for doc in pool}


@pytest.mark.parametrize("missing", ["zero", "lowest"])
@pytest.mark.parametrize(
    ("method", "norm"),
    [(method, "minmax") for method in BY_RANK]
    + [(method, norm) for method in BY_SCORE for norm in choices(Norm)],
)
def test_scores_follow_the_definitions(method, norm, missing, monkeypatch):
    monkeypatch.setattr(aligning, "ROWS_AT_ONCE", 200)
    runs, weights = synthetic(ties=True), [0.5, 2, 1]
    del runs[0]["q3"]
    with pytest.warns(ireval.Note, match="1 query missing from this run, fused from the others"):
        fused = ireval.fuse(runs, method, weights=weights, norm=norm, missing=missing).to_dict()
    assert fused.keys() == runs[1].keys()
    for query, scores in fused.items():
        rankings = [run.get(query) or {} for run in runs]
        assert scores == pytest.approx(plain_loop(rankings, weights, method, norm, missing))
        assert list(scores) == ranked(scores)


def test_scores_equal_those_of_ranx(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # compiling takes minutes
    ranx = pytest.importorskip("ranx")
    runs, weights = synthetic(ties=False), [0.2, 0.5, 0.3]
    runs = [dict(sorted(run.items())) for run in runs]
    names = {"mean": "anz", "median": "med", "borda": "bordafuse"}
    names |= {"minmax": "min-max", "zscore": "zmuv", "none": None}
    cases = [(method, "minmax") for method in BY_RANK + BY_SCORE]
    cases += [("sum", norm) for norm in choices(Norm)]

    def check(ours, *arguments):
        theirs = ranx.fuse([ranx.Run(run) for run in runs], *arguments).to_dict()
        for query in runs[0]:
            assert ours[query] == pytest.approx(dict(theirs[query])), arguments

    for method, norm in cases:
        ours = ireval.fuse(runs, method, norm=norm, missing="zero")
        parameters = {"phi": 0.8} if method == "rbc" else {}
        check(ours, names.get(norm, norm), names.get(method, method), parameters)
    check(ireval.fuse(runs, "sum", weights=weights), "min-max", "wsum", {"weights": weights})


@pytest.mark.parametrize(
    ("names", "method", "weights", "expected"),
    [
        (["bm25+bert", "tasb"], "rrf", None, 0.7106),
        (["ance", "repllama", "colbert"], "sum", [0.2, 0.5, 0.3], 0.7492),
        (["ance", "repllama", "colbert"], "sum", [0, 0.5, 0.5], 0.7624),
    ],
)
@pytest.mark.filterwarnings("ignore::ireval.Note")
def test_dl19(data, names, method, weights, expected):
    runs = [data / f"trec-dl/runs/dl19/{name}.txt.gz" for name in names]
    fused = ireval.fuse(runs, method, weights=weights)
    result = ireval.evaluate(data / "trec-dl/qrels/dl19.txt", fused, "nDCG@10")
    assert round(result["nDCG@10"], 4) == expected


def test_a_missing_z_score_is_the_lowest():
    assert ireval.fuse(TWO, "sum", norm="zscore")["q"] == {"a": 0, "b": 0, "c": -2}


def test_a_stale_rank_column_counts_only_on_request(write):
    stale = write("stale.txt", "q Q0 a 1 3 x\nq Q0 b 2 9 x\nq Q0 c 3 1 x\n")
    runs = {"stale": stale, "other": {"q": ["c"]}}
    with pytest.warns(ireval.Note, match="stale: the ranks disagree"):
        assert ireval.fuse(runs, k=0, depth=2)["q"] == {"c": 1, "b": 1, "a": 0.5}
    assert ireval.fuse(runs, k=0, depth=2, order="rank")["q"] == {"c": 1, "a": 1, "b": 0.5}


def test_distances_need_an_order(write):
    runs = [write(name, "q Q0 a 1 1 x\nq Q0 b 2 2 x\nq Q0 c 3 5 x\n") for name in "xy"]
    with pytest.raises(ireval.InputError, match="--order ascending"):
        ireval.fuse(runs)
    assert ireval.fuse(runs, "mean", order="ascending")["q"] == {"a": 1, "b": 0.75, "c": 0}


def test_ids_match_however_they_are_held():
    runs = [ireval.Run.from_arrays([[7, 1]]), ireval.Run.from_matrix([[0.1, 0.9]])]
    fused = ireval.fuse([*runs, {"0": ["7", "07"]}], k=0)
    assert fused["0"] == {"7": 2, "1": 1.5, "0": 0.5, "07": 0.5}


def test_a_wholly_tied_result_can_be_scored_and_read_back(tmp_path):
    fused = ireval.fuse([{"q": ["a"]}, {"q": ["b"]}])
    fused.write(tmp_path / "fused.txt")
    for run in fused, tmp_path / "fused.txt":
        assert ireval.evaluate({"q": {"a": 1}}, run, "RR", ties="id")["RR"] == 0.5


@pytest.mark.parametrize(
    ("runs", "options", "message"),
    [
        (TWO[:1], {}, "at least two runs"),
        (TWO, {"method": "rff"}, "Did you mean 'rrf'"),
        (TWO, {"weights": [1]}, "1 weight for 2 runs"),
        (TWO, {"weights": [0, 0]}, "not all 0"),
        (TWO, {"weights": [1, np.nan]}, "from 0 up"),
        (TWO, {"weights": {"x": 1}}, "but the runs are"),
        (TWO, {"k": -1}, "k must be"),
        (TWO, {"p": 1}, "p must be"),
        (TWO, {"method": lambda pairs: pairs.ranks}, "a score for each of 3 pairs"),
        (TWO, {"method": lambda pairs: pairs.ranks[:, 0] * 0}, "NaN for document 'c'"),
        ([*TWO, {"q": ["a"]}], {"method": "sum", "norm": "max"}, "a positive one"),
        ([*TWO, {"q": {"a": np.inf}}], {"method": "sum"}, "infinite"),
    ],
)
def test_bad_input_is_refused(runs, options, message):
    with pytest.raises(ireval.InputError, match=message):
        ireval.fuse(runs, **options)


def test_the_command_writes_what_python_gives(command, write, tmp_path, monkeypatch):
    monkeypatch.setattr(aligning, "ROWS_AT_ONCE", 200)
    runs, paths = synthetic(ties=False), [tmp_path / f"{name}.txt" for name in "abc"]
    for run, path in zip(runs, paths, strict=True):
        ireval.read_run(run).write(path)
    output = tmp_path / "fused.txt"
    command("fuse", *paths, "--method", "mnz", "--weights", "1,2,3", "-o", output)
    expected = ireval.fuse(runs, "mnz", weights=[1, 2, 3])
    assert ireval.read_run(output).to_dict() == expected.to_dict()
    command("fuse", *paths, "-o", paths[0], status=2)


def test_the_command_imports_a_method(command, write, monkeypatch):
    monkeypatch.setattr(registry, "METHODS", dict(registry.METHODS))
    code = "import ireval\n@ireval.fusion_method\ndef {}(pairs): return pairs.present.sum(axis=1)"
    runs = write("a.txt", "q Q0 a 1 2 x\nq Q0 b 2 1 x\n"), write("b.txt", "q Q0 b 1 2 x\n")
    done = command("fuse", *runs, "--method", "own", "--import", write("a.py", code.format("own")))
    assert done.stdout == "q Q0 b 1 2.0 own\nq Q0 a 2 1.0 own\n"
    done = command("fuse", *runs, "--import", write("b.py", code.format("rrf")), status=2)
    assert "built-in" in done.stderr


def test_an_option_without_effect_is_noted():
    with pytest.warns(ireval.Note, match="norm has no effect on the fusion method rrf"):
        ireval.fuse([{"q": ["a"]}, {"q": ["b"]}], norm="zscore")
