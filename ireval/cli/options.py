"""Options that several commands share, so that they read alike everywhere."""

from __future__ import annotations

import os
import runpy
from collections.abc import Callable
from typing import Any, TypeVar

import click

from ireval import typing
from ireval.output.saving import picture_format

F = TypeVar("F", bound=Callable[..., Any])


def together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def choice(kind: object) -> click.Choice[str]:
    """The values of one of the `Literal`s in `ireval.typing`."""
    return click.Choice(typing.choices(kind), case_sensitive=False)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, so that each default stands once, in the library."""
    return {
        name: value
        for name, value in options.items()
        if value is not None and value is not False and value != ()
    }


def example(*commands: str) -> str:
    """The end of a command's help."""
    return "\b\nExample:\n" + "\n".join(f"  {command}" for command in commands)


def taking_lists(*names: str, files: bool = False) -> type[click.Command]:
    """A command whose named options take every word up to the next option or, unless they are
    for `files`, up to a file."""

    class Command(click.Command):
        def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
            spread: list[str] = []
            for word in args:
                is_value = not word.startswith("-") and (files or not os.path.isfile(word))
                if is_value and len(spread) > 1 and spread[-2] in names:
                    spread.append(spread[-2])
                spread.append(word)
            return super().parse_args(ctx, spread)

    return Command


def _import(ctx: click.Context, option: click.Parameter, paths: tuple[str, ...]) -> None:
    for path in paths:
        runpy.run_path(path)


def _picture(ctx: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path:
        picture_format(path)
    return path


output = click.option("-o", "--output", metavar="FILE", help="Write to this file.")
format = click.option(
    "--format",
    type=choice(typing.Format),
    help="How to print. [default: table, or by the extension of -o]",
)
printing = together(format, output)
measures = click.option(
    "-m", "--measure", "measures", multiple=True, metavar="NAME", help="A measure; repeat for more."
)


own_measures = click.option(
    "--import",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    callback=_import,
    expose_value=False,
    help="Run a Python file that defines measures of your own.",
)
level = click.option(
    "--level", type=float, help="Significance level; intervals cover 1 - level. [default: 0.05]"
)
correction = click.option(
    "--correction",
    type=choice(typing.Correction),
    help="For several tests; bh is Benjamini-Hochberg. [default: holm]",
)
samples = click.option("--samples", type=int, metavar="N", help="Random draws for resampling.")
seed = click.option("--seed", type=int, help="Seed of the random draws. [default: 0]")
plot = click.option(
    "--plot", metavar="FILE", callback=_picture, help="Save a plot as PNG, SVG or PDF."
)
texts = together(
    click.option("--query-text", metavar="FILE", help="A table of query ids and their text."),
    click.option("--doc-text", metavar="FILE", help="A table of document ids and their text."),
)

duplicates = click.option(
    "--duplicates",
    type=choice(typing.Duplicates),
    help="For a repeated document: stop, or keep its best score or grade. [default: error]",
)
qrels_columns = click.option(
    "--qrels-columns", metavar="NAMES", help='Layout of the qrels: "query_id doc_id relevance - -".'
)
run_columns = click.option(
    "--run-columns", metavar="NAMES", help='Layout of the runs: "query_id doc_id score".'
)
order = click.option(
    "--order",
    type=choice(typing.Order),
    help="Rank by falling score, by the rank column, or by rising score. [default: score]",
)
reading = together(order, duplicates, qrels_columns, run_columns)
rel = click.option("--rel", type=float, metavar="GRADE", help="Lowest relevant grade. [default: 1]")
queries = click.option(
    "--queries", metavar="FILE|IDS", help="Only these: a file of ids, or id,id,id."
)
ignore_self = click.option(
    "--ignore-self", is_flag=True, help="Drop a document whose id is the query's."
)
scoring = together(
    measures,
    own_measures,
    rel,
    click.option("--depth", type=int, metavar="N", help="Keep only the top N of each ranking."),
    queries,
    click.option(
        "--ties",
        type=choice(typing.Ties),
        help="Order equal scores by falling document id, or by grade. [default: id]",
    ),
    ignore_self,
    reading,
)
per_query = click.option("-q", "--per-query", is_flag=True, help="Give each query's values too.")
test = click.option(
    "--test",
    type=choice(typing.Test),
    metavar="NAME",
    help=f"The paired test: {', '.join(typing.choices(typing.Test))}. [default: t]",
)
scale = click.option(
    "--scale", type=choice(typing.Scale), help="Of the labels, for alpha. [default: nominal]"
)
exact_labels = click.option(
    "--exact-labels",
    is_flag=True,
    help="Labels that look alike or missing are classes of their own.",
)
