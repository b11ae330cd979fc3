"""Whether a file that an output would replace may hold qrels or a run.

This is looser than loading the file, since one that needs options to load, or has a bad line, is
just as worth keeping.
"""

from __future__ import annotations

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

import numpy as np
from xopen import xopen

SAMPLE_BYTES = 1 << 16
SAMPLE_LINES = 50
HEADER_LINES = 5  # a header may stand below a title
TABLE_SIGNATURES = (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # Parquet, .xlsx and .xls

# The start of our JSON, of HTML or SVG, and of PDF or PNG, or the rule under a table's header.
REPORT = re.compile(r'\A(\{"settings":|<[!?]|%PDF|.PNG)|^(\\toprule|[-|: ]*--[-|: ]*)$', re.M)
POOL_HEADER = re.compile(r"query_id\Wdoc_id\Wvalue\Wruns\Wbest_rank(\W\w+_text)*(\Wrelevance)?")
QUERY = re.compile(r"(q|query|topic|question|user)[-_ ]?(id|no)?", re.I)
JUDGED = re.compile(
    r"(d|p|doc|document|corpus|passage|chunk|item|product|movie)[-_ ]?(id|no)?"
    r"|rel|relevance|grade|rating|rank|score",
    re.I,
)
NUMBER = re.compile(r"[-+L]?\.?\d[\d.]*(e[-+]?\d+)?", re.I)


def may_hold_data(path: str) -> bool:
    """Whether the file starts as qrels or a run might, and not as a report does."""
    try:
        with _opened(path) as stream:
            start: bytes = stream.read(SAMPLE_BYTES)
    except Exception:  # it cannot be looked into, and each decompressor has its own error
        return True
    if start.startswith(TABLE_SIGNATURES):
        return True
    encoding = "utf-16" if start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    text = start.decode(encoding, errors="replace").strip()
    if POOL_HEADER.fullmatch(header := text.partition("\n")[0]):
        return header.endswith("relevance") and _has_ratings(path)
    if REPORT.search(text):
        return False
    if text.startswith(("{", "[")):
        return text.count("{") + text.count("[") > 1
    lines = [line for line in text.splitlines() if line.strip()]
    if lines and all(line.startswith("#") for line in lines) and len(start) == SAMPLE_BYTES:
        return True  # the data may follow the comments
    lines = [line for line in lines if not line.startswith("#")][:SAMPLE_LINES]
    return any(
        _are_data([_cells(line, separator) for line in lines]) for separator in (None, *"\t,;|")
    )


def _has_ratings(path: str) -> bool:
    """Whether anything stands in the last column of a pool, however far down."""
    with _opened(path) as stream:
        next(stream)
        return not all(line.endswith((b",\n", b"\t\n")) for line in stream)


def has_tag(path: str, tags: Collection[str]) -> bool:
    """Whether every line ends in the same one of these tags, as in a TREC run that we wrote."""
    with suppress(Exception), _opened(path) as stream:
        fields = stream.readline(SAMPLE_BYTES).split(b" ")
        if len(fields) == 6 and fields[5].decode().removesuffix("\n") in tags:
            blocks = iter(lambda: stream.read(1 << 22) + stream.readline(), b"")
            return all(_all_end_in(own, b" " + fields[5]) for own in blocks)
    return False


def _all_end_in(lines: bytes, end: bytes) -> bool:
    text = np.frombuffer(lines, np.uint8)
    starts = np.flatnonzero(text == ord("\n")) + 1 - len(end)
    fits = ((text[starts + place] == byte).all() for place, byte in enumerate(end))
    return lines.endswith(end) and starts[0] >= 0 and all(fits)


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    # Opened by number, so that the content tells the compression, and not the name.
    number = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    with open(number, "rb") as raw, xopen(raw, "rb", threads=0) as stream:
        yield stream


def _cells(line: str, separator: str | None) -> list[str]:
    return [cell.strip('" ') for cell in line.split(separator)]


def _are_data(rows: list[list[str]]) -> bool:
    """Whether these rows are under a header of qrels or a run, or are even rows with a number."""
    if not rows:
        return False
    for cells in rows[:HEADER_LINES]:
        names_a_pair = any(map(QUERY.fullmatch, cells)) and any(map(JUDGED.fullmatch, cells))
        if names_a_pair or cells[1:2] == ["Q0"]:
            return True
    width, even = Counter(map(len, rows)).most_common(1)[0]
    if width < 2 or even <= len(rows) / 2 or len(rows[0]) != width:
        return False
    return any(map(NUMBER.fullmatch, rows[0]))
