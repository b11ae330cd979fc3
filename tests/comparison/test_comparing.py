"""Comparing systems: inputs, tables, the gate, plans and other executors."""

import hashlib
import json
import multiprocessing
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import ireval
from ireval import InputError, Note, compare
from tests.conftest import ROOT

SAMPLE = str(ROOT / "qrels/{set}.txt"), str(ROOT / "runs/{set}/{system}.txt")
NEWS = ROOT / "qrels/news.txt", sorted((ROOT / "runs/news").iterdir())
ODD_NAMES = ["a & b_c α≥1", "50% | <b>x</b>", "=cmd|x", "[1] $x_1$ ~^\\ #{}", "\x1b[31mred"]


def test_deep_learning_tracks(data):
    folder = data / "trec-dl"
    found = compare(
        folder / "qrels/{set}.txt",
        folder / "runs/{set}/{system}.txt.gz",
        "nDCG@10",
        baseline="bm25",
    )
    tests = found.tests.set_index(["query_set", "system"])
    splade = tests.loc["dl19", "splade"]
    assert splade[["difference", "low", "high"]].tolist() == pytest.approx(
        [0.2250, 0.1420, 0.3079], abs=5e-5
    )
    assert splade[["p", "p_adjusted"]].tolist() == pytest.approx([2.269e-06, 1.361e-05], rel=5e-4)
    assert splade[["wins", "ties", "losses"]].tolist() == [34, 0, 9]
    means = found.means.set_index(["query_set", "system"])["value"]
    assert means["average"][["bm25", "splade"]].tolist() == pytest.approx(
        [0.4927, 0.7252], abs=5e-5
    )
    assert found.agreement["tau"].tolist() == pytest.approx([0.9273], abs=5e-5)
    for name, values in found.per_query.groupby("query_set"):
        wide, own = (
            values.pivot(index="query_id", columns="system", values="value"),
            tests.loc[name],
        )
        p = [stats.ttest_rel(wide[system], wide["bm25"]).pvalue for system in own.index]
        assert own["p"].tolist() == pytest.approx(p)
        assert own["p_adjusted"].tolist() == pytest.approx(multipletests(p, method="holm")[1])


def test_the_sample_has_a_gain_noise_and_unjudged_documents(tmp_path):
    with pytest.warns(Note, match="judged much less for dense"):
        tests = compare(*SAMPLE, "nDCG@10", baseline="bm25").tests.set_index("system")
    assert (tests.loc["rerank", "p_adjusted"] < 0.01).all()
    assert (tests.loc["bm25-tuned", "p"] > 0.1).all()
    from docs.make_sample import write_sample

    write_sample(tmp_path)
    made = list(tmp_path.rglob("*.*"))
    assert len(made) == 22
    assert all(
        path.read_bytes() == (ROOT / path.relative_to(tmp_path)).read_bytes() for path in made
    )


def test_every_way_to_give_sets_and_systems():
    sets, names = ["forum", "news"], ["bm25", "dense"]
    qrels = {name: ROOT / f"qrels/{name}.txt" for name in sets}
    paths = {
        system: {name: ROOT / f"runs/{name}/{system}.txt" for name in sets} for system in names
    }
    dicts = {
        system: {n: ireval.read_run(p).to_dict() for n, p in own.items()}
        for system, own in paths.items()
    }
    whole = {system: own["news"] | own["forum"] for system, own in dicts.items()}
    expected = compare(qrels, paths, "AP").tests
    judged = {name: ireval.read_qrels(path).to_dict() for name, path in qrels.items()}
    groups = pd.DataFrame(
        [(name, q) for name in sets for q in judged[name]], columns=["fold", "qid"]
    )
    for found in [
        compare(judged, dicts, "AP"),
        compare(list(qrels.values()), whole, "AP"),
        compare(SAMPLE[0], [str(ROOT / f"runs/{{set}}/{name}.txt") for name in names], "AP"),
        compare({"all": judged["news"] | judged["forum"]}, whole, "AP", groups=groups),
    ]:
        tests = found.tests.query("query_set != 'all'").reset_index(
            drop=True
        )  # only groups have it
        pd.testing.assert_frame_equal(tests, expected)
        assert not found.coverage["without_judgments"].any()


