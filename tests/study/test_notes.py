"""A note is said once."""

import warnings

import ireval

QRELS = {"1": {"a": 1}, "2": {"a": 0}, "3": {"a": 1}}
RUN = {"1": ["a"], "2": ["a"]}


def ranked(scores):
    return [("1", f"d{rank}", rank, score) for rank, score in enumerate(scores, 1)]


def test_an_evaluator_tells_of_the_qrels_once_and_of_each_run():
    evaluator = ireval.Evaluator(QRELS, "RR", queries=[1, 2, 3, 4], exclude=[("2", "b")])
    with warnings.catch_warnings(record=True, action="always") as caught:
        results = [evaluator(RUN), evaluator(RUN), evaluator.many([RUN])]
    told = [str(each.message).partition(": ")[2] for each in caught]
    assert [each[:22] for each in told] == [
        "1 query missing from t",
        "1 query without judgme",
        "1 query without a rele",
        *["1 query missing from t"] * 2,
    ]
    assert [len(each.notes) for each in results] == [3, 3, 3]


def test_runs_and_sets_share_a_note():
    sets = dict.fromkeys("xyz", QRELS)
    whole = RUN | {"3": ["a"]}
    runs = {"a": RUN, "b": {"x": RUN, "y": RUN, "z": whole}}
    assert ireval.evaluate_all(sets, runs, "RR").notes == [
        "2 runs ('a', 'b') on x and y; a on z: 1 query missing from the run, scored as empty: '3'",
        "2 runs ('a', 'b') on 3 sets ('x', 'y', 'z'): 1 query without a relevant document, "
        "scored 0: '2'",
    ]


def test_a_shared_note_drops_counts_that_differ():
    runs = {"a": ranked([5, 4, 3, 1, 2]), "b": ranked([6, 5, 4, 3, 1, 2])}
    columns = {"run_columns": "query_id doc_id rank score"}
    (note,) = ireval.overlap(runs, **columns).notes
    assert note.startswith("2 runs ('a', 'b'): the ranks disagree with the scores. ")
    assert "in 1 of 4 steps" in ireval.evaluate({"1": ["d1"]}, runs["a"], **columns).notes[0]


def test_the_deep_learning_table_has_four_notes(data):
    qrels, runs = data / "trec-dl/qrels/{set}.txt", data / "trec-dl/runs/{set}/{system}.txt.gz"
    notes = ireval.compare(qrels, runs, ["nDCG@10", "AP(rel=2)"], baseline="bm25").notes
    assert len(notes) == 4
    assert all("dl19" in note and "dl20" in note for note in notes)
