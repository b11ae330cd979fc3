"""What a classifier's measure is, and how one is found by its name."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from ireval.errors import InputError, examples, quote, suggest
from ireval.labels.classes import find_class
from ireval.stats.estimator import TOLERANCE, Bounds
from ireval.stats.intervals import Estimate, interval_around, matched_pairs
from ireval.stats.paired import sign_test
from ireval.typing import Label
from ireval.util.arrays import Floats

Needs: TypeAlias = Literal["labels", "scores", "probabilities"]
MeasureNames: TypeAlias = str | Iterable[str]
Function = TypeVar("Function", bound=Callable[..., Any])

AVERAGES = ("macro", "micro", "weighted")
MEASURES: dict[str, Measure] = {}


class Difference(NamedTuple):
    """One classifier's value minus another's. Its interval holds 0 unless `p` is significant."""

    test: str
    difference: float = np.nan
    low: float = np.nan
    high: float = np.nan
    statistic: float = np.nan
    p: float = np.nan

    @classmethod
    def of(
        cls, test: str, gap: float, estimate: Estimate, level: float, bounds: Bounds
    ) -> Difference:
        """The estimate may be corrected for bias, but is no evidence against the sign of `gap`."""
        if not np.isfinite(gap):
            return cls(test)
        gap, span = 0.0 if abs(gap) < TOLERANCE else gap, bounds[1] - bounds[0]
        low, high = interval_around(gap, estimate, level, (-span, span))
        if estimate.mean * gap <= 0:
            estimate = estimate._replace(mean=np.zeros(()))
        if low == high:
            low = high = np.nan
        return cls(test, gap, low, high, float(estimate.t), float(estimate.p))

    @classmethod
    def of_pairs(cls, wins: int, losses: int, items: int, level: float) -> Difference:
        """Between two shares of the same items, from those that count for only one of the two."""
        p = float(np.maximum(sign_test(np.array(wins), np.array(losses)), np.finfo(float).tiny))
        ends = matched_pairs(wins, losses, items, level)
        return cls("exact McNemar", (wins - losses) / items, *ends, wins - losses, p)


@dataclass(frozen=True, kw_only=True)
class Measure(ABC):
    """A registered measure. Its class says what it needs, and how its interval and test are made.

    `spellings` is a pattern for its other names, in lower case and without blanks. A group in it
    is a number for `function`, as in F2. `scope` is an average, or a class as `class=LABEL`.
    """

    needs: ClassVar[Needs]
    is_tested: ClassVar[bool] = True
    is_biased: ClassVar[bool] = False  # on few items, however many rounds there are

    base: str
    function: Callable[..., Any]
    bounds: Bounds = (0, 1)
    lower_is_better: bool = False
    spellings: str = ""
    arguments: tuple[float, ...] = ()
    scope: str | None = None
    index: int | None = None  # of the scope's class

    @property
    def name(self) -> str:
        return f"{self.base}({self.scope})" if self.scope else self.base

    @property
    def sign(self) -> int:
        return -1 if self.lower_is_better else 1

    @abstractmethod
    def on(self, data: Any) -> Self:
        """The measure with its scope settled for these predictions, which it may refuse."""

    @abstractmethod
    def value(self, data: Any) -> float: ...

    @abstractmethod
    def interval(self, data: Any, level: float) -> tuple[float, float]: ...

    @abstractmethod
    def difference(self, first: Any, second: Any, level: float) -> Difference: ...

    @abstractmethod
    def pseudo_changes(self, data: Any) -> Floats:
        """The changes from one more item: a row if it is right, and a row if it is wrong."""

    def notes(self, data: Any) -> list[str]:
        return []

    def _scoped(self, classes: Sequence[Label], positive: int | None) -> Self:
        """As it was written, or else for the positive class, or else the macro average."""
        index = positive
        if self.scope in AVERAGES or (self.scope is None and positive is None):
            return replace(self, scope=self.scope or "macro", index=None)
        if self.scope:
            index = find_class(self.scope.removeprefix("class="), classes)
        if index is None:
            raise InputError(f"{quote(self.name)}: the classes are {examples(classes, 20)}")
        return replace(self, scope=f"class={classes[index]}", index=index)


def classifier_measure(
    name: str, kind: type[Measure], **details: Any
) -> Callable[[Function], Function]:
    """Register a function as a measure of some kind. `{}` in the name stands for a number."""

    def register(function: Function) -> Function:
        MEASURES[name] = kind(base=name, function=function, **details)
        return function

    return register


def parse(written: str) -> Measure:
    """The measure with a name such as `F1(macro)`, `macro F1` or `F1(class=cat)`."""
    text, scope = str(written).strip(), None
    if found := re.fullmatch(r"(?s)(.+?)\((.+)\)", text):
        text, scope = found[1], found[2].removeprefix("average=")
    elif found := re.search(r"(?i)^(macro|micro|weighted)[ _-]|[ _-](macro|micro|weighted)$", text):
        text, scope = text.replace(found[0], ""), found[1] or found[2]
    if scope and not scope.startswith("class=") and (scope := scope.lower()) not in AVERAGES:
        raise InputError(f"{quote(written)}: write (macro), (micro), (weighted) or (class=LABEL)")
    for name, measure in MEASURES.items():
        if _plain(name) == _plain(text) and "{}" not in name:
            return replace(measure, scope=scope)
        if found := re.fullmatch(measure.spellings or "(?!)", _plain(text)):
            numbers = tuple(float(each) for each in found.groups() if each)
            base = name.format(*(f"{number:g}" for number in numbers))
            return replace(measure, base=base, arguments=numbers, scope=scope)
    names = [name.format(1) for name in MEASURES]
    raise InputError(
        f"unknown measure {quote(written)}.{suggest(text, names)} There are {', '.join(names)}, "
        "and others with a number, such as F2."
    )


def parse_all(measures: MeasureNames) -> list[Measure]:
    """From one name or several, but not none."""
    names = [measures] if isinstance(measures, str) else list(map(str, measures))
    if not names:
        raise InputError("no measure was given")
    return list(map(parse, names))


def settled(measures: Iterable[Measure], data: Any) -> list[Measure]:
    """The measures on these predictions, each once."""
    return list({own.name: own for own in (each.on(data) for each in measures)}.values())


def _plain(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9.@]", "", name).lower()
