"""Comparing systems across query sets."""

from ireval.comparison.comparing import compare, compare_scores
from ireval.comparison.result import Comparison

__all__ = ["Comparison", "compare", "compare_scores"]
