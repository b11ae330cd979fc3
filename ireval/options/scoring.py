"""The options for reading, ranking, scoring and printing, and the words that state them.

Each group is followed by the same options as keywords, for editors. A test keeps the two alike.
"""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypedDict

from ireval.errors import InputError, count, examples, quote
from ireval.options import FOR_PEOPLE, Check, Options, Several, by_name, number, option, whole
from ireval.typing import (
    Columns,
    Duplicates,
    Grades,
    GroupSource,
    HashLines,
    Levels,
    Limits,
    Match,
    Order,
    Orders,
    PairSource,
    ParentSource,
    QrelsSources,
    Queries,
    Ties,
    choices,
)

DEPTH = whole("from 1 to 10^15", 1, 10**15)
COUNT = whole("from 1 to 10^9", 1, 10**9)
GRADE = number("a grade of 0 or more", lambda grade: 0 <= grade < 1e300)
FINITE = number("a number", math.isfinite)


class FileOptions(Options, heading="Reading"):
    duplicates: Duplicates = option(
        "error",
        "If a query lists a document twice: stop, or keep its best score or grade.",
        states={"best": "the best of repeated documents kept"},
    )
    hash_lines: HashLines | None = option(
        None, "What a line is that starts with # and has the shape of data. [default: ask]"
    )
    match: Match = "ids"  # an option only where runs are scored


class FileKeywords(TypedDict, total=False):
    duplicates: Duplicates
    hash_lines: HashLines | None


class QrelsOptions(FileOptions, heading="Reading"):
    qrels_columns: Columns | None = option(
        None, 'The columns of the qrels, such as "query_id doc_id relevance - -".', metavar="NAMES"
    )
    grades: Grades | None = option(
        None,
        "The grade for each word or number in the qrels, such as Exact=2,Partial=1,Irrelevant=0.",
        metavar="LABEL=GRADE,...",
        states="grades {}",
    )


class QrelsKeywords(FileKeywords, total=False):
    qrels_columns: Columns | None
    grades: Grades | None


def _one_or_each(values: dict[str, Any]) -> Any:
    return values[""] if list(values) == [""] else {name or "*": values[name] for name in values}


def _are_orders(order: Any) -> bool:
    orders = order.values() if isinstance(order, Mapping) else [order]
    return all(each in choices(Order) for each in orders)


def order_of(order: Orders | None, run: str) -> str | None:
    """A run's own order, or that of its system if it is one seed, or that of all the others."""
    if not isinstance(order, Mapping):
        return order
    return order.get(run) or order.get(run.rpartition("/")[0]) or order.get("*")


class RunOptions(FileOptions, heading="Reading"):
    order: Orders | None = option(
        None,
        "Rank by falling score (score), by the ranks or the list (rank), or by rising score "
        "(ascending). With NAME, only that run. [default: score]",
        check=Check("score, rank or ascending, or one of them for each run", _are_orders),
        metavar="[NAME=]ORDER",
        adds_up=True,
        parse=lambda words: _one_or_each(by_name(words, "[NAME=]ORDER", str.lower)),
        states={
            "score": "documents ordered by falling score",
            "rank": "documents ordered by the rank column",
            "ascending": "documents ordered by rising score",
        },
    )
    run_columns: Columns | None = option(
        None, 'The columns of the runs, such as "query_id doc_id score".', metavar="NAMES"
    )

    def require_ordered_runs(self, runs: Collection[str]) -> None:
        """Refuse an order for a run that is none of these."""
        known = {"*", *runs, *(run.rpartition("/")[0] for run in runs)}
        for name in self.order.keys() - known if isinstance(self.order, Mapping) else ():
            raise InputError(f"order names {quote(name)}, but the runs are {examples(runs, 20)}")


