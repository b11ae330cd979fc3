"""The options for scoring and comparing classifiers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias, TypedDict

from ireval.errors import InputError
from ireval.stats import resampling
from ireval.stats.student import check_level
from ireval.typing import AucInterval, Correction, Label, Limits

MeasureNames: TypeAlias = str | Iterable[str]


@dataclass(frozen=True, kw_only=True)
class Options:
    """How predicted labels are scored. The fields become a result's `settings`."""

    measures: list[str] | None = None
    positive: Label | None = None
    level: float = 0.05
    samples: int = 2000
    seed: int = 0
    ignore: Label | None = None
    exact_labels: bool = False

    def __post_init__(self) -> None:
        check_level(self.level)
        resampling.check_samples(self.samples)
        resampling.generator(self.seed)  # refuses a bad seed


@dataclass(frozen=True, kw_only=True)
class CompareOptions(Options):
    """How several classifiers are scored and tested."""

    by: str | None = None  # the name of the column
    baseline: str | None = None
    correction: Correction = "holm"
    threshold: float | None = None
    target: dict[str, float] | None = None
    auc_interval: AucInterval = "newcombe"
    fail_below: Limits | None = None


class CompareKeywords(TypedDict, total=False):
    """The keywords that `classify` passes on to `compare`, for type checkers."""

    positive: Label | None
    measures: MeasureNames | None
    baseline: str | None
    correction: Correction
    threshold: float | None
    target: Mapping[str, float] | None
    auc_interval: AucInterval
    fail_below: Limits | None
    level: float
    samples: int
    seed: int
    ignore: Label | None
    exact_labels: bool


def measure_names(measures: MeasureNames) -> list[str]:
    """Turn one name or several into a list that is not empty."""
    names = [measures] if isinstance(measures, str) else list(map(str, measures))
    if not names:
        raise InputError("no measure was given")
    return names
