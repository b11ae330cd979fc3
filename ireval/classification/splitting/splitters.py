"""Repeated splits, for cross-validation."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from ireval.classification.splitting.splits import TRIES_PER_ROUND, Population, two_shares
from ireval.errors import InputError, note
from ireval.labels.alignment import height
from ireval.stats.resampling import generator
from ireval.typing import Labels
from ireval.util.arrays import Array, Ints


@dataclass(frozen=True, kw_only=True)
class Splitter(ABC):
    """Rounds of training and test positions. It also serves as scikit-learn's `cv=`."""

    seed: int = 0
    stratify: bool = True

    @abstractmethod
    def _rounds(self) -> int: ...

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        """Count the rounds, as scikit-learn asks of a splitter.

        Parameters
        ----------
        X, y, groups : object, optional
            Ignored.

        Returns
        -------
        int
            The number of rounds.

        Examples
        --------
        >>> from ireval import classification
        >>> classification.KFold(3).get_n_splits()
        3
        """
        return self._rounds()

    @abstractmethod
    def _test_masks(self, population: Population, rng: np.random.Generator) -> Iterator[Array]: ...

    def split(
        self, X: object, y: Labels | None = None, groups: Labels | None = None
    ) -> Iterator[tuple[Ints, Ints]]:
        """Generate each round's training and test part.

        Parameters
        ----------
        X : array-like
            The features. Only their number of rows is used.
        y : array-like, optional
            The labels to stratify by.
        groups : array-like, optional
            Each item's group. A group stays in one part.

        Yields
        ------
        train, test : numpy.ndarray
            The positions of each part's items.

        Examples
        --------
        >>> from ireval import classification
        >>> [len(test) for train, test in classification.KFold(3).split(range(6))]
        [2, 2, 2]
        """
        if y is not None and height(y) != height(X):
            raise InputError(f"the lengths differ: X has {height(X):,}, y has {height(y):,}")
        has_classes = y is not None and getattr(y, "shape", (0,))[1:] in ((), (1,))
        labels = y if self.stratify and has_classes else height(X)
        population = Population(labels, groups, self.stratify)
        for message in population.notes:
            note(message)
        for tested in self._test_masks(population, generator(self.seed)):
            yield np.flatnonzero(~tested), np.flatnonzero(tested)


@dataclass(frozen=True)
class KFold(Splitter):
    """K-fold splits, in which each item is tested once. It works as scikit-learn's `cv=`.

    Parameters
    ----------
    folds : int, default 5
        The number of rounds.
    seed : int, default 0
        The seed of the random split.
    stratify : bool, default True
        Divide each class in the same proportion.

    Examples
    --------
    >>> from ireval import classification
    >>> [len(train) for train, test in classification.KFold(2).split(range(6))]
    [3, 3]
    """

    folds: int = 5

    def __post_init__(self) -> None:
        _check_rounds("folds", self.folds)

    def _rounds(self) -> int:
        return self.folds

    def _test_masks(self, population: Population, rng: np.random.Generator) -> Iterator[Array]:
        parts = population.assign(np.full(self.folds, 1 / self.folds), rng)
        return (parts == fold for fold in range(self.folds))


@dataclass(frozen=True)
class RepeatedHoldout(Splitter):
    """A new random hold-out split in each round. It works as scikit-learn's `cv=`.

    Parameters
    ----------
    rounds : int, default 10
        The number of rounds.
    training_factor : float, default 0.8
        The training part's share, between 0 and 1.
    seed : int, default 0
        The seed of the random split.
    stratify : bool, default True
        Divide each class in the same proportion.

    Examples
    --------
    >>> from ireval import classification
    >>> [len(train) for train, test in classification.RepeatedHoldout(2).split(range(10))]
    [8, 8]
    """

    rounds: int = 10
    training_factor: float = 0.8

    def __post_init__(self) -> None:
        _check_rounds("rounds", self.rounds)
        two_shares(self.training_factor)

    def _rounds(self) -> int:
        return self.rounds

    def _test_masks(self, population: Population, rng: np.random.Generator) -> Iterator[Array]:
        shares = two_shares(self.training_factor)
        return (population.assign(shares, rng, TRIES_PER_ROUND) == 1 for _ in range(self.rounds))


def _check_rounds(name: str, value: object) -> None:
    if not (isinstance(value, Integral) and 2 <= int(value) <= 10**7):
        raise InputError(f"{name} must be a whole number from 2 to 10^7, not {value!r}")
