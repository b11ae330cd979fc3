"""One classifier's predicted labels against the truth."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ireval.classification import measures as known
from ireval.classification.measures.of_labels import interval, value_of
from ireval.classification.measures.ordinal import KAPPAS, spacing_notes
from ireval.classification.measures.registry import (
    COUNTS,
    PROPORTIONS,
    Measure,
    MeasureNames,
    measure_names,
    per_class,
)
from ireval.classification.predictions.decisions import (
    Decisions,
    Outcomes,
    check_same_classes,
    choose_positive,
    read_decisions,
)
from ireval.classification.predictions.sampling import CAPTION, aligned_with_weights, conditions_of
from ireval.classification.reading.items import ignored_caption, without_ignored
from ireval.errors import InputError, count, examples, note
from ireval.options import checks_keywords
from ireval.options.labels import ReportOptions
from ireval.output.grid import Column, Grid
from ireval.output.printable import Printable
from ireval.output.style import Style, confidence
from ireval.typing import Label, Labels, Numbers
from ireval.util import arrow, cached_property
from ireval.util.arrays import Array
from ireval.util.tables import (
    Frame,
    frame,
    from_records,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd

MEASURES = {"measure": str, "value": float, "low": float, "high": float}
CLASSES_SHOWN = 30
MAX_MATRIX_CLASSES = 10_000


class Report(Printable):
    """One classifier's scores, from `evaluate`. `report[name]` gives any measure.

    Attributes
    ----------
    classes : list
        The labels in the truth or the predictions.
    counts : FullCounts
        TP, FP, FN and TN for each class.
    items : int
        The number of items.
    notes : list of str
        What a reader of the result should know. Each was also issued as a `Note`.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> from ireval import classification
    >>> report = classification.evaluate([1, 1, 1, 0, 0], [1, 1, 0, 0, 0])
    >>> report["F1"], report["recall(class=0)"]
    (0.8, 1.0)
    """

    def __init__(
        self, outcomes: Outcomes, positive: int | None, options: ReportOptions, notes: list[str]
    ) -> None:
        self._outcomes, self._positive, self._options = outcomes, positive, options
        self.classes = outcomes.classes
        self.counts = outcomes.totals
        self.items = outcomes.items
        names = options.measures or known.defaults(positive, outcomes.is_multilabel)
        self._measures = list(dict.fromkeys(map(self._measure, names)))
        self.notes = notes + self._undefined(self._measures)
        self.settings = options.settings() | {
            "measures": [measure.name for measure in self._measures],
            "positive": None if positive is None else self.classes[positive],
        }
        if outcomes.weights is not None:
            self.settings["weighted"] = True

    def __getitem__(self, key: str) -> float:
        measure = self._measure(key)
        if measure not in self._measures:
            for message in self._undefined([measure]):
                note(message)
        return self._value(measure)

    def _measure(self, key: str) -> Measure:
        return known.parse(key, self.classes, self._positive, self._outcomes.is_multilabel)

    def _value(self, measure: Measure) -> float:
        return value_of(measure, self._outcomes)

    def interval(self, key: str) -> tuple[float, float]:
        """The confidence interval of a measure.

        It is Wilson's for a proportion and for one class's F measure. Otherwise it is the
        bias-corrected jackknife's, with about two right and two wrong pseudo-items added.

        Parameters
        ----------
        key : str
            A measure, such as `accuracy`, `F1(macro)` or `recall(class=cat)`.

        Returns
        -------
        low, high : float
            The ends of the interval. They are NaN for a count or an undefined value.

        References
        ----------
        Wilson (1927). Probable inference, the law of succession, and statistical inference. Journal
        of the American Statistical Association 22(158).

        Efron and Tibshirani (1993). An Introduction to the Bootstrap, chapter 11. Chapman and Hall.

        Agresti and Coull (1998). Approximate is better than "exact" for interval estimation of
        binomial proportions. The American Statistician 52(2).

        Examples
        --------
        >>> from ireval import classification
        >>> report = classification.evaluate([1, 1, 1, 0, 0], [1, 1, 0, 0, 0])
        >>> report.interval("accuracy")
        (0.375..., 0.963...)
        """
        return interval(self._measure(key), self._outcomes, self._options.level)

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each measure, with its `value` and its interval from `low` to `high`."""
        return to_pandas(self._summary).set_index("measure")

    @property
    def per_class(self) -> pd.DataFrame:
        """A row for each class.

        The columns are `support`, `TP`, `FP`, `FN`, `TN`, `precision`, `recall`, `specificity`,
        `FPR`, `NPV` and `F1`.
        """
        import pandas as pd

        return to_pandas(self._per_class().drop_columns("class")).set_axis(
            pd.Index(self.classes, name="class")
        )

    @property
    def confusion(self) -> pd.DataFrame:
        """A row for each true class and a column for each predicted class."""
        import pandas as pd

        rows, columns = (pd.Index(self.classes, name=name) for name in ("truth", "predicted"))
        return pd.DataFrame(self._matrix(), rows, columns)

    def _matrix(self) -> Array:
        if self._outcomes.is_multilabel:
            raise InputError(
                "sets of labels have no confusion matrix; per_class has each label's counts"
            )
        if len(self.classes) > MAX_MATRIX_CLASSES:
            raise InputError(f"a confusion matrix may have {MAX_MATRIX_CLASSES:,} classes at most")
        matrix = np.zeros((len(self.classes),) * 2, dtype=self._outcomes.frequencies.dtype)
        matrix[self._outcomes.truth.indices, self._outcomes.predicted.indices] = (
            self._outcomes.frequencies
        )
        return matrix

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        outcomes, names = self._outcomes, self._names()
        tables = {"measures": self._summary, "per_class": self._per_class()}
        if not outcomes.is_multilabel:
            cells = {
                "truth": arrow.take(names, outcomes.truth.indices),
                "predicted": arrow.take(names, outcomes.predicted.indices),
            }
            tables["confusion"] = frame(cells | {"items": outcomes.frequencies})
        return {"per_class": tables["per_class"]} | tables if details else tables

    def _conditions(self) -> str:
        return conditions_of(self.settings)

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        return [
            style.grid(self._summary, caption=self._caption()),
            *self._class_grids(style, details),
        ]

    def _caption(self) -> str:
        sentences = [f"{count(self.items, 'item')}."]
        if self._options.ignore is not None:
            sentences.append(ignored_caption(self._options.ignore))
        if self._outcomes.weights is not None:
            sentences.append(CAPTION)
        if self._outcomes.is_multilabel:
            sentences.append("Accuracy counts an item only if its whole set is right.")
        sentences.append(
            f"{confidence(self._options.level)} intervals: Wilson's for proportions and for "
            "one class's F, else the jackknife's."
        )
        return " ".join(sentences)

    def _class_grids(self, style: Style, details: bool, suffix: str = "") -> list[Grid]:
        if len(self.classes) > CLASSES_SHOWN and not details:
            return []
        grids = [style.grid(self._per_class(), f"Per class{suffix}")]
        if not self._outcomes.is_multilabel and len(self.classes) <= CLASSES_SHOWN:
            names = self._names().to_pylist()
            cells = [
                style.figures(name, own.tolist(), ["TP"] * len(own))
                for name, own in zip(names, self._matrix().T, strict=True)
            ]
            caption = "A row for each true class, and a column for each predicted class."
            grids.append(Grid([Column("truth", names), *cells], f"Confusion{suffix}", caption))
        return grids

    @cached_property
    def _summary(self) -> Frame:
        rows = [
            (m.name, self._value(m), *interval(m, self._outcomes, self._options.level))
            for m in self._measures
        ]
        return from_records(rows, MEASURES)

    def _names(self) -> arrow.Column:
        return arrow.from_strings(list(map(str, self.classes)))

    def _per_class(self) -> Frame:
        counts = self.counts
        tallies = {name: getattr(counts, name.lower()) for name in COUNTS}
        rates = {name: per_class(name, counts) for name in (*PROPORTIONS, "F1")}
        return frame({"class": self._names(), "support": counts.tp + counts.fn} | tallies | rates)

    def _undefined(self, measures: list[Measure]) -> list[str]:
        counts, notes = self.counts, []
        if undefined := [m.name for m in measures if np.isnan(self._value(m))]:
            notes.append(f"undefined (0/0), so NaN: {', '.join(undefined)}")
        if any(m.base in KAPPAS for m in measures):
            notes += spacing_notes(self.classes)
        for base in dict.fromkeys(m.base for m in measures if m.scope in ("macro", "weighted")):
            zeroed = np.isnan(per_class(base, counts)) & (counts.tp + counts.fp + counts.fn > 0)
            if zeroed.any():
                classes = examples(self.classes[index] for index in zeroed.nonzero()[0])
                notes.append(
                    f"{base} is undefined (0/0) for {count(int(zeroed.sum()), 'class')} "
                    f"({classes}), and counts as 0 in averages"
                )
        return notes


