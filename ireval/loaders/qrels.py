"""Reading and checking qrels."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ireval.data.pairs import worse_duplicates
from ireval.data.qrels import Qrels
from ireval.data.rows import Rows, merge_split_queries
from ireval.errors import InputError, check_choice, quote
from ireval.loaders.datasets import PREFIX, Dataset, is_dataset
from ireval.loaders.names import name_of
from ireval.loaders.opening import open_reader
from ireval.loaders.reading import Reader
from ireval.loaders.roles import Columns
from ireval.sources.origin import Origin
from ireval.typing import Duplicates, choices
from ireval.util import arrow
from ireval.util.arrays import Ints, changes, stretches
from ireval.util.threads import in_threads


def read_qrels(source: Any, columns: Columns = None, duplicates: str = "error") -> Qrels:
    """Load judgments from a path, an open file, `irds:ID`, dicts, a frame or records.

    `columns` gives a layout that is not recognised. A pair with two grades is an error, unless
    `duplicates="best"`, which keeps the higher.
    """
    check_choice("duplicates", duplicates, choices(Duplicates))
    if isinstance(source, Qrels):
        return (
            replace(source, conflict=None) if source.conflict and duplicates == "best" else source
        )
    return load_qrels(*open_qrels(source, columns), duplicates)


def open_qrels(source: Any, columns: Columns) -> tuple[Reader, dict[str, Any]]:
    """The reader of a source, and what the qrels will remember about it."""
    if not is_dataset(source):
        return open_reader(source, "qrels", columns), {"name": name_of(source, "qrels")}
    dataset = Dataset(source)
    records, fields = dataset.qrels()
    reader = open_reader(records, "qrels", columns or fields)
    reader.origin.name = PREFIX + dataset.id
    about = {"official_measures": dataset.official_measures(), "dataset": reader.origin.name}
    return reader, {"name": dataset.id, **about}


def load_qrels(reader: Reader, about: dict[str, Any], duplicates: str) -> Qrels:
    parts = [
        part for part in in_threads(lambda job: job(), reader.jobs(), reader.is_python) if len(part)
    ]
    if not parts:
        raise reader.origin.error("there are no judgments")
    rows = merge_split_queries(parts).detached()
    del parts
    if not reader.is_grouped:
        rows = rows.grouped()
    if not rows.sizes.all():
        rows = rows.take_groups(rows.sizes.nonzero()[0])
    grades = np.ones(len(rows)) if rows.values is None else rows.values
    grades.flags.writeable = False
    rows = _merged(replace(rows, values=grades), reader.origin, duplicates)
    repeated, firsts = rows.repeats
    clashes = _clashes(rows, repeated, firsts)
    conflict = None
    if len(clashes) and duplicates == "error":
        error = _two_grades(rows, reader.origin, repeated, firsts, int(clashes[0]))
        conflict = f"{error} If the second column holds subtopics, ask for a diversity measure."
    return Qrels(
        rows=rows, origin=reader.origin, merged=len(grades) - len(rows), conflict=conflict, **about
    )


def _merged(rows: Rows, origin: Origin, duplicates: str) -> Rows:
    """One row for each pair under each subtopic."""
    repeated, firsts = rows.repeats
    if not len(repeated):
        return rows
    if rows.subtopics is not None:
        names, subtopics = arrow.codes(rows.subtopics.take(repeated).to_arrow())
        is_plain = arrow.is_in(names, ["0", "Q0"])
        subtopics = np.where(is_plain[subtopics], len(names), subtopics)
        keys = firsts * (len(names) + 1) + subtopics
        if changes(np.sort(keys)).all():
            return rows
        order = keys.argsort(kind="stable")
        starts, sizes = stretches(changes(keys[order]))
        firsts = np.empty_like(firsts)
        firsts[order] = repeated[order[starts]].repeat(sizes)
    if duplicates == "error":
        describe = partial(_two_grades, rows, origin, repeated, firsts)
        origin.reject("pair with two grades", _clashes(rows, repeated, firsts), describe)
    assert rows.values is not None
    return rows.without(worse_duplicates(repeated, firsts, rows.values[repeated]))


def _clashes(rows: Rows, repeated: Ints, firsts: Ints) -> Ints:
    assert rows.values is not None
    return np.flatnonzero(rows.values[repeated] != rows.values[firsts])


def _two_grades(rows: Rows, origin: Origin, repeated: Ints, firsts: Ints, place: int) -> InputError:
    assert rows.values is not None
    first, second = int(firsts[place]), int(repeated[place])
    query, doc = rows.pair(first)
    return origin.error(
        f"document {quote(doc)} has grade {rows.values[second]:g} for query {quote(query)}, but "
        f"grade {rows.values[first]:g} on {origin.unit} {rows.lines[first]}. Remove one, or keep "
        'the higher with --duplicates best (duplicates="best").',
        int(rows.lines[second]),
    )
