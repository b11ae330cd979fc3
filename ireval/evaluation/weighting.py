"""The weight, the cluster and the fold of each query."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ireval.errors import InputError, count, examples, quote
from ireval.evaluation.scores import Scores
from ireval.loaders.query_tables import open_query_table, read_query_column
from ireval.sources.cells import as_numbers
from ireval.util import arrow
from ireval.util.arrays import Array, Floats

WEIGHT_NAMES = ("weight", "traffic", "frequency", "count", "impressions")
CLUSTER_NAMES = ("cluster", "clusterid", "conversation", "conversationid", "session", "sessionid")


@dataclass(frozen=True)
class QueryValues(Mapping[str, Any]):
    """A value for each query: its weight, the number of its cluster, or the name of its fold."""

    what: str
    name: str
    by_query: dict[str, Any]
    sha256: dict[str, str]

    def __getitem__(self, query: str) -> Any:
        return self.by_query[query]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_query)

    def __len__(self) -> int:
        return len(self.by_query)

    def of(self, queries: Sequence[str]) -> Array:
        if lacking := [query for query in queries if query not in self.by_query]:
            raise InputError(
                f"no {self.what} is given for {count(len(lacking), 'query')}: {examples(lacking)}"
            )
        return np.array([self[query] for query in queries])


def read_weights(source: Any, judged: Collection[str]) -> QueryValues:
    return _read(source, "weight", WEIGHT_NAMES, judged, _as_weights)


def read_clusters(source: Any, judged: Collection[str]) -> QueryValues:
    return _read(source, "cluster", CLUSTER_NAMES, judged, _as_clusters)


def read_folds(source: Any, judged: Collection[str]) -> QueryValues:
    return _read(source, "fold", ("fold",), judged, _as_folds)


def clustered(results: Sequence[Scores], clusters: QueryValues) -> list[Scores]:
    """The systems' scores on one set, with each query's cluster."""
    numbers = clusters.of(results[0].query_ids)
    return [replace(result, clusters=numbers) for result in results]


def _read(
    source: Any,
    what: str,
    names: Sequence[str],
    judged: Collection[str],
    convert: Callable[[list[Any]], Array],
) -> QueryValues:
    if isinstance(source, QueryValues):
        return source
    table = open_query_table(source)
    rows = read_query_column(table, what, names, judged)
    if not rows:
        raise InputError(f"the {what}s are empty")
    values: dict[str, Any] = {}
    for (query, _), value in zip(rows, convert([cell for _, cell in rows]).tolist(), strict=True):
        if values.setdefault(query, value) != value:
            raise InputError(f"query {quote(query)} has two {what}s")
    sha256 = {table.file.origin.name: table.file.sha256} if table.file else {}
    return QueryValues(what, table.name, values, sha256)


def _as_weights(cells: list[Any]) -> Floats:
    weights = as_numbers(arrow.from_strings(list(map(str, cells))))
    if bad := [cell for cell, own in zip(cells, weights, strict=True) if not 0 <= own < math.inf]:
        raise InputError(f"a weight must be a plain number of 0 or more, not {examples(bad)}")
    return weights


def _as_folds(cells: list[Any]) -> Array:
    if any(cell != cell for cell in cells):
        raise InputError("a fold is missing")
    return np.array(list(map(str, cells)))


def _as_clusters(cells: list[Any]) -> Array:
    if any(cell != cell for cell in cells):
        raise InputError("a cluster is missing")
    numbers = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
    return np.array([numbers[cell] for cell in cells])
