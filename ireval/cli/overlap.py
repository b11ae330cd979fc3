from typing import Any

import click

from ireval.cli import console, options


@click.command(
    "overlap",
    cls=options.Command,
    epilog=options.example("ireval overlap runs/news/*.txt -m 'RBO(p=0.9)' -m Jaccard@10"),
)
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@options.option(
    options.SCORING,
    "-m",
    "--measure",
    "measures",
    multiple=True,
    metavar="NAME",
    help="RBO(p=0.9), Jaccard or Tau, with or without a cutoff; repeat for more.",
)
@options.depth
@options.queries
@options.ignore_self
@options.order
@options.duplicates
@options.run_columns
@options.hash_lines
@options.per_query
@options.printing
def command(per_query: bool, format: str | None, output: str | None, **settings: Any) -> None:
    """Show how alike runs are, without qrels.

    Without -m, the measures are RBO(p=0.9), Jaccard@10 and Tau. RBO is extrapolated rank-biased
    overlap, and Tau is Kendall's tau on the documents that both runs have.
    """
    from ireval.similarity import overlap

    console.deliver(overlap(**options.given(settings)), format, output, per_query)