class RankOptions(RunOptions, heading="Ranking rules"):
    exclude: PairSource | None = option(
        None,
        "Remove these pairs of query_id and doc_id from the runs and the qrels; repeat for more.",
        metavar="FILE",
        is_path=True,
        adds_up=True,
        parse=Several.of,
        states="excluded pairs removed from runs and qrels ({})",
    )
    depth: int | None = option(
        None,
        "Keep only the top N of each ranking.",
        check=DEPTH,
        states="rankings cut at depth {:,}",
    )
    parents: ParentSource | None = option(
        None,
        "Rank each document by its best passage, by a table of passage_id and doc_id. "
        "--depth then counts passages.",
        metavar="FILE",
        is_path=True,
        states="passages mapped to documents by their best score ({})",
    )
    parent_separator: str | None = option(
        None,
        "As --parents, where a document's id is what stands before the last TEXT.",
        check=Check("text, such as '#'", lambda text: isinstance(text, str) and text != ""),
        states="passages mapped to documents by their best score (the id before the last {!r})",
    )
    ignore_self: bool = option(
        False,
        "Drop a document that has the same id as its query.",
        states="each query's own id removed",
    )
    queries: Queries | None = option(
        None,
        "Use only these queries: a file of ids, or id,id,id; repeat for more.",
        metavar="FILE|IDS",
        adds_up=True,
        parse=Several.of,
        states="a list of {}",
    )

    @property
    def chosen_queries(self) -> list[str] | None:
        """The ids, once `loaded` has read them."""
        assert self.queries is None or isinstance(self.queries, list)
        return self.queries

    def check(self) -> None:
        super().check()
        if self.parents is not None and self.parent_separator is not None:
            raise InputError("give parents or parent_separator, but not both")


class RuleKeywords(FileKeywords, total=False):
    """Without `depth`, which is a named parameter of `pool`."""

    order: Orders | None
    run_columns: Columns | None
    exclude: PairSource | None
    parents: ParentSource | None
    parent_separator: str | None
    ignore_self: bool
    queries: Queries | None


class RankKeywords(RuleKeywords, total=False):
    depth: int | None


def _are_levels(rel: Any) -> bool:
    levels = rel.values() if isinstance(rel, Mapping) else [rel]
    return all(level is None or GRADE.accepts(level) for level in levels)


def _levels(words: Sequence[str]) -> Levels:
    levels: Levels = _one_or_each(by_name(words, "[SET=]GRADE", float))
    return levels


class ScoringOptions(RankOptions, QrelsOptions, heading="Scoring"):
    rel: Levels | None = option(
        None,
        "The lowest grade that counts as relevant. [default: 1]",
        check=Check(GRADE.description, _are_levels),
        metavar="[SET=]GRADE",
        adds_up=True,
        parse=_levels,
    )
    ties: Ties = option(
        "id",
        "Order equal scores by falling document id, or with the best or the worst grade first. "
        "Under id, a list of hits keeps its own order.",
        states={"best": "ties in the best order", "worst": "ties in the worst order"},
    )
    match: Match = option(
        "ids",
        "Match by document id, or match chunks with evidence by their offsets or their text, or "
        "look for answers in them.",
        states={
            "spans": "chunks matched by offsets",
            "text": "chunks matched by text",
            "answers": "chunks matched by the answers in them",
        },
    )
    max_chars: int | None = option(
        None,
        "Keep only the first N characters of each ranking of chunks.",
        check=DEPTH,
        states="rankings cut after {:,} characters",
    )

    def check(self) -> None:
        super().check()
        if self.match == "ids":
            if self.max_chars is not None:
                raise InputError("--max-chars is for chunks: give --match (match= in Python) too")
            return
        for name in [
            "exclude",
            "parents",
            "parent_separator",
            "ignore_self",
            "ties",
            "model_qrels",
        ]:
            if name in self.declared and self.is_set(name):
                raise InputError(
                    f"--{name.replace('_', '-')} ({name}=) is for documents, and not for "
                    f"--match {self.match}"
                )


class ScoringKeywords(RankKeywords, QrelsKeywords, total=False):
    rel: Levels | None
    ties: Ties
    match: Match
    max_chars: int | None


_FOR_QRELS = ("queries", "exclude", "rel", *QrelsOptions.declared)
ONLY_FOR_RUNS = [name for name in ScoringOptions.declared if name not in _FOR_QRELS]


def by_query(help: str, **details: Any) -> Any:
    return option(None, help, metavar="FILE[:COLUMN]", is_path=True, **details)


class DesignOptions(Options, heading="Design"):
    weights: GroupSource | None = by_query(
        "Weigh each query, by a table with the columns query_id and weight.",
        states="weighted queries",
    )
    clusters: GroupSource | None = by_query(
        "Which queries are not independent, by a table with the columns query_id and cluster."
    )
    groups: GroupSource | None = by_query(
        "Also score each group of queries, by a table with the columns query_id and set."
    )
    allow_missing: bool = option(
        False, "Let a system lack a query set or, in saved scores, a query."
    )
    model_qrels: QrelsSources | None = option(
        None,
        "A model's labels for all queries, to be corrected by people's on a random part of them.",
        metavar="[NAME=]QRELS",
        adds_up=True,
    )


def _are_limits(limits: Any) -> bool:
    return isinstance(limits, Mapping) and all(
        FINITE.accepts(limit) and not isinstance(limit, bool) for limit in limits.values()
    )


