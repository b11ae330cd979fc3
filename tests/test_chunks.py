"""Chunks against evidence and answers, beside plain loops over characters and tokens."""

import json
import random
import unicodedata
from itertools import groupby

import numpy as np
import pandas as pd
import pytest

import ireval
from ireval import InputError, Note
from ireval.ranking.matching import _overlap

pytestmark = pytest.mark.filterwarnings("ignore::ireval.Note")
MEASURES = ["CharR", "CharP", "CharF1", "CharIoU", "Success@9", "RR", "P@9", "R@9"]
MEASURES += [f"{name}@2" for name in ("CharR", "CharP", "R")]


def by_definition(pieces, chunks, shared, whole):
    """Each piece and chunk is a set of characters, and `shared` gives those that count."""

    def at(cutoff):
        top = chunks[:cutoff]
        tp = len(set().union(*(shared(chunk, piece) for chunk in top for piece in pieces)))
        matches = [
            [0 < 2 * len(shared(chunk, own)) >= min(end - start, len(own)) for own in pieces]
            for chunk, (_, start, end) in zip(top, whole, strict=False)
        ]
        recall = sum(map(any, zip(*matches, strict=True))) / len(pieces)
        return tp, sum(map(len, top)), list(map(any, matches)), recall

    total, (tp, retrieved, hits, recall), (top_tp, top, _, top_recall) = (
        len(set().union(*pieces)),
        at(9),
        at(2),
    )
    return [
        *(tp / total, tp / (retrieved or 1), 2 * tp / (retrieved + total)),
        tp / (retrieved + total - tp),
        *(1 * any(hits), 1 / (hits.index(True) + 1) if any(hits) else 0, sum(hits) / 9, recall),
        *(top_tp / total, top_tp / (top or 1), top_recall),
    ]


def characters(doc, start, end):
    return frozenset((doc, place) for place in range(start, end))


def cut(spans, limit):
    for doc, start, end in spans:
        if limit is None or limit > 0:
            yield doc, start, end if limit is None else min(end, start + limit)
        limit = limit and limit - (end - start)


def random_spans(rng, most, longest, shortest):
    starts = [rng.randrange(200) for _ in range(most)]
    spans = [(rng.choice("aé:"), own, own + rng.randint(shortest, longest)) for own in starts]
    return rng.choices(spans, k=rng.randint(shortest > 0, most))


def records(spans):
    fields = "doc_id", "start", "end", "text"
    return {q: [dict(zip(fields, each, strict=False)) for each in own] for q, own in spans.items()}


def per_query(qrels, run, measures, **options):
    table = ireval.evaluate(qrels, run, measures, **options).per_query
    return {query: row.tolist() for query, row in table.iterrows()}


@pytest.mark.parametrize("limit", [None, 90])
@pytest.mark.parametrize("shape", ["dicts", "shuffled rows"])
def test_spans_against_sets_of_characters(shape, limit):
    rng = random.Random(0)
    evidence = {f"q{number}": random_spans(rng, 4, 60, 1) for number in range(300)}
    chunks = {query: random_spans(rng, 9, 80, 0) for query in [*evidence, "other"]}
    run = records(chunks)
    if shape == "shuffled rows":
        rows = [(q, *own, -rank) for q in chunks for rank, own in enumerate(chunks[q])]
        rng.shuffle(rows)
        run = pd.DataFrame(rows, columns=["query_id", "doc_id", "start", "end", "score"])
    found = per_query(records(evidence), run, MEASURES, match="spans", max_chars=limit)
    for query, spans in evidence.items():
        pieces = list({characters(*own) for own in spans})
        own = [characters(*each) for each in cut(chunks[query], limit)]
        expected = by_definition(pieces, own, frozenset.intersection, chunks[query])
        assert found[query] == pytest.approx(expected)


