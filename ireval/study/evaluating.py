"""Scoring one run, many runs, or many runs on many query sets."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Unpack

from ireval.data.qrels import Fingerprint, Qrels
from ireval.errors import note_all
from ireval.evaluation import Scorer
from ireval.loaders.qrels import load_qrels
from ireval.loaders.resolve import one_qrels
from ireval.options import checks_keywords
from ireval.options.scoring import EvalOptions, Keywords, LimitOptions, StudyOptions
from ireval.ranking.exclusions import fitted
from ireval.study.design import Design
from ireval.study.results import Result, Results, ResultsBySet, limit_requirements
from ireval.study.scores import Scores
from ireval.study.scoring import Inputs, curve_names
from ireval.study.tasks import QuerySet
from ireval.typing import (
    GroupSource,
    Limits,
    Measures,
    QrelsSource,
    QrelsSources,
    RunSource,
    RunSources,
)


@checks_keywords(Keywords)
def evaluate(
    qrels: QrelsSource,
    run: RunSource,
    measures: Measures | None = None,
    *,
    fail_below: Limits | None = None,
    **options: Unpack[Keywords],
) -> Result:
    """Score one run against qrels.

    Every query in the qrels is averaged. One that the run lacks scores as an empty ranking.

    Parameters
    ----------
    qrels : Qrels, path, dicts, frame, records or dataset
        Anything that `read_qrels` takes.
    run : Run, path, dicts, frame or records
        Anything that `read_run` takes. A file is scored as it is read.
    measures : str or list, optional
        Names such as `["P@10", "AP(rel=2)"]`. By default a dataset's official measures, or else
        nDCG@10, AP, RR, P@10 and R@100.
    fail_below : dict, optional
        The worst value that each measure may have, as in `{"AP": 0.7}`, for `failures`.
    **options
        Those below.

    Returns
    -------
    Result
        A mapping from each measure to its mean, with the values of each query in `per_query`.

    Other Parameters
    ----------------
    rel : float, optional
        The lowest relevant grade, for each binary measure that does not give its own. By default 1.
    depth : int, optional
        Keep only this many documents of each ranking.
    queries : collection or path, optional
        Average over these queries, and not over all in the qrels.
    order : {"score", "rank", "ascending"}, optional
        Rank by falling score, by the rank column, or by rising score, as for distances. By
        default the scores decide, and a run that seems to say otherwise is refused. A dict gives
        each run that it names an order of its own.
    ties : {"id", "best", "worst"}
        Order equal scores by falling document id, as trec_eval does, or by grade. Under `id`,
        a list of hits keeps its own order.
    match : {"ids", "spans", "text", "answers"}
        Match by document id. Or match chunks with evidence, by `doc_id`, `start` and `end` or by
        `text`. Or look for the qrels' `text`, which is an answer, in the chunks'.
    max_chars : int, optional
        Keep only this many characters of each ranking of chunks.
    ignore_self : bool
        Drop a document whose id is the query's, as BEIR does.
    exclude : path, dict, frame, sparse matrix, Qrels or Run, optional
        (query, document) pairs to remove from both the run and the qrels, before `depth`. A list
        of paths or tables adds up.
    parents : path, dict, frame or function, optional
        Each passage's document. A document gets the score of its best passage, and `depth` counts
        the passages. The qrels judge documents.
    parent_separator : str, optional
        As `parents`, where a document's id is what stands before the last separator.
    weights : table or dict, optional
        Each query's weight in the means, such as its traffic. A path may end in `:COLUMN`.
    duplicates : {"error", "best"}
        For a document that a query has twice: stop, or keep its best place or grade.
    qrels_columns, run_columns : str, list or dict, optional
        A layout that is not recognised, as for `read_qrels` and `read_run`.
    grades : str or dict, optional
        The grade for each word or number in the qrels, as in `"Exact=2,Partial=1,Irrelevant=0"`.
    hash_lines : {"comment", "data"}, optional
        What a line is that starts with `#` and has the shape of data. By default an error.

    Examples
    --------
    >>> import ireval
    >>> qrels = {"q1": {"ash": 1, "oak": 1}}
    >>> run = {"q1": {"ash": 3.5, "elm": 2.5, "oak": 1.5}}
    >>> dict(ireval.evaluate(qrels, run, ["P@2", "R@3"]))
    {'P@2': 0.5, 'R@3': 1.0}
    """
    LimitOptions(fail_below=fail_below)
    if "exclude" in options:
        options["exclude"] = fitted(StudyOptions(exclude=options["exclude"]), run, qrels).exclude
    evaluator = Evaluator(qrels, measures, **options)
    result = evaluator(run)
    evaluator._scorer.options.require_ordered_runs(result._scores.systems)
    for name, fingerprint in result._scores.fingerprints.items():
        assert isinstance(fingerprint, Fingerprint)
        if not (name == "judgments" and isinstance(qrels, Qrels)):  # which all calls share
            fingerprint.release()
    result._requirements = limit_requirements([result._scores], fail_below)
    return result


@checks_keywords(Keywords)
def evaluate_all(
    qrels: QrelsSources,
    runs: RunSources,
    measures: Measures | None = None,
    *,
    groups: GroupSource | None = None,
    allow_missing: bool = False,
    model_qrels: QrelsSources | None = None,
    fail_below: Limits | None = None,
    **options: Unpack[Keywords],
) -> ResultsBySet:
    """Score every system on every query set, as `ireval eval` does.

    Parameters
    ----------
    qrels : source, list, pattern or dict
        One qrels, a list, a pattern with `{set}`, or a mapping from set names to qrels.
    runs : source, list, pattern or dict
        One run, a list, a pattern with `*`, `{system}` or `{set}`, or a mapping from each
        system's name to one run or to a run for each set.
    measures : str or list, optional
        As in `evaluate`. A name such as `news:RR@10` is for that set alone.
    groups : table or dict, optional
        Each query's set, which divides one qrels into sets. The set `all` comes first, and has
        every query once. `FILE:COLUMN` chooses a file's column.
    allow_missing : bool, default False
        Let a system lack a set. It then has no result there.
    model_qrels : source, pattern or dict, optional
        A model's labels for all the queries, of which `qrels` judge a random part. The results then
        estimate what people would have said on all. Several sets are matched by name.
    fail_below : dict, optional
        The worst value that each measure may have, as in `{"AP": 0.7}`, for `failures`.
    **options
        `rel`, `depth`, `queries`, `order`, `ties` and the other options of `evaluate`. `rel` may
        be a mapping from set to grade, in which `*` stands for the other sets.

    Returns
    -------
    ResultsBySet
        A mapping from each set to a mapping from each system to its `Result`.

    Examples
    --------
    >>> import ireval
    >>> ireval.evaluate_all("qrels/news.txt", "runs/{set}/dense.txt", "P@10")
    system    P@10
    ------  ------
    dense   0.4900
    news: 40 queries.
    """
    chosen = EvalOptions(
        groups=groups,
        allow_missing=allow_missing,
        model_qrels=model_qrels,
        fail_below=fail_below,
        **options,
    )
    inputs = Inputs.of(qrels, runs, measures, chosen)
    results = ResultsBySet(inputs, inputs.score(), fail_below)
    note_all(results.notes)
    return results


@checks_keywords(Keywords)
def curves(qrels: QrelsSource, runs: RunSources, **options: Unpack[Keywords]) -> Results:
    """Score what `ireval.plots` draws curves from: P@N, R@N and interpolated precision.

    Parameters
    ----------
    qrels : Qrels, path, dicts, frame, records or dataset
        Anything that `read_qrels` takes.
    runs : source, list, pattern or dict
        One run, a list, a pattern such as `runs/*.txt`, or a mapping from names to runs.
    **options
        `rel`, `depth`, `queries`, `order`, `ties` and the other options of `evaluate`.

    Returns
    -------
    Results
        P and R at cutoffs from 1 to 10,000, and IPrec at eleven levels of recall.

    Examples
    --------
    >>> import ireval
    >>> curves = ireval.curves("qrels/news.txt", "runs/news/*.txt")
    >>> round(curves["bm25"]["P@5"], 4)
    0.67
    """
    chosen = StudyOptions(**options)
    inputs = Inputs.of(dict([one_qrels(qrels)]), runs, curve_names(chosen.match), chosen)
    results = _results(inputs)
    note_all(results.notes)
    return results


def _results(inputs: Inputs) -> Results:
    """The results on the only set."""
    study = inputs.score()
    results = Results(*study.sets.values())
    results.notes = study.notes
    return results


class Evaluator:
    """Prepare qrels and measures once, and then score any number of runs.

    Call it with a run, and optionally a name, to get that run's `Result`. A note about the qrels
    is issued only once, but every result keeps it in `notes`.

    Parameters
    ----------
    qrels : Qrels, path, dicts, frame, records or dataset
        Anything that `read_qrels` takes.
    measures : str or list, optional
        As in `evaluate`.
    **options
        `rel`, `depth`, `queries`, `order`, `ties` and the other options of `evaluate`.

    Examples
    --------
    >>> import ireval
    >>> evaluator = ireval.Evaluator({"q1": {"ash": 1}}, "RR")
    >>> [evaluator({"q1": ranking})["RR"] for ranking in (["ash"], ["elm", "ash"])]
    [1.0, 0.5]
    """

    @checks_keywords(Keywords)
    def __init__(
        self, qrels: QrelsSource, measures: Measures | None = None, **options: Unpack[Keywords]
    ) -> None:
        chosen = fitted(StudyOptions(**options), qrels)
        scorer = self._scorer = Scorer(load_qrels(qrels, chosen), measures, chosen)
        design = Design.read([Scores.of(scorer)], chosen)
        self._inputs = Inputs({scorer.qrels.name: QuerySet(scorer, scorer.qrels)}, design=design)
        (self._empty,) = self._inputs.outline.sets.values()
        self._told: tuple[str, ...] = ()

    @property
    def settings(self) -> dict[str, object]:
        """The measures and the options."""
        return dict(self._empty.settings)

    def __call__(self, run: RunSource, name: str | None = None) -> Result:
        """Score one run, from anything that `read_run` takes."""
        scored = self._scorer.score(self._scorer.open(run, name))
        result = Result(replace(self._empty, runs={scored.name: [scored]}))
        result.notes += self._inputs.outline.notes
        self._tell(f"{result.system}: {message}" for message in result.notes)
        return result

    @checks_keywords()
    def many(self, runs: RunSources) -> Results:
        """Score several runs into one table.

        Parameters
        ----------
        runs : source, list, pattern or dict
            A list of runs, a pattern such as `runs/*.txt`, or a mapping from names to runs.

        Returns
        -------
        Results
            A mapping from each system to its `Result`.

        Examples
        --------
        >>> import ireval
        >>> evaluator = ireval.Evaluator({"q1": {"ash": 1}}, "RR")
        >>> evaluator.many({"old": {"q1": ["elm", "ash"]}, "new": {"q1": ["ash"]}}).means
                 RR
        system
        old     0.5
        new     1.0
        """
        results = _results(self._inputs.with_runs(runs))
        self._tell(results.notes)
        return results

    def _tell(self, notes: Iterable[str]) -> None:
        note_all(message for message in notes if not message.endswith(self._told))
        self._told = (*self._scorer.about_qrels, *self._inputs.outline.notes)
