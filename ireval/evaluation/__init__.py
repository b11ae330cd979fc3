"""Scoring runs against qrels."""

from ireval.evaluation.evaluator import Evaluator, evaluate, evaluate_all
from ireval.evaluation.results import Result, Results, ResultsBySet
from ireval.evaluation.sweeps import curves

__all__ = ["Evaluator", "Result", "Results", "ResultsBySet", "curves", "evaluate", "evaluate_all"]
