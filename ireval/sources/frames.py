"""Tables that already have typed columns: frames and records."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial, reduce
from itertools import chain
from operator import attrgetter, iadd, methodcaller
from typing import Any

import numpy as np
import pyarrow as pa

from ireval.errors import quote
from ireval.sources.cells import from_arrow, from_list, from_pandas, is_pandas
from ireval.sources.origin import Origin
from ireval.sources.table import PART_ROWS, Part, Table
from ireval.util import arrow
from ireval.util.arrow import Column

TUPLES_AT_ONCE = 20_000  # few enough to stay in the processor's cache


class Columns(Table):
    """`column(position, rows)` gives a slice of one column. Rows are numbered from 0."""

    def __init__(
        self,
        origin: Origin,
        description: str,
        names: Iterable[object],
        height: int,
        column: Callable[[int, slice], Column],
    ) -> None:
        origin.unit = "row"
        self.origin, self.description, self.names = origin, description, list(map(str, names))
        self.height, self.column = height, column

    def parts(
        self, wanted: Mapping[str, int], numbers: Collection[str] = ()
    ) -> Iterator[Callable[[], Part]]:
        return (partial(self._part, start, wanted) for start in range(0, self.height, PART_ROWS))

    def _part(self, start: int, wanted: Mapping[str, int]) -> Part:
        rows = slice(start, min(start + PART_ROWS, self.height))
        columns = {key: self.column(position, rows) for key, position in wanted.items()}
        return Part(columns, np.arange(rows.start, rows.stop))


def from_memory(source: Any, origin: Origin) -> Table:
    """A frame, a mapping of columns, or records: tuples, named tuples, dataclasses or dicts."""
    if is_pandas(source):
        return _from_pandas(source, origin)
    if is_arrow_table(source):
        table = to_arrow_table(source, origin)
        return Columns(
            origin,
            "table",
            table.column_names,
            len(table),
            lambda i, rows: from_arrow(table[i][rows]),
        )
    if isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind in "biuf":
        names = range(source.shape[1])
        return Columns(
            origin,
            "array",
            names,
            len(source),
            lambda i, rows: from_arrow(arrow.from_numpy(source[rows, i])),
        )
    if isinstance(source, np.ndarray) and source.dtype.names:
        source = {name: source[name].tolist() for name in source.dtype.names}
    if isinstance(source, Mapping):
        return _from_mapping(source, origin)
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise origin.error(
            f"expected a path, a frame, a dict or records, but found {quote(source)}"
        )
    return _from_records(source if type(source) is list else list(source), origin)


class PythonColumns(Columns):
    is_python = True


class Tuples(Table):
    """Rows of values without names, numbered from 0."""

    description = "records"
    is_python = True

    def __init__(self, rows: list[Any], origin: Origin) -> None:
        origin.unit = "row"
        self.rows, self.origin, self.names = rows, origin, [""] * len(rows[0])

    def parts(
        self, wanted: Mapping[str, int], numbers: Collection[str] = ()
    ) -> Iterator[Callable[[], Part]]:
        starts = range(0, len(self.rows), TUPLES_AT_ONCE)
        return (partial(self._part, start, wanted) for start in starts)

    def _part(self, start: int, wanted: Mapping[str, int]) -> Part:
        rows, width = self.rows[start : start + TUPLES_AT_ONCE], len(self.names)
        try:
            if set(map(len, rows)) != {width}:
                raise TypeError("they differ in length")
        except TypeError as error:
            raise self.origin.error(
                f"every row must have the fields of the first: {error}"
            ) from None
        # One pass over the rows takes half as long as a pass for each column.
        cells: list[Any] = reduce(iadd, rows, [])
        columns = {
            key: from_list(cells[place::width], f"value of column {place}", self.origin)
            for key, place in wanted.items()
        }
        return Part(columns, np.arange(start, start + len(rows)))


def is_arrow_table(source: object) -> bool:
    """Whether this hands over its rows through Arrow, as polars, DuckDB and pyarrow do."""
    if is_pandas(source) or is_pandas(source, "Series"):
        return False
    return hasattr(type(source), "__arrow_c_stream__") or hasattr(type(source), "collect_schema")


def to_arrow_table(source: Any, origin: Origin) -> pa.Table:
    """All the rows of a stream, which may give them only once, or of a lazy frame."""
    if not hasattr(type(source), "__arrow_c_stream__"):
        source = source.collect()
    try:
        return pa.RecordBatchReader.from_stream(source).read_all()
    except pa.ArrowException as error:
        raise origin.error(f"expected a table with named columns ({error})") from None


def _from_pandas(frame: Any, origin: Origin) -> Columns:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [cells for _, cells in frame.items()]
    return Columns(
        origin,
        "pandas frame",
        frame.columns,
        len(frame),
        lambda i, rows: from_pandas(columns[i].iloc[rows], origin),
    )


def _from_mapping(source: Mapping[Any, Any], origin: Origin) -> Columns:
    if not all(
        isinstance(cells, Iterable) and not isinstance(cells, str) for cells in source.values()
    ):
        raise origin.error("each value must be a column: a list or an array")
    names = list(source)
    columns = [
        c.to_dict() if is_pandas(c, "Series") and c.index.is_unique else c for c in source.values()
    ]
    keyed = [c for c in columns if isinstance(c, Mapping)]
    if any(c.keys() != keyed[0].keys() for c in keyed):
        raise origin.error("the columns have different indexes")
    lists = [[c[key] for key in keyed[0]] if isinstance(c, Mapping) else list(c) for c in columns]
    if len(heights := set(map(len, lists))) != 1:
        raise origin.error(f"the columns must have one length, but have {sorted(heights)}")
    return PythonColumns(
        origin,
        "columns",
        names,
        heights.pop(),
        lambda i, rows: from_list(lists[i][rows], f"value of {quote(names[i])}", origin),
    )


def _from_records(records: list[Any], origin: Origin) -> Table:
    if not records:
        raise origin.error("there are no rows")
    first = records[0]
    getters: list[Callable[[Any], Any]]
    if isinstance(first, Mapping):
        names = list(
            dict.fromkeys(chain.from_iterable(r for r in records if isinstance(r, Mapping)))
        )
        getters = [methodcaller("get", name) for name in names]
    elif dataclasses.is_dataclass(first) or hasattr(first, "_fields"):
        names = list(getattr(first, "_fields", None) or first.__dataclass_fields__)
        getters = list(map(attrgetter, names))
    elif isinstance(first, tuple | list | np.ndarray):
        return Tuples(records, origin)
    else:
        raise origin.error(f"each row must be a tuple or a dict, but found {quote(first)}")

    def column(position: int, rows: slice) -> Column:
        try:
            cells = list(map(getters[position], records[rows]))
        except (AttributeError, LookupError, TypeError) as error:
            raise origin.error(f"every row must have the fields of the first: {error}") from None
        return from_list(cells, f"value of {quote(names[position])}", origin)

    return PythonColumns(origin, "records", names, len(records), column)
