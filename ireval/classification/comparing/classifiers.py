"""Several classifiers on one test set."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from ireval.classification.comparing.differences import tests_table
from ireval.classification.comparing.entrants import GIVEN_BY, Entrants
from ireval.classification.comparing.gate import limit_requirements, margin_requirements
from ireval.classification.comparing.result import Classifiers, by_classifier
from ireval.classification.comparing.slices import slices_table
from ireval.classification.measures import Measure, parse, parse_all
from ireval.classification.reading.items import Items
from ireval.errors import InputError, examples, note, quote
from ireval.options import checks_keywords
from ireval.options.analysis import FIRST
from ireval.options.labels import ClassifierKeywords, ClassifierOptions
from ireval.stats.paired import pairs_of
from ireval.typing import Labels, Numbers
from ireval.util.tables import Frame, stacked


@checks_keywords(ClassifierKeywords)
def compare(
    truth: Labels,
    predicted: Mapping[str, Labels] | None = None,
    scores: Mapping[str, Numbers | Mapping[Any, Numbers]] | None = None,
    *,
    confidence: Mapping[str, Numbers] | None = None,
    by: Labels | None = None,
    weights: Numbers | None = None,
    clusters: Labels | None = None,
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
    confidence : mapping, optional
        For classifiers in `predicted`, the stated probability that each label is right. It gives
        their `ECE`.
    by : array-like, optional
        Each item's slice, such as its language. `slices` then has the measures for each.
    weights : array-like, optional
        Each item's sampling weight. Counts are sums of weights, but multiplying all the weights
        by one number changes no rate, interval or test.
    clusters : array-like, optional
        Each item's cluster, such as its speaker. Items of one cluster need not be independent.
    **options
        Those below.

    Returns
    -------
    Classifiers
        The measures and their tests: McNemar's for accuracy and for one class's recall,
        specificity, FPR and FNR, the paired jackknife for the other rates of labels, DeLong's for
        AUC, and t tests for the rest. Counts are not tested.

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
    fail_if_worse : float or dict, optional
        How much worse than the baseline's the first measure may be, or each named one.
    gate : {"drop", "significant", "unproven"}, default "drop"
        Which loss past that margin fails: one on these items, a significant one, or any that the
        interval does not rule out.
    bins : int, default 10
        The number of bins of equal width, for `ECE`.
    level : float, default 0.05
        The significance level. Intervals cover `1 - level`.
    samples : int, default 2000
        The number of bootstrap draws that find the thresholds for `target` again.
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
    labels, numbers, confident = map(_by_name, (predicted, scores, confidence))
    if not labels and not numbers:
        raise InputError("give predicted labels (--predicted) or scores (--score)")
    if strays := [name for name in confident if name not in labels]:
        raise InputError(f"a confidence needs predicted labels, and {examples(strays)} has none")
    chosen = ClassifierOptions(**options)
    pairs_of(list(labels | numbers), chosen.baseline)  # refuses an unknown baseline
    asked = None if chosen.measures is None else parse_all(chosen.measures)
    names = None if asked is None else [measure.name for measure in asked]
    chosen = chosen.but(measures=names, target=dict(chosen.target) if chosen.target else None)
    margins = {name: parse(name) for name in chosen.margins() if name != FIRST}
    limits = [(parse(name), float(limit)) for name, limit in (chosen.fail_below or {}).items()]
    named = [*(asked or ()), *margins.values(), *(measure for measure, _ in limits)]

    items = Items(truth, weights, clusters, chosen.ignore, chosen.exact_labels)
    entrants = Entrants(items, chosen, asked and [*asked, *margins.values()])
    entrants.add_scores(numbers, not confident and any(m.needs == "probabilities" for m in named))
    entrants.add_labels(labels, confident)
    entrants.show_too(margins.values())
    leading = asked or _usual(entrants, bool(confident))
    margins[FIRST] = leading[0]
    frames = _tables(entrants, [*leading, *margins.values()])
    if by is not None:
        frames["slices"] = slices_table(entrants, by, leading)

    requirements = [each for limit in limits for each in limit_requirements(entrants, *limit)]
    for name, margin in chosen.margins().items():
        requirements += margin_requirements(entrants, frames["tests"], margins[name], margin)
    _tell_of_unused(entrants, frames, [*leading, *named])
    _note_unmeasured(entrants, list(labels | numbers), [*leading, *named])
    for message in (notes := entrants.notes()):
        note(message)
    settings = chosen.settings() | items.settings
    settings["by"] = None if by is None else str(getattr(by, "name", None) or "by")
    results = entrants.reports, entrants.curves, entrants.probabilities
    return Classifiers(*results, notes, settings, frames, requirements)


def _by_name(columns: Mapping[str, Any] | None) -> dict[str, Any]:
    if columns is not None and not hasattr(columns, "items"):
        raise InputError(
            "predicted, scores and confidence must map each classifier's name to its values"
        )
    return {} if columns is None else {str(name): values for name, values in columns.items()}


def _usual(entrants: Entrants, has_confidence: bool) -> list[Measure]:
    """The measures that are tested, and given for each slice, if none is named."""
    usual = parse_all(["accuracy", "AUC", "ECE"] if has_confidence else ["accuracy", "AUC"])
    return [measure for measure in usual if entrants.of(measure.needs)]


def _tables(entrants: Entrants, tested: list[Measure]) -> dict[str, Frame]:
    families = {own.measure.name: own for own in map(entrants.family, tested)}
    tests = tests_table(
        (own for own in families.values() if own.measure.is_tested), entrants.options.correction
    )
    for measure, pairs, _, same in families.values():
        entrants.items.notes += [
            f"{quote(a)} has the same {measure.needs} as {quote(b)} on every item, so their "
            "difference has no interval"
            for a, b in same
        ]
        results = entrants.of(measure.needs).items()
        if pairs and (infinite := [n for n, own in results if np.isinf(own._value(measure))]):
            entrants.items.notes.append(
                f"{measure.name} is not tested where it is infinite: {examples(infinite)}"
            )
    summaries: dict[str, list[Frame]] = {}
    for needs in GIVEN_BY:
        for name, result in entrants.of(needs).items():
            summaries.setdefault(name, []).append(result._summary)
    frames = {
        "measures": by_classifier({name: stacked(own) for name, own in summaries.items()}),
        "tests": tests,
    }
    if "ECE" in families:
        tables = {name: own._reliability() for name, own in entrants.probabilities.items()}
        frames["calibration"] = by_classifier(tables)
    if entrants.thresholds is not None:
        frames["thresholds"] = entrants.thresholds
    return frames


def _tell_of_unused(entrants: Entrants, frames: dict[str, Frame], used: list[Measure]) -> None:
    options = entrants.options
    if not entrants.curves:
        options.unused(["auc_interval"], "without scores")
    if not len(frames["tests"]):
        options.unused(["correction"], "where nothing is tested")
    if not options.target:
        options.unused(["samples", "seed"], "without a target")
    if all(measure.name != "ECE" for measure in used):
        options.unused(["bins"], "without the measure ECE")


def _note_unmeasured(entrants: Entrants, names: list[str], used: list[Measure]) -> None:
    measured = {entrants.source(name) for each in used for name in entrants.of(each.needs)}
    if others := [name for name in names if name not in measured]:
        entrants.items.notes.append(f"left out, as no chosen measure applies: {examples(others)}")
