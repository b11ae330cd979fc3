"""Reading and checking qrels."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ireval.data.pairs import worse_duplicates
from ireval.data.qrels import Qrels, QrelsData
from ireval.data.rows import Rows, merge_split_queries
from ireval.errors import InputError, count, note, quote
from ireval.loaders.datasets import PREFIX, Dataset, is_dataset
from ireval.loaders.names import name_of
from ireval.loaders.opening import open_reader
from ireval.loaders.reading import EMPTY_GRADE, GradeMap, Reader
from ireval.options import checks_keywords
from ireval.options.scoring import QrelsOptions
from ireval.sources.files import Origin
from ireval.typing import Columns, Duplicates, Grades, HashLines, QrelsSource
from ireval.util import arrow
from ireval.util.arrays import Ints, changes, stretches
from ireval.util.threads import in_threads


@checks_keywords()
def read_qrels(
    source: QrelsSource,
    columns: Columns | None = None,
    duplicates: Duplicates = "error",
    *,
    grades: Grades | None = None,
    hash_lines: HashLines | None = None,
) -> Qrels:
    """Load and check relevance judgments.

    Parameters
    ----------
    source : path, open file, dicts, frame, records or dataset
        A file's content tells its format. `irds:ID` names a dataset of ir_datasets.
    columns : str, list or dict, optional
        A layout that is not recognised: the role of each column, as in
        `"query_id doc_id relevance -"`, or roles mapped to a header's names.
    duplicates : {"error", "best"}
        For a pair with two grades: stop, or keep the higher.
    grades : str or dict, optional
        The grade for each word or number in the source, as in `"Exact=2,Partial=1,Irrelevant=0"`.
        Any other value is an error.
    hash_lines : {"comment", "data"}, optional
        What a line is that starts with `#` and has the shape of data. By default an error.

    Returns
    -------
    Qrels

    Examples
    --------
    >>> import ireval
    >>> ireval.read_qrels("qrels/news.txt")
    <Qrels 'news': 40 queries, 951 judgments>
    """
    options = QrelsOptions(
        qrels_columns=columns, duplicates=duplicates, grades=grades, hash_lines=hash_lines
    )
    data = load_qrels(source, options)
    for message in notes_on(data):
        note(f"{data.name}: {message}")
    return Qrels(replace(data, is_stated=True))


def notes_on(qrels: QrelsData) -> list[str]:
    if empty := qrels.origin.skipped_by_reason()[EMPTY_GRADE]:
        return [f"{count(empty, 'pair')} with an empty grade, taken as unjudged"]
    return []


def load_qrels(source: Any, options: QrelsOptions) -> QrelsData:
    if isinstance(source, Qrels):
        source = source._data
        if options.grades is not None:
            grades = GradeMap(options.grades).of(source.grades.tolist(), source.origin)
            rows = replace(source.rows, values=grades)
            source = replace(source, rows=rows, **_without_scale(source.official_measures))
    if not isinstance(source, QrelsData):
        return checked_qrels(*open_qrels(source, options), options.duplicates)
    if source.conflict and options.duplicates == "best":
        return replace(source, conflict=None)
    return source


def open_qrels(source: Any, options: QrelsOptions) -> tuple[Reader, dict[str, Any]]:
    """The reader of a source, and what the qrels will remember about it."""
    columns, others = options.qrels_columns, (options.hash_lines, options.grades, options.match)
    if not is_dataset(source):
        about = {"name": name_of(source, "qrels"), "is_stated": columns is not None}
        return open_reader(source, "qrels", columns, *others), about
    dataset = Dataset(source)
    records, fields = dataset.qrels()
    reader = open_reader(records, "qrels", columns or fields, *others)
    reader.origin.name = PREFIX + dataset.id
    about = dataset.about()
    if options.grades is not None:
        about |= _without_scale(dataset.official_measures())
    return reader, about


def _without_scale(official_measures: tuple[str, ...]) -> dict[str, Any]:
    """What a dataset says of its own grades does not hold for new ones."""
    measures = (re.sub(r"\brel=\d+,?", "", name) for name in official_measures)
    return {"lowest_relevant": 1, "gains": (), "official_measures": tuple(measures)}


def checked_qrels(reader: Reader, about: dict[str, Any], duplicates: str) -> QrelsData:
    parts = list(in_threads(lambda job: job(), reader.jobs(), reader.is_python))
    parts = [part for part in parts if len(part.sizes)]
    if not any(map(len, parts)):
        raise reader.origin.error("there are no judgments")
    rows = merge_split_queries(parts).detached()
    del parts
    if not reader.is_grouped:
        rows = rows.grouped()
    # A record's empty list says that nothing is relevant. An empty dict says nothing.
    if not reader.has_lists and not rows.sizes.all():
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
    return QrelsData(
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
