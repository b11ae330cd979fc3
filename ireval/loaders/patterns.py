"""Paths with `*`, `{set}` or `{system}` in them, and the files that they match."""

from __future__ import annotations

import os
import re
from glob import escape, glob
from os import path as paths

from ireval.errors import InputError, quote
from ireval.loaders.names import name_of

SET, SYSTEM = "{set}", "{system}"


def has(source: object, mark: str) -> bool:
    return isinstance(source, str | os.PathLike) and mark in os.fspath(source)


def files_matching(pattern: str) -> list[str]:
    """The files that fit a path in which only `*` is special, in order."""
    found = glob(escape(paths.expanduser(pattern)).replace("[*]", "*"))
    return sorted(filter(paths.isfile, found))


def files_by_name(pattern: str, placeholder: str) -> dict[str, str]:
    """The files that fit, by the text that stands in the placeholder's place."""
    first, *rest = pieces = _with_slashes(paths.expanduser(pattern)).split(placeholder)
    shape = re.escape(first) + r"([^/]+)" + r"\1".join(map(re.escape, rest))
    flags = re.IGNORECASE if paths.normcase("A") == "a" else 0
    found: dict[str, str] = {}
    for path in files_matching("*".join(pieces)):
        if fit := re.fullmatch(shape.replace(r"\*", "[^/]*"), _with_slashes(path), flags):
            name = name_of(fit[1], fit[1]) if pattern.endswith(placeholder) else fit[1]
            if found.setdefault(name, path) != path:
                raise InputError(f"{found[name]} and {path} would both be named {quote(name)}")
    return found


def without_set(pattern: str) -> str:
    """The path less `{set}` and the mark beside it, which leaves the system's name."""
    marks = r"/\{set\}(?=[./])|[-_.]\{set\}|\{set\}[-_.]?"
    return re.sub(marks, "", "/" + _with_slashes(pattern)).lstrip("/") or "run"


def _with_slashes(path: str) -> str:
    """On Windows a path may have either separator, and `glob` returns backslashes."""
    return path.replace(paths.sep, "/")
