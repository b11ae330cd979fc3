"""Tests between cross-validated models: the corrected resampled t test of Nadeau and Bengio."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.classification.comparing.differences import Family, tests_grid, tests_table
from ireval.classification.measures import Difference, Measure, MeasureNames, parse_all
from ireval.classification.predictions.sampling import conditions_of
from ireval.classification.validation.cross_validation import CrossValidation
from ireval.classification.validation.rounds import Round
from ireval.errors import InputError, note
from ireval.options import checks_keywords
from ireval.options.analysis import LEVEL
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.output.style import Style
from ireval.stats.estimator import difference
from ireval.stats.paired import pairs_of
from ireval.typing import Correction
from ireval.util.tables import Frame, to_pandas

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class RoundsComparison(Printable):
    """Tests between cross-validated models, from `compare_rounds`.

    Attributes
    ----------
    notes : list of str
        What a reader of the result should know. Each was also issued as a `Note`.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> from ireval import classification
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = [[0], [1], [8], [9]] * 5, [0, 0, 1, 1] * 5
    >>> result = classification.cross_validate(GaussianNB(), X, y)
    >>> ones = classification.cross_validate(lambda X, y, test: [1] * len(test), X, y)
    >>> compared = classification.compare_rounds({"ones": ones, "bayes": result}, "accuracy")
    >>> compared.tests["difference"].tolist()
    [0.5]
    """

    notes: list[str]
    settings: dict[str, Any]
    _tests: Frame

    @property
    def tests(self) -> pd.DataFrame:
        """A row for each measure and pair of models.

        The columns are `measure`, `test`, `classifier`, `baseline`, `difference`, its interval's
        `low` and `high`, `statistic`, `p` and `p_adjusted`. A difference is the classifier's mean
        minus the baseline's, so for a loss a negative one is a gain.
        """
        return to_pandas(self._tests)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return {"tests": self._tests}

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        return [tests_grid(self._tests, style, self.settings["correction"])]

    def _conditions(self) -> str:
        return conditions_of(self.settings)


@checks_keywords()
def compare_rounds(
    results: Mapping[str, CrossValidation],
    measures: MeasureNames | None = None,
    *,
    baseline: str | None = None,
    correction: Correction = "holm",
    level: float = 0.05,
) -> RoundsComparison:
    """Compare cross-validated models with the corrected resampled t test.

    Parameters
    ----------
    results : mapping of str to CrossValidation
        Two or more results on the same splits, by name.
    measures : str or list of str, optional
        The measures to test. By default those of the first result.
    baseline : str, optional
        Test the others against this one. By default all pairs are tested.
    correction : {'holm', 'bonferroni', 'bh', 'none'}, default 'holm'
        The correction for several tests of one measure.
    level : float, default 0.05
        The significance level. Intervals cover `1 - level`.

    Returns
    -------
    RoundsComparison
        A test for each measure and pair of models.

    References
    ----------
    Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning 52(3).

    Examples
    --------
    >>> from ireval import classification
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = [[0], [1], [8], [9]] * 5, [0, 0, 1, 1] * 5
    >>> result = classification.cross_validate(GaussianNB(), X, y)
    >>> ones = classification.cross_validate(lambda X, y, test: [1] * len(test), X, y)
    >>> compared = classification.compare_rounds({"ones": ones, "bayes": result}, "accuracy")
    >>> compared.tests["difference"].tolist()
    [0.5]
    """
    LEVEL.require("level", level)
    if isinstance(results, Mapping) and not all(
        isinstance(each, CrossValidation) for each in results.values()
    ):
        raise InputError(
            "give the results of cross_validate, not their scores: the test also needs the sizes "
            "of the training and test parts"
        )
    if (
        not isinstance(results, Mapping)
        or len(results) < 2
        or not _have_same_splits(list(results.values()))
    ):
        raise InputError(
            "give two or more results, by name, from the same splitter, seed, items and weights"
        )
    if len({each.reports[0].settings["positive"] for each in results.values()} - {None}) > 1:
        raise InputError("the results have different positive classes, so they cannot be compared")
    models = {str(name): result for name, result in results.items()}
    names, first = list(models), next(iter(models.values()))
    pairs = [(names[a], names[b]) for a, b in zip(*pairs_of(names, baseline), strict=True)]
    chosen = first._measures
    if measures is not None:
        chosen = [first._measure(each.name) for each in parse_all(measures)]
    notes = [
        f"{measure.name} is not finite in every round of every model, so a test is NaN"
        for measure in chosen
        if not np.isfinite([each._value(measure) for each in models.values()]).all()
    ]
    for message in notes:
        note(message)
    notes += [f"{name}: {message}" for name, each in models.items() for message in each.notes]
    settings: dict[str, Any] = {"baseline": baseline, "correction": correction, "level": level}
    settings["lower_is_better"] = [each.name for each in chosen if each.lower_is_better]
    settings["weighted"] = first.settings.get("weighted", False)
    families = (Family(each, pairs, partial(_test, models, each, level)) for each in chosen)
    return RoundsComparison(notes, settings, tests_table(families, correction))


def _test(
    models: Mapping[str, CrossValidation], measure: Measure, level: float, *pair: str
) -> Difference:
    """Rounds can agree by chance. So the variance is at least that of one more gain and loss."""
    name, (first, second) = "corrected resampled t", (models[each] for each in pair)
    values = first._values(measure), second._values(measure)
    if not np.isfinite(values).all():
        return Difference(name)
    estimate = first._estimate(difference(*values))
    step = np.ptp(first._pseudo_changes(measure), axis=0).mean()
    estimate = estimate._replace(variance=np.maximum(estimate.variance, 2 * step**2))
    return Difference.of(name, float(estimate.mean), estimate, level, measure.bounds)


def _have_same_splits(results: list[CrossValidation]) -> bool:
    first, *others = (
        [(each.test.tolist(), _weights_of(each)) for each in result._rounds] for result in results
    )
    return all(other == first for other in others)


def _weights_of(part: Round) -> list[float] | None:
    weights = part.data["labels"].sampling.weights
    return None if weights is None else (weights / weights.sum()).round(12).tolist()
