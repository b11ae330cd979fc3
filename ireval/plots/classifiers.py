"""Plots of classifiers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.errors import InputError
from ireval.options import checks_keywords
from ireval.plots.canvas import axes, label, legend, style
from ireval.util.arrays import Floats, ratio
from ireval.util.tables import numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ireval.classification import Curve, OneAgainstRest, Probabilities, Report

    Curves = Curve | OneAgainstRest | Mapping[Any, Curve | OneAgainstRest]

NUMBERED_CLASSES, NAMED_CLASSES, MAX_CLASSES = 20, 50, 2000
RESOLUTION = 2000


@checks_keywords()
def roc_curves(curves: Curves, *, ax: Axes | None = None) -> Axes:
    """Plot recall against the false positive rate.

    Parameters
    ----------
    curves : Curve, OneAgainstRest or mapping
        One result of `roc` or `one_against_rest`, or several by name.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes :: The axes with the plot.

    Examples
    --------
    >>> from ireval import classification, plots
    >>> curve = classification.roc([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
    >>> ax = plots.roc_curves(curve)
    """
    ax, named = axes(ax), _by_name(curves)
    ax.plot([0, 1], [0, 1], color="lightgrey", linewidth=0.8)
    handles = [
        _line(
            ax,
            np.append(0, c.counts.false_positive_rate),
            np.append(0, c.counts.recall),
            place,
            "default",
        )
        for place, c in enumerate(named.values())
    ]
    ax.set(xlabel="False positive rate", ylabel="Recall (true positive rate)", title="ROC")
    legend(ax, handles, [f"{name}: AUC {curve.auc:.3f}" for name, curve in named.items()])
    return ax


@checks_keywords()
def precision_recall_curves(curves: Curves, *, ax: Axes | None = None) -> Axes:
    """Plot precision against recall, in steps whose area is the average precision.

    Parameters
    ----------
    curves : Curve, OneAgainstRest or mapping
        One result of `roc` or `one_against_rest`, or several by name.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes :: The axes with the plot.

    Examples
    --------
    >>> from ireval import classification, plots
    >>> curve = classification.roc([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
    >>> ax = plots.precision_recall_curves(curve)
    """
    ax, named = axes(ax), _by_name(curves)
    handles = [
        _line(
            ax,
            np.append(0, c.counts.recall),
            np.append(c.counts.precision[0], c.counts.precision),
            place,
            "steps-pre",
        )
        for place, c in enumerate(named.values())
    ]
    ax.set(xlabel="Recall", ylabel="Precision", title="Precision and recall")
    legend(
        ax, handles, [f"{name}: AP {curve.average_precision:.3f}" for name, curve in named.items()]
    )
    return ax


@checks_keywords()
def confusion(report: Report, *, ax: Axes | None = None) -> Axes:
    """Plot the confusion matrix, shaded by each cell's share of its true class.

    Parameters
    ----------
    report : Report
        The result of `classification.evaluate` on single labels.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes :: The axes with the plot.

    Examples
    --------
    >>> from ireval import classification, plots
    >>> report = classification.evaluate([1, 1, 1, 0, 0], [1, 1, 0, 0, 0])
    >>> ax = plots.confusion(report)
    """
    if (size := len(report.classes)) > MAX_CLASSES:
        raise InputError(f"more than {MAX_CLASSES:,} classes cannot be drawn")
    ax, matrix = axes(ax, (6, 5.5)), report._matrix()
    shares = ratio(matrix, matrix.sum(axis=1, keepdims=True))
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    if size <= NAMED_CLASSES:
        names, font = list(map(label, report.classes)), 9 if size <= NUMBERED_CLASSES else 5
        ax.set_xticks(
            range(size), names, rotation=45, ha="right", rotation_mode="anchor", fontsize=font
        )
        ax.set_yticks(range(size), names, fontsize=font)
    if size <= NUMBERED_CLASSES:
        for (row, column), items in np.ndenumerate(matrix):
            colour = "white" if shares[row, column] > 0.55 else "black"
            ax.text(
                column,
                row,
                f"{items:,}",
                ha="center",
                va="center",
                color=colour,
                fontsize=min(10, 75 / size),
            )
    ax.set(xlabel="Predicted", ylabel="Truth")
    return ax


@checks_keywords()
def reliability(
    scored: Probabilities | Mapping[str, Probabilities], *, ax: Axes | None = None
) -> Axes:
    """Plot the observed rate, with its interval, against the predicted probability.

    Parameters
    ----------
    scored : Probabilities or mapping
        One result of `classification.probabilities`, or several by name.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes :: The axes with the plot.

    Examples
    --------
    >>> from ireval import classification, plots
    >>> scored = classification.probabilities([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
    >>> ax = plots.reliability(scored)
    """
    ax, named = axes(ax), scored if isinstance(scored, Mapping) else {scored._event: scored}
    ax.plot([0, 1], [0, 1], color="lightgrey", linewidth=0.8)
    handles = []
    for place, each in enumerate(named.values()):
        table = each._reliability()
        bins = {name: numbers(table, name) for name in table.column_names}
        errors = np.abs([bins["low"], bins["high"]] - bins["observed"])
        look: dict[str, Any] = style(place) | {"elinewidth": 0.8, "capsize": 2}
        handles.append(ax.errorbar(bins["predicted"], bins["observed"], errors, **look).lines[0])
    ax.set(xlabel="Predicted probability", ylabel="Observed rate", title="Reliability")
    legend(ax, handles, [f"{name}: ECE {each['ECE']:.3f}" for name, each in named.items()])
    return ax


def _by_name(curves: Curves) -> dict[str, Curve]:
    named: dict[str, Curve] = {}
    given = curves if isinstance(curves, Mapping) else {getattr(curves, "positive", ""): curves}
    for name, each in given.items():
        if hasattr(each, "curves"):
            prefix = f"{name}, " if len(given) > 1 else ""
            named |= {f"{prefix}{own}": curve for own, curve in each.curves.items()}
        else:
            named[str(name)] = each
    return named


def _line(ax: Axes, x: Floats, y: Floats, place: int, steps: str) -> Any:
    """Draw a curve, leaving out points that are too close to be seen apart."""
    moves = (np.diff(np.rint(np.nan_to_num([x, y]) * RESOLUTION)) != 0).any(axis=0)
    keep = np.append(True, moves) | np.append(moves, True)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    look: dict[str, Any] = style(place) | {"marker": "", "drawstyle": steps}
    return ax.plot(x[keep], y[keep], **look)[0]
