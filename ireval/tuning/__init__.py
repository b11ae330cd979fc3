"""Choosing among runs or fusions, and estimating what the choice scores on unseen queries."""

from ireval.tuning.selecting import select, select_scores
from ireval.tuning.selection import Selection
from ireval.tuning.tuned import Tuned
from ireval.tuning.tuning import tune_fusion

__all__ = ["Selection", "Tuned", "select", "select_scores", "tune_fusion"]
