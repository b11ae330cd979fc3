"""One round of a cross-validation: what the model said about the test part, and its measures."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ireval.classification.measures.of_labels import pseudo_changes
from ireval.classification.measures.registry import FROM_SCORES, Measure, base_and_scope, parse
from ireval.classification.predictions.decisions import (
    Decisions,
    check_same_classes,
    read_decisions,
)
from ireval.classification.reading.probabilities import probabilities
from ireval.classification.scoring.curves import Curve
from ireval.classification.scoring.probabilities import Probabilities, probability_measure
from ireval.classification.scoring.reports import Report
from ireval.classification.validation.training import Output, train_and_predict
from ireval.errors import InputError, Note, quote
from ireval.labels.alignment import aligned, take
from ireval.options.labels import ReportOptions
from ireval.typing import Label
from ireval.util import cached_property
from ireval.util.arrays import Floats, Ints

BIASED = ("ECE",)  # too high on a small test part, however many rounds there are


def output_for(base: str) -> Output | None:
    """What a measure needs besides the predicted labels."""
    if probability_measure(base):
        return "probability"
    return "score" if base in FROM_SCORES else None


@dataclass(frozen=True, eq=False)
class Task:
    """What all rounds share: every item's true label, the positive class and the measures."""

    truth: Decisions
    positive: int | None
    written: list[str]
    level: float

    @cached_property
    def measures(self) -> list[Measure]:
        return list(dict.fromkeys(map(self.measure, self.written)))

    @property
    def names(self) -> list[str]:
        return [measure.name for measure in self.measures]

    @property
    def notes(self) -> list[str]:
        return [
            f"{measure.name} is too high on small test parts, so its mean has no interval. "
            "Measure it on all the out-of-fold predictions together."
            for measure in self.measures
            if measure.base in BIASED
        ]

    def measure(self, key: str) -> Measure:
        of_probabilities = probability_measure(key)
        base, scope = (of_probabilities, None) if of_probabilities else base_and_scope(key)
        if output_for(base) is None:
            return parse(key, self.truth.classes, self.positive, self.truth.is_multilabel)
        if self.truth.is_multilabel:
            raise InputError(f"cross_validate gives {base} only where each item has one label")
        if of_probabilities:
            return Measure(base, None, base)
        if scope in ("micro", "weighted"):
            raise InputError(f"{quote(key)}: write {base}(macro) or {base}(class=LABEL)")
        # A curve's class or average is chosen as a rate's is.
        rate = self.measure(f"recall({scope})" if scope else "recall")
        return Measure(base, rate.scope, rate.name.replace("recall", base, 1))

    def limits(self, measure: Measure) -> tuple[float, float]:
        """The lowest and the highest value that a measure can have with these classes."""
        if measure.base == "log_loss":
            return 0, np.inf
        if measure.base == "Brier" and len(self.truth.classes) > 2:
            return 0, 2
        return measure.limits

    def run(self, model: Any, X: Any, labels: Any, train: Ints, test: Ints) -> Round:
        """Train a copy of the model on one part, and score it on the other."""
        needs = (output_for(measure.base) for measure in self.measures)
        wanted = [output for output in dict.fromkeys(needs) if output]
        notes: list[str] = []
        parts = take(X, train), take(labels, train), take(X, test)
        predicted, outputs = train_and_predict(model, *parts, wanted, self.truth.classes, notes)
        columns = aligned({"y": take(labels, test), "the model's predictions": predicted})
        decisions = read_decisions(columns, False, notes)
        return Round(
            self, np.array(test), len(train), decisions, outputs, self._report(decisions, notes)
        )

    def _report(self, decisions: Decisions, notes: list[str]) -> Report:
        known = self.truth.classes
        classes: list[Label] = list(dict.fromkeys([*decisions.classes, *known]))
        if decisions.is_multilabel:
            for matrix in decisions.columns:
                matrix.resize((matrix.shape[0], len(classes)))
        outcomes = replace(decisions, classes=classes).outcomes(0)
        check_same_classes(outcomes, "what the model predicts", notes, known)
        positive = None if self.positive is None else classes.index(known[self.positive])
        names = [measure.name for measure in self.measures if output_for(measure.base) is None]
        options = ReportOptions(measures=names or ["accuracy"], level=self.level)
        return Report(outcomes, positive, options, notes)


