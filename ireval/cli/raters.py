from typing import Any

import click

from ireval import typing
from ireval.cli import console, options


@click.command(
    "raters",
    cls=options.taking_lists("--columns", "--item"),
    epilog=options.example("ireval raters votes.csv --layout raters --item id --predicted model"),
)
@click.argument("source", metavar="FILE")
@options.option(
    options.INPUT,
    "--layout",
    type=options.choice(typing.VoteLayout),
    help=(
        "Whether FILE has a row for each vote, a column for each rater, or a column of counts for "
        "each class. Needed unless the header is item, rater, label."
    ),
)
@options.option(
    options.INPUT,
    "--item",
    multiple=True,
    metavar="COL...",
    help="The column or columns of item ids. [default: the column item, or else the row numbers]",
)
@options.option(
    options.INPUT, "--no-header", is_flag=True, help="The first row is data; columns are 1, 2, 3."
)
@options.option(
    options.INPUT,
    "--columns",
    multiple=True,
    metavar="COL...",
    help=(
        "The raters' or the classes' columns. For a long table, the rater's column and the "
        "label's. [default: all the other columns]"
    ),
)
@options.option(
    options.INPUT,
    "--classes",
    metavar="LOW,...,HIGH",
    help="All the classes from lowest to highest, to put words in order.",
)
@options.option(
    options.INPUT,
    "--missing",
    multiple=True,
    metavar="TEXT",
    help="Text that stands for no vote; repeat for more.",
)
@options.exact_labels
@options.option(
    options.INPUT,
    "--predicted",
    metavar="COL",
    help="The column with a classifier's labels, to compare it with the raters.",
)
@options.option(
    options.INPUT,
    "--predictions",
    metavar="FILE",
    help="Read the classifier's labels from this table, not from the votes' table.",
)
@options.scale
@options.option(
    options.SCORING,
    "--method",
    type=options.choice(typing.TruthMethod),
    help="How votes become a ground truth. dawid-skene weighs the raters. [default: majority]",
)
@options.option(
    options.SCORING,
    "--ties",
    type=options.choice(typing.MajorityTies),
    help="What to do with an item whose top labels have equally many votes. [default: drop]",
)
@options.level
@options.seed
@options.option(
    options.OUTPUT, "-q", "--per-item", is_flag=True, help="Also print each item's ground truth."
)
@options.printing
def command(
    no_header: bool, per_item: bool, format: str | None, output: str | None, **settings: Any
) -> None:
    """Turn votes into a ground truth, agreement and a human baseline."""
    from ireval.raters import summarise

    summary = summarise(header=not no_header, **options.given(settings))
    console.deliver(summary, format, output, per_item)
