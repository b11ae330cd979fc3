"""One round of a cross-validation: what the model said about the test part."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ireval.classification.measures import Measure, Needs, parse_all
from ireval.classification.predictions.scores import Ranked, Scores
from ireval.classification.reading.items import Items
from ireval.classification.reading.labels import Encoded, check_same_classes, read_labels
from ireval.classification.reading.numbers import Columns, read_probabilities
from ireval.classification.scoring.reports import Report
from ireval.classification.validation.training import train_and_predict
from ireval.errors import InputError
from ireval.labels.alignment import take
from ireval.options.labels import ClassifierOptions
from ireval.util.arrays import Floats, Ints

COLUMN_NAMES = {"scores": "score", "probabilities": "probability"}


@dataclass(frozen=True, eq=False)
class Round:
    """One test part's predictions of each kind. An output has a column for each class."""

    test: Ints
    training_size: int
    data: dict[Needs, Any]
    outputs: dict[Needs, Floats]
    report: Report

    def settled(self, measure: Measure) -> tuple[Measure, Any]:
        """The measure for this part, and the predictions that it needs."""
        if measure.needs not in self.data:
            raise InputError(f"name {measure.name} in cross_validate's measures")
        return measure.on(self.data[measure.needs]), self.data[measure.needs]

    def value(self, measure: Measure) -> float:
        own, data = self.settled(measure)
        return own.value(data)

    def pseudo_changes(self, measure: Measure) -> Floats:
        own, data = self.settled(measure)
        return own.pseudo_changes(data)

    def notes(self, measures: list[Measure]) -> list[str]:
        notes = list(self.report.notes)
        for measure in (each for each in measures if each.needs != "labels"):
            if np.isnan(value := self.value(measure)):
                notes.append(f"{measure.name} is undefined, so NaN: the test part lacks a class")
            elif np.isinf(value):
                notes.append(f"{measure.name} is infinite: a true class has a probability of 0")
        return notes

    def columns(self, known: list[Any]) -> dict[str, Any]:
        """The test part's labels and outputs, as the columns of a frame."""
        decisions = self.data["labels"]
        classes = np.array(decisions.classes, dtype=object)
        columns: dict[str, Any] = {}
        for name, labels in ("truth", decisions.truth), ("predicted", decisions.predicted):
            if decisions.is_multilabel:
                columns[name] = [set(classes[row]) for row in labels.tolil().rows]
            else:
                columns[name] = classes[labels].tolist()
        for needs, values in self.outputs.items():
            for label, column in zip(known, values.T, strict=True):
                columns[f"{COLUMN_NAMES[needs]}({label})"] = column
        return columns


@dataclass(frozen=True, eq=False)
class Task:
    """What all rounds share. `truth` has the classes of all the items, and the positive one."""

    model: Any
    X: Any
    y: Any
    weights: Floats | None
    truth: Encoded
    measures: list[Measure]
    level: float

    def run(self, train: Ints, test: Ints) -> Round:
        """Train a copy of the model on one part, and score it on the other."""
        wanted = [each for each in self.measures if each.needs != "labels"]
        if wanted and self.truth.is_multilabel:
            raise InputError(
                f"cross_validate gives {wanted[0].base} only where each item has one label"
            )
        items = Items(take(self.y, test), None if self.weights is None else self.weights[test])
        parts = take(self.X, train), take(self.y, train), take(self.X, test)
        kinds = dict.fromkeys(each.needs for each in wanted)
        predicted, outputs = train_and_predict(
            self.model, *parts, kinds, self.truth.classes, items.notes
        )
        report = self._report(items, predicted)
        data: dict[Needs, Any] = {"labels": report._data}
        if "scores" in outputs:
            data["scores"] = self._scores(items, report, outputs["scores"])
        if "probabilities" in outputs:
            classes, positive = self.truth.classes, report.settings["positive"]
            columns = Columns.read(items, outputs["probabilities"], "probabilities", classes)
            # Among more classes, a positive one would reduce the losses to it against the rest.
            label, bins = positive if len(classes) == 2 else None, ClassifierOptions().bins
            data["probabilities"] = read_probabilities(items, columns, label, bins)
        for measure in wanted:
            measure.on(data[measure.needs])  # refuses it before further rounds are trained
        return Round(np.array(test), len(train), data, outputs, report)

    def _report(self, items: Items, predicted: Any) -> Report:
        known, positive = self.truth.classes, self.truth.positive
        columns = {"y": items.truth} | items.read({"the model's predictions": predicted})
        labels = read_labels(columns, False, items.notes)
        classes = list(dict.fromkeys([*labels.classes, *known]))
        if labels.is_multilabel:
            for matrix in labels.columns:
                matrix.resize((matrix.shape[0], len(classes)))
        positive = None if positive is None else classes.index(known[positive])
        (data,) = labels._replace(classes=classes, positive=positive).decisions(items.sampling)
        check_same_classes(data.outcomes, "what the model predicts", items.notes, known)
        measures = [each for each in self.measures if each.needs == "labels"]
        settings = {"level": self.level} | items.settings
        report = Report(data, settings, measures or parse_all("accuracy"))
        report.notes[:0] = items.notes
        return report

    def _scores(self, items: Items, report: Report, scores: Floats) -> Scores:
        known, truth = self.truth.classes, report._data.truth
        curves = {
            index: Ranked(truth == report.classes.index(label), column, items.sampling.weights)
            for index, (label, column) in enumerate(zip(known, scores.T, strict=True))
        }
        return Scores(known, curves, self.truth.positive, items.sampling)
