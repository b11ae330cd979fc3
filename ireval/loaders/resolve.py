"""Whether an argument is one input or many, and what each is called."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from itertools import islice
from typing import Any, TypeVar

from ireval.data.batches import Batches
from ireval.data.qrels import QrelsData
from ireval.data.run import Run
from ireval.data.writing import Writable
from ireval.errors import InputError, examples, quote
from ireval.loaders.datasets import is_dataset
from ireval.loaders.layouts import number
from ireval.loaders.names import (
    SEED,
    SET,
    SYSTEM,
    files_by_name,
    files_matching,
    fills,
    has,
    name_of,
    split_name,
    unique_names,
    without_placeholders,
)
from ireval.loaders.roles import names_a_pair, role_of
from ireval.loaders.run import in_memory, open_run, systems_in
from ireval.options import checks_keywords
from ireval.options.scoring import RankOptions, RunOptions
from ireval.sources.cells import is_pandas
from ireval.sources.files import Origin, is_file, open_file, split_sheet
from ireval.sources.frames import is_arrow_table, to_arrow_table
from ireval.typing import Columns, Duplicates, HashLines, RunSources

T = TypeVar("T")
Rules = TypeVar("Rules", bound=RankOptions)
Entry = tuple[str | None, Any]  # a name, if one was given, and a source


class Seeds(dict[str, Any]):
    """One system's runs on one query set, by seed."""


def named_qrels(qrels: Any) -> dict[str, Any]:
    """Each query set's, or each judge's, source."""
    entries: list[Entry] = []
    for name, source in _entries(qrels):
        if name is None and has(source, SET):
            entries += _found(files_by_name(os.fspath(source), SET), source).items()
        else:
            entries += _expanded(name, source)
    return {name: opened(source) for name, source in _named(entries, "qrels").items()}


def named_sources(entries: list[Entry], default: str) -> dict[str, Any]:
    """Sources of any kind by name, with a file for each match of a `*`."""
    return _named([each for entry in entries for each in _expanded(*entry)], default)


def one_qrels(qrels: Any) -> tuple[str, Any]:
    """The name and the source, where only one query set will do."""
    sets = named_qrels(qrels)
    if len(sets) > 1:
        raise InputError(f"give the qrels of one query set, not of {examples(sets)}")
    return sets.popitem()


def named_runs(runs: Any, options: RunOptions, query_set: str = "") -> dict[str, Any]:
    """Each system's source for one query set."""
    return {system: own[query_set] for system, own in systems(runs, [query_set], options).items()}


def systems(runs: Any, sets: Collection[str], options: RunOptions) -> dict[str, dict[str, Any]]:
    """Each run's source for each set. Each seed of a system counts as a system of its own."""
    found: dict[str, dict[str, Any]] = {}
    for system, by_set in seeded_systems(runs, sets, options).items():
        if isinstance(seeds := next(iter(by_set.values())), Seeds):
            found |= {f"{system}/{seed}": {s: by_set[s][seed] for s in sets} for seed in seeds}
        else:
            found[system] = by_set
    return found


def seeded_systems(
    runs: Any, sets: Collection[str], options: RunOptions, allow_missing: bool = False
) -> dict[str, dict[str, Any]]:
    """Each system's source, or `Seeds`, for each set or, with `allow_missing`, for those it has.

    A source that covers several sets is the same object.
    """
    entries: list[Entry] = []
    for name, source in _entries(runs):
        if has(source, SEED):
            entries += _seeded(name, os.fspath(source), sets)
            continue
        if has(source, SET) and not has(source, SYSTEM):
            source = os.fspath(source).replace("*", SYSTEM, 1)
        if has(source, SYSTEM):
            matched = _found(_systems_in(os.fspath(source), sets), source)
            entries += [(f"{name}/{each}" if name else each, own) for each, own in matched.items()]
        else:
            entries += _expanded(name, source)
    sources = _named(entries, "run")
    found: list[Entry] = []
    for (given, _), (name, source) in zip(entries, sources.items(), strict=True):
        if isinstance(source, Seeds):
            found.append((name, _seeds_by_set(name, source, sets, allow_missing)))
            continue
        by_set = _by_set(name, source, sets, allow_missing)
        inside = _systems_inside(by_set, options, allow_missing)
        if len(inside) < 2:
            found.append((name, inside[""]))
        else:
            prefix = f"{name}/" if given is not None else ""
            found += [(prefix + system, own) for system, own in inside.items()]
    named = _named(found, "run")
    options.require_ordered_runs(named)
    return named


def _seeded(name: str | None, pattern: str, sets: Collection[str]) -> list[Entry]:
    """Each system that a pattern with `{seed}` finds, with its path or pattern for each seed."""
    pattern = pattern if SYSTEM in pattern else pattern.replace("*", SYSTEM, 1)
    wild = [pattern.replace(SET, own).replace(SYSTEM, "*") for own in sets]
    seeds = sorted({seed for own in wild for seed, _ in fills(own, SEED)})
    by_system: dict[str, Seeds] = {}
    for seed in _found(seeds, pattern):
        path = pattern.replace(SEED, seed)
        for system, source in (_systems_in(path, sets) if SYSTEM in path else {"": path}).items():
            by_system.setdefault(system, Seeds())[seed] = source
    if SYSTEM not in pattern:
        return [(name or name_of(without_placeholders(pattern), "run"), by_system[""])]
    return [(f"{name}/{each}" if name else each, by_system[each]) for each in sorted(by_system)]


