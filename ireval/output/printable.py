"""What every result can do: print itself, go to a file in any format, and fail a gate."""

from __future__ import annotations

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self, Unpack

from ireval.errors import InputError, check_choice
from ireval.options import checks_keywords, unused
from ireval.options.scoring import StyleKeywords, StyleOptions, conditions
from ireval.output.escapes import for_encoding, for_html, for_markdown, for_terminal
from ireval.output.exact import as_csv, as_json, as_tsv
from ireval.output.grid import Grid
from ireval.output.saving import format_of, protect_data, whole_file
from ireval.output.style import Style, Unit
from ireval.output.terminal import Screen, as_terminal
from ireval.typing import FilePath, Format, choices
from ireval.util.tables import Frame, columns_of, frame, from_records

ROUNDING = 1e-12  # a value this close to its limit meets it

PREVIEW_ROWS = 60
GROUP = "group"  # the rule for a group of queries


class Requirement(NamedTuple):
    """One rule, applied to one system's measure. `query_set` is None for a classifier.

    `wording` has a field for each figure, so that the reason can follow the table's style.
    """

    query_set: str | None
    system: str
    measure: str
    rule: str
    value: float
    limit: float
    passed: bool
    wording: str
    baseline: str = ""
    difference: float = math.nan

    @property
    def severity(self) -> float:
        """How far it is past its limit, or if it passed, minus the room that is left."""
        if math.isnan(self.value):
            return math.inf
        if self.rule == "fail_below":
            return abs(self.value - self.limit) * (-1 if self.passed else 1)
        return self.value - self.limit

    def reason(self, style: Style) -> str:
        looks_equal = f"{self.value:g}" == f"{self.limit:g}"
        return self.wording.format(
            baseline=self.baseline,
            difference=style.of(self.measure, "+")(self.difference),
            value=style.of(self.measure)(self.value),
            exact=style.exact(self.value, self.measure, digits=12 if looks_equal else 6),
            limit=style.exact(self.limit, self.measure),
        )

    def sentence(self, style: Style) -> str:
        who = self.system if self.query_set is None else f"{self.system} on {self.query_set}"
        return f"{who}: {self.measure} {self.reason(style)}"


def not_scored(measure: object, option: str = "fail_below") -> InputError:
    """The error for a limit on a measure that the result does not hold."""
    return InputError(f"{option} names {measure}, which is not scored. Add it to the measures.")


def reaching(
    query_set: str | None,
    system: str,
    measure: str,
    value: float,
    limit: float,
    lower_is_better: bool,
) -> Requirement:
    """The requirement of `fail_below`: a value no worse than its limit. An undefined one fails."""
    if lower_is_better:
        passed, side = value <= limit + ROUNDING, "at most"
    else:
        passed, side = value >= limit - ROUNDING, "at least"
    shown = "undefined" if math.isnan(value) else "{exact}"
    wording = f"is {shown}, and must be {side} {{limit}}"
    return Requirement(query_set, system, measure, "fail_below", value, limit, passed, wording)


def within_margin(
    loss: float,
    margin: float,
    rule: str,
    is_significant: bool,
    bound: float = math.nan,
    counted: str = "",
) -> tuple[float, float, bool, str]:
    """The value, limit, verdict and wording of `fail_if_worse`. An undefined loss fails.

    `bound` is the largest loss that is not ruled out, and `counted` says how the rule counts.
    """
    if math.isnan(loss):
        return loss, margin, False, "cannot be compared with {baseline}'s, as one is not finite"
    wording = f"is {'worse' if loss > 0 else 'no worse'} than {{baseline}}'s ({{difference}})"
    if rule != "unproven":
        wording += counted
    elif not (loss := bound) <= 0:
        wording += f" here, and may be {'any amount' if math.isnan(loss) else '{value}'} worse"
        wording += counted
    passed = loss <= margin + ROUNDING
    if not loss <= 0:
        wording += f", {'within' if passed else 'past'} the margin of {{limit}}"
    if rule in ("significant", GROUP) and not passed:
        passed = not is_significant
        wording += ", but not significantly" if passed else ", and significantly"
    return loss + 0.0, margin, passed, wording


def verdict(requirements: Sequence[Requirement]) -> str:
    return "passed" if all(each.passed for each in requirements) else "failed"


def of_interest(requirements: Sequence[Requirement]) -> list[Requirement]:
    """Those that failed or, if none did, all but the many for groups."""
    failed = [each for each in requirements if not each.passed]
    return failed or [each for each in requirements if each.rule != GROUP]


