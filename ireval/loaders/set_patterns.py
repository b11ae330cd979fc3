"""The query sets that patterns with `{set}` find, where no one qrels names them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ireval.errors import InputError, examples
from ireval.loaders.names import (
    SEED,
    SET,
    SYSTEM,
    fills,
    has,
    split_name,
    unique_names,
    without_placeholders,
)


def sets_of(sources: Any) -> list[str]:
    """Every set that any of the patterns finds, or none if there is no pattern."""
    return sorted({name for _, pattern in _patterns(sources) for name in _sets(pattern)})


def judges_by_set(qrels: Any, notes: list[str]) -> dict[str, dict[str, str]]:
    """For each set, each judge's file. It is empty unless two or more judges all are patterns."""
    patterns = _patterns(qrels)
    if len(patterns) < 2 or len(patterns) < len(qrels):
        return {}
    free = iter(unique_names([without_placeholders(p) for n, p in patterns if n is None], "qrels"))
    judges = {name or next(free): pattern for name, pattern in patterns}
    if len(judges) < len(patterns):
        raise InputError("two judges have one name. Name each one, as NAME=PATTERN.")
    found = [_sets(pattern) for pattern in judges.values()]
    shared, every = set.intersection(*found), set.union(*found)
    if not shared:
        raise InputError(f"no query set has qrels from every judge: {examples(sorted(every))}")
    if left_out := sorted(every - shared):
        notes.append(f"query sets that not every judge has, left out: {examples(left_out)}")
    return {
        name: {judge: pattern.replace(SET, name) for judge, pattern in judges.items()}
        for name in sorted(shared)
    }


def _patterns(sources: Any) -> list[tuple[str | None, str]]:
    """The sources that have `{set}`, each with its name if it was given one."""
    if isinstance(sources, Mapping):
        return [(str(name), os.fspath(own)) for name, own in sources.items() if has(own, SET)]
    listed = sources if isinstance(sources, list | tuple) else [sources]
    return [split_name(os.fspath(own)) for own in listed if has(own, SET)]


def _sets(pattern: str) -> set[str]:
    wild = pattern.replace(SYSTEM, "*").replace(SEED, "*")
    if not (found := {name for name, _ in fills(wild, SET)}):
        raise InputError(f"{pattern}: no file matches this pattern")
    return found
