"""Rankings of chunks: which match the evidence, and how many of its characters they cover."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ireval.data.batches import Batches, Trend, in_order
from ireval.data.rows import Rows
from ireval.ranking.documents import Documents
from ireval.ranking.judgments import Judgments
from ireval.ranking.matching import MATCHERS, Answers, Covers, Matcher
from ireval.ranking.step import Ranked, Rules, Ties, Ways
from ireval.ranking.structure import Context, Ranking
from ireval.util.arrays import Ints, changes, offsets, owners, ranges

WHOLE = 1 << 40  # more characters than any text has


class _Found(NamedTuple):
    """The chunks that get a rank, their lengths, what they cover, and what each lost to a cut."""

    rows: Rows
    numbers: Ints
    lengths: Ints
    covers: Covers
    lost: Ints | int


def matcher_of(judgments: Judgments, match: str) -> Matcher:
    return judgments.remember(match, lambda: MATCHERS[match](judgments))


def _find(rows: Rows, judgments: Judgments, rules: Rules) -> _Found:
    matcher, rows = matcher_of(judgments, rules.match), in_order(rows, rules.order, rules.depth)
    lost: Ints | int = 0
    if rules.max_chars is not None:
        sizes = matcher.sizes(rows)
        room = rules.max_chars - _before(rows, sizes)
        rows, sizes, room = rows.without(np.flatnonzero(room <= 0)), sizes[room > 0], room[room > 0]
        lost = np.maximum(sizes - room, 0)
        rows = matcher.cut(rows, sizes - lost)
    numbers = judgments.numbers(rows.queries)
    covers, lengths = matcher.covers(rows, numbers)
    return _Found(rows, numbers, lengths, covers, lost)


def _before(rows: Rows, lengths: Ints) -> Ints:
    """The characters above each chunk in its ranking."""
    totals = offsets(lengths)
    return totals[:-1] - totals[rows.edges[:-1]].repeat(rows.sizes)


def _matches(found: _Found, matcher: Matcher) -> tuple[Ints, Ints]:
    """The chunks and pieces that share at least half of the shorter one, in the chunks' order."""
    covers, size = found.covers, len(matcher.lengths)
    pairs, each = np.unique(covers.row * size + covers.piece, return_inverse=True)
    row, piece = np.divmod(pairs, size)
    # By its own length, the stub of a chunk would match on a single character.
    shorter = np.minimum((found.lengths + found.lost)[row], matcher.lengths[piece])
    is_match = 2 * np.bincount(each, covers.length, len(pairs)) >= shorter
    return row[is_match], piece[is_match]


def first_cover(starts: Ints, ends: Ints) -> tuple[Ints, Ints, Ints]:
    """Cut intervals where they meet. Each part's start, length, and the first interval with it."""
    points, places = np.unique(np.append(starts, ends), return_inverse=True)
    first, last = np.split(places, 2)
    parts = last - first
    owner = np.full(len(points), len(starts))
    np.minimum.at(owner, ranges(first, parts), owners(parts))
    used = np.flatnonzero(owner < len(starts))
    return points[used], points[used + 1] - points[used], owner[used]


class Batch(NamedTuple):
    """Tables with a row for each of their columns, whose first is the query's number."""

    queries: Ints  # its chunks, its characters before any cut, and those at each cutoff
    matches: Ints  # the rank, and the piece
    gains: Ints  # the rank, the characters above, and the evidence's that are new
    covered: Ints  # only the pieces
    others: list[str]


def rank_batch(rows: Rows, ways: Ways) -> list[Batch]:
    return [_ranked(rows, judgments, rules) for judgments, rules in ways]


def _ranked(rows: Rows, judgments: Judgments, rules: Rules) -> Batch:
    matcher, found = matcher_of(judgments, rules.match), _find(rows, judgments, rules)
    given = matcher.sizes(found.rows) if rules.max_chars else found.lengths
    rows, numbers, lengths, covers, _ = found
    edges, known = rows.edges, numbers >= 0

    def characters(sizes: Ints, cutoff: int | None) -> Ints:
        totals = offsets(sizes)
        return totals[edges[:-1] + np.minimum(rows.sizes, cutoff or len(rows))] - totals[edges[:-1]]

    def query_and_rank(row: Ints) -> tuple[Ints, Ints]:
        group = rows.group_of(row)
        return numbers[group], row - edges[group] + 1

    queries = [numbers, rows.sizes, characters(given, None)]
    queries += [characters(lengths, cutoff) for cutoff in rules.cutoffs]
    row, piece = _matches(found, matcher)
    covers = Covers(*np.array(covers)[:, covers.row.argsort(kind="stable")])
    starts = matcher.places[covers.piece] + covers.start
    start, length, own = first_cover(starts, starts + covers.length)
    above = _before(rows, lengths)[covers.row[own]] + covers.at[own] + start - starts[own]
    return Batch(
        np.array(queries)[:, known],
        np.array([*query_and_rank(row), piece]),
        np.array([*query_and_rank(covers.row[own]), above, length]),
        covers.piece,
        rows.queries.take(np.flatnonzero(~known)).to_list(),
    )


