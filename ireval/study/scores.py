"""The table of per-query scores and the notes on it. Scoring and saved scores both produce it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ireval.data.qrels import Fingerprint
from ireval.errors import InputError, count, examples, said_once
from ireval.evaluation import Scored, Scorer
from ireval.measures import Measure, parse_measures
from ireval.output.style import Unit
from ireval.util import arrow, cached_property
from ireval.util.arrays import Floats, Ints
from ireval.util.tables import Frame, frame, from_records, stacked

if TYPE_CHECKING:
    from ireval.stats.estimator import Observations, Sample, Slope
    from ireval.study.design import Design


MEANS = {"query_set": str, "system": str, "measure": str, "value": float}

FEWEST_QUERIES = 5  # fewer rankings can have one length by chance
SAME_DEPTH = 0.9  # a length within this share of another counts as equal, as 99 and 100 do
UNLIKE_SIZES = 1.5  # the ratio of two systems' characters
ONLY_COUNTS = ("NumQ", "NumRel", "NumRet")


class NotScored(InputError, KeyError):
    """A measure that a result does not hold."""

    __str__ = InputError.__str__


class Model(NamedTuple):
    """The same runs' scores by a model's labels, on queries among which people's are `judged`."""

    scores: Scores
    judged: Ints
    slopes: Sequence[Slope] = ()  # one for each measure


