"""A measure against a fact about the systems, such as a parameter, a latency or a date."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ireval.errors import InputError, check_choice, examples, note, quote
from ireval.options import checks_keywords
from ireval.output.style import confidence
from ireval.plots.canvas import axes, footnote, label, legend, style, wrapped
from ireval.typing import MeasureName
from ireval.util.tables import having, rows_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ireval.comparison import Comparison
    from ireval.tuning import Selection

LOG_SPAN = 50
NAME_WIDTH = 24


@checks_keywords()
def against(
    result: Comparison | Selection,
    x: str,
    measure: MeasureName | None = None,
    *,
    query_set: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot each system's mean and its interval against a column of the table of systems.

    The systems of one group are joined by a line, and the others are labelled points. Published
    values are hollow, and have no interval. A selection's cross-validated score is a level line.

    Parameters
    ----------
    result : Comparison or Selection
        From `ireval.compare` or `ireval.select`, with `systems`.
    x : str
        A column of numbers or dates. A system without a value is left out, with a note. The axis
        is logarithmic if the numbers are positive and the largest is over 50 times the smallest.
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
    >>> systems = {"bm25": {"latency": 12}, "rerank": {"latency": 950}}
    >>> comparison = ireval.compare("qrels/news.txt", runs, "nDCG@10", systems=systems)
    >>> ireval.plots.against(comparison, "latency").get_xscale()
    'log'
    """
    chart = Chart(result, x, measure)
    if query_set is None:
        query_set = chart.sets[0]
    check_choice("query_set", query_set, chart.measures)
    ax = axes(ax)
    if key := chart.draw(ax, query_set, size=9):
        legend(ax, key.values(), (name for _, name in key))
    ax.set_xlabel(label(x))
    footnote(ax, chart.small_print)
    return ax


class Point(NamedTuple):
    x: float
    value: float
    low: float
    high: float
    system: str


