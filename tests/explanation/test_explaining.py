"""Explanations and plots."""

import html
import io
import itertools

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import ireval
from ireval import InputError, explain, plots
from ireval.typing import PlotKind, choices
from tests.conftest import ROOT

SAMPLE = str(ROOT / "qrels/{set}.txt"), str(ROOT / "runs/{set}/{system}.txt")
NEWS = [ROOT / "qrels/news.txt", ROOT / "runs/news/dense.txt", ROOT / "runs/news/bm25.txt"]
QRELS = {"t": {"a": 2, "b": 1, "c": 1, "n": 0}, "u": {"a": 1}, "v": {"a": 1}}
NEW = {"t": ["x", "n", "a"], "u": ["a"], "v": ["a"]}
OLD = {"t": ["a", "b", "n"], "u": ["x", "a"], "v": ["a"]}
DOLLARS = "$x_1$ & co"


def test_losses_and_gains():
    found = explain(QRELS, NEW, OLD, "RR", top=2, query_text={"t": "trees"})
    assert found.losses.to_dict("records") == [
        {
            "query_id": "t",
            "value": 1 / 3,
            "other_value": 1,
            "difference": 1 / 3 - 1,
            "unjudged": 0.5,
            "other_unjudged": 0,
            "text": "trees",
        }
    ]
    assert found.gains["query_id"].tolist() == ["u"]
    assert explain(QRELS, OLD, measures="RR", limit=1).losses["query_id"].tolist() == ["u"]


@pytest.mark.parametrize(
    "texts",
    [
        'a\t"Ash" trees\nc\tCedar\n',
        'docno,text\na,"""Ash"" trees"\nc,Cedar\n',
        '{"_id": "a", "title": "\\"Ash\\"", "text": "trees"}\n{"_id": "c", "text": "Cedar"}\n',
        '{"a": {"title": "\\"Ash\\"", "text": "trees"}, "c": "Cedar"}',
    ],
)
def test_one_query(write, texts):
    found = explain(QRELS, NEW, OLD, query="t", doc_text=write("texts", texts))
    rankings = found.rankings
    assert rankings["doc_id"].tolist() == NEW["t"] + OLD["t"]
    assert rankings["grade"].fillna(-1).tolist() == [-1, 0, 2, 2, 1, 0]
    assert rankings["text"][2] == '"Ash" trees'
    assert found.moved[["doc_id", "rank", "other_rank"]].fillna(0).values.tolist() == [
        ["a", 3, 1],
        ["b", 0, 2],
    ]
    assert found.missed[["doc_id", "text"]].values.tolist() == [["c", "Cedar"]]
    assert "?" in str(found)
    with pytest.raises(InputError, match="not among the judged queries"):
        explain(QRELS, NEW, query="nothing")


def test_an_unjudged_document_may_have_the_top_grade_of_a_query_that_was_not_chosen():
    qrels, run = {"t": {"a": 3}, "u": {"a": 1}}, {"t": ["a"], "u": ["x", "a"]}
    ranges = explain(qrels, run, measures="DCG@2", queries=["u"]).ranges
    assert ranges["unjudged_high"][0] == pytest.approx(3 + 1 / np.log2(3))


def test_the_unjudged_range_is_that_of_every_way_to_judge():
    names, judged = (
        ["P@3", "Success@1", "RR@4", "RBP(p=0.5)@4", "DCG@4", "P(rel=2)@9"],
        {"a": 2, "n": 0},
    )
    run = {"t": ["x", "n", "y", "a", "z"]}
    ways = [
        ireval.evaluate({"t": judged | dict(zip("xyz", grades, strict=True))}, run, names).means
        for grades in itertools.product(range(3), repeat=3)
    ]
    ranges = explain({"t": judged}, run, measures=[*names, "AP"]).ranges
    assert ranges["unjudged_low"][:-1].tolist() == pytest.approx(np.min(ways, axis=0))
    assert ranges["unjudged_high"][:-1].tolist() == pytest.approx(np.max(ways, axis=0))
    assert np.isnan(ranges["unjudged_high"].iloc[-1])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", ["nDCG", "nDCG@1", "nDCG@3", "nDCG(dcg='exp-log2')@4", "nDCG@9"])
