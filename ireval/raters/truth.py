"""A ground truth from votes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.errors import InputError, check_choice, count, examples, note
from ireval.labels.alignment import VOTED_ITEMS, Items
from ireval.labels.columns import MISSING
from ireval.raters.votes import Votes, check_votes
from ireval.stats.resampling import generator
from ireval.typing import MajorityTies, choices
from ireval.util import arrow
from ireval.util.arrays import Floats, Ints, offsets, ratio

if TYPE_CHECKING:
    import pandas as pd


def majority(votes: Votes, ties: str = "drop", *, seed: int = 0) -> pd.Series[Any]:
    """Each item's commonest label, ready for `classification.evaluate`.

    A tied item is left out, and counted in `attrs["tied"]`. Other rules for `ties` are `lowest`
    and `highest` for ordered labels, `random`, and `error`.
    """
    codes, tied = winners(check_votes(votes), ties, seed)
    if tied and ties == "drop":
        note(f"{count(tied, 'item')} with a tied majority, left out")
    labels = np.array(votes.classes, dtype=None if votes._is_numeric else object)
    truth = _series(votes, labels[codes], codes != MISSING, "majority")
    truth.attrs["tied"] = tied
    return truth


def mean(votes: Votes, *, shares: bool = False) -> pd.Series[float] | pd.DataFrame:
    """Each item's mean grade. For words, or with `shares`, each class's share of its votes."""
    import pandas as pd

    voted = check_votes(votes).totals > 0
    if votes._is_numeric and not shares:
        return _series(votes, mean_values(votes), voted, "mean")
    table = votes.counts[voted.nonzero()[0]].toarray() / votes.totals[voted, np.newaxis]
    frame = pd.DataFrame(
        table,
        pd.Index(votes.items.to_numpy(zero_copy_only=False)[voted], name="item"),
        votes.classes,
    )
    frame.attrs[VOTED_ITEMS] = Items(votes.items)
    return frame


def median(votes: Votes, ties: str | None = None) -> pd.Series[Any]:
    """Each item's middle vote. Of two, `ties` takes the `mean`, `lowest` or `highest`.

    By default numbers take the mean, and ordered words the lowest.
    """
    ties = ties or ("mean" if check_votes(votes)._is_numeric else "lowest")
    check_choice("ties", ties, ("mean", "lowest", "highest")[not votes._is_numeric :])
    low, high = middles(votes)
    labels = np.array(votes.classes, dtype=None if votes._is_numeric else object)
    chosen = (
        (labels[low] * 1.0 + labels[high]) / 2
        if ties == "mean"
        else labels[low if ties == "lowest" else high]
    )
    return _series(votes, chosen, votes.totals > 0, "median")


def winners(votes: Votes, ties: str, seed: int = 0) -> tuple[Ints, int]:
    """Each item's winning class or `MISSING`, and the number of tied items."""
    check_choice("ties", ties, choices(MajorityTies))
    leading = np.flatnonzero(votes.counts.data == votes._largest_counts()[votes._cell_items])
    sizes = np.bincount(votes._cell_items[leading], minlength=len(votes))
    picks, is_tied = offsets(sizes)[:-1], sizes > 1
    if ties in ("lowest", "highest"):
        votes._values(f"ties={ties!r}")
        picks = picks + (sizes - 1) * (ties == "highest")
    elif ties == "random":
        picks = picks + generator(seed).integers(np.maximum(sizes, 1))
    elif ties == "error" and is_tied.any():
        raise InputError(
            f"{count(int(is_tied.sum()), 'item')} with a tied majority: "
            f"{examples(arrow.where(votes.items, is_tied)[:4].to_pylist())}"
        )
    codes = votes.counts.indices[leading.take(picks, mode="clip")].astype(np.int64)
    codes[(sizes == 0) | (is_tied & (ties == "drop"))] = MISSING
    return codes, int(is_tied.sum())


def mean_values(votes: Votes) -> Floats:
    return ratio(votes.counts @ votes._values("the mean"), votes.totals, np.nan)


def middles(votes: Votes) -> tuple[Ints, Ints]:
    """The classes of each item's lower and upper middle vote."""
    votes._values("the median")
    running, before = votes.counts.data.cumsum(), votes.totals.cumsum() - votes.totals
    low, high = (
        votes.counts.indices.take(
            running.searchsorted(before + rank, side="right"), mode="clip"
        ).astype(np.int64)
        for rank in ((votes.totals - 1) // 2, votes.totals // 2)
    )
    return low, high


def _series(votes: Votes, values: Any, keep: Any, name: str) -> pd.Series[Any]:
    import pandas as pd

    truth: pd.Series[Any] = pd.Series(
        values[keep],
        pd.Index(votes.items.to_numpy(zero_copy_only=False)[keep], name="item"),
        name=name,
    )
    truth.attrs[VOTED_ITEMS] = Items(votes.items)
    return truth
