"""Score intervals: the values that a test would not reject, each judged by its own variance.

Unlike an estimate plus or minus its error, such an interval leans away from the ends of the range,
and has width even if the sample does not vary.
"""

from __future__ import annotations

import math
from collections.abc import Callable

BISECTIONS = 36  # gives about ten decimals


def score_interval(
    value: float,
    variance_at: Callable[[float], float],
    critical: float,
    limits: tuple[float, float],
) -> tuple[float, float]:
    """The true values, within `limits`, from which `value` is at most `critical` errors away.

    `variance_at` gives the estimate's variance for a true value.
    """
    if math.isnan(value) or math.isnan(critical):
        return math.nan, math.nan

    def end(outside: float) -> float:
        inside = value
        for _ in range(BISECTIONS):
            middle = (inside + outside) / 2
            if (middle - value) ** 2 <= critical**2 * variance_at(middle):
                inside = middle
            else:
                outside = middle
        return outside

    return end(min(limits[0], value)), end(max(limits[1], value))
