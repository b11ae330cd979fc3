"""The options of everything that scores runs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real

from ireval.errors import InputError
from ireval.loaders.options import ReadKeywords, ReadOptions
from ireval.measures.parameters import GRADE
from ireval.ranking.step import Rules
from ireval.typing import GroupSource, Levels, Queries, Ties


@dataclass(frozen=True, kw_only=True)
class Options(ReadOptions):
    """`ireval.evaluate` describes each."""

    rel: Levels | None = None
    depth: int | None = None
    queries: Queries | None = None
    ties: Ties = "id"
    ignore_self: bool = False
    weights: GroupSource | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.rules()  # which checks its own
        for level in self.rel.values() if isinstance(self.rel, Mapping) else [self.rel]:
            if level is not None and not (isinstance(level, Real) and 0 <= level < 1e300):
                raise InputError(f"rel must be {GRADE.description}, not {level!r}")

    def rules(self) -> Rules:
        return Rules(self.order, self.ties, self.depth, self.ignore_self)

    def for_scoring(self) -> Options:
        """These options alone, without those that a subclass adds."""
        return Options(**{field.name: getattr(self, field.name) for field in fields(Options)})


class Keywords(ReadKeywords, total=False):
    """`Options` as keywords, for type checkers. A test keeps the two alike."""

    rel: Levels | None
    depth: int | None
    queries: Queries | None
    ties: Ties
    ignore_self: bool
    weights: GroupSource | None