@dataclass(frozen=True, eq=False)
class Scores:
    """The scores on one query set. In `runs`, each system has one run or one for each seed.

    Their origin is in `settings`, and in the `fingerprints` of the judgments and excluded pairs.
    A `design` adds each query's weight, and the number of its independent unit. With a `model`,
    the means are estimates of what people would have said on all of its queries.
    """

    name: str
    measures: Sequence[Measure]
    queries: list[str]
    runs: Mapping[str, Sequence[Scored]]
    settings: dict[str, Any]
    fingerprints: Mapping[str, Fingerprint | str] = field(default_factory=dict)
    model: Model | None = None
    design: Design | None = None
    weights: Floats | None = None
    units: Ints | None = None
    is_group: bool = False

    @classmethod
    def of(cls, scorer: Scorer, runs: Iterable[Scored] = ()) -> Scores:
        """The table of a scorer's set, in which each of these runs is a system."""
        by_system = {run.name: [run] for run in runs}
        qrels, queries = scorer.qrels, scorer.judgments.ids
        fingerprints = {"judgments": Fingerprint(qrels.rows)}
        if scorer.rules.exclude:
            fingerprints["excluded"] = Fingerprint(replace(scorer.rules.exclude.pairs, values=None))
        return cls(qrels.name, scorer.measures, queries, by_system, scorer.settings, fingerprints)

    @property
    def systems(self) -> list[str]:
        return list(self.runs)

    @property
    def has_seeds(self) -> bool:
        return any(len(runs) > 1 for runs in self.runs.values())

    @property
    def widest(self) -> Scores:
        """The table that has all the queries: the model's if there is one, or else this."""
        return self.model.scores if self.model else self

    @cached_property
    def sample(self) -> Sample:
        from ireval.stats.estimator import Sample

        units = np.arange(len(self.queries)) if self.units is None else self.units
        return Sample(units, self.weights)

    def place_of(self, key: Any) -> int:
        """The place among the measures of the one that a key spells."""
        for place, measure in enumerate(self.measures):
            if key is measure or (isinstance(key, str) and key == measure.name):
                return place
        try:
            wanted = [each.with_rel(self.settings["rel"]) for each in parse_measures(key)]
        except InputError as error:
            raise NotScored(str(error)) from None
        for place, measure in enumerate(self.measures):
            if len(wanted) == 1 and wanted[0].same_as(measure):
                return place
        names = ", ".join(measure.name for measure in self.measures)
        raise NotScored(f"{key!r} was not scored. The measures are {names}.")

    def only(self, systems: Sequence[str]) -> Scores:
        if systems == self.systems:
            return self
        model = self.model and self.model._replace(scores=self.model.scores.only(systems))
        return replace(self, runs={system: self.runs[system] for system in systems}, model=model)

    def group(self, name: str, places: Ints) -> Scores:
        """The scores of the queries at these places in the `widest` table."""
        model = self.model
        if model:
            own = np.flatnonzero(np.isin(model.judged, places))
            judged = places.searchsorted(model.judged[own])
            model, places = Model(model.scores.group(name, places), judged, model.slopes), own
        return replace(
            self,
            name=name,
            queries=[self.queries[place] for place in places.tolist()],
            runs={system: [run.take(places) for run in own] for system, own in self.runs.items()},
            model=model,
            weights=None if self.weights is None else self.weights[places],
            units=None if self.units is None else self.units[places],
            is_group=True,
        )

    @cached_property
    def unweighted(self) -> Scores:
        """The same table, in which each query counts once."""
        if self.weights is None:
            return self
        model = self.model and self.model._replace(scores=self.model.scores.unweighted)
        return replace(self, weights=None, model=model)

    @cached_property
    def by_seed(self) -> Scores:
        """The same table, in which each run is a system of its own."""
        runs = {run.name: [run] for own in self.runs.values() for run in own}
        model = self.model and self.model._replace(scores=self.model.scores.by_seed)
        return replace(self, runs=runs, model=model)

    def values_of(self, system: str, measure: int | slice = slice(None)) -> Floats:
        """A system's values, as the mean over its seeds."""
        runs = self.runs[system]
        if len(runs) == 1:
            return np.asarray(runs[0].values[measure])
        return np.asarray(np.mean([run.values[measure] for run in runs], axis=0))

    def values(self, measure: int) -> Floats:
        """A row for each system and a column for each query."""
        return np.array([self.values_of(system, measure) for system in self.runs])

    def observations(self, measure: int) -> Observations:
        """One measure's values with all that bears on their means, for the estimator."""
        from ireval.stats.estimator import Observations

        observed = Observations(self.values(measure), self.sample)
        if self.has_seeds:
            seeds = np.full((len(self.runs), max(map(len, self.runs.values()))), np.nan)
            for row, runs in zip(seeds, self.runs.values(), strict=True):
                row[: len(runs)] = [self.by_seed.means[run.name][measure] for run in runs]
            observed = replace(observed, seeds=(seeds,))
        if self.model:
            labelled, judged, slopes = self.model
            return observed.with_model(
                labelled.values(measure), labelled.sample, judged, slopes[measure]
            )
        return observed

    @cached_property
    def means(self) -> dict[str, list[float]]:
        """Each system's score in each measure."""
        if self.model:
            columns = [self.observations(place).mean for place in range(len(self.measures))]
            return dict(zip(self.runs, np.transpose(columns).tolist(), strict=True))
        weights = None if self.weights is None else self.sample.shares
        return {
            system: [
                sum(measure.aggregate(run.values[place], weights) for run in runs) / len(runs)
                for place, measure in enumerate(self.measures)
            ]
            for system, runs in self.runs.items()
        }

    def coverage(self, system: str) -> dict[str, float]:
        """The counts of queries. Of several seeds, they are those of the one that lacks most."""
        counts: dict[str, float] = {"scored": len(self.queries)}
        if known := [run.coverage.counts() for run in self.runs[system] if run.coverage]:
            counts = max(known, key=lambda each: each["missing_from_run"])
        if missing := self.settings.get("missing"):
            counts["missing"] = missing[system]
        if self.weights is not None:
            counts["effective_queries"] = self.sample.effective_queries
        return counts

    def extent(self) -> str:
        """The number of queries, and what makes them worth less than that."""
        text = count(len(self.widest.queries), "query")
        if self.model:
            text += f", {len(self.queries):,} of them judged by people"
        if self.settings.get("clusters"):
            text += f" in {count(self.sample.size, 'cluster')}"
        if self.weights is not None:
            text += f", weighted (effectively {self.sample.effective_queries:,.1f})"
        if excluded := [run.excluded for own in self.runs.values() for run in own if run.excluded]:
            (fewest, judged), (most, _) = min(excluded), max(excluded)
            pairs = count(most, "pair") if fewest == most else f"{fewest:,} to {most:,} pairs"
            runs = "each run" if len(excluded) > 1 else "the run"
            text += f", with {pairs} excluded from {runs} and {judged:,} from the qrels"
        return text

    def wide(self, system: str) -> Frame:
        """A row for each query and a column for each measure."""
        names = (measure.name for measure in self.measures)
        return frame(
            {"query_id": self.queries, **dict(zip(names, self.values_of(system), strict=True))}
        )

    def long(self, values: Floats, **labels: str) -> Frame:
        """One matrix of values, with a row for each query and measure."""
        queries = arrow.from_strings(self.queries)
        measures = arrow.from_strings([measure.name for measure in self.measures])
        query, measure = np.divmod(np.arange(values.size), len(measures))
        columns = {"query_id": arrow.take(queries, query), "measure": arrow.take(measures, measure)}
        return frame({"query_set": self.name, **labels, **columns, "value": values.T.ravel()})


def long_tables(sets: Iterable[Scores], details: bool) -> dict[str, Frame]:
    """Each query's values if `details` are wanted, the means, the coverage and any seeds."""
    per_query, means, coverage, seeds = [], [], [], []
    for scores in sets:
        names = [measure.name for measure in scores.measures]
        for system, runs in scores.runs.items():
            keys = scores.name, system
            if details:
                per_query.append(scores.long(scores.values_of(system), system=system))
            means += [(*keys, *each) for each in zip(names, scores.means[system], strict=True)]
            coverage.append({"query_set": scores.name, "system": system} | scores.coverage(system))
            for run in runs if runs[0].name != system else ():
                own = zip(names, scores.by_seed.means[run.name], strict=True)
                seeds += [(*keys, *each, run.name) for each in own]
    tables = {"per_query": stacked(per_query)} if details else {}
    tables["means"] = from_records(means, MEANS)
    schema = {key: type(own) for row in coverage for key, own in row.items()}
    tables["coverage"] = from_records(({"missing": 0} | row for row in coverage), schema)
    if seeds:
        tables["seeds"] = from_records(seeds, MEANS | {"run": str})
    return tables


