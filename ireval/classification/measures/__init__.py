"""The measures of classifiers. `definitions` has an entry for each.

The other modules hold the kinds of measure, which make the intervals and tests.
"""

from ireval.classification.measures import definitions
from ireval.classification.measures.registry import (
    MEASURES,
    Difference,
    Measure,
    MeasureNames,
    Needs,
    parse,
    parse_all,
    settled,
)

__all__ = [
    "MEASURES",
    "Difference",
    "Measure",
    "MeasureNames",
    "Needs",
    "definitions",
    "parse",
    "parse_all",
    "settled",
]
