"""Parquet files, read a few columns and rows at a time."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ireval.sources.cells import from_arrow
from ireval.sources.files import BLOCK_BYTES, File
from ireval.sources.table import PART_ROWS, Part, Table

MAGIC = b"PAR1"
EMPTY_ARCHIVE_BYTES = 32


class Parquet(Table):
    """Rows are numbered from 0."""

    description = "Parquet"

    def __init__(self, file: File) -> None:
        self.file, self.origin = file, file.origin
        self.origin.unit = "row"
        with self.opened() as parquet:
            self.names = parquet.schema_arrow.names

    def parts(
        self, wanted: Mapping[str, int], numbers: Collection[str] = ()
    ) -> Iterator[Callable[[], Part]]:
        names = {key: self.names[position] for key, position in wanted.items()}
        start = 0
        with self.opened() as parquet:
            needed = list(dict.fromkeys(names.values()))
            for batch in parquet.iter_batches(PART_ROWS, columns=needed, use_threads=False):
                batch.validate(full=True)
                yield partial(_part, batch, names, start)
                start += len(batch)

    @contextmanager
    def opened(self) -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(self._content(), pre_buffer=False, buffer_size=BLOCK_BYTES) as file:
                yield file
        except (pa.ArrowException, OSError, KeyError, UnicodeError) as error:
            reason = str(error).partition("\n")[0]
            raise self.origin.error(f"the Parquet is cut short or damaged ({reason})") from None

    def _content(self) -> pa.NativeFile:
        """A plain file is read in place. An archive or a pipe has to be in memory."""
        if self.file.path:
            in_place = pa.OSFile(self.file.path)
            if in_place.read_at(4, 0) == in_place.read_at(4, in_place.size() - 4) == MAGIC:
                return in_place
        data = b"".join(self.file.chunks(BLOCK_BYTES))
        # In format version 1, a "compressed" file is plain Parquet followed by an empty archive.
        end = data.rfind(MAGIC, -EMPTY_ARCHIVE_BYTES - len(MAGIC)) + len(MAGIC)
        return pa.BufferReader(memoryview(data)[:end])


def _part(batch: pa.RecordBatch, names: Mapping[str, str], start: int) -> Part:
    columns = {key: from_arrow(batch[name]) for key, name in names.items()}
    return Part(columns, np.arange(start, start + len(batch)))
