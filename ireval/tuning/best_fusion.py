"""`tune_fusion`: the best weights for a fusion, and its test against the best single run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Unpack

import numpy as np

from ireval.data.batches import RunData, Trend, origin_of_run
from ireval.data.rows import Rows
from ireval.data.run import Run
from ireval.errors import InputError, count, examples, note_all
from ireval.evaluation import Scored, Scorer
from ireval.fusion.aligning import Aligned, Part, Rankings, run_of
from ireval.fusion.methods import note_unused
from ireval.fusion.registry import Method, fused_scores, method_of, name_of, weights_of
from ireval.loaders.qrels import load_qrels
from ireval.loaders.resolve import loaded, named_runs, one_qrels
from ireval.options import checks_keywords
from ireval.options.analysis import FusionOptions, MethodOptions, TuningKeywords, TuningOptions
from ireval.options.scoring import RankOptions, ScoringOptions
from ireval.output.grid import Column, Grid
from ireval.output.style import SAME, Style
from ireval.stats.estimator import Observations, difference, within
from ireval.stats.intervals import Estimate
from ireval.stats.paired import Procedure
from ireval.stats.resampling import generator
from ireval.study.design import Design
from ireval.study.scores import Scores, notes_on
from ireval.tuning.best_run import checked_folds
from ireval.tuning.cross_validation import Choice, Chosen
from ireval.tuning.grid_search import Rescorer, k_grid, weight_grid
from ireval.typing import MeasureName, QrelsSource, RunSources
from ireval.util import cached_property
from ireval.util.arrays import Floats, Ints
from ireval.util.tables import Frame, frame, to_pandas
from ireval.util.threads import in_threads

if TYPE_CHECKING:
    import pandas as pd


FIGURES = ["difference", "low", "high", "p"]
REDRAWS = 200


@dataclass(frozen=True, eq=False, repr=False)
class Tuned(Chosen):
    """A fusion that was tuned by cross-validation, as `tune_fusion` returns it.

    Attributes
    ----------
    weights : dict
        Each run's weight, at the point of the grid that is best on all the queries.
    k : float
        RRF's constant at that point.
    cross_validated, in_sample : float
        What tuning scores on unseen queries, and on those that it was tuned on.
    run, out_of_fold : Run
        The fusion to deploy, and the one to test.
    grid, test, folds, groups, per_query : pandas.DataFrame
        The tables. Each lists its columns in its own help.
    notes : list of str
        What a reader should know, such as queries that were left out.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> import ireval
    >>> runs = ["runs/news/bm25.txt", "runs/news/dense.txt"]
    >>> ireval.tune_fusion("qrels/news.txt", runs, step=0.5).weights
    {'bm25': 0.5, 'dense': 0.5}
    """

    _rankings: Rankings
    _method: str | Method
    _points: Sequence[FusionOptions]
    _single: Choice  # among the runs that are fused
    _test: Frame

    @property
    def weights(self) -> dict[str, float]:
        """Each run's weight, at the point that is best on all the queries."""
        names = self._rankings.names
        weights = weights_of(self._points[self._choice.best], names)
        return dict(zip(names, weights.tolist(), strict=True))

    @property
    def k(self) -> float:
        """RRF's constant, at the point that is best on all the queries."""
        return self._points[self._choice.best].k

    @cached_property
    def run(self) -> Run:
        """Every query, fused at the best point. On the judged ones it scores `in_sample`."""
        best = self._choice.best
        return self._fused([(batch, best) for batch in self._rankings.batches()], "")

    @cached_property
    def out_of_fold(self) -> Run:
        """The judged queries, each fused at its fold's point. It scores `cross_validated`."""
        point_of = dict(
            zip(self._choice.scores.queries, self._choice.by_query.tolist(), strict=True)
        )
        points = np.array([point_of.get(query, -1) for query in self._rankings.queries.to_list()])
        used = np.unique(points[points >= 0]).tolist()
        return self._fused([(np.flatnonzero(points == each), each) for each in used], "-cv")

    @property
    def grid(self) -> pd.DataFrame:
        """The in-sample score of each point.

        Columns: weight_NAME for each run, or else k, and value.
        """
        return to_pandas(self._grid_table())

    @property
    def test(self) -> pd.DataFrame:
        """One row: the paired test of the fusion against the best single run.

        Both are cross-validated. `baseline` names the run that is best on all the queries.

        Columns: baseline, baseline_value, difference (fusion minus baseline), low, high, p.
        """
        return to_pandas(self._test)

    def _fused(self, batches: Sequence[tuple[slice | Ints, int]], suffix: str) -> Run:
        """The run in which each batch of queries is fused at its own point."""

        def fuse_batch(batch: tuple[slice | Ints, int]) -> Rows:
            queries, point = batch
            aligned = self._rankings.align(queries)
            return aligned.ranked(fused_scores(aligned, self._method, self._points[point]))

        return run_of(list(in_threads(fuse_batch, batches)), self.settings["name"] + suffix)

    def _grid_table(self) -> Frame:
        if self.settings["over"] == "k":
            return frame({"k": [each.k for each in self._points], "value": self._choice.means})
        names = self._rankings.names
        weights = np.array([weights_of(each, names) for each in self._points])
        columns = {f"weight_{name}": weights[:, i].copy() for i, name in enumerate(names)}
        return frame(columns | {"value": self._choice.means})

    def _estimates(self) -> list[tuple[str, str, Floats]]:
        single = self._single
        is_one = (single.by_fold == single.best).all()
        chosen = single.candidates[single.best] if is_one else "by the other folds"
        return [*super()._estimates(), ("best single run", chosen, single.held_out)]

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return super()._tables(details) | {"test": self._test, "grid": self._grid_table()}

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        settings, test = self.settings, self._test.select(FIGURES)
        figures = style.grid(test, measure=self._choice.measure.name).columns
        if not difference(self._choice.held_out, self._single.held_out).any():
            figures[1].cells = [SAME]
        columns = [Column("against", ["best single run"]), *figures]
        caption = (
            f"The cross-validated {settings['method']} of {', '.join(self._rankings.names)} "
            f"minus the best single run, which is cross-validated too ({settings['described']}, "
            "allowing for the variance of both choices)."
        )
        return self._grids_around(style, Grid(columns, caption=caption), details)


