"""Several classifiers on one test set."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.classification.curves import TARGETS, Curve, Scored
from ireval.classification.differences import NO_TESTS, delong, mcnemar, tests_grid
from ireval.classification.measures import FROM_SCORES, base_and_scope
from ireval.classification.outcomes import check_shared, choose_positive, read_decisions
from ireval.classification.reports import Report, measure_names, measures_grid, with_positive
from ireval.classification.scores import one_against_rest, roc
from ireval.errors import InputError, note, quote
from ireval.labels.alignment import aligned
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.stats.paired import Procedure, pairs_of
from ireval.util import arrow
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
class Classifiers(Printable):
    """`reports` and `curves` hold each classifier's own results, by name."""

    reports: dict[str, Report]
    curves: dict[str, Scored]
    frames: dict[str, Frame]
    settings: dict[str, Any]

    @property
    def summary(self) -> pd.DataFrame:
        """classifier, measure, value, and the interval's low and high."""
        return to_pandas(self.frames["measures"])

    @property
    def tests(self) -> pd.DataFrame:
        """Exact McNemar tests of accuracy, and paired DeLong tests of AUC."""
        return to_pandas(self.frames["tests"])

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        own = {name: report._tables() for name, report in self.reports.items()}
        kinds = [kind for kind in next(iter(own.values()), ()) if kind != "measures"]
        classes = {
            kind: _stacked({name: each[kind] for name, each in own.items()}) for kind in kinds
        }
        return classes | self.frames if details else self.frames | classes

    def _flat(self, details: bool = False) -> Frame:
        """The measures, and under them the counts and rates at each threshold."""
        if details or "thresholds" not in self.frames:
            return super()._flat(details)
        points = self.frames["thresholds"].to_pylist()
        rows = [
            (point["classifier"], f"{name}({point['target']})", float(point[name]))
            for name in self.frames["thresholds"].column_names[2:]
            for point in points
        ]
        named = from_records(rows, {"classifier": str, "measure": str, "value": float})
        return stacked([self.frames["measures"], named])

    def _grids(self, details: bool = False) -> list[Grid]:
        level, frames = self.settings["level"], self.frames
        captions = [report.caption() for report in self.reports.values()][:1]
        caption = " ".join(captions + ["The AUC's interval is DeLong's."] * bool(self.curves))
        grids = [measures_grid(frames["measures"], level, caption)]
        if details or (len(self.reports) == 1 and self.settings["measures"] is None):
            grids += [
                grid
                for name, each in self.reports.items()
                for grid in each.class_grids(details, f": {name}")
            ]
        if "thresholds" in frames:
            caption = "A score at or above the threshold is positive."
            grids.append(Grid.of(frames["thresholds"], "Thresholds", caption, {"threshold": repr}))
        return grids + [tests_grid(frames["tests"], level, self.settings["correction"])] * bool(
            len(frames["tests"])
        )


