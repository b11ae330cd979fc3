"""Turning scores into predicted labels, at a given threshold or at one found for a target."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ireval.classification.predictions.decisions import Decisions
from ireval.classification.scoring.curves import TARGETS, Curve, OneAgainstRest
from ireval.errors import InputError, quote
from ireval.options.labels import ClassifierOptions
from ireval.stats import resampling
from ireval.util.arrays import Bools, Ints
from ireval.util.tables import Frame, labelled, stacked

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Cutoff:
    """One classifier's scores, cut into decisions. For a target these are cross-validated."""

    classifier: str
    rule: str
    curve: Curve
    says_positive: Bools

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
        chosen = {}
        if options.threshold is not None:
            curve.at(options.threshold)  # refuses what is no number
            chosen["given"] = options.threshold
            rule = f"≥ {options.threshold}"
            cutoffs.append(Cutoff(name, rule, curve, curve._scores >= options.threshold))
        for rate, value in targets.items():
            target = f"{rate} ≥ {value:g}"
            chosen[target] = curve.threshold_for(**{rate: value})
            if np.bincount(curve._is_positive, minlength=2).min() < 2:
                notes.append(f"{name}: cross-validating {target} needs two items of each class")
                continue
            says_positive, missed = _cross_validated(curve, rate, value, options.seed)
            cutoffs.append(Cutoff(name, f"at {target} (cross-validated)", curve, says_positive))
            if missed:
                notes.append(
                    f"{name}: for {missed} of {FOLDS} folds no threshold reaches {target} on the "
                    "other items, so nothing in them is predicted positive"
                )
            tables.append(_held_out_rates(cutoffs[-1], f"{target}, cross-validated"))
        rates = curve._rates(np.array(list(chosen.values()), dtype=np.float64))
        tables.append(labelled(rates, classifier=name, target=list(chosen)))
    return cutoffs, stacked(tables)


def _held_out_rates(cutoff: Cutoff, target: str) -> Frame:
    """The counts and rates of cross-validated decisions, which have no single threshold."""
    decisions = cutoff.says_positive.astype(np.float64)
    rates = cutoff.curve._take(np.arange(len(decisions)), decisions)._rates(np.ones(1))
    rates = rates.drop_columns("threshold")
    return labelled(rates, classifier=cutoff.classifier, target=target, threshold=np.nan)


def folds_of(is_positive: Bools, seed: int) -> Ints:
    """Each item's fold. Each class is shuffled and dealt out in turn."""
    order = resampling.generator(seed).permutation(len(is_positive))
    order = order[is_positive[order].argsort(kind="stable")]
    folds = np.empty(len(order), dtype=np.int64)
    folds[order] = np.arange(len(order)) % FOLDS
    return folds


def _cross_validated(curve: Curve, rate: str, value: float, seed: int) -> tuple[Bools, int]:
    """Decide each fold at the threshold found on the others. Count the folds that have none."""
    folds = folds_of(curve._is_positive, seed)
    says_positive, missed = np.zeros(len(folds), dtype=np.bool_), 0
    for fold in range(FOLDS):
        held_out = folds == fold
        training = curve._take(np.flatnonzero(~held_out))
        try:
            threshold = training.threshold_for(**{rate: value})
        except InputError:
            missed += 1
        else:
            says_positive[held_out] = curve._scores[held_out] >= threshold
    return says_positive, missed


def with_cutoffs(
    decisions: Decisions, positive: int | None, cutoffs: list[Cutoff], notes: list[str]
) -> tuple[Decisions, int]:
    """The decisions with a column for each cutoff, and the index of the positive class.

    A threshold knows two classes, so any others become one.
    """
    if positive is None or decisions.is_multilabel:
        raise InputError("a threshold needs single labels and a positive class (--positive)")
    classes, columns = decisions.classes, decisions.columns
    if len(classes) != 2:
        if len(classes) > 2 and len(columns) > 1:
            raise InputError(
                f"a threshold tells two classes apart, but these labels have {len(classes)}. "
                "Score the predicted labels and the threshold in separate calls."
            )
        if len(classes) > 2:
            notes.append(
                f"a threshold tells {quote(classes[positive])} from the rest, so every measure "
                "of labels takes the other classes as one"
            )
        columns = [(each == positive).astype(np.int64) for each in columns]
        classes, positive = [f"not {classes[positive]}", classes[positive]], 1
    added = [np.where(each.says_positive, positive, 1 - positive) for each in cutoffs]
    return replace(decisions, classes=classes, columns=[*columns, *added]), positive
