"""Points that may mark thousands, and quotes that are a part of an id."""

import pytest

import ireval
from ireval import InputError

QRELS = {"q1": {"ash": 1}, "q2": {"ash": 1}}
RUN = {"q1": ["ash"], "q2": ["elm", "ash"]}
UNCLEAR = r"line 2: the number '1\.200' is unclear.*as in 1200\..*as 1\.2000\."


@pytest.fixture
def table(tmp_path):
    def save(text):
        (tmp_path / "table.csv").write_text(text)
        return tmp_path / "table.csv"

    return save


def test_a_weight_that_may_be_thousands_is_asked_about(table):
    with pytest.raises(InputError, match=UNCLEAR):
        ireval.evaluate(QRELS, RUN, "RR", weights=table("query_id;weight\nq1;1.200\nq2;300\n"))


@pytest.mark.parametrize(
    ("first", "second", "separator"),
    [
        ("1200", "300", ";"),
        ("1.2000", "300", ";"),
        ("1.200", "0.300", ";"),
        ("1.200", "3.5", ";"),
        ("1.200", "3.000", ";"),
        ("1.200", "3000", ";"),
        ("1.200", "0", ";"),
        ("1.200", "300", ","),
    ],
)
def test_clear_weights(table, first, second, separator):
    path = table(f"query_id;weight\nq1;{first}\nq2;{second}\n".replace(";", separator))
    expected = (float(first) + float(second) / 2) / (float(first) + float(second))
    assert ireval.evaluate(QRELS, RUN, "RR", weights=path)["RR"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("read", "column"), [(ireval.read_run, "score"), (ireval.read_qrels, "relevance")]
)
def test_scores_and_grades_that_may_be_thousands(table, read, column):
    with pytest.raises(InputError, match=UNCLEAR):
        read(table(f"query_id;doc_id;{column}\nq1;ash;1.200\nq1;elm;300\n"))


def test_a_decimal_far_down_settles_the_column(table):
    rows = "".join(f"q1;d{i};{400 - i}\n" for i in range(300))
    run = table(f"query_id;doc_id;score\nq1;ash;1.200\n{rows}q1;elm;0.5\n")
    assert ireval.evaluate({"q1": {"ash": 1}}, run, "RR")["RR"] == 1 / 301


def test_given_scores_that_may_be_thousands(table, command):
    path = table("query_id;old;new\nq1;1.200;900\nq2;300;200\n")
    assert "'1.200' is unclear" in command("compare", "--scores", path, status=2).output


@pytest.mark.parametrize(
    ("written", "other", "meant"),
    [
        ('"Heroes"', "b", '"Heroes"'),
        ('"""Heroes"""', "b", '"Heroes"'),
        ('"Heroes"', '"b"', "Heroes"),
        ('"Heroes"', "12", "Heroes"),
        ('"a,b"', "b", "a,b"),
    ],
)
def test_quotes_that_no_writer_would_add_belong_to_the_id(table, written, other, meant):
    run = table(f"query_id\tdoc_id\tscore\n1\t{written}\t2.5\n1\t{other}\t1.5\n")
    assert ireval.evaluate({"1": {meant: 1}}, run, "RR")["RR"] == 1