@pytest.mark.parametrize("limit", [None, 90])
def test_text_against_sets_of_characters(limit):
    """No character comes twice in these documents, so the text tells its offsets."""
    rng, starts = random.Random(1), {"a": 0x4E00, "é": 0x5E00, ":": 0x20000}

    def text(doc, start, end):
        return "".join(chr(starts[doc] + place) for place in range(start, end))

    def shared(chunk, piece):
        common = chunk & piece
        return common if common == piece or len(common) >= 20 else frozenset()

    evidence = {
        f"q{number}": [(doc, *random_spans(rng, 1, 70, 1)[0][1:]) for doc in rng.sample("aé:", 2)]
        for number in range(300)
    }
    chunks = {query: random_spans(rng, 9, 120, 0) for query in evidence}
    texts = [{q: [text(*own) for own in each[q]] for q in each} for each in (evidence, chunks)]
    found = per_query(*texts, MEASURES, match="text", max_chars=limit)
    for query, spans in evidence.items():
        own = [characters(*each) for each in cut(chunks[query], limit)]
        expected = by_definition([characters(*each) for each in spans], own, shared, chunks[query])
        assert found[query] == pytest.approx(expected)


def test_blanks_and_unicode_forms_do_not_matter():
    evidence, run = {"q": ["Un café\n au lait"]}, {"q": [" Un\u00a0cafe\u0301  au lait "]}
    assert ireval.evaluate(evidence, run, "CharIoU", match="text")["CharIoU"] == 1


def test_the_longest_overlap_in_repetitive_text():
    rng = random.Random(0)
    for _ in range(300):
        first, second = ("".join(rng.choices("ab", [15, 1], k=rng.randrange(20, 60))) for _ in "12")
        longest = max(
            size for size in range(60) if first.endswith(second[:size]) and size <= len(second)
        )
        assert max(_overlap(first, second), 19) == max(longest, 19)
    assert _overlap("b" + "a" * 100_000, "a" * 60_000 + "c" + "a" * 60_000) == 60_000


def tokens(text):
    found = []
    lowered = unicodedata.normalize("NFD", text).lower()
    for is_word, run in groupby(lowered, lambda each: unicodedata.category(each)[0] in "LNM"):
        own = "".join(run)
        found += [own] if is_word else [c for c in own if unicodedata.category(c)[0] not in "ZC"]
    return found


def test_answers_against_a_loop_over_tokens():
    rng = random.Random(0)
    parts = [
        "oak",
        "OAK",
        "é",
        "e\u0301",
        "É",
        "e",
        "k",
        "\u212a",
        "7",
        "_",
        ".",
        "日本",
        "Σ",
        "😀",
    ]
    parts += [" ", " ", " ", "\n", "\u200b", "\0"]

    def text(size):
        return "".join(rng.choices(parts, k=rng.randint(1, size)))

    def has(chunk, answer):
        words, wanted = tokens(chunk), tokens(answer)
        return any(words[place : place + len(wanted)] == wanted for place in range(len(words)))

    for _ in range(40):
        answers = {f"q{n}": [rng.choice(parts[:13]) + text(2) for _ in "12"] for n in range(20)}
        chunks = {query: [text(25) for _ in range(rng.randrange(7))] for query in answers}
        found = per_query(answers, chunks, ["Hits", "RR"], match="answers")
        for query, own in answers.items():
            hits = [any(has(chunk, answer) for answer in own) for chunk in chunks[query]]
            assert found[query] == [sum(hits), 1 / (hits.index(True) + 1) if any(hits) else 0]
        parts = [each for each in parts if each != "\u212a"]  # with it, no chunk is ruled out early


def test_a_cut_makes_no_match():
    evidence = records({"q": [("d", 100, 400)]})
    run = records({"q": [("d", 0, 99), ("d", 399, 900)]})
    assert ireval.evaluate(evidence, run, "RR", match="spans", max_chars=100)["RR"] == 0
    for text, value in ("a category", 0), ("a cat, too", 1), ("a cat", 1):
        found = ireval.evaluate({"q": ["cat"]}, {"q": [text]}, "RR", match="answers", max_chars=5)
        assert found["RR"] == value


def test_nodes_name_the_document_that_they_came_from():
    node = {"id_": "n1", "ref_doc_id": "d", "start_char_idx": 0, "end_char_idx": 5}
    evidence = [{"doc_id": "d", "start": 0, "end": 10}]
    log = [{"id": "q", "evidence": evidence, "source_nodes": [{"node": node, "score": 0.5}]}]
    assert ireval.evaluate(log, log, "CharR", match="spans")["CharR"] == 0.5


