"""The part of each piece of evidence that each chunk covers: all that depends on the match."""

from __future__ import annotations

import re
import unicodedata
from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ireval.data.ids import TextIds
from ireval.data.rows import Rows
from ireval.errors import InputError, quote
from ireval.ranking.judgments import Judgments
from ireval.util import arrow
from ireval.util import compute as pc
from ireval.util.arrays import Array, Ints, offsets, owners, ranges

LEAST_OVERLAP = 20  # characters, unless they are all of the evidence
DOCUMENT_BITS = 36
WORD, SIGN, BLANK = 0, 1, 2
KELVIN = "\u212a".encode()  # the one character outside ASCII that becomes a bare ASCII letter


class Covers(NamedTuple):
    """A chunk's `row` covers `length` characters of a `piece` from its `start`, at its own `at`."""

    row: Ints
    piece: Ints
    start: Ints
    length: Ints
    at: Ints

    @classmethod
    def of(cls, found: list[tuple[int, int, int, int, int]]) -> Covers:
        return cls(*np.array(found, dtype=np.int64).reshape(-1, 5).T)


class Matcher(ABC):
    """Each piece has a `length`, and a `place` on a line on which only shared characters meet."""

    lengths: Ints
    places: Ints

    def __init__(self, judgments: Judgments) -> None:
        self.pieces = judgments.qrels.pairs
        self.evidence = judgments.documents.where(judgments.documents.grade > 0)
        self._edges = offsets(np.append(self.evidence.count(), 0))

    def sizes(self, rows: Rows) -> Ints:
        """Each chunk's number of characters."""
        return arrow.to_numpy(pc.utf8_length(rows.docs.to_arrow())).astype(np.int64)

    def cut(self, rows: Rows, sizes: Ints) -> Rows:
        texts = list(map(self._start_of, rows.docs.to_list(), sizes.tolist()))
        return replace(rows, docs=TextIds(arrow.from_strings(texts)))

    def _start_of(self, text: str, size: int) -> str:
        return text[:size]

    @abstractmethod
    def covers(self, rows: Rows, numbers: Ints) -> tuple[Covers, Ints]:
        """What the chunks of these queries cover, and the length of each as it is counted."""

    @abstractmethod
    def shown(self, rows: Rows) -> list[str]:
        """Each row's text, as `covers` counts its characters."""

    def _of_queries(self, numbers: Ints) -> tuple[Ints, Ints]:
        """The pieces of these queries, and how many each has."""
        sizes = np.where(numbers < 0, 0, self._edges[numbers + 1] - self._edges[numbers])
        return self.evidence.pair[ranges(self._edges[numbers], sizes)], sizes

    def _by_query(self, rows: Rows, numbers: Ints) -> list[tuple[int, int, int]]:
        """Each piece of these queries, with the first row of its query and the row after it."""
        pieces, sizes = self._of_queries(numbers)
        columns = pieces, rows.edges[:-1].repeat(sizes), rows.edges[1:].repeat(sizes)
        return list(zip(*(each.tolist() for each in columns), strict=True))

    def _refuse_empty(self, texts: list[str], what: str, judgments: Judgments) -> None:
        if not all(texts):
            row = texts.index("")
            message = f"query {quote(self.pieces.pair(row)[0])} has an empty {what}"
            raise judgments.qrels.origin.error(message, int(self.pieces.lines[row]))