def compare(
    truth: Any,
    predicted: Mapping[str, Any] | None = None,
    scores: Mapping[str, Any] | None = None,
    *,
    positive: Any = None,
    measures: Any = None,
    baseline: str | None = None,
    correction: str = "holm",
    threshold: float | None = None,
    target: Mapping[str, float] | None = None,
    level: float = 0.05,
    samples: int = 2000,
    seed: int = 0,
    exact_labels: bool = False,
) -> Classifiers:
    """Score and test classifiers, given by name as `predicted` labels, `scores` or both.

    A classifier's scores are one column for the `positive` class, or a column for each class.
    `threshold`, or a `target` such as `{"recall": 0.9}`, adds the counts at that point.
    """
    if not all(each is None or hasattr(each, "items") for each in (predicted, scores)):
        raise InputError("predicted and scores must map each classifier's name to its values")
    labels, numbers = (
        {str(k): v for k, v in (() if each is None else each.items())}
        for each in (predicted, scores)
    )
    if not labels and not numbers:
        raise InputError("give predicted labels (--predicted) or scores (--score)")
    procedure = Procedure("sign", correction, level)
    pairs_of(list(labels | numbers), baseline)
    asked = None if measures is None else measure_names(measures)
    of_scores = [name for name in asked or () if base_and_scope(name)[0] in FROM_SCORES]
    of_labels = None if asked is None else [name for name in asked if name not in of_scores]
    if of_scores and not numbers:
        raise InputError(f"{of_scores[0]} needs scores (--score)")
    if of_labels and not labels:
        raise InputError(f"{of_labels[0]} needs predicted labels (--predicted)")

    reports, tests = {}, [NO_TESTS]
    if labels and of_labels != []:
        columns = {"truth": truth} | {
            f"predicted {quote(name)}": each for name, each in labels.items()
        }
        decisions, place = with_positive(read_decisions(aligned(columns), exact_labels), positive)
        for number, name in enumerate(labels):
            check_shared(outcomes := decisions.outcomes(number), quote(name))
            reports[name] = Report(outcomes, place, of_labels, level, samples, seed)
            for message in reports[name].notes:
                note(f"{name}: {message}")
        tests.append(mcnemar(decisions, list(labels), baseline, procedure))
    curves = {
        name: _scored(truth, each, positive, level, exact_labels) for name, each in numbers.items()
    }
    tests.append(delong(curves, baseline, procedure))

    values = {name: [each._tables()["measures"]] for name, each in reports.items()}
    for name, scored in curves.items() if asked is None or of_scores else ():
        values.setdefault(name, []).append(_chosen(scored, of_scores))
    frames = {
        "measures": _stacked({name: stacked(own) for name, own in values.items()}),
        "tests": stacked(tests),
    }
    if threshold is not None or target:
        frames["thresholds"] = _thresholds(curves, threshold, target or {})
    settings = {
        "measures": asked,
        "positive": positive,
        "baseline": baseline,
        "correction": correction,
    }
    return Classifiers(
        reports, curves, frames, settings | {"level": level, "samples": samples, "seed": seed}
    )


def _scored(truth: Any, scores: Any, positive: Any, level: float, exact: bool) -> Scored:
    first = next(iter(scores), None) if isinstance(scores, list) else None
    shape = (0, len(first)) if isinstance(first, list | tuple) else getattr(scores, "shape", ())
    if not isinstance(scores, Mapping) and shape[1:] in ((), (1,)):
        return roc(truth, scores, positive, level=level, exact_labels=exact)
    every = one_against_rest(truth, scores, level=level, exact_labels=exact)
    if positive is None:
        return every
    classes, place = choose_positive(positive, list(every.curves))
    return every.curves.get(classes[place or 0], every)


def _stacked(tables: Mapping[str, Frame]) -> Frame:
    return stacked(labelled(table, classifier=name) for name, table in tables.items())


def _chosen(scored: Scored, names: list[str]) -> Frame:
    table = scored._tables()["measures"]
    wanted = [f"{base}({scope or scored.scope})" for base, scope in map(base_and_scope, names)]
    for name in set(wanted) - set(table["measure"].to_pylist()):
        raise InputError(f"these scores give no {name}")
    return arrow.where(table, arrow.is_in(table["measure"], wanted)) if wanted else table


def _thresholds(
    curves: Mapping[str, Scored], threshold: float | None, target: Mapping[str, float]
) -> Frame:
    single = {name: curve for name, curve in curves.items() if isinstance(curve, Curve)}
    if not single or target.keys() - set(TARGETS):
        raise InputError(
            "a threshold needs scores for one positive class, and a target is recall, "
            "precision or specificity"
        )
    tables = {}
    for name, curve in single.items():
        chosen = {"given": threshold} if threshold is not None else {}
        chosen |= {
            f"{rate} ≥ {value:g}": curve.threshold_for(**{rate: value})
            for rate, value in target.items()
        }
        rates = curve.rates(np.array(list(chosen.values()), dtype=np.float64))
        tables[name] = labelled(rates, target=list(chosen))
    return _stacked(tables)
