"""What each query and group adds to a difference."""

import pytest

from ireval import InputError, compare, explain

QUERIES = [f"q{number}" for number in range(20)]
QRELS = {query: {"a": 1} for query in QUERIES}
OLD = {query: ["a"] for query in QUERIES}
NEW = OLD | {"q0": ["x"], "q1": ["x", "a"], "q19": ["x", "y", "z", "a"]}
WEIGHTS = dict.fromkeys(QUERIES, 1) | {"q1": 81}
GROUPS = {query: "busy" if place < 10 else "quiet" for place, query in enumerate(QUERIES)}


def test_queries_are_ordered_by_effects_that_add_up_to_the_difference():
    found = explain(QRELS, NEW, OLD, "RR", weights=WEIGHTS)
    assert found.losses["query_id"].tolist() == ["q1", "q0", "q19"]
    assert found.losses["effect"].tolist() == pytest.approx([-0.405, -0.01, -0.0075])
    tests = compare(QRELS, {"old": OLD, "new": NEW}, "RR", baseline="old", weights=WEIGHTS).tests
    assert found.queries["effect"].sum() == pytest.approx(tests["difference"].item())
    assert found.ranges["value"].tolist() == pytest.approx([1 - 0.4225, 1])
    assert "Most of the difference of -0.4225 comes from 1 of the 20 queries" in str(found)


@pytest.mark.parametrize(
    ("weights", "shares", "effects"),
    [(None, [0.5, 0.5], [-0.075, -0.0375]), (WEIGHTS, [0.9, 0.1], [-0.415, -0.0075])],
)
def test_groups_are_ordered_by_effect(weights, shares, effects):
    groups = explain(QRELS, NEW, OLD, "RR", groups=GROUPS, weights=weights).groups
    assert groups["group"].tolist() == ["busy", "quiet"]
    assert groups["share"].tolist() == pytest.approx(shares)
    assert groups["effect"].tolist() == pytest.approx(effects)
    assert (groups["share"] * groups["difference"]).tolist() == pytest.approx(effects)


def test_a_rise_in_a_cost_is_the_harm():
    found = explain(QRELS, NEW, OLD, "Unjudged@1", groups=GROUPS, weights=WEIGHTS)
    assert found.losses["query_id"][0] == "q1"
    assert found.groups["effect"].tolist() == pytest.approx([0.82, 0.01])


def test_an_even_loss_is_not_blamed_on_a_few_queries():
    worse = {query: ["x", "a"] for query in QUERIES}
    assert "Most of" not in str(explain(QRELS, worse, OLD, "RR"))


def test_effects_need_a_mean():
    with pytest.raises(InputError, match="a mean"):
        explain(QRELS, NEW, OLD, "gm_map", groups=GROUPS)


def test_effects_that_cancel_are_not_called_most_of_a_difference():
    old, new = OLD | {"q2": ["x"], "q3": ["x"]}, OLD | {"q0": ["x"]}
    weights = dict.fromkeys(QUERIES, 1) | {"q0": 50, "q2": 30, "q3": 25}
    assert "Most of" not in str(explain(QRELS, new, old, "RR", weights=weights))
