"""The measures of a classifier, on counts whose last axis is the class."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from ireval.classification.measures.ordinal import KAPPAS, check_ordered
from ireval.counts import FullCounts
from ireval.errors import InputError, examples, quote, suggest
from ireval.labels.classes import find_class
from ireval.sources.table import plain
from ireval.typing import Label
from ireval.util.arrays import Array, Floats, ratio

COUNTS = ("TP", "FP", "FN", "TN")
AVERAGES = ("macro", "micro", "weighted")
# Each proportion: its name in the counting core, and the two counts in its denominator.
PROPORTIONS = {
    "precision": ("precision", "tp", "fp"),
    "recall": ("recall", "tp", "fn"),
    "specificity": ("specificity", "tn", "fp"),
    "FPR": ("false_positive_rate", "tn", "fp"),
    "NPV": ("negative_predictive_value", "tn", "fn"),
}
FROM_SCORES = ("AUC", "average_precision")
ALIASES = {
    "ppv": "precision",
    "tpr": "recall",
    "truepositiverate": "recall",
    "sensitivity": "recall",
    "tnr": "specificity",
    "falsepositiverate": "FPR",
    "negativepredictivevalue": "NPV",
    "cohenkappa": "kappa",
    "cohenskappa": "kappa",
    "qwk": "quadratic_kappa",
    "rocauc": "AUC",
    "ap": "average_precision",
}


OVERALL = ("accuracy", "balanced_accuracy", "MCC", "kappa")
NAMES = (*OVERALL, *KAPPAS, *PROPORTIONS, *COUNTS, *FROM_SCORES, "F1")


class Measure(NamedTuple):
    """`scope` is a class's index, one of the averages, or None for the whole confusion matrix."""

    base: str
    scope: int | str | None
    name: str

    @property
    def limits(self) -> tuple[float, float]:
        """The lowest and the highest value that the measure can have."""
        if self.base in COUNTS:
            return 0, np.inf
        return (-1, 1) if self.base in ("MCC", "kappa", *KAPPAS) else (0, 1)

    def is_accuracy(self, is_multilabel: bool) -> bool:
        """With single labels, some averages are the accuracy under other names."""
        if is_multilabel or self.scope is None:
            return self.base == "accuracy"
        if self.scope == "micro":
            return self.base not in (*COUNTS, "specificity", "FPR", "NPV")
        return self.scope == "weighted" and self.base == "recall"

    def of(self, counts: FullCounts) -> Floats:
        return self.from_sums(*(term.sum(axis=-1) for term in self.terms(counts)))

    def terms(self, counts: FullCounts) -> list[Array]:
        """What each class adds to the few sums that the measure is a function of."""
        true, predicted = counts.tp + counts.fn, counts.tp + counts.fp
        if self.base == "balanced_accuracy":  # the mean recall of the classes in the truth
            return _weighted(counts.recall, true > 0)
        if self.scope is None:
            true, predicted = true.astype(np.float64), predicted.astype(np.float64)
            return [counts.tp, true, true * predicted, true**2, predicted**2]
        if self.scope == "weighted":
            return _weighted(per_class(self.base, counts), true)
        included = true + predicted > 0
        if self.scope == "macro":
            return _weighted(per_class(self.base, counts), included)
        if self.scope != "micro":
            included = np.arange(true.shape[-1]) == self.scope
        return [each * included for each in (counts.tp, counts.fp, counts.fn, counts.tn)]

    def from_sums(self, *sums: Array) -> Floats:
        """The measure, from its `terms` summed over the classes."""
        if self.base == "balanced_accuracy" or self.scope in ("macro", "weighted"):
            total, weight = sums
            return ratio(total, weight, np.nan)
        if self.scope is not None:
            tp, fp, fn, tn = sums
            return per_class(self.base, FullCounts(tp, fp, fn, tn=tn))
        right, items, chance, true_squares, predicted_squares = sums
        if self.base == "accuracy":
            return ratio(right, items, np.nan)
        if self.base == "kappa":  # Cohen (1960)
            return ratio(right * items - chance, items**2 - chance, np.nan)
        # Matthews' (1975) correlation, as Gorodkin (2004) extends it to several classes.
        spread = np.sqrt((items**2 - true_squares) * (items**2 - predicted_squares))
        return ratio(right * items - chance, spread, np.nan)


