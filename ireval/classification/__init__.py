"""Supervised tasks: from splitting the data to telling two classifiers apart."""

from ireval.classification.comparing import Classifiers, classify, compare
from ireval.classification.curves import Curve, OneAgainstRest, one_against_rest, roc
from ireval.classification.files import split_file
from ireval.classification.reports import Report, evaluate
from ireval.classification.splits import KFold, RepeatedHoldout, Split, holdout
from ireval.classification.validation import CrossValidation, compare_rounds, cross_validate

__all__ = [
    "Classifiers",
    "CrossValidation",
    "Curve",
    "KFold",
    "OneAgainstRest",
    "RepeatedHoldout",
    "Report",
    "Split",
    "classify",
    "compare",
    "compare_rounds",
    "cross_validate",
    "evaluate",
    "holdout",
    "one_against_rest",
    "roc",
    "split_file",
]
