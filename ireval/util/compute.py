"""A stand-in for `pyarrow.compute`, whose import takes an eighth of a small command's time.

That module writes the help of 300 functions as it loads, and an array's own `take`, `cast` and the
like load it too. The few functions that every command needs are called by name here. Asking for
any other loads it.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

import pyarrow as pa
from pyarrow._compute import CastOptions, SetLookupOptions, SortOptions, call_function


def cast(values: Any, kind: pa.DataType, safe: bool = True) -> Any:
    options = CastOptions.safe(kind) if safe else CastOptions.unsafe(kind)
    return call_function("cast", [values], options)


def dictionary_encode(values: Any) -> Any:
    return call_function("dictionary_encode", [values])


def equal(left: Any, right: Any) -> Any:
    return call_function("equal", [left, right])


def filter(values: Any, keep: Any) -> Any:
    return call_function("filter", [values, keep])


def is_in(values: Any, value_set: Any) -> Any:
    return call_function("is_in", [values], SetLookupOptions(value_set))


def not_equal(left: Any, right: Any) -> Any:
    return call_function("not_equal", [left, right])


def sort_indices(table: Any, sort_keys: list[tuple[str, str]]) -> Any:
    return call_function("sort_indices", [table], SortOptions(sort_keys))


def take(values: Any, rows: Any) -> Any:
    return call_function("take", [values, rows])


def __getattr__(name: str) -> Any:
    if name.startswith("_"):  # which `import` and `help` ask every module for
        raise AttributeError(name)
    return getattr(import_module("pyarrow.compute"), name)