class LimitOptions(Options, heading="Gate"):
    fail_below: Limits | None = option(
        None,
        "Exit with status 1 if this measure is below VALUE, or above it where lower is better.",
        check=Check('a number for each measure, as in {"AP": 0.7}', _are_limits),
        metavar="MEASURE=VALUE",
        adds_up=True,
        parse=lambda words: by_name(words, "MEASURE=VALUE", float),
    )


class StudyOptions(ScoringOptions, DesignOptions):
    """All that goes into a table of scores."""


class EvalOptions(StudyOptions, LimitOptions, without="clusters"):
    """Clusters change no mean."""


class Keywords(ScoringKeywords, total=False):
    """The part of `EvalOptions` that is for one query set. The others are named parameters."""

    weights: GroupSource | None


class ExplainOptions(StudyOptions, heading="Output", without="clusters allow_missing model_qrels"):
    query: str | int | None = option(None, "Show this query's rankings side by side.", metavar="ID")
    top: int | None = option(
        None,
        "Show the top K ranks, and count unjudged documents there. [default: the cutoff, or 10]",
        check=COUNT,
        metavar="K",
    )
    limit: int = option(10, "The most rows to print in each table.", check=COUNT)


class ExplainKeywords(Keywords, total=False):
    groups: GroupSource | None
    query: str | int | None
    top: int | None
    limit: int


class StyleOptions(Options, heading="Output"):
    digits: int | None = option(
        None,
        "The decimals to print. [default: 4, or 2 in percent]",
        check=whole("from 0 to 12", 0, 12),
        formats=FOR_PEOPLE,
    )
    percent: bool = option(False, "Print shares multiplied by 100.", formats=FOR_PEOPLE)


class StyleKeywords(TypedDict, total=False):
    digits: int | None
    percent: bool


# The words for each setting that is set, or for each of its values: the options, and then facts.
STATES: dict[str, str | Mapping[str, str]] = {
    **{name: own.states for name, own in StudyOptions.declared.items() if own.states},
    "depth_before_fusing": "each run cut at depth {:,} before fusing",
    "left_out": "only the queries that every system has ({:,} left out)",
    "rounded": "differences within the rounding of the values taken as ties",
    "seeds": "each system's mean over its seeds",
    "exclusions": "the dataset's excluded documents removed ({})",
}
MODEL_LABELS = (
    "Figures are estimates from a model's labels, corrected on {:,} judged queries. This assumes "
    "that people judged a random part of the queries."
)
UNCHECKED = "It was not checked that the systems were scored with the same {}."


def stated(settings: Mapping[str, Any]) -> dict[str, str]:
    """The words for each option that changes scores and is set. Saved scores bring their own."""
    found = {}
    for name, words in STATES.items():
        value = settings.get(name)
        if isinstance(words, Mapping) and isinstance(value, Mapping):
            runs = {"*": "the other runs"}
            found[name] = ", ".join(f"{words[own]} in {runs.get(n, n)}" for n, own in value.items())
        elif isinstance(words, Mapping):
            found[name] = words.get(value or "", "")
        elif value:
            found[name] = words.format(
                count(len(value), "query") if name == "queries" else _spelled(value)
            )
    return {name: words for name, words in (found | settings.get("stated", {})).items() if words}


def stated_in(text: str) -> dict[str, str]:
    """The reverse of `conditions`: the options that a caption states, with their words."""
    sentence = re.search(r"Scored with (.*?)\.(?= |$)", text)
    found = {}
    for phrase in sentence[1].split("; ") if sentence else ():
        for name, words in STATES.items():
            forms = words.values() if isinstance(words, Mapping) else [words]
            if any(re.match(re.sub(r"\\{.*?}", ".+", re.escape(own)), phrase) for own in forms):
                found[name] = phrase
    if "parent_separator" in found:  # whose words are a case of those for parents
        del found["parents"]
    return found


def conditions(settings: Mapping[str, Any], verb: str = "Scored") -> str:
    """What a reader must know of how the scores were made, or "" if all options have defaults."""
    sentences = []
    if parts := stated(settings):
        sentences.append(f"{verb} with {'; '.join(parts.values())}.")
    if judged := settings.get("judged_by_people"):
        sentences.append(MODEL_LABELS.format(judged))
    if unchecked := settings.get("unchecked"):
        sentences.append(UNCHECKED.format(" and ".join(unchecked)))
    return " ".join(sentences)


def _spelled(value: Any) -> Any:
    if isinstance(value, Mapping):
        return ", ".join(f"{label}={grade}" for label, grade in value.items())
    return ", ".join(value) if isinstance(value, list) else value
