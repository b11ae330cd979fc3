"""Qrels and runs back to files, without loss."""

from __future__ import annotations

import json
import os
import re
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import polars as pl
from xopen import xopen

from ireval.data.rows import Rows
from ireval.errors import InputError, check_choice, quote
from ireval.output.saving import whole_file
from ireval.util.arrays import Floats
from ireval.util.tables import (
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("trec", "json", "jsonl", "parquet")
NAME = re.compile(r"(?:\.(jsonl?|parquet|csv))?(?:\.(gz|bz2|xz|zst))?$")


class Writable(ABC):
    """What qrels and runs share: going back to frames, dicts and files."""

    @abstractmethod
    def to_polars(self) -> pl.DataFrame:
        """A row for each document of each query."""

    @abstractmethod
    def to_dict(self) -> dict[str, dict[str, float]]:
        """`{query: {document: number}}`."""

    @abstractmethod
    def _trec_fields(self) -> pl.DataFrame:
        """A column for each field of TREC text."""

    @abstractmethod
    def _fits_dicts(self) -> bool:
        """Whether nested dicts hold all that matters."""

    def to_pandas(self) -> pd.DataFrame:
        """A row for each document of each query."""
        return to_pandas(self.to_polars().to_arrow())

    def to_trec(self) -> str:
        """TREC text. An id that it cannot hold is an error."""
        fields = self._trec_fields()
        for name in fields.select(pl.col(pl.String)).columns:
            unfit = "^$|[\\x00- \ufeff]" + "|^#" * (name == "query_id")
            if len(odd := fields[name].filter(fields[name].str.contains(unfit))):
                raise InputError(
                    f"TREC text cannot hold the {name} {quote(odd[0])}: it is empty, has a blank "
                    "or starts a comment. Write JSON or Parquet."
                )
        return fields.write_csv(separator=" ", include_header=False, quote_style="never")

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write `trec`, `json`, `jsonl` or `parquet`, by default as the extension says.

        A name that ends in .gz, .bz2, .xz or .zst is compressed.
        """
        extensions = NAME.search(os.fspath(path).lower())
        assert extensions
        format = format or extensions[1] or "trec"
        check_choice("format", format, FORMATS)
        with whole_file(path) as stream:
            if extensions[2]:
                with xopen(stream, "wb", threads=0, format=extensions[2]) as packed:
                    self._write(packed, format)
            else:
                self._write(stream, format)

    def _write(self, stream: BinaryIO, format: str) -> None:
        if format == "trec":
            stream.write(self.to_trec().encode())
        elif format == "json":
            content: Any = self.to_dict() if self._fits_dicts() else self.to_polars().to_dicts()
            stream.write(json.dumps(content, ensure_ascii=False).encode())
        elif format == "jsonl":
            frame = self.to_polars()
            if not all(column.is_finite().all() for column in frame if column.dtype.is_float()):
                raise InputError("JSON Lines cannot hold an infinite score. Write another format.")
            stream.write(frame.write_ndjson().encode())
        else:
            self.to_polars().write_parquet(stream)


def tidy(values: Floats) -> pl.Series:
    """Numbers as integers if they all are whole."""
    is_whole = bool(np.all((np.rint(values) == values) & (np.abs(values) < 2**53)))
    return pl.Series(values.astype(np.int64) if is_whole else values)


def nested(rows: Rows, values: pl.Series) -> dict[str, dict[str, float]]:
    docs, numbers, edges = rows.docs.to_list(), values.to_list(), rows.edges.tolist()
    return {
        query: dict(zip(docs[start:stop], numbers[start:stop], strict=True))
        for query, start, stop in zip(rows.queries.to_list(), edges[:-1], edges[1:], strict=True)
    }
