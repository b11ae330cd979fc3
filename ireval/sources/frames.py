"""Tables that already have typed columns: frames, and records that may hold records and lists.

Nested values become flat columns with dotted names. A path leads from a record to one value, or
through `EACH` to a list of values. The lists within a list are joined into one.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import is_dataclass
from functools import partial, reduce
from itertools import chain, islice, repeat
from operator import attrgetter, iadd, methodcaller
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from ireval.errors import InputError, quote
from ireval.sources.cells import from_arrow, from_list, from_pandas, from_sequence, is_pandas
from ireval.sources.files import Origin
from ireval.sources.table import PART_ROWS, SAMPLE_ROWS, Part, Table
from ireval.util import arrow
from ireval.util import compute as pc
from ireval.util.arrays import offsets
from ireval.util.arrow import Column

Path: TypeAlias = tuple[Any, ...]

EACH = ...
MAX_STEPS = 8
ELEMENTS_SEEN = 5  # of each list, to find its fields
LIST_RECORDS = 2000  # in one part, since each may hold a whole ranking
LISTS = (list, tuple, np.ndarray, Set)

TUPLES_AT_ONCE = 20_000  # few enough to stay in the processor's cache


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
            if EACH in rest:
                return [own for each in elements for own in _or_empty(picked(each, rest))]
            return _of_each(elements, rest)
        value = value.get(step) if isinstance(value, Mapping) else getattr(value, str(step), None)
    return value


def _of_each(values: Any, path: Path) -> Any:
    """What a path leads to in each value. A step into plain dicts is taken for all at once."""
    while path and path[0] is not EACH and set(map(type, values)) == {dict}:
        values, path = list(map(dict.get, values, repeat(path[0]))), path[1:]
    return [picked(each, path) for each in values] if path else values


def _or_empty(values: Any) -> Any:
    return () if values is None else values


def python_column(values: list[Any], path: Path, name: str, origin: Origin) -> Column:
    """The column that a path leads to in each of the values."""
    cells = _of_each(values, path)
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
    if is_list(kind):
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
    if EACH in path[1:]:
        edges, flat = (
            offsets(arrow.to_numpy(flat.value_lengths().fill_null(0)))[edges],
            flat.flatten(),
        )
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
    elif hasattr(type(value), "model_fields"):  # pydantic's, as LangChain's and LlamaIndex's are
        value = vars(value)
    if isinstance(value, Mapping) and value and len(path) < MAX_STEPS:
        for key, own in value.items():
            yield from _paths(own, (*path, key))
    elif isinstance(value, LISTS) and len(path) < MAX_STEPS:
        yield (*path, EACH)
        for own in islice(value, ELEMENTS_SEEN):
            yield from _paths(own, (*path, EACH))
    else:
        yield path


class Field(NamedTuple):
    """A column: where it lies in a record, and a function that gives a slice of its rows."""

    path: Path
    read: Callable[[slice], Column]
    is_set: bool = False


class Columns(Table):
    """Rows are numbered from 0."""

    def __init__(
        self, origin: Origin, description: str, fields: list[Field], height: int, is_python: bool
    ) -> None:
        origin.unit = "row"
        self.origin, self.description, self.is_python = origin, description, is_python
        self.fields, self.height = fields, height
        self.paths = [field.path for field in fields]
        self.names = list(map(dotted, self.paths))
        self.unordered = [place for place, field in enumerate(fields) if field.is_set]

    def parts(
        self, wanted: Mapping[str, int], numbers: Collection[str] = ()
    ) -> Iterator[Callable[[], Part]]:
        has_lists = any(EACH in self.paths[place] for place in wanted.values())
        step = LIST_RECORDS if has_lists else PART_ROWS
        for start in range(0, self.height, step):
            yield partial(self._part, slice(start, min(start + step, self.height)), wanted)

    def first_values(self, position: int) -> list[Any]:
        with suppress(InputError):  # a column of odd objects matters only if it is used
            return list(self.fields[position].read(slice(0, SAMPLE_ROWS)).to_pylist())
        return []

    def _part(self, rows: slice, wanted: Mapping[str, int]) -> Part:
        columns = {key: self.fields[position].read(rows) for key, position in wanted.items()}
        return Part(columns, np.arange(rows.start, rows.stop))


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

    def first_values(self, position: int) -> list[Any]:
        return self._cells(self.rows[:SAMPLE_ROWS])[position :: len(self.names)]

    def _part(self, start: int, wanted: Mapping[str, int]) -> Part:
        rows, width = self.rows[start : start + TUPLES_AT_ONCE], len(self.names)
        cells = self._cells(rows)
        columns = {
            key: from_list(cells[place::width], f"value of column {place}", self.origin)
            for key, place in wanted.items()
        }
        return Part(columns, np.arange(start, start + len(rows)))

    def _cells(self, rows: list[Any]) -> list[Any]:
        """Row after row. One pass over them takes half as long as a pass for each column."""
        try:
            if set(map(len, rows)) != {len(self.names)}:
                raise TypeError("they differ in length")
        except TypeError as error:
            raise _uneven(error, self.origin) from None
        return reduce(iadd, map(list, rows) if isinstance(rows[0], np.ndarray) else rows, [])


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


def from_memory(source: Any, origin: Origin) -> Table:
    """A frame, a mapping of columns, or records: tuples, named tuples, dataclasses or dicts."""
    if is_pandas(source):
        return _from_pandas(source, origin)
    if is_arrow_table(source):
        table = to_arrow_table(source, origin)
        fields = chain.from_iterable(map(_arrow_fields, table.column_names, table.columns))
        return Columns(origin, "table", list(fields), len(table), is_python=False)
    if isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind in "biuf":
        columns = [Field((place,), partial(_from_array, own)) for place, own in enumerate(source.T)]
        return Columns(origin, "array", columns, len(source), is_python=False)
    if isinstance(source, np.ndarray) and source.dtype.names:
        source = {name: source[name].tolist() for name in source.dtype.names}
    if isinstance(source, Mapping):
        return _from_mapping(source, origin)
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise origin.error(
            f"expected a path, a frame, a dict or records, but found {quote(source)}"
        )
    return _from_records(source if type(source) is list else list(source), origin)


def _from_array(values: Any, rows: slice) -> Column:
    if hasattr(values, "mask"):
        return from_sequence(values[rows], "the array")
    return from_arrow(arrow.from_numpy(values[rows]))


def _arrow_fields(name: Any, values: Any) -> list[Field]:
    def read(path: Path, rows: slice) -> Column:
        return arrow_column(values[rows], path)

    return [Field((name, *path), partial(read, path)) for path in arrow_paths(values.type)]


def _python_fields(name: Any, values: Callable[[slice], list[Any]], origin: Origin) -> list[Field]:
    def read(path: Path, rows: slice) -> Column:
        return python_column(values(rows), path, dotted((name, *path)), origin)

    first = values(slice(0, SAMPLE_ROWS))
    is_set = any(isinstance(value, set | frozenset) for value in first)
    return [Field((name, *path), partial(read, path), is_set) for path in paths_in(first)]


def _from_pandas(frame: Any, origin: Origin) -> Columns:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    fields = [
        field for name, cells in frame.items() for field in _pandas_fields(name, cells, origin)
    ]
    return Columns(origin, "pandas frame", fields, len(frame), is_python=False)


def _pandas_fields(name: Any, cells: Any, origin: Origin) -> list[Field]:
    if hasattr(cells.dtype, "pyarrow_dtype"):
        return _arrow_fields(name, pa.array(cells))
    if cells.dtype == object:
        fields = _python_fields(name, lambda rows: cells.iloc[rows].tolist(), origin)
        if fields[0].path != (name,):
            return fields
    return [Field((name,), lambda rows: from_pandas(cells.iloc[rows], origin))]


def _from_mapping(source: Mapping[Any, Any], origin: Origin) -> Columns:
    if any(isinstance(cells, str) or not isinstance(cells, Iterable) for cells in source.values()):
        raise origin.error("each value must be a column: a list or an array")
    columns = [
        cells.to_dict() if is_pandas(cells, "Series") and cells.index.is_unique else cells
        for cells in source.values()
    ]
    indexes = [cells.keys() for cells in columns if isinstance(cells, Mapping)]
    if any(index != indexes[0] for index in indexes):
        raise origin.error("the columns have different indexes")
    lists = [
        [cells[key] for key in indexes[0]] if isinstance(cells, Mapping) else list(cells)
        for cells in columns
    ]
    if len(heights := set(map(len, lists))) != 1:
        raise origin.error(f"the columns must have one length, but have {sorted(heights)}")
    fields = [
        field
        for name, cells in zip(source, lists, strict=True)
        for field in _python_fields(name, cells.__getitem__, origin)
    ]
    return Columns(origin, "columns", fields, heights.pop(), is_python=True)


def _from_records(records: list[Any], origin: Origin) -> Table:
    if not records:
        raise origin.error("there are no rows")
    first = records[0]
    getters: dict[Any, Callable[[Any], Any]]
    if isinstance(first, Mapping):
        if odd := [kind for kind in set(map(type, records)) if not issubclass(kind, Mapping)]:
            raise _uneven(TypeError(f"one is of the type {odd[0].__name__}"), origin)
        names = chain.from_iterable(records)
        getters = {name: methodcaller("get", name) for name in dict.fromkeys(names)}
    elif dataclasses.is_dataclass(first) or hasattr(first, "_fields"):
        declared = getattr(first, "_fields", None) or first.__dataclass_fields__
        getters = {name: attrgetter(name) for name in declared}
    elif isinstance(first, tuple | list | np.ndarray):
        return Tuples(records, origin)
    else:
        raise origin.error(f"each row must be a tuple or a dict, but found {quote(first)}")

    def values(name: Any, rows: slice) -> list[Any]:
        try:
            return list(map(getters[name], records[rows]))
        except (AttributeError, LookupError, TypeError) as error:
            raise _uneven(error, origin) from None

    fields = [
        field for name in getters for field in _python_fields(name, partial(values, name), origin)
    ]
    return Columns(origin, "records", fields, len(records), is_python=True)


def _uneven(error: Exception, origin: Origin) -> InputError:
    return origin.error(f"every row must have the fields of the first: {error}")
