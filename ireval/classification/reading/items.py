"""`ignore`: leaving out the items whose true label is only padding."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ireval.classification.predictions.decisions import has_single_labels
from ireval.errors import InputError, count, quote
from ireval.labels.alignment import aligned, take
from ireval.labels.classes import find_class, from_text
from ireval.labels.columns import Cells, as_cells
from ireval.typing import Label
from ireval.util import arrow
from ireval.util.arrays import Bools


def without_ignored(
    columns: Mapping[str, Any], ignore: Label | None, notes: list[str], exact: bool = False
) -> list[Any]:
    """Each column without the items whose label in the first column is `ignore`.

    A column may also be None, or a mapping of columns.
    """
    if ignore is None:
        return list(columns.values())
    (name, truth), *others = columns.items()
    truth = list(truth) if isinstance(truth, Iterator) else truth
    kept = ~_is_ignored(aligned({name: truth})[name], ignore, exact)
    if not kept.any():
        raise InputError(f"every item has the ignored label {quote(ignore)}")
    if kept.all():
        notes.append(f"no item has the ignored label {quote(ignore)}")
    else:
        left_out = count(int((~kept).sum()), "item")
        notes.append(f"{left_out} with the true label {quote(ignore)} left out")

    def shortened(own_name: str, values: Any) -> Any:
        if values is None:
            return None
        if isinstance(values, Mapping):
            return {key: shortened(quote(key), each) for key, each in values.items()}
        return _where(aligned({name: truth, own_name: values})[own_name], kept)

    return [_where(truth, kept), *(shortened(*column) for column in others)]


def ignored_caption(ignore: Label) -> str:
    return f"Items with the true label {quote(ignore)} are left out."


def _is_ignored(truth: Any, ignore: Label, exact: bool) -> Bools:
    if not isinstance(ignore, Label | np.generic):
        raise InputError(f"ignore must be one label, not {quote(ignore)}")
    if not has_single_labels(truth):
        raise InputError(
            "ignore needs one true label for each item. If the rows are padded sequences, "
            "join them into one, as ravel() does."
        )
    cells = as_cells(truth, "truth")
    labels, codes = cells.distinct()
    if cells.is_from_file and not exact:
        labels = [from_text(label) if isinstance(label, str) else label for label in labels]
    found = [code for code, label in enumerate(labels) if find_class(ignore, [label]) is not None]
    return np.isin(codes, found)


def _where(values: Any, kept: Bools) -> Any:
    if not isinstance(values, Cells):
        return take(values, np.flatnonzero(kept))
    lines = None if values.lines is None else values.lines[kept]
    # An encoded column would keep the ignored label in its dictionary.
    return replace(values, values=arrow.where(arrow.plain(values.values), kept), lines=lines)
