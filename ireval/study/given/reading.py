"""Per-query values from results, mappings, frames and files."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from ireval.errors import InputError, check_choice, quote
from ireval.loaders.names import split_name
from ireval.loaders.resolve import named_sources
from ireval.loaders.roles import parse_columns, role_of
from ireval.sources.cells import as_ids, as_numbers, from_list, is_pandas
from ireval.sources.files import File, Origin, is_file, open_file
from ireval.sources.frames import from_memory
from ireval.sources.json_files import decoding, json_kind, read_text
from ireval.sources.opening import find_header, first_row_table, is_text, open_source
from ireval.sources.table import Table, plain
from ireval.study.given import printed
from ireval.study.given.tables import ROLES, table_values
from ireval.study.given.values import SAMPLE, UNNAMED, Values, decimals_of, known_measure
from ireval.study.origin import Source
from ireval.study.results import Result, Results, ResultsBySet
from ireval.study.scores import notes_on
from ireval.typing import Columns

RESULTS = Result | Results | ResultsBySet
ABOUT = ("origin", "measures", "design", "seeds")  # the tables that describe saved scores
NO_QUERIES = "there are only means, and no value for each query. Write the file with -q."


class Reader:
    """Reads sources, and keeps the notes and the files' hashes. `columns` apply to every table."""

    def __init__(self, columns: Columns | None, hashes: dict[str, str]) -> None:
        stated = parse_columns(columns) or {}
        if not isinstance(stated, dict):
            raise InputError('give each column of the scores by role, as in "query_id=question"')
        for role in stated:
            check_choice("a role in columns", role, ROLES)
        self.columns, self.hashes, self.has_read_table = stated, hashes, False
        self.notes: list[str] = []

    def read(self, argument: Any) -> list[Values]:
        is_list = isinstance(argument, list | tuple) and not self._are_records(argument)
        entries = list(map(split_name, argument if is_list else [argument]))
        given = {name for name, _ in entries}
        sources = named_sources(entries, "system")
        found = [
            values
            for name, source in sources.items()
            for values in self._named(source, name, name in given, len(sources) == 1)
        ]
        if self.columns and not self.has_read_table:
            raise InputError("columns are for a table with a header, and these scores have none")
        return found

    def _named(self, given: Any, name: str, is_named: bool, is_alone: bool) -> list[Values]:
        """A name that the user gave replaces that of one system, and goes before several."""
        found = list(self._values(given, name, is_alone and not is_named))
        if not found:
            raise InputError(f"{quote(name)} has no value for any query")
        if not is_named:
            return found
        if len({each.system for each in found}) == 1:
            return [each._replace(system=name) for each in found]
        return [each._replace(system=f"{name}/{each.system}") for each in found]

    def _values(self, given: Any, name: str, is_alone: bool) -> Iterator[Values]:
        source = Source("the scores" if is_alone else f"the scores of {quote(name)}")
        if isinstance(given, RESULTS):
            self.notes += notes_on([given._scores]) if isinstance(given, Result) else given.notes
            tables = given._tables(details=True)
            about = {key: tables[key].to_pylist() for key in ABOUT if key in tables}
            yield from self._saved(tables | about, given.settings, source)
            return
        if is_file(given):
            given = open_file(given)
            source.name = given.origin.name
            self.hashes[source.name] = given.sha256
            if json_kind(given) == "object":
                given = _parsed(given)
                if "settings" in given:
                    yield from self._saved(given, given["settings"], source)
                    return
        if isinstance(given, Mapping) and not self._names_queries(given):
            if is_alone and _holds_systems(given, Origin(source.name)):
                for system, own in given.items():
                    yield from self._named(own, str(system), is_named=True, is_alone=False)
            else:
                yield from _by_query(given, name, source)
            return
        if isinstance(given, File) and (records := self._printed(given, source)) is not None:
            table, columns = from_memory(records, given.origin), {}
        else:
            given = given if isinstance(given, File) else self._with_query_column(given)
            table = open_source(given, source.name, self._open_text)
            columns, self.has_read_table = self.columns, True
        yield from table_values(table, source, columns, name, is_alone, self.notes)

    def _saved(self, tables: Mapping[str, Any], settings: Any, source: Source) -> Iterator[Values]:
        """From the tables of a result, or of the JSON that it was saved as."""
        if "per_query" not in tables:
            raise Origin(source.name).error(NO_QUERIES)
        source.read_settings(settings, tables)
        has_all = "scores" in tables
        table = from_memory(tables["scores" if has_all else "per_query"], Origin(source.name))
        return table_values(
            table, source, {"judge": "judge"} if has_all else {}, "", False, self.notes
        )

    def _printed(self, file: File, source: Source) -> list[printed.Record] | None:
        """The rows of text that was printed for people, or None for any other file."""
        if not is_text(file):
            return None
        if printed.is_printed_table(file):
            records = printed.printed_records(file)
        elif printed.is_trec_eval(file) and not self._header(file):
            records = printed.trec_eval_records(file)
        else:
            return None
        if not records:
            raise file.origin.error(NO_QUERIES)
        return records

    def _header(self, file: File) -> Table | None:
        return find_header(file, lambda cells: len(cells) > 1 and self._names_queries(cells), False)

    def _open_text(self, file: File) -> Table:
        return self._header(file) or first_row_table(file)

    def _names_queries(self, names: Collection[object]) -> bool:
        if stated := self.columns.get("query_id"):
            return any(plain(str(name)) == plain(stated) for name in names)
        return any(role_of(str(name), "run") == "query_id" for name in islice(names, SAMPLE))

    def _are_records(self, items: list[Any] | tuple[Any, ...]) -> bool:
        if not items or isinstance(items[0], RESULTS):
            return False
        if isinstance(items[0], Mapping):
            return self._names_queries(items[0])
        return hasattr(items[0], "query_id") and isinstance(items[0].query_id, str | int)

    def _with_query_column(self, source: Any) -> Any:
        """In pandas the queries may be the index, unless that only numbers the rows."""
        if is_pandas(source, "Series"):
            source = source.to_frame(source.name if known_measure(str(source.name)) else UNNAMED)
        if not is_pandas(source):
            return source
        if any(source.index.names):
            return source.reset_index(allow_duplicates=True)
        is_numbered = list(source.index) == list(range(len(source)))
        if self._names_queries(source.columns) or is_numbered or source.index.nlevels > 1:
            return source
        return source.rename_axis("query_id").reset_index()


