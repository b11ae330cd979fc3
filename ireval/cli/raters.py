from typing import Any

import click

from ireval import typing
from ireval.cli import console, options


@click.command(
    "raters",
    cls=options.taking_lists("--columns"),
    epilog=options.example("ireval raters votes.csv --layout raters --item id --predicted model"),
)
@click.argument("source", metavar="FILE")
@click.option(
    "--layout",
    type=options.choice(typing.VoteLayout),
    help=(
        "A row for each vote, a column for each rater, or a count for each class. "
        "Needed unless the header is item, rater, label."
    ),
)
@click.option("--item", metavar="COL", help="The items' ids. [default: each row is an item]")
@click.option(
    "--columns",
    multiple=True,
    metavar="COL...",
    help="The raters or the classes; in a long table, the rater and the label.",
)
@click.option("--classes", metavar="LOW,...,HIGH", help="The order of labels that are words.")
@click.option("--missing", multiple=True, metavar="TEXT", help="Text that stands for no vote.")
@options.exact_labels
@options.scale
@click.option(
    "--ties",
    type=options.choice(typing.MajorityTies),
    help="For a tied majority. [default: drop]",
)
@click.option("--predicted", metavar="COL", help="A classifier's labels.")
@click.option("--predictions", metavar="FILE", help="The table that holds them, if it is another.")
@options.level
@options.seed
@click.option("-q", "--per-item", is_flag=True, help="Give each item's ground truth.")
@options.printing
def command(per_item: bool, format: str | None, output: str | None, **settings: Any) -> None:
    """Turn votes into a ground truth, agreement and a human baseline."""
    from ireval.raters import summarise

    console.deliver(summarise(**options.given(settings)), format, output, per_item)
