"""Records that hold records and lists, as flat columns with dotted names.

A path leads from a record to one value, or through `EACH` to a list of values.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import is_dataclass
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ireval.sources.cells import from_arrow, from_list
from ireval.sources.origin import Origin
from ireval.util import arrow
from ireval.util.arrays import offsets
from ireval.util.arrow import Column

Path: TypeAlias = tuple[Any, ...]

EACH = ...
MAX_STEPS = 4
ELEMENTS_SEEN = 5  # of each list, to find its fields
LIST_RECORDS = 2000  # in one part, since each may hold a whole ranking
LISTS = (list, tuple, np.ndarray, Set)


def dotted(path: Path) -> str:
    return ".".join(str(step) for step in path if step is not EACH)


def paths_in(values: Iterable[Any], path: Path = ()) -> list[Path]:
    """The paths to the single values in some Python objects, in the order that they appear."""
    found = dict.fromkeys(own for value in values for own in _paths(value, path)) or {path: None}
    # A null or an empty list hides what the other records have there.
    prefixes = {own[:length] for own in found for length in range(len(own))}
    return [own for own in found if own not in prefixes]


def picked(value: Any, path: Path) -> Any:
    """What a path leads to, or None. Under `EACH`, a single value is a list of one."""
    for place, step in enumerate(path):
        if value is None:
            break
        if step is EACH:
            if isinstance(value, float) and value != value:  # pandas' missing value
                return None
            elements, rest = value if isinstance(value, LISTS) else [value], path[place + 1 :]
            return [picked(each, rest) for each in elements] if rest else elements
        value = value.get(step) if isinstance(value, Mapping) else getattr(value, str(step), None)
    return value


def python_column(values: list[Any], path: Path, name: str, origin: Origin) -> Column:
    """The column that a path leads to in each of the values."""
    cells = [picked(value, path) for value in values] if path else values
    if EACH not in path:
        return from_list(cells, f"value of {name!r}", origin)
    flat = list(chain.from_iterable(own for own in cells if own is not None))
    return as_lists(from_list(flat, f"value of {name!r}", origin), cells)


def as_lists(flat: Column, lists: Sequence[Any]) -> Column:
    """The flat values, cut as these lists are. None stays null."""
    sizes = np.array([0 if own is None else len(own) for own in lists], dtype=np.int64)
    missing = arrow.from_numpy(np.array([own is None for own in lists], dtype=np.bool_))
    return pa.LargeListArray.from_arrays(arrow.from_numpy(offsets(sizes)), flat, mask=missing)


def arrow_paths(kind: pa.DataType, path: Path = ()) -> list[Path]:
    """The paths to the single values in an Arrow type."""
    if pa.types.is_struct(kind):
        return [own for field in kind for own in arrow_paths(field.type, (*path, field.name))]
    if is_list(kind) and EACH not in path:
        return arrow_paths(kind.value_type, (*path, EACH))
    return [path]


def arrow_column(values: Any, path: Path) -> Column:
    """The column that a path leads to in an Arrow column."""
    if not path:
        return from_arrow(values)
    column = arrow.plain(values)
    if path[0] is not EACH:
        return arrow_column(pc.struct_field(column, path[0]), path[1:])
    edges = offsets(arrow.to_numpy(column.value_lengths()))
    flat = arrow_column(column.flatten(), path[1:])
    return pa.LargeListArray.from_arrays(arrow.from_numpy(edges), flat, mask=column.is_null())


def arrow_type(leaves: Mapping[Path, pa.DataType]) -> pa.DataType:
    """The type in which each of these paths leads to a value of its type."""
    if () in leaves:
        return leaves[()]
    below: dict[Any, dict[Path, pa.DataType]] = {}
    for (step, *rest), kind in leaves.items():
        below.setdefault(step, {})[tuple(rest)] = kind
    if EACH in below:
        return pa.list_(arrow_type(below[EACH]))
    return pa.struct({step: arrow_type(own) for step, own in below.items()})


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _paths(value: Any, path: Path) -> Iterator[Path]:
    if is_dataclass(value):
        value = {name: getattr(value, name) for name in value.__dataclass_fields__}
    if isinstance(value, Mapping) and value and len(path) < MAX_STEPS:
        for key, own in value.items():
            yield from _paths(own, (*path, key))
    elif isinstance(value, LISTS) and EACH not in path:
        yield (*path, EACH)
        for own in islice(value, ELEMENTS_SEEN):
            yield from _paths(own, (*path, EACH))
    else:
        yield path
