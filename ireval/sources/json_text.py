"""JSON: one document, or one record on each line."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ireval.errors import InputError, quote
from ireval.sources.cells import as_numbers, from_list
from ireval.sources.files import BLOCK_BYTES, MAX_LINE_BYTES, Block, File
from ireval.sources.origin import Origin
from ireval.sources.table import Part, Table
from ireval.util import arrow, progress
from ireval.util.arrow import Column

MAX_JSON_BYTES = 1 << 30
MAX_DEPTH = 64
STRING = rb'"(?:[^"\\]++|\\.)*+"'


class Members(Mapping[str, Any]):
    """A JSON object in which a repeated key comes again, with its own value."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        self.pairs = pairs

    def __len__(self) -> int:
        return len(self.pairs)

    def __iter__(self) -> Iterator[str]:
        return (key for key, _ in self.pairs)

    def __getitem__(self, key: str) -> Any:
        return dict(self.pairs)[key]

    def __repr__(self) -> str:
        return repr(dict(self.pairs))

    def values(self) -> Any:
        return [value for _, value in self.pairs]


def json_kind(file: File) -> str | None:
    """`lines`, `object`, `array`, or None for a file that is not JSON."""
    if re.match(rb"\s*\[\s*[\[\]{]", file.start):
        return "array"
    if not re.match(rb'\s*\{\s*["}]', file.start):
        return None
    start = next(file.chunks(MAX_LINE_BYTES)).partition(b"{")[2]
    first_line, rest = [*re.split(rb"[\r\n]+", start, maxsplit=1), b""][:2]
    is_flat = re.match(rb"\s*%s\s*:\s*[^\s{\[]" % STRING, first_line)
    is_whole = first_line.rstrip().endswith(b"}")
    return "lines" if is_whole and (is_flat or rest.lstrip().startswith(b"{")) else "object"


def read_document(file: File) -> Any:
    with _decoding(file):
        return json.loads(_text(file))


def read_members(file: File) -> Iterator[tuple[str, Any]]:
    """The members of the top object, one at a time, so that they are never all in memory."""
    import orjson

    text = _text(file)
    decode = json.JSONDecoder(object_pairs_hook=Members).raw_decode
    marks = re.compile(r"\s*(\S?)\s*")

    def after(allowed: list[str], position: int) -> tuple[str, int]:
        found = marks.match(text, position)
        assert found
        if found[1] not in allowed:
            expected = " or ".join(repr(mark) if mark else "the end" for mark in allowed)
            raise json.JSONDecodeError(f"Expecting {expected}", text, found.start(1))
        return found[1], found.end()

    def decode_value(start: int) -> tuple[Any, int]:
        # orjson is four times as fast, but hides a repeated key. Counting the quotes shows one.
        if text.startswith("{", start):
            with suppress(orjson.JSONDecodeError):
                value = orjson.loads(flat := text[start : text.find("}", start) + 1])
                if flat.count('"') == 2 * len(value):
                    return value, start + len(flat)
        return decode(text, start)

    with _decoding(file):
        mark, position = after(["{"], 0)
        if text.startswith("}", position):
            mark, position = after(["}"], position)
        while mark != "}":
            after(['"'], position)
            key, position = decode(text, position)
            value, position = decode_value(after([":"], position)[1])
            mark, position = after([",", "}"], position)
            yield key, value
        after([""], position)


