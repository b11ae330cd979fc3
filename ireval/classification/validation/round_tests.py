"""Tests between cross-validated models: the corrected resampled t test of Nadeau and Bengio."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.classification.comparing.differences import (
    NO_TESTS,
    statistics_of,
    tests_grid,
    tests_table,
)
from ireval.classification.comparing.gate import LOWER_IS_BETTER
from ireval.classification.measures.registry import MeasureNames, measure_names
from ireval.classification.validation.cross_validation import CrossValidation
from ireval.errors import InputError, note
from ireval.options import checks_keywords
from ireval.options.analysis import LEVEL
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.output.style import Style
from ireval.stats.estimator import difference
from ireval.stats.paired import pairs_of
from ireval.typing import Correction
from ireval.util.tables import (
    Frame,
    stacked,
    to_pandas,
)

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
        grid = tests_grid(self._tests, style, self.settings["correction"])
        if losses := self.settings["lower_is_better"]:
            sentence = (
                f"Lower is better for {', '.join(losses)}, so a negative difference is a gain."
            )
            grid = replace(grid, caption=f"{grid.caption} {sentence}")
        return [grid]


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
            "give two or more results, by name, from the same splitter, seed and items"
        )
    if len({each._rounds[0].task.positive for each in results.values()} - {None}) > 1:
        raise InputError("the results have different positive classes, so they cannot be compared")
    names, first = list(map(str, results)), next(iter(results.values()))
    pairs, tables = pairs_of(names, baseline), [NO_TESTS]
    notes: list[str] = []
    losses = []
    for key in first.settings["measures"] if measures is None else measure_names(measures):
        base, _, name = first._measure(key)
        if base in LOWER_IS_BETTER:
            losses.append(name)
        values = np.array([each.values(name) for each in results.values()])
        if not np.isfinite(values).all():
            notes.append(f"{name} is not finite in every round of every model, so a test is NaN")
            values[~np.isfinite(values)] = np.nan
        estimate = first._estimate(difference(values[pairs[0]], values[pairs[1]]))
        tables.append(
            tests_table(
                name,
                "corrected resampled t",
                names,
                pairs,
                statistics_of(estimate, level, correction),
            )
        )
    for message in notes:
        note(message)
    notes += [f"{name}: {message}" for name, each in results.items() for message in each.notes]
    settings = {
        "baseline": baseline,
        "correction": correction,
        "level": level,
        "lower_is_better": losses,
    }
    return RoundsComparison(notes, settings, stacked(tables))


def _have_same_splits(results: list[CrossValidation]) -> bool:
    first, *others = ([each.test.tolist() for each in result._rounds] for result in results)
    return all(other == first for other in others)
