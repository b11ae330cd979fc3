"""Several judges' qrels as votes: merging them, and whether they lead to the same conclusions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ireval.comparison import compare
from ireval.data import Qrels
from ireval.data.qrels_data import QrelsData
from ireval.data.rows import Rows
from ireval.errors import InputError, check_choice, count, note
from ireval.loaders import read_qrels
from ireval.loaders.options import ReadOptions
from ireval.loaders.qrels import load_qrels
from ireval.loaders.resolve import named_qrels, named_runs
from ireval.output.grid import Grid, p_value, signed
from ireval.output.printable import Printable
from ireval.raters.coefficients import Agreement, agreement
from ireval.raters.truth import mean_values, middles, winners
from ireval.raters.votes import Ballot, Votes
from ireval.stats.orders import kendall_tau, tau_ap
from ireval.typing import Columns, Duplicates, Merge, Scale, choices
from ireval.util import arrow
from ireval.util.arrays import Array
from ireval.util.arrow import Column
from ireval.util.tables import (
    Frame,
    columns_of,
    frame,
    from_records,
    having,
    numbers,
    stacked,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd

ORDERS = {
    "measure": str,
    "judge": str,
    "other": str,
    "tau": float,
    "tau_AP": float,
    "pairs": int,
    "changed": int,
}


def merge_qrels(
    qrels: Any,
    method: str = "majority",
    *,
    qrels_columns: Columns | None = None,
    duplicates: Duplicates = "error",
) -> Qrels:
    """One qrels with every pair that any judge graded. A tie between grades goes to the lower."""
    check_choice("method", method, choices(Merge))
    judges = _judges(qrels, qrels_columns, duplicates)
    pairs, votes = _votes({name: _bare(each.pairs) for name, each in judges})
    values = votes._values(method)
    if method == "mean":
        grades = mean_values(votes)
    else:
        grades = values[middles(votes)[0] if method == "median" else winners(votes, "lowest")[0]]
    return read_qrels(frame(columns_of(pairs) | {"relevance": grades}))


@dataclass(frozen=True, eq=False, repr=False)
class Judges(Printable):
    """The judges' `agreement` and, with runs, the `orders` and the `changes` in significance."""

    agreement: Agreement
    frames: dict[str, Frame]
    settings: dict[str, Any]

    @property
    def orders(self) -> pd.DataFrame:
        """Kendall's tau and tau_AP between each two judges' orders of the systems."""
        return self._table("orders")

    @property
    def changes(self) -> pd.DataFrame:
        """The pairs of systems on which two judges' verdicts differ."""
        return self._table("changes")

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return self.agreement._tables(details) | self.frames

    def _grids(self, details: bool = False) -> list[Grid]:
        grids = self.agreement._grids(details)
        if self.frames:
            caption = (
                f"On the {count(self.settings['queries'], 'query')} that all the judges share. "
                "tau_AP takes the first judge as the reference. "
                f"changed: the pairs of systems whose verdict differs ({self.settings['method']})."
            )
            grids.append(Grid.of(self.frames["orders"], "Orders of the systems", caption))
            styles = {
                "difference": signed,
                "other_difference": signed,
                "p_adjusted": p_value,
                "other_p_adjusted": p_value,
            }
            grids += [
                Grid.of(self.frames["changes"], "Verdicts that change", styles=styles)
            ] * bool(len(self.frames["changes"]))
        return grids

    def _table(self, name: str) -> pd.DataFrame:
        if not self.frames:
            raise InputError(f"{name} need runs")
        return to_pandas(self.frames[name])


