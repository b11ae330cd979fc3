"""Checking that the systems' values pair up, and putting them in one table for each set."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from typing import Any

import numpy as np

from ireval.errors import InputError, check_choice, count, examples, quote, suggest
from ireval.evaluation import Scored
from ireval.measures import Measure, parse_measures
from ireval.stats.estimator import TOLERANCE
from ireval.study.given.values import UNNAMED, Values, measure_named, redefined
from ireval.study.scores import Scores
from ireval.typing import Better, Direction, Measures, choices
from ireval.util.arrays import Bools, Floats

LOGARITHMS = ("gm_map", "gm_bpref")  # pytrec_eval gives each query's logarithm

Run = tuple[str, str | None]  # a system and its seed


def measures_in(
    found: Sequence[Values], wanted: Measures | None
) -> tuple[dict[str, Measure], list[Measure]]:
    """The measure behind each name that the values have, and the measures to compare."""
    named: dict[str, Measure] = {}
    for name, source in dict.fromkeys((each.measure, each.source) for each in found):
        if (about := source.measure(name)) or name not in named:
            named[name] = measure_named(name, **about)
    # Counts, which trec_eval prints first, go last: gates and plots take the first measure.
    measures = sorted(named.values(), key=lambda each: each.definition.aggregate == "sum")
    if wanted is not None:
        measures = _asked(wanted, list(named))
        if list(named) == [UNNAMED] and len(measures) == 1:
            named[UNNAMED] = measures[0]
    known = {measure.name: measure for measure in named.values()}
    for name in (measure.name for measure in measures):
        if name not in known:
            raise InputError(
                f"the scores have no measure {quote(name)}. They have {examples(known, 20)}."
                + suggest(name, known)
            )
    return named, [known[name] for name in dict.fromkeys(measure.name for measure in measures)]


def directed(measures: list[Measure], better: Better | None) -> list[Measure]:
    """The measures, with the directions that the user gave."""
    if better is None:
        return measures
    if not isinstance(better, Mapping):
        better = {each.name: better for each in measures if not each.has_direction}
        if not better:
            raise InputError("every measure has its direction. To change one, name it in better.")
    by_name = {measure.name: measure for measure in measures}
    for written, direction in better.items():
        check_choice(f"better for {written}", direction, choices(Direction))
        name = written if written in by_name else measure_named(written).name
        if name not in by_name:
            raise InputError(
                f"better names {quote(written)}, which is not among the measures: "
                f"{examples(by_name, 20)}.{suggest(written, by_name)}"
            )
        by_name[name] = redefined(by_name[name], lower_is_better=direction == "lower")
    return list(by_name.values())


def _asked(wanted: Measures, written: list[str]) -> list[Measure]:
    names = wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    measures = []
    for name in names:
        if isinstance(name, str) and name in written:
            measures.append(measure_named(name))
            continue
        try:
            measures += parse_measures(name)
        except InputError:
            measures.append(measure_named(str(name)))
    if not measures:
        raise InputError("no measure was given")
    return measures


@dataclass(frozen=True)
class Pairing:
    """How values become a table: under which names, for which measures and on which queries."""

    named: Mapping[str, Measure]
    measures: Sequence[Measure]
    queries: list[str] | None
    allow_missing: bool

    def table(self, name: str, found: Sequence[Values], notes: list[str]) -> Scores:
        """One set's scores, with the same measures and queries for every system."""
        cells = self._cells(found)
        runs, present = dict.fromkeys(run for run, _ in cells), {own for _, own in cells}
        measures = [each for each in self.measures if each.name in present]
        if not measures:
            raise InputError(f"the scores on {quote(name)} have none of the measures")
        for run in dict.fromkeys((each.system, each.seed) for each in found):
            if lacking := [each.name for each in measures if (run, each.name) not in cells]:
                raise InputError(
                    f"system {quote(run[0])} has no {examples(lacking)} on {quote(name)}. "
                    "Choose measures that every system has with -m (measures=)."
                )
        used = [[cells[run, measure.name] for measure in measures] for run in runs]
        ids = self._queries(name, [each for own in used for each in own])
        values = np.array([[self._in_order(each, ids) for each in own] for own in used])
        settings: dict[str, Any] = {
            "measures": [each.name for each in measures],
            "queries": self.queries,
        }
        for place, measure in enumerate(measures):
            _require_one_scale(measure, [own[place] for own in used])
            if _tie_within_rounding(values[:, place], [own[place].decimals for own in used]):
                settings["rounded"] = True
        systems, is_missing = [system for system, _ in runs], np.isnan(values).any(axis=1)
        if not (kept := ~is_missing.any(axis=0)).all():
            if not kept.any():
                raise InputError(f"there is no query in {quote(name)} that every system has")
            settings |= _left_out(systems, is_missing, ids, notes)
            ids, values = [ids[place] for place in np.flatnonzero(kept)], values[:, :, kept]
        by_system: dict[str, list[Scored]] = {system: [] for system in systems}
        for (system, seed), own in zip(runs, values, strict=True):
            has_seeds = systems.count(system) > 1
            by_system[system].append(Scored(f"{system}/{seed}" if has_seeds else system, own))
        if len(by_system) < len(systems):
            settings["seeds"] = True
        return Scores(name, measures, ids, by_system, settings)

    def _cells(self, found: Sequence[Values]) -> dict[tuple[Run, str], Values]:
        """The values of each run in each wanted measure. One source may spell a measure twice."""
        wanted = {measure.name for measure in self.measures}
        cells: dict[tuple[Run, str], Values] = {}
        for each in found:
            if (name := self.named[each.measure].name) not in wanted:
                continue
            first = cells.setdefault(((each.system, each.seed), name), each)
            if first.source is not each.source or not np.array_equal(
                first.values, each.values, equal_nan=True
            ):
                raise InputError(
                    f"{each.source.name}: {quote(each.system)} has {name} twice, also from "
                    f"{first.source.name}. If these are two systems, name each, as NAME=PATH."
                )
        return cells

    def _queries(self, name: str, used: Sequence[Values]) -> list[str]:
        first, *others = (each.query_ids for each in used)
        lists = [first, *(own for own in others if own != first)]
        ids = list(dict.fromkeys(chain.from_iterable(lists)))
        if self.queries is None:
            return ids
        if (chosen := set(self.queries)).isdisjoint(ids):
            raise InputError(
                f"none of the chosen queries is in {quote(name)}, which has {examples(ids)}"
            )
        return [query for query in ids if query in chosen]

    def _in_order(self, given: Values, ids: list[str]) -> Floats:
        """The values of these queries. With `allow_missing`, NaN stands for one that is missing."""
        whose = f"{given.source.name}: the {given.measure} of {quote(given.system)}"
        remedy = "To leave such queries out, give --allow-missing (allow_missing=True)."
        values = given.values
        if given.query_ids != ids:
            places = {query: place for place, query in enumerate(given.query_ids)}
            if len(places) < len(given.query_ids):
                repeated = [query for query, uses in Counter(given.query_ids).items() if uses > 1]
                raise InputError(
                    f"{whose} is repeated for {count(len(repeated), 'query')}: {examples(repeated)}"
                )
            missing = [query for query in ids if query not in places]
            if missing and not self.allow_missing:
                raise InputError(
                    f"{whose} is missing for {count(len(missing), 'query')}: {examples(missing)}. "
                    f"trec_eval omits those that a run lacks, unless it is given -c. {remedy}"
                )
            values = np.append(values, np.nan)[[places.get(query, -1) for query in ids]]
        is_invalid = np.isinf(values) if self.allow_missing else ~np.isfinite(values)
        if invalid := [ids[place] for place in np.flatnonzero(is_invalid)]:
            raise InputError(
                f"{whose} is not a finite number for {count(len(invalid), 'query')}: "
                f"{examples(invalid)}." + ("" if np.isinf(values).any() else f" {remedy}")
            )
        if given.measure in LOGARITHMS and not (values > 0).any():
            return np.exp(values)
        return values


