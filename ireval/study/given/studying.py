"""From scores that were made elsewhere to a study."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ireval.errors import InputError, count, examples, quote
from ireval.evaluation import Scored
from ireval.loaders.query_tables import choose_queries
from ireval.options.scoring import ScoringOptions, StudyOptions
from ireval.study.design import ALL, Design, Study
from ireval.study.given.pairing import Pairing, directed, measures_in
from ireval.study.given.reading import Reader
from ireval.study.given.values import Values, measure_named
from ireval.study.model_labels import fitted, matched, with_model
from ireval.study.origin import SavedGroups, saved_design, shared_origin, shared_settings
from ireval.study.scores import Scores, notes_on
from ireval.typing import Better, Columns

UNNAMED_SET = "scores"


def given_study(
    scores: Any,
    measures: Any,
    options: StudyOptions,
    hashes: dict[str, str],
    *,
    columns: Columns | None = None,
    better: Better | None = None,
    allow_missing: bool = False,
    model_scores: Any = None,
) -> Study:
    """Read the scores and apply the design. `hashes` gains the SHA-256 of each file."""
    _refuse_scoring_options(options)
    queries = None if options.queries is None else choose_queries(options.queries)
    reader = Reader(columns, hashes)
    found = reader.read(scores)
    if model_scores is not None:
        if any(each.is_model for each in found):
            raise InputError("the scores already hold a model's values, so give no model_scores")
        found += [each._replace(is_model=True) for each in reader.read(model_scores)]
    found, saved_groups = _without_groups(found)
    found = [seed for each in found for seed in _seeds_of_version_2(each)]
    people, labelled = ([each for each in found if each.is_model == own] for own in (False, True))
    named, chosen = measures_in(people, measures)
    pairing, notes = Pairing(named, directed(chosen, better), queries, allow_missing), reader.notes
    sets = _tables(people, pairing, notes)
    if labelled:
        pairing = replace(pairing, named=measures_in(labelled, measures)[0])
        models = matched(sets, _tables(labelled, pairing, notes))
        sets = {name: _with_model(own, models[name]) for name, own in sets.items()}
    present = {query for each in found for query in each.query_ids} if queries else ()
    if unknown := [query for query in queries or () if query not in present]:
        notes.append(
            f"{count(len(unknown), 'chosen query')} without scores, left out: {examples(unknown)}"
        )

    sources = list(dict.fromkeys(each.source for each in found))
    given = Design.read(sets.values(), options)
    known = (query for own in sets.values() for query in own.widest.queries)
    design = saved_design(sources, given, saved_groups, known)
    notes += [message for source in sources for message in source.notes(design)]
    return design.apply(sets.values(), list(dict.fromkeys([*notes, *notes_on(sets.values())])))


def _refuse_scoring_options(chosen: StudyOptions) -> None:
    names = [name for name in ScoringOptions.declared if name != "queries"]
    for name in filter(chosen.is_set, names):
        raise InputError(f"{name} needs qrels and runs. These scores are already made.")
    chosen.unused(names, "on scores that are already made")


def _tables(found: Sequence[Values], pairing: Pairing, notes: list[str]) -> dict[str, Scores]:
    """Each set's table, once it is clear that its scores were made alike."""
    by_set = _by_set(found)
    origins = {
        name: shared_origin({each.source: each.query_set for each in own})
        for name, own in by_set.items()
    }
    systems = list(dict.fromkeys(each.system for each in found))
    is_checked = len(systems) == 1 or all("judgments" in own for own in origins.values())
    settings = shared_settings(list(dict.fromkeys(each.source for each in found)), is_checked)
    tables = {}
    for name, own in by_set.items():
        scores = pairing.table(name, own, notes)
        lacking = [system for system in systems if system not in scores.runs]
        if lacking and not pairing.allow_missing:
            raise InputError(
                f"system {quote(lacking[0])} has no scores for query set {quote(name)}. "
                "If the sets are one under two names, save the scores as JSON, which can tell."
            )
        fingerprints = origins[name]
        own_settings = settings | scores.settings | {"rel": fingerprints.pop("rel")}
        scores = scores.only([system for system in systems if system in scores.runs])
        tables[name] = replace(scores, settings=own_settings, fingerprints=fingerprints)
    return tables