def _seeds_by_set(
    system: str, seeds: Seeds, sets: Collection[str], allow_missing: bool
) -> dict[str, Seeds]:
    runs = {
        seed: _by_set(f"{system}/{seed}", source, sets, allow_missing)
        for seed, source in seeds.items()
    }
    distinct: dict[tuple[int, ...], Seeds] = {}
    by_set = {}
    for name in sets:
        absent = [seed for seed in seeds if name not in runs[seed]]
        if len(absent) == len(seeds):
            continue
        if absent:
            raise InputError(_lacks(f"{system}/{absent[0]}", name) + ", though other seeds have")
        own = Seeds({seed: runs[seed][name] for seed in seeds})
        by_set[name] = distinct.setdefault(tuple(map(id, own.values())), own)
    return by_set


def _systems_inside(
    by_set: dict[str, Any], options: RunOptions, allow_missing: bool
) -> dict[str, dict[str, Any]]:
    """Each system's run for each set, where the sources are tables that name their systems."""
    distinct = {id(source): source for source in by_set.values()}
    inside = {key: systems_in(source, options) for key, source in distinct.items()}
    names = list(dict.fromkeys(name for own in inside.values() for name in own))
    if all(len(own) < 2 for own in inside.values()):  # one system, whatever its tables call it
        only = {key: next(iter(own.values()), distinct[key]) for key, own in inside.items()}
        return {"": {name: only[id(source)] for name, source in by_set.items()}}
    for name, source in by_set.items():
        lacking = [system for system in names if system not in inside[id(source)]]
        if lacking and not (allow_missing and inside[id(source)]):
            raise InputError(_lacks(lacking[0], name))
    return {
        system: {
            name: inside[id(source)][system]
            for name, source in by_set.items()
            if system in inside[id(source)]
        }
        for system in names
    }


def loaded(options: Rules) -> Rules:
    """The options with their tables read, once for all the sets and workers."""
    if options.exclude is None and options.parents is None and options.queries is None:
        return options
    from ireval.loaders.query_tables import choose_queries
    from ireval.loaders.reshaping import read_exclusions, read_parents

    read: dict[str, Any] = {}
    if options.exclude is not None:
        read["exclude"] = read_exclusions(options.exclude, options)
    if options.parents is not None:
        read["parents"] = read_parents(options.parents)
    if options.queries is not None:  # a generator or a pipe gives them only once
        read["queries"] = choose_queries(options.queries)
    return options.but(**read)


def opened(source: Any) -> Any:
    """A source that can be read again, even if it is a pipe, a stream or a generator."""
    if is_file(source) and not is_dataset(source):
        return open_file(source)
    if is_arrow_table(source):
        return to_arrow_table(source, Origin("the table"))
    return list(source) if isinstance(source, Iterator) else source


def _entries(argument: Any) -> list[Entry]:
    if isinstance(argument, Mapping) and _holds_sources(argument):
        return [(str(name), source) for name, source in argument.items()]
    if _is_source(argument) or isinstance(argument, Mapping) or not isinstance(argument, Iterable):
        return [split_name(argument)]
    listed = list(argument)
    if listed and _is_record(listed[0]):
        return [(None, listed)]
    return list(map(split_name, listed))


def _is_source(value: Any) -> bool:
    """Whether the type alone shows this to be whole qrels or a whole run."""
    return (
        isinstance(value, Writable | Batches | QrelsData)
        or is_file(value)
        or is_dataset(value)
        or is_pandas(value)
        or is_arrow_table(value)
        or (hasattr(value, "to_dict") and not isinstance(value, Mapping))
    )


def _is_single(value: Any) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)


def _is_record(value: Any) -> bool:
    """Whether an element of a list is one row of a table, and not a source of its own."""
    if _is_source(value) or isinstance(value, Iterator):
        return False
    if isinstance(value, Mapping):
        return any(map(_is_single, value.values()))
    if is_dataclass(value):
        return True
    return not _is_single(value) and any(map(_is_single, islice(value, 1)))


def _holds_sources(mapping: Mapping[Any, Any]) -> bool:
    """Whether the keys name inputs, and are not queries or columns."""
    for key, value in mapping.items():
        if is_pandas(value, "Series"):  # a ranking for each query, or a column
            return not any(map(_is_single, value[:1]))
        if _is_source(value) or isinstance(value, Iterator):
            return True
        if _is_single(value):
            return False
        if isinstance(value, Mapping) and value:
            return not _holds_columns(mapping) and not _is_number(next(iter(value.values())))
        if len(value):
            return _is_row_of_another(next(iter(value)), key)
    return False


def _is_number(value: Any) -> bool:
    if isinstance(value, str):
        return number(value) is not None
    return _is_single(value) and not _is_source(value)


