"""Reading qrels and runs to the end, and listing the problems instead of raising them."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar, Unpack

import numpy as np

from ireval.checking.result import Check, Problem
from ireval.data import Qrels
from ireval.data.batches import Batches, Trend, sort_key
from ireval.data.ids import Ids, TextIds
from ireval.data.qrels import QrelsData
from ireval.data.rows import Rows
from ireval.errors import InputError, count, quote
from ireval.evaluation import Scorer, cover, describe_own_ids
from ireval.loaders.qrels import checked_qrels, load_qrels, open_qrels
from ireval.loaders.reading import Reader
from ireval.loaders.resolve import loaded, named_qrels, systems
from ireval.loaders.run import RunStream, open_run
from ireval.options import checks_keywords
from ireval.options.scoring import ONLY_FOR_RUNS, ScoringKeywords, ScoringOptions, order_of
from ireval.ranking import Judgments
from ireval.ranking.step import Ranked, rank
from ireval.sources.files import EXAMPLES, Fault, Origin
from ireval.study.scoring import levels_by_set
from ireval.typing import QrelsSources, RunSources
from ireval.util import arrow
from ireval.util import compute as pc

Spellings = tuple[str, str]  # in the run and in the qrels

R = TypeVar("R")

QUOTES = "\"'\u2018\u2019\u201c\u201d"


def _normalised(ids: Ids) -> TextIds:
    """In one Unicode form and lower case, without quotes or leading zeros: `"D007"` is `d7`."""
    lower = pc.utf8_lower(pc.utf8_trim(pc.utf8_normalize(ids.to_arrow(), "NFD"), QUOTES))
    return TextIds(pc.replace_substring_regex(lower, r"(^|\D)0+(\d)", r"\1\2"))


def near_queries(ranked: Ranked) -> list[Spellings]:
    """The run's unjudged queries that resemble a judged query which it lacks."""
    judgments = ranked.ranking.judgments
    missing = [judgments.ids[i] for i in np.setdiff1d(np.arange(judgments.size), ranked.present)]
    if not missing or not ranked.others:
        return []
    in_qrels, in_run = (
        dict(zip(_normalised(TextIds(arrow.from_strings(ids))).to_list(), ids, strict=True))
        for ids in (missing, ranked.others)
    )
    return [(query, in_qrels[key]) for key, query in in_run.items() if key in in_qrels]


class NearDocuments:
    """Finds unjudged documents that resemble a judged one which their query does not retrieve."""

    def __init__(self, judgments: Judgments) -> None:
        self.judgments, self.docs = judgments, _normalised(judgments.docs)

    def find(self, rows: Rows) -> list[Spellings]:
        numbers = self.judgments.numbers(rows.queries)
        retrieved, judged = self.judgments.match(rows, numbers)
        rows = rows.without(judged)
        normalised = Rows(rows.queries, rows.sizes, _normalised(rows.docs), rows.lines)
        pairs, found = self.judgments.match(normalised, numbers, self.docs)
        is_missed = ~np.isin(pairs, retrieved)
        in_run, in_qrels = (
            rows.docs.take(found[is_missed]),
            self.judgments.docs.take(pairs[is_missed]),
        )
        return list(zip(in_run.to_list(), in_qrels.to_list(), strict=True))


def describe(near: Sequence[Spellings], noun: str) -> str:
    in_run, in_qrels = near[0]
    look_alike = unicodedata.normalize("NFD", in_run) == unicodedata.normalize("NFD", in_qrels)
    show = ascii if look_alike else quote
    return (
        f"{count(len(near), noun)} would match but for leading zeros, letter case, quotes or "
        f"Unicode normalisation: the run has {show(in_run)} and the qrels have {show(in_qrels)}"
    )


