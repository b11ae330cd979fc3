"""Arrays beside each other: their rows, columns and padding."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import ireval
from ireval import InputError, Qrels, Run

DOCS, SEEN = ["ash", "elm", "oak"], csr_array([[1, 0, 0]])
QRELS = {"u": {"elm": 1}}


@pytest.mark.parametrize("docs", [DOCS, [7, 0, 1]])
def test_a_sparse_matrix_has_the_columns_of_the_run(docs):
    ids = {"query_ids": ["u"], "doc_ids": docs}
    qrels, judged = {"u": {docs[0]: 1, docs[1]: 1}}, Qrels.from_matrix([[0, 1, 0]], **ids)
    for run in Run.from_matrix([[3, 2, 1]], **ids), Run.from_arrays([[0, 1, 2]], **ids):
        with pytest.warns(ireval.Note, match="1 excluded judgment"):
            assert ireval.evaluate(qrels, run, "AP", exclude=SEEN)["AP"] == 1
        results = ireval.evaluate_all({"set": judged}, [run], "RR", exclude=SEEN)
        assert results["set"]["run"]["RR"] == 1
        assert ireval.Evaluator(judged, "RR", exclude=SEEN)(run)["RR"] == 1
        left = list(map(str, docs[1:]))
        assert list(run.without(SEEN)["u"]) == left
        assert list(ireval.fuse({"a": run, "b": run}, exclude=SEEN)["u"]) == left


def test_a_run_of_some_rows_keeps_their_numbers():
    run, seen = Run.from_arrays([[0, 1]], query_ids=[1]), csr_array([[0, 1], [1, 0]])
    assert ireval.evaluate({"1": {"1": 1}}, run, "RR", exclude=seen)["RR"] == 1


def test_a_sparse_matrix_that_does_not_fit_asks():
    run = Run.from_matrix([[3, 2, 1]], query_ids=["u"], doc_ids=DOCS)
    other = Run.from_matrix([[3, 2, 1]], query_ids=["u"], doc_ids=DOCS[::-1])
    with pytest.raises(InputError, match="not read with this run's"):
        ireval.evaluate_all(QRELS, {"a": run, "b": other}, exclude=SEEN)
    with pytest.raises(InputError, match="has 2 columns, but the run has 3 ids"):
        ireval.evaluate(QRELS, run, exclude=csr_array([[1, 0]]))
    with pytest.raises(InputError, match="has 3 columns, but the scores 2"):
        Run.from_matrix([[1, 2]]).without(SEEN)
    with pytest.raises(InputError, match="in another order"):
        Run.from_arrays([[0], [1]], query_ids=[1, 0]).without(csr_array([[1, 0], [0, 0]]))


@pytest.mark.parametrize(("doc", "number"), [("ash", "1 pair"), ("yew", "0 pairs")])
def test_the_caption_counts_the_pairs_removed(doc, number):
    result = ireval.evaluate(QRELS, {"u": DOCS}, "RR", exclude={"u": [doc, "fir"]})
    words = f"with {number} excluded from the run and 0 from the qrels."
    assert words in " ".join(str(result).split())


def test_matrices_of_different_widths():
    qrels = Qrels.from_matrix([[0, 1]])
    with pytest.raises(InputError, match="3 columns, but the qrels 2"):
        ireval.evaluate(qrels, Run.from_matrix([[3, 2, 1]]))
    assert ireval.evaluate(qrels, Run.from_matrix([[3, 2, 1]], doc_ids=range(3)), "RR")["RR"] == 0.5


def test_frames_whose_indexes_differ():
    ids = pd.DataFrame([["a", "b"], ["c", "d"]], index=["t", "u"])
    scores = pd.DataFrame([[4, 3], [2, 1]], index=["u", "t"])
    with pytest.raises(InputError, match="indexes differ"):
        Run.from_arrays(ids, scores)
    assert Run.from_arrays(ids, scores.loc[ids.index])["t"] == {"a": 2, "b": 1}


@pytest.mark.parametrize("kind", [np.uint32, np.uint64, str, np.dtypes.StringDType(), object])
def test_padding_after_a_cast(kind):
    ids = np.array([[5, -1, -1]]).astype(kind)
    for source in ids, ids.astype(str).tolist() if kind is object else ids:
        assert Run.from_arrays(source, [[2, 0, 0]])["0"] == {"5": 2}


def test_the_highest_id_of_a_narrow_type_is_a_document():
    assert list(Run.from_arrays(np.array([[255, 1]], np.uint8))["0"]) == ["255", "1"]
