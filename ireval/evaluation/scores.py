"""One run's scores on one query set, as the rest of ireval works with them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ireval.errors import InputError, count, examples, note, quote
from ireval.evaluation.depths import depth_notes
from ireval.measures import Measure, parse_measures
from ireval.stats.observations import Observations, effective_size
from ireval.util import arrow
from ireval.util.arrays import Floats, Ints
from ireval.util.lazy import cached_property
from ireval.util.tables import Frame, frame, from_records, stacked

MEANS = {"query_set": str, "system": str, "measure": str, "value": float}


class NotScored(InputError, KeyError):
    """A measure that a result does not hold."""

    __str__ = InputError.__str__


@dataclass(frozen=True, eq=False)
class Scores:
    """`values` has each measure's value for each of the `query_ids`, under the measure's name.

    A system with several runs has each one's scores in `seeds`, and their means in `values`.
    `model` has the scores by a model's labels, on queries among which these stand at `shared`.
    The aggregates are then estimates of what people would have said on all of those.
    """

    system: str
    query_set: str
    measures: Sequence[Measure]
    query_ids: list[str]
    values: Mapping[str, Floats]
    deepest: int  # the length of the longest ranking
    coverage: dict[str, float]
    notes: list[str]
    settings: dict[str, Any]
    weights: Floats | None = None
    clusters: Ints | None = None
    seeds: Sequence[Scores] = ()
    usual_depth: int = 0  # the length that most rankings reach, or 0 if it is not known
    model: Scores | None = None
    shared: Ints | None = None

    def __post_init__(self) -> None:
        if self.weights is not None:
            if not self.weights.any():
                raise InputError(f"the weights of the queries of {quote(self.query_set)} are all 0")
            coverage = self.coverage | {"effective_queries": effective_size(self.weights)}
            object.__setattr__(self, "coverage", coverage)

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
        if self.model:
            return {m.name: self._corrected(m) for m in self.measures}
        if self.seeds:
            return {
                name: sum(each.aggregates[name] for each in self.seeds) / len(self.seeds)
                for name in self.values
            }
        return {m.name: m.aggregate(self.values[m.name], self.weights) for m in self.measures}

    def _corrected(self, measure: Measure) -> float:
        (mean,) = observations([self], self.measures.index(measure)).estimate().mean
        return float(mean)

    def extent(self) -> str:
        """The number of queries, and what makes them worth less than that."""
        text = count(len(self.query_ids), "query")
        if self.model:
            return f"{self.model.extent()}, {len(self.query_ids):,} of them judged by people"
        if self.clusters is not None:
            text += f" in {count(len(np.unique(self.clusters)), 'cluster')}"
        if self.weights is not None:
            text += f", weighted (effectively {effective_size(self.weights):,.1f})"
        return text

    def wide(self) -> Frame:
        """A row for each query and a column for each measure."""
        return frame({"query_id": self.query_ids, **self.values})


def observations(results: Sequence[Scores], measure: int) -> Observations:
    """The systems' values of one measure on one query set."""
    name, first = results[0].measures[measure].name, results[0]
    values = np.array([each.values[name] for each in results])
    if first.model:
        model = np.array([each.model.values[name] for each in results if each.model])
        return Observations(values, model=model, shared=first.shared)
    seeds = np.full((len(results), max(1, *(len(each.seeds) for each in results))), np.nan)
    for row, result in zip(seeds, results, strict=True):
        means = [each.aggregates[name] for each in result.seeds or [result]]
        row[: len(means)] = means
    return Observations(
        values, first.weights, first.clusters, (seeds,) if seeds.shape[1] > 1 else ()
    )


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
    tables = per_query | {
        "means": from_records(means, MEANS),
        "coverage": from_records(coverage, counted),
    }
    seeds = [
        own | {"measure": measure, "value": value, "run": seed.system}
        for own, result in zip(names, results, strict=True)
        for seed in result.seeds
        for measure, value in seed.aggregates.items()
    ]
    if seeds:
        tables["seeds"] = from_records(seeds, MEANS | {"run": str})
    return tables


def merged_settings(results: Sequence[Scores]) -> dict[str, Any]:
    """The settings of all the results: every measure, and by set what differs between sets."""
    settings = dict(results[0].settings)
    settings["measures"] = list(dict.fromkeys(name for each in results for name in each.values))
    levels = {each.query_set: each.settings.get("rel") for each in results}
    if len(set(levels.values())) > 1:
        settings["rel"] = levels
    if excluding := [name for each in results for name in each.settings.get("exclusions", ())]:
        settings["exclusions"] = list(dict.fromkeys(excluding))
    models = {each.query_set: each.settings.get("model_qrels") for each in results}
    if len(set(models.values())) > 1:
        settings["model_qrels"] = models
    return settings


def announce(results: Sequence[Scores]) -> None:
    for message in merged_notes(results):
        note(message)


def merged_notes(results: Sequence[Scores]) -> Iterator[str]:
    """Each note once, with the systems that it is about."""
    systems: dict[tuple[str, str], list[str]] = {}
    sets: dict[str, list[Scores]] = {}
    for result in results:
        sets.setdefault(result.query_set, []).append(result)
        for message in result.notes:
            systems.setdefault((result.query_set, message), []).append(result.system)
    for own in sets.values():
        for result, message in depth_notes(own):
            systems.setdefault((result.query_set, message), []).append(result.system)
    several_sets = len(sets) > 1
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