def headlines(requirements: Sequence[Requirement], style: Style) -> list[str]:
    """A line for each system: passed or failed, and the worst reason."""
    by_system: dict[str, list[Requirement]] = {}
    for each in requirements:
        by_system.setdefault(each.system, []).append(each)
    lines = []
    for system, own in by_system.items():
        worst = max(of_interest(own), key=lambda each: each.severity)
        where = "" if worst.query_set is None else f" on {worst.query_set}"
        lines.append(f"{system} {verdict(own)}: {worst.measure}{where} {worst.reason(style)}.")
    return lines


def gate_table(requirements: Sequence[Requirement], style: Style) -> Frame:
    rows = [
        each._asdict() | {"verdict": verdict([each]), "reason": each.reason(style)}
        for each in requirements
    ]
    schema: dict[str, type] = dict.fromkeys(["query_set", "system", "measure", "rule"], str)
    return from_records(
        rows, schema | {"value": float, "limit": float, "verdict": str, "reason": str}
    )


def gate_grid(requirements: Sequence[Requirement], style: Style) -> Grid:
    """The verdict, with the requirements that decide it."""
    failed = [each for each in requirements if not each.passed]
    names = ["query_set", "system", "measure", "rule", "reason"]
    if requirements[0].query_set is None:
        names.remove("query_set")
    met = len(requirements) - len(failed)
    caption = f"The gate {verdict(requirements)}. Requirements met: {met} of {len(requirements)}."
    return style.grid(gate_table(of_interest(requirements), style).select(names), "Gate", caption)


class Printable(ABC):
    """The base of every result, which it prints and saves in any format.

    Attributes
    ----------
    notes : list of str
        What a reader of the result should know, such as queries missing from a run.
    settings : dict
        The options that produced the result.
    """

    notes: list[str]
    settings: dict[str, Any]
    _requirements: Sequence[Requirement] = ()  # of a gate, whose verdict every format then holds
    _ids: ClassVar[Sequence[str]] = ()  # the columns that must survive a spreadsheet
    _look: StyleOptions = StyleOptions()

    @abstractmethod
    def _tables(self, details: bool = False) -> dict[str, Frame]:
        """The result in long form. JSON holds every table."""

    @abstractmethod
    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        """The result as people read it."""

    def _flat(self, details: bool = False) -> Frame:
        """The one table that tsv and csv hold."""
        return next(iter(self._tables(details).values()))

    def _conditions(self) -> str:
        """The options that changed the scores, in words. tsv and csv gain a field for them."""
        return ""

    def _units(self) -> Mapping[str, Unit]:
        """Those of its retrieval measures. The names of other columns tell their own."""
        return {}

    def _style(self, is_brief: bool = False) -> Style:
        return Style(self._look, self.settings.get("level", Style.level), self._units(), is_brief)

    def _flat_with_verdict(self, details: bool) -> Frame:
        table = self._flat(details)
        if conditions := self._conditions():
            table = frame(columns_of(table) | {"conditions": conditions})
        if not self._requirements:
            return table
        return frame(columns_of(table) | {"gate": verdict(self._requirements)})

    def _grids_with_verdict(self, details: bool = False, is_brief: bool = False) -> list[Grid]:
        style = self._style(is_brief)
        grids = self._grids(style, details)
        if self._look.percent and not style.has_shares:
            unused("percent", "on a result without shares")
        return [*grids, gate_grid(self._requirements, style)] if self._requirements else grids

    def _on_screen(self, screen: Screen, details: bool = False) -> str:
        grids = captioned_once(self._grids_with_verdict(details, is_brief=True))
        return self._led(for_terminal, "\n", [as_terminal(grid, screen) for grid in grids])

    def _led(self, escape: Callable[[str], str], between: str, tables: Iterable[str]) -> str:
        """The tables, under the gate's verdict on each system."""
        lines = headlines(self._requirements, self._style()) if self._requirements else []
        lead = [between.join(map(escape, lines)) + "\n"] if lines else []
        return "\n".join([*lead, *tables])

    @checks_keywords(StyleKeywords)
    def styled(self, **style: Unpack[StyleKeywords]) -> Self:
        """The same result, with its numbers printed in another way.

        Parameters
        ----------
        **style
            `digits` is the number of decimals, and `percent` multiplies shares by 100. The formats
            tsv, csv and json keep every digit.

        Returns
        -------
        result

        Examples
        --------
        >>> import ireval
        >>> result = ireval.evaluate("qrels/news.txt", "runs/news/bm25.txt", "P@10")
        >>> "| 51.75 |" in result.styled(percent=True).render("markdown")
        True
        """
        result = copy(self)
        vars(result)["_look"] = self._look.but(**style)
        return result

    @checks_keywords()
    def render(self, format: Format = "table", *, details: bool = False) -> str:
        """Format the result as text.

        Parameters
        ----------
        format : {"table", "tsv", "csv", "json", "markdown", "latex"}, default "table"
            `tsv`, `csv` and `json` keep every digit. The others round, for people to read.
        details : bool, default False
            Include the long table, such as the value of each query.

        Returns
        -------
        str
            The text, which ends with a newline.

        Examples
        --------
        >>> import ireval
        >>> result = ireval.evaluate("qrels/news.txt", "runs/news/bm25.txt", "P@10")
        >>> "| 0.5175 |" in result.render("markdown")
        True
        """
        check_choice("format", format, choices(Format))
        if format == "json":
            tables = self._tables(details)
            if self._requirements:
                tables = tables | {"gate": gate_table(self._requirements, self._style())}
            return as_json(self.settings, tables)
        if format == "tsv":
            return as_tsv(self._flat_with_verdict(details), self._ids)
        if format == "csv":
            return as_csv(self._flat_with_verdict(details), self._ids)
        if format == "table":
            return self._on_screen(Screen(), details)
        from ireval.output.latex import as_latex
        from ireval.output.readable import as_markdown

        grids = self._grids_with_verdict(details)
        if format == "markdown":
            return self._led(for_markdown, "\n\n", map(as_markdown, captioned_once(grids)))
        # A LaTeX table floats away from its neighbours, so it keeps a caption that they share.
        return "\n".join(map(as_latex, grids))

    @checks_keywords()
    def save(
        self,
        path: FilePath,
        format: Format | None = None,
        *,
        details: bool = False,
        force: bool = False,
    ) -> None:
        """Write the result to a file, which is replaced only once it is complete.

        Parameters
        ----------
        path : str or path
            The file to write.
        format : {"table", "tsv", "csv", "json", "markdown", "latex"}, optional
            By default the extension decides: .tsv, .csv, .json, .md or .tex, otherwise `table`.
        details : bool, default False
            Include the long table, such as the value of each query.
        force : bool, default False
            Replace the file even if it holds qrels or a run.

        Examples
        --------
        >>> import ireval
        >>> result = ireval.evaluate("qrels/news.txt", "runs/news/bm25.txt", "P@10")
        >>> result.save("per-query.csv", details=True)
        """
        protect_data(path, force)
        text = self.render(format or format_of(path), details=details)
        with whole_file(path) as stream:
            stream.write(text.encode(errors="backslashreplace"))

    def __str__(self) -> str:
        return _for_print(self.render())

    def __repr__(self) -> str:
        grids = captioned_once(self._grids_with_verdict(is_brief=True))
        return _for_print(self._led(for_terminal, "\n", map(as_terminal, map(preview, grids))))

    def _repr_html_(self) -> str:
        from ireval.output.readable import as_html

        tables = map(as_html, map(preview, captioned_once(self._grids_with_verdict())))
        return self._led(lambda line: f"<p>{for_html(line)}</p>", "", tables)


