"""Names beside points, clear of each other. Importing this imports matplotlib."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.artist import Artist
from matplotlib.text import Text

from ireval.errors import examples, note
from ireval.util.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.backend_bases import RendererBase

# In points. A name further away than NEAR is tied to its point by a thin line.
DISTANCES = (3, 8, 12, 18, 26, 36, 48, 64, 84, 110)
NEAR = 3
AMBIGUOUS = 8  # so is one that comes this close to another point
DIRECTIONS = 16


class PointLabels(Artist):
    """Places the names each time that the axes are drawn, since only then is their size known.

    `points` has a row for each name. `strokes` are the lines to keep off, as rows x0, y0, x1, y1.
    """

    def __init__(
        self, ax: Axes, names: Sequence[str], points: Floats, strokes: Floats, size: float
    ) -> None:
        super().__init__()
        self.set(zorder=0, in_layout=False)  # so that it comes before the texts
        self._ax, self._points, self._strokes = ax, points, strokes
        tie = {"arrowstyle": "-", "color": "0.45", "linewidth": 0.4, "shrinkA": 0, "shrinkB": 2}
        self._texts = [
            ax.annotate(
                name,
                (x, y),
                xytext=(0, 0),
                textcoords="offset points",
                ha="center",
                va="center",
                fontsize=size,
                in_layout=False,
                arrowprops=tie,
                bbox={"boxstyle": "square,pad=0.05", "color": "white", "alpha": 0.8, "lw": 0},
            )
            for name, (x, y) in zip(names, points, strict=True)
        ]

    def draw(self, renderer: RendererBase) -> None:
        scale = self._ax.figure.dpi / 72

        def in_points(data: Floats) -> Floats:
            return np.asarray(self._ax.transData.transform(data.reshape(-1, 2)) / scale)

        points, frame = in_points(self._points), np.array(self._ax.bbox.extents) / scale
        ends = in_points(self._strokes).reshape(-1, 2, 2)
        ink = np.concatenate([np.empty((0, 2)), *(_dots(*each) for each in ends)])
        markers = np.concatenate([points, ends.mean(axis=1)])
        taken, left_out = np.empty((0, 4)), []
        # The most crowded points choose first.
        crowding = (np.abs(points[:, None] - points).max(axis=2) < 25).sum(axis=1)
        for place in np.argsort(-crowding, kind="stable"):
            text, point = self._texts[place], points[place]
            assert text.arrow_patch
            text.set_visible(True)
            text.arrow_patch.set_visible(False)
            text.update_positions(renderer)
            # The extent of the words alone, which for an annotation would include its line.
            half = np.array(Text.get_window_extent(text, renderer).size) / scale / 2 + 0.8
            spots = np.array(list(_spots(half)))
            offsets, distances = spots[:, :2], spots[:, 2]
            boxes = np.hstack([point + offsets - half, point + offsets + half])
            is_free = (boxes[:, :2] >= frame[:2]).all(axis=1) & (boxes[:, 2:] <= frame[2:]).all(1)
            is_free &= ~_overlaps(boxes, taken).any(axis=1)
            if not is_free.any() or (point < frame[:2]).any() or (point > frame[2:]).any():
                text.set_visible(False)
                left_out += [] if is_free.any() else [text.get_text()]
                continue
            others = np.delete(points, place, axis=0)
            cost = distances + 3 * np.abs(offsets[:, 1]) / (half[1] + distances)
            cost += 60 * _covered(boxes, markers, 2.5) + np.minimum(4 * _covered(boxes, ink, 0), 24)
            # Neither a name nor its line should seem to be that of another point.
            cost += 10 * _covered(boxes, others, AMBIGUOUS)
            ties = point + offsets[:, None] * np.linspace(0.05, 1, 20)[:, None]
            obstacles = np.vstack([taken, np.hstack([others - 3, others + 3])])
            crossed = _overlaps(np.tile(ties.reshape(-1, 2), 2), obstacles)
            cost += 30 * crossed.reshape(*ties.shape[:2], len(obstacles)).any(axis=1).sum(axis=1)
            best = int(np.argmin(np.where(is_free, cost, np.inf)))
            text.xyann = tuple(offsets[best])
            if distances[best] > NEAR or _covered(boxes[[best]], others, AMBIGUOUS).any():
                text.arrow_patch.set_visible(True)
                ink = np.concatenate([ink, _dots(point, point + offsets[best])])
            taken = np.vstack([taken, boxes[best]])
        if left_out:
            note(f"the plot has no room to name {examples(left_out)}. Groups need no names")


def _spots(half: Floats) -> Iterator[tuple[float, float, float]]:
    """Offsets of a box's centre from its point, each with the gap between the two."""
    for distance in DISTANCES:
        for step in range(DIRECTIONS):
            angle = 2 * math.pi * step / DIRECTIONS
            direction = np.array([math.cos(angle), math.sin(angle)])
            x, y = direction * distance + half * direction / np.abs(direction).max()
            yield x, y, distance


def _dots(start: Floats, end: Floats) -> Floats:
    """A line as dots about 2 points apart."""
    return np.linspace(start, end, 2 + int(min(np.hypot(*(end - start)) / 2, 200)))


def _overlaps(boxes: Floats, others: Floats) -> np.ndarray:
    starts_before = boxes[:, None, :2] < others[:, 2:]
    return np.asarray((starts_before & (boxes[:, None, 2:] > others[:, :2])).all(axis=2))


def _covered(boxes: Floats, dots: Floats, margin: float) -> Floats:
    """How many of the dots each box comes this close to."""
    return np.asarray(_overlaps(boxes, np.hstack([dots - margin, dots + margin])).sum(axis=1))