def _holds_columns(mapping: Mapping[Any, Any]) -> bool:
    return names_a_pair(list(map(str, mapping)), "run")


def _is_row_of_another(element: Any, key: Any) -> bool:
    """Whether this is a row of a whole table, and not a document or a hit of the query `key`."""
    if is_dataclass(element) or hasattr(element, "_fields"):
        names = getattr(element, "_fields", None) or element.__dataclass_fields__
        element = {name: getattr(element, name) for name in names}
    if isinstance(element, Mapping):
        queries = [own for name, own in element.items() if role_of(str(name), "run") == "query_id"]
        return bool(queries) and str(key) not in map(str, queries)
    if not isinstance(element, tuple | list) or not element:
        return False
    return (len(element) > 2 or isinstance(element[-1], str)) and str(element[0]) != str(key)


def _expanded(name: str | None, source: Any) -> list[Entry]:
    if name is not None or not has(source, "*") or os.path.exists(source):
        return [(name, source)]
    return [(None, path) for path in _found(files_matching(os.fspath(source)), source)]


def _found(files: T, pattern: Any) -> T:
    if not files:
        raise InputError(f"{os.fspath(pattern)}: no file matches this pattern")
    return files


def _named(entries: list[Entry], default: str) -> dict[str, Any]:
    """The sources by name. One that was given none is named after its file."""
    unnamed = [
        without_placeholders(os.fspath(source)) if has(source, SET) else source
        for name, source in entries
        if name is None
    ]
    free, sources = iter(unique_names(unnamed, default)), {}
    for given, source in entries:
        name = next(free) if given is None else given
        if name in sources:
            raise InputError(f"two inputs are named {quote(name)}. Name each one, as NAME=PATH.")
        sources[name] = source
    if not sources or "" in sources:
        raise InputError(f"give at least one {default}, and no empty name")
    return sources


def _systems_in(pattern: str, sets: Collection[str]) -> dict[str, Any]:
    """Each system that the pattern finds, with its file or its file for each set."""
    if SET not in pattern:
        return dict(sorted(files_by_name(pattern, SYSTEM).items()))
    found: dict[str, dict[str, str]] = {}
    taken: set[str] = set()
    # The longest name first: bm25-climate-fever is a run for climate-fever, not for fever.
    for own in sorted(sets, key=len, reverse=True):
        for system, path in files_by_name(pattern.replace(SET, own), SYSTEM).items():
            if path not in taken:
                found.setdefault(system, {})[own] = path
                taken.add(path)
    if not found:
        raise InputError(f"{pattern}: no file matches this pattern, for the sets {examples(sets)}")
    return dict(sorted(found.items()))


def _by_set(system: str, source: Any, sets: Collection[str], allow_missing: bool) -> dict[str, Any]:
    if has(source, SET):
        by_set = {name: os.fspath(source).replace(SET, name) for name in sets}
    elif isinstance(source, Mapping) and _holds_sources(source):
        by_set = {str(name): run for name, run in source.items()}
    else:
        return dict.fromkeys(sets, opened(source))
    lacking = {}
    for name in sets:
        if name not in by_set:
            lacking[name] = _lacks(system, name)
        elif has(source, SET) and not os.path.exists(
            os.path.expanduser(split_sheet(by_set[name])[0])
        ):
            lacking[name] = f"{_lacks(system, name)}: no file {by_set[name]}"
    present = [name for name in sets if name not in lacking]
    if lacking and not (allow_missing and present):
        raise InputError(next(iter(lacking.values())))
    distinct = {id(by_set[name]): by_set[name] for name in present}
    sources = {key: opened(run) for key, run in distinct.items()}
    return {name: sources[id(by_set[name])] for name in present}


def _lacks(system: str, query_set: str) -> str:
    return f"system {quote(system)} has no run for query set {quote(query_set)}"


@checks_keywords()
def read_runs(
    source: RunSources,
    columns: Columns | None = None,
    *,
    duplicates: Duplicates = "error",
    hash_lines: HashLines | None = None,
) -> dict[str, Run]:
    """Load several systems' runs, from one table or from several sources.

    Parameters
    ----------
    source : source, list, pattern or dict
        A table with a column named `system`, `run`, `model` or `method`, or with a column of
        scores for each system. Or several runs, as `evaluate_all` takes them.
    columns : str, list or dict, optional
        As in `read_run`. `system=NAME` names the column of systems, and `score=A,B` the columns
        of scores.
    duplicates, hash_lines : str, optional
        As in `read_run`.

    Returns
    -------
    dict
        Each system's `Run`, by its name.

    Examples
    --------
    >>> import ireval
    >>> table = {"query_id": ["q1", "q1"], "doc_id": ["ash", "elm"], "old": [2, 1], "new": [1, 2]}
    >>> ireval.read_runs(table, "score=old,new")["new"]["q1"]
    {'ash': 1.0, 'elm': 2.0}
    """
    options = RunOptions(run_columns=columns, duplicates=duplicates, hash_lines=hash_lines)
    sources = named_runs(source, options)
    return {name: Run(in_memory(open_run(own, name, options))) for name, own in sources.items()}
