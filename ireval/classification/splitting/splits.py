"""Dividing items at random into training and test parts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ireval.errors import InputError, count, examples, note
from ireval.labels.alignment import aligned
from ireval.labels.classes import encode, refuse_scores
from ireval.labels.columns import Cells, as_cells
from ireval.options import checks_keywords
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.output.style import Style
from ireval.stats.resampling import generator
from ireval.typing import Label, Labels
from ireval.util.arrays import Array, Floats, Ints, by_group, offsets
from ireval.util.tables import (
    Frame,
    frame,
    numbers,
    rows_of,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd

# Groups cannot be cut, so the best balanced of several random assignments is kept. Repeated
# rounds try fewer, or they would all find the same one.
TRIES, TRIES_PER_ROUND = 30, 3


class Population:
    """Items with their classes and groups, as codes."""

    def __init__(
        self, labels: Any, groups: Any, stratify: bool, exact_labels: bool = False
    ) -> None:
        self.is_labelled = not isinstance(labels, Integral)
        if not self.is_labelled:
            labels = np.zeros(max(int(labels), 0), dtype=np.int64)
        given = aligned({"labels": labels} | ({} if groups is None else {"groups": groups}))
        cells = as_cells(given["labels"], "labels")
        self.classes: list[Label]
        self.notes: list[str] = []
        self.classes, (self.codes,) = encode([cells], exact=exact_labels, on_note=self.notes.append)
        self.size, self.groups = len(self.codes), None
        if stratify:
            refuse_scores(self.classes, cells)
        self.strata = self.codes if stratify else np.zeros_like(self.codes)
        if groups is not None:
            self.groups = encode([_as_groups(given["groups"])], exact=True).codes[0]

    def assign(self, shares: Floats, rng: np.random.Generator, tries: int = TRIES) -> Array:
        """Each item's part. The parts have these shares, and none is empty."""
        units = self.size if self.groups is None else int(self.groups.max()) + 1
        if units < len(shares):
            what = count(units, "item" if self.groups is None else "group")
            raise InputError(f"{what} cannot be divided into {len(shares)} parts")
        if self.groups is None:
            return self._assign_items(shares, rng)
        # Pack group and class into one integer, to count the items of each pair.
        cells, sizes = np.unique(
            self.groups.astype(np.int64) << 32 | self.strata, return_counts=True
        )
        group, stratum = cells >> 32, cells & 0xFFFFFFFF
        commonest = np.zeros(units, dtype=np.int64)
        order = sizes.argsort()
        commonest[group[order]] = stratum[order]
        totals, expected = np.bincount(self.groups), np.outer(shares, np.bincount(self.strata))

        def imbalance(parts: Ints) -> float:
            found = np.bincount(parts[group] * expected.shape[1] + stratum, sizes, expected.size)
            return float(np.abs(found - expected.ravel()).sum())

        candidates = (
            _assign_groups(totals, commonest, shares, rng)
            for _ in range(tries if units < 10_000 else 1)
        )
        return min(candidates, key=imbalance)[self.groups]

    def _assign_items(self, shares: Floats, rng: np.random.Generator) -> Array:
        """Sort the items by class and sample at even steps, so each class gets its share ±1."""
        shuffled = rng.permutation(int(self.strata.max()) + 1)[self.strata]
        order = by_group(shuffled, rng.permutation(self.size))
        parts = np.empty(self.size, dtype=np.int64)
        if len(set(shares)) == 1 and len(shares) > 2:
            parts[order] = np.arange(self.size) % len(shares)
        else:
            train_size = int(shares[0] * self.size + 0.5 + 1e-9)  # halves round up
            test_size = self.size - min(max(train_size, 1), self.size - 1)
            parts[order] = np.diff(
                (np.arange(self.size + 1) * test_size + rng.integers(self.size)) // self.size
            )
        return parts


def _as_groups(groups: Any) -> Cells:
    """Any values can name groups, such as dates or pairs."""
    with suppress(InputError):
        if not pa.types.is_temporal((cells := as_cells(groups, "groups")).values.type):
            return cells
    return as_cells(
        [each if each is None or each != each else str(each) for each in groups], "groups"
    )


def _assign_groups(sizes: Ints, strata: Ints, shares: Floats, rng: np.random.Generator) -> Ints:
    """Interleave the strata's groups evenly, and cut that order where each part's share ends."""
    order = by_group(strata, rng.permutation(len(sizes)))
    totals = np.bincount(strata, sizes).astype(np.int64)
    before = offsets(sizes[order])[:-1] - offsets(totals)[strata[order]]
    order = order[
        ((before + rng.random(len(order)) * sizes[order]) / totals[strata[order]]).argsort()
    ]
    middles = sizes[order].cumsum() - sizes[order] / 2
    cuts = middles.searchsorted(shares.cumsum()[:-1] * sizes.sum())
    steps = np.arange(1, len(shares))  # each part gets at least one group
    cuts = np.maximum.accumulate(np.clip(cuts - steps, 0, len(order) - len(shares))) + steps
    parts = np.empty(len(order), dtype=np.int64)
    parts[order] = cuts.searchsorted(np.arange(len(order)), side="right")
    return parts


