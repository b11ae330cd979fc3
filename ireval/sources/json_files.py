"""Telling the kinds of JSON apart, and reading one document or a record on each line."""

from __future__ import annotations

import json
import math
import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from ireval.errors import InputError, examples, quote
from ireval.sources.cells import as_numbers, from_list
from ireval.sources.files import BLOCK_BYTES, MAX_LINE_BYTES, Block, File, Origin
from ireval.sources.frames import (
    EACH,
    Path,
    arrow_column,
    arrow_type,
    as_lists,
    dotted,
    paths_in,
    picked,
)
from ireval.sources.table import Part, Table
from ireval.util import arrow, report_progress
from ireval.util.arrow import Column

MAX_JSON_BYTES = 1 << 30
MAX_DEPTH = 64
FEW_KEYS = 20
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
    if file.sheet is not None and file.start.lstrip().startswith(b"{"):
        return "object" if json_start(file).startswith(b"{") else "array"
    if re.match(rb"\s*\[\s*[\[\]{]", file.start):
        return "array"
    if not re.match(rb'\s*\{\s*["}]', file.start):
        return None
    start = next(file.chunks(MAX_LINE_BYTES)).partition(b"{")[2]
    first_line, rest = [*re.split(rb"[\r\n]+", start, maxsplit=1), b""][:2]
    is_flat = re.match(rb"\s*%s\s*:\s*[^\s{\[]" % STRING, first_line)
    is_whole = first_line.rstrip().endswith(b"}")
    return "lines" if is_whole and (is_flat or rest.lstrip().startswith(b"{")) else "object"


def json_start(file: File) -> bytes:
    """The first bytes of the document, or of the part that `FILE#KEY` names."""
    return file.start if file.sheet is None else read_text(file)[:1000].encode()


def read_document(file: File) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise file.origin.error(f"{quote(key)} is given twice in {quote(members)}")
        return members

    with decoding(file):
        return json.loads(read_text(file), object_pairs_hook=without_repeats)


def advice_on_keys(file: File) -> str:
    """How to reach the data, if a document with a few keys has it under one of them."""
    members = list(islice(read_members(file), FEW_KEYS + 1))
    keys = [key for key, value in members if _holds_rows(value)]
    if not keys or len(members) > FEW_KEYS:
        return ""
    names = [f"{file.given}{'.' if file.sheet else '#'}{key}" for key in keys]
    return f" If the data is under one key, name it: {' or '.join(map(shlex.quote, names))}."


def _holds_rows(value: Any) -> bool:
    inside = value.values() if isinstance(value, Mapping) else value
    return isinstance(inside, Collection) and any(isinstance(own, Mapping | list) for own in inside)


def read_members(file: File) -> Iterator[tuple[str, Any]]:
    """The members of the top object, one at a time, so that they are never all in memory."""
    return ((key, value) for key, value, _ in _members(read_text(file), file))


def _members(text: str, file: File) -> Iterator[tuple[str, Any, slice]]:
    """Each key and value, and where that value stands."""
    import orjson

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

    with decoding(file):
        mark, position = after(["{"], 0)
        if text.startswith("}", position):
            mark, position = after(["}"], position)
        while mark != "}":
            after(['"'], position)
            key, position = decode(text, position)
            value, end = decode_value(start := after([":"], position)[1])
            mark, position = after([",", "}"], end)
            yield key, value, slice(start, end)
        after([""], position)


def read_text(file: File) -> str:
    # The size is found first, so that refusing a huge archive takes no memory.
    size = 0
    for chunk in file.chunks(BLOCK_BYTES):
        report_progress(f"{file.origin.name}: {(size := size + len(chunk)) >> 20:,} MB")
        if size > MAX_JSON_BYTES:
            raise file.origin.error(
                f"the JSON is larger than the limit of {MAX_JSON_BYTES >> 30} GiB. "
                "Use TREC text, JSON Lines or Parquet, which have no limit."
            )
    text = file.decode(b"".join(file.chunks(size))).removeprefix("\ufeff")
    return text if file.sheet is None else _under(file.sheet, text, file)


