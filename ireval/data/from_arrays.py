"""Checked rows from the arrays that vector indexes and recommenders produce."""

from __future__ import annotations

from typing import Any

import numpy as np

from ireval.data.batches import Trend
from ireval.data.ids import HashedIds, Ids, IntegerIds, ids_of
from ireval.data.pairs import HashIndex
from ireval.data.rows import CELLS_AT_ONCE, Axes, Matrix, Rows
from ireval.errors import InputError, count, quote
from ireval.sources.cells import from_arrow, from_list, from_sequence, is_pandas
from ireval.sources.files import Origin
from ireval.sources.table import PART_ROWS
from ireval.util import arrow
from ireval.util.arrays import Array
from ireval.util.threads import in_threads

PADDING = -1


def top_k_batches(
    ids: Any, scores: Any, query_ids: Any, doc_ids: Any, origin: Origin
) -> tuple[tuple[Rows, ...], Trend, Axes]:
    """The rankings in an array of queries × k, without their padding."""
    if is_pandas(ids) and is_pandas(scores) and not ids.index.equals(scores.index):
        raise origin.error(
            "the ids and the scores are frames whose indexes differ. Give scores.loc[ids.index] to "
            "pair their rows by label, or scores.to_numpy() to pair them by position."
        )
    query_ids, _ = _from_frame(ids, query_ids, None)
    ids = _two_dimensional(ids, "ids", "queries × k", origin)
    if ids.dtype.kind not in ("iuUOT" if doc_ids is None else "iu"):
        raise origin.error(
            f"the ids must be integers, but they are {ids.dtype}. The ids come first, then the "
            "scores; faiss returns them the other way round."
        )
    if scores is not None:
        scores = _numbers(_two_dimensional(scores, "scores", "queries × k", origin), origin)
        if scores.shape != ids.shape:
            raise origin.error(f"the ids have shape {ids.shape}, but the scores {scores.shape}")
    queries = _labels(query_ids, len(ids), "query_ids", "row", origin)
    names = None if doc_ids is None else _as_ids(doc_ids, "doc_ids", origin)
    step = max(1, PART_ROWS // ids.shape[1])

    places = np.tile(np.arange(1, ids.shape[1] + 1, dtype=np.int32), min(step, len(ids)))

    def batch(start: int) -> tuple[Rows, Trend]:
        block = ids[start : start + step]
        own = queries.slice(start, start + len(block))
        is_kept = ~_is_padding(block)
        kept: Any = slice(None)
        sizes = np.full(len(block), block.shape[1])
        if not is_kept.all():
            kept, sizes = is_kept.ravel(), is_kept.sum(axis=1)
        values = None if scores is None else scores[start : start + step].ravel()[kept]
        rows = Rows(
            own,
            sizes,
            _documents(block.flatten()[kept], names, origin),
            np.broadcast_to(0, int(sizes.sum())),
            None if values is None else values.astype(np.result_type(values, np.float32)),
            places[: block.size][kept],
        )
        if rows.values is not None and np.isnan(rows.values).any():
            raise _not_a_number("score", *rows.pair(int(np.isnan(rows.values).argmax())), origin)
        if len(repeated := rows.repeats[0]):
            query, doc = rows.pair(int(repeated[0]))
            raise origin.error(
                f"document {quote(doc)} is ranked twice for query {quote(query)}. "
                f"Fill a short ranking with {PADDING}."
            )
        return rows, Trend.of(rows)

    batches, trends = zip(*in_threads(batch, range(0, len(ids), step)), strict=True)
    return batches, Trend.total(list(trends)), Axes(None if query_ids is None else queries, names)


def _is_padding(ids: Array) -> Array:
    """Where -1 is, also after a cast to text or to an unsigned type."""
    if ids.dtype.kind == "i":
        return np.asarray(ids == PADDING)
    if ids.dtype.kind == "u":
        # The highest value of a narrower type may well be a document.
        return np.asarray(ids == (np.iinfo(ids.dtype).max if ids.itemsize >= 4 else PADDING))
    is_text = np.asarray(ids == str(PADDING))
    return is_text | (ids == PADDING) if ids.dtype.kind == "O" else is_text


def score_matrix(scores: Any, query_ids: Any, doc_ids: Any, origin: Origin) -> tuple[Matrix, Axes]:
    """An array of queries × documents, which is not copied."""
    if hasattr(scores, "tocsr"):
        raise origin.error(
            "a sparse matrix leaves open whether an absent score is 0 or not retrieved. Give "
            "toarray() for the first, or (query, document, score) rows for the second."
        )
    query_ids, doc_ids = _from_frame(scores, query_ids, doc_ids)
    scores = _numbers(_two_dimensional(scores, "scores", "queries × documents", origin), origin)
    matrix = Matrix(
        scores,
        _labels(query_ids, scores.shape[0], "query_ids", "row", origin),
        _labels(doc_ids, scores.shape[1], "doc_ids", "column", origin),
    )
    if np.isnan(scores.min()):
        row = int(np.isnan(scores.min(axis=1)).argmax())
        column = int(np.isnan(scores[row]).argmax())
        raise _not_a_number("score", matrix.queries[row], matrix.docs[column], origin)
    return matrix, Axes(
        None if query_ids is None else matrix.queries,
        None if doc_ids is None else matrix.docs,
        scores.shape[1],
    )


def judged_cells(grades: Any, query_ids: Any, doc_ids: Any, origin: Origin) -> tuple[Rows, Axes]:
    """The cells that are not 0, of a dense or sparse matrix of queries × documents."""
    query_ids, doc_ids = _from_frame(grades, query_ids, doc_ids)
    if hasattr(grades, "tocsr"):
        if grades.ndim != 2:
            raise _wrong_shape("grades", "queries × documents", grades.shape, origin)
        grades = _numbers(grades.tocsr(copy=True), origin)
        grades.sum_duplicates()
        grades.eliminate_zeros()
        sizes, columns, values = np.diff(grades.indptr), grades.indices, grades.data
    else:
        grades = _numbers(_two_dimensional(grades, "grades", "queries × documents", origin), origin)
        step = max(1, CELLS_AT_ONCE // grades.shape[1])
        cells = [
            np.flatnonzero(grades[start : start + step] != 0) + start * grades.shape[1]
            for start in range(0, len(grades), step)
        ]
        query, columns = np.divmod(np.concatenate(cells), grades.shape[1])
        sizes, values = np.bincount(query, minlength=len(grades)), grades[query, columns]
    if not len(values):
        raise origin.error("there are no judgments: every grade is 0")
    height, width = grades.shape
    names = None if doc_ids is None else _labels(doc_ids, width, "doc_ids", "column", origin)
    docs = IntegerIds(columns.astype(np.int64)) if names is None else names.take(columns)
    queries = _labels(query_ids, height, "query_ids", "row", origin)
    judged = sizes.nonzero()[0]
    rows = Rows(
        queries.take(judged),
        sizes[judged].astype(np.int64),
        docs,
        np.arange(1, len(values) + 1),
        values.astype(np.float64),
    )
    if not np.isfinite(values).all():
        raise _not_a_number("grade", *rows.pair(int(np.isfinite(values).argmin())), origin)
    return rows, Axes(None if query_ids is None else queries, names, width)


def _from_frame(matrix: Any, query_ids: Any, doc_ids: Any) -> tuple[Any, Any]:
    """A pandas frame brings ids of its own."""
    if not is_pandas(matrix):
        return query_ids, doc_ids
    return (
        matrix.index if query_ids is None else query_ids,
        matrix.columns if doc_ids is None else doc_ids,
    )


def _two_dimensional(values: Any, what: str, shape: str, origin: Origin) -> Array:
    try:
        # A tensor that tracks gradients does not convert until it is detached.
        array = np.asarray(values.detach() if hasattr(values, "detach") else values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise origin.error(f"the {what} are not an array of {shape}: {error}") from None
    if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
        array = np.asarray(values, dtype=object)  # or the padding would become the text "-1"
    if array.ndim != 2 or not array.size:
        raise _wrong_shape(what, shape, array.shape, origin)
    if np.ma.is_masked(values):
        raise origin.error(f"the {what} have masked cells. Say what these hold, with filled().")
    return array


def _wrong_shape(what: str, wanted: str, found: tuple[int, ...], origin: Origin) -> InputError:
    return origin.error(f"the {what} must have the shape {wanted}, but have {found}")


def _numbers(matrix: Any, origin: Origin) -> Any:
    if matrix.dtype.kind not in "biuf":
        raise origin.error(f"expected an array of numbers, but found one of {matrix.dtype}")
    return matrix


def _not_a_number(what: str, query: str, doc: str, origin: Origin) -> InputError:
    return origin.error(
        f"query {quote(query)} has no number as the {what} of document {quote(doc)}"
    )


def _as_ids(values: Any, option: str, origin: Origin) -> HashedIds:
    what = "query id" if option == "query_ids" else "document id"
    return ids_of(from_arrow(from_sequence(values, option)), what, origin)


def _labels(values: Any, size: int, option: str, axis: str, origin: Origin) -> HashedIds:
    """An id for each row or column: the given ones, or else their numbers."""
    if values is None:
        return IntegerIds(np.arange(size))
    ids = _as_ids(values, option, origin)
    if len(ids) != size:
        raise origin.error(f"{option} has {count(len(ids), 'id')} for {count(size, axis)}")
    if len(repeated := HashIndex.of(ids).repeats()[0]):
        raise origin.error(f"{option} has {quote(ids[int(repeated[0])])} twice")
    return ids


def _documents(ids: Array, names: Ids | None, origin: Origin) -> Ids:
    if ids.dtype.kind not in "iu":
        return ids_of(from_list(ids.tolist(), "document id", origin), "document id", origin)
    if (lowest := int(ids.min(initial=0))) < 0:
        raise origin.error(f"the id {lowest} is negative. Only {PADDING} is, for padding.")
    if names is None:
        return ids_of(arrow.from_numpy(ids), "document id", origin)
    if len(ids) and (highest := int(ids.max())) >= len(names):
        raise origin.error(f"the id {highest} is past doc_ids, which has {count(len(names), 'id')}")
    return names.take(ids)
