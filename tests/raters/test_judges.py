"""Which judge is lenient, against pandas."""

import json

import numpy as np
import pandas as pd
import pytest

from ireval import Note, raters


def judge(seed, chances):
    rng = np.random.default_rng(seed)
    pairs = pd.DataFrame({"query_id": np.arange(300) // 30, "doc_id": np.arange(300)})
    return pairs.assign(relevance=rng.choice(3, 300, p=chances)).sample(200, random_state=seed)


@pytest.mark.parametrize("rel", [None, 2])
def test_shares_and_confusion(rel):
    people, model = judge(0, [0.6, 0.3, 0.1]), judge(1, [0.2, 0.3, 0.5])
    found = raters.compare_qrels({"people": people, "model": model}, rel=rel)
    both = people.merge(model, on=["query_id", "doc_id"])
    first, second = both["relevance_x"], both["relevance_y"]
    assert found.shares["relevant"].tolist() == pytest.approx(
        [(each["relevance"] >= (rel or 1)).mean() for each in (people, model)]
    )
    assert found.shares["shared_relevant"].tolist() == pytest.approx(
        [(each >= (rel or 1)).mean() for each in (first, second)]
    )
    cells = found.confusion.set_index(["grade", "other_grade"])["pairs"]
    assert cells.to_dict() == both.groupby([first, second]).size().to_dict()
    text = found.render()
    assert text.startswith("The share that each judge calls relevant")
    assert f"model grades {(second > first).mean():.1%} higher than people" in text
    assert len(json.loads(found.render("json"))["confusion"]) == len(cells)


def test_scores_have_a_direction_but_no_matrix():
    scores = judge(0, None).assign(relevance=np.linspace(0, 1, 200))
    squared = scores.assign(relevance=scores["relevance"] ** 2)
    text = raters.compare_qrels({"a": scores, "b": squared}, rel=0.5).render()
    assert "b grades 0.0% higher than a and 99.0% lower" in text
    assert "(rows)" not in text


def test_a_judge_who_shares_nothing_has_no_matrix():
    judges = {"a": judge(0, None), "b": judge(1, None), "c": {"x": {"y": 1}}}
    found = raters.compare_qrels(judges)
    assert set(found.confusion["other"]) == {"b"}
    assert found.shares["shared_relevant"].isna().all()
    assert found.render().count("(rows)") == 1


@pytest.mark.parametrize("rel", [None, 2])
def test_a_grade_off_the_scale_gets_a_note(rel):
    people, model = judge(0, None), judge(1, None)
    model.iloc[:2, 2] = 5
    with pytest.warns(Note, match="model grades 2 pairs outside .* scale of 0 to 2: '?5"):
        found = raters.compare_qrels({"people": people, "model": model}, rel=rel)
    assert len(found.notes) == 1


def test_later_judges_only_fill_holes():
    judges = {
        "people": {"q": {"a": 0, "b": -1, "c": 2, "junk": -2}},
        "model": {"q": {"a": 2, "b": 1, "d": 0, "junk": -1}, "r": {"a": 2}},
        "spare": {"q": {"a": 2, "d": 2, "e": 1}},
    }
    with pytest.warns(Note) as notes:
        merged = raters.merge_qrels(judges, "first")
    assert merged.to_dict() == {
        "q": {"a": 0, "b": 1, "c": 2, "d": 0, "e": 1, "junk": -2},
        "r": {"a": 2},
    }
    assert [str(each.message) for each in notes] == [
        "model filled 3 pairs that people has not judged, 1 of them in 1 query that it lacks",
        "spare filled 1 pair that people has not judged",
        "3 pairs in conflict: each got the grade of the earliest qrels that have it",
    ]