def _holds_systems(mapping: Mapping[Any, Any], origin: Origin) -> bool:
    """Whether the keys are systems, in a mapping that is the only input."""
    first = next(iter(mapping.values()), None)
    if isinstance(first, Mapping) and not isinstance(first, RESULTS):
        has_measures = any(known_measure(str(key)) for key in islice(first, 100))
        if has_measures and not any(isinstance(each, Mapping) for each in first.values()):
            raise origin.error(
                "each system needs a value for each query, not one mean. If the keys are the "
                "queries of one system, name it, as NAME=PATH or {name: scores}."
            )
    return not isinstance(first, int | float)


def _by_query(mapping: Mapping[Any, Any], system: str, source: Source) -> Iterator[Values]:
    """From `{query: value}` or `{query: {measure: value}}`."""
    origin = Origin(source.name)
    ids = as_ids(from_list(list(mapping), "query id", origin), "query id", origin)
    if ids.null_count:
        raise origin.error("a query id is missing")
    columns = _by_measure(list(mapping.values()))
    if any(map(known_measure, ids[:100].to_pylist())) and not any(
        known_measure(str(measure)) for measure in islice(columns, 100)
    ):
        # The keys are measures, as in ranx's `run.scores`, or in a mapping of means.
        for measure, own in mapping.items():
            if not isinstance(own, Mapping):
                raise origin.error(f"{quote(measure)} needs a value for each query, not one mean")
            for each in _by_query(own, system, source):
                yield each._replace(measure=str(measure))
        return
    queries = ids.to_pylist()
    for measure, cells in columns.items():
        values = as_numbers(from_list(cells, "value", origin))
        decimals = decimals_of(values[:SAMPLE].tolist(), is_file=False)
        yield Values(source, None, system, str(measure), queries, values, decimals)


def _by_measure(cells: list[Any]) -> dict[Any, list[Any]]:
    """Each measure's values, from a value or a mapping of them for each query."""
    is_nested = {kind: issubclass(kind, Mapping) for kind in set(map(type, cells))}
    if cells and not any(is_nested.values()):
        return {UNNAMED: cells}
    rows = [own if is_nested[type(own)] else {UNNAMED: own} for own in cells]
    measures = dict.fromkeys(chain.from_iterable(rows))
    return {measure: [row.get(measure) for row in rows] for measure in measures}


def _parsed(file: File) -> Any:
    def without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(members)) < len(members):
            ((key, _),) = Counter(key for key, _ in members).most_common(1)
            raise file.origin.error(f"the key {quote(key)} is repeated")
        return found

    with decoding(file):
        return json.loads(read_text(file), object_pairs_hook=without_repeats)
