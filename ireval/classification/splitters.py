"""Repeated splits, for cross-validation."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from ireval.classification.splits import DEALS_PER_ROUND, Population, two_shares
from ireval.errors import InputError
from ireval.labels.alignment import height
from ireval.stats.resampling import generator
from ireval.util.arrays import Array, Ints


@dataclass(frozen=True, kw_only=True)
class Splitter(ABC):
    """Rounds of training and test positions. It also serves as scikit-learn's `cv=`."""

    seed: int = 0
    stratify: bool = True

    @abstractmethod
    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int: ...

    @abstractmethod
    def _tested(self, population: Population, rng: np.random.Generator) -> Iterator[Array]: ...

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        if y is not None and height(y) != height(X):
            raise InputError(f"the lengths differ: X has {height(X):,}, y has {height(y):,}")
        has_classes = y is not None and getattr(y, "shape", (0,))[1:] in ((), (1,))
        labels = y if self.stratify and has_classes else height(X)
        for tested in self._tested(Population(labels, groups, self.stratify), generator(self.seed)):
            yield np.flatnonzero(~tested), np.flatnonzero(tested)


@dataclass(frozen=True)
class KFold(Splitter):
    """Each item is tested once, in one of `folds` rounds."""

    folds: int = 5

    def __post_init__(self) -> None:
        _check_rounds("folds", self.folds)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.folds

    def _tested(self, population: Population, rng: np.random.Generator) -> Iterator[Array]:
        parts = population.deal(np.full(self.folds, 1 / self.folds), rng)
        return (parts == fold for fold in range(self.folds))


@dataclass(frozen=True)
class RepeatedHoldout(Splitter):
    """A fresh hold-out split in each of `rounds` rounds."""

    rounds: int = 10
    training_factor: float = 0.8

    def __post_init__(self) -> None:
        _check_rounds("rounds", self.rounds)
        two_shares(self.training_factor)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.rounds

    def _tested(self, population: Population, rng: np.random.Generator) -> Iterator[Array]:
        shares = two_shares(self.training_factor)
        return (population.deal(shares, rng, DEALS_PER_ROUND) == 1 for _ in range(self.rounds))


def _check_rounds(name: str, value: object) -> None:
    if not (isinstance(value, Integral) and 2 <= int(value) <= 10**7):
        raise InputError(f"{name} must be a whole number from 2 to 10^7, not {value!r}")
