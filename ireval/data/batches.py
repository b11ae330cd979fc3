"""A run as batches of whole queries, and the order that its ranks and scores give."""

from __future__ import annotations

import math
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ireval.data.pairs import worse_duplicates
from ireval.data.rows import Axes, Matrix, Rows
from ireval.errors import InputError, quote
from ireval.sources.files import Origin
from ireval.util.arrays import Floats, Ints, changes, owners, positions
from ireval.util.threads import in_threads

NEARLY_ALL = 0.75  # of the steps between different scores
BEYOND_CHANCE = 3.5  # standard deviations
MANY_STEPS = 10
LARGEST_USUAL_GRADE = 4

R = TypeVar("R")


def deciding(rows: Rows, order: str | None) -> tuple[Floats, bool]:
    """The ranks or the scores, whichever decide, and whether a higher one is better."""
    if rows.ranks is not None and (order == "rank" or rows.values is None):
        return rows.ranks, False
    assert rows.values is not None
    return rows.values, order != "ascending"


def sort_key(rows: Rows, order: str | None) -> Floats:
    """A number for each row that is lower for a better document."""
    key, falling = deciding(rows, order)
    return -key if falling else key


@dataclass(frozen=True)
class Trend:
    """Counts over neighbours in a ranking: by rank if there are ranks, else as they were given."""

    has_ranks: bool = False
    has_scores: bool = False
    rankings: int = 0  # of two documents or more
    neighbours: int = 0
    steps: int = 0  # neighbours whose ranks differ
    falls: int = 0  # steps down in score
    rises: int = 0
    like_grades: bool = False  # whether the scores are all small whole numbers
    has_zero: bool = False  # among those
    is_listed: bool = False

    @classmethod
    def of(cls, rows: Rows) -> Trend:
        steps, ranks, scores = rows.joined, rows.ranks, rows.values
        if ranks is not None:
            steps = steps & (ranks[1:] != ranks[:-1])
        neighbours, stepped = int(np.count_nonzero(rows.joined)), int(np.count_nonzero(steps))
        rankings = int(np.count_nonzero(rows.sizes > 1))
        if scores is None:
            return cls(True, False, rankings, neighbours, stepped)
        falls = int(np.count_nonzero(steps & (scores[1:] < scores[:-1])))
        rises = int(np.count_nonzero(steps & (scores[1:] > scores[:-1])))
        like_grades = ranks is None and all(
            score.is_integer() and abs(score) <= LARGEST_USUAL_GRADE
            for score in map(float, scores[:200])
        )
        has_zero = like_grades and not scores.all()
        counts = rankings, neighbours, stepped, falls, rises
        return cls(ranks is not None, True, *counts, like_grades, has_zero, rows.is_listed)

    @classmethod
    def total(cls, trends: list[Trend]) -> Trend:
        if len(trends) == 1:
            return trends[0]
        return cls(
            any(each.has_ranks for each in trends),
            any(each.has_scores for each in trends),
            sum(each.rankings for each in trends),
            sum(each.neighbours for each in trends),
            sum(each.steps for each in trends),
            sum(each.falls for each in trends),
            sum(each.rises for each in trends),
            all(each.like_grades for each in trends),
            any(each.has_zero for each in trends),
            any(each.is_listed for each in trends),
        )

    @property
    def is_ambiguous(self) -> bool:
        """Whether the scores may be distances, or only a filler beside the ranks."""
        if self.is_listed:
            return self.rises > 0
        moves = self.rises + self.falls
        mostly_rise = self.rises >= NEARLY_ALL * moves
        if self.has_ranks or not self.has_scores:
            return self.has_scores and self.steps > 0 and mostly_rise
        # Among n scores in random order, the number of rises has the variance (n + 1) / 12.
        deviation = math.sqrt((moves + 2 * min(self.rankings, moves)) / 12)
        return mostly_rise and self.rises - moves / 2 > BEYOND_CHANCE * deviation

    @property
    def only_falls(self) -> bool:
        """Whether the best comes first beyond doubt."""
        return not self.has_scores or (not self.rises and self.falls >= MANY_STEPS)

    def check(self, order: str | None, run: Batches) -> str | None:
        """Refuse an order that this run cannot have. Returns a note, if one is due."""
        name = run.origin.name
        if order == "rank" and not (self.has_ranks and (self.steps or not self.neighbours)):
            raise InputError(
                f"{name}: the order cannot follow the ranks: the run has none that differ"
            )
        if not self.has_scores and self.neighbours and not self.steps:
            raise InputError(f"{name}: the run has no scores, and its ranks do not differ")
        if order or not self.has_scores:
            return None
        if self.is_ambiguous:
            raise InputError(f"{name}: {self._doubt(run.name)} (order= in Python).")
        if self.has_ranks and self.rises:
            return (
                f"the ranks disagree with the scores in {self.rises:,} of {self.steps:,} steps. "
                "The scores decide; --order rank follows the ranks"
            )
        return None

    def _doubt(self, run: str) -> str:
        """The advice names the run, since the others beside it may need another order."""

        def option(order: str) -> str:
            return f"--order {order if run == 'run' else shlex.quote(f'{run}={order}')}"

        usual = "ascending"
        if not self.rises:
            doubt, usual = "the ranks go up, but the scores are all tied", "rank"
        elif self.is_listed and self.falls:
            doubt, usual = "the scores contradict the lists' order", "rank"
        else:
            doubt = "the scores rise down the rankings, as distances do"
        if self.rises:
            doubt += f", in {self.rises:,} of {self.rises + self.falls:,} steps"
        choices = [f"{option('ascending')} if a lower score is better"] if self.rises else []
        if usual == "rank":
            choices.insert(0, f"{option('rank')} to keep the order given")
        doubt += f". Give {', '.join(choices)}, or {option('score')} for the highest first"
        return doubt if run == "run" else f"{doubt}. If all runs are so, give --order {usual}"


