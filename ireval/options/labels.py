"""The options for classifiers and raters."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

from ireval.options import Options, by_name, like, option, whole
from ireval.options.analysis import AgreementOptions, GateOptions, ProcedureOptions
from ireval.typing import (
    AucInterval,
    Correction,
    Gate,
    Label,
    Limits,
    MajorityTies,
    Margins,
    Scale,
    TruthMethod,
)


class ReportOptions(Options, heading="Scoring"):
    measures: str | Iterable[str] | None = option(
        None, "A measure; repeat for more.", flags=["-m", "--measure"], metavar="NAME", adds_up=True
    )
    positive: Label | None = option(
        None, "The positive class. [default: 1 or True, for such labels]", metavar="LABEL"
    )
    level: float = like(ProcedureOptions, "level")
    samples: int = like(
        ProcedureOptions,
        "samples",
        default=2000,
        help="The number of bootstrap draws for --target.",
    )
    seed: int = like(ProcedureOptions, "seed")
    ignore: Label | None = option(
        None, "Leave out the items with this true label, such as the padding -100.", metavar="LABEL"
    )
    exact_labels: bool = option(
        False, "Take labels as written, even if two look alike or one looks like a missing value."
    )


def _targets(words: Sequence[str]) -> dict[str, float]:
    return by_name([word.lower() for word in words], "recall=0.9", float)


class ClassifierOptions(ReportOptions, GateOptions, heading="Statistics"):
    baseline: str | None = option(
        None, "Test against this classifier. [default: all pairs]", metavar="COL"
    )
    correction: Correction = like(ProcedureOptions, "correction")
    threshold: float | None = option(None, "Also score the labels that this threshold gives.")
    target: Mapping[str, float] | None = option(
        None,
        "Find the threshold for a recall, precision or specificity.",
        metavar="RATE=VALUE",
        adds_up=True,
        parse=_targets,
    )
    auc_interval: AucInterval = option("newcombe", "How to find the AUC's interval.")
    bins: int = option(10, "The number of bins for ECE.", check=whole("from 1 to 1000", 1, 1000))

    def check(self) -> None:
        super().check()
        self.check_gate(self.baseline is not None)


class ClassifierKeywords(TypedDict, total=False):
    measures: str | Iterable[str] | None
    positive: Label | None
    level: float
    samples: int
    seed: int
    ignore: Label | None
    exact_labels: bool
    fail_below: Limits | None
    baseline: str | None
    correction: Correction
    threshold: float | None
    target: Mapping[str, float] | None
    auc_interval: AucInterval
    bins: int
    fail_if_worse: Margins | None
    gate: Gate


class TruthOptions(Options, heading="Scoring"):
    scale: Scale = like(AgreementOptions, "scale")
    method: TruthMethod = option(
        "majority", "How votes become a ground truth. dawid-skene weighs the raters."
    )
    ties: MajorityTies = option(
        "drop", "What to do with an item whose top labels have equally many votes."
    )
    seed: int = like(ProcedureOptions, "seed")
    level: float = like(ProcedureOptions, "level")