@checks_keywords(TuningKeywords)
def tune_fusion(
    qrels: QrelsSource,
    runs: RunSources,
    measure: MeasureName = "nDCG@10",
    *,
    method: str | Method = "sum",
    **options: Unpack[TuningKeywords],
) -> Tuned:
    """Find the best weights for a fusion, and estimate what they score on unseen queries.

    Each fold of the queries is scored at the point of a grid that is best on the other folds.

    Parameters
    ----------
    qrels : Qrels, path, dicts, frame, records or dataset
        Anything that `read_qrels` takes.
    runs : list, pattern or dict
        Two or more runs, as in `fuse`.
    measure : str, default "nDCG@10"
        The one measure to tune for. It must be a mean over queries.
    method : str or callable, default "sum"
        As in `fuse`.
    **options
        Those below, and those of `select` except `ties`. `weights` are the queries'. `exclude`,
        `depth` and `parents` apply to each run before it is fused, as in `fuse`.

    Returns
    -------
    Tuned

    Other Parameters
    ----------------
    over : {"weights", "k"}
        What to tune: the runs' weights, or 16 values of k from 1 to 1,000 for the method "rrf".
    step : float, default 0.1
        The weights are its multiples, and add up to 1. The grid may have 5,000 points.
    norm, missing, k, p, name : optional
        As in `fuse`.

    References
    ----------
    Stone (1974). Cross-validatory choice and assessment of statistical predictions. Journal of the
    Royal Statistical Society B 36(2).

    Examples
    --------
    >>> import ireval
    >>> runs = ["runs/news/bm25.txt", "runs/news/dense.txt"]
    >>> tuned = ireval.tune_fusion("qrels/news.txt", runs, "nDCG@10", step=0.1, folds=5)
    >>> len(tuned.grid), tuned.cross_validated <= tuned.in_sample
    (11, True)
    """
    chosen = TuningOptions(**options)
    if method_of(method) is not method_of("rrf") and chosen.over == "k":
        raise InputError("k belongs to the method rrf. Give --method rrf (method= in Python).")
    note_unused(method, chosen)
    sources = named_runs(runs, chosen)
    if len(sources) < 2:
        raise InputError("tuning needs at least two runs")
    base = chosen.only(MethodOptions).only(FusionOptions)
    grid = k_grid(base) if chosen.over == "k" else weight_grid(base, len(sources), chosen.step)
    # The rules apply to the runs as they are read. What is fused from them is scored whole.
    rules = loaded(chosen.only(ScoringOptions))
    query_set, source = one_qrels(qrels)
    scoring = rules.but(order="score", ties="id", depth=None, parents=None, parent_separator=None)
    scorer = Scorer(replace(load_qrels(source, chosen), name=query_set), measure, scoring)
    empty = [Scores.of(scorer)]
    study = Design.read(empty, chosen).apply(empty)
    folds = checked_folds(study, chosen)

    rankings = Rankings(sources, rules.but(queries=None), scorer.judgments.exclusions)
    notes = [*study.notes, *rankings.notes]
    aligned = _judged_part(rankings, scorer, notes)
    rescore, points = Rescorer(aligned, scorer), list(grid.values())

    def values_at(point: FusionOptions) -> Floats:
        return rescore(fused_scores(aligned, method, point))

    values = np.array(list(in_threads(values_at, points)))
    (scores,) = study.sets.values()
    scores = replace(scores, runs={own.name: [_score_alone(own, scorer)] for own in aligned.parts})
    fusion = Choice(scores, list(grid), values, folds)
    single = Choice(scores, scores.systems, scores.values(0), folds)

    procedure = chosen.only(Procedure).but(correction="none")
    settings = chosen.settings() | scores.settings | procedure.settings() | folds.settings
    settings |= rules.only(RankOptions).settings() | {
        "depth": None,
        "depth_before_fusing": chosen.depth,
        "samples": procedure.draws(1),
        "described": procedure.describe(1),
        "systems": rankings.names,
        "method": name_of(method),
        "name": chosen.name or name_of(method),
    }
    if chosen.over == "k":
        settings |= {"k": None, "step": None}
    test = against_best_single(fusion, single, procedure)
    notes += [
        *notes_on([scores]),
        *fusion.notes_on({"the fusion": test.to_pylist()[0]}, procedure, 1),
    ]
    note_all(notes)
    test = test.drop_columns("direction")
    return Tuned(fusion, study, notes, settings, rankings, method, points, single, test)


