"""What is done with the scores: weights, clusters and groups. A study is scores under a design."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.errors import InputError, count, examples, quote
from ireval.options.scoring import DesignOptions
from ireval.study.scores import Scores
from ireval.util import cached_property
from ireval.util.arrays import Bools, Ints

if TYPE_CHECKING:
    from ireval.loaders.query_tables import Groups, QueryValues

ALL = "all"
MANY_GROUPS = 20  # more are summarised when they are printed

# Each complication, and the setting that shows it.
COMPLICATIONS = {
    "weights": "weights",
    "clusters": "clusters",
    "seeds": "seeds",
    "a model's labels": "judged_by_people",
}
MODEL = ("a model's labels",)
# What each method cannot take, since that needs other statistics. The t test takes everything.
REFUSED = {
    "randomisation": ("seeds", *MODEL),
    "tukey": ("seeds", *MODEL),
    "bootstrap": tuple(COMPLICATIONS),
    "wilcoxon": tuple(COMPLICATIONS),
    "sign": tuple(COMPLICATIONS),
    "detect": MODEL,
    "cross-validation": MODEL,
    "a total or a geometric mean": MODEL,
}
INSTEAD = {
    "detect": "Use --precision (precision= in Python) to find how many more queries to judge.",
    "cross-validation": "Give the scores by people's labels alone.",
    "a total or a geometric mean": "Choose measures that are means, with -m (measures=).",
}


def refuse_unfit(method: str, settings: Mapping[str, Any]) -> None:
    """Stop if a test or another method cannot take what these settings have."""
    present = {name for name, setting in COMPLICATIONS.items() if settings.get(setting)}
    if unfit := [name for name in REFUSED.get(method, ()) if name in present]:
        from ireval.stats.paired import NAMES

        fitting = " or ".join(test for test in NAMES if present.isdisjoint(REFUSED.get(test, ())))
        advice = INSTEAD.get(method, f"Use --test {fitting} (test= in Python).")
        who = f"the {NAMES[method]}" if method in NAMES else method
        raise InputError(f"{who} cannot take {' or '.join(unfit)}. {advice}")


@dataclass(frozen=True)
class Design:
    """`are_groups_sets` says that the sets are the groups, which had runs of their own."""

    weights: QueryValues | None = None
    clusters: QueryValues | None = None
    groups: Groups | None = None
    are_groups_sets: bool = False

    @classmethod
    def read(cls, sets: Collection[Scores], options: DesignOptions) -> Design:
        """Read the tables. The sets' queries tell which column of a table holds the ids."""
        weights, clusters, groups = options.weights, options.clusters, options.groups
        if weights is None and clusters is None and groups is None:
            return cls()
        from ireval.loaders.query_tables import read_groups, read_names, read_weights

        ids = list(chain.from_iterable(scores.widest.queries for scores in sets))
        return cls(
            None if weights is None else read_weights(weights, ids),
            None if clusters is None else read_names(clusters, "cluster", ids),
            None if groups is None else read_groups(groups, ids),
        )

    @property
    def tables(self) -> dict[str, QueryValues | Groups]:
        given = {"weights": self.weights, "clusters": self.clusters, "groups": self.groups}
        return {name: table for name, table in given.items() if table}

    def apply(self, sets: Collection[Scores], notes: Sequence[str] = ()) -> Study:
        """The study of these sets, which need not have their runs yet."""
        notes = list(notes)
        tables = [self._weighted(*each) for each in zip(sets, self._units(sets), strict=True)]
        measures = (measure for scores in sets for measure in scores.measures)
        totals = dict.fromkeys(each.name for each in measures if each.definition.aggregate == "sum")
        if self.weights and totals:
            notes.append(f"the weights do not apply to the totals {', '.join(totals)}")
        if self.weights and (repeated := self.weights.repeated):
            notes.append(
                f"{count(len(repeated), 'query')} with the same weight in several rows, which are "
                f"not added up: {examples(repeated)}"
            )
        if not self.groups or self.are_groups_sets:
            return Study({scores.name: scores for scores in tables}, self, notes)
        whole, *others = tables
        if others:
            raise InputError("groups must divide the queries of exactly one query set")
        counts = np.zeros(len(whole.widest.queries), dtype=np.bool_)
        counts[whole.model.judged if whole.model else slice(None)] = whole.sample.shares > 0
        needed = "a query of any weight" if self.weights else "a query to score"
        if whole.model:
            needed += " that people judged"
        places = places_of_groups(self.groups, whole.widest.queries, notes, counts, needed)
        return Study({ALL: replace(whole, name=ALL)}, self, notes, places)

    def _units(self, sets: Collection[Scores]) -> list[Ints]:
        """For each set, the number of each query's independent unit."""
        queries = [scores.widest.queries for scores in sets]
        if not (self.clusters or self.are_groups_sets):
            edges = np.cumsum([len(own) for own in queries])
            return np.split(np.arange(edges[-1]), edges[:-1])
        names = [self.clusters.of(own) if self.clusters else own for own in queries]
        numbers: dict[str, int] = {}
        return [np.array([numbers.setdefault(each, len(numbers)) for each in own]) for own in names]

    def _weighted(self, scores: Scores, units: Ints) -> Scores:
        model = scores.model
        if model:
            model = model._replace(scores=self._weighted(model.scores, units))
            units = units[model.judged]
        weights = np.array(self.weights.of(scores.queries)) if self.weights else None
        if weights is not None and not weights.any():
            raise InputError(f"the weights of the queries of {quote(scores.name)} are all 0")
        settings = scores.settings | {name: table.name for name, table in self.tables.items()}
        return replace(
            scores, settings=settings, model=model, design=self, weights=weights, units=units
        )


