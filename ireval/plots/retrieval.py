"""Plots of scored runs, comparisons and explanations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.errors import InputError, check_choice, quote
from ireval.measures import Measure
from ireval.options import checks_keywords
from ireval.options.scoring import conditions
from ireval.output.style import confidence
from ireval.plots.canvas import COLOURS, MARKERS, axes, footnote, label, legend, style
from ireval.stats.estimator import difference
from ireval.study import Result, Results
from ireval.study.scores import Scores
from ireval.study.scoring import without_level
from ireval.typing import MeasureName
from ireval.util import arrow
from ireval.util.arrays import Floats
from ireval.util.tables import (
    Frame,
    having,
    numbers,
    rows_of,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ireval.comparison import Comparison
    from ireval.comparison.analysis import Analysis
    from ireval.explanation import Explanation

LABELLED_QUERIES = 60


@checks_keywords()
def cutoffs(
    results: Result | Results, measure: str = "P", *, ax: Axes | None = None, key: bool = True
) -> Axes:
    """Plot a measure against its cutoff N, with a line for each system.

    Parameters
    ----------
    results : Result or Results
        From `ireval.curves`, or one query set of `Comparison.curves`.
    measure : str, default "P"
        The name, without a cutoff, of a measure that was scored at several cutoffs.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default on a new figure.
    key : bool, default True
        Draw the legend.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ireval
    >>> results = ireval.curves("qrels/news.txt", "runs/news/*.txt")
    >>> ireval.plots.cutoffs(results, "R").get_ylabel()
    'R@N'
    """
    ax = _lines(results, measure, "cutoff", ax, key)
    ax.set(xscale="log", xlabel="N", ylim=(0, None))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_formatter("")
    return ax


@checks_keywords()
def precision_recall(
    results: Result | Results, *, ax: Axes | None = None, key: bool = True
) -> Axes:
    """Plot interpolated precision against recall, with a line for each system.

    Parameters
    ----------
    results : Result or Results
        From `ireval.curves`, or one query set of `Comparison.curves`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default on a new figure.
    key : bool, default True
        Draw the legend.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ireval
    >>> results = ireval.curves("qrels/news.txt", "runs/news/*.txt")
    >>> ireval.plots.precision_recall(results).get_xlabel()
    'Recall'
    """
    ax = _lines(results, "IPrec", "recall", ax, key)
    ax.set(xlabel="Recall", ylabel="Interpolated precision", xlim=(-0.02, 1.02), ylim=(0, 1.02))
    return ax


@checks_keywords()
def differences(
    source: Comparison | Explanation,
    system: str | None = None,
    *,
    baseline: str | None = None,
    measure: MeasureName | None = None,
    query_set: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the sorted per-query differences between a system and its baseline.

    Parameters
    ----------
    source : Comparison or Explanation
        An explanation has one pair and one measure, so only `ax` applies to it.
    system, baseline : str, optional
        The two systems. By default the first pair that was tested.
    measure : str, optional
        One of the measures that were compared. By default the first.
    query_set : str, optional
        By default the first.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ireval
    >>> runs = ["runs/news/bm25.txt", "runs/news/rerank.txt"]
    >>> comparison = ireval.compare("qrels/news.txt", runs, "nDCG@10", baseline="bm25")
    >>> ireval.plots.differences(comparison).get_ylabel()
    'Difference in nDCG@10'
    """
    if hasattr(source, "_analysis"):
        analysis = source._analysis
        if not len(analysis.first):
            raise InputError("differences need a second system")
        system = system or analysis.systems[analysis.first[0]]
        baseline = baseline or next(
            s for s in [*analysis.baselines, *analysis.systems] if s != system
        )
        query_set = query_set or next(iter(analysis.tables))
        check_choice("query_set", query_set, analysis.tables)
        for name in system, baseline:
            check_choice("system", name, analysis.systems_of(query_set))
        scores = analysis.tables[query_set]
        place = 0 if measure is None else scores.place_of(measure)
        name, ids = scores.measures[place].name, scores.queries
        values = difference(scores.values_of(system, place), scores.values_of(baseline, place))
        shown = names_of(source)  # type: ignore[arg-type]
        system, baseline = shown[system], shown[baseline]
    else:
        queries, name = source._frames["queries"], source._measure.name
        if "difference" not in queries.column_names:
            raise InputError("differences need a second run")
        system, baseline = source.settings["systems"]
        values = numbers(queries, "difference")
        ids = queries["query_id"].to_pylist()
    order = np.argsort(-values, kind="stable")
    ax = _bars(axes(ax), values[order])
    if len(order) <= LABELLED_QUERIES:
        ax.set_xticks(
            np.arange(len(order)) + 0.5,
            [label(ids[place]) for place in order],
            rotation=90,
            fontsize=6,
        )
    ax.set(xlabel="Queries, sorted by the difference", ylabel=f"Difference in {label(name)}")
    ax.set_title(
        f"{label(system)} − {label(baseline)}" + (f" on {label(query_set)}" if query_set else ""),
        fontsize="medium",
    )
    small_print = conditions(source.settings | {"judged_by_people": None})
    if source.settings.get("judged_by_people"):  # the estimates have no value for each query
        small_print += " These figures are by people's labels, on the queries that they judged."
    footnote(ax, small_print.strip())
    return ax


