"""The entropy measure after Steidl et al. (2005): a mistake costs less if people make it too."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ireval.errors import InputError, count, examples, note
from ireval.labels.alignment import Items
from ireval.labels.classes import encode, find_class, refuse_scores
from ireval.labels.columns import MISSING, as_cells
from ireval.output.grid import Grid, interval_column
from ireval.output.printable import Printable
from ireval.raters.votes import Votes, check_votes
from ireval.stats.paired import difference
from ireval.stats.student import Estimate, check_level
from ireval.util.arrays import Array, Floats
from ireval.util.tables import (
    Frame,
    from_records,
)


@dataclass(frozen=True, eq=False, repr=False)
class Entropy(Printable):
    """Mean entropies in bits; lower is better. `interval` is that of `classifier - human`."""

    classifier: float
    human: float
    majority: float
    chance: float
    interval: tuple[float, float]
    items: int
    settings: dict[str, Any]

    @property
    def difference(self) -> float:
        return self.classifier - self.human

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        rows = [
            (name, value, None, None)
            for name, value in (
                ("humans", self.human),
                ("majority vote", self.majority),
                ("chance", self.chance),
            )
        ]
        judged = [
            ("classifier", self.classifier, None, None),
            *rows,
            ("classifier - humans", self.difference, *self.interval),
        ]
        schema = {"decision": str, "entropy": float, "low": float, "high": float}
        return {"entropy": from_records(rows if np.isnan(self.classifier) else judged, schema)}

    def _grids(self, details: bool = False) -> list[Grid]:
        table = self._tables()["entropy"]
        caption = f"Bits, over {count(self.items, 'item')} with two or more votes. Lower is better."
        grid = Grid.of(table.drop_columns(["low", "high"]), "Entropy", caption)
        if not np.isnan(self.classifier):
            grid.columns.append(
                interval_column(table["low"], table["high"], self.settings["level"])
            )
        return [grid]


def entropy(votes: Votes, predicted: Any = None, *, level: float = 0.05) -> Entropy:
    """Judge a classifier's decisions, and the raters' own, against the votes.

    `predicted` has a label for each item: in their order, or by id in a Series or mapping.
    """
    check_level(level)
    if not (used := check_votes(votes).totals > 1).any():
        raise InputError("the entropy needs an item with two or more votes")
    # Leaving out a vote and adding a decision each change one class's term of the entropy, and
    # that change depends only on the class's count and the item's total.
    totals, own = np.maximum(votes.totals, 2), votes.counts.data
    size = totals[votes._cell_items]
    whole, less = _term(own / (2 * size - 2)), _term((own - 1) / (2 * size - 2))
    left_out = votes._sum_per_item(whole + own / size * (less - whole))
    human = votes._sum_per_item(
        whole + own / size * (_term((own - 1) / (2 * size - 2) + 0.5) - whole)
    )
    del whole, less
    unvoted = len(votes.classes) - np.diff(votes.counts.indptr)
    by_chance = (votes._sum_per_item(_added(own, size)) + unvoted * _term(np.array(0.5))) / len(
        votes.classes
    )
    classifier, low, high = np.full(len(votes), np.nan), np.array(np.nan), np.array(np.nan)
    if predicted is not None:
        decided = decisions(votes, predicted)
        classifier = left_out + _added(
            votes._sum_per_item(own * (votes.counts.indices == decided[votes._cell_items])), totals
        )
        low, high = Estimate.of(difference(classifier, human)[used]).interval(level)
    means = [
        float(each[used].mean())
        for each in (
            classifier,
            human,
            left_out + _added(votes._largest_counts(), totals),
            left_out + by_chance,
        )
    ]
    return Entropy(
        means[0],
        means[1],
        means[2],
        means[3],
        (float(low), float(high)),
        int(used.sum()),
        {"level": level},
    )


def decisions(votes: Votes, predicted: Any) -> Array:
    """Each item's predicted class, or `MISSING` for a label that no rater used."""
    cells = as_cells(Items(votes.items).select(predicted, votes.items, "predicted"), "predicted")
    labels, (codes,) = encode([cells], exact=True)
    refuse_scores(labels, cells)
    places = [find_class(label, votes.classes) for label in labels]
    if unknown := [label for label, place in zip(labels, places, strict=True) if place is None]:
        spellings = {str(label).casefold().removesuffix(".") for label in votes.classes}
        is_misspelt = any(str(label).casefold().removesuffix(".") in spellings for label in unknown)
        if is_misspelt or (len(unknown) == len(labels) > 1):
            raise cells.error(
                f"{examples(unknown)} must be written as in the votes: "
                f"{examples(votes.classes, 20)}"
            )
        note(f"no rater used the predicted {examples(unknown)}")
    return np.array([MISSING if place is None else place for place in places])[codes]


def _term(share: Floats) -> Floats:
    return np.asarray(-share * np.log2(np.maximum(share, 1e-300)))


def _added(own: Floats, size: Floats) -> Floats:
    """What deciding for a class with `own` of `size` votes adds, averaged over who is left out."""
    whole, less = own / (2 * size - 2), np.maximum(own - 1, 0) / (2 * size - 2)
    kept, lost = _term(whole + 0.5) - _term(whole), _term(less + 0.5) - _term(less)
    return kept + own / size * (lost - kept)