def units_of(sets: Iterable[Scores]) -> dict[str, Unit]:
    """How each measure is written. An unknown one is a share if all its values could be."""
    units: dict[str, Unit] = {}
    for scores in sets:
        for place, measure in enumerate(scores.measures):
            definition = measure.definition
            is_share = definition.bounds == (0, 1)
            if not (is_share or (definition.is_built_in and definition.source)):
                values = scores.values(place)
                is_share = values.min() >= 0 and values.max() <= 1
            unit: Unit = (
                "count" if definition.aggregate == "sum" else "share" if is_share else "other"
            )
            units[measure.name] = unit if units.get(measure.name, unit) == unit else "other"
    return units


def notes_on(sets: Collection[Scores]) -> list[str]:
    """Each note once, with the systems and the sets that it is about."""
    return said_once(
        (system, scores.name if len(sets) > 1 else "", message)
        for scores in sets
        for system, message in [*run_notes(scores), *_depth_notes(scores), *_size_notes(scores)]
    )


def run_notes(scores: Scores) -> Iterator[tuple[str, str]]:
    """Each system with each of its notes."""
    for system, runs in scores.runs.items():
        for message in dict.fromkeys(message for run in runs for message in run.notes):
            yield system, message
    runs = [run for own in scores.runs.values() for run in own]
    covered = [run.is_covered for run in runs if run.is_covered is not None]
    if covered and (missed := int((~np.any(covered, axis=0)).sum())):
        what = "queries' answers" if scores.settings["match"] == "answers" else "pieces of evidence"
        message = f"{missed:,} of {len(covered[0]):,} {what} are in no chunk that was scored"
        if scores.settings["match"] != "spans":
            message += ". Some may be paraphrases, which no chunk can match"
        yield from ((system, message) for system in scores.runs)


def _size_notes(scores: Scores) -> Iterator[tuple[str, str]]:
    """The system whose chunks hold most text, if another's hold far less."""
    sizes = {name: own for name, (run, *_) in scores.runs.items() if (own := run.characters)}
    if sizes and max(sizes.values()) > UNLIKE_SIZES * min(sizes.values()):
        most, least = max(sizes, key=sizes.__getitem__), min(sizes, key=sizes.__getitem__)
        yield (
            most,
            (
                f"{scores.measures[0].name} looks at {sizes[most]:,.0f} characters a query, but at "
                f"{sizes[least]:,.0f} for {least}. That alone can change it. Compare at an equal "
                "context size with --max-chars (max_chars=), and without a cutoff."
            ),
        )


def lacking_notes(systems: Sequence[str], sets: Collection[Scores]) -> list[str]:
    """A note for each system that lacks a set."""
    lacked = {system: [own.name for own in sets if system not in own.runs] for system in systems}
    return [f"{system}: no run for {examples(own)}" for system, own in lacked.items() if own]


def _depth_notes(scores: Scores) -> Iterator[tuple[str, str]]:
    """Each system that was cut shorter than another, which favours the deeper, with its note."""
    if len(scores.runs) < 2 or scores.is_group or scores.settings.get("match", "ids") != "ids":
        return
    depths = {system: _depths(runs[0]) for system, runs in scores.runs.items()}
    longest = max(depths, key=depths.__getitem__)
    reach = depths[longest][0]
    # Rankings of many lengths ended by themselves, and that is part of the system's quality.
    cut = {system: most for system, (usual, most) in depths.items() if usual >= SAME_DEPTH * most}
    shallow = {system: depth for system, depth in cut.items() if 0 < depth < SAME_DEPTH * reach}
    looked_past = {
        system: [each.name for each in scores.measures if _looks_past(each, depth)]
        for system, depth in shallow.items()
    }
    shallow = {system: depth for system, depth in shallow.items() if looked_past[system]}
    if not shallow:
        return
    least, most = min(shallow.values()), max(shallow.values())
    span = f"depth {least:,}" if least == most else f"depths from {least:,} to {most:,}"
    names = looked_past[min(shallow, key=shallow.__getitem__)]
    message = (
        f"ranked to {span}, but {longest} to {reach:,}. That alone can change {examples(names)}. "
        f"Compare at equal depth with --depth {least} (depth={least})."
    )
    for system in shallow:
        yield system, message


def _depths(run: Scored) -> tuple[int, int]:
    """The length that most of the rankings reach, and that which few pass. 0 if not known."""
    lengths = np.sort(run.coverage.retrieved) if run.coverage else np.zeros(0)
    lengths = lengths[lengths > 0]
    if len(lengths) < FEWEST_QUERIES:
        return 0, 0
    return int(lengths[(len(lengths) - 1) // 2]), int(lengths[len(lengths) * 9 // 10])


def _looks_past(measure: Measure, depth: int) -> bool:
    if measure.definition.name in ONLY_COUNTS:
        return False
    return measure.cutoff is None or measure.cutoff > depth or measure.arguments["judged_only"]