class Gated(Printable):
    """A result that can fail a gate."""

    @property
    def failures(self) -> list[str]:
        """A message for each requirement of the gate that is not met. Without a gate, none."""
        style = self._style()
        return [each.sentence(style) for each in self._requirements if not each.passed]


def _for_print(text: str) -> str:
    """On Windows, output that goes to a file or a pipe has a code page without arrows."""
    return for_encoding(text.rstrip("\n"), getattr(sys.stdout, "encoding", None) or "utf-8")


def with_conditions(grids: Sequence[Grid], settings: Mapping[str, Any]) -> list[Grid]:
    """State the conditions under every grid, since each may be copied without the others."""
    words = conditions(settings)
    return [replace(grid, caption=f"{grid.caption} {words}".strip()) for grid in grids]


def captioned_once(grids: list[Grid]) -> list[Grid]:
    """Where consecutive grids share a caption, keep it only on the last of them."""
    following = [grid.caption for grid in grids[1:]] + [None]
    return [
        replace(grid, caption="") if grid.caption == caption else grid
        for grid, caption in zip(grids, following, strict=True)
    ]


def preview(grid: Grid, limit: int = PREVIEW_ROWS) -> Grid:
    """Cut a long grid to its first rows, and say so in the caption."""
    rows = len(grid.columns[0].cells)
    if rows <= limit:
        return grid
    caption = f"The first {limit} of {rows:,} rows. {grid.caption}"
    return replace(grid.rows(0, limit), caption=caption.strip())
