"""Ids that differ only in quotes or in Unicode normalisation."""

import pytest

import ireval


@pytest.mark.parametrize(
    ("in_run", "in_qrels", "shown"),
    [
        ("Heroes", '"Heroes"', """the run has 'Heroes' and the qrels have '"Heroes"'"""),
        ("cafe\u0301", "caf\xe9", r"the run has 'cafe\u0301' and the qrels have 'caf\xe9'"),
        ("\ud55c", "\u1112\u1161\u11ab", r"'\ud55c' and the qrels have '\u1112\u1161\u11ab'"),
    ],
)
def test_both_spellings_are_shown(in_run, in_qrels, shown):
    qrels, run = {"q": {in_qrels: 1}, in_qrels: {"d": 1}}, {"q": [in_run], in_run: ["d"]}
    found = {each.kind: each.message for each in ireval.check(qrels, run).problems}
    assert shown in found["similar document id"]
    assert shown in found["similar query id"]


def test_an_accent_makes_another_id():
    report = ireval.check({"q": {"caf\xe9": 1}}, {"q": ["cafe"]})
    assert "similar document id" not in {each.kind for each in report.problems}


def test_a_run_keeps_its_own_order_on_several_sets(tmp_path):
    for name in "xy":
        (tmp_path / f"a-{name}.txt").write_text("q Q0 d 1 1 a\nq Q0 e 2 1 a\n")
    qrels, runs = {name: {"q": {"d": 1}} for name in "xy"}, str(tmp_path / "{system}-{set}.txt")
    inputs = ireval.check(qrels, runs, order={"a": "rank"}).inputs
    assert inputs["tied"].dropna().tolist() == [0, 0]


def test_percent_does_not_scale_bands_of_grades():
    report = ireval.check({"q": {f"d{grade}": grade for grade in range(15)}})
    assert "14.0000  14.0000" in report.styled(percent=True).render()
