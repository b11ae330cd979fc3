"""Opening a source of qrels or of a run: its separator, its header and its reader."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from functools import partial
from itertools import islice
from typing import Any

from ireval.data.writing import Writable
from ireval.errors import InputError, examples, quote
from ireval.loaders.layouts import Cells, number
from ireval.loaders.reading import GradeMap, Reader, TableReader
from ireval.loaders.recognising import recognise
from ireval.loaders.roles import (
    MATCH,
    SWAPPED,
    Kind,
    Layout,
    Stated,
    names_a_pair,
    option,
    parse_columns,
    role_of,
)
from ireval.sources.delimited import Delimited, Sheet
from ireval.sources.files import File, Line, Origin, is_file, open_file
from ireval.sources.json_files import (
    JsonLines,
    advice_on_keys,
    json_kind,
    json_start,
    read_document,
    read_members,
)
from ireval.sources.opening import (
    BLANKS,
    Row,
    Sample,
    TextTable,
    find_header,
    open_source,
    rows_of,
    sample_of,
    separators,
    under,
)
from ireval.sources.spaced import Spaced, split
from ireval.sources.table import Table, plain
from ireval.typing import Columns, Grades, HashLines, Match

TREC: dict[Kind, list[str]] = {
    "qrels": ["query_id", "subtopic_id", "doc_id", "relevance"],
    "run": ["query_id", "-", "doc_id", "rank", "score"],
}
TOP_K = "If these are the top documents of each query, use Run.from_arrays."

LISTED = "query_id doc_id..."
MTEB = "mteb_model_meta"


def open_layout(
    source: Any, kind: Kind, columns: Columns | None, are_grades_mapped: bool = False
) -> tuple[Table, Layout]:
    stated = parse_columns(columns)
    table = open_source(source, f"the {kind}", lambda file: open_text(file, kind, stated))
    table, sample = with_text_lists(table)
    if stated == LISTED.split():
        stated = None
    first_line = None
    if stated is None and not any(table.names):
        if not isinstance(table, TextTable):
            return table, _in_memory(table, sample, kind)
        _refuse_odd_first_line(table, kind)
        first_line = data_lines(table.file, table.start)[0].number
    try:
        layout = recognise(sample, kind, stated, are_grades_mapped)
    except InputError as error:
        advice = f" {TOP_K}" if table.description == "array" and kind == "run" else ""
        if any(re.search(r"(^|\.)start(_char|$)|contexts$|^ctxs", name) for name in table.names):
            advice = f" {MATCH}"
        if first_line and len(table.names) > 6:
            advice = f" {_if_listed(kind)}"
        if isinstance(table, JsonLines) and len(table.sample) == 1:
            advice += advice_on_keys(table.file)
        raise table.origin.error(f"{error}{advice}", first_line, "layout") from None
    if first_line and isinstance(table, Spaced) and _tab_width(data_lines(table.file, table.start)):
        raise table.origin.error(
            "tabs and blanks split the lines in different ways. Say what each column holds with "
            f"--{kind}-columns (columns= in Python), and their number decides.",
            first_line,
            "layout",
        )
    table.refused_late = _refused_late(sample, layout, kind, stated)
    return table, layout


def _refused_late(sample: Sample, layout: Layout, kind: Kind, stated: Stated) -> str:
    """No grade may turn up further down where every pair gets grade 1, and no system in one run."""
    if kind == "qrels":
        return "" if stated or "relevance" in layout.roles else ".*"
    # Where each record is a whole ranking, a second one for its query is refused anyway.
    are_rankings = sample.is_list(layout.roles["doc_id"]) and layout.ranks == "single"
    if are_rankings or "system" in {*layout.roles, *(stated or ())}:
        return ""
    return "(system|run|model|method|retriever)[ _-]?(name|id|number)?"


def with_text_lists(table: Table) -> tuple[Table, Sample]:
    """The table, in which cells that spell lists are lists, and its sample."""
    sample = sample_of(table)
    if any(table.names) and any(cell.startswith("[") for own in sample.columns for cell in own[:9]):
        from ireval.sources.text_lists import TextLists

        if (with_lists := TextLists(table, sample)).paths != list(sample.paths):
            return with_lists, sample_of(with_lists)
    return table, sample


def _in_memory(table: Table, sample: Sample, kind: Kind) -> Layout:
    """Tuples are a query, a document and a number, unless they could be an array of top k ids."""
    width = len(table.names)
    if kind == "qrels" and width in (2, 3):
        return Layout(dict(zip(["query_id", "doc_id", "relevance"], range(width), strict=False)))
    rows = list(zip(*map(table.first_values, range(width)), strict=True))
    are_ids = all(hasattr(cell, "__index__") for row in rows for cell in row)
    if kind == "run" and width == 3 and not (are_ids and len(set(sample.columns[0])) == len(rows)):
        if all(hasattr(row[2], "__index__") for row in rows):
            return Layout({"query_id": 0, "doc_id": 1, "rank": 2}, ranks="presumed")
        if Cells(sample.columns[2]).values or not any(sample.columns[2]):
            return Layout({"query_id": 0, "doc_id": 1, "score": 2})
    advice = f"{TOP_K} Otherwise say" if kind == "run" else "Say"
    raise table.origin.error(
        f"the rows have {width} fields and no names. {advice} what each holds with "
        f"{kind}_columns= (columns= when loading).",
        kind="layout",
    )


def is_trec_run(file: File) -> bool:
    return re.match(rb"[^\s#{\[]+[ \t]+Q0[ \t]+\S+[ \t]+\d", file.start) is not None


def is_headless(file: File) -> bool:
    """Whether a text file starts with blank-separated data, as TREC's files do."""
    lines = data_lines(file, 1)
    fields = split(lines[0].text)
    return (
        len(fields) > 2
        and _separator(lines, None) in (BLANKS, "\t")
        and not _are_words(fields[-1:])
        and "," not in lines[0].text.partition(" ")[0]
    )