def test_the_known_values(data):
    folder = data / "chunks"
    for limit, rows in pd.read_table(folder / "expected.tsv").fillna(0).groupby("max_chars"):
        expected = rows.set_index(["run", "measure"])["value"]
        for match, error in [("spans", 1e-6), ("text", 0.005)][: 1 if limit else 2]:
            results = ireval.evaluate_all(
                folder / "evidence.jsonl",
                folder / "runs/{system}.jsonl.xz",
                rows["measure"].unique(),
                match=match,
                max_chars=int(limit) or None,
            )["evidence"]
            found = [results[run][measure] for run, measure in expected.index]
            assert found == pytest.approx(expected.tolist(), abs=error)


OAK, ELM = "The oak bears acorns in autumn.", "The elm resists water."
HITS = [
    {"id": "1", "title": "Elm", "text": ELM, "score": "8.5"},
    {"id": "2", "text": OAK, "score": "7"},
]
LOGS = {
    "ragas": {
        "user_input": "Which?",
        "retrieved_contexts": [ELM, OAK],
        "reference_contexts": [OAK],
        "response": "elm",
        "reference": "oak",
    },
    "older ragas": {
        "question": "Which?",
        "answer": "elm",
        "contexts": [ELM, OAK],
        "ground_truth": "oak",
    },
    "LlamaIndex": {"query": "Which?", "expected_texts": [OAK], "retrieved_texts": [ELM, OAK]},
    "DPR": {"question": "Which?", "answers": ["Oak", "yew"], "ctxs": HITS},
    "both nested": {"id": 7, "text": "Which?", "evidence": [{"text": OAK}], "chunks": HITS},
}


@pytest.mark.parametrize("extension", ["jsonl", "json", "csv", "parquet"])
@pytest.mark.parametrize(
    ("log", "match"),
    [
        *((name, "text") for name in ("ragas", "LlamaIndex", "both nested")),
        *((name, "answers") for name in ("ragas", "older ragas", "DPR")),
    ],
)
def test_one_file_is_both_the_qrels_and_the_run(tmp_path, log, match, extension):
    frame, path = pd.DataFrame([LOGS[log]]), tmp_path / f"log.{extension}"
    if "json" in extension:
        frame.to_json(path, orient="records", lines=extension == "jsonl")
    else:
        getattr(frame, f"to_{extension}")(path, index=False)
    for source in path, frame, {"0": LOGS[log]}:
        assert ireval.evaluate(source, source, "RR", match=match)["RR"] == 0.5


@pytest.mark.parametrize("match", ["text", "answers"])
def test_what_was_retrieved_is_never_taken_for_the_truth(match):
    log = [{"question": "Which?", "answer": "elm", "contexts": [ELM, OAK]}]
    with pytest.raises(InputError, match="text=NAME"):
        ireval.evaluate(log, log, "RR", match=match)


SPANS = records({"q": [("a", 0, 5)]})


@pytest.mark.parametrize(
    ("qrels", "run", "options", "message"),
    [
        (
            SPANS,
            records({"q": [("a", 5, 2)]}),
            {"match": "spans"},
            "end lies before the start: 5 to 2",
        ),
        (SPANS, records({"q": [("a", -1, 2)]}), {"match": "spans"}, "whole number of 0 or more"),
        (SPANS, records({"q": [("a", 0, 5, "café")]}), {"match": "spans"}, "not tokens or bytes"),
        (SPANS, {"q": [OAK]}, {"match": "spans"}, "start=NAME end=NAME doc_id=NAME"),
        (SPANS, ireval.read_run({"q": ["a"]}), {"match": "spans"}, "has no offsets"),
        ({"q": [OAK]}, SPANS, {"match": "text"}, "text=NAME"),
        ({"q": ["oak", " "]}, {"q": [OAK]}, {"match": "answers"}, "'q' has an empty answer"),
        (SPANS, SPANS, {"match": "spans", "measures": "nDCG@5"}, "ideal ranking"),
        ({"q": "oak"}, {"q": [OAK]}, {"match": "answers", "measures": "R@5"}, "alternatives"),
        (SPANS, SPANS, {"match": "spans", "exclude": {"q": ["a"]}}, "is for documents"),
        ({"q": ["a"]}, {"q": ["a"]}, {"measures": "CharR"}, "--match"),
        ({"q": ["a"]}, {"q": ["a"]}, {"max_chars": 5}, "--match"),
        ([{"query_id": "q", "doc_id": "a", "start": 5, "end": 9}], {"q": ["a"]}, {}, "--match"),
        ({"q": [OAK]}, {"q": [f"{ELM} {OAK}"]}, {}, "look like text.*--match"),
    ],
)
def test_bad_input(qrels, run, options, message):
    with pytest.raises(InputError, match=message):
        ireval.evaluate(qrels, run, **options)


