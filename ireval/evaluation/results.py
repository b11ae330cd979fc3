"""The scores of one run, and of several side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.errors import InputError, count, examples, note
from ireval.measures import Measure, parse_measures
from ireval.output.grid import Column, Grid, Style, decimals, whole
from ireval.output.printable import Printable
from ireval.util import arrow
from ireval.util.arrays import Floats
from ireval.util.lazy import cached_property
from ireval.util.tables import (
    Frame,
    frame,
    from_records,
    labelled,
    stacked,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd

MEANS = {"query_set": str, "system": str, "measure": str, "value": float}


@dataclass(frozen=True, eq=False, repr=False)
class Result(Printable):
    """One run's scores. `result["P@10"]` is a mean, under any spelling of the measure."""

    system: str
    query_set: str
    measures: Sequence[Measure]
    query_ids: list[str]
    values: Mapping[str, Floats]
    deepest: int
    coverage: dict[str, float]
    notes: list[str]
    settings: dict[str, Any]

    def __getitem__(self, key: Any) -> float:
        return self.aggregates[self.measure(key).name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.values)

    def keys(self) -> list[str]:
        """The measures' names, so that `dict(result)` gives the means."""
        return list(self.values)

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

    @property
    def means(self) -> pd.Series[float]:
        """The macro average of each measure, or its sum or geometric mean if it declares one."""
        import pandas as pd

        return pd.Series(self.aggregates, name=self.system).rename_axis("measure")

    @property
    def per_query(self) -> pd.DataFrame:
        """A row for each query and a column for each measure."""
        return to_pandas(self._wide()).set_index("query_id")

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return long_tables([self], details)

    def _grids(self, details: bool = False) -> list[Grid]:
        return Results([self])._grids(details)

    def _wide(self) -> Frame:
        return frame({"query_id": self.query_ids, **self.values})


class NotScored(InputError, KeyError):
    __str__ = InputError.__str__


class Results(Printable):
    """Several runs' scores on one query set. `results["bm25"]` is one `Result`."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results = {result.system: result for result in results}
        self.settings = results[0].settings

    def __getitem__(self, system: str) -> Result:
        return self.results[system]

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results.values())

    @property
    def means(self) -> pd.DataFrame:
        """A row for each system and a column for each measure."""
        return to_pandas(self._wide()).set_index("system")

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return long_tables(list(self), details)

    def _grids(self, details: bool = False) -> list[Grid]:
        first = next(iter(self))
        styles = {measure.name: style_of(measure) for measure in first.measures}
        caption = f"{first.query_set}: {count(len(first.query_ids), 'query')}."
        means = Grid.of(self._wide(), caption=caption, styles=styles)
        if len(self.results) == 1 and len(styles) > 10:
            values = [style(first.aggregates[name]) for name, style in styles.items()]
            means.columns = [Column("measure", list(styles)), Column(first.system, values, True)]
        if not details:
            return [means]
        each = [labelled(result._wide(), system=result.system) for result in self]
        return [Grid.of(stacked(each), styles=styles), means]

    def _wide(self) -> Frame:
        rows = [{"system": result.system, **result.aggregates} for result in self]
        return from_records(rows, dict.fromkeys(rows[0], float) | {"system": str})


def style_of(measure: Measure) -> Style:
    return whole if measure.definition.name.startswith("Num") else decimals


def long_tables(results: Sequence[Result], details: bool) -> dict[str, Frame]:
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


def announce(results: Sequence[Result]) -> None:
    for message in merged_notes(results):
        note(message)


def merged_notes(results: Sequence[Result]) -> Iterator[str]:
    """Each note once, with the systems that it is about."""
    systems: dict[tuple[str, str], list[str]] = {}
    for result in results:
        for message in result.notes:
            systems.setdefault((result.query_set, message), []).append(result.system)
    several_sets = len({result.query_set for result in results}) > 1
    for (query_set, message), names in systems.items():
        who = names[0] if len(names) == 1 else f"{len(names)} runs ({examples(names)})"
        yield f"{who}{f' on {query_set}' * several_sets}: {message}"


def _per_query(result: Result) -> Frame:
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
