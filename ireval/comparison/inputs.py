"""From patterns, lists and mappings to named query sets, and each system's run for each."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePath
from typing import Any

from ireval.errors import InputError, examples, quote
from ireval.loaders.names import literal, name_of, named, split_name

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
        or hasattr(sources, "columns")
        or hasattr(sources, "read")
    )
    return [sources] if is_one else list(sources)


def _has(source: Any, placeholder: str) -> bool:
    return isinstance(source, str | os.PathLike) and placeholder in os.fspath(source)


def _holds_numbers(mapping: Mapping[Any, Any]) -> bool:
    return hasattr(next(iter(mapping.values()), None), "real")


def _named_entries(arguments: list[Any], sets: Collection[str]) -> list[tuple[str, Any]]:
    plain = [each for each in arguments if not (_has(each, SET) or _has(each, SYSTEM))]
    entries = list(named(plain, "run").items()) if plain else []
    for each in arguments:
        name, pattern = (
            split_name(os.fspath(each)) if _has(each, SET) or _has(each, SYSTEM) else (None, "")
        )
        if SYSTEM in pattern:
            found: dict[str, dict[str, str]] = {}
            for own in sets if SET in pattern else [""]:
                for system, path in _matches(
                    pattern.replace(SET, own), SYSTEM, needed=False
                ).items():
                    found.setdefault(system, {})[own] = path
            if not found:
                raise InputError(
                    f"{pattern}: no file matches this pattern, for the sets {examples(sets)}"
                )
            entries += [(system, paths.get("", paths)) for system, paths in sorted(found.items())]
        elif pattern:
            stem = re.sub(r"[-_.]?\{set\}|^[-_.]", "", name_of(pattern, "run")).lstrip("-_.")
            entries.append((name or stem or PurePath(pattern).parent.name or "run", pattern))
    return entries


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
        return bool(value) and isinstance(value[0], tuple | Mapping) and len(value[0]) > 2
    return isinstance(value, str | os.PathLike) or any(
        hasattr(value, a) for a in ("columns", "origin", "read")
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
