"""Paired comparisons of systems: a family of tests, with intervals and a correction."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ireval.errors import InputError, count, examples, quote, suggest
from ireval.options.analysis import MAX_SAMPLES, ProcedureOptions
from ireval.stats import corrections, resampling
from ireval.stats.estimator import (
    Bounds,
    Observations,
    bounds_of,
    by_unit,
    estimate_difference,
    share_units,
    within,
)
from ireval.util.arrays import Array, Floats, Ints, ratio

USUAL_SAMPLES = 10_000
PAIRS_AT_ONCE = 256
MAX_WORK = 10**13  # draws × observations × pairs; this many take some minutes
TUKEY_WORK = 300  # shuffling one system costs about as much as testing this many pairs
# These tests draw once for all the systems, and not for each batch of pairs.
ON_ALL_SYSTEMS = {"randomisation": resampling.randomisation_of_pairs, "tukey": resampling.tukey}
NAMES = {
    "t": "paired t test",
    "randomisation": "paired randomisation test",
    "bootstrap": "studentised paired bootstrap test",
    "wilcoxon": "Wilcoxon signed-rank test",
    "sign": "sign test",
    "tukey": "randomised Tukey HSD test",
}

Columns = dict[str, Array]


def pairs_of(names: Sequence[str], baseline: str | Sequence[str] | None) -> tuple[Ints, Ints]:
    """The indices of the pairs to test: each other system against each baseline, or all pairs."""
    baselines = [baseline] if isinstance(baseline, str) else baseline
    if not baselines:
        second, first = np.triu_indices(len(names), 1)
        return first, second
    for name in baselines:
        if name not in names:
            raise InputError(
                f"the baseline {quote(name)} is not one of {examples(names, 20)}."
                + suggest(name, names)
            )
    places = np.array([names.index(name) for name in baselines])
    others = np.delete(np.arange(len(names)), places)
    return np.tile(others, len(places)), places.repeat(len(others))


def note_unused(options: ProcedureOptions, strata: int = 1) -> None:
    """Tell of the options that the chosen test does not look at."""
    procedure = options.only(Procedure)
    when = f"on the {NAMES[procedure.test]}"
    if procedure.draws(1, strata) is None:
        options.unused(["samples", "seed"], f"{when}, which draws nothing")
    if procedure.test == "tukey" and options.correction != "none":
        options.unused(["correction"], f"{when}, which has its own")


class Procedure(ProcedureOptions):
    """A two-sided paired test, and its correction for multiple comparisons.

    A family is all the pairs of systems that are corrected together. A stratum is an independent
    group of observations, such as a query set.

    References
    ----------
    Smucker, Allan and Carterette (2007). A comparison of statistical significance tests for
    information retrieval evaluation. CIKM.
    """

    def check(self) -> None:
        if self.test == "randomization":
            vars(self)["test"] = "randomisation"
        if self.test == "tukey":  # whose p-values are already adjusted
            vars(self)["correction"] = "none"

    def describe(self, family: int) -> str:
        """The test, the correction that a family of this size gets, and the level."""
        parts = [f"two-sided {NAMES[self.test]}"]
        if family > 1 and self.test != "tukey":
            parts.append(corrections.NAMES[self.correction])
        return ", ".join([*parts, f"level {self.level:g}"])

    def draws(self, family: int, strata: int = 1) -> int | None:
        """The number of random draws, or None for a test that makes none."""
        if self.test == "t" or (self.test in ("wilcoxon", "sign") and strata == 1):
            return None
        # Enough draws for a p-value 20 times smaller than the strictest corrected level.
        enough = math.ceil(20 * self._correction_factor(family) / self.level)
        return self.samples or max(USUAL_SAMPLES, enough)

    def obstacle(
        self, family: int, sizes: Sequence[int], systems: int, unit: str = "query"
    ) -> str | None:
        """The reason why no difference could be significant, however large, or None if one can."""
        needed = self.level / self._correction_factor(family)
        if self.test in ("t", "bootstrap"):
            size = min(sizes)
            too_few = size < 2
        else:
            size = sum(sizes)
            arrangements = systems * (systems - 1) if self.test == "tukey" else 2
            smallest_p = float(arrangements) ** (1 - size)
            too_few = smallest_p > needed
        draws = self.draws(family, len(sizes))
        if too_few:
            return f"{count(size, unit)} cannot give p below {needed:.2g}"
        if draws and 1 / (draws + 1) > needed:
            return f"{count(draws, 'draw')} cannot give p below {needed:.2g}; raise the samples"
        return None

    def compare(
        self, strata: Sequence[Observations], first: Ints, second: Ints, bounds: Bounds = (0, 1)
    ) -> Columns:
        """Test system `first[i]` against system `second[i]`, for each i.

        The result has a row for each pair. Its columns are the mean `difference`, its interval
        from `low` to `high`, its standard `error` and `degrees_of_freedom`, `p`, `p_adjusted`,
        `effect_size`, `wins`, `ties`, `losses`, and the `direction` in which the test points.
        `is_same` marks systems that never differ, and `is_sparse` a variance that was raised.
        """
        size, bounds = sum(each.values.shape[1] for each in strata), bounds_of(strata, bounds)
        draws = self.draws(len(first), len(strata)) or 0
        work = len(strata[0].values) * TUKEY_WORK if self.test == "tukey" else len(first)
        if draws * size * work > MAX_WORK or draws > MAX_SAMPLES:
            raise InputError(
                f"{draws:,} draws for {count(len(first), 'comparison')} on {size:,} queries are "
                "past the limit. Name a baseline, lower the samples, or use the t test."
            )
        labelled = sum(each.model.values.shape[1] for each in strata if each.model)
        step = max(1, min(PAIRS_AT_ONCE, 4 * resampling.CELLS // (size + labelled)))
        parts = []
        for start in range(0, len(first), step):
            batch = slice(start, start + step)
            differences = [each.differences(first[batch], second[batch]) for each in strata]
            parts.append(self._test_differences(differences, draws, bounds))
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        if self.test in ON_ALL_SYSTEMS:
            columns["p"] = ON_ALL_SYSTEMS[self.test](
                _terms(strata), first, second, draws, self.seed
            )
        columns["p_adjusted"] = corrections.adjust(columns["p"], self.correction)
        return self.reconciled(columns)

    def reconciled(self, tests: Columns) -> Columns:
        """The tests, without an interval that contradicts its p-value.

        The intervals are Student's under every test. One that excludes 0 where the test does not
        reject is stretched to 0. One that holds 0 where the test rejects is withheld.
        """
        if self.test == "t":
            return tests
        low, high, rejects = tests["low"], tests["high"], tests["p"] <= self.level
        if self.test != "tukey":  # whose p-values are already adjusted, as no interval is
            low, high = np.where(rejects, [low, high], [np.minimum(low, 0), np.maximum(high, 0)])
        agrees = np.where(tests["direction"] > 0, low > 0, high < 0)
        low, high = np.where(rejects & ~agrees, np.nan, [low, high])
        return tests | {"low": low, "high": high}

    def conflict(self, test: Mapping[str, Any]) -> str | None:
        """Why one row of the tests has no interval though it rejects, or None."""
        if not (test["p"] <= self.level and math.isnan(test["low"])):
            return None
        if test["direction"] * test["difference"] <= 0:
            return "the test and the means point in opposite ways, so there is no mark"
        return "Student's interval holds 0 though the test rejects, so it is not shown"

    def verdicts(self, tests: Columns) -> Ints:
        """1 for a significantly higher mean, -1 for a lower one, and otherwise 0.

        A test of ranks or signs can point against the means, which then get no verdict.
        """
        sign = np.sign(tests["difference"]).astype(np.int64)
        return np.where((tests["p_adjusted"] <= self.level) & (sign == tests["direction"]), sign, 0)

    def _correction_factor(self, family: int) -> int:
        """The most that the correction multiplies a p-value by."""
        return 1 if self.correction == "none" else family

    def _test_differences(self, strata: list[Observations], draws: int, bounds: Bounds) -> Columns:
        """Test a batch of pairs. Here each stratum has a row of differences for each pair."""
        estimate, is_sparse = estimate_difference(strata)
        seen = [own.values for each in strata for own in (each, each.model) if own]
        is_same = ~np.any([values.any(axis=1) for values in seen], axis=0)
        span = bounds[1] - bounds[0]
        low, high = within(*estimate.interval(self.level), estimate.mean, (-span, span))
        deviation = np.sqrt(np.mean([each.deviation() ** 2 for each in strata], axis=0))
        wins = np.sum([(each.values > 0).sum(axis=1) for each in strata], axis=0)
        losses = np.sum([(each.values < 0).sum(axis=1) for each in strata], axis=0)
        p, direction = estimate.p, np.sign(estimate.mean)
        if self.test == "bootstrap":
            p = resampling.bootstrap([each.values for each in strata], draws, self.seed)
        elif self.test in ("wilcoxon", "sign"):
            p, direction = self._rank_test([each.values for each in strata], draws)
        return {
            "difference": estimate.mean,
            "low": np.where(is_same, np.nan, low),
            "high": np.where(is_same, np.nan, high),
            "p": np.maximum(p, np.finfo(float).tiny),  # a rank test's may underflow
            "effect_size": np.where(
                estimate.mean == 0, 0.0, ratio(estimate.mean, deviation, np.nan)
            ),
            "direction": direction,
            "wins": wins,
            "ties": sum(each.values.shape[1] for each in strata) - wins - losses,
            "losses": losses,
            "error": np.sqrt(np.where(estimate.variance > 0, estimate.variance, np.nan)),
            "degrees_of_freedom": estimate.degrees_of_freedom,
            "is_same": is_same,
            "is_sparse": is_sparse,
        }

    def _rank_test(self, strata: list[Floats], draws: int) -> tuple[Floats, Floats]:
        """The p-values of the signed-rank or the sign test, and the directions that it finds."""
        scores = [_signed_ranks(own) if self.test == "wilcoxon" else np.sign(own) for own in strata]
        direction = np.sign(sum(each.mean(axis=1) for each in scores))
        if len(strata) > 1:
            # Ranks and signs are taken inside each stratum; flipping their signs gives the
            # null distribution of their weighted sum.
            return resampling.randomisation(scores, draws, self.seed), direction
        (differences,) = strata
        if self.test == "sign":
            return sign_test(
                (differences > 0).sum(axis=1), (differences < 0).sum(axis=1)
            ), direction
        return np.array([_wilcoxon(row) for row in differences]), direction


def _terms(strata: Sequence[Observations]) -> list[Floats]:
    """For each independent stratum, a value for each unit. Their plain mean is the estimate."""
    samples = [each.sample for each in strata]
    parts = [each.sample.totals(each.values * each.sample.shares) for each in strata]
    if share_units(samples):
        parts = [by_unit(parts, samples)]
    return [part * part.shape[1] for part in parts]


def sign_test(wins: Ints, losses: Ints) -> Floats:
    """The exact two-sided p-value for the hypothesis that wins and losses are equally likely.

    References
    ----------
    Dixon and Mood (1946). The statistical sign test. Journal of the American Statistical
    Association 41(236).
    """
    from scipy.special import betainc

    fewer, more = np.minimum(wins, losses), np.maximum(wins, losses)
    return np.where(
        fewer == more, 1.0, np.minimum(2 * betainc(np.maximum(more, 1), fewer + 1, 0.5), 1)
    )


def _rounded(differences: Floats) -> Floats:
    """Round away floating-point error, so that 0.3 - 0.2 and 0.2 - 0.1 share a rank."""
    return differences.round(12)


def _signed_ranks(differences: Floats) -> Floats:
    """Rank each row's nonzero differences by size, keep their signs, and scale to below 1."""
    from scipy.stats import rankdata

    zeros = (differences == 0).sum(axis=1, keepdims=True)
    ranks = rankdata(np.abs(_rounded(differences)), axis=1) - zeros
    return np.asarray(np.sign(differences) * ranks / (differences.shape[1] + 1))


def _wilcoxon(differences: Floats) -> float:
    """The signed-rank test's two-sided p-value. Differences of zero are left out.

    References
    ----------
    Wilcoxon (1945). Individual comparisons by ranking methods. Biometrics Bulletin 1(6).
    """
    from scipy.stats import wilcoxon

    nonzero = _rounded(differences[differences != 0])
    if not len(nonzero):
        return 1.0
    if len(nonzero) <= 16:  # exact with ties too, and far quicker than scipy's own enumeration
        ranks = _signed_ranks(nonzero[np.newaxis])
        return float(resampling.randomisation([ranks], samples=2**16, seed=0)[0])
    return float(wilcoxon(nonzero).pvalue)
