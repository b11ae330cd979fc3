"""Sampling weights: how many items of the population each item of the test set stands for.

References
----------
Kish (1965). Survey Sampling. Wiley.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ireval.counts import FullCounts
from ireval.errors import count
from ireval.labels.alignment import aligned
from ireval.labels.columns import as_cells
from ireval.typing import Numbers
from ireval.util.arrays import Array, Floats

CAPTION = "Items have sampling weights, and counts are sums of weights."


def aligned_with_weights(
    columns: Mapping[str, Any], weights: Numbers | None, notes: list[str]
) -> tuple[dict[str, Any], Floats | None]:
    """Check that the columns and any weights are about the same items, and read the weights."""
    if weights is None:
        return aligned(columns), None
    columns = aligned({**columns, "weights": weights})
    numbers = read_weights(columns.pop("weights"))
    if zeros := len(numbers) - int(np.count_nonzero(numbers)):
        notes.append(f"{count(zeros, 'item')} of weight 0 left out")
    return columns, numbers


def read_weights(weights: Numbers) -> Floats:
    cells = as_cells(weights, "weights")
    numbers = cells.numbers("weight")
    if (bad := (numbers < 0) | np.isinf(numbers)).any():
        raise cells.error("a weight must be a finite number of 0 or more", int(bad.argmax()))
    if not numbers.any():
        raise cells.error("every weight is 0")
    return numbers


def conditions_of(settings: Mapping[str, object]) -> str:
    """What CSV and TSV, which have no caption, say about weights."""
    return "weighted items" if settings.get("weighted") else ""


def effective_size(weights: Floats) -> float:
    """Kish's number of unweighted items that would give a mean as precise."""
    return float(weights.sum() ** 2 / (weights @ weights)) if len(weights) else 0.0


def without_rounding(counts: FullCounts) -> FullCounts:
    """Set to 0 the counts that are only floating-point error, so that 0/0 stays undefined."""
    if counts.tp.dtype.kind != "f":
        return counts
    error = 1e-13 * (counts.tp + counts.fp + counts.fn + counts.tn)

    def cleaned(values: Array) -> Array:
        return np.where(np.abs(values) < error, 0.0, values)

    return FullCounts(
        cleaned(counts.tp), cleaned(counts.fp), cleaned(counts.fn), tn=cleaned(counts.tn)
    )
