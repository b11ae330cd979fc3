"""The score of a fusion against what was tuned."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ireval.options import checks_keywords
from ireval.options.scoring import conditions
from ireval.plots.canvas import axes, footnote, label, legend, style
from ireval.util.tables import numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ireval.tuning import Tuned


@checks_keywords()
def tuning_curves(tuned: Tuned, *, ax: Axes | None = None) -> Axes:
    """Draw the in-sample score against each run's weight, or against k.

    At each weight of a run, the other weights are the best ones. Two runs have one curve, for
    the weight of the first. Level lines show the cross-validated score and the best single run.

    Parameters
    ----------
    tuned : Tuned
        The result of `tune_fusion`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ireval
    >>> tuned = ireval.tune_fusion("qrels/news.txt", "runs/news/*.txt", step=0.25)
    >>> ireval.plots.tuning_curves(tuned).get_xlabel()
    'weight'
    """
    ax, grid, measure = axes(ax), tuned._grid_table(), tuned._choice.measure
    values, best = numbers(grid, "value"), np.max if measure.sign > 0 else np.min
    lines, names = [], []
    columns = grid.column_names[:-1]
    is_pair = len(columns) == 2  # whose second curve would only mirror the first
    for series, column in enumerate(columns[:1] if is_pair else columns):
        settings = numbers(grid, column)
        steps = np.unique(settings)
        lines += ax.plot(steps, [best(values[settings == each]) for each in steps], **style(series))
        names.append("in-sample" if is_pair else f"{column.removeprefix('weight_')}, in-sample")
    cross_validated, _, single = tuned._estimate_rows()
    for (name, _, value), dashes in (cross_validated, "-"), (single, ":"):
        lines.append(ax.axhline(value, color="0.4", linestyle=dashes))
        names.append(name)
    if tuned.settings["over"] == "k":
        ax.set(xscale="log", xlabel="k")
    elif is_pair:
        first, second = (label(column.removeprefix("weight_")) for column in columns)
        ax.set_xlabel(f"weight of {first} (the rest is that of {second})")
    else:
        ax.set_xlabel("weight")
    ax.set_ylabel(label(measure.name))
    legend(ax, lines, names)
    footnote(ax, conditions(tuned.settings))
    return ax
