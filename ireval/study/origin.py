"""What saved scores say of how they were made, and whether several of them may be compared."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ireval.errors import InputError, quote
from ireval.loaders.query_tables import Groups, QueryValues
from ireval.options.scoring import (
    STATES,
    DesignOptions,
    QrelsOptions,
    RunOptions,
    ScoringOptions,
    stated,
    stated_in,
)
from ireval.output.grid import IN_PERCENT
from ireval.study.design import Design
from ireval.study.scores import Scores
from ireval.util.tables import Frame, from_records, stacked

Records = Sequence[Mapping[str, Any]]

ORIGIN = {"query_set": str, "judgments": str, "model_judgments": str, "excluded": str, "rel": float}
MEASURES = {"measure": str, "better": str, "aggregate": str, "lowest": float, "highest": float}
OF_THE_DESIGN = (*DesignOptions.declared, "seeds")
# These say how one system's files are read, or which queries count, and are only stated.
READING = (*RunOptions.declared, *QrelsOptions.declared)
# Systems that differ in one of these were scored differently.
BINDING = (
    *(own for own in ScoringOptions.declared if own not in (*READING, "queries")),
    "exclusions",
)


def origin_tables(tables: Collection[Scores]) -> dict[str, Frame]:
    """What it takes, beside each query's values and the settings, to read these scores again."""
    sets = [each for each in tables if not each.is_group] or list(tables)
    origins = []
    for scores in sets:
        row = {name: str(fingerprint) for name, fingerprint in scores.fingerprints.items()}
        if scores.model and (model := scores.widest.fingerprints.get("judgments")):
            row["model_judgments"] = str(model)
        origins.append(row | {"query_set": scores.name, "rel": scores.settings["rel"]})
    measures = []
    for name, own in {each.name: each.definition for s in sets for each in s.measures}.items():
        better = {None: None, True: "lower", False: "higher"}[own.lower_is_better]
        measures.append((name, better, own.aggregate, *map(float, own.bounds)))
    found = {"origin": from_records(origins, ORIGIN), "measures": from_records(measures, MEASURES)}
    design = sets[0].design or Design()
    if by_query := [table for table in (design.weights, design.clusters) if table]:
        queries = list(dict.fromkeys(query for own in sets for query in own.widest.queries))
        rows = zip(queries, *(table.of(queries) for table in by_query), strict=True)
        schema = {table.what: float if table is design.weights else str for table in by_query}
        found["design"] = from_records(rows, {"query_id": str} | schema)
    if any(scores.model or scores.has_seeds for scores in sets):
        found["scores"] = stacked(part for scores in tables for part in _every_value(scores))
    return found


def _every_value(scores: Scores) -> list[Frame]:
    judges = {"people": scores, "model": scores.widest} if scores.model else {"people": scores}
    return [
        replace(own, name=scores.name).long(
            run.values, system=system, seed=run.name.removeprefix(f"{system}/"), judge=judge
        )
        for judge, own in judges.items()
        for system, runs in own.runs.items()
        for run in runs
    ]


@dataclass(eq=False)
class Source:
    """One file or object of scores, and what it says of itself.

    `stated` has the words for its options, or None if it cannot say. `tables` has the records of
    `origin_tables`, as far as it has them.
    """

    name: str
    stated: dict[str, str] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, Records] = field(default_factory=dict)

    def read_settings(self, settings: Mapping[str, Any], tables: Mapping[str, Records]) -> None:
        self.settings, self.tables = settings, tables
        if "options" not in settings.get("unchecked", ()):
            self.stated = stated(settings)

    def read_caption(self, text: str) -> None:
        """Take the options from the words of a table that ireval wrote, and not as JSON."""
        if IN_PERCENT in text:
            raise InputError(
                f"{self.name}: some of these values are in percent. Save the scores as JSON, or "
                "print them without --percent."
            )
        if "judgments and options" not in text:
            self.stated = stated_in(text)
        if "seeds" in stated_in(text):
            raise InputError(
                f"{self.name}: these are means over seeds, without the spread that a test needs. "
                "Save the scores as JSON, which keeps every seed."
            )
        self.settings = {"model_qrels": "a model's labels" in text}

    def notes(self, design: Design) -> list[str]:
        """What the source had, and cannot pass on."""
        notes = []
        had = {
            "weights": "weights" in (self.stated or ()),
            "clusters": self.settings.get("clusters"),
        }
        for name in had.keys() - design.tables.keys():
            if had[name]:
                notes.append(f"{self.name}: the {name} count only if they are given again")
        had_model = self.settings.get("model_qrels") or self.settings.get("model_scores")
        if had_model and "scores" not in self.tables:
            notes.append(f"{self.name}: this holds people's values alone, and not the model's")
        return sorted(notes)

    def about(self, query_set: str | None) -> Mapping[str, Any]:
        """The fingerprints and the relevance level of one of its sets."""
        rows = self.tables.get("origin", ())
        return next((row for row in rows if row["query_set"] == query_set), {})

    def measure(self, name: str) -> dict[str, Any]:
        """What it says of one measure, as the fields of a definition."""
        for row in self.tables.get("measures", ()):
            if row["measure"] == name:
                low, high = row["lowest"], row["highest"]  # JSON has null for no end
                return {
                    "lower_is_better": row["better"] and row["better"] == "lower",
                    "aggregate": row["aggregate"],
                    "bounds": (
                        -math.inf if low is None else float(low),
                        math.inf if high is None else float(high),
                    ),
                }
        return {}