class Batches(ABC):
    """A run as batches of whole queries, in rank order if it has ranks."""

    name: str
    origin: Origin

    @abstractmethod
    def map(self, work: Callable[[Rows], R]) -> tuple[list[R], Trend]:
        """`work` on each batch, which may hold repeated documents if they were allowed."""


def without_repeats(rows: Rows, order: str | None) -> Rows:
    """Keep each document's best row. Which is best depends on the order."""
    repeated, firsts = rows.repeats
    if not len(repeated):
        return rows
    return rows.without(worse_duplicates(repeated, firsts, -sort_key(rows, order)[repeated]))


@dataclass(frozen=True, eq=False)
class RunData(Batches):
    """What a loaded run holds."""

    name: str
    origin: Origin
    batches: tuple[Rows, ...] | Matrix
    trend: Trend
    axes: Axes | None = None  # if it was made from an array

    def map(self, work: Callable[[Rows], R]) -> tuple[list[R], Trend]:
        return list(in_threads(work, self.batches)), self.trend


def origin_of_run(name: str | None) -> Origin:
    """What messages call a run that is in memory."""
    return Origin(f"the run {quote(name)}" if name not in (None, "", "run") else "the run")


def best_first(rows: Rows, order: str | None, depth: int | None = None) -> Rows:
    """Each query's documents, or its top `depth`, from the best down."""
    return in_order(without_repeats(rows, order), order, depth)


def in_order(rows: Rows, order: str | None, depth: int | None = None) -> Rows:
    """The same, with any repeats."""
    places = ranked_rows(rows, sort_key(rows, order), depth)
    if len(places) == len(rows) and (places[1:] > places[:-1]).all():
        return rows
    sizes = rows.sizes if depth is None else np.minimum(rows.sizes, depth)
    return rows.take(places, rows.queries, sizes)


def ranked_rows(
    rows: Rows, key: Floats, depth: int | None = None, second_key: Floats | None = None
) -> Ints:
    """Each group's rows, or its top `depth`, by rising key. A second key goes before the ids."""
    places, is_tied = rows.leading(key, depth)
    if len(tied := (is_tied | np.roll(is_tied, -1)).nonzero()[0]):
        ties = (~is_tied[tied]).cumsum()
        places[tied] = rows.break_ties(places[tied], ties, second_key)
    if len(places) == np.minimum(rows.sizes, depth or len(rows)).sum():
        return places
    return places[positions(rows.group_of(places)) < (depth or 0)]


def with_ranks(rows: Rows, order: str | None) -> Rows:
    """Give rows that stand best first ranks from 1, and keep only scores that agree with those."""
    scores = None
    if rows.values is not None and order != "rank":
        scores = 0.0 - sort_key(rows, order).astype(np.float64)
    return replace(rows, values=scores, ranks=1.0 + positions(owners(rows.sizes)))


def untied(rows: Rows, trend: Trend) -> Rows:
    """Move a list's equal scores apart by the least step, so that they keep its order anywhere."""
    if not rows.is_listed or rows.values is None or not trend.falls + trend.rises:
        return rows
    scores, groups = rows.values.astype(np.float64), owners(rows.sizes)
    order = np.lexsort((scores, groups))
    steps = positions((changes(scores[order]) | changes(groups)).cumsum() - 1)
    with np.errstate(invalid="ignore"):
        least = np.fmax(np.spacing(np.abs(scores[order])), 1e-300)
    scores[order] += steps * least * (1 if trend.rises > trend.falls else -1)
    return replace(rows, values=scores)
