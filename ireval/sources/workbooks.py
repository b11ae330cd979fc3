"""The cells of a workbook's sheet, as the sheet shows them."""

from __future__ import annotations

import io
import re
import zipfile
from typing import Any, NamedTuple
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from ireval.errors import examples, quote
from ireval.sources.files import BLOCK_BYTES, File

UNCALCULATED = "a formula that was never calculated. Open the workbook in Excel, and save it."


class Cells(NamedTuple):
    """Each row's filled cells by column, and why the `broken` ones have no value. All from 0."""

    rows: list[dict[int, Any]]
    broken: dict[tuple[int, int], str]


def read_cells(book: File) -> Cells:
    data = b"".join(book.chunks(BLOCK_BYTES))
    try:
        sheet = _choose_sheet(book, CalamineWorkbook.from_filelike(io.BytesIO(data)))
        broken = dict.fromkeys(_uncalculated(data, sheet.name), UNCALCULATED)
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise book.origin.error(
            f"this is a zip archive, or a workbook that is damaged or locked ({error}). "
            "Unpack it, or save the table as CSV."
        ) from None
    assert sheet.start
    rows: list[dict[int, Any]] = []
    for row in sheet.iter_rows(preserve_errors=True, empty_as_none=True):
        filled = enumerate(row, sheet.start[1]) if row.count(None) < len(row) else ()
        cells = {column: cell for column, cell in filled if cell is not None}
        for column, cell in cells.items():
            if isinstance(cell, CellError):
                broken[len(rows), column] = f"the error {cell.value}. Correct it, or clear it."
        rows.append(cells)
    for number, column in broken:
        rows += [{} for _ in range(len(rows), number + 1)]
        rows[number].pop(column, None)
    # A cell that is merged over rows belongs to each. One that spans columns is a title.
    for (top, left), (bottom, right) in _merged(sheet):
        for number in range(top + 1, min(bottom + 1, len(rows))) if left == right else ():
            if rows[number] and left in rows[top]:
                rows[number][left] = rows[top][left]
            elif (top, left) in broken:
                broken[number, left] = broken[top, left]
    return Cells(rows, broken)


def cell_name(row: int, column: int) -> str:
    """`A1` for row 0 and column 0."""
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"


def _place(name: str) -> tuple[int, int]:
    letters, column = name.rstrip("0123456789"), 0
    for letter in letters:
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(name[len(letters) :]) - 1, column - 1


def _choose_sheet(book: File, workbook: CalamineWorkbook) -> CalamineSheet:
    """The sheet that was named, or else the only one that holds data. Hidden ones come last."""

    def with_data(names: list[str]) -> list[CalamineSheet]:
        return [sheet for name in names if (sheet := _load(workbook, name)).height]

    names = workbook.sheet_names
    if book.sheet and book.sheet not in names:
        raise book.origin.error(
            f"no sheet is named {quote(book.sheet)}. The sheets are {examples(names, 20)}."
        )
    shown = [
        each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible
    ]
    filled = with_data([book.sheet]) if book.sheet else with_data(shown) or with_data(names)
    if not filled:
        raise book.origin.error("it holds no data")
    if len(filled) > 1:
        example = f"{book.given if book.path else 'FILE'}#{filled[0].name}"
        raise book.origin.error(
            f"several sheets hold data: {examples([sheet.name for sheet in filled], 20)}. "
            f"Name one after the file, as in '{example}'."
        )
    return filled[0]


def _load(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _merged(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges or []
    except CalamineError:  # OpenDocument's are not loaded
        return []


def _uncalculated(data: bytes, name: str) -> list[tuple[int, int]]:
    """The formulas of an .xlsx sheet that have no result, which calamine gives as empty cells."""
    if not data.startswith(b"PK"):
        return []
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        try:
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            sheet = {each.get("name"): each for each in book.iterfind(".//{*}sheet")}[name]
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            target = {each.get("Id"): each.attrib["Target"] for each in links}[link]
            xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
        except KeyError:  # another format
            return []
    if not re.search(rb"[<:]f[ />]", xml):
        return []
    results = {}
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}row"):
            for cell in element.iterfind("{*}c[@r][{*}f]"):
                is_text = cell.get("t") in ("str", "inlineStr")  # which may be empty
                results[cell.attrib["r"]] = "text" if is_text else cell.findtext("{*}v")
            element.clear()
    # XlsxWriter gives every formula the result 0, and asks Excel to calculate on opening.
    is_pending = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    are_stand_ins = is_pending and set(results.values()) == {"0"}
    return [_place(cell) for cell, result in results.items() if are_stand_ins or not result]
