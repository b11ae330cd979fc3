"""Synthetic qrels and runs, made from a seed and kept between runs of the benchmark."""

import json
from pathlib import Path

import numpy as np
import polars as pl
from xopen import xopen

SEED = 0
FIELDS = ["query", "q0", "doc", "rank", "score", "tag"]


def doc_ids(numbers, style):
    number = pl.lit(pl.Series(numbers))
    if style == "clueweb":
        parts = [(number // 10**6, 4), (number // 10**4 % 100, 2), (number % 10**4, 5)]
        text = pl.format(
            "clueweb12-{}wb-{}-{}", *(p.cast(pl.String).str.zfill(n) for p, n in parts)
        )
    elif style == "marco21":
        text = pl.format(
            "msmarco_v2.1_doc_{}_{}#{}_{}", number % 60, number * 211, number % 9, number * 457
        )
    else:
        text = number.cast(pl.String)
    return pl.select(text).to_series()


def frames(queries, depth, judged=2, style="plain", levels=0, first=0, system=0):
    """Qrels, and one system's run. With `levels`, a ranking has only that many distinct scores."""
    rng = np.random.default_rng([SEED, first])
    width = depth + judged
    docs = (rng.integers(8_841_823, size=(queries, 1)) + np.arange(width) * 104_729) % 8_841_823
    ids = np.arange(first, first + queries) * 137 + 1000
    # Most judged documents are near the top, and some are never retrieved.
    places = np.cumsum(rng.geometric(min(0.5, 4 * judged / width), (queries, judged)), axis=1) - 1
    places = np.minimum(places, depth + np.arange(judged))
    grades = rng.choice(4, (queries, judged), p=[0.6, 0.2, 0.13, 0.07])
    grades[:, 0] = 1
    judged_docs = doc_ids(np.take_along_axis(docs, places, 1).ravel(), style)
    qrels = pl.DataFrame(
        {"query": ids.repeat(judged), "zero": 0, "doc": judged_docs, "grade": grades.ravel()}
    )
    rng = np.random.default_rng([SEED, first, system])
    if system:
        docs = np.take_along_axis(
            docs, (np.arange(width) * rng.lognormal(0, 0.5, docs.shape)).argsort(), 1
        )
    scores = 30 - np.cumsum(rng.exponential(20 / depth, (queries, depth)), axis=1)
    ranks = np.tile(np.arange(depth), queries)
    columns = [
        ids.repeat(depth),
        "Q0",
        doc_ids(docs[:, :depth].ravel(), style),
        ranks + 1,
        (levels - ranks * levels // depth) * 1.0 if levels else scores.ravel(),
        "system",
    ]
    return qrels, pl.DataFrame(dict(zip(FIELDS, columns, strict=True)))


def nested(frame, value):
    groups = frame.group_by("query", maintain_order=True).agg("doc", value)
    return {str(q): dict(zip(docs, values, strict=True)) for q, docs, values in groups.iter_rows()}


def files(folder, queries, depth, layout="trec", **shape):
    """The paths of qrels and of a run in this layout."""
    name = "-".join(map(str, [queries, depth, layout, *(f"{k}{v}" for k, v in shape.items())]))
    extension = {"gzip": ".txt.gz", "json": ".json", "csv": ".csv"}.get(layout, ".txt")
    qrels_path, run_path = Path(folder, f"{name}.qrels"), Path(folder, name + extension)
    if qrels_path.exists():
        return qrels_path, run_path
    step, judged = max(1, 7_000_000 // depth), []
    with xopen(run_path, "wb", threads=0) as stream:
        for first in range(0, queries, step):
            qrels, run = frames(min(step, queries - first), depth, first=first, **shape)
            judged.append(qrels)
            stream.write(_text(run, layout).encode())
    pl.concat(judged).write_csv(qrels_path, separator=" ", include_header=False)
    return qrels_path, run_path


def _text(run, layout):
    if layout == "json":
        return json.dumps(nested(run.with_columns(pl.col("score").round(6)), "score"))
    if layout == "csv":
        return run.select(qid="query", docno="doc", rank="rank", score="score").write_csv(
            float_precision=6
        )
    if layout == "shuffled":
        run = run.sample(fraction=1, shuffle=True, seed=SEED)
    if layout == "aligned":
        run = run.with_columns(
            pl.col("query", "doc").cast(pl.String).str.pad_end(10),
            pl.col("rank").cast(pl.String).str.pad_start(5),
        )
    separator = "\t" if layout == "tabs" else " "
    return run.write_csv(
        separator=separator, include_header=False, float_precision=6, quote_style="never"
    )


def list_records(folder, queries, depth):
    """The path of JSON Lines with each query's relevant and retrieved ids, as in a RAG test set."""
    path = Path(folder, f"{queries}-{depth}-lists.jsonl")
    if not path.exists():
        qrels, run = frames(queries, depth)
        relevant = qrels.filter(pl.col("grade") > 0).group_by("query").agg(relevant_ids="doc")
        retrieved = run.group_by("query", maintain_order=True).agg(retrieved_ids="doc")
        records = retrieved.join(relevant, "query", maintain_order="left")
        records.cast({"query": pl.String}).rename({"query": "query_id"}).write_ndjson(path)
    return path


def system_table(folder, number, queries, depth, judged):
    """The paths of qrels, and of one CSV file with the runs of this number of systems."""
    name = f"{queries}-{depth}-judged{judged}-systems{number}"
    qrels_path, run_path = Path(folder, f"{name}.qrels"), Path(folder, f"{name}.csv")
    if not qrels_path.exists():
        runs = []
        for system in range(number):
            qrels, run = frames(queries, depth, judged, system=system)
            label = pl.lit(f"system{system}")
            runs.append(run.select(system=label, qid="query", docno="doc", score="score"))
        pl.concat(runs).write_csv(run_path, float_precision=6)
        qrels.write_csv(qrels_path, separator=" ", include_header=False)
    return qrels_path, run_path


def groups(folder, queries, number):
    """Each query's group. Every group has a query, and the rest follow a Zipf law."""
    shares = 1 / np.arange(1, number + 1)
    rest = np.random.default_rng(SEED).choice(number, queries - number, p=shares / shares.sum())
    table = {"query_id": np.arange(queries) * 137 + 1000, "set": np.append(np.arange(number), rest)}
    path = Path(folder, f"{queries}-in-{number}-groups.csv")
    pl.DataFrame(table).write_csv(path)
    return path


def table(folder, kind):
    """The path of 5 million predictions, or of a million items with ten votes each."""
    path, rng = Path(folder, f"{kind}.csv"), np.random.default_rng(SEED)
    if not path.exists():
        truth = rng.integers(5, size=5_000_000 if kind == "predictions" else 1_000_000)
        truth = truth if kind == "predictions" else truth.repeat(10)
        names, rows = pl.Series(["ash", "elm", "fir", "oak", "yew"]), np.arange(len(truth))
        said = names.gather(np.where(rng.random(len(truth)) < 0.7, truth, rng.permutation(truth)))
        if kind == "predictions":
            columns = {"label": names.gather(truth), "said": said, "score": rng.normal(truth == 0)}
        else:
            columns = {"item": rows // 10, "rater": (rows + rows // 10) % 50, "label": said}
        pl.DataFrame(columns).write_csv(path, float_precision=6)
    return path


def spans(folder, queries, depth):
    """Evidence and chunks by their offsets, as a record for each query."""
    paths = [Path(folder, f"spans-{queries}x{depth}-{kind}.jsonl") for kind in ("qrels", "run")]
    rng = np.random.default_rng(0)
    for path, key, size, length in (paths[0], "evidence", 2, 150), (paths[1], "chunks", depth, 800):
        if path.exists():
            continue
        docs, starts = (
            rng.integers(3, size=(queries, size)),
            rng.integers(9000, size=(queries, size)),
        )
        with path.open("w") as lines:
            for query in range(queries):
                own = [
                    {"doc_id": f"doc{query + doc}", "start": start, "end": start + length}
                    for doc, start in zip(docs[query].tolist(), starts[query].tolist(), strict=True)
                ]
                print(json.dumps({"query_id": f"q{query}", key: own}), file=lines)
    return paths


def passages(folder, queries, depth):
    """A log whose hits have 100 words each, with the relevant ids, answers and evidence."""
    path, rng = Path(folder, f"passages-{queries}x{depth}.jsonl"), np.random.default_rng(0)
    if path.exists():
        return path
    letters = list("abcdefghijklmnopqrstuvwxyz" * 20 + "éü")
    words = ["".join(rng.choice(letters, rng.integers(2, 10))) for _ in range(50_000)]
    words = np.array(
        [rng.choice([own, own.title(), f"{own},"], p=[0.8, 0.1, 0.1]) for own in words]
    )
    with path.open("w", encoding="utf-8") as lines:
        for query in range(queries):
            texts = words[(50_000 ** rng.random((depth, 100))).astype(int) - 1]
            answer = words[rng.integers(1000, 50_000, 2)]
            texts[rng.random(depth) < 0.1, 40:42] = answer
            hits = [
                {"id": f"d{query}-{rank}", "score": 90 - rank / 2, "text": " ".join(text)}
                for rank, text in enumerate(texts.tolist())
            ]
            sources = rng.choice(depth, 2, replace=False)
            record = {
                "query_id": f"q{query}",
                "relevant_ids": [hits[place]["id"] for place in sources],
                "answers": [" ".join(answer), words[rng.integers(1000, 50_000)]],
                "evidence": [" ".join(texts[place, 20:50]) for place in sources],
                "hits": hits,
            }
            print(json.dumps(record, ensure_ascii=False), file=lines)
    return path
