"""One classifier's predicted labels against the truth."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ireval.classification.measures import Measure, MeasureNames, parse_all
from ireval.classification.measures.of_classes import Rate
from ireval.classification.predictions.decisions import Decisions
from ireval.classification.reading.items import Items
from ireval.classification.reading.labels import check_same_classes, read_labels
from ireval.classification.scoring.scored import Scored
from ireval.errors import InputError, count
from ireval.options import checks_keywords
from ireval.options.labels import ReportOptions
from ireval.output.grid import Column, Grid
from ireval.output.style import Style, confidence
from ireval.typing import Label, Labels, Numbers
from ireval.util import arrow
from ireval.util.arrays import Array
from ireval.util.tables import Frame, frame, to_pandas

if TYPE_CHECKING:
    import pandas as pd

COUNTS = ["TP", "FP", "FN", "TN"]
RATES = ["precision", "recall", "specificity", "FPR", "NPV", "F1"]
CLASSES_SHOWN = 30
MAX_MATRIX_CLASSES = 10_000


class Report(Scored[Decisions]):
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

    _needs = "labels"

    def __init__(
        self, data: Decisions, settings: dict[str, Any], measures: Sequence[Measure] | None = None
    ) -> None:
        super().__init__(data, settings, measures)
        self._outcomes = data.outcomes
        self.classes, self.counts = data.classes, data.outcomes.totals
        self.items = int(data.truth.shape[0])
        self.settings = settings | {
            "measures": [measure.name for measure in self._measures],
            "positive": None if data.positive is None else data.classes[data.positive],
        }

    def _usual(self) -> list[str]:
        names = ["accuracy"]
        if not self._data.is_multilabel:
            names += ["balanced_accuracy", "MCC", "kappa"]
        if self._data.positive is not None:
            return [*names, *RATES, *COUNTS]
        averages, rates = ("macro", "micro", "weighted"), ("precision", "recall", "F1")
        return names + [f"{rate}({average})" for average in averages for rate in rates]

    def _notes_on(self, measures: Sequence[Measure]) -> list[str]:
        undefined = ", ".join(each.name for each in measures if np.isnan(self._value(each)))
        notes = [f"undefined (0/0), so NaN: {undefined}"] if undefined else []
        return notes + super()._notes_on(measures)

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

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        return [*super()._grids(style), *self._class_grids(style, details)]

    @property
    def _caption(self) -> str:
        sentences = [f"{count(self.items, 'item')}."]
        if self._data.is_multilabel:
            sentences.append("Accuracy counts an item only if its whole set is right.")
        sentences.append(
            f"{confidence(self.settings['level'])} intervals: Wilson's for proportions and for "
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

    def _names(self) -> arrow.Column:
        return arrow.from_strings(list(map(str, self.classes)))

    def _per_class(self) -> Frame:
        counts = self.counts
        columns: dict[str, Any] = {"class": self._names(), "support": counts.tp + counts.fn}
        for measure in parse_all([*COUNTS, *RATES]):
            columns[measure.name] = cast(Rate, measure).per_class(counts)
        return frame(columns)


@checks_keywords()
def evaluate(
    truth: Labels,
    predicted: Labels,
    positive: Label | None = None,
    *,
    measures: MeasureNames | None = None,
    weights: Numbers | None = None,
    clusters: Labels | None = None,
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
    clusters : array-like, optional
        Each item's cluster, such as its speaker. Items of one cluster need not be independent.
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
        level=level, samples=samples, seed=seed, ignore=ignore, exact_labels=exact_labels
    )
    asked = None if measures is None else parse_all(measures)
    items = Items(truth, weights, clusters, ignore, exact_labels)
    columns = {"truth": items.truth} | items.read({"predicted": predicted})
    labels = read_labels(columns, exact_labels, items.notes).with_positive(positive, items.notes)
    (decisions,) = labels.decisions(items.sampling)
    check_same_classes(decisions.outcomes, "predicted", items.notes, exact=exact_labels)
    return Report(decisions, options.settings(), asked)._told(items)