def _by_set(found: Sequence[Values]) -> dict[str, list[Values]]:
    """The values of each set. Fingerprints, where all have them, count for more than its name."""
    named = [each for each in found if each.query_set is not None]
    names = list(dict.fromkeys(each.query_set for each in named))
    has_one_each = len({(each.system, each.query_set) for each in named}) == len(
        {each.system for each in named}
    )
    are_known = all(each.source.about(each.query_set).get("judgments") for each in named)
    if len(names) == 1 or (names and has_one_each and are_known):
        return {str(names[0]): list(found)}
    by_set: dict[str, list[Values]] = {}
    for each in found:
        by_set.setdefault(each.query_set or UNNAMED_SET, []).append(each)
    return by_set


def _with_model(people: Scores, model: Scores) -> Scores:
    for what, wanted, present in [
        ("system", people.by_seed.systems, model.by_seed.systems),
        ("measure", people.settings["measures"], model.settings["measures"]),
    ]:
        if lacking := [name for name in wanted if name not in present]:
            raise InputError(
                f"the model's scores lack the {what} {quote(lacking[0])}. They have "
                f"{examples(present)}. "
                f"Give the model's values for every {what}, under the same names."
            )
    names = model.settings["measures"]
    rows = [names.index(name) for name in people.settings["measures"]]

    def of_the_model(name: str) -> Scored:
        (run, *_) = model.by_seed.runs[name]
        return run._replace(values=run.values[rows])

    runs = {name: [of_the_model(run.name) for run in own] for name, own in people.runs.items()}
    fingerprints = dict(model.fingerprints)
    if "model_judgments" in fingerprints:
        fingerprints["judgments"] = fingerprints["model_judgments"]
    settings = model.settings | {"measures": people.settings["measures"]}
    model = replace(
        model, measures=people.measures, runs=runs, settings=settings, fingerprints=fingerprints
    )
    return fitted(with_model(people, model, model_scores=True))


def _without_groups(found: list[Values]) -> tuple[list[Values], SavedGroups]:
    """The values without the sets that only repeat parts of the set `all`, and those groups."""
    wholes = {
        (each.system, each.seed, each.is_model, each.measure): each
        for each in found
        if each.query_set == ALL
    }
    kept, places = [], {}
    groups: SavedGroups = {}
    for each in found:
        key = each.system, each.seed, each.is_model, each.measure
        if each.query_set in (ALL, None) or key not in wholes:
            kept.append(each)
            continue
        if key not in places:
            places[key] = {query: place for place, query in enumerate(wholes[key].query_ids)}
        own = [places[key].get(query, -1) for query in each.query_ids]
        if -1 in own or not np.array_equal(each.values, wholes[key].values[own], equal_nan=True):
            raise InputError(
                f"the name {ALL!r} is kept for the row of all queries, but "
                f"{quote(each.query_set)} is no part of that set. Rename it."
            )
        groups.setdefault(each.source, {}).setdefault(str(each.query_set), set()).update(
            each.query_ids
        )
    return kept, groups


def _seeds_of_version_2(given: Values) -> Iterator[Values]:
    """Format version 2 saved only each seed's mean. Values shifted to it give the same tests."""
    key = given.query_set, given.system, given.measure
    rows = () if given.seed else given.source.tables.get("seeds", ())
    means = {
        row["run"]: row["value"]
        for row in rows
        if (row["query_set"], row["system"], row["measure"]) == key
    }
    if not means:
        yield given
        return
    is_mean = measure_named(given.measure).definition.aggregate == "mean"
    for run, mean in means.items():
        shift = mean - np.mean(list(means.values())) if is_mean else 0.0
        yield given._replace(seed=run.rpartition("/")[2], values=given.values + shift)
