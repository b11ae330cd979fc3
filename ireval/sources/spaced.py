"""Text whose fields are separated by blanks and tabs, as in TREC files."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial

import numpy as np
import polars as pl

from ireval.errors import InputError, count, quote
from ireval.sources.fields import Types, read_fields
from ireval.sources.files import Block, File, count_bytes
from ireval.sources.table import Part, Table

BLANK, NEWLINE = ord(" "), ord("\n")
TO_BLANKS = bytes(byte if byte == NEWLINE else max(byte, BLANK) for byte in range(256))


def split(line: str) -> list[str]:
    """The fields of one line."""
    return re.findall(r"[^\x00- ]+", line)


class Spaced(Table):
    """Lines of `len(names)` fields from line `start` on. If `ragged`, more fields are ignored."""

    description = "blank-separated text"
    separator = " "

    def __init__(self, file: File, names: list[str], start: int = 1, ragged: bool = False) -> None:
        self.file, self.origin, self.names = file, file.origin, names
        self.start, self.ragged = start, ragged

    def parts(
        self, wanted: Mapping[str, int], numbers: Collection[str] = ()
    ) -> Iterator[Callable[[], Part]]:
        return (partial(self.part, b, wanted, numbers) for b in self.file.blocks(self.start))

    def part(self, block: Block, wanted: Mapping[str, int], numbers: Collection[str]) -> Part:
        lines = np.arange(block.first_line, block.first_line + block.lines)
        width, numeric = len(self.names), {wanted[key] for key in numbers}
        data = block.data if self._is_tidy(block) else _squeeze(block)
        floats: Types = [pl.Float64 if i in numeric else pl.String for i in range(width)]
        # Integers parse faster, so a column that starts with one is first tried as such.
        first = split(data[: data.index(b"\n")].decode()) + [""] * width
        mixed = [
            pl.Int64 if i in numeric and first[i].isdigit() else kind
            for i, kind in enumerate(floats)
        ]
        fields = _parse(data, mixed) or (mixed != floats and _parse(data, floats))
        if (
            fields
            and not any(field.has_nulls() for field in fields)
            and not _has_comment(data, fields[0])
        ):
            return Part({key: fields[i] for key, i in wanted.items()}, lines)

        # Blank lines, comments or faults: a spare column shows which lines are too long.
        fields = _parse(_squeeze(block), [pl.String] * (width + 1), ragged=True)
        assert fields is not None
        is_data = ~fields[0].str.starts_with("#").fill_null(True).to_numpy()
        if any(self.names):  # files that were joined end to end have their header more than once
            same = [
                field.eq_missing(name).to_numpy()
                for field, name in zip(fields, self.names, strict=False)
            ]
            is_data &= ~np.all(same, axis=0)
        fits = fields[-2].is_not_null().to_numpy() & (fields[-1].is_null().to_numpy() | self.ragged)
        self.origin.reject(
            "malformed line", (is_data & ~fits).nonzero()[0], partial(self._misfit, block)
        )
        return Part({key: fields[i] for key, i in wanted.items()}, lines).where(is_data & fits)

    def _is_tidy(self, block: Block) -> bool:
        """Whether there is one blank or line end for each field, and one kind of blank."""
        blanks = count_bytes(block.data, np.less_equal, BLANK)
        mixed = b" " in block.data and b"\t" in block.data
        return blanks == block.lines * len(self.names) and not mixed

    def _misfit(self, block: Block, row: int) -> InputError:
        text = block.data.split(b"\n", row + 1)[row].decode()
        return self.origin.error(
            f"expected {len(self.names)} fields, but found {count(len(split(text)), 'field')}: "
            f"{quote(text)}. Is the line cut short, a title or a total, or is a blank in an id?",
            block.first_line + row,
        )


def _parse(data: bytes, types: Types, ragged: bool = False) -> list[pl.Series] | None:
    """One column for each field and one row for each line, or None if the lines do not fit."""
    try:
        return read_fields(data, types, "\t" if b"\t" in data else " ", ragged=ragged)
    except pl.exceptions.PolarsError:
        if ragged:
            raise
        return None


def _has_comment(data: bytes, first: pl.Series) -> bool:
    return b"#" in data and first.dtype == pl.String and first.str.starts_with("#").any()


def _squeeze(block: Block) -> bytes:
    """The same lines with a single blank between fields, and none before or after them."""
    has_tabs = count_bytes(block.data, np.less, BLANK) > block.lines
    text = np.frombuffer(block.data.translate(TO_BLANKS) if has_tabs else block.data, np.uint8)
    keep = text != BLANK
    keep[1:] |= text[:-1] > BLANK
    text = text[keep]
    trailing = (text[:-1] == BLANK) & (text[1:] == NEWLINE)
    return bytes(text[np.append(~trailing, True)] if trailing.any() else text)
