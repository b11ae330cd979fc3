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
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.stats.resampling import generator
from ireval.typing import Label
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

# Groups cannot be cut, so the best balanced of a few random deals is kept. Repeated rounds try
# fewer, or they would all find the same one.
DEALS, DEALS_PER_ROUND = 30, 3


class Population:
    """Items with their classes and groups, as codes."""

    def __init__(
        self, labels: Any, groups: Any, stratify: bool, exact_labels: bool = False
    ) -> None:
        if isinstance(labels, Integral):
            labels, self.is_labelled = np.zeros(max(int(labels), 0), dtype=np.int64), False
        else:
            self.is_labelled = True
        given = aligned({"labels": labels} | ({} if groups is None else {"groups": groups}))
        cells = as_cells(given["labels"], "labels")
        self.classes: list[Label]
        self.classes, (self.codes,) = encode([cells], exact=exact_labels)
        self.size, self.groups = len(self.codes), None
        if stratify:
            refuse_scores(self.classes, cells)
        self.strata = self.codes if stratify else np.zeros_like(self.codes)
        if groups is not None:
            self.groups = encode([_as_groups(given["groups"])], exact=True).codes[0]

    def deal(self, shares: Floats, rng: np.random.Generator, tries: int = DEALS) -> Array:
        """Each item's part. The parts have these shares, and none is empty."""
        units = self.size if self.groups is None else int(self.groups.max()) + 1
        if units < len(shares):
            what = count(units, "item" if self.groups is None else "group")
            raise InputError(f"{what} cannot be divided into {len(shares)} parts")
        if self.groups is None:
            return self._deal_items(shares, rng)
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

        deals = (
            _deal_groups(totals, commonest, shares, rng)
            for _ in range(tries if units < 10_000 else 1)
        )
        return min(deals, key=imbalance)[self.groups]

    def _deal_items(self, shares: Floats, rng: np.random.Generator) -> Array:
        """Deal the classes in turn at a steady rhythm, so each is within one of its share."""
        shuffled = rng.permutation(int(self.strata.max()) + 1)[self.strata]
        line, parts = (
            by_group(shuffled, rng.permutation(self.size)),
            np.empty(self.size, dtype=np.int64),
        )
        if len(set(shares)) == 1 and len(shares) > 2:
            parts[line] = np.arange(self.size) % len(shares)
        else:
            tested = self.size - min(max(int(shares[0] * self.size + 0.5 + 1e-9), 1), self.size - 1)
            parts[line] = np.diff(
                (np.arange(self.size + 1) * tested + rng.integers(self.size)) // self.size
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


def _deal_groups(sizes: Ints, strata: Ints, shares: Floats, rng: np.random.Generator) -> Ints:
    """Interleave the strata's groups evenly, and cut that line where each part's share ends."""
    line = by_group(strata, rng.permutation(len(sizes)))
    totals = np.bincount(strata, sizes).astype(np.int64)
    before = offsets(sizes[line])[:-1] - offsets(totals)[strata[line]]
    line = line[((before + rng.random(len(line)) * sizes[line]) / totals[strata[line]]).argsort()]
    middles = sizes[line].cumsum() - sizes[line] / 2
    cuts = middles.searchsorted(shares.cumsum()[:-1] * sizes.sum())
    steps = np.arange(1, len(shares))  # each part gets at least one group
    cuts = np.maximum.accumulate(np.clip(cuts - steps, 0, len(line) - len(shares))) + steps
    parts = np.empty(len(line), dtype=np.int64)
    parts[line] = cuts.searchsorted(np.arange(len(line)), side="right")
    return parts


@dataclass(frozen=True, eq=False, repr=False)
class Split(Printable):
    """`train` and `test` are positions, in order. Printing shows how well the parts match."""

    train: Ints
    test: Ints
    population: Population
    settings: dict[str, Any]
    unit: str = "item"

    def __iter__(self) -> Iterator[Ints]:
        return iter((self.train, self.test))

    @property
    def balance(self) -> pd.DataFrame:
        """Each class's items and share in both parts."""
        return to_pandas(self._tables()["balance"]).set_index("class")

    @property
    def distance(self) -> float:
        """The total variation distance between the parts' class shares, from 0 to 1."""
        table = self._tables()["balance"]
        return float(np.abs(numbers(table, "train_share") - numbers(table, "test_share")).sum() / 2)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        people = self.population
        train, test = (
            np.bincount(people.codes[part], minlength=len(people.classes)) for part in self
        )
        names = list(map(str, people.classes)) if people.is_labelled else ["all"]
        columns = {
            "train": train,
            "test": test,
            "train_share": train / train.sum(),
            "test_share": test / test.sum(),
        }
        return {"balance": frame({"class": names} | columns)}

    def _grids(self, details: bool = False) -> list[Grid]:
        share = len(self.train) / self.population.size
        caption = (
            f"Training: {count(len(self.train), self.unit)} ({share:.1%}). Test: "
            f"{count(len(self.test), self.unit)}."
        )
        if (groups := self.population.groups) is not None:
            caption += " Groups: {:,} and {:,}, none in both.".format(
                *(len(np.unique(groups[part])) for part in self)
            )
        if self.population.is_labelled:
            caption += (
                f" Distance between the parts' class shares: {self.distance:.4f} (0 is equal, "
                "1 is disjoint)."
            )
        return [Grid.of(self._tables()["balance"], caption=caption)]


def holdout(
    labels: Any,
    training_factor: float = 0.8,
    seed: int = 0,
    *,
    stratify: bool = True,
    groups: Any = None,
    exact_labels: bool = False,
) -> Split:
    """Split items, given by their labels or their number, into two parts that share none.

    Each class is divided in the same proportion, unless `stratify=False`. The items of one of
    the `groups` stay together.
    """
    population = Population(labels, groups, stratify, exact_labels)
    parts = population.deal(two_shares(training_factor), generator(seed))
    settings = {"training_factor": training_factor, "seed": seed, "stratify": stratify}
    split = Split(np.flatnonzero(parts == 0), np.flatnonzero(parts == 1), population, settings)
    balance = rows_of(split._tables()["balance"], "class", "train", "test")
    lacking = [name for name, train, test in balance if not (train and test)]
    if lacking:
        note(f"{count(len(lacking), 'class')} in only one part: {examples(lacking)}")
    return split


def two_shares(factor: object) -> Floats:
    if not (isinstance(factor, Real) and 0 < float(factor) < 1):
        raise InputError(f"training_factor must lie between 0 and 1, as 0.8 does, not {factor!r}")
    return np.array([float(factor), 1 - float(factor)])
