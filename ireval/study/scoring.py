"""From qrels and runs to a study: each set's measures and level, and every system's scores."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from ireval.errors import InputError, count, examples, quote, suggest
from ireval.evaluation import DEFAULT_MEASURES, Scored, Scorer
from ireval.loaders.qrels import load_qrels
from ireval.loaders.resolve import Seeds, loaded, named_qrels, seeded_systems
from ireval.measures import Measure, parse_measures
from ireval.measures.ranks import ELEVEN_POINTS
from ireval.options.scoring import ScoringOptions, StudyOptions
from ireval.ranking.exclusions import fitted
from ireval.sources.files import Origin
from ireval.study.design import ALL, Design, Study, places_of_groups
from ireval.study.scores import NotScored, Scores, notes_on
from ireval.study.tasks import QuerySet, Task, run_all
from ireval.typing import Levels
from ireval.util import cached_property

if TYPE_CHECKING:
    from concurrent.futures import Executor


OTHER_SETS = "*"
SET_AND_MEASURE = re.compile(r"([^{'\"]*):(.*)")  # a colon in a measure's gains is not a set's

CHANGED = "changed run"
CUTOFFS = (1, 2, 3, 5, 10, 15, 20, 30, 50, 100, 200, 300, 500, 1000, 2000, 5000, 10000)
CURVE_MEASURES = (
    *(f"{name}@{cutoff}" for name in ("P", "R") for cutoff in CUTOFFS),
    *(f"IPrec@{level}" for level in ELEVEN_POINTS),
)
BUDGETS = [round(100 * step * 10**power) for power in range(4) for step in (1, 1.5, 2, 3, 5, 7)]


def curve_names(match: str) -> Sequence[str]:
    if match == "ids":
        return CURVE_MEASURES
    names = ("P", "Success") if match == "answers" else ("P", "R")
    at_cutoffs = [f"{name}@{cutoff}" for name in names for cutoff in CUTOFFS]
    return at_cutoffs + [f"CharR(max_chars={each})" for each in BUDGETS if match != "answers"]


class Shared(NamedTuple):
    """A measure that every set has, and its place among each set's measures."""

    measure: Measure
    places: dict[str, int]


def parse_for_sets(names: Any) -> list[tuple[str | None, Measure]]:
    """Each measure with the set that it is for, as in `dl19:AP`, or with None if it is for all."""
    many = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    found: list[tuple[str | None, Measure]] = []
    for each in many:
        if isinstance(each, str) and (parts := SET_AND_MEASURE.fullmatch(each)):
            found += [(parts[1].strip(), measure) for measure in parse_measures(parts[2])]
        else:
            found += [(None, measure) for measure in parse_measures([each])]
    return found


def measures_by_set(names: Any, sets: Collection[str]) -> dict[str, list[Measure]]:
    """Each set's own measures and those for all sets, in the order given."""
    asked = parse_for_sets(names)
    _require_known([name for name, _ in asked if name is not None], sets, "a measure")
    by_set = {name: [measure for own, measure in asked if own in (None, name)] for name in sets}
    lacking = [name for name, own in by_set.items() if not own]
    if asked and lacking:
        raise InputError(
            f"no measure was given for {examples(lacking)}. One without a set's name is for all."
        )
    return by_set


def levels_by_set(rel: Levels | None, sets: Collection[str]) -> dict[str, float | None]:
    if not isinstance(rel, Mapping):
        return dict.fromkeys(sets, rel)
    levels = {str(name): level for name, level in rel.items()}
    others = levels.pop(OTHER_SETS, None)
    _require_known(levels, sets, "rel")
    return {name: levels.get(name, others) for name in sets}


def _require_known(names: Iterable[str], sets: Collection[str], what: str) -> None:
    if unknown := [name for name in names if name not in sets]:
        raise InputError(
            f"{what} is given for {quote(unknown[0])}, which is not one of the qrels: "
            f"{examples(sets, 20)}.{suggest(unknown[0], sets)}"
        )


