"""JSON with one record on each line."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ireval.errors import quote
from ireval.sources import nesting
from ireval.sources.cells import as_numbers, from_list
from ireval.sources.files import Block, File
from ireval.sources.json_text import MAX_DEPTH, STRING, Members, decoding
from ireval.sources.nesting import EACH, Path, dotted
from ireval.sources.table import Part, Table
from ireval.util import arrow
from ireval.util.arrow import Column


class JsonLines(Table):
    """A record on each line. The first lines give the names of the columns."""

    description = "JSON Lines"

    def __init__(self, file: File) -> None:
        self.file, self.origin = file, file.origin
        self.sample = [self._record(line.text, line.number) for line in file.head]
        self.paths = [path for path in nesting.paths_in(self.sample) if path]
        self.names = list(map(dotted, self.paths))

    def first_values(self, position: int) -> list[Any]:
        return [nesting.picked(record, self.paths[position]) for record in self.sample]

    def parts(
        self, wanted: Mapping[str, int], numbers: Collection[str] = ()
    ) -> Iterator[Callable[[], Part]]:
        paths = {key: self.paths[position] for key, position in wanted.items()}
        types = {self.paths[position]: self._type(position) for position in wanted.values()}
        return (partial(self._part, block, paths, types, numbers) for block in self.file.blocks())

    def _type(self, position: int) -> pa.DataType:
        values = self.first_values(position)
        if EACH in self.paths[position]:
            values = [each for own in values for each in own or ()]
        kinds = set(map(type, values)) - {type(None)}
        if float in kinds and str not in kinds:
            return arrow.FLOAT
        if kinds == {int}:
            return arrow.INTEGER
        return pa.bool_() if kinds == {bool} else arrow.TEXT

    def _part(
        self,
        block: Block,
        paths: dict[str, Path],
        types: dict[Path, pa.DataType],
        numbers: Collection[str],
    ) -> Part:
        data, lines = block.data, np.arange(block.first_line, block.first_line + block.lines)
        # Deep nesting would overflow the parser's stack.
        if data.count(b"{") + data.count(b"[") > block.lines + MAX_DEPTH:
            for number, text in enumerate(data.split(b"\n"), block.first_line):
                self._check_depth(text, number)
        if self.refuses_new_columns:
            self._check_keys(block)
        table = _uniform_table(data, types)
        if table is None or len(table) != len(lines):
            lines = lines[[bool(text.strip()) for text in data.split(b"\n")[:-1]]]
            self.origin.skip("blank line", block.lines - len(lines))
        if table is not None and len(table) == len(lines):
            columns = {path: nesting.arrow_column(table[path[0]], path[1:]) for path in types}
        else:
            records = list(self._records(block, {path[0] for path in types}))
            columns = {
                path: self._mixed_column(records, path, kind) for path, kind in types.items()
            }
        cells = {key: columns[path] for key, path in paths.items()}
        for key, path in paths.items():
            if key not in numbers and EACH not in path and types[path] != arrow.FLOAT:
                cells[key] = cells[key].cast(arrow.TEXT)
        return Part(cells, lines)

    def _mixed_column(
        self, records: list[tuple[int, Any]], path: Path, kind: pa.DataType
    ) -> Column:
        """A column of lines that Arrow refuses, for mixed types, NaN or a fault."""
        values = [nesting.picked(record, path) for _, record in records]
        cells = [
            self._as_text(each, path, kind, line)
            for (line, _), value in zip(records, values, strict=True)
            for each in ((value or ()) if EACH in path else [value])
        ]
        flat = from_list(cells, "value", self.origin).cast(arrow.TEXT)
        if kind == arrow.FLOAT:
            flat = arrow.from_numpy(as_numbers(flat), arrow.is_null(flat))
        return nesting.as_lists(flat, values) if EACH in path else flat

    def _as_text(self, value: Any, path: Path, kind: pa.DataType, line: int) -> str | None:
        name = quote(dotted(path))
        if isinstance(value, list | dict):
            raise self.origin.error(f"{name} must hold one value, not a list or an object", line)
        if kind == arrow.FLOAT and not isinstance(value, int | float | None):
            raise self.origin.error(f"{name} must be a number, but found {quote(value)}", line)
        if kind != arrow.FLOAT and isinstance(value, float):
            if not math.isfinite(value):
                raise self.origin.error(f"{name} cannot be {value}", line)
            value = int(value) if value.is_integer() and abs(value) < 2**53 else value
        return value if value is None or isinstance(value, str) else json.dumps(value)

    def _records(self, block: Block, used: Collection[str] = ()) -> Iterator[tuple[int, Any]]:
        for number, text in enumerate(block.data.decode().split("\n"), block.first_line):
            if not text.strip():
                continue
            record = self._record(text, number)
            for key in used:
                is_suspect = text.count(json.dumps(key)) > 1
                if is_suspect and list(json.loads(text, object_pairs_hook=Members)).count(key) > 1:
                    raise self.origin.error(f"{quote(key)} is given twice", number)
            yield number, record

    def _check_keys(self, block: Block) -> None:
        known = {path[0] for path in self.paths}
        for number, record in self._records(block):
            if new := record.keys() - known:
                raise self.origin.error(f"the first lines lack {quote(min(new))}", number)

    def _record(self, text: str, number: int) -> dict[str, Any]:
        self._check_depth(text.encode(), number)
        with decoding(self.file, number):
            record = json.loads(text)
        if not isinstance(record, dict):
            raise self.origin.error(f"expected a JSON object, but found {quote(text)}", number)
        return record

    def _check_depth(self, text: bytes, number: int) -> None:
        if _is_too_deep(text):
            raise self.origin.error(f"the JSON nests deeper than the limit of {MAX_DEPTH}", number)


def _uniform_table(data: bytes, types: dict[Path, pa.DataType]) -> pa.Table | None:
    """The records, or None unless every line is strict JSON with values of these types."""
    from pyarrow import json as arrow_json

    schema = pa.schema(nesting.arrow_type(types))
    try:
        return arrow_json.read_json(
            pa.BufferReader(data),
            arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            arrow_json.ParseOptions(schema, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid:
        return None


def _is_too_deep(text: bytes) -> bool:
    if text.count(b"{") + text.count(b"[") <= MAX_DEPTH:
        return False
    bare = np.frombuffer(re.sub(STRING, b"", text), np.uint8)
    steps = np.isin(bare, list(b"{[")).astype(np.int32) - np.isin(bare, list(b"}]"))
    return bool(steps.cumsum().max(initial=0) > MAX_DEPTH)
