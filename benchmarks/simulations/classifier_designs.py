"""Classifiers' gates, and their intervals with clusters or at a threshold for a target."""

from functools import cache, partial

import numpy as np
from scipy.special import expit
from scipy.stats import norm

from ireval import classification

from . import Cell, covers
from .auc import shift
from .classifier_tests import ZIPF_SIZES, speakers
from .classifiers import USUAL, binary, draw, jointly


def summary_of(measure, truth, odds, **options):
    labels, scores = {"a": 1 * (odds > 0)}, {"a": expit(odds)}
    return classification.compare(truth, labels, scores, measures=measure, **options).summary.iloc[
        0
    ]


@cache
def population(measure, skill, spread):
    """The value for a million speakers of one item each."""
    _, truth, (odds,) = speakers(np.random.default_rng(0), [1] * 10**6, [skill], spread)
    return summary_of(measure, truth, odds)["value"]


def in_clusters(rng, measure, sizes, skill, spread):
    """The standard method takes the items as independent."""
    speaker, truth, (odds,) = speakers(rng, sizes, [skill], spread)
    true = population(measure, skill, spread)
    ours, usual = (
        covers(*summary_of(measure, truth, odds, clusters=each)[["low", "high"]], true)
        for each in (speaker, None)
    )
    return *ours, np.nan, usual[0]


def at_target(rng, positives, negatives):
    """The specificity at a recall of 0.9. The standard method takes the threshold as given."""
    truth = np.repeat([1, 0], [positives, negatives])
    scores, true = rng.normal(shift(0.9) * truth), norm.cdf(shift(0.9) + norm.ppf(0.1))
    options = {"scores": {"a": scores}, "measures": "specificity"}
    result = classification.compare(truth, **options, target={"recall": 0.9}, samples=400)
    threshold = result.curves["a"].threshold_for(recall=0.9)
    usual = classification.compare(truth, **options, threshold=threshold)
    ours, usual = (covers(*own.summary.iloc[0][["low", "high"]], true) for own in (result, usual))
    return *ours, np.nan, usual[0]


def gated(rng, gate, measure):
    """Whether a neutral change passes a margin of 0.02, and whether a clear loss fails."""

    def fails(new):
        truth, *predicted = draw(rng, jointly(USUAL, new), 3000)
        labels = dict(zip("ab", predicted, strict=True))
        options = {"baseline": "a", "fail_if_worse": {measure: 0.02}, "gate": gate}
        return bool(classification.compare(truth, labels, **options).failures)

    return not fails(USUAL), np.nan, fails(binary(0.3, 0.76, 0.86))


CELLS = [
    Cell(
        f"Clustered {measure}",
        case,
        partial(in_clusters, measure=measure, sizes=sizes, skill=skill, spread=spread),
    )
    for measure, case, sizes, skill, spread in [
        ("accuracy", "40 clusters of 25", [25] * 40, 1, 0.8),
        ("accuracy", "40 clusters of 25 that do not matter", [25] * 40, 1, 0),
        ("accuracy", "8 clusters of 100", [100] * 8, 1, 0.8),
        ("accuracy", "30 clusters of 25, rare errors that come together", [25] * 30, 10, 5),
        ("F1", "40 Zipf clusters", ZIPF_SIZES, 1, 0.8),
        ("MCC", "40 Zipf clusters", ZIPF_SIZES, 1, 0.8),
        ("AUC", "40 Zipf clusters", ZIPF_SIZES, 1, 0.8),
        ("average_precision", "40 clusters of 25", [25] * 40, 1, 0.8),
        ("log_loss", "40 Zipf clusters", ZIPF_SIZES, 1, 0.8),
        ("ECE", "40 clusters of 25", [25] * 40, 1, 0.8),
    ]
]
CELLS += [
    Cell(
        "Specificity at a recall of 0.9",
        f"{positives:,} + {negatives:,} items",
        partial(at_target, positives=positives, negatives=negatives),
    )
    for positives, negatives in [(100, 1900), (1000, 1000)]
]
CELLS += [
    Cell(
        f"Classifiers' gate `{gate}`",
        "3,000 items, accuracy, a loss of 0.04",
        partial(gated, gate=gate, measure="accuracy"),
        least=0.9 if gate == "significant" else 0,
    )
    for gate in ("drop", "significant", "unproven")
]
