"""Standard output for results, and standard error for notes, progress and errors."""

from __future__ import annotations

import os
import shutil
import stat
import sys
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from ireval.errors import InputError, Note
from ireval.output.escapes import for_terminal
from ireval.output.saving import writing_to
from ireval.util import Listener, listener, listening

if TYPE_CHECKING:
    from ireval.output.printable import Printable
    from ireval.output.terminal import Screen
    from ireval.typing import Format

QUIET_SECONDS = 0.5
REFRESH_SECONDS = 0.1
CLEAR_LINE = "\r\x1b[K"

Identity = tuple[int, int] | str


def show(result: Printable, format: Format, details: bool) -> None:
    if format == "table" and sys.stdout is not None and sys.stdout.isatty():
        write(result._on_screen(_screen(), details), keep="\n\x1b")  # its text is already escaped
    else:
        write(result.render(format, details=details))


def _screen() -> Screen:
    from ireval.output.terminal import Screen  # it loads pyarrow, which `--help` does not need

    has_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return Screen(shutil.get_terminal_size().columns or None, has_colour)


def enforce_gate(failures: Sequence[str]) -> None:
    for failure in failures:
        tell("failed", failure)
    if failures:
        raise click.exceptions.Exit(1)


def typed() -> dict[str, str]:
    """The name and the flag of each option on the command line."""
    flags: dict[str, str] = click.get_current_context().meta.get("typed", {})
    return flags


class Console(Listener):
    """One command's files, and on a terminal the progress of long work."""

    def __init__(self) -> None:
        self.inputs: set[Identity] = set()
        self.outputs: set[Identity] = set()
        self.has_read_stdin = False
        self.due = time.monotonic() + QUIET_SECONDS

    def opening(self, path: str) -> None:
        if path != "-":
            self._add_input(path)
            return
        if sys.stdin is None:
            raise InputError("standard input: it is closed")
        if self.has_read_stdin:
            raise InputError("standard input: it can be read only once")
        self.has_read_stdin = True
        with suppress(OSError):  # not every stream has a descriptor
            self._add_input(sys.stdin.fileno())

    def _add_input(self, file: str | int) -> None:
        if identity := _identity(file):
            if identity in self.outputs:
                raise InputError(f"{file}: this input is also an output. Choose another name.")
            self.inputs.add(identity)

    def writing(self, path: str) -> None:
        if identity := _identity(os.path.expanduser(path)):
            if identity in self.inputs | self.outputs:
                raise InputError(
                    f"{path}: this is an input or another output. Choose another name."
                )
            self.outputs.add(identity)

    def unused(self, option: str, when: str) -> None:
        if flag := typed().get(option):  # and not only in a plan
            raise InputError(f"{flag} has no effect {when}. Leave it out.")

    def progress(self, status: str) -> None:
        if time.monotonic() >= self.due and sys.stderr.isatty():
            self.due = time.monotonic() + REFRESH_SECONDS
            width = 80
            with suppress(OSError):  # on Windows, NUL is a terminal without a size
                width = os.get_terminal_size(sys.stderr.fileno()).columns or width
            shown = for_terminal(status)[1 - width :]
            print(CLEAR_LINE + shown, end="", file=sys.stderr, flush=True)


def writable(path: str) -> str:
    """The path of an output file, unless it is an input or an earlier output."""
    listener().writing(path)
    return path


def _identity(file: str | int) -> Identity | None:
    """What a file has in common under all its names. A pipe or a device has nothing to lose."""
    try:
        status = os.stat(file)
    except OSError:
        return os.path.realpath(str(file))
    if not stat.S_ISREG(status.st_mode):
        return None
    # Some network drives give every file the number 0.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(str(file))


def write(text: str, keep: str = "\t\n") -> None:
    """Results are UTF-8, whatever the locale. A terminal gets no control character but `keep`."""
    _clear()
    if sys.stdout is None:
        raise InputError("standard output: cannot write it: it is closed")
    if sys.stdout.isatty():
        text = for_terminal(text, keep)
    data = memoryview(text.encode(errors="backslashreplace"))
    with writing_to("standard output"):
        while data:  # an unbuffered stream may take only a part
            data = data[sys.stdout.buffer.write(data) :]
        sys.stdout.buffer.flush()


def tell(kind: str, message: object) -> None:
    with suppress(OSError):  # there is nowhere left to report it
        _clear()
        print(f"{kind}: {for_terminal(str(message), keep=chr(10))}", file=sys.stderr, flush=True)


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's notes, and on a terminal the progress of long work."""
    with warnings.catch_warnings(), listening(Console()):
        warnings.simplefilter("always", Note)
        warnings.showwarning = lambda message, *_, **__: tell("note", message)
        try:
            yield
        finally:
            _clear()


def _clear() -> None:
    if sys.stderr.isatty():
        print(CLEAR_LINE, end="", file=sys.stderr, flush=True)
