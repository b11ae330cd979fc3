from typing import Any

import click

from ireval import typing
from ireval.cli import console, options


def _targets(
    ctx: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, float] | None:
    try:
        return {
            rate.lower(): float(value) for rate, value in (each.split("=") for each in given)
        } or None
    except ValueError:
        raise click.BadParameter("write it as recall=0.9") from None


@click.command(
    "classify",
    cls=options.taking_lists("--predicted", "--score"),
    epilog=options.example(
        "ireval classify test.csv --truth label --predicted old new --positive spam"
    ),
)
@click.argument("source", metavar="FILE")
@options.option(
    options.INPUT, "--truth", required=True, metavar="COL", help="The column of true labels."
)
@options.option(
    options.INPUT,
    "--predicted",
    multiple=True,
    metavar="COL...",
    help="Predicted labels: a column for each classifier.",
)
@options.option(
    options.INPUT,
    "--score",
    multiple=True,
    metavar="COL...",
    help="Scores: a column for each classifier, or columns named after the classes.",
)
@options.option(
    options.SCORING,
    "--positive",
    metavar="LABEL",
    help="The positive class. [default: 1 or True, for such labels]",
)
@options.measures
@options.option(
    options.SCORING,
    "--by",
    metavar="COL",
    help="Also print the measures for each value of this column, worst first.",
)
@options.option(
    options.SCORING,
    "--threshold",
    type=float,
    help="Also score the labels that this threshold gives.",
)
@options.option(
    options.SCORING,
    "--target",
    multiple=True,
    metavar="RATE=VALUE",
    callback=_targets,
    help="Find the threshold for a recall, precision or specificity.",
)
@options.option(
    options.INPUT,
    "--separator",
    metavar="TEXT",
    help="What separates the labels in a cell that has several.",
)
@options.option(
    options.INPUT,
    "--ignore",
    metavar="LABEL",
    help="Leave out the items with this true label, such as the padding -100.",
)
@options.option(
    options.INPUT, "--weights", metavar="COL", help="The column of each item's sampling weight."
)
@options.exact_labels
@options.option(
    options.STATISTICS,
    "--baseline",
    metavar="COL",
    help="Test against this classifier. [default: all pairs]",
)
@options.correction
@options.option(
    options.STATISTICS,
    "--auc-interval",
    type=options.choice(typing.AucInterval),
    help="How to find the AUC's interval. [default: newcombe]",
)
@options.level
@options.samples
@options.seed
@options.fail_below
@options.option(
    options.OUTPUT,
    "-q",
    "--per-class",
    is_flag=True,
    help="Also print each class's counts and rates.",
)
@options.printing
@options.plot
def command(
    per_class: bool, format: str | None, output: str | None, plot: str | None, **settings: Any
) -> None:
    """Score and compare classifiers from a table."""
    from ireval.classification import classify

    classifiers = classify(**options.given(settings))
    if plot:
        from ireval.plots.figures import classifiers_figure

        console.draw(classifiers_figure(classifiers), plot)
    console.deliver(classifiers, format, output, per_class)
    console.enforce_gate(classifiers)
