"""Choosing the reader for a source."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from itertools import islice
from typing import Any

from ireval.loaders.nested import NestedReader
from ireval.loaders.reading import Reader, TableReader
from ireval.loaders.roles import Columns, Kind, names_a_pair
from ireval.loaders.tables import open_layout
from ireval.sources.files import is_file, open_file
from ireval.sources.json_text import json_kind, read_members
from ireval.sources.origin import Origin


def open_reader(source: Any, kind: Kind, columns: Columns) -> Reader:
    if is_file(source):
        source = file = open_file(source)
        if columns is None and json_kind(file) == "object":
            return NestedReader(partial(read_members, file), file.origin, "nested JSON", kind)
    elif isinstance(source, Mapping) and columns is None and not _holds_columns(source, kind):
        return NestedReader(source.items, Origin(f"the {kind}"), "nested dicts", kind)
    return TableReader(open_layout(source, kind, columns), kind)


def _holds_columns(source: Mapping[Any, Any], kind: Kind) -> bool:
    """Whether the keys are a table's column names, as in `frame.to_dict()`, and not queries."""
    names = [key for key in islice(source, 20) if isinstance(key, str) and not key[-1:].isdigit()]
    return names_a_pair(names, kind)
