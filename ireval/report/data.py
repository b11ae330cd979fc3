"""The numbers, rankings and texts that the page draws from, within a budget of bytes."""

from __future__ import annotations

import base64
import math
from typing import Any

import numpy as np

from ireval.comparison import Comparison
from ireval.comparison.analysis import AVERAGE, TALLIES, Analysis
from ireval.errors import InputError
from ireval.explanation.explaining import query_texts
from ireval.loaders.texts import read_texts
from ireval.measures import Measure
from ireval.output.escapes import for_terminal
from ireval.output.printable import Requirement, verdict
from ireval.output.style import Style, confidence, p_value
from ireval.plots.retrieval import curve_measures, panels_of
from ireval.report.listing import (
    Ranking,
    by_effect,
    first_that_fit,
    shortened_to_fit,
    top_documents,
)
from ireval.study.scores import Scores, long_tables
from ireval.study.scoring import CHANGED, without_level
from ireval.typing import TextSource
from ireval.util import arrow, cached_property
from ireval.util.arrays import Floats, Ints
from ireval.util.tables import Frame, columns_of, frame, having

TOP = 10

MAX_VALUES = 500_000
VALUES_IN_A_TEST = 15
MAX_SYSTEMS = 100
MAX_LISTED = 20_000  # documents in all rankings
MAX_CHUNKS = 8_000  # the same, where each has its own text
MAX_TEXT = 1_000_000  # bytes for the text of queries, and as many for documents