@checks_keywords()
def intervals(
    comparison: Comparison, measure: MeasureName | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot each pair's difference and its interval on each query set.

    A filled marker is significant by its adjusted p-value. The intervals are not adjusted.

    Parameters
    ----------
    comparison : Comparison
        From `ireval.compare`.
    measure : str, optional
        One of the measures that were compared. By default the first.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ireval
    >>> runs = ["runs/news/bm25.txt", "runs/news/rerank.txt"]
    >>> comparison = ireval.compare("qrels/news.txt", runs, "nDCG@10", baseline="bm25")
    >>> ax = ireval.plots.intervals(comparison)
    >>> ax.figure.savefig("intervals.png")
    """
    analysis = comparison._analysis.overview()
    name, by_set = _tests_by_set(analysis, measure)
    if not by_set:
        raise InputError(f"there is no test of {name} to draw")
    # The last set, which is the average, orders the pairs. Those that it lacks come after.
    ordered = (
        arrow.take(tests, np.argsort(-numbers(tests, "difference"), kind="stable"))
        for tests in reversed(by_set.values())
    )
    pairs = list(
        dict.fromkeys(p for tests in ordered for p in rows_of(tests, "system", "baseline"))
    )
    row_of = {pair: row for row, pair in enumerate(pairs)}
    ax, handles = axes(ax, (7.5, intervals_height(comparison))), []
    for place, tests in enumerate(by_set.values()):
        rows = np.array([row_of[pair] for pair in rows_of(tests, "system", "baseline")], float)
        rows += (place - (len(by_set) - 1) / 2) * 0.7 / len(by_set)
        look: dict[str, Any] = {
            "color": COLOURS[place % len(COLOURS)],
            "marker": MARKERS[place % len(MARKERS)],
        }
        values = numbers(tests, "difference")
        significant = numbers(tests, "verdict") != 0
        ax.hlines(
            rows,
            numbers(tests, "low"),
            numbers(tests, "high"),
            color=look["color"],
            linewidth=1.2,
        )
        ax.plot(
            values[~significant],
            rows[~significant],
            linestyle="",
            markersize=5,
            markerfacecolor="white",
            **look,
        )
        handles += ax.plot(
            values[significant], rows[significant], linestyle="", markersize=5, **look
        )
    shown = {system: label(own) for system, own in names_of(comparison).items()}
    names = [
        shown[a] if len(analysis.baselines) == 1 else f"{shown[a]} − {shown[b]}" for a, b in pairs
    ]
    ax.set_yticks(range(len(pairs)), names, fontsize="small")
    ax.set_ylim(len(pairs) - 0.5, -0.5)
    ax.axvline(0, color="grey", linewidth=0.8, zorder=0)
    against = f" from {shown[analysis.baselines[0]]}" if len(analysis.baselines) == 1 else ""
    share = confidence(analysis.procedure.level)
    ax.set_xlabel(
        f"Difference in {label(name)}{against}\nLines: unadjusted {share} intervals. Filled: "
        "significant."
    )
    drawn = {own: tests["measure"][0].as_py() for own, tests in by_set.items()}
    legend(ax, handles, [own if drawn[own] == name else f"{own}: {drawn[own]}" for own in drawn])
    footnote(ax, comparison._conditions())
    return ax


@checks_keywords()
def characters(results: Result | Results, *, ax: Axes | None = None, key: bool = True) -> Axes:
    """Draw the recall of evidence against the characters retrieved, with a line for each system.

    Parameters
    ----------
    results : Result or Results
        From `ireval.curves` or `Comparison.curves`, with `match="spans"` or `match="text"`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.
    key : bool, default True
        Add a legend.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ireval
    >>> curves = ireval.curves({"q": ["The oak."]}, {"q": ["An elm. The oak."]}, match="text")
    >>> ireval.plots.characters(curves).get_xlabel()
    'Characters retrieved'
    """
    ax = _lines(results, "CharR", "max_chars", ax, key)
    ax.set(xscale="log", xlabel="Characters retrieved", ylabel="CharR", ylim=(0, 1.02))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_formatter("")
    return ax


def names_of(comparison: Comparison) -> dict[str, str]:
    """What to call each system: its label, if there is a table of systems."""
    if comparison._described:
        return comparison._described.names()
    return {system: system for system in comparison._analysis.systems}


def panels_of(scores: Scores) -> dict[str, str]:
    """The measures that have a curve in these scores, each with the parameter that varies."""
    curves = {"CharR": "max_chars", "P": "cutoff", "R": "cutoff", "Success": "cutoff"}
    scored = {measure.definition.name for measure in scores.measures}
    return {name: own for name, own in (curves | {"IPrec": "recall"}).items() if name in scored}


def _tests_by_set(analysis: Analysis, wanted: MeasureName | None) -> tuple[str, dict[str, Frame]]:
    """A measure's name, and its tests on each set that has it, at that set's level."""
    chosen = analysis.measure_by_set(wanted)
    tests = {
        own: having(analysis.findings, query_set=own, measure=chosen[own].name) for own in chosen
    }
    last = list(chosen.values())[-1]
    if len({each.rel for each in chosen.values()}) > 1:
        last = without_level(last)
    return last.name, {own: each for own, each in tests.items() if len(each)}


def intervals_height(comparison: Comparison) -> float:
    """Inches that give each pair a readable row."""
    analysis = comparison._analysis.overview()
    marks = len(analysis.tables)
    if marks > 1:
        marks += 1  # the average over the sets
    return min(1.6 + len(analysis.first) * (0.12 + 0.09 * marks), 150)


def curve_measures(scores: Scores, measure: str, parameter: str) -> list[Measure]:
    """The forms of a measure that make up its curve, in the order of the parameter."""
    scored = [m for m in scores.measures if m.definition.name.lower() == measure.lower()]
    scored = sorted(
        (m for m in scored if m.arguments.get(parameter) is not None),
        key=lambda m: m.arguments[parameter],
    )
    if len({repr(m.arguments | {parameter: None}) for m in scored}) != 1:
        raise InputError(
            f"score one form of {quote(measure)} at several points first, as ireval.curves does"
        )
    # Past the longest ranking, P only decays and R stays flat.
    runs = [run for own in scores.runs.values() for run in own]
    if parameter == "max_chars":
        most = np.array([[run.values[scores.place_of(m)].sum() for m in scored] for run in runs])
        return scored[: 2 + int(np.flatnonzero(np.diff(most).any(axis=0)).max(initial=0))]
    deepest = max(int(run.coverage.retrieved.max()) for run in runs if run.coverage)
    return scored[: 1 + sum((m.cutoff or 0) < deepest for m in scored)]


def _lines(
    results: Result | Results, measure: str, parameter: str, ax: Axes | None, key: bool
) -> Axes:
    if not isinstance(results, Result | Results):
        raise InputError(
            "give the results of ireval.curves, or those of one set in comparison.curves()"
        )
    scores = results._scores
    scored = curve_measures(scores, measure, parameter)
    ax, handles = axes(ax), []
    points = [each.arguments[parameter] for each in scored]
    for place, means in enumerate(scores.means.values()):
        values = [means[scores.place_of(each)] for each in scored]
        handles += ax.plot(points, values, linewidth=1.2, **style(place))
    ax.set_ylabel(label(scored[0].name.partition("@")[0]) + "@N")
    level = "" if scored[0].rel in (None, 1) else f", grade ≥ {scored[0].rel:g}"
    ax.set_title(label(scores.name) + level, fontsize="medium")
    ax.grid(alpha=0.25)
    footnote(ax, results._conditions())
    if key:
        legend(ax, handles, scores.systems)
    return ax


def _bars(ax: Axes, values: Floats) -> Axes:
    """Sorted values as two filled outlines, which stay small however many queries there are."""
    corners = np.unique(np.linspace(0, len(values), 2001).round().astype(np.int64))
    heights = values[corners[:-1]]
    heights[-1] = values[-1]
    for colour, side in (COLOURS[0], np.maximum), (COLOURS[1], np.minimum):
        ax.stairs(side(heights, 0), corners, fill=True, color=colour)
    ax.axhline(0, color="black", linewidth=0.8)
    ax.set_xlim(0, len(values))
    tally = (
        f"{(values > 0).sum():,} higher, {(values == 0).sum():,} equal, "
        f"{(values < 0).sum():,} lower"
    )
    ax.text(0.98, 0.97, tally, transform=ax.transAxes, ha="right", va="top", fontsize="small")
    return ax
