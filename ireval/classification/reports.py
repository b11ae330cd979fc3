"""One classifier's predicted labels against the truth."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.classification import measures as known
from ireval.classification.measures import PROPORTIONS, TALLIES, Measure, per_class, trials
from ireval.classification.outcomes import (
    Decisions,
    Outcomes,
    check_shared,
    choose_positive,
    read_decisions,
)
from ireval.errors import InputError, count, examples, note
from ireval.labels.alignment import aligned
from ireval.output.grid import Column, Grid, confidence, interval_column, whole
from ireval.output.printable import Printable
from ireval.stats import resampling
from ireval.stats.proportions import wilson
from ireval.stats.student import check_level
from ireval.util import arrow
from ireval.util.arrays import Array, Floats
from ireval.util.lazy import cached_property
from ireval.util.tables import (
    Frame,
    frame,
    from_records,
    rows_of,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd

MEASURES = {"measure": str, "value": float, "low": float, "high": float}
CLASSES_SHOWN = 30
MAX_MATRIX_CLASSES = 10_000


class Report(Printable):
    """`report["F1"]` is a value, and `report.interval("F1")` its interval."""

    def __init__(
        self,
        outcomes: Outcomes,
        positive: int | None,
        measures: Any,
        level: float,
        samples: int,
        seed: int,
    ) -> None:
        check_level(level)
        resampling.check_samples(samples)
        resampling.generator(seed)
        self.outcomes, self.classes, self.positive = outcomes, outcomes.classes, positive
        self.counts, self.items = outcomes.counts(outcomes.weights), int(outcomes.weights.sum())
        names = (
            known.defaults(positive, outcomes.is_multilabel)
            if measures is None
            else measure_names(measures)
        )
        self.measures = list(dict.fromkeys(map(self.measure, names)))
        self.notes = self._undefined(self.measures)
        self.settings = {
            "measures": [measure.name for measure in self.measures],
            "positive": None if positive is None else self.classes[positive],
            "level": level,
            "samples": samples,
            "seed": seed,
        }

    def __getitem__(self, key: str) -> float:
        measure = self.measure(key)
        for message in self._undefined([measure] * (measure not in self.measures)):
            note(message)
        return self.value(measure)

    def measure(self, key: str) -> Measure:
        return known.parse(key, self.classes, self.positive, self.outcomes.is_multilabel)

    def value(self, measure: Measure) -> float:
        if measure.base == "accuracy":
            return int(self.outcomes.weights @ self.outcomes.is_right) / self.items
        return float(measure.of(self.counts))

    def interval(self, key: str) -> tuple[float, float]:
        """Wilson's interval for a proportion, and a percentile bootstrap for the rest."""
        return self._intervals([self.measure(key)])[0]

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each measure, with its value and interval."""
        return to_pandas(self._summary).set_index("measure")

    @property
    def per_class(self) -> pd.DataFrame:
        """A row for each class, with its counts and rates."""
        import pandas as pd

        return to_pandas(self._per_class().drop_columns("class")).set_axis(
            pd.Index(self.classes, name="class")
        )

    @property
    def confusion(self) -> pd.DataFrame:
        """A row for each true class and a column for each predicted class."""
        import pandas as pd

        rows, columns = (pd.Index(self.classes, name=name) for name in ("truth", "predicted"))
        return pd.DataFrame(self.matrix(), rows, columns)

    def matrix(self) -> Array:
        if self.outcomes.is_multilabel:
            raise InputError(
                "sets of labels have no confusion matrix; per_class has each label's counts"
            )
        if len(self.classes) > MAX_MATRIX_CLASSES:
            raise InputError(f"a confusion matrix may have {MAX_MATRIX_CLASSES:,} classes at most")
        matrix = np.zeros((len(self.classes),) * 2, dtype=np.int64)
        matrix[self.outcomes.truth.indices, self.outcomes.predicted.indices] = self.outcomes.weights
        return matrix

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        outcomes, names = self.outcomes, self._names()
        tables = {"measures": self._summary, "per_class": self._per_class()}
        if not outcomes.is_multilabel:
            cells = {
                "truth": arrow.take(names, outcomes.truth.indices),
                "predicted": arrow.take(names, outcomes.predicted.indices),
            }
            tables["confusion"] = frame(cells | {"items": outcomes.weights})
        return {"per_class": tables["per_class"]} | tables if details else tables

    def _grids(self, details: bool = False) -> list[Grid]:
        return [
            measures_grid(self._summary, self.settings["level"], self.caption()),
            *self.class_grids(details),
        ]

    def caption(self) -> str:
        exact = (
            " Accuracy counts an item only if its whole set is right." * self.outcomes.is_multilabel
        )
        return (
            f"{count(self.items, 'item')}.{exact} {confidence(self.settings['level'])} intervals: "
            "Wilson's for "
            f"proportions, else a bootstrap of {self.settings['samples']:,} draws."
        )

    def class_grids(self, details: bool, of: str = "") -> list[Grid]:
        if len(self.classes) > CLASSES_SHOWN and not details:
            return []
        grids = [Grid.of(self._per_class(), f"Per class{of}")]
        if not self.outcomes.is_multilabel and len(self.classes) <= CLASSES_SHOWN:
            names = self._names().to_pylist()
            cells = [
                Column(name, list(map(whole, own)), True)
                for name, own in zip(names, self.matrix().T, strict=True)
            ]
            caption = "A row for each true class, and a column for each predicted class."
            grids.append(Grid([Column("truth", names), *cells], f"Confusion{of}", caption))
        return grids

    @cached_property
    def _summary(self) -> Frame:
        rows = [
            (m.name, self.value(m), *ends)
            for m, ends in zip(self.measures, self._intervals(self.measures), strict=True)
        ]
        return from_records(rows, MEASURES)

    def _names(self) -> arrow.Column:
        return arrow.from_strings(list(map(str, self.classes)))

    def _per_class(self) -> Frame:
        counts = self.counts
        tallies = {name: getattr(counts, name.lower()) for name in TALLIES}
        rates = {name: per_class(name, counts) for name in (*PROPORTIONS, "F1")}
        return frame({"class": self._names(), "support": counts.tp + counts.fn} | tallies | rates)

    def _intervals(self, measures: list[Measure]) -> list[tuple[float, float]]:
        level, intervals = self.settings["level"], {}
        for measure in measures:
            value = np.array(self.value(measure))
            if measure.base in TALLIES or np.isnan(value):
                intervals[measure] = np.full(2, np.nan)
            elif measure.base in PROPORTIONS and isinstance(measure.scope, int):
                intervals[measure] = np.array(
                    wilson(value, trials(measure.base, self.counts)[measure.scope], level)
                )
            elif measure.base == "accuracy" or self._is_accuracy(measure):
                intervals[measure] = np.array(wilson(value, np.array(self.items), level))
        if others := [measure for measure in measures if measure not in intervals]:
            for measure, draws in zip(others, self._bootstrap(others), strict=True):
                draws = draws[~np.isnan(draws)]
                intervals[measure] = (
                    np.quantile(draws, [level / 2, 1 - level / 2])
                    if len(draws)
                    else np.full(2, np.nan)
                )
        return [(float(intervals[m][0]), float(intervals[m][1])) for m in measures]

    def _is_accuracy(self, measure: Measure) -> bool:
        """With single labels, these averages are the accuracy under other names."""
        same = measure.scope == "micro" and measure.base in ("precision", "recall", "F1")
        return not self.outcomes.is_multilabel and (same or measure[:2] == ("recall", "weighted"))

    def _bootstrap(self, measures: list[Measure]) -> Floats:
        """Drawing the items again is drawing the combinations' counts, whatever their number."""
        rng, weights, batches = (
            resampling.generator(self.settings["seed"]),
            self.outcomes.weights,
            [],
        )
        for draws in resampling.batches(
            self.settings["samples"], len(weights) + 4 * len(self.classes)
        ):
            counts = self.outcomes.counts(
                rng.multinomial(self.items, weights / self.items, len(draws))
            )
            batches.append([measure.of(counts) for measure in measures])
        return np.hstack(batches)

    def _undefined(self, measures: list[Measure]) -> list[str]:
        counts, notes = self.counts, []
        if undefined := [m.name for m in measures if np.isnan(self.value(m))]:
            notes.append(f"undefined (0/0), so NaN: {', '.join(undefined)}")
        for base in dict.fromkeys(m.base for m in measures if m.scope in ("macro", "weighted")):
            zeroed = np.isnan(per_class(base, counts)) & (counts.tp + counts.fp + counts.fn > 0)
            if zeroed.any():
                classes = examples(self.classes[place] for place in zeroed.nonzero()[0])
                notes.append(
                    f"{base} is undefined (0/0) for {count(int(zeroed.sum()), 'class')} "
                    f"({classes}), and counts as 0 in averages"
                )
        return notes


