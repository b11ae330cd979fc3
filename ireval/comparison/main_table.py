"""The one table that a paper needs: a row for each system, and columns for each set and measure."""

from __future__ import annotations

from collections.abc import Iterable
from string import ascii_lowercase
from typing import Any

from ireval.comparison.analysis import AVERAGE, Analysis
from ireval.comparison.verdict import Standing, Test, leading, sides, standings, verdict
from ireval.errors import count
from ireval.options.analysis import TableOptions
from ireval.options.scoring import conditions
from ireval.output.grid import Column, Grid
from ireval.output.style import SAME, Formatter, Style, confidence, p_value
from ireval.study.design import COMPLICATIONS
from ireval.study.scoring import describe_levels
from ireval.util.tables import numbers

ABSENT = "–"
FEW_SYSTEMS = 8
FEW_SETS = 4
MARKS = [("↑", "↓"), ("▲", "▼"), ("†", "‡")]  # better and worse, for each baseline


class Summary:
    def __init__(
        self, analysis: Analysis, look: TableOptions, style: Style, settings: dict[str, Any]
    ) -> None:
        self.analysis, self.look, self.style, self.settings = analysis, look, style, settings
        self.standings = standings(analysis)
        self.lead = leading(self.standings, bool(analysis.study.places))
        order = self.lead.ranked() if look.sort == "score" else []
        self.systems = list(dict.fromkeys([*analysis.baselines, *order, *analysis.systems]))
        self.has_letters = not analysis.baselines and len(analysis.tests) > 0
        self.is_one_set = len({each.query_set for each in self.standings}) == 1

    def grid(self) -> Grid:
        by_sets = self.look.rows == "sets"
        columns = self._sets_as_rows() if by_sets else self._systems_as_rows()
        return Grid(
            columns,
            caption=" ".join(filter(None, [_as_sentence(self.look.caption), *self._key()])),
            label=self.look.label or "",
            lead=verdict(self.lead, self.analysis, self.style),
            keys=sum(not column.numeric for column in columns),
        )

    def _systems_as_rows(self) -> list[Column]:
        columns = [Column("system", list(map(self._name, self.systems)))]
        if self.has_letters:
            columns.insert(0, Column("", list(map(self._letter, range(len(self.systems))))))
        for standing in self.standings:
            column = self._column(standing.measure.name, [(standing, s) for s in self.systems])
            column.group = "" if self.is_one_set else standing.query_set
            columns.append(column)
            is_shown = standing is self.lead or len(self.standings) <= 2
            if self.is_one_set and len(self.systems) <= FEW_SYSTEMS and is_shown:
                columns += self._uncertainty(standing)
        return columns

    def _sets_as_rows(self) -> list[Column]:
        columns = [Column("query set", [each.query_set for each in self.standings])]
        is_one_measure = len({each.measure.name for each in self.standings}) == 1
        if not is_one_measure:
            columns.append(Column("measure", [each.measure.name for each in self.standings]))
        for place, system in enumerate(self.systems):
            name = f"{system} ({self._letter(place)})" if self.has_letters else self._name(system)
            column = self._column(name, [(each, system) for each in self.standings])
            column.group = self.lead.measure.name if is_one_measure else ""
            columns.append(column)
        return columns

    def _column(self, name: str, cells: list[tuple[Standing, str]]) -> Column:
        text, best, second, marks = [], [], [], {}
        for row, (standing, system) in enumerate(cells):
            value = standing.values.get(system)
            text.append(ABSENT if value is None else self.style.of(standing.measure.name)(value))
            first_place, second_place = standing.leaders
            if system in first_place:
                best.append(row)
            if system in second_place:
                second.append(row)
            if mark := self._mark(standing, system):
                marks[row] = mark
        is_percent = any(self.style.is_percent(each.measure.name) for each, _ in cells)
        return Column(name, text, True, best, marks, second=second, is_percent=is_percent)

    def _uncertainty(self, standing: Standing) -> list[Column]:
        """The differences from the one system that all are compared with, or else the intervals."""
        heading = f"{confidence(self.analysis.procedure.level)} interval"
        has_reference = len(self.analysis.baselines) == 1 or len(self.systems) == 2
        if not (has_reference and standing.tests):
            ends = [standing.intervals.get(system) for system in self.systems]
            spans = [_span(each, self.style.of(standing.measure.name)) for each in ends]
            return [Column(heading, spans, numeric=True)] if any(spans) else []
        reference = next(iter(standing.tests))[1]
        tests = [standing.tests.get((system, reference)) for system in self.systems]
        signed = self.style.of(standing.measure.name, "+")
        columns = {
            "difference": [signed(test.difference) if test else "" for test in tests],
            heading: [_interval(test, signed) if test else "" for test in tests],
            "adjusted p": [p_value(test.p_adjusted) if test else "" for test in tests],
        }
        return [Column(name, cells, numeric=True) for name, cells in columns.items()]

    def _name(self, system: str) -> str:
        return f"{system} (baseline)" if system in self.analysis.baselines else system

    def _letter(self, place: int) -> str:
        are_enough = len(self.systems) <= len(ascii_lowercase)
        return ascii_lowercase[place] if are_enough else str(place + 1)

    def _mark(self, standing: Standing, system: str) -> str:
        if self.has_letters:
            outcomes = (standing.outcome(system, other) for other in self.systems)
            return self._spans(place for place, outcome in enumerate(outcomes) if outcome > 0)
        marks = ""
        for place, baseline in enumerate(self.analysis.baselines):
            if outcome := standing.outcome(system, baseline):
                better, worse = _marks(place)
                marks += better if outcome > 0 else worse
        return marks

    def _spans(self, places: Iterable[int]) -> str:
        """`a-c,e` for the places 0, 1, 2 and 4."""
        present = set(places)
        starts = sorted(place for place in present if place - 1 not in present)
        ends = sorted(place for place in present if place + 1 not in present)
        spans = []
        for start, end in zip(starts, ends, strict=True):
            between = "," if end == start + 1 else "-"
            spans.append(between.join(map(self._letter, sorted({start, end}))))
        return ",".join(spans)

    def _key(self) -> list[str]:
        analysis = self.analysis
        sizes = [f"{name}: {own.extent()}" for name, own in analysis.tables.items()]
        if list(analysis.tables) in (["qrels"], ["scores"]):  # which is no name of a set
            sizes = [own.extent() for own in analysis.tables.values()]
        if len(sizes) > FEW_SETS:
            totals = [len(analysis.tables[name].queries) for name in analysis.parts]
            ends = " to ".join(f"{size:,}" for size in sorted({min(totals), max(totals)}))
            sizes = [f"{len(totals)} sets of {ends} queries"]
        if any(each.query_set == AVERAGE for each in self.standings) and not self.style.is_brief:
            sizes.append(f"{AVERAGE} weighs each set equally, and speaks of these sets only")
        key = [
            "; ".join(sizes) + ".",
            describe_levels(analysis.study.sets),
            conditions(self.settings),
        ]
        if costs := [each.measure.name for each in self.standings if each.measure.sign < 0]:
            key.append(f"Lower is better in {', '.join(dict.fromkeys(costs))}.")
        unknown = [each.measure.name for each in self.standings if not each.measure.has_direction]
        if unknown:
            names = ", ".join(dict.fromkeys(unknown))
            key.append(f"Whether higher or lower is better was not given for {names}.")
        if any(len(each.values) < len(self.systems) for each in self.standings):
            key.append(f"{ABSENT} means no run, and so no test of or against that system.")
        if len(analysis.tests):
            described = method(analysis, self.settings, self.style.is_brief)
            key.append(f"{self._meaning_of_marks()} ({described}).")
        if len(analysis.baselines) > 1:
            key.append("The baselines are not tested against each other.")
        return key

    def _meaning_of_marks(self) -> str:
        kinds = dict.fromkeys(sides(each.measure) for each in self.standings)
        if not self.analysis.baselines:
            verbs = " or ".join("beats" if above == "better" else "exceeds" for above, _ in kinds)
            return f"Marks name the systems that a value significantly {verbs}"
        relation = " or ".join(map("/".join, kinds))
        return "; ".join(
            f"{'/'.join(_marks(place))} significantly {relation} than {baseline}"
            for place, baseline in enumerate(self.analysis.baselines)
        )


