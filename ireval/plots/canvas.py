"""What all plots share: axes, colours and safe labels."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ireval.output.escapes import for_terminal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette for colour-blind readers, less its yellow, which is faint on white.
# The further colours are for many curves, which their dashes and markers also tell apart.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288", "#8C564B", "#E7298A", "#66A61E", "#777777"),
    *("#9467BD", "#B2182B", "#17BECF", "#1B5E20", "#F4A582", "#C000FF"),
)
LINES = ("-", "--", ":", "-.", (0, (8, 2)), (0, (4, 1, 1, 1, 1, 1)), (0, (2, 3)))
MARKERS = ("o", "s", "^", "D", "v", "P")
LABEL_LENGTH = 48
FOOTNOTE_WIDTH = 60


def style(series: int) -> dict[str, Any]:
    """A colour, line and marker that tell this series from its neighbours."""
    return {
        "color": COLOURS[series % len(COLOURS)],
        "linestyle": LINES[series % len(LINES)],
        "marker": MARKERS[series % len(MARKERS)],
        "markersize": 4,
    }


def label(text: object) -> str:
    """A user's text that matplotlib draws as it is, not as mathematics."""
    shown = for_terminal(str(text))
    if len(shown) > LABEL_LENGTH:
        shown = shown[: LABEL_LENGTH // 2] + "…" + shown[1 - LABEL_LENGTH // 2 :]
    return shown.replace("$", r"\$")


def wrapped(text: object, width: int) -> str:
    """A label in short lines, none of which ends inside the escape of a dollar."""
    return textwrap.fill(label(text).replace(r"\$", "$"), width).replace("$", r"\$")


def axes(ax: Axes | None, size: tuple[float, float] = (7, 4.5)) -> Axes:
    """The given axes, or those of a new pyplot figure, which a notebook shows."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend(ax: Axes, handles: Iterable[Any], names: Iterable[object]) -> None:
    """A legend beside the axes, where it hides no data."""
    handles = list(handles)
    box = ax.legend(
        handles,
        ["-"] * len(handles),
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        fontsize="small",
        handlelength=3,
        ncols=1 + len(handles) // 25,
    )
    # Set afterwards, since matplotlib leaves out a name that starts with an underscore.
    for entry, name in zip(box.get_texts(), names, strict=True):
        entry.set_text(label(name))


def footnote(ax: Axes, text: str) -> None:
    """Small print under the label of the x axis."""
    if not text:
        return
    ax.annotate(
        textwrap.fill(for_terminal(text), FOOTNOTE_WIDTH),
        (0.5, 0),
        xycoords=ax.xaxis.label,
        xytext=(0, -4),
        textcoords="offset points",
        ha="center",
        va="top",
        fontsize="x-small",
        parse_math=False,
    )


def new_figure(width: float, height: float) -> Figure:
    """A figure that needs no screen."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")