@checks_keywords(ScoringKeywords)
def check(qrels: QrelsSources, runs: RunSources = (), **options: Unpack[ScoringKeywords]) -> Check:
    """Show how qrels and runs are read, and list every problem with them at once.

    Parameters
    ----------
    qrels : source, list, pattern or dict
        One qrels or several, as `evaluate_all` takes them.
    runs : source, list, pattern or dict, optional
        One run or several, as `evaluate_all` takes them.
    **options
        Those of `evaluate`, except `weights`.

    Returns
    -------
    Check
        Its `ok` is the verdict. Bad qrels or runs raise no error here.

    Examples
    --------
    >>> import ireval
    >>> report = ireval.check({"q1": {"ash": 1}}, {"q1": {"ash": float("nan"), "elm": 0.5}})
    >>> report.ok, report.problems[0].kind
    (False, 'bad score')
    """
    chosen, sets = loaded(ScoringOptions(**options)), named_qrels(qrels)
    has_runs = not (isinstance(runs, tuple | list) and not runs)
    by_system = systems(runs, sets, chosen) if has_runs else {}
    if not has_runs:
        chosen.unused(ONLY_FOR_RUNS, "without runs")
    levels = levels_by_set(chosen.rel, sets)
    inputs, grades = [], Counter[float]()
    for name, source in sets.items():
        inputs.append(judged := _Input(name, "qrels"))
        scorer = None
        with judged.reading():
            read = _read_qrels(judged, source, chosen)
            values, counts = np.unique(read.grades, return_counts=True)
            grades.update(dict(zip(values.tolist(), counts.tolist(), strict=True)))
            scorer = _scorer(replace(read, conflict=None), chosen.but(rel=levels[name]))
            for message in scorer.exclusion_notes:
                judged.note("excluded pairs", message)
        for system, by_set in by_system.items():
            inputs.append(run := _Input(system if len(sets) == 1 else f"{system} on {name}", "run"))
            with run.reading():
                _read_run(run, open_run(by_set[name], system, chosen), scorer, chosen)
    problems = [problem for each in inputs for problem in each.problems]
    problems.sort(key=lambda problem: problem.severity != "error")
    return Check(
        problems,
        dict(sorted(grades.items())),
        [f"{each.name}: {each.message}" for each in problems if each.severity == "note"],
        chosen.settings(),
        [each.facts for each in inputs],
    )


def _scorer(qrels: QrelsData, options: ScoringOptions) -> Scorer:
    """A level needs a binary measure, against which it is then checked."""
    binary = "NumRelRet" if options.match == "ids" else "Hits"
    return Scorer(qrels, "NumRet" if options.rel is None else binary, options)


class _Input:
    """What has been found out about one qrels or run."""

    def __init__(self, name: str, kind: str) -> None:
        self.name = name
        self.facts: dict[str, Any] = {"name": name, "kind": kind}
        self.problems: list[Problem] = []
        self._faults: list[Fault] = []
        self.origin: Origin | None = None

    def watch(self, reader: Reader) -> None:
        """Have the reader list its bad rows, and go on."""
        reader.origin.faults, self.facts["read_as"] = self._faults, reader.description
        self.origin = reader.origin

    def note(self, kind: str, message: str) -> None:
        self.problems.append(Problem(self.name, "note", message, kind))

    def error(self, error: InputError, kind: str) -> None:
        self.problems.append(
            Problem(self.name, "error", str(error), error.kind or kind, error.line)
        )

    @contextmanager
    def reading(self) -> Iterator[None]:
        """List the bad rows, and then any error that ends the reading."""
        try:
            yield
        except InputError as error:
            self._list_faults()
            self.error(error, "unusable input")
        else:
            self._list_faults()
        if self.origin:
            for reason, rows in self.origin.skipped_by_reason().items():
                self.note("skipped line", f"{count(rows, self.origin.unit)} skipped: {reason}")

    def _list_faults(self) -> None:
        for kind in dict.fromkeys(fault.kind for fault in self._faults):
            own = [fault for fault in self._faults if fault.kind == kind]
            errors = [error for fault in own for error in fault.errors]
            for error in sorted(errors, key=lambda error: error.line or 0)[:EXAMPLES]:
                self.error(error, kind)
            if (total := sum(fault.rows for fault in own)) > EXAMPLES:
                self.error(InputError(f"{kind}: {total:,} in all"), kind)