def method(analysis: Analysis, settings: dict[str, Any], is_brief: bool = False) -> str:
    """The test, correction and level and, unless it is brief, the draws and the family."""
    sizes = {len(analysis.pairs_on(name)[0]) for name in analysis.tables}
    text = analysis.procedure.describe(max(sizes))
    if is_brief:
        text = text.removeprefix("two-sided ")
    if settings["samples"] and not is_brief:
        text += f", up to {settings['samples']:,} draws, seed {settings['seed']}"
    if sizes != {1} and not is_brief:
        family = count(sizes.pop(), "comparison") if len(sizes) == 1 else "comparisons"
        text += f"; a family is the {family} of a set and measure"
    if allowed := [name for name, setting in COMPLICATIONS.items() if settings.get(setting)]:
        text += f"; allowing for {' and '.join(allowed)}"
    is_t = analysis.procedure.test == "t"
    if not is_t:
        text += "; the intervals are Student's"
    if numbers(analysis.findings, "is_sparse").any():
        text += f"{';' if is_t else ','} with one more gain and loss where few differences vary"
    return text


def _as_sentence(text: str | None) -> str:
    text = (text or "").strip()
    return text if not text or text[-1] in ".!?:" else f"{text}."


def _marks(baseline: int) -> tuple[str, str]:
    return MARKS[baseline] if baseline < len(MARKS) else (f"↑{baseline + 1}", f"↓{baseline + 1}")


def _span(ends: tuple[float, float] | None, style: Formatter) -> str:
    return f"{style(ends[0])} to {style(ends[1])}" if ends and ends[0] <= ends[1] else ""


def _interval(test: Test, style: Formatter) -> str:
    return SAME if test.is_same else _span((test.low, test.high), style)
