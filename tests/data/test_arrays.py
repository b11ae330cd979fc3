"""Arrays and matrices score as the same run does in dicts."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import ndcg_score

import ireval
from ireval import InputError, Qrels, Run, evaluate
from ireval.data import from_arrays, rows
from ireval.measures.registry import DEFINITIONS

MEASURES = [each.example for each in DEFINITIONS.values() if "ids" in each.matches]
WAYS = [{}, {"order": "ascending"}, {"depth": 5}, {"ignore_self": True}]


def case(seed, named):
    """Grades, scores with many ties, and the ids of their rows and columns."""
    rng = np.random.default_rng(seed)
    grades = rng.choice([0, 0, 0, 0, 1, 2, 3, -1], (9, 31))
    grades[3] = 0
    scores = rng.integers(12, size=grades.shape) / 4
    scores[4] = rng.permutation(31)
    if not named:
        return grades, scores, {}
    docs = [f"d{n}" for n in rng.permutation(31)]
    return grades, scores, {"query_ids": docs[:9], "doc_ids": docs}


def as_dicts(values, keep, names):
    queries = names.get("query_ids", range(len(values)))
    docs = names.get("doc_ids", range(values.shape[1]))
    return {
        str(query): {str(docs[column]): values[row, column] for column in keep[row].nonzero()[0]}
        for row, query in enumerate(queries)
    }


def assert_same(actual, expected):
    """Each is qrels and a run. The qrels get a subtopic, so that every measure applies."""
    sides = [
        (ireval.read_qrels(ireval.read_qrels(qrels).to_pandas().assign(subtopic_id=1)), run)
        for qrels, run in (actual, expected)
    ]
    plain = ["AP", "nDCG@5", "RR"]
    for pair, measures, ways in [
        (sides, MEASURES, WAYS),
        ((actual, expected), plain, [{}, {"ties": "best"}, {"ties": "worst"}]),
    ]:
        for options in ways:
            own, other = (evaluate(*side, measures, **options) for side in pair)
            pd.testing.assert_frame_equal(own.per_query, other.per_query, check_exact=True)
            assert (own.coverage, own.notes) == (other.coverage, other.notes)


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    ("seed", "convert"),
    list(enumerate([np.asarray, np.float32, np.asfortranarray, np.uint8, np.ndarray.tolist])),
)
def test_a_matrix_scores_as_dicts(seed, convert, named, monkeypatch):
    monkeypatch.setattr(rows, "CELLS_AT_ONCE", [1 << 20, 100][seed % 2])
    monkeypatch.setattr(rows, "MAX_COUNTED", 2 if seed == 2 else 64)
    grades, scores, names = case(seed, named)
    scores = convert(scores)
    run = Run.from_matrix(scores, **names)
    expected = as_dicts(np.array(scores, float), np.ones_like(grades), names)
    judged = as_dicts(grades, grades != 0, names)
    assert_same((Qrels.from_matrix(grades, **names), run), (judged, expected))
    assert pickle.loads(pickle.dumps(run)).to_dict() == expected


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.coo_matrix, sparse.csc_array])
def test_top_k_arrays_score_as_dicts(kind, named, monkeypatch):
    monkeypatch.setattr(from_arrays, "PART_ROWS", 40)
    grades, scores, names = case(7, named)
    ids = np.argsort(-scores, axis=1)[:, :12]
    top = np.take_along_axis(scores, ids, axis=1)
    ids[0, 5:], top[0, 5:], ids[1] = -1, np.nan, -1
    kept = np.array([np.isin(np.arange(31), own) for own in ids])
    qrels = Qrels.from_matrix(kind(grades), **names)
    expected = as_dicts(grades, grades != 0, names), as_dicts(scores, kept, names)
    assert_same((qrels, Run.from_arrays(ids, top, **names)), expected)


def test_without_scores_the_position_is_the_rank():
    ids = np.array([[7, 8, 1], [4, 5, 1]])
    run = Run.from_arrays(ids)
    ids[:] = 0
    assert evaluate({0: {8: 1}, 1: {1: 1}}, run, "RR").per_query["RR"].tolist() == [1 / 2, 1 / 3]
    assert evaluate({"0": {"b": 1}}, Run.from_arrays([["a", "b"]]), "RR")["RR"] == 0.5
    assert evaluate({"0": {"07": 1, "8": 1}}, run, "RR")["RR"] == 0.5


def test_padding_among_text_and_the_labels_of_a_frame():
    run = Run.from_arrays([["a", "b"], ["c", -1]])
    assert evaluate({0: {"a": 1}, 1: {"c": 1}}, run, "SetP")["SetP"] == 0.75
    frame = pd.DataFrame([[1.0, 2.0]], index=[7], columns=[1, 0])
    assert (
        Run.from_matrix(frame).to_dict()
        == Qrels.from_matrix(frame).to_dict()
        == {"7": {"1": 1, "0": 2}}
    )


def test_distances_need_an_order():
    run = Run.from_arrays([[7, 8]], [[0.1, 0.9]])
    with pytest.raises(InputError, match="ascending"):
        evaluate({0: {7: 1}}, run, "RR")
    assert evaluate({0: {7: 1}}, run, "RR", order="ascending")["RR"] == 1


def test_ndcg_equals_scikit_learn():
    rng = np.random.default_rng(0)
    grades, scores = rng.integers(3, size=(20, 50)), rng.random((20, 50))
    result = evaluate(Qrels.from_matrix(grades), Run.from_matrix(scores), "nDCG@10")
    assert result["nDCG@10"] == pytest.approx(ndcg_score(grades, scores, k=10))


def test_a_mapped_matrix_is_never_copied(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "CELLS_AT_ONCE", 20_000)
    np.save(tmp_path / "scores.npy", np.random.default_rng(0).random((4000, 2000)))
    scores = np.load(tmp_path / "scores.npy", mmap_mode="r").T
    qrels = Qrels.from_matrix(sparse.eye_array(2000, 4000))
    expected = np.mean(1 / ((scores > scores.diagonal()[:, None]).sum(axis=1) + 1))
    tracemalloc.start()
    try:
        assert evaluate(qrels, Run.from_matrix(scores), "RR")["RR"] == pytest.approx(expected)
        assert tracemalloc.get_traced_memory()[1] < scores.nbytes / 3
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Run.from_arrays([1, 2]), r"shape queries × k, but have \(2,\)"),
        (lambda: Run.from_arrays([[1, 2], [3]]), "not an array"),
        (lambda: Run.from_arrays([[0.5, 0.2]], [[1, 2]]), "other way round"),
        (lambda: Run.from_arrays([[1, 2]], [[1.0]]), "shape"),
        (
            lambda: Run.from_arrays([[1, 2]], [[1, np.nan]]),
            "no number as the score of document '2'",
        ),
        (lambda: Run.from_arrays([[0, 2]], doc_ids=["a", "b"]), "id 2 is past doc_ids"),
        (lambda: Run.from_arrays([[0, -2]]), "negative"),
        (lambda: Run.from_arrays([[3, 0, 0]]), "'0' is ranked twice"),
        (lambda: Run.from_arrays([[0], [1]], query_ids=["a"]), "1 id for 2 rows"),
        (lambda: Run.from_arrays([[0], [1]], query_ids=[1, "1"]), "'1' twice"),
        (lambda: Run.from_matrix([[1, 2], [3, np.nan]]), "query '1' .* document '1'"),
        (lambda: Run.from_matrix([[1, 2]], doc_ids=[0.0, 1.0]), "text or an integer"),
        (lambda: Run.from_matrix([["a"]]), "numbers"),
        (lambda: Run.from_matrix(sparse.eye_array(2)), "toarray"),
        (lambda: Qrels.from_matrix([[0, 0]]), "no judgments"),
        (lambda: Qrels.from_matrix([[1, np.nan]]), "no number as the grade"),
        (lambda: Qrels.from_matrix(np.ones((2, 2, 2))), "shape"),
    ],
)
def test_faults_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
