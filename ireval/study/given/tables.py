"""Per-query values from a long or a wide table."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from ireval.errors import count, examples, quote
from ireval.loaders.roles import NAMES, role_of
from ireval.sources.cells import as_ids, as_numbers
from ireval.sources.delimited import Delimited
from ireval.sources.opening import sample_of
from ireval.sources.table import Part, Table, plain
from ireval.study.given.printed import SUMMARY
from ireval.study.given.values import SAMPLE, UNNAMED, Values, decimals_of, known_measure
from ireval.study.origin import Source
from ireval.util import arrow
from ireval.util.arrays import Ints

# Each role's names, in tiers, of which an earlier one wins.
KEYS = {
    "query_id": NAMES["query_id"],
    "query_set": ["queryset", "set dataset"],
    "system": NAMES["system"],
    "measure": ["measure metric"],
    "seed": ["seed"],
}
ROLES = (*KEYS, "value")
VALUE_NAMES = ("value", "score")
OUR_COLUMNS = ["query_set", "system", "query_id", "measure", "value"]
OUR_REMARKS = ("conditions", "gate")


def table_values(
    table: Table,
    source: Source,
    stated: Mapping[str, str],
    system: str,
    is_alone: bool,
    notes: list[str],
) -> Iterator[Values]:
    """`stated` names columns by role. `system` names the values if no column does.

    A table that `is_alone` holds all the systems.
    """
    keys = _key_columns(table, stated)
    others = {name: place for place, name in enumerate(table.names) if place not in keys.values()}
    if len(others) + len(keys) < len(table.names):
        raise table.origin.error("two columns have the same name. Rename one.")
    part = table.read_at(keys | {f"={name}": place for name, place in others.items()})
    names = list(others)
    is_ours = [name for name in table.names if name not in OUR_REMARKS] == OUR_COLUMNS
    if is_ours and table.is_file and not source.tables:
        remarks = (
            arrow.plain(part.columns["=conditions"]).unique() if "conditions" in others else ()
        )
        source.read_caption(" ".join(str(each) for each in remarks))
        names = ["value"]
    if "value" in stated:
        names = [table.names[table.position(name)] for name in table.named(stated["value"])]
    columns = _value_columns(table, part, names, "measure" in keys and "value" not in stated, notes)
    if isinstance(table, Delimited):
        for name in columns:
            table.refuse_thousands(part.columns[f"={name}"], part.lines, table.position(name))
    numbers = {name: as_numbers(part.columns[f"={name}"]) for name in columns}
    cells = (cell for name in columns for cell in part.columns[f"={name}"][:SAMPLE].to_pylist())
    decimals = None if source.tables else decimals_of(cells, table.is_file)
    are_systems = "system" not in keys and _are_systems(table, columns, "measure" in keys, is_alone)

    labels = {role: _labels(table, part, role) for role in keys}
    ids = labels.pop("query_id")
    is_summary = arrow.equals(ids, SUMMARY) & (not source.tables)
    if is_summary.any():
        notes.append(
            f"{table.origin.name}: {count(int(is_summary.sum()), 'row')} of the query {SUMMARY!r} "
            "taken for a summary, left out"
        )
    for rows in _rows_by_key(labels.values(), np.flatnonzero(~is_summary)):
        own = {role: column[int(rows[0])].as_py() for role, column in labels.items()}
        query_ids = arrow.take(ids, rows).to_pylist()
        for column in columns:
            is_measure = not are_systems and plain(column) not in VALUE_NAMES
            yield Values(
                source,
                own.get("query_set"),
                column if are_systems else own.get("system", system),
                own.get("measure", column if is_measure else UNNAMED),
                query_ids,
                numbers[column][rows],
                decimals,
                own.get("seed"),
                own.get("judge") == "model",
            )


def _rows_by_key(labels: Collection[arrow.Column], rows: Ints) -> list[Ints]:
    """The rows that have each combination of labels, in the order of the table."""
    keys = np.zeros(len(rows), dtype=np.int64)
    for column in labels:
        distinct, codes = arrow.codes(column)
        keys = arrow.codes(arrow.from_numpy(keys * len(distinct) + codes[rows]))[1].astype(np.int64)
    order = keys.argsort(kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(rows) else []


def _key_columns(table: Table, stated: Mapping[str, str]) -> dict[str, int]:
    keys = {role: table.position(name) for role, name in stated.items() if role != "value"}
    taken = {*keys.values(), *map(table.position, table.named(stated.get("value", ())))}
    unclear = []
    for role in (each for each in KEYS if each not in keys):
        for tier in KEYS[role]:
            found = [place for place, name in enumerate(table.names) if plain(name) in tier.split()]
            found = [place for place in found if place not in taken]
            if len(found) > 1:
                unclear.append(role)
            if found:
                keys[role] = found[0]
                break
    if "query_id" not in keys:
        unclear.insert(0, "query_id")
    if unclear:
        pairs = (dict(stated) | dict.fromkeys(unclear, "NAME")).items()
        others = [f"{role}=NAME" for role in ("system", "measure") if role not in keys]
        raise table.origin.error(
            f"it is not clear which column holds the {', or the '.join(unclear)}. "
            f'{sample_of(table)}Fill in --columns "{" ".join(map("=".join, pairs))}" (columns= in '
            "Python)." + (f" Add {' or '.join(others)} if a column names those." if others else "")
        )
    if not stated and any(role_of(name, "run") == "doc_id" for name in table.names):
        raise table.origin.error("this table lists documents, not a value for each query")
    return keys


def _value_columns(
    table: Table, part: Part, names: list[str], is_long: bool, notes: list[str]
) -> list[str]:
    def is_text(name: str) -> bool:
        cells = part.columns[f"={name}"]
        is_filled = cells.null_count < len(cells) and not arrow.is_number(cells)
        return is_filled and bool(np.isnan(as_numbers(cells)).all())

    # A column without a name is the row number that pandas and R write.
    columns = [name for name in names if name and not is_text(name)]
    if is_long:
        columns = [name for name in columns if plain(name) in VALUE_NAMES] or columns
    if not columns:
        raise table.origin.error(f"no column holds numbers. Found {examples(table.names, 20)}.")
    if left := [name for name in names if name not in columns]:
        notes.append(
            f"{table.origin.name}: {count(len(left), 'column')} left out: {examples(left)}"
        )
    return columns


def _are_systems(table: Table, columns: list[str], is_long: bool, is_alone: bool) -> bool:
    """Whether the columns of values are systems, in a table without a column `system`."""
    measures = [name for name in columns if plain(name) in VALUE_NAMES or known_measure(name)]
    if is_long:
        return len(columns) > 1
    if not is_alone or len(measures) == len(columns):
        return False
    if measures:
        raise table.origin.error(
            f"the columns {examples(columns, 20)} could be systems or measures. If they are "
            f"measures, add a column system. If they are systems, rename {quote(measures[0])}."
        )
    return True


def _labels(table: Table, part: Part, role: str) -> arrow.Column:
    what = role.replace("_", " ")
    labels = as_ids(part.columns[role], what, table.origin)
    if labels.null_count:
        line = int(part.lines[arrow.is_null(labels).argmax()])
        raise table.origin.error(f"the {what} is missing", line)
    return labels
