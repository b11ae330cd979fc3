"""The result of comparing classifiers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ireval.classification.comparing.differences import tests_grid
from ireval.classification.comparing.slices import slices_grid
from ireval.classification.comparing.thresholds import FOLDS
from ireval.classification.predictions.sampling import caption_of, conditions_of
from ireval.classification.scoring.curves import Curve, OneAgainstRest
from ireval.classification.scoring.probabilities import Probabilities
from ireval.classification.scoring.reports import Report
from ireval.errors import InputError
from ireval.output.grid import Grid
from ireval.output.printable import Gated, Requirement
from ireval.output.style import Style
from ireval.util.tables import (
    Frame,
    from_records,
    labelled,
    stacked,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Classifiers(Gated):
    """Several classifiers scored on one test set, from `compare` or `classify`.

    Attributes
    ----------
    reports : dict of str to Report
        The result of each classifier that gave labels, and of scores at each threshold or target.
    curves : dict of str to Curve or OneAgainstRest
        The result of each classifier that gave scores.
    probabilities : dict of str to Probabilities
        The same scores as probabilities, if a measure such as `log_loss` was asked for.
    failures : list of str
        What misses `fail_below` or `fail_if_worse`.
    notes : list of str
        What a reader of the result should know. Each was also issued as a `Note`.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> from ireval import classification
    >>> predicted = {"old": [1, 0, 0, 1], "new": [1, 1, 0, 0]}
    >>> result = classification.compare([1, 1, 0, 0], predicted, measures="accuracy")
    >>> result.reports["old"]["accuracy"]
    0.5
    """

    reports: dict[str, Report]
    curves: dict[str, Curve | OneAgainstRest]
    probabilities: dict[str, Probabilities]
    notes: list[str]
    settings: dict[str, Any]
    _frames: dict[str, Frame]
    _requirements: Sequence[Requirement] = ()

    @property
    def summary(self) -> pd.DataFrame:
        """A frame of `classifier`, `measure`, `value`, and the interval from `low` to `high`."""
        return to_pandas(self._frames["measures"])

    @property
    def tests(self) -> pd.DataFrame:
        """A test for each pair of classifiers and each measure asked for, or else accuracy and AUC.

        The columns are `measure`, `test`, `classifier`, `baseline`, `difference`, its interval's
        `low` and `high`, `statistic`, `p` and `p_adjusted`.
        """
        return to_pandas(self._frames["tests"])

    @property
    def slices(self) -> pd.DataFrame:
        """The measures for each slice of `by`, worst first, and then for `(all)`.

        The columns are `slice`, `items`, and those of `summary`.
        """
        if "slices" not in self._frames:
            raise InputError("there are no slices without by=")
        return to_pandas(self._frames["slices"])

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        own = {name: report._tables() for name, report in self.reports.items()}
        kinds = [kind for kind in next(iter(own.values()), ()) if kind != "measures"]
        classes = {
            kind: by_classifier({name: each[kind] for name, each in own.items()}) for kind in kinds
        }
        return classes | self._frames if details else self._frames | classes

    def _flat(self, details: bool = False) -> Frame:
        """The measures, and under them the counts and rates at each threshold, and the tests."""
        if details:
            return super()._flat(details)
        parts, tests = [self._frames["measures"]], self._frames["tests"]
        if "thresholds" in self._frames:
            points = self._frames["thresholds"].to_pylist()
            rows = [
                (point["classifier"], f"{name}({point['target']})", float(point[name]))
                for name in self._frames["thresholds"].column_names[2:]
                for point in points
            ]
            parts.append(from_records(rows, {"classifier": str, "measure": str, "value": float}))
        if len(tests):
            names = [f"{name} difference" for name in tests["measure"].to_pylist()]
            tests = tests.drop_columns("measure").rename_columns({"difference": "value"})
            parts.append(labelled(tests, measure=names))
        if "slices" in self._frames:
            parts.append(self._frames["slices"])
        return stacked(parts)

    def _conditions(self) -> str:
        return conditions_of(self.settings)

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        frames = self._frames
        kinds = self.reports, self.curves, self.probabilities
        firsts = [each for kind in kinds for each in list(kind.values())[:1] if each._measures]
        captions = [*(each._caption for each in firsts), caption_of(self.settings)]
        grids = [style.grid(frames["measures"], caption=" ".join(captions).strip())]
        if details or (len(self.reports) == 1 and self.settings["measures"] is None):
            grids += [
                grid
                for name, each in self.reports.items()
                for grid in each._class_grids(style, details, f": {name}")
            ]
        if "calibration" in frames:
            grids += [
                each._reliability_grid(style, f": {n}") for n, each in self.probabilities.items()
            ]
        if "slices" in frames:
            grids.append(slices_grid(frames["slices"], style))
        if "thresholds" in frames:
            caption = "A score at or above the threshold is positive."
            if self.settings["target"]:
                folds = min(FOLDS, self.settings.get("clusters") or FOLDS)
                caption += (
                    f" Cross-validated: each of {folds} folds is decided at the threshold found on "
                    "the others. Expect those rates on new items, as a threshold flatters the "
                    "items that it was found on. Intervals and tests on all the items allow for "
                    "finding it."
                )
            grids.append(style.grid(frames["thresholds"], "Thresholds", caption))
        if len(frames["tests"]):
            grids.append(tests_grid(frames["tests"], style, self.settings["correction"]))
        return grids


def by_classifier(tables: Mapping[str, Frame]) -> Frame:
    return stacked(labelled(table, classifier=name) for name, table in tables.items())