def _read_qrels(found: _Input, source: Any, options: ScoringOptions) -> QrelsData:
    if isinstance(source, Qrels):
        qrels = load_qrels(source, options)
        found.origin = qrels.origin
    else:
        reader, about = open_qrels(source, options)
        found.watch(reader)
        qrels = checked_qrels(reader, about | {"name": found.name}, options.duplicates)
    found.facts.update(queries=len(qrels.rows.sizes), rows=len(qrels.rows))
    if qrels.merged:
        found.note("repeated judgment", f"{count(qrels.merged, 'repeated judgment')} merged")
    if qrels.conflict:
        message = f"only diversity measures can use these qrels: {qrels.conflict}"
        found.note("pair with two grades", message)
    if (top := qrels.grades.max()) <= 0:
        error = InputError(f"nothing is relevant: the highest grade is {top:g}")
        found.error(error, "nothing relevant")
    elif options.rel is None and np.any((qrels.grades > 0) & (qrels.grades < 1)):
        message = "some grades lie between 0 and 1, so binary measures need --rel"
        found.note("fractional grades", message)
    return qrels


def _read_run(
    found: _Input, opened: Batches, scorer: Scorer | None, options: ScoringOptions
) -> None:
    if isinstance(opened, RunStream):
        found.watch(opened.reader)
    near = NearDocuments(scorer.judgments) if scorer and options.match == "ids" else None
    order = order_of(options.order, opened.name)
    run = _Counted(opened, found.facts, order, near)
    if scorer is None:
        _, trend = run.map(len)
        trend.check(order, run)
        return
    (ranked,) = rank(run, [(scorer.judgments, scorer.rules)])
    if queries := near_queries(ranked):
        found.note("similar query id", describe(queries, "query id"))
    if run.near_documents:
        found.note("similar document id", describe(run.near_documents, "document id"))
    try:
        if about_order := ranked.trend.check(order, run):
            found.note("order", about_order)
    except InputError as error:  # the queries are still worth checking
        found.error(error, "order")
        ranked = ranked._replace(trend=Trend(True, True))
    coverage = scorer.score(run, ranked).coverage
    assert coverage
    found.facts["unjudged_at_10"] = 1 - coverage.counts()["judged_at_10"]
    _note_coverage(found, ranked, scorer)


def _note_coverage(found: _Input, ranked: Ranked, scorer: Scorer) -> None:
    _, notes = cover(ranked, scorer.measures, scorer.unjudged(ranked))
    notes |= scorer.about_limit(ranked)
    if ranked.own_ids and "own id" not in notes:
        notes["own id"] = (
            f"{describe_own_ids(ranked.own_ids, scorer.judgments.ids)}. Among numbers this may be "
            "chance. Use --ignore-self only if the queries are documents of the collection."
        )
    for kind, message in notes.items():
        found.note(kind, message)


class _Counted(Batches):
    """A run that counts its queries, rows and ties as it passes, and finds similar ids."""

    def __init__(
        self,
        run: Batches,
        facts: dict[str, Any],
        order: str | None,
        near: NearDocuments | None,
    ) -> None:
        self.name, self.origin = run.name, run.origin
        self.run, self.facts, self.order = run, facts, order
        self.near = near
        self.near_documents: list[Spellings] = []

    def map(self, work: Callable[[Rows], R]) -> tuple[list[R], Trend]:
        def examine(rows: Rows) -> tuple[R, tuple[int, int, int], list[Spellings]]:
            return work(rows), self._counts(rows), self.near.find(rows) if self.near else []

        done, trend = self.run.map(examine)
        self.near_documents = [each for _, _, near in done for each in near]
        queries, rows, tied = np.sum([counts for _, counts, _ in done], axis=0).tolist()
        self.facts.update(queries=queries, rows=rows, tied=tied / max(rows, 1))
        return [result for result, _, _ in done], trend

    def _counts(self, rows: Rows) -> tuple[int, int, int]:
        key = sort_key(rows, self.order)
        if (order := rows.order_by(key)) is not None:
            key = key[order]
        tied = int(np.count_nonzero((key[1:] == key[:-1]) & rows.joined))
        return len(rows.sizes), len(rows), tied
