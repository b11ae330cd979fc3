"""Split data, score classifiers and test the differences between them."""

from ireval.classification.comparing.classifiers import compare
from ireval.classification.comparing.result import Classifiers
from ireval.classification.comparing.tables import classify
from ireval.classification.scoring.curves import Curve, OneAgainstRest, one_against_rest, roc
from ireval.classification.scoring.probabilities import Probabilities, probabilities
from ireval.classification.scoring.reports import Report, evaluate
from ireval.classification.splitting.files import split_file
from ireval.classification.splitting.splits import Split, holdout
from ireval.classification.splitting.splitters import KFold, RepeatedHoldout
from ireval.classification.validation.cross_validation import CrossValidation, cross_validate
from ireval.classification.validation.round_tests import RoundsComparison, compare_rounds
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