def _require_one_scale(measure: Measure, runs: Sequence[Values]) -> None:
    """Refuse shares beside percentages."""
    if measure.definition.bounds != (0, 1) or not measure.definition.is_built_in:
        return
    above = [each for each in runs if np.nansum(each.values) > len(each.values) + 1e-6]
    within = [each for each in runs if (each.values > 0).any() and not (each.values > 1).any()]
    if above and within:
        raise InputError(
            f"the {measure.name} of {quote(above[0].system)} averages more than 1, and that of "
            f"{quote(within[0].system)} is a share. Is it in percent? Give all on one scale."
        )


def _tie_within_rounding(values: Floats, decimals: list[int | None]) -> bool:
    """Where a rounded value could be another run's more exact one, make it that. Rows are runs.

    Return whether that changed any.
    """
    steps = [0.0 if each is None else 10.0**-each for each in decimals]
    if len(set(steps)) == 1:
        return False
    # The finest rows come last, so they have the last word.
    order, written = np.argsort(steps, kind="stable")[::-1], values.copy()
    for row, other in combinations(order, 2):
        if steps[other] < steps[row]:
            is_tied = np.abs(written[row] - written[other]) <= steps[row] * 0.500001
            values[row, is_tied] = written[other, is_tied]
    return bool((np.abs(values - written) > TOLERANCE).any())


def _left_out(
    systems: list[str], is_missing: Bools, ids: list[str], notes: list[str]
) -> dict[str, Any]:
    """Note what each system lacks, and give the counts as settings. Rows are runs."""
    counts = {}
    for system in dict.fromkeys(systems):
        own = is_missing[[each == system for each in systems]].any(axis=0)
        if lacking := [ids[place] for place in np.flatnonzero(own)]:
            notes.append(
                f"{system}: {count(len(lacking), 'query')} missing or not a number, left out for "
                f"every system: {examples(lacking)}"
            )
        counts[system] = len(lacking)
    return {"missing": counts, "left_out": int(is_missing.any(axis=0).sum())}
