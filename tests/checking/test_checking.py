"""What `check` and the notes say about ids, skipped lines and queries without judgments."""

from dataclasses import replace

import numpy as np
import pytest

import ireval
from ireval.measures.registry import DEFINITIONS

pytestmark = pytest.mark.filterwarnings("ignore::ireval.Note")


def problems(qrels, run=()):
    return {each.kind: each.message for each in ireval.check(qrels, run).problems}


def test_each_note_has_its_kind():
    found = problems({"a": {"d": 1}, "b": {"d": 0}}, {"a": ["x"], "c": ["d"]})
    kinds = {"missing query", "unjudged query", "query without relevant documents"}
    assert set(found) == kinds | {"nothing judged"}


def test_skipped_lines_are_counted_by_reason():
    qrels = ireval.read_qrels({"a": {"d": 1}})
    qrels._data.origin.unit = "line"
    for reason, lines in ("comment", 2), ("blank line", 1), ("comment", 1):
        qrels._data.origin.skip(reason, lines)
    notes = ireval.check(qrels).notes
    assert notes == ["qrels: 3 lines skipped: comment", "qrels: 1 line skipped: blank line"]


def test_ids_that_nearly_match():
    qrels = {"007": {"d": 1}, "q": {"Doc01": 1, "100": 1, "a": 1, "0042": 1}}
    found = problems(qrels, {"7": ["d"], "q": ["doc1", "10", "a", "A", "42"]})
    assert "the run has '7' and the qrels have '007'" in found["similar query id"]
    assert found["similar document id"].startswith("2 document ids would match")
    assert "similar query id" in problems({"Q1": {"d": 1}}, {"q1": ["d"]})


def own_id_notes(qrels, run, **options):
    notes = ireval.evaluate(qrels, run, "RR", **options).notes
    return [note for note in notes if "--ignore-self" in note]


@pytest.mark.parametrize("ranking", [["arg-a", "d"], {"d": 2.0, "arg-a": 1.0}])
def test_a_query_that_retrieves_itself(ranking):
    qrels, run = {"arg-a": {"d": 1}}, {"arg-a": ranking}
    assert own_id_notes(qrels, run)
    assert "--ignore-self" in problems(qrels, run)["own id"]
    assert not own_id_notes(qrels, run, ignore_self=True)
    assert not own_id_notes({"arg-a": {"arg-a": 1}}, run)


@pytest.mark.parametrize("size", [10, 30, 300])
def test_numbers_must_stand_first_more_often_than_by_chance(size):
    qrels = ireval.Qrels.from_matrix(np.roll(np.eye(size), 1, axis=1))
    for seed in range(20):
        scores = np.random.default_rng(seed).random((size, size))
        assert not own_id_notes(qrels, ireval.Run.from_matrix(scores))
    assert "may be chance" in problems(qrels, ireval.Run.from_matrix(scores))["own id"]
    similar = ireval.Run.from_matrix(scores + np.eye(size))
    assert own_id_notes(qrels, similar)[0].startswith(f"{size} queries")
    assert not own_id_notes(ireval.Qrels.from_matrix(np.eye(size)), similar)


def test_own_ids_in_a_large_array():
    queries = np.arange(2000)[:, np.newaxis]
    qrels = {str(query): {str(query + 1): 1} for query in range(2000)}
    assert own_id_notes(qrels, ireval.Run.from_arrays(queries + np.arange(5)))[0].startswith(
        "2,000"
    )
    assert not own_id_notes(qrels, ireval.Run.from_arrays(queries + np.arange(1, 5)))


@pytest.fixture(params=["a", "c", "e"])
def with_empty(request, write):
    """Qrels with a query that has no judgments, that query, and the same qrels without it."""
    empty = request.param
    lines = [
        f"{query} 1 x 2\n{query} 2 y 1\n{query} 1 z 0\n" for query in sorted(["b", "d", empty])
    ]
    data = ireval.read_qrels(write("qrels.txt", "".join(lines)))._data
    start = 3 * data.queries.index(empty)
    rows = data.rows.without(np.arange(start, start + 3))
    return ireval.Qrels(replace(data, rows=rows)), empty, ireval.Qrels(data.only(["b", "d"]))


def test_every_measure_on_a_query_without_judgments(with_empty):
    qrels, empty, others = with_empty
    run = {query: ["w", "z", "y", "x"] for query in ("b", "d", empty)}
    # One judged document that is neither relevant nor retrieved changes no measure.
    records = qrels.to_pandas().to_dict("records")
    records.append({"query_id": empty, "doc_id": "v", "relevance": 0, "subtopic_id": "1"})
    built_in = (each for each in DEFINITIONS.values() if each.is_built_in)
    for name in (each.example for each in built_in if "ids" in each.matches):
        values = ireval.evaluate(qrels, run, name).per_query
        assert values.equals(ireval.evaluate(records, run, name).per_query), name
        assert values.drop(empty).equals(ireval.evaluate(others, run, name).per_query), name
        alone = ireval.evaluate(qrels, run, name, queries=[empty]).per_query
        assert alone.equals(values.loc[[empty]]), name


def test_explain_and_compare_with_a_query_without_judgments(with_empty):
    qrels, empty, _ = with_empty
    good, bad = ({query: [doc] for query in ("b", "d", empty)} for doc in "xw")
    result = ireval.evaluate(qrels, good, "RR")
    assert result["RR"] == pytest.approx(2 / 3)
    assert result.notes == [f"1 query without a relevant document, scored 0: '{empty}'"]
    assert "For query 'b'" in ireval.evaluate(qrels, bad, "RR").notes[-1]
    runs = {"good": good, "bad": bad}
    assert ireval.compare(qrels, runs, "RR").means["value"].tolist() == pytest.approx([2 / 3, 0])
    for chosen in None, [empty]:
        explanation = ireval.explain(qrels, runs, query=empty, queries=chosen)
        assert explanation.queries["value"].tolist() == [0]
        assert empty in str(explanation)
