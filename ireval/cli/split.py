from typing import Any

import click

from ireval.cli import console, options


@click.command(
    "split", epilog=options.example("ireval split qrels/news.txt --training-factor 0.8 -o parts")
)
@click.argument("source", metavar="FILE")
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder for train and test.")
@click.option("--training-factor", type=float, help="The training part's share. [default: 0.8]")
@options.seed
@click.option(
    "--label",
    metavar="COL",
    help="Stratify by this. [default: a column named label, truth, class, target, gold or y]",
)
@click.option("--no-stratify", is_flag=True, help="Draw without regard to the labels.")
@click.option("--no-header", is_flag=True, help="The first row is data; columns are 1, 2, 3.")
@click.option("--group", metavar="COL", help="Keep rows with one value of this together.")
@options.exact_labels
@options.qrels_columns
@click.option("--force", is_flag=True, help="Replace files that exist.")
@options.format
def command(no_stratify: bool, no_header: bool, format: str | None, **settings: Any) -> None:
    """Split a table, or qrels by query, for training and test."""
    from ireval.classification import split_file

    console.deliver(
        split_file(stratify=not no_stratify, header=not no_header, **options.given(settings)),
        format,
        None,
    )