def combine(batches: Sequence[Batch], trend: Trend, judgments: Judgments, rules: Rules) -> Ranked:
    queries, matches, gains, covered = (
        np.hstack(own) for own in list(zip(*batches, strict=True))[:4]
    )
    matcher, size = matcher_of(judgments, rules.match), judgments.size
    totals = np.zeros((len(queries) - 1, size), dtype=np.int64)
    totals[:, queries[0]] = queries[1:]
    retrieved, given, *at_cutoffs = totals

    query, rank, piece = matches[:, np.lexsort((-judgments.grades[matches[2]], *matches[1::-1]))]
    matched = Documents(size, query, rank, judgments.grades[piece], piece)
    chunks = matched.where(changes(query) | changes(rank))
    pieces = matched.where(np.sort(np.unique(piece, return_index=True)[1]))

    evidence = matcher.evidence
    starts = matcher.places[evidence.pair]
    _, lengths, own = first_cover(starts, starts + matcher.lengths[evidence.pair])
    is_covered = np.isin(evidence.pair, covered)
    if rules.match == "answers":  # of which any one will do
        is_covered = np.isin(np.unique(evidence.query), chunks.query)
    context = Context(
        pieces,
        gains,
        np.bincount(evidence.query[own], lengths, size),
        dict(zip(rules.cutoffs, at_cutoffs, strict=True)),
        given,
        is_covered,
    )
    others = [each for batch in batches for each in batch.others]
    ranking = Ranking(judgments, retrieved, chunks, context)
    return Ranked(ranking, trend, queries[0], others, None, Counter(), None, Ties())


class Marked(NamedTuple):
    """A chunk or a piece of evidence. Every second one of its text's `parts` is covered."""

    label: str
    grade: float
    covered: int
    parts: list[str]


def marked(
    run: Batches, judgments: Judgments, rules: Rules, queries: list[str]
) -> dict[str, tuple[list[Marked], list[Marked]]]:
    """For each of these queries, its evidence and then its chunks."""
    matcher, rules = matcher_of(judgments, rules.match), rules.for_run(run)
    finds = run.map(lambda rows: _find(rows.only(queries), judgments, rules))[0]
    in_pieces: dict[int, list[tuple[int, int]]] = {}
    piece_grades, chunks = np.zeros(len(matcher.lengths)), {}
    for found in finds:
        texts = matcher.shown(found.rows)
        in_chunks: dict[int, list[tuple[int, int]]] = {}
        for row, piece, start, length, at in np.array(found.covers).T.tolist():
            inside, shared = (at, at + length), (start, start + length)
            if isinstance(matcher, Answers):
                inside, shared = matcher.place_in(texts[row], piece), (0, WHOLE)
            in_chunks.setdefault(row, []).append(inside)
            in_pieces.setdefault(piece, []).append(shared)
        grades, (row, piece) = np.zeros(len(texts)), _matches(found, matcher)
        np.maximum.at(grades, row, judgments.grades[piece])
        piece_grades[piece] = judgments.grades[piece]
        rows = found.rows
        for group, query in enumerate(rows.queries.to_list()):
            chunks[query] = [
                _marked(_label(rows, row), grades[row], texts[row], in_chunks.get(row, []))
                for row in range(rows.edges[group], rows.edges[group + 1])
            ]
    evidence: dict[str, list[Marked]] = {query: [] for query in queries}
    pieces = matcher.pieces
    wanted = np.flatnonzero(np.isin(pieces.query_of_each_row().to_pylist(), queries))
    for piece in wanted[judgments.grades[wanted] > 0].tolist():
        query, name = pieces.pair(piece)
        (text,) = matcher.shown(pieces.take(np.array([piece]), pieces.queries, np.ones(1, int)))
        label = "" if pieces.starts is None else name
        evidence[query].append(_marked(label, piece_grades[piece], text, in_pieces.get(piece, [])))
    return {query: (evidence[query], chunks.get(query, [])) for query in queries}


def _label(rows: Rows, row: int) -> str:
    if rows.starts is None or rows.ends is None:
        return ""
    return f"{rows.docs[row]}:{rows.starts[row]}-{rows.ends[row]}"


def _marked(label: str, grade: float, text: str, covered: list[tuple[int, int]]) -> Marked:
    edges = [0]
    for start, end in sorted(covered):
        if len(edges) > 1 and start <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += [start, end]
    parts = [text[start:end] for start, end in pairwise([*edges, WHOLE])]
    size = sum(map(len, parts[1::2])) if text else sum(edges[2::2]) - sum(edges[1::2])
    return Marked(label, float(grade), size, parts)


def abridged(parts: list[str], around: int = 60) -> list[str]:
    """A marked text with so many characters at each end of a part, or thrice that if covered."""
    kept = [around * (3 if place % 2 else 1) for place in range(len(parts))]
    return [
        part if len(part) <= 2 * size + 3 else f"{part[:size]} … {part[-size:]}"
        for part, size in zip(parts, kept, strict=True)
    ]