class Spans(Matcher):
    def __init__(self, judgments: Judgments) -> None:
        super().__init__(judgments)
        self.starts, self.ends = _offsets(self.pieces)
        self.docs = pc.replace_substring_regex(self.pieces.docs.to_arrow(), r":\d+-\d+$", "")
        self.lengths = self.ends - self.starts
        keys = owners(self.pieces.sizes) * len(self.pieces) + arrow.codes(self.docs)[1]
        self.places = (np.unique(keys, return_inverse=True)[1] << DOCUMENT_BITS) + self.starts

    def sizes(self, rows: Rows) -> Ints:
        starts, ends = _offsets(rows)
        return ends - starts

    def cut(self, rows: Rows, sizes: Ints) -> Rows:
        return replace(rows, ends=_offsets(rows)[0] + sizes)

    def covers(self, rows: Rows, numbers: Ints) -> tuple[Covers, Ints]:
        (starts, ends), (pieces, sizes) = _offsets(rows), self._of_queries(numbers)
        docs, codes = arrow.codes(arrow.take(self.docs, pieces))
        known = arrow.to_numpy(pc.index_in(rows.docs.to_arrow(), docs).fill_null(-1))
        keys = owners(sizes) * len(docs) + codes
        order, row = keys.argsort(kind="stable"), np.flatnonzero(known >= 0)
        wanted = owners(rows.sizes)[row] * len(docs) + known[row]
        first, last = (keys[order].searchsorted(wanted, side) for side in ("left", "right"))
        row, piece = row.repeat(last - first), pieces[order[ranges(first, last - first)]]
        start = np.maximum(starts[row], self.starts[piece])
        length = np.minimum(ends[row], self.ends[piece]) - start
        found = row, piece, start - self.starts[piece], length, start - starts[row]
        return Covers(*(each[length > 0] for each in found)), ends - starts

    def shown(self, rows: Rows) -> list[str]:
        texts = rows.texts.to_list() if rows.texts else [""] * len(rows)
        return [own[:size] for own, size in zip(texts, self.sizes(rows).tolist(), strict=True)]


class Text(Matcher):
    def __init__(self, judgments: Judgments) -> None:
        super().__init__(judgments)
        self.texts = self.shown(self.pieces)
        self._refuse_empty(self.texts, "piece of evidence", judgments)
        self.lengths = np.fromiter(map(len, self.texts), np.int64, len(self.texts))
        self.places = offsets(self.lengths)[:-1]

    def covers(self, rows: Rows, numbers: Ints) -> tuple[Covers, Ints]:
        chunks, found = self.shown(rows), []
        for piece, first, stop in self._by_query(rows, numbers):
            text = self.texts[piece]
            head = text[:LEAST_OVERLAP]
            for row, chunk in enumerate(chunks[first:stop], first):
                if head in chunk or chunk[:LEAST_OVERLAP] in text:
                    found += [(row, piece, *each) for each in _shared(text, chunk)]
        return Covers.of(found), np.fromiter(map(len, chunks), np.int64, len(chunks))

    def shown(self, rows: Rows) -> list[str]:
        return [unicodedata.normalize("NFC", " ".join(own.split())) for own in rows.docs.to_list()]


class Answers(Matcher):
    """An answer counts as one character, at the start of each chunk that has it."""

    def __init__(self, judgments: Judgments) -> None:
        super().__init__(judgments)
        answers = self.pieces.docs.to_list()
        self.tokens = tokenised(answers)
        self._refuse_empty([own.strip("\0") for own in self.tokens], "answer", judgments)
        self.keys = list(map(_key, self.tokens))
        self.lengths, self.places = np.ones(len(answers), np.int64), np.arange(len(answers))

    def _start_of(self, text: str, size: int) -> str:
        """A word that is cut through becomes blanks, since its start may spell an answer."""
        end = size
        while 0 < end < len(text) and _is_in_word(text[size]) and _is_in_word(text[end - 1]):
            end -= 1
        return text[:end].ljust(size)

    def covers(self, rows: Rows, numbers: Ints) -> tuple[Covers, Ints]:
        texts = rows.docs.to_arrow()
        edges, data = arrow.text_buffers(texts)
        lowered, bounds = data[edges[0] : edges[-1]].tobytes().lower(), (edges - edges[0]).tolist()
        chunks = [lowered[start:stop] for start, stop in pairwise(bounds)]
        # Tokenising is slow, so only the chunks that have a part of the answer go through it.
        has_kelvin = KELVIN[:1] in lowered and KELVIN in lowered
        keys = [b""] * len(self.keys) if has_kelvin else self.keys
        likely = [
            (row, piece)
            for piece, first, stop in self._by_query(rows, numbers)
            for row, chunk in enumerate(chunks[first:stop], first)
            if keys[piece] in chunk
        ]
        needed = list(dict.fromkeys(row for row, _ in likely))
        tokens = dict(zip(needed, tokenised([chunks[row].decode() for row in needed]), strict=True))
        found = [(row, own, 0, 1, 0) for row, own in likely if self.tokens[own] in tokens[row]]
        return Covers.of(found), self.sizes(rows)

    def shown(self, rows: Rows) -> list[str]:
        return [unicodedata.normalize("NFD", own) for own in rows.docs.to_list()]

    def place_in(self, text: str, piece: int) -> tuple[int, int]:
        """Where an answer stands in a chunk as it is shown."""
        words = r"[\s\W]*?".join(map(re.escape, self.tokens[piece].strip("\0").split("\0")))
        whole = re.search(rf"(?i)(?<![^\W_]){words}(?![^\W_])", text)
        found = whole or re.search(f"(?i){words}", text)
        return found.span() if found else (0, len(text))


