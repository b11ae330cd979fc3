"""From patterns, lists and mappings to named query sets, and each system's run for each."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ireval.errors import InputError, examples, quote
from ireval.loaders.names import expand, literal, name_of, named, split_name, unique_names
from ireval.loaders.roles import names_a_pair
from ireval.sources.cells import is_pandas
from ireval.sources.frames import is_arrow_table

SET, SYSTEM = "{set}", "{system}"


def query_sets(qrels: Any) -> dict[str, Any]:
    if isinstance(qrels, Mapping):
        if any(isinstance(each, Mapping) and _holds_numbers(each) for each in qrels.values()):
            raise InputError(
                "a mapping given as qrels names query sets. Give one set's nested dicts as "
                '{"name": qrels}, or load them with read_qrels.'
            )
        return named(qrels, "qrels")
    found: list[Any] = []
    for each in _listed(qrels):
        found += (
            [f"{name}={path}" for name, path in _matches(each, SET).items()]
            if _has(each, SET)
            else [each]
        )
    return named(found, "qrels")


def systems(runs: Any, sets: Collection[str]) -> dict[str, dict[str, Any]]:
    """Each system's source for each set. A source that covers several sets is the same object."""
    entries = runs.items() if isinstance(runs, Mapping) else _named_entries(_listed(runs), sets)
    chosen: dict[str, dict[str, Any]] = {}
    for name, source in entries:
        if not str(name):
            raise InputError("a system's name is empty")
        if str(name) in chosen:
            raise InputError(f"two systems are named {quote(name)}. Name each one, as NAME=PATH.")
        chosen[str(name)] = by_set = _by_set(source, sets)
        for lacking in (each for each in sets if each not in by_set):
            where = (
                f": no file {os.fspath(source).replace(SET, lacking)}" if _has(source, SET) else ""
            )
            raise InputError(
                f"system {quote(name)} has no run for query set {quote(lacking)}{where}"
            )
    if not chosen:
        raise InputError("no run was given")
    return chosen


def _listed(sources: Any) -> list[Any]:
    is_one = (
        not isinstance(sources, Iterable)
        or isinstance(sources, str)
        or is_pandas(sources)
        or is_arrow_table(sources)
        or hasattr(sources, "read")
    )
    return [sources] if is_one else list(sources)


def _has(source: Any, placeholder: str) -> bool:
    return isinstance(source, str | os.PathLike) and placeholder in os.fspath(source)


def _holds_numbers(mapping: Mapping[Any, Any]) -> bool:
    return hasattr(next(iter(mapping.values()), None), "real")


def _named_entries(arguments: list[Any], sets: Collection[str]) -> list[tuple[str, Any]]:
    """In the order given. A pattern without {system} is named as a file is, less its {set}."""
    entries: list[tuple[str | None, Any]] = []
    for argument in arguments:
        for name, source in [split_name(argument)] if _has(argument, "{") else expand(argument):
            if _has(source, SET) and not _has(source, SYSTEM):
                source = os.fspath(source).replace("*", SYSTEM, 1)
            if _has(source, SYSTEM):
                found = _found_systems(os.fspath(source), sets)
                entries += [(f"{name}/{system}" if name else system, own) for system, own in found]
            else:
                entries.append((name, source))
    free = iter(unique_names([_without_set(source) for name, source in entries if not name], "run"))
    return [(name or next(free), source) for name, source in entries]


def _without_set(source: Any) -> Any:
    if not _has(source, SET):
        return source
    path = re.sub(r"/\{set\}(?=[./])|[-_.]\{set\}|\{set\}[-_.]?", "", f"/{os.fspath(source)}")
    return path.lstrip("/") or "run"


def _found_systems(pattern: str, sets: Collection[str]) -> list[tuple[str, Any]]:
    found: dict[str, dict[str, str]] = {}
    taken: set[str] = set()
    # The longest name first: bm25-climate-fever is a run for climate-fever, not for fever.
    for own in sorted(sets, key=len, reverse=True) if SET in pattern else [""]:
        for system, path in _matches(pattern.replace(SET, own), SYSTEM, needed=False).items():
            if path not in taken:
                found.setdefault(system, {})[own] = path
                taken.add(path)
    if not found:
        raise InputError(f"{pattern}: no file matches this pattern, for the sets {examples(sets)}")
    return [(system, paths.get("", paths)) for system, paths in sorted(found.items())]


def _by_set(source: Any, sets: Collection[str]) -> dict[str, Any]:
    if _has(source, SET):
        paths = {name: os.fspath(source).replace(SET, name) for name in sets}
        return {
            name: path for name, path in paths.items() if os.path.exists(os.path.expanduser(path))
        }
    if isinstance(source, Mapping) and source and all(map(_is_run, source.values())):
        return {str(name): run for name, run in source.items()}
    return dict.fromkeys(sets, source)


def _is_run(value: Any) -> bool:
    """Whether this is a whole run, and not one query's documents."""
    if isinstance(value, Mapping):
        return bool(value) and not _holds_numbers(value)
    if isinstance(value, list | tuple):
        first = value[0] if value else None
        if fields := first if isinstance(first, Mapping) else getattr(first, "_fields", None):
            return names_a_pair(list(map(str, fields)), "run")
        return isinstance(first, tuple) and len(first) > 2
    return (
        isinstance(value, str | os.PathLike)
        or is_arrow_table(value)
        or any(hasattr(value, a) for a in ("columns", "origin", "read"))
    )


def _matches(pattern: Any, placeholder: str, needed: bool = True) -> dict[str, str]:
    """The files that fit, by the text in the placeholder's place."""
    text = os.path.expanduser(pattern)
    first, *rest = pieces = text.split(placeholder)
    shape = re.escape(first) + r"([^/]+)" + r"\1".join(map(re.escape, rest))
    found: dict[str, str] = {}
    for path in sorted(glob.glob("*".join(map(literal, pieces)).replace("[*]", "*"))):
        if (fit := re.fullmatch(shape.replace(r"\*", "[^/]*"), path)) and os.path.isfile(path):
            name = name_of(fit[1], fit[1]) if rest[-1] == "" else fit[1]
            if found.setdefault(name, path) != path:
                raise InputError(f"{found[name]} and {path} would both be named {quote(name)}")
    if needed and not found:
        raise InputError(f"{text}: no file matches this pattern")
    return found
