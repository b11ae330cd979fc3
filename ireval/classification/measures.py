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

TALLIES = ("TP", "FP", "FN", "TN")
AVERAGES = ("macro", "micro", "weighted")
# Each proportion: its name in the counting core, and the tallies that it is a share of.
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
    return ratio(counts.tp.sum(axis=-1), (counts.tp + counts.fn).sum(axis=-1), np.nan)


def balanced_accuracy(counts: FullCounts) -> Floats:
    """The mean recall of the classes in the truth."""
    return _mean(counts.recall, counts.tp + counts.fn > 0)


def mcc(counts: FullCounts) -> Floats:
    true, said = _shares(counts)
    spread = np.sqrt((1 - (true**2).sum(axis=-1)) * (1 - (said**2).sum(axis=-1)))
    return ratio(accuracy(counts) - (true * said).sum(axis=-1), spread, np.nan)


def kappa(counts: FullCounts) -> Floats:
    true, said = _shares(counts)
    chance = (true * said).sum(axis=-1)
    return ratio(accuracy(counts) - chance, 1 - chance, np.nan)


OVERALL: dict[str, Callable[[FullCounts], Floats]] = {
    "accuracy": accuracy,
    "balanced_accuracy": balanced_accuracy,
    "MCC": mcc,
    "kappa": kappa,
}
NAMES = (*OVERALL, *PROPORTIONS, *TALLIES, *FROM_SCORES, "F1")


class Measure(NamedTuple):
    """`scope` is a class's place, one of the averages, or None for the whole confusion matrix."""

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
    if base in TALLIES:
        return np.asarray(getattr(counts, base.lower()), dtype=np.float64)
    if base in PROPORTIONS:
        return np.asarray(getattr(counts, PROPORTIONS[base][0]))
    return counts.f_beta(float(base[1:]))


def trials(base: str, counts: FullCounts) -> Array:
    _, first, second = PROPORTIONS[base]
    return np.asarray(getattr(counts, first) + getattr(counts, second))


def base_and_scope(written: str) -> tuple[str, str | None]:
    """From `F1`, `F1(macro)`, `macro F1`, `f1_macro` or `F1(class=cat)`."""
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
    elif base in TALLIES and scope in (None, "macro", "weighted"):
        raise InputError(
            f"{base} is of one class: give a positive class, "
            f"or write {base}(class=LABEL) or {base}(micro)"
        )
    scope = "macro" if scope is None else scope
    return Measure(
        base, scope, f"{base}({f'class={classes[scope]}' if isinstance(scope, int) else scope})"
    )


def defaults(positive: int | None, is_multilabel: bool) -> list[str]:
    overall = ["accuracy"] if is_multilabel else list(OVERALL)
    if positive is not None:
        return [*overall, *PROPORTIONS, "F1", *TALLIES]
    return overall + [
        f"{base}({average})" for average in AVERAGES for base in ("precision", "recall", "F1")
    ]


def _shares(counts: FullCounts) -> tuple[Floats, Floats]:
    true, said = counts.tp + counts.fn, counts.tp + counts.fp
    total = true.sum(axis=-1, keepdims=True)
    return true / total, said / total


def _mean(values: Floats, weights: Array) -> Floats:
    return ratio((np.nan_to_num(values) * weights).sum(axis=-1), weights.sum(axis=-1), np.nan)
