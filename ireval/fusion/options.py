"""The options of fusion."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from ireval.errors import InputError, check_choice, count, examples
from ireval.typing import Missing, Norm, RunWeights, choices
from ireval.util.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class FusionOptions:
    """`ireval.fuse` describes each."""

    weights: RunWeights | None = None
    norm: Norm = "minmax"
    missing: Missing | None = None
    k: float = 60
    p: float = 0.8

    def __post_init__(self) -> None:
        check_choice("norm", self.norm, choices(Norm))
        check_choice("missing", self.missing, choices(Missing | None))
        if not _is_non_negative(self.k):
            raise InputError(f"k must be a number from 0 up, not {self.k!r}")
        if not (isinstance(self.p, Real) and 0 < self.p < 1):
            raise InputError(f"p must be a number between 0 and 1, not {self.p!r}")

    @property
    def fills_with_lowest(self) -> bool:
        # A z-score of 0 is the mean, which would put a missing document above half of the ranking.
        return self.missing == "lowest" or (self.missing is None and self.norm == "zscore")

    def weights_of(self, names: Sequence[str]) -> Floats:
        """The checked weight of each of these runs."""
        if self.weights is None:
            return np.ones(len(names))
        if isinstance(self.weights, Mapping):
            if set(self.weights) != set(names):
                raise InputError(
                    f"the weights are for {examples(self.weights, 10)}, "
                    f"but the runs are {examples(names, 10)}"
                )
            weights = [self.weights[name] for name in names]
        else:
            weights = list(self.weights)
        if len(weights) != len(names):
            raise InputError(f"{count(len(weights), 'weight')} for {count(len(names), 'run')}")
        if not all(map(_is_non_negative, weights)) or not any(weights):
            raise InputError(f"weights must be numbers from 0 up, and not all 0: {weights}")
        return np.array(weights, dtype=np.float64)


def _is_non_negative(value: object) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < math.inf
