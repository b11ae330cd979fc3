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
