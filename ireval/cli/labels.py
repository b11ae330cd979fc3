"""The commands for classifiers and raters: classify, split and raters."""

from collections.abc import Sequence
from typing import Any

import click

from ireval.cli import console
from ireval.cli.flags import command
from ireval.cli.outputs import Plotted, Table, details
from ireval.options import Options, like, option
from ireval.options.analysis import ProcedureOptions
from ireval.options.labels import ClassifierOptions, ReportOptions, TruthOptions
from ireval.options.scoring import QrelsOptions
from ireval.typing import VoteLayout


def _column(help: str, **details: Any) -> Any:
    return option(None, help, metavar="COL", **details)


def _columns(help: str) -> Any:
    return option((), help, metavar="COL...", adds_up=True)


class ClassifyInputs(Options, heading="Input"):
    truth: str | None = _column("The column of true labels.", is_required=True)
    predicted: Sequence[str] = _columns("Predicted labels: a column for each classifier.")
    score: Sequence[str] = _columns(
        "Scores: a column for each classifier, or columns named after the classes."
    )
    confidence: Sequence[str] = _columns("The confidence in each column of predicted labels.")
    by: str | None = _column("Also print the measures for each value of this column, worst first.")
    weights: str | None = _column("The column of each item's sampling weight.")
    clusters: str | None = _column("The column of each item's speaker, user or other cluster.")
    separator: str | None = option(None, "What separates the labels in a cell that has several.")


class ClassifyOutput(Plotted, heading="Output"):
    details: bool = details("Also print each class's counts and rates.", "--per-class")


@command(
    "classify",
    ClassifyOutput,
    ClassifyInputs,
    ClassifierOptions,
    common="truth predicted score positive measures by baseline threshold details output plot",
    examples=["ireval classify test.csv --truth label --predicted old new --positive spam"],
)
@click.argument("source", metavar="FILE")
def classify(out: ClassifyOutput, **options: Any) -> None:
    """Score and compare classifiers from a table."""
    from ireval import classification

    classifiers = classification.classify(**options)
    if out.details and not classifiers.reports:
        raise click.UsageError("--per-class needs --predicted, --threshold or --target")
    if out.plot:
        from ireval.plots.figures import classifiers_figure

        out.draw(classifiers_figure(classifiers))
    out.deliver(classifiers, out.details)


class SplitInputs(Options, heading="Input"):
    output: str | None = option(
        None,
        "The folder for train and test.",
        flags=["-o", "--output"],
        metavar="DIR",
        is_required=True,
    )
    force: bool = option(False, "Replace files that exist.")
    training_factor: float = option(0.8, "The training part's share.")
    seed: int = like(ProcedureOptions, "seed")
    label: str | None = _column(
        "The column to stratify by. [default: one named label, truth, class, target, gold or y]"
    )
    stratify: bool = option(True, "Split at random, ignoring the labels.")
    header: bool | None = option(
        None,
        "Whether the first row names the columns. Without a header they are 1, 2, 3. "
        "[default: a header, unless it looks like data]",
    )
    group: str | None = _column("Keep rows with the same value in this column in one part.")
    exact_labels: bool = like(ReportOptions, "exact_labels")
    qrels_columns: str | None = like(QrelsOptions, "qrels_columns")


class SplitOutput(Table, without="output force details"):
    """The table is printed, and -o names a folder."""


@command(
    "split",
    SplitOutput,
    SplitInputs,
    common="output training_factor seed label stratify group header force format",
    examples=["ireval split qrels/news.txt --training-factor 0.8 -o parts"],
)
@click.argument("source", metavar="FILE")
def split(out: SplitOutput, **options: Any) -> None:
    """Split a table, or qrels by query, for training and test."""
    from ireval.classification import split_file

    parts = split_file(**options)
    for path in parts.settings["files"]:  # they are drafts until the command ends
        console.writable(path)
    out.deliver(parts)


class VoteInputs(Options, heading="Input"):
    layout: VoteLayout | None = option(
        None,
        "Whether FILE has a row for each vote, a column for each rater, or a column of counts for "
        "each class. Needed unless the header is item, rater, label.",
    )
    item: Sequence[str] = _columns(
        "The column or columns of item ids. [default: the column item, or else the row numbers]"
    )
    header: bool = option(True, "The first row is data; columns are 1, 2, 3.")
    columns: Sequence[str] = _columns(
        "The raters' or the classes' columns. For a long table, the rater's column and the "
        "label's. [default: all the other columns]"
    )
    classes: str | None = option(
        None,
        "All the classes from lowest to highest, to put words in order.",
        metavar="LOW,...,HIGH",
    )
    missing: Sequence[str] = option(
        (), "Text that stands for no vote; repeat for more.", adds_up=True
    )
    exact_labels: bool = like(ReportOptions, "exact_labels", heading="Input")
    predicted: str | None = _column(
        "The column with a classifier's labels, to compare it with the raters."
    )
    predictions: str | None = option(
        None, "Read the classifier's labels from this table, not from the votes'.", metavar="FILE"
    )


class RatersOutput(Table, heading="Output"):
    details: bool = details("Also print each item's ground truth.", "--per-item")


@command(
    "raters",
    RatersOutput,
    VoteInputs,
    TruthOptions,
    common="layout item columns missing predicted scale method details output format",
    examples=["ireval raters votes.csv --layout raters --item id --predicted model"],
)
@click.argument("source", metavar="FILE")
def raters(out: RatersOutput, **options: Any) -> None:
    """Turn votes into a ground truth, agreement and a human baseline."""
    from ireval.raters import summarise

    out.deliver(summarise(**options), out.details)
