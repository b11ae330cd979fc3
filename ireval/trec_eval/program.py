"""Reading, averaging and printing as trec_eval does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from ireval.data.qrels import QrelsData
from ireval.errors import InputError, check_choice, count, examples, note, quote
from ireval.evaluation import require_overlap
from ireval.loaders.qrels import load_qrels
from ireval.loaders.reading import TableReader
from ireval.loaders.roles import Layout
from ireval.loaders.run import RunStream
from ireval.options import checks_keywords
from ireval.options.scoring import QrelsOptions
from ireval.ranking import Judgments, Ranking
from ireval.ranking.step import Rules, rank
from ireval.sources.files import Block, open_file
from ireval.sources.records import Comments
from ireval.sources.spaced import Spaced, split
from ireval.trec_eval.catalogue import SUMMARY_ONLY, Catalogue, Line
from ireval.typing import FileSource, HashLines, QrelsSource, TrecEvalVersion, choices
from ireval.util.arrays import Floats, Ints

ROLES = {"query_id": 0, "doc_id": 2, "score": 4}


class _Tagged(Spaced):
    """A run that remembers the tag on its last line, which is trec_eval's `runid`."""

    tag = ""

    def blocks(self, comments: Comments) -> Iterator[Block]:
        for block in super().blocks(comments):
            # Step back from the block's end to its last line that is not blank or a comment.
            end = len(block.data)
            while end > 0:
                start = block.data.rfind(b"\n", 0, end - 1) + 1
                line, end = block.data[start:end], start
                fields = split(line.decode())
                if len(fields) > 5 and not comments.is_comment(line):
                    self.tag = fields[5]
                    break
            yield block


@checks_keywords()
def run(
    qrels: QrelsSource,
    results: FileSource,
    measures: str | Sequence[str] = (),
    *,
    version: TrecEvalVersion = 10,
    per_query: bool = False,
    complete: bool = False,
    summary: bool = True,
    judged_only: bool = False,
    rel: int = 1,
    depth: int | None = None,
    collection_size: int = 0,
) -> str:
    """Score a run, and return the text that trec_eval would print.

    Parameters
    ----------
    qrels : QrelsSource
        The judgments, in any form that `read_qrels` takes. Grades must be whole numbers.
    results : FileSource
        A run file with trec_eval's six columns.
    measures : str or sequence of str, optional
        Names as `-m` takes them, such as `map`, `P.5,10` or `all_trec`. By default, `official`.
    version : {9, 10}, default 10
        Whether to behave as trec_eval 9.0.8 or 10.0.
    per_query : bool, default False
        Also print each query's values (`-q`).
    complete : bool, default False
        Average over all queries in the qrels, even those that the run lacks (`-c`).
    summary : bool, default True
        Print the averages. False is `-n`.
    judged_only : bool, default False
        Drop unjudged documents from the rankings (`-J`).
    rel : int, default 1
        The lowest grade that counts as relevant (`-l`).
    depth : int, optional
        Keep only this many documents of each ranking (`-M`).
    collection_size : int, default 0
        The number of documents in the collection, which only `utility` uses (`-N`).

    Returns
    -------
    str
        A line for each value: the measure, the query or `all`, and the value, separated by tabs.

    References
    ----------
    trec_eval, by Chris Buckley and NIST: https://github.com/usnistgov/trec_eval

    Examples
    --------
    >>> from ireval import trec_eval
    >>> print(trec_eval.run("qrels/news.txt", "runs/news/bm25.txt", ["map", "P.10"]))
    map     all  0.6328
    P_10    all  0.5175
    """
    check_choice("version", version, choices(TrecEvalVersion))
    if rel < 0:
        raise InputError(f"the relevance level must be 0 or more, not {rel}")
    requests = [measures] if isinstance(measures, str) else measures
    lines = list(Catalogue(version, rel, collection_size).lines(requests))
    hash_lines: HashLines = "data" if version == 9 else "comment"  # comments came with version 10
    judgments = Judgments(_whole_grades(load_qrels(qrels, QrelsOptions(hash_lines=hash_lines))))
    table = _Tagged(open_file(results), [""] * 6, ragged=True)
    table.hash_lines = hash_lines
    stream = RunStream("run", table.origin, TableReader(table, Layout(ROLES), "run"), "error")
    (ranked,) = rank(
        stream, [(judgments, Rules("score", depth=depth, single_precision=version == 9))]
    )
    if version == 9 or not complete:
        require_overlap(ranked, table.origin.name)
    elif not len(ranked.present):
        note("the run has none of the judged queries, so each is scored as an empty ranking")
    ranking = ranked.ranking.judged_only() if judged_only else ranked.ranking

    everything, present = np.arange(judgments.size), np.sort(ranked.present)
    missing = np.setdiff1d(everything, present, assume_unique=True)
    if len(missing) and not complete:
        some = examples(judgments.ids[query] for query in missing)
        which = f"{count(len(missing), 'judged query')} ({some})"
        if version == 10:
            raise table.origin.error(
                f"the run lacks {which}. Give -c to score them 0, or --as 9 to skip them."
            )
        note(f"the run lacks {which}, which trec_eval 9 leaves out of the averages without -c")
    averaged = everything if complete else present
    values = {line.name: line.measure(ranking) for line in lines if line.measure}
    text = ""
    if per_query:
        text += _per_query(lines, values, ranking, averaged if version == 10 else present)
    if complete and version == 9:
        _zero_missing_queries(lines, values, missing)
    if complete and "num_rel" in values:
        # Under -c, both versions ignore the relevance level in this one total.
        values["num_rel"] = ranking.total_relevant(1).astype(np.float64)
    if summary:
        text += _summary(lines, values, averaged, table.tag)
    return text


