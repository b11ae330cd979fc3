"""How far raters agree, who differs, and on what."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.errors import InputError, check_choice, count, note, quote
from ireval.labels.columns import MISSING
from ireval.output.grid import Grid, interval_column
from ireval.output.printable import Printable
from ireval.raters import chance
from ireval.raters.votes import Ballot, Votes, check_votes
from ireval.sources.table import plain
from ireval.stats.student import Estimate, check_level
from ireval.typing import Scale, choices
from ireval.util import arrow
from ireval.util.arrays import Array, ratio
from ireval.util.tables import (
    Frame,
    frame,
    from_records,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd

ROWS_SHOWN = 10
INTERVAL: dict[str, type] = {"low": float, "high": float}
PAIRED_BY_DEFAULT, MAX_PAIRED = 6, 200
SPELLINGS = {"fleisskappa": "fleiss", "cohenkappa": "cohen", "krippendorffalpha": "alpha"}


class Agreement(Printable):
    """`agreement["alpha"]` is a value, and `agreement.interval("alpha")` its interval.

    The keys are `observed`, `fleiss`, `alpha` (on the chosen scale), `alpha_nominal`, and for
    ordered labels `alpha_ordinal` and `alpha_interval`. Two raters also have `cohen`, and for
    ordered labels `cohen_linear` and `cohen_quadratic`.
    """

    def __init__(self, votes: Votes, scale: str, level: float) -> None:
        self.votes, self.settings = votes, {"scale": scale, "level": level}
        self._is_ordered = len(votes.classes) > 2 and (votes._is_numeric or votes.is_ordered)
        self._known: dict[str, Estimate] = {}
        self._ways: dict[str, Callable[[], Estimate]] = {
            "observed": partial(chance.observed, votes),
            "fleiss": partial(chance.fleiss, votes),
            **{f"alpha_{each}": partial(chance.alpha, votes, each) for each in choices(Scale)},
        }
        if len(votes._ballots) == 2:
            for name, power in ("cohen", 0), ("cohen_linear", 1), ("cohen_quadratic", 2):
                self._ways[name] = partial(self._cohen, power)

    def __getitem__(self, key: str) -> float:
        return float(self._estimate(key).mean)

    def interval(self, key: str) -> tuple[float, float]:
        return self._ends(self._estimate(key), 0 if key == "observed" else -np.inf)

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each coefficient, with its value and interval."""
        return to_pandas(self._summary()).set_index("coefficient")

    @property
    def pairs(self) -> pd.DataFrame:
        """Cohen's kappa for each two raters who share items."""
        return to_pandas(self._pairs())

    @property
    def raters(self) -> pd.DataFrame:
        """Each rater against the other votes on the same items, the least agreeing first."""
        return to_pandas(self._raters())

    @property
    def confused(self) -> pd.DataFrame:
        """The pairs of classes, by their share of all disagreement."""
        return to_pandas(self._confused())

    def disputed(self, limit: int = ROWS_SHOWN) -> pd.DataFrame:
        """The items whose votes differ most."""
        return to_pandas(self._disputed(limit))

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        raters = len(self.votes._ballots)
        tables = {"agreement": self._summary()}
        if 2 < raters <= (MAX_PAIRED if details else PAIRED_BY_DEFAULT):
            tables["pairs"] = self._pairs()
        if raters > 2:
            tables["raters"] = self._raters()
        return tables | {"confused": self._confused(), "disputed": self._disputed(ROWS_SHOWN)}

    def _grids(self, details: bool = False) -> list[Grid]:
        shared = int(np.count_nonzero(self.votes.totals > 1))
        texts = {
            "agreement": (
                "Agreement",
                f"{self.votes._describe()}; {count(shared, 'item')} with two or more votes.",
            ),
            "pairs": ("Pairs of raters", "kappa is Cohen's."),
            "raters": (
                "Each rater against the others",
                "The least agreeing first; kappa takes out chance.",
            ),
            "confused": (
                "Classes that raters confuse",
                "share: of all the pairs of votes that disagree.",
            ),
            "disputed": ("The most disputed items", ""),
        }
        grids = []
        for name, table in self._tables(details).items():
            shown = table if details or name in ("agreement", "pairs") else table[:ROWS_SHOWN]
            fields = [field for field in table.column_names if field not in ("low", "high")]
            grid = Grid.of(shown.select(fields), *texts[name])
            if "low" in table.column_names:
                ends = interval_column(shown["low"], shown["high"], self.settings["level"])
                grid.columns.insert(table.column_names.index("low"), ends)
            grids += [grid] * bool(len(table))
        return grids

    def _estimate(self, key: str) -> Estimate:
        spelled = SPELLINGS.get(plain(key), plain(key))
        spelled = plain(f"alpha_{self.settings['scale']}") if spelled == "alpha" else spelled
        if not (name := next((name for name in self._ways if plain(name) == spelled), None)):
            raise InputError(
                f"there is no coefficient {quote(key)} here, only alpha, {', '.join(self._ways)}. "
                "Cohen's kappa for more than two raters is in pairs."
            )
        if name not in self._known:
            self._known[name] = self._ways[name]()
        return self._known[name]

    def _ends(self, estimate: Estimate, floor: float = -np.inf) -> tuple[float, float]:
        low, high = np.clip(estimate.interval(self.settings["level"]), floor, 1).tolist()
        return low, high

    def _summary(self) -> Frame:
        plain_ones = (
            "observed",
            "fleiss",
            "cohen",
            "alpha_nominal",
            f"alpha_{self.settings['scale']}",
        )
        is_small = len(self.votes.classes) <= chance.MAX_WEIGHTED_CLASSES
        names = [
            n
            for n in self._ways
            if n in plain_ones or (self._is_ordered and (is_small or "alpha" in n))
        ]
        rows = [(name, self[name], *self.interval(name)) for name in names]
        return from_records(rows, {"coefficient": str, "value": float, **INTERVAL})

    def _shared(self, first: Ballot, second: Ballot) -> tuple[Array, Array]:
        labels = np.full(len(self.votes), MISSING, dtype=np.int32)
        labels[first.items] = first.labels
        both = (found := labels[second.items]) != MISSING
        return found[both], second.labels[both]

    def _cohen(self, power: int) -> Estimate:
        values = self.votes._values("weighted kappa") if power else None
        return chance.cohen(*self._shared(*self.votes._ballots.values()), values, power)

    def _ballots(self, limit: float = np.inf) -> dict[str, Ballot]:
        if not self.votes._ballots:
            raise InputError("counts of votes do not say who the raters were")
        if len(self.votes._ballots) > limit:
            raise InputError(f"pairs are listed for {limit} raters at most")
        return self.votes._ballots

    def _pairs(self) -> Frame:
        rows: list[dict[str, Any]] = []
        is_weighted = self._is_ordered and len(self.votes.classes) <= chance.MAX_WEIGHTED_CLASSES
        for (name, own), (other_name, other) in combinations(self._ballots(MAX_PAIRED).items(), 2):
            first, second = self._shared(own, other)
            if len(first):
                low, high = self._ends(kappa := chance.cohen(first, second))
                row = {
                    "rater": name,
                    "other": other_name,
                    "items": len(first),
                    "observed": (first == second).mean(),
                }
                row |= {"kappa": float(kappa.mean), "low": low, "high": high}
                for weighting, power in (("linear", 1), ("quadratic", 2)) * is_weighted:
                    row[weighting] = float(
                        chance.cohen(first, second, self.votes._values(weighting), power).mean
                    )
                rows.append(row)
        schema = {"rater": str, "other": str, "items": int, "observed": float, "kappa": float}
        weighted = {"linear": float, "quadratic": float} if is_weighted else {}
        return from_records(rows, schema | INTERVAL | weighted)

    def _raters(self) -> Frame:
        votes, rows = self.votes, []
        for name, (items, labels) in self._ballots().items():
            if not len(items := items[shared := votes.totals[items] > 1]):
                continue
            labels, others, counts = labels[shared], votes.totals[items] - 1, votes.counts[items]
            agreeing = Estimate.of((counts[np.arange(len(items)), labels] - 1) / others)
            theirs = (1 / others) @ counts - np.bincount(labels, 1 / others, len(votes.classes))
            by_chance = theirs[labels].mean() / len(items)
            kappa = float(ratio(agreeing.mean - by_chance, round(1 - by_chance, 12), np.nan))
            rows.append((name, len(items), float(agreeing.mean), *self._ends(agreeing, 0), kappa))
        schema = {"rater": str, "items": int, "observed": float, **INTERVAL, "kappa": float}
        return from_records(rows, schema).sort_by("kappa")

    def _confused(self) -> Frame:
        counts, names = self.votes.counts, arrow.from_strings(list(map(str, self.votes.classes)))
        weights = ratio(1, np.maximum(self.votes.totals - 1, 0))
        together = (counts.T @ (counts * weights[:, np.newaxis])).tocoo()
        mixed = (together.row < together.col) & (together.data > 0)
        sides = {
            "class": arrow.take(names, together.row[mixed]),
            "other": arrow.take(names, together.col[mixed]),
        }
        table = frame(sides | {"share": ratio(together.data[mixed], together.data[mixed].sum())})
        return table.sort_by(
            [("share", "descending"), ("class", "ascending"), ("other", "ascending")]
        )

    def _disputed(self, limit: int) -> Frame:
        votes, scale = self.votes, self.settings["scale"]
        spread = np.nan_to_num(
            chance.disagreement(votes, None if scale == "nominal" else votes._values(scale))
        )
        bar = np.partition(spread, -min(limit, len(spread)))[-min(limit, len(spread))]
        items = np.flatnonzero((spread >= bar) & (spread > 1e-12))
        items = items[np.lexsort((-votes.totals[items], -spread[items]))[:limit]]
        tallies = []
        for start, stop in zip(
            votes.counts.indptr[items], votes.counts.indptr[items + 1], strict=True
        ):
            cells = sorted(range(start, stop), key=lambda cell: -votes.counts.data[cell])
            tallies.append(
                ", ".join(
                    f"{votes.classes[votes.counts.indices[c]]} ({votes.counts.data[c]:.0f})"
                    for c in cells
                )
            )
        ids = arrow.take(votes.items, items).cast(arrow.TEXT)
        return frame(
            {
                "item": ids,
                "disagreement": spread[items],
                "votes": tallies,
            }
        )


def agreement(votes: Votes, scale: str = "nominal", *, level: float = 0.05) -> Agreement:
    """The raters' agreement. `scale` is alpha's: `nominal`, `ordinal` or `interval`."""
    check_choice("scale", scale, choices(Scale))
    check_level(level)
    if not (check_votes(votes).totals > 1).any():
        raise InputError("agreement needs an item with two or more votes")
    result = Agreement(votes, scale, level)
    if np.isnan(result["alpha"]):
        note("all the votes that can be paired are for one class, so alpha and kappa are undefined")
    return result
