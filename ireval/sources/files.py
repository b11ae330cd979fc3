"""Files, pipes and open streams as blocks of whole UTF-8 lines, and where a fault lies in them."""

from __future__ import annotations

import io
import os
import platform
import re
import sys
import weakref
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
from xopen import xopen

from ireval.errors import InputError
from ireval.util import arrow, cached_property, listener, report_progress
from ireval.util.arrays import Ints

EXAMPLES = 5
BLOCK_BYTES = 4 << 20
CACHED_BYTES = 1 << 19  # a piece that stays in the processor's cache between two passes
HEAD_BYTES = 16 << 10
HEAD_LINES = 200
LONG_HEAD_LINES, LONG_HEAD_BYTES = 20, 2 << 20  # of very long lines, fewer will do
MAX_LINE_BYTES = 1 << 20
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
ONLY_COMMENTS = re.compile(rb"\s*+(?:#.*+\s*+)*+")


class Fault(NamedTuple):
    """One kind of fault: how many rows have it, and the errors of the first few."""

    kind: str
    rows: int
    errors: list[InputError]


@dataclass
class Origin:
    """A source's name in messages. With a list for `faults`, bad rows are listed, not raised."""

    name: str
    unit: str = "line"
    faults: list[Fault] | None = None
    skipped: list[tuple[str, int]] = field(default_factory=list)

    def skip(self, reason: str, rows: int) -> None:
        """Count rows that are left out though they are no fault, such as `blank line`s."""
        if rows:
            self.skipped.append((reason, rows))

    def skipped_by_reason(self) -> Counter[str]:
        totals: Counter[str] = Counter()
        for reason, rows in self.skipped:
            totals[reason] += rows
        return totals

    def start_reading(self) -> None:
        """Forget what an earlier pass over the source found."""
        self.skipped.clear()
        if self.faults:
            self.faults.clear()

    def error(self, message: str, line: int | None = None, kind: str | None = None) -> InputError:
        place = self.name if line is None else f"{self.name}, {self.unit} {line}"
        error = InputError(f"{place}: {message}")
        error.kind, error.line = kind, line
        return error

    def reject(self, kind: str, rows: Ints, describe: Callable[[int], InputError]) -> None:
        """Refuse these rows, if there are any. Where this returns, the caller drops them."""
        if not len(rows):
            return
        if self.faults is None:
            error = describe(int(rows[0]))
            error.kind = kind
            raise error
        errors = [describe(int(row)) for row in rows[:EXAMPLES]]
        self.faults.append(Fault(kind, len(rows), errors))


class Block(NamedTuple):
    """Whole lines, each ending in LF, and the number of the first."""

    first_line: int
    lines: int
    data: bytes

    def from_line(self, start: int) -> Block:
        """The block without the lines before `start`."""
        if (skipped := start - self.first_line) <= 0:
            return self
        rest = self.data.split(b"\n", skipped)[-1]
        return Block(self.first_line + skipped, self.lines - skipped, rest)


class Line(NamedTuple):
    number: int
    text: str

    @property
    def is_comment(self) -> bool:
        return self.text.lstrip().startswith("#")


def count_bytes(data: bytes, compare: np.ufunc, value: int) -> int:
    text, step = np.frombuffer(data, np.uint8), CACHED_BYTES
    return sum(
        int(np.count_nonzero(compare(text[i : i + step], value))) for i in range(0, len(text), step)
    )


def is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike | File) or hasattr(source, "read")


def split_sheet(name: str) -> tuple[str, str | None]:
    """The file and the sheet in `book.xlsx#Sheet`, unless a file has that whole name."""
    if "#" in name and not os.path.exists(os.path.expanduser(name)):
        for mark in re.finditer("#", name):
            if os.path.isfile(os.path.expanduser(name[: mark.start()])):
                return name[: mark.start()], name[mark.end() :]
    return name, None


