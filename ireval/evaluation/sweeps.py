"""The measures that curves are drawn from."""

from __future__ import annotations

from typing import Any, Unpack

from ireval.evaluation.evaluator import Evaluator, Options
from ireval.evaluation.results import Results
from ireval.measures.ranks import ELEVEN_POINTS

CUTOFFS = (1, 2, 3, 5, 10, 15, 20, 30, 50, 100, 200, 300, 500, 1000, 2000, 5000, 10000)
CURVE_MEASURES = (
    *(f"{name}@{cutoff}" for name in ("P", "R") for cutoff in CUTOFFS),
    *(f"IPrec@{level}" for level in ELEVEN_POINTS),
)


def curves(qrels: Any, runs: Any, **options: Unpack[Options]) -> Results:
    """P@N, R@N and interpolated precision of each run, for `ireval.plots` to draw."""
    return Evaluator(qrels, CURVE_MEASURES, **options).many(runs)


def for_curves(evaluator: Evaluator) -> Evaluator:
    """The same evaluation with the curves' measures, at the level of its first binary measure."""
    options: Any = {name: evaluator.settings[name] for name in Options.__annotations__}
    rel = next((m.rel for m in evaluator.measures if m.rel is not None), options["rel"])
    return Evaluator(evaluator.qrels, CURVE_MEASURES, **options | {"rel": rel})