SavedGroups = dict[Source, dict[str, set[str]]]  # the queries of each source's groups


def shared_origin(sources: Mapping[Source, str | None]) -> dict[str, Any]:
    """The fingerprints of one set, from the sources that have it, each under its own name.

    Sources that were scored differently are refused. What one of them cannot say is left out.
    """
    stating = [each for each in sources if each.stated is not None]
    for other in stating[1:]:
        _require_same_options(stating[0], other)
    about = {source: source.about(name) for source, name in sources.items()}
    shared = {}
    for key, what in [
        ("judgments", "different judgments: the qrels differ"),
        ("model_judgments", "different labels of a model"),
        ("excluded", "different pairs to exclude"),
    ]:
        known = {own[key]: source for source, own in about.items() if own.get(key)}
        if len(known) > 1:
            first, other, *_ = known.values()
            if first.settings.get("grades") != other.settings.get("grades"):
                what += ", as do the grades that they were read with"
            raise _unlike(first, other, what)
        if all(own.get(key) for own in about.values()):
            (shared[key],) = known
    levels = {own.get("rel") for own in about.values()}
    return shared | {"rel": levels.pop() if len(levels) == 1 else None}


def _require_same_options(first: Source, other: Source) -> None:
    assert first.stated is not None
    assert other.stated is not None
    differences = []
    for name in BINDING:
        words = first.stated.get(name, ""), other.stated.get(name, "")
        # Excluded pairs are told apart by their fingerprint, and not by their file's name.
        is_renamed = name in ("exclude", "exclusions") and all(words)
        if words[0] != words[1] and not is_renamed:
            differences.append(f"{name} ({' against '.join(own or 'not set' for own in words)})")
    if differences:
        raise _unlike(first, other, f"different options: {', '.join(differences)}")


def _unlike(first: Source, other: Source, what: str) -> InputError:
    return InputError(
        f"{first.name} and {other.name} were scored with {what}. Score all the runs alike, or "
        "give the runs to `compare`."
    )


def shared_settings(sources: Collection[Source], is_checked: bool) -> dict[str, Any]:
    """The sources' options. One that only some of them have is stated with their names."""
    settings: dict[str, Any] = {"stated": {}}
    for name in (each for each in STATES if each not in OF_THE_DESIGN):
        having: dict[str, list[str]] = {}
        for source in sources:
            if words := (source.stated or {}).get(name):
                having.setdefault(words, []).append(source.name)
        if [len(names) for names in having.values()] == [len(sources)]:
            (settings["stated"][name],) = having
            if name in BINDING or name in READING:
                settings[name] = next(iter(sources)).settings.get(name)
        elif having:
            parts = (f"{words} in {' and '.join(names)}" for words, names in having.items())
            settings["stated"][name] = ", ".join(parts)
    if not is_checked:
        are_stated = all(source.stated is not None for source in sources)
        settings["unchecked"] = ["judgments"] if are_stated else ["judgments", "options"]
    return settings


def saved_design(
    sources: Collection[Source], given: Design, groups: SavedGroups, queries: Iterable[str]
) -> Design:
    """The design that is given, with whatever else the sources were saved with."""
    return Design(
        given.weights or _saved_values(sources, "weight"),
        given.clusters or _saved_values(sources, "cluster"),
        given.groups or _saved_groups(groups, queries),
    )


def _saved_groups(saved: SavedGroups, queries: Iterable[str]) -> Groups | None:
    if not saved:
        return None
    members: dict[str, set[str]] = {}
    for own in saved.values():
        for name, ids in own.items():
            members.setdefault(name, set()).update(ids)
    for source, own in saved.items():
        grouped = set().union(*own.values())
        for name, ids in members.items():
            if strays := ids & grouped - own.get(name, set()):
                raise _ambiguous(source, min(strays), "group")
    name = next(filter(None, (source.settings.get("groups") for source in saved)), "as saved")
    known = set(queries)
    return Groups(name, {key: sorted(ids & known) for key, ids in members.items()})


def _ambiguous(source: Source, query: str, what: str) -> InputError:
    return InputError(
        f"{source.name} gives query {quote(query)} another {what} than the other scores do. "
        f"Say which count, with --{what}s ({what}s=)."
    )


def _saved_values(sources: Collection[Source], what: str) -> QueryValues | None:
    by_query: dict[str, Any] = {}
    name = ""
    for source in sources:
        for row in source.tables.get("design", ()):
            if what in row:
                name = source.settings[f"{what}s"]
                if by_query.setdefault(row["query_id"], row[what]) != row[what]:
                    raise _ambiguous(source, row["query_id"], what)
    return QueryValues(what, name, by_query) if by_query else None