def per_class(base: str, counts: FullCounts) -> Floats:
    if base in COUNTS:
        return np.asarray(getattr(counts, base.lower()), dtype=np.float64)
    if base in PROPORTIONS:
        return np.asarray(getattr(counts, PROPORTIONS[base][0]))
    return counts.f_beta(float(base[1:]))


def trials(base: str, counts: FullCounts) -> Array:
    """The denominator of a proportion, for each class."""
    _, first, second = PROPORTIONS[base]
    return np.asarray(getattr(counts, first) + getattr(counts, second))


def base_and_scope(written: str) -> tuple[str, str | None]:
    """Split a name like `F1(macro)`, `macro F1` or `F1(class=cat)` into measure and scope."""
    text, scope = str(written).strip(), None
    if found := re.fullmatch(r"(?s)(.+?)\((.+)\)", text):
        text, scope = found[1], found[2].removeprefix("average=")
    elif found := re.search(r"(?i)^(macro|micro|weighted)[ _-]|[ _-](macro|micro|weighted)$", text):
        text, scope = text.replace(found[0], ""), found[1] or found[2]
    if scope and not scope.startswith("class=") and (scope := scope.lower()) not in AVERAGES:
        raise InputError(f"{quote(written)}: write (macro), (micro), (weighted) or (class=LABEL)")
    if (beta := re.fullmatch(r"[Ff](\d{0,6}\.?\d+)(?:[ _-]score)?", text)) and float(beta[1]):
        return f"F{float(beta[1]):g}", scope
    known = ALIASES | {plain(name): name for name in NAMES}
    if plain(text) not in known:
        raise InputError(
            f"unknown measure {quote(written)}.{suggest(text, NAMES)} There are {', '.join(NAMES)} "
            "and F2, F0.5 and so on. Probabilities give log_loss, Brier, ECE and accuracy@k."
        )
    return known[plain(text)], scope


def parse(written: str, classes: list[Label], positive: int | None, is_multilabel: bool) -> Measure:
    base, average = base_and_scope(written)
    if base in FROM_SCORES:
        raise InputError(f"{base} needs scores, not predicted labels")
    if base in OVERALL or base in KAPPAS:
        if average or (is_multilabel and base != "accuracy"):
            raise InputError(
                f"{quote(written)}: {base} comes from the whole confusion matrix of single labels"
            )
        if base in KAPPAS:
            check_ordered(base, classes)
        return Measure(base, None, base)
    scope: int | str | None = average or positive
    if average and average.startswith("class="):
        if (scope := find_class(average.removeprefix("class="), classes)) is None:
            raise InputError(f"{quote(written)}: the classes are {examples(classes, 20)}")
    elif base in COUNTS and scope in (None, "macro", "weighted"):
        raise InputError(
            f"{base} is counted for one class: give a positive class, "
            f"or write {base}(class=LABEL) or {base}(micro)"
        )
    scope = "macro" if scope is None else scope
    written_scope = f"class={classes[scope]}" if isinstance(scope, int) else scope
    return Measure(base, scope, f"{base}({written_scope})")


def defaults(positive: int | None, is_multilabel: bool) -> list[str]:
    overall = ["accuracy"] if is_multilabel else list(OVERALL)
    if positive is not None:
        return [*overall, *PROPORTIONS, "F1", *COUNTS]
    return overall + [
        f"{base}({average})" for average in AVERAGES for base in ("precision", "recall", "F1")
    ]


def _weighted(values: Floats, weights: Array) -> list[Array]:
    """The terms of a weighted mean, in which an undefined value counts as 0."""
    return [np.where(np.isnan(values), 0, values) * weights, weights]


MeasureNames: TypeAlias = str | Iterable[str]


def measure_names(measures: MeasureNames) -> list[str]:
    """Turn one name or several into a list that is not empty."""
    names = [measures] if isinstance(measures, str) else list(map(str, measures))
    if not names:
        raise InputError("no measure was given")
    return names
