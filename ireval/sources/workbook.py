"""A sheet of a workbook as CSV text, so that it is read like any other table."""

from __future__ import annotations

import csv
import datetime
import io
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from ireval.errors import InputError, examples, quote
from ireval.sources.files import BLOCK_BYTES, File
from ireval.util.arrays import Ints

EXACT_BELOW = 1e15  # Excel keeps 15 digits
ID_COLUMN = re.compile(r"(?i:(?:^|[_ ]|query|doc|q)id|^item)$|I[dD]$")

# What Excel may have made of the text that was typed: 3-1, a long id, or 1.10.
DATE, ROUNDED, FRACTION = "a date or a time", "a number rounded to 15 digits", "a fraction"


class Sheet(File):
    """The cells of a workbook's sheet, with each row on the line of its number."""

    def __init__(self, book: File) -> None:
        self.path, self.given, self.origin = None, book.given, book.origin
        self.origin.unit = "row"
        sheet = _choose_sheet(book)
        self.width: int = sheet.width
        self._altered: dict[tuple[int, str], list[int]] = defaultdict(list)  # by column and kind
        rows_above = sheet.start[0]
        text = io.StringIO()
        text.write("\n" * rows_above)
        writer = csv.writer(text, lineterminator="\n")
        for number, row in enumerate(sheet.to_python(), rows_above + 1):
            writer.writerow(map(_as_text, row))
            for place, cell in enumerate(row):
                if kind := _alteration(cell):
                    self._altered[place, kind].append(number)
        self._text = text.getvalue().encode()

    def chunks(self, size: int) -> Iterator[bytes]:
        return (self._text[start : start + size] for start in range(0, len(self._text), size))

    def refuse_altered(
        self, wanted: Mapping[str, int], numbers: Collection[str], rows: Ints
    ) -> None:
        """Refuse the cells that no longer hold what was typed, in the columns and rows in use."""
        for key, place in wanted.items():
            kinds = [DATE]
            if key not in numbers:
                kinds.append(ROUNDED)
                if ID_COLUMN.search(key):
                    kinds.append(FRACTION)
            for kind in kinds:
                altered = rows[np.isin(rows, self._altered.get((place, kind), []))]
                self.origin.reject("altered cell", altered, partial(self._error, key, kind))

    def _error(self, key: str, kind: str, row: int) -> InputError:
        return self.origin.error(
            f"the {quote(key)} cell holds {kind}, so Excel may have changed what was typed. "
            "Format the column as Text, and enter or import its values again.",
            row,
        )


def _choose_sheet(book: File) -> Any:
    """The sheet that was named, or else the only one that holds data."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(b"".join(book.chunks(BLOCK_BYTES))))
        names = workbook.sheet_names
        if book.sheet and book.sheet not in names:
            raise book.origin.error(
                f"no sheet is named {quote(book.sheet)}. The sheets are {examples(names, 20)}."
            )
        chosen = [book.sheet] if book.sheet else names
        sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in chosen]
        filled = [sheet for sheet in sheets if sheet.height]
    except CalamineError as error:
        raise book.origin.error(
            f"this is a zip archive, or a workbook that is damaged or locked ({error}). "
            "Unpack it, or save the table as CSV."
        ) from None
    if not filled:
        raise book.origin.error("it holds no data")
    if len(filled) > 1:
        example = f"{book.given if book.path else 'FILE'}#{filled[0].name}"
        raise book.origin.error(
            f"several sheets hold data: {examples([sheet.name for sheet in filled], 20)}. "
            f"Name one after the file, as in '{example}'."
        )
    return filled[0]


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return re.sub(r"[\r\n]+", " ", str(cell))


def _alteration(cell: object) -> str | None:
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
        return DATE
    if isinstance(cell, int | float) and abs(cell) >= EXACT_BELOW:
        return ROUNDED
    if isinstance(cell, float) and not cell.is_integer():
        return FRACTION
    return None