def compare_qrels(
    qrels: Any,
    runs: Any = None,
    measures: Any = None,
    *,
    rel: float | None = None,
    scale: Scale = "nominal",
    level: float = 0.05,
    qrels_columns: Columns | None = None,
    duplicates: Duplicates = "error",
    **options: Any,
) -> Judges:
    """Agreement on the pairs that judges share, and with `runs` on the order of the systems.

    With `rel`, grades agree if they fall on the same side of it. The other options are `compare`'s.
    """
    judges = dict(_judges(qrels, qrels_columns, duplicates))
    votes = _votes({name: each.pairs for name, each in judges.items()}, rel)[1]
    if not (votes.totals > 1).any():
        raise InputError("the judges have no (query, document) pair in common")
    agreed, settings = (
        agreement(votes, scale, level=level),
        {"judges": list(judges), "rel": rel, "scale": scale, "level": level},
    )
    if runs is None:
        if measures is not None:
            raise InputError("measures need runs to score (--runs)")
        return Judges(agreed, {}, settings)
    sources = named_runs(runs)
    if len(sources) < 2:
        raise InputError("comparing the judges' conclusions needs two or more runs")
    own = [set(each.queries) for each in judges.values()]
    shared = sorted(set.intersection(*own))
    if left := len(set.union(*own)) - len(shared):
        note(f"{count(left, 'query')} that not every judge has, left out of the systems' scores")
    options |= {"rel": rel, "level": level, "duplicates": duplicates, "queries": shared}
    analyses = {
        name: compare({name: Qrels(each)}, sources, measures or "nDCG@10", **options)._analysis
        for name, each in judges.items()
    }
    orders, changes = [], []
    for (name, first), (other, second) in combinations(analyses.items(), 2):
        own_figures = first.tests.select(
            ["measure", "system", "baseline", "difference", "p_adjusted"]
        )
        other_figures = {f"other_{key}": second.tests[key] for key in ("difference", "p_adjusted")}
        tests = frame({"judge": name, "other": other} | columns_of(own_figures) | other_figures)
        changed = arrow.where(tests, first.verdicts != second.verdicts)
        changes.append(changed)
        for measure, other_measure in zip(first.measures, second.measures, strict=True):
            a, b = (
                m.sign * numbers(having(each.means, measure=m.name), "value")
                for each, m in ((first, measure), (second, other_measure))
            )
            counts = len(first.first), len(having(changed, measure=measure.name))
            orders.append((measure.name, name, other, kendall_tau(a, b), tau_ap(a, b), *counts))
    frames = {"orders": from_records(orders, ORDERS), "changes": stacked(changes)}
    procedure = next(iter(analyses.values())).procedure
    return Judges(
        agreed,
        frames,
        settings | vars(procedure) | {"queries": len(shared), "method": str(procedure)},
    )


def _judges(
    qrels: Any, columns: Columns | None, duplicates: Duplicates
) -> Iterator[tuple[str, QrelsData]]:
    sources = named_qrels(qrels)
    if len(sources) < 2:
        raise InputError("give the qrels of two or more judges")
    for name, source in sources.items():
        judge = load_qrels(source, ReadOptions(qrels_columns=columns, duplicates=duplicates))
        judge.require_one_grade()
        if len(judge.pairs) < len(judge.rows):
            note(
                f"{name} has pairs under several subtopics or rounds; each pair counts once, "
                "without them"
            )
        yield name, judge


def _bare(pairs: Rows) -> Rows:
    """Only the ids and grades, which take less than half the memory of loaded qrels."""
    return Rows(
        pairs.queries, pairs.sizes, pairs.docs, np.broadcast_to(0, len(pairs)), pairs.values
    )


def _votes(judges: dict[str, Rows], rel: float | None = None) -> tuple[Frame, Votes]:
    """The distinct pairs, and the judges' grades as votes on them."""
    rows = list(judges.values())
    queries, query_codes = _shared_codes([each.queries.to_arrow() for each in rows])
    docs, doc_codes = _shared_codes([each.docs.to_arrow() for each in rows])
    keys = [
        arrow.from_numpy((query.astype(np.int64) << 32).repeat(each.sizes) | doc)
        for each, query, doc in zip(rows, query_codes, doc_codes, strict=True)
    ]
    distinct, items = _shared_codes(keys)
    del keys, doc_codes
    query, doc = np.divmod(arrow.to_numpy(distinct), 1 << 32)
    pairs = frame({"query_id": arrow.take(queries, query), "doc_id": arrow.take(docs, doc)})
    grades = [each.values for each in rows if each.values is not None]
    if rel is not None:
        grades = [(own >= rel).astype(np.float64) for own in grades]
    values = np.unique(np.concatenate(list(map(np.unique, grades))))
    labels = [values.searchsorted(own).astype(np.int32) for own in grades]
    ballots = dict(zip(judges, map(Ballot, items, labels), strict=True))
    classes = [int(value) if value.is_integer() else value for value in values.tolist()]
    names = arrow.joined(*columns_of(pairs).values(), separator=" ")
    return pairs, Votes._from_ballots(names, classes, ballots)


def _shared_codes(columns: list[Column]) -> tuple[Column, list[Array]]:
    """The distinct values of all the columns, and each column's rows as places among them."""
    chunks = pa.chunked_array(columns).dictionary_encode().chunks
    return chunks[0].dictionary, [arrow.to_numpy(chunk.indices) for chunk in chunks]