def measure_names(measures: Any) -> list[str]:
    names = [measures] if isinstance(measures, str) else list(map(str, measures))
    if not names:
        raise InputError("no measure was given")
    return names


def measures_grid(summary: Frame, level: float, caption: str) -> Grid:
    grid = Grid.of(summary.drop_columns(["low", "high"]), caption=caption)
    for row, (name, value) in enumerate(rows_of(summary, "measure", "value")):
        if name.partition("(")[0] in TALLIES and value % 1 == 0:
            grid.columns[-1].cells[row] = whole(value)
    grid.columns.append(interval_column(summary["low"], summary["high"], level))
    return grid


def with_positive(decisions: Decisions, positive: Any) -> tuple[Decisions, int | None]:
    if decisions.is_multilabel and positive is None:
        return decisions, None
    classes, place = choose_positive(positive, decisions.classes)
    if decisions.is_multilabel and len(classes) > len(decisions.classes):
        raise InputError(
            f"the positive class is not among the labels: {examples(decisions.classes, 20)}"
        )
    return replace(decisions, classes=classes), place


def evaluate(
    truth: Any,
    predicted: Any,
    positive: Any = None,
    *,
    measures: Any = None,
    level: float = 0.05,
    samples: int = 2000,
    seed: int = 0,
    exact_labels: bool = False,
) -> Report:
    """Score predicted labels. Each item has a label, a set of labels, or a row of 0 and 1.

    A rate is that of `positive`, which for 0/1 and booleans is 1. Without a positive class it is
    the macro average. `measures` chooses what is printed; the report answers any key.
    """
    decisions = read_decisions(aligned({"truth": truth, "predicted": predicted}), exact_labels)
    decisions, place = with_positive(decisions, positive)
    check_shared(outcomes := decisions.outcomes(0), "predicted")
    report = Report(outcomes, place, measures, level, samples, seed)
    for message in report.notes:
        note(message)
    return report
