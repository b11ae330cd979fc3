"""The classifiers of a comparison, each with a result for every kind of prediction that it gave."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ireval.classification.comparing.differences import Family
from ireval.classification.comparing.thresholds import Cutoff, cut, with_cutoffs
from ireval.classification.measures import Measure, Needs, parse_all, settled
from ireval.classification.predictions.decisions import Decisions
from ireval.classification.predictions.forecasts import Forecasts
from ireval.classification.reading.items import Items
from ireval.classification.reading.labels import check_same_classes, read_labels
from ireval.classification.reading.numbers import (
    Columns,
    read_confidence,
    read_probabilities,
    read_scores,
)
from ireval.classification.scoring.curves import Curve, OneAgainstRest
from ireval.classification.scoring.probabilities import Probabilities
from ireval.classification.scoring.reports import Report
from ireval.classification.scoring.scored import Scored
from ireval.errors import InputError, quote
from ireval.options.labels import ClassifierOptions
from ireval.stats.paired import pairs_of
from ireval.util.tables import Frame

GIVEN_BY: dict[Needs, str] = {
    "labels": "predicted labels (--predicted), or a threshold for scores (--threshold or --target)",
    "scores": "scores (--score)",
    "probabilities": "scores (--score)",
}


class Entrants:
    """Each result prints those of the `shown` measures that it can give, or else its usual ones."""

    def __init__(
        self, items: Items, options: ClassifierOptions, shown: list[Measure] | None
    ) -> None:
        self.items, self.options, self._shown = items, options, shown
        self.reports: dict[str, Report] = {}
        self.curves: dict[str, Curve | OneAgainstRest] = {}
        self.probabilities: dict[str, Probabilities] = {}
        self.cutoffs: dict[str, Cutoff] = {}
        self.thresholds: Frame | None = None

    def add_scores(self, scores: Mapping[str, Any], are_probabilities: bool) -> None:
        items, options = self.items, self.options
        for name, given in scores.items():
            columns = Columns.read(items, given, "scores")
            data = read_scores(items, columns, options.positive, options.auc_interval)
            kind = OneAgainstRest if data.positive is None else Curve
            self.curves[name] = kind(data, self._settings, self._measures("scores"))
            if are_probabilities:
                start = len(items.notes)
                forecasts = read_probabilities(items, columns, options.positive, options.bins)
                self._add_forecasts(name, forecasts)
                items.notes[start:] = [f"{name}: {each}" for each in items.notes[start:]]
        if options.threshold is not None or options.target:
            cutoffs, self.thresholds = cut(self.curves, options, items.notes)
            self.cutoffs = {each.name: each for each in cutoffs}

    def add_labels(self, predicted: Mapping[str, Any], confidence: Mapping[str, Any]) -> None:
        items, names = self.items, [*predicted, *self.cutoffs]
        if not names:
            return
        columns = items.read({f"predicted {quote(name)}": own for name, own in predicted.items()})
        labels = read_labels({"truth": items.truth} | columns, items.exact, items.notes)
        labels = labels.with_positive(self.options.positive, items.notes)
        decisions: list[Decisions] = labels.decisions(items.sampling)
        if self.cutoffs:
            decisions = with_cutoffs(labels, list(self.cutoffs.values()), items, self.options)
        for name, own in zip(names, decisions, strict=True):
            check_same_classes(own.outcomes, quote(name), items.notes, exact=items.exact)
            self.reports[name] = Report(own, self._settings, self._measures("labels"))
        if len(predicted) == len(self.curves) == 1:
            self._note_if_confidence(decisions[0], *self.curves.values())
        for name, given in confidence.items():
            cells = items.cells(items.read({"confidence": given})["confidence"], "confidence")
            data = read_confidence(self.reports[name]._data, cells, self.options.bins)
            self._add_forecasts(name, data)

    def show_too(self, measures: Iterable[Measure]) -> None:
        for measure in measures:
            for result in self.of(measure.needs).values():
                result._measures = settled([*result._measures, measure], result._data)

    def of(self, needs: Needs) -> Mapping[str, Scored[Any]]:
        kinds: dict[Needs, Mapping[str, Scored[Any]]] = {
            "labels": self.reports,
            "scores": self.curves,
            "probabilities": self.probabilities,
        }
        return kinds[needs]

    def giving(self, measure: Measure) -> Mapping[str, Scored[Any]]:
        """The results that have what a measure needs. There must be one."""
        if results := self.of(measure.needs):
            return results
        why = [each for each in self.items.notes if "cross-validating" in each]
        raise InputError(why[0] if why else f"{measure.base} needs {GIVEN_BY[measure.needs]}")

    def source(self, name: str) -> str:
        """The classifier that a result comes from."""
        return self.cutoffs[name].classifier if name in self.cutoffs else name

    def is_baseline(self, name: str) -> bool:
        """The decisions of a baseline's scores are baselines too."""
        return self.source(name) == self.options.baseline

    def family(self, measure: Measure) -> Family:
        """Each classifier against the baseline, or all pairs if it lacks what the measure needs."""
        data = {name: result._data for name, result in self.giving(measure).items()}
        # One column of scores can be compared with a column for each class, but only on its class.
        own = max(map(measure.on, data.values()), key=lambda each: each.index is not None)
        for each in data.values():
            own.on(each)  # refuses scores that are for another class
        names = list(data)
        pairs = [(names[a], names[b]) for a, b in zip(*pairs_of(names, None), strict=True)]
        if baselines := list(filter(self.is_baseline, names)):
            others = [name for name in names if name not in baselines]
            pairs = [(a, b) for b in baselines for a in others if self._have_one_rule(a, b)]
        same = [(a, b) for a, b in pairs if data[a].is_like(data[b])]
        level = self.options.level
        return Family(own, pairs, lambda a, b: own.difference(data[a], data[b], level), same)

    def notes(self) -> list[str]:
        results = [each for needs in GIVEN_BY for each in self.of(needs).items()]
        own = [f"{name}: {message}" for name, result in results for message in result.notes]
        return list(dict.fromkeys(self.items.notes + own))

    @property
    def _settings(self) -> dict[str, Any]:
        return self.options.settings() | self.items.settings

    def _measures(self, needs: Needs) -> Sequence[Measure] | None:
        return None if self._shown is None else [own for own in self._shown if own.needs == needs]

    def _add_forecasts(self, name: str, data: Forecasts) -> None:
        measures = self._measures("probabilities")
        if measures is None:
            measures = parse_all("ECE") if data.is_confidence else []
        self.probabilities[name] = Probabilities(data, self._settings, measures)

    def _note_if_confidence(self, decisions: Decisions, curve: Curve | OneAgainstRest) -> None:
        if isinstance(curve, Curve) and not decisions.is_multilabel:
            scores = curve._ranked.scores
            if (
                0.5 <= scores.min() <= scores.max() <= 1
                and (decisions.predicted != decisions.positive).any()
            ):
                self.items.notes.append(
                    f"every score is 0.5 or more, even where {quote(curve.positive)} is not "
                    "predicted. If each is the confidence in its label, use --confidence"
                )

    def _have_one_rule(self, *names: str) -> bool:
        return len({self.cutoffs[name].rule for name in names if name in self.cutoffs}) < 2
