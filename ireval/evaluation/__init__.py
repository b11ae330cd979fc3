"""Scoring runs against qrels."""

from ireval.evaluation.evaluator import Evaluator, evaluate
from ireval.evaluation.results import Result, Results
from ireval.evaluation.sweeps import curves

__all__ = ["Evaluator", "Result", "Results", "curves", "evaluate"]
