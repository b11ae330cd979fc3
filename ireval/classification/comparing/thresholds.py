"""Turning scores into predicted labels, at a given threshold or at one found for a target."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ireval.classification.predictions.decisions import Decisions, Outcomes, one_hot
from ireval.classification.predictions.scores import Ranked, place_of_target
from ireval.classification.reading.items import Items
from ireval.classification.reading.labels import Encoded
from ireval.classification.scoring.curves import TARGETS, Curve, OneAgainstRest, rates_of
from ireval.counts import FullCounts
from ireval.errors import InputError, quote
from ireval.options.labels import ClassifierOptions
from ireval.stats import resampling
from ireval.util.arrays import Array, Bools, Floats, Ints
from ireval.util.tables import Frame, frame, labelled, stacked

FOLDS = 5
LOTS = 256  # into which the items are dealt, so that a draw costs the same for any number of them


@dataclass(frozen=True, eq=False)
class Cutoff:
    """One classifier's scores, cut into decisions. For a `target` these are cross-validated."""

    classifier: str
    rule: str
    curve: Ranked
    says_positive: Bools
    threshold: float
    target: tuple[str, float] | None = None

    @property
    def name(self) -> str:
        return f"{self.classifier} {self.rule}"


def cut(
    curves: Mapping[str, Curve | OneAgainstRest], options: ClassifierOptions, notes: list[str]
) -> tuple[list[Cutoff], Frame]:
    """Each classifier's decisions by each rule, and a table of their counts and rates."""
    single = {name: curve for name, curve in curves.items() if isinstance(curve, Curve)}
    targets = options.target or {}
    if not single or targets.keys() - set(TARGETS):
        raise InputError(
            "a threshold needs scores for one positive class, and a target is recall, "
            "precision or specificity"
        )
    cutoffs, tables = [], []
    for name, curve in single.items():
        chosen, ranked = {}, curve._ranked
        if (given := options.threshold) is not None:
            curve.at(given)  # refuses what is no number
            chosen["given"] = given
            cutoffs.append(Cutoff(name, f"≥ {given}", ranked, ranked.scores >= given, given))
        for rate, value in targets.items():
            target = f"{rate} ≥ {value:g}"
            chosen[target] = curve.threshold_for(**{rate: value})
            if np.bincount(ranked.is_positive, minlength=2).min() < 2:
                notes.append(f"{name}: cross-validating {target} needs two items of each class")
                continue
            folds = folds_of(ranked.is_positive, options.seed, curve._data.sampling.clusters)
            says_positive, missed = _cross_validated(ranked, folds, rate, value)
            rule = f"at {target} (cross-validated)"
            cutoffs.append(Cutoff(name, rule, ranked, says_positive, chosen[target], (rate, value)))
            if missed:
                notes.append(
                    f"{name}: for {missed} of {folds.max() + 1} folds no threshold reaches "
                    f"{target} on the other items, so nothing in them is predicted positive"
                )
            held_out = Ranked(ranked.is_positive, says_positive.astype(float), ranked.weights).at(
                np.ones(1)
            )
            tables.append(_rates(name, {f"{target}, cross-validated": np.nan}, held_out))
        tables.append(_rates(name, chosen, ranked.at(np.array(list(chosen.values())))))
    return cutoffs, stacked(tables)


def _rates(classifier: str, thresholds: dict[str, float], counts: FullCounts) -> Frame:
    table = frame({"threshold": np.array(list(thresholds.values()), float)} | rates_of(counts))
    return labelled(table, classifier=classifier, target=list(thresholds))


def folds_of(
    is_positive: Bools, seed: int, clusters: Ints | None = None, size: int = FOLDS
) -> Ints:
    """Each item's fold. Each class, or else the clusters, are shuffled and dealt out in turn."""
    rng = resampling.generator(seed)
    if clusters is not None:
        return rng.permutation(int(clusters.max()) + 1)[clusters] % size
    order = rng.permutation(len(is_positive))
    order = order[is_positive[order].argsort(kind="stable")]
    folds = np.empty(len(order), dtype=np.int64)
    folds[order] = np.arange(len(order)) % size
    return folds


def _cross_validated(curve: Ranked, folds: Ints, rate: str, value: float) -> tuple[Bools, int]:
    """Decide each fold at the threshold found on the others. Count the folds that have none."""
    says_positive, missed = np.zeros(len(folds), dtype=np.bool_), 0
    for fold in range(folds.max() + 1):
        held_out = folds == fold
        training = curve.take(np.flatnonzero(~held_out))
        if (place := place_of_target(training.counts, rate, value)) < 0:
            missed += 1
        else:
            says_positive[held_out] = curve.scores[held_out] >= training.thresholds[place]
    return says_positive, missed


