"""The measures of a classifier, on counts whose last axis is the class."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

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
    "rocauc": "AUC",
    "ap": "average_precision",
}


def accuracy(counts: FullCounts) -> Floats:
    """The share of items that are labelled correctly."""
    return ratio(counts.tp.sum(axis=-1), (counts.tp + counts.fn).sum(axis=-1), np.nan)


def balanced_accuracy(counts: FullCounts) -> Floats:
    """The mean recall of the classes in the truth (Brodersen et al., 2010)."""
    return _mean(counts.recall, counts.tp + counts.fn > 0)


def mcc(counts: FullCounts) -> Floats:
    """Matthews' (1975) correlation, as Gorodkin (2004) extends it to several classes."""
    true, predicted = _shares(counts)
    spread = np.sqrt((1 - (true**2).sum(axis=-1)) * (1 - (predicted**2).sum(axis=-1)))
    return ratio(accuracy(counts) - (true * predicted).sum(axis=-1), spread, np.nan)


def kappa(counts: FullCounts) -> Floats:
    """Cohen's (1960) kappa: accuracy, corrected for agreement by chance."""
    true, predicted = _shares(counts)
    chance = (true * predicted).sum(axis=-1)
    return ratio(accuracy(counts) - chance, 1 - chance, np.nan)


OVERALL: dict[str, Callable[[FullCounts], Floats]] = {
    "accuracy": accuracy,
    "balanced_accuracy": balanced_accuracy,
    "MCC": mcc,
    "kappa": kappa,
}
NAMES = (*OVERALL, *PROPORTIONS, *COUNTS, *FROM_SCORES, "F1")


class Measure(NamedTuple):
    """`scope` is a class's index, one of the averages, or None for the whole confusion matrix."""

    base: str
    scope: int | str | None
    name: str

    def of(self, counts: FullCounts) -> Floats:
        if self.scope is None:
            return OVERALL[self.base](counts)
        occurs = counts.tp + counts.fp + counts.fn > 0
        if self.scope == "micro":
            tp, fp, fn, tn = (
                (n * occurs).sum(axis=-1) for n in (counts.tp, counts.fp, counts.fn, counts.tn)
            )
            return per_class(self.base, FullCounts(tp, fp, fn, tn=tn))
        values = per_class(self.base, counts)
        if isinstance(self.scope, int):
            return values[..., self.scope]
        return _mean(values, occurs if self.scope == "macro" else counts.tp + counts.fn)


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
            "and F2, F0.5 and so on."
        )
    return known[plain(text)], scope


def parse(written: str, classes: list[Label], positive: int | None, is_multilabel: bool) -> Measure:
    base, average = base_and_scope(written)
    if base in FROM_SCORES:
        raise InputError(f"{base} needs scores, not predicted labels")
    if base in OVERALL:
        if average or (is_multilabel and base != "accuracy"):
            raise InputError(
                f"{quote(written)}: {base} comes from the whole confusion matrix of single labels"
            )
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


def _shares(counts: FullCounts) -> tuple[Floats, Floats]:
    true, predicted = counts.tp + counts.fn, counts.tp + counts.fp
    total = true.sum(axis=-1, keepdims=True)
    return true / total, predicted / total


def _mean(values: Floats, weights: Array) -> Floats:
    return ratio((np.nan_to_num(values) * weights).sum(axis=-1), weights.sum(axis=-1), np.nan)