def headless(file: File, start: int, separator: str) -> Table:
    """The table without a header from this line on."""
    lines = data_lines(file, start)
    first = rows_of(lines, separator)[:1] or rows_of(lines, BLANKS)
    names = [""] * len(first[0].cells)
    if separator == BLANKS:
        return Spaced(file, names, start)
    return Delimited(file, separator, names, start, comments=True)


def data_lines(file: File, start: int) -> list[Line]:
    """The first lines from `start` on that are no comments, or else those that could be data."""
    lines = [line for line in file.head if line.number >= start and split(line.text)]
    lines = [line for line in lines if not line.is_comment] or [
        line for line in lines if re.match(r"\s*#+[^\s#].*\d", line.text)
    ]
    if not lines:
        raise file.origin.error("the file holds no data, only comments or a header")
    return lines


def open_text(file: File, kind: Kind, stated: Stated) -> Table:
    lines = data_lines(file, 1)
    if stated == LISTED.split() or re.match(r"\s*\S+\s+qid:", lines[0].text):
        from ireval.sources.lines import Lines

        if stated != LISTED.split():
            return Lines.of_features(file)
        has_header = len(lines) > 1 and _has_name(re.split(r"[\s,;]+", lines[0].text.strip())[:2])
        return Lines.of_lists(file, lines[has_header:])
    if _is_trec(lines, kind):
        return headless(file, 1, _separator(lines, stated))
    if table := find_header(file, lambda cells: _is_header(cells, kind, stated), comments=True):
        below = data_lines(file, table.start)
        widths = {len(row.cells) for row in rows_of(below[:1], table.separator)}
        is_misfit = widths - {len(table.names)} and _is_trec(below, kind)
        return headless(file, table.start, BLANKS) if is_misfit else table

    # No row names both ids. A first row of words above numbers is a header all the same.
    has_cells = isinstance(file, Sheet) and file.width > 1
    separator = "," if has_cells else _header_separator(lines) or _separator(lines, stated)
    first, *rest = rows_of(lines, separator) or rows_of(lines, BLANKS)
    has_name = _has_name(first.cells)
    if rest and _are_words(first.cells) and (has_name or not _are_words(rest[0].cells)):
        is_trec = _is_trec(data_lines(file, first.next_line), kind)
        if (
            has_name
            and is_trec
            and _agrees_with_trec(first, rest[0], kind)
            and not isinstance(stated, dict)
        ):
            return headless(file, first.next_line, BLANKS)
        has_digit = any(map(str.isdigit, "".join(first.cells)))
        if len(first.cells) == len(rest[0].cells) and (has_name or stated or not has_digit):
            return under(file, separator, first, rest, comments=True)
    is_numbered = len(first.cells) > 2 and first.cells == list(map(str, range(len(first.cells))))
    if separator != BLANKS and is_numbered:
        raise file.origin.error(
            "this may be pandas' header for unnamed columns. Name them, or write no header.",
            lines[0].number,
        )
    return headless(file, 1, separator)


