"""The options for reading qrels and runs."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, TypedDict

from ireval.errors import check_choice
from ireval.typing import Columns, Duplicates, Grades, HashLines, Order, choices

DUPLICATES, ORDERS = choices(Duplicates), choices(Order | None)
HASH_LINES = choices(HashLines | None)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """`ireval.evaluate` describes each."""

    order: Order | None = None
    duplicates: Duplicates = "error"
    qrels_columns: Columns | None = None
    run_columns: Columns | None = None
    grades: Grades | None = None
    hash_lines: HashLines | None = None

    def __post_init__(self) -> None:
        check_choice("order", self.order, ORDERS)
        check_choice("duplicates", self.duplicates, DUPLICATES)
        check_choice("hash_lines", self.hash_lines, HASH_LINES)

    def settings(self) -> dict[str, Any]:
        """The options as a result records them."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


class ReadKeywords(TypedDict, total=False):
    """`ReadOptions` as keywords, for type checkers. A test keeps the two alike."""

    order: Order | None
    duplicates: Duplicates
    qrels_columns: Columns | None
    run_columns: Columns | None
    grades: Grades | None
    hash_lines: HashLines | None