def test_the_range_of_ndcg_is_that_of_every_way_to_judge(name, seed):
    random = np.random.default_rng(seed)
    for _ in range(4):
        docs = random.permutation(list("abcdwxyz"))[: random.integers(1, 9)].tolist()
        grades = random.integers(-1, random.integers(1, 5), 4).tolist()
        judged = dict(zip("abcd", grades, strict=True))
        unjudged = [doc for doc in docs if doc not in judged]
        ways = {
            str(way): judged | dict(zip(unjudged, way, strict=True))
            for way in itertools.product(range(4), repeat=len(unjudged))
        }
        top = {"top": {"a": 3}}
        values = ireval.evaluate(ways | top, dict.fromkeys(ways, docs), name).per_query.drop("top")
        ranges = explain({"t": judged} | top, {"t": docs}, measures=name, query="t").ranges
        assert ranges["unjudged_low"][0] == pytest.approx(values.values.min())
        assert ranges["unjudged_high"][0] == pytest.approx(values.values.max())


def test_a_run_that_is_almost_all_ties(data):
    found = explain(
        data / "robust03/qrels.txt.gz", data / "robust03/runs/rutcor03100.txt.gz", measures="P@10"
    )
    assert found.ranges[["value", "ties_low", "ties_high"]].values[0] == pytest.approx(
        [0.158, 0.081, 0.261]
    )


def test_plots_take_and_return_axes_and_keep_names_as_text():
    runs = {DOLLARS: NEWS[1], "_hidden": NEWS[2]}
    comparison, curves = (
        ireval.compare(NEWS[0], runs, baseline="_hidden"),
        ireval.curves(NEWS[0], runs),
    )
    for draw, result in [
        (plots.cutoffs, curves),
        (plots.precision_recall, curves),
        (plots.differences, comparison),
        (plots.intervals, comparison),
    ]:
        ax, picture = Figure().subplots(), io.StringIO()
        assert draw(result, ax=ax) is ax
        assert ax.get_xlabel()
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(picture, format="svg")
        assert html.escape(DOLLARS) in picture.getvalue()
        assert "_hidden" in picture.getvalue()
    line = plots.cutoffs(curves, "R", ax=Figure().subplots()).lines[0]
    assert dict(line.get_xydata())[10] == ireval.evaluate(NEWS[0], NEWS[1], "R@10")["R@10"]


@pytest.mark.parametrize(
    ("arguments", "name", "magic"),
    [
        (["eval", *NEWS], "p.png", b"\x89PNG"),
        (["explain", *NEWS], "p.pdf", b"%PDF"),
        *(
            (["compare", *SAMPLE, "--plot-kind", kind], "p.svg", b"<?xml")
            for kind in choices(PlotKind)
            if kind != "characters"  # which needs chunks
        ),
    ],
)
def test_plot_files(command, tmp_path, arguments, name, magic):
    command(*arguments, "--plot", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(magic)


def test_per_query_is_that_of_compare():
    qrels = {"q1": {"a": 1}, "q2": {"b": 1}}
    runs = {"x": {"q1": ["a", "b"], "q2": ["a", "b"]}, "y": {"q1": ["b", "a"], "q2": ["b"]}}
    expected = ireval.compare(qrels, runs, ["RR", "P@1"]).per_query
    assert ireval.explain(qrels, runs, measures=["RR", "P@1"]).per_query.equals(expected)
    one = ireval.explain(qrels, runs, measures="RR", query="q2").per_query
    assert one[["system", "value"]].to_numpy().tolist() == [["x", 0.5], ["y", 1.0]]
