"""One run against one qrels: the value of each query, coverage and notes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ireval.data.batches import LARGEST_USUAL_GRADE, Batches, RunData, Trend
from ireval.data.qrels import QrelsData
from ireval.errors import InputError, count, examples, note, quote
from ireval.loaders.qrels import notes_on
from ireval.loaders.resolve import loaded
from ireval.loaders.roles import MATCH, SWAPPED, are_passages
from ireval.loaders.run import open_run
from ireval.measures import Measure, parse_measures
from ireval.options.scoring import ScoringOptions
from ireval.ranking import Judgments
from ireval.ranking.exclusions import OwnIds, unmatched_notes, without_excluded
from ireval.ranking.step import Ranked, Rules, rank
from ireval.util.arrays import Array, Bools, Floats, Ints

JUDGED_DEPTH = 10
ABOUT_QRELS = ("query without relevant documents", "relevance level", "gains")  # kinds of note

SAMPLE = 500
MANY_GRADES = 20

DEFAULT_MEASURES = ("nDCG@10", "AP", "RR", "P@10", "R@100")
FOR_CHUNKS = {
    **dict.fromkeys(["spans", "text"], ("CharR", "CharP", "CharIoU", "Success@5", "RR")),
    "answers": ("Success@5", "Success@20", "RR"),
}


class QueryCoverage(NamedTuple):
    """What the coverage counts, for each query."""

    is_missing: Array
    lacks_relevant: Array
    retrieved: Ints
    judged_at_top: Ints
    cutoff: int
    unjudged: int = 0  # the number of other queries, which have no judgments

    @classmethod
    def of(cls, ranked: Ranked, measures: Sequence[Measure], unjudged: int) -> QueryCoverage:
        ranking, judged = ranked.ranking, ranked.ranking.judged
        is_missing = np.ones(ranking.size, dtype=np.bool_)
        is_missing[ranked.present] = False
        at_top = np.bincount(judged.query[judged.rank <= JUDGED_DEPTH], minlength=ranking.size)
        return cls(
            is_missing,
            ranking.total_relevant(_strictest_level(measures)) == 0,
            ranking.retrieved,
            at_top if ranking.context is None else ranking.length(JUDGED_DEPTH),
            _cutoff(measures),
            unjudged,
        )

    def take(self, places: Ints) -> QueryCoverage:
        return QueryCoverage(
            self.is_missing[places],
            self.lacks_relevant[places],
            self.retrieved[places],
            self.judged_at_top[places],
            self.cutoff,
        )

    def counts(self) -> dict[str, float]:
        is_short = ~self.is_missing & (self.retrieved < self.cutoff)
        at_top = int(np.minimum(self.retrieved, JUDGED_DEPTH).sum())
        return {
            "scored": len(self.retrieved),
            "missing_from_run": int(np.count_nonzero(self.is_missing)),
            "without_judgments": self.unjudged,
            "without_relevant": int(np.count_nonzero(self.lacks_relevant)),
            "shorter_than_cutoff": int(np.count_nonzero(is_short)),
            "cutoff": self.cutoff,
            "judged_at_10": int(self.judged_at_top.sum()) / at_top if at_top else 0.0,
        }


def require_overlap(ranked: Ranked, run: str) -> None:
    if not len(ranked.present):
        judgments = ranked.ranking.judgments
        raise InputError(
            f"{run} and {judgments.qrels.origin.name} have no query in common. The run has "
            f"{examples(ranked.others)}; the qrels have {examples(judgments.ids)}."
        )


def require_one_width(qrels: QrelsData, run: Batches) -> None:
    """Matrices whose columns are only numbered must have the same columns."""
    judged, scored = qrels.axes, run.axes if isinstance(run, RunData) else None
    if not (judged and scored and scored.width) or judged.width == scored.width:
        return
    if judged.docs is None and scored.docs is None:
        raise run.origin.error(
            f"the scores have {count(scored.width, 'column')}, but the qrels {judged.width:,}. "
            "Give both the same columns, or say which document each column is, with doc_ids."
        )


def cover(
    ranked: Ranked, measures: Sequence[Measure], unjudged: list[str], values: Floats | None = None
) -> tuple[QueryCoverage, dict[str, str]]:
    """Count the missing, unjudged and short queries, and write the notes, each under its kind."""
    ranking = ranked.ranking
    ids = ranking.judgments.ids
    covered = QueryCoverage.of(ranked, measures, len(unjudged))
    missing, without_relevant = covered.is_missing.nonzero()[0], covered.lacks_relevant.nonzero()[0]
    rel = _strictest_level(measures)
    level = f" of grade {rel:g} or more" if rel > 1 else ""
    facts: list[tuple[str, int, str, Iterable[str]]] = [
        (
            "missing query",
            len(missing),
            "missing from the run, scored as empty",
            (ids[int(i)] for i in missing),
        ),
        ("unjudged query", len(unjudged), "without judgments, left out", unjudged),
        (
            "query without relevant documents",
            len(without_relevant),
            f"without a relevant document{level}, {_fate(measures, values, without_relevant)}",
            (ids[int(i)] for i in without_relevant),
        ),
    ]
    notes = {
        kind: f"{count(n, 'query')} {fact}: {examples(some)}" for kind, n, fact, some in facts if n
    }
    if ranked.example and not len(ranking.judged.query):
        query, doc = ranked.example
        documents = ranking.judgments.documents
        judged = ranking.judgments.docs[int(documents.pair[documents.query.searchsorted(query)])]
        if are_passages([doc]) or are_passages([judged]):
            raise InputError(
                f"nothing that was retrieved is judged, and the ids look like text, as "
                f"{quote(max(doc, judged, key=len))} does. {MATCH}"
            )
        notes["nothing judged"] = (
            f"nothing that was retrieved is judged. For query {quote(ids[query])} the run has "
            f"{quote(doc)} and the qrels have {quote(judged)}: do they use the same document ids?"
        )
    qrels = ranking.judgments.qrels
    if excluded := ranked.excluded["dataset"]:
        notes["excluded documents"] = (
            f"{count(excluded, 'document')} removed from the rankings: the dataset "
            f"excludes those of grade {qrels.excluded_grade} from evaluation"
        )
    if ranked.own_ids and ranked.own_ids.is_systematic(ids):
        notes["own id"] = (
            f"{describe_own_ids(ranked.own_ids, ids)}. If the queries are documents of the "
            "collection, remove each from its ranking with --ignore-self (ignore_self=True)."
        )
    if qrels.lowest_relevant > 1 and (message := _about_level(measures, qrels.lowest_relevant)):
        notes["relevance level"] = message
    if qrels.gains and (message := _about_gains(measures, qrels)):
        notes["gains"] = message
    return covered, notes


def _fate(measures: Sequence[Measure], values: Floats | None, queries: Ints) -> str:
    """What queries without a relevant document score. Some measures do not look at relevance."""
    if values is None:
        return "kept in the means"
    rows = zip(measures, values[:, queries], strict=True)
    zero = [
        m.name for m, own in rows if (m.rel is not None or m.definition.graded) and not own.any()
    ]
    if len(zero) == len(measures):
        return "scored 0"
    return f"scored 0 in {examples(zero)}" if zero else "kept in the means"


def describe_own_ids(own: OwnIds, ids: list[str]) -> str:
    some = examples(ids[int(query)] for query in own.queries)
    return f"{count(len(own.queries), 'query')} with the query's own id among the results: {some}"


def _about_level(measures: Sequence[Measure], level: int) -> str | None:
    """The note on binary measures that fall below a dataset's level because none was given."""
    names = [
        m.name for m in measures if m.rel is not None and m.rel < level and "rel" not in m.given
    ]
    if not names:
        return None
    return (
        f"the dataset defines grades below {level} as not relevant, but they count as relevant in "
        f"{', '.join(names)}. Give --rel {level} (rel={level}) to follow the dataset, "
        "or --rel 1 to keep this."
    )


