"""The note on runs that were cut at different depths, which favours the deeper."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ireval.errors import examples
from ireval.measures import Measure
from ireval.util.arrays import Ints

if TYPE_CHECKING:
    from ireval.evaluation.scores import Scores

FEWEST_QUERIES = 5  # fewer rankings can have one length by chance
SAME_DEPTH = 0.9  # a length within this share of another counts as equal, as 99 and 100 do
ONLY_COUNTS = ("NumQ", "NumRel", "NumRet")


def usual_depth(retrieved: Ints) -> int:
    """The length that most of the rankings reach, or 0 if there are too few to tell."""
    lengths = np.sort(retrieved[retrieved > 0])
    if len(lengths) < FEWEST_QUERIES:
        return 0
    return int(lengths[(len(lengths) - 1) // 2])


def depth_notes(results: Sequence[Scores]) -> Iterator[tuple[Scores, str]]:
    """Each run of one query set that was cut shorter than another, with its note."""
    longest = max(results, key=lambda each: each.usual_depth)
    # Rankings of many lengths ended by themselves, and that is part of the system's quality.
    cut = [each for each in results if each.usual_depth >= SAME_DEPTH * each.deepest]
    shallow = [each for each in cut if each.deepest < SAME_DEPTH * longest.usual_depth]
    shared = min((each.deepest for each in shallow), default=0)
    for result in shallow:
        depth = result.deepest
        if names := [each.name for each in result.measures if _looks_past(each, depth)]:
            message = (
                f"ranked to depth {depth:,}, but {longest.system} to {longest.usual_depth:,}. "
                f"That alone can change {examples(names)}. Compare at equal depth with "
                f"--depth {shared} (depth={shared})."
            )
            yield result, message


def _looks_past(measure: Measure, depth: int) -> bool:
    if measure.definition.name in ONLY_COUNTS:
        return False
    return measure.cutoff is None or measure.cutoff > depth or measure.arguments["judged_only"]
