import io
from itertools import combinations

import pytest
from matplotlib import rc_context
from matplotlib.text import Text

import ireval
from ireval.plots.canvas import new_figure
from ireval.plots.figures import column_figure, comparison_figure

QRELS, RUNS = "qrels/news.txt", "runs/news/*.txt"
ODD = "_a & $b$ <c> = d"
SYSTEMS = {
    "bm25-tuned": {"ms": 14, "group": ODD, "day": "2024-03-01"},
    "bm25": {"ms": 12, "group": ODD, "day": "2024-01-05"},
    "dense": {"ms": 60, "label": "$x_1$ & <y>", "day": "2024-06-01"},
    "rerank": {"ms": 950, "day": "2024-09-01"},
}


def compared(systems=SYSTEMS):
    return ireval.compare(QRELS, RUNS, "AP", systems=systems, baseline="bm25")


def drawn(result, x="ms", **options):
    return ireval.plots.against(result, x, ax=new_figure(6, 4).subplots(), **options)


def svg(figure):
    stream = io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(stream, format="svg")
    return stream.getvalue()


def test_a_group_is_a_line_in_the_order_of_x_with_the_intervals_of_the_means():
    comparison = compared()
    means = comparison.means.set_index("system")
    ax = drawn(comparison)
    assert ax.lines[0].get_xydata().tolist() == [
        [12, means.value["bm25"]],
        [14, means.value["bm25-tuned"]],
    ]
    assert ax.collections[0].get_segments()[0][:, 1].tolist() == [
        means.low["bm25"],
        means.high["bm25"],
    ]
    assert (ax.get_xscale(), drawn(comparison, "day").get_xscale()) == ("log", "linear")


def test_a_selection_has_the_same_intervals_and_its_cross_validated_score():
    selection = ireval.select(QRELS, RUNS, "AP", systems=SYSTEMS, level=0.2)
    ax = drawn(selection)
    other = drawn(ireval.compare(QRELS, RUNS, "AP", systems=SYSTEMS, level=0.2))
    assert ax.lines[0].get_ydata()[0] == selection.cross_validated
    assert ax.collections[0].get_segments()[0] == pytest.approx(
        other.collections[0].get_segments()[0]
    )


def test_a_reported_value_is_hollow_and_has_no_interval():
    ax = drawn(compared(SYSTEMS | {"theirs": {"ms": 100, "AP": 0.5}}))
    assert ax.lines[-1].get_xydata().tolist() == [[100, 0.5]]
    assert ax.lines[-1].get_markerfacecolor() == "white"
    assert sum(len(each.get_segments()) for each in ax.collections) == 4
    assert ax.get_legend().get_texts()[-1].get_text() == "reported"


def test_missing_values_are_noted_or_refused():
    with pytest.warns(ireval.Note, match="no value of 'ms'.*rerank"):
        drawn(compared(SYSTEMS | {"rerank": {"ms": "-"}}))
    with pytest.raises(ireval.InputError, match="no system has a value"):
        drawn(compared({system: {"ms": "-"} for system in SYSTEMS}))
    with pytest.raises(ireval.InputError, match="--systems"):
        drawn(ireval.compare(QRELS, RUNS, "AP"))
    with pytest.raises(ireval.InputError, match="query_set"):
        drawn(compared(), query_set="other")


def test_a_column_has_a_panel_for_each_set():
    comparison = ireval.compare("qrels/{set}.txt", "runs/{set}/*.txt", "AP", systems=SYSTEMS)
    figure = column_figure(comparison, "day")
    assert [ax.get_title() for ax in figure.axes] == ["forum", "news"]
    assert figure.get_figwidth() == 3.3
    assert "_a &amp; $b$ &lt;c&gt; = d" in svg(figure)


def test_the_names_of_crowded_points_stay_apart_and_inside():
    scores = {f"system {i}": {"q1": 0.2, "q2": 0.6 + i / 1000, "q3": 0.4} for i in range(12)}
    systems = {system: {"k": place // 6} for place, system in enumerate(scores)}
    figure = column_figure(ireval.compare_scores(scores, better="higher", systems=systems), "k")
    figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in figure.axes[0].texts if text.get_visible()]
    assert len(boxes) == 12
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize("kind", ["column", "intervals", "differences", "cutoffs"])
def test_labels_stay_text(kind):
    result = compared()
    figure = column_figure(result, "ms") if kind == "column" else comparison_figure(result, kind)
    assert "$x_1$ &amp; &lt;y&gt;" in svg(figure)


def test_a_fusion_of_two_runs_has_one_curve():
    tuned = ireval.tune_fusion(QRELS, ["runs/news/bm25.txt", "runs/news/dense.txt"], step=0.5)
    ax = ireval.plots.tuning_curves(tuned, ax=new_figure(6, 4).subplots())
    assert len(ax.lines) == 3  # with the two level lines
    assert ax.get_xlabel().startswith("weight of bm25")
