"""The commands for judging: qrels merge, agree, pool and sample."""

from collections.abc import Sequence
from typing import Any

import click

from ireval.cli.flags import Measures, command, example
from ireval.cli.outputs import STANDARD, Output, Plotted, Printing, Table, details
from ireval.cli.scoring import Texts
from ireval.options import NOT_FLAT, Options, like, option
from ireval.options.analysis import AgreementOptions, MergeOptions, PoolOptions, SampleOptions
from ireval.options.scoring import RankOptions


@command(
    "merge", Output, MergeOptions, examples=["ireval qrels merge a.txt b.txt c.txt -o merged.txt"]
)
@click.argument("qrels", nargs=-1, required=True, metavar="QRELS...")
def merge(out: Output, **options: Any) -> None:
    """Merge several judges' qrels into one.

    A tie between grades goes to the lower. A negative grade counts only where no judge gave
    another. With --method first, later QRELS only fill the holes in earlier ones. The result is
    TREC text, or CSV, TSV, JSON or Parquet by the extension of -o.
    """
    from ireval.raters import merge_qrels

    out.write(merge_qrels(**options), out.output or [STANDARD])


def _runs(help: str) -> Any:
    return option((), help, metavar="RUN...", adds_up=True, is_path=True)


class AgreeInputs(Measures, heading="Input"):
    runs: Sequence[str] = _runs("Check whether the judges reach the same conclusions about these.")


class AgreeOutput(Plotted, heading="Output"):
    details: bool = details(
        "List every pair of judges and of grades.", "--details", formats=NOT_FLAT
    )


@command(
    "agree",
    AgreeOutput,
    AgreeInputs,
    AgreementOptions,
    common="runs measures rel scale depth queries test details plot output format digits",
    examples=["ireval qrels agree people.txt model.txt --runs runs/news/*.txt"],
)
@click.argument("qrels", nargs=-1, required=True, metavar="QRELS...")
def agree(out: AgreeOutput, **options: Any) -> None:
    """Show how far judges agree, on pairs and on systems.

    The first QRELS is the reference. Without -m, the systems are ordered by nDCG@10. If every
    QRELS is a pattern with {set}, each query set is studied by itself.
    """
    from ireval.raters import compare_qrels

    if out.plot and not options.get("runs"):
        raise click.UsageError("--plot needs --runs")
    judges = compare_qrels(**options)
    if out.plot:
        from ireval.plots.judges import judges_figure

        out.draw(judges_figure(judges))
    out.deliver(judges, out.details)


class PoolInputs(Texts, heading="Input"):
    depth: int | None = like(
        RankOptions, "depth", help="Pool the top N of each run.", is_required=True
    )
    qrels: str | None = option(
        None, "Leave out the pairs that are already judged in these qrels.", metavar="QRELS"
    )


class PoolOutput(Table, without="details percent"):
    """It has no shares."""


@command(
    "pool",
    PoolOutput,
    PoolInputs,
    PoolOptions,
    common="depth qrels budget baseline weights query_text doc_text queries exclude output format",
    examples=["ireval qrels pool runs/news/*.txt --depth 10 --qrels qrels/news.txt"],
)
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
def pool(out: PoolOutput, **options: Any) -> None:
    """List the pairs to judge next, the most valuable first."""
    from ireval import raters

    out.deliver(raters.pool(**options))


class SampleInputs(Options, heading="Input"):
    size: int | None = option(None, "Draw N queries.", is_required=True)
    runs: Sequence[str] = _runs("List these runs' top documents for the drawn queries.")


@command(
    "sample",
    Printing,
    SampleInputs,
    SampleOptions,
    common="size seed groups runs depth queries output format",
    examples=["ireval qrels sample qrels/news.txt --size 15 -o to-judge.txt"],
)
@click.argument("qrels", metavar="QRELS")
def sample(out: Printing, **options: Any) -> None:
    """Draw queries at random, for people to judge.

    QRELS has all the queries, as a model's qrels do. --queries reads the output.
    """
    from ireval.raters import sample_queries

    out.deliver(sample_queries(**options))


qrels = click.Group(
    "qrels",
    [merge, agree, pool, sample],
    help="Merge judges' qrels, compare them, or choose what to judge.",
    epilog=example("ireval qrels agree people.txt model.txt"),
)
