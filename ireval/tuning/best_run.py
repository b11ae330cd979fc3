"""`select`: the best of several runs, from the runs or from their per-query values."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Unpack

import numpy as np

from ireval.errors import InputError, examples, note_all
from ireval.evaluation import DEFAULT_MEASURES, FOR_CHUNKS
from ireval.loaders.systems import Systems, with_systems
from ireval.options import checks_keywords
from ireval.options.analysis import ChoiceKeywords, ChoiceOptions
from ireval.output.grid import Grid
from ireval.output.style import Style
from ireval.stats.paired import Procedure
from ireval.study.design import Study, refuse_unfit
from ireval.study.given.studying import given_study
from ireval.study.reported import published
from ireval.study.scoring import Inputs
from ireval.tuning.cross_validation import Choice, Chosen, Folds, make_folds, only_mean
from ireval.typing import Better, Columns, MeasureName, QrelsSource, RunSources, ScoreSources
from ireval.util import arrow
from ireval.util.tables import Frame, frame, rows_of, to_pandas

if TYPE_CHECKING:
    import pandas as pd


FINDINGS = ["verdict", "direction", "is_same"]  # the columns of the tests that are not public


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Chosen):
    """The best of several systems, as `select` returns it.

    Attributes
    ----------
    best : str
        The system with the best mean on all the queries.
    cross_validated, in_sample : float
        What choosing the best scores on unseen queries, and on those that chose it.
    contenders : list of str
        The other systems that cannot be told from the best.
    systems, folds, groups, per_query : pandas.DataFrame
        The tables. Each lists its columns in its own help.
    notes : list of str
        What a reader should know, such as queries that were left out.
    settings : dict
        The options that produced the result.

    Examples
    --------
    >>> import ireval
    >>> ireval.select("qrels/news.txt", "runs/news/*.txt", "nDCG@10").best
    'rerank'
    """

    _systems: Frame
    _described: Systems | None = None

    @property
    def best(self) -> str:
        """The system with the best mean on all the queries. Of equals, the first."""
        return self._choice.candidates[self._choice.best]

    @property
    def contenders(self) -> list[str]:
        """The other systems that are not significantly worse than the best, best first."""
        others = rows_of(self._systems[1:], "system", "verdict")
        return [system for system, verdict in others if not verdict]

    @property
    def systems(self) -> pd.DataFrame:
        """Each system's mean, best first, and its paired test against the best.

        Columns: system, value, difference (system minus best), low, high, p, p_adjusted.
        """
        return to_pandas(self._systems.drop_columns(FINDINGS))

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        table = self._systems.drop_columns(FINDINGS)
        if self._described:
            labels = list(map(self._described.label, table["system"].to_pylist()))
            table = table.append_column("label", arrow.from_strings(labels))
        return super()._tables(details) | {"systems": table}

    def _style(self, is_brief: bool = False) -> Style:
        style = super()._style(is_brief)
        return replace(style, names=self._described.names()) if self._described else style

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        table, measure = self._systems, self._choice.measure.name
        columns = [
            style.column(table, "system"),
            style.column(table, "value", measure, measure),
            *style.differences(table, measure),
        ]
        caption = (
            f"In-sample, against {style.name(self.best)}. * marks a system that is worse "
            f"({self.settings['method']}; a family is all pairs). The intervals are not adjusted. "
            f"{len(self.contenders):,} of the others cannot be told from the best."
        )
        return self._grids_around(style, Grid(columns, caption=caption), details)


@checks_keywords(ChoiceKeywords)
def select(
    qrels: QrelsSource,
    runs: RunSources,
    measure: MeasureName | None = None,
    **options: Unpack[ChoiceKeywords],
) -> Selection:
    """Find the best of several runs, and estimate what that choice scores on unseen queries.

    Each fold of the queries is scored with the run that is best on the other folds.

    Parameters
    ----------
    qrels : Qrels, path, dicts, frame, records or dataset
        Anything that `read_qrels` takes.
    runs : list, pattern or dict
        Two or more runs, as in `compare`.
    measure : str, optional
        The one measure to choose by. It must be a mean over queries. The default is nDCG@10, or
        CharR for chunks, or Success@5 for answers.
    **options
        Those below, and `rel`, `depth`, `queries`, `weights` and the other options of `evaluate`.

    Returns
    -------
    Selection

    Other Parameters
    ----------------
    folds : int, table or dict
        The number of folds, 5 by default, or each query's fold. A path may end in `:COLUMN`.
    clusters : table or dict, optional
        Each query's cluster. A cluster stays in one fold, and counts once in the tests.
    groups : table or dict, optional
        Each query's group, as in `compare`. The estimates are then given for each group too.
    systems : table or dict, optional
        Each system's label and other facts, as in `compare`.
    test : {"t", "randomisation", "bootstrap", "wilcoxon", "sign", "tukey"}
        The paired test.
    samples, seed : int, optional
        The number of random draws that the test makes, and the seed of those and of the folds.
    level : float
        The significance level, 0.05 by default.

    References
    ----------
    Stone (1974). Cross-validatory choice and assessment of statistical predictions. Journal of the
    Royal Statistical Society B 36(2).

    Examples
    --------
    >>> import ireval
    >>> chosen = ireval.select("qrels/news.txt", "runs/news/*.txt", "nDCG@10", folds=5)
    >>> chosen.best, round(chosen.cross_validated, 4)
    ('rerank', 0.8844)
    """
    chosen = ChoiceOptions(**options)
    if measure is None:
        measure = FOR_CHUNKS.get(chosen.match, DEFAULT_MEASURES)[0]
    inputs = Inputs.of(qrels, runs, measure, chosen)
    chosen = with_systems(chosen, inputs.runs)
    folds = checked_folds(inputs.outline, chosen)  # before the long work
    return _selection(inputs.score(), folds, chosen)


@checks_keywords(ChoiceKeywords)
def select_scores(
    scores: ScoreSources,
    measure: MeasureName | None = None,
    *,
    columns: Columns | None = None,
    better: Better | None = None,
    allow_missing: bool = False,
    **options: Unpack[ChoiceKeywords],
) -> Selection:
    """Do what `select` does, on per-query values that were made elsewhere.

    Parameters
    ----------
    scores : source, list or dict
        Anything that `compare_scores` takes, for one query set.
    measure : str, optional
        The measure to choose by, if the values have several.
    columns, better, allow_missing : optional
        As in `compare_scores`. A measure that ireval does not know needs `better`.
    **options
        Those of `select`, except the ones that say how runs are read and scored.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import ireval
    >>> scores = {"a": {"q1": 1.0, "q2": 0.25}, "b": {"q1": 0.5, "q2": 0.5}}
    >>> chosen = ireval.select_scores(scores, better="higher", folds=2)
    >>> chosen.best, chosen.in_sample, chosen.cross_validated
    ('a', 0.625, 0.375)
    """
    chosen = ChoiceOptions(**options)
    study = given_study(
        scores,
        measure,
        chosen,
        {},
        columns=columns,
        better=better,
        allow_missing=allow_missing,
    )
    return _selection(study, checked_folds(study, chosen), chosen)


def checked_folds(study: Study, options: ChoiceOptions) -> Folds:
    """The folds of a study's queries, once it is clear that a choice can be made on it."""
    scores, *others = study.sets.values()
    if others:
        raise InputError(f"the choice is made on one query set, not on {examples(study.sets)}")
    only_mean(scores.measures)
    refuse_unfit("cross-validation", scores.settings)
    refuse_unfit(options.only(Procedure).test, scores.settings)
    if options.only(Procedure).draws(1) is None:
        options.unused(["samples"], "on a test that draws nothing")
    return make_folds(scores, options)


