"""Errors, formulas, merges, hidden sheets and stray cells in workbooks."""

import zipfile

import openpyxl
import pytest

import ireval
from ireval import InputError
from ireval.sources.opening import open_table

HEADER = ["query_id", "doc_id", "relevance", "remark"]
RUN = {"q1": ["ash"], "q2": ["elm", "ash"]}


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.fixture
def save(tmp_path):
    def save(book, old=b"", new=b""):
        book.save(tmp_path / "draft.xlsx")
        with (
            zipfile.ZipFile(tmp_path / "draft.xlsx") as draft,
            zipfile.ZipFile(tmp_path / "book.xlsx", "w") as final,
        ):
            for name in draft.namelist():
                final.writestr(
                    name, draft.read(name).replace(b"<v />", b"<v></v>").replace(old, new)
                )
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["q2", "ash", "#N/A"], "C3 holds the error #N/A"),
        (["#REF!", "ash", 1], "A3 holds the error #REF!"),
        (["q2", "ash", "=1+1"], "C3 holds a formula that was never calculated"),
        (["=A2", "=B2", "=C2"], "A3 holds a formula"),
    ],
)
def test_a_cell_without_a_value_is_named(save, row, message):
    path = save(workbook(HEADER, ["q1", "ash", 1], row))
    with pytest.raises(InputError, match=f"row 3: the cell {message}"):
        ireval.read_qrels(path)
    errors = [each for each in ireval.check(path).problems if each.severity == "error"]
    assert {each.kind for each in errors} == {"cell without a value"}


def test_a_column_of_formulas_does_not_pass_for_empty(save):
    rows = [None, "query_id", "doc_id", "score"], [None, "q1", "a", "=1"], [None, "q1", "b", "=2"]
    with pytest.raises(InputError, match="D2 holds a formula"):
        ireval.read_run(save(workbook(*rows)))


def test_results_of_formulas(save):
    book = workbook(HEADER, ["q1", "ash", 1], ["q2", "ash", "=1+1"])
    assert ireval.evaluate(save(book, b"<v></v>", b"<v>2</v>"), RUN, "RR")["RR"] == 0.75
    empty_text = save(book, b'r="C3"', b'r="C3" t="str"')
    assert ireval.evaluate(empty_text, {"q1": ["ash"]}, "RR")["RR"] == 1
    with pytest.raises(InputError, match="C3 holds a formula"):
        ireval.read_qrels(save(book, b"<v></v>", b"<v>0</v>"))  # as XlsxWriter leaves it


def test_unused_columns_may_hold_errors(save):
    rows = ["q1", "ash", 1, "#N/A"], ["q2", "ash", 1, "=1+1"], [None, None, None, "#N/A"]
    assert ireval.evaluate(save(workbook(HEADER, *rows)), RUN, "RR")["RR"] == 0.75


def test_an_error_is_no_missing_vote(save):
    path = save(workbook(["item", "ann", "bob"], ["a", 1, 1], ["b", 0, "#N/A"], ["c", 0, 0]))
    with pytest.raises(InputError, match="C3 holds the error #N/A"):
        ireval.raters.read_votes(path, layout="raters")


def test_a_stray_cell_adds_one_column(save):
    book = workbook(HEADER, ["q1", "ash", 1], ["q2", "ash", 1])
    book.active["XFD3"] = "a note"
    assert len(open_table(save(book)).names) < 100
    assert ireval.evaluate(save(book), RUN, "RR")["RR"] == 0.75


def test_a_hidden_sheet_is_read_only_by_name(save):
    book = workbook(HEADER, ["q1", "ash", 1], ["q2", "ash", 1])
    hidden = book.create_sheet("Old")
    hidden.sheet_state = "hidden"
    for row in HEADER, ["q1", "ash", 1], ["q2", "elm", 1]:
        hidden.append(row)
    assert ireval.evaluate(save(book), RUN, "RR")["RR"] == 0.75
    assert ireval.evaluate(f"{save(book)}#Old", RUN, "RR")["RR"] == 1


def test_an_id_merged_over_its_rows(save):
    book = workbook(["Grades"], HEADER, ["q1", "ash", 1], ["q2", "elm", 0], [None, "ash", 1])
    book.active.merge_cells("A1:D1")
    book.active.merge_cells("A4:A6")
    assert ireval.evaluate(save(book), RUN, "RR")["RR"] == 0.75
