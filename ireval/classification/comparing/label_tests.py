"""Paired tests of the measures of two classifiers' predicted labels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ireval.classification.comparing.differences import STATISTICS, pairs_to_test, tests_table
from ireval.classification.measures.of_labels import (
    changes_of,
    pseudo_changes,
    pseudo_classes,
    value_of,
)
from ireval.classification.measures.ordinal import KAPPAS, swapped_gaps
from ireval.classification.measures.registry import COUNTS, Measure
from ireval.classification.predictions.decisions import Decisions, Outcomes
from ireval.classification.predictions.sampling import without_rounding
from ireval.counts import FullCounts
from ireval.errors import count
from ireval.options.labels import ClassifierOptions
from ireval.stats import corrections, resampling
from ireval.stats.estimator import difference
from ireval.stats.intervals import interval_around, jackknife, with_pseudo_items
from ireval.stats.paired import sign_test
from ireval.util.arrays import Array, Bools, Floats
from ireval.util.tables import Frame


def label_tests(
    decisions: Decisions,
    names: list[str],
    measures: Sequence[Measure],
    options: ClassifierOptions,
    notes: list[str],
) -> list[Frame]:
    """A table of tests for each measure that is not a count."""
    measures = [measure for measure in measures if measure.base not in COUNTS]
    if len(names) < 2 or not measures:
        return []
    pairs = pairs_to_test(names, options.baseline)
    drawn = [
        each
        for each in measures
        if decisions.weights is not None or not _has_exact_test(each, decisions.is_multilabel)
    ]
    rows: dict[Measure, list[list[float]]] = {measure: [] for measure in measures}
    for pair in zip(*pairs, strict=True):
        first, second = decisions.joint_outcomes(pair)
        p_values = dict(zip(drawn, _randomisation(drawn, first, second, options), strict=True))
        for measure in measures:
            gap, low, high = _difference(measure, first, second, options.level)
            if np.isnan(gap):
                statistic, p = np.nan, np.nan
            elif measure in drawn:
                statistic, p = gap, p_values[measure]
            else:
                statistic, p = _mcnemar(measure, first, second)
            rows[measure].append([gap, low, high, statistic, p])

    smallest_p = np.full(len(pairs[0]), 1 / (options.samples + 1))
    if drawn and corrections.adjust(smallest_p, options.correction)[0] > options.level:
        notes.append(
            f"with {count(options.samples, 'draw')}, no randomisation test here can be "
            "significant; raise --samples (samples=)"
        )
    tables = []
    for measure in measures:
        columns = list(np.array(rows[measure]).T)
        columns.append(corrections.adjust(columns[-1], options.correction))
        test = "randomisation" if measure in drawn else "exact McNemar"
        statistics = dict(zip(STATISTICS, columns, strict=True))
        tables.append(tests_table(measure.name, test, names, pairs, statistics))
    return tables


def _difference(
    measure: Measure, first: Outcomes, second: Outcomes, level: float
) -> tuple[float, float, float]:
    """The difference and its jackknife interval. On a pseudo-item only one of the two is right."""
    gap = difference(*(np.array([value_of(measure, each)]) for each in (first, second))).item()
    changes = changes_of(measure, first, first, -1) - changes_of(measure, second, second, -1)
    classes = pseudo_classes(measure, first, second)
    own, other = (pseudo_changes(measure, each, classes) for each in (first, second))
    # Half of the pseudo-items are ties, which change nothing.
    added = np.append(own - other[::-1], np.zeros_like(own))
    estimate = with_pseudo_items(jackknife(gap, changes, first.sizes), added, level)
    lowest, highest = measure.limits
    return gap, *interval_around(gap, estimate, level, (lowest - highest, highest - lowest))


def _has_exact_test(measure: Measure, is_multilabel: bool) -> bool:
    """Whether the measure is a share of items that the truth alone picks out."""
    if isinstance(measure.scope, int):
        return measure.base in ("recall", "specificity", "FPR")
    return measure.is_accuracy(is_multilabel)


def _mcnemar(measure: Measure, first: Outcomes, second: Outcomes) -> tuple[float, float]:
    """The sign test on the items that count for only one classifier: wins less losses, and p."""
    own, other = _counted(measure, first), _counted(measure, second)
    wins, losses = first.frequencies @ (own & ~other), first.frequencies @ (other & ~own)
    return float(wins - losses), float(np.maximum(sign_test(wins, losses), np.finfo(float).tiny))


def _counted(measure: Measure, outcomes: Outcomes) -> Bools:
    """Which kinds of item are in the numerator of a measure that has an exact test."""
    if not isinstance(measure.scope, int):
        return outcomes.is_right
    is_class = np.arange(len(outcomes.classes)) == measure.scope
    true, predicted = outcomes.truth @ is_class > 0, outcomes.predicted @ is_class > 0
    by_measure = {
        "recall": true & predicted,
        "specificity": ~true & ~predicted,
        "FPR": ~true & predicted,
    }
    return np.asarray(by_measure[measure.base])


def _randomisation(
    measures: list[Measure], first: Outcomes, second: Outcomes, options: ClassifierOptions
) -> Floats:
    """Each measure's p-value, from swapping the two predictions of each item at random.

    It is enough to draw how many items of each kind are swapped, where the predictions differ.
    """
    if not measures:
        return np.empty(0)
    differs = first.differs_from(second)
    own, other = first.where(differs), second.where(differs)

    def gaps_after(swapped: Array) -> Floats:
        """The differences, with the measure as the last axis. An undefined value counts as 0."""
        given, taken = own.counts(swapped), other.counts(swapped)
        ours, theirs = _traded(first.totals, given, taken), _traded(second.totals, taken, given)
        gaps = []
        for each in measures:
            if each.base in KAPPAS:
                gaps.append(swapped_gaps(each.base, first, second, differs, swapped))
            elif each.base == "accuracy":  # class counts cannot tell whether a whole set is right
                gains = own.is_right.astype(np.float64) - other.is_right
                gaps.append((own.frequencies - 2 * swapped) @ gains / first.total)
            else:
                gaps.append(np.nan_to_num(each.of(ours)) - np.nan_to_num(each.of(theirs)))
        return np.stack(gaps, axis=-1)

    observed = np.abs(gaps_after(np.zeros_like(own.frequencies)))
    rng, extreme = resampling.generator(options.seed), np.zeros(len(measures))
    width = len(own.frequencies) if own.weights is None else own.items
    for draws in resampling.batches(options.samples, width + 8 * len(own.classes)):
        swapped = _swapped(own, len(draws), rng)
        extreme += (np.abs(gaps_after(swapped)) >= observed - resampling.SLACK).sum(axis=0)
    return np.asarray((extreme + 1) / (options.samples + 1))


def _swapped(outcomes: Outcomes, draws: int, rng: np.random.Generator) -> Array:
    """For each draw, the number or the weight of the swapped items of each kind."""
    if (weights := outcomes.weights) is None:
        return rng.binomial(outcomes.frequencies, 0.5, (draws, len(outcomes.frequencies)))
    is_swapped = rng.integers(2, size=(draws, weights.nnz), dtype=np.bool_)
    return np.add.reduceat(is_swapped * weights.data, weights.indptr[:-1], axis=1)


def _traded(counts: FullCounts, given: FullCounts, taken: FullCounts) -> FullCounts:
    traded = FullCounts(
        counts.tp - given.tp + taken.tp,
        counts.fp - given.fp + taken.fp,
        counts.fn - given.fn + taken.fn,
        tn=counts.tn - given.tn + taken.tn,
    )
    return without_rounding(traded)
