"""The measures. Importing a family's module registers its measures."""

from ireval.measures import diversity, gains, incomplete, ranks, sets, users
from ireval.measures.registry import Measure, measure
from ireval.measures.spelling import parse_measures

FAMILIES = (sets, ranks, gains, users, incomplete, diversity)

__all__ = ["FAMILIES", "Measure", "measure", "parse_measures"]
