"""Split data, score classifiers and test the differences between them."""

from ireval.classification.comparing import compare
from ireval.classification.curves import Curve, OneAgainstRest
from ireval.classification.files import split_file
from ireval.classification.forecasts import Probabilities
from ireval.classification.probability_input import probabilities
from ireval.classification.reports import Report, evaluate
from ireval.classification.result import Classifiers
from ireval.classification.round_tests import RoundsComparison, compare_rounds
from ireval.classification.scores import one_against_rest, roc
from ireval.classification.splits import Split, holdout
from ireval.classification.splitters import KFold, RepeatedHoldout
from ireval.classification.tables import classify
from ireval.classification.validation import CrossValidation, cross_validate
from ireval.counts import FullCounts

__all__ = [
    "Classifiers",
    "CrossValidation",
    "Curve",
    "FullCounts",
    "KFold",
    "OneAgainstRest",
    "Probabilities",
    "RepeatedHoldout",
    "Report",
    "RoundsComparison",
    "Split",
    "classify",
    "compare",
    "compare_rounds",
    "cross_validate",
    "evaluate",
    "holdout",
    "one_against_rest",
    "probabilities",
    "roc",
    "split_file",
]
