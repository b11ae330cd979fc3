"""What a run's ranks and scores say about its order."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ireval.data.rows import Rows
from ireval.errors import InputError
from ireval.util.arrays import Floats

LONG_RISE = 20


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
    neighbours: int = 0
    steps: int = 0  # neighbours whose ranks differ
    falls: int = 0  # steps down in score
    rises: int = 0
    unlike_grades: bool = False

    @classmethod
    def of(cls, rows: Rows) -> Trend:
        steps, ranks, scores = rows.joined, rows.ranks, rows.values
        if ranks is not None:
            steps = steps & (ranks[1:] != ranks[:-1])
        neighbours, stepped = int(np.count_nonzero(rows.joined)), int(np.count_nonzero(steps))
        if scores is None:
            return cls(True, False, neighbours, stepped, unlike_grades=True)
        falls = int(np.count_nonzero(steps & (scores[1:] < scores[:-1])))
        rises = int(np.count_nonzero(steps & (scores[1:] > scores[:-1])))
        sample = scores[:200]
        unlike_grades = ranks is not None or bool(
            ((np.rint(sample) != sample) | (abs(sample) > 4)).any()
        )
        return cls(ranks is not None, True, neighbours, stepped, falls, rises, unlike_grades)

    @classmethod
    def total(cls, trends: list[Trend]) -> Trend:
        return cls(
            any(each.has_ranks for each in trends),
            any(each.has_scores for each in trends),
            sum(each.neighbours for each in trends),
            sum(each.steps for each in trends),
            sum(each.falls for each in trends),
            sum(each.rises for each in trends),
            any(each.unlike_grades for each in trends),
        )

    @property
    def is_ambiguous(self) -> bool:
        return self.has_ranks and self.has_scores and self.steps > 0 and self.falls == 0

    def check(self, order: str | None, name: str) -> str | None:
        """Refuse an order that this run cannot have. Returns a note, if one is due."""
        if order == "rank" and not (self.has_ranks and (self.steps or not self.neighbours)):
            raise InputError(
                f"{name}: the order cannot follow the ranks: the run has none that differ"
            )
        if not self.has_scores and self.neighbours and not self.steps:
            raise InputError(f"{name}: the run has no scores, and its ranks do not differ")
        if order or not self.has_scores:
            return None
        if self.is_ambiguous:
            raise InputError(
                f"{name}: the ranks go up, but the scores never fall with them: they "
                f"{'rise, as distances do' if self.rises else 'are all tied'}. Say what decides "
                "with --order rank, --order ascending or --order score (order= in Python)."
            )
        if self.has_ranks and self.rises:
            return (
                f"the ranks disagree with the scores in {self.rises:,} of {self.steps:,} steps. "
                "The scores decide; --order rank follows the ranks"
            )
        if self.rises >= LONG_RISE and not self.falls:
            return (
                "the documents are listed by rising score. The highest is ranked first; "
                "for distances use --order ascending"
            )
        return None
