"""How a result's numbers are written. The name of a column, or of its measure, picks the format."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ireval.options.scoring import StyleOptions
from ireval.output.grid import Column, Grid, shortened
from ireval.util import arrow
from ireval.util.tables import Frame, numbers

Formatter = Callable[[Any], str]
Unit = Literal["share", "count", "other"]

UNDEFINED = "n/a"
SAME = "the same on every query"  # in place of an interval
TEXT_WIDTH = 60


def whole(value: float) -> str:
    return f"{value:,.0f}"


def p_value(p: float) -> str:
    return f"{p:.4f}" if p >= 0.001 else f"{p:.3e}"


def confidence(level: float) -> str:
    return f"{100 * (1 - level):g}%"


# Columns that look the same in any style.
FIXED: dict[str, Formatter] = {
    **dict.fromkeys(["p", "p_adjusted", "other_p_adjusted"], p_value),
    "effect_size": "{:+.2f}".format,
    "grade": "{:g}".format,
    "more_needed": lambda queries: whole(queries) if math.isfinite(queries) else "more than all",
    "score": "{:.6g}".format,
    **dict.fromkeys(["text", "query_text", "doc_text"], lambda text: shortened(text, TEXT_WIDTH)),
    "threshold": repr,
    "weight": "{:.10g}".format,
    "worth": whole,
}
# Shares that always get a percent sign, with their usual decimals.
ROUGH = {
    **dict.fromkeys(["unjudged", "other_unjudged", "unjudged_at_10", "judged_at_10", "tied"], 0),
    **dict.fromkeys(["relevant", "shared_relevant"], 1),
}
# Columns that are in the unit of their row's measure.
OF_THE_MEASURE = re.compile(
    r"(other_)?(value|difference)|(\w+_)?(low|high)|effect|detectable|people|model|corrected|bias"
    r"|cross_validated|in_sample|best_single_run"
)
SYSTEMS = ("system", "baseline", "chosen")
SIGNS = {"difference": "+", "effect": "+", "other_difference": "+", "bias": "+z"}
# The units of other columns, and of classifiers' and raters' measures.
SHARES = re.compile(
    r"((balanced_)?accuracy|(average_)?precision|recall|specificity|F[PN]R|NPV|F[\d.]+|AUC|observed"
    r"|probability|predicted|from|to|higher|lower|(\w+_)?share(_.*)?)([(@].*)?"
)
COUNTS = re.compile(r"[TF][PN](\(.*)?")


@dataclass
class Style:
    """`units` has those of retrieval measures. A style that `is_brief` is for a terminal."""

    options: StyleOptions = field(default_factory=StyleOptions)
    level: float = 0.05
    units: Mapping[str, Unit] = field(default_factory=dict)
    is_brief: bool = False
    has_shares: bool = False  # whether any was written
    names: Mapping[str, str] = field(default_factory=dict)  # the systems' labels

    def name(self, system: str) -> str:
        return self.names.get(system, system)

    def unit(self, name: str) -> Unit:
        if name in self.units:
            return self.units[name]
        return "share" if SHARES.fullmatch(name) else "count" if COUNTS.fullmatch(name) else "other"

    def is_percent(self, name: str) -> bool:
        return self.options.percent and self.unit(name) == "share"

    def digits_of(self, name: str) -> int:
        return self._digits(2 if self.is_percent(name) else 4)

    def of(self, name: str, sign: str = "z") -> Formatter:
        """How the values of a measure are written or, with the sign +, their differences."""
        self.has_shares |= self.is_percent(name)
        digits = self.digits_of(name)
        spec = f"{sign}.{digits}f"
        if self.unit(name) == "count":
            return lambda value: format(value, f"{sign},.0f" if value % 1 == 0 else spec)
        if not self.is_percent(name):
            return lambda value: format(value, spec)
        # Rounded first, so that a share has the same digits with and without percent.
        return lambda value: format(round(float(value), digits + 2) * 100, spec)

    def exact(self, value: float, *names: str, digits: int = 12) -> str:
        """A figure such as a margin, with all its digits, in the unit of these measures."""
        scaled = {self.is_percent(name) for name in names}
        if len(scaled) > 1:
            return f"{value:.{digits}g} ({value * 100:.{digits}g} in percent)"
        return f"{value * 100 if any(scaled) else value:.{digits}g}"

    def figures(
        self, heading: str, values: Sequence[float | None], measures: Sequence[str], sign: str = "z"
    ) -> Column:
        """A column with each row's value in its measure. None is left empty."""
        formats = {name: self.of(name, sign) for name in set(measures)}
        cells = [_cell(own, formats[name]) for own, name in zip(values, measures, strict=True)]
        return Column(heading, cells, True, is_percent=any(map(self.is_percent, formats)))

    def column(self, table: Frame, name: str, heading: str = "", measure: str = "") -> Column:
        """One column. A table that does not name each row's measure may be of one `measure`."""
        values, heading = table[name], heading or name
        format: Formatter = whole if arrow.is_number(values) else str
        if name in SYSTEMS and values.type == arrow.TEXT:
            format = self.name
        elif name in FIXED and name not in self.units:
            format = FIXED[name]
        elif name in ROUGH and name not in self.units:
            self.has_shares = True
            format = f"{{:.{self._digits(2 if self.options.percent else ROUGH[name])}%}}".format
        elif values.type == arrow.FLOAT:
            measures = self._measures(table, name, measure)
            sign = "z" if name in self.units else SIGNS.get(name, "z")
            return self.figures(heading, values.to_pylist(), measures, sign)
        cells = [_cell(value, format) for value in values.to_pylist()]
        return Column(heading, cells, arrow.is_number(values))

    def span(self, table: Frame, heading: str = "", measure: str = "", of: str = "") -> Column:
        """The columns `low` and `high`, after the prefix `of`, as `0.1000 to 0.3000`."""
        sign = "+" if "difference" in table.column_names else "z"
        measures = self._measures(table, "low", measure)
        low, high = (
            self.figures("", table[of + end].to_pylist(), measures, sign) for end in ("low", "high")
        )
        ends = zip(low.cells, high.cells, strict=True)
        cells = ["" if a in ("", UNDEFINED) else f"{a} to {b}" for a, b in ends]
        if "is_same" in table.column_names:
            for row in np.flatnonzero(numbers(table, "is_same") == 1):
                cells[row] = SAME
        heading = heading or f"{confidence(self.level)} interval"
        return Column(heading, cells, True, is_percent=low.is_percent)

    def differences(self, tests: Frame, measure: str = "") -> list[Column]:
        """A difference with its interval and p-values. A star marks a significant one."""
        adjusted = self.column(tests, "p_adjusted", "adjusted")
        is_significant = numbers(tests, "p_adjusted") <= self.level
        if "verdict" in tests.column_names:
            is_significant &= numbers(tests, "verdict") != 0
        adjusted.marks = dict.fromkeys(is_significant.nonzero()[0].tolist(), "*")
        difference = self.column(tests, "difference", measure=measure)
        return [difference, self.span(tests, measure=measure), self.column(tests, "p"), adjusted]

    def grid(self, table: Frame, title: str = "", caption: str = "", measure: str = "") -> Grid:
        """Every column of a table, with `low` and `high` as one interval."""
        is_interval = {"low", "high"} <= set(table.column_names) - self.units.keys()
        columns = [
            self.span(table, measure=measure)
            if is_interval and name == "low"
            else self.column(table, name, measure=measure)
            for name in table.column_names
            if not (is_interval and name == "high")
        ]
        return Grid(columns, title, caption)

    def _digits(self, usual: int) -> int:
        return usual if self.options.digits is None else self.options.digits

    def _measures(self, table: Frame, name: str, measure: str) -> list[Any]:
        """For each row, the name that gives this column its unit."""
        if name in self.units or not OF_THE_MEASURE.fullmatch(name):
            return [name] * len(table)
        for key in {"measure", "coefficient"} & set(table.column_names):
            return list(table[key].to_pylist())
        if name == "low" and not measure:  # an interval follows the figure that it is about
            measure = table.column_names[table.column_names.index(name) - 1]
        return [measure] * len(table)


def _cell(value: object, format: Formatter) -> str:
    if value is None:
        return ""
    return UNDEFINED if isinstance(value, float) and math.isnan(value) else format(value)
