"""Qrels, official measures and query text from ir_datasets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ireval.errors import InputError, suggest

PREFIX = "irds:"

# How the definitions in `qrels_defs()` say that a grade above 0 is not relevant. A bare "Excluded"
# is a clinical trial that the patient may not join, which stays in the ranking.
NOT_RELEVANT = re.compile(
    r"^(not[ _-]|non-?|ir)relevant|^not[ -]valuable|^excluded$"
    r"|does not answer|completely out of context",
    re.IGNORECASE,
)
REMOVED = re.compile(r"excluded from (the )?evaluation", re.IGNORECASE)
# The gain of each grade, where that is not the grade. Cranfield's best is 1, although ir_datasets
# describes its scale the other way round. ANTIQUE's lowest is 1.
GAINS = {
    "cranfield": ((1, 4), (2, 3), (3, 2), (4, 1)),
    "antique": ((1, 0), (2, 1), (3, 2), (4, 3)),
}


def is_dataset(source: object) -> bool:
    return source.startswith(PREFIX) if isinstance(source, str) else hasattr(source, "has_qrels")


class Dataset:
    """An ir_datasets dataset, of which the documents are never asked for."""

    def __init__(self, source: Any) -> None:
        self.dataset = source
        if not isinstance(source, str):
            self.id = str(source.dataset_id()) if hasattr(source, "dataset_id") else "dataset"
            return
        import ir_datasets

        self.id = source.removeprefix(PREFIX)
        try:
            self.dataset = ir_datasets.load(self.id)
        except KeyError:
            hint = suggest(self.id, ir_datasets.registry)
            raise InputError(f"{source}: ir_datasets has no such dataset.{hint}") from None

    def qrels(self) -> tuple[list[Any], dict[str, str]]:
        """The records, and the field for each role."""
        if not self.dataset.has_qrels():
            import ir_datasets

            parts = (name for name in ir_datasets.registry if name.startswith(f"{self.id}/"))
            judged = next((name for name in parts if ir_datasets.load(name).has_qrels()), None)
            hint = f" A part of it has, such as {PREFIX}{judged}." if judged else ""
            raise InputError(f"{PREFIX}{self.id}: this dataset has no qrels.{hint}")
        with self._fetching("qrels"):
            records = list(self.dataset.qrels_iter())
        fields = getattr(records[0], "_fields", ()) if records else ()
        roles = ("query_id", "doc_id", "relevance", "subtopic_id")
        return records, {role: role for role in roles if role in fields}

    def about(self) -> dict[str, Any]:
        """What the qrels remember of their dataset, as fields of `QrelsData`."""
        meanings = self._grade_meanings()
        lowest_relevant = 1
        while NOT_RELEVANT.search(meanings.get(lowest_relevant, "")):
            lowest_relevant += 1
        removed = (grade for grade, meaning in meanings.items() if REMOVED.search(meaning))
        return {
            "name": self.id,
            "dataset": PREFIX + self.id,
            "official_measures": self.official_measures(),
            "lowest_relevant": lowest_relevant,
            "gains": GAINS.get(self.id.partition("/")[0], ()),
            "excluded_grade": next(removed, None),
        }

    def _grade_meanings(self) -> dict[int, str]:
        try:
            return dict(self.dataset.qrels_defs() or {})
        except (AttributeError, NotImplementedError):  # a user's own dataset need not have them
            return {}

    def official_measures(self) -> tuple[str, ...]:
        documentation = (
            self.dataset.documentation() if hasattr(self.dataset, "documentation") else {}
        )
        return tuple(documentation.get("official_measures", ()))

    def query_texts(self) -> dict[str, str]:
        if not self.dataset.has_queries():
            return {}
        with self._fetching("queries"):
            return {
                query.query_id: query.default_text()
                if hasattr(query, "default_text")
                else str(query[1])
                for query in self.dataset.queries_iter()
            }

    @contextmanager
    def _fetching(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # ir_datasets passes on whatever its downloaders raise
            raise InputError(
                f"{PREFIX}{self.id}: could not download or read the {what} "
                f"({type(error).__name__}: {str(error)[:300]}). Check the connection, or put "
                "the files under IR_DATASETS_HOME."
            ) from None