def _is_header(cells: list[str], kind: Kind, stated: Stated) -> bool:
    mapped = (
        {plain(name) for pair in stated.items() for name in pair}
        if isinstance(stated, dict)
        else set()
    )
    names_mapped = len(cells) > 1 and (mapped - {""}) & set(map(plain, cells))
    names_ids = any(plain(cell).endswith("id") and role_of(cell, kind) for cell in cells)
    return bool(names_mapped or names_a_pair(cells, kind)) and (names_ids or _are_words(cells))


def _header_separator(lines: list[Line]) -> str | None:
    """The separator under which a name with a blank, such as Query ID, heads a column."""
    for separator in separators(lines):
        rows = [row.cells for row in rows_of(lines[:2], separator)]
        fits = len(rows) == 2 and len(rows[0]) == len(rows[1]) > 1 and _are_words(rows[0])
        if fits and any(" " in cell for cell in rows[0]) and _has_name(rows[0]):
            return separator
    return None


def _has_name(cells: list[str]) -> bool:
    roles = {role_of(cell, kind) for cell in cells for kind in TREC}
    is_usual = not {"id", "question", "answer"}.isdisjoint(map(plain, cells))
    return is_usual or bool(roles - {None, "system"})  # "My run" is a title


def _separator(lines: list[Line], stated: Stated) -> str:
    """Blanks, unless the first field holds another separator or the ids hold blanks."""
    fields = split(lines[0].text)
    if any(mark in fields[0] for mark in ",;") and (len(fields) < 3 or fields[0][-1] in ",;"):
        return separators(lines)[0]
    if not (width := _tab_width(lines)):
        return BLANKS
    if isinstance(stated, list):
        return "\t" if width == len(stated) else BLANKS
    # "q1 d7<tab>1" may be three columns, and so may "q1<tab>d7 1<tab>0.9" be four.
    rows = [split(line.text) for line in lines]
    columns = list(zip(*(line.text.strip().split("\t") for line in lines), strict=True))
    hides_numbers = any(
        all(" " in cell and not _are_words(cell.split()[-1:]) for cell in own) for own in columns
    )
    is_doubtful = len(set(map(len, rows))) == 1 and (width == 2 or hides_numbers)
    is_trec = width > 3 and Cells(columns[1]).are_marker()
    return BLANKS if is_doubtful and not is_trec else "\t"


def _tab_width(lines: list[Line]) -> int:
    """The number of columns by tabs alone, if all lines agree on it and blanks give more."""
    rows = [[cell.strip() for cell in line.text.strip().split("\t")] for line in lines]
    width = len(rows[0])
    if width < 2 or any(len(row) != width for row in rows):
        return 0
    if Cells([split(line.text)[1] for line in lines]).are_marker():  # TREC text
        has_blank_ids = (
            width > 3 and rows[0][1] in ("0", "Q0") and any(" " in row[2] for row in rows)
        )
        return (
            width if has_blank_ids and not _are_words(rows[0][3:4]) and " " not in rows[0][3] else 0
        )
    return width if any(" " in cell for row in rows for cell in row[:4]) else 0


def _if_listed(kind: Kind) -> str:
    return f"If each line is a query and then its documents, give {option(kind, LISTED)}."


def _refuse_odd_first_line(table: TextTable, kind: Kind) -> None:
    lines = data_lines(table.file, table.start)
    widths = Counter(len(row.cells) for row in rows_of(lines, table.separator))
    if not widths[len(table.names)]:
        raise table.origin.error("the rows are empty")
    if len(widths) > 2 and not _is_trec(lines, kind):
        message = f"the lines have from {min(widths)} to {max(widths)} fields. {_if_listed(kind)}"
        raise table.origin.error(message, kind="layout")
    if (
        widths[len(table.names)] == 1
        and widths.total() > 2
        and (usual := widths.most_common(1)[0])[1] > 1
    ):
        raise table.origin.error(
            f"the lines below have {usual[0]} fields, but this one has {len(table.names)}: "
            f"{quote(lines[0].text.strip())}. Is it cut short, or is a blank in an id? If it is a "
            "title, remove it or start it with #.",
            lines[0].number,
        )


def _are_words(cells: list[str]) -> bool:
    """Whether no cell is a number or a grade, but for the 0 that a header copies from TREC."""
    return all(
        number(cell) is None for place, cell in enumerate(cells) if (place, cell) != (1, "0")
    )


