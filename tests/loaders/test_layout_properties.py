"""Synthetic tables with columns added, dropped, renamed and reordered are scored rightly or ask."""

import math
import random
import re
from dataclasses import dataclass
from itertools import count

import pytest

import ireval
from ireval import InputError

TABLES = 300
KNOWN_NAMES = {
    "query_id": ["query_id", "qid", "Query ID", "topic", "query-id"],
    "doc_id": ["doc_id", "docno", "pid", "corpus-id", "document"],
    "relevance": ["relevance", "label", "Grade", "rating", "score"],
    "score": ["score", "Score", "similarity"],
    "rank": ["rank", "Rank"],
}
OTHER_NAMES = {
    "query_id": ["search_key", "request", "topic_number"],
    "doc_id": ["url", "chunk_id", "sku"],
    "relevance": ["target", "y", "gold"],
    "score": ["logit", "bm25", "prediction"],
    "rank": ["position", "pos"],
}
ADDED = {
    "timestamp": lambda rng: rng.randrange(10**9, 2 * 10**9),
    "comment": lambda rng: rng.choice(["seen", "new", "checked"]),
    "length": lambda rng: rng.randrange(30, 3000),
    "seconds": lambda rng: round(rng.uniform(0, 9), 3),
    "split": lambda rng: "test",
}


@dataclass
class Table:
    kind: str
    columns: dict  # by what each truly holds
    names: list | None
    separator: str
    other: dict  # the run for qrels, and the qrels for a run
    expected: dict

    @property
    def text(self):
        rows = list(zip(*self.columns.values(), strict=True))
        if self.names:
            rows.insert(0, self.names)
        return "".join(self.separator.join(map(str, row)) + "\n" for row in rows)

    def __str__(self):
        return f"{self.kind} of {list(self.columns)}:\n{self.text[:150]}"

    def is_scored_rightly(self, path, columns=None):
        sources = (path, self.other) if self.kind == "qrels" else (self.other, path)
        result = ireval.evaluate(*sources, "nDCG", **{f"{self.kind}_columns": columns})
        return result["nDCG"] == pytest.approx(sum(self.expected.values()) / len(self.expected))


def ndcg(grades, ranking):
    def dcg(gains):
        return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))

    return dcg(grades.get(doc, 0) for doc in ranking) / dcg(sorted(grades.values(), reverse=True))


def collection(rng):
    """Qrels, and a run whose documents stand best first."""
    query_form, doc_form = rng.choice(["{}", "q{}"]), rng.choice(["{}", "d{}"])
    first, depth, top_grade = rng.choice([1, 301]), rng.choice([4, 8, 15]), rng.choice([1, 3])
    scale = rng.choice([1, 1000, 1000])
    qrels, run = {}, {}
    for query in range(first, first + rng.choice([2, 5, 8])):
        docs = [doc_form.format(doc) for doc in rng.sample(range(100, 9000), depth)]
        scores = sorted(rng.sample(range(20, 30000), depth), reverse=True)
        if scale > 1:
            scores = [score / scale for score in scores]
        judged = rng.sample(docs, depth - 1)
        grades = {doc: rng.randint(0, top_grade) for doc in judged} | {judged[0]: top_grade}
        qrels[query_form.format(query)] = grades
        run[query_form.format(query)] = dict(zip(docs, scores, strict=True))
    return qrels, run


def usual_columns(rng, kind, pairs):
    """TREC's columns, less some that can be done without."""
    rows = [
        (query, doc, rank, value)
        for query, own in pairs.items()
        for rank, (doc, value) in enumerate(own.items(), 1)
    ]
    queries, docs, ranks, values = zip(*rows, strict=True)
    columns = {"query_id": queries, "Q0": ["0" if kind == "qrels" else "Q0"] * len(rows)}
    columns["doc_id"] = docs
    if kind == "qrels":
        columns["relevance"] = values
        if set(values) == {1}:
            del columns["relevance"]
    else:
        columns |= {"rank": ranks, "score": values, "tag": ["mine"] * len(rows)}
        columns.pop(rng.choice(["rank", "score", None, None]), None)
    for name in "Q0", "tag":
        if rng.random() < 0.5:
            columns.pop(name, None)
    return columns


