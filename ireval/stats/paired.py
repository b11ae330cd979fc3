"""Paired comparisons of systems: a family of tests, with intervals and a correction."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ireval.errors import InputError, check_choice, count, examples, quote, suggest
from ireval.stats import corrections, resampling
from ireval.stats.means import Bounds, bounds_of, cautious, difference_interval
from ireval.stats.observations import Observations, average
from ireval.stats.student import Estimate, check_level
from ireval.typing import Correction, Test, choices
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
# The tests that take each complication.
TAKE = {
    "weights": ("t", "randomisation", "tukey"),
    "clusters": ("t", "randomisation", "tukey"),
    "seeds": ("t",),
    "model labels": ("t",),
}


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


@dataclass(frozen=True)
class Procedure:
    """A two-sided paired test, and its correction for multiple comparisons.

    A family is all the pairs of systems that are corrected together. A stratum is an independent
    group of observations, such as a query set.

    References
    ----------
    Smucker, Allan and Carterette (2007). A comparison of statistical significance tests for
    information retrieval evaluation. CIKM.
    """

    test: str = "t"
    correction: str = "holm"
    level: float = 0.05
    samples: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.test == "randomization":
            object.__setattr__(self, "test", "randomisation")
        check_choice("test", self.test, choices(Test))
        check_choice("correction", self.correction, choices(Correction))
        check_level(self.level)
        resampling.generator(self.seed)
        if self.samples is not None:
            resampling.check_samples(self.samples)
        if self.test == "tukey":
            object.__setattr__(self, "correction", "none")

    def __str__(self) -> str:
        corrected = (
            "no further correction" if self.test == "tukey" else corrections.NAMES[self.correction]
        )
        return f"two-sided {NAMES[self.test]}, {corrected}, level {self.level:g}"

    def draws(self, family: int, strata: int = 1) -> int | None:
        """The number of random draws, or None for a test that makes none."""
        if self.test == "t" or (self.test in ("wilcoxon", "sign") and strata == 1):
            return None
        # Enough draws for a p-value 20 times smaller than the strictest corrected level.
        enough = math.ceil(20 * self._correction_factor(family) / self.level)
        return self.samples or max(USUAL_SAMPLES, enough)

    def obstacle(self, family: int, sizes: Sequence[int], systems: int) -> str | None:
        """The reason why no difference could be significant, however large, or None if one can."""
        needed = self.level / self._correction_factor(family)
        size = sum(sizes)
        if self.test in ("t", "bootstrap"):
            too_few = min(sizes) < 2
        else:
            arrangements = systems * (systems - 1) if self.test == "tukey" else 2
            smallest_p = float(arrangements) ** (1 - size)
            too_few = smallest_p > needed
        draws = self.draws(family, len(sizes))
        if too_few:
            queries = min(sizes) if self.test == "t" else size
            return f"{count(queries, 'query')} cannot give p below {needed:.2g}"
        if draws and 1 / (draws + 1) > needed:
            return f"{count(draws, 'draw')} cannot give p below {needed:.2g}; raise the samples"
        return None

    def require(self, complication: str) -> None:
        """Refuse weights, clusters, seeds or model labels if this test cannot take them."""
        if self.test not in TAKE[complication]:
            raise InputError(
                f"the {NAMES[self.test]} cannot take {complication}. "
                f"Use --test {' or '.join(TAKE[complication])} (test= in Python)."
            )

    def compare(
        self,
        observations: Sequence[Observations | Floats],
        first: Ints,
        second: Ints,
        bounds: Bounds = (0, 1),
    ) -> dict[str, Array]:
        """Test system `first[i]` against system `second[i]`, for each i.

        The result has a row for each pair. Its columns are the mean `difference`, its interval
        from `low` to `high`, its standard `error` and `degrees_of_freedom`, `p`, `p_adjusted`,
        `effect_size`, `wins`, `ties`, `losses`, and the `direction` in which the test points.
        """
        strata = [
            own if isinstance(own, Observations) else Observations(own) for own in observations
        ]
        if any(each.model is not None for each in strata):
            self.require("model labels")
        size, bounds = sum(each.values.shape[1] for each in strata), bounds_of(strata, bounds)
        draws = self.draws(len(first), len(strata)) or 0
        work = len(strata[0].values) * TUKEY_WORK if self.test == "tukey" else len(first)
        if draws * size * work > MAX_WORK or draws > resampling.MAX_SAMPLES:
            raise InputError(
                f"{draws:,} draws for {count(len(first), 'comparison')} on {size:,} queries are "
                "past the limit. Name a baseline, lower the samples, or use the t test."
            )
        labelled = sum(each.model.shape[1] for each in strata if each.model is not None)
        step = max(1, min(PAIRS_AT_ONCE, 4 * resampling.CELLS // (size + labelled)))
        parts = []
        for start in range(0, len(first), step):
            batch = slice(start, start + step)
            differences = [each.differences(first[batch], second[batch]) for each in strata]
            parts.append(self._test_differences(differences, draws, bounds))
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        if self.test in ON_ALL_SYSTEMS:
            terms = [each.terms() for each in strata]
            columns["p"] = ON_ALL_SYSTEMS[self.test](terms, first, second, draws, self.seed)
        return columns | {"p_adjusted": corrections.adjust(columns["p"], self.correction)}

    def _correction_factor(self, family: int) -> int:
        """The most that the correction multiplies a p-value by."""
        return 1 if self.correction == "none" else family

    def _scores(self, differences: Floats) -> Floats:
        """The values that this test sums: signed ranks, signs, or the differences themselves."""
        if self.test == "wilcoxon":
            return _signed_ranks(differences)
        return np.sign(differences) if self.test == "sign" else differences

    def _test_differences(
        self, strata: list[Observations], draws: int, bounds: Bounds
    ) -> dict[str, Array]:
        """Test a batch of pairs. Here each stratum has a row of differences for each pair."""
        estimate = average(strata)
        estimate = estimate._replace(
            mean=np.where(np.abs(estimate.mean) < 1e-15, 0.0, estimate.mean)
        )
        low, high = difference_interval(strata, self.level, bounds)
        deviation = np.sqrt(np.mean([each.deviation() ** 2 for each in strata], axis=0))
        wins = np.sum([(each.values > 0).sum(axis=1) for each in strata], axis=0)
        losses = np.sum([(each.values < 0).sum(axis=1) for each in strata], axis=0)
        terms = [each.terms() for each in strata]
        p = self._p_values(terms, estimate, wins, losses, draws)
        if any(each.model is not None for each in strata):
            # A line through a few differences can fit them exactly, and so hide the model's bias.
            p = np.fmax(p, cautious(strata, estimate, bounds).p)
        return {
            "difference": estimate.mean,
            "low": low,
            "high": high,
            "p": p,
            "effect_size": np.where(
                estimate.mean == 0, 0.0, ratio(estimate.mean, deviation, np.nan)
            ),
            "direction": np.sign(sum(self._scores(each).mean(axis=1) for each in terms)),
            "wins": wins,
            "ties": sum(each.values.shape[1] for each in strata) - wins - losses,
            "losses": losses,
            "error": np.sqrt(np.where(estimate.variance > 0, estimate.variance, np.nan)),
            "degrees_of_freedom": estimate.degrees_of_freedom,
        }

    def _p_values(
        self, strata: list[Floats], estimate: Estimate, wins: Ints, losses: Ints, draws: int
    ) -> Floats:
        if self.test == "bootstrap":
            return resampling.bootstrap(strata, draws, self.seed)
        if self.test == "t" or self.test in ON_ALL_SYSTEMS:  # whose own p-values come later
            return estimate.p
        if len(strata) > 1:
            # Ranks and signs are taken inside each stratum; flipping their signs gives the
            # null distribution of their weighted sum.
            return resampling.randomisation(list(map(self._scores, strata)), draws, self.seed)
        if self.test == "sign":
            return sign_test(wins, losses)
        return np.array([_wilcoxon(differences) for differences in strata[0]])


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
