"""Tables of votes that could be misread, and fits that would take too long."""

import numpy as np
import pytest

from ireval import InputError, raters


def test_masked_votes_are_missing():
    votes = np.ma.array([[1, 1, 2], [2, 2, 1]], mask=[[0, 0, 1]] * 2)
    assert raters.agreement(raters.read_votes(votes, "raters"))["observed"] == 1


@pytest.mark.parametrize("exact", [False, True])
def test_text_beside_votes_is_asked_about(write, exact):
    path = write("v.csv", "query,name,a,b\n" + "red lamp,Red Lamp,1,1\nred lamp,Desk,0,1\n" * 6)
    with pytest.raises(InputError, match="give --columns a b "):
        raters.read_votes(path, "raters", exact_labels=exact)
    votes = raters.read_votes(path, "raters", columns=["a", "b"])
    assert raters.agreement(votes)["observed"] == 0.5


def test_a_word_among_numbers_is_asked_about(write):
    path = write("v.csv", "a,b,c\n1,1,1\n2,2,2\n1,1,later\n2,2,2\n1,1,1\n")
    with pytest.raises(InputError, match="give --missing later "):
        raters.read_votes(path, "raters")
    assert raters.agreement(raters.read_votes(path, "raters", missing="later"))["alpha"] == 1
    assert raters.read_votes(path, "raters", exact_labels=True).classes == [1, 2, "later"]


def test_dawid_skene_refuses_many_votes_in_many_classes():
    votes = np.random.default_rng(0).integers(1000, size=(4000, 5))
    with pytest.raises(InputError, match="too many classes"):
        raters.dawid_skene(raters.read_votes(votes, "raters"))
