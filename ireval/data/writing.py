"""Qrels and runs back to files, without loss."""

from __future__ import annotations

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pyarrow as pa
from xopen import xopen

from ireval.data.rows import Rows
from ireval.errors import InputError, check_choice, count, examples, note, quote
from ireval.output.exact import IDS, as_csv, as_tsv, json_records, separated
from ireval.output.saving import whole_file
from ireval.typing import FileFormat, FilePath, choices
from ireval.util import arrow, cached_property
from ireval.util.arrays import Array, Floats
from ireval.util.tables import (
    Frame,
    columns_of,
    numbers,
    to_pandas,
)
from ireval.util.threads import in_threads

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

WRITTEN_AT_ONCE = 200_000
UNFIT_FOR_TABLES = r"^$|^[\s\pZ]|[\s\pZ]$|[\x00-\x08\x0a-\x1f\x85\x{feff}]"
UNFIT_FOR_TREC = "^$|[\\x00- \ufeff]"
NAME = re.compile(r"(?:\.(jsonl?|parquet|[ct]sv))?(?:\.(gz|bz2|xz|zst))?$")


class Writable(ABC):
    """What qrels and runs share: going back to frames, dicts and files."""

    __iter__ = None  # iterate over `queries`, or over a frame

    @property
    @abstractmethod
    def name(self) -> str:
        """The name in tables and messages."""

    @abstractmethod
    def _batches(self) -> Iterable[Rows]:
        """All the rows, with each query in one group."""

    @abstractmethod
    def _one_query(self, rows: Rows) -> dict[str, float]:
        """One query's rows as `{document: number}`."""

    @property
    def queries(self) -> list[str]:
        """The ids of the queries."""
        return list(self._places)

    def __contains__(self, query: object) -> bool:
        return str(query) in self._places

    def __getitem__(self, query: str | int) -> dict[str, float]:
        batch, group = self._places[str(query)]
        rows = next(islice(self._batches(), batch, None))
        return self._one_query(rows.slice_groups(group, group + 1))

    @cached_property
    def _places(self) -> dict[str, tuple[int, int]]:
        return {
            query: (batch, group)
            for batch, rows in enumerate(self._batches())
            for group, query in enumerate(rows.queries.to_list())
        }

    @abstractmethod
    def to_arrow(self) -> Frame:
        """A pyarrow table with a row for each document of each query."""

    @abstractmethod
    def to_dict(self) -> dict[str, dict[str, float]]:
        """`{query: {document: number}}`."""

    @abstractmethod
    def _trec_fields(self) -> Iterator[Frame]:
        """The rows in batches, with a column for each field of TREC text."""

    @abstractmethod
    def _as_dicts(self) -> dict[str, dict[str, float]] | None:
        """Nested dicts, if they hold all that matters."""

    def _note_empty_queries(self) -> None:
        """Say that queries without documents are lost, since no row stands for them."""
        empty = [
            rows.queries[int(group)]
            for rows in self._batches()
            for group in np.flatnonzero(rows.sizes == 0)
        ]
        if empty:
            note(
                f"{self.name}: {count(len(empty), 'query')} without documents will be missing when "
                f"this is read back, which can change a mean: {examples(empty)}"
            )

    def to_pandas(self) -> pd.DataFrame:
        """A pandas frame with a row for each document of each query, as in `to_arrow`."""
        return to_pandas(self.to_arrow())

    def to_polars(self) -> pl.DataFrame:
        """A polars frame with the columns of `to_arrow`. This needs polars to be installed."""
        import polars as pl

        return pl.DataFrame(self.to_arrow())

    def to_trec(self) -> str:
        """TREC text. An id that it cannot hold is an error."""
        self._note_empty_queries()
        return b"".join(self._trec_text()).decode()

    def write(self, path: FilePath, format: FileFormat | None = None) -> None:
        """Save to a file, whole or not at all.

        Parameters
        ----------
        path : path
            A name that ends in .gz, .bz2, .xz or .zst is compressed.
        format : {"trec", "csv", "tsv", "json", "jsonl", "parquet"}, optional
            By default as the extension says, or else TREC text. In CSV, an apostrophe goes before
            an id that a spreadsheet would alter, such as `007`, and ireval reads it back without.

        Examples
        --------
        >>> import ireval
        >>> ireval.read_run("runs/news/bm25.txt").write("bm25.parquet")
        >>> ireval.read_run("bm25.parquet")
        <Run 'bm25': 40 queries, 2,000 documents>
        """
        extensions = NAME.search(os.fspath(path).lower())
        assert extensions
        chosen = format or extensions[1] or "trec"
        check_choice("format", chosen, choices(FileFormat))
        with whole_file(path) as stream:
            if extensions[2]:
                with xopen(stream, "wb", threads=0, format=extensions[2]) as packed:
                    self._write(packed, chosen)
            else:
                self._write(stream, chosen)

    def _write(self, stream: BinaryIO, format: str) -> None:
        if format == "json" and (dicts := self._as_dicts()) is not None:
            stream.write(json.dumps(dicts, ensure_ascii=False).encode())
            return
        self._note_empty_queries()
        if format == "trec":
            stream.writelines(self._trec_text())
        elif format in ("csv", "tsv"):
            table = self._table()
            _require_fit_for_table(table)
            as_text = partial(as_csv if format == "csv" else as_tsv, ids=IDS)
            for place, text in enumerate(in_threads(as_text, _parts(table) or [table])):
                stream.write((text.partition("\n")[2] if place else text).encode())
        elif format == "json":
            stream.write(json.dumps(self._table().to_pylist(), ensure_ascii=False).encode())
        elif format == "jsonl":
            table = self._table()
            if "score" in table.column_names and np.isinf(numbers(table, "score")).any():
                raise InputError("JSON Lines cannot hold an infinite score. Write another format.")
            stream.writelines(in_threads(partial(json_records, end="\n"), _parts(table)))
        else:
            import pyarrow.parquet as pq

            pq.write_table(self._table(), content := pa.BufferOutputStream(), compression="zstd")
            stream.write(content.getvalue())

    def _table(self) -> Frame:
        """The rows to write."""
        return self.to_arrow()

    def _trec_text(self) -> Iterator[bytes]:
        parts = (part for fields in self._trec_fields() for part in _parts(fields))
        return in_threads(_trec_lines, parts)


