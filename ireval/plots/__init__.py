"""Plots of results. Each takes matplotlib axes as `ax`, and returns them."""

from ireval.plots.classifiers import confusion, precision_recall_curves, reliability, roc_curves
from ireval.plots.judges import judge_means
from ireval.plots.retrieval import characters, cutoffs, differences, intervals, precision_recall
from ireval.plots.systems import against
from ireval.plots.tuning import tuning_curves

__all__ = [
    "against",
    "characters",
    "confusion",
    "cutoffs",
    "differences",
    "intervals",
    "judge_means",
    "precision_recall",
    "precision_recall_curves",
    "reliability",
    "roc_curves",
    "tuning_curves",
]
