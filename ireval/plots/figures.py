"""Whole figures, as `--plot` saves them."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ireval.errors import InputError, note
from ireval.output.escapes import for_terminal
from ireval.plots import retrieval
from ireval.plots.canvas import axes, label, legend, new_figure, wrapped
from ireval.plots.classifiers import confusion, precision_recall_curves, reliability, roc_curves
from ireval.plots.systems import Chart

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ireval.classification import Classifiers
    from ireval.comparison import Comparison
    from ireval.study import Results
    from ireval.tuning import Selection

MAX_PANELS = 36
MAX_PAIRS = 600
COLUMN_WIDTH = 3.3  # inches, for one column of a two-column paper
COLUMN_PANELS = 4  # more would not fit the height of a page
TYPE_SIZE = 8

T = TypeVar("T")


def _first(items: Sequence[T], most: int, nouns: str) -> Sequence[T]:
    if len(items) > most:
        note(f"the plot shows the first {most} of {len(items):,} {nouns}")
    return items[:most]


def single_figure(plot: Callable[..., object], result: object) -> Figure:
    figure = new_figure(8, 4.5)
    plot(result, ax=figure.subplots())
    return figure


def curves_figure(
    sets: Sequence[Results], kind: str | None = None, names: Mapping[str, str] | None = None
) -> Figure:
    """A row for each query set, with the curves of one kind or with all that there are."""
    varied = {"cutoffs": "cutoff", "precision-recall": "recall", "characters": "max_chars"}
    curves = retrieval.panels_of(sets[0]._scores).items()
    if not (panels := [name for name, own in curves if kind is None or own == varied[kind]]):
        raise InputError(f"there is no plot of {kind} with --match {sets[0].settings['match']}")
    sets = _first(sets, MAX_PANELS // 3, "sets")
    figure = new_figure(4 * len(panels) + 2, 4 * len(sets))
    for row, results in zip(
        figure.subplots(len(sets), len(panels), squeeze=False), sets, strict=True
    ):
        for ax, panel in zip(row, panels, strict=True):
            if panel == "IPrec":
                retrieval.precision_recall(results, ax=ax, key=False)
            elif panel == "CharR":
                retrieval.characters(results, ax=ax, key=False)
            else:
                retrieval.cutoffs(results, panel, ax=ax, key=False)
        systems = results._scores.systems
        legend(row[-1], row[-1].lines, [names[s] for s in systems] if names else systems)
    return figure


def comparison_figure(comparison: Comparison, kind: str = "intervals") -> Figure:
    analysis = comparison._analysis.overview()
    if kind == "intervals":
        if len(analysis.first) > MAX_PAIRS:
            raise InputError(f"more than {MAX_PAIRS} pairs cannot be drawn. Name a baseline.")
        figure = new_figure(8, retrieval.intervals_height(comparison))
        retrieval.intervals(comparison, ax=figure.subplots())
        return figure
    if kind != "differences":
        return curves_figure(
            list(comparison.curves().values()), kind, retrieval.names_of(comparison)
        )
    pairs = [
        (analysis.systems[a], analysis.systems[b])
        for a, b in zip(analysis.first, analysis.second, strict=True)
    ]
    panels = [
        (name, *pair)
        for pair in pairs
        for name in analysis.tables
        if set(pair) <= set(analysis.systems_of(name))
    ]
    if not panels:
        raise InputError("differences need a second system")
    shown = panels[:MAX_PANELS]
    columns = min(len(shown), 2 if len(analysis.tables) in (2, 4) else 3)
    rows = math.ceil(len(shown) / columns)
    figure, first = new_figure(5.5 * columns, 3 * rows), None
    for place, (name, system, baseline) in enumerate(shown, 1):
        ax = figure.add_subplot(rows, columns, place, sharey=first)
        first = first or ax
        retrieval.differences(comparison, system, baseline=baseline, query_set=name, ax=ax)
    if len(shown) < len(panels):
        figure.suptitle(f"The first {len(shown)} of {len(panels):,} comparisons")
    return figure


def column_figure(result: Comparison | Selection, x: str) -> Figure:
    """The measure against a column of the systems, with a panel for each set, sized for a paper."""
    chart = Chart(result, x)
    sets = _first(chart.sets, MAX_PANELS, "sets")
    columns = math.ceil(len(sets) / COLUMN_PANELS)
    rows = math.ceil(len(sets) / columns)
    # A panel with many names needs more room for them.
    named = len(chart.positions) - len(chart.groups)
    height = 0.4 + rows * min((1.6 if rows > 1 else 1.9) + 0.05 * max(named - 6, 0), 4)
    figure, first = new_figure(COLUMN_WIDTH * columns, height), None
    key: dict[tuple[str, str], Any] = {}
    for place, name in enumerate(sets):
        ax = axes(figure.add_subplot(rows, columns, place + 1, sharex=first))
        first = first or ax
        key |= chart.draw(ax, name, TYPE_SIZE - 1)
        is_lowest = place + columns >= len(sets)
        ax.tick_params(labelsize=TYPE_SIZE - 1, labelbottom=is_lowest)
        ax.set_xlabel(label(x) if is_lowest else "")
        ax.xaxis.get_offset_text().set_visible(is_lowest)
        for text in ax.title, ax.xaxis.label, ax.yaxis.label:
            text.set_fontsize(TYPE_SIZE)
        for axis in ax.xaxis, ax.yaxis:
            axis.get_offset_text().set_fontsize(TYPE_SIZE - 1)
    # The key and the small print add to the height, and so take nothing from the panels.
    if key:
        height += _key_above(figure, list(key.values()), [name for _, name in key])
    if chart.small_print:
        words = textwrap.fill(for_terminal(chart.small_print), 62 * columns)
        text = figure.supxlabel(words, fontsize=TYPE_SIZE - 1.5, parse_math=False)
        height += text.get_window_extent().height / figure.dpi
    figure.set_figheight(height)
    return figure


def _key_above(figure: Figure, handles: list[Any], names: list[str]) -> float:
    """A legend over the panels, in as many columns as fit. Returns its height in inches."""
    for columns in range(min(len(handles), 4), 0, -1):
        box = figure.legend(
            handles,
            ["-"] * len(handles),
            loc="outside upper center",
            ncols=columns,
            frameon=False,
            fontsize=TYPE_SIZE - 1,
            handlelength=3,
            columnspacing=1.2,
            borderpad=0,
        )
        # Set afterwards, since matplotlib leaves out a name that starts with an underscore.
        for entry, name in zip(box.get_texts(), names, strict=True):
            entry.set_text(wrapped(name, 36))
        extent = box.get_window_extent()
        if columns == 1 or extent.width < 0.97 * figure.bbox.width:
            break
        box.remove()
    return extent.height / figure.dpi + 0.05


def classifiers_figure(classifiers: Classifiers) -> Figure:
    """ROC and precision-recall curves of the scores, and a confusion matrix for each prediction."""
    reports = {
        name: each for name, each in classifiers.reports.items() if not each._outcomes.is_multilabel
    }
    curve_panels = 2 if classifiers.curves else 0
    if classifiers.probabilities:
        curve_panels += 1
    panels = curve_panels + len(_first(list(reports), MAX_PANELS - curve_panels, "matrices"))
    if not panels:
        raise InputError("sets of labels have no confusion matrix to draw")
    columns, rows = min(panels, 2), math.ceil(panels / 2)
    figure = new_figure(6.5 * columns, 4.8 * rows)
    places = (figure.add_subplot(rows, columns, place + 1) for place in range(panels))
    if classifiers.curves:
        roc_curves(classifiers.curves, ax=next(places))
        precision_recall_curves(classifiers.curves, ax=next(places))
    if classifiers.probabilities:
        reliability(classifiers.probabilities, ax=next(places))
    for (name, report), ax in zip(reports.items(), places, strict=False):
        confusion(report, ax=ax).set_title(label(name))
    return figure
