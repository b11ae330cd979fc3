"""The one table that a paper needs: a row for each system, and columns for each set and measure."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from string import ascii_lowercase
from typing import Any

from ireval.comparison.analysis import AVERAGE, Analysis
from ireval.comparison.verdict import Standing, Test, leading, sides, standings, verdict
from ireval.errors import count
from ireval.loaders.systems import Systems
from ireval.options.analysis import TableOptions
from ireval.options.scoring import conditions
from ireval.output.escapes import Typeset
from ireval.output.grid import Column, Grid
from ireval.output.style import SAME, UNDEFINED, Formatter, Style, confidence, p_value
from ireval.study.design import COMPLICATIONS
from ireval.study.reported import Reported
from ireval.study.scoring import describe_levels
from ireval.util.tables import numbers

ABSENT = "–"
FEW_SYSTEMS = 8
FEW_SETS = 4
MARKS = [("↑", "↓"), ("▲", "▼"), ("†", "‡")]  # better and worse, for each baseline


class Summary:
    """`rows` has the `systems`, which were scored, and those that have only published values."""

    def __init__(
        self,
        analysis: Analysis,
        look: TableOptions,
        style: Style,
        settings: dict[str, Any],
        described: Systems | None,
        reported: Reported,
    ) -> None:
        self.analysis, self.look, self.style, self.settings = analysis, look, style, settings
        self.described, self.reported = described, reported
        self.standings = standings(analysis)
        self.lead = leading(self.standings, bool(analysis.study.places))
        self.rows = self._in_order()
        self.systems = [system for system in self.rows if system in analysis.systems]
        self.has_letters = not analysis.baselines and len(analysis.tests) > 0
        self.is_one_set = len({each.query_set for each in self.standings}) == 1

    def grid(self) -> Grid:
        by_sets = self.look.rows == "sets"
        columns = self._sets_as_rows() if by_sets else self._systems_as_rows()
        groups = list(map(self._group, self.rows))
        starts = [row for row, pair in enumerate(pairwise(["", *groups])) if pair[0] != pair[1]]
        return Grid(
            columns,
            title=(self.look.caption or "").strip(),
            caption=" ".join(filter(None, self._key())),
            label=self.look.label or "",
            lead=verdict(self.lead, self.analysis, self.style, len(self.rows)),
            keys=sum(not column.numeric for column in columns),
            sections={} if by_sets else {row: groups[row] for row in starts},
        )

    def _in_order(self) -> list[str]:
        baselines, by_score = self.analysis.baselines, self.look.sort == "score"
        ranked = [*baselines, *(self.lead.ranked() if by_score else []), *self.analysis.systems]
        if not self.described:
            return list(dict.fromkeys(ranked))
        given = list(self.described.cells)
        if not by_score:
            return given
        groups = list(map(self._group, given))
        ranked = list(dict.fromkeys([*ranked, *given]))
        return sorted(ranked, key=lambda system: groups.index(self._group(system)))

    def _systems_as_rows(self) -> list[Column]:
        columns = [Column("system", list(map(self._name, self.rows)))]
        if self.has_letters:
            columns.insert(0, Column("", list(map(self._letter_of, self.rows))))
        for standing in self.standings:
            cells = [(standing, system) for system in self.rows]
            for column in self._columns(standing.measure.name, cells):
                column.group = "" if self.is_one_set else standing.query_set
                columns.append(column)
            is_shown = standing is self.lead or len(self.standings) <= 2
            if self.is_one_set and len(self.systems) <= FEW_SYSTEMS and is_shown:
                columns += self._uncertainty(standing)
        return columns

    def _sets_as_rows(self) -> list[Column]:
        columns = [Column("query set", [each.query_set for each in self.standings])]
        is_one_measure = len({each.measure.name for each in self.standings}) == 1
        is_heading = is_one_measure and not any(map(self._group, self.rows))
        if not is_heading:
            columns.append(Column("measure", [each.measure.name for each in self.standings]))
        for system in self.rows:
            name = self._name(system, self._letter_of(system) if self.has_letters else "")
            for column in self._columns(name, [(each, system) for each in self.standings]):
                column.group = self.lead.measure.name if is_heading else self._group(system)
                columns.append(column)
        return columns

    def _columns(self, name: str, cells: list[tuple[Standing, str]]) -> list[Column]:
        """The values and, if gains are shown, their relative changes."""
        changes = [self._change(*each) for each in cells] if self.look.show == "gains" else []
        if not any(changes):
            return [self._column(name, cells)]
        heading = (
            f"change of {self.style.name(cells[0][1])}" if self.look.rows == "sets" else "change"
        )
        return [self._column(name, cells), Column(Typeset.of(heading, "change"), changes, True)]

    def _value(self, standing: Standing, system: str) -> float | None:
        if system in self.analysis.systems:
            return standing.values.get(system)
        keys = self.analysis.parts_of(standing.query_set, standing.measure)
        values = [self.reported.get(key, {}).get(system) for key in keys]
        known = [value for value in values if value is not None]
        return sum(known) / len(known) if len(known) == len(values) else None

    def _change(self, standing: Standing, system: str) -> str:
        baseline = self.analysis.baselines[0]
        value, base = self._value(standing, system), standing.values.get(baseline)
        if system == baseline or value is None or base is None:
            return ""
        return f"{(value - base) / abs(base):+z.1%}" if base else UNDEFINED

    def _column(self, name: str, cells: list[tuple[Standing, str]]) -> Column:
        text, best, second, marks = [], [], [], {}
        for row, (standing, system) in enumerate(cells):
            value = self._value(standing, system)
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
            ends = [standing.intervals.get(system) for system in self.rows]
            spans = [_span(each, self.style.of(standing.measure.name)) for each in ends]
            return [Column(heading, spans, numeric=True)] if any(spans) else []
        reference = next(iter(standing.tests))[1]
        tests = [standing.tests.get((system, reference)) for system in self.rows]
        signed = self.style.of(standing.measure.name, "+")
        columns = {
            "difference": [signed(test.difference) if test else "" for test in tests],
            heading: [_interval(test, signed) if test else "" for test in tests],
            "adjusted p": [p_value(test.p_adjusted) if test else "" for test in tests],
        }
        return [Column(name, cells, numeric=True) for name, cells in columns.items()]

    def _name(self, system: str, remark: str = "") -> str:
        if system not in self.analysis.systems:
            remark = "reported"
        elif system in self.analysis.baselines:
            remark = "baseline"
        remark = remark and f" ({remark})"
        if not self.described:
            return system + remark
        text, latex = self.described.label(system) + remark, self.described.latex(system)
        return Typeset.of(text, f"{{{latex}}}{remark}") if latex else text

    def _group(self, system: str) -> str:
        return self.described.group(system) if self.described else ""

    def _letter_of(self, system: str) -> str:
        return self._letter(self.systems.index(system)) if system in self.systems else ""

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
        if len(self.rows) > len(self.systems):
            key.append("Reported values were published elsewhere, and are not tested or ranked.")
        if self.look.show == "gains":
            key.append(f"Changes are relative to {self.style.name(analysis.baselines[0])}.")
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
            f"{'/'.join(_marks(place))} significantly {relation} than {self.style.name(baseline)}"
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
        text += "; a difference's interval is Student's"
    if numbers(analysis.findings, "is_sparse").any():
        text += f"{';' if is_t else ','} with one more gain and loss where few differences vary"
    return text


def _marks(baseline: int) -> tuple[str, str]:
    return MARKS[baseline] if baseline < len(MARKS) else (f"↑{baseline + 1}", f"↓{baseline + 1}")


def _span(ends: tuple[float, float] | None, style: Formatter) -> str:
    return f"{style(ends[0])} to {style(ends[1])}" if ends and ends[0] <= ends[1] else ""


def _interval(test: Test, style: Formatter) -> str:
    return SAME if test.is_same else _span((test.low, test.high), style)
