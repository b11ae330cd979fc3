"""The one error and the one warning that ireval raises, and the wording they share."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Collection, Iterable
from itertools import islice
from types import FrameType


class InputError(ValueError):
    """Bad input or usage. The message says where, what was found and what to do."""


class Note(UserWarning):
    """Something that a reader of the result should know."""


def note(message: str) -> None:
    """Issue a `Note` that points at the caller's own line."""
    package = os.path.dirname(__file__) + os.sep
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, Note, stacklevel=level)


def check_choice(option: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of an option's choices."""
    if value not in tuple(choices):
        allowed = ", ".join(repr(choice) for choice in choices if choice is not None)
        raise InputError(f"{option} must be one of {allowed}, not {value!r}")


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known word, or nothing if none is close."""
    from difflib import get_close_matches

    spellings = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""


def quote(value: object, limit: int = 80) -> str:
    """A user's value for a message: escaped, and cut if it is long."""
    text = repr(value)
    return text if len(text) <= limit else text[:limit] + "..."


def examples(values: Iterable[object], limit: int = 3) -> str:
    """The first few values, quoted."""
    first = list(islice(values, limit + 1))
    return ", ".join(map(quote, first[:limit])) + (", ..." if len(first) > limit else "")


def count(number: int, noun: str) -> str:
    """A number with its noun: `1 query`, `1,200 queries`."""
    if number != 1:
        noun = noun[:-1] + "ies" if noun.endswith("y") else noun + "es"[not noun.endswith("s") :]
    return f"{number:,} {noun}"
