"""Paired comparisons of systems: a family of tests, with intervals and a correction."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ireval.errors import InputError, check_choice, count, examples, quote, suggest
from ireval.stats import corrections, resampling
from ireval.stats.student import Estimate, check_level
from ireval.typing import Correction, Test, choices
from ireval.util.arrays import Array, Floats, Ints, ratio

TOLERANCE = 1e-12
USUAL_SAMPLES = 10_000
PAIRS_AT_ONCE = 256
MAX_WORK = 10**13  # draws × observations × pairs: some minutes
NAMES = {
    "t": "paired t test",
    "randomisation": "paired randomisation test",
    "bootstrap": "studentised paired bootstrap test",
    "wilcoxon": "Wilcoxon signed-rank test",
    "sign": "sign test",
    "tukey": "randomised Tukey HSD test",
}


def pairs_of(names: Sequence[str], baseline: str | None) -> tuple[Ints, Ints]:
    """The family: each of the others against the baseline, or each against every earlier one."""
    if baseline is None:
        second, first = np.triu_indices(len(names), 1)
        return first, second
    if baseline not in names:
        raise InputError(
            f"the baseline {quote(baseline)} is not one of {examples(names, 20)}."
            + suggest(baseline, names)
        )
    first = np.delete(np.arange(len(names)), names.index(baseline))
    return first, np.full_like(first, names.index(baseline))


def difference(values: Floats, others: Floats) -> Floats:
    """Without what is only rounding."""
    differences = values - others
    differences[np.abs(differences) < TOLERANCE] = 0
    return differences


@dataclass(frozen=True)
class Procedure:
    """A two-sided test and its correction. Strata are matrices of systems by observations."""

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
        return self.samples or max(
            USUAL_SAMPLES, math.ceil(20 * self._divisor(family) / self.level)
        )

    def obstacle(self, family: int, sizes: Sequence[int], systems: int) -> str | None:
        """Why no single difference could be significant, however large."""
        needed, size = self.level / self._divisor(family), sum(sizes)
        if self.test in ("t", "bootstrap"):
            too_few = min(sizes) < 2
        else:
            orders = systems * (systems - 1) if self.test == "tukey" else 2
            too_few = float(orders) ** (1 - size) > needed
        draws = self.draws(family, len(sizes))
        if too_few:
            return (
                f"{count(min(sizes) if self.test == 't' else size, 'query')} cannot give p below "
                f"{needed:.2g}"
            )
        if draws and 1 / (draws + 1) > needed:
            return f"{count(draws, 'draw')} cannot give p below {needed:.2g}; raise the samples"
        return None

    def compare(self, strata: Sequence[Floats], first: Ints, second: Ints) -> dict[str, Array]:
        """Each pair's `first` less its `second`. Each stratum weighs the same."""
        size = sum(each.shape[1] for each in strata)
        draws = self.draws(len(first), len(strata)) or 0
        shuffled = len(strata[0]) * 300 if self.test == "tukey" else len(first)
        if draws * size * shuffled > MAX_WORK or draws > resampling.MAX_SAMPLES:
            raise InputError(
                f"{draws:,} draws for {count(len(first), 'comparison')} on {size:,} queries are "
                "past "
                "the limit. Name a baseline, lower the samples, or use the t test."
            )
        step = max(1, min(PAIRS_AT_ONCE, 4 * resampling.CELLS // size))
        parts = [
            self._some(
                [difference(s[first[i : i + step]], s[second[i : i + step]]) for s in strata], draws
            )
            for i in range(0, len(first), step)
        ]
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        if self.test == "tukey":
            columns["p"] = resampling.tukey(strata, first, second, draws, self.seed)
        return columns | {"p_adjusted": corrections.adjust(columns["p"], self.correction)}

    def _divisor(self, family: int) -> int:
        return 1 if self.correction == "none" else family

    def _scores(self, differences: Floats) -> Floats:
        """What this test adds up, whose sum may have another sign than the mean difference."""
        if self.test == "wilcoxon":
            return _signed_ranks(differences)
        return np.sign(differences) if self.test == "sign" else differences

    def _some(self, strata: list[Floats], draws: int) -> dict[str, Array]:
        own = [Estimate.of(each) for each in strata]
        estimate = Estimate.stratified(own)
        estimate = estimate._replace(
            mean=np.where(np.abs(estimate.mean) < 1e-15, 0.0, estimate.mean)
        )
        low, high = estimate.interval(self.level)
        spread = np.mean([each.variance * (each.degrees_of_freedom + 1) for each in own], axis=0)
        wins, losses = (
            np.sum([(sign * each > 0).sum(axis=1) for each in strata], axis=0) for sign in (1, -1)
        )
        return {
            "difference": estimate.mean,
            "low": low,
            "high": high,
            "p": self._p(strata, estimate, wins, losses, draws),
            "effect_size": np.where(
                estimate.mean == 0, 0.0, ratio(estimate.mean, np.sqrt(spread), np.nan)
            ),
            "direction": np.sign(sum(self._scores(each).mean(axis=1) for each in strata)),
            "wins": wins,
            "ties": sum(each.shape[1] for each in strata) - wins - losses,
            "losses": losses,
            "error": np.sqrt(np.where(estimate.variance > 0, estimate.variance, np.nan)),
            "degrees_of_freedom": estimate.degrees_of_freedom,
        }

    def _p(
        self, strata: list[Floats], estimate: Estimate, wins: Ints, losses: Ints, draws: int
    ) -> Floats:
        if self.test == "randomisation":
            return resampling.randomisation(strata, draws, self.seed)
        if self.test == "bootstrap":
            return resampling.bootstrap(strata, draws, self.seed)
        if self.test in ("t", "tukey"):
            return estimate.p
        if len(strata) > 1:
            # Ranks and signs are taken inside each stratum; flipping them gives their weighted
            # sum's law.
            return resampling.randomisation(list(map(self._scores, strata)), draws, self.seed)
        return (
            sign_test(wins, losses)
            if self.test == "sign"
            else np.array(list(map(_wilcoxon, strata[0])))
        )


def sign_test(wins: Ints, losses: Ints) -> Floats:
    """The exact two-sided p that wins and losses are equally likely."""
    from scipy.special import betainc

    fewer, more = np.minimum(wins, losses), np.maximum(wins, losses)
    return np.where(
        fewer == more, 1.0, np.minimum(2 * betainc(np.maximum(more, 1), fewer + 1, 0.5), 1)
    )


def _levelled(differences: Floats) -> Floats:
    """0.3 - 0.2 and 0.2 - 0.1 must share a rank."""
    return differences.round(12)


def _signed_ranks(differences: Floats) -> Floats:
    from scipy.stats import rankdata

    zeros = (differences == 0).sum(axis=1, keepdims=True)
    ranks = rankdata(np.abs(_levelled(differences)), axis=1) - zeros
    return np.asarray(np.sign(differences) * ranks / (differences.shape[1] + 1))


def _wilcoxon(differences: Floats) -> float:
    from scipy.stats import wilcoxon

    moved = _levelled(differences[differences != 0])
    if len(moved) <= 16:  # exact with ties too, and far quicker than scipy's own enumeration
        ranks = _signed_ranks(moved[np.newaxis])
        return float(resampling.randomisation([ranks], 2**16, 0)[0]) if len(moved) else 1.0
    return float(wilcoxon(moved).pvalue)