def _is_trec(lines: list[Line], kind: Kind) -> bool:
    """Whether the lines have TREC's layout beyond doubt, whatever a header calls the columns."""
    fields = split(lines[0].text)
    fits = len(fields) == 4 if kind == "qrels" else len(fields) >= 5
    return fits and fields[1] in ("0", "Q0") and not _are_words(fields)


def _agrees_with_trec(header: Row, row: Row, kind: Kind) -> bool:
    """Whether no name stands elsewhere than in TREC's order. A shorter header says nothing."""
    if len(header.cells) != len(row.cells):
        return True
    roles = [role_of(name, kind) for name in header.cells]
    # A run has room for other numbers, so its header must bear out the rank and the score.
    if kind == "run" and roles[3:5] != ["rank", "score"]:
        return False
    if kind == "qrels" and number(row.cells[-1]) is None:
        return False
    return all(TREC[kind].index(role) == at for at, role in enumerate(roles) if role in TREC[kind])


def open_reader(
    source: Any,
    kind: Kind,
    columns: Columns | None,
    hash_lines: HashLines | None,
    stated_grades: Grades | None = None,
    match: Match = "ids",
) -> Reader:
    grades = None if stated_grades is None else GradeMap(stated_grades)
    if isinstance(source, Writable):
        raise InputError(f"{source!r} cannot be the {kind}. {SWAPPED}")
    if is_file(source):
        source = open_file(source)
    elif hasattr(source, "to_dict") and not hasattr(source, "columns"):
        source = source.to_dict()  # a Series of rankings, or ranx's objects
    if match != "ids":
        from ireval.loaders.chunks import open_chunks

        chunks = open_chunks(source, kind, columns, grades, match)
        chunks.table.hash_lines = hash_lines
        return chunks
    may_be_nested = isinstance(source, Mapping) or (isinstance(source, File) and json_kind(source))
    if may_be_nested and (reader := _nested_reader(source, kind, columns, grades)):
        return reader
    table, layout = open_layout(source, kind, columns, grades is not None)
    table.hash_lines = hash_lines
    return TableReader(table, layout, kind, grades)


def _nested_reader(
    source: File | Mapping[Any, Any], kind: Kind, columns: Columns | None, grades: GradeMap | None
) -> Reader | None:
    """The reader of dicts or JSON from each query to its documents, or None for a table."""
    from ireval.loaders.nested import NestedReader, are_text

    if isinstance(source, File):
        origin = source.origin
        if kind == "run" and re.match(rb'\s*\{\s*"%s"' % MTEB.encode(), json_start(source)):
            return NestedReader(partial(_predictions, source), origin, "MTEB predictions", kind)
        if columns is None and json_kind(source) == "object" and not _is_table(source, kind):
            reader = NestedReader(
                partial(read_members, source), origin, "nested JSON", kind, grades
            )
            reader.advice = partial(advice_on_keys, source)
            return reader
    elif columns is None and not _holds_columns(source, kind):
        reader = NestedReader(source.items, Origin(f"the {kind}"), "nested dicts", kind, grades)
        reader.is_grouped = are_text([source]) or set(map(type, source)) == {int}
        return reader
    return None


def _predictions(file: File) -> Any:
    """MTEB keeps a run for each subset and split, after the model's name."""
    runs = {
        f"{subset}.{split}": run
        for subset, splits in read_document(file).items()
        if subset != MTEB and isinstance(splits, dict)
        for split, run in splits.items()
        if isinstance(run, dict)
    }
    if len(runs) != 1:
        raise file.origin.error(
            f"expected MTEB's predictions for one subset and split, but found "
            f"{examples(runs, 20) or 'none'}. Name one after the file, as FILE#KEY."
        )
    return runs.popitem()[1].items()


def _is_table(file: File, kind: Kind) -> bool:
    """A frame's own JSON starts with the name of a column, and only such a file is looked into."""
    first = re.match(rb'\s*\{\s*"([\w-]*[^\W\d])"', json_start(file))
    return bool(first and role_of(first[1].decode(), kind)) and _holds_columns(
        read_document(file), kind
    )


def _holds_columns(source: Mapping[Any, Any], kind: Kind) -> bool:
    """Whether the keys are a table's column names, as in `frame.to_dict()`, and not queries."""
    names = [key for key in islice(source, 20) if isinstance(key, str) and not key[-1:].isdigit()]
    return len(names) > 1 and names_a_pair(names, kind)
