from typing import Any

import click

from ireval import typing
from ireval.cli import console, options


def _weights(ctx: click.Context, option: click.Parameter, given: str | None) -> list[float] | None:
    if given is None:
        return None
    try:
        return [float(each) for each in given.split(",")]
    except ValueError:
        raise click.BadParameter(
            f"write a number for each run, as 0.3,0.7, not {given!r}"
        ) from None


@click.command(
    "fuse",
    cls=options.Command,
    epilog=options.example("ireval fuse runs/news/bm25.txt runs/news/dense.txt -o hybrid.txt"),
)
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@options.option(
    options.SCORING,
    "--method",
    metavar="NAME",
    help="By rank: rrf, borda, isr, rbc. By score: sum, mnz, max, min, median, mean. "
    "[default: rrf]",
)
@options.option(
    options.SCORING,
    "--weights",
    metavar="W,W,...",
    callback=_weights,
    help="The weight of each run, in order. [default: 1 each]",
)
@options.option(
    options.SCORING,
    "--norm",
    type=options.choice(typing.Norm),
    help="How to normalise each run's scores for a query. [default: minmax]",
)
@options.option(
    options.SCORING,
    "--missing",
    type=options.choice(typing.Missing),
    help="The score of a document that a run lacks. [default: zero, or lowest under zscore]",
)
@options.option(options.SCORING, "--k", type=float, help="What rrf adds to a rank. [default: 60]")
@options.option(options.SCORING, "--p", type=float, help="The persistence of rbc. [default: 0.8]")
@options.own_measures
@options.depth
@options.ignore_self
@options.order
@options.duplicates
@options.run_columns
@options.hash_lines
@options.option(options.OUTPUT, "--name", help="The fused run's tag. [default: the method]")
@options.output
def command(output: str | None, **settings: Any) -> None:
    """Combine several runs into one.

    The result is TREC text, or JSON, JSON Lines or Parquet by the extension of -o. --depth cuts
    each run before it is fused.
    """
    from ireval.fusion import fuse

    fused = fuse(**options.given(settings))
    if output in (None, "-"):
        console.write(fused.to_trec())
    else:
        fused.write(console.writable(output))
