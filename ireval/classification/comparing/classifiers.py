"""Several classifiers on one test set."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from ireval.classification.comparing.differences import (
    NO_TESTS,
    of_probabilities,
    probability_requirements,
    probability_tests,
    score_tests,
)
from ireval.classification.comparing.gate import limit_requirements
from ireval.classification.comparing.label_tests import label_tests
from ireval.classification.comparing.result import Classifiers, by_classifier
from ireval.classification.comparing.slices import label_measures_on, slices_table
from ireval.classification.comparing.thresholds import cut, with_cutoffs
from ireval.classification.measures.registry import FROM_SCORES, base_and_scope, measure_names
from ireval.classification.predictions.decisions import (
    check_same_classes,
    choose_positive,
    read_decisions,
)
from ireval.classification.predictions.sampling import aligned_with_weights
from ireval.classification.reading.items import without_ignored
from ireval.classification.reading.numbers import one_against_rest, roc
from ireval.classification.reading.probabilities import probabilities
from ireval.classification.scoring.curves import Curve, OneAgainstRest
from ireval.classification.scoring.probabilities import probability_measure
from ireval.classification.scoring.reports import Report, with_positive
from ireval.errors import InputError, note, quote
from ireval.options import checks_keywords
from ireval.options.labels import ClassifierKeywords, ClassifierOptions
from ireval.stats.paired import Procedure, pairs_of
from ireval.typing import AucInterval, Labels, Numbers
from ireval.util import arrow
from ireval.util.arrays import Ints
from ireval.util.tables import (
    Frame,
    stacked,
)


@checks_keywords(ClassifierKeywords)
def compare(
    truth: Labels,
    predicted: Mapping[str, Labels] | None = None,
    scores: Mapping[str, Numbers | Mapping[Any, Numbers]] | None = None,
    *,
    by: Labels | None = None,
    weights: Numbers | None = None,
    **options: Unpack[ClassifierKeywords],
) -> Classifiers:
    """Score classifiers on one test set, and test their differences.

    Parameters
    ----------
    truth : array-like
        Each item's true label.
    predicted : mapping, optional
        Each classifier's predicted labels, by name.
    scores : mapping, optional
        Each classifier's scores, by name: one column for the positive class, or a column for
        each class.
    by : array-like, optional
        Each item's slice, such as its language. `slices` then has the measures for each.
    weights : array-like, optional
        Each item's sampling weight. Counts are sums of weights, but multiplying all the weights
        by one number changes no rate, interval or test.
    **options
        Those below.

    Returns
    -------
    Classifiers
        The measures and their tests: McNemar's for accuracy and for one class's recall,
        specificity and FPR, DeLong's for AUC, a delta-method t test for average precision, and a
        paired randomisation test for the other rates of labels. Counts are not tested.

    Other Parameters
    ----------------
    positive : label, optional
        The positive class. For 0/1 and boolean labels it defaults to 1 or True. It is never
        guessed otherwise.
    measures : str or list of str, optional
        The measures to report and test, such as `F1`, `AUC` or `log_loss`. By default the
        usual ones are reported, and accuracy and AUC are tested.
    baseline : str, optional
        Test the others against this one. By default all pairs are tested.
    correction : {'holm', 'bonferroni', 'bh', 'none'}, default 'holm'
        The correction for several tests of one measure.
    threshold : float, optional
        Also cut the scores into labels here, so that every measure of labels applies to them.
    target : mapping, optional
        The same where a rate is reached, as in `{"recall": 0.9}`. The labels are cross-validated.
    auc_interval : {"newcombe", "delong"}, default "newcombe"
        Newcombe's score interval, widened where DeLong's variance is larger, or DeLong's
        interval, which is too narrow for a high AUC or a small class.
    fail_below : dict, optional
        The worst value that each measure may have, as in `{"F1": 0.7}`, for `failures`.
    level : float, default 0.05
        The significance level. Intervals cover `1 - level`.
    samples : int, default 2000
        The number of draws in a randomisation test.
    seed : int, default 0
        The seed of those draws, and of the folds for `target`.
    ignore : label, optional
        Leave out the items with this true label, such as the padding -100.
    exact_labels : bool, default False
        Take labels as written, even if two look alike, such as `cat` and `Cat`.

    References
    ----------
    McNemar (1947). Note on the sampling error of the difference between correlated proportions
    or percentages. Psychometrika 12(2).

    Yeh (2000). More accurate tests for the statistical significance of result differences. COLING.

    DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated
    receiver operating characteristic curves: a nonparametric approach. Biometrics 44(3).

    Examples
    --------
    >>> from ireval import classification
    >>> predicted = {"old": [1, 0, 0, 1], "new": [1, 1, 0, 0]}
    >>> result = classification.compare([1, 1, 0, 0], predicted, measures="accuracy")
    >>> result.tests["p"].tolist()
    [0.5]
    """
    if not all(each is None or hasattr(each, "items") for each in (predicted, scores)):
        raise InputError("predicted and scores must map each classifier's name to its values")
    labels, numbers = _by_name(predicted), _by_name(scores)
    if not labels and not numbers:
        raise InputError("give predicted labels (--predicted) or scores (--score)")
    chosen = ClassifierOptions(**options)
    asked = None if chosen.measures is None else measure_names(chosen.measures)
    chosen = chosen.but(measures=asked, target=dict(chosen.target) if chosen.target else None)
    positive, baseline, level = chosen.positive, chosen.baseline, chosen.level
    fail_below, exact_labels = chosen.fail_below, chosen.exact_labels
    procedure = Procedure(test="sign", correction=chosen.correction, level=level)
    pairs_of(list(labels | numbers), baseline)
    probability_measures = of_probabilities(asked)
    others = [name for name in asked or () if not probability_measure(name)]
    other_limits = {
        n: limit for n, limit in (fail_below or {}).items() if not probability_measure(n)
    }
    score_measures = [name for name in others if base_and_scope(name)[0] in FROM_SCORES]
    label_measures = (
        None if asked is None else [name for name in others if name not in score_measures]
    )
    if (needing_scores := score_measures + probability_measures) and not numbers:
        raise InputError(f"{needing_scores[0]} needs scores (--score)")
    has_threshold = chosen.threshold is not None or bool(chosen.target)
    if label_measures == [] and has_threshold:
        label_measures = [
            name for name in other_limits if base_and_scope(name)[0] not in FROM_SCORES
        ]
    if label_measures and not (labels or has_threshold):
        raise InputError(
            f"{label_measures[0]} needs predicted labels (--predicted), or a threshold for the "
            "scores (--threshold or --target)"
        )

    if not numbers:
        chosen.unused(["auc_interval"], "without scores")
    by_name = None if by is None else str(getattr(by, "name", None) or "by")
    reports, tests = {}, [NO_TESTS]
    notes: list[str] = []
    truth, labels, numbers, by, weights = without_ignored(
        {"truth": truth, "predicted": labels, "scores": numbers, "by": by, "weights": weights},
        chosen.ignore,
        notes,
        exact_labels,
    )
    curves = {
        name: _curves_of(truth, each, positive, level, exact_labels, chosen.auc_interval, weights)
        for name, each in numbers.items()
    }
    cutoffs, thresholds = cut(curves, chosen, notes) if has_threshold else ([], None)
    if label_measures and not (labels or cutoffs):
        raise InputError(notes[0])
    # The decisions of a baseline's scores are baselines too.
    baselines = [baseline, *(each.name for each in cutoffs if each.classifier == baseline)]
    if (labels or cutoffs) and label_measures != []:
        columns = {f"predicted {quote(name)}": each for name, each in labels.items()}
        columns, item_weights = aligned_with_weights({"truth": truth} | columns, weights, notes)
        decisions = replace(read_decisions(columns, exact_labels, notes), weights=item_weights)
        decisions, index = with_positive(decisions, positive, notes)
        if cutoffs:
            decisions, index = with_cutoffs(decisions, index, cutoffs, notes)
        names = [*labels, *(each.name for each in cutoffs)]
        for number, name in enumerate(names):
            outcomes = decisions.outcomes(number)
            check_same_classes(outcomes, quote(name), notes, exact=exact_labels)
            reports[name] = Report(outcomes, index, chosen.but(measures=label_measures), [])
            notes += [f"{name}: {message}" for message in reports[name].notes]
        first = next(iter(reports.values()))
        tested = [first._measure("accuracy")] if asked is None else first._measures
        against = next((name for name in baselines if name in names), None)
        tests += label_tests(decisions, names, tested, chosen.but(baseline=against), notes)
    for message in notes:
        note(message)
    tests += score_tests(curves, ["AUC"] if asked is None else score_measures, baseline, procedure)

    forecasts = {}
    if probability_measures or of_probabilities(fail_below):
        forecasts = {
            name: probabilities(
                truth, each, positive, weights, level=level, exact_labels=exact_labels
            )
            for name, each in numbers.items()
        }
    tests += probability_tests(forecasts, chosen, notes)

    values = {name: [each._tables()["measures"]] for name, each in reports.items()}
    for name, scored in curves.items():
        notes += [f"{name}: {message}" for message in scored.notes]
        if asked is None or score_measures:
            values.setdefault(name, []).append(_score_measures(scored, score_measures))
    for name, forecast in forecasts.items():
        notes += [f"{name}: {each}" for each in forecast.notes if each not in curves[name].notes]
        values.setdefault(name, []).append(forecast._measures(probability_measures))
    frames = {
        "measures": by_classifier({name: stacked(own) for name, own in values.items()}),
        "tests": stacked(tests),
    }
    if not len(frames["tests"]):
        chosen.unused(["correction"], "where nothing is tested")
    if "randomisation" not in frames["tests"]["test"].to_pylist():
        drawing = ["samples"] if chosen.target else ["samples", "seed"]
        chosen.unused(drawing, "without a randomisation test")
    if "ECE" in probability_measures:
        frames["calibration"] = by_classifier(
            {n: each._reliability() for n, each in forecasts.items()}
        )
    if thresholds is not None:
        frames["thresholds"] = thresholds
    if by is not None:

        def measures_on(rows: Ints) -> Frame:
            tables = []
            if reports:
                wanted = label_measures or ["accuracy"]
                tables.append(by_classifier(label_measures_on(rows, decisions, reports, wanted)))
            if curves and (asked is None or score_measures):
                wanted = score_measures or ["AUC"]
                own = {n: _score_measures(each._take(rows), wanted) for n, each in curves.items()}
                tables.append(by_classifier(own))
            if probability_measures:
                own = {
                    n: each._take(rows)._measures(probability_measures)
                    for n, each in forecasts.items()
                }
                tables.append(by_classifier(own))
            return stacked(tables)

        columns, item_weights = aligned_with_weights({"truth": truth, "by": by}, weights, [])
        frames["slices"] = slices_table(
            columns["by"], item_weights, measures_on, exact_labels, notes
        )
    requirements = limit_requirements(reports, curves, other_limits, baselines)
    requirements += probability_requirements(forecasts, chosen)
    settings = chosen.settings() | {"by": by_name}
    if weights is not None:
        settings["weighted"] = True
    return Classifiers(reports, curves, forecasts, notes, settings, frames, requirements)


def _by_name(columns: Mapping[str, Any] | None) -> dict[str, Any]:
    return {} if columns is None else {str(name): values for name, values in columns.items()}


def _curves_of(
    truth: Any,
    scores: Any,
    positive: Any,
    level: float,
    exact: bool,
    auc_interval: AucInterval,
    weights: Numbers | None,
) -> Curve | OneAgainstRest:
    """One curve for one column of scores or a named positive class, else one for each class."""
    first = next(iter(scores), None) if isinstance(scores, list) else None
    shape = (0, len(first)) if isinstance(first, list | tuple) else getattr(scores, "shape", ())
    if not isinstance(scores, Mapping) and shape[1:] in ((), (1,)):
        return roc(
            truth,
            scores,
            positive,
            level=level,
            auc_interval=auc_interval,
            exact_labels=exact,
            weights=weights,
        )
    one_per_class = one_against_rest(
        truth, scores, level=level, auc_interval=auc_interval, exact_labels=exact, weights=weights
    )
    if positive is None:
        return one_per_class
    notes: list[str] = []
    classes, index = choose_positive(positive, list(one_per_class.curves), notes)
    for message in notes:
        note(message)
    result = one_per_class.curves.get(classes[index or 0], one_per_class)
    result.notes = one_per_class.notes + notes
    return result


def _score_measures(scored: Curve | OneAgainstRest, names: list[str]) -> Frame:
    table = scored._tables()["measures"]
    wanted = [f"{base}({scope or scored._scope})" for base, scope in map(base_and_scope, names)]
    if unavailable := sorted(set(wanted) - set(table["measure"].to_pylist())):
        raise InputError(f"these scores give no {unavailable[0]}")
    return arrow.where(table, arrow.is_in(table["measure"], wanted)) if wanted else table
