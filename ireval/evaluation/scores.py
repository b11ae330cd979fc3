"""One run's scores on one query set, as the rest of ireval works with them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ireval.errors import InputError, examples, note
from ireval.measures import Measure, parse_measures
from ireval.util import arrow
from ireval.util.arrays import Floats
from ireval.util.lazy import cached_property
from ireval.util.tables import Frame, frame, from_records, stacked

MEANS = {"query_set": str, "system": str, "measure": str, "value": float}


class NotScored(InputError, KeyError):
    """A measure that a result does not hold."""

    __str__ = InputError.__str__


@dataclass(frozen=True, eq=False)
class Scores:
    """`values` has each measure's value for each of the `query_ids`, under the measure's name."""

    system: str
    query_set: str
    measures: Sequence[Measure]
    query_ids: list[str]
    values: Mapping[str, Floats]
    deepest: int  # the length of the longest ranking
    coverage: dict[str, float]
    notes: list[str]
    settings: dict[str, Any]

    def measure(self, key: Any) -> Measure:
        """The scored measure that a key spells."""
        for measure in self.measures:
            if key is measure or (isinstance(key, str) and key == measure.name):
                return measure
        try:
            wanted = [each.with_rel(self.settings["rel"]) for each in parse_measures(key)]
        except InputError as error:
            raise NotScored(str(error)) from None
        for measure in self.measures:
            if len(wanted) == 1 and wanted[0].same_as(measure):
                return measure
        raise NotScored(f"{key!r} was not scored. The measures are {', '.join(self.values)}.")

    @cached_property
    def aggregates(self) -> dict[str, float]:
        return {m.name: m.aggregate(self.values[m.name]) for m in self.measures}

    def wide(self) -> Frame:
        """A row for each query and a column for each measure."""
        return frame({"query_id": self.query_ids, **self.values})


def long_tables(results: Sequence[Scores], details: bool) -> dict[str, Frame]:
    names = [{"query_set": result.query_set, "system": result.system} for result in results]
    means = [
        own | {"measure": measure, "value": value}
        for own, result in zip(names, results, strict=True)
        for measure, value in result.aggregates.items()
    ]
    coverage = [own | result.coverage for own, result in zip(names, results, strict=True)]
    per_query = {"per_query": stacked(map(_per_query, results))} if details else {}
    counted = {name: type(value) for name, value in coverage[0].items()}
    return per_query | {
        "means": from_records(means, MEANS),
        "coverage": from_records(coverage, counted),
    }


def announce(results: Sequence[Scores]) -> None:
    for message in merged_notes(results):
        note(message)


def merged_notes(results: Sequence[Scores]) -> Iterator[str]:
    """Each note once, with the systems that it is about."""
    systems: dict[tuple[str, str], list[str]] = {}
    for result in results:
        for message in result.notes:
            systems.setdefault((result.query_set, message), []).append(result.system)
    several_sets = len({result.query_set for result in results}) > 1
    for (query_set, message), names in systems.items():
        who = names[0] if len(names) == 1 else f"{len(names)} runs ({examples(names)})"
        yield f"{who} on {query_set}: {message}" if several_sets else f"{who}: {message}"


def _per_query(result: Scores) -> Frame:
    queries, measures = (
        arrow.from_strings(result.query_ids),
        arrow.from_strings(list(result.values)),
    )
    query, measure = np.divmod(np.arange(len(queries) * len(measures)), len(measures))
    return frame(
        {
            "query_set": result.query_set,
            "system": result.system,
            "query_id": arrow.take(queries, query),
            "measure": arrow.take(measures, measure),
            "value": np.column_stack(list(result.values.values())).ravel(),
        }
    )
