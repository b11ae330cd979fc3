"""The systems' means under one judge against those under another."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ireval.errors import InputError, check_choice
from ireval.options import checks_keywords
from ireval.options.scoring import conditions
from ireval.output.style import confidence
from ireval.plots.canvas import COLOURS, axes, footnote, label, new_figure
from ireval.util.arrays import Floats
from ireval.util.tables import having, numbers, rows_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ireval.raters import Judges

MAX_NAMED = 25  # more names do not fit beside the axes
MAX_PANELS = 36
SIZE = (5.6, 4.6)


@checks_keywords()
def judge_means(
    judges: Judges, measure: str | None = None, *, other: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each system's mean under another judge against its mean under the first.

    A system above the dotted line scores higher under the other. Up to 25 systems are named.

    Parameters
    ----------
    judges : Judges
        The result of `compare_qrels` with runs, or one of its `sets`.
    measure : str, optional
        By default the first.
    other : str, optional
        The judge on the y axis. By default the second.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ireval
    >>> qrels = ["qrels/news.txt", "docs/sample/news-second-judge.txt"]
    >>> judges = ireval.raters.compare_qrels(qrels, "runs/news/*.txt")
    >>> ireval.plots.judge_means(judges).get_xlabel()
    'nDCG@10 under news'
    """
    part = judges._only()
    if not part.scores:
        raise InputError("the plot needs runs: give compare_qrels the runs to score")
    judge, *others = part.settings["judges"]
    other = others[0] if other is None else other
    check_choice("other", other, others)
    scores = part.scores[0]
    name = scores.measures[0 if measure is None else scores.place_of(measure)].name
    means = having(part.frames["means"], measure=name)
    x, y = (numbers(having(means, judge=each), "value") for each in (judge, other))
    ax = axes(ax, SIZE)
    ax.plot(x, y, "o", color=COLOURS[0], markersize=4)
    ax.axline((x[0], x[0]), slope=1, color="0.4", linestyle=":", linewidth=1)
    ends = [*ax.get_xlim(), *ax.get_ylim()]
    limits = min(ends), max(ends)
    ax.set(xlim=limits, ylim=limits)
    ax.set(
        xlabel=f"{label(name)} under {label(judge)}", ylabel=f"{label(name)} under {label(other)}"
    )
    if len(x) <= MAX_NAMED:
        _name_points(ax, scores.systems, x, y)
    orders = having(part.frames["orders"], measure=name, judge=judge, other=other)
    tau, low, high = next(rows_of(orders, "tau", "low", "high"))
    title = "Kendall's tau " + ("is undefined" if math.isnan(tau) else f"{tau:.2f}")
    if not math.isnan(low):
        title += f" ({confidence(part.settings['level'])} interval {low:.2f} to {high:.2f})"
    ax.set_title(f"{label(part.name)}: {title}" if part.name else title, fontsize="medium")
    footnote(ax, conditions(part.settings))
    return ax


def _name_points(ax: Axes, names: list[str], x: Floats, y: Floats) -> None:
    """Good systems crowd together, so the names stand beside the axes, each with a line."""
    bottom, top = ax.get_ylim()
    order = np.argsort(y, kind="stable")
    room = np.arange(len(y)) / MAX_NAMED
    heights = np.maximum.accumulate((y[order] - bottom) / (top - bottom) - room)
    heights = np.minimum(heights, 1 - room[-1]) + room
    line = {"arrowstyle": "-", "color": "0.75", "linewidth": 0.5, "relpos": (0, 0.5)}
    for place, height in zip(order, heights, strict=True):
        ax.annotate(
            label(names[place]),
            (x[place], y[place]),
            (1.03, height),
            textcoords="axes fraction",
            va="center",
            fontsize="small",
            arrowprops=line,
            zorder=1,
        )


def judges_figure(judges: Judges) -> Figure:
    """A panel for each query set, measure and judge after the first."""
    panels = [
        (own, measure.name, other)
        for own in judges.sets.values() or [judges]
        for measure in own._only().scores[0].measures
        for other in own.settings["judges"][1:]
    ]
    if len(panels) > MAX_PANELS:
        raise InputError(f"more than {MAX_PANELS} panels cannot be drawn. Give fewer measures.")
    columns = min(len(panels), 2 if len(panels) == 4 else 3)
    rows = math.ceil(len(panels) / columns)
    figure = new_figure(SIZE[0] * columns, SIZE[1] * rows)
    for place, (own, measure, other) in enumerate(panels, 1):
        judge_means(own, measure, other=other, ax=figure.add_subplot(rows, columns, place))
    return figure
