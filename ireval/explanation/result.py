"""The result of `explain`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.errors import InputError, count, examples
from ireval.measures import Measure
from ireval.options.scoring import conditions
from ireval.output.grid import Column, Grid
from ireval.output.printable import Printable, with_conditions
from ireval.output.style import Style, Unit
from ireval.stats.estimator import TOLERANCE, difference
from ireval.study.scores import Scores, long_tables, units_of
from ireval.util import arrow
from ireval.util.tables import (
    Frame,
    having,
    numbers,
    stacked,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd


FEW = 5  # queries, and at most a tenth of all


def _ends(table: Frame, limit: int) -> Frame:
    """The first and the last rows of a long table."""
    return table if len(table) <= 2 * limit else stacked([table[:limit], table[-limit:]])


def extremes(queries: Frame, sign: int, limit: int) -> list[Frame]:
    """The largest losses and the largest gains, or for one run its worst queries."""
    if "difference" not in queries.column_names:
        return [queries[:limit]]
    merit = numbers(queries, "effect" if "effect" in queries.column_names else "difference") * sign
    losses, gains = (merit < 0).nonzero()[0], (merit > 0).nonzero()[0][::-1]
    return [arrow.take(queries, losses[:limit]), arrow.take(queries, gains[:limit])]


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Printable):
    """Where a run wins and loses, as `explain` returns it.

    Attributes
    ----------
    queries, losses, gains, groups, per_query, ranges : pandas.DataFrame
        Tables about the queries and the scores. Each lists its columns in its own help.
    rankings, moved, missed : pandas.DataFrame
        Tables about the documents of one query. They need `query`.
    notes : list of str
        What a reader should know, such as queries that were left out.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> import ireval
    >>> runs = ["runs/news/bm25.txt", "runs/news/rerank.txt"]
    >>> explanation = ireval.explain("qrels/news.txt", *runs, "nDCG@10", query=117)
    >>> explanation.per_query[["system", "value"]].round(4)
       system   value
    0    bm25  0.2484
    1  rerank  0.9143
    """

    _measure: Measure
    _scores: Scores
    _frames: dict[str, Frame]
    notes: list[str]
    settings: dict[str, Any]

    @property
    def queries(self) -> pd.DataFrame:
        """The first measure for every query, the worst first.

        Columns: query_id, value, and unjudged (the share of the top ranks without a judgment).
        A second run adds other_value, difference and other_unjudged. `query_text` adds text.
        `groups` add group. `weights` add weight, and effect: what the query adds to the difference.
        """
        return self._table("queries")

    @property
    def groups(self) -> pd.DataFrame | None:
        """The first measure in each of the `groups`, the most harmful first, or None.

        Columns: group, queries, share (of the weight), value, effect (what it adds to the
        difference) and, with a second run, other_value and difference.
        """
        return to_pandas(self._frames["groups"]) if "groups" in self._frames else None

    @property
    def evidence(self) -> pd.DataFrame:
        """With chunks, what each run covers of one query's evidence.

        Columns: system, piece, doc_id, grade (0 unless a chunk matches it), covered (characters),
        text, and marked (shortened, with «» around what is covered). `rankings` then has the same.
        """
        return self._table("evidence")

    @property
    def per_query(self) -> pd.DataFrame:
        """Every measure for each run and explained query.

        Columns: query_set, system, query_id, measure, value.
        """
        table = long_tables([self._scores], details=True)["per_query"]
        if self.settings["query"] is not None:
            table = having(table, query_id=self.settings["query"])
        return to_pandas(table)

    @property
    def losses(self) -> pd.DataFrame:
        """The rows of `queries` with the largest losses, or for one run the worst values."""
        return to_pandas(self._extremes()[0])

    @property
    def gains(self) -> pd.DataFrame:
        """The rows of `queries` with the largest gains over the other run."""
        if len(self._scores.runs) < 2:
            raise InputError("gains need a second run")
        return to_pandas(self._extremes()[1])

    @property
    def ranges(self) -> pd.DataFrame:
        """How far unjudged documents and the order of ties could move each score.

        Columns: system, measure, value, unjudged_low, unjudged_high, ties_low, ties_high.
        A bound that the measure does not have is NaN.
        """
        return self._table("ranges")

    @property
    def rankings(self) -> pd.DataFrame:
        """The top of each run's ranking for `query`.

        Columns: system, rank, doc_id, score, grade (NaN if unjudged). `doc_text` adds text.
        """
        return self._table("rankings")

    @property
    def moved(self) -> pd.DataFrame:
        """The relevant documents that two runs rank differently, or one run ranks below `top`.

        Columns: doc_id, grade, rank and, with two runs, other_rank. `doc_text` adds text.
        """
        return self._table("moved")

    @property
    def missed(self) -> pd.DataFrame:
        """The relevant documents of `query` that no run retrieved.

        Columns: doc_id, grade. `doc_text` adds text.
        """
        return self._table("missed")

    def _units(self) -> dict[str, Unit]:
        return units_of([self._scores])

    def _conditions(self) -> str:
        return conditions(self.settings)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        if "rankings" in self._frames:
            return {"rankings": self._frames["rankings"]} | self._frames
        return self._frames if details else self._frames | {"queries": stacked(self._extremes())}

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        run, *other = self.settings["systems"]
        name, queries = self._measure.name, self._frames["queries"]
        caption = f"Unjudged: the share of the top {self.settings['top']} that has no judgment."
        if are_chunks := self.settings["match"] != "ids":
            caption = ""
        if "effect" in queries.column_names:
            caption = f"{self._effect_is()} {caption}"
        if "evidence" in self._frames:
            grids = [self._grid(style, queries, name, caption), *self._marked(style)]
        elif "rankings" in self._frames:
            grids = [
                self._grid(style, queries, name, caption),
                self._side_by_side(style),
                *self._documents(style, details),
            ]
        elif details:
            grids = [self._grid(style, queries, f"{name} by query", caption)]
        elif other:
            merit = numbers(queries, "difference") * self._measure.sign
            titles = [
                f"{name}: {run} {verb} {other[0]} on {side.sum():,} of {len(queries):,} queries"
                for verb, side in (("loses to", merit < 0), ("beats", merit > 0))
            ]
            grids = [
                self._grid(style, t, title, caption)
                for t, title in zip(self._extremes(), titles, strict=True)
            ]
        else:
            grids = [
                self._grid(
                    style, self._extremes()[0], f"{name}: the worst queries of {run}", caption
                )
            ]
        if "groups" in self._frames:
            groups = self._frames["groups"]
            shown = groups if details else _ends(groups, self.settings["limit"])
            about = f"{len(shown):,} of {count(len(groups), 'group')}. {self._effect_is()}"
            grids.insert(0, self._grid(style, shown, f"{name} by group", about))
        if other and "rankings" not in self._frames:
            grids[0].lead = self._concentration(style)
        values = style.grid(self._frames["ranges"].select(["measure", "system", "value"]))
        return with_conditions(
            [*grids, values if are_chunks else self._ranges(style)], self.settings
        )

    def _marked(self, style: Style) -> list[Grid]:
        grids = []
        for name, title in ("evidence", "evidence"), ("rankings", "chunks"):
            table = self._frames[name].drop_columns("text")
            if self.settings["match"] != "spans":
                table = table.drop_columns("doc_id")
            grid = style.grid(table, f"Query {self.settings['query']}: {title}")
            grid.caption, marked = "A match has a grade above 0.", grid.columns.pop()
            if any(marked.cells):
                marked.cells = [" ".join(cell.split()) for cell in marked.cells]
                grid.columns.append(marked)
                grid.caption += " «» marks the evidence that is covered."
            grids.append(grid)
        return grids

    def _effect_is(self) -> str:
        if len(self._scores.runs) > 1:
            return "Effect: what it adds to the difference of the means."
        return "Effect: how far it pulls the mean up or down."

    def _concentration(self, style: Style) -> str:
        """A sentence if less than half of the difference is left without the largest effects."""
        if self._measure.definition.aggregate != "mean":
            return ""
        first, second = self._scores.values(0)
        effect = self._scores.sample.shares * difference(first, second)
        total = effect.sum()
        order = np.argsort(-np.abs(effect), kind="stable")[: min(FEW, len(effect) // 10)]
        # Where large effects pull both ways, the difference has no one cause.
        order = order[np.logical_and.accumulate(effect[order] * total > 0)]
        sums = effect[order].cumsum()
        enough = np.flatnonzero(np.abs(total - sums) < abs(total) / 2)
        if abs(total) < TOLERANCE or not enough.size:
            return ""
        few, signed = order[: enough[0] + 1], style.of(self._measure.name, "+")
        return (
            f"Most of the difference of {signed(total)} comes from {len(few)} of the "
            f"{len(effect):,} queries, with {signed(sums[enough[0]])}: "
            f"{examples((self._scores.queries[place] for place in few), FEW)}."
        )

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._frames:
            if self.settings["query"] is not None:
                raise InputError(f"there is no table {name} with match={self.settings['match']!r}")
            raise InputError(f"{name} are about one query: give explain a query")
        return to_pandas(self._frames[name])

    def _extremes(self) -> list[Frame]:
        return extremes(self._frames["queries"], self._measure.sign, self.settings["limit"])

    def _grid(self, style: Style, table: Frame, title: str, caption: str) -> Grid:
        run, *others = self.settings["systems"]
        names = {"query_id": "query", "doc_id": "document", "value": run}
        if others:
            names["other_value"] = others[0]
            for field in "unjudged", "rank":
                names[field] = f"{field}: {run}"
                names[f"other_{field}"] = f"{field}: {others[0]}"
        grid = style.grid(table, title, caption, self._measure.name)
        for column in grid.columns:
            column.name = names.get(column.name, column.name)
        return grid

    def _side_by_side(self, style: Style) -> Grid:
        rankings = self._frames["rankings"]
        depth = len(rankings["rank"].unique())
        columns = [Column("rank", [str(rank + 1) for rank in range(depth)], numeric=True)]
        for system in self.settings["systems"]:
            own = having(rankings, system=system).drop_columns(["system", "rank"])
            side = style.grid(own).columns
            documents, _, grades = side[:3]
            documents.name = system
            grades.cells = [cell or "?" for cell in grades.cells]
            for column in side:
                column.cells += [""] * (depth - len(own))
            columns += side
        return Grid(columns, f"Query {self.settings['query']}", "? marks an unjudged document.")

    def _documents(self, style: Style, details: bool) -> list[Grid]:
        if len(self._scores.runs) == 2:
            moved = ("that moved", "No rank: not retrieved. ")
        else:
            moved = ("further down", "")
        kinds = {"moved": moved, "missed": ("never retrieved", "")}
        grids = []
        for name, (title, caption) in kinds.items():
            table = self._frames[name]
            shown = table if details else table[: self.settings["limit"]]
            if len(table):
                caption += f"{len(shown):,} of {len(table):,} shown."
                grids.append(self._grid(style, shown, f"Relevant documents {title}", caption))
        return grids

    def _ranges(self, style: Style) -> Grid:
        ranges = self._frames["ranges"]
        columns = style.grid(ranges.select(["measure", "system", "value"])).columns + [
            style.span(ranges, name, of=f"{kind}_")
            for kind, name in (
                ("unjudged", "if all were judged"),
                ("ties", "under any order of ties"),
            )
        ]
        caption = "Unjudged documents may have any grade up to the highest in the qrels."
        if not all(cell for column in columns for cell in column.cells):
            caption += " Empty: this measure has no such bound."
        return Grid(columns, "How far the scores can be trusted", caption)
