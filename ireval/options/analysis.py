"""The options for comparing, choosing, fusing, explaining and judging."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import TypedDict

from ireval.errors import InputError
from ireval.options import (
    FOR_PEOPLE,
    NOT_FLAT,
    Check,
    Options,
    by_name,
    like,
    number,
    option,
    whole,
)
from ireval.options.scoring import (
    DesignOptions,
    Keywords,
    LimitOptions,
    QrelsKeywords,
    QrelsOptions,
    RankKeywords,
    RankOptions,
    RuleKeywords,
    ScoringOptions,
    StudyOptions,
    StyleKeywords,
    StyleOptions,
    by_query,
)
from ireval.typing import (
    Correction,
    Gate,
    GroupSource,
    Levels,
    Limits,
    Margins,
    Merge,
    Missing,
    Norm,
    QrelsSources,
    RunWeights,
    Scale,
    Show,
    Sort,
    SystemsSource,
    TableRows,
    Test,
    Ties,
    Tunable,
)

MAX_SAMPLES = 10**8
LEVEL = number(
    "a significance level above 0 and below 0.5, such as 0.05 for 95% intervals",
    lambda level: 0 < level < 0.5,
)
SEED = whole("of 0 or more", 0)
MARGIN = number("a margin of 0 or more", lambda margin: margin >= 0)
FIRST = "*"
NON_NEGATIVE = number("a number from 0 up", lambda value: 0 <= value < math.inf)


class ProcedureOptions(Options, heading="Statistics"):
    test: Test = option(
        "t",
        "The paired test: t, randomisation, bootstrap, wilcoxon, sign or tukey.",
        metavar="NAME",
    )
    correction: Correction = option(
        "holm", "How to correct p-values for multiple tests; bh is Benjamini-Hochberg."
    )
    level: float = option(0.05, "Significance level; intervals cover 1 - level.", check=LEVEL)
    samples: int | None = option(
        None,
        "The number of random draws when resampling.",
        check=whole(f"from 1 to {MAX_SAMPLES:,}", 1, MAX_SAMPLES),
    )
    seed: int = option(0, "Seed of the random draws.", check=SEED)


class TestKeywords(TypedDict, total=False):
    test: Test
    level: float
    samples: int | None
    seed: int


class BaselineOptions(ProcedureOptions, heading="Statistics"):
    baseline: str | Sequence[str] | None = option(
        None,
        "Test against this system; repeat for more. [default: all pairs]",
        metavar="SYSTEM",
        adds_up=True,
    )

    def baselines(self) -> list[str]:
        if self.baseline is None:
            return []
        names = self.baseline if isinstance(self.baseline, list | tuple) else [self.baseline]
        return list(dict.fromkeys(map(str, names)))


class BaselineKeywords(TestKeywords, total=False):
    correction: Correction
    baseline: str | Sequence[str] | None


def _are_margins(given: object) -> bool:
    margins = list(given.values()) if isinstance(given, Mapping) else [given]
    return bool(margins) and all(map(MARGIN.accepts, margins))


def _margins(words: Sequence[str]) -> Margins:
    margins = by_name(words, "[MEASURE=]MARGIN", float)
    if list(margins) == [""]:
        return margins[""]
    return {name or FIRST: margin for name, margin in margins.items()}


class GateOptions(LimitOptions, heading="Gate"):
    fail_if_worse: Margins | None = option(
        None,
        "Exit with status 1 if the first measure, or this one, is more than MARGIN worse than the "
        "baseline's; repeat for more.",
        check=Check(MARGIN.description, _are_margins),
        metavar="[MEASURE=]MARGIN",
        adds_up=True,
        parse=_margins,
    )
    gate: Gate = option(
        "drop",
        "Which such loss fails: one in the mean, a significant one, or any that is not ruled out.",
    )

    def check_gate(self, has_baseline: bool) -> None:
        if self.fail_if_worse is not None and not has_baseline:
            raise InputError("fail_if_worse needs a baseline to be worse than")
        if self.fail_if_worse is None:
            if self.gate != "drop":
                raise InputError(
                    f"the gate {self.gate!r} needs a margin: --fail-if-worse (fail_if_worse=)."
                )
            self.unused(["gate"], "without a margin")

    def margins(self) -> dict[str, float]:
        """The margin of each gated measure, where `FIRST` stands for each set's first."""
        if isinstance(self.fail_if_worse, Mapping):
            return {str(name): float(margin) for name, margin in self.fail_if_worse.items()}
        return {} if self.fail_if_worse is None else {FIRST: float(self.fail_if_worse)}


