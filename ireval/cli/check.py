from typing import Any

import click

from ireval.cli import console, options


@click.command(
    "check",
    cls=options.Command,
    epilog=options.example("ireval check qrels/news.txt runs/news/*.txt"),
)
@click.argument("qrels")
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@options.reading
@options.reshaping
@options.printing
def command(
    qrels: str, runs: tuple[str, ...], format: str | None, output: str | None, **reading: Any
) -> None:
    """Show how files are read, and every problem with them.

    The exit status is 1 if a problem would stop scoring.
    """
    from ireval.checking import check

    report = check(qrels, runs, **options.given(reading))
    console.deliver(report, format, output)
    if not report.ok:
        raise click.exceptions.Exit(1)