def _about_gains(measures: Sequence[Measure], qrels: QrelsData) -> str | None:
    """The note on graded measures that take a dataset's grades as gains, which they are not."""
    plain = [m for m in measures if m.definition.graded and "gains" not in m.given]
    if not plain:
        return None
    gains = ", ".join(f"{grade} is worth {gain}" for grade, gain in qrels.gains)
    fitted = [m.with_gains(qrels.gains).name for m in plain if "gains" in m.arguments]
    return (
        f"in this dataset grade {gains}, but the grades are the gains in "
        f"{', '.join(m.name for m in plain)}. To follow the dataset, "
        + (f"write {quote(fitted[0])}." if fitted else "give --grades (grades= in Python).")
    )


def _cutoff(measures: Sequence[Measure]) -> int:
    """The deepest cutoff of P and SetP, which differ on shorter rankings, or of any measure."""
    precisions = [m for m in measures if m.definition.name in ("P", "SetP") and m.cutoff]
    return max(measure.cutoff or 0 for measure in precisions or measures)


def _strictest_level(measures: Sequence[Measure]) -> float:
    return max((m.rel for m in measures if m.rel is not None), default=float(np.nextafter(0, 1)))


def seem_swapped(qrels: QrelsData, run: Trend) -> bool:
    """Whether the run's scores look like grades, and the grades more like scores."""
    if not run.like_grades or qrels.is_stated:
        return False
    grades = qrels.grades[:SAMPLE]
    if len(np.unique(grades)) > MANY_GRADES:
        return True
    if not are_all_different(qrels):
        return False
    has_ties = run.steps > run.rises + run.falls
    is_shallower = run.neighbours < len(qrels.rows) - len(qrels.rows.sizes)
    return bool(has_ties or run.has_zero or is_shallower or grades.max() >= LARGEST_USUAL_GRADE - 1)


