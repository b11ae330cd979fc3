"""Whole figures, as `--plot` saves them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ireval.errors import InputError
from ireval.plots import retrieval
from ireval.plots.canvas import label, new_figure
from ireval.plots.classifiers import confusion, precision_recall_curves, reliability, roc_curves

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ireval.classification import Classifiers
    from ireval.comparison import Comparison
    from ireval.study import Results

MAX_PANELS = 36
MAX_PAIRS = 600


def single_figure(plot: Callable[..., object], result: object) -> Figure:
    figure = new_figure(8, 4.5)
    plot(result, ax=figure.subplots())
    return figure


def curves_figure(sets: Sequence[Results], kind: str | None = None) -> Figure:
    """A row for each query set, with the curves of one kind or with all that there are."""
    varied = {"cutoffs": "cutoff", "precision-recall": "recall", "characters": "max_chars"}
    curves = retrieval.panels_of(sets[0]._scores).items()
    if not (panels := [name for name, own in curves if kind is None or own == varied[kind]]):
        raise InputError(f"there is no plot of {kind} with --match {sets[0].settings['match']}")
    sets = sets[: MAX_PANELS // 3]
    figure = new_figure(4 * len(panels) + 2, 4 * len(sets))
    for row, results in zip(
        figure.subplots(len(sets), len(panels), squeeze=False), sets, strict=True
    ):
        for ax, panel in zip(row, panels, strict=True):
            if panel == "IPrec":
                retrieval.precision_recall(results, ax=ax)
            elif panel == "CharR":
                retrieval.characters(results, ax=ax, key=panel == panels[-1])
            else:
                retrieval.cutoffs(results, panel, ax=ax, key=panel == panels[-1])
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
        return curves_figure(list(comparison.curves().values()), kind)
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


def classifiers_figure(classifiers: Classifiers) -> Figure:
    """ROC and precision-recall curves of the scores, and a confusion matrix for each prediction."""
    reports = {
        name: each for name, each in classifiers.reports.items() if not each._outcomes.is_multilabel
    }
    curve_panels = 2 if classifiers.curves else 0
    if classifiers.probabilities:
        curve_panels += 1
    panels = min(curve_panels + len(reports), MAX_PANELS)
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
