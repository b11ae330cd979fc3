"""Runs that share no document."""

import pytest

import ireval

WHOLE = {"q1": {"oak": 9, "elm": 8}}
PASSAGES = {"q1": {"oak#0": 9, "oak#1": 8, "elm#0": 7}}


@pytest.mark.parametrize("runs", [[WHOLE, PASSAGES], [PASSAGES, PASSAGES, WHOLE, WHOLE]])
def test_passages_beside_documents_ask(runs):
    named = {f"r{number}": run for number, run in enumerate(runs)}
    with pytest.raises(ireval.InputError, match=r"share no document.*--parent-separator '#'"):
        ireval.fuse(named)
    fused = ireval.fuse(named, parent_separator="#")["q1"]
    assert fused == pytest.approx({"oak": len(runs) / 61, "elm": len(runs) / 62})


def test_a_separator_that_would_cut_the_documents_is_not_advised():
    with pytest.raises(ireval.InputError, match="give --parents"):
        ireval.fuse([{"q1": ["doc_1"]}, {"q1": ["doc_1_0"]}])


def test_other_collections_are_fused_with_a_note():
    with pytest.warns(ireval.Note, match="share no document"):
        assert len(ireval.fuse([WHOLE, {"q1": {"cod": 1}}])) == 3


@pytest.mark.filterwarnings("error")
def test_one_shared_document_in_a_later_query_is_enough():
    assert len(ireval.fuse([WHOLE | {"q2": {"ash": 1}}, PASSAGES | {"q2": {"ash": 1}}])) == 6