def shared_measures(sets: Mapping[str, Scores]) -> list[Shared]:
    """What can be averaged over the sets. Measures that differ only in level lose it."""
    shared = []
    first = next(iter(sets.values()))
    for place, measure in enumerate(first.measures):
        if _at_own_level(first, measure) == place:
            found = {name: _at_own_level(own, measure) for name, own in sets.items()}
            places = {name: own for name, own in found.items() if own is not None}
            levels = {sets[name].measures[own].rel for name, own in places.items()}
            if len(places) == len(sets) and len(levels) > 1:
                shared.append(Shared(without_level(measure), places))
        places = {
            name: own
            for name, scores in sets.items()
            for own, other in enumerate(scores.measures)
            if other.same_as(measure)
        }
        if len(places) == len(sets):
            if any(sets[name].measures[own].shows_rel for name, own in places.items()):
                measure = replace(measure, shows_rel=True)
            shared.append(Shared(measure, places))
    return shared


def places_of(wanted: Any, sets: Mapping[str, Scores]) -> dict[str, int]:
    """The place of a measure on each set that has it. Some set must."""
    places, errors = {}, []
    for name, scores in sets.items():
        try:
            places[name] = scores.place_of(wanted)
        except NotScored as error:
            errors.append(error)
    if not places:
        raise errors[0]
    return places


def without_level(measure: Measure) -> Measure:
    if measure.rel is None or not (measure.shows_rel or "rel" in measure.given):
        return measure
    given = {name: value for name, value in measure.given.items() if name != "rel"}
    return replace(measure, given=given, shows_rel=False)


def _at_own_level(scores: Scores, measure: Measure) -> int | None:
    """The place of a set's form of this measure. Of several, it is the one at the set's level."""
    plain = without_level(measure)
    forms = [i for i, own in enumerate(scores.measures) if without_level(own).same_as(plain)]
    if len(forms) > 1:
        wanted = plain.with_rel(scores.settings.get("rel"))
        forms = [i for i in forms if scores.measures[i].same_as(wanted)]
    return forms[0] if forms else None


def describe_levels(sets: Mapping[str, Scores]) -> str:
    """A sentence on the sets' relevance levels, or nothing if they are all the same."""
    by_levels: dict[tuple[float, ...], list[str]] = {}
    for name, scores in sets.items():
        if levels := {measure.rel for measure in scores.measures if measure.rel is not None}:
            by_levels.setdefault(tuple(sorted(levels)), []).append(name)
    if len(by_levels) < 2:
        return ""
    *fewer, most = sorted(by_levels, key=lambda levels: len(by_levels[levels]))
    where = {levels: f"on {', '.join(by_levels[levels])}" for levels in [*fewer, most]}
    if len(by_levels[most]) > 2 and sum(map(len, by_levels.values())) == len(sets):
        where[most] = "elsewhere"
    parts = [" or ".join(f"{level:g}" for level in own) + f" {where[own]}" for own in where]
    return f"The lowest relevant grade is {'; '.join(parts)}."