class Chart:
    """What the panels share, so that a group and the x axis look the same in all of them."""

    def __init__(
        self, result: Comparison | Selection, x: str, measure: MeasureName | None = None
    ) -> None:
        from matplotlib.dates import date2num

        from ireval.comparison import Comparison
        from ireval.comparison.analysis import Analysis
        from ireval.stats.paired import Procedure
        from ireval.tuning import Selection

        if not isinstance(result, Comparison | Selection):
            raise InputError("give the result of ireval.compare or ireval.select")
        if (described := result._described) is None:
            raise InputError(
                f"a plot against {quote(x)} needs a table of systems with that column. "
                "Give --systems (systems= in Python)."
            )
        if isinstance(result, Comparison):
            analysis, self.reported, self.cross_validated = result._analysis, result._reported, None
        else:
            procedure = Procedure(level=result.settings["level"])
            analysis = Analysis(result._study, [result.best], procedure)
            self.reported, self.cross_validated = {}, result.cross_validated
        self.analysis, self.names = analysis, described.names()
        self.measures = analysis.measure_by_set(measure)
        self.sets = [name for name in analysis.overview().tables if name in self.measures]

        positions = described.positions(x)
        self.has_dates = any(isinstance(each, datetime) for each in positions.values())
        published = (system for own in self.reported.values() for system in own)
        systems = dict.fromkeys([*analysis.systems, *published])
        self.positions = {
            system: float(date2num(at) if isinstance(at, datetime) else at)  # type: ignore[no-untyped-call]
            for system, at in positions.items()
            if system in systems
        }
        if not self.positions:
            raise described.origin.error(f"no system has a value of {quote(x)} to plot against")
        if lacking := [system for system in systems if system not in self.positions]:
            note(f"left out of the plot, with no value of {quote(x)}: {examples(lacking)}")

        groups = {s: described.group(s) for s in self.positions if s in analysis.systems}
        # A group of one makes no line, and its system's name says more than the group's.
        sizes = Counter(groups.values())
        self.groups = {system: own for system, own in groups.items() if own and sizes[own] > 1}

        said = []
        if any(not np.isnan(p.low) for name in self.measures for p in self._scored(name)):
            said.append(f"Bars: {confidence(analysis.procedure.level)} intervals.")
        if self.cross_validated is not None:
            said.append("Points are in-sample.")
        self.small_print = " ".join([*said, result._conditions()]).strip()

    def draw(self, ax: Axes, query_set: str, size: float) -> dict[tuple[str, str], Any]:
        """Draw one set, with names in type of this size. Returns the key, by kind and name."""
        from ireval.plots.point_labels import PointLabels

        scored, published = self._scored(query_set), self._published(query_set)
        key: dict[tuple[str, str], Any] = {}
        strokes = [(p.x, p.low, p.x, p.high) for p in scored if not np.isnan(p.low)]
        if self.cross_validated is not None and query_set == self.sets[0]:
            line = ax.axhline(self.cross_validated, color="0.55", linewidth=0.8, zorder=1)
            key["level", "cross-validated choice"] = line
            ends = min(self.positions.values()), max(self.positions.values())
            strokes.append((ends[0], self.cross_validated, ends[1], self.cross_validated))
        for series, group in enumerate(dict.fromkeys(self.groups.values())):
            if own := [p for p in scored if self.groups.get(p.system) == group]:
                key["group", group] = _series(ax, own, style(series))
                strokes += [(a.x, a.value, b.x, b.value) for a, b in pairwise(own)]
        # No group has this marker, so that grey tells the two apart.
        look = {"color": "black", "linestyle": "", "marker": "X", "markersize": 5}
        if alone := [p for p in scored if p.system not in self.groups]:
            _series(ax, alone, look | {"markeredgewidth": 0})
        if published:
            hollow = look | {"marker": "o", "markerfacecolor": "white"}
            key["published", "reported"] = _series(ax, published, hollow)
        self._scale(ax)
        ax.set_ylabel(label(self.measures[query_set].name))
        if len(self.analysis.tables) > 1:
            ax.set_title(label(query_set), fontsize="medium")
        if named := [*alone, *published]:
            ax.margins(0.08)
            names = [wrapped(self.names[p.system], NAME_WIDTH) for p in named]
            points = np.array([(p.x, p.value) for p in named])
            ax.add_artist(PointLabels(ax, names, points, np.array(strokes), size))
        return key

    def _scored(self, query_set: str) -> list[Point]:
        measure = self.measures[query_set].name
        means = having(self.analysis.means, query_set=query_set, measure=measure)
        points = (
            Point(self.positions[system], value, _number(low), _number(high), system)
            for system, value, low, high in rows_of(means, "system", "value", "low", "high")
            if system in self.positions
        )
        return sorted(points, key=lambda point: point.x)

    def _published(self, query_set: str) -> list[Point]:
        values = self.reported.get((query_set, self.measures[query_set].name), {})
        return [
            Point(self.positions[system], value, np.nan, np.nan, system)
            for system, value in values.items()
            if system in self.positions
        ]

    def _scale(self, ax: Axes) -> None:
        from matplotlib import dates, ticker

        least, most = min(self.positions.values()), max(self.positions.values())
        if self.has_dates:
            locator = dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
            if least == most:  # which matplotlib would widen to decades
                ax.set_xlim(least - 2, most + 2)
        elif least > 0 and most > LOG_SPAN * least:
            ax.set_xscale("log")
            if most < 1000 * least:  # where powers of ten may give just one tick
                ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
            if least >= 1e-3 and most < 1e5:
                ax.xaxis.set_major_formatter("{x:,g}")
            ax.xaxis.set_minor_formatter("")
        else:
            is_whole = all(at.is_integer() for at in self.positions.values())
            steps = [1, 2, 5, 10]
            ax.xaxis.set_major_locator(ticker.MaxNLocator(6, steps=steps, integer=is_whole))
            ax.ticklabel_format(axis="x", useOffset=False)
        ax.ticklabel_format(axis="y", useOffset=False)


def _series(ax: Axes, points: list[Point], look: dict[str, Any]) -> Any:
    x, values, lows, highs, _ = zip(*points, strict=True)
    if not np.isnan(lows).all():
        ax.vlines(x, lows, highs, color=look["color"], linewidth=0.7, alpha=0.55)
    return ax.plot(x, values, linewidth=1.1, zorder=3.5, **look)[0]


def _number(value: float | None) -> float:
    return np.nan if value is None else value