def open_file(source: Any) -> File:
    if not isinstance(source, File):
        return File(source)
    source.require_unchanged()
    return source


class File:
    """A source that can be read more than once. A pipe is copied to disk as it is read."""

    sheet: str | None = None  # from a name like `book.xlsx#Sheet`, or `set.json#key`

    def __init__(self, source: str | os.PathLike[str] | IO[Any]) -> None:
        self.path: str | None = None  # set for a regular file, which can be opened again
        self._stamps: dict[str, tuple[int, ...]] = {}
        if not isinstance(source, str | os.PathLike):
            self.given = getattr(source, "name", None)
            self.origin = Origin(str(self.given or "open file"))
            self._copy_from(source)
            return
        self.given = name = os.fspath(source)
        self.origin = Origin("standard input" if name == "-" else name)
        name, self.sheet = split_sheet(name)
        if name != "-" and os.path.isfile(os.path.expanduser(name)):
            self.path = os.path.realpath(os.path.expanduser(name))
            self.require_unchanged()
        listener().opening(self.path or name)
        if name == "-":
            self._copy_from(sys.stdin.buffer)
        elif not self.path:
            with self._reading():
                pipe = open(name, "rb")  # noqa: SIM115
            weakref.finalize(self, pipe.close)
            self._copy_from(pipe)

    def _copy_from(self, stream: IO[Any]) -> None:
        from tempfile import SpooledTemporaryFile

        self._copy = SpooledTemporaryFile(BLOCK_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._copy.close)
        with self._reading():
            self._read_on = _reader(stream)

    def require_unchanged(self) -> None:
        """Refuse a file that was written to or replaced since it was first opened."""
        if not self.path:
            return
        with self._reading():
            status = os.stat(self.path)
        stamp = status.st_ino, status.st_size, status.st_mtime_ns
        # A worker on another machine may have a copy of the file, with a stamp of its own.
        if self._stamps.setdefault(platform.node(), stamp) != stamp:
            raise self.origin.error("the file has changed since it was first read. Start again.")

    def chunks(self, size: int) -> Iterator[bytes]:
        """The content from its start, decompressed."""
        self.require_unchanged()
        with self._reading():
            if self.path:
                # Opened by number, so that the content tells the compression, and not the name.
                with (
                    open(os.open(self.path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb") as raw,
                    xopen(raw, "rb", threads=0) as stream,
                ):
                    yield from iter(partial(stream.read, size), b"")
            else:
                position = 0
                while chunk := self._replay(position, size):
                    position += len(chunk)
                    yield chunk
        self.require_unchanged()

    def blocks(self, start: int = 1, size: int | None = None) -> Iterator[Block]:
        """The content from line `start` on, as checked text with every line end made LF."""
        line, rest = 1, b""
        chunks = self.chunks(size or BLOCK_BYTES)
        while (chunk := next(chunks, b"")) or rest:
            chunk = chunk or b"\n"
            # A CR at the very end may be the start of a CR LF or a CR CR LF.
            end = chunk.rfind(b"\n") + 1 or chunk.rstrip(b"\r").rfind(b"\r") + 1
            if end:
                data = self._checked(b"".join([rest, memoryview(chunk)[:end]]), line)
                lines = count_bytes(data, np.equal, ord("\n"))
                if line + lines > start:
                    yield Block(line, lines, data).from_line(start)
                line, rest = line + lines, chunk[end:]
                report_progress(f"{self.origin.name}: {line - 1:,} lines")
            else:
                rest += chunk
            if len(rest) > MAX_LINE_BYTES:
                self._checked(rest.decode(errors="ignore").encode(), line)

    def count_lines_above(self, start: int, names: list[str]) -> None:
        """Count as skipped the lines before `start`, but for a header of these names."""
        header_lines = "".join(names).count("\n") + 1 if any(names) else 0
        self.origin.skip("line above the data", max(start - 1 - header_lines, 0))

    @cached_property
    def start(self) -> bytes:
        """The first bytes, which tell the format."""
        start = next(self.chunks(HEAD_BYTES), b"").removeprefix(BOM_UTF8)
        if self.sheet is not None and not start.lstrip().startswith((*WORKBOOK_STARTS, b"{")):
            raise self.origin.error(
                "there is no such file, and only a workbook has sheets or a JSON object keys"
            )
        return start

    @cached_property
    def head(self) -> list[Line]:
        """The first lines that are not blank: a few hundred, and as many comments at most."""
        found: list[Line] = []
        comments = size = 0
        for block in self.blocks(size=HEAD_BYTES):
            if block.data.isspace():
                continue
            if comments == HEAD_LINES and ONLY_COMMENTS.fullmatch(block.data):
                continue
            for number, text in enumerate(block.data.decode().split("\n"), block.first_line):
                line = Line(number, text)
                if not text.strip() or (line.is_comment and comments == HEAD_LINES):
                    continue
                found.append(line)
                if line.is_comment:
                    comments += 1
                else:
                    size += len(text)
                enough = HEAD_LINES if size < LONG_HEAD_BYTES else LONG_HEAD_LINES
                if len(found) - comments >= enough:
                    return found
        if not found:
            raise self.origin.error("the file is empty")
        return found

    def decode(self, data: bytes, first_line: int = 1) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            found = f"byte 0x{data[error.start]:02X}"
            raise self._not_text(found, first_line + data.count(b"\n", 0, error.start)) from None

    def __getstate__(self) -> dict[str, Any]:
        """No content, since another machine may see other content under these names."""
        return {
            name: getattr(self, name) for name in ("path", "given", "sheet", "origin", "_stamps")
        }

    @cached_property
    def sha256(self) -> str:
        """The hash of a file's bytes on disk, or of what came through a pipe."""
        import hashlib

        self.require_unchanged()
        if self.path:
            with self._reading(), open(self.path, "rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
        digest = hashlib.sha256()
        for chunk in self.chunks(BLOCK_BYTES):
            digest.update(chunk)
        return digest.hexdigest()

    def _replay(self, position: int, size: int) -> bytes:
        self._copy.seek(position)
        if not (chunk := self._copy.read(size)):
            self._copy.write(chunk := self._read_on(size))
        return chunk

    def _checked(self, data: bytes, line: int) -> bytes:
        for ending in (b"\r\n", b"\r\n", b"\r"):
            if b"\r" in data:
                data = data.replace(ending, b"\n")
        if (nul := data.find(b"\0")) >= 0:
            raise self._not_text("a NUL byte", line + data.count(b"\n", 0, nul))
        if not data.isascii():
            if not arrow.is_utf8(data):
                self.decode(data, line)
            # Files that were joined with `cat` have marks past their first line.
            if BOM_UTF8[:1] in data:  # one byte is found ten times as fast as three
                data = data.replace(BOM_UTF8, b"")
        start = 0
        while len(data) - start > MAX_LINE_BYTES:
            if (end := data.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)) < 0:
                message = f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB"
                raise self.origin.error(message, line + data.count(b"\n", 0, start))
            start = end + 1
        return data

    def _not_text(self, found: str, line: int) -> InputError:
        return self.origin.error(
            f"found {found}, so this is binary or not UTF-8. Save it as UTF-8 text.", line
        )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise self.origin.error(f"the text is not UTF-8 ({error})") from None
        except Exception as error:  # each decompressor has its own class of error
            reason = getattr(error, "strerror", None) or f"it is cut short or damaged ({error})"
            raise self.origin.error(f"cannot read it: {reason}") from None


def _reader(stream: IO[Any]) -> Callable[[int], bytes]:
    if isinstance(stream.read(0), str):
        return lambda size: stream.read(size).encode()
    if isinstance(stream, io.BufferedReader | io.BytesIO):
        return xopen(stream, "rb", threads=0).read
    return stream.read
