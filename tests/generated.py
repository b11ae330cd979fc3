"""Seeded qrels and runs with the awkward cases in them."""

import random


def case(seed, queries=8, grades=(-1, 0, 0, 0, 1, 1, 2, 3), ties=True, missing=True):
    """Nested dicts with ties, short and missing rankings, and a query with nothing relevant."""
    rng = random.Random(seed)
    qrels, run = {}, {}
    for number in range(queries):
        query, docs = f"q{rng.randrange(100)}-{number}", [f"d{n}" for n in range(40)]
        judged = rng.sample(docs, rng.randint(1, 25))
        qrels[query] = {doc: rng.choice(grades) if number != 1 else 0 for doc in judged}
        if number != 2 or not missing:
            ranked = rng.sample(docs, rng.choice([1, 3, 12, 35]))
            scores = rng.choices(range(6), k=35) if ties else rng.sample(range(999), 35)
            run[query] = {doc: score / 4 for doc, score in zip(ranked, scores, strict=False)}
    first = next(iter(qrels))
    qrels[first]["top"], run[first]["top"], run[first]["last"] = max(grades), 500.25, -1.0
    return qrels, run


def ranked(scores):
    """The convention: falling score, then falling id."""
    return sorted(scores, key=lambda doc: (scores[doc], doc), reverse=True)


def qrels_rows(qrels):
    return [(query, doc, grade) for query, docs in qrels.items() for doc, grade in docs.items()]


def run_rows(run):
    return [
        (query, doc, rank, scores[doc])
        for query, scores in run.items()
        for rank, doc in enumerate(ranked(scores), 1)
    ]


def qrels_text(qrels):
    return "".join(f"{q} 0 {doc} {grade}\n" for q, doc, grade in qrels_rows(qrels))


def run_text(run):
    return "".join(f"{q} Q0 {doc} {rank} {score} tag\n" for q, doc, rank, score in run_rows(run))


def by_subtopic(seed, queries=6):
    """Rows of query, subtopic, document and grade, and a run without ties."""
    rng = random.Random(seed)
    rows = [
        (f"q{query}", str(subtopic), f"d{doc}", rng.choice([0, 0, 1, 2]) if subtopic else 0)
        for query in range(queries)
        for subtopic in range(rng.randint(2, 6))
        for doc in rng.sample(range(30), 12)
    ]
    run = {
        f"q{query}": {f"d{doc}": -rank for rank, doc in enumerate(rng.sample(range(40), 25))}
        for query in range(queries)
    }
    return rows, run