def _parts(table: Frame) -> list[Frame]:
    return [
        table[start : start + WRITTEN_AT_ONCE] for start in range(0, len(table), WRITTEN_AT_ONCE)
    ]


def _require_fit_for_table(table: Frame) -> None:
    """Refuse ids that would not be read back as they are."""
    for name in IDS:
        ids = arrow.plain(table[name])
        if odd := arrow.where(ids, arrow.matches(ids, UNFIT_FOR_TABLES)).to_pylist():
            raise InputError(
                f"a table cannot hold the {name} {quote(odd[0])}: it is empty, starts or ends with "
                "a blank, or has a control character. Write JSON or Parquet."
            )


def _trec_lines(fields: Frame) -> bytes:
    columns = columns_of(fields)
    for name, column in columns.items():
        if column.type != arrow.TEXT:
            continue
        unfit = UNFIT_FOR_TREC + "|^#" if name == "query_id" else UNFIT_FOR_TREC
        own = column if name == "doc_id" else column.unique()
        if odd := arrow.where(own, arrow.matches(own, unfit)).to_pylist():
            raise InputError(
                f"TREC text cannot hold the {name} {quote(odd[0])}: it is empty, has a blank "
                "or starts a comment. Write JSON or Parquet."
            )
    return separated(list(columns.values()), " ")


def tidy(values: Floats) -> Array:
    """Numbers as integers if they all are whole."""
    is_whole = bool(np.all((np.rint(values) == values) & (np.abs(values) < 2**53)))
    return values.astype(np.int64 if is_whole else np.float64)


def nested(rows: Rows, values: Array) -> dict[str, dict[str, float]]:
    docs, listed, edges = rows.docs.to_list(), values.tolist(), rows.edges.tolist()
    return {
        query: dict(zip(docs[start:stop], listed[start:stop], strict=True))
        for query, start, stop in zip(rows.queries.to_list(), edges[:-1], edges[1:], strict=True)
    }