def with_positive(
    decisions: Decisions, positive: Label | None, notes: list[str]
) -> tuple[Decisions, int | None]:
    if decisions.is_multilabel and positive is None:
        return decisions, None
    classes, index = choose_positive(positive, decisions.classes, notes)
    if decisions.is_multilabel and len(classes) > len(decisions.classes):
        raise InputError(
            f"the positive class is not among the labels: {examples(decisions.classes, 20)}"
        )
    return replace(decisions, classes=classes), index


@checks_keywords()
def evaluate(
    truth: Labels,
    predicted: Labels,
    positive: Label | None = None,
    *,
    measures: MeasureNames | None = None,
    weights: Numbers | None = None,
    level: float = 0.05,
    samples: int = 2000,
    seed: int = 0,
    ignore: Label | None = None,
    exact_labels: bool = False,
) -> Report:
    """Score a classifier's predicted labels.

    A rate such as `F1` is that of the positive class or, without one, the macro average.

    Parameters
    ----------
    truth, predicted : array-like
        For each item a label, a set of labels, or a row of 0 and 1.
    positive : label, optional
        The positive class. For 0/1 and boolean labels it defaults to 1 or True. It is never
        guessed otherwise.
    measures : str or list of str, optional
        The measures to print. The report can still give any other.
    weights : array-like, optional
        Each item's sampling weight. Counts are sums of weights, but multiplying all the weights
        by one number changes no rate, interval or test.
    level : float, default 0.05
        The significance level. Intervals cover `1 - level`.
    samples, seed : int, optional
        Recorded in `settings`. They change nothing here, since no interval draws at random.
    ignore : label, optional
        Leave out the items with this true label, such as the padding -100.
    exact_labels : bool, default False
        Take labels as written, even if two look alike, such as `cat` and `Cat`.

    Returns
    -------
    Report
        The measures with their intervals, each class's counts, and the confusion matrix.

    References
    ----------
    Sokolova and Lapalme (2009). A systematic analysis of performance measures for
    classification tasks. Information Processing and Management 45(4).

    Cohen (1960). A coefficient of agreement for nominal scales. Educational and Psychological
    Measurement 20(1).

    Gorodkin (2004). Comparing two K-category assignments by a K-category correlation
    coefficient. Computational Biology and Chemistry 28(5-6).

    Examples
    --------
    >>> from ireval import classification
    >>> report = classification.evaluate([1, 1, 1, 0, 0], [1, 1, 0, 0, 0])
    >>> report["accuracy"], report["precision"]
    (0.8, 1.0)
    """
    options = ReportOptions(
        measures=None if measures is None else measure_names(measures),
        positive=positive,
        level=level,
        samples=samples,
        seed=seed,
        ignore=ignore,
        exact_labels=exact_labels,
    )
    notes: list[str] = []
    truth, predicted, weights = without_ignored(
        {"truth": truth, "predicted": predicted, "weights": weights}, ignore, notes, exact_labels
    )
    columns, weights = aligned_with_weights(
        {"truth": truth, "predicted": predicted}, weights, notes
    )
    decisions, index = with_positive(read_decisions(columns, exact_labels, notes), positive, notes)
    outcomes = replace(decisions, weights=weights).outcomes(0)
    check_same_classes(outcomes, "predicted", notes, exact=exact_labels)
    report = Report(outcomes, index, options, notes)
    for message in report.notes:
        note(message)
    return report
