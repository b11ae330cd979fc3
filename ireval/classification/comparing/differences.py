"""Paired tests between classifiers: their table, and the tests of scores and of probabilities."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ireval.classification.measures.registry import base_and_scope
from ireval.classification.scoring.curves import CurveSummary, OneAgainstRest
from ireval.classification.scoring.probabilities import LOSSES, Probabilities, probability_measure
from ireval.errors import InputError, examples, note
from ireval.options.labels import ClassifierOptions
from ireval.output.grid import Grid
from ireval.output.printable import Requirement, reaching
from ireval.output.style import Style
from ireval.stats import corrections
from ireval.stats.curves import paired_variance
from ireval.stats.estimator import Observations, difference, estimate_difference
from ireval.stats.intervals import Estimate
from ireval.stats.paired import Procedure, pairs_of
from ireval.util import arrow
from ireval.util.arrays import Array, Ints
from ireval.util.tables import (
    Frame,
    frame,
    from_records,
)

KEYS = ["measure", "test", "classifier", "baseline"]
STATISTICS = ["difference", "low", "high", "statistic", "p", "p_adjusted"]
NO_TESTS = from_records([], dict.fromkeys(KEYS, str) | dict.fromkeys(STATISTICS, float))


def pairs_to_test(names: list[str], baseline: str | None) -> tuple[Ints, Ints]:
    """The pairs to test: all of them if the baseline is not among these classifiers."""
    return pairs_of(names, baseline if baseline in names else None)


def tests_table(
    measure: str,
    test: str,
    names: Sequence[str],
    pairs: tuple[Ints, Ints],
    statistics: Mapping[str, Array],
) -> Frame:
    sides = [arrow.take(arrow.from_strings(names), side) for side in pairs]
    keys = dict(zip(KEYS, [measure, test, *sides], strict=True))
    return frame(
        keys | {name: np.asarray(statistics[name], dtype=np.float64) for name in STATISTICS}
    )


def statistics_of(estimate: Estimate, level: float, correction: str) -> dict[str, Array]:
    low, high = estimate.interval(level)
    adjusted = corrections.adjust(estimate.p, correction)
    return dict(
        zip(STATISTICS, [estimate.mean, low, high, estimate.t, estimate.p, adjusted], strict=True)
    )


def tests_grid(tests: Frame, style: Style, correction: str) -> Grid:
    caption = (
        f"* marks a significant difference (two-sided, {corrections.NAMES[correction]}, "
        f"level {style.level:g}; "
        "a family is the comparisons of one measure). The intervals are unadjusted."
    )
    return Grid(
        [*style.grid(tests.select(KEYS)).columns, *style.differences(tests)],
        "Differences",
        caption,
    )


def score_tests(
    curves: Mapping[str, CurveSummary],
    measures: Sequence[str],
    baseline: str | None,
    procedure: Procedure,
) -> list[Frame]:
    """A table of tests for each measure, of the class or the average that it names."""
    if len(curves) < 2:
        return []
    names, tables = list(curves), []
    first, second = pairs = pairs_to_test(names, baseline)
    for base, scope in dict.fromkeys(map(base_and_scope, measures)):
        chosen = [_of_scope(each, base, scope) for each in curves.values()]
        if base == "AUC":
            test, degrees_of_freedom = "paired DeLong", np.inf
            values = np.array([each.auc for each in chosen])
            influences = [each._influence for each in chosen]
        else:
            errors = [each._precision_error for each in chosen]
            test, degrees_of_freedom = "paired delta-method t", errors[0].trials - 1
            values = np.array([each.average_precision for each in chosen])
            influences = [each.influence for each in errors]
        sizes = chosen[0]._class_sizes
        variances = [
            paired_variance(influences[a], influences[b], sizes)
            for a, b in zip(first, second, strict=True)
        ]
        estimate = Estimate(
            difference(values[first], values[second]),
            np.array(variances),
            np.full(len(first), degrees_of_freedom),
        )
        statistics = statistics_of(estimate, procedure.level, procedure.correction)
        statistics |= {end: statistics[end].clip(-1, 1) for end in ("low", "high")}
        measure = f"{base}({scope})" if scope else base
        tables.append(tests_table(measure, test, names, pairs, statistics))
    return tables


def _of_scope(scored: CurveSummary, base: str, scope: str | None) -> CurveSummary:
    if scope in (None, scored._scope):
        return scored
    if isinstance(scored, OneAgainstRest):
        for curve in scored.curves.values():
            if curve._scope == scope:
                return curve
    raise InputError(f"these scores give no {base}({scope})")


def of_probabilities(names: Iterable[str] | None) -> list[str]:
    """The measures of probabilities among these, each once and by its usual name."""
    return list(dict.fromkeys(filter(None, map(probability_measure, names or ()))))


def probability_tests(
    scored: Mapping[str, Probabilities], options: ClassifierOptions, notes: list[str]
) -> list[Frame]:
    """A family of tests for each measure of probabilities that was asked for."""
    tables = []
    for measure in of_probabilities(options.measures):
        finite = {name: each for name, each in scored.items() if np.isfinite(each[measure])}
        infinite = [name for name in scored if name not in finite]
        if infinite and len(scored) > 1:
            notes.append(f"{measure} is not tested where it is infinite: {examples(infinite)}")
            note(notes[-1])
        if len(finite) > 1 and options.baseline not in infinite:
            pairs = pairs_to_test(list(finite), options.baseline)
            test, statistics = _test(list(finite.values()), measure, pairs, options)
            tables.append(tests_table(measure, test, list(finite), pairs, statistics))
    return tables


def probability_requirements(
    scored: Mapping[str, Probabilities], options: ClassifierOptions
) -> list[Requirement]:
    """A requirement for each limit on a measure of probabilities and each but the baseline."""
    gated = {name: each for name, each in scored.items() if name != options.baseline}
    requirements = []
    for written, limit in (options.fail_below or {}).items():
        if (measure := probability_measure(written)) is None:
            continue
        if not gated:
            raise InputError(f"a limit on {written} needs scores (--score), besides any baseline's")
        requirements += [
            reaching(None, name, written, each[measure], float(limit), measure in LOSSES)
            for name, each in gated.items()
        ]
    return requirements


def _test(
    scored: list[Probabilities], measure: str, pairs: tuple[Ints, Ints], options: ClassifierOptions
) -> tuple[str, dict[str, Array]]:
    weights = scored[0]._weights
    observations = Observations.of(np.array([each._values(measure) for each in scored]), weights)
    if measure == "ECE":
        return "bias-bounded t", _calibration_test(scored, observations, pairs, options)
    is_exact = measure not in LOSSES and weights is None
    procedure = Procedure(
        test="sign" if is_exact else "t", correction=options.correction, level=options.level
    )
    columns = procedure.compare([observations], *pairs, scored[0]._bounds(measure))
    if is_exact:
        return "exact McNemar", columns | {"statistic": columns["wins"] - columns["losses"]}
    estimate, _ = estimate_difference([observations.differences(*pairs)])
    return "paired t", columns | {"statistic": estimate.t}


def _calibration_test(
    scored: list[Probabilities],
    observations: Observations,
    pairs: tuple[Ints, Ints],
    options: ClassifierOptions,
) -> dict[str, Array]:
    """A t test of the part of each difference that the errors' upward biases cannot explain."""
    first, second = pairs
    biases = np.array([each._calibration.bias() for each in scored])
    estimate, _ = estimate_difference([observations.differences(first, second)])
    least, most = estimate.mean - biases[first], estimate.mean + biases[second]
    unexplained = estimate._replace(mean=np.clip(0, least, most))
    low, high = estimate.interval(options.level)
    return statistics_of(unexplained, options.level, options.correction) | {
        "difference": estimate.mean,
        "low": np.maximum(low - biases[first], -1),
        "high": np.minimum(high + biases[second], 1),
    }