EVIDENCE = records({f"q{n}": [("a", 100, 200), ("b", 0, 10 + n)] for n in range(12)})
RUNS = {
    "small": records(
        {query: [("a", 50 * n, 50 * n + 50) for n in range(1, 8)] for query in EVIDENCE}
    ),
    "large": records({query: [("a", 0, 1000)] for query in EVIDENCE}),
}


def test_unequal_contexts_are_noted_and_a_limit_reverses_the_choice():
    with pytest.warns(Note, match="1,000 characters a query, but at 100 for small.*--max-chars"):
        at_k = ireval.select(EVIDENCE, RUNS, "CharR@2", match="spans")
    at_size = ireval.select(EVIDENCE, RUNS, "CharR", match="spans", max_chars=150)
    assert (at_k.best, at_size.best) == ("large", "small")
    assert any("12 of 24 pieces of evidence" in note for note in at_size.notes)
    assert not any("--max-chars" in note for note in at_size.notes)
    with pytest.warns(Note, match="small: the chunks end before 400 characters in 12 of 12"):
        ireval.compare(EVIDENCE, RUNS, match="spans", max_chars=400)


def test_groups_weights_gates_and_saved_scores(tmp_path):
    design = {"weights": dict.fromkeys(EVIDENCE, 2), "groups": dict.fromkeys(EVIDENCE, "g")}
    options = {"baseline": "small", "fail_if_worse": 0.1}
    compared = ireval.compare(EVIDENCE, RUNS, match="spans", max_chars=150, **design, **options)
    assert len(compared.failures) == 2
    for name, limit in ("small", 150), ("large", 150), ("large", 400):
        results = ireval.evaluate_all(EVIDENCE, {name: RUNS[name]}, match="spans", max_chars=limit)
        results.save(tmp_path / f"{name}{limit}.json", details=True)
    saved = ireval.compare_scores(
        [tmp_path / "small150.json", tmp_path / "large150.json"], **options
    )
    assert saved.failures
    assert "cut after 150 characters" in " ".join(str(saved).split())
    with pytest.raises(InputError, match="max_chars"):
        ireval.compare_scores([tmp_path / "small150.json", tmp_path / "large400.json"])


def test_the_curve_is_the_recall_at_each_limit():
    curves = ireval.curves(EVIDENCE, RUNS, match="spans")
    for line, run in zip(ireval.plots.characters(curves).lines, RUNS.values(), strict=True):
        assert len(line.get_xdata()) > 1
        for limit, value in line.get_xydata():
            at_limit = ireval.evaluate(EVIDENCE, run, "CharR", match="spans", max_chars=int(limit))
            assert value == pytest.approx(at_limit["CharR"])


@pytest.mark.parametrize(
    ("match", "truth", "marked"),
    [
        ("text", OAK, f"<b>«{OAK}»"),
        ("answers", "bears  ACORNS", "<b>The oak «bears acorns» in autumn."),
    ],
)
def test_the_covered_part_is_marked(tmp_path, match, truth, marked):
    inputs = {"q": [truth]}, {"q": [ELM, f"<b>{OAK}"]}
    why = ireval.explain(*inputs, query="q", match=match)
    assert why.rankings["marked"].tolist() == [ELM, marked]
    assert why.rankings["grade"].tolist() == [0, 1]
    assert why.evidence["marked"].tolist() == [f"«{truth}»"]
    assert marked in str(why)
    assert ireval.check(*inputs, match=match).ok


