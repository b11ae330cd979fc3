"""Reading chunks and evidence, which have offsets or text in place of an id."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ireval.data.ids import TextIds
from ireval.data.rows import Rows
from ireval.errors import InputError, count, quote
from ireval.loaders.opening import open_text, with_text_lists
from ireval.loaders.reading import GradeMap, TableReader
from ireval.loaders.recognising import Header
from ireval.loaders.roles import NAMES, VALUE_ROLE, Kind, Layout, parse_columns
from ireval.sources.cells import as_ids, as_numbers
from ireval.sources.files import File, is_file, open_file
from ireval.sources.frames import EACH, LISTS, from_memory
from ireval.sources.json_files import json_kind, read_document
from ireval.sources.opening import Sample, first_row_table, open_source
from ireval.sources.table import Part, Table, plain
from ireval.typing import Columns, Match
from ireval.util import arrow
from ireval.util import compute as pc
from ireval.util.arrays import Bools, Ints

MAX_OFFSET = 1 << 36
TRIMMED = 4  # the most blanks that a cell of a text file is taken to have lost at its ends

TEXT = "text content pagecontent"
CHUNK_NAMES = NAMES | {
    "query_id": [NAMES["query_id"][0], "query question userinput topic", "id"],
    "doc_id": ["refdocid", *NAMES["doc_id"][:2], "source file filepath doc document"],
    "start": ["start startchar startindex startidx startcharidx startoffset charstart begin"],
    "end": ["end endchar endindex endidx endcharidx endoffset charend"],
    "text": [
        f"{TEXT} evidence referencecontexts groundtruthcontexts expectedtexts retrievedcontexts "
        "retrievedtexts retrievalcontext contexts chunks passages texts",
        "context chunk passage",
    ],
}
ANSWERS = [
    "answers goldanswers goldenanswers shortanswers answerstext",
    "reference references referenceanswer groundtruth groundtruths goldanswer expectedanswer",
    "answer text",
]
# One file may hold both, and neither must ever be scored as the other.
OF_QRELS = re.compile(r"relevant|gold|positive|negative|reference|truth|expected|evidence|answer")
OF_A_RUN = re.compile(r"retriev|predict|result|hit|^chunks|^ctxs|^contexts|^source_?nodes")
REJECTION = re.compile(r"(?i)no?|irrelevant|no[nt][ _-]?relevant")
OPTIONAL = {"qrels": ("relevance",), "run": ("score", "rank", "system")}


class ChunkHeader(Header):
    """The roles of spans, or of text. `anchor` is the one that each chunk must have of its own."""

    def __init__(
        self, sample: Sample, kind: Kind, stated: dict[str, str], mapped: bool, match: Match
    ) -> None:
        own = ("start", "end", "doc_id", "text") if match == "spans" else ("text",)
        self.anchor, self.needed = own[0], ("query_id", *own[:3])
        self.wanted, self.tiers = (*own, "query_id", *OPTIONAL[kind]), dict(CHUNK_NAMES)
        if match == "answers" and kind == "qrels":
            # Beside retrieved contexts, `answer` is what a model said.
            is_log = any(OF_A_RUN.search(name.lower()) for name in sample.names)
            self.tiers["text"] = ANSWERS[:2] if is_log else ANSWERS
        # The same option may serve several matches.
        unneeded = {"start", "end", "doc_id"} - set(own)
        stated = {role: name for role, name in stated.items() if role not in unneeded}
        super().__init__(sample, kind, stated, mapped)

    def _find(self, name: str) -> int:
        """A list of records stands for their text."""
        is_inside = name not in self.sample.names and f"{name}.text" in self.sample.names
        return super()._find(f"{name}.text" if is_inside else name)

    def _free(self, role: str) -> list[int]:
        free = super()._free(role)
        if role == "doc_id":  # which all the spans of a record may share
            free += [own for own in super()._free("system") if own not in free]
            return [place for place in free if not self._is_of_the_other(place)]
        if role != self.anchor:
            return free
        free = [place for place in free if not self._is_of_the_other(place)]
        in_lists = [own for own in free if self.sample.is_list(own) and self._has_name(own, role)]
        return in_lists or free

    def _could_be(self, role: str) -> list[int]:
        if role not in ("relevance", "score"):
            return []
        return [
            place
            for place in super()._could_be(role)
            if not (self._has_name(place, "start") or self._has_name(place, "end"))
        ]

    def _may_hold_grades(self) -> bool:
        """Evidence often has other facts beside it, so a column must look like grades."""
        columns, paths = self.sample.columns, self.sample.paths
        return bool(self._could_be("relevance")) or any(
            (self._is_verdict(place) and any(map(REJECTION.fullmatch, columns[place])))
            or (self._has_name(place, "relevance") and paths[place][-1] is not EACH)
            for place in self._free("relevance")
        )

    def _has_name(self, position: int, role: str) -> bool:
        return not self._spellings(position).isdisjoint(" ".join(self.tiers[role]).split())

    def _is_of_the_other(self, position: int) -> bool:
        name = self.sample.names[position].lower()
        if self.kind == "run":
            return bool(OF_QRELS.search(name)) and not OF_A_RUN.search(name)
        return "negative" in name or (bool(OF_A_RUN.search(name)) and not OF_QRELS.search(name))


class ChunkReader(TableReader):
    def rows_of(self, part: Part, rows: Rows) -> Rows:
        if "start" not in part.columns:
            return rows
        starts, ends = self._offsets(part, "start"), self._offsets(part, "end")
        if self.kind == "run":
            self._require(ends >= starts, part, "the end lies before the start")
        else:
            self._require(ends > starts, part, "the end must lie after the start")
        rows = replace(rows, starts=starts, ends=ends)
        if "text" in part.columns:
            texts = as_ids(part.columns["text"], "text", self.origin)
            self._require_length(part, texts, ends - starts)
            rows = replace(rows, texts=TextIds(texts.fill_null(arrow.scalar(""))))
        if self.kind == "run":
            return rows
        # As an id, each span is merged with its repeats and enters the qrels' fingerprint.
        first, last = (arrow.from_numpy(each).cast(arrow.TEXT) for each in (starts, ends))
        return replace(
            rows, docs=TextIds(arrow.joined(rows.docs.to_arrow(), ":", first, "-", last))
        )

    def _offsets(self, part: Part, role: str) -> Ints:
        values = as_numbers(part.columns[role])
        is_offset = (values >= 0) & (values < MAX_OFFSET) & (np.floor(values) == values)
        self._require(is_offset, part, f"the {role} must be a whole number of 0 or more")
        return values.astype(np.int64)

    def _require_length(self, part: Part, texts: arrow.Column, spans: Ints) -> None:
        lacking = spans - arrow.to_numpy(pc.utf8_length(texts).fill_null(0))
        allowed: Ints | int = 0
        if self.is_text:  # which also loses the CR of each line end
            allowed = TRIMMED + arrow.to_numpy(pc.count_substring(texts, "\n").fill_null(0))
        if (is_off := ((lacking < 0) | (lacking > allowed)) & ~arrow.is_null(texts)).any():
            row = int(is_off.argmax())
            raise self.origin.error(
                f"the offsets are {spans[row]:,} apart, but the text beside them has "
                f"{spans[row] - lacking[row]:,} characters. Offsets must count characters, not "
                "tokens or bytes, with the end excluded. Otherwise use --match text.",
                int(part.lines[row]),
            )

    def _require(self, holds: Bools, part: Part, message: str) -> None:
        if not holds.all():
            row = int(holds.argmin())
            start, end = (quote(part.columns[role][row].as_py()) for role in ("start", "end"))
            raise self.origin.error(f"{message}: {start} to {end}", int(part.lines[row]))


def open_chunks(
    source: Any, kind: Kind, columns: Columns | None, grades: GradeMap | None, match: Match
) -> ChunkReader:
    stated = parse_columns(columns)
    table, sample = with_text_lists(_open(source, kind, stated))
    try:
        if isinstance(stated, list):
            stated = _by_position(stated, len(sample.names), kind)
        layout: Layout = ChunkHeader(sample, kind, stated or {}, bool(grades), match).layout()
    except InputError as error:
        raise table.origin.error(f"with --match {match}, {error}", kind="layout") from None
    return ChunkReader(table, layout, kind, grades)


def _by_position(words: list[str], width: int, kind: Kind) -> dict[str, str]:
    """Each role's column by its number. A role that is not listed has none."""
    if len(words) != width:
        raise InputError(
            f"the {kind} columns name {count(len(words), 'column')}, but there are {width}. "
            "Write - for each one to skip."
        )
    if repeated := [word for word in words if word != "-" and words.count(word) > 1]:
        raise InputError(f"the {kind} columns name {repeated[0]} twice")
    listed = {role: str(place) for place, role in enumerate(words, 1) if role != "-"}
    return dict.fromkeys(("text", *OPTIONAL[kind]), "-") | listed


