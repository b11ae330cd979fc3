"""Comparing per-query values that were made elsewhere."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ireval
from ireval import InputError, compare_scores
from tests.conftest import ROOT

QRELS, RUNS = str(ROOT / "qrels/news.txt"), str(ROOT / "runs/news/*.txt")
SETS = str(ROOT / "qrels/{set}.txt"), str(ROOT / "runs/{set}/{system}.txt")
MEASURES = ["AP", "P@10"]
A = {"q1": 0.2, "q2": 0.5, "q3": 0.4, "q4": 0.9}
B = {"q4": 0.8, "q3": 0.7, "q2": 0.6, "q1": 0.4}
WIDE = pd.DataFrame({"a": A, "b": B})
LONG = WIDE.rename_axis("qid").reset_index().melt("qid", var_name="system")

pytestmark = pytest.mark.filterwarnings("ignore::ireval.Note")


def assert_alike(found, expected):
    pd.testing.assert_frame_equal(found.means, expected.means)
    pd.testing.assert_frame_equal(found.tests, expected.tests)


@pytest.mark.parametrize(
    "scores",
    [
        {"a": A, "b": B},
        {"a": pd.Series(A), "b": pd.Series(B)},
        {name: {q: {"map": v} for q, v in own.items()} for name, own in [("a", A), ("b", B)]},
        {"a": {"map": A}, "b": {"AP": B}},
        WIDE,
        WIDE.rename_axis("query_id").reset_index().to_dict("list"),
        LONG,
        LONG.to_dict("records"),
        LONG.assign(metric="judge"),
        LONG.rename(columns={"value": "judge"}).set_index(["system", "qid"]),
    ],
)
def test_every_shape_is_paired_by_query(scores):
    expected = stats.ttest_rel([B[query] for query in A], list(A.values()))
    (row,) = compare_scores(scores, baseline="a").tests.itertuples()
    assert (row.system, row.difference, row.p) == (
        "b",
        pytest.approx(0.125),
        pytest.approx(expected.pvalue),
    )


def test_results_give_what_the_runs_give():
    by_set = ireval.evaluate_all(*SETS, [*MEASURES, "GMAP"])
    assert_alike(compare_scores(by_set), ireval.compare(*SETS, [*MEASURES, "GMAP"]))
    assert_alike(compare_scores(by_set.per_query), compare_scores(by_set))
    expected = ireval.compare(QRELS, RUNS, "AP", baseline="bm25", test="randomisation")
    results = ireval.evaluate_all(QRELS, RUNS, MEASURES)["news"]
    for scores in results, list(results.values()), dict(results):
        assert_alike(compare_scores(scores, "map", baseline="bm25", test="randomisation"), expected)


@pytest.mark.parametrize("format", ["tsv", "csv", "json", "table"])
@pytest.mark.parametrize("name", ["eval", "compare"])
def test_our_own_output(command, write, name, format):
    path = write("out", command(name, *SETS, "-m", "P@10", "-q", "--format", format).stdout)
    assert_alike(compare_scores(path), ireval.compare(*SETS, "P@10"))
    means = write("means", command(name, *SETS, "--format", format).stdout)
    with pytest.raises(InputError, match=r"-q|query_id"):
        compare_scores(means)


@pytest.mark.parametrize("version", [9, 10])
def test_trec_eval_output_gives_its_own_means(version):
    path = ROOT / f"tests/golden/trec_eval-{version}/judged.txt"
    lines = [line.split() for line in path.read_text().splitlines()]
    printed = {name: value for name, query, value in lines if query == "all"}
    means = compare_scores(path).means.set_index("measure")["value"]
    assert means["AP"] == pytest.approx(float(printed["map"]), abs=1e-4)
    name = "iprec_at_recall_0.50"
    assert means[name] == pytest.approx(float(printed[name]), abs=1e-4)


def test_the_command(command, write, tmp_path):
    files = []
    for name in "bm25", "rerank":
        printed = command("trec_eval", "-q", QRELS, RUNS.replace("*", name)).stdout
        files.append(write(f"{name}.txt", printed))
    start = ["compare", "--scores", *files, "--baseline"]
    page, plot = tmp_path / "report.html", tmp_path / "plot.svg"
    output = command(*start, "bm25", "--format", "json", "--report", page, "--plot", plot).stdout
    found = json.loads(output)
    expected = ireval.compare(QRELS, RUNS, "AP", baseline="bm25").tests.set_index("system")
    assert found["tests"][0]["measure"] == "AP"
    assert found["tests"][0]["low"] == pytest.approx(expected["low"]["rerank"], abs=1e-4)
    assert len(found["settings"]["sha256"]) == 2
    assert "no rankings" in page.read_text()
    assert plot.stat().st_size
    command(*start, "rerank", "-m", "map", "--fail-if-worse", 0.01, status=1)
    curves = command(*start, "bm25", "--plot", plot, "--plot-kind", "cutoffs", status=2)
    assert "curves need the runs" in curves.stderr
    assert "depth needs qrels" in command(*start, "bm25", "--depth", 5, status=2).stderr


def test_groups_and_queries():
    results = ireval.evaluate_all(QRELS, RUNS, MEASURES)
    groups = {str(query): f"g{query % 3}" for query in range(101, 141)}
    for options in {"groups": groups}, {"queries": "101,105,109,120"}:
        expected = ireval.compare(QRELS, RUNS, MEASURES, **options)
        assert_alike(compare_scores(results, **options), expected)
        assert_alike(compare_scores(expected.per_query), expected)


def test_weights_and_clusters():
    queries = range(101, 141)
    options = {
        "weights": {str(query): query - 100 for query in queries},
        "clusters": {str(query): query // 2 for query in queries},
        "groups": {str(query): f"g{query // 2 % 2}" for query in queries},
    }
    found = compare_scores(ireval.evaluate_all(QRELS, RUNS, MEASURES), **options)
    expected = ireval.compare(QRELS, RUNS, MEASURES, **options)
    assert_alike(found, expected)
    assert found.settings["weights"] == expected.settings["weights"]
    with pytest.raises(InputError, match="no weight is given for 3 queries"):
        compare_scores({"a": A, "b": B}, weights={"q1": 2})


def test_a_known_name_keeps_its_meaning():
    def fails(measure):
        scores = {"a": A, "b": {query: value + 0.05 for query, value in A.items()}}
        return bool(compare_scores(scores, measure, baseline="a", fail_if_worse=0.01).failures)

    assert fails("RBP_resid(p=0.8)")
    with pytest.raises(InputError, match="--better 'my judge=lower'"):
        fails("my judge")
    logarithms = {"a": {query: {"gm_map": np.log(value)} for query, value in A.items()}}
    for scores in logarithms, {"a": A}:
        (value,) = compare_scores(scores, "GMAP").means["value"]
        assert value == pytest.approx(stats.gmean(list(A.values())))


def test_another_name_has_no_range():
    values = {"q1": 0.01, "q2": 0.02, "q3": 0.99}
    (row,) = compare_scores({"a": values}, "seconds").means.itertuples()
    assert row.measure == "seconds"
    assert row.low < 0 < 1 < row.high


def test_what_is_left_out_is_noted(write):
    text = "query_id,question,a,b\nq1,why,1,2\nq2,how,3,5\nall,,2,3.5\n"
    comparison = compare_scores(write("wide.csv", text))
    assert list(comparison.coverage["scored"]) == [2, 2]
    assert "'question'" in comparison.notes[0]
    assert "'all'" in comparison.notes[1]


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ({"a": A, "b": B | {"q5": 0.1}}, "'a' is missing for 1 query: 'q5'"),
        ({"a": A, "b": B | {"q2": np.nan}}, "'b' is not a finite number for 1 query: 'q2'"),
        ({"a": A, "b": B | {"q2": None}}, "not a finite number"),
        ({"a": {1: 0.1, "1": 0.2}}, "repeated for 1 query"),
        (pd.concat([LONG, LONG[:1]]), "'a' is repeated for 1 query: 'q1'"),
        ({"a": {"AP": A, "RR": A}, "b": {"AP": B}}, "'b' has no 'RR'"),
        ({"a": {"AP": 0.3}, "b": {"AP": 0.4}}, "not one mean"),
        (WIDE.reset_index(drop=True), "which column holds the query_id"),
        (WIDE.rename(columns={"a": "AP"}), "systems or measures"),
        (LONG.assign(doc_id="d"), "lists documents"),
        (QRELS, "trec_eval's measure, query and value"),
        ({"a": A, "b": {}}, "'b' has no value"),
    ],
)
def test_faults(scores, message):
    with pytest.raises(InputError, match=message):
        compare_scores(scores)


def test_json_files(write):
    path = write("both.json", json.dumps({"a": A, "b": B}))
    assert_alike(compare_scores(path), compare_scores({"a": A, "b": B}))
    with pytest.raises(InputError, match="'q1' is repeated"):
        compare_scores(write("twice.json", '{"a": {"q1": 0.1, "q1": 0.2}}'))


def test_a_direction_is_given_and_never_guessed(command, write):
    rows = "".join(f"old,q{n},{n / 500}\nnew,q{n},{n / 55}\n" for n in range(1, 30))
    path = write("s.csv", "system,query_id,error_rate\n" + rows)
    start = "compare", "--scores", path, "--baseline", "old"
    printed = command(*start).stdout
    assert "new is significantly higher than old" in printed
    assert "[" not in printed
    for gate in ["--fail-if-worse", 0.01], ["--fail-below", "error_rate=0.1"]:
        assert "--better error_rate=lower" in command(*start, *gate, status=2).stderr
        command(*start, *gate, "--better", "error_rate=lower", status=1)
        command(*start, *gate, "--better", "higher")
    assert "--better" in command("select", "--scores", path, status=2).stderr
    assert "not among the measures" in command(*start, "--better", "x=lower", status=2).stderr
    command(*start, "--better", "lower", "-q", "-o", path.with_suffix(".json"))
    assert ireval.select_scores(path.with_suffix(".json")).best == "old"


def test_columns_are_named(command, write):
    header = "user_input,response,faithfulness\n"
    old = write("old.csv", header + "acorns?,oak,0.5\nbows?,yew,0.25\nboats?,elm,1\n")
    new = write("new.csv", header + "acorns?,oak,1\nbows?,yew,0.5\nboats?,elm,1\n")
    error = command("compare", "--scores", old, new, status=2).stderr
    assert '--columns "query_id=NAME"' in error
    assert "'user_input': 'acorns?', 'bows?'" in error
    means = compare_scores([old, new], columns="query_id=user_input").means["value"]
    assert list(means) == pytest.approx([0.5833, 0.8333], abs=1e-4)
    table = LONG.rename(columns={"system": "variant"}).assign(seconds=3)
    found = compare_scores(table, columns={"system": "variant", "value": "value"})
    assert_alike(found, compare_scores(LONG))
    with pytest.raises(InputError, match="these scores have none"):
        compare_scores({"a": A, "b": B}, columns="query_id=question")


def test_missing_queries_are_left_out_and_counted():
    scores = {"a": A | {"q5": np.nan, "q6": 0.1}, "b": B | {"q5": 0.5, "q7": 0.3}, "c": A}
    comparison = compare_scores(scores, allow_missing=True)
    assert_alike(comparison, compare_scores({"a": A, "b": B, "c": A}))
    assert list(comparison.coverage["missing"]) == [2, 1, 3]
    assert comparison.notes[0].startswith("a: 2 queries missing or not a number")
    assert "(3 left out)" in comparison.render("csv")


@pytest.mark.parametrize("decimals", [2, 4])
def test_rounding_is_no_difference(write, decimals):
    exact = {f"q{n}": (1 + 3 * (n % 9)) / 30 for n in range(50)}
    lines = "".join(f"P_30\t{query}\t{value:.{decimals}f}\n" for query, value in exact.items())
    comparison = compare_scores({"file": write("rounded.txt", lines), "exact": {"P@30": exact}})
    assert "the same as file on every query" in str(comparison)


def test_published_output_of_trec_eval(data):
    folder = data / "dl-hard"
    assert len(compare_scores(folder / "published/*.txt", "map").tests) == 1
    assert "Rprec" in compare_scores(folder / "published/*.txt").settings["measures"]
    exact = ireval.evaluate(
        folder / "qrels.txt", folder / "runs/bm25+rm3+bert.txt.gz", "P(rel=2)@30"
    )
    scores = {
        "file": folder / "published/bm25+rm3+bert.txt",
        "exact": {"P_30": exact.per_query.iloc[:, 0].to_dict()},
    }
    assert "on every query" in str(compare_scores(scores, "P_30"))


def test_ids_that_look_like_formulas_come_back_from_csv(tmp_path):
    ids = ["-11", "=12", "'-13", "14", "'15"]
    runs = {
        name: {q: ["a" if (q in ids[:3]) == own else "b"] for q in ids}
        for name, own in [("-a", True), ("b", False)]
    }
    path = tmp_path / "s.csv"
    ireval.evaluate_all({query: {"a": 1} for query in ids}, runs, "RR").save(path, details=True)
    comparison = compare_scores(path, queries=[*ids, "16"], baseline="-a")
    assert list(comparison.means["value"]) == [0.6, 0.4]
    assert comparison.notes == ["1 chosen query without scores, left out: '16'"]


def test_grades_are_not_taken_for_rounded_values(write):
    old = write("old.csv", "query_id,value\n" + "".join(f"q{n},{n / 20}\n" for n in range(1, 20)))
    new = {f"q{n}": n / 20 - 0.003 for n in range(1, 20)}
    assert compare_scores({"old": old, "new": new}).tests["losses"][0] == 19


def test_shares_beside_percentages_are_refused():
    with pytest.raises(InputError, match="Is it in percent"):
        compare_scores({"a": A, "b": {query: 100 * value for query, value in B.items()}}, "AP")


def test_a_printed_table_with_measures_for_each_set(command, write):
    printed = command("eval", *SETS, "-m", "P@10", "-m", "news:P@5", "-m", "NumRet", "-q").stdout
    expected = ireval.compare(*SETS, ["P@10", "news:P@5", "NumRet"]).summary
    pd.testing.assert_frame_equal(
        compare_scores(write("s.txt", printed)).summary, expected, check_like=True
    )


@pytest.mark.parametrize("name", ["compare", "select"])
@pytest.mark.parametrize("extension", ["json", "csv", "tsv"])
def test_saved_scores_in_place_of_qrels_are_named(command, tmp_path, name, extension):
    paths = [tmp_path / f"{system}.{extension}" for system in ("old", "new")]
    for path in paths:
        ireval.evaluate({"q": {"a": 1}}, {"q": ["a"]}).save(path, details=True)
    assert "Give --scores" in command(name, *paths, status=2).stderr


def test_a_missing_weight_names_its_query():
    with pytest.raises(InputError, match="the weight of query 'q2' is missing"):
        ireval.compare_scores({"a": A, "b": B}, weights={"q1": 1, "q2": None})


@pytest.mark.parametrize("option", ["clusters", "groups"])
def test_queries_may_be_listed_under_their_cluster_or_group(option):
    names = dict(zip(A, "xxyy", strict=True))
    listed = {"x": list(A)[:2], "y": list(A)[2:]}
    first, second = (
        ireval.compare_scores({"a": A, "b": B}, **{option: o}) for o in (names, listed)
    )
    assert first.tests.equals(second.tests)


def test_a_cell_may_list_several_groups_but_only_one_cluster():
    table = pd.DataFrame({"query_id": list(A), "set": [["x", "y"], ["x"], ["y"], []]})
    rows = ireval.compare_scores({"a": A, "b": B}, groups=table).per_query
    assert set(rows.query("query_set == 'y'")["query_id"]) == {"q1", "q3"}
    with pytest.raises(InputError, match="'q1' has two clusters"):
        ireval.compare_scores({"a": A, "b": B}, clusters=table)


def test_repeated_weights_are_noted_and_a_bad_one_has_its_line(write):
    path = write("w.csv", "query_id,weight\nq1,5\nq1,5\nq2,1\nq3,1\nq4,1\n")
    assert "not added up: 'q1'" in str(ireval.compare_scores({"a": A}, weights=path).notes)
    with pytest.raises(InputError, match=r"line 3: a weight .* \(query 'q2'\)"):
        ireval.compare_scores({"a": A}, weights=write("x.csv", "query_id,weight\nq1,5\nq2,-1\n"))


@pytest.mark.parametrize("measures", [["P_1"], ["success_1", "success_5", "success_10"]])
def test_scores_of_only_0_and_1_are_no_qrels(measures):
    scores = {f"q{number}": dict.fromkeys(measures, float(number % 2)) for number in range(6)}
    with pytest.raises(ireval.InputError, match="these are scores"):
        ireval.evaluate(scores, scores)


@pytest.mark.parametrize(
    "qrels",
    [
        {"a": {"map": 1}},
        {"a": {"map": 1}, "b": {"atlas": 1}},
        {"a": {"P_1": 1, "P_2": 0}, "b": {"P_1": 0, "P_2": 1}},
    ],
)
def test_a_document_may_have_the_name_of_a_measure(qrels):
    assert ireval.evaluate(qrels, qrels, "AP")["AP"] == 1


def test_pytrec_evals_scores_are_no_qrels():
    scores = {"q1": {"map": 0.25, "P_10": 0.5}, "q2": {"map": 0.75, "P_10": 0.1}}
    with pytest.raises(InputError, match="--scores"):
        ireval.evaluate(scores, scores, "nDCG@10")


@pytest.mark.parametrize("text", ["map                   \tq1\t0.5\n", "query_id,value\nq1,0.5\n"])
def test_other_scores_in_place_of_qrels_are_named(command, write, text):
    assert "--scores" in command("compare", write("a", text), write("b", text), status=2).stderr
    assert "--scores" in command("compare", write("a", text), status=2).stderr
