"""Classifiers whose labels and scores are the columns of a table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from ireval.classification.comparing.classifiers import compare
from ireval.classification.comparing.result import Classifiers
from ireval.classification.reading.items import Items
from ireval.classification.reading.labels import choose_positive
from ireval.errors import InputError, examples, suggest
from ireval.labels.classes import find_class
from ireval.labels.columns import Cells, read_cells
from ireval.labels.sets import as_sets, refuse_sets
from ireval.options import checks_keywords
from ireval.options.labels import ClassifierKeywords
from ireval.sources.opening import open_table, sample_of
from ireval.sources.table import plain
from ireval.typing import Label, TableSource


@checks_keywords(ClassifierKeywords)
def classify(
    source: TableSource,
    truth: str,
    predicted: str | Sequence[str] = (),
    score: str | Sequence[str] = (),
    *,
    confidence: str | Sequence[str] = (),
    by: str | None = None,
    weights: str | None = None,
    clusters: str | None = None,
    separator: str | None = None,
    **options: Unpack[ClassifierKeywords],
) -> Classifiers:
    """Score and compare classifiers whose output is in a table, as `ireval classify` does.

    Parameters
    ----------
    source : path, file or frame
        A table with a row for each item.
    truth : str
        The column of true labels.
    predicted : str or list of str, optional
        The columns of predicted labels, one for each classifier.
    score : str or list of str, optional
        The columns of scores, one for each classifier. Columns that are named after the classes
        belong to one classifier.
    confidence : str or list of str, optional
        For each column of predicted labels, that of the confidence in them.
    by : str, optional
        The column that names each item's slice. `slices` then has the measures for each.
    weights : str, optional
        The column of sampling weights.
    clusters : str, optional
        The column that names each item's cluster, such as its speaker.
    separator : str, optional
        What separates the labels in a cell, if an item can have several. The brackets and
        quotes of a list such as `['a', 'b']` are dropped.
    **options
        The keywords of `compare`, such as `positive` and `measures`.

    Returns
    -------
    Classifiers
        The same result as `compare` gives.

    Examples
    --------
    >>> from ireval import classification
    >>> result = classification.classify("docs/sample/mail.csv", "label", ["old", "new"])
    >>> round(result.reports["new"]["accuracy"], 4)
    0.9267
    """
    table = open_table(source, [truth])
    predicted, score = table.named(predicted), table.named(score)
    spellings = set(map(plain, table.names))
    unknown = [name for name in (truth, *predicted, *score) if plain(name) not in spellings]
    if unknown or not (predicted or score):
        lack = f"no column is named {examples(unknown)}" if unknown else "no predictions are named"
        raise table.origin.error(
            f"{lack}.{suggest(unknown[0], table.names) if unknown else ''} {sample_of(table)}"
            "Fill in --truth NAME, with --predicted NAME for labels or --score NAME for scores."
        )
    # Without another column, a row of empty cells may be an item that has no labels and got none.
    table.refuses_empty_rows = bool(separator) and len(table.names) == 1 + len(predicted)
    confidence = table.named(confidence)
    if confidence and len(confidence) != len(predicted):
        raise InputError("give one column of confidence for each column of --predicted")
    about = {"by": by, "weights": weights, "clusters": clusters}
    about = {role: _one(table.named(name), role) for role, name in about.items() if name}
    numeric = {*score, *confidence, about.get("weights")} - {truth, *predicted, by, clusters}
    names = [truth, *predicted, *score, *confidence, *filter(None, about.values())]
    cells: dict[Any, Any] = read_cells(table, names, [name for name in names if name in numeric])
    others: dict[str, Any] = {role: cells[name] for role, name in about.items()}
    if separator:
        cells |= {name: as_sets(cells[name], separator) for name in (truth, *predicted)}
    elif not options.get("exact_labels"):
        refuse_sets([cells[name] for name in (truth, *predicted)])
    scores: dict[str, Any] = {name: cells[name] for name in score}
    if score:
        exact = options.get("exact_labels", False)
        items = Items(cells[truth], ignore=options.get("ignore"), exact=exact)
        if _are_of_one_classifier(
            items.read(scores), items.labels.classes, options.get("positive")
        ):
            scores = {predicted[0] if len(predicted) == 1 else "scores": scores}
    if confidence:
        others["confidence"] = {n: cells[own] for n, own in zip(predicted, confidence, strict=True)}
    return compare(cells[truth], {n: cells[n] for n in predicted}, scores, **others, **options)


def _one(names: list[str], role: str) -> str:
    if len(names) > 1:
        raise InputError(f"give one column for --{role}")
    return names[0]


def _are_of_one_classifier(scores: dict[str, Cells], classes: list[Label], positive: Any) -> bool:
    """Whether the columns are named after classes. One for the wrong class would flip the curve."""
    of_classes = {
        name: index for name in scores if (index := find_class(name, classes)) is not None
    }
    if len(of_classes) > 1:
        return True
    for name, index in of_classes.items():
        if choose_positive(positive, classes, [])[1] not in (None, index):
            raise scores[name].error("it is named after another class than the positive one")
    if len(scores) == len(classes) > 1 and np.allclose(
        sum(each.numbers("score") for each in scores.values()), 1, atol=1e-3
    ):
        raise InputError(
            f"{examples(scores)} add up to 1, like one classifier's scores for each class. "
            "Give the positive class's column alone, or name each after its class."
        )
    return False