class PageData:
    """What page.js reads. Systems are given by their place in `systems`.

    Each query is held once: a group has only the places of its `members` in the first set.
    To fit the budget, the values of further measures are the first to go, then those measures'
    tests, then systems, then the queries with least effect.
    """

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.inputs = comparison, comparison._inputs
        self.analysis: Analysis = comparison._analysis
        analysis, options = self.analysis, comparison._options
        self.style = comparison._style()
        sets = analysis.study.sets.values()
        queries = sum(len(own.queries) for own in sets)
        ordered = list(dict.fromkeys([*analysis.baselines, *analysis.systems]))
        self.systems = ordered[: max(2, min(MAX_VALUES // queries, MAX_SYSTEMS))]
        while len(self.systems) > 2 and self._size_of_tests() > MAX_VALUES:
            self.systems.pop()
        self.places = {system: place for place, system in enumerate(self.systems)}
        self.most_measures = max(len(own.measures) for own in sets)
        self.max_tested = min(self.most_measures, max(1, MAX_VALUES // self._size_of_tests()))
        room = MAX_VALUES - self.max_tested * self._size_of_tests()
        room -= sum(len(own.queries) for own in sets if own.weights is not None)
        room -= sum(map(len, analysis.study.places.values()))
        self.max_valued = min(self.max_tested, max(1, room // (queries * len(self.systems))))
        self.share_listed = min(1.0, MAX_VALUES / 5 / queries)
        listed = MAX_LISTED if options.match == "ids" else MAX_CHUNKS
        self.share_opened = min(1.0, listed / (TOP * len(self.systems) * queries))
        self.gate: dict[tuple[str | None, str], list[dict[str, Any]]] = {}
        for each in comparison._requirements:
            if each.system in self.places:
                self.gate.setdefault((each.query_set, each.measure), []).append(self._rule(each))
        power = analysis.power(options.detect, options.power)
        self.means = self._of_shown(analysis.means)
        self.tests = self._of_shown(frame(columns_of(analysis.findings) | columns_of(power)))
        self.documents: set[str] = set()

    def build(self, query_text: TextSource | None, doc_text: TextSource | None) -> dict[str, Any]:
        analysis, options = self.analysis, self.comparison._options
        curves = self._curves()
        sets = []
        for name, scores in analysis.study.sets.items():
            if shown := [system for system in scores.runs if system in self.places]:
                sets += self._set_and_groups(name, scores.only(shown), curves, query_text)
        if AVERAGE not in analysis.tables and len(having(analysis.means, query_set=AVERAGE)):
            sets.append({"name": AVERAGE, "measures": self._measures(AVERAGE)})
        texts = read_texts(doc_text, "document", self.documents)
        return {
            "systems": list(map(for_terminal, self.systems)),
            "baselines": [self.places[name] for name in analysis.baselines if name in self.places],
            "sets": [each for each in sets if each["measures"]],
            "documents": list(shortened_to_fit(texts, MAX_TEXT).items()),
            "confidence": confidence(analysis.procedure.level),
            "power": f"{100 * options.power:g}%",
            "detect": options.detect,
            "isPercent": options.percent,
            "hasRuns": self.inputs is not None,
            "hasChunks": options.match != "ids",
            "hasModel": bool(self.comparison.settings.get("judged_by_people")),
            "isWhole": self.share_listed == 1
            and len(self.systems) == len(analysis.systems)
            and self.max_valued == self.most_measures,
        }

    def _size_of_tests(self) -> int:
        """What one measure's means and tests cost on all the sets and groups, in values."""
        systems, baselines = len(self.systems), len(self.analysis.baselines)
        pairs = systems * baselines or math.comb(systems, 2)
        return VALUES_IN_A_TEST * (systems + pairs) * len(self.analysis.tables)

    def _set_and_groups(
        self, name: str, scores: Scores, curves: dict[str, Any], query_text: TextSource | None
    ) -> list[dict[str, Any]]:
        groups = self.analysis.study.places
        if scores.model:  # the page lists only the queries that people judged
            groups = {group: _among(scores.model.judged, own) for group, own in groups.items()}
        order = by_effect(scores.values(0), scores.sample.shares, groups.values())
        listed = np.sort(order[: math.ceil(self.share_listed * len(order))])
        whole = self._figures(name, curves)
        whole["queries"] = self._queries(scores, listed, order, query_text)
        for place, measure in enumerate(whole["measures"][: self.max_valued]):
            values = zip(scores.runs, scores.values(place)[:, listed], strict=True)
            measure["values"] = {self.places[system]: _packed(own) for system, own in values}
        parts = [
            self._figures(group, curves) | {"members": _among(listed, own).tolist()}
            for group, own in groups.items()
        ]
        return [whole, *parts]

    def _figures(self, name: str, curves: dict[str, Any]) -> dict[str, Any]:
        """All that a set or a group has, but for its queries."""
        scores = self.analysis.tables[name]
        return {
            "name": for_terminal(name),
            "size": len(scores.queries),
            "weight": len(scores.queries) if scores.weights is None else scores.weights.sum(),
            "extent": scores.extent(),
            "measures": self._measures(name),
            "coverage": _coverage(scores.only([own for own in scores.runs if own in self.places])),
            "curves": curves.get(name),
        }

    def _queries(
        self, scores: Scores, listed: Ints, order: Ints, query_text: TextSource | None
    ) -> dict[str, Any]:
        ids = [scores.queries[place] for place in listed]
        ordered = [scores.queries[place] for place in order]
        rankings: dict[str, dict[int, Ranking]] = {}
        depth, levels = TOP, [measure.rel for measure in scores.measures]
        if self.inputs:
            scorer = self.inputs.sets[scores.name].scorer
            systems = {system: self.places[system] for system in scores.runs}
            depth = min(scorer.rules.depth or TOP, TOP)
            opened = ordered[: math.ceil(self.share_opened * len(ordered))]
            rankings = top_documents(self.inputs, scores.name, systems, opened, depth)
            texts = query_texts(query_text, scorer.qrels, ids, notes=[])
            levels.append(scores.settings["rel"])
        else:
            texts = read_texts(query_text, "query", ids)
        for own in rankings.values():
            self.documents |= {doc for ranking in own.values() for doc, *_ in ranking}
        budget = MAX_TEXT // len(self.analysis.study.sets)
        # A text is never cut below a few words, so very many of them can still be too much.
        kept = first_that_fit(shortened_to_fit(texts, budget), ordered, 2 * budget)
        return {
            "ids": list(map(for_terminal, ids)),
            "texts": [kept.get(query, "") for query in ids] if kept else [],
            "hasAllText": len(kept) == len(texts),
            "weights": None if scores.weights is None else _packed(scores.weights[listed]),
            "rankings": {i: rankings[query] for i, query in enumerate(ids) if query in rankings},
            "depth": depth,
            "rel": next((level for level in levels if level is not None), None),
        }

    def _measures(self, name: str) -> list[dict[str, Any]]:
        measures = self.analysis.measures_of(name)[: self.max_tested]
        return [self._measure(name, measure) for measure in measures]

    def _measure(self, name: str, measure: Measure) -> dict[str, Any]:
        means = having(self.means, query_set=name, measure=measure.name)
        tests = having(self.tests, query_set=name, measure=measure.name)
        is_total = measure.definition.aggregate == "sum"
        return {
            "name": measure.name,
            "family": without_level(measure).name,
            "digits": 0 if is_total else self.style.digits_of(measure.name),
            "isPercent": self.style.is_percent(measure.name),
            "isMean": measure.definition.aggregate == "mean",
            "sign": measure.sign,
            "hasDirection": measure.has_direction,
            "rel": measure.rel,
            "means": [self._mean(row) for row in means.to_pylist()],
            "tests": [self._test(row) for row in tests.to_pylist()],
            "gate": self.gate.get((name, measure.name), []),
        }

    def _mean(self, row: dict[str, Any]) -> dict[str, Any]:
        figures = {key: _finite(row[key]) for key in ("value", "low", "high")}
        scores = self.analysis.tables.get(row["query_set"])
        if scores and scores.model:  # people's values spread around this, and not the estimate
            values = scores.values_of(row["system"], scores.place_of(row["measure"]))
            figures["byPeople"] = float(scores.sample.mean(values))
        return {"system": self.places[row["system"]], **figures}

    def _rule(self, requirement: Requirement) -> dict[str, Any]:
        return {
            "system": self.places[requirement.system],
            "verdict": verdict([requirement]),
            "reason": for_terminal(f"{requirement.measure} {requirement.reason(self.style)}"),
        }

    def _of_shown(self, table: Frame) -> Frame:
        for column in {"system", "baseline"} & set(table.column_names):
            table = arrow.where(table, arrow.is_in(table[column], self.systems))
        return table

    @cached_property
    def _spans(self) -> dict[str, float]:
        """The largest possible difference in each measure."""
        measures = (
            each for scores in self.analysis.study.sets.values() for each in scores.measures
        )
        return {
            each.name: each.definition.bounds[1] - each.definition.bounds[0] for each in measures
        }

    def _test(self, row: dict[str, Any]) -> dict[str, Any]:
        p = _finite(row["p_adjusted"])
        return {
            "system": self.places[row["system"]],
            "other": self.places[row["baseline"]],
            "value": _finite(row["difference"]),
            "low": _finite(row["low"]),
            "high": _finite(row["high"]),
            "p": "n/a" if p is None else p_value(p),
            "verdict": _finite(row["verdict"]) or 0,
            "rejects": p is not None and p <= self.analysis.procedure.level,
            "isSame": row["is_same"],
            "tally": [row[each] for each in TALLIES],
            "detectable": _finite(row["detectable"]),
            "undetectable": (row["detectable"] or 0) > self._spans[row["measure"]],
            "needed": row.get("queries_needed"),
        }

    def _curves(self) -> dict[str, list[dict[str, Any]]]:
        try:
            by_set = self.comparison.curves()
        except InputError as error:  # precision needs the runs, and one grade for each document
            if error.kind == CHANGED:
                raise
            return {}
        return {
            name: [self._curve(results._scores, *own) for own in panels_of(results._scores).items()]
            for name, results in by_set.items()
        }

    def _curve(self, scores: Scores, name: str, varied: str) -> dict[str, Any]:
        measures = curve_measures(scores, name, varied)
        return {
            "name": name,
            "rel": measures[0].rel,
            "x": [each.arguments[varied] for each in measures],
            "lines": {
                self.places[system]: [round(means[scores.place_of(m)], 4) for m in measures]
                for system, means in scores.means.items()
                if system in self.places
            },
        }


def _among(chosen: Ints, places: Ints) -> Ints:
    """Where these places stand among the chosen. The others are left out."""
    return np.flatnonzero(np.isin(chosen, places))


def _coverage(scores: Scores) -> list[list[str]]:
    """A row of headings, and one for each system."""
    table = long_tables([scores], details=False)["coverage"].drop_columns("query_set")
    columns = Style().grid(table).columns
    rows = zip(*(map(for_terminal, column.cells) for column in columns), strict=True)
    return [[column.name.replace("_", " ") for column in columns], *map(list, rows)]


def _packed(values: Floats) -> str:
    """Every bit of the values, so that the page rounds them only once."""
    return base64.b64encode(values.astype("<f8").tobytes()).decode()


def _finite(value: float | None) -> float | None:
    """JSON has no NaN."""
    return value if value is not None and math.isfinite(value) else None