@dataclass(frozen=True, eq=False)
class Study:
    """The scores on each query set, under a design. `places` divides the only set into groups."""

    sets: dict[str, Scores]
    design: Design
    notes: list[str]
    places: Mapping[str, Ints] = field(default_factory=dict)

    @cached_property
    def tables(self) -> dict[str, Scores]:
        """The sets, and then the groups."""
        groups = {name: self.sets[ALL].group(name, own) for name, own in self.places.items()}
        return self.sets | groups

    @property
    def parts(self) -> list[str]:
        """What the average is over: the groups, or else the sets."""
        return list(self.places or self.sets)

    @property
    def has_many_groups(self) -> bool:
        return len(self.places) > MANY_GROUPS

    @property
    def settings(self) -> dict[str, Any]:
        """Those of all the sets: every measure, and by set what differs between sets."""
        by_set = {name: scores.settings for name, scores in self.sets.items()}
        settings = dict(next(iter(by_set.values())))
        for key in "measures", "exclusions":
            if listed := [each for own in by_set.values() for each in own.get(key, ())]:
                settings[key] = list(dict.fromkeys(listed))
        for key in "rel", "model_qrels":
            if len({own.get(key) for own in by_set.values()}) > 1:
                settings[key] = {name: own.get(key) for name, own in by_set.items()}
        for key in "judged_by_people", "left_out":
            if total := sum(own.get(key, 0) for own in by_set.values()):
                settings[key] = total
        missing: Counter[str] = Counter()
        for own in by_set.values():
            missing.update(own.get("missing", {}))
        if missing:
            settings["missing"] = dict(missing)
        for key in "seeds", "rounded":
            if any(own.get(key) for own in by_set.values()):
                settings[key] = True
        return settings


def group_names(groups: Mapping[str, Ints], size: int) -> list[str]:
    """For each of so many queries, its groups' names."""
    names: list[list[str]] = [[] for _ in range(size)]
    for name, places in groups.items():
        for place in places.tolist():
            names[place].append(name)
    return list(map(", ".join, names))


def places_of_groups(
    groups: Groups,
    queries: list[str],
    notes: list[str],
    counts: Bools | None = None,
    needed: str = "a query to score",
    fate: str = f"counted only in {ALL!r}",
) -> dict[str, Ints]:
    """Where each group's queries stand among these. A group needs one query that `counts`."""
    from ireval.labels.classes import look_alikes

    place_of = dict(zip(queries, range(len(queries)), strict=True))
    places, unknown = {}, set[str]()
    is_grouped = np.zeros(len(queries), dtype=np.bool_)
    for name, members in groups.members.items():
        found = np.fromiter(map(place_of.get, members, repeat(-1)), np.int64, len(members))
        unknown.update(members[place] for place in np.flatnonzero(found < 0))
        places[name] = np.unique(found[found >= 0])
        is_grouped[places[name]] = True
    if not is_grouped.any():
        raise InputError(
            f"no query in the groups is judged. They have {examples(sorted(unknown)) or 'none'}; "
            f"the qrels have {examples(queries)}."
        )
    if len(places.pop(ALL, queries)) < len(queries):
        raise InputError(f"the name {ALL!r} is kept for the row of all queries. Rename that set.")
    if unknown:
        notes.append(
            f"{count(len(unknown), 'query')} of the groups not judged or not chosen, left out: "
            f"{examples(sorted(unknown))}"
        )
    counts = np.ones(len(queries), dtype=np.bool_) if counts is None else counts
    if empty := [name for name, own in places.items() if not counts[own].any()]:
        notes.append(f"{count(len(empty), 'group')} without {needed}, left out: {examples(empty)}")
    if alike := look_alikes(groups.members):
        notes.append(f"the groups {examples(alike)} are spelt almost alike, and are kept apart")
    if left := [queries[place] for place in np.flatnonzero(~is_grouped)]:
        notes.append(f"{count(len(left), 'judged query')} in no group, {fate}: {examples(left)}")
    return {name: own for name, own in places.items() if counts[own].any()}
