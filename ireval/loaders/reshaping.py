"""Reading the pairs to exclude, and the parents of passages."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from ireval.data.ids import ids_of
from ireval.data.reshaping import (
    IN_PYTHON,
    Exclusions,
    Parents,
    ParentTable,
    exclusions_in_memory,
    parents_in_memory,
)
from ireval.data.writing import Writable
from ireval.errors import InputError
from ireval.loaders.names import name_of
from ireval.loaders.opening import data_lines, headless
from ireval.loaders.qrels import load_qrels
from ireval.loaders.reading import EMPTY_GRADE
from ireval.loaders.roles import Stated, names_a_pair, parse_columns, role_of
from ireval.options.scoring import QrelsOptions, RankOptions
from ireval.output.exact import IDS
from ireval.sources.cells import is_pandas
from ireval.sources.files import File, is_file, open_file
from ireval.sources.json_files import json_kind, read_document
from ireval.sources.opening import BLANKS, find_header, open_source, separators
from ireval.sources.table import Table, plain
from ireval.typing import Columns
from ireval.util import arrow

ADVICE = r"\s(?:Are the arguments|Say wh|Give each|Fill in)"
PASSAGE_NAMES = {plain(name) for name in ("passage_id", "passage", "chunk_id", "chunk")}
PARENT_NAMES = {plain(name) for name in ("parent_id", "parent", "doc_id", "document_id")}


def read_exclusions(source: Any, options: RankOptions) -> Exclusions:
    """Every pair that the source lists, whatever its grade."""
    if isinstance(source, Exclusions):
        return source
    if isinstance(source, Iterator) and not is_file(source):
        source = list(source)
    if isinstance(source, list | tuple) and all(map(_is_table, source)):
        return Exclusions.joined([read_exclusions(each, options) for each in source or [{}]])
    is_nested = isinstance(source, Mapping) and all(
        isinstance(own, set | frozenset | Mapping) or (isinstance(own, list) and not own)
        for own in source.values()
    )
    if isinstance(source, Writable) or hasattr(source, "tocsr") or is_nested:
        return exclusions_in_memory(source)
    file = open_file(source) if is_file(source) else None
    reading = options.only(QrelsOptions)
    columns = _id_columns(file or source, parse_columns(reading.qrels_columns))
    try:
        listed = load_qrels(
            file or source, reading.but(qrels_columns=columns, grades=None, duplicates="best")
        )
    except InputError as error:
        if "--qrels-columns" not in str(error) and "--grades" not in str(error):
            raise
        # That advice is for the qrels, and not for this table.
        problem = re.split(ADVICE, str(error))[0]
        gap = "\n" if "\n" in problem else " "  # after a list of the columns
        raise InputError(
            f"{problem}{gap}Give the pairs to exclude a header that names query_id and doc_id."
        ) from None
    if listed.origin.skipped_by_reason()[EMPTY_GRADE]:
        raise InputError("some pairs to exclude have an empty grade. Remove the column of grades.")
    if file is None:
        return Exclusions(listed.pairs)
    return Exclusions(listed.pairs, name_of(file, IN_PYTHON), {file.origin.name: file.sha256})


def _is_table(item: Any) -> bool:
    """Whether an item of a list is a source of pairs, and not one pair."""
    if isinstance(item, Mapping):
        return not names_a_pair(list(map(str, item)), "qrels")
    return is_file(item) or isinstance(item, Writable) or is_pandas(item)


def _id_columns(source: Any, stated: Stated) -> Columns | None:
    """The columns that read only the ids. Those `stated` for the qrels apply where they fit."""
    if not (is_pandas(source) or (isinstance(source, File) and json_kind(source) != "object")):
        return None
    named = {}
    if isinstance(stated, dict):  # which may also map names to roles
        named = {role: name for name, role in stated.items() if role in IDS}
        named |= {role: name for role, name in stated.items() if role in IDS}

    def has_named(cells: list[str]) -> bool:
        return bool(named) and set(map(plain, named.values())) <= set(map(plain, cells))

    open_text = partial(_open_text, lambda cells: has_named(cells) or names_a_pair(cells, "qrels"))
    table = open_source(source, "the pairs to exclude", open_text)
    if any(table.names):
        return (named if has_named(table.names) else {}) | {"relevance": "-"}
    roles = [role_of(word, "qrels") for word in stated] if isinstance(stated, list) else []
    if len(roles) == len(table.names):
        return [str(role) if role in IDS else "-" for role in roles]
    if len(table.names) != 2:
        return None
    if [role for role in roles if role in IDS] == ["doc_id", "query_id"]:
        raise table.origin.error(
            "the qrels have the document first, so these two columns could be in either order. "
            "Give them a header that names query_id and doc_id."
        )
    return IDS


def read_parents(source: Any) -> Parents:
    """A mapping, a function, or a table of passage and document."""
    if isinstance(source, Parents):
        return source
    if not is_file(source):
        return _parents_of(source.to_dict() if is_pandas(source, "Series") else source)
    file = open_file(source)
    parents = _parents_of(read_document(file) if json_kind(file) == "object" else file)
    parents.name, parents.sha256 = name_of(file, IN_PYTHON), {file.origin.name: file.sha256}
    return parents


def _parents_of(source: Any) -> Parents:
    if isinstance(source, Mapping) or callable(source):
        return parents_in_memory(source)
    # A header with other names is read as a passage that no run has, which does no harm.
    open_text = partial(_open_text, lambda cells: _named_places(cells) is not None)
    table = open_source(source, "the parents", open_text)
    places = _named_places(table.names)
    if places is None and len(table.names) != 2:
        raise table.origin.error(
            "the parents need the columns passage_id and doc_id, or just two columns in that order"
        )
    columns = table.read_at(places or {"passage id": 0, "parent id": 1}).columns
    passages, docs = (
        ids_of(arrow.plain(columns[what]), what, table.origin)
        for what in ("passage id", "parent id")
    )
    return ParentTable(passages, docs, table.origin)


def _named_places(names: list[str]) -> dict[str, int] | None:
    passages = [place for place, name in enumerate(names) if plain(name) in PASSAGE_NAMES]
    parents = [place for place, name in enumerate(names) if plain(name) in PARENT_NAMES]
    if len(passages) != 1 or len(parents) != 1:
        return None
    return {"passage id": passages[0], "parent id": parents[0]}


def _open_text(is_header: Callable[[list[str]], bool], file: File) -> Table:
    table = find_header(file, is_header, comments=True)
    return table or headless(file, 1, [*separators(data_lines(file, 1)), BLANKS][0])