@dataclass(frozen=True, eq=False)
class Round:
    """One test part's results. An output has a column for each of the task's classes."""

    task: Task
    test: Ints
    training_size: int
    decisions: Decisions
    outputs: dict[Output, Floats]
    report: Report

    @property
    def notes(self) -> list[str]:
        notes = list(self.report.notes)
        for measure in self.task.measures:
            value = self.value(measure.name)
            if output_for(measure.base) and np.isnan(value):
                notes.append(f"{measure.name} is undefined, so NaN: the test part lacks a class")
            elif np.isinf(value):
                notes.append(f"{measure.name} is infinite: a true class has a probability of 0")
        return notes

    def value(self, key: str) -> float:
        measure = self.task.measure(key)
        output = output_for(measure.base)
        if output is None:
            return self.report._value(self.report._measure(key))
        if output not in self.outputs:
            raise InputError(f"name {measure.name} in cross_validate's measures")
        if output == "probability":
            return self._probabilities[measure.name]
        curves = self._curves
        if isinstance(measure.scope, int):
            curves = [curves[measure.scope]]
        return float(np.mean([getattr(curve, measure.base.lower()) for curve in curves]))

    def pseudo_changes(self, key: str) -> Floats:
        """The changes from one more item: a row if it is right, and a row if it is wrong."""
        measure = self.task.measure(key)
        if output_for(measure.base) is None:
            return pseudo_changes(self.report._measure(key), self.report._outcomes)
        if output_for(measure.base) == "probability":
            items, (low, high) = len(self.test) + 1, self.task.limits(measure)
            if np.isinf(high):  # log loss has no worst value, so take a chance of one in `items`
                high = np.log(items)
            return np.asarray((np.array([[low], [high]]) - self.value(key)) / items)
        # Both measures of a curve are means over its positive items, and AUC over the others too.
        sizes = np.bincount(self._truth, minlength=len(self.task.truth.classes))
        if isinstance(measure.scope, int):
            own = sizes[measure.scope]
            sizes = np.array([own, len(self.test) - own] if measure.base == "AUC" else [own])
        elif len(sizes) > 2:  # an item is positive in one of the curves that are averaged
            sizes = sizes * len(sizes)
        return np.outer(np.array([1, 0]) - self.value(key), 1 / (sizes + 1))

    def columns(self) -> dict[str, Any]:
        """The test part's labels and outputs, as the columns of a frame."""
        classes = np.array(self.decisions.classes, dtype=object)
        columns: dict[str, Any] = {}
        for name, labels in zip(("truth", "predicted"), self.decisions.columns, strict=True):
            if self.decisions.is_multilabel:
                columns[name] = [set(classes[row]) for row in labels.tolil().rows]
            else:
                columns[name] = classes[labels].tolist()
        for output, values in self.outputs.items():
            for label, column in zip(self.task.truth.classes, values.T, strict=True):
                columns[f"{output}({label})"] = column
        return columns

    @property
    def _truth(self) -> Ints:
        return np.asarray(self.task.truth.columns[0][self.test])

    @cached_property
    def _probabilities(self) -> Probabilities:
        classes, positive = self.task.truth.classes, self.task.positive
        truth = [classes[index] for index in self._truth]
        # Among more classes, a positive one would reduce the losses to it against the rest.
        label = classes[positive] if positive is not None and len(classes) == 2 else None
        # Its notes would count rows within the test part, so `notes` has its own.
        with warnings.catch_warnings(action="ignore", category=Note):
            return probabilities(truth, self.outputs["probability"], label, classes=classes)

    @cached_property
    def _curves(self) -> list[Curve]:
        truth, scores = self._truth, self.outputs["score"]
        return [
            Curve(truth == index, scores[:, index], label, self.task.level, "newcombe")
            for index, label in enumerate(self.task.truth.classes)
        ]
