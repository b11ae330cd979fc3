"""All that `ireval raters` prints: the ground truth, the agreement and the entropy."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ireval.errors import count, quote
from ireval.labels.classes import encode
from ireval.labels.columns import MISSING, read_cells
from ireval.loaders.names import opened
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.raters.baseline import Entropy, entropy
from ireval.raters.coefficients import Agreement, agreement
from ireval.raters.column_checks import ID_NAMES
from ireval.raters.reading import read_votes
from ireval.raters.truth import mean_values, middles, winners
from ireval.raters.votes import Votes
from ireval.sources.cells import as_ids
from ireval.sources.opening import open_table
from ireval.sources.table import plain
from ireval.util import arrow
from ireval.util.tables import (
    Frame,
    columns_of,
    frame,
    stacked,
)

MAX_SHARE_COLUMNS = 100
CLASSES_SHOWN = 30


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Printable):
    """With `details`, the first table is each item's ground truth."""

    votes: Votes
    agreement: Agreement
    entropy: Entropy
    winners: Any
    tied: int
    settings: dict[str, Any]

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        items = {"items": self._items()} if details else {}
        return (
            items
            | self.agreement._tables(details)
            | {"classes": self._classes()}
            | self.entropy._tables()
        )

    def _flat(self, details: bool = False) -> Frame:
        """Each item's ground truth, or the coefficients and under them the entropies."""
        if details:
            return self._items()
        decisions, *figures = columns_of(self.entropy._flat()).values()
        columns = [arrow.joined("entropy(", decisions, ")"), *figures]
        coefficients = self.agreement._flat()
        return stacked(
            [coefficients, frame(dict(zip(coefficients.column_names, columns, strict=True)))]
        )

    def _grids(self, details: bool = False) -> list[Grid]:
        rule = (
            "left out" if self.settings["ties"] == "drop" else f"settled as {self.settings['ties']}"
        )
        classes = self._classes() if details else self._classes()[:CLASSES_SHOWN]
        truth = Grid.of(
            classes, "Ground truth", f"{count(self.tied, 'item')} with a tied majority, {rule}."
        )
        items = [Grid.of(self._items(), "Items")] if details else []
        return [*items, truth, *self.agreement._grids(details), *self.entropy._grids()]

    def _names(self) -> arrow.Column:
        return arrow.from_strings(list(map(str, self.votes.classes)))

    def _classes(self) -> Frame:
        won = np.bincount(self.winners[self.winners != MISSING], minlength=len(self.votes.classes))
        cast = self.votes.counts.sum(axis=0).astype(np.int64)
        return frame({"class": self._names(), "votes": cast, "majority_of": won})

    def _items(self) -> Frame:
        votes, names = self.votes, self._names()
        voted = votes.totals > 0
        columns: dict[str, Any] = {
            "item": votes.items.cast(arrow.TEXT),
            "votes": votes.totals.astype(np.int64),
            "majority": names.take(arrow.from_numpy(self.winners, missing=self.winners == MISSING)),
        }
        if votes._is_numeric:
            middle = sum(votes._values("the median")[each] for each in middles(votes)) / 2
            columns |= {"mean": mean_values(votes), "median": np.where(voted, middle, np.nan)}
        else:
            if votes.is_ordered:
                columns["median"] = names.take(arrow.from_numpy(middles(votes)[0], missing=~voted))
            if len(names) <= MAX_SHARE_COLUMNS:
                shares = votes.counts.toarray() / np.maximum(votes.totals, 1)[:, np.newaxis]
                columns |= {
                    f"share_{name}": own for name, own in zip(votes.classes, shares.T, strict=True)
                }
        return frame(columns)


def summarise(
    source: Any,
    layout: str | None = None,
    *,
    predicted: str | None = None,
    predictions: Any = None,
    scale: str = "nominal",
    ties: str = "drop",
    seed: int = 0,
    level: float = 0.05,
    **reading: Any,
) -> Summary:
    """Read votes as `read_votes` does, and report on them.

    A classifier's labels are in the column `predicted`: of the table `predictions`, or without
    one, of the votes' own table.
    """
    source = opened(source)
    is_inside = predicted is not None and predictions is None
    votes = read_votes(
        source, layout, skip=[predicted] if predicted and is_inside else [], **reading
    )
    labels = None
    if predicted is not None or predictions is not None:
        labels = _predictions(
            source if is_inside else predictions,
            predicted,
            reading.get("item"),
            votes,
            not is_inside,
        )
    settings = {
        "layout": layout or "long",
        "scale": scale,
        "ties": ties,
        "seed": seed,
        "level": level,
    }
    agreed, judged = agreement(votes, scale, level=level), entropy(votes, labels, level=level)
    return Summary(votes, agreed, judged, *winners(votes, ties, seed), settings)


def _predictions(
    source: Any, predicted: str | None, item: str | None, votes: Votes, is_separate: bool
) -> Any:
    """By id where the table has the items' column, and otherwise in the order of its rows."""
    table = open_table(source, [predicted] if predicted else [], "the predictions")
    key = next(
        (name for name in table.names if plain(name) in (plain(item or "item"), "item")), None
    )
    others = [name for name in table.names if name and name != key]
    if predicted is None and len(others) != 1:
        raise table.origin.error("say which column holds the predictions, with --predicted")
    has_ids = any(plain(name) in ID_NAMES for name in table.names) and is_separate
    if key is None and (has_ids or not votes.items.equals(arrow.from_numpy(np.arange(len(votes))))):
        raise table.origin.error(
            f"the predictions need a column {quote(item or 'item')} with the items' ids, "
            "and so do the votes (--item)"
        )
    cells = read_cells(table, [name := predicted or others[0], *filter(None, [key])])
    classes, (codes,) = encode([cells[name]], exact=True)
    labels = [classes[code] for code in codes.tolist()]
    if key is None:
        return labels
    by_item: dict[str, Any] = {}
    for row, (own, label) in enumerate(
        zip(as_ids(cells[key].values, "item", table.origin).to_pylist(), labels, strict=True)
    ):
        if by_item.setdefault(own, label) != label:
            raise cells[name].error(f"item {quote(own)} has a second prediction", row)
    return by_item