class TableOptions(StyleOptions, heading="Output"):
    show: Show = option(
        "summary",
        "The one table, with changes from the baseline, with the tests, or every table.",
        formats=("table", "markdown", "latex"),
    )
    sort: Sort = option(
        "given", "The order of the systems after the baselines.", formats=FOR_PEOPLE
    )
    rows: TableRows = option("systems", "What the table's rows are.", formats=FOR_PEOPLE)
    caption: str | None = option(None, "The table's caption.", formats=FOR_PEOPLE)
    label: str | None = option(None, "The table's label in LaTeX.", formats=["latex"])


class TableKeywords(StyleKeywords, total=False):
    show: Show
    sort: Sort
    rows: TableRows
    caption: str | None
    label: str | None


class SystemOptions(Options, heading="Input"):
    systems: SystemsSource | None = option(
        None,
        "A table with a row for each system: its label, group, published values or other facts.",
        metavar="FILE",
        is_path=True,
    )


class ComparisonOptions(
    StudyOptions, BaselineOptions, GateOptions, TableOptions, SystemOptions, heading="Planning"
):
    detect: float | None = option(
        None,
        "Estimate how many queries it takes to detect this difference.",
        check=number("a difference above 0", lambda difference: 0 < difference < math.inf),
        metavar="DIFFERENCE",
        formats=NOT_FLAT,
    )
    power: float = option(
        0.8,
        "The desired chance of detecting a true difference.",
        check=number("a probability from 0.5 to below 1", lambda power: 0.5 <= power < 1),
        formats=NOT_FLAT,
    )
    precision: float | None = option(
        None,
        "With a model's labels: estimate how many more judged queries give intervals this narrow.",
        check=number("a half-width above 0", lambda width: 0 < width < math.inf),
        metavar="HALF_WIDTH",
        formats=NOT_FLAT,
    )

    def check(self) -> None:
        super().check()
        self.check_gate(bool(self.baselines()))
        if self.show == "gains" and not self.baselines():
            raise InputError("gains are changes from a baseline. Give --baseline (baseline=).")


class ComparisonKeywords(Keywords, BaselineKeywords, TableKeywords, total=False):
    clusters: GroupSource | None
    groups: GroupSource | None
    allow_missing: bool
    model_qrels: QrelsSources | None
    fail_if_worse: Margins | None
    gate: Gate
    fail_below: Limits | None
    detect: float | None
    power: float
    precision: float | None
    systems: SystemsSource | None


def _are_folds(folds: object) -> bool:
    return not isinstance(folds, Real) or (isinstance(folds, Integral) and int(folds) >= 2)


class ChoiceOptions(
    StudyOptions,
    ProcedureOptions,
    SystemOptions,
    heading="Statistics",
    without="allow_missing model_qrels correction",
):
    test: Test = like(ProcedureOptions, "test", formats=NOT_FLAT)
    level: float = like(ProcedureOptions, "level", formats=NOT_FLAT)
    samples: int | None = like(ProcedureOptions, "samples", formats=NOT_FLAT)
    folds: int | GroupSource = option(
        5,
        "The number of folds, or a table with the columns query_id and fold.",
        check=Check("a whole number of 2 or more", _are_folds),
        metavar="N|FILE[:COLUMN]",
        parse=lambda text: int(text) if text.isdecimal() else text,
    )


class ChoiceKeywords(Keywords, TestKeywords, total=False):
    clusters: GroupSource | None
    groups: GroupSource | None
    folds: int | GroupSource
    systems: SystemsSource | None


