"""The commands that look at runs one by one: eval, explain, check, overlap and measures."""

from collections.abc import Sequence
from typing import Any

import click

from ireval.cli.flags import Imports, Measures, command
from ireval.cli.outputs import Plotted, Printing, Table, details
from ireval.options import Options, like, option
from ireval.options.scoring import EvalOptions, ExplainOptions, RankOptions, ScoringOptions
from ireval.typing import CurveKind


class EvalOutput(Plotted, heading="Output"):
    plot_kind: CurveKind | None = option(None, "What --plot draws. [default: all]", needs="plot")


@command(
    "eval",
    EvalOutput,
    Measures,
    EvalOptions,
    common="measures rel depth queries groups weights fail_below details output format digits plot",
    examples=["ireval eval qrels/news.txt runs/news/*.txt -m P@10 -m R@100"],
)
@click.argument("qrels")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
def evaluate(out: EvalOutput, **options: Any) -> None:
    """Score one run or many.

    QRELS is a file or irds:ID. A RUN is a file, NAME=FILE, or - for standard input. Without -m,
    the measures are a dataset's official ones, or nDCG@10, AP, RR, P@10 and R@100.
    """
    from ireval.study import Results, evaluate_all

    results = evaluate_all(**options)
    if out.plot:
        from ireval.plots.figures import curves_figure

        curves = results._inputs.curves(results._study).tables.values()
        out.draw(curves_figure(list(map(Results, curves)), out.plot_kind))
    out.deliver(results, out.details)


class Texts(Options, heading="Input"):
    query_text: str | None = option(None, "A table of query ids and their text.", metavar="FILE")
    doc_text: str | None = option(None, "A table of document ids and their text.", metavar="FILE")


class ExplainOutput(Plotted, heading="Output"):
    details: bool = details("List every query, or every relevant document.")


@command(
    "explain",
    ExplainOutput,
    Measures,
    Texts,
    ExplainOptions,
    common="measures rel query weights groups limit query_text doc_text details output plot",
    examples=["ireval explain qrels/news.txt runs/news/dense.txt runs/news/bm25.txt"],
)
@click.argument("qrels")
@click.argument("run")
@click.argument("other", required=False, metavar="[OTHER_RUN]")
def explain(out: ExplainOutput, **options: Any) -> None:
    """Show where a system wins and loses, and why.

    With two runs, list the queries where RUN loses to OTHER_RUN and those where it wins. With one
    run, list its worst queries. The first measure orders the queries.

    Without -m, the measures are nDCG@10, P@10 and RR@10.
    """
    from ireval import explanation

    if out.details and "limit" in options:
        raise click.UsageError("-q lists every row, so it takes no --limit")
    explained = explanation.explain(**options)
    if out.plot:
        from ireval.plots.figures import single_figure
        from ireval.plots.retrieval import differences

        out.draw(single_figure(differences, explained))
    out.deliver(explained, out.details)


class PlainTable(Table, without="details"):
    pass


@command(
    "check",
    PlainTable,
    ScoringOptions,
    common="qrels_columns run_columns grades order duplicates rel exclude parents output format",
    examples=["ireval check qrels/news.txt runs/news/*.txt"],
)
@click.argument("qrels")
@click.argument("runs", nargs=-1, metavar="[RUN]...")
def check(out: PlainTable, **options: Any) -> None:
    """Show how files are read, and every problem with them.

    The exit status is 1 if a problem would stop scoring.
    """
    from ireval import checking

    out.deliver(report := checking.check(**options))
    if not report.ok:
        raise click.exceptions.Exit(1)


class Similarities(Options):
    measures: Sequence[str] = like(
        Measures, "measures", help="RBO(p=0.9), Jaccard or Tau, with or without a cutoff."
    )


@command(
    "overlap",
    Table,
    Similarities,
    RankOptions,
    common="measures depth queries order exclude details output format digits",
    examples=["ireval overlap runs/news/*.txt -m 'RBO(p=0.9)' -m Jaccard@10"],
)
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
def overlap(out: Table, **options: Any) -> None:
    """Show how alike runs are, without qrels.

    Without -m, the measures are RBO(p=0.9), Jaccard@10 and Tau. RBO is extrapolated rank-biased
    overlap, and Tau is Kendall's tau on the documents that both runs have.
    """
    from ireval import similarity

    out.deliver(similarity.overlap(**options), out.details)


@command("measures", Printing, Imports, examples=["ireval measures ndcg_cut"])
@click.argument("name", required=False)
def measures(out: Printing, name: str | None) -> None:
    """List the measures, or describe one."""
    from ireval.measures.reference import Reference

    out.deliver(Reference(name))
