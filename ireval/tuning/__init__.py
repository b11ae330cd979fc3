"""Choosing among runs or fusions, and estimating what the choice scores on unseen queries."""

from ireval.tuning.selecting import select, select_scores
from ireval.tuning.selection import Selection

__all__ = ["Selection", "select", "select_scores"]