def _judged_part(rankings: Rankings, scorer: Scorer, notes: list[str]) -> Aligned:
    is_judged = scorer.judgments.numbers(rankings.queries) >= 0
    if not is_judged.any():
        raise InputError(
            f"no query of the runs is judged. The runs have {examples(rankings.queries.to_list())}"
            f", and the qrels {examples(scorer.judgments.ids)}."
        )
    if others := int(np.count_nonzero(~is_judged)):
        notes.append(f"{count(others, 'query')} of the runs fused, but not tuned on or scored")
    return rankings.align(np.flatnonzero(is_judged))


def _score_alone(part: Part, scorer: Scorer) -> Scored:
    """One run's scores. It is not read again, since it may have come from a pipe."""
    origin = origin_of_run(part.name)
    return scorer.score(RunData(part.name, origin, (part.rows,), Trend.of(part.rows)))


def against_best_single(fusion: Choice, single: Choice, procedure: Procedure) -> Frame:
    """Test one cross-validated choice against the other.

    A paired test takes the queries as independent, though each one helps to choose for the other
    folds. So the variance of the choices is added, and any test's p-value is weakened to match.
    """
    from scipy.special import stdtr, stdtrit

    both = Observations(np.array([fusion.held_out, single.held_out]), fusion.scores.sample)
    low, high = fusion.measure.definition.bounds
    test = procedure.compare([both], np.array([0]), np.array([1]), (low, high))
    error, degrees = test["error"], test["degrees_of_freedom"]
    if error[0] > 0:
        variance = error**2 + _variance_of_choosing(fusion, single, procedure.seed)
        ends = Estimate(test["difference"], variance, degrees).interval(procedure.level)
        test["low"], test["high"] = within(*ends, test["difference"], (low - high, high - low))
        weaker = 2 * stdtr(
            degrees, -np.abs(stdtrit(degrees, test["p"] / 2)) * error / np.sqrt(variance)
        )
        test = procedure.reconciled(test | {"p": np.maximum(weaker, test["p"])})
    chosen = single.candidates[single.best]
    figures = {name: test[name] for name in (*FIGURES, "direction")}
    return frame({"baseline": chosen, "baseline_value": single.mean(single.held_out), **figures})


def _variance_of_choosing(fusion: Choice, single: Choice, seed: int) -> float:
    """How much the folds' differences vary when the other folds choose again on a bootstrap."""
    sample = fusion.scores.sample
    _, unit = np.unique(sample.units, return_inverse=True)
    weights = generator(seed).exponential(size=(unit.max() + 1, REDRAWS))[unit]
    weights *= sample.shares[:, np.newaxis]
    gains = fusion.parts_under(weights) - single.parts_under(weights)
    return float(gains.var(axis=1).sum())
