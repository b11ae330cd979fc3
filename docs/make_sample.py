"""Write the synthetic sample in qrels/, runs/ and docs/sample/: `python docs/make_sample.py`.

Each document has a true grade, and each system sees it through noise:

- bm25 is the baseline.
- bm25-tuned is as good as bm25, so their difference is noise.
- rerank has less noise: a clear gain.
- dense is as good as rerank, but it also reaches documents that the other three never do, and it
  had no part in the pool that was judged.
"""

import math
import random
from itertools import product
from pathlib import Path

SEED = 3
SETS = {"news": (101, 40), "forum": (201, 30)}  # the first query id, and the number of queries
COMMON, HIDDEN, DEPTH, POOL_DEPTH = 150, 60, 50, 15
POOLED = ("bm25", "bm25-tuned", "rerank")


def rankings(rng, prefix):
    """One query's true grades, and each system's ranking."""
    docs = [f"{prefix}{number:05}" for number in rng.sample(range(100_000), COMMON + HIDDEN)]
    density, difficulty = rng.uniform(0.04, 0.16), rng.uniform(0.8, 1.5)
    grades = {doc: rng.choice([1, 1, 2, 3]) if rng.random() < density else 0 for doc in docs}
    lexical = {doc: rng.gauss(0, 1) for doc in docs}

    def ranked(candidates, shared, own):
        scores = {
            doc: 10 + grades[doc] + difficulty * (shared * lexical[doc] + rng.gauss(0, own))
            for doc in candidates
        }
        return sorted(scores.items(), key=lambda pair: -pair[1])[:DEPTH]

    return grades, {
        "bm25": ranked(docs[:COMMON], 1, 0.3),
        "bm25-tuned": ranked(docs[:COMMON], 1, 0.3),
        "rerank": ranked(docs[:COMMON], 0.5, 0.5),
        "dense": ranked(docs, 0, 0.7),
    }


def second_judge(rng, lines):
    """The same pairs, with about one grade in five moved by a step."""
    for line in lines:
        *pair, grade = line.split()
        step = rng.choice([-1, 1]) * (rng.random() < 0.2)
        yield f"{' '.join(pair)} {min(max(int(grade) + step, 0), 3)}"


def mail(rng):
    """Two spam filters' labels and scores."""
    yield "id,sender,label,old,new,old_score,new_score"
    for number in range(300):
        is_spam = rng.random() < 0.3
        scores = [1 / (1 + math.exp(rng.gauss(1.5 - 3 * is_spam, noise))) for noise in (1.8, 1.0)]
        labels = ["spam" if each else "ham" for each in (is_spam, *(s >= 0.5 for s in scores))]
        yield f"m{number},s{rng.randrange(40)},{','.join(labels)},{scores[0]:.4f},{scores[1]:.4f}"


def votes(rng):
    """Four simulated raters, who skip some clips, and a classifier."""
    moods = ["calm", "glad", "sad", "angry"]
    yield "clip,r1,r2,r3,r4,model"
    for number in range(120):
        mood = rng.choice(moods)
        said = [
            mood if rng.random() < skill else rng.choice(moods)
            for skill in (0.85, 0.8, 0.8, 0.5, 0.7)
        ]
        given = [vote * (rng.random() > 0.1) for vote in said[:4]]
        yield f"c{number},{','.join(given)},{said[4]}"


def shop(rng):
    """A shop's ratings, search log and products, and its live engine beside a new one.

    The new one is better, except on garden queries, where it finds only what nobody has rated.
    """
    things = {
        "garden": "hose rake spade",
        "kitchen": "kettle pan jug",
        "lighting": "lamp bulb torch",
        "office": "desk chair shelf",
    }
    ratings, log, products = ["query,docid,rating"], ["query,category,searches"], ["doc_id,title"]
    live, new = ["query,doc_id,rank"], ["query,doc_id,rank"]
    for category, names in things.items():
        for thing, kind in product(names.split(), ["small", "large", "steel", "green"]):
            query = f"{kind} {thing}"
            log.append(f"{query},{category},{round(20 * rng.paretovariate(1.3))}")
            grades = {f"{len(products) + place:05}": rng.randrange(4) for place in range(12)}
            products += [f"{doc},{query.capitalize()} no. {int(doc)}" for doc in grades]
            rated, unrated = list(grades)[:7], list(grades)[7:]
            ratings += [f"{query},{doc},{grades[doc]}" for doc in rated]
            found = unrated if category == "garden" else rated
            for lines, docs, noise in (live, rated, 3), (new, found, 0.5):
                scores = {doc: rng.gauss(grades[doc], noise) for doc in docs}
                best = sorted(docs, key=scores.get, reverse=True)[:5]
                lines += [f"{query},{doc},{rank}" for rank, doc in enumerate(best, 1)]
    return {"ratings": ratings, "log": log, "products": products, "live": live, "new": new}


def chunks(rng):
    """The passage that answers each question, and the top 10 chunks of three sizes, as offsets.

    A chunk scores by its share of the passage, through noise. Other text dilutes that score.
    """
    docs, length = [f"doc{number}" for number in range(1, 7)], 8000
    files = {"evidence": ["query_id,doc_id,start,end"]}
    for query in range(1, 61):
        source, first = rng.choice(docs), rng.randrange(length - 400)
        last, difficulty = first + rng.randrange(100, 400), rng.uniform(0.3, 0.5)
        files["evidence"].append(f"q{query},{source},{first},{last}")
        for size in 250, 500, 2000:
            scores = {}
            for doc, start in product(docs, range(0, length, size)):
                shared = (doc == source) * max(min(last, start + size) - max(first, start), 0)
                likeness = shared / math.sqrt((last - first) * size)
                scores[doc, start] = likeness + rng.gauss(0, difficulty)
            best = sorted(scores, key=scores.get, reverse=True)[:10]
            files.setdefault(f"size-{size}", ["query_id,rank,doc_id,start,end"]).extend(
                f"q{query},{rank},{doc},{start},{start + size}"
                for rank, (doc, start) in enumerate(best, 1)
            )
    return files


def write_sample(folder):
    rng, files = random.Random(SEED), {}
    for name, (first, queries) in SETS.items():
        for query in range(first, first + queries):
            grades, runs = rankings(rng, name[0].upper())
            pool = sorted({doc for system in POOLED for doc, _ in runs[system][:POOL_DEPTH]})
            lines = [f"{query} 0 {doc} {grades[doc]}" for doc in pool]
            files.setdefault(f"qrels/{name}.txt", []).extend(lines)
            for system, ranking in runs.items():
                files.setdefault(f"runs/{name}/{system}.txt", []).extend(
                    f"{query} Q0 {doc} {rank} {score:.4f} {system}"
                    for rank, (doc, score) in enumerate(ranking, 1)
                )
    files["docs/sample/news-second-judge.txt"] = list(second_judge(rng, files["qrels/news.txt"]))
    files["docs/sample/mail.csv"], files["docs/sample/votes.csv"] = (
        list(mail(rng)),
        list(votes(rng)),
    )
    files |= {f"docs/sample/shop/{name}.csv": lines for name, lines in shop(rng).items()}
    files |= {f"docs/sample/chunks/{name}.csv": lines for name, lines in chunks(rng).items()}
    for path, lines in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text("\n".join(lines) + "\n", newline="\n")


if __name__ == "__main__":
    write_sample(Path(__file__).parent.parent)
