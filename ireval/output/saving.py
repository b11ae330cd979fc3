"""Files that are written whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from ireval.errors import InputError


def picture_format(path: str) -> str:
    """The format that a plot's file name asks for."""
    extension = os.path.splitext(path)[1][1:].lower()
    if extension not in ("png", "svg", "pdf"):
        raise InputError(f"{path}: a plot's name must end in .png, .svg or .pdf")
    return extension


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` once all of it is written."""
    name = os.path.expanduser(path)
    try:
        if os.path.exists(name) and not os.path.isfile(name):  # a pipe or a device
            with open(name, "wb") as stream:
                yield stream
            return
        target = os.path.realpath(name)
        folder, base = os.path.split(target)
        draft = os.path.join(folder, f".{os.urandom(6).hex()}.{base[-100:]}")
        try:
            with open(draft, "xb") as stream:
                with suppress(FileNotFoundError):
                    os.chmod(draft, os.stat(target).st_mode)
                yield stream
            os.replace(draft, target)
        finally:
            with suppress(FileNotFoundError):
                os.remove(draft)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{os.fspath(path)}: cannot write it: {error.strerror or error}") from None
