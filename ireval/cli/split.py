from typing import Any

import click

from ireval.cli import console, options


@click.command(
    "split",
    cls=options.Command,
    epilog=options.example("ireval split qrels/news.txt --training-factor 0.8 -o parts"),
)
@click.argument("source", metavar="FILE")
@options.option(
    options.OUTPUT,
    "-o",
    "--output",
    required=True,
    metavar="DIR",
    help="The folder for train and test.",
)
@options.option(
    options.STATISTICS,
    "--training-factor",
    type=float,
    help="The training part's share. [default: 0.8]",
)
@options.seed
@options.option(
    options.INPUT,
    "--label",
    metavar="COL",
    help="The column to stratify by. "
    "[default: a column named label, truth, class, target, gold or y]",
)
@options.option(
    options.STATISTICS, "--no-stratify", is_flag=True, help="Split at random, ignoring the labels."
)
@options.option(
    options.INPUT,
    "--header/--no-header",
    default=None,
    help="Whether the first row names the columns. Without a header they are 1, 2, 3. "
    "[default: a header, unless it looks like data]",
)
@options.option(
    options.INPUT,
    "--group",
    metavar="COL",
    help="Keep rows with the same value in this column in one part.",
)
@options.exact_labels
@options.qrels_columns
@options.option(options.OUTPUT, "--force", is_flag=True, help="Replace files that exist.")
@options.format
def command(no_stratify: bool, header: bool | None, format: str | None, **settings: Any) -> None:
    """Split a table, or qrels by query, for training and test."""
    from ireval.classification import split_file

    split = split_file(stratify=not no_stratify, header=header, **options.given(settings))
    for path in split.settings["files"]:  # they are drafts until the command ends
        console.writable(path)
    console.deliver(split, format, None)