def with_cutoffs(
    labels: Encoded, cutoffs: list[Cutoff], items: Items, options: ClassifierOptions
) -> list[Decisions]:
    """The predicted labels' decisions, and then each cutoff's.

    A threshold knows two classes, so any others become one.
    """
    classes, columns, is_multilabel, positive = labels
    if positive is None or is_multilabel:
        raise InputError("a threshold needs single labels and a positive class (--positive)")
    if len(classes) != 2:
        if len(classes) > 2 and len(columns) > 1:
            raise InputError(
                f"a threshold tells two classes apart, but these labels have {len(classes)}. "
                "Score the predicted labels and the threshold in separate calls."
            )
        if len(classes) > 2:
            items.notes.append(
                f"a threshold tells {quote(classes[positive])} from the rest, so every measure "
                "of labels takes the other classes as one"
            )
        columns = [(each == positive).astype(np.int64) for each in columns]
        classes, positive = [f"not {classes[positive]}", classes[positive]], 1
    added = [np.where(each.says_positive, positive, 1 - positive) for each in cutoffs]
    decisions = Encoded(classes, [*columns, *added], False, positive).decisions(items.sampling)
    if not any(each.target for each in cutoffs):
        return decisions
    bootstrap = Bootstrap(decisions[0], options)
    sources = [None] * (len(columns) - 1) + cutoffs
    return [bootstrap.of(own, cutoff) for own, cutoff in zip(decisions, sources, strict=True)]


class Bootstrap:
    """Resamples the items, or their clusters, in the same way for every classifier."""

    def __init__(self, data: Decisions, options: ClassifierOptions) -> None:
        self.is_positive, self.weights = data.truth == data.positive, data.sampling.weights
        self.lots = folds_of(self.is_positive, options.seed, data.sampling.clusters, LOTS)
        size, rng = self.lots.max() + 1, resampling.generator(options.seed)
        self.draws = rng.multinomial(size, np.full(size, 1 / size), options.samples).astype(float)

    def of(self, data: Decisions, cutoff: Cutoff | None) -> Decisions:
        if cutoff and cutoff.target:
            counts = self._counts(cutoff.curve.scores, _candidates(cutoff))
            places = place_of_target(counts, *cutoff.target).clip(min=0)
        else:
            counts = self._counts(1.0 * (data.predicted == data.positive), np.ones(1))
            places = np.zeros(len(self.draws), dtype=np.int64)
        cells = np.stack([counts.tp, counts.fp, counts.fn, counts.tn], axis=-1)
        yes, no = data.positive or 0, 1 - (data.positive or 0)
        truth, predicted = (
            one_hot(np.array(own), 2) for own in ([yes, no] * 2, [yes, yes, no, no])
        )
        draws = Outcomes(
            data.classes, cells[np.arange(len(places)), places], truth, predicted, False
        )
        return replace(data, draws=draws, found=bool(cutoff and cutoff.target))

    def _counts(self, scores: Floats, thresholds: Floats) -> FullCounts:
        """For each draw, the counts at each of these falling thresholds."""
        shape = self.draws.shape[1], 2, len(thresholds) + 1
        steps = (-thresholds).searchsorted(-scores)
        cells = np.ravel_multi_index((self.lots, self.is_positive, steps), shape)
        passed: Array = (
            np.bincount(cells, self.weights, np.prod(shape)).reshape(shape).cumsum(axis=2)
        )
        fp, tp = self.draws @ passed[:, 0], self.draws @ passed[:, 1]
        fn, tn = tp[:, -1:] - tp[:, :-1], fp[:, -1:] - fp[:, :-1]
        return FullCounts(tp[:, :-1], fp[:, :-1], fn, tn=tn)


def _candidates(cutoff: Cutoff) -> Floats:
    """Falling thresholds: one that nothing passes, and the positive items' scores.

    Of those far from the threshold that was found, ever fewer are kept.
    """
    scores = np.unique(cutoff.curve.scores[cutoff.curve.is_positive])
    distances = np.append(0, 1.05 ** np.arange(np.log(len(scores)) / np.log(1.05) + 2)).astype(int)
    places = scores.searchsorted(cutoff.threshold) + np.append(-distances, distances)
    return np.append(np.inf, scores[np.unique(places.clip(0, len(scores) - 1))][::-1])