MATCHERS: dict[str, type[Matcher]] = {"spans": Spans, "text": Text, "answers": Answers}


def _offsets(rows: Rows) -> tuple[Ints, Ints]:
    if rows.starts is None or rows.ends is None:
        raise InputError(
            "a loaded Run or Qrels has no offsets. With match='spans', give its file or records."
        )
    return rows.starts, rows.ends


def _shared(piece: str, chunk: str) -> list[tuple[int, int, int]]:
    """Each shared part's start in the piece, its length, and its start in the chunk."""
    if (at := chunk.find(piece)) >= 0:
        return [(0, len(piece), at)]
    if (start := piece.find(chunk)) >= 0:
        found = [(start, len(chunk), 0)]
    else:
        head, tail = _overlap(chunk, piece), _overlap(piece, chunk)
        found = [(0, head, len(chunk) - head), (len(piece) - tail, tail, 0)]
    return [each for each in found if each[1] >= LEAST_OVERLAP]


def _overlap(first: str, second: str) -> int:
    """The longest end of one text that starts another, if that may be long enough to count.

    Knuth, Morris and Pratt's failure function finds it in linear time, however they repeat.
    """
    start = first.find(second[:LEAST_OVERLAP], max(len(first) - len(second), 0))
    if start < 0:
        return 0
    text = [*second[: len(first) - start], None, *first[start:]]
    longest, size = [0] * len(text), 0
    for place in range(1, len(text)):
        while size and text[place] != text[size]:
            size = longest[size - 1]
        size += text[place] == text[size]
        longest[place] = size
    return size


def tokenised(texts: list[str]) -> list[str]:
    """Each text's tokens in lower case, with a NUL before each and after the last.

    After NFD, a token is a run of letters, digits and marks, or one other visible character.
    """
    plain = [unicodedata.normalize("NFD", text).lower() + " " for text in texts]
    points = np.frombuffer("".join(plain).encode("utf-32-le"), np.uint32)
    kinds = _kinds(points)
    is_word = kinds == WORD
    starts = kinds == SIGN
    starts[is_word & ~np.roll(is_word, 1)] = True
    ends = offsets(np.fromiter(map(len, plain), np.int64, len(plain)))[1:] - 1
    # Each character may have a NUL before it. Only the blank at each text's end is kept.
    kept = np.column_stack([starts, kinds != BLANK])
    kept[ends] = True
    marked = np.zeros((len(points), 2), np.uint32)
    marked[:, 1] = points
    return np.compress(kept.ravel(), marked).tobytes().decode("utf-32-le").split(" ")[:-1]


def _is_in_word(character: str) -> bool:
    return unicodedata.category(character)[0] in "LNM"


def _kinds(points: Array) -> Array:
    kinds = np.zeros(int(points.max(initial=0)) + 1, np.uint8)
    for point in {*range(min(128, len(kinds))), *np.unique(points[points >= 128]).tolist()}:
        category = unicodedata.category(chr(point))[0]
        kinds[point] = WORD if category in "LNM" else BLANK if category in "ZC" else SIGN
    return kinds.take(points)


def _key(tokens: str) -> bytes:
    """Bytes that any text with these tokens has, if only its ASCII is put in lower case."""
    bare = re.findall(r"[a-z0-9]+(?![^\x00-\x7f])", tokens)  # a letter before a mark may be joined
    return max(bare, key=len, default="").encode()