def test_groups_from_files_and_overlaps(write):
    for text in [
        "query_id,set\n101,a\n102,a\n103,b\n104,b\n999,c\n",
        "101 a\n102 a\n103 b\n104 b\n",
        "type,id\na,101\na,102\nb,103\nb,104\n",
        '{"a": ["101", "102"], "b": [103, 104]}',
    ]:
        with pytest.warns(Note, match="36 judged queries in no group"):
            found = compare(*NEWS, "AP", groups=write("groups", text))
        assert found.tests["query_set"].unique().tolist() == ["all", "a", "b", "average"]
    shared = {"a": [101, 102], "b": [102, 103]}
    assert "average" in set(compare(*NEWS, "AP", groups=shared).tests["query_set"])
    with pytest.warns(Note, match="this test leaves out their average"):
        found = compare(*NEWS, "AP", groups=shared, test="sign")
    assert "average" not in set(found.tests["query_set"])


def test_sets_with_the_same_ids_are_scored_apart():
    qrels = {"a": {"1": {"x": 1}, "2": {"x": 1}}, "b": {"1": {"y": 1}, "2": {"y": 1}}}
    with pytest.warns(Note, match="share 2 query ids"):
        found = compare(qrels, {"s": {"1": ["x"], "2": ["x"]}}, "RR")
    assert found.means["value"].tolist() == [1, 0, 0.5]


def test_values_are_paired_by_id():
    def run(hits):
        return {query: [f"r{n}" for n in range(number)] for query, number in hits.items()}

    qrels = ireval.read_qrels({query: {f"r{n}" for n in range(10)} for query in ("t1", "t2", "t3")})
    runs = {"A": run({"t1": 2, "t2": 5, "t3": 9}), "B": run({"t3": 6, "t2": 3, "t1": 1})}
    with pytest.warns(Note, match="only means are tested"):
        tests = compare(qrels, runs, "P@10 NumRet GMAP", baseline="B").tests
    assert tests["p"].tolist() == pytest.approx([0.0742], abs=5e-5)


def test_a_test_that_points_against_the_means_gives_no_mark():
    qrels = ireval.read_qrels(dict.fromkeys(range(35), frozenset("abcdefghij")))
    runs = {
        "old": dict(enumerate([list("ab")] * 30 + [["x"]] * 5)),
        "new": dict(enumerate([list("a")] * 30 + [list("abcdefghij")] * 5)),
    }
    with pytest.warns(Note, match="opposite ways"):
        assert "[0.2286] " in str(compare(qrels, runs, "P@10", baseline="old", test="sign"))


def test_patterns_name_systems_as_files_do(write, tmp_path):
    for name in "fever", "climate-fever":
        write(f"q/{name}.txt", f"{name} 0 a 1\n")
        for path in f"r/bm25-{name}.txt", f"a/{name}/run.txt", f"b/{name}/run.txt":
            write(path, f"{name} Q0 a 1 1 x\n")

    def systems(*patterns):
        runs = [f"{tmp_path}/{each}" for each in patterns]
        return compare(tmp_path / "q/{set}.txt", runs, "RR").settings["systems"]

    assert systems("r/{system}-{set}.txt") == systems("r/bm25-{set}.txt") == ["bm25"]
    assert systems("b/{set}/run.txt", "a/{set}/run.txt") == ["b/run", "a/run"]
    assert systems("a/{set}/*.txt") == ["run"]


def test_a_plan_means_the_same_from_anywhere(write, monkeypatch, tmp_path):
    shutil.copytree(ROOT / "runs", tmp_path / "lr=0.1/runs")
    text = (
        f"qrels = '{NEWS[0]}'\nruns = 'runs/{{set}}/{{system}}.txt'\nmeasures = 'AP'\nqueries = "
        "'101,102'"
    )
    write("lr=0.1/plan.toml", text)
    monkeypatch.chdir(tmp_path)
    assert set(ireval.run_plan("lr=0.1/plan.toml").coverage["scored"]) == {2}


def test_clear_errors(tmp_path):
    shutil.copytree(ROOT / "runs", tmp_path / "runs")
    (tmp_path / "runs/forum/dense.txt").unlink()
    with pytest.raises(InputError, match="system 'dense' has no run for query set 'forum'"):
        compare(SAMPLE[0], tmp_path / "runs/{set}/{system}.txt")
    for options, message in [
        ({"baseline": "bm52"}, "Did you mean 'bm25'"),
        ({"level": 0.95}, "0.05 for 95%"),
        ({"fail_if_worse": 0.01}, "needs a baseline"),
        ({"samples": 0}, "samples"),
    ]:
        with pytest.raises(InputError, match=message):
            compare(*SAMPLE, **options)
    with pytest.raises(InputError, match="no query in common"):
        compare({"t": {"a": 1}}, NEWS[1])