def test_offsets_in_a_csv_file_allow_for_trimmed_cells(write):
    run = write("run.csv", "qid,doc_id,start,end,text,rank\nq,a,0,5, oak ,1\n")
    assert ireval.evaluate(SPANS, run, "CharR", match="spans")["CharR"] == 1


def test_spans_may_share_their_records_document(write):
    record = {
        "question": "q",
        "corpus_id": "a",
        "references": [{"start_index": 0, "end_index": 10}],
    }
    qrels = write("qrels.jsonl", json.dumps(record))
    assert ireval.evaluate(qrels, SPANS, "CharR", match="spans")["CharR"] == 0.5


BAD_FIRST = {"q": ["bad text", "good text"]}


def rr_by_text(qrels, run=BAD_FIRST, **options):
    return ireval.evaluate(qrels, run, "RR", match="text", **options)["RR"]


def test_a_set_of_texts_is_evidence_but_no_ranking():
    assert rr_by_text({"q": {"good text"}}) == 0.5
    with pytest.raises(InputError, match="holds sets, which have no order"):
        rr_by_text({"q": ["good text"]}, {"q": {"bad text", "good text"}})


def test_texts_may_have_fractions_as_grades_and_numpy_scores():
    qrels = {"q": {"good text": 0.5, "bad text": 0.0}}
    run = {"q": {"good text": np.float32(0.5), "bad text": np.float32(0.9)}}
    assert ireval.evaluate(qrels, run, "RR(rel=0.5)", match="text")["RR(rel=0.5)"] == 0.5


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [("is_relevant", "yes", "no"), ("verdict", "Relevant", "Not relevant"), ("score", 0.5, 0)],
)
def test_rejected_evidence_is_not_taken_as_relevant(write, name, good, bad):
    qrels = write("t.csv", f"query_id,text,{name}\nq,good text,{good}\nq,bad text,{bad}\n")
    with pytest.raises(InputError, match="relevance=NAME"):
        rr_by_text(qrels)
    assert rr_by_text(qrels, qrels_columns=f"relevance={name}", grades={good: 1, bad: 0}) == 0.5


def test_columns_in_order_are_all_that_is_read(write):
    run = write("t.csv", "query_id,text,rank,score\nq,good text,2,0.9\nq,bad text,1,0.1\n")
    qrels = {"q": ["good text"]}
    assert rr_by_text(qrels, run, run_columns="query_id text rank -") == 0.5
    with pytest.raises(InputError, match="name 3 columns, but there are 4"):
        rr_by_text(qrels, run, run_columns="query_id text rank")
    with pytest.raises(InputError, match="name rank twice"):
        rr_by_text(qrels, run, run_columns="query_id text rank rank")


@pytest.mark.parametrize(("name", "cell"), [("system", "bm25"), ("tags", "[1]")])
def test_cells_may_be_trimmed_beside_systems_and_lists(write, name, cell):
    run = write("t.csv", f"query_id,doc_id,start,end,text,rank,{name}\nq,d,0,5,abcd ,1,{cell}\n")
    qrels = [{"query_id": "q", "doc_id": "d", "start": 0, "end": 4}]
    assert ireval.evaluate(qrels, run, "CharP", match="spans")["CharP"] == 0.8


def test_a_measure_names_known_matches():
    with pytest.raises(InputError, match=r"each of matches must be one of .*, not 'txt'"):
        ireval.measure("Mine", matches="txt")


@pytest.mark.parametrize("options", [{"top": 3}, {"limit": 3, "query": "q"}])
def test_explain_tells_of_an_option_that_chunks_do_not_use(options):
    with pytest.warns(ireval.Note, match=f"{next(iter(options))} has no effect"):
        ireval.explain({"q": ["The oak."]}, {"q": ["An elm. The oak."]}, match="text", **options)
