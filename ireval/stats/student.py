"""Estimates whose error follows Student's t."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from ireval.errors import InputError
from ireval.util.arrays import Floats, ratio


class Estimate(NamedTuple):
    """Means, each with its squared standard error and its degrees of freedom."""

    mean: Floats
    variance: Floats
    degrees_of_freedom: Floats

    @classmethod
    def of(cls, values: Floats) -> Estimate:
        """From independent values along the last axis."""
        size = values.shape[-1]
        mean = values.mean(axis=-1)
        squares = np.square(values - mean[..., np.newaxis]).sum(axis=-1)
        squares = np.where(squares < size * 1e-26, 0.0, squares)  # equal values but for rounding
        return cls(mean, ratio(squares, size * (size - 1), np.nan), np.full_like(mean, size - 1))

    @classmethod
    def stratified(cls, strata: Sequence[Estimate]) -> Estimate:
        """The plain average of separate strata, with Satterthwaite's degrees of freedom."""
        means, variances, freedoms = map(np.array, zip(*strata, strict=True))
        total = variances.sum(axis=0)
        spread = ratio(variances**2, freedoms, np.nan).sum(axis=0)
        degrees_of_freedom = np.where(
            total == 0, freedoms.sum(axis=0), ratio(total**2, spread, np.nan)
        )
        return cls(means.mean(axis=0), total / len(strata) ** 2, degrees_of_freedom)

    @property
    def t(self) -> Floats:
        """Mean over standard error: 0 where the mean is 0, infinite where only the error is."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.mean == 0, 0.0, self.mean / np.sqrt(self.variance))

    @property
    def p(self) -> Floats:
        """The two-sided p-value against a mean of 0.

        Values that do not vary give no t. They get the chance that all have one sign.
        """
        from scipy.special import stdtr

        p = np.where(
            self.variance == 0,
            0.5**self.degrees_of_freedom,
            2 * stdtr(self.degrees_of_freedom, -np.abs(self.t)),
        )
        return np.where(self.mean == 0, 1.0, p)

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """The ends of the interval with confidence `1 - level`."""
        from scipy.special import stdtrit

        margin = stdtrit(self.degrees_of_freedom, 1 - level / 2) * np.sqrt(self.variance)
        return self.mean - margin, self.mean + margin


def check_level(level: object) -> None:
    if not (isinstance(level, Real) and 0 < float(level) < 0.5):
        raise InputError(
            f"level is the significance level, above 0 and below 0.5, not {level!r}. "
            "A level of 0.05 gives 95% intervals."
        )