def _summary(lines: list[Line], values: dict[str, Floats], averaged: Ints, tag: str) -> str:
    text = ""
    for line in lines:
        if line.measure:
            text += _template(line) % ("all", line.measure.aggregate(values[line.name][averaged]))
        elif line.family == "runid":
            text += f"{line.name:22}\tall\t{tag}\n"
    return text


def _whole_grades(qrels: QrelsData) -> QrelsData:
    qrels.require_one_grade()
    fractional = np.flatnonzero(qrels.grades % 1)
    if len(fractional):
        row = fractional[0]
        raise qrels.origin.error(
            f"trec_eval would cut the grade {quote(qrels.grades[row].item())} to a whole number. "
            "`ireval eval` takes fractional grades.",
            int(qrels.rows.lines[row]),
        )
    return qrels


def _zero_missing_queries(lines: list[Line], values: dict[str, Floats], missing: Ints) -> None:
    """Version 9 does not score a query that the run lacks: it only counts it in `num_q`."""
    for line in lines:
        if line.measure and line.family != "num_q":
            values[line.name][missing] = 0


def _template(line: Line) -> str:
    """A line of output, as a % format that takes the query and the value."""
    if line.family.startswith("num_"):
        value = "%d"
    elif line.measure:
        value = "%6.4f"
    else:
        value = "'%s'"
    return f"{line.name:22}".replace("%", "%%") + f"\t%s\t{value}\n"


def _per_query(lines: list[Line], values: dict[str, Floats], ranking: Ranking, shown: Ints) -> str:
    ids = [ranking.judgments.ids[query] for query in shown.tolist()]
    lines = [line for line in lines if line.family not in SUMMARY_ONLY]
    columns = [
        values[line.name][shown].tolist()
        if line.measure
        else _relstrings(ranking, line.length, shown)
        for line in lines
    ]
    # One format for all of a query's lines is much quicker than one for each line.
    template = "".join(map(_template, lines))
    rows = zip(*chain.from_iterable((ids, column) for column in columns), strict=True)
    return "".join(template % row for row in rows)


def _relstrings(ranking: Ranking, length: int, shown: Ints) -> list[str]:
    """The top grades as characters: - is unjudged, . is negative and > is above 9."""
    top = ranking.filled(length, np.nan).judged
    symbols = np.frombuffer(b".0123456789>-", np.uint8)  # grades -1 to 10, then unjudged
    index = np.where(np.isnan(top.grade), len(symbols) - 1, np.clip(top.grade, -1, 10) + 1)
    text = symbols[index.astype(np.int64)].tobytes().decode()
    ends, sizes = top.count().cumsum()[shown].tolist(), top.count()[shown].tolist()
    return [text[end - size : end] for end, size in zip(ends, sizes, strict=True)]
