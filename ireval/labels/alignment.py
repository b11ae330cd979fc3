"""Making sure that several sequences are about the same items, in the same order."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ireval.errors import InputError, count, examples, quote
from ireval.sources.cells import is_pandas
from ireval.util import arrow
from ireval.util import compute as pc
from ireval.util.arrays import Ints
from ireval.util.arrow import Column

VOTED_ITEMS = "voted_items"


class Items:
    """All the items voted on. A ground truth carries them, since it may leave some out."""

    def __init__(self, ids: Column) -> None:
        self.ids = ids

    def __deepcopy__(self, memo: object) -> Items:
        return self  # pandas copies a Series' attributes at every step

    def __repr__(self) -> str:
        return f"<{count(len(self.ids), 'item')}>"

    def select(self, values: Any, wanted: Column, name: str) -> Any:
        """The values of the wanted items: by id from a Series or mapping, else by position."""
        if isinstance(values, Mapping) or _is_indexed(values):
            if _has_default_index(values) and not _as_text(range(len(self.ids))).equals(
                self.ids.cast(arrow.TEXT)
            ):
                raise InputError(
                    f"{name} is indexed 0, 1, 2, ..., but the items have ids. "
                    "Use set_index() to pair by id, or to_numpy() to pair by position."
                )
            ids = _as_text(list(values) if isinstance(values, Mapping) else values.index)
            values = list(values.values()) if isinstance(values, Mapping) else values
            if len(ids) != len(wanted):  # it must be about all the items, or just the wanted ones
                _positions(self.ids, ids, name)
            return take(values, _positions(wanted, ids, name))
        if height(values) == len(wanted):
            return values
        if height(values) != len(self.ids):
            raise InputError(
                f"{name} has {count(height(values), 'value')}, "
                f"but there are votes on {count(len(self.ids), 'item')}"
            )
        return take(values, _positions(wanted, self.ids, name))


def aligned(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Check that the columns are about the same items, and return them.

    A ground truth from votes may leave out items, such as ties. The other columns then lose
    those items too.
    """
    columns = {
        name: list(each) if isinstance(each, Iterator) else each for name, each in columns.items()
    }
    voted = next(
        (each for each in columns.values() if _is_indexed(each) and VOTED_ITEMS in each.attrs), None
    )
    if voted is not None:
        items, wanted = voted.attrs[VOTED_ITEMS], _as_text(voted.index)
        return {
            name: each if each is voted else items.select(each, wanted, name)
            for name, each in columns.items()
        }
    indexed = [(name, each.index) for name, each in columns.items() if _is_indexed(each)]
    for name, index in indexed[1:]:
        if not index.equals(indexed[0][1]):
            raise InputError(
                f"{indexed[0][0]} and {name} have different indexes. Align them with reindex(), "
                "or pass to_numpy() to pair them by position."
            )
    heights = {name: height(each) for name, each in columns.items()}
    if len(set(heights.values())) > 1:
        raise InputError(
            "the lengths differ: " + ", ".join(f"{name} has {n:,}" for name, n in heights.items())
        )
    if not any(heights.values()):
        raise InputError("there are no items")
    return columns


def height(values: Any) -> int:
    """Count the rows of a list, an array or a frame."""
    try:
        return int(values.shape[0] if hasattr(values, "shape") else len(values))
    except (TypeError, IndexError):
        raise InputError(
            f"expected a list, an array or a Series, but found {type(values).__name__}"
        ) from None


def take(values: Any, rows: Ints) -> Any:
    """Rows by position, in the same kind of container."""
    if _is_indexed(values):
        return values.iloc[rows]
    if hasattr(values, "tocsr"):
        return values.tocsr()[rows]
    return values[rows] if hasattr(values, "shape") else [values[row] for row in rows.tolist()]


def _is_indexed(values: Any) -> bool:
    return is_pandas(values, "Series") or is_pandas(values)


def _has_default_index(values: Any) -> bool:
    """Whether its index is pandas' default one, which says nothing about the items."""
    index: Any = getattr(values, "index", None)
    return (
        is_pandas(index, "RangeIndex")
        and index.name is None
        and (index.start, index.step) == (0, 1)
    )


def _as_text(ids: Any) -> Column:
    return arrow.from_strings(list(map(str, ids)))


def _positions(wanted: Column, ids: Column, name: str) -> Ints:
    wanted, ids = wanted.cast(arrow.TEXT), ids.cast(arrow.TEXT)
    if (row := arrow.first_repeat(ids)) is not None:
        raise InputError(f"{name} has an item twice: {quote(ids[row].as_py())}")
    places = pc.index_in(wanted, value_set=ids)
    if places.null_count:
        raise InputError(
            f"{name} lacks {count(places.null_count, 'item')} with votes: "
            f"{examples(wanted.filter(places.is_null())[:4].to_pylist())}. "
            f"It has {examples(ids[:4].to_pylist())}."
        )
    return arrow.to_numpy(places).astype(np.int64)