def generate(kind, has_header, seed):
    rng = random.Random(seed)
    qrels, run = collection(rng)
    if rng.random() < 0.15:
        qrels = {query: {doc: 1 for doc in own if own[doc]} for query, own in qrels.items()}
    columns = usual_columns(rng, kind, qrels if kind == "qrels" else run)
    order, length = list(columns), len(columns["doc_id"])
    for name in rng.sample([*ADDED, "index"], rng.choice([0, 0, 1, 2])):
        if name == "index":
            columns[name] = range(length)
            order.insert(0, name)
        else:
            columns[name] = [ADDED[name](rng) for _ in range(length)]
            order.insert(rng.choice([len(order), rng.randrange(len(order))]), name)
    if rng.random() < 0.4:
        order.insert(rng.randrange(len(order)), order.pop(rng.randrange(len(order))))
    elif rng.random() < 0.2:
        rng.shuffle(order)
    names = None
    if has_header:
        names = [
            rng.choice((OTHER_NAMES if rng.random() < 0.2 else KNOWN_NAMES).get(name, [name]))
            for name in order
        ]
    separator = rng.choice(",\t" if "Query ID" in (names or []) else ",\t ")
    expected = {query: ndcg(qrels[query], run[query]) for query in qrels}
    other = run if kind == "qrels" else qrels
    return Table(kind, {name: columns[name] for name in order}, names, separator, other, expected)


def is_undecidable(table):
    """Whether, with nothing to name them, other numbers stand where a usual layout has its own."""
    held = list(table.columns)
    has_marker = len(held) > 1 and {str(table.columns[held[1]][0])} <= {"0", "Q0"}
    if table.kind == "qrels":
        if len(held) == 4 and has_marker:
            return held[2:] != ["doc_id", "relevance"]
        return len(held) in (3, 4) and held[-1] == "seconds"
    if len(held) > 4 and has_marker:
        return held[2] != "doc_id" or held[4] not in ("score", "tag")
    return len(held) == 3 and held[2] == "seconds"


def outcome(table, path, columns=None):
    """Whether the score is right, or else the error's text."""
    try:
        return table.is_scored_rightly(path, columns)
    except InputError as error:
        return str(error)


def filled_in(table, error):
    """The one option that an error shows, as a user who knows the table would complete it."""
    if not (shown := re.search(r'-columns "([^"]+)"', error)):  # a usual layout that fails later
        assert not table.names
        return [role if role in KNOWN_NAMES else "-" for role in table.columns]
    form = shown[1]
    if "Fill in" not in error:  # the choice between a rank and a score
        return form if "rank" in table.columns else form.replace("rank", "score")
    places = dict(zip(table.columns, table.names or count(1), strict=False))
    if "score" not in places:
        form = form.replace("score=", "rank=")
    return re.sub(
        r"(\w+)=(NAME|NUMBER)", lambda role: f"{role[1]}={places.get(role[1], '-')}", form
    )


def tables(kind, has_header, write):
    for seed in range(TABLES):
        table = generate(kind, has_header, seed)
        if has_header or not is_undecidable(table):
            yield table, write("table.txt", table.text)


each_kind = pytest.mark.parametrize("kind", ["qrels", "run"])
with_and_without_header = pytest.mark.parametrize("has_header", [True, False])


@each_kind
@with_and_without_header
def test_a_table_is_scored_rightly_or_refused(write, kind, has_header):
    outcomes = [(table, outcome(table, path)) for table, path in tables(kind, has_header, write)]
    assert [str(table) for table, result in outcomes if result is False] == []
    assert sum(result is True for _, result in outcomes) > TABLES / 10


@each_kind
@with_and_without_header
def test_filling_in_the_option_gives_the_right_score_at_the_second_try(write, kind, has_header):
    misled, followed = [], 0
    for table, path in tables(kind, has_header, write):
        if isinstance(error := outcome(table, path), str):
            followed += 1
            result = outcome(table, path, filled_in(table, error))
            if result is not True:
                misled.append(f"{table}\n{error}\n{result}")
    assert not misled, "\n".join(misled[:3])
    assert followed > TABLES / 20