def _open(source: Any, kind: Kind, stated: Any) -> Table:
    def open_lines(file: File) -> Table:
        return open_text(file, kind, stated) if isinstance(stated, list) else first_row_table(file)

    if is_file(source) and json_kind(source := open_file(source)) == "object":
        return from_memory(_as_records(read_document(source), kind), source.origin)
    if isinstance(source, Mapping):
        source = _as_records(source, kind)
    return open_source(source, f"the {kind}", open_lines)


def _as_records(source: Mapping[Any, Any], kind: Kind) -> Any:
    """A record for each query of a dict, unless its keys name columns or one record's fields."""
    names = " ".join(CHUNK_NAMES["query_id"]).split()
    if asked := [key for key in source if plain(str(key)) in names]:
        return [source] if isinstance(source[asked[0]], str | int) else source
    return [record for query, own in source.items() for record in _records_of(query, own, kind)]


def _records_of(query: Any, value: Any, kind: Kind) -> Iterator[dict[str, Any]]:
    if isinstance(value, Mapping) and all(isinstance(own, Real) for own in value.values()):
        role = VALUE_ROLE[kind]
        yield from ({"query_id": query, "text": text, role: n} for text, n in value.items())
    elif isinstance(value, Mapping):
        yield {**value, "query_id": query}
    else:
        yield {"query_id": query, "text": value if isinstance(value, LISTS) else [value]}