def _selection(study: Study, folds: Folds, options: ChoiceOptions) -> Selection:
    (scores,) = study.sets.values()
    if len(scores.runs) < 2:
        raise InputError("select needs two or more systems to choose from")
    choice = Choice(scores, scores.systems, scores.values(0), folds)
    # The best is picked after the scores are seen, so any pair might have been tested.
    pairs = math.comb(len(scores.runs), 2)
    procedure = options.only(Procedure).but(correction="bonferroni")
    procedure = procedure.but(samples=procedure.draws(pairs))
    if procedure.samples is None and not isinstance(options.folds, Integral):
        options.unused(["seed"], "with given folds and a test that draws nothing")
    settings = {"clusters": None} | scores.settings | procedure.settings() | folds.settings
    settings |= {"systems": scores.systems, "method": procedure.describe(pairs)}
    table = _against_best(choice, procedure, pairs)
    tests = {row["system"]: row for row in table[1:].to_pylist()}
    notes = [*study.notes, *choice.notes_on(tests, procedure, pairs)]
    described, reported, about_reported = published(options.systems, study, scores.systems)
    notes += about_reported
    if reported:
        notes.append("published values cannot be chosen from")
    note_all(notes)
    return Selection(choice, study, notes, settings, table, described)


def _against_best(choice: Choice, procedure: Procedure, pairs: int) -> Frame:
    """The systems, best first, each with its test against the best."""
    order = np.argsort(-choice.measure.sign * choice.means, kind="stable")
    others = order[order != choice.best]
    best, bounds = np.full_like(others, choice.best), choice.measure.definition.bounds
    tests = procedure.compare([choice.scores.observations(0)], others, best, bounds)
    if procedure.correction == "bonferroni":
        tests["p_adjusted"] = np.minimum(tests["p"] * pairs, 1)
    tests["verdict"] = procedure.verdicts(tests)
    order = np.append(choice.best, others)
    figures = {
        name: arrow.from_numpy(np.append(0.0, tests[name]), missing=order == choice.best)
        for name in ("difference", "low", "high", "p", "p_adjusted", *FINDINGS)
    }
    systems = [choice.candidates[place] for place in order]
    return frame({"system": systems, "value": choice.means[order], **figures})