def are_all_different(qrels: QrelsData) -> bool:
    """Whether the grades have fractions, and no two of a query are equal."""
    grades = qrels.grades[:SAMPLE]
    pairs = set(
        zip(qrels.rows.group_of(np.arange(len(grades))).tolist(), grades.tolist(), strict=True)
    )
    return bool((grades % 1).any()) and len(pairs) == len(grades) > len(
        {query for query, _ in pairs}
    )


def choose_measures(
    names: Any, qrels: QrelsData, rel: float | None, options: ScoringOptions
) -> list[Measure]:
    """The distinct measures asked for, once it is clear that these qrels can serve each."""
    asked = _default_measures(qrels) if names is None else parse_measures(names)
    if not asked:
        raise InputError("no measure was given")
    if names is None and rel is None and qrels.lowest_relevant > 1:
        rel = float(qrels.lowest_relevant)
    grades = qrels.grades
    top, is_fractional = grades.max(), bool(np.any((grades > 0) & (grades < 1)))
    if not qrels.is_stated and (is_fractional or _may_be_whole_scores(qrels)):
        _refuse_scores(qrels)
    chosen: list[Measure] = []
    for measure in (each.with_rel(rel) for each in asked):
        if is_fractional and measure.rel is not None:
            if "rel" not in measure.given:
                raise qrels.origin.error(
                    f"some grades lie between 0 and 1, so {measure.name} needs to be told which "
                    "count as relevant: give --rel 0.5, say (rel= in Python)."
                    + (f" {SWAPPED}" if are_all_different(qrels) else "")
                )
            measure = replace(measure, shows_rel=True)
        _require_match(measure, options.match)
        _check(measure, qrels, top, options.ties)
        if not any(map(measure.same_as, chosen)):
            chosen.append(measure)
    return chosen


def _documents_of(qrels: QrelsData, group: int) -> list[str]:
    start, stop = qrels.rows.edges[group : group + 2]
    return qrels.rows.docs.take(np.arange(start, min(stop, start + SAMPLE))).to_list()


def _may_be_whole_scores(qrels: QrelsData) -> bool:
    """Scores such as success_1 are only 0 or 1, but every query has the same measures."""
    sizes = qrels.rows.sizes
    if len(sizes) < 2 or (sizes != sizes[0]).any():
        return False
    names = _documents_of(qrels, 0)
    if len(names) > 1 and all(re.fullmatch(r"[A-Z].?\d+", name) for name in names):
        return False  # with whole values, P_1, P_2 and P_3 are more likely ids
    return names == _documents_of(qrels, len(sizes) - 1)


def _refuse_scores(qrels: QrelsData) -> None:
    """pytrec_eval's `{query: {measure: value}}` has the shape of qrels."""
    names = _documents_of(qrels, 0)
    if all(re.fullmatch(r"[a-z][_.]?\d*|[A-Z]", name) for name in names):  # more likely ids
        return
    try:
        parse_measures(names)
    except InputError:
        return
    raise qrels.origin.error(
        f"the documents {examples(names)} are measures, so these are scores and no qrels. "
        "Compare them with --scores (compare_scores in Python)."
    )


def only_queries(qrels: QrelsData, wanted: list[str]) -> QrelsData:
    kept = qrels.only(wanted)
    if not len(kept.rows.sizes):
        raise qrels.origin.error(
            f"none of the chosen queries is judged. Chosen: {examples(wanted) or 'none'}. "
            f"Judged: {examples(qrels.queries)}."
        )
    return kept


