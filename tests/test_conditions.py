"""What changes a score is stated with it."""

import pytest

from ireval.evaluation.conditions import conditions
from ireval.evaluation.options import Options


def test_the_defaults_need_no_words():
    assert conditions(Options().settings()) == conditions({}) == ""


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"depth": 1000, "ties": "best"}, "rankings cut at depth 1,000; ties in the best order"),
        ({"order": "rank"}, "documents ordered by the rank column"),
        ({"ignore_self": True}, "each query's own id removed"),
        ({"duplicates": "best"}, "the best of repeated documents kept"),
        ({"grades": {"Exact": 2, "Partial": 1}}, "grades Exact=2, Partial=1"),
        ({"queries": ["a", "b"]}, "a list of 2 queries"),
        ({"weights": "traffic.csv"}, "weighted queries"),
        ({"exclusions": ["news"]}, "the dataset's excluded documents removed (news)"),
    ],
)
def test_each_option_is_stated(settings, words):
    assert conditions(settings) == f"Scored with {words}."