def test_the_gate(command):
    def gate(system, margin, status):
        runs = [SAMPLE[1].replace("{system}", name) for name in ("bm25", system)]
        return command(
            "compare",
            SAMPLE[0],
            *runs,
            "--baseline",
            "bm25",
            "--fail-if-worse",
            margin,
            status=status,
        )

    gate("rerank", 0, 0)
    gate("bm25-tuned", 0.2, 0)
    failed = gate("bm25-tuned", 0.001, 1)
    assert "failed: bm25-tuned on" in failed.stderr
    assert "bm25 (baseline)" in failed.stdout


def test_a_plan_and_what_its_json_records(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    plan = ROOT / "docs/plan.toml"
    output = json.loads(command("compare", "--plan", plan, "--format", "json", "-q").stdout)
    assert {"settings", "means", "per_query", "tests", "coverage"} <= output.keys()
    settings = output["settings"]
    assert (settings["version"], settings["seed"], settings["baseline"]) == (
        ireval.__version__,
        0,
        "bm25",
    )
    assert len(settings["sha256"]) == 11
    for path, digest in settings["sha256"].items():
        assert hashlib.sha256((tmp_path / path).read_bytes()).hexdigest() == digest
    assert "a plan fixes" in command("compare", "--plan", plan, "--level", 0.1, status=2).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('primary = "rr"', None),
        ('basline = "x"', "unknown key 'basline'. Did you mean 'baseline'"),
        ('level = "5%"', "level must be a number"),
        ('primary = "P@5"', "not one of the measures"),
        ("level =", "not valid TOML"),
    ],
)
def test_plan_keys(write, line, message):
    plan = write(
        "plan.toml",
        f"qrels = '{SAMPLE[0]}'\nruns = '{SAMPLE[1]}'\nmeasures = ['AP', 'RR']\n{line}\n",
    )
    if message is None:
        assert ireval.run_plan(plan).settings["measures"] == ["RR", "AP"]
    else:
        with pytest.raises(InputError, match=message):
            ireval.run_plan(plan)


@pytest.fixture(scope="module")
def oddly_named():
    runs = dict(zip(ODD_NAMES, NEWS[1] * 2, strict=False))
    return compare({"set_#1": NEWS[0]}, runs, "nDCG(gains={1:2})@10 AP", baseline=ODD_NAMES[1])


def test_tables_mark_and_state_their_method(oddly_named):
    for text in *map(oddly_named.render, ["table", "markdown", "latex"]), oddly_named._repr_html_():
        flat = " ".join(text.split())
        assert "paired t test, Holm correction, level 0.05" in flat
        assert "\x1b" not in text
    assert "The interval is not adjusted" in " ".join(str(oddly_named.styled(show="tests")).split())
    markdown = oddly_named.render("markdown")
    assert r"50% \| \<b\>x\</b\>" in markdown
    assert "**<sup>↑</sup>" in markdown
    assert "<b>x" not in oddly_named._repr_html_()
    assert "'=cmd|x" in oddly_named.render("csv")
    assert "\t=cmd|x\t" in oddly_named.render("tsv")
    assert "]a-c" in str(compare(*NEWS, "AP"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(oddly_named, write, tmp_path):
    tables = oddly_named.render("latex") + compare(*SAMPLE, "AP").render("latex", details=True)
    write(
        "t.tex",
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}\end{{document}}",
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, check=True, capture_output=True
    )
    assert (tmp_path / "t.pdf").stat().st_size > 1000
    assert "Float too large" not in (tmp_path / "t.log").read_text(errors="replace")


@pytest.mark.parametrize("kind", ["threads", *multiprocessing.get_all_start_methods()])
def test_any_executor(kind):
    expected = compare(*SAMPLE, "AP").per_query
    pool = (
        ThreadPoolExecutor(2)
        if kind == "threads"
        else ProcessPoolExecutor(2, multiprocessing.get_context(kind))
    )
    with pool:
        pd.testing.assert_frame_equal(compare(*SAMPLE, "AP", executor=pool).per_query, expected)


def test_a_dict_that_changes_before_the_curves_is_refused(tmp_path):
    runs = {"a": {"q": {"ash": 2.0, "elm": 1.0}}, "b": {"q": {"ash": 1.0, "elm": 2.0}}}
    comparison = compare({"q": {"ash": 1}}, runs, "P@1")
    assert comparison.curves()["qrels"]["a"]["P@1"] == 1
    runs["a"]["q"]["ash"] = 0.5
    for again in comparison.curves, lambda: ireval.write_report(comparison, tmp_path / "a.html"):
        with pytest.raises(ireval.InputError, match="'a': it has changed since it was scored"):
            again()
