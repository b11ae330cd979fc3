"""Naming systems and query sets after their files."""

from __future__ import annotations

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any

from ireval.errors import InputError, quote
from ireval.loaders.datasets import PREFIX, is_dataset
from ireval.sources.cells import is_pandas
from ireval.sources.files import File, is_file, open_file
from ireval.sources.frames import is_arrow_table, to_arrow_table
from ireval.sources.origin import Origin

EXTENSIONS = re.compile(
    r"(?i)(?<=.)(\.(txt|tsv|csv|trec|run|res|qrels?|rel|jsonl?|ndjson|parquet|gz|bz2|xz|zst))+$"
)


def name_of(source: Any, default: str) -> str:
    """A file's name without its known extensions, a dataset's id, or a loaded object's name."""
    if isinstance(source, File):
        source = source.given
    if isinstance(source, str) and is_dataset(source):
        return source.removeprefix(PREFIX)
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if not isinstance(name, str | os.PathLike):
        return default
    if not is_file(source):
        return str(name)
    stem = EXTENSIONS.sub("", PurePath(name).name) or default
    return "stdin" if name == "-" else stem.encode(errors="backslashreplace").decode()


def split_name(argument: Any) -> tuple[str | None, Any]:
    """`NAME=PATH` in its parts. The path of a file that exists may hold a `=` itself."""
    if isinstance(argument, str) and not os.path.exists(argument):
        name, equals, path = argument.partition("=")
        if equals and name and path and not any(mark in name for mark in "/{*"):
            return name, path
    return None, argument


def named(sources: Any, default: str) -> dict[str, Any]:
    """Sources by name: from a mapping, or from a list of paths, `NAME=PATH`, globs and objects."""
    if isinstance(sources, Mapping):
        entries = [(str(name), source) for name, source in sources.items()]
    else:
        many = (
            isinstance(sources, Iterable)
            and not is_file(sources)
            and not is_pandas(sources)
            and not is_arrow_table(sources)
        )
        pairs = [pair for each in (sources if many else [sources]) for pair in expand(each)]
        free = iter(unique_names([source for name, source in pairs if name is None], default))
        entries = [(name or next(free), source) for name, source in pairs]
    for name, uses in Counter(name for name, _ in entries).items():
        if uses > 1:
            raise InputError(f"two inputs are named {quote(name)}. Name each one, as NAME=PATH.")
    if not entries or not all(name for name, _ in entries):
        raise InputError(f"give at least one {default}, and no empty name")
    return {name: opened(source) for name, source in entries}


def opened(source: Any) -> Any:
    """A source that can be read again, even if it is a pipe or a generator."""
    if is_file(source) and not is_dataset(source):
        return open_file(source)
    if is_arrow_table(source):
        return to_arrow_table(source, Origin("the table"))
    return list(source) if isinstance(source, Iterator) else source


def literal(path: str) -> str:
    """A glob that matches only this path."""
    return glob.escape(os.path.expanduser(path))


def expand(argument: Any) -> list[tuple[str | None, Any]]:
    name, source = split_name(argument)
    if (
        name
        or not isinstance(source, str | os.PathLike)
        or os.path.exists(source)
        or "*" not in os.fspath(source)
    ):
        return [(name, source)]
    paths = sorted(
        filter(os.path.isfile, glob.glob(literal(os.fspath(source)).replace("[*]", "*")))
    )
    if not paths:
        raise InputError(f"{source}: no file matches this pattern")
    return [(None, path) for path in paths]


def unique_names(sources: list[Any], default: str) -> list[str]:
    """Files with one name get as many of their folders as it takes, or else their extensions."""
    numbered = len(sources) > 1
    names = [name_of(s, f"{default}{n}" if numbered else default) for n, s in enumerate(sources, 1)]
    for name, uses in Counter(names).items():
        twins = [place for place, own in enumerate(names) if own == name] if uses > 1 else []
        if twins and all(isinstance(sources[place], str | os.PathLike) for place in twins):
            paths = [PurePath(os.path.abspath(sources[place])) for place in twins]
            for place, own in zip(twins, _shortest_distinct(paths, name), strict=True):
                names[place] = own
        elif twins and name == default:
            for place in twins:
                names[place] += str(place + 1)
    return names


def _shortest_distinct(paths: list[PurePath], name: str) -> list[str]:
    for with_extensions in False, True:
        for depth in range(max(len(path.parts) for path in paths)):
            names = [
                "/".join([*path.parts[-1 - depth : -1], path.name if with_extensions else name])
                for path in paths
            ]
            if len(set(names)) == len(names):
                return names
    return [name] * len(paths)