@dataclass(frozen=True)
class Inputs:
    """Query sets by name, each system's source for each of them, and the design.

    With `allow_missing`, a system may lack a set. `models` has a model's labels for each set.
    """

    sets: Mapping[str, QuerySet]
    runs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    design: Design = field(default_factory=Design)
    models: Mapping[str, QuerySet] = field(default_factory=dict)
    allow_missing: bool = False
    notes: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # stated in place of the scorers'

    @classmethod
    def of(
        cls, qrels: Any, runs: Any, measures: Any, options: StudyOptions, needed: Sequence[str] = ()
    ) -> Inputs:
        """Load the qrels and the design, and find the runs. Some set gets each `needed` measure."""
        options = fitted(options, runs, qrels)
        sets = query_sets(named_qrels(qrels), measures, options)
        if lacking := [
            each for each in needed if not any(_has(own, each) for own in sets.values())
        ]:
            sets = {name: _with_measures(own, lacking) for name, own in sets.items()}
        if options.groups is not None and len(sets) == 1:
            (whole,) = sets.values()
            sets = {ALL: _narrowed(whole, ALL, whole.scorer.queries)}
        inputs = cls(sets, allow_missing=options.allow_missing)
        if options.model_qrels is not None:
            inputs = inputs._with_models(named_qrels(options.model_qrels))
        design = Design.read(inputs._tables(), options)
        return replace(inputs, design=design).with_runs(runs)

    def with_runs(self, runs: Any) -> Inputs:
        """The same sets with these runs. Groups that each have their own runs become sets."""
        options, groups = next(iter(self.sets.values())).scorer.options, self.design.groups
        names = self.outline.parts
        sources = seeded_systems(runs, names, options, self.allow_missing)
        if not groups:
            return replace(self, runs=sources)
        if all(len(own) == len(names) and _are_one(own.values()) for own in sources.values()):
            shared = {system: {ALL: next(iter(own.values()))} for system, own in sources.items()}
            return replace(self, runs=shared)
        notes = [f"each group has its own runs, so there is no row {ALL!r}"]
        queries = self.outline.sets[ALL].widest.queries
        places = places_of_groups(groups, queries, notes, fate="left out")
        sets = {
            name: _narrowed(self.sets[ALL], name, [queries[place] for place in places[name]])
            for name in names
        }
        design = replace(self.design, are_groups_sets=True)
        chosen = {"queries": self.outline.settings["queries"]}  # and not each group's own
        divided = replace(
            self, sets=sets, runs=sources, design=design, notes=tuple(notes), settings=chosen
        )
        if self.models:
            return divided._with_models(dict.fromkeys(names, self.models[ALL].scorer.qrels))
        return divided

    @cached_property
    def outline(self) -> Study:
        """The study before any run is scored, so that its faults show before the long work."""
        return self.design.apply(self._tables(), self.notes)

    def score(
        self, executor: Executor | None = None, hashes: dict[str, str] | None = None
    ) -> Study:
        """Score every run. `hashes` gains the SHA-256 of each run's file."""
        study = self._scored(executor, hashes)
        if self.models:
            from ireval.study.model_labels import require_even_labels

            for scores in study.sets.values():
                require_even_labels(scores)
        notes = [*study.notes, *notes_on(study.sets.values()), *_absences(study)]
        return replace(study, notes=notes)

    def curves(self, earlier: Study) -> Study:
        """The curves, at the level of each set's first binary measure. Many groups get none.

        The runs are read again, and must still rank as they did for the `earlier` study.
        """
        design = replace(self.design, groups=None) if earlier.has_many_groups else self.design
        sets = {name: _for_curves(own) for name, own in self.sets.items()}
        models = {name: _for_curves(own) for name, own in self.models.items()}
        study = replace(self, sets=sets, models=models, design=design)._scored()
        for name, scores in study.sets.items():
            before = earlier.sets[name].widest.by_seed.runs
            for system, (run,) in scores.widest.by_seed.runs.items():
                if run.checksum != before[system][0].checksum:
                    raise Origin(f"the run {quote(system)}").error(
                        "it has changed since it was scored. Start again.", kind=CHANGED
                    )
        return study

    def first_run(self, system: str, query_set: str) -> Any:
        """The source of a system's only run, or of its first seed."""
        return next(iter(_runs_of(system, self.runs[system][query_set]).values()))

    def tasks(self, is_hashed: bool = False) -> list[Task]:
        tasks: dict[tuple[str, int], Task] = {}
        for system, by_set in self.runs.items():
            for name, sources in by_set.items():
                for run, source in _runs_of(system, sources).items():
                    task = Task(run, source, [], is_hashed, self.allow_missing, bool(self.models))
                    task = tasks.setdefault((run, id(source)), task)
                    task.sets.append(self.sets[name])
                    if self.models:
                        task.sets.append(self.models[name])
        return list(tasks.values())

    def _scored(
        self, executor: Executor | None = None, hashes: dict[str, str] | None = None
    ) -> Study:
        outline, tasks = self.outline, self.tasks(hashes is not None)
        scored: dict[tuple[str, str], Scored] = {}
        for task, outcome in zip(tasks, run_all(tasks, executor), strict=True):
            scored |= {(qrels, task.system): own for qrels, own in outcome.scored.items()}
            if hashes is not None and task.file:
                hashes[task.file.origin.name] = outcome.sha256 or task.file.sha256
        sets = {name: self._filled(empty, scored) for name, empty in outline.sets.items()}
        return replace(outline, sets=sets)

    def _tables(self) -> list[Scores]:
        """Each set's table, without runs."""
        tables = []
        for name, own in self.sets.items():
            scores = Scores.of(own.scorer)
            sources = (by_set.get(name) for by_set in self.runs.values())
            if any(isinstance(each, Seeds) and len(each) > 1 for each in sources):
                scores = replace(scores, settings=scores.settings | {"seeds": True})
            if self.models:
                from ireval.study.model_labels import with_model

                model = self.models[name].scorer
                about = {"queries": model.queries, "model_qrels": model.qrels.origin.name}
                scores = with_model(scores, Scores.of(model), **about)
            tables.append(replace(scores, settings={**scores.settings, **self.settings}))
        return tables

    def _filled(self, empty: Scores, scored: Mapping[tuple[str, str], Scored]) -> Scores:
        runs = {}
        for system, by_set in self.runs.items():
            names = list(_runs_of(system, next(iter(by_set.values()))))
            absent = [run for run in names if (empty.name, run) not in scored]
            if not absent:
                runs[system] = [scored[empty.name, run] for run in names]
            elif absent != names:
                raise InputError(
                    f"{examples(absent)}: no query of set {quote(empty.name)}, "
                    "though the system's other seeds have some"
                )
        if not runs:
            raise InputError(f"no system has a run for query set {quote(empty.name)}")
        if not (model := empty.model):
            return replace(empty, runs=runs)
        from ireval.study.model_labels import fitted

        by_model = {
            system: [scored[model.scores.name, run.name] for run in own]
            for system, own in runs.items()
        }
        model = model._replace(scores=replace(model.scores, runs=by_model))
        return fitted(replace(empty, runs=runs, model=model))

    def _with_models(self, sources: Mapping[str, Any]) -> Inputs:
        from ireval.study.model_labels import matched

        sets, models = {}, {}
        for name, source in matched(self.sets, sources).items():
            people = self.sets[name].scorer
            qrels = replace(load_qrels(source, people.options), name=f"{name} (model)")
            models[name] = QuerySet(Scorer(qrels, people.measures, people.options), source)
            sets[name] = self.sets[name]
            if people.queries is not None:  # those that only the model labelled are not left out
                unshared = set(qrels.queries) - set(people.judgments.ids)
                kept = [query for query in people.queries if query not in unshared]
                sets[name] = _narrowed(sets[name], name, kept)
        return replace(self, sets=sets, models=models)


