"""Cohen's weighted kappa, for ordered classes: a miss costs more the further off it is.

References
----------
Cohen (1968). Weighted kappa: nominal scale agreement with provision for scaled disagreement or
partial credit. Psychological Bulletin 70(4).
"""

from __future__ import annotations

import numpy as np

from ireval.classification.predictions.decisions import Outcomes
from ireval.errors import InputError, examples
from ireval.typing import Label
from ireval.util.arrays import Array, Bools, Floats, ratio

# The power of the distance between two classes that a miss costs.
KAPPAS = {"linear_kappa": 1, "quadratic_kappa": 2}
MAX_CLASSES = 2000


def check_ordered(base: str, classes: list[Label]) -> None:
    if words := [label for label in classes if isinstance(label, str)]:
        raise InputError(
            f"{base} needs ordered classes, and {examples(words)} have no known order. "
            "Write each class as a number."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(f"{base} takes {MAX_CLASSES:,} classes at most")


def spacing_notes(classes: list[Label]) -> list[str]:
    """Say so if the classes' ranks, which kappa uses, are spaced otherwise than their values."""
    ordered = sorted(map(float, classes))
    steps = np.diff(ordered)
    if np.allclose(steps, steps[:1]):
        return []
    return [
        f"the classes {examples(sorted(classes), 20)} are not evenly spaced, but linear and "
        "quadratic kappa count each as one step from the next"
    ]


def kappa(base: str, outcomes: Outcomes) -> float:
    return float(_kappa_of(base, [(outcomes, outcomes.frequencies)]))


def kappa_after(base: str, outcomes: Outcomes, kinds: Outcomes, step: float | Array) -> Floats:
    """Kappa if one item of each kind is added (step 1) or left out (step -1)."""
    costs, frequencies = _costs(base, outcomes.classes), outcomes.frequencies
    true, predicted = frequencies @ outcomes.truth, frequencies @ outcomes.predicted
    own = _cost_of_each(costs, kinds)
    observed = frequencies @ _cost_of_each(costs, outcomes) + step * own
    by_chance = true @ costs @ predicted + step**2 * own
    by_chance += step * (kinds.truth @ (costs @ predicted) + kinds.predicted @ (costs @ true))
    return 1 - ratio((frequencies.sum() + step) * observed, by_chance, np.nan)


def swapped_gaps(
    base: str, first: Outcomes, second: Outcomes, rows: Bools, swapped: Array
) -> Floats:
    """The difference in kappa for each draw of how many items of these rows swap predictions."""
    own, other = first.where(rows), second.where(rows)
    ours = _kappa_of(base, [(first, first.frequencies), (own, -swapped), (other, swapped)])
    theirs = _kappa_of(base, [(second, second.frequencies), (other, -swapped), (own, swapped)])
    return np.asarray(np.nan_to_num(ours) - np.nan_to_num(theirs))


def _kappa_of(base: str, parts: list[tuple[Outcomes, Array]]) -> Floats:
    """Kappa of several outcomes together. The last axis of their frequencies is the kind."""
    costs = _costs(base, parts[0][0].classes)
    observed = sum(times @ _cost_of_each(costs, each) for each, times in parts)
    true = np.asarray(sum(times @ each.truth for each, times in parts))
    predicted = sum(times @ each.predicted for each, times in parts)
    by_chance = (true @ costs * predicted).sum(axis=-1)
    return 1 - ratio(true.sum(axis=-1) * observed, by_chance, np.nan)


def _costs(base: str, classes: list[Label]) -> Floats:
    ranks = np.argsort(np.argsort(classes)).astype(np.float64)
    return np.asarray(np.abs(ranks[:, np.newaxis] - ranks) ** KAPPAS[base])


def _cost_of_each(costs: Floats, outcomes: Outcomes) -> Floats:
    indexes = np.arange(len(costs))
    return np.asarray(costs[outcomes.truth @ indexes, outcomes.predicted @ indexes])
