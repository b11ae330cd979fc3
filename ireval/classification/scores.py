"""Reading scores and their true labels into curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ireval.classification.curves import Curve, OneAgainstRest
from ireval.classification.outcomes import choose_positive
from ireval.errors import InputError, count, examples, note, quote
from ireval.labels.alignment import aligned
from ireval.labels.classes import encode, find_class, refuse_scores
from ireval.labels.columns import as_cells
from ireval.stats.student import check_level
from ireval.typing import Label
from ireval.util.arrays import Array


def roc(
    truth: Any,
    scores: Any,
    positive: Any = None,
    *,
    level: float = 0.05,
    exact_labels: bool = False,
) -> Curve:
    """The curves of scores that are higher for the `positive` class, which for 0/1 is 1."""
    check_level(level)
    truth, scores = aligned({"truth": truth, "scores": scores}).values()
    classes, codes = _truth(truth, exact_labels)
    classes, place = choose_positive(positive, classes)
    if place is None:
        raise InputError(
            "say which class the scores are for, with --positive (positive=): "
            f"{examples(classes, 20)}"
        )
    return Curve(codes == place, as_cells(scores, "scores").numbers("score"), classes[place], level)


def one_against_rest(
    truth: Any,
    scores: Any,
    classes: Sequence[Any] | None = None,
    *,
    level: float = 0.05,
    exact_labels: bool = False,
) -> OneAgainstRest:
    """From a column of scores for each class: a frame, a mapping, or an array and `classes`."""
    check_level(level)
    if isinstance(scores, Mapping):
        truth, *columns = aligned(
            {"truth": truth} | {f"scores of {quote(k)}": v for k, v in scores.items()}
        ).values()
        names = list(scores)
    else:
        truth, scores = aligned({"truth": truth, "scores": scores}).values()
        if np.asarray(scores, dtype=None if hasattr(scores, "shape") else object).ndim != 2:
            raise InputError("the scores must have a column for each class")
        columns = list(np.asarray(scores).T)
        names = list(
            getattr(scores, "columns", range(len(columns))) if classes is None else classes
        )
    known, codes = _truth(truth, exact_labels)
    places = [find_class(name, known) for name in names]
    if len(names) != len(columns) or sorted(p for p in places if p is not None) != list(
        range(len(known))
    ):
        raise InputError(
            f"each class needs one column of scores. The classes are {examples(known, 20)}, "
            "and the "
            f"columns {examples(names, 20)}. Name an array's columns with classes=, "
            "or give a frame."
        )
    if unused := [name for name, place in zip(names, places, strict=True) if place is None]:
        note(
            f"{count(len(unused), 'column')} of scores left out, for classes not in the truth: "
            f"{examples(unused)}"
        )
    curves = {
        known[place]: Curve(
            codes == place, as_cells(column, "scores").numbers("score"), known[place], level
        )
        for place, column in zip(places, columns, strict=True)
        if place is not None
    }
    return OneAgainstRest(curves, level)


def _truth(truth: Any, exact: bool) -> tuple[list[Label], Array]:
    classes, (codes,) = encode([cells := as_cells(truth, "truth")], exact=exact)
    refuse_scores(classes, cells)
    return classes, codes