def query_sets(
    sources: Mapping[str, Any], measures: Any, options: ScoringOptions
) -> dict[str, QuerySet]:
    """Load each qrels, and give it its measures and its relevance level."""
    by_name = {name: load_qrels(source, options) for name, source in sources.items()}
    if measures is None:
        defaults = {(q.official_measures, q.lowest_relevant, q.gains) for q in by_name.values()}
        measures = DEFAULT_MEASURES if len(defaults) > 1 else None
    asked = {} if measures is None else measures_by_set(measures, by_name)
    levels = levels_by_set(options.rel, by_name)
    options = loaded(options)
    sets = {}
    for name, qrels in by_name.items():
        scorer = Scorer(replace(qrels, name=name), asked.get(name), options.but(rel=levels[name]))
        sets[name] = QuerySet(scorer, sources[name])
    return sets


def _are_one(sources: Iterable[Any]) -> bool:
    return len(set(map(id, sources))) == 1


def _narrowed(whole: QuerySet, name: str, queries: list[str] | None) -> QuerySet:
    scorer = whole.scorer
    qrels, options = replace(scorer.qrels, name=name), scorer.options.but(queries=queries)
    return QuerySet(Scorer(qrels, scorer.measures, options), whole.source)


def _has(query_set: QuerySet, measure: str) -> bool:
    with suppress(NotScored):
        return Scores.of(query_set.scorer).place_of(measure) >= 0
    return False


def _with_measures(query_set: QuerySet, more: list[str]) -> QuerySet:
    scorer = query_set.scorer
    return QuerySet(
        Scorer(scorer.qrels, [*scorer.measures, *more], scorer.options), query_set.source
    )


def _for_curves(query_set: QuerySet) -> QuerySet:
    scorer = query_set.scorer
    levels = (measure.rel for measure in scorer.measures if measure.rel is not None)
    options = scorer.options.but(rel=next(levels, scorer.options.rel))
    return QuerySet(Scorer(scorer.qrels, curve_names(options.match), options), query_set.source)


def _runs_of(system: str, source: Any) -> dict[str, Any]:
    if isinstance(source, Seeds):
        return {f"{system}/{seed}": own for seed, own in source.items()}
    return {system: source}


def _absences(study: Study) -> list[str]:
    """A note for each run that has no query of some groups."""
    if not study.places:
        return []
    notes = []
    for name, (run,) in study.sets[ALL].widest.by_seed.runs.items():
        assert run.coverage
        is_missing = run.coverage.is_missing
        if absent := [group for group, own in study.places.items() if is_missing[own].all()]:
            groups = count(len(absent), "group")
            notes.append(f"{name} on {ALL}: no query of {groups} is in the run: {examples(absent)}")
    return notes
