"""What the results of selecting and of tuning have in common."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ireval.evaluation.conditions import conditions, with_conditions
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.tuning.choice import Choice
from ireval.util.tables import Frame, from_records, to_pandas

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Chosen(Printable):
    _choice: Choice
    _extent: str  # the queries, in words
    notes: list[str]
    settings: dict[str, Any]

    def __post_init__(self) -> None:
        _ = self._choice.held_out  # folds that cannot serve are refused now, not when printed

    @property
    def cross_validated(self) -> float:
        """The mean when each fold gets the choice that the other folds make. Report this one."""
        return self._choice.mean(self._choice.held_out)

    @property
    def in_sample(self) -> float:
        """The best mean on the queries that chose it, which is too optimistic."""
        return float(self._choice.means[self._choice.best])

    @property
    def folds(self) -> pd.DataFrame:
        """What the other folds chose for each fold.

        Columns: fold, queries, chosen.
        """
        return to_pandas(self._choice.fold_table())

    @property
    def per_query(self) -> pd.DataFrame:
        """Each query's value under its fold's choice, and under the best on all queries.

        Columns: query_id, fold, chosen, cross_validated, in_sample.
        """
        return to_pandas(self._choice.query_table())

    def _estimates(self) -> list[tuple[str, str, float]]:
        choice = self._choice
        return [
            ("cross-validated", "by the other folds", self.cross_validated),
            ("in-sample", choice.candidates[choice.best], self.in_sample),
        ]

    def _conditions(self) -> str:
        return conditions(self.settings)

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        rows = [(*row[:2], self._choice.measure.name, row[2]) for row in self._estimates()]
        schema = {"estimate": str, "chosen": str, "measure": str, "value": float}
        tables = {"estimates": from_records(rows, schema), "folds": self._choice.fold_table()}
        return {"per_query": self._choice.query_table()} | tables if details else tables

    def _grids_around(self, own: Grid, details: bool) -> list[Grid]:
        """The estimates, and then a subclass's own grid."""
        choice = self._choice
        schema = {"estimate": str, "chosen": str, choice.measure.name: float}
        caption = (
            f"{self._extent}; {len(choice.candidates):,} candidates; {choice.folds}. "
            "Report the cross-validated score: the in-sample one was chosen on these queries."
        )
        grids = [Grid.of(from_records(self._estimates(), schema), caption=caption), own]
        if details:
            grids.insert(0, Grid.of(choice.query_table()))
        return with_conditions(grids, self.settings)