class JsonLines(Table):
    """A record on each line. The first lines give the names of the columns."""

    description = "JSON Lines"

    def __init__(self, file: File) -> None:
        self.file, self.origin = file, file.origin
        self.sample = [self._record(line.text, line.number) for line in file.head]
        self.names = list({key: None for record in self.sample for key in record})

    def parts(
        self, wanted: Mapping[str, int], numbers: Collection[str] = ()
    ) -> Iterator[Callable[[], Part]]:
        names = {key: self.names[position] for key, position in wanted.items()}
        types = {name: self._type(name) for name in names.values()}
        return (partial(self._part, block, names, types, numbers) for block in self.file.blocks())

    def _type(self, name: str) -> pa.DataType:
        kinds = {type(record.get(name)) for record in self.sample} - {type(None)}
        if kinds & {list, dict}:
            raise self._not_one_value(name)
        if float in kinds and str not in kinds:
            return arrow.FLOAT
        if kinds == {int}:
            return arrow.INTEGER
        return pa.bool_() if kinds == {bool} else arrow.TEXT

    def _part(
        self,
        block: Block,
        names: dict[str, str],
        types: dict[str, pa.DataType],
        numbers: Collection[str],
    ) -> Part:
        data, lines = block.data, np.arange(block.first_line, block.first_line + block.lines)
        # Deep nesting would overflow the parser's stack.
        if data.count(b"{") + data.count(b"[") > block.lines + MAX_DEPTH:
            for number, text in enumerate(data.split(b"\n"), block.first_line):
                self._check_depth(text, number)
        if self.refuses_new_columns:
            self._check_keys(block)
        columns = _uniform_columns(data, types)
        if columns is None or len(next(iter(columns.values()))) != len(lines):
            lines = lines[[bool(text.strip()) for text in data.split(b"\n")[:-1]]]
        if columns is None or len(next(iter(columns.values()))) != len(lines):
            columns = self._mixed_columns(block, types)
        cells = {key: columns[name] for key, name in names.items()}
        for key, own in cells.items():
            if key not in numbers and own.type != arrow.FLOAT:
                cells[key] = own.cast(arrow.TEXT)
        return Part(cells, lines)

    def _mixed_columns(self, block: Block, types: dict[str, pa.DataType]) -> dict[str, Column]:
        """The columns of lines that Arrow refuses, for mixed types, NaN or a fault."""
        cells: dict[str, list[Any]] = {name: [] for name in types}
        for number, text in enumerate(block.data.decode().split("\n"), block.first_line):
            if not text.strip():
                continue
            record = self._record(text, number)
            keys = list(json.loads(text, object_pairs_hook=Members))
            for name, kind in types.items():
                value = record.get(name)
                if keys.count(name) > 1:
                    raise self.origin.error(f"{quote(name)} is given twice", number)
                if isinstance(value, list | dict):
                    raise self._not_one_value(name, number)
                if kind == arrow.FLOAT and not isinstance(value, int | float | None):
                    message = f"{quote(name)} must be a number, but found {quote(value)}"
                    raise self.origin.error(message, number)
                if kind != arrow.FLOAT and isinstance(value, float):
                    if not math.isfinite(value):
                        raise self.origin.error(f"{quote(name)} cannot be {value}", number)
                    value = int(value) if value.is_integer() and abs(value) < 2**53 else value
                is_kept = value is None or isinstance(value, str)
                cells[name].append(value if is_kept else json.dumps(value))
        texts = {
            name: from_list(own, "value", self.origin).cast(arrow.TEXT)
            for name, own in cells.items()
        }
        return {
            name: arrow.from_numpy(as_numbers(text), arrow.is_null(text))
            if types[name] == arrow.FLOAT
            else text
            for name, text in texts.items()
        }

    def _not_one_value(self, name: str, line: int | None = None) -> InputError:
        return self.origin.error(
            f"{quote(name)} must hold one value, not a list or an object", line
        )

    def _check_keys(self, block: Block) -> None:
        for number, text in enumerate(block.data.decode().split("\n"), block.first_line):
            for key in self._record(text, number).keys() - self.names if text.strip() else ():
                raise self.origin.error(f"the first lines lack {quote(key)}", number)

    def _record(self, text: str, number: int) -> dict[str, Any]:
        self._check_depth(text.encode(), number)
        with _decoding(self.file, number):
            record = json.loads(text)
        if not isinstance(record, dict):
            raise self.origin.error(f"expected a JSON object, but found {quote(text)}", number)
        return record

    def _check_depth(self, text: bytes, number: int) -> None:
        if _is_too_deep(text):
            raise self.origin.error(f"the JSON nests deeper than the limit of {MAX_DEPTH}", number)


def _uniform_columns(data: bytes, types: dict[str, pa.DataType]) -> dict[str, Column] | None:
    """The columns, or None unless every line is strict JSON with values of these types."""
    from pyarrow import json as arrow_json

    try:
        table = arrow_json.read_json(
            pa.BufferReader(data),
            arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            arrow_json.ParseOptions(pa.schema(types), unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid:
        return None
    return {name: arrow.as_column(table[name]) for name in types}


def _is_too_deep(text: bytes) -> bool:
    if text.count(b"{") + text.count(b"[") <= MAX_DEPTH:
        return False
    bare = np.frombuffer(re.sub(STRING, b"", text), np.uint8)
    steps = np.isin(bare, list(b"{[")).astype(np.int32) - np.isin(bare, list(b"}]"))
    return bool(steps.cumsum().max(initial=0) > MAX_DEPTH)


def _text(file: File) -> str:
    # The size is found first, so that refusing a huge archive takes no memory.
    size = 0
    for chunk in file.chunks(BLOCK_BYTES):
        progress.report(f"{file.origin.name}: {(size := size + len(chunk)) >> 20:,} MB")
        if size > MAX_JSON_BYTES:
            raise file.origin.error(
                f"the JSON is larger than the limit of {MAX_JSON_BYTES >> 30} GiB. "
                "Use TREC text, JSON Lines or Parquet, which have no limit."
            )
    return file.decode(b"".join(file.chunks(size))).removeprefix("\ufeff")


@contextmanager
def _decoding(file: File, first_line: int = 1) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        message = f"this is not valid JSON: {error.msg} at column {error.colno}"
        raise Origin(file.origin.name).error(message, first_line + error.lineno - 1) from None
    except RecursionError:
        raise file.origin.error(f"the JSON nests deeper than the limit of {MAX_DEPTH}") from None
    except ValueError as error:
        if isinstance(error, InputError):
            raise
        raise file.origin.error(f"this is not usable JSON: {error}") from None