@dataclass(frozen=True, eq=False, repr=False)
class Split(Printable):
    """A training part and a test part. Printing it shows how well their classes match.

    Attributes
    ----------
    train, test : numpy.ndarray
        The positions of each part's items, in rising order.
    notes : list of str
        What a reader of the result should know. Each was also issued as a `Note`.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> from ireval import classification
    >>> split = classification.holdout(["a", "b"] * 10, training_factor=0.8)
    >>> train, test = split
    >>> len(train), len(test)
    (16, 4)
    """

    train: Ints
    test: Ints
    notes: list[str]
    settings: dict[str, Any]
    _population: Population
    _unit: str = "item"

    def __iter__(self) -> Iterator[Ints]:
        return iter((self.train, self.test))

    @property
    def balance(self) -> pd.DataFrame:
        """A row for each class: its items in `train` and `test`, `train_share` and `test_share`."""
        return to_pandas(self._tables()["balance"]).set_index("class")

    @property
    def distance(self) -> float:
        """The total variation distance between the parts' class shares, from 0 to 1."""
        table = self._tables()["balance"]
        return float(np.abs(numbers(table, "train_share") - numbers(table, "test_share")).sum() / 2)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        population = self._population
        train, test = (
            np.bincount(population.codes[part], minlength=len(population.classes)) for part in self
        )
        names = list(map(str, population.classes)) if population.is_labelled else ["all"]
        columns = {
            "train": train,
            "test": test,
            "train_share": train / train.sum(),
            "test_share": test / test.sum(),
        }
        return {"balance": frame({"class": names} | columns)}

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        share = len(self.train) / self._population.size
        caption = (
            f"Training: {count(len(self.train), self._unit)} ({share:.1%}). Test: "
            f"{count(len(self.test), self._unit)}."
        )
        if (groups := self._population.groups) is not None:
            caption += " Groups: {:,} and {:,}, none in both.".format(
                *(len(np.unique(groups[part])) for part in self)
            )
        if self._population.is_labelled:
            caption += (
                f" Distance between the parts' class shares: {self.distance:.4f} (0 is equal, "
                "1 is disjoint)."
            )
        return [style.grid(self._tables()["balance"], caption=caption)]


@checks_keywords()
def holdout(
    labels: Labels | int,
    training_factor: float = 0.8,
    seed: int = 0,
    *,
    stratify: bool = True,
    groups: Labels | None = None,
    exact_labels: bool = False,
) -> Split:
    """Split items at random into a training part and a test part.

    Parameters
    ----------
    labels : array-like or int
        Each item's label, or just the number of items.
    training_factor : float, default 0.8
        The training part's share, between 0 and 1.
    seed : int, default 0
        The seed of the random split.
    stratify : bool, default True
        Divide each class in the same proportion.
    groups : array-like, optional
        Each item's group, such as its author. A group stays in one part.
    exact_labels : bool, default False
        Take labels as written, even if two look alike, such as `cat` and `Cat`.

    Returns
    -------
    Split
        The positions of the items in each part.

    Examples
    --------
    >>> from ireval import classification
    >>> split = classification.holdout(["a", "b"] * 10, training_factor=0.8)
    >>> split.balance["test"].tolist()
    [2, 2]
    """
    population = Population(labels, groups, stratify, exact_labels)
    parts = population.assign(two_shares(training_factor), generator(seed))
    settings = {"training_factor": training_factor, "seed": seed, "stratify": stratify}
    split = Split(
        np.flatnonzero(parts == 0),
        np.flatnonzero(parts == 1),
        list(population.notes),
        settings,
        population,
    )
    balance = rows_of(split._tables()["balance"], "class", "train", "test")
    lacking = [name for name, train, test in balance if not (train and test)]
    if lacking:
        split.notes.append(f"{count(len(lacking), 'class')} in only one part: {examples(lacking)}")
    for message in split.notes:
        note(message)
    return split


def two_shares(factor: object) -> Floats:
    if not (isinstance(factor, Real) and 0 < float(factor) < 1):
        raise InputError(f"training_factor must lie between 0 and 1, as 0.8 does, not {factor!r}")
    return np.array([float(factor), 1 - float(factor)])