class MethodOptions(Options, heading="Fusion"):
    norm: Norm = option("minmax", "How to normalise each run's scores for a query.")
    missing: Missing | None = option(
        None, "The score of a document that a run lacks. [default: zero, or lowest under zscore]"
    )
    k: float = option(60, "What rrf adds to a rank.", check=NON_NEGATIVE)
    p: float = option(
        0.8,
        "The persistence of rbc.",
        check=number("a number between 0 and 1", lambda p: 0 < p < 1),
    )
    name: str | None = option(None, "The fused run's tag. [default: the method]")


class MethodKeywords(TypedDict, total=False):
    norm: Norm
    missing: Missing | None
    k: float
    p: float
    name: str | None


class FusionOptions(MethodOptions, RankOptions, heading="Fusion"):
    weights: RunWeights | None = option(
        None,
        "The weight of each run, in order. With --tune, a table of each query's weight.",
        metavar="W,W,...|FILE",
    )


class FusionKeywords(MethodKeywords, RankKeywords, total=False):
    weights: RunWeights | None


def _divides_one(step: float) -> bool:
    return 1e-9 <= step <= 1 and math.isclose(round(1 / step) * step, 1)


class TuningOptions(
    MethodOptions, ChoiceOptions, heading="Tuning", without="ties match max_chars systems"
):
    """Ties that are ordered by grade would leak the qrels into the run."""

    rel: Levels | None = like(ScoringOptions, "rel", metavar="GRADE")
    over: Tunable = option("weights", "What --tune varies.")
    step: float = option(
        0.1,
        "The step between weights.",
        check=number("a number that divides 1, as 0.1 and 0.25 do", _divides_one),
    )

    def check(self) -> None:
        super().check()
        if self.over == "k":
            if self.is_set("step"):
                raise InputError("step is for tuning the weights. k is tried at 16 usual values.")
            self.unused(["k", "step"], "when k is tuned")


class TuningKeywords(MethodKeywords, RankKeywords, QrelsKeywords, TestKeywords, total=False):
    rel: Levels | None
    weights: GroupSource | None
    clusters: GroupSource | None
    groups: GroupSource | None
    folds: int | GroupSource
    over: Tunable
    step: float


class MergeOptions(QrelsOptions, heading="Scoring"):
    method: Merge = option("majority", "How to combine the grades of a pair.")


class AgreementOptions(
    StudyOptions,
    BaselineOptions,
    heading="Scoring",
    without="groups allow_missing model_qrels match max_chars",
):
    rel: Levels | None = like(ScoringOptions, "rel", metavar="GRADE")
    scale: Scale = option("nominal", "The labels' level of measurement, for Krippendorff's alpha.")


class AgreementKeywords(RankKeywords, QrelsKeywords, BaselineKeywords, total=False):
    rel: Levels | None
    ties: Ties
    weights: GroupSource | None
    clusters: GroupSource | None
    scale: Scale


class PoolOptions(RankOptions, QrelsOptions, heading="Output"):
    baseline: str | None = like(
        BaselineOptions,
        "baseline",
        help="List first what could most change the comparison with this run.",
        adds_up=False,
    )
    weights: GroupSource | None = like(DesignOptions, "weights")
    budget: int | None = option(
        None, "List only the first N pairs.", check=whole("of pairs above 0", 1, 2**32 - 1)
    )


class PoolKeywords(RuleKeywords, QrelsKeywords, total=False):
    baseline: str | None
    weights: GroupSource | None
    budget: int | None


class SampleOptions(RankOptions, QrelsOptions, heading="Design"):
    depth: int | None = like(RankOptions, "depth", help="Pool the top N of each run. [default: 10]")
    groups: GroupSource | None = by_query(
        "Give each group its share, by a table with the columns query_id and set."
    )
    seed: int = like(ProcedureOptions, "seed")


class SampleKeywords(RankKeywords, QrelsKeywords, total=False):
    groups: GroupSource | None
    seed: int
