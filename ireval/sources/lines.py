"""Text whose lines have no fixed number of fields: SVMlight's, and a query before its documents."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from ireval.errors import quote
from ireval.sources.files import Block, File, Line
from ireval.sources.frames import EACH, Path, as_lists
from ireval.sources.table import Part, Table
from ireval.util import arrow
from ireval.util import compute as pc

# LETOR's comment is `docid = ID`, and other tools' starts with the id.
SVMLIGHT = r"^\s*(?P<a>\S+)\s+qid:(?P<b>[^\s#]+)[^#]*#\s*(?:(?i:doc_?id)\s*[=:]\s*)?(?P<c>\S+)"


class Lines(Table):
    """Each group of `pattern` is a column. With a separator `between`, the last holds lists."""

    def __init__(
        self, file: File, start: int, pattern: str, names: list[str], between: str = ""
    ) -> None:
        self.file, self.origin, self.start = file, file.origin, start
        self.pattern, self.names, self.between = pattern, names, between
        self.description = "lines of a query and its documents" if between else "SVMlight"
        paths: list[Path] = [(name,) for name in names]
        self.paths = [*paths[:-1], (names[-1], EACH)] if between else paths

    @classmethod
    def of_features(cls, file: File) -> Lines:
        return cls(file, 1, SVMLIGHT, ["relevance", "query_id", "doc_id"])

    @classmethod
    def of_lists(cls, file: File, lines: list[Line]) -> Lines:
        """The query ends at a tab, or else at the first comma, semicolon or blank."""
        end = "\t" if "\t" in lines[0].text.strip() else r"\s,;"
        pattern = rf"^\s*(?P<a>[^{end}]+)[{end}]*(?P<b>.*)"
        rest = [re.sub(pattern, r"\g<b>", line.text).strip() for line in lines]
        marks = r"\t+", r"[,;] +", " +", "[,;]"
        between = next(
            (mark for mark in marks if any(re.search(mark, own) for own in rest)), r"\s+"
        )
        between = "[,;] *" if between == marks[1] else between  # another line may lack the blank
        return cls(file, lines[0].number, pattern, ["query_id", "doc_id"], between)

    def first_values(self, position: int) -> list[Any]:
        block = next(self.file.blocks(self.start, 1 << 14))
        return list(self._part(block, {"cells": position}).columns["cells"].to_pylist())

    def parts(
        self, wanted: Mapping[str, int], numbers: Collection[str] = ()
    ) -> Iterator[Callable[[], Part]]:
        return (partial(self._part, block, wanted) for block in self.file.blocks(self.start))

    def _part(self, block: Block, wanted: Mapping[str, int]) -> Part:
        text = arrow.from_strings(block.data.decode().split("\n")[:-1])
        # A hashtag can be a query, but no grade starts with #.
        is_data = ~arrow.matches(text, r"^\s*(#+(\s|$)|$)" if self.between else r"^\s*(#|$)")
        text, lines = arrow.where(text, is_data), block.first_line + np.flatnonzero(is_data)
        found = pc.extract_regex(text, self.pattern)
        if found.null_count:
            row = int(arrow.is_null(found).argmax())
            expected = "a query" if self.between else "a grade, qid:QUERY, and the document after #"
            message = f"expected {expected}, but found {quote(text[row].as_py())}"
            raise self.origin.error(message, int(lines[row]))
        columns = found.flatten()
        if self.between:
            split = re.compile(self.between).split
            # A writer of CSV puts the whole list in quotes.
            cells = (re.sub(r'^"([^"]*)"$', r"\1", own.strip()) for own in columns[-1].to_pylist())
            lists = [list(filter(None, split(own))) for own in cells]
            columns[-1] = as_lists(arrow.from_strings([doc for own in lists for doc in own]), lists)
        return Part({key: columns[place] for key, place in wanted.items()}, lines)
