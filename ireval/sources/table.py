"""What every kind of table offers: named columns, read in parts."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ireval.errors import InputError, examples, quote, suggest
from ireval.sources.files import Origin
from ireval.typing import HashLines
from ireval.util import arrow
from ireval.util.arrays import Bools, Ints
from ireval.util.arrow import Column
from ireval.util.threads import in_threads

PART_ROWS = 200_000
SAMPLE_ROWS = 200


class Part(NamedTuple):
    """Consecutive rows of the wanted columns, and each row's line or row number."""

    columns: dict[str, Column]
    lines: Ints

    def where(self, keep: Bools) -> Part:
        if keep.all():
            return self
        columns = {key: arrow.where(cells, keep) for key, cells in self.columns.items()}
        return Part(columns, self.lines[keep])


@lru_cache(4096)
def plain(name: str) -> str:
    """A column name without the case, blanks and punctuation in which its spellings differ."""
    return re.sub(r"[\W_]+", "", name.casefold())


class Table(ABC):
    """Rows under `names`. A table without a header has an empty name for each column."""

    origin: Origin
    names: list[str]
    description: str
    paths: Sequence[tuple[Any, ...]] = ()  # where each column lies, if the records are nested
    unordered: Collection[int] = ()  # the columns of sets
    is_file = True
    hash_lines: HashLines | None = None  # in text that may have comments
    is_python = False  # Python's own objects, which threads could only take turns to read
    refuses_empty_rows = False  # where an empty row could be data
    refused_late = ""  # a pattern for names that must not first appear below the first rows
    empty_columns: Collection[int] = ()  # as far as the first rows show

    @abstractmethod
    def parts(
        self, wanted: Mapping[str, int], numbers: Collection[str] = ()
    ) -> Iterator[Callable[[], Part]]:
        """Jobs that each read a part: the columns at the `wanted` positions, under their keys.

        A column in `numbers` may come as numbers. The others keep their text or type.
        """

    def first_values(self, position: int) -> list[Any]:
        """A column's first values, in a table whose cells have types."""
        raise NotImplementedError

    def read(self, names: Sequence[str], numbers: Collection[str] = ()) -> Part:
        """Whole columns by name, with nulls for empty cells. Text comes as categories."""
        return self.read_at({name: self.position(name) for name in names}, numbers)

    def read_at(self, wanted: Mapping[str, int], numbers: Collection[str] = ()) -> Part:
        def read_part(job: Callable[[], Part]) -> Part:
            # Labels and ids repeat, so as categories they take a quarter of the memory.
            columns, lines = job()
            for key, cells in columns.items():
                if key not in numbers and cells.type == arrow.TEXT:
                    columns[key] = cells.dictionary_encode()
            return Part(columns, lines)

        parts = list(in_threads(read_part, self.parts(wanted, numbers)))
        if not any(len(part.lines) for part in parts):
            raise self.origin.error("the table has no rows")
        columns = {key: _joined([part.columns[key] for part in parts]) for key in wanted}
        return Part(columns, np.concatenate([part.lines for part in parts]))

    def named(self, names: str | Sequence[str]) -> list[str]:
        return split_names(self.names, names)

    def position(self, name: str) -> int:
        try:
            return find_column(self.names, name)
        except InputError as error:
            raise self.origin.error(str(error)) from None


def split_names(columns: Sequence[str], names: str | Sequence[str]) -> list[str]:
    """Column names from a list, in which commas also separate unless a column has that name."""
    given = [names] if isinstance(names, str) else list(map(str, names))
    return [
        each.strip() for name in given for each in ([name] if name in columns else name.split(","))
    ]


def find_column(columns: Sequence[str], name: str) -> int:
    """Where a column is. Its exact name wins over another spelling."""
    found = [place for place, own in enumerate(columns) if own == name] or [
        place for place, own in enumerate(columns) if plain(own) == plain(name) != ""
    ]
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named {quote(name)}. Rename one.")
    if not found and any(own.startswith(f"{name}.") for own in columns):
        raise InputError(
            f"{quote(name)} holds objects, so name one of their fields. If their keys are "
            "documents, give nested dicts instead: {query: {document: number}}."
        )
    if not found:
        raise InputError(
            f"no column is named {quote(name)}. The columns are {examples(columns, 20)}."
            + suggest(name, columns)
        )
    return found[0]


def _joined(pieces: list[Column]) -> Column:
    """One part may hold a column as numbers and another as text."""
    if len({piece.type for piece in pieces}) > 1:
        pieces = list(map(arrow.plain, pieces))
        is_text = any(
            piece.type == arrow.TEXT and piece.null_count < len(piece) for piece in pieces
        )
        pieces = [
            piece.cast(arrow.TEXT if is_text else arrow.FLOAT, safe=False) for piece in pieces
        ]
    return arrow.as_column(pa.chunked_array(pieces).unify_dictionaries())
