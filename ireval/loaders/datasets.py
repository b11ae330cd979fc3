"""Qrels, official measures and query text from ir_datasets."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ireval.errors import InputError, suggest

PREFIX = "irds:"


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
