"""Plots of classifiers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.errors import InputError
from ireval.plots.canvas import axes, label, legend, style
from ireval.util.arrays import Floats, ratio

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ireval.classification import Curve, OneAgainstRest, Report

    Curves = Curve | OneAgainstRest | Mapping[str, Any]

NUMBERED_CLASSES, NAMED_CLASSES, MAX_CLASSES = 20, 50, 2000
RESOLUTION = 2000


def roc_curves(curves: Curves, *, ax: Axes | None = None) -> Axes:
    """Recall against the false positive rate, for one curve or for several by name."""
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


def precision_recall_curves(curves: Curves, *, ax: Axes | None = None) -> Axes:
    """Precision against recall, in the steps whose area is the average precision."""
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


def confusion(report: Report, *, ax: Axes | None = None) -> Axes:
    """The confusion matrix, shaded by each cell's share of its true class."""
    if (size := len(report.classes)) > MAX_CLASSES:
        raise InputError(f"more than {MAX_CLASSES:,} classes cannot be drawn")
    ax, matrix = axes(ax, (6, 5.5)), report.matrix()
    shares = ratio(matrix, matrix.sum(axis=1, keepdims=True))
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    if size <= NAMED_CLASSES:
        names, font = list(map(label, report.classes)), 9 if size <= NUMBERED_CLASSES else 5
        ax.set_xticks(
            range(size), names, rotation=45, ha="right", rotation_mode="anchor", fontsize=font
        )
        ax.set_yticks(range(size), names, fontsize=font)
    for row, column in np.ndindex(matrix.shape if size <= NUMBERED_CLASSES else (0, 0)):
        colour = "white" if shares[row, column] > 0.55 else "black"
        ax.text(
            column,
            row,
            f"{matrix[row, column]:,}",
            ha="center",
            va="center",
            color=colour,
            fontsize=min(10, 75 / size),
        )
    ax.set(xlabel="Predicted", ylabel="Truth")
    return ax


def _by_name(curves: Curves) -> dict[str, Curve]:
    named: dict[str, Curve] = {}
    given = curves if isinstance(curves, Mapping) else {getattr(curves, "positive", ""): curves}
    for name, each in given.items():
        if hasattr(each, "curves"):
            prefix = f"{name}, " * (len(given) > 1)
            named |= {f"{prefix}{own}": curve for own, curve in each.curves.items()}
        else:
            named[str(name)] = each
    return named


def _line(ax: Axes, x: Floats, y: Floats, place: int, steps: str) -> Any:
    """A curve of millions of points, without those that no picture could tell apart."""
    moves = (np.diff(np.rint(np.nan_to_num([x, y]) * RESOLUTION)) != 0).any(axis=0)
    keep = np.append(True, moves) | np.append(moves, True)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    look: dict[str, Any] = style(place) | {"marker": "", "drawstyle": steps}
    return ax.plot(x[keep], y[keep], **look)[0]
