from typing import Any

import click

from ireval.cli import console, options


@click.command(
    "explain",
    cls=options.Command,
    epilog=options.example("ireval explain qrels/news.txt runs/news/dense.txt runs/news/bm25.txt"),
)
@click.argument("qrels")
@click.argument("run")
@click.argument("other", required=False, metavar="[OTHER_RUN]")
@options.option(
    options.OUTPUT, "--query", metavar="ID", help="Show this query's rankings side by side."
)
@options.option(
    options.OUTPUT,
    "--top",
    type=int,
    metavar="K",
    help="Show the top K ranks, and count unjudged documents there. [default: the cutoff, or 10]",
)
@options.option(
    options.OUTPUT,
    "--limit",
    type=int,
    metavar="N",
    help="The most rows to print in each table. [default: 10]",
)
@options.texts
@options.scoring
@options.option(
    options.OUTPUT,
    "-q",
    "--per-query",
    is_flag=True,
    help="List every query, or every relevant document.",
)
@options.printing
@options.plot
def command(
    per_query: bool, format: str | None, output: str | None, plot: str | None, **settings: Any
) -> None:
    """Show where a system wins and loses, and why.

    With two runs, list the queries where RUN loses to OTHER_RUN and those where it wins. With one
    run, list its worst queries. The first measure orders the queries.

    Without -m, the measures are nDCG@10, P@10 and RR@10.
    """
    from ireval.explanation import explain

    explanation = explain(**options.given(settings))
    if plot:
        from ireval.plots.canvas import new_figure
        from ireval.plots.retrieval import differences

        figure = new_figure(8, 4.5)
        differences(explanation, ax=figure.subplots())
        console.draw(figure, plot)
    console.deliver(explanation, format, output, per_query)