def _default_measures(qrels: QrelsData) -> list[Measure]:
    measures = []
    for name in qrels.official_measures:
        try:
            measures += parse_measures(name)
        except InputError:
            note(f"{qrels.name}: the official measure {quote(name)} is not available")
    return [each.with_gains(qrels.gains) for each in measures or parse_measures(DEFAULT_MEASURES)]


def _require_match(measure: Measure, match: str) -> None:
    definition, arguments = measure.definition, measure.arguments
    if match not in definition.matches:
        if match == "ids":
            raise InputError(f"{measure.name} is for chunks. {MATCH}")
        reason = "needs judged documents"
        if "ids" not in definition.matches or "text" in definition.matches:
            reason = "needs evidence, and a query's answers are only alternatives"
        elif definition.name in ("nDCG", "AP"):
            reason = "needs an ideal ranking, and there is none where any chunk could be relevant"
        raise InputError(
            f"{measure.name} {reason}. With --match {match}, try {', '.join(FOR_CHUNKS[match])}."
        )
    if match != "ids" and (arguments["judged_only"] or arguments.get("capped")):
        raise InputError(f"{measure.name} is for documents, and not for --match {match}")


def _check(measure: Measure, qrels: QrelsData, top: float, ties: str) -> None:
    definition = measure.definition
    if not definition.by_subtopic:
        qrels.require_one_grade()
    elif qrels.rows.subtopics is None:
        raise qrels.origin.error(f"{measure.name} needs qrels with a column of subtopics")
    has_gain = top > 0 or bool(measure.arguments.get("gains"))
    if (measure.rel is not None and top < measure.rel) or (definition.graded and not has_gain):
        raise qrels.origin.error(
            f"nothing is relevant for {measure.name}: the highest grade is {top:g}. "
            "Check the relevance level and the columns."
        )
    # Ties go by grade, which bounds a measure with a dataset's gains if those rise with the grade.
    worth = [gain for _, gain in qrels.gains]
    keeps_order = measure.arguments.get("gains") == dict(qrels.gains) and worth == sorted(worth)
    is_bounded = definition.bounded_by_ties if keeps_order else measure.is_bounded_by_ties
    if ties != "id" and not is_bounded:
        raise InputError(f"ties={ties!r} gives no bound on {measure.name}. Score it without.")


class Scored(NamedTuple):
    """One run's `values`, with a row for each measure and a column for each query."""

    name: str
    values: Floats
    coverage: QueryCoverage | None = None  # not known for scores that were made elsewhere
    notes: Sequence[str] = ()
    checksum: int = 0  # of where the judged documents stand, to tell if a second reading differs
    labelled: Mapping[int | None, Floats] = {}  # with a model: each query's judged share, by depth
    excluded: tuple[int, int] | None = None  # the pairs removed from the run, and from the qrels
    characters: float | None = None  # the mean of its rankings of chunks, for the first measure
    is_covered: Bools | None = None  # for each piece of evidence

    def take(self, places: Ints) -> Scored:
        return Scored(
            self.name, self.values[:, places], self.coverage and self.coverage.take(places)
        )


