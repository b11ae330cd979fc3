"""Columns that would pass for votes, in a table whose columns the user has not chosen."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ireval.errors import examples
from ireval.labels.classes import find_class
from ireval.labels.columns import MISSING, Cells
from ireval.sources.cells import as_numbers
from ireval.sources.table import plain
from ireval.typing import Label
from ireval.util.arrays import Array

ID_NAMES = ("id", "itemid", "unit", "subject", "index", "name")
SAMPLE = 1000
CHOOSE = "Name the ids with --item, or the votes' columns with --columns."


def refuse_ids(columns: list[Cells]) -> None:
    heads = [cells.values[:SAMPLE] for cells in columns]
    usual = sorted(len(head.unique()) for head in heads)[(len(heads) - 1) // 2]
    for place, (cells, head) in enumerate(zip(columns, heads, strict=True)):
        is_float = pa.types.is_floating(head.type) and not cells.is_from_file
        if len(head.unique()) == len(head) > 1 and not is_float:
            others = [as_numbers(other) for other in heads[1:]]
            own = as_numbers(head)
            counts_up = (
                place == 0
                and len(head) > 2
                and (np.diff(own) > 0).all()
                and own[-1] > np.nanmax([0, *np.ravel(others)])
            )
            if plain(cells.name) in ID_NAMES or counts_up or len(head) >= max(10, 2 * usual):
                raise cells.error(f"this looks like the items' ids. {CHOOSE}")


def refuse_strangers(columns: list[Cells], classes: list[Label], codes: list[Array]) -> None:
    """A column of remarks shares no label with the raters, and a missing header is all labels."""
    names = [cells.name for cells in columns]
    if columns[0].is_from_file and all(find_class(name, classes) is not None for name in names):
        raise columns[0].error(
            f"the raters' names, {examples(names)}, are labels too. Add a header, "
            "or confirm it with --columns."
        )
    used = [set(own[:SAMPLE].tolist()) - {MISSING} for own in codes]
    for place, cells in enumerate(columns):
        others = [own for other, own in enumerate(used) if other != place]
        are_alike = len(others) > 1 and sum(map(len, others)) > len(set().union(*others))
        is_text = any(isinstance(classes[code], str) for code in used[place])
        if (
            are_alike
            and is_text
            and len(cells) > 4
            and not any(used[place] & own for own in others)
        ):
            raise cells.error(f"it has no label in common with the other raters. {CHOOSE}")
