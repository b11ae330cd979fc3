"""Text whose fields are separated by blanks and tabs, as in TREC files."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa

from ireval.errors import InputError, count, quote
from ireval.sources.files import CACHED_BYTES, Block, File, count_bytes
from ireval.sources.records import Comments, read_fields, split_records
from ireval.sources.table import Part, Table
from ireval.util import arrow
from ireval.util.arrays import Bools, ranges

BLANK, NEWLINE, HASH = b" \n#"
TO_BLANKS = bytes(byte if byte == NEWLINE else max(byte, BLANK) for byte in range(256))


def split(line: str) -> list[str]:
    """The fields of one line."""
    if line.replace("\t", " ").isprintable():  # so it has no other blank that Python would split at
        return line.split()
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
        places = [wanted[key] for key in numbers]
        comments = Comments(self.file, " ", len(self.names), places, self.hash_lines, self.ragged)
        self.file.count_lines_above(self.start, self.names)
        for block in self.blocks(comments):
            yield partial(self._part, block, wanted, numbers, comments)

    def blocks(self, comments: Comments) -> Iterator[Block]:
        return comments.blocks(self.start)

    def _part(
        self, block: Block, wanted: Mapping[str, int], numbers: Collection[str], comments: Comments
    ) -> Part:
        lines = np.arange(block.first_line, block.first_line + block.lines)
        data, width = block.data, len(self.names)
        is_tidy = _is_tidy(data, block.lines * width)
        if not is_tidy:
            data = _squeeze(block)
            is_tidy = _is_tidy(data, block.lines * width)
        if is_tidy:
            with suppress(pa.ArrowInvalid):
                separator = "\t" if b"\t" in data else " "
                columns = read_fields(data, separator, width, wanted, numbers)
                # A repeated header shows as text in a column of numbers.
                if not any(self.names) or all(columns[key].type != arrow.TEXT for key in numbers):
                    return Part(columns, lines)
        data, is_kept = self._data_lines(block, comments)
        return Part(read_fields(data, " ", width, wanted, numbers), lines[is_kept])

    def _data_lines(self, block: Block, comments: Comments) -> tuple[bytes, Bools]:
        """The text without blank lines, comments and headers, and which lines it has."""
        block, erased = comments.erase(block)
        data, width, headers = _squeeze(block), len(self.names), 0
        if any(self.names):  # files that were joined end to end have their header more than once
            header = re.escape(" ".join(self.names).encode())
            data, headers = re.subn(b"(?m)^%s$" % header, b"", data)
        if self.ragged:
            data = _first_fields(data, width)
        records = split_records(data, " ", width, quoting=False)
        is_data = ~records.is_empty()
        self.origin.skip("repeated header", headers)
        self.origin.skip("blank line", int(np.count_nonzero(~is_data)) - erased - headers)
        fits = records.widths == width
        misfits = (is_data & ~fits).nonzero()[0]
        self.origin.reject("malformed line", misfits, partial(self._misfit, block))
        return records.only(is_data & fits), is_data & fits

    def _misfit(self, block: Block, row: int) -> InputError:
        text = block.data.split(b"\n", row + 1)[row].decode()
        return self.origin.error(
            f"expected {len(self.names)} fields, but found {count(len(split(text)), 'field')}: "
            f"{quote(text)}. Is the line cut short, a title or a total, or is a blank in an id?",
            block.first_line + row,
        )


def _is_tidy(data: bytes, fields: int) -> bool:
    """Whether each field is followed by one blank or line end, all blanks are alike, and no line
    starts with #."""
    text = np.frombuffer(data, np.uint8)
    blanks = 0
    for start in range(0, len(text), CACHED_BYTES):
        is_blank = text[start : start + CACHED_BYTES + 1] <= BLANK
        if (is_blank[1:] & is_blank[:-1]).any():
            return False
        blanks += int(np.count_nonzero(is_blank[:CACHED_BYTES]))
    if blanks != fields or text[0] <= BLANK:
        return False
    if b"#" in data and (text[0] == HASH or ((text[1:] == HASH) & (text[:-1] == NEWLINE)).any()):
        return False
    return not (b"\t" in data and b" " in data)


def _first_fields(data: bytes, width: int) -> bytes:
    """Each line cut after this many fields."""
    records, text = split_records(data, " ", width, quoting=False), np.frombuffer(data, np.uint8)
    long = (records.widths > width).nonzero()[0]
    blanks = (text == BLANK).nonzero()[0]
    cuts = blanks[blanks.searchsorted(records.starts[long]) + width - 1]
    return np.delete(text, ranges(cuts, records.starts[long + 1] - 1 - cuts)).tobytes()


def _squeeze(block: Block) -> bytes:
    """The same lines with a single blank between fields, and none before or after them."""
    has_tabs = count_bytes(block.data, np.less, BLANK) > block.lines
    text = np.frombuffer(block.data.translate(TO_BLANKS) if has_tabs else block.data, np.uint8)
    keep = text != BLANK
    keep[1:] |= text[:-1] > BLANK
    text = text[keep]
    trailing = (text[:-1] == BLANK) & (text[1:] == NEWLINE)
    return bytes(text[np.append(~trailing, True)] if trailing.any() else text)