def _under(path: str, text: str, file: File) -> str:
    """The text of a key's value. Dots lead further in, unless a key has them."""
    places = [(key, place) for key, _, place in _members(text, file)]
    found = [own for own in places if own[0] == path]
    found = found or [own for own in places if path.startswith(f"{own[0]}.")]
    if len(found) != 1:
        keys = examples((key for key, _ in places), FEW_KEYS)
        raise file.origin.error(f"expected one key {quote(path)}. The keys are {keys}.")
    ((key, place),) = found
    return text[place] if key == path else _under(path[len(key) + 1 :], text[place], file)


@contextmanager
def decoding(file: File, first_line: int = 1) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        message = f"this is not valid JSON: {error.msg} at column {error.colno}"
        if error.msg == "Extra data" and error.lineno == 2 and error.pos > MAX_LINE_BYTES // 4:
            message += ". If it is JSON Lines, line 1 is longer than the limit of 1 MiB"
        raise Origin(file.origin.name).error(message, first_line + error.lineno - 1) from None
    except RecursionError:
        raise file.origin.error(f"the JSON nests deeper than the limit of {MAX_DEPTH}") from None
    except ValueError as error:
        if isinstance(error, InputError):
            raise
        raise file.origin.error(f"this is not usable JSON: {error}") from None


class JsonLines(Table):
    """A record on each line. The first lines give the names of the columns."""

    description = "JSON Lines"

    def __init__(self, file: File) -> None:
        self.file, self.origin = file, file.origin
        self.sample = [self._record(line.text, line.number) for line in file.head]
        self.paths = [path for path in paths_in(self.sample) if path]
        self.names = list(map(dotted, self.paths))
        self._first = [[picked(record, path) for record in self.sample] for path in self.paths]

    def first_values(self, position: int) -> list[Any]:
        return self._first[position]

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
        if self.refused_late:
            self._check_keys(block)
        table = _uniform_table(data, types)
        if table is None or len(table) != len(lines):
            lines = lines[[bool(text.strip()) for text in data.split(b"\n")[:-1]]]
            self.origin.skip("blank line", block.lines - len(lines))
        if table is not None and len(table) == len(lines):
            columns = {path: arrow_column(table[path[0]], path[1:]) for path in types}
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
        values = [picked(record, path) for _, record in records]
        cells = [
            self._as_text(each, path, kind, line)
            for (line, _), value in zip(records, values, strict=True)
            for each in ((value or ()) if EACH in path else [value])
        ]
        flat = from_list(cells, "value", self.origin).cast(arrow.TEXT)
        if kind == arrow.FLOAT:
            flat = arrow.from_numpy(as_numbers(flat), arrow.is_null(flat))
        return as_lists(flat, values) if EACH in path else flat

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
        if not arrow.matches(arrow.from_bytes(block.data), rf'(?i)"{self.refused_late}"\s*:')[0]:
            return
        for number, record in self._records(block):
            for key in record.keys() - known:
                if re.fullmatch(self.refused_late, key, re.IGNORECASE):
                    raise self.origin.error(f"the first lines lack {quote(key)}", number)

    def _record(self, text: str, number: int) -> dict[str, Any]:
        if _is_too_deep(text.encode()):
            raise self.origin.error(f"the JSON nests deeper than the limit of {MAX_DEPTH}", number)
        with decoding(self.file, number):
            record = json.loads(text)
        if not isinstance(record, dict):
            raise self.origin.error(f"expected a JSON object, but found {quote(text)}", number)
        return record


def _uniform_table(data: bytes, types: dict[Path, pa.DataType]) -> pa.Table | None:
    """The records, or None unless every line is strict JSON with values of these types."""
    from pyarrow import json as arrow_json

    schema = pa.schema(arrow_type(types))
    try:
        return arrow_json.read_json(
            pa.BufferReader(data),
            arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            arrow_json.ParseOptions(schema, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid:
        return None


def _is_too_deep(text: bytes) -> bool:
    siblings = text.count(b"}, {") or text.count(b"},{")  # which lead no deeper
    if text.count(b"{") + text.count(b"[") - siblings <= MAX_DEPTH:
        return False
    bare = np.frombuffer(re.sub(STRING, b"", text), np.uint8)
    steps = np.isin(bare, list(b"{[")).astype(np.int32) - np.isin(bare, list(b"}]"))
    return bool(steps.cumsum().max(initial=0) > MAX_DEPTH)