class Scorer:
    def __init__(self, qrels: QrelsData, measures: Any, options: ScoringOptions) -> None:
        options = loaded(options.only(ScoringOptions))
        self.qrels, self.options, self.rules = qrels, options, Rules.of(options, options.ties)
        self.queries = options.chosen_queries
        if isinstance(options.rel, Mapping):
            raise InputError("rel must be one grade here, without the name of a query set")
        rel = None if options.rel is None else float(options.rel)
        measures = FOR_CHUNKS.get(options.match) if measures is None else measures
        self.measures = choose_measures(measures, qrels, rel, options)
        if options.match != "ids":
            cutoffs = tuple(dict.fromkeys(measure.cutoff for measure in self.measures))
            self.rules = replace(
                self.rules, match=options.match, max_chars=options.max_chars, cutoffs=cutoffs
            )
        scored = qrels if self.queries is None else only_queries(qrels, self.queries)
        self.notes = [f"the qrels have {message}" for message in notes_on(qrels)]
        self.exclusion_notes: list[str] = []
        self.excluded = 0  # the judgments removed
        if self.rules.exclude:
            self.excluded = len(self.rules.exclude.find(scored.rows))
            self.exclusion_notes += unmatched_notes(self.rules.exclude, scored.queries, "judged")
            scored, notes = without_excluded(scored, self.rules.exclude)
            self.exclusion_notes += notes
        self.notes += self.exclusion_notes
        if rel is not None and all(measure.rel != rel for measure in self.measures):
            names = examples(measure.name for measure in self.measures)
            self.notes.append(
                f"rel does not change {names}: it is for binary measures without a level"
            )
        self.about_qrels = set(self.notes)  # the notes so far that any run would get
        self.judgments = Judgments(scored)
        chosen = [measure.name for measure in self.measures]
        self.settings = {"measures": chosen, **options.settings(), "rel": rel, "weights": None}
        if qrels.excluded_grade is not None:
            self.settings["exclusions"] = [qrels.name]

    def open(self, run: Any, name: str | None = None) -> Batches:
        return open_run(run, name, self.options)

    def unjudged(self, ranked: Ranked) -> list[str]:
        """The queries that are left out for want of judgments."""
        if self.queries is None:
            return ranked.others
        return sorted(set(self.queries) - set(self.judgments.ids))

    def score(self, run: Batches, ranked: Ranked | None = None) -> Scored:
        """The scores, with their notes kept but not yet issued."""
        ranked = ranked or rank(run, [(self.judgments, self.rules)])[0]
        order = self.rules.for_run(run).order
        about_order = ranked.trend.check(order, run)
        is_stated = order or self.options.run_columns or isinstance(run, RunData)
        if not is_stated and seem_swapped(self.qrels, ranked.trend):
            raise self.qrels.origin.error(
                f"the grades look like scores, and the run's scores like grades. {SWAPPED} "
                "If they are right, give --order score (order= in Python)."
            )
        require_overlap(ranked, run.origin.name)
        require_one_width(self.qrels, run)
        values = np.array([measure(ranked.ranking) for measure in self.measures])
        coverage, notes = cover(ranked, self.measures, self.unjudged(ranked), values)
        if 2 * ranked.ties.tied > ranked.ties.among and "ties" not in vars(self.options):
            notes |= self._about_ties(run, ranked, values, order)
        notes |= self.about_limit(ranked)
        kinds = [*ABOUT_QRELS, *(["unjudged query"] if self.queries is not None else [])]
        self.about_qrels.update(notes[kind] for kind in kinds if kind in notes)
        about_run = [*self.notes, *notes.values(), *filter(None, [about_order])]
        excluded = (ranked.excluded["option"], self.excluded) if self.rules.exclude else None
        scored = Scored(run.name, values, coverage, about_run, excluded=excluded)
        if not (context := ranked.ranking.context):
            return scored
        first = self.measures[0]
        seen = np.minimum(
            context.retrieved[first.cutoff], first.arguments.get("max_chars") or np.inf
        )
        return scored._replace(
            characters=seen[ranked.present].mean(), is_covered=context.is_covered
        )

    def about_limit(self, ranked: Ranked) -> dict[str, str]:
        """The note on rankings of chunks that do not fill `max_chars`."""
        context, limit = ranked.ranking.context, self.rules.max_chars
        if not (context and limit and (short := (context.given[ranked.present] < limit).sum())):
            return {}
        return {
            "short ranking": f"the chunks end before {limit:,} characters in {short:,} of "
            f"{len(ranked.present):,} queries. Retrieve more, so that every system fills them"
        }

    def _about_ties(
        self, run: Batches, ranked: Ranked, values: Floats, order: str | None
    ) -> dict[str, str]:
        """A note on a run that is mostly ties. One that ranks nothing may not pass by its ids."""
        tied, wholly, among = ranked.ties
        was_asked = order is not None and ranked.trend.is_ambiguous  # whether its ranks decide
        if wholly < among or was_asked:
            return {
                "ties": f"the scores are mostly tied in {tied:,} of {among:,} documents, so ids "
                "decide much of the order. --ties worst and --ties best give the range"
            }
        ways = [(self.judgments, replace(self.rules, ties=each)) for each in ("worst", "best")]
        for other in rank(run, ways):
            for measure, own in zip(self.measures, values, strict=True):
                if not np.allclose(measure(other.ranking), own, equal_nan=True):
                    raise run.origin.error(
                        f"the scores are all tied, so the ids would decide {measure.name}. "
                        "Give --ties worst, --ties best or, as trec_eval orders them, --ties id "
                        "(ties= in Python).",
                        kind="order",
                    )
        return {}
